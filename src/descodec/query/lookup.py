"""One field of a message, read from its wire bytes while the others are only stepped over."""

from functools import lru_cache
from typing import Any, final

from mypy_extensions import i64

from descodec.convert.drops import note_clash
from descodec.convert.scalar_reader import Irregular, ScalarReader
from descodec.convert.shallow import KEEPING, split
from descodec.errors import DecodeError
from descodec.query.binding import Hop
from descodec.query.values import default
from descodec.reflect import kinds
from descodec.reflect.lookup import Lookup
from descodec.reflect.plan import Field, Plan


def field_value(plan: Plan, field: Field, data: bytes, key: object = None) -> Any:
    """A field as `split` would give it. Given a `key`, a map may lack its other entries.

    One that is not set is empty or zero, unless it has presence: then it is None.
    """
    is_in_group = field.kind == kinds.GROUP or field.kind == kinds.ITEM
    if not is_in_group and (key is not None or not field.is_map):
        reader = FieldReader(data)
        try:
            if field.is_map:
                return reader.entry(field, key)
            return reader.elements(field) if field.repeated else reader.single(plan, field)
        except (Irregular, DecodeError):
            pass
    return split(plan, data).get(field.name, _unset(field))


def _unset(field: Field) -> object:
    if field.repeated:
        return {} if field.is_map else []
    return default(field) if field.implicit else None


def has_element(values: Any, key: object) -> bool:
    """Whether a map has this key, or a list this index, which may count from its end."""
    if isinstance(values, dict):
        return key in values
    return isinstance(key, int) and -len(values) <= key < len(values)


def follow_hops(hops: list[Hop], at: int, value: Any, found: list[Any]) -> None:
    """Adds to `found` each value that `hops[at:]` lead to, with no record of where it was."""
    if at == len(hops):
        found.append(value)
        return
    plan, field, key = hops[at]
    value = field_value(plan, field, value, key)
    if key is not None:
        if has_element(value, key):
            follow_hops(hops, at + 1, value[key], found)
    elif field.repeated:
        for item in list(value.values()) if field.is_map else value:
            follow_hops(hops, at + 1, item, found)
    elif value is not None:
        follow_hops(hops, at + 1, value, found)


@lru_cache(maxsize=256)
def lookup_of(keys: tuple[object, ...]) -> Lookup | None:
    """Finds these keys in a map with no need to decode any, if they are all ASCII text."""
    names = {key: key for key in keys if isinstance(key, str) and key.isascii()}
    return Lookup(names) if len(names) == len(keys) else None


@final
class FieldReader(ScalarReader):
    """Raises Irregular wherever protobuf's rules for merging would come into play."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data, KEEPING, False)

    def seek(self, field: Field, end: i64) -> i64:
        """Steps to the field's next value, and returns its tag. If there is none, that is 0."""
        while self.pos < end:
            tag = self.tag(end)
            if tag == field.tag or tag == field.packed_tag:
                return tag
            if tag >> 3 == field.number and field.descriptor.containing_type is not None:
                note_clash(field.plans.of(field.descriptor.containing_type), tag)
            self.skip(tag, end, 0)
        return 0

    def value(self, field: Field, end: i64) -> object:
        return self.contents(end) if field.is_message else self.scalar(field, end)

    def first(self, field: Field) -> object:
        """Like `single`, for regular bytes, in which nothing can override what it finds."""
        end: i64 = len(self.data)
        return self.value(field, end) if self.seek(field, end) else _unset(field)

    def single(self, plan: Plan, field: Field) -> object:
        end: i64 = len(self.data)
        found = self.first(field)
        while self.pos < end:
            tag = self.tag(end)
            later = plan.field_for(tag)
            if later is not None and later.bit & field.excludes:
                raise Irregular
            self.skip(tag, end, 0)
        return found

    def elements(self, field: Field) -> list[object]:
        end: i64 = len(self.data)
        items: list[object] = []
        while tag := self.seek(field, end):
            if tag == field.tag:
                items.append(self.value(field, end))
            else:
                stop = self.extent(end)
                while self.pos < stop:
                    items.append(self.scalar(field, stop))
        return items

    def entry(self, field: Field, key: object) -> dict[object, object]:
        end: i64 = len(self.data)
        found: dict[object, object] = {}
        among = lookup_of((key,))
        while self.seek(field, end):
            stop = self.extent(end)
            if self.entry_key(field.message, stop, among) == key:
                found[key] = self.value(field.message.fields[1], stop)
            self.pos = stop
        return found

    def entry_key(self, entry: Plan, stop: i64, among: Lookup | None = None) -> object:
        """Reads the key of the map entry that ends at `stop`, and steps to its value.

        A string that is not `among` those of interest is not decoded, and comes as None.
        """
        key_field, value_field = entry.fields[0], entry.fields[1]
        if not self.take(key_field.tag, stop):
            raise Irregular
        if among is not None and key_field.kind == kinds.STRING:
            key_end = self.extent(stop)
            key = among.find(self.data, self.pos, key_end)
            self.pos = key_end
        else:
            key = self.scalar(key_field, stop)
        if not self.take(value_field.tag, stop):
            raise Irregular
        start = self.pos
        self.skip(value_field.tag, stop, 0)
        if self.pos != stop:
            raise Irregular
        self.pos = start
        return key
