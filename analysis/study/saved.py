"""The saved model: one JSON file that gives the same risks under any library versions."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from pydantic import ValidationError

from analysis.columns import column, normalise
from analysis.models.encoding import CLIP, finite_numbers
from analysis.models.formula import Combination, PlainData
from analysis.models.frozen import parts as frozen
from analysis.study.fitting.given import Given
from analysis.study.fitting.sources import Learned, predictor_table, risk_table
from analysis.study.patients.labels import with_blanks

if TYPE_CHECKING:
    from analysis.study.result import Result

FILE_NAME = "model.json"
FORMAT_VERSION = 1


class SavedLearner(PlainData):
    """A learner as plain data; see `analysis.models.frozen.parts`."""

    columns: dict[str, str]
    learner: dict[str, Any]

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """Risks for rows with the cohort's columns."""
        return frozen.predict(self.learner, predictor_table(frame, self.columns))

    def unusual(self, frame: pd.DataFrame) -> dict[str, int]:
        """How many numbers in each column lie far from those that the learner was fitted on."""
        encoding, counts = self.learner["encoding"], {}
        for feature in encoding["features"]:
            if "level" in feature:
                continue
            name, centre, scale = feature["column"], feature["centre"], feature["scale"]
            steps = (finite_numbers(column(frame, self.columns[name])) - centre) / scale
            # A column of two codes, such as 0 and 1, is centred on one and scaled to the other.
            is_coded = scale == 1 and encoding["columns"][name]["fill"] in (centre, centre + 1)
            far = (steps < 0) | (steps > 1) if is_coded else np.abs(steps) > CLIP
            counts[self.columns[name]] = int(far.sum())
        return counts


class SavedModel(PlainData):
    """A recommended model, with all that it needs to give a new patient's risk."""

    format: Literal["riskbook model"] = "riskbook model"
    format_version: int = FORMAT_VERSION
    name: str
    horizon: float | None = None
    missing_codes: dict[str, list[str]] = {}
    combination: Combination
    published: dict[str, Given] = {}
    learners: dict[str, SavedLearner] = {}

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """Risks, blank for anyone to whom a published model in it does not apply."""
        frame = with_blanks(frame, self.missing_codes)
        for model in self.published.values():
            model.refuse_unseen(frame)
        return self.combination.apply(risk_table({**self.published, **self.learners}, frame))

    def imputed(self, frame: pd.DataFrame) -> dict[str, int]:
        """How many blanks `predict` fills in each column."""
        frame = with_blanks(frame, self.missing_codes)
        found = [model.blanks(frame).sum().to_dict() for model in self.published.values()]
        for saved in self.learners.values():
            filled = frozen.imputed_counts(saved.learner, predictor_table(frame, saved.columns))
            found.append({saved.columns[name]: count for name, count in filled.items()})
        return _by_column(found)

    def unusual(self, frame: pd.DataFrame) -> dict[str, int]:
        """How many numbers in each column may be in other units or codes than the learners know."""
        frame = with_blanks(frame, self.missing_codes)
        return _by_column([saved.unusual(frame) for saved in self.learners.values()])

    def ineligible(self, frame: pd.DataFrame) -> dict[str, int]:
        """How many rows get no risk, by reason."""
        frame = with_blanks(frame, self.missing_codes)
        return {
            f"{key}: {reason}": int(count)
            for key, model in self.published.items()
            for reason, count in model.ineligible(frame).value_counts().items()
        }

    def describe(self) -> pd.DataFrame:
        """Each member's weight, and the intercept and slope applied to it first, if any."""
        rows = []
        for name in self.combination.needed:
            mapping = self.published[name].mapping if name in self.published else None
            step = self.combination.updates.get(name, mapping)
            rows.append(
                {
                    "member": name,
                    "weight": self.combination.members[name],
                    "intercept": step.intercept if step else np.nan,
                    "slope": step.slope if step else np.nan,
                }
            )
        return pd.DataFrame(rows, columns=["member", "weight", "intercept", "slope"])


def _by_column(found: list[dict[str, int]]) -> dict[str, int]:
    counts = {normalise(name): (name, int(n)) for one in found for name, n in one.items() if n}
    return dict(counts.values())


def to_saved(result: "Result", name: str | None = None) -> SavedModel:
    """One of a study's candidates as plain data; by default, the recommended one."""
    name = name or result.recommended
    candidate = result.models[name]
    sources = candidate.sources.items()
    return SavedModel(
        name=name,
        horizon=result.study.outcome.horizon,
        missing_codes=result.study.missing_codes,
        combination=candidate.combination,
        published={key: source for key, source in sources if isinstance(source, Given)},
        learners={
            key: SavedLearner(columns=source.columns, learner=source.learner.export())
            for key, source in sources
            if isinstance(source, Learned)
        },
    )


def save_model(result: "Result", directory: str | Path, name: str | None = None) -> None:
    """Write `to_saved`'s result to `directory/model.json`."""
    directory = Path(directory)
    directory.mkdir(parents=True, exist_ok=True)
    (directory / FILE_NAME).write_text(to_saved(result, name).model_dump_json(), encoding="utf-8")


def load_model(directory: str | Path) -> SavedModel:
    """Read a model that `riskbook report` saved.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> import pandas as pd
    >>> from analysis import run_study
    >>> from analysis.resources import DATA
    >>> from analysis.study.saved import save_model
    >>> from analysis.study.file.spec import load_study
    >>> study = load_study(DATA / "example" / "study.yml")
    >>> result = run_study(study.model_copy(update={"predictors": {}}))
    >>> with TemporaryDirectory() as folder:
    ...     save_model(result, folder, "registry")
    ...     model = load_model(folder)
    >>> model.predict(pd.DataFrame({"registry_risk": [0.1]})).round(3).tolist()
    [0.1]
    """
    path = Path(directory) / FILE_NAME if Path(directory).is_dir() else Path(directory)
    if not path.is_file():
        raise ValueError(f"There is no saved model at {directory}. Give a report's `model` folder.")
    try:
        content = json.loads(path.read_bytes())
        version = content["format_version"]
        if version <= FORMAT_VERSION:
            return SavedModel.model_validate(content)
    except (ValidationError, ValueError, KeyError, TypeError):
        raise ValueError(f"{path} is damaged, or is not a riskbook model.") from None
    raise ValueError(f"{path} has format {version}, which needs a later release of riskbook.")
