"""Turning pages of MyST into notebooks that hold their outputs, so that Sphinx runs nothing."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from myst_nb.core.read import is_myst_markdown_notebook, read_myst_markdown_notebook

from analysis.report.render.build import Runner
from analysis.report.render.pages import Output, code_in

_LINK = """

+++

:::{{container}} notebook-link
{{nb-download}}`Download this page as a notebook <{page}.ipynb>`
:::
"""


def execute_all(source: Path, run: Runner) -> None:
    """Replace each page of `source` that has cells by its executed notebook, and add its files."""
    notebooks = {}
    for path in sorted(source.glob("*.md")):
        text = path.read_text(encoding="utf-8")
        if is_myst_markdown_notebook(text):
            text += _LINK.format(page=path.stem) * ("{code-cell}" in text)
            notebooks[path.stem] = read_myst_markdown_notebook(text, add_source_map=True, path=path)
            path.unlink()
    code = {
        page: [piece for cell in notebook.cells for piece in code_in(cell)]
        for page, notebook in notebooks.items()
    }
    # A link to a page must now lead to its notebook.
    names = "|".join(map(re.escape, notebooks))
    relinked = partial(re.compile(rf"(\]\((?:{names}))\.md(?=[#)])").sub, r"\1.ipynb")
    for path in source.glob("*.md"):
        path.write_text(relinked(path.read_text(encoding="utf-8")), encoding="utf-8")
    for page, executed in run(code).items():
        _fill(notebooks[page], iter(executed.outputs))
        text = relinked(json.dumps(notebooks[page]))
        (source / f"{page}.ipynb").write_text(text, encoding="utf-8")
        for name, content in executed.files.items():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).write_bytes(content)


def _fill(notebook: Any, outputs: Iterator[list[Output]]) -> None:
    notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    numbers = count(1)
    for place, cell in enumerate(notebook.cells):
        cell.id = f"cell-{place}"
        if cell.cell_type == "code":
            cell.update(outputs=next(outputs), execution_count=next(numbers))
        elif expressions := code_in(cell):
            cell.metadata["user_expressions"] = [
                {"expression": expression, "result": _result(next(outputs))}
                for expression in expressions
            ]


def _result(outputs: list[Output]) -> Output:
    return {"status": "ok", "data": outputs[-1].get("data", {}) if outputs else {}, "metadata": {}}
