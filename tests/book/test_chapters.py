import re
import subprocess
import sys

import jupytext
from jinja2 import Environment, PackageLoader, Undefined

from analysis.resources import ROOT

NOTEBOOKS = sorted(
    path
    for path in (ROOT / "book").glob("*.md")
    if "{code-cell}" in path.read_text(encoding="utf-8")
)


def assert_ruff_passes(pages, folder, *options):
    assert pages
    for number, (name, text) in enumerate(pages):
        jupytext.write(jupytext.reads(text, fmt="myst"), folder / f"{name}_{number}.ipynb")
    command = [sys.executable, "-m", "ruff", "check", "--config", str(ROOT / "pyproject.toml")]
    command += ["--output-format", "concise", *options, folder]
    linted = subprocess.run(command, capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr


def test_the_chapters_cells_pass_ruff(tmp_path):
    pages = [(path.stem, path.read_text(encoding="utf-8")) for path in NOTEBOOKS]
    # Longer lines overflow the page. A name may be used only by the prose, which ruff cannot see.
    assert_ruff_passes(pages, tmp_path, "--line-length", "80", "--ignore", "F401")


class Anything(Undefined):
    """Stands for any value given to a template, and makes every condition on it true."""

    answer = True

    def __bool__(self):
        return self.answer

    def __contains__(self, _):
        return self.answer

    def __str__(self):
        return "0"

    def __getattr__(self, name):
        return super().__getattr__(name) if re.match("__|jinja_", name) else self


class Nothing(Anything):
    answer = False


def test_the_cells_of_the_reports_templates_pass_ruff(tmp_path):
    pages = []
    for undefined in (Anything, Nothing):
        loader = PackageLoader("analysis.report.user", "pages")
        templates = Environment(
            loader=loader, undefined=undefined, trim_blocks=True, lstrip_blocks=True
        )
        for name in templates.list_templates(filter_func=lambda name: name.endswith(".md.jinja")):
            pages.append((name.partition(".")[0], templates.get_template(name).render()))
    assert sum(text.count("{code-cell}") for _, text in pages) > 50
    # The cells are hidden, and a page's imports serve all of its branches.
    assert_ruff_passes(pages, tmp_path, "--ignore", "F401,I001,E501")
