"""The study file's `models`: the published models that it judges."""

from collections.abc import Container
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from analysis.columns import suggestion
from analysis.scores.catalogue import PUBLISHED
from analysis.scores.fields import Number
from analysis.study.file.parsing import Section, keyword

Option = Annotated[int | float | bool | str, Field(union_mode="left_to_right")]
BuiltInName = Annotated[str, BeforeValidator(keyword)]


class PublishedModel(Section):
    """An existing model: a column of risks, a column of points, a built-in, or an equation."""

    risk: str | None = None
    score: str | None = None
    percent: bool | None = None
    published: BuiltInName | None = None
    columns: dict[BuiltInName, str] = {}
    options: dict[BuiltInName, Option] = {}
    extrapolate: bool = False
    any_horizon: bool = False
    intercept: float | None = None
    coefficients: dict[str, float] = {}

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(map(bool, (self.risk, self.score, self.published, self.coefficients))) != 1:
            raise ValueError("Give one of `risk`, `score`, `published` and `coefficients`.")
        if (self.intercept is None) == bool(self.coefficients):
            raise ValueError("`intercept` and `coefficients` go together.")
        if self.percent is not None and not self.risk:
            raise ValueError("`percent` goes with `risk`.")
        if self.published is None:
            if self.columns or self.options or self.extrapolate:
                raise ValueError("`columns`, `options` and `extrapolate` go with `published`.")
            return self
        if self.published not in PUBLISHED:
            hint = suggestion(self.published, PUBLISHED)
            raise ValueError(f"There is no built-in model {self.published!r}.{hint}")
        score = PUBLISHED[self.published]
        inputs = [item.name for item in score.inputs]
        for kind, given, known in (
            ("input", self.columns, inputs),
            ("option", self.options, list(score.options)),
        ):
            for name in given:
                if name not in known:
                    hint = suggestion(name, known)
                    raise ValueError(f"{self.published} has no {kind} {name!r}.{hint}")
        return self

    @property
    def is_score(self) -> bool:
        """Whether the model gives points, which need mapping to risk."""
        return not PUBLISHED[self.published].is_risk if self.published else self.score is not None

    @property
    def input_columns(self) -> dict[str, str]:
        """The cohort's column for each of a built-in model's inputs."""
        inputs = PUBLISHED[self.published].inputs if self.published else ()
        return {item.name: self.columns.get(item.name, item.name) for item in inputs}

    @property
    def years(self) -> float | None:
        """How many years ahead a built-in model's risks are for, if they are for a set time."""
        if not self.published or self.is_score:
            return None
        years = self.options.get("horizon", PUBLISHED[self.published].horizon)
        return years if isinstance(years, int | float) else None

    @property
    def stated_ranges(self) -> dict[str, tuple[float, float]]:
        """The values that a built-in model takes to be possible, by the cohort's column."""
        inputs = PUBLISHED[self.published].inputs if self.published else ()
        numbers = (field for field in inputs if isinstance(field, Number))
        return {self.input_columns[field.name]: (field.low, field.high) for field in numbers}

    def terms(self, table: Container[str]) -> dict[str, tuple[str, str | None]]:
        """Each of an equation's terms as its column and, for `column=label`, its label."""
        return {term: _split(term, table) for term in self.coefficients}

    def reads(self, table: Container[str]) -> list[str]:
        """The columns that the model needs, given those that the table has."""
        if self.published:
            optional = {item.name for item in PUBLISHED[self.published].inputs if item.optional}
            return [
                source
                for name, source in self.input_columns.items()
                if name not in optional or name in self.columns or source in table
            ]
        named = (self.risk, self.score, *(name for name, _ in self.terms(table).values()))
        return list(dict.fromkeys(name for name in named if name))


def _split(term: str, table: Container[str]) -> tuple[str, str | None]:
    """A column's own name may hold "=", as in REDCap's `History (choice=Diabetes)`."""
    cuts = [place for place, sign in enumerate(term) if sign == "="]
    if term in table or not cuts:
        return term, None
    cut = next((place for place in reversed(cuts) if term[:place].strip() in table), cuts[0])
    return term[:cut].strip(), term[cut + 1 :].strip()
