"""What users wait for, beside an earlier release and the peers: the table of `book/speed.md`.

    git worktree add ../released 51bf980
    python benchmarks/commands.py --before ../released

Each task runs in a fresh process, on simulated patients. A command's time includes starting Python;
a function's is that of its second call. A row's runs take turns, for five rounds or until 45
seconds have passed, and each one's best counts. R with riskRegression, and scors, are timed if they
are installed. The largest files need 6 GB of memory.
"""

import argparse
import compileall
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import chdir
from functools import partial
from importlib.util import find_spec
from math import log
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PYTHON = (sys.executable, "-W", "ignore")
FUNCTIONS, SCORE = str(HERE / "functions.py"), str(HERE / "score.R")
ROUNDS, SECONDS_FOR_REPEATS = 5, 45
DATA_FILE = re.compile(r"\d+x\d+\.(?:(?:competing\.|centres\.)?csv|xlsx)")
EQUATION = "{intercept: -5, coefficients: {age: 0.04, x0: 0.5, x1: 0.4, sex=male: 0.2}}"
DESIGNS = {
    "folds": "cluster: hospital",
    "centres": "split: {column: hospital, leave_one_out: true}",
    "years": "split: {column: year, yearly_from: 2018}",
    "imputed": "imputations: 20",
}
THREADS = ("LOKY_MAX_CPU_COUNT", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
ON_TWO_CORES = {"NUMBA_NUM_THREADS": "2"}
ONLY_AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
}
# It is inside the folder that is removed after each run.
NOTHING_COMPILED = {"NUMBA_CACHE_DIR": "out/compiled"}
HEADINGS = (
    "Work",
    "Before",
    "Now",
    "Times faster",
    "Peer",
    "Target",
    "GB before",
    "GB now",
    "Growth",
)

Command = tuple[str, ...]
# A command, the checkout that it runs in, and its number of patients.
Run = tuple[Command, Path, int]


class Peer(NamedTuple):
    """Another way to do the work. It has no command if it is not installed."""

    name: str
    command: Command | None


class Task(NamedTuple):
    """A row of the table. `{rows}` in a command stands for the number of patients.

    The `target` is how many times faster than before it should be or, with `beats_peer`, than the
    peer. `other_rows` is ten times as many, or a tenth, to show how time grows.
    """

    name: str
    command: Command
    rows: int
    target: int | None = None
    peer: Peer | None = None
    beats_peer: bool = False
    other_rows: int | None = None
    environment: Mapping[str, str] = {}
    is_new: bool = False


def riskbook(text: str) -> Command:
    return (*PYTHON, "-m", "analysis.cli", *text.split())


def function(name: str) -> Command:
    return (*PYTHON, FUNCTIONS, name, "{rows}")


def python(code: str) -> Command:
    return (*PYTHON, "-c", code)


def tasks(rscript: str) -> Iterator[Task]:
    def pandas(read: str, writes: bool = False) -> Peer:
        write = ".to_csv(sys.stdout, index=False)" * writes
        return Peer("pandas", python(f"import pandas, sys; pandas.read_{read}{write}"))

    def score(outcome: str) -> Peer:
        has_r = rscript and not subprocess.call(
            [rscript, "-e", "library(riskRegression)"], stderr=subprocess.DEVNULL
        )
        command = rscript, SCORE, "{rows}x15.competing.csv", outcome
        return Peer("R's `Score`", command if has_r else None)

    yield Task("`report`, 500 rows", riskbook("report small.yml --out out"), 500, 4)
    yield Task(
        "`report`, 40,000 rows, all learners", riskbook("report large.yml --out out"), 40_000, 3
    )
    study = python("import analysis; analysis.run_study('many{rows}.yml')")
    yield Task("A cross-fitted study, 20,000 × 40", study, 20_000, 5, other_rows=2_000)

    csv, wide, book, million = "{rows}x15.csv", "{rows}x2000.csv", "{rows}x15.xlsx", 1_000_000
    read, copy = pandas(f"csv('{csv}')"), pandas(f"csv('{csv}')", writes=True)
    judge = "--outcome died --risk risk"
    predict, evaluate = riskbook(f"predict model {csv}"), riskbook(f"evaluate {csv} {judge}")
    yield Task("`predict`, 1,000,000 × 15", predict, million, 3, copy, True, 10 * million)
    yield Task(
        "`score`, the same file", riskbook(f"score {csv} --model npi"), million, 3, copy, True
    )
    yield Task(
        "`init`, the same file", riskbook(f"init {csv} --out out/study.yml"), million, 5, read
    )
    yield Task("`evaluate`, the same file", evaluate, million, 5, read, other_rows=10 * million)
    command, read = riskbook(f"evaluate {wide} {judge}"), pandas(f"csv('{wide}')")
    yield Task("`evaluate`, 1,000 × 2,000", command, 1_000, 8, read, other_rows=10_000)
    command, copy = riskbook(f"predict model {book}"), pandas(f"excel('{book}')", writes=True)
    yield Task("`predict`, a workbook of 100,000 rows", command, 100_000, 5, copy, True)
    yield Task(
        "`evaluate`, 100 rows, first after installing",
        evaluate,
        100,
        2,
        environment=NOTHING_COMPILED,
    )
    yield Task("`evaluate`, 100 rows, later", evaluate, 100, 2)

    name = "Censored AUC and Brier, 100,000 × 5"
    yield Task(name, function("censored"), 100_000, 4, score("died"), True, million)
    name = "The same with competing events"
    yield Task(name, function("competing"), 100_000, 4, score("ended"), True, million, is_new=True)
    yield Task("Censored `calibration_curve`, 2,000 in 20 centres", function("curve"), 2_000, 5)
    yield Task(
        "`youden_threshold`, 200,000", function("youden"), 200_000, 10, other_rows=2 * million
    )
    yield Task("`compare`, 100,000 × 5", function("compare"), 100_000, other_rows=million)
    yield Task(
        "`bayesian_update`, 200,000 × 10", function("bayesian"), 200_000, 5, other_rows=20_000
    )

    yield from new_tasks()

    ours, loop = function("bootstrap"), Peer("scikit-learn loop", function("loop"))
    scors = Peer("`scors`, AUC alone", function("scors") if find_spec("scors") else None)
    yield Task("The bootstrap, 69,891 × 21", ours, 69_891, peer=scors, other_rows=698_910)
    name = "The bootstrap, by the clock on two cores"
    yield Task(name, ours, 69_891, 1000, loop, True, environment=ON_TWO_CORES)
    if platform.machine() == "x86_64":
        name = "The bootstrap, by the clock, with only AVX2 in use"
        yield Task(name, ours, 69_891, 1000, loop, True, environment=ON_TWO_CORES | ONLY_AVX2)


