"""Taking Arrow's arrays apart and putting them together: lists, structs and times."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from descodec.errors import Problem, ValidationError
from descodec.path import Name, Path
from descodec.reflect import kinds

# The fields of a struct whose rows hold lists of different kinds.
LIST_NAMES = {pa.large_binary(): "bytes_list", pa.float32(): "float_list", pa.int64(): "int64_list"}
TIME_TYPES = {kinds.TIMESTAMP: pa.timestamp("ns", "UTC"), kinds.DURATION: pa.duration("ns")}

# Timestamps in microseconds. The zone of the second says that nanoseconds could not hold them all.
NEAR_MICROSECONDS, FAR_MICROSECONDS = pa.timestamp("us", "UTC"), pa.timestamp("us", "+00:00")

_YEAR_1, _YEAR_10000 = -62_135_596_800, 253_402_300_800
_MAX_SECONDS = 2**63 // 10**9 - 1  # About 292 years.
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def is_list(type: pa.DataType) -> bool:
    """A map is a list too, of its entries."""
    return isinstance(type, pa.ListType | pa.LargeListType | pa.MapType)


def elements_of(lists: pa.Array) -> pa.Array:
    """The elements of all the lists, end to end."""
    start, stop = lists.offsets[0].as_py(), lists.offsets[-1].as_py()
    return lists.values[start:stop]


def with_elements(lists: pa.Array, elements: pa.Array, type: pa.DataType = None) -> pa.Array:
    """Lists of the same lengths and nulls, which hold these in place of `elements_of(lists)`."""
    if type is None:
        type = (pa.large_list if pa.types.is_large_list(lists.type) else pa.list_)(elements.type)
    offsets = pc.subtract(lists.offsets, lists.offsets[0])
    buffers = [lists.is_valid().buffers()[1], offsets.buffers()[1]]
    return pa.Array.from_buffers(type, len(lists), buffers, children=[elements])


def lengths_of(lists: pa.Array) -> pa.Array:
    """How many of `elements_of(lists)` each one has."""
    return pc.subtract(lists.offsets[1:], lists.offsets[:-1])


def as_numpy(numbers: pa.Array) -> NDArray[Any]:
    """A view of numbers that have no nulls. `to_numpy` would spend a while importing pandas."""
    return np.from_dlpack(numbers)


def is_time(type: pa.DataType) -> bool:
    return isinstance(type, pa.TimestampType | pa.DurationType)


def joined_times(parts: pa.Array, type: pa.DataType) -> pa.Array:
    """New structs of seconds and nanos as times, or as they are if any would not come back."""
    seconds, nanos = (as_numpy(parts.field(index)) for index in (0, 1))
    if len(parts) and (seconds.min() < -_MAX_SECONDS or seconds.max() > _MAX_SECONDS):
        return parts
    wrong_sign = nanos < 0 if pa.types.is_timestamp(type) else np.sign(seconds) * nanos < 0
    if (wrong_sign | (nanos <= -(10**9)) | (nanos >= 10**9)).any():
        return parts
    counts = pa.py_buffer(seconds * 10**9 + nanos)
    return pa.Array.from_buffers(type, len(parts), [parts.buffers()[0], counts])


def in_microseconds(parts: pa.Array) -> pa.Array:
    """As `joined_times` for Timestamps, in microseconds if none is finer than that."""
    seconds, nanos = (as_numpy(parts.field(index)) for index in (0, 1))
    is_valid = (seconds >= _YEAR_1) & (seconds < _YEAR_10000) & (nanos >= 0) & (nanos < 10**9)
    if not is_valid.all() or (nanos % 1000).any():
        return joined_times(parts, TIME_TYPES[kinds.TIMESTAMP])
    type = FAR_MICROSECONDS if (abs(seconds) > _MAX_SECONDS).any() else NEAR_MICROSECONDS
    counts = pa.py_buffer(seconds * 10**6 + nanos // 1000)
    return pa.Array.from_buffers(type, len(parts), [parts.buffers()[0], counts])


def split_times(times: pa.Array) -> pa.Array:
    """Timestamps or durations of any unit, as structs of seconds and nanos."""
    scale = _PER_SECOND[times.type.unit]
    counts = times.view(pa.int64())
    seconds = pc.divide(counts, scale)  # Towards zero, as in a Duration.
    if pa.types.is_timestamp(times.type):  # Its nanos are never negative.
        is_late = pc.greater(pc.multiply(seconds, scale), counts)
        seconds = pc.subtract(seconds, is_late.cast(pa.int64()))
    rest = pc.subtract(counts, pc.multiply(seconds, scale))
    nanos = pc.multiply(rest, 10**9 // scale).cast(pa.int32())
    return pa.StructArray.from_arrays([seconds, nanos], ["seconds", "nanos"], mask=times.is_null())


def as_structs(messages: pa.Array) -> pa.Array:
    """Messages as structs of their fields, even those that a column holds as one value each."""
    if pa.types.is_struct(messages.type):
        return messages
    if is_time(messages.type):
        return split_times(messages)
    name = LIST_NAMES[messages.type.value_type] if is_list(messages.type) else "value"
    return pa.StructArray.from_arrays([messages], [name], mask=messages.is_null())


def members_of(structs: pa.Array) -> dict[str, pa.Array]:
    """Each is null where its struct is."""
    return dict(zip(structs.type.names, structs.flatten(), strict=True))


def is_mixed(type: pa.DataType) -> bool:
    """Whether this is a struct whose rows hold lists of different kinds, one each."""
    return pa.types.is_struct(type) and all(
        pa.types.is_large_list(field.type) and field.name == LIST_NAMES.get(field.type.value_type)
        for field in type
    )


def bad_value(column: str, cause: str) -> ValidationError:
    return ValidationError([Problem(Path((Name(column),)), cause)])
