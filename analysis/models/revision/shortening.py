"""Dropping the terms that the rest can stand in for."""

import numpy as np

_RIDGE = 1e-7
# Terms that are alike in every row, such as two tests missed together, differ by rounding alone.
_TIED = 1 + 1e-5


def shortened(
    information: np.ndarray, coefficients: np.ndarray, allowance: float, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """The terms to keep, and the matrix that turns all the coefficients into theirs.

    The short equation is the one whose risks are nearest to the long one's. Terms go, cheapest
    first, until the log-likelihood that is expected to be lost would pass `allowance`, and no more
    than `most` are left. Of tied terms the last goes. The first is the intercept, and stays.

    >>> shortened(np.eye(3), np.array([0.0, 0.1, 2.0]), allowance=0.01, most=9)[0].tolist()
    [0, 2]
    """
    scale = np.sqrt(np.diag(information)) + 1e-12
    metric = information / np.outer(scale, scale) + _RIDGE * np.eye(len(scale))
    inverse, left = np.linalg.inv(metric), coefficients * scale
    kept = np.full(len(left), True)
    while len(places := np.flatnonzero(kept)[1:]):
        costs = left[places] ** 2 / np.abs(inverse.diagonal()[places]) / 2
        allowance -= costs.min()
        if allowance < 0 and len(places) <= most:
            break
        kept[place := places[costs <= _TIED * costs.min()][-1]] = False
        step = inverse[place] / inverse[place, place]
        left -= step * left[place]
        inverse -= np.outer(step, inverse[place])
    projection = np.linalg.solve(metric[np.ix_(kept, kept)], metric[kept])
    return np.flatnonzero(kept), projection * scale / scale[kept, None]
