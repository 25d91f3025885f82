"""A published model applied to a cohort, with its blank inputs filled from the fitting rows."""

from collections.abc import Container
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.models.encoding import typical
from analysis.models.fitting import Outcomes
from analysis.models.formula import Update
from analysis.models.updating import fit_update
from analysis.plain import PlainData
from analysis.reading.described.typed import Typed
from analysis.scores.base import Scored
from analysis.scores.catalogue import PUBLISHED
from analysis.scores.fields import Category, Input
from analysis.study.file.models import PublishedModel


class Given(PlainData):
    """A published model as given.

    `fill` is by an equation's column, or by a built-in model's own name for its input. `mapping`
    turns a bare score into a risk.
    """

    model: PublishedModel
    fill: dict[str, int | float | str] = {}
    mapping: Update | None = None

    @classmethod
    def filled_from(cls, model: PublishedModel, table: Typed) -> Self:
        """Take each input's median, or its commonest label, from `table`."""
        inputs = cls(model=model).inputs(table)
        sources = model.input_columns
        fill = {
            name: typical(values if model.published else table.pooled(str(name)))
            for name, values in inputs.items()
            if values.notna().any() and not table.about(sources.get(name, name)).is_sparse
        }
        return cls(model=model, fill=fill)

    @classmethod
    def fit(cls, model: PublishedModel, table: Typed, outcomes: Outcomes) -> Self:
        """As `filled_from`, and map a bare score to risk on the same rows."""
        given = cls.filled_from(model, table)
        if not model.is_score:
            return given
        mapping = fit_update(outcomes, given.values(table), "score")
        return given.model_copy(update={"mapping": mapping})

    def reads(self, table: Container[str]) -> list[str]:
        """The columns that it needs."""
        return self.model.reads(table)

    def by_label(self, table: Container[str]) -> list[str]:
        """The columns in which a new label would silently be taken for some other."""
        return [name for name, label in self.model.terms(table).values() if label is not None]

    def risks(self, table: Typed) -> np.ndarray:
        """Risks, blank for anyone to whom the model does not apply."""
        values = self.values(table)
        return self.mapping.apply(values) if self.mapping else values

    def values(self, table: Typed) -> np.ndarray:
        """The model's own output: risks or points."""
        model = self.model
        if model.risk:
            return table.about(model.risk).as_probabilities(table[model.risk]).to_numpy()
        if model.score:
            return table.numbers(model.score).to_numpy()
        if model.published:
            return self._scored(table).values.to_numpy(dtype=float)
        inputs = self._complete_inputs(table)
        filled = Typed(inputs, {name: table.about(name) for name in inputs})
        total = np.full(len(table), model.intercept, dtype=float)
        for term, (name, label) in model.terms(table).items():
            value = filled.numbers(name) if label is None else filled.holds(name, [label])
            total += model.coefficients[term] * np.asarray(value)
        return expit(total)

    def ineligible(self, table: Typed) -> pd.Series:
        """The reason for each row to which the model does not apply."""
        if name := self.model.risk or self.model.score:
            return pd.Series(f"{name} is blank", table.index[table[name].isna()], str)
        if not self.model.published:
            return pd.Series([], dtype=str)
        scored = self._scored(table)
        return scored.reasons[scored.values.isna()].astype(str)

    def blanks(self, table: Typed) -> pd.DataFrame:
        """Which cells are filled in, under the cohort's column names."""
        return self._needed_blanks(self.inputs(table)).rename(columns=self.model.input_columns)

    def inputs(self, table: Typed) -> pd.DataFrame:
        """The inputs of a built-in model or an equation, blanks and all."""
        if self.model.published:
            score = PUBLISHED[self.model.published]
            return score.read(built_in_inputs(score.inputs, self.model.input_columns, table))
        names = self.model.reads(table) if self.model.coefficients else []
        return pd.DataFrame({name: table[name] for name in names}, table.index)

    def _needed_blanks(self, inputs: pd.DataFrame) -> pd.DataFrame:
        published = self.model.published
        return PUBLISHED[published].missing(inputs) if published else inputs.isna()

    def _complete_inputs(self, table: Typed) -> pd.DataFrame:
        inputs = self.inputs(table)
        # Twice, since filling one input (smoking status) can make others needed.
        for _ in range(2):
            for name, is_blank in self._needed_blanks(inputs).items():
                if not is_blank.any():
                    continue
                if name not in self.fill:
                    source = self.model.input_columns.get(name, name)
                    raise ValueError(
                        f"Column {source!r} is blank in all the fitting rows, or nearly all. If a "
                        "blank stands for some value, give that as its `blank` under `columns`."
                    )
                inputs[name] = _filled(inputs[name], is_blank, self.fill[name])
        return inputs

    def _scored(self, table: Typed) -> Scored:
        model = self.model
        return PUBLISHED[str(model.published)].apply_typed(
            self._complete_inputs(table), extrapolate=model.extrapolate, **model.options
        )


def built_in_inputs(
    inputs: tuple[Input, ...], columns: dict[str, str], table: Typed
) -> pd.DataFrame:
    """The columns that a built-in model reads, under its own names for them."""
    found = {}
    for field in inputs:
        if (source := columns[field.name]) in table:
            values = table[source]
            is_spelt = isinstance(field, Category) and isinstance(field.levels[0], str)
            is_coded = table.about(source).value_labels and not is_spelt
            found[field.name] = table.numbers(source) if is_coded else values
    return pd.DataFrame(found, table.index)


def _filled(values: pd.Series, is_blank: pd.Series, fill: float | str) -> pd.Series:
    if isinstance(values.dtype, pd.CategoricalDtype) and fill not in values.cat.categories:
        values = values.cat.add_categories([fill])
    return values.mask(is_blank, fill)
