"""A study's ensembles, set beside their own members."""

import numpy as np
import pandas as pd

from analysis.inputs import logit
from analysis.study.fitting.candidates import from_learners
from analysis.study.fitting.learning import tasks
from analysis.study.result import Result


def membership(study: Result) -> pd.DataFrame:
    """A row for each geometric mean of learners, indexed by its name.

    Returns
    -------
    pandas.DataFrame
        Its `kind`, its `members`, and the `best_member` by cross-validation on the fitting rows.
        On the holdout: the mean `correlation` between members' log-odds, and the `shortfall` of
        its mean risk, as a share of the arithmetic mean of its members' risks.
    """
    planned = tasks(study.study)
    algorithm = {task.name: task.key for task in planned}
    rows = {}
    for name, (_, combination) in from_learners(planned).items():
        if len(members := list(combination.members)) > 1:
            is_mixed = len({algorithm[member] for member in members}) > 1
            correlations = np.corrcoef(logit(study.risks[members]), rowvar=False)
            rows[name] = {
                "kind": "heterogeneous" if is_mixed else "homogeneous",
                "members": members,
                "best_member": study.candidates.loc[members, "log_loss"].idxmin(),
                "correlation": correlations[np.triu_indices(len(members), 1)].mean(),
                "shortfall": 1 - study.risks[name].mean() / study.risks[members].mean(axis=None),
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("ensemble")
