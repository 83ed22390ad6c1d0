"""One schema that has the fields of two, matched by name.

Its fields and enum values have numbers of their own, so high that what neither schema knows can
keep its number. It is one file, in which empty messages stand for packages.
"""

from collections import deque
from typing import Any

from google.protobuf import descriptor_pb2 as pb
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.text_encoding import CEscape

from descodec.errors import SchemaError
from descodec.query.fields import element_of
from descodec.query.values import default, scalar_form
from descodec.reflect import kinds
from descodec.reflect.plan import Enum, Field, Plan, Plans

FIRST_NUMBER = 500_000_000

TypePair = tuple[Plan | None, Plan | None]  # A type of A and one of B. A part of one side has one.
FieldPair = tuple[Field | None, Field | None]


class Member:
    """A field of a merged type."""

    def __init__(self, name: str, fields: FieldPair) -> None:
        self.name = name
        self.fields = fields
        self.present = [field for field in fields if field is not None]
        values = [field and element_of(field) for field in fields]
        a, b = (each.message if each and each.is_message else None for each in values)
        self.held = a, b  # The types of its values, if they are messages.
        # Whether only one side can tell zero from not set.
        self.drops_zero = len({field.implicit for field in self.present}) == 2
        # Whether a field that is not set reads as another value on each side.
        self.defaults_differ = len(set(map(_default, self.present))) == 2


class Merged:
    """`names` and `members` have the merged type for each pair of types, and its fields."""

    def __init__(self, a: Plan, b: Plan) -> None:
        self.sides = a.plans, b.plans
        self.names: dict[TypePair, str] = {}
        self.members: dict[TypePair, list[Member]] = {}
        self.notes: list[str] = []
        self._file = pb.FileDescriptorProto(
            name="merged", syntax="editions", edition=pb.EDITION_2023
        )
        self._file.options.features.utf8_validation = pb.FeatureSet.NONE
        self._file.options.features.json_format = pb.FeatureSet.LEGACY_BEST_EFFORT
        self._messages: dict[str, pb.DescriptorProto] = {}
        self._waiting: deque[tuple[TypePair, bool]] = deque()
        self._name_of((a, b))
        self._add_waiting()
        notes = list(self.notes)  # Of the types that an Any could hold, most are of no interest.
        if any(plan and plan.shape == kinds.ANY for types in self.names for plan in types):
            for name in [*a.plans.names, *b.plans.names]:
                self._name_of(self.types_named(name))
            self._add_waiting()
        self.notes = notes
        pool = DescriptorPool()
        try:
            pool.Add(self._file)
        except TypeError as error:
            raise SchemaError(f"the two schemas cannot be matched by name: {error}") from None
        self._plans = Plans(pool)

    def plan(self, types: TypePair) -> Plan:
        return self._plans.of(self._plans.pool.FindMessageTypeByName(self.names[types]))

    def types_named(self, name: str) -> TypePair:
        return self.sides[0].find(name), self.sides[1].find(name)

    def _name_of(self, types: TypePair) -> str:
        """Two types of one name keep it, which lets an Any find them."""
        plan = types[0] or types[1]
        if plan is not None and types not in self.names:
            is_well_known = plan.shape != kinds.PLAIN
            keeps_name = is_well_known or types == self.types_named(plan.name)
            self.names[types] = plan.name if keeps_name else f"{plan.name}_{len(self.names)}"
            self._waiting.append((types, is_well_known))
        return self.names.get(types, "")

    def _message(self, name: str) -> pb.DescriptorProto:
        if name not in self._messages:
            outer, _, own = name.rpartition(".")
            siblings = self._message(outer).nested_type if outer else self._file.message_type
            self._messages[name] = siblings.add(name=own)
        return self._messages[name]

    def _add_waiting(self) -> None:
        while self._waiting:
            types, is_well_known = self._waiting.popleft()
            message = self._message(self.names[types])
            message.options.deprecated_legacy_json_field_conflicts = True
            members = self.members[types] = self._match(types)
            for number, member in enumerate([] if message.field else members, FIRST_NUMBER):
                number = member.present[0].number if is_well_known else number
                field = message.field.add(name=member.name, number=number)
                self._declare(field, member, self.names[types])

    def _match(self, types: TypePair) -> list[Member]:
        ours, theirs = ({f.name: f for f in plan.all_fields()} if plan else {} for plan in types)
        members, taken = [], {*ours, *theirs}
        for name in ours | theirs:
            a, b = ours.get(name), theirs.get(name)
            own = name if name.isidentifier() else _new_name(name, taken)  # An extension.
            if a is None or b is None or _are_comparable(a, b):
                members.append(Member(own, (a, b)))
                continue
            other = _new_name(f"{own}_in_b", taken)
            members += [Member(own, (a, None)), Member(other, (None, b))]
            self.notes.append(
                f"{a.descriptor.full_name} is {_type_text(a)} in A and {_type_text(b)} in B. "
                f"B's is shown as {other}."
            )
        return members

    def _declare(self, proto: pb.FieldDescriptorProto, member: Member, owner: str) -> None:
        present = member.present
        proto.label = proto.LABEL_REPEATED if present[0].repeated else proto.LABEL_OPTIONAL
        proto.options.debug_redact = any(field.redacted for field in present)
        if all(field.implicit for field in present):
            proto.options.features.field_presence = pb.FeatureSet.IMPLICIT
        elif not (member.drops_zero or member.defaults_differ) and _default(present[0]) is not None:
            proto.default_value = _default_text(present[0])
        if not present[0].is_map:
            self._set_type(proto, present, member.held)
            return
        name = f"{owner}.Entry{proto.number}"
        proto.type, proto.type_name = proto.TYPE_MESSAGE, f".{name}"
        entry = self._message(name)
        entry.options.map_entry = True
        for place, part in enumerate(["key", "value"]):
            inner = entry.field.add(name=part, number=place + 1, label=proto.LABEL_OPTIONAL)
            self._set_type(inner, [field.message.fields[place] for field in present], member.held)

    def _set_type(self, proto: Any, fields: list[Field], held: TypePair) -> None:
        if fields[0].is_message:
            proto.type, proto.type_name = kinds.MESSAGE, f".{self._name_of(held)}"
        elif enums := [field.enum for field in fields if field.enum is not None]:
            proto.type, proto.type_name = kinds.ENUM, f".{self._enum(enums)}"
        else:
            proto.type = _common_kind(fields[0], fields[-1])

    def _enum(self, enums: list[Enum]) -> str:
        """Each has a scope of its own, since the names of its values belong to that."""
        scope, _, own = enums[0].name.rpartition(".")
        if not enums[0].is_null:
            scope = f"Enum{len(self._messages)}"
        message = self._message(scope)
        if not message.enum_type:
            values = message.enum_type.add(name=own).value
            for place, name in enumerate(dict.fromkeys(n for e in enums for n in e.numbers)):
                values.add(name=name, number=FIRST_NUMBER + place if place else 0)
        return f"{scope}.{own}"


