"""One schema for batches whose columns differ, with no value lost or changed on the way to it.

A batch has the plainest types that hold its own values. Where two batches disagree, the wider type
is the one that is nearer to the message: bytes for a string, or a struct of the message's fields.
"""

import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain

import pyarrow as pa

from descodec.convert.arrow.arrays import (
    LIST_NAMES,
    NEAR_MICROSECONDS,
    as_structs,
    elements_of,
    is_list,
    is_time,
    with_elements,
)
from descodec.convert.arrow.buffers import UNKNOWN, check_width
from descodec.convert.arrow.json_text import JSON_TEXT, from_plain
from descodec.errors import UsageError
from descodec.files.locations import blame

_IN_MEMORY = 32 << 20
_JSON_VALUES = {pa.float64(), pa.string(), pa.bool_(), JSON_TEXT}


def table_of(batches: Sequence[pa.RecordBatch]) -> pa.Table:
    schema = common_schema(batch.schema for batch in batches)
    return pa.Table.from_batches([_conform(batch, schema) for batch in batches], schema)


def with_one_schema(
    batches: Iterable[pa.RecordBatch], at_least: pa.Schema | None = None
) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    """The last batch can add a column, so this reads them all. If they are many, to a file."""
    held: list[pa.RecordBatch] = []
    spool, schema, size = None, at_least, 0
    for batch in batches:
        schema = batch.schema if schema is None else common_schema([schema, batch.schema])
        size += batch.get_total_buffer_size()
        if size <= _IN_MEMORY:
            held.append(batch)
        else:
            with blame(tempfile.gettempdir()):
                spool = spool or _Spool()
                spool.write(batch)
    return schema, (_conform(batch, schema) for batch in chain(held, spool or []))


class _Spool:
    """Batches of any schemas, in a temporary file that goes when this does."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._count = 0
        weakref.finalize(self, self._file.close)

    def write(self, batch: pa.RecordBatch) -> None:
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_stream(self._file, batch.schema, options=options) as writer:
            writer.write_batch(batch)
        self._count += 1

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        self._file.seek(0)
        for _ in range(self._count):
            yield from pa.ipc.open_stream(self._file)


def common_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    return pa.schema(reduce(_wider, map(pa.struct, schemas)))


def in_order(names: Iterable[str]) -> list[str]:
    """Sorted, with names such as "@unknown", which are not the data's own, at the end."""
    return sorted(names, key=lambda name: (name.startswith(("#", "@")), name))


def _wider(a: pa.DataType, b: pa.DataType) -> pa.DataType:
    """The plainest type that holds the values of both."""
    if a == b or pa.types.is_null(b):
        return a
    if pa.types.is_null(a):
        return b
    if pa.types.is_map(a) and pa.types.is_map(b):
        return pa.map_(_wider(a.key_type, b.key_type), _wider(a.item_type, b.item_type))
    if is_list(a) and is_list(b) and not {a.value_type, b.value_type} <= LIST_NAMES.keys():
        make = pa.large_list if pa.types.is_large_list(a) else pa.list_
        return make(_wider(a.value_type, b.value_type))
    if {a, b} == {pa.string(), pa.binary()}:
        return pa.binary()
    if NEAR_MICROSECONDS in (a, b) and is_time(a) and is_time(b):
        return b if a == NEAR_MICROSECONDS else a
    if {a, b} <= _JSON_VALUES:
        return JSON_TEXT
    if {a, b} <= LIST_NAMES.keys():
        raise UsageError("a selected value is of several kinds; select the whole feature")
    first, second = ({f.name: f.type for f in as_structs(pa.nulls(0, t)).type} for t in (a, b))
    if not (first and second):  # A table of no records may have no columns.
        return a if first else b
    names = list(first | second)
    check_width(len(names))
    if (first.keys() ^ second.keys()) - {UNKNOWN}:  # These come from the data, not from a type.
        names = in_order(names)
    null = pa.null()
    return pa.struct([(n, _wider(first.get(n, null), second.get(n, null))) for n in names])


def _conform(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """A batch, in a common schema that took account of its own."""
    if batch.schema == schema:
        return batch
    return pa.RecordBatch.from_struct_array(_widened(batch.to_struct_array(), pa.struct(schema)))


def _widened(array: pa.Array, type: pa.DataType) -> pa.Array:
    if array.type == type:
        return array
    if pa.types.is_null(array.type):
        return pa.nulls(len(array), type)
    if pa.types.is_struct(type):
        structs, absent = as_structs(array), pa.nulls(len(array))
        members = {name: structs.field(index) for index, name in enumerate(structs.type.names)}
        children = [_widened(members.get(field.name, absent), field.type) for field in type]
        nulls = array.is_null() if array.null_count else None  # A map's entries must have no mask.
        return pa.StructArray.from_arrays(children, fields=list(type), mask=nulls)
    if is_list(type):
        return with_elements(array, _widened(elements_of(array), type.field(0).type), type)
    return from_plain(array) if type == JSON_TEXT else array.cast(type)
