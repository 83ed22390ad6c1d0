"""The nanoseconds of the times in a pandas frame's cells.

pyarrow takes a `pandas.Timestamp` in a list, a dict or a column of objects for a plain `datetime`,
and cuts it to microseconds, unless it is told the type.
"""

import sys
from typing import Any

import numpy as np
import pyarrow as pa


def with_nanoseconds(table: pa.Table, source: Any) -> pa.Table:
    """Makes again each column of a table that has lost digits of the frame which it came from."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(source, pandas.DataFrame):
        return table
    for place, (_, cells) in enumerate(source.items()):
        column = table.field(place)
        finer = _in_nanoseconds(column.type)
        if cells.dtype == object and finer != column.type and any(map(_has_nanoseconds, cells)):
            table = table.set_column(place, column.name, pa.array(cells, finer))
    return table


def _in_nanoseconds(type: pa.DataType) -> pa.DataType:
    if pa.types.is_timestamp(type):
        return pa.timestamp("ns", type.tz)
    if pa.types.is_duration(type):
        return pa.duration("ns")
    if pa.types.is_list(type):
        return pa.list_(_in_nanoseconds(type.value_type))
    if pa.types.is_struct(type):
        return pa.struct([field.with_type(_in_nanoseconds(field.type)) for field in type])
    return type


def _has_nanoseconds(cell: object) -> bool:
    if isinstance(cell, dict):
        return any(map(_has_nanoseconds, cell.values()))
    if isinstance(cell, list | tuple | np.ndarray):
        return any(map(_has_nanoseconds, cell))
    return getattr(cell, "nanosecond", 0) > 0 or getattr(cell, "nanoseconds", 0) > 0
