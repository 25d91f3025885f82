"""The study file: its keys, and what is wrong with one that cannot be run."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, ValidationError, model_validator

from analysis.columns import normalise, suggestion
from analysis.resources import DEFAULT_SEED
from analysis.scores.catalogue import PUBLISHED
from analysis.study.file.parsing import Probability, Section, Several, explain, keyword, read_yaml

MAX_MODELS = 100
MAX_SETS = 20
MAX_THRESHOLDS = 100

Option = Annotated[int | float | bool | str, Field(union_mode="left_to_right")]
LearnerKey = Annotated[
    Literal["logistic", "neural_network", "random_forest", "svm", "xgboost", "bayesian"],
    BeforeValidator(keyword),
]
BuiltInName = Annotated[str, BeforeValidator(keyword)]
# Chooses a branch by shape, so that an error speaks of the form that the user meant.
BY_SHAPE = Discriminator(lambda given: "many" if isinstance(given, dict | Section) else "one")
ONE, MANY = Tag("one"), Tag("many")


class BuiltInCohort(Section):
    """One of the book's cohorts."""

    cohort: Literal["rotterdam", "rhc", "lung", "cardiac"]


class Outcome(Section):
    """What is predicted. With `time` and `horizon`, follow-up may be censored."""

    column: str
    event: Several[str] = []
    no_event: Several[str] = []
    unknown: Several[str] = []
    time: str | None = None
    horizon: Annotated[float, Field(gt=0)] | None = None

    @model_validator(mode="after")
    def _time_with_horizon(self) -> Self:
        if (self.time is None) != (self.horizon is None):
            raise ValueError("Give both `time` and `horizon`, or neither.")
        return self

    @model_validator(mode="after")
    def _labels_have_one_meaning(self) -> Self:
        if self.no_event and not self.event:
            raise ValueError("`no_event` goes with `event`.")
        if len(self.event) > 1 and not self.no_event:
            raise ValueError("With several labels as `event`, list the others as `no_event`.")
        labels = [normalise(label) for label in (*self.event, *self.no_event, *self.unknown)]
        if twice := [label for label in labels if labels.count(label) > 1]:
            raise ValueError(f"The label {twice[0]!r} is listed twice.")
        return self


class Split(Section):
    """Which rows fit and which judge: by date or year, or by listed groups."""

    column: str
    update_from: str | None = None
    holdout_from: str | None = None
    update: Several[str] = []
    holdout: Several[str] = []

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.holdout_from is None) == (not self.holdout):
            raise ValueError("Give either `holdout_from`, or a list of groups as `holdout`.")
        if (self.update and not self.holdout) or (self.update_from and not self.holdout_from):
            raise ValueError("`update_from` goes with `holdout_from`, and `update` with `holdout`.")
        if both := set(map(normalise, self.update)) & set(map(normalise, self.holdout)):
            raise ValueError(f"The group {min(both)!r} is in both `update` and `holdout`.")
        return self


class Prevalences(Section):
    """Event rates, where the holdout is a case-control sample of another population."""

    update: Probability
    holdout: Probability


class Exclusion(Section):
    """Rows to leave out: those that meet any of the conditions."""

    column: str
    below: float | None = None
    above: float | None = None
    among: Several[str] = Field([], alias="in")
    blank: bool = False

    @model_validator(mode="after")
    def _has_condition(self) -> Self:
        if self.below is None and self.above is None and not self.among and not self.blank:
            raise ValueError("Give `below`, `above`, `in` or `blank`.")
        return self


class PublishedModel(Section):
    """An existing model: a column of risks, a column of points, a built-in, or an equation."""

    risk: str | None = None
    score: str | None = None
    percent: bool | None = None
    published: BuiltInName | None = None
    columns: dict[BuiltInName, str] = {}
    options: dict[BuiltInName, Option] = {}
    extrapolate: bool = False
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


class Study(Section):
    """A study file."""

    title: str = "Risk model study"
    simulated: bool = False
    data: Annotated[Annotated[Path, ONE] | Annotated[BuiltInCohort, MANY], BY_SHAPE]
    outcome: Annotated[
        Outcome,
        BeforeValidator(lambda given: {"column": given} if isinstance(given, str) else given),
    ]
    split: Split | None = None
    models: Annotated[dict[str, PublishedModel], Field(min_length=1, max_length=MAX_MODELS)]
    predictors: Annotated[
        dict[str, Annotated[Several[str], Field(min_length=1)]],
        Field(max_length=MAX_SETS),
        BeforeValidator(lambda given: {"all": given} if isinstance(given, list) else given),
    ] = {}
    learners: Annotated[Several[LearnerKey], Field(min_length=1)] | None = None
    priors: dict[str, BuiltInName] = {}
    thresholds: Annotated[Several[Probability], Field(max_length=MAX_THRESHOLDS)] = []
    prevalence: (
        Annotated[Annotated[Probability, ONE] | Annotated[Prevalences, MANY], BY_SHAPE] | None
    ) = None
    cluster: str | None = None
    subgroups: Several[str] = []
    exclude: dict[str, Exclusion] = {}
    missing: Annotated[
        Annotated[Literal["refuse", "drop"], BeforeValidator(keyword), ONE]
        | Annotated[dict[str, Several[str]], MANY],
        BY_SHAPE,
    ] = "refuse"
    seed: Annotated[int, Field(ge=0, lt=2**32)] = DEFAULT_SEED

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        answers = {normalise(name) for name in (self.outcome.column, self.outcome.time) if name}
        for name, columns in self.predictors.items():
            for column in columns:
                if normalise(column) in answers:
                    raise ValueError(f"predictors.{name}: {column!r} is the outcome.")
            if len(set(map(normalise, columns))) < len(columns):
                raise ValueError(f"predictors.{name}: a column is listed twice.")
        for name, published in self.priors.items():
            if name not in self.predictors:
                hint = suggestion(name, self.predictors)
                raise ValueError(f"priors: there is no set of predictors {name!r}.{hint}")
            if not getattr(PUBLISHED.get(published), "coefficients", None):
                raise ValueError(f"priors.{name}: {published!r} is not a built-in logistic model.")
        if isinstance(self.prevalence, Prevalences) and self.split is None:
            raise ValueError(
                "prevalence: with no `split` there is one population. Give one number."
            )
        return self

    @property
    def missing_codes(self) -> dict[str, list[str]]:
        """The values that stand for a blank, by column."""
        return self.missing if isinstance(self.missing, dict) else {}

    def prior_model(self, variable_set: str) -> PublishedModel | None:
        """The published model on which a set's Bayesian update centres its prior."""
        if variable_set not in self.priors:
            return None
        name = self.priors[variable_set]
        listed = (model for model in self.models.values() if model.published == name)
        return next(listed, PublishedModel(published=name))


def load_study(path: str | Path) -> Study:
    """Read a study file. Its `data` is taken relative to the file."""
    path = Path(path)
    try:
        study = Study.model_validate(read_yaml(path))
    except ValidationError as error:
        raise ValueError(f"{path.name}: {explain(error)}") from None
    if isinstance(study.data, Path):
        return study.model_copy(update={"data": path.parent / study.data.expanduser()})
    return study
