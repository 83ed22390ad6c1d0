"""Bytes spelled out as text: in base64, in hex, or as Python prints them.

In base64 and hex, a line of a usual width may be a payload, or the start of one that was wrapped.
Both can be sound, for messages end to end are a message too. So descodec ends the line after the
first such record with a tab, as no tool that wraps does.
"""

import binascii
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from math import inf

from descodec.errors import DecodeError
from descodec.files.format import Fit, Format, Head
from descodec.files.records import is_message, lines
from descodec.files.text import lenient_text, stray_text, utf8

_BASE64 = r"[A-Za-z0-9+/_=-]+"
_HEX = r"(?:[0-9a-fA-F]|0[xX]|\\x)[0-9a-fA-FxX\\,: \t]*+"
_LITERAL = r"""b(?:'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")"""
_MARKED = r"(?m)^\S++\t\r?$"
# Those at which base64, openssl and xxd wrap.
_BASE64_WIDTHS = {64, 76}
_HEX_WIDTHS = {32, 60, 64}
_URL_SAFE = bytes.maketrans(b"-_", b"+/")


def _lines_fit(pattern: str, head: Head) -> Fit:
    spelled = [line for line in head.lines if re.fullmatch(pattern, line)]
    return Fit.LIKELY if spelled and not _is_one_line(head) else Fit.NO


def _is_one_line(head: Head) -> bool:
    return head.whole and len(lenient_text(head.data).strip().splitlines()) == 1


def _wrapped_fit(
    pattern: str, usual_widths: set[int], unwrap: Callable[[bytes], bytes], head: Head
) -> Fit:
    if not head.lines or not all(re.fullmatch(pattern, line) for line in head.lines):
        return Fit.NO
    full_lines = head.lines[:-1]
    if any(line.endswith("=") for line in full_lines) or re.search(_MARKED, head.text):
        return Fit.NO
    widths = {len(line.replace(" ", "")) for line in full_lines}
    if len(widths) > 1 and max(widths) in usual_widths:
        return Fit.NO  # A short line ends a payload, so these are several that were each wrapped.
    is_ragged = len(widths) > 1 or len(head.lines[-1].replace(" ", "")) > max(widths, default=inf)
    if is_ragged and _are_messages(unwrap, full_lines):
        return Fit.NO  # They would join up as a message too, but no tool wraps so.
    is_usual = len(widths) == 1 and widths <= usual_widths
    return Fit.LIKELY if is_usual or _is_one_line(head) else Fit.UNLIKELY


def _are_messages(unwrap: Callable[[bytes], bytes], lines: Iterable[str]) -> bool:
    try:
        return all(is_message(unwrap(line.encode())) for line in lines)
    except DecodeError:
        return False


def rejoined(format: Format, head: Head) -> Iterator[bytes]:
    """The payloads that would span several lines, if what `format` reads by line was wrapped."""
    usual_widths = {BASE64_LINES: _BASE64_WIDTHS, HEX_LINES: _HEX_WIDTHS}.get(format, set())
    widths = [len(line.replace(" ", "")) for line in head.lines]
    full_width = max(widths, default=0)
    if not format.unwrap or full_width not in usual_widths or re.search(_MARKED, head.text):
        return
    start = ""
    for line, width in zip(head.lines, widths, strict=True):
        if width == full_width and not line.endswith("="):
            start += line + "\n"
        elif start:
            with suppress(DecodeError):
                yield format.unwrap((start + line).encode())
            start = ""


def _from_base64(text: bytes) -> bytes:
    digits = b"".join(line.strip() for line in utf8(text).splitlines()).translate(_URL_SAFE)
    # gRPC-Web pads each frame by itself. The zeros that start a frame are spelled "AA" or "AQ".
    parts = digits.split(b"=") if digits.startswith((b"AA", b"AQ")) else [digits.rstrip(b"=")]
    try:
        padded = [part + b"=" * (-len(part) % 4) for part in parts]
        return b"".join([binascii.a2b_base64(part, strict_mode=True) for part in padded])
    except binascii.Error:
        raise _invalid("base64", text, _BASE64) from None


def _from_hex(text: bytes) -> bytes:
    digits = re.sub(rb"\b0[xX](?=[0-9a-fA-F]\b)", b"0", utf8(text))
    digits = re.sub(rb"\b0[xX]|\\x|,|:(?=\S)", b" ", digits)
    try:
        return bytes.fromhex(digits.decode())
    except ValueError:
        raise _invalid("hex", text, _HEX) from None


def _from_literal(text: bytes) -> bytes:
    import ast
    import warnings

    literal = text.decode(errors="replace").strip()
    try:
        with warnings.catch_warnings(action="error"):  # Of an escape that means nothing.
            if re.fullmatch(_LITERAL, literal):
                return bytes(ast.literal_eval(literal))
    except (SyntaxError, ValueError):
        pass
    raise _invalid("Python bytes", text, _LITERAL)


def _invalid(name: str, text: bytes, pattern: str) -> DecodeError:
    for number, line in enumerate(utf8(text).decode(errors="replace").splitlines(), 1):
        if line.strip() and not re.fullmatch(pattern, line.strip()):
            cause = stray_text(line) or "other text"
            return DecodeError(f"expected only {name}, but found {cause}", line=number)
    return DecodeError(f"this is not valid {name}: a character is missing or out of place")


def _literal_fit(head: Head) -> Fit:
    return Fit.LIKELY if any(line.startswith(("b'", 'b"')) for line in head.lines) else Fit.NO


# A blank line is no record, so an empty message needs a spelling of its own.
def _base64_line(payload: bytes) -> bytes:
    return binascii.b2a_base64(payload) if payload else b"=\n"


def _hex_line(payload: bytes) -> bytes:
    return binascii.hexlify(payload) + b"\n" if payload else b"0x\n"


def _in_lines(name: str, fit: Callable[[Head], Fit], unwrap: Callable[[bytes], bytes]) -> Format:
    return Format(name, None, (), fit, lines, unwrap, is_text=True, one_is_a_message=True)


def _marked(usual_widths: set[int], lines: Iterable[bytes]) -> Iterator[bytes]:
    remaining = iter(lines)
    for line in remaining:
        yield line
        if len(line) - 1 in usual_widths and not line.endswith(b"=\n"):
            yield from (following[:-1] + b"\t\n" for following in islice(remaining, 1))
            break
    yield from remaining


def _wrapped(
    name: str,
    suffixes: tuple[str, ...],
    pattern: str,
    usual_widths: set[int],
    unwrap: Callable[[bytes], bytes],
    frame: Callable[[bytes], bytes],
) -> Format:
    fit = partial(_wrapped_fit, pattern, usual_widths, unwrap)
    finish = partial(_marked, usual_widths)
    return Format(name, None, suffixes, fit, None, unwrap, frame, finish, is_text=True)


BASE64 = _wrapped(
    "base64", (".b64", ".base64"), _BASE64, _BASE64_WIDTHS, _from_base64, _base64_line
)
HEX = _wrapped("hex", (".hex",), _HEX, _HEX_WIDTHS, _from_hex, _hex_line)
BASE64_LINES = _in_lines("base64-lines", partial(_lines_fit, _BASE64), _from_base64)
HEX_LINES = _in_lines("hex-lines", partial(_lines_fit, _HEX), _from_hex)
PYTHON = _in_lines("python", _literal_fit, _from_literal)
