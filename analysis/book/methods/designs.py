"""The studies of the chapters on centres and on yearly refits."""

from analysis.book.cache import cached
from analysis.resources import DATA
from analysis.study.findings.shareable import Findings
from analysis.study.findings.summarising import summarise
from analysis.study.result import Result
from analysis.study.running import run_study


@cached
def design_study(name: str) -> tuple[Result, Findings]:
    """Run a study file in `data/designs`, and summarise it as a user's report would."""
    result = run_study(DATA / "designs" / f"{name}.yml")
    return result, summarise(result)
