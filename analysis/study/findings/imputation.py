"""Complete cases, multiple imputation and the rule that `predict` uses, side by side."""

import pandas as pd

from analysis.study.findings.disclosure import Headcount
from analysis.study.result import Result


def side_by_side(result: Result, judged: str, heads: Headcount) -> dict[str, pd.DataFrame]:
    """The tables of the page on missing data."""
    return {}
