"""Python values to wire bytes. A problem does not stop the walk: all are raised together."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, Final

from mypy_extensions import i64

from descodec.convert import kept_bytes, numbers, well_known
from descodec.convert.dicts.decoder import decode
from descodec.convert.message_writer import MessageWriter, clash
from descodec.convert.options import ADOPT, DROP, KEEP, Output
from descodec.convert.scalar_writer import unwrapped
from descodec.path import Key, Qualified
from descodec.reflect import kinds, runtime
from descodec.reflect.plan import Field, Plan, Plans
from descodec.reflect.rejection import Rejected, TooDeep, add_problems, mention, mismatch
from descodec.wire.limits import MAX_DEPTH

_INTEGER_KEY: Final = re.compile(r"0|-?[1-9][0-9]{0,30}")  # One spelling, so no two keys collide.


class Encoder(MessageWriter):
    """One conversion. A shallow one takes submessages of any type as bytes or dicts of fields."""

    def __init__(self, *, json: bool, unknown: i64, partial: bool, shallow: bool) -> None:
        super().__init__(json, shallow, unknown, partial)
        self.in_order = True  # Whether every message's fields came in number order.

    def message(self, plan: Plan, value: object, depth: i64) -> None:
        if depth > MAX_DEPTH:
            raise TooDeep()
        if (plan.shape == kinds.PLAIN or self.raw) and isinstance(value, dict):
            self.fields(plan, value, depth)
        elif self.raw and isinstance(value, bytes):
            self.out.write(value)
        elif not self.json and _is_message(value):
            self.existing(plan, runtime.as_message(value), depth)
        elif plan.shape == kinds.PLAIN:
            self.fields(plan, _mapping(value), depth)
        elif not is_verbatim(plan, value):
            self.well_known(plan, value, depth)
        else:
            self.verbatim(plan, _mapping(value)[kinds.VALUE_KEY], 0, depth)

    def fields(self, plan: Plan, mapping: dict[Any, object], depth: i64) -> None:
        found: Rejected | None = None
        names = plan.by_json_name if self.json else plan.by_name
        seen = 0
        last: i64 = 0
        kept = False
        secret = self.secret
        for name, value in mapping.items():
            field = names.get(name)
            if field is None and isinstance(name, str):
                field = plan.named(name)
            if field is None:
                if name == kinds.UNKNOWN_KEY:
                    kept = True
                    continue
                try:
                    self.unknown_name(plan, name if isinstance(name, str) else mention(name))
                except Rejected as more:
                    found = add_problems(found, more)
                continue
            if value is None and (field.repeated or not field.takes_null()):
                self.state(plan, field)
                continue
            if seen & field.excludes:
                found = add_problems(found, clash(plan, field, seen))
                continue
            if field.number < last:
                self.in_order = False
            last = field.number
            self.secret = secret or field.redacted
            start: i64 = len(self.out)
            try:
                if self.field(field, value, depth):
                    seen |= field.bit
                    if len(self.out) == start:
                        self.state(plan, field)
            except Rejected as more:
                seen |= field.bit
                found = add_problems(found, more.inside(field))
            self.secret = secret
        if kept:
            try:
                seen |= self.verbatim(plan, mapping[kinds.UNKNOWN_KEY], seen, depth)
            except Rejected as more:
                found = add_problems(found, more.under(Key(kinds.UNKNOWN_KEY)))
        self.conclude(plan, seen, found)

    def field(self, field: Field, value: object, depth: i64) -> bool:
        """Writes a whole field. Returns False if it is dropped."""
        if field.is_map:
            self.entries(field, value if isinstance(value, dict) else _mapping(value), depth)
        elif field.repeated:
            self.elements(field, value if isinstance(value, list) else _list(value), depth)
        elif field.is_message:
            return self.submessage(field, value, depth)
        else:
            return self.singular(field, value)
        return True

    def submessage(self, field: Field, value: object, depth: i64) -> bool:
        plan = field.message
        if plan.shape != kinds.PLAIN and is_verbatim(plan, value) and not self.keeps_bytes(plan):
            return False  # An empty one in its place would be a value too, such as the year 1970.
        mark = self.begin(field)
        self.message(plan, value, depth + 1)
        self.end(field, mark)
        return True

    def elements(self, field: Field, values: list[object], depth: i64) -> None:
        found: Rejected | None = None
        start = len(self.out)
        mark: tuple[i64, i64] = (0, 0)
        if field.packed:
            self.varint(field.packed_tag)
            mark = self.open()
        for index, value in enumerate(values):
            try:
                if field.packed:
                    self.scalar(field, value)
                elif field.is_message:
                    self.submessage(field, value, depth)
                else:
                    self.record(field, value)
            except Rejected as more:
                found = add_problems(found, more.under(Key(index)))
        if found is not None:
            raise found
        if field.packed:
            self.close_unless_empty(start, mark)

    def entries(self, field: Field, mapping: dict[Any, object], depth: i64) -> None:
        if depth >= MAX_DEPTH and mapping:
            raise TooDeep()
        found: Rejected | None = None
        key_field, value_field = field.message.fields[0], field.message.fields[1]
        for key, value in mapping.items():
            try:
                if self.json and key_field.kind != kinds.STRING:
                    key = typed_key(key_field, key)
                start = len(self.out)
                mark = self.begin(field)
                self.record(key_field, key)
                if value_field.is_message:
                    written = self.submessage(value_field, value, depth + 1)
                else:
                    written = self.record(value_field, value)
                if written:
                    self.close(mark)
                else:
                    self.out.truncate(start)
            except Rejected as more:
                found = add_problems(found, more.under(_entry_step(key)))
        if found is not None:
            raise found

    def existing(self, plan: Plan, message: Any, depth: i64) -> None:
        """Writes a Message, packing it if the field is an Any."""
        name = message.DESCRIPTOR.full_name
        if name == plan.name:
            problems = [] if self.partial else runtime.missing_fields(plan, message)
            if problems:
                found = Rejected("")
                found.problems = problems
                raise found
            self.out.write(self.serialized(plan, message, depth))
        elif plan.shape == kinds.ANY:
            self.singular(plan.fields[0], f"type.googleapis.com/{name}")
            packed = plan.plans.find(name) or Plans(message.DESCRIPTOR.file.pool).of(
                message.DESCRIPTOR
            )
            self.singular(plan.fields[1], self.serialized(packed, message, depth + 1))
        else:
            raise Rejected(f"expected a {plan.name}, got a {name}")

    def serialized(self, plan: Plan, message: Any, depth: i64) -> bytes:
        """A Message's wire bytes, with the `unknown` option applied."""
        data = runtime.serialize(message)
        if self.unknown == KEEP or self.unknown == ADOPT:
            return data
        known = Encoder(json=False, unknown=KEEP, partial=True, shallow=False)
        known.message(plan, decode(plan, data, Output(unknown=self.unknown), depth), depth)
        return known.finish()

    # Well-known types.

    def well_known(self, plan: Plan, value: object, depth: i64) -> None:
        shape, first = plan.shape, plan.fields[0]
        if shape == kinds.VALUE:
            self.json_value(plan, value, depth)
        elif shape == kinds.STRUCT or shape == kinds.LIST_VALUE:
            self.field(first, value, depth)
        elif shape == kinds.WRAPPER:
            self.singular(first, value)
        elif shape == kinds.FIELD_MASK:
            self.field(first, well_known.parse_field_mask(value, self.json), depth)
        elif shape == kinds.ANY:
            self.packed(plan, _mapping(value), depth)
        else:
            if shape == kinds.TIMESTAMP:
                seconds, nanos = well_known.parse_timestamp(value)
            else:
                seconds, nanos = well_known.parse_duration(value)
            self.singular(first, seconds)
            self.singular(plan.fields[1], nanos)

    def json_value(self, plan: Plan, value: object, depth: i64) -> None:
        kind = _value_kind(value)
        number = unwrapped(value) if kind == kinds.NUMBER_VALUE else None
        if isinstance(number, int):
            numbers.require_exact_double(number)
        elif isinstance(number, Decimal) and self.is_written_whole(number):
            numbers.finite_float(number)  # Or `int` could take long over its digits.
            numbers.require_exact_double(int(number))
        self.field(plan.fields[kind], value, depth)

    def is_written_whole(self, number: Decimal) -> bool:
        """From JSON, only a long integer comes as a Decimal. A shorter one had an exponent."""
        return number.as_tuple().exponent == 0 and (not self.json or number.adjusted() >= 19)

    def packed(self, any_plan: Plan, mapping: dict[Any, object], depth: i64) -> None:
        if not mapping:
            return
        rest = dict(mapping)
        url = rest.pop(kinds.TYPE_KEY, None)
        if not isinstance(url, str):
            raise mismatch('a type URL under "@type"', url)
        self.singular(any_plan.fields[0], url)
        plan = any_plan.plans.find(url)
        if list(rest) == [kinds.VALUE_KEY]:
            if self.keeps_bytes(any_plan):
                if plan is not None and self.unknown != ADOPT:
                    kept_bytes.check_payload(plan, self.binary(rest[kinds.VALUE_KEY]), depth + 1)
                self.singular(any_plan.fields[1], rest[kinds.VALUE_KEY])
            return
        if plan is None:
            raise Rejected(f"the schema lacks the type {mention(url.rpartition('/')[2])}")
        just_value = "value" in rest and (len(rest) == 1 or self.unknown == DROP)
        if plan.shape != kinds.PLAIN and not just_value:
            raise Rejected(f'an Any of {plan.name} must have just "@type" and "value"')
        if plan.shape != kinds.PLAIN and len(rest) > 1:
            self.drop(f'the keys beside "value" in an Any of {plan.name}')
        # As on the wire, what an Any holds has no bearing on whether its holder is complete.
        partial, self.partial = self.partial, True
        start = len(self.out)
        mark = self.begin(any_plan.fields[1])
        try:
            self.message(plan, rest if plan.shape == kinds.PLAIN else rest["value"], depth + 1)
        except Rejected as found:
            raise found.under(Qualified(plan.name)) from None
        finally:
            self.partial = partial
        self.close_unless_empty(start, mark)


