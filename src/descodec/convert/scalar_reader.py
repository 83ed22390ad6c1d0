"""One scalar, from wire bytes to its value in either style."""

from typing import Final

from librt.base64 import b64encode
from librt.strings import read_f32_le, read_f64_le, read_i32_le, read_i64_le
from mypy_extensions import i64

from descodec import wire
from descodec.convert.drops import note_loss
from descodec.convert.numbers import FLOAT32_OVERFLOW, json_float, shortest_float32, widened_nan
from descodec.convert.options import Output
from descodec.reflect import kinds
from descodec.reflect.plan import Enum, Field
from descodec.reflect.rejection import Rejected

_ZEROS: Final = bytes(8)
_COMMON: Final = 1025  # Most 64-bit integers are small counts, or -1. They share their strings.
_DECIMALS: Final = [str(number) for number in range(-1, _COMMON)]


class Irregular(Exception):
    """The bytes are not as a serializer writes them, so upb must say what they mean."""


class ScalarReader(wire.Reader):
    def __init__(self, data: bytes, output: Output, normalized: bool) -> None:
        super().__init__(data)
        self.output: Final = output
        self.normalized: Final = normalized  # Whether upb wrote `data`.

    def scalar(self, field: Field, end: i64) -> object:
        kind = field.kind
        if kind == kinds.STRING:
            return self.string(end)
        if field.enum is not None:
            return self.enum(field.enum, end)
        json = self.output.json and field.styled
        if field.is_integer:
            number = self.integer(field, end)
            if not (json and field.is_64_bit):
                return number
            return _DECIMALS[number + 1] if -1 <= number < _COMMON else str(number)
        if kind == kinds.BYTES:
            return self.binary(self.contents(end), json)
        if kind == kinds.BOOL:
            return self.varint(end) != 0
        if kind == kinds.FLOAT:
            return self.float32(end, json)
        value = read_f64_le(self.data, self.advance(8, end))
        return json_float(value) if json else value

    def skip_zero(self, field: Field, end: i64) -> bool:
        """Steps over the next value if it is zero, false or empty."""
        start = self.pos
        if start < end and self.data[start] & 0x7F:
            return False
        if field.is_integer:
            zero = self.integer(field, end) == 0
        elif field.tag & 7 == wire.LEN:
            zero = self.extent(end) == self.pos
        else:
            zero = self.bits(field, end) == 0
        if not zero:
            self.pos = start
        return zero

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
            if self.output.shallow:
                return data
            raise Rejected("the string is not valid UTF-8") from None

    def binary(self, data: bytes, json: bool) -> object:
        return b64encode(data).decode("ascii") if json else data

    def float32(self, end: i64, json: bool) -> object:
        start = self.advance(4, end)
        value = read_f32_le(self.data, start)
        if not json:
            return value if value == value else widened_nan(i64(read_i32_le(self.data, start)))
        if not abs(value) < FLOAT32_OVERFLOW:
            return json_float(value)
        return shortest_float32(value, i64(read_i32_le(self.data, start)))

    def bits(self, field: Field, end: i64) -> i64:
        wire_type = field.tag & 7
        if wire_type == wire.VARINT:
            return self.varint(end)
        if wire_type == wire.I64:
            return read_i64_le(self.data, self.advance(8, end))
        return i64(read_i32_le(self.data, self.advance(4, end)))

    def integer(self, field: Field, end: i64) -> int:
        kind, bits = field.kind, self.bits(field, end)
        if kind == kinds.INT64 or kind == kinds.SFIXED64:
            return bits
        if kind == kinds.UINT64 or kind == kinds.FIXED64:
            return wire.unsigned(bits)
        if kind == kinds.SINT64:
            return wire.unzigzag(bits)
        return narrowed(field, bits)

    def enum(self, enum: Enum, end: i64) -> object:
        number = int(wire.int32(self.varint(end)))
        name = enum.names.get(number)
        if name is None and enum.closed:
            raise Irregular
        if name is None or not self.output.enum_names:
            return number
        return None if enum.is_null else name


def narrowed(field: Field, bits: i64) -> i64:
    """The value of a 32-bit field. A varint may have more bits, which protobuf cuts off."""
    kind = field.kind
    is_signed = kind == kinds.INT32 or kind == kinds.ENUM or kind == kinds.SFIXED32
    kept = wire.int32(bits) if is_signed else bits & 0xFFFF_FFFF
    if kept != bits and kind != kinds.FIXED32:
        name = field.descriptor.full_name
        note_loss(f"the high bits of {name}, which has a number that is too wide for it")
    return wire.unzigzag(kept) if kind == kinds.SINT32 else kept


def zero(field: Field, output: Output) -> object:
    """The value of a scalar that the wire leaves out."""
    return ScalarReader(_ZEROS, output, True).scalar(field, len(_ZEROS))
