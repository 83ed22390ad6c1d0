"""A table with a column for each feature, back to Examples or SequenceExamples.

It writes the wire format a column at a time: each array holds a piece of each row's bytes, or null.
"""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from descodec import wire
from descodec.convert.arrow.arrays import LIST_NAMES, as_numpy, bad_value, members_of
from descodec.convert.arrow.buffers import UNKNOWN
from descodec.display.remarks import caveat
from descodec.display.text import printable, spell
from descodec.errors import UsageError
from descodec.reflect import runtime
from descodec.reflect.plan import Plan

SEQUENCES = "##SEQUENCE##"  # TFX's name for the column that holds the feature lists.

_BYTES_LIST, _FLOAT_LIST, _INT64_LIST = 1, 2, 3  # The numbers of a Feature's fields.
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_STRINGS = [pa.string(), pa.large_string(), pa.string_view()]
_BYTES = [pa.binary(), pa.large_binary(), pa.binary_view(), pa.null(), *_STRINGS]
_PIECES = pa.large_binary()
_NOTHING = pa.scalar(b"", _PIECES)


def example_encoders(
    rounded: set[str], plan: Plan, batch: pa.RecordBatch
) -> list[Callable[[], bytes]]:
    """`rounded` has the columns that are known to lose digits. Each is named only once."""
    columns = dict(zip(batch.schema.names, batch.columns, strict=True))
    rests = columns.pop(UNKNOWN, pa.nulls(len(batch))).to_pylist()
    lists = _feature_lists(plan, columns.pop(SEQUENCES)) if SEQUENCES in columns else {}
    for name, array in (columns | lists).items():
        if name not in rounded and _loses_digits(array):
            rounded.add(name)
            caveat(f"the doubles of the column {spell(name)} were rounded to an Example's 32 bits")
    context = _map_holder(1, {name: _features(name, columns[name]) for name in columns}, len(batch))
    sequences = _map_holder(2, {name: _steps(name, lists[name]) for name in lists}, len(batch))
    records = zip(_joined(context, sequences).to_pylist(), rests, strict=True)
    return [partial(_with_rest, plan, data, rest) for data, rest in records]


def _with_rest(plan: Plan, data: bytes, rest: object) -> bytes:
    """Adds what the columns left out. Where the two disagree, the columns have been edited."""
    if rest is None:
        return data
    kept = runtime.wire_bytes(plan, rest)
    result, known, edited = (runtime.parse(plan, each) for each in (kept, kept, data))
    known.DiscardUnknownFields()
    for holder in plan.fields:
        name = holder.message.fields[0].name
        entries, old, new = map(attrgetter(f"{holder.name}.{name}"), (result, known, edited))
        for key in old:
            if key not in new and old[key].ByteSize():
                del entries[key]
        for key in new:
            if key not in old or runtime.serialize(old[key]) != runtime.serialize(new[key]):
                entries[key].CopyFrom(new[key])
    return runtime.serialize(result)


def _feature_lists(plan: Plan, sequences: pa.Array) -> dict[str, pa.Array]:
    if len(plan.fields) == 1:
        raise UsageError(f"{plan.name} has no feature lists for the column {SEQUENCES}")
    type = sequences.type
    if not (pa.types.is_struct(type) and all(isinstance(each.type, _LISTS) for each in type)):
        raise UsageError(f"the column {SEQUENCES} must be a struct of lists")
    return members_of(sequences)


def _map_holder(number: int, values: dict[str, pa.Array], count: int) -> pa.Array:
    """The field that holds a map, with an entry for each of the values that is not null."""
    entries = [pa.repeat(_NOTHING, count)]
    for name, array in values.items():
        key = wire.Writer()
        key.raw_record(1, wire.LEN, name.encode())
        entries.append(_delimited(1, _delimited(2, array, key.finish())).fill_null(_NOTHING))
    return _delimited_unless_empty(number, _joined(*entries))


def _steps(name: str, lists: pa.Array) -> pa.Array:
    """A FeatureList for each row."""
    features = _features(name, lists.flatten()).fill_null(_NOTHING)
    return _joined_by_list(lists, _delimited(1, features))


