"""The built-in models' inputs and options, as a reference for someone preparing a file."""

from collections.abc import Sequence

from IPython.display import Markdown

from analysis.scores.base import Score
from analysis.scores.catalogue import PUBLISHED
from analysis.scores.fields import Category, Input, Number


def described() -> Markdown:
    """A definition list, with an entry for each model."""
    return Markdown("\n\n".join(_entry(score) for score in PUBLISHED.values()))


def _entry(score: Score) -> str:
    gives = f"risk at {score.horizon} years" if score.horizon else "risk"
    lines = [
        f"`{score.name}`: {score.title}, {gives if score.is_risk else 'points'}",
        f": Inputs: {', '.join(map(_input, score.inputs))}.",
    ]
    options = [
        f"`{name}` ({_choices(allowed)})"
        for name, allowed in score.options.items()
        if len(allowed) > 1
    ]
    return "\n".join(lines + [f": Options: {', '.join(options)}."] * bool(options))


def _input(field: Input) -> str:
    takes = "yes or no"
    if isinstance(field, Number):
        takes = f"{field.low:g} to {field.high:g}"
    elif isinstance(field, Category):
        takes = _choices(field.levels)
    return f"`{field.name}` ({takes}{'; optional' * field.optional})"


def _choices(allowed: Sequence[object]) -> str:
    if isinstance(allowed, range):
        return f"{allowed[0]} to {allowed[-1]}"
    return ", ".join(map(str, allowed))
