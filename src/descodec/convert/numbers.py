"""Numbers as decimal text: the shortest float32, and the numbers that ProtoJSON puts in strings."""

import math
import re
import struct
from decimal import Decimal, InvalidOperation
from typing import Final

from librt.strings import BytesWriter, read_i32_le, write_f32_le
from librt.vecs import vec
from mypy_extensions import i64
from orjson import dumps

from descodec.reflect.rejection import Rejected, mention, mismatch

FLOAT32_OVERFLOW: Final = 2.0**128 - 2.0**103  # The least double that rounds to infinity.

EXACT_INTEGERS: Final = 2.0**53  # A double holds every integer below this.

POWERS_OF_TEN: Final = vec[i64]([10**power for power in range(19)])  # All that an i64 holds.

_NUMBER: Final = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_SPECIAL: Final = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}

_EXACT_POWERS: Final = 22  # The powers of ten up to here are exact doubles.
_ROUNDER: Final = 2.0**52  # Adding this and taking it away again rounds half to even.
_POWERS: Final = vec[float]([float(10**power) for power in range(50)])
# Doubles hold integers up to 2**53. But that bound would cut through the digits of full-precision
# numbers, and a branch on it would be mispredicted.
_FEW_DIGITS: Final[i64] = 2**49
_MAX_PLACES: Final = 64
_DOUBT: Final = 2.0**-62  # Over the relative error of the sum in `nearest_float`.
# By a float32's exponent bits: the gap to the next float32, and the most decimal places at which
# two decimals cannot both round to the same one.
_GAPS: Final = vec[float]([2.0 ** (max(exponent, 1) - 150) for exponent in range(255)])
_PLACES: Final = vec[i64]([math.ceil(-math.log10(gap)) - 1 for gap in _GAPS])


def shortest_float32(value: float, bits: i64) -> float:
    """The double with the shortest decimal form that rounds to this finite float32."""
    return math.copysign(shortest_decimal(abs(value), bits)[0], value) if value != 0.0 else value


def shortest_decimal(size: float, bits: i64) -> tuple[float, float, i64]:
    """For a float32's magnitude: that double, and its form as `digits` with so many `places`."""
    exponent = (bits >> 23) & 0xFF
    above = _GAPS[exponent] * 0.5
    below = above * 0.5 if bits & 0x7F_FFFF == 0 and exponent > 1 else above
    low, high = size - below, size + above
    places: i64 = _PLACES[exponent]
    # About half of all floats need one more place. A branch on that would be mispredicted.
    miss = abs(_digits(size, places) - _scale(size, places))
    places += i64(miss > _scale(above * 1.001, places))
    while True:
        digits = _digits(size, places)
        near = _unscale(digits, places)
        if near <= low and below < above:  # At a power of two, there is more room above.
            digits += 1.0
            near = _unscale(digits, places)
        if low < near < high or (bits & 1 == 0 and low <= near <= high):
            return near, digits, places
        places += 1


def _digits(size: float, places: i64) -> float:
    return (_scale(size, places) + _ROUNDER) - _ROUNDER


def _scale(number: float, places: i64) -> float:
    return number * _POWERS[places] if places >= 0 else number / _POWERS[-places]


def _unscale(digits: float, places: i64) -> float:
    """The double nearest to a decimal."""
    if -_EXACT_POWERS <= places <= _EXACT_POWERS:
        return _scale(digits, -places)
    return float(f"{int(digits)}e{-places}")


def _unit_in_parts(places: int) -> tuple[float, float]:
    """`10**-places` as its first 26 bits, and the rest."""
    one = 1 << 320
    unit: int = one // 10**places if places > 0 else one * 10**-places
    rest = unit % (1 << unit.bit_length() - 26)
    return (unit - rest) / one, rest / one


_UNITS: Final = vec[float](
    [part for places in range(-_MAX_PLACES, _MAX_PLACES + 1) for part in _unit_in_parts(places)]
)


