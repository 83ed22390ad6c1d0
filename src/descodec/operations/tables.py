"""Inputs as tables: in memory, as a stream of batches, or in a file."""

import functools
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePath
from typing import Any, BinaryIO, TypeVar

from descodec.convert.arrow import pyarrow as pa
from descodec.convert.arrow.columns import PLAIN_TABLE, TableStyle
from descodec.convert.arrow.csv import write_csv
from descodec.convert.arrow.table_files import (
    NO_MESSAGES,
    type_name_in,
    with_type_name,
    write_arrow,
    write_parquet,
)
from descodec.convert.arrow.tabulator import Tabulator
from descodec.convert.arrow.widening import common_schema, table_of, with_one_schema
from descodec.convert.options import UnknownPolicy
from descodec.display.remarks import remark
from descodec.display.text import printable
from descodec.display.words import counted
from descodec.errors import Error
from descodec.families.family import Rows
from descodec.files.locations import STANDARD, FileLike, blame, display_name, partitions_of
from descodec.files.records import OnDamage
from descodec.inputs.reading import Input, open_input
from descodec.operations.querying import (
    answering,
    passing,
    query_for,
    require_matches,
    rows_of,
    until_confirmed,
)
from descodec.query.binding import Root
from descodec.query.columns import tabulator_for
from descodec.query.records import Conditions, Query, Selection, listed, paths_in
from descodec.schema import CodecLike

T = TypeVar("T")


def read_table(
    path: FileLike,
    codec: CodecLike | str | None = None,
    select: Selection = None,
    where: Conditions = None,
    *,
    format: str | None = None,
) -> pa.Table:
    """Reads a stream or a dataset as a table, with a row for each record that meets `where`.

    `select` has the paths that are to be its columns.
    """
    with open_input(path, None, codec, format) as source:
        batches, _ = table_for(source, listed(select), listed(where))
        return table_of(list(batches))


def read_batches(
    path: FileLike,
    codec: CodecLike | str | None = None,
    select: Selection = None,
    where: Conditions = None,
    *,
    format: str | None = None,
) -> pa.RecordBatchReader:
    """As `read_table`, in bounded memory.

    The last record can add a column, so all are read before this returns. The batches wait in a
    temporary file.
    """
    with open_input(path, None, codec, format) as source:
        batches, _ = table_for(source, listed(select), listed(where))
        return pa.RecordBatchReader.from_batches(*with_one_schema(batches))


def table_for(
    source: Input,
    select: Selection,
    where: Conditions,
    limit: int | None = None,
    on_damage: OnDamage | None = None,
    style: TableStyle = PLAIN_TABLE,
    **reading: Any,
) -> tuple[Iterator[pa.RecordBatch], str | None]:
    """A row for each record, and their type's name, unless the input's family has better rows."""
    if source.is_stream and source.is_empty and source.declared is None:
        return iter([pa.record_batch({})]), None
    if rows := rows_of(source, select, where, on_damage):
        return _row_batches(source, rows, select, where, limit), None
    batches = batches_of(source, select, where, limit, on_damage, style, **reading)
    # A column such as `items.sku` is no field, so with it the rows are no longer messages.
    are_messages = all(len(path.steps) == 1 for path in paths_in(select))
    return batches, source.codec.name if are_messages else NO_MESSAGES


def _row_batches(
    source: Input, rows: Rows, select: Selection, where: Conditions, limit: int | None
) -> Iterator[pa.RecordBatch]:
    root = Root(rows.plan)
    query = Query(root, select, where)
    results = map(answering(query, bytes, projects=False), rows.records)
    with blame(source.name):
        yield from tabulator_for(root, select).batches(passing(source, query, results, limit))
    if left_out := rows.left_out():
        remark(f"{printable(source.name)}: {left_out}")


def batches_of(
    source: Input,
    select: Selection = None,
    where: Conditions = None,
    limit: int | None = None,
    on_damage: OnDamage | None = None,
    style: TableStyle = PLAIN_TABLE,
    *,
    unknown: UnknownPolicy = "keep",
    partial: bool = False,
) -> Iterator[pa.RecordBatch]:
    """Yields at least one batch. Their schemas may differ."""
    codec = source.codec
    tabulator = tabulator_for(source.family.root(codec.plan), select, style)
    reading = {"unknown": unknown, "partial": partial}
    query = query_for(source, select, where)
    with blame(source.name):
        checks_unknown = unknown in ("drop", "error")
        if where or on_damage or limit is not None or checks_unknown or source.is_empty:
            # Each record is checked as it is read, while its place is known.
            check = functools.partial(codec.encode, unknown=unknown, partial=True)
            results = source.map(answering(query, check, projects=False), on_damage, **reading)
            yield from tabulator.batches(passing(source, query, results, limit))
        else:
            yield from _shard_batches(tabulator, query, source, reading)


def _shard_batches(
    tabulator: Tabulator, query: Query, source: Input, reading: dict[str, Any]
) -> Iterator[pa.RecordBatch]:
    """The quick way, in which no function of Python's is called for a record."""
    for shard in source.files():
        try:
            records = shard.map_file(bytes, None, reading)
            yield from tabulator.batches(chain(until_confirmed(query, records), records))
        except Error as error:
            if error.file is None:  # The batch found it, so its offset is from the record's start.
                error.file = shard.file.name
                if shard.reading.is_stream:
                    error.offset = None
                else:
                    error.record = None
            raise
    require_matches(source, query)


def write_table(
    batches: Iterable[pa.RecordBatch],
    stream: BinaryIO,
    location: str,
    format: str,
    type_name: str | None = None,
    at_least: pa.Schema | None = None,
    terminal: bool = False,
) -> pa.Schema:
    """Writes one or more batches as "parquet", "arrow" or "csv", in a schema that holds them all.

    `type_name` is the rows' message type, by which they are read back. `at_least` is a schema to
    widen to. With `terminal`, CSV has escapes for what a terminal could act on.
    """
    schema, batches = with_one_schema(batches, at_least)
    type_name = type_name if at_least is None else type_name_in(at_least)
    schema = with_type_name(schema, type_name, partitions_of(location))
    if format == "parquet":
        write_parquet(stream, schema, batches)
    elif format == "arrow":
        write_arrow(stream, schema, batches, as_stream=".arrows" in PurePath(location).suffixes)
    elif count := write_csv(stream, schema, batches, terminal):
        place = "" if location == STANDARD else f"{printable(display_name(location))}: "
        reason = "that a spreadsheet could run as a formula"
        remark(f"{place}put an apostrophe before {counted(count, 'cell')} {reason}")
    return schema


def common_schemas(schemas: dict[T, pa.Schema]) -> dict[T, pa.Schema]:
    """For each table that is narrower than others of its type, the schema that they all fit."""
    types = {key: type_name_in(schema) for key, schema in schemas.items()}
    named = set(filter(None, types.values()))
    if len(named) == 1:  # An empty shard tells no type, and takes that of the others.
        types |= {key: min(named) for key, schema in schemas.items() if not schema.names}
    common = {
        name: with_type_name(
            common_schema(schemas[key] for key in types if types[key] == name), name
        )
        for name in set(types.values())
    }
    return {key: common[name] for key, name in types.items() if common[name] != schemas[key]}
