"""Drawing resamples the way the patients were sampled."""

from collections.abc import Iterator

import numpy as np

from analysis.inference.bootstrap.kernel import count_draws
from analysis.inference.bootstrap.lanes import LANES, aligned_zeros
from analysis.inputs import Sample, whole_number
from analysis.target import at_prevalence

# A multinomial shares the draws among pools of units. A pool's counts fit in the processor's
# cache, and its size is a power of two, so that plain random bits pick a unit without bias.
_POOL = 512
_CELLS_AT_ONCE = 2**22


class Resampler:
    """Resamples of patients, of cases and controls apart, or of whole centres.

    In lane `j` of a block, patient `i` has weight `block[unit[i], j] * weights[i]`. Censoring
    and case-control weights are worked out afresh in each resample in which they could change.
    """

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        rows = np.arange(len(sample.y), dtype=np.uint32)
        self._drawn_unit = rows
        self._strata = [len(rows)]
        if sample.cluster is not None:
            self._drawn_unit = sample.cluster.astype(np.uint32)
            self._strata = [int(sample.cluster.max()) + 1]
        elif sample.prevalence is not None:
            self._drawn_unit = rows.copy()
            self._drawn_unit[np.argsort(sample.y, kind="stable")] = rows
            self._strata = np.bincount(sample.y).tolist()
        self._reweights = sample.follow_up is not None or (
            sample.prevalence is not None
            and (sample.cluster is not None or sample.is_weighted_within_class)
        )
        self.unit = rows if self._reweights else self._drawn_unit
        self.weights = np.ones(len(rows)) if self._reweights else sample.row_weights
        # Fresh memory for every block would cost a large cohort more than drawing it does.
        self._counts = aligned_zeros(sum(self._strata), np.uint8)
        self._block = aligned_zeros(len(rows), np.float64) if self._reweights else self._counts

    def block(self, seed: int, number: int) -> np.ndarray:
        """Resamples `number * LANES` onwards, one in each column. The next call overwrites them."""
        bits = np.random.SFC64([seed, number])
        generator = np.random.Generator(bits)
        counts, start = self._counts, 0
        counts.fill(0)
        for size in self._strata:
            pools = _pools(size)
            totals = generator.multinomial(size, pools / size, size=LANES).T.copy()
            words = totals.sum(axis=1) // 4 + 1
            for pool, total, count in zip(pools.tolist(), totals, words.tolist(), strict=True):
                draws = bits.random_raw(count).view(np.uint16)
                count_draws(counts[start : start + pool], draws, total)
                start += pool
        return self._reweighted(counts) if self._reweights else counts

    def patient_weights(self, block: np.ndarray, lane: int) -> np.ndarray:
        """Every patient's weight in one resample."""
        return block[self.unit, lane] * self.weights

    def _reweighted(self, counts: np.ndarray) -> np.ndarray:
        sample, block = self.sample, self._block
        step = max(1, _CELLS_AT_ONCE // len(block))
        for start in range(0, LANES, step):
            weights = counts[self._drawn_unit, start : start + step]
            if sample.follow_up is None:
                weights = weights * sample.row_weights[:, None]
            else:
                weights = sample.follow_up.weights(weights)
            if sample.prevalence is not None:
                weights = at_prevalence(sample.y, sample.prevalence, weights)
            block[:, start : start + step] = weights
        return block


def _pools(size: int) -> np.ndarray:
    """Powers of two that add up to `size`."""
    full, rest = divmod(size, _POOL)
    return np.array(
        [_POOL] * full + [1 << bit for bit in range(rest.bit_length()) if rest >> bit & 1]
    )


def check_resampling(sample: Sample, n_boot: int, seed: int) -> None:
    """Refuse a bootstrap that cannot be drawn."""
    whole_number(n_boot, "n_boot")
    whole_number(seed, "seed")
    if n_boot and sample.cluster is not None and not sample.cluster.any():
        raise ValueError("Every patient is from one centre, so centres cannot be resampled.")


def resampled_weights(sample: Sample, n_boot: int, seed: int) -> Iterator[np.ndarray]:
    """Each resample that `evaluate`, `compare` and `replicates` use, as patient weights.

    Examples
    --------
    >>> from analysis.inputs import check
    >>> sample = check([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4])
    >>> resamples = resampled_weights(sample, n_boot=2, seed=1)
    >>> [float(weights.sum()) for weights in resamples]
    [4.0, 4.0]
    """
    check_resampling(sample, n_boot, seed)
    resampler = Resampler(sample)
    for start in range(0, n_boot, LANES):
        block = resampler.block(seed, start // LANES)
        for lane in range(min(LANES, n_boot - start)):
            yield resampler.patient_weights(block, lane)
