"""Saying why a measure or its interval is missing."""

import numpy as np
import pandas as pd

from analysis.metrics.definitions import METRICS
from analysis.notes import Note

_NAMED = 3


class Undefined(Note):
    wording = "{subject} is undefined: {reason}."


class NoInterval(Note):
    wording = (
        "{subject} has no interval: there are too few events, non-events "
        "or usable resamples to estimate its variance."
    )


class UndefinedInResamples(Note):
    wording = "{subject} is undefined in {count} of {resamples} resamples, where {reason}."


def warn_of_gaps(table: pd.DataFrame, has_intervals: bool) -> None:
    """Explain the NaN estimates and intervals in a tidy frame."""
    is_undefined = np.isnan(table["estimate"].to_numpy())
    for metric, rows in _by_metric(table, is_undefined):
        Undefined(**_facts(metric, rows)).tell()
    lacks_interval = np.isnan(table["lower"].to_numpy()) & ~is_undefined & has_intervals
    for metric, rows in _by_metric(table, lacks_interval):
        NoInterval(**_facts(metric, rows)).tell()


def warn_of_undefined_resamples(
    table: pd.DataFrame, values: np.ndarray, is_used: np.ndarray | bool = True
) -> None:
    """Count the resamples in which a used row of `table` has no value."""
    is_missing = (np.isnan(values) & is_used).reshape(len(values), len(table))
    for metric, rows in _by_metric(table, is_missing.any(axis=0)):
        count = is_missing[:, rows.index].any(axis=1).sum()
        UndefinedInResamples(**_facts(metric, rows), count=count, resamples=len(values)).tell()


def _by_metric(table: pd.DataFrame, is_chosen: np.ndarray) -> list[tuple[str, pd.DataFrame]]:
    if not is_chosen.any():
        return []
    return [(str(name), rows) for name, rows in table[is_chosen].groupby("metric", sort=False)]


def _facts(metric: str, rows: pd.DataFrame) -> dict[str, object]:
    """`model` is the first of the `models` that the note is about."""
    models = rows["model"].unique().tolist()
    thresholds = _listed([f"{threshold:g}" for threshold in rows["threshold"].dropna().unique()])
    subject = f"{METRICS[metric].label} of {_listed([repr(model) for model in models])}"
    return {
        "subject": subject + (f" at {thresholds}" if thresholds else ""),
        "reason": METRICS[metric].undefined_when,
        "metric": metric,
        "model": models[0],
        "models": models,
    }


def _listed(items: list[str]) -> str:
    more = f" and {len(items) - _NAMED} more" if len(items) > _NAMED else ""
    return ", ".join(items[:_NAMED]) + more
