"""The candidates of a study, each a combination of published models or learners."""

from collections.abc import Mapping
from enum import IntEnum
from functools import partial

import pandas as pd

from analysis.models import combining
from analysis.models.fitting import Outcomes
from analysis.models.formula import Combination, Update
from analysis.models.learners import LEARNERS
from analysis.models.updating import fit_update
from analysis.study.file.models import PublishedModel
from analysis.study.fitting.learning import Task

RECOMMENDED = "recommended"
STACK_OF_ALL = "stack of all"
# Under cross-fitting, folds may disagree on which published model is best.
BEST_RECALIBRATED = "best published, recalibrated"


class Family(IntEnum):
    """Kinds of candidate, simplest first."""

    PUBLISHED = 0
    INTERCEPT_UPDATED = 1
    RECALIBRATED = 2
    AVERAGED = 3
    STACKED = 4
    REGRESSION = 5
    MACHINE_LEARNING = 6
    ENSEMBLE = 7

    @property
    def label(self) -> str:
        """The family's name in a table."""
        return self.name.lower().replace("_", " ")


Fitted = dict[str, tuple[Family, Combination]]


def from_published(
    models: Mapping[str, PublishedModel], risks: pd.DataFrame, outcomes: Outcomes
) -> Fitted:
    """Each published model as given and updated, and their combinations.

    A bare score's mapping to risk is already its recalibration, so it has no updates.
    """
    found: list[tuple[str, Family, Combination]] = []
    recalibrations = {}
    for key, model in models.items():
        found.append(
            (key, Family.RECALIBRATED if model.is_score else Family.PUBLISHED, _alone(key))
        )
        if not model.is_score:
            shifted = fit_update(outcomes, risks[key].to_numpy(), "intercept")
            recalibrations[key] = fit_update(outcomes, risks[key].to_numpy(), "recalibrate")
            found += [
                (f"{key} intercept-updated", Family.INTERCEPT_UPDATED, _alone(key, shifted)),
                (f"{key} recalibrated", Family.RECALIBRATED, _alone(key, recalibrations[key])),
            ]
    if len(models) > 1:
        average = combining.after(recalibrations, partial(combining.by_likelihood, outcomes), risks)
        mapped = {key: 2 * model.is_score for key, model in models.items()}
        found += [
            ("model average", Family.AVERAGED, average),
            ("BMA", Family.AVERAGED, combining.by_likelihood(outcomes, risks, dimensions=mapped)),
            ("stack", Family.STACKED, combining.stack(outcomes, risks)),
            ("geometric mean", Family.AVERAGED, combining.mean(models, "log")),
        ]
    return _named(found)


def from_learners(tasks: list[Task]) -> Fitted:
    """Each learner, and geometric means by algorithm (homogeneous) and by set (heterogeneous)."""
    found = []
    groups: dict[str, list[str]] = {}
    for task in tasks:
        is_regression = task.key in ("logistic", "bayesian")
        family = Family.REGRESSION if is_regression else Family.MACHINE_LEARNING
        found.append((task.name, family, _alone(task.name)))
    sets = dict.fromkeys(task.variable_set for task in tasks)
    for task in tasks:
        kind = "pair" if len(sets) == 2 else "ensemble"
        groups.setdefault(f"{LEARNERS[task.key]} {kind}", []).append(task.name)
    for name in sets:
        groups[f"ensemble ({name})"] = [task.name for task in tasks if task.variable_set == name]
    everything = [task.name for task in tasks]
    if everything not in groups.values():
        whole = "ensemble (all sets)" if "all" in sets else "ensemble (all)"
        groups[whole] = everything
    for name, members in groups.items():
        if len(members) > 1:
            found.append((name, Family.ENSEMBLE, combining.mean(members, "log")))
    return _named(found)


def refuse_clashes(models: Mapping[str, PublishedModel], tasks: list[Task]) -> None:
    """Stop if a key in the study file is also the name of a candidate."""
    taken = {RECOMMENDED, STACK_OF_ALL, BEST_RECALIBRATED, *from_learners(tasks)}
    for key in models.keys() & taken:
        raise ValueError(f"models: {key!r} is a name that riskbook uses. Choose another key.")


def _alone(name: str, update: Update | None = None) -> Combination:
    return Combination(members={name: 1.0}, updates={name: update} if update else {})


def _named(found: list[tuple[str, Family, Combination]]) -> Fitted:
    fitted: Fitted = {}
    for name, family, combination in found:
        if name in fitted:
            raise ValueError(f"models: {name!r} is a name that riskbook uses. Choose another key.")
        fitted[name] = family, combination
    return fitted
