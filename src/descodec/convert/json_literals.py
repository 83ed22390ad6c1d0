"""The commonest JSON literals, written eight bytes at a time and with no Python object between."""

from typing import Final

import orjson
from librt.strings import BytesWriter, read_i64_le, write_i64_le
from librt.vecs import vec
from mypy_extensions import i64

_POWERS: Final = vec[i64]([10**power for power in range(19)])
_ESCAPES: Final = [orjson.dumps(chr(byte))[1:-1] for byte in range(0x80)]

# Each of these is one byte, eight times over.
_ONES: Final[i64] = 0x0101_0101_0101_0101
_SPACES: Final[i64] = 0x2020_2020_2020_2020
_QUOTES: Final[i64] = 0x2222_2222_2222_2222
_BACKSLASHES: Final[i64] = 0x5C5C_5C5C_5C5C_5C5C
_HIGH_BITS: Final[i64] = ~0x7F7F_7F7F_7F7F_7F7F


def write_string(out: BytesWriter, data: bytes, pos: i64, stop: i64) -> bool:
    """Writes `data[pos:stop]` in quotes. Returns False unless it is ASCII, and so surely UTF-8."""
    high: i64 = 0
    out.append(ord('"'))
    while pos < stop:
        word = read_i64_le(data, pos) if pos + 8 <= len(data) else _last_word(data, pos)
        size: i64 = 8 if stop - pos > 8 else stop - pos
        # A subtraction borrows from a byte's high bit if it is below a space, or equal to " or \.
        # Only the first flag is reliable, and only the first is used.
        flags = (word - _SPACES) | ((word ^ _QUOTES) - _ONES) | ((word ^ _BACKSLASHES) - _ONES)
        wanted = _HIGH_BITS if size == 8 else _HIGH_BITS & ~(-1 << size * 8)
        flags &= ~word & wanted
        high |= word & wanted
        plain = size
        if flags:
            plain = 0
            while not flags >> plain * 8 & 0x80:
                plain += 1
        _write_bytes(out, word, plain)
        pos += plain
        if flags:
            out.write(_ESCAPES[data[pos]])
            pos += 1
    out.append(ord('"'))
    return high == 0


def _last_word(data: bytes, pos: i64) -> i64:
    word: i64 = 0
    for index in range(pos, i64(len(data))):
        word |= i64(data[index]) << (index - pos) * 8
    return word


def _write_bytes(out: BytesWriter, word: i64, count: i64) -> None:
    write_i64_le(out, word)
    if count < 8:
        out.truncate(i64(len(out)) - 8 + count)


def write_spaces(out: BytesWriter, count: i64) -> None:
    while count > 0:
        _write_bytes(out, _SPACES, count)
        count -= 8


def write_integer(out: BytesWriter, number: int, quoted: bool) -> None:
    if quoted:
        out.append(ord('"'))
    if number < 0:
        out.append(ord("-"))
        number = -number
    if number < 2**61:
        write_digits(out, number, 1)
    else:
        out.write(str(number).encode())
    if quoted:
        out.append(ord('"'))


def write_decimal(out: BytesWriter, digits: i64, places: i64) -> None:
    """Writes `digits` with a point before the last `places`, less any zeros that add nothing."""
    whole = digits // _POWERS[places]
    fraction = digits - whole * _POWERS[places]
    while places > 1 and fraction % 10 == 0:
        fraction //= 10
        places -= 1
    write_digits(out, whole, 1)
    out.append(ord("."))
    write_digits(out, fraction, places)


def write_digits(out: BytesWriter, number: i64, least: i64) -> None:
    """Writes a number that is not negative, with zeros in front to make `least` digits."""
    if number >= 10**8 or least > 8:
        write_digits(out, number // 10**8, least - 8)
        number, least = number % 10**8, 8
    word: i64 = 0
    count: i64 = 0
    while count == 0 or count < least or number:
        word = word << 8 | (ord("0") + number % 10)
        number //= 10
        count += 1
    _write_bytes(out, word, count)
