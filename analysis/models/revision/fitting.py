"""Fitting a revision to checked inputs."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.models.fitting import Outcomes
from analysis.models.revision.averaging import Start, averaged
from analysis.models.revision.basis import Basis, Block
from analysis.models.revision.equation import Revision, Term
from analysis.models.revision.rows import Rows
from analysis.models.revision.scaling import Scaled
from analysis.models.revision.shortening import shortened
from analysis.models.revision.terms import Factor, Inputs, Product

# An equation may always have a few terms, and more as the events allow.
FEW_TERMS, EVENTS_A_TERM, MOST_TERMS = 10, 5, 40
# Shortening may cost this share of the log loss.
ALLOWANCE = 0.001
INTERACTING, _EVENTS_TO_INTERACT = 5, 75
_STEPS, _SETTLED = 8, 0.03
_PILOT_SD, _SCORE_SD = 0.6, 0.4
# The degrees of freedom of the terms' prior within a block.
_TAILS = 2
_DIGITS = 6
_Z = 1.959964


def fit_revision(
    outcomes: Outcomes,
    inputs: Inputs,
    units: np.ndarray,
    scores: Collection[str] = (),
    fewest: int = 1,
    straight: Collection[str] = (),
) -> Revision:
    """As `revise`, for inputs that have been checked. `units` are independent of one another."""
    rows = Rows.of(outcomes, inputs, units)
    is_first = ~pd.Series(rows.patient).duplicated().to_numpy()
    events = int(np.bincount(rows.y[is_first], minlength=2).min())
    basis = Basis(rows.inputs.take(is_first), fewest, events)
    for name in inputs.members:
        basis.add_member(name, name in scores)
    for name in inputs.columns:
        basis.add_predictor(name, straight)

    simple = Scaled.of(rows, basis, (Block.MEMBER, Block.LINEAR))
    starts = _starts(rows, simple)
    is_member = simple.blocks[1:] == Block.MEMBER
    mean = np.r_[starts[0].coefficients[1:], np.zeros((~is_member).sum())]
    sd = np.where(is_member, 0.5, _PILOT_SD * simple.shares[1:])
    pilot = simple.matrix @ rows.mode(simple.matrix[:, 1:], mean, sd)
    if events >= _EVENTS_TO_INTERACT:
        basis.add_interactions(_strongest(simple, pilot))

    design = Scaled.of(rows, basis, tuple(Block))
    revision = _written(basis, *_short(rows, design, *_posterior(rows, design, starts, pilot)))
    if len(rows.y) < np.count_nonzero(outcomes.weights):
        return revision.shifted(outcomes.level(revision.apply(inputs)))
    return revision


def _posterior(
    rows: Rows, design: Scaled, starts: list[Start], log_odds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, covariance and information, by Newton's steps that each average over settings."""
    shares = design.shares
    for step in range(_STEPS):
        risk = expit(log_odds + rows.tilt)
        variance, residual = rows.weights * risk * (1 - risk), rows.weights * (rows.y - risk)
        weighted = design.matrix * np.sqrt(variance)[:, None]
        information = weighted.T @ weighted
        score = (variance * log_odds + residual) @ design.matrix
        mean, covariance = averaged(information, score, design.blocks, shares, starts)
        shares = design.shares * _prominence(design, mean**2 + np.diag(covariance))
        change = design.matrix @ mean - log_odds
        size = np.sqrt(variance @ change**2 / variance.sum())
        log_odds = log_odds + change / max(size, 1)
        if step and size < _SETTLED:
            break
    return mean, covariance, information


