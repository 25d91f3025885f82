"""Running the book's slow steps ahead of the chapters, where their progress can be seen."""

import logging
import time
from collections.abc import Callable, Iterator
from functools import partial

from analysis.book import cache
from analysis.book.agreement.agreement import agreement
from analysis.book.cardiac import steps as cardiac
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
    for events in strategies.setting().hospitals:
        yield f"Trial: combining with {events} events", partial(strategies.results_at, events)
    yield "Priors on Rotterdam", prior_evidence
    yield "The example study", example_findings
    yield "Agreement with other software", agreement


def main() -> None:
    """Run the steps, reporting on standard error."""
    log = logging.getLogger("analysis")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    cache.discard_stale()
    planned = list(steps())
    for number, (label, step) in enumerate(planned, start=1):
        log.info("[%d/%d] %s", number, len(planned), label)
        started = time.monotonic()
        step()
        book_study.cache_clear()
        log.info("[%d/%d] took %.0f s", number, len(planned), time.monotonic() - started)
