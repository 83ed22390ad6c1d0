"""A list of numbers as bytes, which takes far less room and time than a list of objects."""

import struct
import sys
from typing import Any, Final, final

from descodec import wire
from descodec.query.values import is_float, reader_of
from descodec.reflect import kinds
from descodec.reflect.plan import Field

_BLOCK: Final = 256  # Varints that are decoded at once.


def holds_numbers(field: Field) -> bool:
    return bool(field.packed_tag) and field.enum is None and field.kind != kinds.BOOL


@final
class Numbers:
    """The `values` from index `start` of a list that is held in `cells`, all of one width."""

    def __init__(self, cells: bytes, values: Any, start: int = 0) -> None:
        self.cells: Final = cells
        self.values: Final = values  # A memoryview.
        self.start: Final = start
        self.count: Final = len(values)
        self.width: Final[int] = values.itemsize

    def part(self, start: int, end: int = sys.maxsize) -> "Numbers":
        return Numbers(self.cells, self.values[start:end], self.start + min(start, self.count))

    def cut(self, start: int, end: int) -> bytes:
        """The cells of some of the values."""
        first, last = self.start + start, self.start + min(end, self.count)
        return self.cells[first * self.width : last * self.width]

    def sole_place(self, run: bytes) -> int:
        """Where a run of cells is among the values. -1 if it is not there, or more than once."""
        first, last = self.start * self.width, (self.start + self.count) * self.width
        at = self.cells.find(run, first, last)
        if at < 0 or at % self.width or self.cells.find(run, at + 1, last) >= 0:
            return -1
        return (at - first) // self.width


def listed(field: Field, items: list[Any]) -> Numbers:
    code = _code(field)
    return _numbers(struct.pack(f"{len(items)}{code}", *items), code)


def packed(field: Field, data: bytes) -> Numbers:
    if field.tag & 7 != wire.VARINT and sys.byteorder == "little":
        return _numbers(data, "f" if field.kind == kinds.FLOAT else _code(field))
    reader, blocks = reader_of(data), []
    while reader.pos < len(data):
        items: list[Any] = []
        while reader.pos < len(data) and len(items) < _BLOCK:
            items.append(reader.scalar(field, len(data)))
        blocks.append(listed(field, items).cells)
    return _numbers(b"".join(blocks), _code(field))


def _numbers(cells: bytes, code: Any) -> Numbers:
    return Numbers(cells, memoryview(cells).cast(code))


def _code(field: Field) -> str:
    """The `struct` type that holds a field's values, as Python has them, bit for bit."""
    signed = "d" if is_float(field) else "q" if field.is_64_bit else "i"
    return signed.upper() if field.is_integer and field.lowest == 0 else signed
