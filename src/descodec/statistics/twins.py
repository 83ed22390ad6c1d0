"""Columns whose lists are as long as each other's in every record, as tags are with tokens.

    tokens  3  5  2  4
    tags    3  5  2  4    a twin of `tokens`
    notes   3  -  2  -    a follower: wherever it has values, `tokens` has as many

Twins are found by a digest of their lengths. Followers are found by elimination: each starts with
the other columns as candidates, and loses every one that it is ever unlike.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from descodec.path import Path
from descodec.statistics.invariants import LEAST_CASES

Lengths = NDArray[np.int64]  # How many values a column has in each record of a batch.

_MOST_CANDIDATES = 100  # Each is held against each other.


class Twin(NamedTuple):
    """The column that another one always was as long as."""

    path: Path
    is_mutual: bool  # If not, that held only where the other had values.


class Twins:
    def __init__(self) -> None:
        self._digests: dict[Path, int] = {}
        self._filled: Counter[Path] = Counter()  # The records in which each has values.
        self._leaders: dict[Path, list[Path]] = {}
        self._records = 0

    def add(self, batch: Mapping[Path, Lengths], records: int) -> None:
        with_values = {path: each for path, each in batch.items() if each.any()}
        varied = [path for path, each in with_values.items() if _vary(each)][:_MOST_CANDIDATES]
        for path, lengths in with_values.items():
            rows = np.flatnonzero(lengths)
            by_record = np.append(rows + self._records, lengths[rows])
            self._digests[path] = zlib.crc32(by_record.tobytes(), self._digests.get(path, 0))
            self._filled[path] += len(rows)
            self._leaders[path] = [
                other
                for other in self._leaders.get(path, varied if lengths.max() > 1 else [])
                if other != path and other in batch
                if np.array_equal(batch[other][rows], lengths[rows])
            ]
        self._records += records

    def among(self, paths: Iterable[Path]) -> dict[Path, Twin]:
        """For some columns whose lengths vary, the twin of each that has one."""
        paths = [path for path in paths if self._filled[path] >= LEAST_CASES]
        firsts: dict[int, Path] = {}
        twins = {}
        for path in paths:
            digest = self._digests[path]
            leaders = [other for other in self._leaders[path] if self._digests[other] != digest]
            if (first := firsts.setdefault(digest, path)) != path:
                twins[path] = Twin(first, is_mutual=True)
            elif leaders:
                twins[path] = Twin(leaders[0], is_mutual=False)
        return twins


def _vary(lengths: Lengths) -> bool:
    """A scalar that is sometimes missing has lengths too, but those say nothing."""
    return bool(lengths.max() > max(lengths.min(), 1))
