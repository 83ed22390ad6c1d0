"""Reading far ahead in a stream without holding it in memory."""

import weakref
from array import array
from collections.abc import Iterable
from functools import cached_property
from typing import IO

_HELD_BYTES = 1 << 24
_HELD_RECORDS = 16_384


class Spool:
    """A list of byte strings in a temporary file, which has no name and goes with this object."""

    def __init__(self) -> None:
        self._starts = array("q", [0])
        self._is_at_end = True

    @cached_property
    def _file(self) -> IO[bytes]:
        from tempfile import TemporaryFile  # Slow to import, and most diffs need none.

        file = TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, index: int) -> bytes:
        size = self._starts[index + 1] - self._starts[index]
        self._is_at_end = False
        self._file.seek(self._starts[index])
        return self._file.read(size)

    def append(self, data: bytes) -> None:
        if not self._is_at_end:
            self._file.seek(self._starts[-1])
            self._is_at_end = True
        self._starts.append(self._starts[-1] + self._file.write(data))

    def size_from(self, index: int) -> int:
        return self._starts[-1] - self._starts[index]


class Records:
    """A stream's records by index. Those that were read and not released are held, or spooled."""

    def __init__(self, source: Iterable[bytes]) -> None:
        self._source = iter(source)
        self.count = 0  # How many have been read.
        self._first = 0  # The index of `_held[0]`. The spool goes on where `_held` ends.
        self._held: list[bytes] = []
        self._held_bytes = 0
        self._spool = Spool()

    def has(self, index: int) -> bool:
        while self.count <= index:
            record = next(self._source, None)
            if record is None:
                return False
            self.count += 1
            if _is_few(len(self._held), self._held_bytes):
                self._held.append(record)
                self._held_bytes += len(record)
            else:
                self._spool.append(record)
        return True

    def __getitem__(self, index: int) -> bytes:
        offset = index - self._first
        if offset < len(self._held):
            return self._held[offset]
        return self._spool[offset - len(self._held)]

    def take(self, start: int, end: int, most_bytes: int) -> list[bytes]:
        """The records from `start`, up to `end` or the one that makes them that large."""
        records = []
        for index in range(start, end):
            if most_bytes <= 0 or not self.has(index):
                break
            records.append(self[index])
            most_bytes -= len(records[-1])
        return records

    def release(self, end: int) -> None:
        """Lets go of the records before `end`, and of the spool once the rest are few."""
        spooled = max(0, end - self._first - len(self._held))
        if self._spool and not _is_few(2 * (self.count - end), 2 * self._spool.size_from(spooled)):
            return
        del self._held[: end - self._first]
        self._held += [self._spool[index] for index in range(spooled, len(self._spool))]
        self._first, self._spool = end, Spool()
        self._held_bytes = sum(map(len, self._held))


def _is_few(count: int, size: int) -> bool:
    return count < _HELD_RECORDS and size < _HELD_BYTES
