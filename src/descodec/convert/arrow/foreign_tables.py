"""What other tools keep outside a table's columns: pandas in its metadata, and Hive in its path."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from descodec.display.text import spell
from descodec.errors import DecodeError
from descodec.reflect import kinds
from descodec.reflect.features import has_features
from descodec.reflect.plan import Field, Plan

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def with_pandas_index(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], count_rows: Callable[[], int]
) -> Iterator[pa.RecordBatch]:
    """An index that has a name is a column, and one that has none is left out."""
    if b"pandas" not in (schema.metadata or {}):
        yield from batches
        return
    unnamed = [name for name in schema.names if name.startswith("__index_level_")]
    name, index = _named_range(schema)
    # The metadata outlives a filter, and then no longer says which row had which number.
    has_range = name is not None and name not in schema.names and len(index) == count_rows()
    for batch in batches:
        batch = batch.drop_columns(unnamed)
        if has_range:
            part, index = index[: len(batch)], index[len(batch) :]
            batch = batch.append_column(name, pa.array(np.arange(part.start, part.stop, part.step)))
        yield batch


def _named_range(schema: pa.Schema) -> tuple[str | None, range]:
    """pandas stores an index such as 5, 6, 7 as its start, its stop and its step."""
    with suppress(ValueError, LookupError, TypeError):
        (index,) = json.loads(schema.metadata[b"pandas"])["index_columns"]
        if isinstance(index["name"], str):
            return index["name"], range(index["start"], index["stop"], index["step"])
    return None, range(0)


def partitions_in(path: str) -> dict[str, str | None]:
    """The values that the folders just above a file give to its rows, as in `state=OPEN/a`."""
    values: dict[str, str | None] = {}
    for folder in reversed(re.split(r"[/\\]", path)[:-1]):
        name, equals, value = folder.partition("=")
        if not (name and equals):
            break
        values.setdefault(unquote(name), None if value == _HIVE_NULL else unquote(value))
    return values


def partition_value(plan: Plan, name: str, text: str | None) -> pa.Scalar | None:
    """A folder's text as a value for the column of that name. None if there is no such field."""
    if has_features(plan):
        is_integer = text is not None and re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text)
        return pa.scalar(text).cast(pa.int64()) if is_integer else pa.scalar(text)
    field = plan.named(name)
    if field is None:
        return None
    for type in _types_for(field):
        with suppress(pa.ArrowInvalid):
            return pa.scalar(text, pa.string()).cast(type)
    raise DecodeError(
        f"its folder gives {name} the value {spell(str(text))}, which that cannot hold"
    )


def _types_for(field: Field) -> list[pa.DataType]:
    if field.is_message and field.message.shape == kinds.WRAPPER:
        return _types_for(field.message.fields[0])
    if field.is_message and field.message.shape == kinds.TIMESTAMP:
        return [pa.timestamp("us", "UTC"), pa.timestamp("us")]
    if field.kind in (kinds.FLOAT, kinds.DOUBLE):
        return [pa.float64()]
    if field.is_integer and field.enum is None:
        return [pa.int64(), pa.uint64()]
    return [{kinds.BOOL: pa.bool_(), kinds.BYTES: pa.binary()}.get(field.kind, pa.string())]
