"""Keeping slow results between builds, without ever serving a stale or partial one."""

import hashlib
import inspect
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import cache, wraps
from importlib import metadata
from pathlib import Path
from typing import ParamSpec, TypeVar

import joblib
import platformdirs

from analysis import resources

CACHE_VARIABLE = "RISKBOOK_CACHE"
_PREFIX = "riskbook-results-"

# Cached functions cannot import these layers, so changing a figure refits nothing.
_DISPLAY_ONLY = {"report", "cli.py", "_bundled"}

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


def directory() -> Path:
    """The folder that holds cached results. It is safe to delete."""
    if chosen := os.environ.get(CACHE_VARIABLE):
        return Path(chosen).absolute()
    if resources.ROOT.is_relative_to(resources.PACKAGE):
        return platformdirs.user_cache_path("riskbook")
    return resources.ROOT / "_build" / "cache"


def discard_stale() -> None:
    """Delete results of other versions of the code, which can never be read again."""
    for folder in directory().glob(_PREFIX + "[0-9a-f]" * 16):
        if folder.name != _PREFIX + fingerprint():
            shutil.rmtree(folder)


@cache
def fingerprint() -> str:
    """A digest of all that a result depends on, besides its arguments."""
    digest = hashlib.sha256(sys.version.encode())
    for root, pattern in (
        (resources.PACKAGE, "*.py"),
        (resources.DATA, "*"),
        (resources.REFERENCE, "*"),
    ):
        for path in sorted(root.rglob(pattern)):
            name = path.relative_to(root)
            if path.is_file() and path.suffix != ".md" and name.parts[0] not in _DISPLAY_ONLY:
                digest.update(name.as_posix().encode() + path.read_bytes())
    libraries = {f"{library.name} {library.version}" for library in metadata.distributions()}
    digest.update("\n".join(sorted(libraries)).encode())
    return digest.hexdigest()[:16]


def cached(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """Store a function's results on disk, keyed on its arguments and the `fingerprint`."""
    signature = inspect.signature(function)

    @wraps(function)
    def remembering(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        call = signature.bind(*args, **kwargs)
        call.apply_defaults()
        key = joblib.hash((function.__module__, dict(call.arguments), resources.is_quick()))
        path = directory() / (_PREFIX + fingerprint()) / f"{function.__name__}-{key}.joblib"
        if not path.exists():
            _store(function(*args, **kwargs), path)
        return joblib.load(path)

    return remembering


def _store(value: object, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        partial = Path(scratch) / path.name
        joblib.dump(value, partial)
        partial.replace(path)
