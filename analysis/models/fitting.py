"""The outcomes that updates and combinations are fitted to, and the regressions they share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, Unpack

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit

from analysis.inputs import Design, check, logit
from analysis.metrics.logistic import fit_logistic
from analysis.notes import Note
from analysis.target import Target

# A member joins a non-negative stack only if its score statistic is above rounding error.
_SMALLEST_GAIN = 1e-7


class Separated(Note):
    wording = (
        "The risks separate events from non-events perfectly in some fitting rows, so the fit was "
        "shrunk to keep it finite."
    )


@dataclass(frozen=True)
class Outcomes:
    """Outcomes with their censoring weights.

    A case-control sample is fitted as it stands. `shift` is what its case share adds to the
    population's log-odds: it is added before a likelihood is taken, and removed from each fit.
    """

    y: np.ndarray
    weights: np.ndarray
    shift: float = 0.0
    patient: np.ndarray | None = None

    @classmethod
    def checked(cls, y: Any, risks: Any, **design: Unpack[Design]) -> tuple[Self, pd.DataFrame]:
        """Outcomes and risks, through the shared input check."""
        sample = check(y, risks, **design)
        return cls.of(sample), sample.risks.rename(columns=str)

    @classmethod
    def of(cls, target: Target) -> Self:
        """The outcomes of a target, with censoring weights from its rows alone."""
        weights = replace(target, prevalence=None).row_weights
        if (given := target.sampling_weights) is not None:
            # A likelihood holds as much evidence as there are patients, whatever the weights' unit.
            weights = weights / given[given > 0].mean()
        share = np.average(target.y, weights=weights) if weights.any() else 0
        if share in (0, 1):
            raise ValueError(
                f"{'Every' if share else 'No'} patient in the fitting rows had the event, so "
                "nothing can be fitted."
            )
        shift = 0.0 if target.prevalence is None else float(logit(share) - logit(target.prevalence))
        return cls(target.y, weights, shift, target.patient)

    def log_likelihood(self, risk: np.ndarray) -> float:
        """The summed log-likelihood of population risks."""
        return float(self.weights @ log_expit((2 * self.y - 1) * (logit(risk) + self.shift)))

    def log_loss(self, risk: np.ndarray) -> float:
        """Minus the log-likelihood, per patient."""
        return -self.log_likelihood(risk) / self.weights.sum()

    def level(self, risk: np.ndarray) -> float:
        """What must be added to the log-odds of `risk` for it to expect the events observed."""
        return self.regress(np.empty((len(risk), 0)), offset=logit(risk))[0]

    def levelled(self, risk: np.ndarray) -> np.ndarray:
        """`risk`, with its `level` added."""
        return expit(logit(risk) + self.level(risk))

    def regress(self, terms: np.ndarray, offset: Any = None) -> tuple[float, np.ndarray]:
        """The population's intercept, and a slope for each column of `terms`."""
        design = np.ones((len(self.y), 1 + terms.shape[1]), order="F")
        design[:, 1:] = terms
        centre = design[:, 1:].mean(axis=0)
        design[:, 1:] -= centre
        start = np.zeros(design.shape[1])
        start[0] = self._log_odds if offset is None else 0
        try:
            found = fit_logistic(design, self.y, self.weights, offset, start).coefficients
        except ValueError:
            found = self._regress_separated(design, offset)
        return float(found[0] - centre @ found[1:] - self.shift), found[1:]

    def regress_non_negative(self, terms: np.ndarray) -> tuple[float, np.ndarray]:
        """As `regress`, with no slope below zero, by Lawson and Hanson's active-set method."""
        slopes = np.zeros(terms.shape[1])
        intercept = self._log_odds - self.shift
        centred = terms - terms.mean(axis=0)
        spread = np.sqrt(self.weights @ centred**2) + 1e-3
        for _ in range(4 * len(slopes)):
            residual = self.y - expit(intercept + self.shift + terms @ slopes)
            gain = np.where(slopes > 0, 0, (self.weights * residual) @ centred / spread)
            if gain.max() < _SMALLEST_GAIN:
                break
            active = slopes > 0
            active[gain.argmax()] = True
            while True:
                target = np.zeros_like(slopes)
                intercept, target[active] = self.regress(terms[:, active])
                negative = np.flatnonzero(target < 0)
                if not len(negative):
                    break
                reach = slopes[negative] / (slopes[negative] - target[negative])
                slopes += reach.min() * (target - slopes)
                active[negative[reach.argmin()]] = False
            slopes = target
        return intercept, slopes

    @cached_property
    def _log_odds(self) -> float:
        """Those of the sample, when nothing is known of the patient."""
        return float(logit(self.weights @ self.y / self.weights.sum()))

    def _regress_separated(self, design: np.ndarray, offset: Any) -> np.ndarray:
        """A finite fit, from one imaginary patient for each term, spread over all the rows."""
        if np.linalg.matrix_rank(design[self.weights > 0]) < design.shape[1]:
            raise ValueError("The risks are collinear: one model is a copy or a mix of the others.")
        share = np.average(self.y, weights=self.weights)
        imaginary = self.weights * design.shape[1] / self.weights.sum()
        fit = fit_logistic(
            np.vstack([design, design]),
            np.repeat([1, 0], len(self.y)),
            np.concatenate(
                [
                    self.weights * self.y + imaginary * share,
                    self.weights * (1 - self.y) + imaginary * (1 - share),
                ]
            ),
            None if offset is None else np.tile(offset, 2),
        )
        Separated().tell()
        return fit.coefficients
