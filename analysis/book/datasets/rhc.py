"""The right heart catheterisation cohort: 5,735 real patients in intensive care.

Described by Connors et al. (JAMA 1996;276:889) and read from SurvSet. Data obtained from
http://hbiostat.org/data courtesy of the Vanderbilt University Department of Biostatistics.
"""

import pandas as pd
from SurvSet.data import SurvLoader

from analysis.resources import DEFAULT_SEED

QUICK_PATIENTS = 700

# Left out: activities of daily living (asked later), urine output (its blanks mark the era),
# catheterisation and resuscitation status (care decisions), and the social variables.
NAMES = {
    "time": "days",
    "event": "died",
    "num_aps1": "apache_points",
    "num_age": "age",
    "fac_sex": "sex",
    "fac_cat1": "main_diagnosis",
    "fac_cat2": "second_diagnosis",
    "fac_ca": "cancer",
    "num_scoma1": "coma_score",
    "num_meanbp1": "mean_blood_pressure",
    "num_hrt1": "heart_rate",
    "num_resp1": "respiratory_rate",
    "num_temp1": "temperature",
    "num_pafi1": "pao2_fio2_ratio",
    "num_paco21": "paco2",
    "num_ph1": "ph",
    "num_wblc1": "white_cells",
    "num_hema1": "haematocrit",
    "num_sod1": "sodium",
    "num_pot1": "potassium",
    "num_crea1": "creatinine",
    "num_bili1": "bilirubin",
    "num_alb1": "albumin",
    "num_wtkilo1": "weight_kg",
    "fac_resp": "admitted_respiratory",
    "fac_card": "admitted_cardiovascular",
    "fac_neuro": "admitted_neurological",
    "fac_gastr": "admitted_gastrointestinal",
    "fac_renal": "admitted_renal",
    "fac_meta": "admitted_metabolic",
    "fac_hema": "admitted_haematological",
    "fac_seps": "admitted_sepsis",
    "fac_trauma": "admitted_trauma",
    "fac_ortho": "admitted_orthopaedic",
    "fac_cardiohx": "history_cardiovascular",
    "fac_chfhx": "history_heart_failure",
    "fac_dementhx": "history_neurological",
    "fac_psychhx": "history_psychiatric",
    "fac_chrpulhx": "history_lung",
    "fac_renalhx": "history_renal",
    "fac_liverhx": "history_liver",
    "fac_gibledhx": "history_gastrointestinal_bleed",
    "fac_malighx": "history_malignancy",
    "fac_immunhx": "history_immunosuppression",
    "fac_amihx": "history_infarction",
    "fac_transhx": "transferred",
}


def load(quick: bool = False) -> pd.DataFrame:
    """The cohort, with the SUPPORT model's two-month risk of death as `support_risk`.

    Parameters
    ----------
    quick
        Return a seeded sample of 700 patients.

    Returns
    -------
    pandas.DataFrame
        A row per patient. `died` says whether follow-up ended in death, after `days`.

    Examples
    --------
    >>> len(load())
    5735
    """
    source = SurvLoader().load_dataset(ds_name="rhc")["df"].reset_index(drop=True)
    cohort = source[list(NAMES)].rename(columns=NAMES)
    cohort["support_risk"] = 1 - source["num_surv2md1"]
    cohort["weight_kg"] = cohort["weight_kg"].mask(cohort["weight_kg"] == 0)
    cohort["second_diagnosis"] = cohort["second_diagnosis"].astype("str").replace("missing", "none")
    if quick:
        return cohort.sample(QUICK_PATIENTS, random_state=DEFAULT_SEED).sort_index()
    return cohort
