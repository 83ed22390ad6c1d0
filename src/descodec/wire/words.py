"""Eight bytes at a time, as one little-endian integer. A flag is a bit that marks its byte."""

from typing import Final

from librt.strings import BytesWriter, read_i64_le, write_i64_le
from mypy_extensions import i64

# Each of these is one byte, eight times over.
HIGH_BITS: Final[i64] = ~0x7F7F_7F7F_7F7F_7F7F
ONES: Final[i64] = 0x0101_0101_0101_0101
SPACES: Final[i64] = 0x2020_2020_2020_2020
ZEROS: Final[i64] = 0x3030_3030_3030_3030
_QUOTES: Final[i64] = 0x2222_2222_2222_2222
_APOSTROPHES: Final[i64] = 0x2727_2727_2727_2727
_BACKSLASHES: Final[i64] = 0x5C5C_5C5C_5C5C_5C5C
_ABOVE_NINE: Final[i64] = 0x7676_7676_7676_7676  # Added to 10 or more, it reaches the high bit.


def word_at(data: bytes, pos: i64) -> i64:
    """The bytes from `pos` on, with zeros for any past the end."""
    if pos + 8 <= len(data):
        return read_i64_le(data, pos)
    return _last_word(data, pos)


def _last_word(data: bytes, pos: i64) -> i64:
    word: i64 = 0
    for index in range(pos, i64(len(data))):
        word |= i64(data[index]) << (index - pos) * 8
    return word


def first_bytes(word: i64, count: i64) -> i64:
    return word if count >= 8 else word & ~(-1 << count * 8)


def write_bytes(out: BytesWriter, word: i64, count: i64) -> None:
    """Writes the first bytes of a word, up to all eight."""
    write_i64_le(out, word)
    if count < 8:
        out.truncate(i64(len(out)) - 8 + count)


def json_specials(word: i64) -> i64:
    """Flags the first byte that a JSON string must escape. Flags after the first mean nothing."""
    # Each subtraction borrows from the high bit of a byte that is below a space, a " or a \.
    borrows = (word - SPACES) | ((word ^ _QUOTES) - ONES) | ((word ^ _BACKSLASHES) - ONES)
    return borrows & ~word & HIGH_BITS


def text_specials(word: i64) -> i64:
    """The same for the text format, which also escapes ' and DEL."""
    borrows = ((word ^ _APOSTROPHES) - ONES) | ((word ^ ~HIGH_BITS) - ONES)
    return json_specials(word) | borrows & ~word & HIGH_BITS


def before_flag(flags: i64) -> i64:
    """How many bytes come before the first flag: 8 if there is none."""
    ones = unflagged(flags) & ONES
    return ones * ONES >> 56 & 0xF  # The product's last byte is the sum of all.


def unflagged(flags: i64) -> i64:
    """A mask for the low four bits of each byte before the first flag."""
    return (((flags - 1) & ~flags) >> 7 & ONES) * 0xF


def non_digits(word: i64) -> i64:
    """Flags the first byte that is not a decimal digit. Flags after the first mean nothing."""
    values = word ^ ZEROS
    return (values | values + _ABOVE_NINE) & HIGH_BITS


def decimal(word: i64) -> i64:
    """The value of eight digits. A zero byte counts as the digit 0."""
    # Join neighbours into numbers of 2, 4 and then 8 digits.
    word &= 0x0F0F_0F0F_0F0F_0F0F
    word = word * 10 + (word >> 8) & 0x00FF_00FF_00FF_00FF
    word = word * 100 + (word >> 16) & 0x0000_FFFF_0000_FFFF
    return word * 10_000 + (word >> 32) & 0xFFFF_FFFF


def leading_digits(word: i64) -> tuple[i64, i64]:
    """The value of the decimal digits that a word starts with, and their count."""
    count = before_flag(non_digits(word))
    half_shift = (8 - count) * 4  # A shift by all 64 bits at once is undefined in C.
    return decimal(word << half_shift << half_shift), count
