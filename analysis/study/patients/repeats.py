"""Noticing that a table has several rows for one patient."""

import re

import numpy as np
import pandas as pd

from analysis.columns import Names, normalise
from analysis.resources import DEFAULT_SEED

_PATIENT_NAME = re.compile(
    r"^(id|pid|mrn|ssn|seqn|eid|patient|subject|participant|person|usubjid|uniquepid)$"
    r"|(^|[\W_])(pat|pt|patient|subj|subject|participant|person|record|case|study|nhs|unique|stay|"
    r"icustay|hadm|admission|encounter)[a-z]*[\W_]?(id|no|nr|nbr|num|number|identifier|key)\W?$"
    r"|[\W_](mrn|pid)$"
)
CENTRE_NAME = re.compile(r"(?<!p)hosp|cent(re|er)|(?<!compo)(?<!para)site|clinic|practice|cluster")
_GROUP_NAME = re.compile(
    f"{CENTRE_NAME.pattern}|ward|surgeon|practise|doctor|physician|provider|region|facility|"
    "strat|pair|match|date|day|time|month|year"
)
_MOST_ROWS_A_PATIENT = 100
_FEWEST_PATIENTS = 20
_COMPARED_COLUMNS = 50
# So many rows of a longer table are enough to tell what could not name patients.
_SAMPLED_ROWS, _SAMPLED_VALUES = 20_000, 5_000


def refuse_repeats(frame: pd.DataFrame, used: Names, key: str = "patient:") -> None:
    """Stop if a column that the study does not use seems to name patients, and repeats."""
    whole = np.flatnonzero(~_have_fractions(frame)).tolist()
    is_long = len(frame) > _SAMPLED_ROWS
    if is_long:
        drawn = np.random.default_rng(DEFAULT_SEED).choice(len(frame), _SAMPLED_ROWS, replace=False)
        sample = np.sort(drawn)
    for place in sorted(whole, key=lambda place: not names_patients(frame.columns[place])):
        name, values = frame.columns[place], frame.iloc[:, place]
        if name in used or values.dtype.kind in "Mb":
            continue
        is_named = names_patients(name)
        if not is_named and _GROUP_NAME.search(normalise(name)):
            continue
        if is_long and values.take(sample).nunique() < len(sample) / _MOST_ROWS_A_PATIENT / 2:
            continue
        sizes = values.value_counts()
        repeats = int(sizes.sum() - len(sizes))
        fewest = max(3 if is_named else _FEWEST_PATIENTS, len(frame) / _MOST_ROWS_A_PATIENT)
        if not repeats or len(sizes) < fewest:
            continue
        may_name = place == 0 or str(name).casefold().endswith("id")
        if is_named or _are_even(sizes) or (may_name and _rows_agree(frame, place)):
            raise ValueError(
                f"In {repeats:,} of the rows, {name!r} repeats an earlier value. If such rows are "
                f"one patient's, give `{key} {name}`. If every row is a different patient, "
                f"give `{key} none`."
            )
    rows = frame.loc[:, [name in used for name in frame]]
    if is_long and rows.shape[1]:
        # Copies agree in every column, so some values of the most varied one keep them together.
        codes, distinct = pd.factorize(rows.iloc[:, rows.take(sample).nunique().argmax()])
        is_kept = np.arange(len(distinct) + 1) % max(len(distinct) // _SAMPLED_VALUES, 1) == 0
        rows = rows.take(np.flatnonzero(is_kept[codes]))
    sizes = pd.util.hash_pandas_object(rows, index=False).value_counts(sort=False)
    if len(sizes) >= 2 * _FEWEST_PATIENTS and _are_even(sizes):
        raise ValueError(
            f"Nearly every row is there {sizes.mode().iloc[0]} times. Remove the repeats or name "
            f"the column of patients. If they are all different, give `{key} none`."
        )


def names_patients(name: object) -> bool:
    """Whether a column's name says that it tells patients apart.

    >>> names_patients("patientunitstayid"), names_patients("hospitalid"), names_patients("opioid")
    (True, False, False)
    """
    return bool(_PATIENT_NAME.search(normalise(name)))


def _have_fractions(frame: pd.DataFrame) -> np.ndarray:
    top = frame.head(50).to_numpy(dtype=object)
    numbers = pd.to_numeric(pd.Series(top.ravel()), errors="coerce")
    return (numbers % 1 > 0).to_numpy().reshape(top.shape).any(axis=0)


def _are_even(sizes: pd.Series) -> bool:
    """Whether nearly every value is repeated equally often, which chance never brings about."""
    usual = sizes.mode().iloc[0]
    return 1 < usual <= 20 and (sizes % usual == 0).mean() > 0.9


def _rows_agree(frame: pd.DataFrame, place: int) -> bool:
    """Whether rows that share a value also share two things that strangers seldom would."""
    group = pd.factorize(frame.iloc[:, place])[0]
    order = np.argsort(group, kind="stable")
    is_pair = (np.diff(group[order]) == 0) & (group[order[1:]] >= 0)
    if is_pair.sum() < 5 or group.max() < len(frame) / 20:
        return False
    luck = 0.0
    for other in np.setdiff1d(np.arange(min(frame.shape[1], _COMPARED_COLUMNS)), [place]):
        codes = pd.factorize(frame.iloc[:, other], use_na_sentinel=False)[0]
        is_copy = len(pd.unique(codes * (group.max() + 2) + group)) == codes.max() + 1
        if not is_copy and np.mean(np.diff(codes[order])[is_pair] == 0) > 0.95:
            luck += np.log(np.sum((np.bincount(codes) / len(codes)) ** 2))
    return luck < np.log(0.02)
