"""What a person wrote counts, even where the wire would leave it out.

The expectation `{"is_admin": false, "tags": []}` says two things, and yet it encodes to no bytes.
So where a dict or a text is an expectation, each such field leaves a *mark* in its message: an
unknown field whose value is that field's number. A mark goes wherever its message goes, through
lists, maps, streams and protobuf's own parser, and a partial diff takes it out again.
"""

from typing import Final

from descodec import wire
from descodec.errors import DecodeError
from descodec.reflect import kinds
from descodec.reflect.plan import Field, Plan

NUMBER: Final = 19_999  # protobuf reserves it, so no schema has a field of this number.
TAG: Final = NUMBER << 3 | wire.VARINT

_TAG_BYTES: Final = b"\xf8\xe1\x09"


def take_marks(plan: Plan, unknown: bytes) -> tuple[int, bytes]:
    """Splits a message's unknown fields into the set of fields that they mark, and the rest."""
    if _TAG_BYTES not in unknown:
        return 0, unknown
    stated, rest = 0, []
    for record in wire.records(unknown):
        if record.number == NUMBER and isinstance(record.value, int):
            field = plan.numbered(record.value)
            stated |= field.bit if field is not None else 0
        else:
            rest.append(unknown[record.start : record.end])
    return stated, b"".join(rest)


def without_marks(plan: Plan, data: bytes) -> bytes:
    """A message with no mark at any depth, as it is to be shown or patched."""
    if _TAG_BYTES not in data:
        return data
    writer, packed = wire.Writer(), None
    try:
        for number, wire_type, value, start, end in wire.records(data):
            field = plan.field_for(number << 3 | wire_type)
            inner = _type_inside(field, packed)
            if inner is not None and isinstance(value, bytes):
                writer.raw_record(number, wire_type, without_marks(inner, value))
            elif number != NUMBER:
                writer.out.write(data[start:end])
            if plan.shape == kinds.ANY and number == 1 and isinstance(value, bytes):
                packed = plan.plans.find(value.decode(errors="replace"))
    except DecodeError:  # The payload of an Any may be anything.
        return data
    return writer.finish()


def _type_inside(field: Field | None, packed: Plan | None) -> Plan | None:
    """`packed` is the type that an Any's URL has named."""
    if field is None:
        return None
    return field.message if field.is_message else packed if field.kind == kinds.BYTES else None
