"""Tables of posterior draws."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.models.bayes.bayesian import BayesianUpdate
from analysis.report.table import Cell

_QUANTILES = {"q025": 0.025, "q500": 0.5, "q975": 0.975}
_HEADINGS = {"mean": "Mean", "sd": "SD", "q025": "2.5%", "q500": "Median", "q975": "97.5%"}


def coefficient(fit: BayesianUpdate, term: str) -> Cell:
    """One term's posterior mean and 95% interval."""
    row = fit.summary().set_index("term").loc[term]
    return Cell(row["mean"], ".2f", (row["lower"], row["upper"]))


def schedules(fits: Mapping[str, BayesianUpdate]) -> pd.DataFrame:
    """The length and the worst diagnostics of each run."""
    return pd.DataFrame(
        {
            "Schedule": name,
            "Chains": len(fit.chains),
            "Draws kept": len(fit.draws),
            "Largest R-hat": fit.r_hat,
            "Fewest effective draws": int(fit.effective_draws),
            "Passes": fit.converged,
        }
        for name, fit in fits.items()
    )


def beside_nuts(fit: BayesianUpdate, nuts: Mapping[str, Any], term: str) -> pd.DataFrame:
    """One term's posterior, above the same summary of a stored NUTS run."""
    draws = fit.draws[term]
    ours = {"mean": draws.mean(), "sd": draws.std()}
    ours |= {key: draws.quantile(share) for key, share in _QUANTILES.items()}
    rows = {"riskbook": ours, "NUTS in PyMC": {key: nuts[key][term] for key in ours}}
    return pd.DataFrame(rows).T.rename(columns=_HEADINGS).rename_axis("Sampler").reset_index()
