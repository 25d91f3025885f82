"""The simulated cardiac registry described: against its targets, by year and by outcome."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

import analysis
from analysis.book.datasets import cardiac
from analysis.scores.catalogue import PUBLISHED
from analysis.study.findings.baseline import baseline_table
from analysis.study.patients.rows import Patients
from analysis.study.result import Result

SCORES = ["LogES", "ES II"]
ADDITIVE = "additive EuroSCORE"


@dataclass(frozen=True)
class Description:
    """The registry's tables. The scores in them are of complete records, with nothing imputed."""

    flow: pd.DataFrame
    periods: pd.DataFrame
    imputed: pd.DataFrame
    targets: pd.DataFrame
    by_year: pd.DataFrame
    by_period: pd.DataFrame
    by_outcome: pd.DataFrame


def describe(study: Result) -> Description:
    """Every table of the registry's chapter."""
    patients, columns = with_scores(study, study.patients), list(cardiac.labels())
    years = patients.groupby(study.part, observed=True)["year"]
    period = years.transform(lambda year: f"{year.min()}–{year.max()}")
    outcome = pd.Categorical.from_codes(patients["died"].astype(int), ["Survived", "Died"])
    return Description(
        flow=study.flow,
        periods=periods(study.cohort, study.part),
        imputed=study.imputed,
        targets=against_targets(patients),
        by_year=by_year(patients),
        by_period=baseline_table(patients, ["died", *columns], period),
        by_outcome=baseline_table(patients, columns, pd.Series(outcome, patients.index)),
    )


def periods(patients: pd.DataFrame, part: pd.Series) -> pd.DataFrame:
    """Years, patients, hospitals and deaths in each part of the split."""
    return (
        patients.groupby(part.rename("part"), observed=True)
        .agg(
            first_year=("year", "min"),
            last_year=("year", "max"),
            patients=("died", "size"),
            hospitals=("hospital", "nunique"),
            deaths=("died", "sum"),
        )
        .astype(int)
    )


def with_scores(study: Result, rows: Patients) -> pd.DataFrame:
    """The rows with three scores as risks, blank where an input is. Additive points are per cent.

    The study has no use for the additive score, and fills the blanks of the other two.
    """
    older = rows.frame.assign(lv_function=rows.frame["lv_function_3_bands"])
    risks = {ADDITIVE: PUBLISHED["additive_euroscore"].apply(older).values / 100}
    for name in SCORES:
        given = study.models[name].published[name]
        is_complete = ~given.blanks(rows.typed).any(axis="columns").to_numpy()
        complete = rows.typed.take(is_complete)
        risks[name] = pd.Series(given.risks(complete), complete.index)
    return rows.frame.assign(**risks)


def against_targets(patients: pd.DataFrame) -> pd.DataFrame:
    """Each row of targets.csv with the figure `achieved` by the result of `with_scores`."""
    targets = pd.read_csv(cardiac.FOLDER / "targets.csv", dtype={"level": str})
    spans = targets.groupby(["first_year", "last_year"])
    for (first, last), figures in spans:
        within = patients[patients["year"].between(first, last)]
        achieved = [_achieved(within, figure) for figure in figures.itertuples()]
        targets.loc[figures.index, "achieved"] = achieved
    return targets


def _achieved(patients: pd.DataFrame, figure: Any) -> float:
    if figure.statistic == "blank":
        return 100 * patients[list(cardiac.labels())].isna().to_numpy().mean()
    values = patients[figure.column].dropna()
    match figure.statistic:
        case "percent" if isinstance(figure.level, str):
            is_label = isinstance(values.dtype, pd.CategoricalDtype)
            return 100 * (values == (figure.level if is_label else int(figure.level))).mean()
        case "percent":
            return 100 * values.mean()
        case "mean":
            return values.mean()
        case "sd":
            return values.std()
        case "quantile":
            return values.quantile(float(figure.level))
    died = patients.loc[values.index, "died"]
    return analysis.evaluate(died, values, [figure.statistic], n_boot=0)["estimate"].item()


def by_year(patients: pd.DataFrame) -> pd.DataFrame:
    """For each year and score: patients scored, their death rate, mean risk and O/E ratio."""
    tables = [
        patients.dropna(subset=score)
        .groupby("year")
        .agg(patients=("died", "size"), observed=("died", "mean"), expected=(score, "mean"))
        .assign(model=score)
        for score in SCORES
    ]
    table = pd.concat(tables).reset_index()
    return table.assign(oe_ratio=table["observed"] / table["expected"])
