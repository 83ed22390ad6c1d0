"""What payloads show: by themselves, and held against one message type."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Final

from descodec import wire
from descodec.codec import Codec
from descodec.errors import DecodeError, Error
from descodec.files.records import is_message, last_whole_field
from descodec.files.text import lenient_text
from descodec.reflect import kinds
from descodec.reflect.plan import Field, Plan

# Doubts. Each is the evidence against a reading that one payload gives.
NONE: Final = 0.0
NEWER: Final = 1.0  # It has fields that the type lacks, as it would if its schema were newer.
FAULTY: Final = 2.0
FOREIGN: Final = 3.0  # No serializer would have written it for this type.

_REPEATS: Final = 20  # Of one field or one shape of record, that are enough to judge by.
_HEAD: Final = 1 << 16  # Bytes of text that are enough to judge it by.
_FIRST_FIELD: Final = r'(?:[\s{"]|#.*+)*+(\w*)'
# A group is a field's name.
_TOKEN: Final = r"""#.*|"(\w++)"\s*+:|"(?:[^"\\]|\\.)*+"?|(\w++)\s*+[:{<]|\w++"""
_LEAST_CLASHES: Final = 2  # One may be a field whose type has changed.
_DEEPEST: Final = 8  # Levels at which to look for a message of another type.
_LONGEST_PREFIX: Final = 32
_PADDING: Final = b"\0\r\n "


def varied(syntax: str, payloads: Sequence[bytes]) -> Sequence[bytes]:
    """The first few records, and each later one that has a field which none before it has."""
    if len(payloads) <= _REPEATS or syntax != "binary":
        return payloads[:_REPEATS]
    kept: list[bytes] = []
    seen: set[int] = set()
    for payload in payloads:
        tags = tags_in(payload)
        if len(kept) < _REPEATS or (len(kept) < 2 * _REPEATS and not tags <= seen):
            kept.append(payload)
            seen |= tags
    return kept


def tags_in(data: bytes) -> set[int]:
    """Those at the top level, up to any damage."""
    fields, tags = wire.Fields(data, 0, len(data)), set()
    try:
        while fields.next():
            tags.add(int(fields.tag))
    except DecodeError:
        pass
    return tags


def abridged(data: bytes) -> bytes:
    """Keeps the first few values of each top-level field, up to any damage."""
    fields = wire.Fields(data, 0, len(data))
    counts: dict[int, int] = {}
    kept = []
    with suppress(DecodeError):
        while fields.next():
            count = counts[fields.tag] = counts.get(fields.tag, 0) + 1
            if count <= _REPEATS:
                kept.append(data[fields.start : fields.stop])
    return b"".join(kept)


def first_field(payload: bytes) -> str:
    match = re.match(_FIRST_FIELD, lenient_text(payload[:_HEAD]))
    return match[1] if match else ""


def opening(payload: bytes) -> list[str]:
    """The first few names of fields in text or JSON, at any depth."""
    tokens = re.finditer(_TOKEN, lenient_text(payload[:_HEAD]))
    return list(islice(filter(None, (token[1] or token[2] for token in tokens)), 4))


def field_names(syntax: str, payloads: Sequence[bytes]) -> set[str]:
    """Returns the top-level field names that can be found without a schema."""
    fields = set(map(first_field, payloads))
    for payload in payloads if syntax == "json" else []:
        with suppress(ValueError, RecursionError):  # The codec says what is wrong.
            if isinstance(document := json.loads(payload), dict):
                fields.update(document)
    return fields - {"", "@unknown"}


def encoder(codec: Codec, syntax: str) -> Callable[..., bytes]:
    """The function from a payload in JSON or text to its wire bytes."""
    return codec.encode_text if syntax == "text" else codec.encode_json


def fault(codec: Codec, syntax: str, payload: bytes, unknown: str = "adopt") -> Error | None:
    """Why a type cannot read a payload, if it cannot."""
    try:
        if syntax == "binary":
            codec.decode(payload)
        else:
            encoder(codec, syntax)(payload, unknown=unknown, partial=True)
    except Error as error:
        return error
    return None