def _features(name: str, array: pa.Array) -> pa.Array:
    """A Feature for each row. A plain value stands for a list of one."""
    if pa.types.is_null(array.type):
        return array.cast(_PIECES)
    if pa.types.is_struct(array.type) and set(array.type.names) <= set(LIST_NAMES.values()):
        kinds = [_features(name, kind) for kind in array.flatten()]
        features = pc.coalesce(pa.nulls(len(array), _PIECES), *kinds)
        if sum(kind.is_valid().true_count for kind in kinds) > features.is_valid().true_count:
            raise bad_value(name, "a feature has one kind, and this has several")
        return features
    if not isinstance(array.type, _LISTS):
        offsets = np.arange(len(array) + 1)
        array = pa.LargeListArray.from_arrays(offsets, array, mask=array.is_null())
    kind, pieces = _values(name, array.flatten())
    values = _joined_by_list(array, pieces)
    is_packed = kind != _BYTES_LIST
    return _delimited(kind, _delimited_unless_empty(1, values) if is_packed else values)


def _values(name: str, values: pa.Array) -> tuple[int, pa.Array]:
    """The kind of list that holds such values, and the bytes of each in that list."""
    type = values.type
    if values.null_count:
        raise bad_value(name, "a feature's list cannot hold a null")
    if pa.types.is_dictionary(type):
        kind, pieces = _values(name, values.dictionary)
        return kind, pieces.take(values.indices)
    if pa.types.is_integer(type) or pa.types.is_boolean(type):
        if type == pa.uint64() and as_numpy(values).max(initial=0) >= 2**63:
            raise bad_value(name, "a value is out of range for int64")
        return _INT64_LIST, _varints(as_numpy(values.cast(pa.int64())))
    if pa.types.is_floating(type):
        floats = values.cast(pa.float32())
        if type == pa.float64() and pc.is_inf(floats).true_count > pc.is_inf(values).true_count:
            raise bad_value(name, "a value is out of range for float")
        return _FLOAT_LIST, floats.view(pa.binary(4)).cast(_PIECES)
    if type in _BYTES or pa.types.is_fixed_size_binary(type):
        return _BYTES_LIST, _delimited(1, values.cast(_PIECES))
    held = printable(str(type))
    raise UsageError(f"the column {spell(name)} holds {held}; a feature holds numbers or strings")


def _loses_digits(array: pa.Array) -> bool:
    if isinstance(array.type, _LISTS):
        return _loses_digits(array.flatten())
    if pa.types.is_dictionary(array.type):
        return _loses_digits(array.dictionary)
    if pa.types.is_struct(array.type):
        return any(map(_loses_digits, array.flatten()))
    if array.type != pa.float64():
        return False
    doubles = array.drop_null()
    floats = doubles.cast(pa.float32())
    return not np.array_equal(as_numpy(doubles), as_numpy(floats), equal_nan=True)


def _varints(numbers: NDArray[Any]) -> pa.Array:
    unsigned = numbers.astype(np.uint64)
    width = int(unsigned.max(initial=1)).bit_length()
    rests = unsigned[:, None] >> np.arange(0, width, 7, dtype=np.uint64)
    groups = rests.astype(np.uint8) & 0x7F
    groups[rests > 0x7F] |= 0x80
    is_written = rests > 0
    is_written[:, 0] = True
    offsets = np.append(0, is_written.sum(axis=1).cumsum())
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(groups[is_written])]
    return pa.Array.from_buffers(_PIECES, len(numbers), buffers)


def _delimited(number: int, payloads: pa.Array, before: bytes = b"") -> pa.Array:
    """Each payload as the field with this number, which must be below 16."""
    start = pa.scalar(before + bytes([number << 3 | wire.LEN]), _PIECES)
    offsets = np.frombuffer(payloads.buffers()[1], np.int64, len(payloads) + 1, payloads.offset * 8)
    return _joined(start, _varints(np.diff(offsets)), payloads)


def _delimited_unless_empty(number: int, payloads: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(payloads, _NOTHING), payloads, _delimited(number, payloads))


def _joined(*pieces: pa.Array) -> pa.Array:
    """Null where any piece is."""
    return pc.binary_join_element_wise(*pieces, _NOTHING)


def _joined_by_list(lists: pa.Array, pieces: pa.Array) -> pa.Array:
    """There is a piece for each element of `lists.flatten()`."""
    offsets = np.append(0, as_numpy(pc.list_value_length(lists).fill_null(0)).cumsum())
    grouped = pa.LargeListArray.from_arrays(offsets, pieces, mask=lists.is_null())
    return pc.binary_join(grouped, _NOTHING)
