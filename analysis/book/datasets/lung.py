"""Simulated case-control samples of ever-smokers, at the sizes of the lung cancer thesis."""

import numpy as np
import pandas as pd

from analysis.book.datasets.lung_population import SITES, Parameters, parameters, population
from analysis.resources import DEFAULT_SEED
from analysis.scores.catalogue import PUBLISHED

QUICK_SCALE = 0.25


def load(quick: bool = False) -> pd.DataFrame:
    """Both samples, told apart by the column `sample`.

    Examples
    --------
    >>> load(quick=True)["sample"].value_counts().to_dict()
    {'external': 1798, 'internal': 1300}
    """
    scale = QUICK_SCALE if quick else 1.0
    samples = []
    for site in SITES:
        settings = parameters(site)
        source = ever_smokers(site, round(scale * settings["size"]["people"]))
        samples.append(case_control(source, settings[f"{site}_sample"], scale).assign(sample=site))
    return pd.concat(samples, ignore_index=True)


def ever_smokers(site: str, size: int | None = None, seed: int = DEFAULT_SEED) -> pd.DataFrame:
    """The ever-smokers among `size` people, with `bach_applies`.

    Three of the four models are undefined for never-smokers.
    """
    smokers = population(site, size, seed).query("status != 'never'")
    return smokers.assign(bach_applies=PUBLISHED["bach"].apply(smokers).values.notna())


def case_control(source: pd.DataFrame, sizes: Parameters, scale: float = 1.0) -> pd.DataFrame:
    """Cases and controls at random, with a set number of each among those whom Bach covers.

    Everyone else is split so that being a case multiplies the chance of selection by the same
    factor in both groups. One prevalence then corrects the whole sample. Fixing that split too
    would tie selection to smoking and outcome together, and bias every slope.
    """
    groups = dict(iter(source.groupby(["bach_applies", "lung_cancer"])))
    covered, cases, total = (
        round(scale * sizes[name]) for name in ("with_bach", "cases_with_bach", "total")
    )
    wanted = {(True, 1): cases, (True, 0): covered - cases}
    in_step = np.array(
        [wanted[True, y] * len(groups[False, y]) / len(groups[True, y]) for y in (0, 1)]
    )
    wanted[False, 1] = round((total - covered) * in_step[1] / in_step.sum())
    wanted[False, 0] = total - covered - wanted[False, 1]
    for key, count in wanted.items():
        if len(groups[key]) < count:
            raise ValueError(f"The population has {len(groups[key])} of the {count} people needed.")
    # People are simulated independently, so the first of each group are a random sample of it.
    return pd.concat(groups[key].head(count) for key, count in wanted.items()).sort_index()
