"""Binary formats that put its length before each payload."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Final

from descodec import wire
from descodec.errors import DecodeError, Error
from descodec.files.compression import GZIP_START, inflate
from descodec.files.foreign import refuse_foreign
from descodec.files.format import Fit, Format, Head, unmarked
from descodec.files.records import RecordStream, attempt

# Delimited: each record is a varint length, then the payload.


def _delimited_records(stream: RecordStream) -> Iterator[bytes]:
    while True:
        stream.offset = stream.position
        size, header_size = wire.read_varint(stream.file.read)
        if not header_size:
            return
        stream.position += header_size
        yield stream.read_payload(size)


def _delimit(payload: bytes) -> bytes:
    writer = wire.Writer()
    writer.delimited(payload)
    return writer.out.getvalue()


DELIMITED: Final = Format(
    "delimited", "binary", (".delimited",), unmarked, _delimited_records, frame=_delimit
)

# length32: each record is a big-endian 4-byte length, then the payload.

_TOMBSTONE: Final = b"\xff\xff\xff\xff"  # Kafka's length, -1, for a record that has no value.


def length32_records(stream: RecordStream) -> Iterator[bytes]:
    while header := stream.read_header(4):
        if header == _TOMBSTONE:
            stream.tombstones += 1
        else:
            yield stream.read_payload(int.from_bytes(header, "big"))


def _length32_fit(head: Head) -> Fit:
    # No message starts with a byte under 8, as the length of a record under 128 MiB does.
    has_a_length = len(head.data) >= 4 and head.data[0] < 8
    return Fit.LIKELY if has_a_length or head.data.startswith(_TOMBSTONE) else Fit.NO


def _length32_frame(payload: bytes) -> bytes:
    return len(payload).to_bytes(4, "big") + payload


LENGTH32: Final = Format(
    "length32", None, (".length32",), _length32_fit, length32_records, frame=_length32_frame
)

# The body of a gRPC or gRPC-Web call: each frame is a flag, a 4-byte length and the payload.

_COMPRESSED: Final = 0x01
_TRAILERS: Final = 0x80  # gRPC-Web sends HTTP's trailers as a last frame.


def _grpc_records(stream: RecordStream) -> Iterator[bytes | Error]:
    while header := stream.read_header(5):
        flags = header[0]
        if flags & ~(_COMPRESSED | _TRAILERS):
            raise DecodeError(f"a gRPC frame cannot start with the byte {flags:#04x}")
        payload = stream.read_payload(int.from_bytes(header[1:], "big"))
        if flags == _COMPRESSED:
            stream.payload_offset = None
            yield attempt(partial(_decompressed, payload))
        elif not flags & _TRAILERS:
            yield payload
        elif status := re.search(rb"(?im)^grpc-status: *(\d{1,9})", payload):
            stream.failed_status = int(status[1])


def _decompressed(payload: bytes) -> bytes:
    refuse_foreign(payload)
    return inflate(payload, "gzip" if payload.startswith(GZIP_START) else "zlib")


def _grpc_fit(head: Head) -> Fit:
    return Fit.LIKELY if len(head.data) >= 5 and head.data[0] <= _COMPRESSED else Fit.NO


def _grpc_frame(payload: bytes) -> bytes:
    return len(payload).to_bytes(5, "big") + payload


GRPC: Final = Format(
    "grpc", "binary", (".grpc",), _grpc_fit, _grpc_records, frame=_grpc_frame, one_is_a_message=True
)
