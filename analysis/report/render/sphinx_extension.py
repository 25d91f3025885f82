"""What riskbook adds to Jupyter Book: its styles, notebook links and the quick-build notice."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sphinx import builders
from sphinx.application import Sphinx

from analysis import resources

QUICK_NOTICE = (
    "Quick build: these pages were computed on smaller samples. Do not quote their numbers, "
    "and expect some sentences not to fit them."
)
# These do nothing while pages are read, but do not say so, and Sphinx would run one at a time.
_SAFE_IN_PARALLEL = {"sphinx_multitoc_numbering", "sphinx-mathjax-offline"}


def _link_notebook(app: Sphinx, page: str, source: list[str]) -> None:
    if "{code-cell}" in source[0] and app.env.doc2path(page).endswith(".md"):
        source[0] += (
            "\n\n+++\n\n:::{container} notebook-link\n"
            f"{{nb-download}}`Download this page as a notebook <{Path(page).name}.ipynb>`\n:::\n"
        )


def _configure(app: Sphinx, config: Any) -> None:
    config.html_static_path.append(str(Path(__file__).parent / "static"))
    for name in _SAFE_IN_PARALLEL & app.extensions.keys():
        app.extensions[name].parallel_read_safe = True
    if resources.is_quick():
        config.html_theme_options["announcement"] = QUICK_NOTICE


def _one_page_each(arguments: Sequence[str], nproc: int, maxbatch: int = 1) -> list[Any]:
    """Sphinx's batches of a dozen pages would leave cores idle, and hide progress, for minutes."""
    return [[page] for page in arguments]


def setup(app: Sphinx) -> dict[str, bool]:
    """Register the extension."""
    builders.make_chunks = _one_page_each
    app.connect("config-inited", _configure)
    app.connect("source-read", _link_notebook)
    app.add_css_file("riskbook.css", priority=900)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
