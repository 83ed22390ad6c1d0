"""Gathering the statistics of a dataset, a batch at a time."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from descodec.convert.arrow import arrays
from descodec.convert.arrow.arrays import as_numpy
from descodec.convert.arrow.buffers import UNKNOWN, check_width
from descodec.convert.arrow.widening import in_order
from descodec.path import AnyElement, Name, Path
from descodec.query.records import column_name
from descodec.reflect import kinds
from descodec.reflect.features import has_features
from descodec.reflect.plan import Field, Plan
from descodec.statistics.columns import Column, Owners
from descodec.statistics.invariants import NUMERALS, Breach
from descodec.statistics.occurrences import Occurrences, Unseen, count_records
from descodec.statistics.positions import starts_of
from descodec.statistics.sketches import LONG_STRING, Floats, category_of
from descodec.statistics.twins import Lengths, Twin, Twins

_TIMES = {kinds.TIMESTAMP: "timestamp", kinds.DURATION: "duration"}


class Statistics:
    """Feed it every batch of some records of one type. They need not have the same schema.

    Each column is also held against what always held in that of the `baseline`.
    """

    def __init__(self, plan: Plan | None = None, baseline: "Statistics | None" = None) -> None:
        self._plan = None if plan is None or has_features(plan) else plan  # If columns are fields.
        self._root = Column(Path())
        self.records = self._root.values
        self.columns: dict[Path, Column] = {}
        self._baseline = baseline.columns if baseline else {}
        self._expected = {path: column.invariants() for path, column in self._baseline.items()}
        self._twins = Twins()
        self._expected_twins = baseline.twins() if baseline else {}
        self._lengths: dict[Path, Lengths] = {}  # Of each column of lists, in this batch.
        self._batch_size = 0
        self._shard = ""
        self._read: Counter[str] = Counter()  # Each shard's records before the current batch.

    def add(self, batch: pa.RecordBatch, shard: str = "") -> None:
        self._shard = shard
        owners = np.arange(len(batch))
        self.records.add(owners)
        self._lengths, self._batch_size = {}, len(batch)
        self._members(self._root, Path(), batch.to_struct_array(), owners, self._plan)
        # Only the batches that have a feature have a column for it.
        for path, expected in self._expected.items():
            is_feature = self._plan is None and len(path.steps) == 1
            if is_feature and expected.is_present and column_name(path) not in batch.schema.names:
                self._note_breach(self._column(self._root, path), "missing", owners, owners)
        if not self._baseline:
            self._twins.add(self._lengths, len(batch))
        for path, twin in self._expected_twins.items():
            self._hold_to_twin(path, twin, owners)
        self._read[shard] += len(batch)

    def twins(self) -> dict[Path, Twin]:
        varied = [each for each in self.columns.values() if each.lengths.low < each.lengths.high]
        return self._twins.among(column.path for column in varied)

    def _hold_to_twin(self, path: Path, twin: Twin, owners: Owners) -> None:
        if column := self.columns.get(path):
            none = np.zeros_like(owners)
            ours, theirs = (self._lengths.get(each, none) for each in (path, twin.path))
            is_other = (ours != theirs) & ((ours > 0) | twin.is_mutual)
            column.twin = twin.path
            self._note_breach(column, "twin", owners[is_other], ours[is_other])

    def counterpart(self, column: Column) -> Column | None:
        """The column at the same path. One that a schema describes is always there, if empty."""
        if column.path in self.columns or not (self._plan or column.name == UNKNOWN):
            return self.columns.get(column.path)
        holder = self.counterpart(column.holder) if column.holder.path else self._root
        return Column(column.path, holder)

    def in_order(self) -> list[Column]:
        """Fields come as declared, each after what holds it. Other columns go by name."""
        if self._plan:
            return sorted(self.columns.values(), key=lambda column: column.places)
        by_name = {column.name: column for column in self.columns.values()}
        return [by_name[name] for name in in_order(by_name)]

    def _members(
        self, holder: Column, path: Path, structs: pa.Array, owners: Owners, plan: Plan | None
    ) -> None:
        for name, array in arrays.members_of(structs).items():
            field = plan.named(name) if plan else None
            self._cells(holder, path / (field.step if field else Name(name)), array, owners, field)

    def _cells(
        self, holder: Column, path: Path, array: pa.Array, owners: Owners, field: Field | None
    ) -> None:
        if field is None and pa.types.is_struct(array.type) and not arrays.is_mixed(array.type):
            self._members(holder, path, array, owners, None)
            return
        column = self._column(holder, path)
        column.redacted = holder.redacted or bool(field and field.redacted)
        column.is_map = bool(field and field.is_map)
        if column.expected.is_present and array.null_count:
            lacking = owners[as_numpy(pc.indices_nonzero(array.is_null()))]
            self._note_breach(column, "missing", lacking, lacking)
        array, owners = _without_nulls(array, owners)
        column.present.add(owners)
        for part in array.flatten() if arrays.is_mixed(array.type) else [array]:
            if not pa.types.is_null(part.type):
                add = self._lists if arrays.is_list(part.type) else self._values
                add(column, *_without_nulls(part, owners), field)

    def _column(self, holder: Column, path: Path) -> Column:
        if path not in self.columns:
            check_width(len(self.columns) + 1)
            column = self.columns[path] = Column(path, holder, len(self.columns))
            if path in self._baseline:
                column.expected, column.origin = self._expected[path], self._baseline[path].origin
                known = self._baseline[path].occurrences
                column.unseen = {type: Unseen(each) for type, each in known.items()}
        return self.columns[path]

    def _place(self, owner: int) -> str:
        record = f"record {self._read[self._shard] + owner}"
        return f"{record} of {self._shard}" if self._shard else record

    def _note_breach(self, column: Column, name: str, owners: Owners, values: Any) -> None:
        """Counts the `values` that break an invariant, each of which is in one of the `owners`."""
        if len(owners):
            first = column.breaches.get(name) or Breach(0, values[0], self._place(owners[0]))
            column.breaches[name] = first._replace(times=first.times + len(owners))

    def _note_occurrences(self, column: Column, values: pa.Array, owners: Owners) -> None:
        if values.type in column.unseen:
            column.unseen[values.type].add(values, owners)
        elif not self._baseline:
            column.occurrences.setdefault(values.type, Occurrences(values.type)).add(values, owners)

    def _numbers(self, column: Column, numbers: NDArray[Any], owners: Owners) -> None:
        expected, is_finite = column.expected, np.isfinite(numbers)
        breaks = {}
        is_nan = np.isnan(numbers)
        if expected.lacks_nan and expected.lacks_infinity:
            breaks["finite"] = ~is_finite
        elif expected.lacks_nan:
            breaks["nan"] = is_nan
        elif expected.lacks_infinity:
            breaks["infinite"] = np.isinf(numbers)
        if expected.values is not None and not isinstance(expected.values[0], bytes):
            breaks["set"] = ~np.isin(numbers, expected.values) & is_finite
        elif expected.bounds is not None:
            low, high = expected.bounds
            wide = numbers.astype(np.float64)
            breaks["range"] = ((wide < low) | (wide > high)) & is_finite
        for name, is_broken in breaks.items():
            self._note_breach(column, name, owners[is_broken], numbers[is_broken])
        if numbers.dtype.kind in "iu" and len(numbers):
            if not (self._baseline or column.numbers.count) and abs(int(numbers[0])) >= 2**53:
                column.origin = int(numbers[0])
            if column.origin is not None:
                column.offsets.add(_less(numbers, column.origin))
        column.nans += int(is_nan.sum())
        if is_nan.any():
            numbers, owners = numbers[~is_nan], owners[~is_nan]
        column.add_numbers(numbers)
        column.with_numbers += count_records(owners)
        if column.path in self._baseline:
            known, wide = self._baseline[column.path].numbers, numbers.astype(np.float64)
            is_outside = (wide < float(known.low)) | (wide > float(known.high))
            column.with_outliers += count_records(owners[is_outside])
        are_measurements = numbers.dtype.kind == "f" and column.numbers.exact is None
        if self._baseline or not are_measurements:  # Adding zero makes -0.0 into 0.0.
            self._note_occurrences(column, pa.array(numbers.astype(np.float64) + 0.0), owners)

    def _strings(self, column: Column, strings: pa.Array, owners: Owners) -> None:
        column.strings.add(strings)
        starts = pc.binary_slice(strings, 0, LONG_STRING).cast(pa.large_binary())
        self._note_occurrences(column, starts, owners)
        allowed = column.expected.values
        if allowed is not None and isinstance(allowed[0], bytes):
            coded = strings.dictionary_encode()
            distinct = coded.dictionary.to_pylist()
            is_new = np.array([category_of(each) not in allowed for each in distinct], bool)
            codes = as_numpy(coded.indices)
            is_broken = is_new[codes]
            first = [distinct[code] for code in codes[is_broken][:1]]
            self._note_breach(column, "set", owners[is_broken], first)

    def _numerals(self, column: Column, strings: pa.Array, owners: Owners) -> None:
        """A's column keeps the forms that all its strings have. B's is held to the strictest."""
        forms = column.expected.numerals[:1] if self._baseline else column.numerals
        for form in forms:
            others = pc.indices_nonzero(
                pc.invert(pc.match_substring_regex(strings, NUMERALS[form]))
            )
            if not len(others):
                return
            column.numerals = tuple(each for each in column.numerals if each != form)
            if self._baseline:
                first = strings.take(others[:1]).to_pylist()
                self._note_breach(column, "numeral", owners[as_numpy(others)], first)

    def _text(self, column: Column, strings: pa.Array, owners: Owners) -> None:
        if not (column.expected.is_text if self._baseline else column.is_text):
            return
        try:
            strings.cast(pa.large_string())
        except pa.ArrowInvalid:
            column.is_text = False
        else:
            return
        if column.expected.is_text:
            values = strings.to_pylist()
            others = [n for n, x in enumerate(values) if x.decode(errors="ignore").encode() != x]
            self._note_breach(column, "text", owners[others], [values[others[0]]])

    def _lists(self, column: Column, lists: pa.Array, owners: Owners, field: Field | None) -> None:
        lengths = as_numpy(arrays.lengths_of(lists))
        column.lengths.add(lengths)
        by_record = np.bincount(owners, lengths, self._batch_size).astype(np.int64)
        self._lengths[column.path] = by_record + self._lengths.get(column.path, 0)
        if column.expected.length is not None:
            is_other = lengths != column.expected.length
            self._note_breach(column, "length", owners[is_other], lengths[is_other])
        if column.expected.longest is not None:
            is_longer = lengths > column.expected.longest
            self._note_breach(column, "longer", owners[is_longer], lengths[is_longer])
        if column.expected.stride is not None:
            is_odd = lengths % column.expected.stride != 0
            self._note_breach(column, "stride", owners[is_odd], lengths[is_odd])
        if column.expected.lacks_empty_lists:
            self._note_breach(column, "empty list", owners[lengths == 0], [0])
        column.empty += int((lengths == 0).sum())
        inner = arrays.elements_of(lists)
        if pa.types.is_floating(inner.type) or pa.types.is_integer(inner.type):
            self._positions(column, lengths, as_numpy(inner), owners)
        elif field is None and arrays.is_list(inner.type):
            self._steps(column, lengths, inner, owners)
        owners = np.repeat(owners, lengths)
        if field and field.is_map:
            keys, values = inner.flatten()
            self._values(column, keys, owners, field.message.fields[0])
            self._cells(column, column.path / AnyElement(), values, owners, field.message.fields[1])
        elif field is None and (pa.types.is_nested(inner.type) or pa.types.is_null(inner.type)):
            column.values.add(owners)  # These are lists again, such as the steps of a sequence.
            self._cells(column, column.path / AnyElement(), inner, owners, None)
        else:
            self._values(column, inner, owners, field)

    def _steps(
        self, column: Column, lengths: NDArray[Any], steps: pa.Array, owners: Owners
    ) -> None:
        """The numbers of a sequence's steps have positions too, as if they were one list."""
        numbers = arrays.elements_of(steps)
        if pa.types.is_floating(numbers.type) or pa.types.is_integer(numbers.type):
            sizes = as_numpy(arrays.lengths_of(steps).fill_null(0))
            lists = np.repeat(np.arange(len(lengths)), lengths)
            totals = np.bincount(lists, sizes, len(lengths)).astype(np.int64)
            column.longest_sequence = max(column.longest_sequence, int(totals.max(initial=0)))
            self._positions(column, totals, as_numpy(numbers), owners)

    def _positions(
        self, column: Column, lengths: NDArray[Any], numbers: NDArray[Any], owners: Owners
    ) -> None:
        column.positions.add(lengths, numbers)
        if (bounds := column.expected.positions) is None:
            return
        width = len(bounds.lows)
        table = starts_of(lengths, numbers, width)
        is_wild = (table < bounds.lows) | (table > bounds.highs)
        rows, places = np.nonzero(is_wild | (np.isnan(table) & bounds.lack_nan))
        first = [(int(places[0]), float(table[rows[0], places[0]]))] if len(rows) else []
        self._note_breach(column, "position", owners[lengths >= width][rows], first)

    def _values(
        self, column: Column, values: pa.Array, owners: Owners, field: Field | None
    ) -> None:
        if field and field.is_message and field.message.shape == kinds.WRAPPER:
            field, values = field.message.fields[0], arrays.as_structs(values).field(0)
        kind = _kind(field, values.type)
        column.kinds[kind] += len(values)
        if len(owners) and kind not in column.first_places:
            column.first_places[kind] = self._place(owners[0])
        column.values.add(owners)
        if kind in _TIMES.values():
            self._numbers(column, _seconds(values), owners)
        elif field and pa.types.is_struct(values.type):
            if len(values):  # A large schema is mostly unused.
                path = column.path / AnyElement() if field.repeated else column.path
                self._members(column, path, values, owners, field.message)
        elif pa.types.is_floating(values.type) or pa.types.is_integer(values.type):
            self._numbers(column, as_numpy(values), owners)
        elif kind in ("bool", "enum"):
            self._strings(column, values.cast(pa.string()).cast(pa.binary()), owners)
        else:
            sizes = as_numpy(pc.binary_length(values))
            column.sizes.add(sizes)
            if column.expected.size is not None:
                is_other = sizes != column.expected.size
                self._note_breach(column, "size", owners[is_other], sizes[is_other])
            if column.expected.lacks_empty_strings:
                self._note_breach(column, "empty string", owners[sizes == 0], [0])
            strings = values.cast(pa.large_binary())
            self._numerals(column, strings, owners)
            self._text(column, strings, owners)
            if column.lengths.count:
                column.empty_elements += int((sizes == 0).sum())
            else:
                column.empty += int((sizes == 0).sum())
            self._strings(column, strings, owners)
            column.is_opaque = _holds_wire_bytes(column.path, field)


