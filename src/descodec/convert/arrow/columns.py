"""A message type's columns: laid out empty and, once they are filled, made into Arrow arrays."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from descodec.convert.arrow.arrays import (
    TIME_TYPES,
    as_numpy,
    in_microseconds,
    joined_times,
    lengths_of,
)
from descodec.convert.arrow.buffers import (
    BYTES,
    LIST,
    OPAQUE,
    SKIPPED,
    STRUCT,
    UNKNOWN,
    Column,
    flat_column,
    list_of,
)
from descodec.convert.arrow.json_text import as_json_text
from descodec.convert.scalar_reader import Irregular
from descodec.reflect import kinds
from descodec.reflect.plan import Enum, Field, Plan

# Past either of these, a message stays as its bytes. Arrow's files allow only so much nesting, and
# types that refer to one another can have more paths than memory holds.
MAX_LEVELS = 16
MAX_COLUMNS = 2_000

_ONE_VALUE = (kinds.TIMESTAMP, kinds.DURATION, kinds.WRAPPER)
_NUMBERS = {
    kinds.DOUBLE: pa.float64(),
    kinds.FLOAT: pa.float32(),
    **dict.fromkeys([kinds.INT64, kinds.SINT64, kinds.SFIXED64], pa.int64()),
    **dict.fromkeys([kinds.UINT64, kinds.FIXED64], pa.uint64()),
    **dict.fromkeys([kinds.UINT32, kinds.FIXED32], pa.uint32()),
}

_Routes = Sequence[Sequence[Field]]  # The way down to each selected part. No field means the whole.


class TableStyle(NamedTuple):
    """The types of the columns that depend on what a table is for."""

    json_as_text: bool = True  # If not, a Struct has a column for each of its own fields.
    microseconds: bool = False  # If so, a Timestamp has nanoseconds only if it needs them.


PLAIN_TABLE = TableStyle()


def style_for(format: str) -> TableStyle:
    return TableStyle(microseconds=format == "parquet")  # Spark refuses Parquet's nanoseconds.


class ColumnLayout:
    """The empty columns for the parts at the ends of `routes`, laid out from the top down.

    In records that are `cut_down`, a field that is not there may have had any value, so it is null.
    """

    def __init__(self, plan: Plan, routes: _Routes, cut_down: bool, style: TableStyle) -> None:
        self._style = style
        self._cut_down = cut_down
        self.root = Column(STRUCT, plan.holder())
        self.width = len(routes) if all(routes) else len(plan.all_fields())
        # Each struct that has no members yet, with its type after those that it is inside.
        self._pending = deque([(self.root, [plan], routes)])
        while self._pending:
            struct, plans, routes = self._pending.popleft()
            fields = plans[-1].all_fields()
            struct.set_members([self._member(field, plans, routes) for field in fields])
            if not all(routes):
                struct.unknown = Column(BYTES, struct.field, nullable=True)

    def _member(self, field: Field, above: list[Plan], routes: _Routes) -> Column:
        routes = [route[1:] for route in routes if not route or route[0] is field]
        if not routes:
            return Column(SKIPPED, field)
        may_be_cut = self._cut_down and above[-1].shape not in _ONE_VALUE
        if not field.repeated:
            return self._value(field, above, routes, may_be_cut or not field.implicit)
        if not field.is_map:
            return list_of(self._value(field, above, routes), may_be_cut)
        entries = Column(STRUCT, field)
        entries.keys, values = (self._value(part, above, routes) for part in field.message.fields)
        entries.set_members([entries.keys, values])
        return list_of(entries, may_be_cut)

    def _value(
        self, field: Field, above: list[Plan], routes: _Routes, nullable: bool = False
    ) -> Column:
        if not field.is_message:
            return flat_column(field, nullable)
        is_json_text = self._style.json_as_text and field.message.shape >= kinds.STRUCT
        if not any(routes) and (is_json_text or not self._can_open(field.message, above)):
            column = flat_column(field, nullable)
            column.is_json_text = is_json_text
            return column
        column = Column(STRUCT, field, nullable)
        column.in_microseconds = self._style.microseconds
        self.width += len(field.message.all_fields())
        self._pending.append((column, [*above, field.message], routes))
        return column

    def _can_open(self, plan: Plan, above: list[Plan]) -> bool:
        if plan.shape in _ONE_VALUE:
            return True
        count = len(plan.all_fields())
        has_room = len(above) < MAX_LEVELS and self.width + count <= MAX_COLUMNS
        return has_room and count > 0 and plan not in above  # Parquet has no empty struct.


def array_of(column: Column, count: int) -> pa.Array:
    """A filled column, padded to `count` slots. Raises Irregular where upb must judge the bytes."""
    column.pad(count)
    field = column.field
    if column.form == STRUCT:
        return _message(column)
    if column.form == LIST:
        elements = array_of(column.elements, column.elements.count)
        return _map(column, elements) if field.is_map else list_array(column, elements)
    values = pa.py_buffer(column.values.getvalue())
    if column.form in (BYTES, OPAQUE):
        data = _array(column, pa.binary(), [pa.py_buffer(column.offsets.getvalue()), values])
        if column.is_json_text:
            return as_json_text(field.message, data)
        return _strings(data, field) if field.kind == kinds.STRING else data
    numbers = _array(column, _NUMBERS.get(field.kind, pa.int32()), [values])
    if field.enum is not None:
        return _names(numbers, field, field.enum)
    return numbers.cast("bool") if field.kind == kinds.BOOL else numbers


def member_arrays(struct: Column) -> dict[str, pa.Array]:
    """The arrays of a struct's fields, and of its unknown ones if it has any."""
    columns = {field.name: column for field, column in struct.members.items()}
    if struct.unknown is not None and (struct.unknown.count or not columns):
        columns[UNKNOWN] = struct.unknown
    return {name: array_of(column, struct.count) for name, column in columns.items()}


