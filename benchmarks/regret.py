"""The recommendation's regret on the real cohorts, beside other software's.

    pip install catboost
    python benchmarks/regret.py [--samples N] [--against FOLDER]

Regret is held-out log loss less that of the study's best candidate in hindsight, per 1,000
patients. All are held to that one floor. FOLDER is a checkout of another version of riskbook, whose
recommendation is then measured on the same samples.
"""

import argparse
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier

from analysis import notes
from analysis.book.evidence import curves, peers, strategies
from analysis.book.evidence.cohorts import FILES
from analysis.resources import DEFAULT_SEED
from analysis.study.fitting.candidates import RECOMMENDED, REVISION
from analysis.study.result import Result

SIZES = (25, 100, 400, 1600)
# Run by the other version, so it uses only what every version has.
_OTHER_VERSION = """
import pickle, sys, warnings
from analysis import run_study
from analysis.study.{} import Study
warnings.simplefilter("ignore")
while sys.stdin.buffer.peek(1):
    keys, table = pickle.load(sys.stdin.buffer)
    pickle.dump(run_study(Study.model_validate(keys), table=table).risks, sys.stdout.buffer)
    sys.stdout.flush()
"""


def plain_study(result: Result) -> tuple[dict[str, Any], pd.DataFrame]:
    """The same study, with each model as a column and a competing event as a survivor."""
    study, parts = result.study, []
    for name, patients in (("local", result.fitting), ("new", result.holdout)):
        columns = {name: name for names in study.predictors.values() for name in names}
        table = patients.typed.predictors(columns).join(patients.scores.add_prefix("model "))
        table = table.assign(y=patients.y, sample=name)
        if study.outcome.time and study.outcome.horizon:
            has_ended = (patients.y == 1) | (patients.weights() == 0)
            time = patients.typed[study.outcome.time]
            table["time"] = time.where(has_ended, 2 * study.outcome.horizon)
        parts.append(table)
    timing = {"time": "time", "horizon": study.outcome.horizon} if study.outcome.time else {}
    keys = {
        "data": "given",
        "outcome": {"column": "y", **timing},
        "split": {"column": "sample", "holdout": ["new"]},
        "models": {
            key: {"score" if model.is_score else "risk": f"model {key}"}
            for key, model in study.models.items()
        },
        "predictors": study.predictors,
        "learners": strategies.LEARNERS,
    }
    return keys, pd.concat(parts, ignore_index=True)


def regrets(samples: int, other: Any) -> Iterator[dict[str, Any]]:
    """A row for each sample of each cohort. The first samples are the book's."""
    for cohort in FILES:
        print(cohort, file=sys.stderr)
        for number in range(samples):
            rng = np.random.default_rng([DEFAULT_SEED, crc32(cohort.encode()), number])
            for events, result in curves.studies(cohort, rng, SIZES):
                trees = CatBoostClassifier(verbose=0, allow_writing_files=False, thread_count=1)
                rivals = {
                    strategies.PEER: peers.logistic_cv(result),
                    "CatBoost": peers.fitted_risks(result, trees),
                }
                if other:
                    pickle.dump(plain_study(result), other.stdin)
                    other.stdin.flush()
                    rivals["other version"] = pickle.load(other.stdout)[RECOMMENDED].to_numpy()
                found = curves.measured(result, result.risks.assign(**rivals))
                loss, auc = 1000 * found["log_loss"], found["auc"]
                floor = loss[result.candidates.index].min()
                learners = result.candidates.index[~result.candidates["is_equation"]]
                yield {
                    "events": events,
                    "cohort": cohort,
                    **(loss[[RECOMMENDED, REVISION, *rivals]] - floor),
                    "AUC behind black box": 1000 * (auc[learners].max() - auc[REVISION]),
                }


def main() -> None:
    """Print the mean regret by cohort, and then by size with its Monte Carlo error."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=curves.SAMPLES)
    parser.add_argument("--against", type=Path)
    options = parser.parse_args()
    with ExitStack() as stack, notes.collected():
        other = None
        if folder := options.against:
            module = "file.spec" if (folder / "analysis/study/file").is_dir() else "spec"
            command = [sys.executable, "-P", "-c", _OTHER_VERSION.format(module)]
            variables = os.environ | {"PYTHONPATH": str(folder.absolute())}
            pipe = subprocess.PIPE
            other = stack.enter_context(
                subprocess.Popen(command, stdin=pipe, stdout=pipe, env=variables)
            )
        cohorts = pd.DataFrame(regrets(options.samples, other)).groupby(["events", "cohort"])
    errors = (cohorts.sem() ** 2).groupby("events")
    tables = {
        "By cohort": cohorts.mean(),
        "Mean over cohorts": cohorts.mean().groupby("events").mean(),
        "Its Monte Carlo error": errors.sum() ** 0.5 / errors.count(),
    }
    for title, table in tables.items():
        print(f"\n{title}\n{table.round(1).to_string()}")


if __name__ == "__main__":
    main()