def doubt(codec: Codec, syntax: str, data: bytes) -> float:
    if syntax != "binary":
        if fault(codec, syntax, data) is None:
            return NONE
        return NEWER if fault(codec, syntax, data, "drop") is None else FAULTY
    if not is_message(data) or _is_foreign(codec.plan, data):
        return FOREIGN
    if fits_fully(codec, data):
        return NONE
    return FOREIGN if fault(codec, syntax, data) else NEWER


def fits_fully(codec: Codec, data: bytes) -> bool:
    """Tells whether bytes parse, with no unknown field at any depth."""
    try:
        message = codec.decode(data)
    except Error:
        return False
    size = len(message.SerializePartialToString())
    message.DiscardUnknownFields()
    return len(message.SerializePartialToString()) == size


def set_again(plan: Plan, data: bytes) -> Field | None:
    """The first top-level field that replaces an earlier value, or is merged into one."""
    fields, seen, previous = wire.Fields(data, 0, len(data)), 0, 0
    with suppress(DecodeError):
        while fields.next():
            if fields.tag == previous:  # It is the next element of a list.
                continue
            field = plan.field_for(fields.tag)
            if field is None or field.repeated:
                previous = fields.tag
            elif seen & field.excludes:
                return field
            else:
                seen |= field.bit
    return None


def has_undeclared_field(plan: Plan, data: bytes) -> bool:
    return any(plan.field_for(tag) is None for tag in tags_in(data))


def _is_foreign(plan: Plan, data: bytes) -> bool:
    """Tells whether a singular field is set again, a wire type clashes, or no field is known."""
    seen = 0
    fields = wire.Fields(data, 0, len(data))
    while fields.next():
        field = plan.field_for(fields.tag)
        if field is None:
            if plan.numbered(fields.tag >> 3) is not None:
                return True
        elif seen & field.excludes and not field.repeated:
            return True
        else:
            seen |= field.bit
    return not seen and len(data) > 0 and not plan.is_message_set


def mostly_clashes(plan: Plan, data: bytes) -> bool:
    """Tells whether most of the declared top-level fields that are there have another wire type."""
    declared = [tag for tag in tags_in(data) if plan.numbered(tag >> 3)]
    fitting = [tag for tag in declared if plan.field_for(tag)]
    return 2 * len(fitting) < len(declared) and not plan.is_message_set


def holds_a_stranger(plan: Plan, data: bytes, depth: int = 0) -> bool:
    """Tells whether a message inside is of another type, by the first element of each list.

    OpenTelemetry's logs and spans have envelopes of the same form, and differ three levels down.
    """
    fields, seen = wire.Fields(data, 0, len(data)), set()
    with suppress(DecodeError):
        while depth < _DEEPEST and fields.next():
            field = plan.field_for(fields.tag)
            if field is None or field.kind != kinds.MESSAGE or field in seen:
                continue
            seen.add(field)
            inner, held = field.message, data[fields.value : fields.stop]
            tags = [tag for tag in tags_in(held[:_HEAD]) if inner.numbered(tag >> 3)]
            clashes = sum(inner.field_for(tag) is None for tag in tags)
            is_stranger = clashes >= max(_LEAST_CLASHES, len(tags) / 2)
            if is_stranger or holds_a_stranger(inner, held, depth + 1):
                return True
    return False


def find_message(data: bytes, codec: Codec | None) -> str | None:
    """Says where a sound message lies in `data`, after a few bytes or before some padding."""
    for start in range(min(_LONGEST_PREFIX, len(data) // 2) + 1):
        end = last_whole_field(data, start)[0]
        if end == start or end < len(data) - 4096 or data[end:].strip(_PADDING):
            continue
        if codec is not None and doubt(codec, "binary", data[start:end]) > NONE:
            continue
        places = [f"starts at offset {start}"] if start else []
        if end < len(data):
            padding = "zeros" if 0 in data[end:] else "a newline or spaces"
            places.append(f"ends at offset {end}, before {padding}")
        if places:
            return f"A sound {codec.name if codec else 'message'} {' and '.join(places)}."
    return None
