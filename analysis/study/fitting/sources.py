"""A fitted candidate: the published models and learners that it draws on, and how it joins them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.columns import column
from analysis.models.formula import Combination
from analysis.reading.values import as_numbers, holds_numbers
from analysis.study.fitting.given import Given


@dataclass(frozen=True)
class Learned:
    """A fitted learner, with the cohort's column for each of its predictors."""

    learner: Any
    columns: dict[str, str]

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """Risks for rows of the cohort."""
        return self.from_predictors(predictor_table(frame, self.columns))

    def from_predictors(self, table: pd.DataFrame) -> np.ndarray:
        """Risks for rows of a `predictor_table`."""
        if table.empty:
            return np.empty(0)
        # A label that only the held-out rows have counts as a blank, and the report says so.
        return self.learner.predict_proba(table, strict=False)[:, 1].astype(float)


@dataclass(frozen=True)
class Candidate:
    """A model that the study could recommend."""

    combination: Combination
    sources: Mapping[str, Given | Learned]

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """Risks for rows with the cohort's columns."""
        return self.combination.apply(risk_table(self.sources, frame))

    @property
    def fitted(self) -> Any:
        """What was fitted: a combination, an update, a score's mapping or a learner."""
        if len(self.combination.members) > 1 or self.combination.scale != "probability":
            return self.combination
        ((name, source),) = self.sources.items()
        if isinstance(source, Learned):
            return source.learner
        return self.combination.updates.get(name, source.mapping)


def risk_table(sources: Mapping[str, Any], frame: pd.DataFrame) -> pd.DataFrame:
    """Each source's risks for the rows of `frame`."""
    risks = {name: source.predict(frame) for name, source in sources.items()}
    return pd.DataFrame(risks, index=frame.index)


def predictor_table(frame: pd.DataFrame, columns: Mapping[str, str]) -> pd.DataFrame:
    """A learner's predictors. A stray word in a measurement is an error, not a category."""
    table = {}
    for name, source in columns.items():
        values = column(frame, source)
        is_text = not pd.api.types.is_numeric_dtype(values)
        table[name] = as_numbers(values) if is_text and holds_numbers(values) else values
    return pd.DataFrame(table, index=frame.index)
