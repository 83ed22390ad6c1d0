"""JSON: one document, one on each line, or several in an array or one after another."""

import re
from collections.abc import Iterator
from io import BytesIO

from descodec.errors import CutOff, DecodeError
from descodec.files.format import Fit, Format, Head
from descodec.files.records import RecordStream, extend_text, lines
from descodec.files.text import lenient_text

_OBJECT = r'\s*\{\s*["}]'
_ARRAY = r"\s*\[\s*(\{|\]\s*\Z)"
_TWO_LINES = r"\s*+\{[^\r\n]*\}[ \t]*+[\r\n][\s\ufeff]*+\{"
_TWO_OBJECTS = r"\}[\s\ufeff]*+\{"
_STRING = r'"(?:[^"\\\n]++|\\.)*+"'

# The quote of a string that is not closed on its line counts as any other text.
_NO_BRACES = rb'[^"{}]++|%b|"(?=[^\n]*+\n)' % _STRING.encode()
# To pass two levels of objects in one step makes most records a single match.
_FLAT_OBJECT = rb"\{(?:%b)*+\}" % _NO_BRACES
_TO_BRACE = rb"(?:%b|\{(?:%b|%b)*+\})*+([{}])?" % (_NO_BRACES, _NO_BRACES, _FLAT_OBJECT)
_TO_MARK = rb"(?:\s|\xef\xbb\xbf)*+(.)?"
_STRAYS = {b"/": ", not a comment", b"#": ", not a comment", b"`": ", not a Markdown fence"}


class _Objects:
    """Each record is an object, found by its braces. What lies between those is the codec's job."""

    def __init__(self, stream: RecordStream) -> None:
        self._stream = stream
        self._buffer = b""
        self._position = 0
        self._line = 1
        self._to_mark, self._to_brace = re.compile(_TO_MARK), re.compile(_TO_BRACE)

    def __iter__(self) -> Iterator[bytes]:
        in_array, previous = False, b""
        while mark := self._next_mark():
            follows_element = in_array and previous == b"{"
            if mark == b"{":
                if follows_element:
                    raise DecodeError("not valid JSON: a comma is missing between two objects")
                yield self._object()
            elif mark == (b"]" if in_array else b"["):
                if previous == b",":
                    raise DecodeError("not valid JSON: a trailing comma before ]")
                in_array = not in_array
            elif not (mark == b"," and follows_element):
                raise DecodeError(f"expected a JSON object{_STRAYS.get(mark, '')}")
            previous = mark
        if in_array:
            raise CutOff("cut off before the array's closing ]")

    def _next_mark(self) -> bytes | None:
        """Reads to the next byte that is not white space, and returns it."""
        while True:
            mark = self._advance(self._to_mark)[1]
            self._stream.line = self._line
            if mark or not self._refill():
                return mark

    def _object(self) -> bytes:
        record, depth = BytesIO(), 1
        record.write(b"{")
        while depth:
            passed = self._advance(self._to_brace)
            extend_text(record, passed[0])
            if passed[1]:
                depth += 1 if passed[1] == b"{" else -1
            elif not self._refill():
                raise CutOff("cut off before the object's closing }")
        return record.getvalue()

    def _advance(self, pattern: re.Pattern[bytes]) -> re.Match[bytes]:
        passed = pattern.match(self._buffer, self._position)
        assert passed is not None
        self._position = passed.end()
        self._line += passed[0].count(b"\n")
        return passed

    def _refill(self) -> bool:
        """Doubles what is left, which is the start of a string, so that a long one is no slower."""
        buffer = BytesIO()
        left = buffer.write(self._buffer[self._position :])
        while buffer.tell() <= 2 * left and (part := self._stream.read_text(to_line_end=False)):
            extend_text(buffer, part)
        self._buffer, self._position = buffer.getvalue(), 0
        return len(self._buffer) > left


def _has_lines(head: Head) -> bool:
    if not re.match(_OBJECT, head.text):
        return False
    text = head.text if head.text.count("\n") >= 2 else lenient_text(head.data)
    return head.is_named("jsonl") or re.match(_TWO_LINES, text) is not None


def _has_objects(head: Head) -> bool:
    if not re.match(_OBJECT, head.text) or not re.search(_TWO_OBJECTS, head.text):
        return False
    depth = 0
    for token in re.finditer(rf'{_STRING}|".*|[{{}}]', head.text):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return re.compile(_TWO_OBJECTS).match(head.text, token.start()) is not None
    return False


def _document_fit(head: Head) -> Fit:
    if re.match(_ARRAY, head.text):
        return Fit.POSSIBLE  # A ListValue is an array.
    is_one = re.match(_OBJECT, head.text) and not _has_objects(head) and not _has_lines(head)
    return Fit.LIKELY if is_one else Fit.NO


def _lines_fit(head: Head) -> Fit:
    if _has_lines(head):
        return Fit.NO if _is_indented(head) else Fit.LIKELY
    ends_in_first_line = not head.whole and head.data.count(b"\n") < 2
    if ends_in_first_line and re.match(_OBJECT, head.text) and not head.is_named("json"):
        return Fit.UNLIKELY
    return Fit.NO


def _is_indented(head: Head) -> bool:
    return "{" in head.lines


def _stream_fit(head: Head) -> Fit:
    if re.match(_ARRAY, head.text):
        return Fit.LIKELY
    is_stream = _is_indented(head) if _has_lines(head) else _has_objects(head)
    return Fit.LIKELY if is_stream else Fit.NO


def _line(payload: bytes) -> bytes:
    return payload + b"\n"


JSON = Format("json", "json", (".json",), _document_fit, frame=_line, is_text=True)
JSONL = Format("jsonl", "json", (".jsonl", ".ndjson"), _lines_fit, lines, frame=_line, is_text=True)
JSON_STREAM = Format("json-stream", "json", (), _stream_fit, _Objects, is_text=True)
