"""From a study file and its table to the patients who are analysed, and who was left out."""

import re
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pandas as pd

from analysis import resources
from analysis.columns import column, refuse, suggestion
from analysis.inputs import Design, at_horizon, check, outcome
from analysis.models.fitting import Outcomes
from analysis.reading.dates import as_dates
from analysis.reading.tables import read_table
from analysis.reading.values import NUMBER, as_numbers
from analysis.study.file.spec import Exclusion, Outcome, Prevalences, Split, Study
from analysis.study.fitting.given import Given
from analysis.study.patients import references
from analysis.study.patients.labels import is_among, with_blanks

TRAIN, UPDATE, HOLDOUT, CROSS_FIT = "train", "update", "holdout", "cross-fit"
COHORTS = entry_points(group="riskbook.cohorts")


@dataclass(frozen=True)
class Patients:
    """Rows of a cohort. `y` is the outcome at the horizon, and `design` goes with it."""

    frame: pd.DataFrame
    y: np.ndarray
    design: Design

    def take(self, chosen: np.ndarray) -> "Patients":
        """The rows where `chosen` is true."""
        design = self.design.copy()
        if "time" in design:
            design["time"] = design["time"][chosen]
        if "cluster" in design:
            design["cluster"] = design["cluster"][chosen]
        return Patients(self.frame[chosen], self.y[chosen], design)

    def outcomes(self) -> Outcomes:
        """The outcomes to fit to, with censoring weights from these rows alone."""
        return Outcomes.checked(self.y, np.zeros(len(self.y)), **self.design)[0]

    def weights(self) -> np.ndarray:
        """The weights that make these rows stand for the population."""
        weights = check(self.y, np.zeros(len(self.y)), **self.design).weights
        return np.ones(len(self.y)) if weights is None else weights


@dataclass(frozen=True)
class Cohort:
    """The patients in a study. `order` ranks them in time, when the split is temporal."""

    patients: Patients
    part: pd.Series
    flow: pd.DataFrame
    order: np.ndarray | None


def load_table(study: Study) -> pd.DataFrame:
    """The study's table, from a user's file or one of the book's cohorts."""
    if isinstance(study.data, Path):
        return read_table(study.data)
    return COHORTS[study.data.cohort].load()(quick=resources.is_quick())


def select(study: Study, table: pd.DataFrame) -> Cohort:
    """Apply the study's exclusions, outcome and split, counting every row that goes."""
    references.check_references(study, table)
    flow = _Flow(with_blanks(table, study.missing_codes))
    for reason, rule in study.exclude.items():
        flow.exclude(reason, _meets(rule, flow.frame))
    labels = column(flow.frame, study.outcome.column)
    flow.exclude("Outcome unknown", labels.isna() | is_among(labels, study.outcome.unknown))
    for role, name in (
        ("Follow-up time", study.outcome.time),
        ("Date or group for the split", study.split and study.split.column),
        ("Centre", study.cluster),
    ):
        if name:
            flow.exclude(f"{role} missing", column(flow.frame, name).isna())
    _exclude_unscored(study, flow)

    frame = flow.frame
    part, order = _parts(study.split, frame)
    held_out = (part == HOLDOUT).to_numpy()
    references.warn_of_new_labels(study, frame, held_out)
    references.warn_of_stray_labels(study, frame)
    references.warn_of_blank_columns(study, frame, held_out)
    references.warn_of_repeated_patients(study, frame, held_out)
    y = _events(study.outcome, column(frame, study.outcome.column))
    design = Design()
    if study.outcome.time and study.outcome.horizon:
        time = as_numbers(column(frame, study.outcome.time))
        y, _ = at_horizon(y, time, study.outcome.horizon)
        design.update({"time": time.to_numpy(), "horizon": study.outcome.horizon})
    if isinstance(study.prevalence, Prevalences):
        design["prevalence"] = study.prevalence.update
    elif study.prevalence:
        design["prevalence"] = study.prevalence
    if study.cluster:
        # The folds follow the centres' order, so no held-out row may set it.
        centres = pd.factorize(column(frame, study.cluster))[0]
        in_order = pd.unique(np.concatenate([centres[~held_out], centres[held_out]]))
        design["cluster"] = np.argsort(in_order)[centres]
    return Cohort(Patients(frame, y, design), part, pd.DataFrame(flow.steps), order)


class _Flow:
    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame if frame.index.is_unique else frame.reset_index(drop=True)
        self.steps = [{"step": "Rows in the data", "excluded": 0, "remaining": len(frame)}]

    def exclude(self, reason: str, leaving: np.ndarray | pd.Series) -> None:
        if not (count := int(leaving.sum())):
            return
        if count == len(self.frame):
            raise ValueError(f"No rows are left after the exclusion {reason!r}.")
        self.frame = self.frame[~np.asarray(leaving)]
        self.steps.append({"step": reason, "excluded": count, "remaining": len(self.frame)})


