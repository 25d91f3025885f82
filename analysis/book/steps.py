"""Running the book's slow steps ahead of the chapters, where their progress can be seen."""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

from analysis.book import cache
from analysis.book.agreement.agreement import agreement
from analysis.book.cardiac import steps as cardiac
from analysis.book.evidence import curves
from analysis.book.isolation import run_aloud
from analysis.book.lung import steps as lung
from analysis.book.methods.example import example_findings
from analysis.book.methods.prior_evidence import prior_evidence
from analysis.book.overview.cohorts import across_cohorts
from analysis.book.simulations.combining import strategies
from analysis.book.simulations.judging import steps as judging
from analysis.book.studies import STUDIES, book_study


def steps() -> Iterator[tuple[str, Callable[[], object]]]:
    """Each slow step with its label. All are cached, so an interrupted build resumes."""
    for name in STUDIES:
        yield f"Study: {name}", partial(book_study, name)
    yield "The four cohorts side by side", across_cohorts
    yield from (cardiac.STEPS | lung.STEPS | judging.STEPS).items()
    yield "Learning curves in sixteen real cohorts", curves.results
    for name in strategies.SETTINGS:
        yield f"Trial of combining: {name}", partial(strategies.hospitals, name)
    yield "Priors on Rotterdam", prior_evidence
    yield "The example study", example_findings
    yield "Agreement with other software", agreement


@cache.cached
def run_steps() -> None:
    """Run the steps, reporting on standard error, unless nothing that any rests on has changed."""
    planned = list(steps())
    for number, (label, step) in enumerate(planned, start=1):
        print(f"[{number}/{len(planned)}] {label}", file=sys.stderr)
        started = time.monotonic()
        run_aloud(step)
        print(f"[{number}/{len(planned)}] took {time.monotonic() - started:.0f} s", file=sys.stderr)
