"""Reading Parquet in batches of bounded size, with every time exact."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from descodec.convert.arrow.arrays import elements_of, is_list, split_times, with_elements

_MOST_ROWS = 1_024
_BATCH_BYTES = 16 << 20
_SMALL_DICTIONARY = 1 << 14  # Its longest value in each of the rows still makes a small batch.


class ParquetReader:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._file = self._open(coerce_int96_timestamp_unit="us")
        self.schema: pa.Schema = self._file.schema_arrow
        self.writer: str = self._file.metadata.created_by or ""

    def count_rows(self) -> int:
        return int(self._file.metadata.num_rows)

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Reads a group at a time, or pyarrow's memory would grow with the file.

        Spark's INT96 has nanoseconds over thousands of years, which no unit of Arrow's holds. So
        it is read twice: in microseconds for the date, and in nanoseconds for the last digits.
        """
        has_int96 = any(column.physical_type == "INT96" for column in self._file.schema)
        in_nanoseconds = self._open() if has_int96 else None
        for group in range(self._file.num_row_groups):
            rows = self._rows_at_once(group)
            batches = self._counted(
                group, self._file.iter_batches(rows, [group], use_threads=False)
            )
            if in_nanoseconds is None:
                yield from batches
                continue
            finer = in_nanoseconds.iter_batches(rows, [group], use_threads=False)
            for coarse, fine in zip(batches, finer, strict=True):
                columns = list(map(_exact_times, coarse.columns, fine.columns))
                yield pa.record_batch(columns, coarse.schema.names)

    def _counted(self, group: int, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """No checksum covers a page's header, and pyarrow passes over a page of an unknown kind."""
        count, stated = 0, self._file.metadata.row_group(group).num_rows
        for batch in batches:
            count += len(batch)
            yield batch
        if count != stated:
            raise pa.ArrowInvalid(f"row group {group} gave {count:,} of its {stated:,} rows")

    def _open(self, **options: object) -> pq.ParquetFile:
        return pq.ParquetFile(
            self._stream, pre_buffer=False, page_checksum_verification=True, **options
        )

    def _rows_at_once(self, group: int) -> int:
        """A dictionary stores a long value once, however many rows it is repeated in."""
        metadata = self._file.metadata.row_group(group)
        size = 0
        for column in map(metadata.column, range(metadata.num_columns)):
            size += column.total_uncompressed_size + 8 * column.num_values
            has_strings = column.has_dictionary_page and column.physical_type == "BYTE_ARRAY"
            if has_strings and column.total_uncompressed_size > _SMALL_DICTIONARY:
                first = self._as_dictionaries.iter_batches(1, [group], [column.path_in_schema])
                for batch in islice(first, 1):
                    size += column.num_values * _longest_value(batch.to_struct_array())
        return int(min(max(metadata.num_rows * _BATCH_BYTES // max(size, 1), 1), _MOST_ROWS))

    @cached_property
    def _as_dictionaries(self) -> pq.ParquetFile:
        return self._open(read_dictionary=[column.path for column in self._file.schema])


def _longest_value(array: pa.Array) -> int:
    """The longest in any dictionary that an array holds."""
    if pa.types.is_dictionary(array.type):
        return int(pc.max(pc.binary_length(array.dictionary)).as_py() or 0)
    if pa.types.is_struct(array.type):
        return max(map(_longest_value, array.flatten()), default=0)
    return _longest_value(array.values) if is_list(array.type) else 0


def _exact_times(coarse: pa.Array, fine: pa.Array) -> pa.Array:
    """Joins times in microseconds with the same in nanoseconds, which may have wrapped around."""
    if coarse.type == fine.type:
        return coarse
    if is_list(coarse.type):
        return with_elements(coarse, _exact_times(elements_of(coarse), elements_of(fine)))
    if pa.types.is_struct(coarse.type):
        members = list(map(_exact_times, coarse.flatten(), fine.flatten()))
        return pa.StructArray.from_arrays(members, coarse.type.names, mask=coarse.is_null())
    # This arithmetic wraps around in just the same way.
    extra = pc.subtract(fine.view(pa.int64()), pc.multiply(coarse.view(pa.int64()), 1000))
    if not pc.any(pc.not_equal(extra, 0)).as_py():
        return coarse
    seconds, nanos = split_times(coarse).flatten()
    parts = [seconds, pc.add(nanos, extra)]
    return pa.StructArray.from_arrays(parts, ["seconds", "nanos"], mask=coarse.is_null())
