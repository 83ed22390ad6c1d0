"""A message cut down to what a scope wants. That is copied, and the rest is only stepped over."""

from typing import Any, Final, final

from mypy_extensions import i64

from descodec import wire
from descodec.convert.drops import note_clash
from descodec.convert.scalar_reader import Irregular
from descodec.convert.shallow import join, split
from descodec.errors import DecodeError, LimitError
from descodec.query.fields import Embedded
from descodec.query.keys import key_steps
from descodec.query.lookup import FieldReader
from descodec.query.parts import Part
from descodec.query.scope import Scope
from descodec.query.values import unknown_by_number
from descodec.reflect import kinds
from descodec.reflect.plan import Field, Plan
from descodec.wire.limits import MAX_DEPTH, too_deep


def touches(field: Field, value: Any, scope: Scope, embedded: Embedded, map_key: object) -> bool:
    """Whether one value of a field is, or holds, something that its scope wants."""
    part = Part(value, field.message if field.is_message else None, embedded, field)
    part.map_key = map_key
    if value is None:
        return False
    return projected(part, scope) is not None or _may_hide(part, scope)


def _may_hide(part: Part, scope: Scope) -> bool:
    """Whether what a scope seeks may be inside an Any that cannot be opened, at any depth."""
    if scope.ignored or not scope.searches:
        return False
    if part.is_any and part.inside() is None:
        return bool(part.value)
    return any(_may_hide(child, scope) for child in part.children() if child.plan is not None)


def projected(part: Part, scope: Scope) -> Any:
    """What is left of a part's value, or None.

    A message on the way to a wanted part stays, even if empty. Under `**` it must hold one.
    """
    value, plan = part.value, part.plan
    if scope.ignored or scope.wanted:
        return value if scope.counts else None
    if isinstance(value, dict):
        return _present({key: projected(part.element(key), scope.entry(key)) for key in value})
    if isinstance(value, list) and part.field is not None:
        items = []
        for index, item in enumerate(value):
            names = key_steps(part.field, scope.selectors, item)
            items.append(projected(part.element(index), scope.item(index, len(value), names)))
        return [item for item in items if item is not None]
    if plan is None:
        return _contents(part, scope)
    try:
        kept = _Copier(value).whole(plan, scope, part.depth)
    except Irregular:
        kept = _any(part, plan, scope) if part.is_any else _fields(part, plan, scope)
    return kept if kept or _stays_empty(plan, scope) else None


def _stays_empty(plan: Plan, scope: Scope) -> bool:
    """A Value that is null or a scalar has no members to select, and with no kind it is unsound."""
    return scope.on_the_way and plan.shape != kinds.VALUE


def _present(values: dict[Any, Any]) -> dict[Any, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _fields(part: Part, plan: Plan, scope: Scope) -> bytes:
    level = split(plan, part.value)
    unknown = unknown_by_number(level.pop(kinds.UNKNOWN_KEY, b""))
    for name, value in level.items():
        field = plan.by_name[name]
        level[name] = projected(part.member(field, value), scope.field(field))
    wanted = [unknown[number] for number in unknown if scope.unknown(plan, number).counts]
    return join(plan, _present(level)) + b"".join(wanted)


def _any(part: Part, plan: Plan, scope: Scope) -> bytes:
    """An Any keeps its type with any part of its contents."""
    level = split(plan, part.value)
    wants_url, wants_data = [scope.step(field.step).counts for field in plan.fields]
    kept = level.get("value", b"") if wants_data else _contents(part, scope)
    if kept is None and not wants_url:
        return b""
    return join(plan, {"type_url": level.get("type_url", ""), "value": kept or b""})


def _contents(part: Part, scope: Scope) -> Any:
    """What is left of the message in an Any or in bytes. If it is damaged, that is all of it."""
    inner = part.packed()
    if inner is None:
        return None
    try:
        return projected(inner, scope.step(inner.step))
    except LimitError:
        raise
    except DecodeError:
        return inner.value


@final
class _Copier:
    """The quick way to project: in one pass, with no value decoded but the keys of maps.

    Raises Irregular for what needs more, such as merging, an Any, or an element by its index.
    """

    def __init__(self, data: bytes) -> None:
        self.reader: Final = FieldReader(data)
        self.writer: Final = wire.Writer()
        self.cut_entries: Final[set[object]] = set()  # Those of which a part has been written.

    def whole(self, plan: Plan, scope: Scope, depth: i64) -> bytes:
        self.fields(plan, len(self.reader.data), scope, depth)
        return self.writer.finish()

    def fields(self, plan: Plan, end: i64, scope: Scope, depth: i64) -> None:
        if depth > MAX_DEPTH:
            raise too_deep()
        if plan.shape == kinds.ANY or plan.is_message_set:
            raise Irregular
        reader = self.reader
        seen = 0
        while reader.pos < end:
            start = reader.pos
            tag = reader.tag(end)
            field = plan.field_for(tag)
            if field is None:
                inner = scope.unknown(plan, tag >> 3)
                if not inner.counts:
                    note_clash(plan, tag)
            elif seen & field.excludes and not field.repeated:
                raise Irregular
            else:
                seen |= field.bit
                inner = scope.field(field)
                if field.repeated and not (field.is_map or inner.selective):
                    inner = inner.any_element()
            if field is None or inner.ignored or inner.wanted:
                reader.skip(tag, end, depth)
                if inner.counts:
                    self.copy(start)
            elif field.is_map:
                self.entry(field, start, end, inner, depth)
            elif field.repeated and scope.field(field).selective:
                raise Irregular
            else:
                self.submessage(field, start, end, inner, depth)

    def entry(self, field: Field, start: i64, end: i64, scope: Scope, depth: i64) -> None:
        """Writes what is left of a map's entry, in the message that stops at `end`."""
        stop = self.reader.extent(end)
        first = self.reader.pos
        key: Any = self.reader.entry_key(field.message, stop, scope.sole_keys())
        inner = scope.entry(key)
        if inner.ignored or inner.wanted:
            self.reader.pos = stop
            if inner.counts:
                self.copy(start)
            return
        size = len(self.writer.out)
        self.writer.varint(field.tag)
        mark = self.writer.open()
        if self.submessage(field.message.fields[1], first, stop, inner, depth):
            self.writer.close(mark)
            self.cut_entries.add((field, end, key))
        elif (field, end, key) in self.cut_entries:
            raise Irregular  # The last one counts, even if nothing is left of it.
        else:
            self.writer.out.truncate(size)

    def submessage(self, field: Field, start: i64, end: i64, scope: Scope, depth: i64) -> bool:
        """Writes what lies between `start` and a submessage, and what is left of that, if any."""
        if field.kind != kinds.MESSAGE:
            raise Irregular
        writer, size = self.writer, len(self.writer.out)
        self.copy(start)
        mark = writer.open()
        self.fields(field.message, self.reader.extent(end), scope, depth + 1)
        if len(writer.out) == mark[0] and not _stays_empty(field.message, scope):
            writer.out.truncate(size)
            return False
        writer.close(mark)
        return True

    def copy(self, start: i64) -> None:
        self.writer.out.write(self.reader.data[start : self.reader.pos])
