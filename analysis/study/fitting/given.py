"""A published model applied to a cohort, with its blank inputs filled from the fitting rows."""

from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.columns import column, matching, pick, refuse
from analysis.models.encoding import finite_numbers
from analysis.models.fitting import Outcomes
from analysis.models.formula import PlainData, Update
from analysis.models.updating import fit_update
from analysis.reading.values import as_numbers, as_risks, holds_numbers
from analysis.scores.base import Scored
from analysis.scores.catalogue import PUBLISHED
from analysis.scores.fields import FLAG_SPELLINGS, Flag
from analysis.study.file.spec import PublishedModel
from analysis.study.patients.labels import is_among, split_term


class Given(PlainData):
    """A published model as given. `mapping` turns a bare score into a risk."""

    model: PublishedModel
    fill: dict[str, int | float | str] = {}
    labels: dict[str, list[str]] = {}
    mapping: Update | None = None

    @classmethod
    def filled_from(cls, model: PublishedModel, frame: pd.DataFrame) -> Self:
        """Take each input's median, or its commonest value, from `frame`."""
        inputs = cls(model=model).inputs(frame)
        fill = {name: _typical(values) for name, values in inputs.items() if values.notna().any()}
        terms = [split_term(frame, term) for term in model.coefficients]
        labels: dict[str, list[str]] = {}
        for name, label in terms:
            if label is not None:
                seen = labels.get(name) or map(str, column(frame, name).dropna().unique())
                labels[name] = sorted({label, *seen})
        return cls(model=model, fill=fill, labels=labels)

    @classmethod
    def fit(cls, model: PublishedModel, frame: pd.DataFrame, outcomes: Outcomes) -> Self:
        """As `filled_from`, and map a bare score to risk on the same rows."""
        given = cls.filled_from(model, frame)
        if not model.is_score:
            return given
        mapping = fit_update(outcomes, given.values(frame), "score")
        return given.model_copy(update={"mapping": mapping})

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """Risks, blank for anyone to whom the model does not apply."""
        values = self.values(frame)
        return self.mapping.apply(values) if self.mapping else values

    def values(self, frame: pd.DataFrame) -> np.ndarray:
        """The model's own output: risks or points."""
        model = self.model
        if model.risk:
            risks = as_risks(column(frame, model.risk), model.percent)
            refuse(risks, risks < 0, "is negative, so not a probability")
            return risks.to_numpy()
        if model.score:
            return finite_numbers(column(frame, model.score))
        if model.published:
            return self._scored(frame).values.to_numpy(dtype=float)
        terms = self._complete_inputs(frame).to_numpy(dtype=float)
        return expit(model.intercept + terms @ np.array(list(model.coefficients.values())))

    def refuse_unseen(self, frame: pd.DataFrame) -> None:
        """Stop at a new label, which a term such as `sex=male` would silently take for 0."""
        for name, labels in self.labels.items():
            values = column(frame, name)
            unseen = values.notna() & ~is_among(values, labels)
            refuse(values, unseen, f"is new to the model, which knows {', '.join(labels)}")

    def ineligible(self, frame: pd.DataFrame) -> pd.Series:
        """The reason for each row to which the model does not apply."""
        if name := self.model.risk or self.model.score:
            return pd.Series(f"{name} is blank", frame.index[column(frame, name).isna()], str)
        if not self.model.published:
            return pd.Series([], dtype=str)
        scored = self._scored(frame)
        return scored.reasons[scored.values.isna()].astype(str)

    def blanks(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Which cells are filled in, under the cohort's column names."""
        return self._needed_blanks(self.inputs(frame)).rename(columns=self.model.input_columns)

    def inputs(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The inputs of a built-in model or an equation, blanks and all."""
        if self.model.published:
            return PUBLISHED[self.model.published].read(_named_as_inputs(self.model, frame))
        terms = {term: _term(frame, term) for term in self.model.coefficients}
        return pd.DataFrame(terms, index=frame.index)

    def _needed_blanks(self, inputs: pd.DataFrame) -> pd.DataFrame:
        published = self.model.published
        return PUBLISHED[published].missing(inputs) if published else inputs.isna()

    def _complete_inputs(self, frame: pd.DataFrame) -> pd.DataFrame:
        inputs = self.inputs(frame)
        # Twice, since filling one input (smoking status) can make others needed.
        for _ in range(2):
            for name, is_blank in self._needed_blanks(inputs).items():
                if not is_blank.any():
                    continue
                if name not in self.fill:
                    source = self.model.input_columns.get(name, name)
                    raise ValueError(f"Column {source!r} is blank in all the fitting rows.")
                inputs[name] = inputs[name].mask(is_blank, self.fill[name])
        return inputs

    def _scored(self, frame: pd.DataFrame) -> Scored:
        model = self.model
        return PUBLISHED[str(model.published)].apply_typed(
            self._complete_inputs(frame), extrapolate=model.extrapolate, **model.options
        )


def _named_as_inputs(model: PublishedModel, frame: pd.DataFrame) -> pd.DataFrame:
    """The columns that a built-in model reads, under its own names for them."""
    present = {
        name: source
        for name, source in model.input_columns.items()
        if name in model.columns or matching(frame, source)
    }
    picked = pick(frame, present.values())
    return pd.DataFrame({name: picked[source] for name, source in present.items()}, frame.index)


def _term(frame: pd.DataFrame, term: str) -> pd.Series:
    """A column of numbers or flags or, written `column=label`, an indicator of that label."""
    name, label = split_term(frame, term)
    values = column(frame, name)
    if label is None:
        is_flag = not holds_numbers(values) and is_among(values, FLAG_SPELLINGS).any()
        return Flag(term).read(values) if is_flag else as_numbers(values)
    return pd.Series(is_among(values, [label]), frame.index, dtype=float).mask(values.isna())


def _typical(values: pd.Series) -> float | str:
    if not pd.api.types.is_numeric_dtype(values):
        return values.mode().tolist()[0]
    # A value that occurs, so that a grade or a flag is filled with a valid one.
    return float(values.astype(float).quantile(0.5, interpolation="lower"))
