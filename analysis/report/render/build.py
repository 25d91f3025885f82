"""Building a Jupyter Book. The commands import this, so its libraries are imported on use."""

import contextlib
import gc
import io
import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analysis.report.render.pages import Executed

Runner = Callable[[dict[str, list[str]]], Mapping[str, "Executed"]]

_SLOW_AND_OPTIONAL = "rfc3987_syntax"


class BuildError(RuntimeError):
    """A page failed, Sphinx failed or warned, or the machine could not do the work."""


def render(source: Path, html: Path, run: Runner, quiet: bool = False) -> None:
    """Write the book in `source` to `html`, using `source` as scratch. A warning is an error.

    `source` needs `_config.yml` and `_toc.yml`. `run` executes the code of each page, by name.
    The pages' tables and figures are copied to `html/tables` and `html/figures`, and the executed
    notebooks to `html/notebooks`. `quiet` shows only problems.
    """
    with tempfile.TemporaryDirectory() as scratch, _without_waste():
        from analysis.report.render import notebooks

        work = Path(scratch)
        notebooks.execute_all(source, run)
        _sphinx(source.resolve(), work, quiet)
        clutter = shutil.ignore_patterns(".buildinfo", "_sources", "*.map", "*.po", "*.mo")
        shutil.copytree(work / "html", html, ignore=clutter, dirs_exist_ok=True)
        for folder, name in (
            (source / "tables", "tables"),
            (source / "figures", "figures"),
            (work / "jupyter_execute", "notebooks"),
        ):
            if folder.is_dir():
                shutil.copytree(folder, html / name, dirs_exist_ok=True)


def _sphinx(source: Path, work: Path, quiet: bool) -> None:
    from jupyter_book.cli.main import main as jupyter_book
    from sphinx.application import Sphinx
    from sphinx.errors import SphinxError
    from sphinx.util.console import nocolor
    from sphinx.util.docutils import docutils_namespace, patch_docutils

    with contextlib.redirect_stdout(io.StringIO()):
        jupyter_book(["config", "sphinx", str(source)], standalone_mode=False)
    nocolor()
    # sphinx-external-toc looks at every object that is not frozen, and trips on a dead weak proxy.
    gc.freeze()
    folders = (source, source, work / "html", work / "doctrees")
    try:
        with patch_docutils(), docutils_namespace(), warnings.catch_warnings(action="ignore"):
            app = Sphinx(
                *folders,
                "html",
                status=None if quiet else sys.stderr,
                warning=sys.stderr,
                warningiserror=True,
                keep_going=True,
            )
            app.build()
    except SphinxError as error:
        raise BuildError(f"Sphinx failed: {error}") from None
    finally:
        gc.unfreeze()
    if app.statuscode:
        raise BuildError("The build failed; the cause is shown above.")


@contextlib.contextmanager
def _without_waste() -> Iterator[None]:
    # Sphinx makes millions of objects that live to the end, so looking for garbage finds little.
    before = gc.get_threshold()
    gc.set_threshold(200_000)
    # Where JupyterLab has installed this, jsonschema takes a second to import it, and to no end.
    modules: dict[str, Any] = sys.modules
    modules.setdefault(_SLOW_AND_OPTIONAL, None)
    try:
        yield
    finally:
        gc.set_threshold(*before)
        if modules[_SLOW_AND_OPTIONAL] is None:
            del modules[_SLOW_AND_OPTIONAL]


@contextlib.contextmanager
def building(variables: Mapping[str, str] | None = None) -> Iterator[None]:
    """Add to the environment for a while, and put the machine's failures in one line."""
    variables = variables or {}
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    except BrokenExecutor:
        raise BuildError(
            "A worker process was killed, most likely for lack of memory. Free some, or set "
            "LOKY_MAX_CPU_COUNT=1 to run one at a time."
        ) from None
    except ValueError as error:
        if "XGBoost Library" not in str(error) or "libomp" not in str(error):
            raise
        raise BuildError(
            "XGBoost cannot start without OpenMP. On macOS, run `brew install libomp`; or leave "
            "xgboost out of the study's `learners`."
        ) from None
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