def _events(meaning: Outcome, labels: pd.Series) -> np.ndarray:
    if meaning.no_event:
        listed = is_among(labels, [*meaning.event, *meaning.no_event])
        refuse(labels, ~listed, "is under none of outcome's `event`, `no_event` and `unknown`")
        return is_among(labels, meaning.event).astype(np.int64)
    try:
        return outcome(labels, *meaning.event)
    except ValueError as error:
        hint = " Or list each label under `event`, `no_event` or `unknown`."
        raise ValueError(f"outcome: {error}{hint * (labels.nunique() > 2)}") from None


def _meets(rule: Exclusion, frame: pd.DataFrame) -> np.ndarray:
    values = column(frame, rule.column)
    met = is_among(values, rule.among) | (values.isna().to_numpy() & rule.blank)
    if rule.below is not None:
        met |= as_numbers(values).to_numpy() < rule.below
    if rule.above is not None:
        met |= as_numbers(values).to_numpy() > rule.above
    return met


def _exclude_unscored(study: Study, flow: _Flow) -> None:
    """Every model is judged on the same patients, so each must give all of them a risk."""
    for key, model in study.models.items():
        part, _ = _parts(study.split, flow.frame)
        if name := model.risk or model.score:
            blank = column(flow.frame, name).isna() & (part != TRAIN)
            if blank.any() and study.missing != "drop":
                way = "`blank: true` under `exclude`" if study.missing_codes else "`missing: drop`"
                raise ValueError(
                    f"models.{key}: column {name!r} is missing in {blank.sum():,} of the rows, "
                    f"first in row {blank.idxmax()}. Fill them in, or leave them out with {way}."
                )
            flow.exclude(f"No value for {key}", blank)
        elif model.published:
            given = Given.filled_from(model, flow.frame[part.isin([UPDATE, CROSS_FIT])])
            reasons = given.ineligible(flow.frame)
            for reason, rows in reasons.groupby(reasons):
                flow.exclude(f"Not eligible for {key}: {reason}", flow.frame.index.isin(rows.index))


def _parts(split: Split | None, frame: pd.DataFrame) -> tuple[pd.Series, np.ndarray | None]:
    if split is None:
        return pd.Series(CROSS_FIT, frame.index, dtype="category", name="part"), None
    values, order = column(frame, split.column), None
    if split.holdout_from is None:
        for label in (*split.update, *split.holdout):
            if not is_among(values, [label]).any():
                hint = suggestion(label, values.unique())
                raise ValueError(f"split: column {split.column!r} never holds {label!r}.{hint}")
        held_out = is_among(values, split.holdout)
        updating = is_among(values, split.update) if split.update else ~held_out
    else:
        order = _times(values, split.holdout_from)
        held_out = order >= _start(split.holdout_from, order)
        updating = order >= _start(split.update_from, order) if split.update_from else ~held_out
        if split.update_from and (held_out & ~updating).any():
            raise ValueError("split: `update_from` must come before `holdout_from`.")
    codes = np.where(held_out, 2, np.where(updating, 1, 0))
    for code, name in ((1, "fit on"), (2, "hold out")):
        if not (codes == code).any():
            raise ValueError(f"split: it leaves no rows to {name}.{_extent(split.column, order)}")
    parts = pd.Categorical.from_codes(codes, [TRAIN, UPDATE, HOLDOUT]).remove_unused_categories()
    return pd.Series(parts, frame.index, name="part"), order


def _times(values: pd.Series, bound: str) -> np.ndarray:
    """Numbers stay numbers, unless every one is a date such as 201704 or 20170401."""
    is_number = pd.api.types.is_numeric_dtype(values)
    if is_number and values.min() < 100_000:
        return values.to_numpy()
    try:
        return as_dates(values).to_numpy()
    except ValueError:
        if is_number and re.fullmatch(NUMBER, bound):
            return values.to_numpy()
        raise


def _start(bound: str, times: np.ndarray) -> float | np.datetime64:
    is_dated = times.dtype.kind == "M"
    try:
        return as_dates(pd.Series([bound])).to_numpy()[0] if is_dated else float(bound)
    except ValueError:
        form = "a year or a date such as 2017-04-01" if is_dated else "a number or a year"
        raise ValueError(f"split: {bound!r} should be {form}, like the column.") from None


def _extent(name: str, times: np.ndarray | None) -> str:
    if times is None:
        return ""
    first, last = (str(end).split("T")[0] for end in (times.min(), times.max()))
    return f" Column {name!r} runs from {first} to {last}."
