"""Plans: each descriptor as a small table, made on first use and shared by every conversion.

A table is published only when it is complete, so threads may race to make the same one.
"""

import sys
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any, Final, TypeVar, cast, final

import orjson
from google.protobuf import message_factory
from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from mypy_extensions import i64

from descodec import wire
from descodec.errors import PARSE_FAILURES, SchemaError
from descodec.path import Name, Qualified
from descodec.reflect import kinds
from descodec.reflect.hints import DynamicMessage
from descodec.reflect.lookup import Lookup

T = TypeVar("T")

_ABSENT: Final = object()
_REMEMBERED: Final = 256
_TABLE_SIZE: Final = 256  # Lower field numbers are found by index, the rest by hash.
_REQUIRED: Final = 2
_REPEATED: Final = 3


@final
class Enum:
    def __init__(self, descriptor: EnumDescriptor) -> None:
        self.name: Final[str] = descriptor.full_name
        self.closed: Final[bool] = descriptor.is_closed
        self.is_null: Final[bool] = descriptor.full_name == "google.protobuf.NullValue"
        self.numbers: Final[dict[str, int]] = {
            value.name: value.number for value in descriptor.values
        }
        # Of several aliases, the first names the number.
        self.names: Final[dict[int, str]] = {n: name for name, n in reversed(self.numbers.items())}
        self.quoted: Final[dict[int, bytes]] = {
            number: orjson.dumps(None if self.is_null else name)
            for number, name in self.names.items()
        }
        self._json_names: Lookup | None = None

    @property
    def json_names(self) -> Lookup:
        """`numbers`, for a scanner."""
        if self._json_names is None:
            self._json_names = Lookup(self.numbers)
        return self._json_names


@final
class Field:
    """One field or extension. A set of a message's fields is an int: the sum of their `bit`s."""

    def __init__(self, descriptor: FieldDescriptor, plans: "Plans", position: int) -> None:
        self.descriptor: Final = descriptor
        self.plans: Final = plans
        self.number: Final[i64] = descriptor.number
        self.is_extension: Final[bool] = descriptor.is_extension
        name = f"[{descriptor.full_name}]" if descriptor.is_extension else descriptor.name
        self.name: Final[str] = sys.intern(name)
        self.json_name: str = sys.intern(name if descriptor.is_extension else descriptor.json_name)
        self.quoted_name: Final[bytes] = orjson.dumps(self.name)
        self.quoted_json_name: bytes = orjson.dumps(self.json_name)
        self.text_name: Final[bytes] = (_group_name(descriptor) or name).encode()
        self.kind: Final[i64] = _kind(descriptor)
        self.styled = True  # False where a well-known type reads the value for itself.
        self.is_implied = False  # Whether paths leave it out, as they do a Struct's `fields`.
        self.id_size: Final[i64] = _id_size(descriptor)

        label = _label(descriptor)
        self.repeated: Final[bool] = label == _REPEATED
        self.required: Final[bool] = label == _REQUIRED
        self.implicit: Final[bool] = label != _REPEATED and not descriptor.has_presence
        self.is_message: Final[bool] = descriptor.message_type is not None
        self.is_map: Final[bool] = label == _REPEATED and _is_entry(descriptor.message_type)
        self.redacted: Final[bool] = descriptor.has_options and descriptor.GetOptions().debug_redact
        self.enum: Final[Enum | None] = (
            plans.enum(descriptor.enum_type) if descriptor.enum_type else None
        )

        wire_type = kinds.KINDS[_kind(descriptor)][1]
        packable = label == _REPEATED and wire_type not in (wire.LEN, wire.START_GROUP)
        self.tag: Final[i64] = descriptor.number << 3 | wire_type
        self.packed_tag: Final[i64] = descriptor.number << 3 | wire.LEN if packable else 0
        self.packed: Final[bool] = packable and descriptor.is_packed

        lowest, highest = kinds.RANGES.get(descriptor.type, (0, 0))
        self.lowest: Final = lowest
        self.highest: Final = highest
        self.is_integer: Final[bool] = highest > 0  # An enum is one too.
        self.is_64_bit: Final[bool] = highest >= 2**32

        self.position: Final[i64] = position
        self.bit: Final[int] = 1 << position
        self.excludes: int = 1 << position  # Itself and the rest of its oneof.
        self._message: Plan | None = None

    @property
    def message(self) -> "Plan":
        """The plan of a message field's type, or of a map's entries."""
        plan = self._message
        return plan if plan is not None else self._find_message()

    def _find_message(self) -> "Plan":
        assert self.descriptor.message_type is not None
        plan = self._message = self.plans.of(self.descriptor.message_type)
        return plan

    @property
    def step(self) -> Name | Qualified:
        return Qualified(self.name[1:-1]) if self.is_extension else Name(self.name)

    @property
    def type_name(self) -> str:
        return kinds.KINDS[self.kind][0]

    def takes_null(self) -> bool:
        """Whether null is one of this field's values, and not just a way to leave it out."""
        if self.is_message:
            return self.message.shape == kinds.VALUE
        return self.enum is not None and self.enum.is_null

    def takes_bad_utf8(self) -> bool:
        """Whether this string may hold any bytes. The runtime has no flag for it, so ask it."""
        probe = wire.Writer()
        probe.varint(self.tag)
        probe.delimited(b"\xff")
        assert self.descriptor.containing_type is not None
        try:
            self.plans.of(self.descriptor.containing_type).message_class.FromString(probe.finish())
        except PARSE_FAILURES:
            return False
        return True


