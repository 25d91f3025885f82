"""Building this book."""

import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import joblib
import yaml

from analysis import resources
from analysis.book import cache
from analysis.book.isolation import isolated
from analysis.report.render.build import building, render
from analysis.report.render.pages import Executed, execute
from analysis.report.render.publishing import check_destination, publish

QUICK_NOTICE = (
    "Quick build: these pages were computed on smaller samples. Do not quote their numbers, "
    "and expect some sentences not to fit them."
)
# Each page needs about half a gigabyte.
_MOST_PAGES_AT_ONCE = 4


def stage_book(source: Path) -> None:
    """Copy the book to `source` with its chapters at the top, so that it opens at index.html."""
    generated = shutil.ignore_patterns("tables", "figures", ".*", "*.ipynb")
    # Not the files' permissions: an installed copy may be read-only.
    shutil.copytree(resources.ROOT / "book", source, False, generated, shutil.copyfile)
    source.chmod(0o700)
    for name in ("_config.yml", "_toc.yml"):
        text = (resources.ROOT / name).read_text(encoding="utf-8")
        settings = yaml.safe_load(text.replace("book/", ""))
        if "sphinx" in settings and resources.is_quick():
            settings["sphinx"]["config"]["html_theme_options"]["announcement"] = QUICK_NOTICE
        (source / name).write_text(yaml.safe_dump(settings), encoding="utf-8")


def build_book(out: Path, quick: bool = False) -> None:
    """Compute the results and run the pages that are not cached, and publish to `out`."""
    check_destination(out, {"index.html"})
    variables = {
        resources.QUICK_VARIABLE: str(int(quick)),
        # The pages run in another folder, where a relative path would mean somewhere else.
        cache.CACHE_VARIABLE: str(cache.directory()),
        # A file in the user's folder must not shadow a library in the processes that we start.
        "PYTHONSAFEPATH": "1",
    }
    with building(variables), tempfile.TemporaryDirectory() as scratch:
        source, html = Path(scratch, "source"), Path(scratch, "html")
        cache.discard_stale()
        stage_book(source)
        render(source, html, run_pages)
        publish(html, out)


def run_pages(pages: dict[str, list[str]]) -> dict[str, Executed]:
    """Each page's outputs, from the cache unless its code or what that rests on has changed."""
    executed = {}
    for page, code in pages.items():
        with suppress(KeyError):
            executed[page] = cache.load(f"page-{page}", _program(code))
    if waiting := [page for page in pages if page not in executed]:
        _run_steps()
        with ThreadPoolExecutor(min(joblib.cpu_count(), _MOST_PAGES_AT_ONCE)) as threads:
            jobs = (partial(_run_page, page, pages[page]) for page in waiting)
            executed |= zip(waiting, threads.map(isolated, jobs), strict=True)
    return executed


def _run_steps() -> None:
    from analysis.book.steps import run_steps

    run_steps()


def _run_page(page: str, code: list[str]) -> Executed:
    print(f"Running the page {page}", file=sys.stderr)
    return cache.store(f"page-{page}", _program(code), execute(page, code))


def _program(code: list[str]) -> str:
    """A page's code as one module, which also imports what runs it."""
    return "\n# next\n".join([f"import {execute.__module__}", *code])