def _short(
    rows: Rows, design: Scaled, mean: np.ndarray, covariance: np.ndarray, information: np.ndarray
) -> tuple[list[Product], np.ndarray, np.ndarray]:
    """The terms worth keeping, with their coefficients and standard errors in their own units."""
    log_odds = design.matrix @ mean + rows.tilt
    allowance = ALLOWANCE * rows.weights @ np.logaddexp(0, (1 - 2 * rows.y) * log_odds)
    back = np.linalg.inv(design.to_terms)
    most = min(
        FEW_TERMS + round(np.bincount(rows.y, rows.weights).min() / EVENTS_A_TERM), MOST_TERMS
    )
    kept, projection = shortened(
        back.T @ information @ back, design.to_terms @ mean, allowance, most
    )
    reading = projection @ design.to_terms
    reading[0] -= design.centres[kept] @ reading
    influence = reading @ covariance
    variance = (influence * reading).sum(axis=1).clip(0)
    if len(pd.unique(rows.units)) <= rows.patient.max():
        # Where a centre's patients are alike, an estimate varies more than the likelihood says.
        residual = rows.weights * (rows.y - expit(log_odds))
        moves = pd.DataFrame(design.matrix @ influence.T * residual[:, None])
        wide, narrow = ((moves.groupby(by).sum() ** 2).sum() for by in (rows.units, rows.patient))
        variance += (wide - narrow).to_numpy().clip(0)
    return [design.terms[place] for place in kept], reading @ mean, np.sqrt(variance)


def _prominence(design: Scaled, squares: np.ndarray) -> np.ndarray:
    """What widens the prior of a term that stands out in its block, as Student's t would."""
    sizes = squares.clip(0) / design.shares**2 + 1e-12
    usual = (np.bincount(design.blocks, sizes) / np.bincount(design.blocks).clip(1))[design.blocks]
    return np.sqrt((_TAILS + sizes / usual) / (_TAILS + 1))


def _starts(rows: Rows, design: Scaled) -> list[Start]:
    """The models' mean, and each model alone. A bare score starts from its fitted line."""
    count = int((design.blocks == Block.MEMBER).sum())
    alone = []
    for place in range(1, count):
        start, is_score = np.zeros(count), design.terms[place][0].kind == "score"
        if is_score:
            start[[0, place]] = rows.mode(
                design.matrix[:, [place]], np.zeros(1), np.full(1, _SCORE_SD)
            )
        else:
            start[[0, place]] = design.centres[place], 1
        # A fitted line has already seen these outcomes, which flatters it by about this much.
        alone.append(Start(start, np.exp(-2 * is_score) / (count - 1)))
    if len(alone) < 2:
        return alone or [Start(np.array([rows.log_odds]), 1)]
    mean = np.mean([start.coefficients for start in alone], axis=0)
    return [Start(mean, sum(start.chance for start in alone)), *alone]


def _strongest(design: Scaled, log_odds: np.ndarray) -> list[Factor]:
    """The linear terms that do most to the log-odds, directly or through a published model."""
    places = np.flatnonzero(design.blocks == Block.LINEAR)
    matrix = design.matrix[:, places] - design.matrix[:, places].mean(axis=0)
    gram = matrix.T @ matrix / len(matrix)
    slopes = np.linalg.solve(gram + 0.1 * np.eye(len(gram)), log_odds @ matrix / len(matrix))
    ranked = places[np.argsort(-(slopes**2) * np.diag(gram), kind="stable")]
    return [design.terms[place][0] for place in sorted(ranked[:INTERACTING])]


def _written(basis: Basis, terms: list[Product], means: np.ndarray, errors: np.ndarray) -> Revision:
    """Rounded, so that the equation as printed is the model."""
    numbers = np.column_stack([means, means - _Z * errors, means + _Z * errors])
    keys = ("coefficient", "lower", "upper")
    read = {factor.name for term in terms for factor in term if not factor.is_member}
    return Revision(
        terms=[
            Term(
                factors=term,
                **{k: float(f"{x:.{_DIGITS}g}") for k, x in zip(keys, row, strict=True)},
            )
            for term, row in zip(terms, numbers, strict=True)
        ],
        fill={name: value for name, value in basis.fill.items() if name in read},
        labels={name: known for name, known in basis.labels.items() if name in read},
    )