def list_array(column: Column, elements: pa.Array, type: pa.DataType = None) -> pa.Array:
    offsets = pa.py_buffer(column.offsets.getvalue())
    return _array(column, type or pa.list_(elements.type), [offsets], [elements])


def _array(
    column: Column, type: pa.DataType, buffers: list[pa.Buffer], children: Sequence[pa.Array] = ()
) -> pa.Array:
    validity = None
    if len(column.valid):
        flags = pa.py_buffer(column.valid.getvalue().ljust(column.count, b"\1"))
        bits = pa.Array.from_buffers(pa.uint8(), column.count, [None, flags]).cast("bool")
        validity = bits.buffers()[1]
    return pa.Array.from_buffers(type, column.count, [validity, *buffers], children=children)


def _message(column: Column) -> pa.Array:
    """A wrapper or a time is one value, provided that nothing is lost that way."""
    members = member_arrays(column)
    type = pa.struct({name: array.type for name, array in members.items()})
    struct = _array(column, type, [], list(members.values()))
    shape = column.field.message.shape
    if shape not in _ONE_VALUE or column.unknown is None or column.unknown.count:
        return struct
    if shape == kinds.WRAPPER:
        return pc.struct_field(struct, 0)
    if shape == kinds.TIMESTAMP and column.in_microseconds:
        return in_microseconds(struct)
    return joined_times(struct, TIME_TYPES[shape])


def _map(column: Column, entries: pa.Array) -> pa.Array:
    keys, values = entries.flatten()
    type = pa.map_(keys.type, values.type)
    entries = pa.StructArray.from_arrays([keys, values], fields=list(type.field(0).type))
    maps = list_array(column, entries, type)
    if column.elements.keys.may_repeat:
        rows = np.repeat(np.arange(len(maps)), as_numpy(lengths_of(maps)))
        rows_and_keys = rows << 32 | as_numpy(keys.dictionary_encode().indices)
        if not np.diff(np.sort(rows_and_keys)).all():
            raise Irregular
    return maps


def _strings(data: pa.Array, field: Field) -> pa.Array:
    if np.frombuffer(data.buffers()[2], np.uint8).max(initial=0) < 0x80:
        return data.view(pa.string())  # Much quicker than checking each string.
    try:
        return data.cast(pa.string())
    except pa.ArrowInvalid:
        if field.takes_bad_utf8():
            return data
        raise Irregular from None


def _names(numbers: pa.Array, field: Field, enum: Enum) -> pa.Array:
    """A value that has no name goes by its number."""
    coded = numbers.dictionary_encode()
    names = Column(BYTES, field)  # `pa.array` would spend a while importing pandas.
    for number in coded.dictionary.to_pylist():
        names.add_bytes(enum.names.get(number, str(number)).encode())
    return array_of(names, names.count).view(pa.string()).take(coded.indices)
