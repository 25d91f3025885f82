"""The built-in logistic scores in the study file's language, under their own names for inputs."""

from collections.abc import Mapping
from typing import Any

from analysis.reading.described.expressions import Expression, parse
from analysis.scores.catalogue import PUBLISHED
from analysis.study.equation.algebra import holds, named

_PLCO = {"age": "age - 62", "education": "education - 4", "bmi": "bmi - 27"}
_YEARS_QUIT = "if(status == 'current', 0, years_quit)"
_DERIVED = {
    "euroscore2": {"age_years": "max(floor(age_years) - 59, 1)"},
    "logistic_euroscore": {"age_years": "max(floor(age_years) - 58, 1)"},
    "plcom2012": {
        **_PLCO,
        "cpd": "10 / cpd - 0.4021541613",
        "years_smoked": "years_smoked - 27",
        "years_quit": f"{_YEARS_QUIT} - 10",
    },
    "plcom2014": {
        **_PLCO,
        "cpd": "if(status == 'never', 0, 100 / cpd - 4.021541613)",
        "years_smoked": "if(status == 'never', 0, years_smoked - 27)",
        "years_quit": f"if(status == 'never', 0, {_YEARS_QUIT} - 8.593417626)",
    },
}
_NO_QUIT_TERM = "if(status == 'former', years_quit - 8.593417626, 0)"
_NEVER = "status == 'never'"
_NOT_ASKED = {
    "years_smoked": _NEVER,
    "cpd": _NEVER,
    "start_age": _NEVER,
    "years_quit": "status != 'former'",
}


def can_be_written(score: str | None) -> bool:
    """Whether a built-in score is logistic in terms that an expression can give."""
    return score in _DERIVED


def terms(score: str, options: Mapping[str, Any]) -> dict[str, Expression]:
    """The expression that each coefficient but the intercept multiplies."""
    derived = dict(_DERIVED[score])
    if options.get("current_quit_term") == "zero":
        derived["years_quit"] = _NO_QUIT_TERM
    found = {}
    for term in list(coefficients(score))[1:]:
        name, _, level = term.partition("=")
        plain = holds(name, level) if level else named(name)
        found[term] = parse(derived[term]) if term in derived else plain
    return found


def coefficients(score: str) -> dict[str, float]:
    """A logistic score's coefficients, the intercept first."""
    return getattr(PUBLISHED[score], "coefficients", {})


def conditions(score: str, extrapolate: bool) -> list[Expression]:
    """What must be true of a patient for the score to apply."""
    meant_for = "55 <= age < 75" if score.startswith("plco") else "age_years >= 18"
    defined_for = ["status != 'never'"] * (score == "plcom2012")
    return [parse(text) for text in (*defined_for, *[meant_for] * (not extrapolate))]


def not_asked(name: str) -> Expression | None:
    """When an input of a smoking history does not apply, so that its blank is not a missing one."""
    return parse(_NOT_ASKED[name]) if name in _NOT_ASKED else None
