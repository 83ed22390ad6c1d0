"""Streams of records, of which one is held at a time.

A framing is a generator that splits a `RecordStream` into payloads. It yields the Error of a
damaged record if it can find the next one, and raises it if not.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from io import BufferedReader, BytesIO, TextIOWrapper
from typing import Final, TypeVar

from descodec import wire
from descodec.errors import CutOff, DecodeError, Error, LimitError, ValidationError
from descodec.files.text import encoding_of
from descodec.wire.limits import MAX_SIZE, check_size

CHUNK: Final = 1 << 20

T = TypeVar("T")
OnDamage = Callable[[Error], object]


def last_whole_field(data: bytes, start: int = 0) -> tuple[int, DecodeError | None]:
    """Returns where the run of fields from `start` stops, and why, if that is short of the end."""
    fields = wire.Fields(data, start, len(data))
    try:
        while fields.next():
            pass
    except DecodeError as error:
        return fields.start, error
    return len(data), None


def is_message(head: bytes, whole: bool = True) -> bool:
    """Tells whether `head` is a run of fields. Unless it is `whole`, the last may be cut off."""
    error = last_whole_field(head)[1]
    return error is None or (not whole and isinstance(error, CutOff))


def read_up_to(stream: BufferedReader, size: int) -> bytes:
    """Reads `size` bytes or to the end. Memory follows what is there, not what is asked for."""
    if size <= CHUNK:
        return stream.read(size)
    data = BytesIO()
    while size and (part := stream.read(min(size, CHUNK))):
        size -= data.write(part)
    return data.getvalue()


def read_message(stream: BufferedReader) -> bytes:
    """Reads to the end of a stream, which must be small enough to be one message."""
    data = read_up_to(stream, MAX_SIZE + 1)
    if len(data) > MAX_SIZE:
        raise LimitError(f"the message is over protobuf's limit of {MAX_SIZE:,} bytes")
    return data


def extend_text(record: BytesIO, part: bytes) -> None:
    if record.tell() + len(part) > MAX_SIZE:
        raise LimitError(f"its text is longer than the limit of {MAX_SIZE:,} bytes")
    record.write(part)


class RecordStream:
    """A stream, and where in it the latest record is: at an offset in binary, on a line in text."""

    def __init__(self, file: BufferedReader, name: str | None = None) -> None:
        self.file = file
        self.name = name
        self.position = 0  # Of the next byte, after any decompression.
        self.offset: int | None = None  # Of the record.
        self.payload_offset: int | None = None  # None unless the payload is there as it is.
        self.line = 0  # From 1.
        self.has_checksums = False  # Whether the framing has verified each length.
        self.failed_status = 0  # That a gRPC call ended with, if it was not OK.
        self.tombstones = 0  # The records with no value that were passed over.
        self._text: TextIOWrapper | None = None

    def map(
        self, function: Callable[[bytes], T], framing: "Framing", on_damage: OnDamage | None = None
    ) -> Iterator[T]:
        """Applies `function` to each payload. Its failures count as damage to that record.

        Damage raises an Error after the good records before it. Given `on_damage`, the error goes
        there instead, and reading goes on if it can.
        """
        payloads, number = iter(framing(self)), 0
        payload: bytes | Error | None
        while True:
            payload = None
            try:
                payload = next(payloads, None)
                if payload is None:
                    return
                if not isinstance(payload, bytes):
                    raise payload
                result = function(payload)
            except Error as error:
                # Where lengths have checksums, a cut is truly the end, and hides nothing.
                is_cut = isinstance(error, CutOff)
                error.ends_stream = payload is None and not (self.has_checksums and is_cut)
                self._place(error, number)
                if on_damage is None:
                    raise
                on_damage(error)
            else:
                yield result
            number += 1

    def _place(self, error: Error, number: int) -> None:
        """Makes an error's place count from the start of the stream, and not of the payload."""
        if isinstance(error, ValidationError):
            error.problems[:] = [
                replace(each, offset=self._offset_of(each.offset), line=self._line_of(each.line))
                for each in error.problems
            ]
        error.file, error.record = self.name, number
        error.offset, error.line = self._offset_of(error.offset), self._line_of(error.line)

    def _offset_of(self, in_payload: int | None) -> int | None:
        if in_payload is None or self.payload_offset is None:
            return self.offset
        return self.payload_offset + in_payload

    def _line_of(self, in_payload: int | None) -> int | None:
        return self.line + (in_payload or 1) - 1 if self.line else in_payload

    def read(self, size: int) -> bytes:
        data = read_up_to(self.file, size)
        self.position += len(data)
        return data

    def read_header(self, size: int) -> bytes:
        """Starts a record. The header is empty at the end of the stream."""
        self.offset = self.position
        header = self.read(size)
        if 0 < len(header) < size:
            raise CutOff(f"cut off after {len(header)} of its header's {size} bytes")
        return header

    def read_payload(self, size: int) -> bytes:
        check_size(size)
        self.payload_offset = self.position
        payload = self.read(size)
        if len(payload) < size:
            raise CutOff(f"cut off after {len(payload):,} of its {size:,} bytes")
        return payload

    def read_text(self, to_line_end: bool) -> bytes:
        """Returns a bounded amount of the text, in UTF-8."""
        if self._text is None:
            self._text = TextIOWrapper(self.file, encoding_of(self.file.peek(4)), "surrogateescape")
        try:
            part = self._text.readline(CHUNK) if to_line_end else self._text.read(CHUNK >> 6)
            return part.encode("utf-8", "surrogateescape")
        except UnicodeError:
            raise DecodeError(f"the text is not valid {self._text.encoding}") from None

    def read_line(self) -> bytes:
        """Returns a line with its end, or b"" after the last."""
        # Files that were joined end to end have a byte order mark at each seam.
        part = self.read_text(to_line_end=True).removeprefix(b"\xef\xbb\xbf")
        if part.endswith(b"\n"):
            return part
        line = BytesIO()
        while part:
            extend_text(line, part)
            part = b"" if part.endswith(b"\n") else self.read_text(to_line_end=True)
        return line.getvalue()


Framing = Callable[[RecordStream], Iterable[bytes | Error]]


def attempt(make_payload: Callable[[], bytes]) -> bytes | Error:
    """What a framing yields for a record whose damage does not hide the next."""
    try:
        return make_payload()
    except Error as error:
        return error


def lines(stream: RecordStream) -> Iterator[bytes]:
    """The framing in which each line that is not blank is a record."""
    stream.line = 1
    while line := stream.read_line():
        if line := line.rstrip():
            yield line
        stream.line += 1
