"""Tables and figures for the trial of when combining helps. Losses are shown per 1,000."""

import pandas as pd
from matplotlib.figure import Figure

from analysis.book.simulations.combining.strategies import STRATEGIES
from analysis.book.simulations.combining.worlds import DRIFTS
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
    rows = results[results["strategy"].isin(STRATEGIES)]
    found = {loss: summarise(rows, ["events", "strategy"], loss) for loss in _LOSSES}
    return pd.concat(found, names=["loss"]).reset_index("loss").reset_index(drop=True)


def other_measures(results: pd.DataFrame) -> pd.DataFrame:
    """Calibration and net benefit, with the fewest events and with the most."""
    tidy = losses(results).query("loss != 'log_loss'")
    tidy = tidy[tidy["events"].isin([tidy["events"].min(), tidy["events"].max()])]
    headings = tidy["loss"].map(_LOSSES) + tidy["events"].map(", {:,} events".format)
    return _grid(tidy, "mean", headings)


def gains(tidy: pd.DataFrame) -> pd.DataFrame:
    """A `gain_over` result, by how alike the models are and whether one is true."""
    headings = tidy["alike"].map({True: "Alike", False: "Diverse"}) + tidy["one_is_true"].map(
        {True: ", one true", False: ", none true"}
    )
    return _grid(tidy, "mean", headings)


def regrets(tidy: pd.DataFrame) -> pd.DataFrame:
    """A `worst_regret_by_events` result, with a column for each number of events."""
    headings = tidy["events"].map(lambda n: "Any number" if n == "any" else f"{n:,} events")
    return _grid(tidy, "regret", headings)


def loss_by_events(tidy: pd.DataFrame) -> Figure:
    """Excess log loss against events, with a panel for each kind of drift."""
    figure, panels = style.canvas(1, len(DRIFTS), height=4.6, sharey=True)
    sizes = sorted(tidy["events"].unique())
    for axes, (drift, title) in zip(panels, DRIFTS.items(), strict=True):
        for strategy in STRATEGIES:
            rows = tidy[(tidy["drift"] == drift) & (tidy["strategy"] == strategy)]
            axes.errorbar(
                rows["events"],
                1000 * rows["mean"],
                1000 * rows["mc_error"],
                label=strategy,
                linewidth=2.8 if strategy == STRATEGIES[-1] else 1.4,
                elinewidth=0.7,
                **style.line(strategy),
            )
        axes.set(xscale="log", title=title.capitalize(), xlabel="Local events")
        axes.set_xticks(sizes, [words.count(size) for size in sizes])
        axes.minorticks_off()
        axes.grid(axis="y")
    panels[0].set(ylabel="Excess log loss, per 1,000 patients", ylim=(0, None))
    bars, labels = panels[0].get_legend_handles_labels()
    figure.legend([bar[0] for bar in bars], labels, loc="outside lower center", ncols=3)
    return figure


def _grid(tidy: pd.DataFrame, value: str, headings: pd.Series) -> pd.DataFrame:
    cells = [
        Cell(mean, ".1f", error) for mean, error in 1000 * tidy[[value, "mc_error"]].to_numpy()
    ]
    grid = tidy.assign(heading=headings, cell=cells).pivot(
        index="strategy", columns="heading", values="cell"
    )
    grid = grid.loc[tidy["strategy"].unique(), headings.unique()]
    return grid.rename_axis(index="Strategy", columns=None).reset_index()