def is_verbatim(plan: Plan, value: object) -> bool:
    """Whether this is `{"@value": bytes}`, and could not be a well-known type's own shape."""
    if not (isinstance(value, dict) and len(value) == 1 and kinds.VALUE_KEY in value):
        return False
    return plan.shape < kinds.STRUCT or isinstance(value[kinds.VALUE_KEY], bytes)


def _is_message(value: object) -> bool:
    # The common types are ruled out first, because this check is slow to fail.
    common = isinstance(value, str | dict | float | int | list)
    return not common and runtime.as_message(value) is not None


def _mapping(value: object) -> dict[Any, object]:
    if isinstance(value, dict):
        return value
    if isinstance(value, Mapping):
        return dict(value)
    raise _not_a_container("an object", value)


def _list(value: object) -> list[object]:
    plain = unwrapped(value)
    if isinstance(plain, Sequence) and not isinstance(plain, str | bytes | bytearray):
        return list(plain)
    raise _not_a_container("a list", value)


def _not_a_container(expected: str, value: object) -> Rejected:
    if not isinstance(value, str):
        return mismatch(expected, value)
    # It is not quoted, since it may be a message that holds a debug_redact field.
    advice = " that looks like JSON: parse it first" if value.lstrip()[:1] in ("{", "[") else ""
    return Rejected(f"expected {expected}, got a string{advice}")


