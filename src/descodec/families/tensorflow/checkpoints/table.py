"""The sorted table, in LevelDB's layout, that holds a checkpoint's index.

A file is blocks of entries, then a block that gives each one's last key and place, then a footer.
"""

import os
from bisect import bisect_left
from collections.abc import Iterator

from descodec.errors import DecodeError
from descodec.families.tensorflow.recognition import TABLE_MAGIC
from descodec.files.checksums import masked_crc32c
from descodec.files.compression import unsnap
from descodec.files.foreign import refuse_foreign
from descodec.files.writing import protect
from descodec.wire import Cursor

_FOOTER = 48
_TRAILER = 5  # After each block: how it is compressed, and a checksum.
_MAX_EXPANSION = 32  # Of a block's keys. TensorFlow writes every sixteenth in full.


class Table:
    """A table's entries. Each block is read, and its checksum verified, when it is needed."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._last_keys: list[bytes] = []
        self._blocks: list[tuple[int, int]] = []
        self._latest: tuple[int, dict[bytes, bytes]] = (-1, {})
        end = 0
        for key, handle in self._entries(*self._read_footer()):
            cursor = Cursor(handle)
            offset, size = cursor.number(), cursor.number()
            if offset < end:
                raise DecodeError("its blocks overlap", offset=offset)
            end = offset + size + _TRAILER
            self._last_keys.append(key)
            self._blocks.append((offset, size))

    def __iter__(self) -> Iterator[tuple[bytes, bytes]]:
        for offset, size in self._blocks:
            yield from self._entries(offset, size)

    def get(self, key: bytes) -> bytes:
        """Empty if there is no such key."""
        number = bisect_left(self._last_keys, key)
        if number < len(self._blocks) and number != self._latest[0]:
            self._latest = number, dict(self._entries(*self._blocks[number]))
        return self._latest[1].get(key, b"")

    def _read_footer(self) -> tuple[int, int]:
        """Returns the offset and size of the block that lists the others."""
        protect(self.path)
        with open(self.path, "rb") as file:
            head = file.read(512)
            file.seek(max(0, os.path.getsize(self.path) - _FOOTER))
            footer = file.read()
        if len(footer) < _FOOTER or not footer.endswith(TABLE_MAGIC):
            refuse_foreign(head)
            raise DecodeError("it is cut off, or is no checkpoint: the magic number is missing")
        cursor = Cursor(footer)
        _, _, offset, size = (cursor.number() for _ in range(4))
        return offset, size

    def _entries(self, offset: int, size: int) -> list[tuple[bytes, bytes]]:
        if offset + size + _TRAILER > os.path.getsize(self.path):
            raise DecodeError("a block runs past the end of the file", offset=offset)
        with open(self.path, "rb") as file:
            file.seek(offset)
            stored, checksum = file.read(size + 1), file.read(4)
        if masked_crc32c(stored) != int.from_bytes(checksum, "little"):
            raise DecodeError("the checksum of a block does not match", offset=offset)
        return _split(_decompress(stored[:-1], stored[-1]))


def _decompress(block: bytes, method: int) -> bytes:
    if method == 0:
        return block
    if method != 1:
        raise DecodeError(f"a block is compressed by an unknown method, number {method}")
    return unsnap(block)


def _split(block: bytes) -> list[tuple[bytes, bytes]]:
    """Returns a block's keys and values. A key is stored as what it adds to the one before."""
    restarts = int.from_bytes(block[-4:], "little")
    end = len(block) - 4 * (restarts + 1)
    if end < 0:
        raise DecodeError("a block is shorter than its list of restart points")
    cursor = Cursor(block[:end])
    entries = []
    key = b""
    budget = _MAX_EXPANSION * end
    while cursor.pos < end:
        shared, added, size = cursor.number(), cursor.number(), cursor.number()
        budget -= shared
        if shared > len(key) or budget < 0:
            raise DecodeError("a key shares more with the one before it than it can")
        key = key[:shared] + cursor.read(added)
        entries.append((key, cursor.read(size)))
    return entries
