"""One value of a field, between the form that `shallow.split` gives it and the two styles."""

import math
from base64 import b64encode
from contextlib import suppress
from typing import Any, Final, final

from google.protobuf.descriptor_pb2 import UninterpretedOption

from descodec import wire
from descodec.convert.dicts.decoder import decode
from descodec.convert.dicts.encoder import Encoder
from descodec.convert.numbers import float32_bits, json_float, shortest_float32
from descodec.convert.options import ADOPT, JSON, PYTHON
from descodec.convert.scalar_reader import Irregular, ScalarReader, zero
from descodec.convert.shallow import KEEPING
from descodec.errors import UsageError
from descodec.path import Path
from descodec.reflect import kinds
from descodec.reflect.plan import Field, Plan, Plans
from descodec.reflect.rejection import Rejected

_STRING_VALUE: Final[Any] = UninterpretedOption.DESCRIPTOR.fields_by_name["string_value"]
BYTES: Final = Field(_STRING_VALUE, Plans(None), 0)  # For bytes that no field holds.


@final
class FieldValue:
    """A value as the comparison found it. It is converted only if someone looks."""

    def __init__(self, field: Field, raw: Any) -> None:
        self.field = field
        self.raw = raw

    def styled(self, json: bool) -> Any:
        field, raw = self.field, self.raw
        if field.is_message:
            return styled_message(field.message, raw, json)
        if field.enum is not None:
            return None if field.enum.is_null and raw == 0 else field.enum.names.get(raw, raw)
        if not json:
            return raw
        if field.kind == kinds.STRING and isinstance(raw, bytes):
            return {kinds.VALUE_KEY: plain_json(raw)}
        return str(raw) if field.is_64_bit else plain_json(self.literal())

    def literal(self) -> Any:
        """A scalar as people write it: an enum by name, and a float32 in its shortest form."""
        field, raw = self.field, self.raw
        if field.kind == kinds.FLOAT and math.isfinite(raw):
            return shortest_float32(raw, float32_bits(raw))
        return raw if field.enum is None else field.enum.names.get(raw, raw)


def styled_message(plan: Plan, data: bytes, json: bool) -> Any:
    try:
        return decode(plan, data, JSON if json else PYTHON)
    except Rejected:  # A Struct that holds something which JSON cannot.
        return {kinds.VALUE_KEY: plain_json(data) if json else data}


@final
class PatchValue:
    """A value from a patch file, in JSON style or as base64 of its wire bytes."""

    def __init__(self, value: object, is_wire: bool) -> None:
        self.value = value
        self.is_wire = is_wire


def raw_of(field: Field, value: object) -> Any:
    """A held, written or Python-style value as `split` would give it. Raises Rejected."""
    if isinstance(value, FieldValue):
        if value.field.kind == field.kind or (value.field.is_message and field.is_message):
            return value.raw
        value = value.styled(False)
    if not isinstance(value, PatchValue):
        return _from_wire(field, to_wire(field, value, False))
    if value.is_wire:
        return _from_wire(field, raw_of(BYTES, PatchValue(value.value, False)))
    return _from_wire(field, to_wire(field, value.value, True))


def raw_of_literal(field: Field, value: object, path: Path) -> Any:
    """A value that a user wrote for the field at `path`. Text will do for bytes."""
    if field.kind == kinds.BYTES and isinstance(value, str):
        if field.id_size and len(value) == 2 * field.id_size:  # As OpenTelemetry spells its ids.
            with suppress(ValueError):
                return bytes.fromhex(value)
        return value.encode(errors="surrogateescape")
    try:
        return raw_of(field, value)
    except Rejected as found:
        raise UsageError(f"{path}: {found.problems[0].message}") from None


def plain_json(value: Any) -> Any:
    """A Python value whose field is not known, as JSON can hold it."""
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if isinstance(value, float):
        return json_float(value)
    if isinstance(value, complex):
        return [json_float(value.real), json_float(value.imag)]
    if isinstance(value, dict):
        return {key: plain_json(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain_json(item) for item in value]
    return value


def to_wire(field: Field, value: object, json: bool) -> bytes:
    """A value of either style as wire bytes, with no tag. Raises Rejected if it does not fit."""
    raw_strings = not json and not field.is_message
    # A patch may be applied under a newer schema than it was made with.
    encoder = Encoder(json=json, unknown=ADOPT, partial=True, shallow=raw_strings)
    if field.is_message:
        encoder.message(field.message, value, 0)
    else:
        encoder.scalar(field, value)
    return encoder.finish()


def _from_wire(field: Field, data: bytes) -> Any:
    try:
        return data if field.is_message else reader_of(data).scalar(field, len(data))
    except Irregular:
        raise Rejected(f"the wire bytes are not those of a {field.type_name}") from None


def reader_of(data: bytes) -> ScalarReader:
    """Reads scalars as `split` does."""
    return ScalarReader(data, KEEPING, True)


def default(field: Field) -> Any:
    """The value of a field, an element or a map's value that is not set."""
    if field.is_message:
        return b""
    if field.repeated and field.enum is not None:
        return next(iter(field.enum.numbers.values()))
    if field.repeated or field.implicit:
        return zero(field, KEEPING)
    return field.descriptor.default_value


def is_float(field: Field) -> bool:
    return field.kind == kinds.FLOAT or field.kind == kinds.DOUBLE


def scalar_form(value: object) -> object:
    """A scalar that Python's `==` and `hash` treat as a diff does."""
    if isinstance(value, float):
        if math.isnan(value):
            return "NaN"
        if value == 0.0 and math.copysign(1.0, value) < 0.0:
            return "-0.0"
    return value


def unknown_by_number(data: bytes) -> dict[int, bytes]:
    """Groups unknown fields' records by number, in order of first appearance."""
    groups: dict[int, list[bytes]] = {}
    for record in wire.records(data):
        groups.setdefault(record.number, []).append(data[record.start : record.end])
    return {number: b"".join(parts) for number, parts in groups.items()}


def unknown_form(data: bytes) -> object:
    """Unknown fields, without the order of different numbers or the padding of varints."""
    found: list[object] = []
    for record in sorted(wire.records(data), key=lambda record: record.number):
        value: Any = record.value
        is_group = record.wire_type == wire.START_GROUP
        found.append((record.number, record.wire_type, unknown_form(value) if is_group else value))
    return tuple(found)
