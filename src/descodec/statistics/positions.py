"""Lists of numbers, compared position by position.

Pooled together, the values of a one-hot label are the same whichever class each record has. So a
sample of lists is kept, and each position is tested as a column of its own. Lists of several
lengths, such as the corners of some boxes, are cut to the shortest that is not empty.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from descodec.statistics.significance import fisher_tail, kolmogorov_tail
from descodec.statistics.sketches import SEED

MOST_POSITIONS = 1_024
# Between two of the least samples, a gap of 0.1 at one of a thousand positions shows. Shorter lists
# take less room, so more of them are kept.
_LEAST_ROWS, _MOST_ROWS = 2_048, 16_384
_SAMPLED_NUMBERS = 1 << 18


class Positions:
    """What a column's lists have at each of the positions that they all reach."""

    def __init__(self) -> None:
        self.width = MOST_POSITIONS  # It shrinks as shorter lists come.
        self.count = 0
        self.rows = np.empty((0, self.width))  # The sample.
        # These are of all lists. They take no memory until one comes, for columns may be many.
        self.lows: NDArray[Any] = np.broadcast_to(np.inf, self.width)
        self.highs: NDArray[Any] = np.broadcast_to(-np.inf, self.width)
        self.nans: NDArray[Any] = np.broadcast_to(0, self.width)
        self.zeros: NDArray[Any] = np.broadcast_to(0, self.width)
        self._room = 0  # For lists in the sample. The first that come settle it.
        self._draws = np.empty(0)  # Each list draws a number, and the sample has the least.
        self._random = np.random.default_rng(SEED)

    def add(self, lengths: NDArray[Any], numbers: NDArray[Any]) -> None:
        """Takes the length of each list, and all of their elements end to end."""
        self._narrow(int(lengths[lengths > 0].min(initial=self.width)))
        if self.width < 2 or not len(numbers):
            return
        table = starts_of(lengths, numbers, self.width)
        self.count += len(table)
        self.lows = np.fmin(self.lows, np.fmin.reduce(table))
        self.highs = np.fmax(self.highs, np.fmax.reduce(table))
        self.nans = self.nans + np.isnan(table).sum(axis=0)
        self.zeros = self.zeros + (table == 0).sum(axis=0)
        draws = np.append(self._draws, self._random.random(len(table)))
        self._room = self._room or min(max(_SAMPLED_NUMBERS // self.width, _LEAST_ROWS), _MOST_ROWS)
        kept = np.sort(np.argsort(draws)[: self._room])
        old = len(self._draws)
        self.rows = np.vstack([self.rows[kept[kept < old]], table[kept[kept >= old] - old]])
        self._draws = draws[kept]

    def _narrow(self, width: int) -> None:
        self.width, self.rows = width, self.rows[:, :width]
        self.lows, self.highs = self.lows[:width], self.highs[:width]
        self.nans, self.zeros = self.nans[:width], self.zeros[:width]


def starts_of(lengths: NDArray[Any], numbers: NDArray[Any], width: int) -> NDArray[Any]:
    """A row with the first elements of each list that has `width` of them."""
    if (lengths == width).all():
        return numbers.reshape(-1, width)
    starts = (np.cumsum(lengths) - lengths)[lengths >= width]
    table: NDArray[Any] = numbers[starts[:, np.newaxis] + np.arange(width)]
    return table


def _shared_width(a: Positions, b: Positions) -> int:
    """Zero if they cannot be compared. One position alone is no more than its column."""
    width = min(a.width, b.width)
    return width if a.count and b.count and width > 1 else 0


def is_wider(a: Positions, b: Positions) -> bool:
    """Whether, at some position, B has a number outside A's range there."""
    width = _shared_width(a, b)
    return bool(np.any((b.lows[:width] < a.lows[:width]) | (b.highs[:width] > a.highs[:width])))


def leaves_a_constant(a: Positions, b: Positions) -> bool:
    """Whether B has another number at a position where A always has the same."""
    width = _shared_width(a, b)
    lows, highs = a.lows[:width], a.highs[:width]
    return bool(np.any((lows == highs) & ((b.lows[:width] < lows) | (b.highs[:width] > highs))))


def has_a_new_nan(a: Positions, b: Positions) -> bool:
    width = _shared_width(a, b)
    return bool(np.any((b.nans[:width] > 0) & (a.nans[:width] == 0)))


def zero_shares(a: Positions, b: Positions) -> dict[int, tuple[float, float]]:
    """For each position, the share of A's lists and of B's that have a zero there."""
    old, new = (side.zeros[: _shared_width(a, b)] / max(side.count, 1) for side in (a, b))
    return dict(enumerate(zip(old.tolist(), new.tolist(), strict=True)))


class Move(NamedTuple):
    """The position whose distribution has moved furthest."""

    position: int
    gap: float  # Kolmogorov and Smirnov's.
    p_value: float  # That any position moves so far.
    old_mean: float
    new_mean: float


def furthest_move(a: Positions, b: Positions, size_a: float, size_b: float) -> Move | None:
    if not (width := _shared_width(a, b)):
        return None
    old, new = np.sort(a.rows.T[:width]), np.sort(b.rows.T[:width])
    gaps = list(map(_gap, old, new))
    at = int(np.argmax(gaps))
    p_value = kolmogorov_tail(gaps[at], min(size_a, len(a.rows)), min(size_b, len(b.rows)))
    with np.errstate(all="ignore"):
        means = float(old[at].mean()), float(new[at].mean())
    return Move(at, gaps[at], min(p_value * len(gaps), 1), *means)


class Escape(NamedTuple):
    """The position at which the most of B's lists go outside the range that A's have there."""

    position: int | None  # None stands for the sum of a list, which is 1 for a one-hot label.
    share: float
    p_value: float  # That so many do at any position.


def furthest_escape(a: Positions, b: Positions) -> Escape | None:
    """A few wild values at one position move it little, and the pooled range may hide them."""
    if not (width := _shared_width(a, b)):
        return None
    with np.errstate(all="ignore"):
        samples = a.rows[:, :width], b.rows[:, :width]
        old, new = (np.column_stack([rows, rows.sum(axis=1)]) for rows in samples)
    lows, highs = np.fmin.reduce(old), np.fmax.reduce(old)
    counts = np.maximum((new < lows).sum(axis=0), (new > highs).sum(axis=0))
    at = int(np.argmax(counts))
    if not counts[at]:
        return None
    p_value = 2 * len(counts) * fisher_tail(int(counts[at]), len(new), 0, len(old))
    return Escape(at if at < len(counts) - 1 else None, counts[at] / len(new), min(p_value, 1))


def _gap(a: NDArray[np.float64], b: NDArray[np.float64]) -> float:
    both = np.concatenate([a, b])
    old, new = (np.searchsorted(side, both, "right") / len(side) for side in (a, b))
    return float(np.abs(old - new).max())
