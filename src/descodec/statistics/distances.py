"""How far apart two samples are, and how likely that is if they come from one distribution."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from descodec.statistics.sketches import Floats, NumberSketch

_LEAST_EXPECTED = 5  # In a cell of a table, for the chi-squared approximation to hold.


class Distance(NamedTuple):
    """`size` is from 0 to 1. `chance` is the p-value."""

    name: str
    size: float
    chance: float


def between_numbers(a: NumberSketch, b: NumberSketch, size_a: float, size_b: float) -> Distance:
    """The greatest gap between two distribution functions. The sizes are the samples' effective.

    The usual test of that gap is blunt at the tails, where a rare label lies. So numbers that take
    few values are tested as categories too.
    """
    limits = np.union1d(a.weighted()[0], b.weighted()[0])
    shares = a.share_up_to(limits), b.share_up_to(limits)
    gap = float(np.abs(shares[0] - shares[1]).max())
    sure = max(gap - a.error - b.error, 0)
    chance = 2 * math.exp(-2 * sure**2 * size_a * size_b / (size_a + size_b))
    if a.exact is not None and b.exact is not None:
        chance = 2 * min(chance, total_variation(np.diff(shares, prepend=0), size_a, size_b).chance)
    return Distance("Kolmogorov-Smirnov", gap, min(chance, 1))


def total_variation(samples: ArrayLike, size_a: float, size_b: float) -> Distance:
    """The share of one sample that would have to change category to give the other.

    Each sample is a row of counts. Two G-tests give the chance: one of all categories together,
    for many small changes, and one of each against the rest, for a change in a rare one.
    """
    seen = np.array(samples, np.float64)
    shares = (seen / seen.sum(axis=1, keepdims=True))[:, seen.any(axis=0)]
    sizes = np.array([[size_a], [size_b]])
    counts = shares * sizes
    expected = sizes * counts.sum(axis=0) / sizes.sum()
    alone = _g(counts, expected) + _g(sizes - counts, sizes - expected)
    chance = len(alone) * _chi_squared_tail(alone.max(), 1)
    is_rare = expected.min(axis=0) < _LEAST_EXPECTED
    if (common := int((~is_rare).sum())) > 1:
        pooled = _g(counts[:, is_rare].sum(axis=1), expected[:, is_rare].sum(axis=1))
        together = _g(counts, expected)[~is_rare].sum() + pooled
        chance = 2 * min(chance, _chi_squared_tail(float(together), common))
    size = float(np.abs(shares[0] - shares[1]).sum() / 2)
    return Distance("total variation", size, min(chance, 1))


def _g(counts: Floats, expected: Floats) -> Floats:
    """Each category's part of the G statistic. The first axis is that of the two samples."""
    seen = (counts > 0) & (expected > 0)
    ratios = np.divide(counts, expected, out=np.ones_like(counts), where=seen)
    parts: Floats = 2 * (counts * np.log(ratios)).sum(axis=0)
    return parts


def _chi_squared_tail(value: float, freedom: int) -> float:
    """Wilson and Hilferty's approximation, which errs on the high side far out."""
    variance = 2 / (9 * freedom)
    score = (math.cbrt(value / freedom) - 1 + variance) / math.sqrt(variance)
    return math.erfc(score / math.sqrt(2)) / 2
