"""One scalar, checked against its field and written. Dicts, JSON and text all come through here."""

import binascii
import math
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any, Final

from librt.base64 import b64decode
from librt.strings import write_f32_le, write_f64_le, write_i32_le, write_i64_le
from mypy_extensions import i32, i64

from descodec import wire
from descodec.convert import numbers
from descodec.convert.drops import note_drop
from descodec.convert.options import DROP
from descodec.display.words import first_few, suggestion
from descodec.reflect import kinds
from descodec.reflect.plan import Enum, Field
from descodec.reflect.rejection import Rejected, mention, mismatch

_PADDINGS: Final = [b"", b"=", b"=="]
_NOT_BASE64: Final = re.compile(rb"[^A-Za-z0-9+/]")
_SHORT_TRACE_ID: Final = re.compile(rb"(?i)[0-9a-f]{16}")  # As Zipkin and Jaeger may write one.
_HEX_ID: Final = re.compile(rb"(0x)?[0-9a-fA-F-]+")


def unwrapped(value: Any) -> object:
    """A NumPy scalar or array as Python's own; anything else as it is.

    Times stay too, because `tolist` turns the finer ones into bare integers.
    """
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    is_time = kind in ("m", "M")
    return value.tolist() if kind and not is_time and hasattr(value, "tolist") else value


class ScalarWriter(wire.Writer):
    """With `raw`, a string may be given as bytes."""

    def __init__(self, json: bool, raw: bool, unknown: i64) -> None:
        super().__init__()
        self.json = json
        self.raw = raw
        self.unknown = unknown
        self.secret = False  # Whether a debug_redact field, or a part of one, is being written.

    def record(self, field: Field, value: object) -> bool:
        """Writes a tag and a scalar. Returns False, with nothing written, if it is dropped."""
        start = len(self.out)
        self.varint(field.tag)
        if self.scalar(field, value):
            return True
        self.out.truncate(start)
        return False

    def singular(self, field: Field, value: object) -> bool:
        """Like `record`, but leaves out a zero that has no presence."""
        start: i64 = len(self.out)
        if not self.record(field, value):
            return False
        if field.implicit:
            self.omit_zero(start)
        return True

    def omit_zero(self, start: i64) -> None:
        """Takes back the record at `start` if every byte after its tag is zero."""
        if self.out[-1] != 0:
            return
        pos = start
        while self.out[pos] >= 0x80:
            pos += 1
        pos += 1
        while pos < len(self.out) and self.out[pos] == 0:
            pos += 1
        if pos == len(self.out):
            self.out.truncate(start)

    def scalar(self, field: Field, value: object) -> bool:
        kind = field.kind
        if kind == kinds.STRING:
            self.delimited(self.utf8(field, value))
        elif field.enum is not None:
            return self.enum(field, field.enum, value)
        elif kind == kinds.BYTES:
            if field.id_size and self.json and isinstance(value, str):
                self.blob(from_json_bytes(field, value.encode(errors="replace")))
            else:
                self.blob(self.binary(value))
        elif kind == kinds.FLOAT or kind == kinds.DOUBLE:
            if not self.floating(field, self.real(value)):
                raise Rejected(f"{mention(value)} is out of range for float")
        elif kind == kinds.BOOL:
            truth = value if isinstance(value, bool) else unwrapped(value)
            if not isinstance(truth, bool):
                raise mismatch("true or false", value)
            self.varint(i64(truth))
        else:
            self.integer(field, self.whole(value))
        return True

    def utf8(self, field: Field, value: object) -> bytes:
        if isinstance(value, str):
            try:
                return value.encode()
            except UnicodeEncodeError:
                raise Rejected(
                    "the string has a lone surrogate, so it is not valid UTF-8"
                ) from None
        if not (self.raw and isinstance(value, bytes)):
            raise mismatch("a string", value)
        try:
            value.decode()
        except UnicodeDecodeError:
            if not field.takes_bad_utf8():
                raise Rejected("the string is not valid UTF-8") from None
        return value

    def binary(self, value: object) -> bytes:
        if self.json:
            if not isinstance(value, str):
                raise mismatch("a base64 string", value)
            # Compiled, `encode` is much quicker with no argument.
            return from_base64(
                value.encode() if value.isascii() else value.encode(errors="replace")
            )
        if isinstance(value, bytes):
            return value
        if isinstance(value, bytearray | memoryview):
            return bytes(value)
        if isinstance(value, str):
            raise Rejected('expected bytes, got a str: encode it, or use style="json" for base64')
        raise mismatch("bytes", value)

    def real(self, value: object) -> float:
        if isinstance(value, float):
            return value
        if isinstance(value, str) and self.json:
            return numbers.parse_float(value)
        if isinstance(value, int | Decimal) and not isinstance(value, bool):
            return numbers.finite_float(value)
        plain = unwrapped(value)
        if type(plain) is type(value):
            raise mismatch("a number", value)
        return self.real(plain)

    def whole(self, value: object) -> int:
        if isinstance(value, int) and not isinstance(value, bool):
            return value
        if isinstance(value, str) and self.json:
            return numbers.parse_integer(value)
        if isinstance(value, float) and value.is_integer():
            return int(value)
        if isinstance(value, Decimal):
            return numbers.exact_integer(value)
        plain = unwrapped(value)
        if type(plain) is type(value):
            raise mismatch("an integer", value)
        return self.whole(plain)

    def floating(self, field: Field, number: float) -> bool:
        """Writes a float or a double. Returns False if it is out of range."""
        if field.kind == kinds.DOUBLE:
            write_f64_le(self.out, number)
        elif abs(number) < numbers.FLOAT32_OVERFLOW or math.isinf(number):
            write_f32_le(self.out, number)
        elif math.isnan(number):
            self.out.write(numbers.narrowed_nan(number))
        else:
            return False
        return True

    def integer(self, field: Field, number: int) -> None:
        if -(2**61) < number < 2**61:
            self.int64(field, number)
        elif field.lowest <= number <= field.highest:
            self.integer_bits(field, wire.signed(number))
        else:
            raise _out_of_range(field, number)

    def int64(self, field: Field, number: i64) -> None:
        """Like `integer`, but spared the slow comparison with the bounds of a 64-bit field."""
        if field.is_64_bit:
            fits = number >= 0 or field.lowest != 0
        else:
            fits = field.lowest <= int(number) <= field.highest
        if not fits:
            raise _out_of_range(field, number)
        self.integer_bits(field, number)

    def integer_bits(self, field: Field, bits: i64) -> None:
        if field.kind == kinds.SINT32 or field.kind == kinds.SINT64:
            self.varint((bits << 1) ^ (bits >> 63))
        elif field.tag & 7 == wire.VARINT:
            self.varint(bits)
        elif field.tag & 7 == wire.I64:
            write_i64_le(self.out, bits)
        else:
            write_i32_le(self.out, i32(wire.int32(bits)))

    def enum(self, field: Field, enum: Enum, value: object) -> bool:
        if isinstance(value, str):
            number = enum.numbers.get(value)
            if number is not None:
                self.varint(number)
                return True
            if value.removeprefix("-").isdigit() and self.json:
                return self.enum(field, enum, numbers.parse_integer(value))
        else:
            try:
                number = 0 if value is None and enum.is_null else self.whole(value)
            except Rejected:
                raise mismatch(f"a name or number of {enum.name}", value) from None
            if not enum.closed or number in enum.names:
                self.integer(field, number)
                return True
        if self.unknown != DROP:
            raise _not_in_enum(enum, value)
        self.drop(f"the value {mention(value)} of {field.descriptor.full_name}")
        return False

    def drop(self, what: str) -> None:
        note_drop("a value in a field that is marked debug_redact" if self.secret else what)


