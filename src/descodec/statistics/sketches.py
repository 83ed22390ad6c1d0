"""How any number of numbers or of strings is distributed, in bounded memory."""

import math
import random
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Up to this many different values are counted exactly.
MAX_NUMBERS = 1_024
MAX_STRINGS = 2_048

# Samples are the same in each run. A seed that people choose, such as 0, may have made the data
# too, and a sample would then pick its values by their size.
SEED = 0x5EED_DE5C_0DEC

LEVEL_SIZE = 4_096
_BUCKETS = 1_024
_SAMPLE = 1_024  # Strings. Between two such samples, a gap of 0.1 in their order shows.
LONG_STRING = 100  # A longer string is known by this many of its bytes, and a checksum of it all.


class NumberSketch:
    """`count`, `low`, `high` and `mean` are exact. The mean leaves out infinities.

    The rest comes from a sketch, as in Karnin, Lang and Liberty's: a value at level `n` stands for
    `2**n` values, and a level that is full sends every other one of its values up.
    """

    def __init__(self) -> None:
        self.count = 0
        self.low, self.high = math.inf, -math.inf
        self.mean = 0.0
        self.exact: Counter[float] | None = Counter()
        self._finite = 0
        self._levels: dict[int, Floats] = {}
        self._variance = 0.0  # Of the error in any rank.
        self._random = random.Random(0)

    def add(self, values: NDArray[Any]) -> None:
        """Takes any numbers but NaN."""
        if not len(values):
            return
        values = np.sort(values)
        self.count += len(values)
        self.low, self.high = min(self.low, values[0].item()), max(self.high, values[-1].item())
        self._count_exactly(values)
        floats = values.astype(np.float64)
        self._average(floats if np.isfinite(floats[[0, -1]]).all() else floats[np.isfinite(floats)])
        self._sketch(floats)

    def _count_exactly(self, values: NDArray[Any]) -> None:
        if self.exact is None:
            return
        starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))[: MAX_NUMBERS + 1]
        counts = np.diff(starts, append=len(values))
        self.exact.update(dict(zip(values[starts].tolist(), counts.tolist(), strict=True)))
        if len(self.exact) > MAX_NUMBERS:
            self.exact = None

    def _average(self, values: Floats) -> None:
        if len(values):
            self._finite += len(values)
            self.mean *= 1 - len(values) / self._finite
            self.mean += float((values / self._finite).sum())  # The plain sum could overflow.

    def _sketch(self, values: Floats) -> None:
        level = 0
        while True:
            values = np.concatenate([self._levels.get(level, values[:0]), values])
            if len(values) <= LEVEL_SIZE:
                self._levels[level] = values
                return
            values.sort(kind="stable")  # This merges the sorted runs.
            odd = len(values) % 2
            self._levels[level] = values[:odd].copy()
            values = values[odd + self._random.getrandbits(1) :: 2]
            self._variance += 4**level
            level += 1

    @property
    def error(self) -> float:
        """How far off a share may be: four standard deviations."""
        return 0.0 if self.exact is not None else float(4 * self._variance**0.5 / self.count)

    def weighted(self) -> tuple[Floats, Floats]:
        """Different values in order, and how many each stands for."""
        if self.exact is not None:
            values = np.array(list(self.exact), np.float64)
            weights = np.array(list(self.exact.values()), np.float64)
        else:
            values = np.concatenate(list(self._levels.values()))
            weights = np.concatenate([np.full(len(v), 2.0**n) for n, v in self._levels.items()])
        distinct, places = np.unique(values, return_inverse=True)
        return distinct, np.bincount(places, weights).astype(np.float64)

    def share_up_to(self, limits: Floats) -> Floats:
        """The distribution function: what share of the values is at or below each limit."""
        values, weights = self.weighted()
        shares: Floats = np.append(0, np.cumsum(weights)) / max(self.count, 1)
        return shares[np.searchsorted(values, limits, side="right")]

    def shares_beyond(self, low: float, high: float) -> tuple[float, float]:
        """What share of the values is below `low`, and what share above `high`."""
        values, weights = self.weighted()
        below, above = weights[values < float(low)].sum(), weights[values > float(high)].sum()
        return float(below / self.count), float(above / self.count)

    def quantiles(self, shares: Sequence[float]) -> list[float]:
        """For each share, the least value that so many are at or below."""
        values, weights = self.weighted()
        ranks = np.cumsum(weights)
        return [float(values[np.searchsorted(ranks, share * self.count)]) for share in shares]

    def commonest(self, limit: int) -> list[tuple[float, int]]:
        """Values and their counts. A sketch knows only those that are one in a hundred or more."""
        if self.exact is not None:
            return _ranked(self.exact)[:limit]
        values, weights = self.weighted()
        common = np.flatnonzero(weights >= self.count / 100)
        return _ranked({float(values[index]): int(weights[index]) for index in common})[:limit]


class Categories:
    """When there are too many values, the rarer ones are counted only in buckets, by their hash."""

    def __init__(self) -> None:
        self.count = 0
        self.counts: Counter[bytes] = Counter()
        self.is_exact = True  # If not, each of `counts` may be too low.
        self.sample: list[bytes] = []  # Each value is as likely to be in it as any other.
        self._draws = np.empty(0)  # Each value draws a number, and the sample has the least.
        self._random = np.random.default_rng(SEED)
        self._spilled = np.zeros(_BUCKETS)

    def add(self, values: pa.Array) -> None:
        """Takes binary values that are not null."""
        if not len(values):
            return
        self.count += len(values)
        self._draw_from(values)
        distinct, counts = values.value_counts().flatten()
        keys = [
            key if len(key) <= LONG_STRING else category_of(key) for key in distinct.to_pylist()
        ]
        self.counts.update(dict(zip(keys, counts.to_pylist(), strict=True)))
        if len(self.counts) > MAX_STRINGS:
            kept = Counter(dict(self.counts.most_common(MAX_STRINGS // 2)))
            self._spilled += _in_buckets(self.counts) - _in_buckets(kept)
            self.counts, self.is_exact = kept, False

    def _draw_from(self, values: pa.Array) -> None:
        draws = np.append(self._draws, self._random.random(len(values)))
        kept = np.sort(np.argpartition(draws, min(_SAMPLE, len(draws)) - 1)[:_SAMPLE])
        old = len(self.sample)
        self.sample = [self.sample[index] for index in kept[kept < old]]
        self.sample += [
            values[int(index) - old].as_py()[:LONG_STRING] for index in kept[kept >= old]
        ]
        self._draws = draws[kept]

    def buckets(self) -> Floats:
        """The exact count of the values with each hash."""
        return self._spilled + _in_buckets(self.counts)

    def commonest(self, limit: int) -> list[tuple[bytes, int]]:
        """Values and their counts. A long one ends in "..."."""
        return [(shown(key), count) for key, count in _ranked(self.counts)[:limit]]


def shown(key: bytes) -> bytes:
    return key if len(key) <= LONG_STRING else key[:LONG_STRING] + b"..."


def _ranked(counts: Mapping[Any, int]) -> list[tuple[Any, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


def category_of(value: bytes) -> bytes:
    """The key under which a value is counted."""
    if len(value) <= LONG_STRING:
        return value
    return b"%b%x %x" % (value[:LONG_STRING], len(value), zlib.crc32(value))


def _in_buckets(counts: Counter[bytes]) -> Floats:
    hashes = np.fromiter(map(zlib.crc32, counts), np.int64, len(counts))
    weights = np.fromiter(counts.values(), np.float64, len(counts))
    return np.bincount(hashes % _BUCKETS, weights, _BUCKETS).astype(np.float64)