@final
class Plan:
    """One message type. `fields` are in number order, and leave out extensions."""

    def __init__(self, descriptor: Descriptor, plans: "Plans") -> None:
        declared = sorted(descriptor.fields, key=lambda field: field.number)
        fields = [Field(field, plans, position) for position, field in enumerate(declared)]
        self.descriptor: Final = descriptor
        self.plans: Final = plans
        self.name: Final[str] = descriptor.full_name
        self.fields: Final = fields
        self.shape: Final[i64] = _shape(descriptor.full_name, fields)
        self.is_entry: Final[bool] = _is_entry(descriptor)
        self.extendable: Final[bool] = bool(descriptor.extension_ranges)
        self.is_message_set: Final[bool] = _is_message_set(descriptor)
        self.required: Final[int] = sum([field.bit for field in fields if field.required])

        _separate_json_names(fields)
        # Where one field's JSON name is another's own name, each style prefers its own spelling.
        names = {field.name: field for field in fields}
        json_names = {field.json_name: field for field in fields}
        self.by_name: Final[dict[str, Field]] = json_names | names
        self.by_json_name: Final[dict[str, Field]] = names | json_names
        self.uses_any_keys: Final = kinds.TYPE_KEY in json_names or kinds.VALUE_KEY in json_names
        self._json_keys: Lookup | None = None
        self.by_text_name: Final[dict[bytes, Field]] = {
            name: field for field in fields for name in (field.name.encode(), field.text_name)
        }
        self._by_number: Final[dict[int, Field]] = {field.number: field for field in fields}
        size = min(declared[-1].number + 1, _TABLE_SIZE) if declared else 0
        self._table: Final[list[Field | None]] = [
            self._by_number.get(number) for number in range(size)
        ]
        self._remembered: Final[dict[object, Any]] = {}
        self._positions: Final = count(len(fields))
        self._message_class: type[DynamicMessage] | None = None
        self._reserved: list[str] | None = None

        for oneof in descriptor.oneofs:
            members = [names[member.name] for member in oneof.fields]
            bits = sum([field.bit for field in members])
            for field in members:
                field.excludes = bits
        for field in fields:
            field.styled = self.shape == kinds.PLAIN or self.shape == kinds.WRAPPER
            field.is_implied = self.shape >= kinds.STRUCT and field.is_message
            if self.shape != kinds.PLAIN:
                field.json_name, field.quoted_json_name = field.name, field.quoted_name

    @property
    def message_class(self) -> type[DynamicMessage]:
        made = self._message_class
        if made is None:
            made = self._message_class = _class_of(self.descriptor)
        return made

    @property
    def json_keys(self) -> Lookup:
        """`by_json_name`, for a scanner."""
        if self._json_keys is None:
            self._json_keys = Lookup(self.by_json_name.copy())
        return self._json_keys

    def field_for(self, tag: i64) -> Field | None:
        """The field that a record with this tag sets. With a wrong wire type it sets none."""
        number = tag >> 3
        field = self._table[number] if number < len(self._table) else None
        if field is None:
            field = None if self.is_message_set else self.numbered(number)
        if field is not None and (tag == field.tag or tag == field.packed_tag):
            return field
        return None

    def numbered(self, number: int) -> Field | None:
        """The field or extension with this number."""
        field = self._by_number.get(number)
        if field is None and self.extendable and 0 < number < 2**31:
            try:
                return self._extend(self.plans.pool.FindExtensionByNumber(self.descriptor, number))
            except KeyError:
                return None
        return field

    def named(self, name: str) -> Field | None:
        """The field with either spelling of this name, or the extension written `[full.name]`."""
        field = self.by_name.get(name)
        if field is None and self.extendable:
            for extension in self.plans.pool.FindAllExtensions(self.descriptor):
                # A MessageSet's item also goes by the name of its type.
                named = extension.message_type if self.is_message_set else extension
                if name in (f"[{extension.full_name}]", f"[{named.full_name}]"):
                    return self.numbered(extension.number)
        return field

    def all_fields(self) -> list[Field]:
        """The fields, and then every extension that the pool has, in number order."""
        found = self.plans.pool.FindAllExtensions(self.descriptor) if self.extendable else []
        numbers = sorted([extension.number for extension in found])
        return [*self.fields, *filter(None, map(self.numbered, numbers))]

    def _extend(self, extension: FieldDescriptor) -> Field:
        field = Field(extension, self.plans, next(self._positions))
        field = self.by_name.setdefault(field.name, field)
        self.by_json_name[field.name] = self._by_number[field.number] = field
        return field

    def reserves(self, name: str) -> bool:
        if self._reserved is None:
            file = FileDescriptorProto.FromString(self.descriptor.file.serialized_pb)
            messages = file.message_type
            for part in self.name.removeprefix(f"{file.package}.").split("."):
                message = next(each for each in messages if each.name == part)
                messages = message.nested_type
            self._reserved = list(message.reserved_name)
        return name in self._reserved

    def remember(self, key: object, make: Callable[[], T]) -> T:
        """Keeps what another layer makes for this type, such as a bound path, if there is room."""
        made = self._remembered.get(key, _ABSENT)
        if made is _ABSENT:
            made = make()
            if len(self._remembered) < _REMEMBERED:
                self._remembered[key] = made
        return cast(T, made)

    def holder(self) -> Field:
        """A list field of this type, for messages that no field holds, such as records."""
        field = Field(FileDescriptorSet.DESCRIPTOR.fields[0], self.plans, 0)
        field._message = self
        return field

    def members(self, bits: int) -> list[Field]:
        """The fields in a set."""
        return [field for field in list(self._by_number.values()) if field.bit & bits]


