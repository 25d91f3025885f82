"""Checking, before any fitting, that a study file and its table agree."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.columns import column, matching, normalise, suggestion
from analysis.models.encoding import MAX_CATEGORIES
from analysis.reading.values import holds_numbers
from analysis.scores.catalogue import PUBLISHED
from analysis.study.file.spec import PublishedModel, Study
from analysis.study.patients.labels import is_among, is_misspelling, split_term
from analysis.study.patients.leakage import is_identifier

FEWEST_WITH_A_LABEL = 3
# An identifier with more rows to a value than this is taken to be a centre's, not a patient's.
MOST_ROWS_A_PATIENT = 4


def check_references(study: Study, table: pd.DataFrame) -> None:
    """Name the key of any column or label that the table lacks, or that must not be used."""
    for key, name in named_columns(study, table):
        try:
            column(table, name)
        except ValueError as error:
            raise ValueError(f"{key}: {error}") from None
    for key, names in study.predictors.items():
        for name in names:
            if is_identifier(column(table, name)):
                raise ValueError(
                    f"predictors.{key}: {name!r} looks like an identifier, which predicts nothing "
                    "and would be copied into the saved model. Leave it out."
                )
    answers = {normalise(name) for name in (study.outcome.column, study.outcome.time) if name}
    for key, model in study.models.items():
        for name in _inputs(model, table):
            if normalise(name) in answers:
                raise ValueError(f"models.{key}: {name!r} is the outcome.")
        for name, label in (split_term(table, term) for term in model.coefficients):
            values = column(table, name)
            if label is not None and not is_among(values, [label]).any():
                raise ValueError(
                    f"models.{key}: column {name!r} never holds {label!r}."
                    + (suggestion(label, values.unique()) or " Correct the term, or remove it.")
                )
    for reason, rule in study.exclude.items():
        if rule.among and not is_among(column(table, rule.column), rule.among).any():
            warnings.warn(
                f"exclude.{reason}: column {rule.column!r} holds none of the labels listed.",
                stacklevel=2,
            )


def warn_of_new_labels(study: Study, frame: pd.DataFrame, held_out: np.ndarray) -> None:
    """Count the held-out patients with a label that no learner will have seen."""
    for name in dict.fromkeys(name for names in study.predictors.values() for name in names):
        values = column(frame, name)
        if not holds_numbers(values):
            seen = values[~held_out].dropna().unique()
            if count := int((~is_among(values[held_out].dropna(), seen)).sum()):
                warnings.warn(
                    f"In {count:,} of the held-out rows, {name!r} has a label that the other rows "
                    "lack. Learners treat it as a blank here, but a saved one refuses it.",
                    stacklevel=2,
                )


def warn_of_stray_labels(study: Study, frame: pd.DataFrame) -> None:
    """Point to a rare label that is nearly a common one, which a model would take as different."""
    for name in predictor_columns(study, frame):
        values = column(frame, name)
        if values.dtype != "str" or holds_numbers(values) or values.nunique() > MAX_CATEGORIES:
            continue
        counts = values.value_counts()
        common = counts.index[counts >= FEWEST_WITH_A_LABEL]
        rare = counts.index.difference(common)
        strays = [label for label in rare if any(is_misspelling(label, of) for of in common)]
        if strays:
            warnings.warn(
                f"Column {name!r}, row {values.isin(strays).idxmax()}: a rare label looks like a "
                "misspelling of a common one. It is treated as a different label.",
                stacklevel=2,
            )


def warn_of_blank_columns(study: Study, frame: pd.DataFrame, held_out: np.ndarray) -> None:
    """Name a predictor that was recorded on only one side of the split, or not at all."""
    for name in predictor_columns(study, frame):
        recorded = column(frame, name).notna().to_numpy()
        if not recorded[~held_out].any():
            cause = "row that models are fitted on, so no new model uses it"
        elif held_out.any() and not recorded[held_out].any():
            cause = "held-out row, so models are judged without it"
        else:
            continue
        warnings.warn(f"Column {name!r} is blank in every {cause}.", stacklevel=2)


def warn_of_repeated_patients(study: Study, frame: pd.DataFrame, held_out: np.ndarray) -> None:
    """Count the rows of patients who could both fit a model and judge it."""
    for name, values in frame.items():
        if not is_identifier(values) or values.nunique() * MOST_ROWS_A_PATIENT < values.count():
            continue
        if count := int(values[held_out].dropna().isin(values[~held_out]).sum()):
            warnings.warn(
                f"In {count:,} of the held-out rows, {name!r} has a value that the other rows have "
                "too. If these are the same patients, the results may look better than they are.",
                stacklevel=2,
            )
        elif not study.cluster and (count := int(values.dropna().duplicated().sum())):
            warnings.warn(
                f"In {count:,} of the rows, {name!r} repeats an earlier value, yet each row counts "
                "as a different patient. Remove the repeats, or give that column as `cluster`.",
                stacklevel=2,
            )


def predictor_columns(study: Study, table: pd.DataFrame) -> list[str]:
    """The columns that the learners and the study's own equations read."""
    names = [name for names in study.predictors.values() for name in names]
    terms = [term for model in study.models.values() for term in model.coefficients]
    return list(dict.fromkeys(names + [split_term(table, term)[0] for term in terms]))


def named_columns(study: Study, table: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """Each column that the study reads, after the key that names it."""
    single = {
        "outcome.column": study.outcome.column,
        "outcome.time": study.outcome.time,
        "split.column": study.split.column if study.split else None,
        "cluster": study.cluster,
    }
    lists = {key: [name] for key, name in single.items() if name}
    lists |= {f"predictors.{key}": names for key, names in study.predictors.items()}
    lists |= {f"models.{key}": _inputs(model, table) for key, model in study.models.items()}
    lists |= {f"exclude.{reason}": [rule.column] for reason, rule in study.exclude.items()}
    lists |= {"subgroups": study.subgroups, "missing": list(study.missing_codes)}
    return ((key, name) for key, names in lists.items() for name in names)


def _inputs(model: PublishedModel, table: pd.DataFrame) -> list[str]:
    if model.published:
        optional = {item.name for item in PUBLISHED[model.published].inputs if item.optional}
        return [
            source
            for name, source in model.input_columns.items()
            if name not in optional or name in model.columns or matching(table, source)
        ]
    terms = [split_term(table, term)[0] for term in model.coefficients]
    return [name for name in (model.risk, model.score, *terms) if name]
