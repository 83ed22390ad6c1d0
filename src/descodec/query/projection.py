"""A message cut down to what a scope wants. That is copied, and the rest is only stepped over."""

from typing import Any, Final, final

from mypy_extensions import i64

from descodec import wire
from descodec.convert.scalar_reader import Irregular
from descodec.convert.shallow import join, split
from descodec.errors import DecodeError, LimitError
from descodec.path import Qualified, UnknownField
from descodec.query.fields import Embedded, embedded_type
from descodec.query.keys import key_steps
from descodec.query.lookup import FieldReader
from descodec.query.scope import Scope
from descodec.query.values import unknown_by_number
from descodec.reflect import kinds
from descodec.reflect.plan import Field, Plan
from descodec.wire.limits import MAX_DEPTH, too_deep


def touches(
    field: Field, value: Any, scope: Scope, embedded: Embedded, map_key: object = None
) -> bool:
    """Whether one value of a field is, or holds, something that its scope wants."""
    return (
        value is not None and Projection(embedded).value(field, value, scope, map_key) is not None
    )


@final
class Projection:
    """A message on the way to a wanted part stays, even if empty. Under `**` it must hold one."""

    def __init__(self, embedded: Embedded) -> None:
        self.embedded = embedded

    def value(self, field: Field, value: Any, scope: Scope, key: object, depth: i64 = 0) -> Any:
        """What is left of one value, or None. `key` is that of the nearest enclosing map entry."""
        if scope.ignored:
            return None
        if scope.wanted:
            return value
        if field.is_message:
            kept = self.message(field.message, value, scope, key, depth + 1)
            return kept if kept or scope.on_the_way else None
        return self.contents(embedded_type(self.embedded, field, key), value, scope, key, depth)

    def contents(
        self, plan: Plan | None, data: Any, scope: Scope, key: object, depth: i64
    ) -> bytes | None:
        """What is left of the message in some bytes. If it is damaged, nothing is taken away."""
        if plan is None:
            return None
        inner = scope.step(Qualified(plan.name))
        try:
            kept = self.message(plan, data, inner, key, depth + 1)
        except LimitError:
            raise
        except DecodeError:
            kept = data
        return kept if not inner.ignored and (kept or inner.wanted or inner.on_the_way) else None

    def message(self, plan: Plan, data: bytes, scope: Scope, key: object, depth: i64) -> bytes:
        if scope.ignored or scope.wanted:
            return b"" if scope.ignored else data
        if depth > MAX_DEPTH:
            raise too_deep()
        if plan.shape == kinds.ANY:
            return self.packed(plan, split(plan, data), scope, key, depth)
        try:
            return _Copier(data).whole(plan, scope, depth)
        except Irregular:
            return self.level(plan, split(plan, data), scope, key, depth)

    def level(
        self, plan: Plan, level: dict[str, Any], scope: Scope, key: object, depth: i64
    ) -> bytes:
        """What is left of a message, from what `split` gave."""
        unknown = unknown_by_number(level.pop(kinds.UNKNOWN_KEY, b""))
        kept: dict[str, Any] = {}
        for name, value in level.items():
            field = plan.by_name[name]
            inner = scope.field(field)
            if inner.ignored:
                continue
            if field.is_map:
                held = field.message.fields[1]
                value = {k: self.value(held, value[k], inner.entry(k), k, depth) for k in value}
                kept[name] = {k: item for k, item in value.items() if item is not None}
            elif field.repeated:
                kept[name] = self.items(field, value, inner, key, depth)
            elif (value := self.value(field, value, inner, key, depth)) is not None:
                kept[name] = value
        wanted = [unknown[number] for number in unknown if scope.step(UnknownField(number)).counts]
        return join(plan, kept) + b"".join(wanted)

    def items(
        self, field: Field, items: list[Any], scope: Scope, key: object, depth: i64
    ) -> list[Any]:
        kept = []
        for index, item in enumerate(items):
            names = key_steps(field, scope.selectors, item)
            kept.append(self.value(field, item, scope.item(index, len(items), names), key, depth))
        return [item for item in kept if item is not None]

    def packed(
        self, plan: Plan, level: dict[str, Any], scope: Scope, key: object, depth: i64
    ) -> bytes:
        """An Any keeps its type with any part of its contents."""
        url, data = level.get("type_url", ""), level.get("value", b"")
        wants_url, wants_data = [scope.step(field.step).counts for field in plan.fields]
        kept = data if wants_data else self.contents(plan.plans.find(url), data, scope, key, depth)
        if kept is None and not wants_url:
            return b""
        return join(plan, {"type_url": url, "value": kept or b""})


@final
class _Copier:
    """The quick way to project: in one pass, with no value decoded but the keys of maps.

    Raises Irregular for what needs more, such as merging, an Any, or an element by its index.
    """

    def __init__(self, data: bytes) -> None:
        self.reader: Final = FieldReader(data)
        self.writer: Final = wire.Writer()

    def whole(self, plan: Plan, scope: Scope, depth: i64) -> bytes:
        self.fields(plan, len(self.reader.data), scope, depth)
        return self.writer.finish()

    def fields(self, plan: Plan, end: i64, scope: Scope, depth: i64) -> None:
        if plan.shape == kinds.ANY or plan.is_message_set:
            raise Irregular
        if depth > MAX_DEPTH:
            raise too_deep()
        reader = self.reader
        seen = 0
        entries: set[object] | None = None
        while reader.pos < end:
            start = reader.pos
            tag = reader.tag(end)
            field = plan.field_for(tag)
            if field is None:
                inner = scope.step(UnknownField(tag >> 3))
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
                entered = self.entry(field, start, reader.extent(end), inner, depth)
                if entered is not None:
                    entries = entries or set()
                    if (tag, entered) in entries:
                        raise Irregular  # The last one counts, even if nothing is left of it.
                    entries.add((tag, entered))
            elif field.repeated and scope.field(field).selective:
                raise Irregular
            else:
                self.value(field, start, end, inner, depth)

    def entry(self, field: Field, start: i64, stop: i64, scope: Scope, depth: i64) -> object:
        """Writes what is left of a map's entry. Returns its key if that took looking inside."""
        first = self.reader.pos
        key: Any = self.reader.entry_key(field.message, stop, scope.sole_keys())
        inner = scope.entry(key)
        if inner.ignored or inner.wanted:
            self.reader.pos = stop
            if inner.counts:
                self.copy(start)
            return None
        size = len(self.writer.out)
        self.writer.varint(field.tag)
        mark = self.writer.open()
        if self.value(field.message.fields[1], first, stop, inner, depth):
            self.writer.close(mark)
        else:
            self.writer.out.truncate(size)
        return key

    def value(self, field: Field, start: i64, end: i64, scope: Scope, depth: i64) -> bool:
        """Writes what lies between `start` and a submessage, and what is left of that, if any."""
        if field.kind != kinds.MESSAGE:
            raise Irregular
        writer, size = self.writer, len(self.writer.out)
        self.copy(start)
        mark = writer.open()
        self.fields(field.message, self.reader.extent(end), scope, depth + 1)
        if len(writer.out) == mark[0] and not scope.on_the_way:
            writer.out.truncate(size)
            return False
        writer.close(mark)
        return True

    def copy(self, start: i64) -> None:
        self.writer.out.write(self.reader.data[start : self.reader.pos])
