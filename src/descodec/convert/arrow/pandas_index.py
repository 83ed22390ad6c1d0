"""The index of a pandas frame, which is a column of its table or only a note in the metadata."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa

from descodec.display.remarks import caveat
from descodec.display.text import printable


def with_pandas_index(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], count_rows: Callable[[], int]
) -> Iterator[pa.RecordBatch]:
    """An index that has a name is a column, and one that has none is left out."""
    if b"pandas" not in (schema.metadata or {}):
        yield from batches
        return
    unnamed = [name for name in schema.names if name.startswith("__index_level_")]
    if not all(pa.types.is_integer(schema.field(name).type) for name in unnamed):
        caveat("not read: the labels of pandas's index, which has no name")
    name, index = _named_range(schema)
    # The metadata outlives a filter, and then no longer says which row had which number.
    is_noted = name is not None and name not in schema.names
    has_range = is_noted and len(index) == count_rows()
    if is_noted and not has_range:
        caveat(f"not read: the index {printable(str(name))}, which pandas noted for other rows")
    elif name is not None and not is_noted:
        caveat(f"not read: the index {printable(name)}, for a column has its name")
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
