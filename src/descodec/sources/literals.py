"""Descriptors in generated source. Every language has one as a run of literals after a marker."""

import base64
import io
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from descodec.errors import LimitError
from descodec.files.compression import inflating
from descodec.sources.found import Finding, Origin, Unreadable
from descodec.sources.limits import MAX_FILE_SIZE, check_file_size
from descodec.sources.serialized import parse_file


class _Form(NamedTuple):
    word: str  # Plain text, which is quicker to look for than a pattern.
    rest: str  # The pattern of what lies between the word and the first literal.
    encoding: str = "utf-8"  # How a literal's characters become bytes.
    unwrap: Callable[[bytes], bytes] = bytes


def _gunzip(data: bytes) -> bytes:
    contents = inflating(io.BytesIO(data).read, embedded=True).read(MAX_FILE_SIZE + 1)
    check_file_size(len(contents))
    return contents


_ARRAY = r"\[\][^=;]{0,120}=\s*\{?"
_FORMS = [
    # Python
    _Form("AddSerializedFile", r"\("),
    _Form("serialized_pb", r"\s*=\s*(?:_b)?\(?", "latin-1"),
    _Form("file_desc", r"\("),
    # Java
    _Form("String[] descriptorData", r"\s*=\s*\{", "latin-1"),
    # C++
    _Form("descriptor_table_protodef_", r"\w{1,500}" + _ARRAY),
    _Form("const char descriptor", _ARRAY),
    _Form("::InternalAddGeneratedFile", r"\("),
    # C#
    _Form(
        "descriptorData",
        r"\s*=[\s\w:.]{0,80}FromBase64String\(\s*(?:string\.Concat\()?",
        unwrap=base64.b64decode,
    ),
    # Go
    _Form("_rawDesc", r"\s*=\s*(?:string\()?(?:\[\]byte\{)?"),
    _Form("var fileDescriptor", r"\w{0,500}\s*=\s*\[\]byte\{", unwrap=_gunzip),
    # Ruby
    _Form("descriptor_data", r"\s*="),
]

_GAP = re.compile(r"(?:[\s+,]|//.*|#.*)*+")
_LITERAL = re.compile(r"""b?"((?:[^"\\\n]|\\.)*+)"|b?'((?:[^'\\\n]|\\.)*+)'|0x([0-9a-fA-F]{2})\b""")
_ESCAPE = re.compile(
    rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(.))"
)
# A literal whose escapes all mean the same to Python, whose decoder is far quicker than _ESCAPE.
_AS_IN_PYTHON = re.compile(rb"""(?:[^\\]++|\\(?:[0-3abfnrtv'"\\]|x[0-9a-fA-F]{2}))*+""")
_CONTROLS = bytes.maketrans(b"abefnrtv", b"\a\b\x1b\f\n\r\t\v")
_OPENING = re.compile(r"""b?["']|0x""")
_EMPTY = re.compile(r"""b?(""|'')\s*[,)]""")  # Code that builds descriptors has such arguments.


def read(text: str, origin: Origin) -> Iterator[Finding]:
    """Yields a file for each descriptor in some source code."""
    for form in _FORMS:
        if form.word not in text:
            continue
        marker = re.compile(re.escape(form.word) + form.rest)
        position = 0
        while found := marker.search(text, position):
            position = _after_gap(text, found.end())
            if _OPENING.match(text, position) and not _EMPTY.match(text, position):
                finding, position = _read_run(text, position, form, origin)
                yield finding
                if isinstance(finding, Unreadable):
                    return


def unescape(literal: str, encoding: str = "utf-8") -> bytes:
    """The bytes of a C-like string literal, given without its quotes. Raises ValueError."""

    def value(escape: re.Match[bytes]) -> bytes:
        octal, hexadecimal, code_point, other = escape.groups()
        if code_point:
            return chr(min(int(code_point[1:], 16), 0x110000)).encode(encoding)
        if other:
            return other.translate(_CONTROLS)
        return bytes([int(octal, 8) if octal else int(hexadecimal, 16)])

    data = literal.encode(encoding)
    if _AS_IN_PYTHON.fullmatch(data):
        return data.decode("unicode_escape").encode("latin-1")
    return _ESCAPE.sub(value, data)


def _read_run(text: str, start: int, form: _Form, origin: Origin) -> tuple[Finding, int]:
    """Reads the literals from `start`, and returns where they stop too."""
    data, end = bytearray(), start
    try:
        while literal := _LITERAL.match(text, end):
            if literal[3]:
                data.append(int(literal[3], 16))
            else:
                data += unescape(literal[1] or literal[2] or "", form.encoding)
            end = _after_gap(text, literal.end())
        blob = form.unwrap(bytes(data))
    except LimitError:
        raise
    except ValueError:
        blob = b""
    # The first fields of a descriptor are a descriptor too, so the run must be seen to end.
    is_whole = end < len(text) and not _OPENING.match(text, end)
    # A C++ array of characters may end with a NUL that is not part of the descriptor.
    file = parse_file(blob, origin) or parse_file(blob.removesuffix(b"\0"), origin)
    if file and is_whole:
        return file, end
    line = text.count("\n", 0, start) + 1
    cause = f"the descriptor that starts on line {line} is damaged or cut off"
    return Unreadable(cause, origin), end


def _after_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position
