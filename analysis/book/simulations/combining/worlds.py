"""Simulated hospitals whose patients have drifted away from three published models."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

MODELS = ("A", "B", "C")
NEW_PATIENTS = 1000
# The correlation between two models' errors, when the models are alike.
LIKENESS = 0.9
# Leaving out log-odds of variance v flattens the rest by about the root of 1 + this times v.
_FLATTENING = 0.346


@dataclass(frozen=True)
class Drift:
    """How a hospital differs from the population that the models were made for.

    Attributes
    ----------
    shift, slope
        The local log-odds are `slope` times as spread, and moved by `shift`.
    change, bend
        The standard deviation of the change in each slope, and the size of an interaction and of
        a squared term that no published model has.
    """

    shift: float = 0
    slope: float = 1
    change: float = 0
    bend: float = 0


@dataclass(frozen=True)
class Published:
    """How the three published models stand to each other.

    Attributes
    ----------
    alike, one_is_true
        Whether their errors are correlated, and whether model A was right before any drift.
    lacking
        How many of the predictors each model lacks, drawn at random.
    """

    alike: bool = False
    one_is_true: bool = False
    lacking: int = 0


@dataclass(frozen=True)
class Setting:
    """A set of scenarios: every kind of drift, with every kind of models, at every size.

    Attributes
    ----------
    effects, intercept
        The original log-odds: a slope for each standard normal predictor, and a constant.
    error
        The standard deviation of a published model's error in each slope.
    hospitals
        How many hospitals to simulate in each scenario, by their number of events.
    """

    effects: tuple[float, ...]
    intercept: float
    error: float
    drifts: dict[str, Drift]
    models: dict[str, Published]
    hospitals: dict[int, int]
    seed: int


@dataclass(frozen=True)
class World:
    """One scenario. `drift` and `models` are keys of the setting's."""

    setting: Setting
    events: int
    drift: str
    models: str

    @property
    def predictors(self) -> list[str]:
        """The predictors' column names."""
        return [f"x{number}" for number in range(1, len(self.setting.effects) + 1)]

    def draw(self, rng: np.random.Generator) -> pd.DataFrame:
        """Local patients, recruited until `events` have had the event, and then new ones."""
        width = len(self.predictors)
        intercepts, slopes = self._equations(rng)
        change = rng.normal(0, self.setting.drifts[self.drift].change, width)

        blocks, events = [], 0
        while events < self.events:
            x = rng.normal(size=(NEW_PATIENTS, width))
            y = rng.random(NEW_PATIENTS) < self._true_risk(x, change)
            blocks.append((x, y))
            events += y.sum()
        local_x, local_y = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
        size = int(np.flatnonzero(local_y)[self.events - 1]) + 1
        x = np.vstack([local_x[:size], rng.normal(size=(NEW_PATIENTS, width))])
        truth = self._true_risk(x, change)
        published = expit(intercepts + x @ slopes.T)
        return pd.DataFrame(np.hstack([x, published]), columns=[*self.predictors, *MODELS]).assign(
            true_risk=truth,
            y=np.r_[local_y[:size], rng.random(NEW_PATIENTS) < truth[size:]].astype(int),
            period=np.where(np.arange(len(x)) < size, "local", "new"),
        )

    def _equations(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        setting, kind = self.setting, self.setting.models[self.models]
        effects = np.array(setting.effects)
        shared = LIKENESS if kind.alike else 0.0
        common, own = rng.normal(size=len(effects)), rng.normal(size=(len(MODELS), len(effects)))
        errors = setting.error * (np.sqrt(shared) * common + np.sqrt(1 - shared) * own)
        if kind.one_is_true:
            errors[1:] -= errors[0] * kind.alike
            errors[0] = 0
        lacks = np.array([rng.permutation(len(effects)) < kind.lacking for _ in MODELS])
        flatter = np.sqrt(1 + _FLATTENING * lacks @ effects**2)
        return setting.intercept / flatter, ~lacks * (effects / flatter[:, None] + errors)

    def _true_risk(self, x: np.ndarray, change: np.ndarray) -> np.ndarray:
        setting, drift = self.setting, self.setting.drifts[self.drift]
        spread = x @ (drift.slope * np.array(setting.effects) + change)
        curved = drift.bend * (x[:, 0] * x[:, 1] + (x[:, 2] ** 2 - 1) / 2)
        return expit(setting.intercept + drift.shift + spread + curved)


def worlds(setting: Setting) -> dict[str, World]:
    """Every combination of the factors, by name."""
    found = [
        World(setting, *at) for at in product(setting.hospitals, setting.drifts, setting.models)
    ]
    return {f"{world.events} events, {world.drift}, {world.models}": world for world in found}
