"""The Rotterdam breast cancer cohort: 2,982 real patients operated on in 1978-93.

Described by Royston and Altman (BMC Med Res Methodol 2013;13:33) and read from SurvSet.
"""

import pandas as pd
from SurvSet.data import SurvLoader

# Size was recorded in three classes, and the published scores need millimetres.
# The middle label is misspelt in the source.
ASSUMED_SIZE_MM = {"<=20mm": 15.0, ">20-50mmm": 35.0, ">50mm": 60.0}
ER_POSITIVE_FROM_FMOL = 10
ASSUMED_CHEMO_GENERATION = 2


def load(quick: bool = False) -> pd.DataFrame:
    """The cohort, with columns named as NPI and PREDICT name their inputs.

    Screen detection, HER2 and Ki-67 were not recorded. Every tumour is taken as not
    screen-detected, and both markers as unknown.

    Parameters
    ----------
    quick
        Has no effect: the whole cohort is small enough for a quick build.

    Returns
    -------
    pandas.DataFrame
        A row per patient. `died` is death from any cause at `months` after surgery.

    Examples
    --------
    >>> len(load())
    2982
    """
    source = SurvLoader().load_dataset(ds_name="rott2")["df"].reset_index(drop=True)
    return pd.DataFrame(
        {
            "year": source["num_year"],
            "age": source["num_age"],
            "postmenopausal": (source["fac_meno"] == "post").astype(int),
            "size_mm": source["fac_tsize"].map(ASSUMED_SIZE_MM).astype(float),
            "grade": source["fac_grade"].astype(int),
            "nodes": source["num_nodes"],
            "er_positive": (source["num_estrogen"] >= ER_POSITIVE_FROM_FMOL).astype(int),
            "screen_detected": 0,
            "her2": "unknown",
            "ki67": "unknown",
            "chemo_generation": (source["fac_chemo"] == "yes") * ASSUMED_CHEMO_GENERATION,
            "hormone_therapy": (source["fac_hormon"] == "yes").astype(int),
            "months": source["time"],
            "died": source["event"],
        }
    )
