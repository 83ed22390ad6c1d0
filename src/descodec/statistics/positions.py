"""Lists of one length, compared position by position.

Pooled together, the values of a one-hot label are the same whichever class each record has. So a
sample of whole lists is kept, and each position is tested as a column of its own.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from descodec.statistics.significance import fisher_tail, kolmogorov_tail
from descodec.statistics.sketches import SEED

MOST_POSITIONS = 1_024
_ROWS = 2_048  # Between two such samples, a gap of 0.1 at one of a thousand positions shows.


class Positions:
    """A sample of a column's lists, for as long as all hold numbers and have one length."""

    def __init__(self) -> None:
        self.rows: NDArray[np.float64] | None = None
        self.lows: Any = None  # Arrays, with the least and the greatest number at each position.
        self.highs: Any = None
        self._is_possible = True
        self._draws = np.empty(0)  # Each list draws a number, and the sample has the least.
        self._random = np.random.default_rng(SEED)

    def add(self, lengths: NDArray[Any], numbers: NDArray[Any]) -> None:
        """Takes the length of each list, and all of their elements end to end."""
        if not (self._is_possible and len(lengths)):
            return
        length = int(lengths[0]) if self.rows is None else self.rows.shape[1]
        if not 1 < length <= MOST_POSITIONS or (lengths != length).any():
            self.rows, self._is_possible = None, False
            return
        table = numbers.reshape(-1, length)
        lows, highs = table.min(axis=0), table.max(axis=0)
        self.lows = lows if self.lows is None else np.minimum(self.lows, lows)
        self.highs = highs if self.highs is None else np.maximum(self.highs, highs)
        draws = np.append(self._draws, self._random.random(len(lengths)))
        kept = np.sort(np.argsort(draws)[:_ROWS])
        old = len(self._draws)
        new = table[kept[kept >= old] - old].astype(np.float64)
        self.rows = new if self.rows is None else np.vstack([self.rows[kept[kept < old]], new])
        self._draws = draws[kept]


def is_wider(a: Positions, b: Positions) -> bool:
    """Whether, at some position, B has a number outside A's range there."""
    if a.rows is None or b.rows is None or a.rows.shape[1] != b.rows.shape[1]:
        return False
    return bool(np.any(np.less(b.lows, a.lows)) or np.any(np.greater(b.highs, a.highs)))


class Move(NamedTuple):
    """The position whose distribution has moved furthest."""

    position: int
    gap: float  # Kolmogorov and Smirnov's.
    p_value: float  # That any position moves so far.
    old_mean: float
    new_mean: float


def furthest_move(a: Positions, b: Positions, size_a: float, size_b: float) -> Move | None:
    if a.rows is None or b.rows is None or a.rows.shape[1] != b.rows.shape[1]:
        return None
    old, new = np.sort(a.rows.T), np.sort(b.rows.T)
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
    if a.rows is None or b.rows is None or a.rows.shape[1] != b.rows.shape[1]:
        return None
    with np.errstate(all="ignore"):
        old, new = (np.column_stack([rows, rows.sum(axis=1)]) for rows in (a.rows, b.rows))
    counts = np.maximum((new < old.min(axis=0)).sum(axis=0), (new > old.max(axis=0)).sum(axis=0))
    at = int(np.argmax(counts))
    if not counts[at]:
        return None
    p_value = 2 * len(counts) * fisher_tail(int(counts[at]), len(new), 0, len(old))
    return Escape(at if at < len(counts) - 1 else None, counts[at] / len(new), min(p_value, 1))


def _gap(a: NDArray[np.float64], b: NDArray[np.float64]) -> float:
    both = np.concatenate([a, b])
    old, new = (np.searchsorted(side, both, "right") / len(side) for side in (a, b))
    return float(np.abs(old - new).max())
