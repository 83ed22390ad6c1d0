"""What always held in one dataset, and the records of another in which it fails.

Three records in 5,000 that lack their label move no distribution, and yet they stop a training run.
No test of chance is needed for them: A never lacked a label. So A's statistics give each column its
`Invariants`, and B's values are held against those as they are read.

An invariant needs enough evidence. A long tail of rare categories is no closed set, and the largest
number of a heavy tail is no bound.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from descodec.statistics.sketches import Categories, NumberSketch

# What held so many times in a row fails in under 1% of the cases, with 95% confidence.
LEAST_CASES = 300

# A set is closed if it is small, and even its rarest value is common: so often, and at least a
# tenth as often as if all were alike. A tail that goes on has a rare value at its end.
_MOST_VALUES = 50
_LEAST_COUNT = 30
_LEAST_EVENNESS = 0.1

_FAR = 10  # Times the range of A's values, for those that have no tail.
_HEAVIEST_TAIL = 300  # The most that the whole range counts as, in ranges of its middle 98%.


class Invariants(NamedTuple):
    """Each is false or None unless it always held."""

    is_present: bool = False
    length: int | None = None
    size: int | None = None  # Of its strings, in bytes.
    lacks_nan: bool = False
    lacks_infinity: bool = False
    values: list[Any] | None = None  # A closed set of numbers, or of strings as bytes.
    bounds: tuple[float, float] | None = None  # Far outside all of its numbers.


class Breach(NamedTuple):
    """How often one invariant has failed, and the first value and record in which it did."""

    times: int
    value: Any
    place: str


def fixed_length(lengths: NumberSketch) -> int | None:
    is_fixed = lengths.count >= LEAST_CASES and lengths.low == lengths.high
    return int(lengths.low) if is_fixed else None


def lack_infinity(numbers: NumberSketch) -> bool:
    has_ends = math.isfinite(numbers.low) and math.isfinite(numbers.high)
    return numbers.count >= LEAST_CASES and has_ends


def closed_set(numbers: NumberSketch, strings: Categories) -> list[Any] | None:
    counts: Mapping[Any, int] | None = numbers.exact
    if strings.count:
        counts = strings.counts if strings.is_exact and not numbers.count else None
    if not counts or len(counts) > _MOST_VALUES or (total := sum(counts.values())) < LEAST_CASES:
        return None
    least = max(_LEAST_COUNT, _LEAST_EVENNESS * total / len(counts))
    return sorted(counts) if min(counts.values()) >= least else None


def far_bounds(numbers: NumberSketch) -> tuple[float, float] | None:
    """The heavier a tail is, the further the next sample may go, so the margin grows with it."""
    span = numbers.high - numbers.low
    if numbers.count < LEAST_CASES or not 0 < span < math.inf:
        return None
    low, high = numbers.quantiles([0.01, 0.99])
    tail = min(span / (high - low), _HEAVIEST_TAIL) if high > low else _HEAVIEST_TAIL
    margin = _FAR * span * tail**3
    counts = [count for _, count in sorted((numbers.exact or {}).items())]
    below = 0 if _ends_abruptly(counts) else margin
    above = 0 if _ends_abruptly(counts[::-1]) else margin
    return numbers.low - below, numbers.high + above


def _ends_abruptly(counts: list[int]) -> bool:
    """Takes the counts of values from one end. A tail thins out, but labels do not."""
    return len(counts) > 1 and counts[0] >= max(_LEAST_COUNT, counts[1] / 2)
