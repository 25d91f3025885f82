"""Tables and figures for the trials of tests and of metrics."""

import pandas as pd
from matplotlib.figure import Figure

from analysis.inference.bootstrap.spread import ALPHA
from analysis.metrics.definitions import METRICS
from analysis.report import style, words

_PART_NAMES = {"mean_net_benefit": "Mean net benefit"}


def label(metric: str) -> str:
    """A measure's name, as a heading."""
    return _PART_NAMES.get(metric, METRICS[metric].label)


def rate(row: pd.Series, digits: int = 1, errors: bool = True) -> str:
    """One row of `summarise`, as a percentage with its Monte Carlo error in brackets."""
    mean, error = (words.number(100 * row[key], f".{digits}f") for key in ("mean", "mc_error"))
    return f"{mean} ({error})" if errors else mean


def span(shares: pd.Series, digits: int = 1) -> str:
    """The lowest and the highest of some shares, as in a sentence."""
    ends = (words.percent(share, digits) for share in (shares.min(), shares.max()))
    return " to ".join(dict.fromkeys(ends))


def tally(missed: pd.DataFrame, tidy: pd.DataFrame) -> str:
    """How many rows of `tidy` are not among the `missed`, as in a sentence."""
    return f"{len(tidy) - len(missed)} of the {len(tidy)}" if len(missed) else f"all {len(tidy)}"


def named(tidy: pd.DataFrame) -> str:
    """Each row's measure, design and rate, as in a sentence."""
    return words.listed(
        (
            f"{_in_sentence(label(row['metric']))} ({row['scenario'].lower()}, "
            f"{words.percent(row['mean'])})"
            for _, row in tidy.iterrows()
        ),
        none="no measure",
    )


def _in_sentence(name: str) -> str:
    return name if name.startswith(("AUC", "Brier", "O/E", "CEM", "F1", "Youden")) else name.lower()


def lowest_if_unanimous(studies: int) -> str:
    """The exact lower 95% limit of a rate that was seen in every one of `studies`."""
    return words.percent((ALPHA / 2) ** (1 / studies), 0)


def rates(
    tidy: pd.DataFrame, rows: str, columns: str, corner: str, digits: int = 1, errors: bool = True
) -> pd.DataFrame:
    """A `summarise` result as a grid of percentages. `corner` heads its first column."""
    cells = tidy.assign(cell=tidy.apply(rate, axis=1, digits=digits, errors=errors))
    if "metric" in cells:
        cells["metric"] = cells["metric"].map(label)
    grid = cells.pivot(index=rows, columns=columns, values="cell")
    grid = grid.loc[cells[rows].unique(), cells[columns].unique()]
    return grid.rename_axis(index=corner, columns=None).reset_index()


def power_and_coverage(power: pd.DataFrame, covered: pd.DataFrame) -> pd.DataFrame:
    """Both rates for each method, in the scenarios in which one model is better."""
    tidy = pd.concat({"Power": power, "Coverage": covered}, names=["rate"]).reset_index("rate")
    headings = tidy["rate"] + ", " + tidy["scenario"].str.removesuffix(", one better")
    return rates(tidy.assign(heading=headings), "method", "heading", "Method", digits=0)


def ece_bias(studies: pd.DataFrame) -> pd.DataFrame:
    """ECE's true value, bias and coverage, and how often its interval excludes 0, in per cent."""
    groups = studies.assign(is_clear=studies["lower"] > 0).groupby(
        ["model", "scenario"], sort=False
    )
    means = 100 * groups[["truth", "error", "covered", "is_clear"]].mean()
    means = means.sort_index(level="model", sort_remaining=False, kind="stable").reset_index()
    shown = {"True ECE": ("truth", ".2f"), "Bias": ("error", ".2f")}
    shown |= {"Coverage": ("covered", ".1f"), "Excludes 0": ("is_clear", ".1f")}
    return pd.DataFrame(
        {"Model": means["model"], "Design": means["scenario"]}
        | {
            heading: [words.number(value, form) for value in means[column]]
            for heading, (column, form) in shown.items()
        }
    )


def null_intervals(examples: pd.DataFrame) -> Figure:
    """Each method's interval in each study, marked where it misses 0."""
    figure, panels = style.canvas(1, 2, height=4.2, sharex=True, sharey=True)
    for axes, (method, rows) in zip(panels, examples.groupby("method", sort=False), strict=True):
        misses = rows.eval("lower > 0 or upper < 0")
        for chosen, colour, marker in ((misses, style.VERMILION, "x"), (~misses, style.BLUE, "o")):
            study, lower, upper = rows.loc[chosen, ["study", "lower", "upper"]].to_numpy().T
            axes.hlines(study + 1, lower, upper, colour, linewidth=1.4)
            axes.plot((lower + upper) / 2, study + 1, marker, color=colour, markersize=4)
        axes.axvline(0, color=style.BLACK, linewidth=0.8)
        axes.set(title=f"{method}: {misses.sum()} of {len(rows)} miss", xlabel="Difference in AUC")
        axes.locator_params(axis="x", nbins=4)
    panels[0].set(ylabel="Study", yticks=[1, *range(10, len(rows) + 1, 10)])
    return figure


def promises(covered: pd.DataFrame, errors: pd.DataFrame) -> Figure:
    """Coverage and family-wise error by design, a dot for each measure, against their targets."""
    figure, panels = style.canvas(1, 2, height=4.2, sharey=True)
    places = {design: place for place, design in enumerate(covered["scenario"].unique())}
    shown = (("Coverage", covered, 95), ("Family-wise error", errors, 5))
    for axes, (title, tidy, nominal) in zip(panels, shown, strict=True):
        axes.axvspan(nominal - 2, nominal + 2, color=style.GREY, alpha=0.15, linewidth=0)
        axes.axvline(nominal, color=style.GREY, linewidth=0.8)
        offsets = 0.5 * (tidy.groupby("scenario").cumcount() / (tidy["metric"].nunique() - 1) - 0.5)
        heights = tidy["scenario"].map(places) + offsets
        axes.plot(100 * tidy["mean"], heights, "o", color=style.BLUE, markersize=3.5)
        axes.set(title=title, xlabel="Per cent of studies")
    panels[0].set_yticks(list(places.values()), [name.replace(", ", ",\n") for name in places])
    panels[0].invert_yaxis()
    return figure


def scores_by_odds(tidy: pd.DataFrame) -> Figure:
    """Log loss and CEM as the true odds are scaled, with a dot on each curve's best point."""
    figure, (left, right) = style.canvas(1, 2, height=3.9, sharex=True)
    losses = tidy.groupby("odds")["log_loss"].first()
    left.plot(losses, color=style.BLACK, marker="o", markevery=[losses.argmin()])
    left.set(title="Log loss (lower is better)")
    dashes = [style.DASHED, style.SOLID, style.DASH_DOT, style.DOTTED]
    for line, (threshold, rows) in zip(dashes, tidy.groupby("threshold"), strict=True):
        cem, name = rows.set_index("odds")["cem"], f"F1 at {threshold:.0%}"
        right.plot(cem, linestyle=line, marker="o", markevery=[cem.argmax()], label=name)
    right.set(title="CEM (higher is better)")
    for axes in (left, right):
        axes.axvline(1, color=style.GREY, linewidth=0.8)
        axes.set(xscale="log", xlabel="Predicted odds over true odds")
        axes.set_xticks([0.25, 0.5, 1, 2, 4, 8], ["¼", "½", "1", "2", "4", "8"])
        axes.minorticks_off()
    figure.legend(loc="outside lower center", ncols=4)
    return figure
