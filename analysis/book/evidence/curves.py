"""Learning curves: a study on a random few of a cohort's patients, judged on all the others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from analysis import notes
from analysis.book.cache import cached
from analysis.book.evidence import peers, strategies
from analysis.book.evidence.cohorts import FILES
from analysis.book.simulations.runner import run_trial
from analysis.resources import is_quick
from analysis.study.file.spec import Study, load_study
from analysis.study.file.split import Split
from analysis.study.patients.rows import load_table, select
from analysis.study.result import Result
from analysis.study.running import run_study
from analysis.threads import one_thread

SIZES = (25, 100, 200, 400)
SAMPLES = 3
# The rest of a cohort's events are kept to judge.
MOST_FITTED = 0.75


def studies(
    cohort: str, rng: np.random.Generator, sizes: Sequence[int] = SIZES
) -> Iterator[tuple[int, Result]]:
    """Shuffle a cohort, and run its study on the first patients to have each number of events."""
    study, table, y = _loaded(cohort)
    order = rng.permutation(len(y))
    for events in sizes:
        if events <= MOST_FITTED * y.sum():
            is_local = np.arange(len(y)) <= np.flatnonzero(y[order])[events - 1]
            sample = table.iloc[order].assign(sample=np.where(is_local, "local", "new"))
            yield events, run_study(study, table=sample)


def one_shuffle(cohort: str, rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    """Each strategy's held-out log loss and AUC, at each size, and what was recommended."""
    with notes.collected(), one_thread():
        for events, result in studies(cohort, rng, (25, 100) if is_quick() else SIZES):
            picks = strategies.picks(result)
            risks = pd.DataFrame({strategy: result.risks[name] for strategy, name in picks.items()})
            risks[strategies.BAYESIAN] = peers.bayesian(result)
            risks[strategies.PEER] = peers.logistic_cv(result)
            chosen = result.candidates.loc[result.recommended, ["family", "is_equation"]]
            for strategy, row in measured(result, risks).iterrows():
                yield {"events": events, "strategy": strategy, **row, **chosen}


def measured(result: Result, risks: pd.DataFrame) -> pd.DataFrame:
    """The `log_loss` and `auc` of each column of held-out `risks`."""
    tidy = replace(result, risks=risks).evaluate(metrics=["log_loss", "auc"], n_boot=0)
    return tidy.pivot(index="model", columns="metric", values="estimate").loc[list(risks)]


@cached
def results() -> pd.DataFrame:
    """A row for each strategy, size and shuffle (`study`) of each cohort (`scenario`)."""
    return run_trial(one_shuffle, {name: name for name in FILES}, 1 if is_quick() else SAMPLES)


@cache
def _loaded(cohort: str) -> tuple[Study, pd.DataFrame, np.ndarray]:
    study = load_study(FILES[cohort])
    table = load_table(study)
    patients = select(study, table).patients
    changes = {"split": Split(column="sample", holdout=["new"]), "learners": strategies.LEARNERS}
    return study.model_copy(update=changes), table.loc[patients.frame.index], patients.y
