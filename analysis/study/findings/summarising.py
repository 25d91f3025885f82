"""From a study's result to its findings: every summary that a report shows."""

import hashlib
import warnings
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.columns import column, normalise
from analysis.inference import curves
from analysis.inference.comparison import compare
from analysis.models.learners import LEARNERS, scheme
from analysis.study.file.spec import Study
from analysis.study.findings import sample_size, specification, subgroups
from analysis.study.findings.baseline import baseline_table
from analysis.study.findings.shareable import Findings
from analysis.study.fitting.candidates import RECOMMENDED, Family
from analysis.study.fitting.choosing import best_recalibrated
from analysis.study.fitting.learning import Progress, tasks
from analysis.study.patients.references import named_columns
from analysis.study.patients.rows import CROSS_FIT, HOLDOUT, TRAIN, UPDATE
from analysis.study.result import Result
from analysis.study.running import run_study

COMPARED = ["log_loss", "brier", "auc", "net_benefit"]
FEWEST_DESCRIBED = 10
PART_NAMES = {TRAIN: "Training", UPDATE: "Fitting", HOLDOUT: "Held out", CROSS_FIT: "All"}
LIBRARIES = ["riskbook", "numpy", "pandas", "scipy", "scikit-learn", "statsmodels"]


def run_and_summarise(study: Study, progress: Progress | None = None) -> tuple[Result, Findings]:
    """Run a study. Its warnings are raised as usual, and kept in the findings too."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        result = run_study(study, progress)
        found = summarise(result)
    ours = [str(warning.message) for warning in caught if issubclass(warning.category, UserWarning)]
    found.notes.extend(_without_echoes(ours, result.study))
    for message in (*found.leaks, *found.notes):
        warnings.warn(message, stacklevel=2)
    return result, found


def _without_echoes(notes: list[str], study: Study) -> list[str]:
    """Each note once, and none about an updated model that only repeats one about the original."""
    echoes = {
        note.replace(repr(key), repr(f"{key} {update}"))
        for key in study.models
        for note in notes
        if repr(key) in note
        for update in ("intercept-updated", "recalibrated")
    }
    return [note for note in dict.fromkeys(notes) if note not in echoes]


def summarise(result: Result) -> Findings:
    """Measure, compare and describe. Nothing here changes the recommended model."""
    result = _unclustered_if_one_centre(result)
    best = best_recalibrated(result.candidates)
    is_one_model = result.risks[RECOMMENDED].equals(result.risks[result.recommended])
    judged = result.recommended if is_one_model else RECOMMENDED
    challenger = _rival(result.candidates, best) if result.recommended == best else judged
    performance = result.evaluate()
    saved = result.models[result.recommended]
    tables = {
        "performance": performance,
        "candidates": result.candidates.reset_index(),
        "events_to_fit": sample_size.events_to_fit(result),
        "events_to_judge": sample_size.events_to_judge(
            performance[performance["model"] == judged], int(result.holdout.y.sum())
        ),
        "members": specification.members(saved),
        "coefficients": specification.coefficients(saved),
        "fills": specification.fills(saved),
        "provenance": _provenance(result.study),
        **_patients(result),
        **_fitted(result),
        **_curves(result, judged),
        **_groups(result, judged),
    }
    if challenger:
        rivals = [name for name in result.risks if name != RECOMMENDED or name == judged]
        tables["headline"] = result.compare(models=[challenger], metrics=COMPARED)
        tables["differences"] = result.compare(models=rivals, metrics=COMPARED)
    return Findings(
        settings=_shareable(result.study),
        recommended=result.recommended,
        best_recalibrated=best,
        judged=judged,
        reference=result.reference,
        challenger=challenger,
        centres=len(np.unique(result.holdout.design.get("cluster", []))),
        leaks=result.warnings,
        notes=[],
        tables={name: table.reset_index(drop=True) for name, table in tables.items() if len(table)},
    )


def _unclustered_if_one_centre(result: Result) -> Result:
    target = result.holdout.target
    if target.centre is None or np.ptp(target.centre):
        return result
    warnings.warn(
        "The held-out patients are all from one centre, so the intervals resample patients, and "
        "say nothing of other centres.",
        stacklevel=2,
    )
    return replace(result, holdout=replace(result.holdout, target=replace(target, centre=None)))


def _rival(candidates: pd.DataFrame, best: str) -> str | None:
    """The most promising alternative by cross-validation, a more elaborate one if there is any."""
    others = candidates.drop(index=best)
    elaborate = others[others["complexity"] > Family.RECALIBRATED]
    rivals = others if elaborate.empty else elaborate
    return None if rivals.empty else str(rivals["log_loss"].idxmin())


def _shareable(study: Study) -> dict[str, Any]:
    settings = study.model_dump(mode="json", by_alias=True, exclude={"data"}, exclude_defaults=True)
    # These lists may well be of patients' numbers.
    for rule in settings.get("exclude", {}).values():
        if "in" in rule:
            rule["in"] = f"({len(rule['in'])} values, withheld)"
    for part, groups in settings.get("split", {}).items():
        if isinstance(groups, list) and len(groups) > subgroups.MOST_GROUPS:
            settings["split"][part] = [f"one of {len(groups)} listed values"]
    return {"title": study.title} | settings | {"seed": study.seed}


def _provenance(study: Study) -> pd.DataFrame:
    rows = [(name, version(name)) for name in LIBRARIES]
    if isinstance(study.data, Path):
        with study.data.open("rb") as data:
            rows.append(("SHA-256 of the data", hashlib.file_digest(data, "sha256").hexdigest()))
    return pd.DataFrame(rows, columns=["item", "value"])


def _patients(result: Result) -> dict[str, pd.DataFrame]:
    everyone, part = result.patients, result.part.cat.rename_categories(PART_NAMES)
    followed = everyone.design.get("time", np.inf) >= (everyone.design.get("horizon") or 0)
    status = np.select([everyone.y == 1, followed], ["Event", "No event"], "Censored")
    flags = {"patients": 1, "events": status == "Event", "censored": status == "Censored"}
    parts = pd.DataFrame(flags, part.index).groupby(part, observed=True).sum().reset_index()

    study, frame = result.study, everyone.typed.frame
    keys = ("predictors.", "models.", "subgroups")
    named = (name for key, name in named_columns(study, everyone.typed) if key.startswith(keys))
    distinct = {normalise(name): name for name in named}
    distinct.pop(normalise(study.cluster or ""), None)
    described = [name for name in distinct.values() if column(frame, name).dtype.kind != "M"]
    groups = pd.Series(status, part.index) if study.split is None else part
    large = groups.groupby(groups, observed=True).transform("size") >= FEWEST_DESCRIBED

    imputed = result.imputed.sum(axis="columns").rename(normalise)
    blanks = pd.DataFrame({name: column(frame, name).isna() for name in described}, frame.index)
    missing = blanks.groupby(part, observed=True).sum().T.rename(columns=str)
    missing["imputed"] = [imputed.get(normalise(name), 0) for name in missing.index]
    return {
        "flow": result.flow,
        "parts": parts.astype({"part": str}),
        "baseline": baseline_table(frame[large], described, groups),
        "missing_values": missing[blanks.any()].rename_axis(index="column").reset_index(),
    }


def _fitted(result: Result) -> dict[str, pd.DataFrame]:
    updates, weights = [], []
    for name, family in result.candidates["complexity"].items():
        fitted = result.models[name].fitted
        if family in (Family.INTERCEPT_UPDATED, Family.RECALIBRATED):
            updates.append((name, fitted.intercept, fitted.slope, fitted.of_score))
        elif family in (Family.AVERAGED, Family.STACKED):
            weights += [(name, *member) for member in fitted.members.items()]
    learners = dict.fromkeys(task.key for task in tasks(result.study))
    return {
        "updates": pd.DataFrame(updates, columns=["model", "intercept", "slope", "of_score"]),
        "weights": pd.DataFrame(weights, columns=["model", "member", "weight"]),
        "learners": pd.DataFrame([{"learner": LEARNERS[key], **scheme(key)} for key in learners]),
    }


def _curves(result: Result, judged: str) -> dict[str, pd.DataFrame]:
    y, design, seed = result.holdout.y, result.holdout.design, result.study.seed
    leading = result.risks[list(dict.fromkeys([judged, result.reference]))]
    shown = result.risks[list(dict.fromkeys([*leading, *result.study.models]))]
    # Cover the study's own thresholds, if the usual range stops short of them.
    usual = curves.decision_curve(y, leading[[judged]], n_boot=0, **design)["threshold"].max()
    grid = np.linspace(0, max([usual, *result.study.thresholds]), 51).round(10)
    return {
        "calibration": curves.calibration_curve(y, shown, seed=seed, **design),
        "decision": curves.decision_curve(y, leading, grid, seed=seed, **design),
        "spread": curves.risk_distribution(y, leading, **design),
        "treat_all": _treat_all(result),
    }


def _treat_all(result: Result) -> pd.DataFrame:
    """The recommended model's net benefit minus that of treating everyone."""
    risks = {curves.TREAT_ALL: 1.0, RECOMMENDED: result.risks[RECOMMENDED]}
    return compare(
        result.holdout.y,
        pd.DataFrame(risks),
        metrics=["net_benefit"],
        thresholds=result.study.thresholds or None,
        seed=result.study.seed,
        **result.holdout.design,
    )


def _groups(result: Result, judged: str) -> dict[str, pd.DataFrame]:
    holdout, risk, seed = result.holdout, result.risks[judged], result.study.seed
    tables = {}
    if result.study.subgroups:
        columns = [
            subgroups.centre_numbers(holdout).rename(name)
            if normalise(name) == normalise(result.study.cluster or "")
            else holdout.typed[name]
            for name in dict.fromkeys(result.study.subgroups)
        ]
        tables["subgroups"] = pd.concat(
            subgroups.by_subgroup(holdout, risk, values, seed) for values in columns
        )
    if "cluster" in holdout.design:
        tables["centres"] = subgroups.by_centre(holdout, risk, seed)
        tables["across_centres"] = subgroups.across_centres(tables["centres"])
    return tables