def new_tasks() -> Iterator[Task]:
    """What the earlier release could not do."""
    new = partial(Task, is_new=True)
    folds = Peer("Five folds of centres", riskbook("report folds{rows}.yml --out out"))
    for name, design, peer in (
        ("`report`, 10,000 rows, leaving out each of 45 centres", "centres", folds),
        ("`report`, 10,000 rows, refitted in each of 5 years", "years", None),
        ("`report`, 10,000 rows, 20 imputations", "imputed", None),
    ):
        command = riskbook(f"report {design}{{rows}}.yml --out out")
        yield new(name, command, 10_000, peer=peer, other_rows=1_000)
    monitor = riskbook("monitor model {rows}x15.csv --outcome died --date year --out out")
    yield new("`monitor`, 1,000,000 × 15", monitor, 1_000_000, other_rows=100_000)
    name = "`evaluate` by 45 centres, 100,000 × 5"
    yield new(name, function("by_centre"), 100_000, other_rows=1_000_000)
    yield new("`revise`, 20,000 × 10", function("revise"), 20_000, other_rows=2_000)
    yield new("`cusum` and its limit, 100,000", function("cusum"), 100_000, other_rows=1_000_000)


def run(command: Command, checkout: Path, settings: Mapping[str, str]) -> tuple[float, float]:
    """Seconds, which are CPU seconds unless there are two cores, and peak GB."""
    path = os.pathsep.join([str(checkout), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | dict.fromkeys(THREADS, "1") | {"PYTHONPATH": path}
    environment |= {"NUMBA_CACHE_DIR": str(checkout / "compiled"), **settings}
    with Path("printed").open("w") as printed, Path("told").open("w") as told:
        process = subprocess.Popen(command, stdout=printed, stderr=told, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed in {checkout}:\n{Path('told').read_text()}")
    shutil.rmtree("out", ignore_errors=True)
    seconds = usage.ru_utime + usage.ru_stime
    if command[-3:-2] in [(FUNCTIONS,), (SCORE,)]:
        cpu, clock = map(float, Path("printed").read_text().split())
        seconds = clock if ON_TWO_CORES.items() <= settings.items() else cpu
    return seconds, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def best(task: Task, runs: Mapping[str, Run]) -> dict[str, tuple[float, float]]:
    """Each one's least seconds and GB. They take turns, since a machine's speed drifts."""
    found: dict[str, list[tuple[float, float]]] = {name: [] for name in runs}
    commands = {}
    for name, (template, checkout, rows) in runs.items():
        commands[name] = tuple(part.replace("{rows}", str(rows)) for part in template), checkout
        write_data(*commands[name])
    stop = time.monotonic() + SECONDS_FOR_REPEATS
    for _ in range(ROUNDS):
        for name, (command, checkout) in commands.items():
            found[name].append(run(command, checkout, task.environment))
        if time.monotonic() > stop:
            break
    return {name: tuple(map(min, zip(*own, strict=True))) for name, own in found.items()}


def write_data(command: Command, checkout: Path) -> None:
    """Write the files that a command names.

    A child's peak memory starts from its parent's, so this process never holds any data.
    """
    for name in DATA_FILE.findall(" ".join(command)):
        if not Path(name).exists():
            run((*PYTHON, FUNCTIONS, name), checkout, {})


def row(task: Task, before: Path, now: Path) -> list[str]:
    runs = {"now": (task.command, now, task.rows)}
    if not task.is_new:
        runs["before"] = task.command, before, task.rows
    if task.peer and task.peer.command:
        runs["peer"] = task.peer.command, now, task.rows
    if task.other_rows:
        runs["other"] = task.command, now, task.other_rows
    found = best(task, runs)
    new, peak = found["now"]
    cells = dict.fromkeys(HEADINGS, "") | {
        "Work": task.name,
        "Now": figure(new),
        "GB now": f"{peak:.2f}",
    }
    gain = None
    if not task.is_new:
        old, peak = found["before"]
        gain = None if task.beats_peer else old / new
        cells |= {
            "Before": figure(old),
            "Times faster": f"{old / new:.1f}",
            "GB before": f"{peak:.2f}",
        }
    if task.peer and task.peer.command:
        seconds, _ = found["peer"]
        gain = seconds / new if task.beats_peer else gain
        cells["Peer"] = f"{task.peer.name}: {figure(seconds)} ({figure(seconds / new, 2)}×)"
    elif task.peer:
        cells["Peer"] = f"{task.peer.name}: not installed"
    if task.target:
        verdict = "not judged" if gain is None else "met" if gain >= task.target else "missed"
        cells["Target"] = f"{task.target:,}×{' the peer' * task.beats_peer}: {verdict}"
    if task.other_rows:
        other, _ = found["other"]
        (few, short), (many, long) = sorted([(task.rows, new), (task.other_rows, other)])
        cells["Growth"] = f"{long / short:.1f} ({many * log(many) / (few * log(few)):.1f})"
    return list(cells.values())


def figure(value: float, digits: int = 3) -> str:
    return f"{value:,.0f}" if value >= 10**digits - 0.5 else f"{value:.{digits}g}"


def installed(checkout: Path, name: str) -> Path:
    """A copy with its bytecode written, as an installer leaves a package."""
    copy = Path(name).resolve()
    shutil.copytree(checkout, copy, ignore=shutil.ignore_patterns(".*", "_build", "__pycache__"))
    compileall.compile_dir(copy / "analysis", quiet=1)
    return copy


def prepare(before: Path, now: Path, has_studies: bool) -> None:
    """Write the study files and a saved model, and compile what the reports call."""
    studies = {
        "small": ("500x15.csv", 6, ""),
        "large": ("40000x19.csv", 10, "split: {column: year, holdout_from: 2021}"),
        **{f"many{rows}": (f"{rows}x49.csv", 40, "") for rows in (2_000, 20_000)},
        **{
            f"{name}{rows}": (f"{rows}x15.centres.csv", 6, design)
            for name, design in DESIGNS.items()
            for rows in (1_000, 10_000)
        },
    }
    for name, (data, predictors, design) in studies.items():
        write_data((data,), now)
        Path(f"{name}.yml").write_text(
            f"data: {data}\noutcome: died\nmodels: {{m: {EQUATION}, r: {{risk: risk}}}}\n"
            f"predictors: [{', '.join(f'x{place}' for place in range(predictors))}]\n{design}\n"
        )
    study = "import analysis; r = analysis.run_study('{}.yml'); r.evaluate(); "
    # Saved by the earlier release, so that both can open it.
    save = "import analysis.study.saved as s; s.save_model(r, 'model', 'm recalibrated')"
    run(python(study.format("small") + save), before, {})
    for checkout in (before, now) * has_studies:
        run(riskbook("report small.yml --out out"), checkout, {})
    if has_studies:
        run(python(study.format("large")), now, {})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--before", type=Path, required=True, help="a checkout of the earlier release"
    )
    parser.add_argument("--only", default="", help="a pattern that picks rows by their names")
    parser.add_argument(
        "--rscript", default="Rscript", help="R's Rscript, if it is not on the path"
    )
    options = parser.parse_args()
    released, rscript = options.before.resolve(), shutil.which(options.rscript) or ""
    planned = [
        task
        for task in tasks(rscript and str(Path(rscript).absolute()))
        if re.search(options.only, task.name)
    ]
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        before, now = installed(released, "before"), installed(HERE.parent, "now")
        prepare(before, now, any(re.search("report|study", task.name) for task in planned))
        print(f"| {' | '.join(HEADINGS)} |\n|:--|--:|--:|--:|:--|:--|--:|--:|--:|")
        for task in planned:
            print(f"| {' | '.join(row(task, before, now))} |", flush=True)
    print(
        "\nTimes are CPU seconds on one core, unless they are by the clock. After a peer's time is "
        "its ratio to ours. Growth is that of our time with ten times the patients and, in "
        "brackets, that of $n \\log n$."
    )


if __name__ == "__main__":
    main()
