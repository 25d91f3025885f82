"""The strategies that a hospital might follow, and the candidate that each takes from a study."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.study.fitting.candidates import RECOMMENDED, REVISION, STACK_OF_ALL, Family
from analysis.study.result import Result

AS_PUBLISHED = "use as is"
INTERCEPT = "update intercept"
RECALIBRATE = "recalibrate"
REFIT = "refit"
BOOSTING = "boosting"
SWITCH = "switch by events"
PEER = "LogisticRegressionCV"
HOMOGENEOUS = "homogeneous ensemble"
HETEROGENEOUS = "heterogeneous ensemble"
BAYESIAN = "Bayesian update"
COMBINATIONS = ["model average", "BMA", "stack", "geometric mean"]
# What a hospital could do without a study to choose for it, and without revision.
FIXED = [AS_PUBLISHED, INTERCEPT, RECALIBRATE, *COMBINATIONS, REFIT, BOOSTING]
LEARNERS = ["logistic", "xgboost"]

_BEST_OF_FAMILY = {
    AS_PUBLISHED: Family.PUBLISHED,
    INTERCEPT: Family.INTERCEPT_UPDATED,
    RECALIBRATE: Family.RECALIBRATED,
}


def picks(result: Result) -> dict[str, str]:
    """Each strategy's candidate, chosen without the held-out rows, if the study has one.

    New models use the study's last set of predictors, which is its widest.
    """
    ranking = result.candidates
    rivals = {
        strategy: ranking.index[ranking["family"] == family.label]
        for strategy, family in _BEST_OF_FAMILY.items()
    }
    widest = list(result.study.predictors)[-1]
    rivals |= {name: [name] for name in COMBINATIONS}
    rivals |= {
        REFIT: [f"logistic regression ({widest})"],
        BOOSTING: [f"XGBoost ({widest})"],
        HOMOGENEOUS: [name for name in ranking.index if name.endswith(" pair")],
        HETEROGENEOUS: [f"ensemble ({widest})"],
        STACK_OF_ALL: [STACK_OF_ALL],
        REVISION: [REVISION],
    }
    losses = {key: ranking["log_loss"].reindex(names).dropna() for key, names in rivals.items()}
    found = {strategy: str(loss.idxmin()) for strategy, loss in losses.items() if len(loss)}
    return found | {RECOMMENDED: result.recommended}


def with_switch(results: pd.DataFrame, plan: Mapping[int, str]) -> pd.DataFrame:
    """`results`, and a rival that follows `plan` at the nearest number of events, by ratio.

    With only a bare score to start from, the rival refits. With a single model, a plan to combine
    becomes a recalibration.
    """
    ratios = np.log(results["events"].to_numpy()[:, None] / list(plan))
    planned = np.array(list(plan.values()))[np.abs(ratios).round(9).argmin(axis=1)]
    with_risks = results.loc[results["strategy"] == AS_PUBLISHED, "scenario"]
    planned = np.where(results["scenario"].isin(with_risks), planned, REFIT)
    options = [results[results["strategy"] == one] for one in (planned, RECALIBRATE)]
    rival = pd.concat(options).drop_duplicates(["scenario", "study", "events"])
    return pd.concat([results, rival.assign(strategy=SWITCH)], ignore_index=True)
