"""The study file's `split`."""

from typing import Self

from pydantic import model_validator

from analysis.columns import normalise
from analysis.study.file.parsing import Codes, Section


class Split(Section):
    """Which rows fit and which judge: by date or year, or by listed groups."""

    column: str
    update_from: str | None = None
    holdout_from: str | None = None
    update: Codes = []
    holdout: Codes = []

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.holdout_from is None) == (not self.holdout):
            raise ValueError("Give either `holdout_from`, or a list of groups as `holdout`.")
        if (self.update and not self.holdout) or (self.update_from and not self.holdout_from):
            raise ValueError("`update_from` goes with `holdout_from`, and `update` with `holdout`.")
        if both := set(map(normalise, self.update)) & set(map(normalise, self.holdout)):
            raise ValueError(f"The group {min(both)!r} is in both `update` and `holdout`.")
        return self
