"""Measuring every model on a sample and on the same resamples of it."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self, Unpack

import numpy as np
import pandas as pd

from analysis.inference.bootstrap.kernel import CASE_LOG_ODDS, CASES
from analysis.inference.bootstrap.lanes import LANES
from analysis.inference.bootstrap.panels import Panels
from analysis.inference.bootstrap.ranking import NO_PANELS, RankedModel, Sums
from analysis.inference.bootstrap.resampling import Resampler, check_resampling
from analysis.inference.undefined import warn_of_undefined_resamples
from analysis.inputs import Sample, check, warn_of_clipping
from analysis.metrics.definitions import METRICS
from analysis.metrics.formulas import Tally
from analysis.metrics.request import Options, Request, design_of
from analysis.resources import DEFAULT_SEED

DEFAULT_N_BOOT = 1000
_ROUND = 16 * LANES
_ON_LOGARITHMS = (
    "log_loss",
    "calibration_in_the_large",
    "calibration_slope",
    "calibration_intercept",
)


def replicates(
    y: Any,
    risks: Any,
    metrics: Iterable[str] | None = None,
    thresholds: Any = None,
    *,
    n_boot: int = DEFAULT_N_BOOT,
    seed: int = DEFAULT_SEED,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """Every measure in every bootstrap resample, on the same patients for every model.

    The arguments are those of `evaluate`. Replicates are not independent observations: use
    `compare` to test a difference.

    Returns
    -------
    DataFrame
        `replicate` (from 0), `model`, `metric`, `threshold` and `value`. A value is NaN in a
        resample in which it is undefined, and such resamples are counted in a warning.

    Examples
    --------
    >>> risks = {"a": [0.1, 0.8, 0.4, 0.3]}
    >>> table = replicates([0, 1, 0, 1], risks, ["brier"], n_boot=200)
    >>> table.shape
    (200, 5)
    """
    measurer = Measurer.of(y, risks, metrics, thresholds, options)
    values = measurer.resample(n_boot, seed)
    labels = measurer.table()
    warn_of_undefined_resamples(labels, values)
    table = labels.take(np.tile(labels.index, n_boot)).reset_index(drop=True)
    table.insert(0, "replicate", np.repeat(np.arange(n_boot), len(labels)))
    return table.assign(value=values.ravel())


class Measurer:
    """The requested measures as arrays, whose last two axes are models and `request.rows`."""

    def __init__(self, sample: Sample, request: Request) -> None:
        self.sample, self.request = sample, request
        if request.wants(*_ON_LOGARITHMS):
            warn_of_clipping(sample.risks)
        self.models = [
            RankedModel(sample, risks.to_numpy(), request) for _, risks in sample.risks.items()
        ]

    @classmethod
    def of(
        cls, y: Any, risks: Any, metrics: Iterable[str] | None, thresholds: Any, options: Options
    ) -> Self:
        """From the unchecked arguments of a public function."""
        request = Request.of(metrics, thresholds, options)
        return cls(check(y, risks, **design_of(options)), request)

    @cached_property
    def estimates(self) -> np.ndarray:
        """The measures on the sample itself."""
        everyone_once = np.ones((1, LANES), dtype=np.uint8)
        unit = np.zeros(len(self.sample.y), dtype=np.uint32)
        estimates = []
        for model in self.models:
            patients = model.patients(unit, self.sample.row_weights)
            sums = Sums.joined([model.add_up(everyone_once, patients, NO_PANELS)], 1)
            coefficients = {kind: fit.coefficients[:, None] for kind, fit in model.fits.items()}
            estimates.append(self._measures(model.tally(sums, coefficients))[0])
        return np.array(estimates)

    def resample(self, n_boot: int, seed: int, with_fits: bool = True) -> np.ndarray:
        """The measures in each resample. Without fits, the calibration regressions are NaN."""
        check_resampling(self.sample, n_boot, seed)
        values = np.empty((n_boot, len(self.models), len(self.request.rows)))
        if not n_boot:
            return values
        resampler = Resampler(self.sample)
        walks = [
            (
                model,
                model.patients(resampler.unit, resampler.weights),
                model.panels() if with_fits and model.fits else NO_PANELS,
            )
            for model in self.models
        ]
        for start in range(0, n_boot, _ROUND):
            numbers = range(start, min(start + _ROUND, n_boot))
            blocks = (resampler.block(seed, number // LANES) for number in numbers[::LANES])
            found = [
                [model.add_up(block, patients, panels) for model, patients, panels in walks]
                for block in blocks
            ]
            for place, (model, _, panels) in enumerate(walks):
                sums = Sums.joined((block[place] for block in found), len(numbers))
                fits = _refit(model, panels, sums, resampler, seed, start)
                values[start : numbers.stop, place] = self._measures(model.tally(sums, fits))
        return values

    def table(self, models: Any = slice(None), **columns: np.ndarray) -> pd.DataFrame:
        """A tidy frame of arrays shaped like `estimates[models]`."""
        names = self.sample.risks.columns[models]
        metrics, thresholds = zip(*self.request.rows, strict=True)
        labels = {
            "model": names.repeat(len(metrics)),
            "metric": list(metrics * len(names)),
            "threshold": np.tile(thresholds, len(names)),
        }
        return pd.DataFrame(labels | {name: values.ravel() for name, values in columns.items()})

    def _measures(self, tally: Tally) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            values = np.vstack([METRICS[name].formula(tally) for name in self.request.metrics])
        return np.where(np.isfinite(values), values, np.nan).T


def _refit(
    model: RankedModel, panels: Panels, sums: Sums, resampler: Resampler, seed: int, start: int
) -> dict[bool, np.ndarray]:
    """The calibration fits of the resamples from `start`: on panels, or failing that exactly."""
    if panels is NO_PANELS:
        return {}
    fits = {}
    for with_slope, full in model.fits.items():
        if np.isnan(full.log_likelihood):
            continue
        fitted = panels.fit(sums.moments, sums.totals[[CASES, CASE_LOG_ODDS]], full.coefficients)
        unsolved = np.flatnonzero(np.isnan(fitted[0]))
        for number in np.unique(unsolved // LANES):
            block = resampler.block(seed, start // LANES + number)
            for place in unsolved[unsolved // LANES == number]:
                weights = resampler.patient_weights(block, place % LANES)
                fitted[:, place] = model.fit(weights, with_slope).coefficients
        fits[with_slope] = fitted
    return fits
