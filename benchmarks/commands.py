"""What users wait for: CPU time and peak memory of each command and slow function.

    git worktree add ../released 51bf980
    python benchmarks/commands.py --before ../released

Each task runs once, in a fresh process, on simulated patients. A command's time includes starting
Python; a function's is that of its second call. `--only` picks tasks by a word in their name.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

ROOT = Path(__file__).parents[1]
EQUATION = "{intercept: -5, coefficients: {age: 0.04, x0: 0.5, x1: 0.4, sex=male: 0.2}}"
PANDAS = "import pandas as pd, sys; "
TIMED = """
import time, numpy as np, pandas as pd, analysis
t = pd.read_parquet("{data}"); censored = dict(time=t.days, horizon=365)
{call}; start = time.process_time(); {call}; print(time.process_time() - start)
"""


class Task(NamedTuple):
    """Arguments to Python, and perhaps those that do the like with pandas alone."""

    name: str
    arguments: list[str]
    peer: str | None = None


def cohort(rows: int, extra: int) -> pd.DataFrame:
    """Nine ordinary columns, and `extra` measurements."""
    generator = np.random.default_rng(rows)
    x = generator.normal(size=(rows, extra)).round(3)
    age = generator.integers(30, 90, rows)
    risk = expit(-5 + 0.04 * age + 0.5 * x[:, 0] + 0.4 * x[:, 1]).round(5)
    columns = {
        "age": age,
        "sex": generator.choice(["male", "female"], rows),
        "size_mm": generator.integers(5, 60, rows),
        "nodes": generator.poisson(2, rows),
        "grade": generator.integers(1, 4, rows),
        "year": generator.integers(2015, 2023, rows),
        "days": generator.integers(1, 900, rows),
        "risk": risk,
        "died": generator.binomial(1, risk),
    }
    return pd.DataFrame(columns | {f"x{place}": x[:, place] for place in range(extra)})


def write_study(name: str, rows: int, predictors: int, split: bool) -> None:
    cohort(rows, max(predictors, 6)).to_csv(f"{name}.csv", index=False)
    names = ", ".join(f"x{place}" for place in range(predictors))
    Path(f"{name}.yml").write_text(
        f"data: {name}.csv\noutcome: died\nmodels: {{m: {EQUATION}, r: {{risk: risk}}}}\n"
        + f"predictors: [{names}]\n"
        + "split: {column: year, holdout_from: 2021}\n" * split
    )


def command(text: str) -> list[str]:
    return ["-m", "analysis.cli", *text.split()]


def function(name: str, data: str, call: str) -> Task:
    return Task(name, ["-c", TIMED.format(data=data, call=call)])


def write_files() -> None:
    for name, rows, predictors in (("small", 500, 6), ("large", 40_000, 10), ("many", 20_000, 40)):
        write_study(name, rows, predictors, split=name == "large")
    cohort(1_000_000, 6).to_csv("long.csv", index=False)
    cohort(1_000, 1_991).to_csv("wide.csv", index=False)
    cohort(100_000, 6).to_excel("book.xlsx", index=False)
    for rows in (2_000, 100_000, 200_000):
        cohort(rows, 10).to_parquet(f"{rows}.parquet")


def tasks() -> Iterator[Task]:
    copy = "pd.read_{}.to_csv(sys.stdout, index=False)"
    judge = "--outcome died --risk risk"
    yield Task("`report`, 500 rows", command("report small.yml --out out"))
    yield Task("`report`, 40,000 rows, all learners", command("report large.yml --out out"))
    yield Task(
        "A cross-fitted study, 20,000 x 40",
        ["-c", "import analysis; analysis.run_study('many.yml')"],
    )
    long = copy.format("csv('long.csv')")
    yield Task("`predict`, 1,000,000 x 15", command("predict model long.csv"), long)
    yield Task("`score`, the same file", command("score long.csv --model npi"), long)
    yield Task(
        "`init`, the same file", command("init long.csv --out out"), "pd.read_csv('long.csv')"
    )
    yield Task("`evaluate`, the same file", command(f"evaluate long.csv {judge}"))
    yield Task(
        "`evaluate`, 1,000 x 2,000",
        command(f"evaluate wide.csv {judge}"),
        "pd.read_csv('wide.csv')",
    )
    yield Task(
        "`predict`, a workbook of 100,000 rows",
        command("predict model book.xlsx"),
        copy.format("excel('book.xlsx')"),
    )
    yield function(
        "Censored AUC and Brier, 100,000 x 5",
        "100000.parquet",
        "analysis.evaluate(t.died, {k: t.risk**k for k in (0.8, 0.9, 1, 1.1, 1.2)}, "
        "['auc', 'brier'], **censored)",
    )
    yield function(
        "Censored `calibration_curve`, 2,000 in 20 centres",
        "2000.parquet",
        "analysis.calibration_curve(t.died, t.risk, cluster=np.arange(2000) % 20, **censored)",
    )
    yield function(
        "`youden_threshold`, 200,000", "200000.parquet", "analysis.youden_threshold(t.died, t.risk)"
    )


def measure(arguments: list[str], checkout: Path) -> tuple[float, float]:
    """CPU seconds, and peak GB, of Python run on one core against a checkout."""
    environment = os.environ | {"PYTHONPATH": str(checkout), "LOKY_MAX_CPU_COUNT": "1"}
    with Path("printed").open("w") as printed:
        process = subprocess.Popen(
            [sys.executable, "-W", "ignore", *arguments],
            stdout=printed,
            stderr=subprocess.DEVNULL,
            env=environment,
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed in {checkout}.")
    shutil.rmtree("out") if Path("out").is_dir() else Path("out").unlink(missing_ok=True)
    is_timed = "process_time" in arguments[-1]
    seconds = float(Path("printed").read_text()) if is_timed else usage.ru_utime + usage.ru_stime
    return seconds, usage.ru_maxrss / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--before", type=Path, required=True)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    before = options.before.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        # Apart, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_files).result()
        planned = [task for task in tasks() if options.only in task.name]
        # Saved by the earlier release, so that both can open it. This also compiles both.
        saving = (
            "import analysis; from analysis.study.saved import save_model; "
            "r = analysis.run_study('small.yml'); r.evaluate(); "
            "save_model(r, 'model', 'm recalibrated')"
        )
        for checkout in (ROOT, before):
            measure(["-c", saving], checkout)
        print("| Work | Before | Now | Times faster | pandas alone | GB before | GB now |")
        print("|:--|--:|--:|--:|--:|--:|--:|")
        for task in planned:
            (old, old_peak), (new, peak) = (measure(task.arguments, at) for at in (before, ROOT))
            peer = f"{measure(['-c', PANDAS + task.peer], ROOT)[0]:.2g}" if task.peer else ""
            cells = (
                f"{old:.3g} | {new:.3g} | {old / new:.1f} | {peer} | {old_peak:.2f} | {peak:.2f}"
            )
            print(f"| {task.name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
