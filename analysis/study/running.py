"""The one pipeline, for the book's cohorts and a user's alike."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from analysis.columns import normalise
from analysis.study.file.spec import Prevalences, Study, load_study
from analysis.study.fitting import choosing
from analysis.study.fitting.candidates import BEST_RECALIBRATED, RECOMMENDED
from analysis.study.fitting.development import Development
from analysis.study.fitting.folds import NOTHING, make_folds
from analysis.study.fitting.given import Given
from analysis.study.fitting.learning import Progress, tasks
from analysis.study.fitting.sources import risk_table
from analysis.study.model import SavedModel
from analysis.study.patients.leakage import gives_outcome_away
from analysis.study.patients.references import predictor_columns
from analysis.study.patients.rows import HOLDOUT, TRAIN, Cohort, Patients, select
from analysis.study.result import Result, ScoredPatients


def run_study(
    study: Study | str | Path, progress: Progress | None = None, table: pd.DataFrame | None = None
) -> Result:
    """Fit every candidate, choose one on the fitting rows, and predict the held-out rows.

    Parameters
    ----------
    study : path or Study
        The study file.
    progress : callable, optional
        Called with a short message as each step ends.
    table : DataFrame, optional
        The patients, in place of the study's `data`.

    Examples
    --------
    >>> from analysis.resources import DATA
    >>> from analysis.study.file.spec import load_study
    >>> study = load_study(DATA / "studies" / "rotterdam.yml")
    >>> result = run_study(study.model_copy(update={"predictors": {}}))
    >>> result.reference
    'PREDICT recalibrated'
    """
    study = study if isinstance(study, Study) else load_study(study)
    cohort = select(study, table)
    # One thread, so that sums are taken in the same order on any machine.
    with threadpool_limits(1):
        return run_cohort(study, cohort, progress or (lambda _: None))


def run_cohort(study: Study, cohort: Cohort, progress: Progress) -> Result:
    """As `run_study`, once the patients have been selected."""
    folds = make_folds(cohort, study.seed)
    in_train = (cohort.part == TRAIN).to_numpy()
    later = cohort.patients.take(~in_train)
    order = None if cohort.order is None else cohort.order[~in_train]
    development = Development(study, cohort.patients.take(in_train), later, order, folds, progress)

    fitted, ranking = development.choose()
    recommended, reference = choosing.chosen(ranking), choosing.best_recalibrated(ranking)
    sources = fitted.shift({**development.fits[NOTHING].given, **development.learners})
    given = {key: one for key, one in sources.items() if isinstance(one, Given)}
    when = {"horizon": study.outcome.horizon, "unit": study.outcome.unit}
    models = {
        name: SavedModel.of(combination, sources, later.typed, name=name, **when)
        for name, (_, combination) in fitted.fitted.items()
    }
    models[RECOMMENDED] = models[recommended]

    fitting = later.take(folds.seen(NOTHING))
    if folds.cross_fitted:
        holdout = fitting
        risks, reference = _cross_fitted_risks(development)
    else:
        holdout = later.take(folds.unseen(NOTHING))
        if isinstance(study.prevalence, Prevalences):
            target = replace(holdout.target, prevalence=study.prevalence.holdout)
            holdout = replace(holdout, target=target)
        risks = fitted.risks(development.fits[NOTHING].unseen)
        risks[RECOMMENDED] = risks[recommended]
    progress("Chose a model")
    return Result(
        study=study,
        patients=cohort.patients,
        part=cohort.part,
        flow=cohort.flow,
        left_out=cohort.left_out,
        imputed=_imputed(study, cohort, given),
        fitting=_scored(fitting, given, risk_table(given, fitting.typed)),
        holdout=_scored(holdout, given, risks[list(given)]),
        risks=risks,
        candidates=ranking,
        models=models,
        recommended=recommended,
        reference=reference,
        warnings=_leaks(study, cohort),
    )


def _cross_fitted_risks(development: Development) -> tuple[pd.DataFrame, str]:
    """Each fold's risks, with the whole choice made again without it."""
    tables, references = [], set()
    for number in development.folds.numbers:
        left_out = frozenset({number})
        fitted, ranking = development.choose(left_out)
        risks = fitted.risks(development.fits[left_out].unseen)
        references.add(reference := choosing.best_recalibrated(ranking))
        risks[BEST_RECALIBRATED] = risks[reference]
        risks[RECOMMENDED] = risks[choosing.chosen(ranking)]
        tables.append(risks)
    risks = pd.concat(tables).loc[development.later.frame.index]
    if len(references) > 1:
        return risks, BEST_RECALIBRATED
    return risks.drop(columns=BEST_RECALIBRATED), references.pop()


def _scored(patients: Patients, given: dict[str, Given], risks: pd.DataFrame) -> ScoredPatients:
    points = {key: model.values(patients.typed) for key, model in given.items() if model.mapping}
    scores = pd.DataFrame({key: points.get(key, risks[key]) for key in given}, risks.index)
    return ScoredPatients(patients.frame, patients.typed, patients.target, risks, scores)


def _imputed(study: Study, cohort: Cohort, given: dict[str, Given]) -> pd.DataFrame:
    typed, in_train = cohort.patients.typed, (cohort.part == TRAIN).to_numpy()
    blanks: dict[str, pd.Series] = {}
    spellings: dict[str, str] = {}

    def note(table: pd.DataFrame) -> None:
        for term, is_blank in table.items():
            name = spellings.setdefault(normalise(term), str(term))
            blanks[name] = is_blank.reindex(typed.index, fill_value=False) | blanks.get(name, False)

    for model in given.values():
        note(model.blanks(typed.take(~in_train)))
    for columns in {tuple(task.columns.values()) for task in tasks(study)}:
        table = pd.DataFrame({name: typed[name].isna() for name in columns if name in typed})
        note(table[~in_train] if table[in_train].all().any() else table)
    counts = pd.DataFrame(blanks, typed.index).groupby(cohort.part, observed=True).sum().T
    return counts.rename_axis(index="column", columns=None).sort_index().astype(int)


def _leaks(study: Study, cohort: Cohort) -> list[str]:
    names = predictor_columns(study, cohort.patients.typed)
    names += [name for model in study.models.values() if (name := model.risk or model.score)]
    fitting = np.asarray(cohort.part != HOLDOUT)
    y = cohort.patients.y[fitting]
    return [
        f"The column {name!r} may give the outcome away: {reason}. If it was recorded after the "
        "moment of prediction, remove it, or the results will look better than they are."
        for name in dict.fromkeys(names)
        if (reason := gives_outcome_away(cohort.patients.typed[name][fitting], y))
    ]
