"""What the report's notebooks start from, and how they print a sentence."""

import html
import os
from pathlib import Path

from analysis.report import style
from analysis.report.page import Exhibit, Page
from analysis.report.render import text
from analysis.study.findings.shareable import Findings

FINDINGS_FILE = "findings.json"
BUILDING_VARIABLE = "RISKBOOK_BUILDING_REPORT"


def open_report(study: str | None) -> tuple[Findings, Page]:
    """The findings, and a page to show them on.

    The study is run again if `study` leads to its study file. Someone who was sent the report
    without the data gets the summaries that were saved beside the notebooks.
    """
    if os.environ.get(BUILDING_VARIABLE):
        found = Findings.load(Path(FINDINGS_FILE))
    elif study and Path(study).is_file():
        from analysis.study.file.spec import load_study
        from analysis.study.findings.summarising import run_and_summarise

        _, found = run_and_summarise(load_study(study), print)
    elif Path(FINDINGS_FILE).is_file():
        print("Showing the saved findings. To recompute them, set `study` to the study file.")
        found = Findings.load(Path(FINDINGS_FILE))
    else:
        raise ValueError("Set `study` to the study file, or run this in the `notebooks` folder.")
    style.assign_colours(found.published)
    return found, Page(found.settings.get("simulated", False), ("svg", "pdf"))


def say(*paragraphs: str, box: str | None = None) -> Exhibit:
    """Plain text as paragraphs, inside the MyST directive `box` if one is given."""
    body = "\n\n".join(map(text.myst, filter(None, paragraphs)))
    return Exhibit(
        f":::{box}\n{body}\n:::\n" if box else body,
        "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in paragraphs),
    )
