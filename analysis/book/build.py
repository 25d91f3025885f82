"""Building this book."""

import shutil
import tempfile
from os import environ
from pathlib import Path

from analysis import resources
from analysis.book import cache
from analysis.report.render.build import render, run_module
from analysis.report.render.publishing import check_destination, publish


def stage_book(source: Path) -> None:
    """Copy the book to `source` with its chapters at the top, so that it opens at index.html."""
    generated = shutil.ignore_patterns("tables", "figures", ".*", "*.ipynb")
    shutil.copytree(resources.ROOT / "book", source, ignore=generated)
    for name in ("_config.yml", "_toc.yml"):
        settings = (resources.ROOT / name).read_text(encoding="utf-8")
        (source / name).write_text(settings.replace("book/", ""), encoding="utf-8")


def build_book(out: Path, quick: bool = False) -> None:
    """Compute whatever is not cached, run every chapter afresh, and publish to `out`."""
    check_destination(out, {"index.html"})
    variables = {
        resources.QUICK_VARIABLE: str(int(quick)),
        # The pages run in another folder, where a relative path would mean somewhere else.
        cache.CACHE_VARIABLE: str(cache.directory()),
    }
    run_module(["analysis.book.steps"], {**environ, **variables})
    with tempfile.TemporaryDirectory() as scratch:
        source, html = Path(scratch, "source"), Path(scratch, "html")
        stage_book(source)
        render(source, html, variables)
        publish(html, out)
