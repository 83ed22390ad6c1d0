"""Wire bytes to Python values.

The walk reads regular bytes: each field once, in order, as every serializer writes them. On meeting
anything else it has upb rewrite the message, and starts again. So it needs no rules for merging,
and it accepts and rejects exactly what upb does.
"""

import math
from typing import Any, final

from mypy_extensions import i64

from descodec.convert import kinds, runtime, well_known, wire
from descodec.convert.limits import MAX_DEPTH, too_deep
from descodec.convert.options import DROP, KEEP
from descodec.convert.plan import Field, Plan
from descodec.convert.rejection import Rejected, describe
from descodec.convert.scalar_reader import Irregular, ScalarReader
from descodec.errors import DecodeError
from descodec.path import Key, Qualified, Unknown


@final
class Decoder(ScalarReader):
    """One conversion. A shallow one leaves submessages as bytes, and shapes no well-known type."""

    def __init__(
        self,
        *,
        json: bool,
        json_names: bool,
        enum_names: bool,
        defaults: bool,
        unknown: i64,
        shallow: bool,
    ) -> None:
        super().__init__(json, enum_names, shallow)
        self.json_names = json_names
        self.defaults = defaults
        self.unknown = unknown
        self.restarted = False
        self.in_struct = False

    def decode(self, plan: Plan, data: bytes, depth: i64) -> object:
        # After one restart, the payloads of Any go to upb first: restarts must not multiply.
        if self.shallow or not self.restarted:
            self.data, self.pos, self.normalized = data, 0, False
            try:
                return self.message(plan, len(data), depth)
            except (Irregular, DecodeError):
                self.restarted = True
        self.data, self.pos, self.normalized = runtime.normalize(plan, data), 0, True
        return self.message(plan, len(self.data), depth)

    def message(self, plan: Plan, end: i64, depth: i64) -> object:
        if depth > MAX_DEPTH:
            raise too_deep()
        if plan.shape != kinds.PLAIN and not self.shallow:
            return self.well_known(plan, end, depth)
        result = self.fields(plan, end, depth)
        return self.with_defaults(plan, result) if self.defaults else result

    def fields(self, plan: Plan, end: i64, depth: i64) -> dict[str, Any]:
        result: dict[str, Any] = {}
        kept: list[bytes] | None = None
        seen = 0
        last: i64 = 0
        while self.pos < end:
            start = self.pos
            tag = self.tag(end)
            field = self.field_at(plan, tag, end)
            if field is None:
                self.skip(tag, end, depth)
                kept = self.keep(plan, kept, tag, start)
                continue
            if (field.number <= last or seen & field.excludes) and not self.normalized:
                raise Irregular
            last = field.number
            seen |= field.bit
            key = field.json_name if self.json_names else field.name
            try:
                if field.is_map:
                    result[key] = self.entries(field, end, depth)
                elif field.repeated:
                    result[key] = self.elements(field, tag, end, depth)
                else:
                    first = self.pos
                    value = self.value(field, end, depth)
                    if not (field.implicit and self.is_zero(first)):
                        result[key] = value
            except Rejected as formless:
                if self.unknown != KEEP or plan.shape != kinds.PLAIN:
                    raise formless.under(field.step) from None
                self.skip_field(field, start, end, depth)
                kept = self.keep(plan, kept, tag, start)
        if kept is not None:
            result[kinds.UNKNOWN_KEY] = self.binary(b"".join(kept), self.json)
        return result

    def value(self, field: Field, end: i64, depth: i64) -> object:
        if not field.is_message:
            return self.scalar(field, end)
        if field.kind == kinds.GROUP:
            start = self.pos
            stop = self.skip_group(field.tag, end, depth)
            after = self.pos
            self.pos = start
        else:
            stop = self.extent(end)
            after = stop + 1 if field.kind == kinds.ITEM else stop
        if self.shallow:
            value: object = self.data[self.pos : stop]
        else:
            value = self.message(field.message, stop, depth + 1)
        self.pos = after
        return value

    def elements(self, field: Field, tag: i64, end: i64, depth: i64) -> list[object]:
        items: list[object] = []
        if tag == field.packed_tag:
            stop = self.extent(end)
            if self.pos == stop:
                raise Irregular
            while self.pos < stop:
                items.append(self.scalar(field, stop))
            return items
        try:
            while True:
                items.append(self.value(field, end, depth))
                if not self.repeats(field, end):
                    return items
        except Rejected as formless:
            raise formless.under(Key(len(items))) from None

    def entries(self, field: Field, end: i64, depth: i64) -> dict[object, object]:
        if depth >= MAX_DEPTH:
            raise too_deep()
        key_field, value_field = field.message.fields[0], field.message.fields[1]
        entries: dict[object, object] = {}
        while True:
            stop = self.extent(end)
            if self.varint(stop) != key_field.tag:
                raise Irregular
            key: Any = self.scalar(key_field, stop)
            if self.varint(stop) != value_field.tag:
                raise Irregular
            try:
                value = self.value(value_field, stop, depth + 1)
            except Rejected as formless:
                typed = key if key_field.kind in (kinds.STRING, kinds.BOOL) else int(key)
                raise formless.under(Key(typed)) from None
            if self.pos != stop:
                raise Irregular
            entries[str(key).lower() if self.json and not isinstance(key, str) else key] = value
            if not self.repeats(field, end):
                return entries

    def repeats(self, field: Field, end: i64) -> bool:
        """Steps over the next tag if it starts another element of the same field."""
        start = self.pos
        more = start < end and self.tag(end) == field.tag
        if more and not (self.normalized and self.strays(field, end)):
            return True
        self.pos = start
        return False

    # Fields that the schema does not account for.

    def field_at(self, plan: Plan, tag: i64, end: i64) -> Field | None:
        """The field that the record after `tag` sets, if any."""
        field = plan.field_for(tag)
        if field is None:
            return self.item(plan, tag, end) if plan.is_message_set else None
        return None if self.normalized and tag == field.tag and self.strays(field, end) else field

    def strays(self, field: Field, end: i64) -> bool:
        """Whether upb holds the next value as unknown, although its tag is a field's."""
        start = self.pos
        stray = False
        if field.is_map:
            stop = self.extent(end)
            while self.pos < stop and not stray:
                tag = self.tag(stop)
                stray = self.field_at(field.message, tag, stop) is None
                self.skip(tag, stop, 0)
        elif field.enum is not None and field.enum.closed:
            stray = wire.int32(self.varint(end)) not in field.enum.names
        self.pos = start
        return stray

    def item(self, plan: Plan, tag: i64, end: i64) -> Field | None:
        """Steps to the message in a MessageSet's item, if the schema knows its type."""
        if not self.normalized:
            raise Irregular
        start = self.pos
        if tag == kinds.ITEM_START and self.varint(end) == kinds.ITEM_TYPE_ID:
            field = plan.numbered(self.varint(end))
            if field is not None and self.varint(end) == kinds.ITEM_MESSAGE:
                return field
        self.pos = start
        return None

    def skip_field(self, field: Field, start: i64, end: i64, depth: i64) -> None:
        """Steps over every record of the field that begins at `start`."""
        if not self.normalized:
            raise Irregular  # What is skipped here has not been checked for damage.
        self.pos = start
        self.skip(self.tag(end), end, depth)
        while field.repeated and self.repeats(field, end):
            self.skip(field.tag, end, depth)

    def keep(
        self, plan: Plan, kept: list[bytes] | None, tag: i64, start: i64
    ) -> list[bytes] | None:
        """Applies the `unknown` option to the records just stepped over."""
        if self.unknown == DROP:
            return None
        if self.unknown != KEEP or not (plan.shape == kinds.PLAIN or self.shallow):
            raise Rejected(f"{plan.name} has no such field").under(Unknown(tag >> 3))
        kept = kept or []
        kept.append(self.data[start : self.pos])
        return kept

    def with_defaults(self, plan: Plan, present: dict[str, Any]) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for field in plan.fields:
            key = field.json_name if self.json_names else field.name
            if key in present:
                result[key] = present[key]
            elif field.repeated:
                result[key] = {} if field.is_map else []
            elif field.implicit:
                result[key] = self.zero(field)
        return result | present

    # Well-known types.

    def well_known(self, plan: Plan, end: i64, depth: i64) -> object:
        """The ProtoJSON shape or, for a value that has none, its bytes."""
        start, in_struct = self.pos, self.in_struct
        self.in_struct = plan.shape >= kinds.STRUCT
        try:
            return self.shaped(plan, self.fields(plan, end, depth), depth)
        except Rejected:
            # Where any object is a value, one with "@value" would be ambiguous. Python's bytes
            # tell them apart, which is put to use where no field is nearer to the fault.
            alone = depth == 0 or (plan.shape == kinds.VALUE and not in_struct)
            if self.unknown != KEEP or (plan.shape >= kinds.STRUCT and (self.json or not alone)):
                raise
            if not self.normalized:
                raise Irregular from None  # The walk stopped before it had checked every byte.
            self.pos = end
            return {kinds.VALUE_KEY: self.binary(self.data[start:end], self.json)}
        finally:
            self.in_struct = in_struct

    def shaped(self, plan: Plan, parts: dict[str, Any], depth: i64) -> object:
        shape, first = plan.shape, plan.fields[0]
        if shape == kinds.VALUE:
            return self.json_value(parts)
        if shape == kinds.STRUCT:
            return parts[first.name] if parts else parts
        if shape == kinds.LIST_VALUE:
            return parts[first.name] if parts else []
        if shape == kinds.TIMESTAMP:
            return well_known.format_timestamp(parts.get("seconds", 0), parts.get("nanos", 0))
        if shape == kinds.DURATION:
            return well_known.format_duration(parts.get("seconds", 0), parts.get("nanos", 0))
        if shape == kinds.WRAPPER:
            return parts[first.name] if parts else self.zero(first)
        if shape == kinds.FIELD_MASK:
            return well_known.format_field_mask(parts.get("paths", []))
        if not parts:
            return parts
        return self.unpacked(plan, parts.get("type_url", ""), parts.get("value", b""), depth)

    def json_value(self, parts: dict[str, Any]) -> object:
        for kind, value in parts.items():
            if isinstance(value, float) and self.json and not math.isfinite(value):
                raise Rejected(f"a Value of {value} has no JSON form")
            if kind != "null_value":
                return value
            if not value:
                return None
        raise Rejected("a Value with no kind set has no JSON form")

    def unpacked(self, any_plan: Plan, url: str, payload: bytes, depth: i64) -> object:
        """An Any, opened if its type is known and its payload has a form."""
        plan = any_plan.plans.find(url)
        failure = Rejected(f"the schema lacks the type {describe(url)}") if plan is None else None
        if plan is not None:
            data, pos, normalized = self.data, self.pos, self.normalized
            try:
                value: Any = self.decode(plan, payload, depth + 1)
                if plan.shape == kinds.PLAIN:
                    return {kinds.TYPE_KEY: url, **value}
                return {kinds.TYPE_KEY: url, "value": value}
            except DecodeError as error:
                failure = Rejected(f"the Any does not hold a valid {plan.name}: {error}")
            except Rejected as formless:
                failure = formless.under(Qualified(plan.name))
            finally:
                self.data, self.pos, self.normalized = data, pos, normalized
        if self.unknown != KEEP and failure is not None:
            raise failure
        return {kinds.TYPE_KEY: url, kinds.VALUE_KEY: self.binary(payload, self.json)}
