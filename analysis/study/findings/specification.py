"""A saved model written out in full, so that a reader could work out a risk by hand."""

from collections.abc import Iterator

import pandas as pd

from analysis.models.encoding import feature_names
from analysis.scores.catalogue import PUBLISHED
from analysis.study.fitting.given import Given
from analysis.study.fitting.sources import Learned
from analysis.study.model import SavedModel


def members(saved: SavedModel) -> pd.DataFrame:
    """`SavedModel.describe`, with the `kind` of each member and where its risk comes from."""
    sources = {name: _published_source(given) for name, given in saved.published.items()}
    for name, learner in saved.learners.items():
        form = "coefficients below" if _is_linear(learner) else "parameters in the saved model"
        sources[name] = ("learner", f"Fitted to these data; {form}")
    table = saved.describe()
    return table.assign(
        kind=[sources[name][0] for name in table["member"]],
        source=[sources[name][1] for name in table["member"]],
        scale=saved.combination.scale,
        overall_intercept=saved.combination.intercept,
    )


def coefficients(saved: SavedModel) -> pd.DataFrame:
    """Log-odds per unit of each term, for every member that is a logistic equation."""
    equations = {name: _published_terms(given) for name, given in saved.published.items()}
    equations |= {name: _learned_terms(one) for name, one in saved.learners.items()}
    rows = [(name, *term) for name, terms in equations.items() for term in terms.items()]
    return pd.DataFrame(rows, columns=["member", "term", "coefficient"])


def fills(saved: SavedModel) -> pd.DataFrame:
    """The value that each member puts in a blank."""
    rows = [
        (member, name, value if isinstance(value, str) else f"{value:g}")
        for member, name, value in _fills(saved)
        if value is not None
    ]
    return pd.DataFrame(rows, columns=["member", "column", "value"])


def _fills(saved: SavedModel) -> Iterator[tuple[str, str, str | float | None]]:
    for member, given in saved.published.items():
        for name, value in given.fill.items():
            yield member, given.model.input_columns.get(name, name), value
    for member, one in saved.learners.items():
        for name, known in one.learner["encoding"]["columns"].items():
            yield member, one.columns[name], known["fill"]


def _published_source(given: Given) -> tuple[str, str]:
    model = given.model
    kind = "score" if model.is_score else "risk"
    if model.published:
        score = PUBLISHED[model.published]
        return kind, f"{score.title} ({score.citation})"
    if model.coefficients:
        return kind, "The equation in the study file; coefficients below"
    return kind, f"The column {model.risk or model.score}"


def _published_terms(given: Given) -> dict[str, float]:
    model = given.model
    if model.intercept is not None:
        return {"intercept": model.intercept, **model.coefficients}
    return _built_in_terms(model.published) if model.published else {}


def _built_in_terms(name: str) -> dict[str, float]:
    return getattr(PUBLISHED[name], "coefficients", {})


def _is_linear(saved: Learned) -> bool:
    return all(part["kind"] == "linear" for part in saved.learner["model"]["parts"])


def _learned_terms(saved: Learned) -> dict[str, float]:
    if not _is_linear(saved):
        return {}
    encoding, score, model = (saved.learner[key] for key in ("encoding", "score", "model"))
    if score:
        names = [term for term in _built_in_terms(score) if term != "intercept"]
        features: list[dict] = [{} for _ in names]
    else:
        names, features = feature_names(encoding), encoding["features"]
    terms = {"intercept": model["intercept"]}
    for part in model["parts"]:
        for name, feature, slope in zip(names, features, part["slopes"], strict=False):
            per_unit = part["weight"] * slope / feature.get("scale", 1)
            terms[name] = terms.get(name, 0) + per_unit
            terms["intercept"] -= per_unit * feature.get("centre", 0)
    return terms
