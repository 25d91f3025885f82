"""One question asked of all four cohorts: what beats the best published model, recalibrated?"""

import pandas as pd

from analysis.book.cache import cached
from analysis.book.studies import book_study
from analysis.study.fitting.candidates import RECOMMENDED, STACK_OF_ALL
from analysis.study.result import Result

COHORTS = {
    "rotterdam": "Breast cancer",
    "rhc": "Intensive care",
    "lung_with_bach": "Lung cancer",
    "cardiac": "Cardiac surgery",
}
ENSEMBLE = "ensemble of learners"


def against_reference(study: Result) -> pd.DataFrame:
    """The main ways of combining, each minus the study's reference.

    Log loss is given as a share of the reference's, since its scale varies with the event rate.
    """
    widest = [name for name in study.risks if name.startswith("ensemble (")][-1:]
    wanted = ["model average", "stack", *widest, STACK_OF_ALL, RECOMMENDED]
    gaps = study.compare(
        models=[name for name in wanted if name in study.risks], metrics=["log_loss", "auc"]
    )
    (loss,) = study.evaluate([study.reference], metrics=["log_loss"], n_boot=0)["estimate"]
    gaps.loc[gaps["metric"] == "log_loss", ["estimate", "lower", "upper"]] /= loss
    return gaps.replace({"model": dict.fromkeys(widest, ENSEMBLE)}).assign(
        simulated=study.study.simulated,
        patients=len(study.cohort),
        held_out_events=int(study.holdout.y.sum()),
        reference=study.reference,
        recommended=study.recommended,
    )


@cached
def across_cohorts() -> pd.DataFrame:
    """`against_reference` for each of the book's cohorts."""
    found = {label: against_reference(book_study(name)) for name, label in COHORTS.items()}
    return pd.concat(found, names=["cohort"]).reset_index("cohort").reset_index(drop=True)