def _new_name(wish: str, taken: set[str]) -> str:
    name = wish.strip("[]").replace(".", "_")
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def _default(field: Field) -> object:
    """An enum's is its name."""
    if field.repeated or field.is_message:
        return None
    return field.enum.names[default(field)] if field.enum else scalar_form(default(field))


def _default_text(field: Field) -> str:
    """The default as a descriptor spells it."""
    value = _default(field)
    if isinstance(value, bytes):
        return CEscape(value, as_utf8=False)
    return value if isinstance(value, str) else str(value).lower()


def _are_comparable(a: Field, b: Field) -> bool:
    if a.repeated != b.repeated or a.is_map != b.is_map or a.is_message != b.is_message:
        return False
    if a.is_map:
        return all(map(_are_comparable, a.message.fields, b.message.fields))
    if a.is_message:
        are_plain = a.message.shape == b.message.shape == kinds.PLAIN
        return are_plain or a.message.name == b.message.name
    return _common_kind(a, b) is not None


def _common_kind(a: Field, b: Field) -> int | None:
    """The kind that holds every value of two scalars, if they are of one sort."""
    if a.kind == b.kind:
        return a.kind
    if {a.kind, b.kind} == {kinds.FLOAT, kinds.DOUBLE}:
        return kinds.DOUBLE
    if not (a.is_integer and b.is_integer) or a.enum or b.enum:
        return None
    if min(a.lowest, b.lowest) == 0:
        return kinds.UINT64
    return kinds.INT64 if max(a.highest, b.highest) < 2**63 else None


def _type_text(field: Field) -> str:
    if field.is_map:
        return f"map<{', '.join(map(_type_text, field.message.fields))}>"
    name = field.message.name if field.is_message else field.enum.name if field.enum else None
    return f"{'repeated ' if field.repeated else ''}{name or field.type_name}"
