"""The `riskbook` command. Each command imports only the libraries that it needs."""

import atexit
import gc
import io
import os
import sys
import warnings
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from analysis.report.render.pages import BuildError
from analysis.resources import DEFAULT_SEED

MISTAKE_STATUS = 2
_OBJECTS_BETWEEN_COLLECTIONS = 300_000

app = typer.Typer(
    help="Validate, update, combine and compare clinical risk models.",
    add_completion=False,
    pretty_exceptions_enable=False,
)

Table = Annotated[
    Path, Argument(metavar="FILE", help="A CSV, TSV, Excel, Stata, SPSS or Parquet file.")
]
Sheet = Annotated[str | None, Option(help="The workbook's sheet that holds the patients.")]
Encoding = Annotated[str | None, Option(help="Of a text file that is not UTF-8, such as cp1252.")]
Model = Annotated[Path, Argument(metavar="MODEL", help="A report's model folder.")]
Outcome = Annotated[str, Option(help="The column of outcomes.")]
Event = Annotated[str | None, Option(help="The label that marks an event.")]
Competing = Annotated[list[str] | None, Option(help="The label of a competing event. Repeats.")]
Patient = Annotated[
    str | None, Option(help="The column of patients, if some have several rows; or none.")
]
SameUnits = Annotated[
    bool, Option("--same-units", help="Go on if a column seems to be on another scale.")
]


class Layout(StrEnum):
    table = "table"
    csv = "csv"


class Missing(StrEnum):
    refuse = "refuse"
    drop = "drop"


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"riskbook {version('riskbook')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Options that come before any command."""


@app.command()
def build(
    quick: Annotated[bool, Option("--quick", help="Use smaller samples.")] = False,
    out: Annotated[Path, Option(help="The folder to write to.")] = Path("_build/html"),
) -> None:
    """Build the book."""
    from analysis.book.build import build_book

    build_book(out, quick)
    _tell(f"Open {out / 'index.html'}")


