"""Tables and figures for the trial of when combining helps. Losses are shown per 1,000."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from analysis.book.evidence import display
from analysis.book.simulations.runner import summarise
from analysis.report import style, words
from analysis.report.table import Cell

_LOSSES = {
    "log_loss": "Excess log loss",
    "calibration": "Calibration error",
    "net_benefit": "Net benefit lost",
}


def losses(results: pd.DataFrame) -> pd.DataFrame:
    """The three losses of each strategy, at each number of events."""
    found = {loss: summarise(results, ["events", "strategy"], loss) for loss in _LOSSES}
    return pd.concat(found, names=["loss"]).reset_index("loss").reset_index(drop=True)


def other_measures(tidy: pd.DataFrame) -> pd.DataFrame:
    """Calibration and net benefit from `losses`, with the fewest events and with the most."""
    tidy = tidy.query("loss != 'log_loss'")
    tidy = tidy[tidy["events"].isin([tidy["events"].min(), tidy["events"].max()])]
    return _grid(tidy, "mean", tidy["loss"].map(_LOSSES) + ", " + _sizes(tidy))


def gains(tidy: pd.DataFrame) -> pd.DataFrame:
    """A `gain_over` result, by the kind of models and the number of events."""
    tidy = tidy.sort_values("models", ascending=False, kind="stable")
    return _grid(tidy, "mean", tidy["models"].str.capitalize() + ", " + _sizes(tidy))


def by_events(tidy: pd.DataFrame, value: str = "mean") -> pd.DataFrame:
    """A column for each number of events."""
    return _grid(tidy, value, _sizes(tidy))


def loss_by_events(tidy: pd.DataFrame, shown: Sequence[str], top: float) -> Figure:
    """Excess log loss against events, with a panel for each kind of drift."""
    drifts = tidy.groupby("drift", sort=False)
    figure, panels = style.canvas(1, len(drifts), height=4.6, sharey=True)
    sizes = sorted(tidy["events"].unique())
    for axes, (drift, rows) in zip(panels, drifts, strict=True):
        display.draw_curves(axes, rows, shown, "mean")
        axes.set_title(str(drift).capitalize().replace(" ", "\n", 1))
        axes.set_xticks(sizes, map(words.count, sizes), fontsize=8)
        axes.set_ylim(0, top)
    return display.finished(figure, "Excess log loss per 1,000 patients")


def _sizes(tidy: pd.DataFrame) -> pd.Series:
    return tidy["events"].map(lambda n: "Any number" if n == "any" else f"{n:,} events")


def _grid(tidy: pd.DataFrame, value: str, headings: pd.Series) -> pd.DataFrame:
    numbers = 1000 * tidy[[value, "mc_error"]].to_numpy()
    return display.side_by_side(
        tidy, headings, [Cell(mean, ".1f", error) for mean, error in numbers]
    )
