"""Looking into a large message without copying the field that makes it large."""

from typing import Any, Final, NamedTuple, final

from mypy_extensions import i64

from descodec import wire
from descodec.convert.scalar_reader import Irregular
from descodec.diffing.numbers import holds_numbers
from descodec.query.fields import element_of
from descodec.query.lookup import FieldReader
from descodec.reflect import kinds
from descodec.reflect.plan import Field, Plan

LARGE: Final = 4096  # Bytes.
_HUGE: Final = 65_536  # A smaller submessage costs little to copy, even at every level.


@final
class View:
    """Stands for `data[start:end]`."""

    def __init__(self, data: bytes, start: i64, end: i64) -> None:
        self.data: Final = data
        self.start: Final = start
        self.end: Final = end
        self.size: Final = end - start

    def copy(self) -> bytes:
        return self.data[self.start : self.end]


class Division(NamedTuple):
    """A message divided at the largest value of one field, its `bulk`."""

    head: bytes  # A message with the fields before.
    bulk: View
    tail: bytes
    key: Any  # In a list or a map, the bulk's index or key...
    siblings: tuple[bytes, bytes]  # ...and the records before and after it.


def bulky_field(plan: Plan, message: View) -> Field | None:
    """The field of a long packed list of numbers, or of a submessage that is most of a message."""
    if message.size <= LARGE or plan.extendable:
        return None
    records = wire.Fields(message.data, message.start, message.end)
    while records.next():
        size = records.stop - records.value
        field = plan.field_for(records.tag) if size > LARGE else None
        if field is None:
            continue
        is_most = size > _HUGE and 2 * size > message.size
        if holds_numbers(field) or (element_of(field).kind == kinds.MESSAGE and is_most):
            return field
    return None


def divide(plan: Plan, field: Field, message: View) -> Division | None:
    """None unless the fields are in order. A list of numbers must be one packed run, or absent."""
    data, tag = message.data, field.packed_tag or field.tag
    records = wire.Fields(data, message.start, message.end)
    first = last = before = after = value = message.start  # Of the field, and of its bulk.
    count = index = 0
    while records.next():
        if records.tag >> 3 > field.number:
            continue
        if records.start != last or plan.field_for(records.tag) is None:
            return None
        last = records.stop
        if records.tag >> 3 < field.number and not count:
            first = before = after = value = last
        elif records.tag != tag:
            return None
        else:
            if last - records.start > after - before:
                before, value, after, index = records.start, records.value, last, count
            count += 1
    if (field.is_message and count == 0) or (not field.is_message and count > 1):
        return None
    key: object = index
    if field.is_map:
        entry = FieldReader(data)
        entry.pos = value
        try:
            key = entry.entry_key(field.message, after)
        except Irregular:
            return None
        entry.extent(after)
        value = entry.pos
    head, tail = data[message.start : first], data[last : message.end]
    return Division(
        head, View(data, value, after), tail, key, (data[first:before], data[after:last])
    )