def _entry_step(key: object) -> Key:
    plain = unwrapped(key)
    if isinstance(plain, str) or (isinstance(plain, int) and plain.bit_length() <= 128):
        return Key(plain)
    return Key(mention(plain))


def typed_key(field: Field, key: object) -> object:
    if field.kind == kinds.BOOL:
        if key not in ("true", "false"):
            raise mismatch('"true" or "false" as the key', key)
        return key == "true"
    if not (isinstance(key, str) and _INTEGER_KEY.fullmatch(key)):
        raise mismatch("a decimal string as the key", key)
    return int(key)


def _value_kind(value: object) -> int:
    """The index of the field of Value that holds this."""
    if isinstance(value, str):
        return kinds.STRING_VALUE
    if isinstance(value, bool):
        return kinds.BOOL_VALUE
    if isinstance(value, float | int):
        return kinds.NUMBER_VALUE
    if isinstance(value, dict):
        return kinds.STRUCT_VALUE
    if isinstance(value, list | tuple):
        return kinds.LIST_OF_VALUES
    if value is None:
        return kinds.NULL_VALUE
    if isinstance(value, Decimal | Mapping):
        return kinds.NUMBER_VALUE if isinstance(value, Decimal) else kinds.STRUCT_VALUE
    plain = unwrapped(value)
    if type(plain) is type(value):
        raise mismatch("a value that JSON can hold", value)
    return _value_kind(plain)
