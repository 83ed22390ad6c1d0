"""What always held in one dataset, and the records of another in which it fails.

Three records in 5,000 that lack their label move no distribution, and yet they stop a training run.
No test of chance is needed for them: A never lacked a label. So A's statistics give each column its
`Invariants`, and B's values are held against those as they are read.

An invariant needs enough evidence. A long tail of rare categories is no closed set, and the largest
number of a heavy tail is no bound.
"""

import math
from collections.abc import Mapping
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from descodec.statistics.positions import Positions
from descodec.statistics.sketches import NumberSketch

# What held so many times in a row fails in under 1% of the cases, with 95% confidence.
LEAST_CASES = 300

# A set is closed if it is small, and even its rarest value is common: so often, and at least a
# tenth as often as if all were alike. A tail that goes on has a rare value at its end.
_MOST_VALUES = 50
_LEAST_COUNT = 30
_LEAST_EVENNESS = 0.1
# Or it is closed if a tail that went on would have shown a next value so often. Under one sample in
# a thousand misses such a value.
_LEAST_UNSEEN = 7

# A run of integers ends at a cliff if its last ten come so often. Had it gone on, a value as common
# would have been missed in 3 of 10,000 samples.
_EDGE, _LEAST_EDGE_COUNT = 10, 80

_LEAST_FOR_DENSITY = 2000  # Then the least 1% are 20 numbers, enough to tell a cliff from a tail.
_FAR_FROM_EMPTY = 8  # Where no list or string is shorter, an empty one is no mere short one.

_HEAVIEST_TAIL = 300  # The most that the whole range counts as, in ranges of its middle 98%.


