"""One scalar, from wire bytes to its value in either style."""

import math
from typing import Final

from librt.base64 import b64encode
from librt.strings import read_f32_le, read_f64_le, read_i32_le, read_i64_le
from mypy_extensions import i64

from descodec.convert import kinds, wire
from descodec.convert.numbers import json_float, shortest_float32
from descodec.convert.plan import Enum, Field
from descodec.convert.rejection import Rejected

_ZEROS: Final = bytes(8)


class Irregular(Exception):
    """The bytes are not as a serializer writes them, so upb must say what they mean."""


class ScalarReader(wire.Reader):
    def __init__(self, json: bool, enum_names: bool, shallow: bool) -> None:
        self.data = b""
        self.pos = 0
        self.json = json
        self.enum_names = enum_names
        self.shallow = shallow
        self.normalized = False  # Whether upb wrote `data`.

    def scalar(self, field: Field, end: i64) -> object:
        kind = field.kind
        if kind == kinds.STRING:
            return self.string(end)
        if field.tag & 7 == wire.VARINT:
            return self.integral(field, self.varint(end))
        json = self.json and field.styled
        if kind == kinds.BYTES:
            return self.binary(self.contents(end), json)
        if kind == kinds.FLOAT:
            start = self.advance(4, end)
            value = read_f32_le(self.data, start)
            if not json:
                return value
            if math.isnan(value) or math.isinf(value):
                return json_float(value)
            return shortest_float32(value, i64(read_i32_le(self.data, start)))
        if kind == kinds.DOUBLE:
            value = read_f64_le(self.data, self.advance(8, end))
            return json_float(value) if json else value
        if field.tag & 7 == wire.I64:
            return self.integral(field, read_i64_le(self.data, self.advance(8, end)))
        return self.integral(field, i64(read_i32_le(self.data, self.advance(4, end))))

    def zero(self, field: Field) -> object:
        """The value of a scalar that the wire leaves out."""
        data, pos = self.data, self.pos
        self.data, self.pos = _ZEROS, 0
        value = self.scalar(field, len(_ZEROS))
        self.data, self.pos = data, pos
        return value

    def is_zero(self, start: i64) -> bool:
        """Whether the value just read, which starts at `start`, is zero, false or empty."""
        while start < self.pos:
            if self.data[start]:
                return False
            start += 1
        return True

    def contents(self, end: i64) -> bytes:
        stop = self.extent(end)
        start, self.pos = self.pos, stop
        return self.data[start:stop]

    def string(self, end: i64) -> object:
        data = self.contents(end)
        try:
            return data.decode()
        except UnicodeDecodeError:
            if not self.normalized:
                raise Irregular from None
            if self.shallow:
                return data
            raise Rejected("the string is not valid UTF-8") from None

    def binary(self, data: bytes, json: bool) -> object:
        return b64encode(data).decode("ascii") if json else data

    def integral(self, field: Field, raw: i64) -> object:
        kind = field.kind
        if kind == kinds.INT64 or kind == kinds.SFIXED64:
            value = int(raw)
        elif kind == kinds.UINT64 or kind == kinds.FIXED64:
            value = wire.unsigned(raw)
        elif kind == kinds.SINT64:
            value = int(((raw >> 1) & 0x7FFF_FFFF_FFFF_FFFF) ^ -(raw & 1))
        else:
            return self.narrow(field, raw)
        return str(value) if self.json and field.styled else value

    def narrow(self, field: Field, raw: i64) -> object:
        kind = field.kind
        if kind == kinds.BOOL:
            return raw != 0
        if raw and not raw & 0xFFFF_FFFF:
            raise Irregular  # A zero in disguise.
        if field.enum is not None:
            return self.enum(field.enum, wire.int32(raw))
        if kind == kinds.INT32 or kind == kinds.SFIXED32:
            return wire.int32(raw)
        raw &= 0xFFFF_FFFF
        return (raw >> 1) ^ -(raw & 1) if kind == kinds.SINT32 else raw

    def enum(self, enum: Enum, number: int) -> object:
        name = enum.names.get(number)
        if name is None and enum.closed:
            raise Irregular
        if name is None or not self.enum_names:
            return number
        return None if enum.is_null else name
