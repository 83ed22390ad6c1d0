"""Reading varints, tags and spans."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from librt.strings import read_i32_le, read_i64_le
from mypy_extensions import i64

from descodec.errors import CutOff, DecodeError
from descodec.wire.limits import MAX_DEPTH, MAX_SIZE, too_deep

VARINT: Final = 0
I64: Final = 1
LEN: Final = 2
START_GROUP: Final = 3
END_GROUP: Final = 4
I32: Final = 5

MAX_NUMBER: Final = 2**29 - 1
_SIGN_BIT: Final[i64] = -(2**63)


class Reader:
    """A position in some bytes. Each method that takes `end` refuses to read past it."""

    def __init__(self, data: bytes) -> None:
        self.data: Final = data
        self.pos: i64 = 0

    def varint(self, end: i64) -> i64:
        pos = self.pos
        if pos < end:
            byte: i64 = self.data[pos]
            if byte < 0x80:
                self.pos = pos + 1
                return byte
        return self._long_varint(end)

    def _long_varint(self, end: i64) -> i64:
        pos = self.pos
        value: i64 = 0
        shift: i64 = 0
        while pos < end:
            byte: i64 = self.data[pos]
            pos += 1
            if shift < 63:
                value |= (byte & 0x7F) << shift
            elif byte >= 0x80:
                raise DecodeError("a varint is longer than 10 bytes", offset=self.pos)
            elif byte & 1:
                value |= _SIGN_BIT
            if byte < 0x80:
                self.pos = pos
                return value
            shift += 7
        raise CutOff("the data ends inside a varint", offset=self.pos)

    def tag(self, end: i64) -> i64:
        start = self.pos
        if start < end:
            byte: i64 = self.data[start]
            if 8 <= byte < 0x80:
                self.pos = start + 1
                return byte
        return self._long_tag(end)

    def _long_tag(self, end: i64) -> i64:
        start = self.pos
        tag = self.varint(end)
        if tag < 8 or tag >> 3 > MAX_NUMBER:
            raise DecodeError(f"{tag >> 3} is not a valid field number", offset=start)
        if self.pos - start > 5:
            raise DecodeError("a tag is longer than 5 bytes", offset=start)
        return tag

    def take(self, tag: i64, end: i64) -> bool:
        """Steps over the next tag if it is this one."""
        start = self.pos
        if start >= end:
            return False
        if tag < 0x80:
            byte: i64 = self.data[start]
            if byte == tag:
                self.pos = start + 1
            return byte == tag
        if self.tag(end) != tag:
            self.pos = start
        return self.pos != start

    def extent(self, end: i64) -> i64:
        """Reads a length, and returns where the value that follows it stops."""
        start = self.pos + 1
        if start <= end:
            size: i64 = self.data[start - 1]
            if size < 0x80 and start + size <= end:
                self.pos = start
                return start + size
        return self._long_extent(end)

    def _long_extent(self, end: i64) -> i64:
        start = self.pos
        size = self.varint(end)
        if size < 0 or self.pos - start > 5:
            raise DecodeError("a length is longer than 5 bytes", offset=start)
        if size > MAX_SIZE:
            raise DecodeError(f"a length of {size:,} bytes is over protobuf's limit", offset=start)
        if size > end - self.pos:
            raise self._cut_off(size, end)
        return self.pos + size

    def advance(self, size: i64, end: i64) -> i64:
        """Steps over a value of fixed size, and returns where it starts."""
        start = self.pos
        if size > end - start:
            raise self._cut_off(size, end)
        self.pos = start + size
        return start

    def _cut_off(self, size: i64, end: i64) -> CutOff:
        message = f"the value needs {size} bytes, but the data ends after {end - self.pos}"
        return CutOff(message, offset=self.pos)

    def skip(self, tag: i64, end: i64, depth: i64) -> None:
        """Steps over the value after `tag`, in a message that is `depth` below the root."""
        wire_type = tag & 7
        if wire_type == LEN:
            self.pos = self.extent(end)
        elif wire_type == VARINT:
            self.varint(end)
        elif wire_type == I32:
            self.advance(4, end)
        elif wire_type == I64:
            self.advance(8, end)
        elif wire_type == START_GROUP:
            self.skip_group(tag, end, depth)
        elif wire_type == END_GROUP:
            raise DecodeError(f"group {tag >> 3} is closed but not open", offset=self.pos - 1)
        else:
            raise DecodeError(f"{wire_type} is not a valid wire type", offset=self.pos - 1)

    def skip_group(self, tag: i64, end: i64, depth: i64) -> i64:
        """Steps over the rest of a group, and returns where its contents stop."""
        if depth >= MAX_DEPTH:
            raise too_deep(self.pos)
        while self.pos < end:
            stop = self.pos
            inner = self.tag(end)
            if inner == tag + 1:
                return stop
            self.skip(inner, end, depth + 1)
        raise CutOff(f"the data ends inside group {tag >> 3}", offset=end)


class Record(NamedTuple):
    """One field on the wire. `value` is unsigned, or the contents of a string or a group."""

    number: int
    wire_type: int
    value: int | bytes
    start: int
    end: int


def records(data: bytes) -> Iterator[Record]:
    """Yields the top-level fields of a message, and raises DecodeError where it is damaged."""
    reader = Reader(data)
    while reader.pos < len(data):
        start = reader.pos
        tag = reader.tag(len(data))
        value = _raw_value(reader, tag)
        yield Record(tag >> 3, tag & 7, value, start, reader.pos)


def _raw_value(reader: Reader, tag: i64) -> int | bytes:
    data, start, wire_type = reader.data, reader.pos, tag & 7
    if wire_type == VARINT:
        return unsigned(reader.varint(len(data)))
    if wire_type == START_GROUP:
        return data[start : reader.skip_group(tag, len(data), 0)]
    if wire_type == LEN:
        stop = reader.extent(len(data))
        start, reader.pos = reader.pos, stop
        return data[start:stop]
    reader.skip(tag, len(data), 0)
    if wire_type == I64:
        return unsigned(read_i64_le(data, start))
    return int(read_i32_le(data, start)) & 0xFFFF_FFFF


def unsigned(value: i64) -> int:
    return int(value) + 2**64 if value < 0 else int(value)


def unzigzag(value: i64) -> i64:
    return ((value >> 1) & 0x7FFF_FFFF_FFFF_FFFF) ^ -(value & 1)


def int32(value: i64) -> i64:
    """The low 32 bits, as a signed number."""
    return ((value & 0xFFFF_FFFF) ^ 0x8000_0000) - 0x8000_0000
