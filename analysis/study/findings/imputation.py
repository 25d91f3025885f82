"""Complete cases, multiple imputation and the rule that `predict` uses, side by side."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.inference.bootstrap.spread import spread_of
from analysis.inference.comparison import compare
from analysis.inference.evaluation import evaluate
from analysis.inference.pooling.rubin import pool
from analysis.notes import Note, collected
from analysis.study.findings.disclosure import Headcount
from analysis.study.fitting.candidates import RECOMMENDED
from analysis.study.imputing import imputed_risks
from analysis.study.result import Result
from analysis.target import Target

COMPLETE, IMPUTED, IN_USE = "Complete cases", "Multiple imputation", "As predict does"
MEASURES = ["auc", "log_loss", "oe_ratio", "calibration_slope"]
COMPARED = ["auc", "log_loss", "brier"]
# Only a standard error is wanted of each imputation's bootstrap.
_RESAMPLES = 400
_NUMBERS = ["estimate", "lower", "upper", "se"]


class NothingToImpute(Note):
    wording = "No input of any model is blank, so `imputations` had nothing to do."


def side_by_side(result: Result, judged: str, heads: Headcount) -> dict[str, pd.DataFrame]:
    """The tables of the page on missing data. `heads` counts the held-out patients."""
    study, target, reference = result.study, result.holdout.target, result.reference
    if not study.imputations:
        return {}
    if not result.imputed.to_numpy().any():
        NothingToImpute().tell()
        return {}
    names = list(dict.fromkeys([*study.models, judged]))
    copies = imputed_risks(result, list(dict.fromkeys([*names, reference])), study.imputations)
    blank = {name: _has_blank(result, name) for name in copies[0]}
    shown: list[np.ndarray] = []
    measured, among = [], []
    # What is undefined in a small group shows as a blank.
    with collected():
        for name in names:
            may_show = _may_show(blank[name], shown, target, heads)
            measure = partial(evaluate, metrics=MEASURES, seed=study.seed)
            measured.append(_three_ways(result, copies, [name], measure, blank[name], may_show))
            if blank[name].any():
                among.append(_among(result, copies, name, blank[name], may_show))
        tables = {"imputation": pd.concat(measured), "with_blanks": pd.DataFrame(among)}
        if not result.risks[judged].equals(result.risks[reference]):
            either = blank[judged] | blank[reference]
            tables["imputed_differences"] = _three_ways(
                result,
                copies,
                [reference, judged],
                partial(compare, metrics=COMPARED, seed=study.seed),
                either,
                _may_show(either, shown, target, heads),
            )
    return tables


def _has_blank(result: Result, name: str) -> np.ndarray:
    """Which held-out rows lack an input of a model, or of any that it stands for in some round."""
    risks, behind = result.risks, [name]
    if name == RECOMMENDED or name not in result.models:
        behind = [one for one in result.candidates.index if _serves(risks, one, name)]
    sources = {key: one for model in behind for key, one in result.models[model].sources.items()}
    found = np.zeros(len(risks), dtype=bool)
    for source in sources.values():
        found |= source.blanks(result.holdout.typed).to_numpy(dtype=bool).any(axis=1)
    return found


def _serves(risks: pd.DataFrame, candidate: str, name: str) -> bool:
    return candidate in risks and bool((risks[candidate] == risks[name]).any())


def _may_show(blank: np.ndarray, shown: list[np.ndarray], target: Target, heads: Headcount) -> bool:
    """Whether results can be split by `blank`. If so, it joins the splits that are `shown`.

    No small group may stand alone, or be the difference between two that are shown.
    """
    groups = [blank, ~blank, *(rows for other in shown for rows in (blank > other, blank < other))]
    outcomes = (target.y == 1, (target.y == 0) & ~target.is_censored, True)
    if any(heads.are_few(heads.of(rows & outcome)) for rows in groups for outcome in outcomes):
        return False
    shown.append(blank)
    return True


def _three_ways(
    result: Result,
    copies: list[pd.DataFrame],
    names: list[str],
    measure: Callable[..., pd.DataFrame],
    blank: np.ndarray,
    may_show: bool,
) -> pd.DataFrame:
    target, risks = result.holdout.target, result.risks[names]
    in_use = measure(target.y, risks, **target.design)
    each = [measure(target.y, one[names], n_boot=_RESAMPLES, **target.design) for one in copies]
    freedom = min(spread_of(target, _RESAMPLES, 0).freedom, len(target) - 1)
    complete = in_use.assign(**dict.fromkeys(_NUMBERS, np.nan))
    if may_show and (group := _measurable(target, ~blank)):
        complete = measure(group.y, risks[~blank], **group.design)
    tables = [
        complete.assign(handling=COMPLETE, patients=(~blank).sum() if may_show else np.nan),
        pool(each, freedom).assign(handling=IMPUTED, patients=len(target)),
        in_use.assign(handling=IN_USE, patients=len(target)),
    ]
    return pd.concat(tables)[
        ["model", "handling", "patients", "metric", *_NUMBERS, "se_scale", "fmi"]
    ]


def _measurable(target: Target, rows: np.ndarray) -> Target | None:
    if not rows.any():
        return None
    group = target.group(rows)
    is_one_cluster = group.cluster is not None and not group.cluster.any()
    return None if is_one_cluster or group.follow_up_problem() else group


def _among(
    result: Result, copies: list[pd.DataFrame], name: str, blank: np.ndarray, may_show: bool
) -> dict[str, Any]:
    """Observed and mean predicted risk in the rows with a blank."""
    row = {"model": name} | dict.fromkeys(["patients", "observed", "in_use", "imputed"], np.nan)
    if not may_show:
        return row
    group = result.holdout.target.group(blank)
    mean = partial(np.average, weights=group.baseline_weights)
    is_followed = not group.follow_up_problem()
    return row | {
        "patients": len(group),
        "observed": np.average(group.y, weights=group.row_weights) if is_followed else np.nan,
        "in_use": mean(result.risks[name][blank]),
        "imputed": np.mean([mean(copy[name][blank]) for copy in copies]),
    }
