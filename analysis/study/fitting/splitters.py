"""Which rows fit, and which rows judge."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from analysis.study.fitting.folds import make_folds
from analysis.target import Target

Blocks = frozenset[int]
HELD_OUT = -1


@dataclass(frozen=True)
class Splitter(ABC):
    """The rounds of a validation. Each fits and chooses afresh, without the rows that judge it.

    Every row outside the training period is in one of the numbered `blocks`. A fit is named by the
    blocks that it leaves out, so one that several rounds or folds need is made once.
    """

    blocks: np.ndarray
    # What the study's own models, which are saved, leave out.
    final: ClassVar[Blocks] = frozenset()

    @abstractmethod
    def rounds(self) -> Iterator[tuple[Blocks, Blocks]]:
        """For each round, the blocks that it leaves out, and those of them that judge it."""

    @property
    def folds(self) -> list[Blocks]:
        """The blocks of each fold of the cross-validation that ranks the candidates."""
        return [frozenset({number}) for number in range(self.blocks.max() + 1)]

    def inner(self, left_out: Blocks) -> list[Blocks]:
        """What remains of the folds."""
        return [fold - left_out for fold in self.folds if fold - left_out]

    @cached_property
    def fits(self) -> dict[Blocks, Blocks]:
        """Every fit that is needed, and the blocks that it must predict."""
        fits: dict[Blocks, Blocks] = {}
        for left_out, judged in ((self.final, frozenset[int]()), *self.rounds()):
            for blocks in (judged, *self.inner(left_out)):
                fits[left_out | blocks] = blocks.union(fits.get(left_out | blocks, ()))
        return fits

    @property
    def judged(self) -> Blocks:
        """The blocks that judge any round."""
        return frozenset(block for _, judged in self.rounds() for block in judged)

    def rows(self, blocks: Blocks) -> np.ndarray:
        """Which rows are in these blocks."""
        return np.isin(self.blocks, list(blocks))


class Holdout(Splitter):
    """The held-out rows judge the study's own models."""

    final = frozenset({HELD_OUT})

    def rounds(self) -> Iterator[tuple[Blocks, Blocks]]:
        yield self.final, self.final


class CrossFit(Splitter):
    """Each fold judges in turn, and the others serve as its inner folds."""

    def rounds(self) -> Iterator[tuple[Blocks, Blocks]]:
        return ((fold, fold) for fold in self.folds)


def make_splitter(target: Target, held_out: np.ndarray, seed: int) -> Splitter:
    """The splitter for the rows outside the training period. No held-out row affects the folds."""
    blocks = np.full(len(target), HELD_OUT)
    blocks[~held_out] = make_folds(target.take(~held_out), seed)
    return Holdout(blocks) if held_out.any() else CrossFit(blocks)
