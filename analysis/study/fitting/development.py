"""Fitting every candidate and choosing among them, without the rows that will judge."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.study.file.spec import Study
from analysis.study.fitting import candidates, choosing
from analysis.study.fitting.candidates import STACK_OF_ALL, Family, Fitted
from analysis.study.fitting.folds import FOLDS, NOTHING, Folds, LeftOut
from analysis.study.fitting.given import Given
from analysis.study.fitting.learning import Progress, learn, tasks
from analysis.study.fitting.sources import risk_table
from analysis.study.patients.rows import Patients


@dataclass(frozen=True)
class Fit:
    """The candidates fitted on some rows, and their sources' risks for the unseen rows."""

    given: dict[str, Given]
    fitted: Fitted
    unseen: pd.DataFrame


class Development:
    """Every fit that a study needs. `later` is all the rows outside the training period."""

    def __init__(
        self, study: Study, train: Patients, later: Patients, folds: Folds, progress: Progress
    ) -> None:
        planned = tasks(study)
        candidates.refuse_clashes(study.models, planned)
        self.later, self.folds, self.seed = later, folds, study.seed
        outcomes = {fit: later.take(folds.seen(fit)).outcomes() for fit in folds.fits}
        self.fits: dict[LeftOut, Fit] = {}
        previous: dict[str, Given] = {}
        risks = pd.DataFrame(index=later.frame.index)
        for fit in folds.fits:
            seen = folds.seen(fit)
            typed = later.typed.take(seen)
            given = {
                key: Given.fit(model, typed, outcomes[fit]) for key, model in study.models.items()
            }
            # A model's risks change between fits only if its fillings or its mapping do.
            changed = {key: model for key, model in given.items() if model != previous.get(key)}
            risks = risks.copy()
            for key, risk in _complete(risk_table(changed, later.typed)).items():
                risks[key] = risk
            previous = given
            fitted = candidates.from_published(study.models, risks[seen], outcomes[fit])
            fitted |= candidates.from_learners(planned)
            self.fits[fit] = Fit(given, fitted, risks[folds.unseen(fit)])
        progress("Updated and combined the published models")
        learning = learn(planned, train, later, folds, outcomes, progress)
        self.learners = learning.final
        for fit, learned in learning.unseen.items():
            for name, risk in learned.items():
                self.fits[fit].unseen[name] = risk

    def choose(self, left_out: LeftOut = NOTHING) -> tuple[Fitted, pd.DataFrame]:
        """The candidates and their ranking, using no outcome from `left_out` or the holdout."""
        inner = [number for number in self.folds.numbers if number not in left_out]
        rows = np.isin(self.folds.labels, inner)
        validation = self.later.take(rows)
        sources, risks = [], []
        for number in inner:
            fit = self.fits[left_out | {number}]
            in_fold = self.folds.labels[self.folds.unseen(left_out | {number})] == number
            sources.append(fit.unseen[in_fold])
            risks.append(candidates.risks_of(fit.fitted, sources[-1]))
        source_table = pd.concat(sources).loc[validation.frame.index]
        table = pd.concat(risks).loc[validation.frame.index]

        fitted = dict(self.fits[left_out].fitted)
        if self.learners:
            stack = candidates.stack_of_all(source_table, validation.outcomes())
            fitted[STACK_OF_ALL] = Family.ENSEMBLE, stack
            table[STACK_OF_ALL] = self._validate_stack(source_table, validation, rows)
        families = {name: family for name, (family, _) in fitted.items()}
        return fitted, choosing.rank(validation, table, families)

    def _validate_stack(
        self, sources: pd.DataFrame, validation: Patients, rows: np.ndarray
    ) -> np.ndarray:
        """The stack's risks for each validation row, from weights fitted on the other folds."""
        labels = self.folds.labels[rows]
        if np.ptp(labels) == 0:
            labels = np.random.default_rng(self.seed).integers(FOLDS, size=len(labels))
        risks = np.empty(len(labels))
        for number in np.unique(labels):
            others = labels != number
            stack = candidates.stack_of_all(sources[others], validation.take(others).outcomes())
            risks[~others] = stack.apply(sources[~others])
        return risks


def _complete(risks: pd.DataFrame) -> pd.DataFrame:
    for key, risk in risks.items():
        if risk.isna().any():
            raise ValueError(
                f"models.{key}, row {risk.isna().idxmax()}: the model does not apply once this "
                "row's blanks are filled. Complete the row, or exclude it."
            )
    return risks
