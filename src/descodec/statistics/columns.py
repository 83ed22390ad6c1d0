"""The statistics of a dataset's columns, gathered a batch at a time."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from descodec.convert.arrow.arrays import (
    as_numpy,
    elements_of,
    is_list,
    is_mixed,
    is_time,
    lengths_of,
)
from descodec.convert.arrow.buffers import UNKNOWN, check_width
from descodec.convert.arrow.widening import in_order
from descodec.path import AnyElement, Name, Path
from descodec.query.records import column_name
from descodec.reflect import kinds
from descodec.reflect.plan import Field
from descodec.statistics.categories import Categories
from descodec.statistics.numbers import Numbers

Owners = NDArray[np.int64]  # For each value, the index of its record in the batch.

_TIMES = {kinds.TIMESTAMP: "timestamp", kinds.DURATION: "duration"}


class Size:
    """How many things were seen, and how many independent ones they are worth.

    The things in one record may be alike, so this is Kish's effective size, with records as units.
    """

    def __init__(self) -> None:
        self.count = 0
        self._squares = 0

    def add(self, owners: Owners) -> None:
        per_record = np.bincount(owners)
        self.count += len(owners)
        self._squares += int(per_record @ per_record)

    @property
    def effective(self) -> float:
        return self.count**2 / self._squares if self.count else 0.0


class Column:
    """A table's column, or a field inside one. A list's values are its elements; a map's, keys."""

    def __init__(self, path: Path, slots: Size, redacted: bool) -> None:
        self.path = path
        self.name = column_name(path)
        self.redacted = redacted
        self.is_opaque = False  # Its values are wire bytes, which may hold redacted fields.
        self.slots = slots  # The records, or the messages that have this field.
        self.present = Size()
        self.empty = 0  # Lists with no elements or, if it is no list, strings with no bytes.
        self.lengths = Numbers()  # Of lists.
        self.values = Size()
        self.kinds: Counter[str] = Counter()  # How many values are of each.
        self.first_places: dict[str, str] = {}  # The record in which each kind first came.
        self.numbers = Numbers()  # Times are in seconds.
        self.nans = 0
        self.strings = Categories()  # Bytes, enums and bools too.
        self.sizes = Numbers()  # Of strings, in bytes.

    @property
    def missing(self) -> int:
        return self.slots.count - self.present.count

    @property
    def kind(self) -> str:
        return " or ".join(sorted(self.kinds)) or ("list" if self.values.count else "none")


