"""How far apart two samples are, and how likely that is if they come from one distribution.

Where two tests look at one thing, the lesser of their p-values is doubled, so that together they
raise no more false alarms than one would.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from descodec.statistics.significance import chi_squared_tail, fisher_tail, kolmogorov_tail
from descodec.statistics.sketches import Floats, NumberSketch

_LEAST_EXPECTED = 5  # In a cell of a table, for the chi-squared approximation to hold.
_SUSPECTS = 5  # The categories that look furthest off, which get an exact test each.


class Distance(NamedTuple):
    """`size` is from 0 to 1."""

    name: str
    size: float
    p_value: float


def between_numbers(a: NumberSketch, b: NumberSketch, size_a: float, size_b: float) -> Distance:
    """The greatest gap between two distribution functions. The sizes are the samples' effective.

    The usual test of that gap is blunt at the tails, where a rare label lies. So numbers that take
    few values are tested as categories too.
    """
    limits = np.union1d(a.weighted()[0], b.weighted()[0])
    shares = a.share_up_to(limits), b.share_up_to(limits)
    gap = float(np.abs(shares[0] - shares[1]).max())
    p_value = kolmogorov_tail(max(gap - a.error - b.error, 0), size_a, size_b)
    if a.exact is not None and b.exact is not None:
        as_categories = total_variation(np.diff(shares, prepend=0), size_a, size_b)
        p_value = 2 * min(p_value, as_categories.p_value)
    return Distance("Kolmogorov-Smirnov", gap, min(p_value, 1))


def between_orders(
    a: Sequence[bytes], b: Sequence[bytes], size_a: float, size_b: float
) -> Distance:
    """As `between_numbers`, for samples of strings in the order of their bytes.

    Strings that are all different give no category a second member, and only this can tell them.
    """
    ranks = {value: rank for rank, value in enumerate(sorted({*a, *b}))}
    old, new = (
        np.bincount([ranks[value] for value in side], minlength=len(ranks)).cumsum() / len(side)
        for side in (a, b)
    )
    gap = float(np.abs(old - new).max())
    p_value = kolmogorov_tail(gap, min(size_a, len(a)), min(size_b, len(b)))
    return Distance("Kolmogorov-Smirnov", gap, p_value)


def between_shares(share_a: float, size_a: float, share_b: float, size_b: float) -> float:
    """The p-value of Fisher's exact test of one category against the rest, in either direction."""
    whole_a, whole_b = max(round(size_a), 1), max(round(size_b), 1)
    a = min(round(share_a * size_a), whole_a), whole_a
    b = min(round(share_b * size_b), whole_b), whole_b
    return 2 * (fisher_tail(*a, *b) if share_a > share_b else fisher_tail(*b, *a))


def total_variation(samples: ArrayLike, size_a: float, size_b: float) -> Distance:
    """The share of one sample that would have to change category to give the other.

    Each sample is a row of counts. Two tests give the p-value: one of all categories together, for
    many small changes, and one of each against the rest, for a change in a rare one.
    """
    seen = np.array(samples, np.float64)
    shares = (seen / seen.sum(axis=1, keepdims=True))[:, seen.any(axis=0)]
    counts = shares * np.array([[size_a], [size_b]])
    p_value = each_category(counts)
    if counts.shape[1] > 2:
        p_value = 2 * min(p_value, all_categories(counts))
    size = float(np.abs(shares[0] - shares[1]).sum() / 2)
    return Distance("total variation", size, min(p_value, 1))


def each_category(counts: Floats) -> float:
    """Fisher's exact test of each category against the rest, with Bonferroni's correction."""
    sizes = counts.sum(axis=1)
    old, new = counts[0] / sizes[0], counts[1] / sizes[1]
    pooled = counts.sum(axis=0) / sizes.sum()
    spreads = np.sqrt(pooled * (1 - pooled)) + 1e-300
    suspects = np.argsort(-np.abs(old - new) / spreads)[:_SUSPECTS]
    least = min(between_shares(old[each], sizes[0], new[each], sizes[1]) for each in suspects)
    tested = 1 if counts.shape[1] == 2 else counts.shape[1]  # With two, each is the other's rest.
    return min(tested * least, 1.0)


def all_categories(counts: Floats) -> float:
    """Pearson's test, with the rare categories pooled.

    The G statistic would not do: at counts of 5 to 10 each category adds a little too much to it,
    and over thousands of them that passes for a change. Pearson's has the right mean. Its variance
    is too large only if one sample is much the smaller, and Satterthwaite's scaling mends that.
    """
    share_a = counts[0].sum() / counts.sum()
    least_total = _LEAST_EXPECTED / min(share_a, 1 - share_a)
    is_rare = counts.sum(axis=0) < least_total
    table, pooled = counts[:, ~is_rare], counts[:, is_rare].sum(axis=1, keepdims=True)
    if pooled.sum() >= least_total:
        table = np.hstack([table, pooled])
    totals, freedom = table.sum(axis=0), table.shape[1] - 1
    if freedom < 1 or not table.sum(axis=1).all():
        return 1.0
    share_a = table[0].sum() / table.sum()
    spread = share_a * (1 - share_a)
    statistic = ((table[0] - totals * share_a) ** 2 / (totals * spread)).sum()
    excess = max((1 / spread - 6) * (1 / totals).sum(), 0)  # Over the usual variance.
    scale = 1 + excess / (2 * freedom)
    return chi_squared_tail(float(statistic / scale), float(freedom / scale))
