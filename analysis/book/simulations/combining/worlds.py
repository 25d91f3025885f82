"""Simulated hospitals whose patients have drifted away from three published models."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

MODELS = ("A", "B", "C")
NEW_PATIENTS = 2000
DRIFTS = {"none": "no drift", "calibration": "calibration drift", "effects": "changed effects"}
# The correlation between two models' errors, when the models are alike.
LIKENESS = 0.9


@dataclass(frozen=True)
class Setting:
    """The sizes of everything that a trial's scenarios share.

    Attributes
    ----------
    effects, intercept
        The original log-odds: a slope for each standard normal predictor, and a constant.
    error
        The standard deviation of a published model's error in each slope.
    shift, slope
        Calibration drift: the local log-odds are `slope` times as spread, and moved by `shift`.
    change, bend
        Drift in effects: the standard deviation of the change in each slope, and the size of an
        interaction and of a squared term that no published model has.
    hospitals
        How many hospitals to simulate in each scenario, by their number of events.
    """

    effects: tuple[float, ...]
    intercept: float
    error: float
    shift: float
    slope: float
    change: float
    bend: float
    hospitals: dict[int, int]
    seed: int


@dataclass(frozen=True)
class World:
    """One scenario. If `one_is_true`, model A was exactly right before any drift."""

    setting: Setting
    events: int
    drift: str
    alike: bool
    one_is_true: bool

    @property
    def predictors(self) -> list[str]:
        """The predictors' column names."""
        return [f"x{number}" for number in range(1, len(self.setting.effects) + 1)]

    @property
    def situation(self) -> str:
        """Everything but the number of events, in words."""
        likeness = "alike" if self.alike else "diverse"
        truth = "one true" if self.one_is_true else "none true"
        return f"{DRIFTS[self.drift]}, {likeness}, {truth}"

    def draw(self, rng: np.random.Generator) -> pd.DataFrame:
        """Local patients, recruited until `events` have had the event, and then new ones."""
        setting = self.setting
        effects = np.array(setting.effects)
        shared = LIKENESS if self.alike else 0.0
        common, own = rng.normal(size=len(effects)), rng.normal(size=(len(MODELS), len(effects)))
        errors = setting.error * (np.sqrt(shared) * common + np.sqrt(1 - shared) * own)
        if self.one_is_true:
            errors[1:] -= errors[0] * self.alike
            errors[0] = 0
        change = rng.normal(0, setting.change, len(effects))

        blocks, events = [], 0
        while events < self.events:
            x = rng.normal(size=(NEW_PATIENTS, len(effects)))
            y = rng.random(NEW_PATIENTS) < self._true_risk(x, change)
            blocks.append((x, y))
            events += y.sum()
        local_x, local_y = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
        size = int(np.flatnonzero(local_y)[self.events - 1]) + 1
        x = np.vstack([local_x[:size], rng.normal(size=(NEW_PATIENTS, len(effects)))])
        truth = self._true_risk(x, change)
        published = expit(setting.intercept + x @ (effects + errors).T)
        return pd.DataFrame(np.hstack([x, published]), columns=[*self.predictors, *MODELS]).assign(
            true_risk=truth,
            y=np.r_[local_y[:size], rng.random(NEW_PATIENTS) < truth[size:]].astype(int),
            period=np.where(np.arange(len(x)) < size, "local", "new"),
        )

    def _true_risk(self, x: np.ndarray, change: np.ndarray) -> np.ndarray:
        setting = self.setting
        spread = x @ np.array(setting.effects)
        if self.drift == "calibration":
            spread = setting.shift + setting.slope * spread
        elif self.drift == "effects":
            spread += x @ change + setting.bend * (x[:, 0] * x[:, 1] + (x[:, 2] ** 2 - 1) / 2)
        return expit(setting.intercept + spread)


def worlds(setting: Setting) -> dict[str, World]:
    """Every combination of the factors, by name."""
    factors = product(setting.hospitals, DRIFTS, (True, False), (True, False))
    found = [World(setting, *levels) for levels in factors]
    return {f"{world.events} events, {world.situation}": world for world in found}
