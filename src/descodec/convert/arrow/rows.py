"""Arrow's rows back to wire bytes, by way of the encoder that checks dicts."""

import re
import struct
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from descodec.convert import shallow
from descodec.convert.arrow.arrays import (
    TIME_TYPES,
    as_numpy,
    as_structs,
    bad_value,
    elements_of,
    is_list,
    is_time,
    members_of,
)
from descodec.convert.arrow.examples.rows import example_encoders
from descodec.convert.arrow.json_text import from_json_text
from descodec.convert.arrow.pandas_index import with_pandas_index
from descodec.convert.arrow.pandas_times import with_nanoseconds
from descodec.convert.numbers import widened_nan
from descodec.display.text import printable, spell
from descodec.errors import DecodeError, Error, UsageError, ValidationError
from descodec.reflect import kinds, runtime
from descodec.reflect.features import has_features
from descodec.reflect.plan import Field, Plan
from descodec.reflect.rejection import Rejected
from descodec.reflect.validity import NANOS

# How much goes back to messages at once. It is copied several times, or becomes Python objects.
_ROWS_AT_ONCE = 1_024
_BYTES_AT_ONCE = 4 << 20

_TEXTS = (pa.string(), pa.large_string(), pa.string_view())
_INTERVALS = (pa.month_day_nano_interval(), pa.binary(12))
_ROUNDED = (
    "this float is too large to be an exact integer, and may have been rounded; keep the column "
    "as integers, which pandas does beside nulls only in a nullable dtype such as Int64"
)
_NO_UNIT = (
    "an integer does not say its unit; make the column a duration or an interval. If it came from "
    "descodec it counts nanoseconds, so in DuckDB that is to_microseconds({} // 1000)"
)

_ENUM_NUMBER = re.compile(r"-?[0-9]{1,10}")


def records_of(plan: Plan, table: object, unknown: int) -> list[bytes]:
    """The wire bytes of each row of anything that exports an Arrow stream."""
    try:
        whole = with_nanoseconds(pa.RecordBatchReader.from_stream(table).read_all(), table)
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError) as error:
        cause = printable("; ".join(map(str, error.args)))
        raise UsageError(f"this {type(table).__name__} gives no Arrow table: {cause}") from None
    except TypeError as error:
        raise UsageError(f"expected an Arrow table, got {type(table).__name__}") from error
    records: list[bytes] = []
    indexed = with_pandas_index(whole.schema, whole.to_batches(), lambda: len(whole))
    for encode in row_encoders(plan, indexed, unknown):
        try:
            records.append(encode())
        except Error as error:
            error.record = len(records)
            raise
    return records


