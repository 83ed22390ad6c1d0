"""Rewriting a message of either schema as one of the merged type."""

from typing import Any

from descodec import wire
from descodec.convert import statements
from descodec.convert.shallow import join, split
from descodec.diffing.by_name.merging import FIRST_NUMBER, Merged, TypePair
from descodec.diffing.scan import checked
from descodec.errors import DecodeError, LimitError
from descodec.query.fields import element_of
from descodec.query.values import default, scalar_form, unknown_by_number
from descodec.reflect import kinds
from descodec.reflect.plan import Field
from descodec.wire.limits import MAX_DEPTH, too_deep


class Translator:
    """For A's messages if `side` is 0, and for B's if it is 1.

    A merged field has one default. So where the sides have two, and one side has no presence,
    each is written out.
    """

    def __init__(self, merged: Merged, side: int) -> None:
        self.merged = merged
        self.side = side

    def message(self, types: TypePair, data: bytes, depth: int = 0) -> bytes:
        """Takes bytes that `scan.checked` has passed."""
        if depth > MAX_DEPTH:
            raise too_deep()
        source, target = types[self.side], self.merged.plan(types)
        assert source is not None
        level = split(source, data)
        if source.shape == kinds.ANY and "value" in level:
            level["value"] = self._payload(level.get("type_url", ""), level["value"], depth)
        result: dict[str, Any] = {}
        for member in self.merged.members[types]:
            field, to = member.fields[self.side], target.by_name[member.name]
            if field is None:
                continue
            value = level.get(field.name)
            if value is None and field.implicit and field.enum is not None:
                value = 0  # It has a name too, which may not be that of the other side's zero.
            if value is None and member.defaults_differ and member.drops_zero:
                value = default(field)
            if value is None:
                continue
            value = self._field(field, to, member.held, value, depth)
            if not (member.drops_zero and scalar_form(value) == default(to)):
                result[to.name] = value
        stated, unknown = statements.take_marks(source, level.get(kinds.UNKNOWN_KEY, b""))
        for number in unknown_by_number(unknown) if unknown else ():
            if target.numbered(number) is not None and source.shape == kinds.PLAIN:
                raise _too_high(source.name, number)
        marks = wire.Writer()
        for member in self.merged.members[types] if stated else ():
            field = member.fields[self.side]
            if field is not None and field.bit & stated:
                marks.raw_record(statements.NUMBER, wire.VARINT, target.by_name[member.name].number)
        return join(target, result) + unknown + marks.finish()

    def _field(self, field: Field, to: Field, held: TypePair, value: Any, depth: int) -> Any:
        one, to_one = element_of(field), element_of(to)
        if not one.is_message and one.enum is None:
            return value
        if field.is_map:
            return {key: self._value(one, to_one, held, value[key], depth) for key in value}
        if field.repeated:
            return [self._value(one, to_one, held, item, depth) for item in value]
        return self._value(one, to_one, held, value, depth)

    def _value(self, field: Field, to: Field, held: TypePair, value: Any, depth: int) -> Any:
        if field.enum is None or to.enum is None:
            return self.message(held, value, depth + 1)
        if value in field.enum.names:
            return to.enum.numbers[field.enum.names[value]]
        if value in to.enum.names:
            raise _too_high(field.enum.name, value)
        return value

    def _payload(self, url: str, data: bytes, depth: int) -> bytes:
        """That of an Any stays as it is if its type is not known, or it is damaged."""
        types = self.merged.types_named(url)
        plan = types[self.side]
        if plan is None or types not in self.merged.names:
            return data
        try:
            data = checked(plan, data)
        except DecodeError:
            return data
        return self.message(types, data, depth + 1)


def _too_high(name: str, number: int) -> LimitError:
    limit = f"numbers that a schema does not know must be under {FIRST_NUMBER:,}"
    return LimitError(f"{name} has the number {number:,}; to compare by name, {limit}")
