"""Whether a model still fits, with charts from which no patient can be read."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from analysis.inference.monitoring import cusum
from analysis.study.monitoring.periods import periods, pooled

ODDS_RATIOS = {"worse": 2, "better": 0.5}
# Each check's share of the chance that a correct model is told to update.
FALSE_ALARMS = {"worse": 0.02, "better": 0.02, "overall": 0.01}
_MOST_STEPS, _MOST_PERIODS, _EVENTS_A_PERIOD = 120, 10, 20


@dataclass(frozen=True)
class Watched:
    """`steps`, longer `periods` and one `overall` row, each with observed and expected events.

    `checks` has a row for each key of `FALSE_ALARMS`. `clock` names the column of dates.
    """

    checks: pd.DataFrame
    steps: pd.DataFrame
    periods: pd.DataFrame
    overall: pd.DataFrame
    smallest_group: int
    clock: str

    @property
    def needs_update(self) -> bool:
        """Whether any check signalled."""
        return bool(self.checks["signals"].any())


def watch(patients: pd.DataFrame, smallest_group: int = 5, clock: str = "date") -> Watched:
    """Chart patients who have a `date`, a `risk` and a known outcome `y`, in the order given."""
    if len(patients) < smallest_group:
        raise ValueError(
            f"Fewer than {smallest_group} patients have a risk, a date and a known outcome."
        )
    first, last = periods(patients["date"])
    y, risk = patients["y"], patients["risk"]
    step = _steps(first, y, smallest_group)
    rows = pd.DataFrame({"from": first, "to": last, "patients": 1, "observed": y, "expected": risk})
    steps = _summed(rows, step)
    events = max(_EVENTS_A_PERIOD, y.sum() / _MOST_PERIODS)
    longer = pooled(steps[["observed", "expected"]].mean(axis=1).to_numpy()[:, None], [events])
    by_period, overall = (_with_ratio(_summed(steps, key)) for key in (longer, 0 * longer))
    steps["vlad"] = (steps["expected"] - steps["observed"]).cumsum()

    checks = {}
    for name, odds_ratio in ODDS_RATIOS.items():
        chart = cusum(y, risk, odds_ratio, false_alarm=FALSE_ALARMS[name])
        # Rounded, since a chart's exact height can give away the risk of one patient's event.
        steps[f"{name}_peak"] = chart["statistic"].groupby(step).max().round(1)
        steps[f"{name}_signals"] = chart["signal"].groupby(step).sum()
        checks[name] = {"limit": chart["limit"].iloc[0], "signals": chart["signal"].sum()}
    checks["overall"] = {"signals": is_off_overall(overall).sum()}
    table = pd.DataFrame.from_dict(checks, "index").assign(false_alarm=pd.Series(FALSE_ALARMS))

    if any(0 < count < smallest_group for count in (y.sum(), len(y) - y.sum())):
        steps[["observed", "vlad", *(f"{name}_peak" for name in ODDS_RATIOS)]] = np.nan
        for frame in (by_period, overall):
            frame[["observed", "estimate", "lower", "upper"]] = np.nan
    return Watched(table.rename_axis("check"), steps, by_period, overall, smallest_group, clock)


def is_off_overall(totals: pd.DataFrame) -> pd.Series:
    """The third check, for each row of `patients`, `observed` and `expected`."""
    limits = _with_ratio(totals, FALSE_ALARMS["overall"])
    return (limits["lower"] > 1) | (limits["upper"] < 1)


def _steps(period: pd.Series, y: pd.Series, smallest: int) -> np.ndarray:
    """Whole periods, joined until they hold `smallest` patients with the event and without."""
    sizes = y.groupby(period).size().to_numpy()
    # First by size alone, or a step's end would show that a period's one patient had the event.
    block = np.repeat(pooled(sizes[:, None], [max(smallest, len(y) / _MOST_STEPS)]), sizes)
    outcomes = np.column_stack([np.bincount(block, y), np.bincount(block, 1 - y)])
    return pooled(outcomes, [smallest, smallest])[block]


def _summed(rows: pd.DataFrame, key: np.ndarray) -> pd.DataFrame:
    totals = dict.fromkeys(["patients", "observed", "expected"], "sum")
    return rows.groupby(key).agg({"from": "first", "to": "last"} | totals)


def _with_ratio(rows: pd.DataFrame, error: float = 0.05) -> pd.DataFrame:
    """O/E with Clopper and Pearson's limits, which err wide when patients' risks differ."""
    events, others = rows["observed"], rows["patients"] - rows["observed"]
    rate = rows["expected"] / rows["patients"]
    return rows.assign(
        estimate=events / rows["expected"],
        lower=special.betaincinv(events, others + 1, error / 2).fillna(0) / rate,
        upper=special.betaincinv(events + 1, others, 1 - error / 2).fillna(1) / rate,
    )