class Statistics:
    """Feed it every batch. They need not have the same schema."""

    def __init__(self, fields: Mapping[str, Field]) -> None:
        self.records = Size()
        self.columns: dict[Path, Column] = {}
        self._fields = fields  # That of each column which has one.
        self._shard = ""
        self._read: Counter[str] = Counter()  # Each shard's records before the current batch.

    def add(self, batch: pa.RecordBatch, shard: str = "") -> None:
        self._shard = shard
        owners = np.arange(len(batch))
        self.records.add(owners)
        for name, array in zip(batch.schema.names, batch.columns, strict=True):
            field = self._fields.get(name)
            path = Path((Name(name) if field is None else field.step,))
            self._cells(path, array, owners, self.records, field, bool(field and field.redacted))
        self._read[shard] += len(batch)

    def column(self, path: Path) -> Column | None:
        """A column that a schema describes is always there, if only with nothing in it."""
        if path in self.columns or not (self._fields or path.steps[-1] == Name(UNKNOWN)):
            return self.columns.get(path)
        holder = path.steps[:-1]
        if holder and Path(holder) not in self.columns and holder[-1] == AnyElement():
            holder = holder[:-1]  # The messages in a list are that list's values.
        slots = self.records
        if holder:
            slots = self.columns[Path(holder)].values if Path(holder) in self.columns else Size()
        return Column(path, slots, redacted=False)

    def in_order(self) -> list[Column]:
        """Fields come as declared, each after what holds it. Other columns go by name."""
        by_name = {column.name: column for column in self.columns.values()}
        if not self._fields:
            return [by_name[name] for name in in_order(by_name)]
        met = {path.steps: index for index, path in enumerate(self.columns)}

        def place(column: Column) -> list[int]:
            steps = column.path.steps
            return [met.get(steps[:end], 0) for end in range(1, len(steps) + 1)]

        return sorted(self.columns.values(), key=place)

    def _cells(
        self,
        path: Path,
        array: pa.Array,
        owners: Owners,
        slots: Size,
        field: Field | None,
        redacted: bool,
    ) -> None:
        if field is None and pa.types.is_struct(array.type) and not is_mixed(array.type):
            for name, member in zip(array.type.names, array.flatten(), strict=True):
                self._cells(path / Name(name), member, owners, slots, None, redacted)
            return
        if path not in self.columns:
            check_width(len(self.columns) + 1)
            self.columns[path] = Column(path, slots, redacted)
        column = self.columns[path]
        array, owners = _without_nulls(array, owners)
        column.present.add(owners)
        for part in array.flatten() if is_mixed(array.type) else [array]:
            part, part_owners = _without_nulls(part, owners)
            if is_list(part.type):
                self._lists(column, part, part_owners, field)
            elif not pa.types.is_null(part.type):
                self._values(column, part, part_owners, field)

    def _lists(self, column: Column, lists: pa.Array, owners: Owners, field: Field | None) -> None:
        lengths = as_numpy(lengths_of(lists))
        column.lengths.add(lengths)
        column.empty += int((lengths == 0).sum())
        inner, owners = elements_of(lists), np.repeat(owners, lengths)
        if pa.types.is_map(lists.type):
            assert field is not None
            keys, inner = inner.flatten()
            self._values(column, keys, owners, field.message.fields[0])
        elif field is None and (pa.types.is_nested(inner.type) or pa.types.is_null(inner.type)):
            column.values.add(owners)  # These are lists again, such as the steps of a sequence.
        else:
            self._values(column, inner, owners, field)
            return
        path = column.path / AnyElement()
        self._cells(path, inner, owners, column.values, field, column.redacted)

    def _values(
        self, column: Column, values: pa.Array, owners: Owners, field: Field | None
    ) -> None:
        is_element = field is not None and field.repeated and not field.is_map
        field, values = _unwrapped(field, values)
        kind = _kind(field, values.type)
        column.kinds[kind] += len(values)
        if len(owners) and kind not in column.first_places:
            record = f"record {self._read[self._shard] + owners[0]}"
            column.first_places[kind] = f"{record} of {self._shard}" if self._shard else record
        column.values.add(owners)
        if kind in _TIMES.values():
            column.numbers.add(_seconds(values))
        elif pa.types.is_struct(values.type):
            path = column.path / AnyElement() if is_element else column.path
            self._members(column, path, values, owners, field)
        elif pa.types.is_floating(values.type) or pa.types.is_integer(values.type):
            numbers = as_numpy(values)
            is_nan = np.isnan(numbers)
            column.nans += int(is_nan.sum())
            column.numbers.add(numbers[~is_nan] if is_nan.any() else numbers)
        elif kind in ("bool", "enum"):
            column.strings.add(values.cast(pa.string()).cast(pa.binary()))
        else:
            sizes = as_numpy(pc.binary_length(values))
            column.sizes.add(sizes)
            if not column.lengths.count:
                column.empty += int((sizes == 0).sum())
            column.strings.add(values.cast(pa.large_binary()))
            column.is_opaque = kind == "message" or _holds_wire_bytes(column.path, field)

    def _members(
        self, column: Column, path: Path, structs: pa.Array, owners: Owners, field: Field | None
    ) -> None:
        assert field is not None
        if not len(structs):  # A large schema is mostly unused.
            return
        for name, array in zip(structs.type.names, structs.flatten(), strict=True):
            member = field.message.named(name)
            redacted = column.redacted or (member is not None and member.redacted)
            step = Name(name) if member is None else member.step
            self._cells(path / step, array, owners, column.values, member, redacted)


def _without_nulls(array: pa.Array, owners: Owners) -> tuple[pa.Array, Owners]:
    if not array.null_count:
        return array, owners
    return array.drop_null(), owners[as_numpy(pc.indices_nonzero(array.is_valid()))]


def _unwrapped(field: Field | None, values: pa.Array) -> tuple[Field | None, pa.Array]:
    """The field that describes one value: that of a map's values, or the one in a wrapper."""
    if field is not None and field.is_map:
        field = field.message.fields[1]
    if field is not None and field.is_message and field.message.shape == kinds.WRAPPER:
        is_struct = pa.types.is_struct(values.type)
        return field.message.fields[0], values.field(0) if is_struct else values
    return field, values


def _kind(field: Field | None, type: pa.DataType) -> str:
    if field is None:
        return "bytes" if type in (pa.binary(), pa.large_binary()) else str(type)
    return _TIMES.get(field.message.shape, "message") if field.is_message else field.type_name


def _seconds(values: pa.Array) -> NDArray[np.float64]:
    if is_time(values.type):
        return as_numpy(values.view(pa.int64())).astype(np.float64) / 1e9
    seconds, nanos = (as_numpy(values.field(index)).astype(np.float64) for index in (0, 1))
    return seconds + nanos / 1e9


def _holds_wire_bytes(path: Path, field: Field | None) -> bool:
    if field is None:
        return path.steps[-1] == Name(UNKNOWN)
    return field.descriptor.full_name == "google.protobuf.Any.value"
