"""Each record is a 64-bit length, its checksum, the payload, and its checksum."""

import re
from collections.abc import Iterator
from typing import Final

from descodec.errors import CutOff, DecodeError, Error
from descodec.files.checksums import masked_crc32c
from descodec.files.format import HEAD_SIZE, Fit, Format, Head
from descodec.files.records import RecordStream

# Where a header may start: a length under 4 GiB, then a checksum that is not a run of zeros.
_HEADER_SHAPE: Final = rb"(?s)(?=.{4}\0{4}(?!\0{4}).{4})"


def _checksum(data: bytes) -> bytes:
    return masked_crc32c(data).to_bytes(4, "little")


def is_tfrecord(head: bytes) -> bool:
    """Tells whether `head` starts with a length and the right checksum for it."""
    return len(head) >= 12 and _checksum(head[:8]) == head[8:12]


def _is_damaged_tfrecord(head: bytes) -> bool:
    """Tells whether `head` is a bad header, then a payload with the right checksum for it."""
    if head[4:8].count(0) < 3:
        return False
    end = _find_header(head, 16)
    return end >= 16 and _checksum(head[12 : end - 4]) == head[end - 4 : end]


def _find_header(data: bytes, start: int) -> int:
    """Returns where the first sound header from `start` is, or else where the data ends."""
    places = (match.start() for match in re.compile(_HEADER_SHAPE).finditer(data, start))
    return next((at for at in places if is_tfrecord(data[at : at + 12])), len(data))


def _records(stream: RecordStream) -> Iterator[bytes | Error]:
    stream.has_checksums = True
    while header := stream.read_header(12):
        if not is_tfrecord(header):
            yield DecodeError("the checksum of its length does not match")
            if not (header := _next_header(stream, header)):
                return
        payload = stream.read_payload(int.from_bytes(header[:8], "little"))
        checksum = stream.read(4)
        if len(checksum) < 4:
            raise CutOff("cut off in the checksum of its data")
        is_sound = checksum == _checksum(payload)
        yield payload if is_sound else DecodeError("the checksum of its data does not match")


def _next_header(stream: RecordStream, window: bytes) -> bytes:
    """Reads on from a bad header to the end of a sound one, and returns that, if there is one."""
    while ahead := stream.file.peek(1)[:4096]:
        window = window[-11:] + ahead
        if (start := _find_header(window, 0)) < len(window):
            stream.read(start + 1)
            stream.offset = stream.position - 12
            return window[start : start + 12]
        stream.read(len(ahead))
    return b""


def _fit(head: Head) -> Fit:
    is_signed = is_tfrecord(head.data) or _is_damaged_tfrecord(head.data[:HEAD_SIZE])
    return Fit.CERTAIN if is_signed else Fit.NO


def _frame(payload: bytes) -> bytes:
    length = len(payload).to_bytes(8, "little")
    return b"".join([length, _checksum(length), payload, _checksum(payload)])


_SUFFIXES: Final = (".tfrecord", ".tfrecords", ".tfrec", ".tfr")
TFRECORD: Final = Format(
    "tfrecord", "binary", _SUFFIXES, _fit, _records, frame=_frame, has_checksums=True
)