def _out_of_range(field: Field, number: int) -> Rejected:
    return Rejected(f"{mention(number)} is out of range for {field.type_name}")


def _not_in_enum(enum: Enum, value: object) -> Rejected:
    names = list(enum.numbers)
    listed = ", ".join(first_few(names, 8))
    hint = suggestion(value, names) if isinstance(value, str) else ""
    return Rejected(f"{mention(value)} is not a value of {enum.name} ({listed}){hint}")


def from_json_bytes(field: Field, text: bytes) -> bytes:
    """Base64, or an id in the hex of OpenTelemetry's JSON, which is longer than its base64."""
    if field.id_size and len(text) == 2 * field.id_size:
        with suppress(ValueError):
            return binascii.unhexlify(text)
    if field.id_size == 16 and _SHORT_TRACE_ID.fullmatch(text):
        raise Rejected("this id has 16 hex digits, and must have 32; put zeros before it")
    is_like_an_id = field.id_size and len(text) > 2 * field.id_size - 2 and _HEX_ID.fullmatch(text)
    if is_like_an_id and (len(text) % 4 or b"-" in text):  # Printed base64 is never so.
        raise Rejected(f"an id in hex must be just {2 * field.id_size} digits, with no 0x or dash")
    return from_base64(text)


def from_base64(text: bytes) -> bytes:
    """Takes either alphabet, with or without padding, and nothing else."""
    try:
        data = b64decode(text)  # Quick, but it skips junk. Text of just this length has none.
        padding = -len(data) % 3
        if len(text) * 3 == (len(data) + padding) * 4 and text.endswith(_PADDINGS[padding]):
            return data
    except ValueError:
        pass
    digits = text.rstrip(b"=").replace(b"-", b"+").replace(b"_", b"/")
    padded = digits + b"=" * (-len(digits) % 4)
    with suppress(ValueError):
        if len(text) <= len(padded):
            return binascii.a2b_base64(padded, strict_mode=True)
    # It is not quoted, since it may be a message that holds a debug_redact field.
    stray = _NOT_BASE64.search(digits)
    where = f"character {stray.start() + 1}" if stray else "its length"
    raise Rejected(f"the string is not valid base64: {where} is wrong")