@app.command()
def evaluate(
    file: Table,
    outcome: Outcome,
    risk: Annotated[list[str], Option(help="A column of probabilities. Repeats.")],
    event: Event = None,
    competing: Competing = None,
    percent: Annotated[bool | None, Option(help="Whether the risks are percentages.")] = None,
    threshold: Annotated[list[float] | None, Option(help="A decision threshold. Repeats.")] = None,
    metric: Annotated[list[str] | None, Option(help="Report only this measure. Repeats.")] = None,
    prevalence: Annotated[float | None, Option(help="Event rate, for case-control data.")] = None,
    cluster: Annotated[str | None, Option(help="The column of centres.")] = None,
    patient: Patient = None,
    time: Annotated[str | None, Option(help="The column of follow-up times.")] = None,
    horizon: Annotated[float | None, Option(help="The time at which risks are judged.")] = None,
    missing: Annotated[Missing, Option(help="What to do with incomplete rows.")] = Missing.refuse,
    seed: Annotated[int, Option(min=0, help="Seeds the bootstrap.")] = DEFAULT_SEED,
    layout: Annotated[Layout, Option("--format", help="CSV is unrounded.")] = Layout.table,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Measure how well columns of risks predict an outcome."""
    import analysis
    from analysis.inference.bootstrap.measuring import only_once
    from analysis.reading.tables import read_cells
    from analysis.report.render import terminal
    from analysis.study.patients.measured import evaluation_inputs, needed

    cells = read_cells(
        file, sheet, encoding, needed(outcome, *risk, time, cluster, patient=patient)
    )
    y, risks, design = evaluation_inputs(
        cells, outcome, risk, event, competing or [], percent, time, cluster, patient
    )
    del cells
    with only_once():
        measured = analysis.evaluate(
            y,
            risks,
            metrics=metric or None,
            thresholds=threshold or None,
            seed=seed,
            prevalence=prevalence,
            horizon=horizon,
            missing=missing.value,
            **design,
        )
    if layout is Layout.csv:
        terminal.print_csv(measured)
    else:
        terminal.print_measures(measured)


@app.command()
def score(
    file: Table,
    model: Annotated[str, Option(help="A built-in model, such as predict21 or euroscore2.")],
    horizon: Annotated[int | None, Option(help="Years, where the model offers a choice.")] = None,
    extrapolate: Annotated[
        bool, Option("--extrapolate", help="Also score people outside the model's range.")
    ] = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Print the file as CSV, with a published model's risks added."""
    from analysis.columns import Names, normalise, suggestion
    from analysis.reading.described.column import Column
    from analysis.reading.described.typed import Typed
    from analysis.reading.tables import read_cells
    from analysis.report.render import terminal
    from analysis.scores.catalogue import PUBLISHED
    from analysis.study.members.given import built_in_inputs

    published = PUBLISHED.get(normalise(model))
    if published is None:
        hint = suggestion(model, PUBLISHED) or f" Choose from {', '.join(PUBLISHED)}."
        raise ValueError(f"There is no built-in model {model!r}.{hint}")
    cells = read_cells(file, sheet, encoding)
    options = {} if horizon is None else {"horizon": horizon}
    names = {field.name: field.name for field in published.inputs}
    present = Names.of(cells)
    table = Typed.read(cells, {name: Column() for name in names if name in present})
    scored = published.apply(
        built_in_inputs(published.inputs, names, table), extrapolate, **options
    )
    terminal.print_with(cells, "risk" if published.is_risk else "score", scored.values)
    _tell_counts("No risk for {rows}: {key}.", scored.reasons.value_counts().to_dict())


@app.command()
def init(
    file: Table,
    out: Annotated[Path, Option(help="The study file to write.")] = Path("study.yml"),
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Write a commented study file from the file's columns."""
    from analysis.report.render import terminal
    from analysis.study.starter import write_starter

    terminal.print_whole(write_starter(file, out, sheet, encoding))
    _tell(f"Wrote {out}. Check its guesses, then run: riskbook report {out} --out report")


@app.command()
def report(
    study: Annotated[Path, Argument(metavar="STUDY", help="A study file.")],
    out: Annotated[Path, Option(help="The folder to write to.")],
) -> None:
    """Run a study, and write its report and the recommended model."""
    from analysis.report.user.writing import write_report

    write_report(study, out, _tell)
    _tell(f"Open {out / 'index.html'}")


@app.command()
def predict(
    model: Model,
    file: Table,
    same_units: SameUnits = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Print the file as CSV, with a saved model's risks added."""
    from analysis.reading.tables import read_cells
    from analysis.report.render import terminal
    from analysis.study.saved import load_model

    saved = load_model(model)
    cells = read_cells(file, sheet, encoding)
    table = saved.read(cells)
    risks, reasons = saved.assess(table, same_units)
    terminal.print_with(cells, "risk", risks, reasons)
    _tell_counts("Imputed {key} in {rows}.", saved.imputed(table.take(risks.notna().to_numpy())))
    _tell_counts("No risk for {rows}: {key}.", reasons.value_counts().to_dict())


@app.command()
def monitor(
    model: Model,
    file: Table,
    outcome: Outcome,
    date: Annotated[str, Option(help="The column of dates, years or day numbers.")],
    out: Annotated[Path, Option(help="The folder to write to.")],
    event: Event = None,
    competing: Competing = None,
    time: Annotated[
        str | None, Option(help="The column of follow-up times, if the model has a horizon.")
    ] = None,
    patient: Patient = None,
    smallest_group: Annotated[int, Option(min=1, help="The fewest patients shown.")] = 5,
    same_units: SameUnits = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Say whether a saved model still fits later patients, and chart it over time."""
    from analysis.reading.tables import read_cells
    from analysis.report.render import terminal
    from analysis.report.user.monitor import wording, writing
    from analysis.study.monitoring.charts import watch
    from analysis.study.monitoring.later import read_later
    from analysis.study.saved import load_model

    writing.check_folder(out)
    saved = load_model(model)
    cells = read_cells(file, sheet, encoding)
    later = read_later(saved, cells, outcome, date, event, competing, time, patient, same_units)
    watched = watch(later.patients, smallest_group, date)
    writing.write_page(saved, watched, later.left_out, out)
    terminal.print_whole("".join(f"{line}\n" for line in wording.answer(watched)))
    _tell_counts("Imputed {key} in {rows}.", later.imputed)
    _tell_counts("No risk for {rows}: {key}.", later.unscored)
    _tell_counts("Left out {rows}: {key}.", later.left_out)
    _tell(f"Open {out / 'index.html'}")


def _tell(message: object) -> None:
    print(message, file=sys.stderr, flush=True)


def _tell_counts(sentence: str, counts: dict[Any, int]) -> None:
    for key, count in counts.items():
        _tell(sentence.format(key=key, rows="1 row" if count == 1 else f"{count:,} rows"))


def _fail(cause: object, status: int = MISTAKE_STATUS) -> int:
    _tell(f"Error: {' '.join(str(cause).splitlines())}")
    return status


def main(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status. A mistake is one line on standard error."""
    if arguments is None:
        arguments = sys.argv[1:]
        # Searching newly imported libraries for garbage, again and again and once more at exit,
        # would take a quarter of a short command's time.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
        # Arrow's own pool clears huge pages, which can take longer than reading a file does.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _tell(f"Warning: {message}")
            return app(arguments or ["--help"], prog_name="riskbook", standalone_mode=False) or 0
    except typer.TyperException as error:
        return _fail(error.format_message())
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else error)
    except ValueError as error:
        return _fail(error)
    except MemoryError:
        return _fail("There is not enough memory. Use fewer rows, columns or learners.", status=1)
    except BuildError as error:
        return _fail(error, status=1)


if __name__ == "__main__":
    sys.exit(main())
