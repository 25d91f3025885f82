"""Building a Jupyter Book."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from os import environ
from pathlib import Path

import joblib

# Each page's kernel needs about half a gigabyte.
_MOST_PAGES_AT_ONCE = 4


class BuildError(RuntimeError):
    """Sphinx failed or warned; its own messages have gone to standard error."""


def render(
    source: Path, html: Path, variables: Mapping[str, str] | None = None, quiet: bool = False
) -> None:
    """Run every page of the book in `source`, and write it to `html`. A warning is an error.

    `source` needs `_config.yml` and `_toc.yml`. The pages run in it with `variables` added to
    their environment. Their tables and figures are copied to `html/tables` and `html/figures`,
    and the executed notebooks to `html/notebooks`. `quiet` shows only problems.
    """
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        environment = {**environ, **(variables or {}), **_own_kernel(work)}
        run_module(
            ["jupyter_book.cli.main", "config", "sphinx", str(source)], environment, quiet=True
        )
        jobs = min(joblib.cpu_count(), _MOST_PAGES_AT_ONCE)
        options = ["-W", "--keep-going", "-E", "-j", str(jobs), "-d", str(work / "doctrees")]
        options += ["-q"] * quiet
        run_module(["sphinx.cmd.build", *options, str(source), str(work / "html")], environment)
        clutter = shutil.ignore_patterns(".buildinfo", "_sources", "*.map", "*.po", "*.mo")
        shutil.copytree(work / "html", html, ignore=clutter, dirs_exist_ok=True)
        for folder, name in (
            (source / "tables", "tables"),
            (source / "figures", "figures"),
            (work / "jupyter_execute", "notebooks"),
        ):
            if folder.is_dir():
                shutil.copytree(folder, html / name, dirs_exist_ok=True)


def _own_kernel(folder: Path) -> dict[str, str]:
    """Make "python3" mean this interpreter, whatever kernels the user has installed."""
    from ipykernel.kernelspec import write_kernel_spec

    # Each kernel would otherwise warn that its loopback connection is not encrypted.
    errors_only = ["--IPKernelApp.log_level=ERROR"]
    write_kernel_spec(folder / "jupyter" / "kernels" / "python3", extra_arguments=errors_only)
    return {"JUPYTER_PATH": str(folder / "jupyter"), "IPYTHONDIR": str(folder / "ipython")}


def run_module(arguments: list[str], environment: Mapping[str, str], quiet: bool = False) -> None:
    module, *rest = arguments
    start = f"import sys; from {module} import main; sys.exit(main())"
    # -P keeps a folder named `analysis` in the user's directory from shadowing this package.
    finished = subprocess.run(
        [sys.executable, "-P", "-c", start, *rest],
        env=environment,
        stdout=subprocess.DEVNULL if quiet else sys.__stderr__,
        check=False,
    )
    if finished.returncode:
        raise BuildError("The build failed; the cause is shown above.")
