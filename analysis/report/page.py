"""Numbered tables and figures: MyST for the book, plain HTML for JupyterLab."""

import html
import io
import re
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.metrics.definitions import METRICS
from analysis.report import words
from analysis.report.render import text

Format = str | Callable[[Any], str]

_INTERVAL = re.compile(r"(.*\d%?) (\([^()]*\d%? to [^()]*\d%?\))")
_NUMERIC = re.compile(r"[<>≤≥−+–-]?[\d.,e−+%×⁻⁰¹²³⁴⁵⁶⁷⁸⁹ ()to–/]*")


@dataclass(frozen=True)
class Exhibit:
    """A table or figure, in both of the forms that a notebook's reader may need."""

    myst: str
    html: str

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return {"text/markdown": self.myst, "text/html": self.html}

    def __repr__(self) -> str:
        return "<table or figure>"


@dataclass(frozen=True)
class Page:
    """Shows a chapter's results, and writes their files to `tables/` and `figures/`.

    Captions are MyST, so a user's text goes into them through `text.myst`. Headings and cells are
    always plain text.
    """

    simulated: bool = False
    vector_formats: tuple[str, ...] = ("svg",)

    def table(
        self,
        frame: pd.DataFrame,
        name: str,
        caption: str,
        *,
        formats: Mapping[str, Format] | None = None,
        csv: pd.DataFrame | None = None,
        simulated: bool | None = None,
    ) -> Exhibit:
        """A numbered table. Its download is `csv` if given, or else `frame` unrounded."""
        caption = self._labelled(caption, simulated)
        path = _new_file("tables", name, "csv")
        path.write_text(text.to_csv(frame if csv is None else csv), encoding="utf-8")
        shown = pd.DataFrame(
            {
                heading: _formatted(values, (formats or {}).get(str(heading)))
                for heading, values in frame.reset_index(drop=True).items()
            }
        )
        rules = ["--:" if _is_numeric(values) else ":--" for _, values in shown.items()]
        lines = [
            [text.myst(heading) for heading in shown],
            rules,
            *([_cell(value) for value in cells] for cells in shown.itertuples(index=False)),
        ]
        grid = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        return Exhibit(
            f":::{{table}} {caption} {{download}}`CSV <{path.as_posix()}>`\n"
            f":name: {name}\n:class: results\n\n{grid}\n:::\n",
            f"<p>{_plain(caption)}</p>{shown.to_html(index=False, border=0)}",
        )

    def measures(
        self, tidy: pd.DataFrame, name: str, caption: str, *, simulated: bool | None = None
    ) -> Exhibit:
        """A table of `evaluate` or `compare` results, with their intervals."""
        return self.table(by_model(tidy), name, caption, csv=tidy, simulated=simulated)

    def figure(
        self, figure: Figure, name: str, caption: str, *, alt: str, simulated: bool | None = None
    ) -> Exhibit:
        """A numbered figure, with its vector files."""
        caption = self._labelled(caption, simulated)
        paths = [_new_file("figures", name, suffix) for suffix in self.vector_formats]
        for path in paths:
            undated = {"Date" if path.suffix == ".svg" else "CreationDate": None}
            with io.BytesIO() as drawing:
                figure.savefig(drawing, format=path.suffix[1:], dpi=150, metadata=undated)
                path.write_bytes(drawing.getvalue())
            # The layout is settled, and solving it again would double the time.
            figure.set_layout_engine("none")
        links = " ".join(f"{{download}}`{p.suffix[1:].upper()} <{p.as_posix()}>`" for p in paths)
        alt = " ".join(alt.split())
        quoted_alt = "'" + alt.replace("'", "''") + "'"
        image = b64encode(paths[0].read_bytes()).decode()
        return Exhibit(
            f":::{{figure}} {paths[0].as_posix()}\n:name: {name}\n:alt: {quoted_alt}\n"
            f":width: 100%\n\n{caption} {links}\n:::\n",
            f'<img alt="{html.escape(alt)}" src="data:image/svg+xml;base64,{image}">'
            f"<p>{_plain(caption)}</p>",
        )

    def _labelled(self, caption: str, simulated: bool | None) -> str:
        is_simulated = self.simulated if simulated is None else simulated
        return " ".join(caption.split()) + (" Simulated data." if is_simulated else "")


def by_model(tidy: pd.DataFrame) -> pd.DataFrame:
    """Models against measures, turned whichever way makes the narrower table."""
    cells: dict[str, dict[str, str]] = {}
    for metric, rows in tidy.groupby("metric", sort=False):
        spec = f".{words.decimals(rows)}f"
        for found in rows.itertuples():
            heading = METRICS[metric].label
            heading = heading[0].upper() + heading[1:]
            if pd.notna(found.threshold):
                heading += f" at {found.threshold * 100:g}%"
            cell = words.with_interval(found.estimate, found.lower, found.upper, spec)
            cells.setdefault(heading, {})[found.model] = cell
    grid = pd.DataFrame(cells).reindex(tidy["model"].unique())
    if len(grid) < grid.shape[1] and grid.shape[1] > 4:
        return grid.T.rename_axis("Measure").reset_index(allow_duplicates=True)
    return grid.rename_axis("Model").reset_index()


def _new_file(folder: str, name: str, suffix: str) -> Path:
    if not re.fullmatch(r"[\w-]+", name):
        raise ValueError(f"{name!r} cannot name a table or figure: use letters, digits and '-'.")
    Path(folder).mkdir(exist_ok=True)
    return Path(folder, f"{name}.{suffix}")


def _formatted(values: pd.Series, spec: Format | None) -> list[str]:
    def one(value: Any) -> str:
        if pd.isna(value):
            return words.UNDEFINED
        if callable(spec):
            return spec(value)
        if isinstance(value, bool | np.bool_):
            return "yes" if value else "no"
        if isinstance(value, int | np.integer):
            return words.number(int(value), spec or ",")
        if isinstance(value, float | np.floating):
            return words.number(float(value), spec or ".3f")
        return str(value)

    return [one(value) for value in values]


def _is_numeric(cells: pd.Series) -> bool:
    return all(_NUMERIC.fullmatch(cell) for cell in cells)


def _cell(value: str) -> str:
    if found := _INTERVAL.fullmatch(value):
        return f'{text.myst(found[1])} <span class="interval">{text.myst(found[2])}</span>'
    return text.myst(value)


def _plain(caption: str) -> str:
    return html.escape(re.sub(r"\\(\W)", r"\1", caption))