@final
class Plans:
    """The plans of one pool."""

    def __init__(self, pool: Any, names: Iterable[str] = ()) -> None:
        self.pool: Final = pool
        self.names: Final = names  # Those of its message types, which a pool cannot list.
        self._messages: Final[dict[str, Plan]] = {}
        self._enums: Final[dict[str, Enum]] = {}

    def of(self, descriptor: Descriptor) -> Plan:
        plan = self._messages.get(descriptor.full_name)
        if plan is None:
            plan = self._messages.setdefault(descriptor.full_name, Plan(descriptor, self))
        return plan

    def enum(self, descriptor: EnumDescriptor) -> Enum:
        enum = self._enums.get(descriptor.full_name)
        if enum is None:
            enum = self._enums[descriptor.full_name] = Enum(descriptor)
        return enum

    def find(self, type_url: str) -> Plan | None:
        """The plan for an Any's type URL or a full name, if the pool has the type."""
        name = type_url[type_url.rfind("/") + 1 :]
        plan = self._messages.get(name)
        if plan is None and name.isascii() and name.isprintable():
            try:
                return self.of(self.pool.FindMessageTypeByName(name))
            except KeyError:
                return None
        return plan


def _class_of(descriptor: Descriptor) -> type[DynamicMessage]:
    try:
        return cast("type[DynamicMessage]", message_factory.GetMessageClass(descriptor))
    except RecursionError:  # protobuf makes the class of each field's type first.
        cause = f"{descriptor.full_name} starts a chain of types that is too long for protobuf"
        raise SchemaError(f"{cause}; `sys.setrecursionlimit` raises that limit") from None


def _label(field: Any) -> int:
    if not hasattr(field, "is_repeated"):  # protobuf 5
        return int(field.label)
    return _REPEATED if field.is_repeated else _REQUIRED if field.is_required else 1


def _kind(field: FieldDescriptor) -> int:
    return (
        kinds.ITEM if field.is_extension and _is_message_set(field.containing_type) else field.type
    )


def _id_size(field: FieldDescriptor) -> int:
    """The bytes in one of OpenTelemetry's ids, and 0 for any other field."""
    is_theirs = field.type == kinds.BYTES and field.full_name.startswith("opentelemetry.proto.")
    return kinds.OTLP_IDS.get(field.name, 0) if is_theirs else 0


def _group_name(field: FieldDescriptor) -> str | None:
    """The text format names a field by its type if the two were declared together, as a group."""
    message = field.message_type
    if field.type != kinds.GROUP or field.is_extension or message is None:
        return None
    together = message.containing_type is field.containing_type
    return message.name if together and message.name.lower() == field.name else None


def _is_entry(message: Descriptor | None) -> bool:
    return message is not None and message.has_options and message.GetOptions().map_entry


def _is_message_set(message: Descriptor | None) -> bool:
    return (
        message is not None and message.has_options and message.GetOptions().message_set_wire_format
    )


def _separate_json_names(fields: list[Field]) -> None:
    """proto2 lets fields share a JSON name. All but one of them then go by their own names."""
    while True:
        keepers = {field.json_name: field for field in fields}
        keepers.update({field.name: field for field in fields if field.name == field.json_name})
        if len(keepers) == len(fields):
            return
        for field in fields:
            if keepers[field.json_name] is not field:
                field.json_name, field.quoted_json_name = field.name, field.quoted_name


def _shape(name: str, fields: list[Field]) -> int:
    shape, signature = kinds.WELL_KNOWN.get(name, (kinds.PLAIN, []))
    matches = [(field.number, field.kind) for field in fields] == list(enumerate(signature, 1))
    return shape if matches else kinds.PLAIN
