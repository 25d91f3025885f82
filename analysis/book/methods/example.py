"""The simulated example, run as a user's study would be."""

from analysis.book.cache import cached
from analysis.resources import DATA
from analysis.study.file.spec import load_study
from analysis.study.findings.shareable import Findings
from analysis.study.findings.summarising import run_and_summarise
from analysis.study.model import SavedModel

EXAMPLE = DATA / "example"


@cached
def example_findings() -> tuple[Findings, SavedModel]:
    """What `riskbook report` finds in the example, and the model that it saves."""
    result, found = run_and_summarise(load_study(EXAMPLE / "study.yml"))
    return found, result.models[result.recommended]