# What a string may spell, with the strictest first.
NUMERALS = {"an integer": r"^[-+]?\d+$", "a number": r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"}


class PositionBounds(NamedTuple):
    """For each position of a column's lists: far outside its numbers, and whether NaN is too."""

    lows: NDArray[np.float64]
    highs: NDArray[np.float64]
    lack_nan: NDArray[np.bool_]


class Invariants(NamedTuple):
    """Each is false or None unless it always held."""

    is_present: bool = False
    length: int | None = None
    longest: int | None = None  # If its lists are cut off at that length.
    stride: int | None = None  # What each length is a multiple of, as with 4 numbers to a box.
    size: int | None = None  # Of its strings, in bytes.
    lacks_empty_lists: bool = False
    lacks_empty_strings: bool = False
    numerals: tuple[str, ...] = ()  # Those of `NUMERALS` that all of its strings spell.
    is_text: bool = False  # Whether its strings are UTF-8.
    lacks_nan: bool = False
    lacks_infinity: bool = False
    values: list[Any] | None = None  # A closed set of numbers, or of strings as bytes.
    bounds: tuple[float, float] | None = None  # Far outside all of its numbers.
    positions: PositionBounds | None = None


class Breach(NamedTuple):
    """How often one invariant has failed, and the first value and record in which it did."""

    times: int
    value: Any
    place: str


def fixed_length(lengths: NumberSketch) -> int | None:
    is_fixed = lengths.count >= LEAST_CASES and lengths.low == lengths.high
    return int(lengths.low) if is_fixed else None


def cut_off_length(lengths: NumberSketch) -> int | None:
    counts = sorted((lengths.exact or {}).items(), reverse=True)
    return int(lengths.high) if lengths.count >= LEAST_CASES and _ends_abruptly(counts) else None


def common_stride(lengths: NumberSketch) -> int | None:
    """Lengths that are fixed have an invariant of their own."""
    filled = {int(length): count for length, count in (lengths.exact or {}).items() if length}
    has_evidence = sum(filled.values()) >= LEAST_CASES and lengths.low < lengths.high
    return stride if has_evidence and (stride := math.gcd(*filled)) > 1 else None


def never_empty(lengths: NumberSketch) -> bool:
    """Lengths that are fixed have an invariant of their own."""
    return lengths.count >= LEAST_CASES and _FAR_FROM_EMPTY <= lengths.low < lengths.high


def lack_infinity(numbers: NumberSketch) -> bool:
    has_ends = math.isfinite(numbers.low) and math.isfinite(numbers.high)
    return numbers.count >= LEAST_CASES and has_ends


def closed_set(counts: Mapping[Any, int] | None) -> list[Any] | None:
    if not counts or len(counts) > _MOST_VALUES or (total := sum(counts.values())) < LEAST_CASES:
        return None
    least = max(_LEAST_COUNT, _LEAST_EVENNESS * total / len(counts))
    rarest, next_rarest, *_ = *sorted(counts.values()), total
    # Had the counts gone on falling at this rate, one more value would have come so often.
    is_cut_off = rarest * rarest / next_rarest >= _LEAST_UNSEEN
    return sorted(counts) if rarest >= least or is_cut_off else None


def far_bounds(numbers: NumberSketch) -> tuple[float, float] | None:
    span = numbers.high - numbers.low
    if numbers.count < LEAST_CASES or not 0 < span < math.inf:
        return None
    margin = _margin(numbers.count, span, *numbers.quantiles([0.01, 0.99]))
    counts = sorted((numbers.exact or {}).items())
    least = numbers.low if _ends_abruptly(counts) else numbers.low - margin
    greatest = numbers.high if _ends_abruptly(counts[::-1]) else numbers.high + margin
    return max(least, 0) if _stays_positive(numbers) else least, greatest


def position_bounds(positions: Positions) -> PositionBounds | None:
    """A wild score is no wild number if the list also holds an income."""
    if positions.count < LEAST_CASES or positions.width < 2:
        return None
    each = zip(positions.rows.T, positions.lows.tolist(), positions.highs.tolist(), strict=True)
    lows, highs = np.array([_bounds_of_sample(*position) for position in each]).T
    # NaN that is rare at some position may come at any. Otherwise it has its own positions.
    is_scattered = np.any((positions.nans > 0) & (positions.nans < _LEAST_COUNT))
    lack_nan = (positions.nans == 0) & ~is_scattered
    return PositionBounds(lows, highs, lack_nan)


def _bounds_of_sample(sample: NDArray[Any], low: float, high: float) -> tuple[float, float]:
    """`low` and `high` are of all that the sample was drawn from. A flag ends at just those."""
    finite, span = sample[np.isfinite(sample)], high - low
    if len(finite) >= LEAST_CASES and low == high and low not in (0, 1):
        return low, high  # Such as the token that starts each text. A flag or a mask may yet flip.
    if len(finite) < LEAST_CASES or not 0 < span < math.inf:
        return -math.inf, math.inf
    values, times = np.unique(finite, return_counts=True)
    counts = dict(zip(values, times, strict=True)) if len(values) <= _MOST_VALUES else None
    if closed_set(counts) and (values[0], values[-1]) == (low, high):
        return low, high
    margin = _margin(len(finite), span, *np.quantile(finite, [0.01, 0.99]).tolist())
    return low - margin, high + margin


def _margin(count: int, span: float, low: float, high: float) -> float:
    """Takes how many some numbers are, their range, and the ends of their middle 98%.

    The heavier a tail is, the further the next sample may go, so the margin grows with it. It also
    grows as the numbers get too few to show a tail.
    """
    tail = min(span / (high - low), _HEAVIEST_TAIL) if high > low else _HEAVIEST_TAIL
    return max(_LEAST_FOR_DENSITY / count, 1) * span * tail**3


def _ends_abruptly(counts: list[tuple[float, int]]) -> bool:
    """Takes values and their counts, from one end. A tail thins out, but labels do not."""
    times = [count for _, count in counts[: 2 * _EDGE]]
    if len(times) > 1 and times[0] >= max(_LEAST_COUNT, times[1] / 2):
        return True
    if len(times) < 2 * _EDGE or not all(isinstance(value, int) for value, _ in counts):
        return False
    has_no_gap = abs(counts[len(times) - 1][0] - counts[0][0]) == len(times) - 1
    is_level = fmean(times[:3]) >= fmean(times[3:]) / 2  # Three, for one count varies too much.
    return has_no_gap and is_level and sum(times[:_EDGE]) >= _LEAST_EDGE_COUNT


def _stays_positive(numbers: NumberSketch) -> bool:
    """Whether none is negative, and the least 1% lie about as densely as the next 9%, as ids do."""
    if numbers.low < 0 or numbers.count < _LEAST_FOR_DENSITY:
        return False
    first, tenth = numbers.quantiles([0.01, 0.1])
    return first < tenth and first - numbers.low <= 3 * (tenth - first) / 9
