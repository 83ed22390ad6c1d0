"""Numbers as decimal text: the shortest float32, and the numbers that ProtoJSON puts in strings."""

import math
import re
from decimal import Decimal, InvalidOperation
from typing import Final

from librt.strings import BytesWriter, read_i32_le, write_f32_le
from mypy_extensions import i64

from descodec.convert.rejection import Rejected, describe, mismatch

FLOAT32_OVERFLOW: Final = 2.0**128 - 2.0**103  # The least double that rounds to infinity.

_NUMBER: Final = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_SPECIAL: Final = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}

_EXACT_POWERS: Final = 22  # The powers of ten up to here are exact doubles.
_POWERS: Final = [float(10**power) for power in range(50)]
# By a float32's exponent bits: the gap to the next float32, and the most decimal places at which
# two decimals cannot both round to the same one.
_GAPS: Final = [2.0 ** (max(exponent, 1) - 150) for exponent in range(255)]
_PLACES: Final = [math.ceil(-math.log10(gap)) - 1 for gap in _GAPS]


def shortest_float32(value: float, bits: i64) -> float:
    """The double with the shortest decimal form that rounds to this finite float32."""
    size = abs(value)
    if size == 0.0:
        return value
    exponent = (bits >> 23) & 0xFF
    above = _GAPS[exponent] / 2
    below = above / 2 if bits & 0x7F_FFFF == 0 and exponent > 1 else above
    low, high = size - below, size + above
    places: i64 = _PLACES[exponent]
    while True:
        near = _round_to(size, places)
        if low < near < high or (bits & 1 == 0 and low <= near <= high):
            return math.copysign(near, value)
        places += 1


def float32_bits(value: float) -> i64:
    out = BytesWriter()
    write_f32_le(out, value)
    return i64(read_i32_le(out.getvalue(), 0))


def _round_to(size: float, places: i64) -> float:
    power = _POWERS[abs(places)]
    digits = round(size * power if places >= 0 else size / power)
    if abs(places) > _EXACT_POWERS:
        return float(f"{digits}e{-places}")
    return digits / power if places >= 0 else digits * power


def json_float(value: float) -> float | str:
    if math.isnan(value):
        return "NaN"
    if math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return value


def parse_decimal(text: str) -> Decimal:
    if not _NUMBER.fullmatch(text):
        raise mismatch("a number", text)
    try:
        return Decimal(text)
    except InvalidOperation:
        raise Rejected(f"the exponent of {describe(text)} is out of range") from None


def parse_integer(text: str) -> int:
    if len(text) <= 18 and text.isdigit() and text.isascii():
        value: i64 = 0
        for index in range(len(text)):
            value = value * 10 + ord(text[index]) - ord("0")
        return value
    return -1 if text == "-1" else exact_integer(parse_decimal(text))


def exact_integer(number: Decimal) -> int:
    if not number.is_finite() or number != number.to_integral_value():
        raise mismatch("an integer", number)
    if number and number.adjusted() > 30:
        raise Rejected(f"{describe(number)} is out of range for any integer field")
    return int(number)


def parse_float(text: str) -> float:
    return _SPECIAL[text] if text in _SPECIAL else finite_float(parse_decimal(text))


def finite_float(number: int | Decimal) -> float:
    try:
        value = float(number)
    except (OverflowError, ValueError):
        value = math.inf
    if math.isinf(value):
        raise Rejected(f"{describe(number)} is out of range for double")
    return value
