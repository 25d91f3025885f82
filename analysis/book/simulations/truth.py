"""Judging risks against the true risks, which only a simulation knows."""

from typing import Any

import numpy as np
from scipy.special import rel_entr


def excess_log_loss(risk: Any, truth: Any) -> float:
    """The expected log loss above that of the true risks, free of the luck of who had the event.

    Examples
    --------
    >>> excess_log_loss(0.5, 0.5), round(excess_log_loss(0.25, 0.5), 4)
    (0.0, 0.1438)
    """
    return float(np.mean(rel_entr(truth, risk) + rel_entr(1 - truth, 1 - risk)))