def _without_nulls(array: pa.Array, owners: Owners) -> tuple[pa.Array, Owners]:
    if not array.null_count:
        return array, owners
    return array.drop_null(), owners[as_numpy(pc.indices_nonzero(array.is_valid()))]


def _less(integers: NDArray[Any], origin: int) -> Floats:
    """Each less the origin. Their halves are subtracted apart, so that neither overflows."""
    wide = integers if integers.dtype == np.uint64 else integers.astype(np.int64)
    high, low = (part.astype(np.float64) for part in np.divmod(wide, wide.dtype.type(2**32)))
    differences: Floats = (high - (origin >> 32)) * 2**32 + (low - (origin & 0xFFFF_FFFF))
    return differences


def _kind(field: Field | None, type: pa.DataType) -> str:
    if field is None:
        return "bytes" if type in (pa.binary(), pa.large_binary()) else str(type)
    return _TIMES.get(field.message.shape, "message") if field.is_message else field.type_name


def _holds_wire_bytes(path: Path, field: Field | None) -> bool:
    if field is None:
        return path.steps[-1] == Name(UNKNOWN)
    return field.is_message or field.descriptor.full_name == "google.protobuf.Any.value"


def _seconds(values: pa.Array) -> Floats:
    if arrays.is_time(values.type):
        return as_numpy(values.view(pa.int64())).astype(np.float64) / 1e9
    seconds, nanos = (as_numpy(values.field(index)).astype(np.float64) for index in (0, 1))
    return seconds + nanos / 1e9
