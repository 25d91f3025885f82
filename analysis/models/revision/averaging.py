"""Averaging over how far to shrink each block, in proportion to each setting's evidence."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.linalg import cho_solve
from scipy.special import logsumexp, softmax

from analysis.models.revision.basis import Block

# Prior SDs of the level, of the slope and of each model's weight; and the setting's prior chance.
TRUST = ((0.1, 0.05, 0.02, 0.3), (0.5, 0.12, 0.05, 0.4), (0.6, 0.25, 0.15, 0.27), (3, 1, 0.7, 0.03))
# The prior SD of all that a block adds to the log-odds, and its prior chance.
RECALIBRATION = {0: 0.6, 0.2: 0.4}
LINEAR = {0: 0.15, 0.2: 0.12, 0.35: 0.2, 0.55: 0.25, 0.85: 0.18, 1.3: 0.07, 2.2: 0.03}
# The same, for curves and blanks and for interactions, which come only with linear terms.
BEYOND = {(0, 0): 0.3, (0.2, 0.1): 0.35, (0.45, 0.15): 0.2, (0.3, 0.45): 0.1, (0.9, 0.4): 0.05}
_NEGLIGIBLE = 1e-3


@dataclass(frozen=True)
class Start:
    """An intercept and the models' weights before any outcome is seen, with its prior chance."""

    coefficients: np.ndarray
    chance: float


def averaged(
    information: np.ndarray,
    score: np.ndarray,
    blocks: np.ndarray,
    shares: np.ndarray,
    starts: list[Start],
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior's mean and covariance, for a log-likelihood `score b - b information b / 2`.

    The intercept and the models come first. Each other term has its `shares` of its block's SD.
    Those terms are integrated out once for each of their settings, which leaves a small problem.
    """
    head = int((blocks == Block.MEMBER).sum())
    means, spreads, chances = _head_priors(starts)
    precisions = np.linalg.inv(spreads)
    pulls = np.einsum("kij,kj->ki", precisions, means)
    constants = np.log(chances) - (np.linalg.slogdet(spreads)[1] + (pulls * means).sum(axis=1)) / 2
    settings, evidence = [], []
    for widths, chance in _tail_priors(set(blocks)).items():
        sd = np.array(widths)[blocks] * shares
        free = np.flatnonzero(sd)
        inner = information[np.ix_(free, free)] + np.diag(sd[free] ** -2.0)
        sides = np.column_stack([information[free, :head], score[free]])
        root = np.linalg.cholesky(inner)
        solved = cho_solve((root, True), sides, check_finite=False) if len(free) else sides
        explained = sides.T @ solved
        left = precisions + information[:head, :head] - explained[:head, :head]
        right = pulls + score[:head] - explained[:head, head]
        covariances = np.linalg.inv(left)
        modes = np.einsum("kij,kj->ki", covariances, right)
        own = constants + ((modes * right).sum(axis=1) - np.linalg.slogdet(left)[1]) / 2
        shared = explained[head, head] / 2 - np.log(np.diag(root) * sd[free]).sum()
        evidence.append(logsumexp(own) + shared + np.log(chance))
        settings.append((free, inner, solved, *_mixed(softmax(own), modes, covariances)))

    weights = softmax(evidence)
    weights[weights < _NEGLIGIBLE] = 0
    mean, second = np.zeros(len(score)), np.zeros_like(information)
    for weight, (free, inner, solved, mode, covariance) in zip(
        weights / weights.sum(), settings, strict=True
    ):
        if weight:
            carried, centre = np.eye(len(score), head), np.zeros(len(score))
            carried[free], centre[free] = -solved[:, :head], solved[:, head]
            centre += carried @ mode
            mean += weight * centre
            second += weight * (carried @ covariance @ carried.T + np.outer(centre, centre))
            second[np.ix_(free, free)] += weight * np.linalg.inv(inner)
    return mean, second - np.outer(mean, mean)


def _mixed(weights: np.ndarray, means: np.ndarray, covariances: np.ndarray) -> tuple:
    mean = weights @ means
    apart = means - mean
    return mean, np.tensordot(weights, covariances, 1) + (weights * apart.T) @ apart


def _head_priors(starts: list[Start]) -> list[np.ndarray]:
    priors = []
    for start, (level, slope, weight, chance) in product(starts, TRUST):
        members = np.r_[0, start.coefficients[1:]]
        alone = np.diag(np.r_[level, np.full(len(members) - 1, weight)] ** 2)
        spread = alone + slope**2 * np.outer(members, members)
        priors.append((start.coefficients, spread, start.chance * chance))
    return [np.array(part) for part in zip(*priors, strict=True)]


def _tail_priors(present: set[int]) -> dict[tuple[float, ...], float]:
    """Each block's SD, and the chance of that. Settings that differ in no `present` block merge."""
    priors: dict[tuple[float, ...], float] = {}
    for bend, linear, beyond in product(RECALIBRATION, LINEAR, BEYOND):
        widths = (0, bend, linear, *(beyond if linear else (0, 0)))
        key = tuple(width * (block in present) for block, width in enumerate(widths))
        priors[key] = priors.get(key, 0) + RECALIBRATION[bend] * LINEAR[linear] * BEYOND[beyond]
    return priors
