"""Fitting every candidate and choosing among them, without the rows that will judge."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.models.fitting import Outcomes
from analysis.study.file.spec import Study
from analysis.study.fitting import candidates, choosing, drift
from analysis.study.fitting.candidates import STACK_OF_ALL, Family, Fitted
from analysis.study.fitting.folds import NOTHING, Folds, LeftOut
from analysis.study.fitting.given import Given
from analysis.study.fitting.learning import Progress, learn, tasks
from analysis.study.fitting.levels import Candidates, without_past_levels
from analysis.study.fitting.sources import risk_table
from analysis.study.patients.rows import Patients
from analysis.target import Target


@dataclass(frozen=True)
class Fit:
    """The candidates fitted on some rows, and their sources' risks for the unseen rows."""

    given: dict[str, Given]
    fitted: Fitted
    unseen: pd.DataFrame


@dataclass(frozen=True)
class Validation:
    """The fitting rows, with each source's risks from the fit that left out the row's fold."""

    target: Target
    sources: pd.DataFrame
    folds: list[np.ndarray]

    def among(self, rows: np.ndarray) -> tuple[pd.DataFrame, Outcomes]:
        """Some rows' risks and outcomes, to fit to."""
        return self.sources[rows], Outcomes.of(self.target.take(rows))

    def risks(self, partial: list[Candidates]) -> pd.DataFrame:
        """Every candidate's risks, given the candidates fitted without each fold."""
        pairs = zip(partial, self.folds, strict=True)
        return pd.concat(one.risks(self.sources[fold]) for one, fold in pairs).loc[
            self.sources.index
        ]


class Development:
    """Every fit that a study needs. `later` is all the rows outside the training period."""

    def __init__(
        self,
        study: Study,
        train: Patients,
        later: Patients,
        order: np.ndarray | None,
        folds: Folds,
        progress: Progress,
    ) -> None:
        planned = tasks(study)
        candidates.refuse_clashes(study.models, planned)
        self.later, self.order, self.folds = later, order, folds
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
        self.local = [*(key for key, one in study.models.items() if one.is_score), *self.learners]
        for fit, learned in learning.unseen.items():
            for name, risk in learned.items():
                self.fits[fit].unseen[name] = risk

    def choose(self, left_out: LeftOut = NOTHING) -> tuple[Candidates, pd.DataFrame]:
        """The candidates and their ranking, using no outcome from `left_out` or the holdout."""
        rows = self.folds.seen(left_out)
        target, index = self.later.target.take(rows), self.later.frame.index[rows]
        inner = [number for number in self.folds.numbers if number not in left_out]
        fits = [self.fits[left_out | {number}] for number in inner]
        folds = [self.folds.labels[rows] == number for number in inner]
        sources = pd.concat(
            fit.unseen.loc[index[fold]] for fit, fold in zip(fits, folds, strict=True)
        ).loc[index]

        validation = Validation(target, sources, folds)
        final = self._with_stack(self.fits[left_out], validation, np.full(len(target), True))
        partial = [
            self._with_stack(fit, validation, ~fold) for fit, fold in zip(fits, folds, strict=True)
        ]
        families = {name: family for name, (family, _) in final.fitted.items()}
        risks = validation.risks(partial)
        ranking = choosing.rank(target, risks, families)
        if self.order is None:
            return final, ranking

        order = self.order[rows]
        era = drift.eras(target, order, risks[choosing.best_recalibrated(ranking)].to_numpy())
        if not era.any():
            return final, ranking
        recent = era == era.max()
        drift.tell_of_change(order[recent])
        partial = [
            one.levelled(*validation.among(recent & ~fold), self.local)
            for one, fold in zip(partial, folds, strict=True)
        ]
        risks = without_past_levels(validation.risks(partial), target, era)
        final = final.levelled(*validation.among(recent), self.local)
        return final, choosing.rank(target, risks, families)

    def _with_stack(self, fit: Fit, validation: Validation, rows: np.ndarray) -> Candidates:
        if not self.learners:
            return Candidates(fit.fitted)
        stack = candidates.stack_of_all(*validation.among(rows))
        return Candidates(fit.fitted | {STACK_OF_ALL: (Family.ENSEMBLE, stack)})


def _complete(risks: pd.DataFrame) -> pd.DataFrame:
    for key, risk in risks.items():
        if risk.isna().any():
            raise ValueError(
                f"models.{key}, row {risk.isna().idxmax()}: the model does not apply once this "
                "row's blanks are filled. Complete the row, or exclude it."
            )
    return risks
