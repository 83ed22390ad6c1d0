"""Records to record batches, with a column for each field or for each selected path."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from descodec.convert.arrow.arrays import as_structs, elements_of, lengths_of, with_elements
from descodec.convert.arrow.buffers import Group
from descodec.convert.arrow.columns import (
    MAX_COLUMNS,
    PLAIN_TABLE,
    ColumnLayout,
    TableStyle,
    member_arrays,
)
from descodec.convert.arrow.filler import fill
from descodec.convert.arrow.json_text import JSON_TEXT, plainest
from descodec.convert.arrow.widening import table_of
from descodec.convert.scalar_reader import Irregular
from descodec.errors import DecodeError, Error, UsageError
from descodec.path import AnyElement, Key, Path
from descodec.reflect import runtime
from descodec.reflect.plan import Field, Plan

# The size of a batch. Each column has a fixed cost in it, and takes room in every row.
_MAX_ROWS = 32_768
_MAX_CELLS = 4_000_000
_BYTES_PER_COLUMN = 1 << 14
_LEAST_BYTES, _MOST_BYTES = 1 << 20, 16 << 20

ColumnStep = Field | Key | AnyElement


class Pick(NamedTuple):
    """A column to make. `narrow` cuts a record down first, for a path that steps cannot follow."""

    name: str
    paths: Sequence[Path]  # What was asked for, bound to the type.
    steps: Sequence[ColumnStep]
    narrow: Callable[[bytes], bytes] | None = None

    @property
    def is_in_struct(self) -> bool:
        return any(isinstance(step, Field) and step.is_implied for step in self.steps)


class Tabulator:
    def __init__(
        self, plan: Plan, picks: Sequence[Pick] = (), style: TableStyle = PLAIN_TABLE
    ) -> None:
        self.style = style
        self.plan = plan
        self.picks = picks
        self.width = MAX_COLUMNS  # How many columns the next batch is likely to have.
        self._done = 0  # How many records came before that batch.

    def table(self, records: object) -> pa.Table:
        return table_of(list(self.batches(records)))

    def batches(self, records: object) -> Iterator[pa.RecordBatch]:
        """Yields at least one batch. Each has the plainest types that hold its own records."""
        if isinstance(records, bytes | str) or not isinstance(records, Iterable):
            raise UsageError(f"expected an iterable of records, got {type(records).__name__}")
        remaining, self._done = iter(records), 0
        while True:
            most = min(_MAX_CELLS // self.width, _MAX_ROWS)
            size = min(max(self.width * _BYTES_PER_COLUMN, _LEAST_BYTES), _MOST_BYTES)
            group = Group(self.plan, remaining, most, size)
            if group.count or not self._done:
                yield pa.record_batch(self._checked(group))
            if not group.count:
                return
            self._done += group.count

    def columns(self, group: Group, normalized: bool) -> dict[str, pa.Array]:
        """Raises Irregular for bytes that need to be `normalized` by upb first."""
        if not self.picks:
            return self._filled(group, normalized, [])
        plain = [pick for pick in self.picks if pick.narrow is None and not pick.is_in_struct]
        columns = self._filled(group, normalized, plain) if plain else {}
        for pick in self.picks:
            if pick.narrow is not None:
                narrowed = self._normalized(group, pick.narrow)
                columns |= self._filled(narrowed, True, [pick])
            elif pick.is_in_struct:  # A deeper path would take the values of this one apart too.
                columns |= self._filled(group, normalized, [pick])
        return {pick.name: columns[pick.name] for pick in self.picks}

    def _checked(self, group: Group) -> dict[str, pa.Array]:
        with suppress(Irregular, DecodeError):
            return self.columns(group, False)
        return self.columns(self._normalized(group), True)

    def _normalized(self, group: Group, narrow: Callable[[bytes], bytes] = bytes) -> Group:
        records: list[bytes] = []
        try:
            for record in group.records():
                records.append(runtime.normalize(self.plan, narrow(record)))
        except Error as error:
            error.record = self._done + len(records)
            raise
        return Group(self.plan, iter(records))

    def _filled(self, group: Group, normalized: bool, picks: Sequence[Pick]) -> dict[str, pa.Array]:
        routes = [[step for step in pick.steps if isinstance(step, Field)] for pick in picks]
        # Whether some steps end at something that only holds what was asked for.
        cut_down = any(len(path.steps) > len(pick.steps) for pick in picks for path in pick.paths)
        layout = ColumnLayout(self.plan, routes or [[]], cut_down, self.style)
        self.width = max(layout.width, 1)
        fill(layout.root, group, normalized)
        fields = member_arrays(layout.root)
        if not picks:
            return fields
        messages = pa.StructArray.from_arrays(list(fields.values()), list(fields))
        return {pick.name: _column(messages, pick.steps) for pick in picks}


def _column(messages: pa.Array, steps: Sequence[ColumnStep]) -> pa.Array:
    """A member of a Struct, such as `meta["rate"]`, is plain numbers or the like if it can be."""
    column = _picked(messages, steps)
    return plainest(column) if column.type == JSON_TEXT and len(steps) > 1 else column


def _picked(array: pa.Array, steps: Sequence[ColumnStep]) -> pa.Array:
    """What the steps lead to from each value: null if nothing, and a list for each `[*]`."""
    if not steps:
        return array
    step, rest = steps[0], steps[1:]
    if isinstance(step, Field):
        return _picked(pc.struct_field(as_structs(array), [step.name]), rest)
    if isinstance(step, Key):
        return _picked(element_at(array, step), rest)
    elements = elements_of(array)
    if pa.types.is_map(array.type):
        elements = elements.field(1)
    return with_elements(array, _picked(elements, rest))


def element_at(lists: pa.Array, key: Key) -> pa.Array:
    if pa.types.is_map(lists.type):
        try:
            wanted = pa.scalar(key.value, lists.type.key_type)
        except (pa.ArrowInvalid, OverflowError):  # No key of this type equals it.
            return pa.nulls(len(lists), lists.type.item_type)
        return pc.map_lookup(lists, wanted, "last")
    index = max(-(2**31), min(int(key.value), 2**31))
    is_there = pc.greater(lengths_of(lists), index if index >= 0 else -index - 1)
    origins = lists.offsets[:-1] if index >= 0 else lists.offsets[1:]
    return lists.values.take(pc.if_else(is_there, pc.add(origins.cast("int64"), index), None))
