"""Finds what is wrong in wire bytes, and where. Conversions come here only after a failure."""

from typing import Final, final

from mypy_extensions import i64

from descodec import wire
from descodec.errors import PARSE_FAILURES, CutOff, DecodeError, LimitError, Problem
from descodec.path import Key, Qualified, Step, UnknownField
from descodec.reflect import kinds, validity
from descodec.reflect.plan import Field, Plan
from descodec.reflect.rejection import Rejected, TooDeep, add_problems, mention
from descodec.wire.limits import MAX_DEPTH

# What to look for.
DAMAGE: Final = 0  # Whatever makes upb refuse the bytes.
MISFITS: Final = 1  # That, and whatever upb lets pass although it contradicts the schema.
MISSING: Final = 2  # Required fields, in bytes that upb wrote.

_WIRE_TYPES: Final = ["a varint", "8 bytes", "length-delimited", "a group", "", "4 bytes"]


def inspect(plan: Plan, data: bytes, goal: int, closed: bool = False) -> list[Problem]:
    """Lists the problems in wire order. Raises LimitError if the nesting is too deep.

    If the schema is `closed`, the fields and the types in an Any that it lacks are misfits too.
    """
    inspector = _Inspector(data, goal, closed)
    try:
        inspector.message(plan, len(data), 0)
    except TooDeep as found:
        raise found.error() from None
    except Rejected as found:
        return found.problems
    return []


def missing(plan: Plan, seen: int) -> Rejected | None:
    """The problems of a message that sets only the fields in `seen`."""
    found = None
    for field in plan.members(plan.required & ~seen):
        found = add_problems(found, Rejected("this required field is missing").under(field.step))
    return found


def _set_again(field: Field, earlier: Field) -> Rejected:
    if earlier is not field:
        return Rejected(f"{earlier.name} is set too, and their oneof holds only one")
    outcome = "its values are merged" if field.is_message else "only its last value counts"
    return Rejected(f"this field is set again, so {outcome}")


def _check_narrow(field: Field, bits: i64) -> None:
    """A varint has 64 bits, of which parsers silently keep those that the field has room for."""
    if field.kind == kinds.BOOL:
        number, fits = wire.unsigned(bits), bits == 0 or bits == 1
    else:
        number = wire.unzigzag(bits) if field.kind == kinds.SINT32 else int(bits)
        fits = field.lowest <= number <= field.highest
    if not fits:
        raise Rejected(f"{number} is out of range for {field.type_name}")
    if field.enum is not None and field.enum.closed and number not in field.enum.names:
        raise Rejected(f"{number} is not a value of {field.enum.name}")