def nearest_float(digits: i64, places: i64) -> float:
    """The double nearest to `digits / 10**places`, or NaN in the rare case that needs more work."""
    if 0 <= digits < _FEW_DIGITS and -_EXACT_POWERS <= places <= _EXACT_POWERS:
        return _scale(float(digits), -places)  # Both are exact, so it rounds only once.
    while 0 < digits < _FEW_DIGITS:
        digits, places = digits * 10, places + 1
    if digits < 0 or not -_MAX_PLACES <= places <= _MAX_PLACES:
        return math.nan
    # The first 27 bits of the digits times the first 26 of the unit is exact. The rest of the
    # product is under 2**-12 of the whole, so its rounding errors are under 2**-63 of the whole.
    index = 2 * (places + _MAX_PLACES)
    unit, unit_rest = _UNITS[index], _UNITS[index + 1]
    low_digits = digits & 0xF_FFFF_FFFF
    high, low = float(digits - low_digits), float(low_digits)
    exact = high * unit
    rest = high * unit_rest + low * (unit + unit_rest)
    below, above = exact + (rest - exact * _DOUBT), exact + (rest + exact * _DOUBT)
    return below if below == above else math.nan


def float32_bits(value: float) -> i64:
    out = BytesWriter()
    write_f32_le(out, value)
    return i64(read_i32_le(out.getvalue(), 0))


def widened_nan(bits: i64) -> float:
    """A float32 NaN as a double with the same payload. A cast would make a signalling one quiet."""
    payload = int(bits) & 0x7F_FFFF
    wide = (1 << 63 if bits < 0 else 0) | 0x7FF << 52 | payload << 29
    return float(struct.unpack("<d", wide.to_bytes(8, "little"))[0])


def narrowed_nan(value: float) -> bytes:
    """The inverse of `widened_nan`, as wire bytes."""
    wide = int.from_bytes(struct.pack("<d", value), "little")
    payload = wide >> 29 & 0x7F_FFFF or 0x40_0000  # With none, it would be an infinity.
    return (wide >> 63 << 31 | 0xFF << 23 | payload).to_bytes(4, "little")


def spell_double(value: float) -> bytes:
    """What `repr` gives, in a fraction of its time wherever orjson writes the same digits."""
    text = dumps(value)
    if 1e-4 <= abs(value) < 1e16 or text[-4:-2] == b"e-" or text[-5:-3] == b"e-":
        return text
    if text[-3:-1] == b"e-":  # `repr` gives an exponent at least two digits.
        return text[:-1] + b"0" + text[-1:]
    return repr(value).encode()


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
        raise Rejected(f"the exponent of {mention(text)} is out of range") from None


def parse_integer(text: str) -> int:
    first = 1 if text.startswith("-") else 0
    if first < len(text) <= 21:
        value: i64 = 0
        for index in range(first, len(text)):
            digit: i64 = ord(text[index]) - ord("0")
            if not 0 <= digit <= 9:
                break
            value = value * 10 + digit
        else:
            return int(text) if len(text) > 18 else int(-value if first else value)
    return exact_integer(parse_decimal(text))


def exact_integer(number: Decimal) -> int:
    if not number.is_finite() or number != number.to_integral_value():
        raise mismatch("an integer", number)
    if number and number.adjusted() > 30:
        raise Rejected(f"{mention(number)} is out of range for any integer field")
    return int(number)


def parse_float(text: str) -> float:
    return _SPECIAL[text] if text in _SPECIAL else finite_float(parse_decimal(text))


def finite_float(number: int | Decimal) -> float:
    try:
        value = float(number)
    except (OverflowError, ValueError):
        value = math.inf
    if math.isinf(value):
        raise Rejected(f"{mention(number)} is out of range for double")
    return value


def require_exact_double(integer: int) -> None:
    """Refuses an integer, such as an id, that would come back from a double as another."""
    nearest = finite_float(integer)
    if integer != Decimal(nearest) and integer != Decimal(repr(nearest)):
        cause = f"a Struct's numbers are doubles, and no double is {mention(integer)}"
        raise Rejected(f"{cause}; put it in quotes to keep its digits")
