"""The book's own studies."""

import logging
from functools import cache

from analysis.book.cache import cached
from analysis.columns import suggestion
from analysis.resources import DATA
from analysis.study.result import Result
from analysis.study.running import run_study

STUDIES = {path.stem: path for path in sorted((DATA / "studies").glob("*.yml"))}


@cache
@cached
def book_study(name: str) -> Result:
    """Run one of the study files in `data/studies`, or load its cached result."""
    if name not in STUDIES:
        raise ValueError(f"The book has no study {name!r}.{suggestion(name, STUDIES)}")
    return run_study(STUDIES[name], progress=logging.getLogger(__name__).info)