@final
class _Inspector(wire.Reader):
    def __init__(self, data: bytes, goal: i64, closed: bool) -> None:
        super().__init__(data)
        self.goal = goal
        self.closed = closed
        self.cut_off = False  # Whether the latest damage was an early end.

    def message(self, plan: Plan, end: i64, depth: i64) -> None:
        if depth > MAX_DEPTH:
            raise TooDeep(self.pos)
        found: Rejected | None = None
        first = self.pos
        seen = 0
        while self.pos < end:
            start = self.pos
            tag: i64 = 0
            field: Field | None = None
            try:
                try:
                    tag = self.tag(end)
                    field = self.item(plan, tag, end, depth) or plan.field_for(tag)
                    if field is None:
                        self.unknown_field(plan, tag, end, depth)
                    else:
                        earlier = seen & field.excludes
                        seen |= field.bit
                        self.value(field, tag, end, depth)
                        if earlier and not field.repeated and self.goal == MISFITS:
                            raise _set_again(field, plan.members(earlier)[0])
                except LimitError as error:
                    raise TooDeep(error.offset) from None
                except DecodeError as error:
                    # Nothing after damage can be located, short of the enclosing message's end.
                    self.cut_off, self.pos = isinstance(error, CutOff), end
                    raise Rejected(error.message, error.offset) from None
            except Rejected as more:
                steps = self.steps(plan, field, tag, first, start) if tag else []
                if field is not None and field.redacted:
                    more.hide()
                found = add_problems(found, more.at(start).under(*steps))
        if self.goal == MISSING and plan.required & ~seen:
            absent = missing(plan, seen)
            found = add_problems(found, absent) if absent else found
        if found is not None:
            raise found
        if self.goal == MISFITS and plan.shape != kinds.PLAIN:
            self.well_known(plan, first, end, depth)

    def well_known(self, plan: Plan, first: i64, end: i64, depth: i64) -> None:
        """Checks the value of a well-known type whose fields are undamaged."""
        if plan.shape == kinds.ANY:
            self.payload(plan, first, end, depth)
        elif plan.shape == kinds.TIMESTAMP:
            seconds, nanos = self.time(plan, first, end, depth)
            validity.check_timestamp(seconds, nanos)
        elif plan.shape == kinds.DURATION:
            seconds, nanos = self.time(plan, first, end, depth)
            validity.check_duration(seconds, nanos)
        elif plan.shape == kinds.FIELD_MASK:
            mask = plan.message_class.FromString(self.data[first:end])
            validity.check_field_mask(list(mask.paths))

    def time(self, plan: Plan, first: i64, end: i64, depth: i64) -> tuple[i64, i64]:
        """The seconds and nanos of a Timestamp or a Duration."""
        seconds: i64 = 0
        nanos: i64 = 0
        self.pos = first
        while self.pos < end:
            tag = self.tag(end)
            if tag == plan.fields[0].tag:
                seconds = self.varint(end)
            elif tag == plan.fields[1].tag:
                nanos = wire.int32(self.varint(end))
            else:
                self.skip(tag, end, depth)
        return seconds, nanos

    def item(self, plan: Plan, tag: i64, end: i64, depth: i64) -> Field | None:
        """The extension that a MessageSet item sets, if this is one."""
        if not plan.is_message_set or tag != kinds.ITEM_START:
            return None
        start = self.pos
        contents = self.data[start : self.skip_group(tag, end, depth)]
        self.pos = start
        for record in wire.records(contents):
            if record.number == 2 and isinstance(record.value, int):
                return plan.numbered(record.value)
        return None

    def unknown_field(self, plan: Plan, tag: i64, end: i64, depth: i64) -> None:
        self.skip(tag, end, depth)
        field = plan.numbered(tag >> 3) if self.goal == MISFITS else None
        if field is not None and not plan.is_message_set:
            actual, declared = _WIRE_TYPES[tag & 7], _WIRE_TYPES[field.tag & 7]
            raise Rejected(
                f"the value is {actual}, but a field of type {field.type_name} is {declared}"
            )
        if self.closed:
            raise Rejected(f"{plan.name} has no such field")

    def value(self, field: Field, tag: i64, end: i64, depth: i64) -> None:
        if field.kind == kinds.MESSAGE:
            self.submessage(field.message, end, depth)
        elif field.is_message:
            self.group(field, tag, end, depth)
        elif tag == field.packed_tag:
            stop = self.extent(end)
            try:
                while self.pos < stop:
                    self.value(field, field.tag, stop, depth)
            finally:
                self.pos = stop
        elif field.kind == kinds.STRING:
            stop = self.extent(end)
            start, self.pos = self.pos, stop
            try:
                self.data[start:stop].decode()
            except UnicodeDecodeError as error:
                if self.goal == MISFITS or not field.takes_bad_utf8():
                    raise Rejected("the string is not valid UTF-8", start + error.start) from None
        elif self.goal == MISFITS and tag & 7 == wire.VARINT and not field.is_64_bit:
            _check_narrow(field, self.varint(end))
        else:
            self.skip(tag, end, depth)

    def submessage(self, plan: Plan, end: i64, depth: i64) -> None:
        try:
            stop = self.extent(end)
        except CutOff:
            # Follow the cut inwards, to the field that it goes through.
            self.cut_off = False
            try:
                self.message(plan, end, depth + 1)
            except Rejected as found:
                if self.cut_off or isinstance(found, TooDeep):
                    raise
            raise
        self.bounded(plan, stop, depth + 1, stop)

    def group(self, field: Field, tag: i64, end: i64, depth: i64) -> None:
        start = self.pos
        stop = self.skip_group(tag, end, depth)
        after, self.pos = self.pos, start
        if field.kind == kinds.ITEM:
            while self.pos < stop and (inner := self.tag(stop)) != kinds.ITEM_MESSAGE:
                self.skip(inner, stop, depth)
            stop = self.extent(stop) if self.pos < stop else stop
        self.bounded(field.message, stop, depth + 1, after)

    def bounded(self, plan: Plan, stop: i64, depth: i64, after: i64) -> None:
        try:
            self.message(plan, stop, depth)
        finally:
            self.pos = after

    def payload(self, plan: Plan, first: i64, end: i64, depth: i64) -> None:
        """Looks inside an undamaged Any."""
        latest = {
            r.number: r for r in wire.records(self.data[first:end]) if r.wire_type == wire.LEN
        }
        url, value = latest.get(1), latest.get(2)
        if url is None or not isinstance(url.value, bytes):
            return
        inner = plan.plans.find(url.value.decode())
        if inner is None:
            if self.closed:
                raise Rejected(f"the schema lacks the type {mention(url.value.decode())}")
        elif value and isinstance(value.value, bytes):
            self.pos = first + value.end - len(value.value)
            try:
                self.bounded(inner, first + value.end, depth + 1, end)
            except Rejected as found:
                raise found.under(Qualified(inner.name)) from None

    def steps(
        self, plan: Plan, field: Field | None, tag: i64, first: i64, start: i64
    ) -> list[Step]:
        """The path from the message at `first` to its record at `start`."""
        if field is None:
            declared = plan.numbered(tag >> 3)
            return [declared.step if declared else UnknownField(tag >> 3)]
        if plan.is_entry:
            key = self.key(plan.fields[0], first, start)
            return [] if key is None else [Key(key)]
        if field.is_map or not field.repeated or tag == field.packed_tag:
            return [field.step]
        earlier = wire.Fields(self.data, first, start)
        index = 0
        while earlier.next():
            if earlier.tag == tag:
                index += 1
        return [field.step, Key(index)]

    def key(self, field: Field, first: i64, start: i64) -> bool | int | str | None:
        """The key in the part of a map entry that precedes a problem, if it is there."""
        assert field.descriptor.containing_type is not None
        entry = field.plans.of(field.descriptor.containing_type).message_class()
        try:
            entry.ParseFromString(self.data[first:start])
        except PARSE_FAILURES:
            return None
        key = getattr(entry, field.name)
        return key if start > first and isinstance(key, int | str) else None
