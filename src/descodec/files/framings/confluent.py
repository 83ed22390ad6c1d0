"""A Kafka record as Confluent's serializers write it: a header, and then the message.

    00   00 00 00 2a   04  02 00   08 07
    |    schema id     |   [1, 0]  the message
    magic byte         two indexes

The indexes lead to the message's type in the schema's file: here, to the first type that is nested
in the second. They and their count are zigzag varints, and a count of 0 is short for [0]. After a
magic byte of 1, the schema goes by a GUID of 16 bytes.
"""

from collections.abc import Sequence
from typing import Final

from google.protobuf.descriptor import Descriptor

from descodec import wire
from descodec.errors import DecodeError, WrongTypeError
from descodec.files.format import Fit, Format, Head

_INDEXES_START: Final = {0: 5, 1: 17}  # By the magic byte.
_USUAL_DEPTH: Final = 3  # With more indexes, their count is also a tag, as in a gRPC frame.
_MOST_INDEXES: Final = 100_000  # Confluent's own limit.


def _fit(head: Head) -> Fit:
    data = head.data
    start = _INDEXES_START.get(data[0], len(data)) if data else 0
    if len(data) <= start or not any(data[1:start]):
        return Fit.NO
    return Fit.POSSIBLE if data[start] <= 2 * _USUAL_DEPTH and data[0] == 0 else Fit.UNLIKELY


def _header(record: bytes) -> tuple[list[int], int]:
    """The indexes, and where the message starts."""
    reader = wire.Reader(record)
    reader.pos = _INDEXES_START.get(record[0], len(record)) if record else 0
    if reader.pos >= len(record):
        raise DecodeError("it lacks Confluent's header: a zero, a schema id and message indexes")
    count = _index(reader)
    if count > _MOST_INDEXES:
        raise DecodeError(f"Confluent's header cannot have {count:,} message indexes")
    return [_index(reader) for _ in range(count)] or [0], reader.pos


def _index(reader: wire.Reader) -> int:
    start = reader.pos
    zigzag = reader.varint(len(reader.data))
    if zigzag < 0 or zigzag & 1:
        raise DecodeError("a message index in Confluent's header is negative", offset=start)
    return zigzag >> 1


def _message(record: bytes) -> bytes:
    return record[_header(record)[1] :]


def _of_type(wanted: Descriptor, record: bytes, message: bytes) -> bytes:
    """Refuses a record of another type, whose bytes would most likely parse as this one."""
    if not wanted.fields:  # Such a type is given only to see any fields by number.
        return message
    indexes = _header(record)[0]
    named = _type_at(wanted, indexes, counts_maps=True)
    if wanted in (named, _type_at(wanted, indexes, counts_maps=False)):
        return message
    if named is None:
        cause = f"its header names the type at {indexes[:10]}, which {wanted.file.name} lacks"
        raise WrongTypeError(f"{cause}; give the schema's file as it was registered")
    raise WrongTypeError(
        f"its header says that it is a {named.full_name}, not a {wanted.full_name}"
    )


def _type_at(sibling: Descriptor, indexes: list[int], counts_maps: bool) -> Descriptor | None:
    """Only some of Confluent's clients count the entry types of maps among the nested types."""
    types: Sequence[Descriptor] = list(sibling.file.message_types_by_name.values())
    found = None
    for index in indexes:
        if index >= len(types):
            return None
        found = types[index]
        types = [each for each in found.nested_types if counts_maps or not _is_entry(each)]
    return found


def _is_entry(type: Descriptor) -> bool:
    return type.has_options and type.GetOptions().map_entry


CONFLUENT: Final = Format(
    "confluent",
    "binary",
    (),
    _fit,
    unwrap=_message,
    refine=_of_type,
    extras=lambda _: "Confluent's headers",
)
