"""JSON: one document, one on each line, or several in an array or one after another."""

import re
from collections.abc import Iterator
from functools import partial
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


def _fit(name: str, head: Head) -> Fit:
    """The three formats start alike, so they are told apart together."""
    if re.match(_ARRAY, head.text):
        fits = {"json-stream": Fit.LIKELY, "json": Fit.POSSIBLE}  # A ListValue is an array.
    elif not re.match(_OBJECT, head.text):
        fits = {}
    elif head.is_named("jsonl") or _has_lines(head):
        is_indented = "{" in head.lines
        fits = {"json-stream" if is_indented else "jsonl": Fit.LIKELY}
    else:
        fits = {"json-stream" if _has_objects(head.text) else "json": Fit.LIKELY}
        if not head.whole and not head.is_named("json") and head.data.count(b"\n") < 2:
            fits["jsonl"] = Fit.UNLIKELY  # The head ends in its first line.
    return fits.get(name, Fit.NO)


def _has_lines(head: Head) -> bool:
    text = head.text if head.text.count("\n") >= 2 else lenient_text(head.data)
    return re.match(_TWO_LINES, text) is not None


def _has_objects(text: str) -> bool:
    if not re.search(_TWO_OBJECTS, text):
        return False
    depth = 0
    for token in re.finditer(rf'{_STRING}|".*|[{{}}]', text):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return re.compile(_TWO_OBJECTS).match(text, token.start()) is not None
    return False


def _line(payload: bytes) -> bytes:
    return payload + b"\n"


_document_fit, _lines_fit = partial(_fit, "json"), partial(_fit, "jsonl")
_stream_fit = partial(_fit, "json-stream")

JSON = Format("json", "json", (".json",), _document_fit, frame=_line, is_text=True)
JSONL = Format("jsonl", "json", (".jsonl", ".ndjson"), _lines_fit, lines, frame=_line, is_text=True)
JSON_STREAM = Format("json-stream", "json", (), _stream_fit, _Objects, is_text=True)
