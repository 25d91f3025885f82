import subprocess
import sys

import jupytext

from analysis.resources import PACKAGE, ROOT

NOTEBOOKS = sorted(
    path
    for folder in (ROOT / "book", PACKAGE)
    for path in folder.rglob("*.md")
    if "{code-cell}" in path.read_text(encoding="utf-8")
)


def test_notebook_cells_pass_ruff(tmp_path):
    assert NOTEBOOKS
    for number, path in enumerate(NOTEBOOKS):
        notebook = jupytext.read(path, fmt="myst")
        jupytext.write(notebook, tmp_path / f"{path.stem}_{number}.ipynb")
    command = [sys.executable, "-m", "ruff", "check", "--config", str(ROOT / "pyproject.toml")]
    # Longer lines overflow the page. A name may be used only by the prose, which ruff cannot see.
    options = ["--line-length", "80", "--ignore", "F401", "--output-format", "concise"]
    linted = subprocess.run([*command, *options, tmp_path], capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr


def test_no_cell_is_skipped():
    # The build does not run a removed cell, so a claim checked in one would go unchecked.
    assert [path.name for path in NOTEBOOKS if "remove-cell" in path.read_text("utf-8")] == []
