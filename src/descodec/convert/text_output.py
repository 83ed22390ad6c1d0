"""The text format's lines and literals, written as UTF-8."""

from typing import Final

from librt.strings import BytesWriter, write_i16_le, write_i32_le
from mypy_extensions import i32, i64

_SHORT_ESCAPES: Final = bytes(
    dict(zip(b"\n\r\t\"'\\", b"nrt\"'\\", strict=True)).get(byte, 0) for byte in range(256)
)


def indent(out: BytesWriter, level: i64) -> None:
    for _ in range(level):
        write_i16_le(out, 0x2020)


def quote(out: BytesWriter, value: str | bytes) -> None:
    """Writes a string literal. Text that is safe to show stays readable; the rest is escaped."""
    out.append(ord('"'))
    if isinstance(value, bytes):
        _escape(out, value, 0x7E)
    else:
        _escape(out, value.encode(), 0xFF if not value.isascii() and _is_safe(value) else 0x7E)
    out.append(ord('"'))


def _is_safe(text: str) -> bool:
    return text.replace("\n", "").replace("\t", "").replace("\r", "").isprintable()


def _escape(out: BytesWriter, data: bytes, highest: i64) -> None:
    for index in range(len(data)):
        byte: i64 = data[index]
        if _SHORT_ESCAPES[byte]:
            out.append(ord("\\"))
            out.append(_SHORT_ESCAPES[byte])
        elif ord(" ") <= byte <= highest:
            out.append(data[index])
        else:  # A backslash and three octal digits.
            digits = (byte >> 6) << 8 | (byte >> 3 & 7) << 16 | (byte & 7) << 24
            write_i32_le(out, i32(0x3030_305C | digits))
