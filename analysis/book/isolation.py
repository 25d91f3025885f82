"""Running a step or a page in a process of its own, so that it rests on nothing that ran before."""

import atexit
import logging
import multiprocessing
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
from joblib.externals.loky import get_reusable_executor

from analysis import resources

Value = TypeVar("Value")

# Imported once, in the process that the others are forked from.
_LIBRARIES = [
    "IPython.core.interactiveshell",
    "joblib",
    "matplotlib.backends.backend_svg",
    "matplotlib.figure",
    "numba",
    "pandas",
    "pydantic",
    "scipy.stats",
    "sklearn.linear_model",
    "yaml",
]


def isolated(job: Callable[[], Value]) -> Value:
    """The result of `job`, from a new process whose imports are watched."""
    # Apple's libraries are not safe to fork.
    context: Any = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
    context.set_forkserver_preload(_LIBRARIES)
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1, context) as process:
        variables = {**os.environ, resources.IMPORTS_VARIABLE: str(Path(scratch, "imports"))}
        return process.submit(_run, cloudpickle.dumps(job), variables).result()


def run_aloud(step: Callable[[], object]) -> None:
    """Run a cached step for the sake of the cache, with its progress on standard error."""
    isolated(partial(_aloud, step))


def _aloud(step: Callable[[], object]) -> None:
    log = logging.getLogger("analysis")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    step()


def _run(job: bytes, variables: dict[str, str]) -> Any:
    os.environ.clear()
    os.environ.update(variables)
    resources.watch_imports()
    try:
        return pickle.loads(job)()
    finally:
        # Idle workers would keep this process from ending for minutes.
        if multiprocessing.active_children():
            get_reusable_executor(reuse=True).shutdown(kill_workers=True)
        # Before Python 3.13 a forked process skips these, and joblib's folders would be left.
        atexit._run_exitfuncs()