def row_encoders(
    plan: Plan, batches: Iterable[pa.RecordBatch], unknown: int
) -> Iterator[Callable[[], bytes]]:
    """For each row, a function that makes its wire bytes or says what is wrong with it."""
    encoders = (
        partial(example_encoders, set())
        if has_features(plan)
        else partial(_message_encoders, unknown)
    )

    def isolating(rows: pa.RecordBatch) -> list[Callable[[], bytes]]:
        """Where a value spoils its whole column, only its own row fails."""
        try:
            return encoders(plan, rows)
        except ValidationError:
            if len(rows) == 1:
                return [lambda: encoders(plan, rows)[0]()]
        return isolating(rows[: len(rows) // 2]) + isolating(rows[len(rows) // 2 :])

    for batch in batches:
        names = batch.schema.names
        for name, count in Counter(names).items():
            if count > 1:
                raise UsageError(f"{count} columns are called {spell(name)}")
        for column in filter(_holds_periods, batch.schema):
            cause = "pandas's periods, which are stored as counts; make them timestamps or text"
            raise UsageError(f"the column {spell(column.name)} holds {cause}")
        fitting = len(batch) * _BYTES_AT_ONCE // max(batch.get_total_buffer_size(), 1)
        step = min(max(fitting, 1), _ROWS_AT_ONCE)
        for start in range(0, len(batch), step):
            yield from isolating(batch.slice(start, step))


def _holds_periods(column: pa.Field) -> bool:
    """Until pandas has registered that type, Arrow has only its name, in the metadata."""
    name = (column.metadata or {}).get(b"ARROW:extension:name", b"").decode(errors="replace")
    return bool(getattr(column.type, "extension_name", name) == "pandas.period")


def _message_encoders(unknown: int, plan: Plan, batch: pa.RecordBatch) -> list[Callable[[], bytes]]:
    def encode(level: dict[str, Any]) -> bytes:
        data = shallow.join(plan, level, unknown)
        return runtime.normalize(plan, data)  # upb checks what stayed bytes.

    return [partial(encode, level) for level in _levels(plan, batch.to_struct_array())]


def _levels(plan: Plan, structs: pa.Array) -> list[Any]:
    """A dict for each struct. The encoder is left to refuse a name or a value that is wrong."""
    levels: list[dict[str, Any]] = [{} for _ in range(len(structs))]
    for name, array in zip(structs.type.names, structs.flatten(), strict=True):
        field = plan.named(name)
        if field is not None:
            values = _field(field, array)
        elif name == kinds.UNKNOWN_KEY:
            values = _python_values(array)
        else:  # It is refused or dropped, whatever it holds.
            values = _with_nulls(array, [True] * len(array))
        for level, value in zip(levels, values, strict=True):
            if value is not None:
                level[name] = value
    return _with_nulls(structs, levels)


def _field(field: Field, array: pa.Array) -> list[Any]:
    if field.is_map and pa.types.is_struct(array.type):  # As a column of dicts becomes.
        held = field.message.fields[1]
        members = {name: _values(held, each) for name, each in members_of(array).items()}
        rows = range(len(array))
        return [{k: v[row] for k, v in members.items() if v[row] is not None} for row in rows]
    if not (field.repeated and is_list(array.type)):
        return _values(field, array)
    elements = elements_of(array)
    if field.is_map and (is_list(elements.type) or pa.types.is_null(elements.type)):
        return [_map(field, _pairs(field, each or [])) for each in array.to_pylist()]
    if not (field.is_map and _are_entries(array, elements)):
        return _regrouped(array, _values(field, elements))
    parts = elements.flatten()
    if elements.type.names == ["value", "key"]:
        parts.reverse()
    entries = list(zip(*map(_values, field.message.fields, parts), strict=True))
    return [_map(field, each or []) for each in _regrouped(array, entries)]


def _are_entries(lists: pa.Array, elements: pa.Array) -> bool:
    """Polars has no maps, and gives lists of structs for them."""
    is_struct = pa.types.is_struct(elements.type)
    return pa.types.is_map(lists.type) or (is_struct and {*elements.type.names} == {"key", "value"})


def _pairs(field: Field, entries: list[Any]) -> list[tuple[Any, Any]]:
    """pandas has no maps either, and gives a list of the key and the value for each entry."""
    if not all(entry and len(entry) == 2 for entry in entries):
        raise bad_value(field.name, "expected a map, got a list")
    return list(map(tuple, entries))


def _map(field: Field, entries: list[tuple[Any, Any]]) -> dict[Any, Any]:
    found = dict(entries)
    if len(found) < len(entries):
        raise bad_value(field.name, "this map has a key twice")
    return found


def _regrouped(lists: pa.Array, elements: list[Any]) -> list[list[Any] | None]:
    """Lists of the same lengths and nulls, which hold these in place of `elements_of(lists)`."""
    offsets = as_numpy(lists.offsets)
    bounds = pairwise((offsets - offsets[0]).tolist())
    return _with_nulls(lists, [elements[start:stop] for start, stop in bounds])


def _with_nulls(array: pa.Array, values: list[Any]) -> list[Any]:
    for index in pc.indices_nonzero(array.is_null()).to_pylist():
        values[index] = None
    return values


def _values(field: Field, array: pa.Array) -> list[Any]:
    if isinstance(array, pa.ExtensionArray) and array.type.extension_name == "arrow.json":
        array = array.storage
    if isinstance(array, pa.ExtensionArray) and array.type.extension_name == "arrow.uuid":
        if field.kind == kinds.STRING:
            return [None if each is None else str(each) for each in array.to_pylist()]
        array = array.storage
    if field.is_message and field.message.shape >= kinds.STRUCT and array.type in _TEXTS:
        return [None if text is None else _from_json(field, text) for text in array.to_pylist()]
    if field.is_message and field.message.shape == kinds.DURATION:
        if array.type in _INTERVALS:
            return [_duration(field, interval) for interval in array.to_pylist()]
        if pa.types.is_integer(array.type) and array.null_count < len(array):
            raise bad_value(field.name, _NO_UNIT.format(field.name))
    if field.is_message and _holds_messages(array.type, field.message.shape):
        return _levels(field.message, as_structs(array))
    if field.is_integer and pa.types.is_floating(array.type):
        exact_below = 2.0**53 if array.type == pa.float64() else 2.0**24
        if (pc.max(pc.abs(array.cast(pa.float64()))).as_py() or 0) >= exact_below:
            raise bad_value(field.name, _ROUNDED)
    values = _python_values(array)
    return values if field.enum is None else [_enum(value) for value in values]


def _from_json(field: Field, text: str) -> bytes:
    try:
        return from_json_text(field.message, text)
    except Rejected as found:
        raise found.under(field.step).error() from None
    except DecodeError as error:
        raise bad_value(field.name, error.message) from None


def _duration(field: Field, interval: Any) -> dict[str, int] | None:
    """Arrow's interval is months, days and nanoseconds. Parquet's is bytes, with milliseconds."""
    if interval is None:
        return None
    if isinstance(interval, bytes):
        months, days, milliseconds = struct.unpack("<3I", interval)
        interval = months, days, milliseconds * 10**6
    months, days, nanoseconds = interval
    if months:
        raise bad_value(field.name, "an interval that has months is of no fixed length")
    total = days * 86_400 * NANOS + nanoseconds
    sign, (seconds, nanos) = -1 if total < 0 else 1, divmod(abs(total), NANOS)
    return {"seconds": sign * seconds, "nanos": sign * nanos}


def _holds_messages(type: pa.DataType, shape: int) -> bool:
    if shape == kinds.WRAPPER:
        return not (is_list(type) or is_time(type))
    is_its_time = shape in TIME_TYPES and type.id == TIME_TYPES[shape].id  # In any unit.
    return is_its_time or isinstance(type, pa.StructType)


def _enum(value: object) -> object:
    return int(value) if isinstance(value, str) and _ENUM_NUMBER.fullmatch(value) else value


def _python_values(array: pa.Array) -> list[Any]:
    """As `to_pylist`, but a float32 NaN keeps its bits."""
    try:
        values: list[Any] = array.to_pylist()
    except (OverflowError, ValueError) as error:  # Python's dates have a narrower range.
        raise UsageError(f"a column of {array.type} cannot be read: {error}") from None
    if array.type == pa.float32():
        bits = array.view(pa.int32())
        for index in pc.indices_nonzero(pc.is_nan(array)).to_pylist():
            values[index] = widened_nan(bits[index].as_py())
    return values
