"""The walk over a message's wire bytes, which dicts and JSON are both made by.

The walk reads regular bytes: each field once, in order, as every serializer writes them. On meeting
anything else it has upb rewrite the message, and starts again. So it needs no rules for merging,
and it accepts and rejects exactly what upb does.
"""

from typing import Any

from mypy_extensions import i64

from descodec import wire
from descodec.convert.drops import note_drop
from descodec.convert.options import DROP, KEEP
from descodec.convert.scalar_reader import Irregular, ScalarReader
from descodec.errors import DecodeError
from descodec.path import Key, UnknownField
from descodec.reflect import kinds, runtime
from descodec.reflect.plan import Field, Plan
from descodec.reflect.rejection import Rejected
from descodec.wire.limits import MAX_DEPTH, too_deep


class Walker(ScalarReader):
    """Finds each field and sorts the known from the unknown. A subclass makes something of them."""

    def over(self, normalized: bytes) -> "Walker":
        """The same conversion, of bytes that upb wrote."""
        raise NotImplementedError

    def whole(self, plan: Plan, depth: i64) -> object:
        return self.message(plan, len(self.data), depth)

    def message(self, plan: Plan, end: i64, depth: i64) -> object:
        """Converts the message that runs from here to `end`."""
        raise NotImplementedError

    def member(self, into: Any, field: Field, tag: i64, end: i64, depth: i64) -> None:
        """Converts all of a field, whose first tag has been read. Rejected if it has no form."""
        raise NotImplementedError

    def convert(self, plan: Plan, depth: i64) -> object:
        """Converts all of the data, as a message that lies `depth` below the root."""
        try:
            return self.whole(plan, depth)
        except (Irregular, DecodeError):
            pass
        return self.over(runtime.normalize(plan, self.data)).whole(plan, depth)

    def fields(self, into: Any, plan: Plan, end: i64, depth: i64) -> bytes | None:
        """Calls `member` for each field that is set, and returns the wire bytes of the rest."""
        if depth > MAX_DEPTH:
            raise too_deep()
        kept: list[bytes] | None = None
        seen = 0
        last: i64 = 0
        while self.pos < end:
            start = self.pos
            tag = self.tag(end)
            field = plan.field_for(tag)
            if field is None or self.normalized:
                field = self.field_at(plan, tag, end)
                if field is None:
                    self.skip(tag, end, depth)
                    kept = self.keep(plan, kept, tag, start)
                    continue
            elif field.number <= last or seen & field.excludes:
                raise Irregular
            last = field.number
            seen |= field.bit
            if field.implicit and self.skip_zero(field, end):
                continue
            try:
                self.member(into, field, tag, end, depth)
            except Rejected as rejected:
                if self.output.unknown != KEEP or plan.shape != kinds.PLAIN:
                    raise rejected.inside(field) from None
                self.skip_field(field, start, end, depth)
                kept = self.keep(plan, kept, tag, start)
        return None if kept is None else b"".join(kept)

    def enter(self, field: Field, end: i64, depth: i64) -> tuple[i64, i64]:
        """Steps into a submessage. Returns where its fields stop, and where the next one starts."""
        if field.kind == kinds.GROUP:
            start = self.pos
            stop = self.skip_group(field.tag, end, depth)
            after = self.pos
            self.pos = start
            return stop, after
        stop = self.extent(end)
        return stop, stop + 1 if field.kind == kinds.ITEM else stop

    def submessage(self, field: Field, end: i64, depth: i64) -> object:
        stop, after = self.enter(field, end, depth)
        if self.output.shallow:
            value: object = self.data[self.pos : stop]
        else:
            value = self.message(field.message, stop, depth + 1)
        self.pos = after
        return value

    def packed_run(self, end: i64) -> i64:
        """Steps into a run of packed values, and returns where it stops."""
        stop = self.extent(end)
        if self.pos == stop:
            raise Irregular
        return stop

    def entry(self, key_field: Field, end: i64, depth: i64) -> i64:
        """Steps to the key in a map entry, and returns where the entry stops."""
        if depth >= MAX_DEPTH:
            raise too_deep()
        stop = self.extent(end)
        self.expect(key_field, stop)
        return stop

    def expect(self, field: Field, end: i64) -> None:
        if not self.take(field.tag, end):
            raise Irregular

    def map_key(self, key_field: Field, end: i64) -> object:
        key = self.scalar(key_field, end)
        return key if not self.output.json or isinstance(key, str) else str(key).lower()

    def next_entry(self, field: Field, stop: i64, end: i64) -> bool:
        if self.pos != stop:
            raise Irregular
        return self.repeats(field, end)

    def key_step(self, key_field: Field, key: Any) -> Key:
        """The step to a map's value, from what `map_key` gave."""
        if not self.output.json or key_field.kind == kinds.STRING:
            return Key(key)
        return Key(key == "true" if key_field.kind == kinds.BOOL else int(key))

    def repeats(self, field: Field, end: i64) -> bool:
        """Steps over the next tag if it starts another element of the same field."""
        start = self.pos
        if self.take(field.tag, end) and not (
            self.normalized and self.is_kept_as_unknown(field, end)
        ):
            return True
        self.pos = start
        return False

    # Fields that the schema does not account for.

    def field_at(self, plan: Plan, tag: i64, end: i64) -> Field | None:
        """The field that the record after `tag` sets, if any."""
        field = plan.field_for(tag)
        if field is None:
            return self.item(plan, tag, end) if plan.is_message_set else None
        may_be_unknown = self.normalized and tag == field.tag
        return None if may_be_unknown and self.is_kept_as_unknown(field, end) else field

    def is_kept_as_unknown(self, field: Field, end: i64) -> bool:
        """Whether upb holds the next value as unknown, although its tag is a field's."""
        start = self.pos
        unknown = False
        if field.is_map:
            stop = self.extent(end)
            while self.pos < stop and not unknown:
                tag = self.tag(stop)
                unknown = self.field_at(field.message, tag, stop) is None
                self.skip(tag, stop, 0)
        elif field.enum is not None and field.enum.closed:
            unknown = wire.int32(self.varint(end)) not in field.enum.names
        self.pos = start
        return unknown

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
        if self.output.unknown == DROP:
            note_drop(f"field {tag >> 3} of {plan.name}")
            return None
        if self.output.unknown != KEEP or not (plan.shape == kinds.PLAIN or self.output.shallow):
            raise Rejected(f"{plan.name} has no such field").under(UnknownField(tag >> 3))
        kept = kept or []
        kept.append(self.data[start : self.pos])
        return kept
