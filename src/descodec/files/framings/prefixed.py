"""Binary formats that put a few bytes before each payload: its length, or its schema's id."""

from collections.abc import Iterator
from functools import partial
from typing import Final

from descodec import wire
from descodec.errors import DecodeError, Error
from descodec.files.compression import GZIP_START, inflate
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


def length32_records(stream: RecordStream) -> Iterator[bytes]:
    while header := stream.read_header(4):
        yield stream.read_payload(int.from_bytes(header, "big"))


def _length32_fit(head: Head) -> Fit:
    # No message starts with a byte under 8, as the length of a record under 128 MiB does.
    return Fit.LIKELY if len(head.data) >= 4 and head.data[0] < 8 else Fit.NO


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
            is_gzip = payload.startswith(GZIP_START)
            yield attempt(partial(inflate, payload, "gzip" if is_gzip else "zlib"))
        elif not flags & _TRAILERS:
            yield payload


def _grpc_fit(head: Head) -> Fit:
    return Fit.LIKELY if len(head.data) >= 5 and head.data[0] <= _COMPRESSED else Fit.NO


def _grpc_frame(payload: bytes) -> bytes:
    return len(payload).to_bytes(5, "big") + payload


GRPC: Final = Format(
    "grpc", "binary", (".grpc",), _grpc_fit, _grpc_records, frame=_grpc_frame, one_is_a_message=True
)

# A Kafka record as Confluent's serializers write it. The message follows a zero, the schema's id in
# 4 bytes, and the indexes of its type in that schema. Those are a count and then each index, as
# zigzag varints. A count of 0 stands for the first type.

_ID_END: Final = 5
_USUAL_DEPTH: Final = 3  # With more indexes, their count is also a tag, as in a gRPC frame.


def _confluent_fit(head: Head) -> Fit:
    data = head.data
    if len(data) <= _ID_END or data[0] != 0 or not any(data[:_ID_END]):
        return Fit.NO
    return Fit.POSSIBLE if data[_ID_END] <= 2 * _USUAL_DEPTH else Fit.UNLIKELY


def _confluent_message(record: bytes) -> bytes:
    if len(record) <= _ID_END or record[0] != 0:
        raise DecodeError("it lacks Confluent's header: a zero, a schema id and message indexes")
    reader = wire.Reader(record)
    reader.pos = _ID_END
    for _ in range(_index(reader)):
        _index(reader)
    return record[reader.pos :]


def _index(reader: wire.Reader) -> int:
    start = reader.pos
    zigzag = reader.varint(len(reader.data))
    if zigzag < 0 or zigzag & 1:
        raise DecodeError("a message index in Confluent's header is negative", offset=start)
    return zigzag >> 1


CONFLUENT: Final = Format("confluent", "binary", (), _confluent_fit, unwrap=_confluent_message)
