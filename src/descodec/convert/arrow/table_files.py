"""Reading and writing Parquet and Arrow files, a batch at a time."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from descodec.convert.arrow.pandas_index import with_pandas_index
from descodec.convert.arrow.parquet_reader import ParquetReader
from descodec.display.text import printable
from descodec.errors import DecodeError

_TYPE_KEY = b"descodec.type"  # In a schema's metadata: the full name of the rows' message type.
# The folders such as `split=train` that it was written into. Those stand for no column of its own.
_FOLDERS_KEY = b"descodec.folders"
NO_MESSAGES = "(selected paths)"  # In place of a type, where the columns are not its fields.

_ROW_GROUP_BYTES = 32 << 20

# The end of one file and the start of the next. `_ArrowReader` finds that of two streams.
_SEAMS = {"parquet": [b"\0PAR1PAR1\x15"], "arrow": [b"ARROW1ARROW1\0\0", b"ARROW1\xff\xff\xff\xff"]}
_LONGEST_SEAM = 14


def type_name_in(schema: pa.Schema) -> str | None:
    name = (schema.metadata or {}).get(_TYPE_KEY)
    return None if name is None else str(name, errors="replace")


def with_type_name(schema: pa.Schema, name: str | None, folders: Collection[str] = ()) -> pa.Schema:
    if name is None:
        return schema
    noted = {_FOLDERS_KEY: "/".join(folders).encode(errors="replace")} if folders else {}
    return schema.with_metadata({_TYPE_KEY: name, **noted})


class TableReader:
    """A Parquet or Arrow file that can seek."""

    def __init__(self, stream: BinaryIO, format: str) -> None:
        self._stream, self._format = stream, format
        with self._checked():
            self._reader = ParquetReader(stream) if format == "parquet" else _ArrowReader(stream)
            schema = self._reader.schema
            _require_text_names(pa.struct(schema))
        self.writer = self._reader.writer  # The program that wrote it, if the file says.
        self.columns: list[str] = schema.names
        self.type_name = type_name_in(schema)
        metadata = schema.metadata or {}
        self.own_folders = str(metadata.get(_FOLDERS_KEY, b""), errors="replace").split("/")
        self.is_own = metadata.keys() - {_FOLDERS_KEY} == {_TYPE_KEY}  # Whether descodec wrote it.

    def batches(self) -> Iterator[pa.RecordBatch]:
        with self._checked():
            reader = self._reader
            batches = map(_validated, reader.batches())
            yield from with_pandas_index(reader.schema, batches, reader.count_rows)
            if self._is_several():
                raise DecodeError(f"it is several {self._format} files end to end; name them apart")

    def _is_several(self) -> bool:
        """A reader takes such a file for one of them, and says nothing of the others."""
        self._stream.seek(0)
        seam, window = _SEAMS[self._format], b""
        while part := self._stream.read(1 << 20):
            window = window[-_LONGEST_SEAM:] + part
            if any(each in window for each in seam):
                return True
        return False

    @contextmanager
    def _checked(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            cause = printable(str(error).strip())
            raise DecodeError(f"it cannot be read as {self._format}: {cause}") from None


def _validated(batch: pa.RecordBatch) -> pa.RecordBatch:
    batch.validate(full=True)  # Arrow takes a file's offsets on trust.
    return batch


def _require_text_names(type: pa.DataType) -> list[str]:
    """Arrow decodes a name only when it is asked for. Raises UnicodeDecodeError."""
    fields = list(map(type.field, range(type.num_fields)))
    return [name for each in fields for name in [each.name, *_require_text_names(each.type)]]


class _ArrowReader:
    """Arrow's file format, or its stream format."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.writer = ""
        self._is_file = stream.read(6) == b"ARROW1"
        self.schema: pa.Schema = self._open().schema

    def count_rows(self) -> int:
        return sum(map(len, self.batches()))

    def batches(self) -> Iterator[pa.RecordBatch]:
        reader = self._open()
        if self._is_file:
            yield from map(reader.get_batch, range(reader.num_record_batches))
        else:
            yield from reader
            if self._stream.read(1):
                raise DecodeError("more follows the end of its stream; name each stream apart")

    def _open(self) -> pa.ipc.RecordBatchFileReader | pa.ipc.RecordBatchStreamReader:
        self._stream.seek(0)
        return (pa.ipc.open_file if self._is_file else pa.ipc.open_stream)(self._stream)


def write_parquet(stream: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    with pq.ParquetWriter(stream, schema, compression="zstd", write_page_checksum=True) as writer:
        group: list[pa.RecordBatch] = []
        for batch in batches:
            group.append(batch)
            if sum(each.get_total_buffer_size() for each in group) >= _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group.clear()
        if group:
            writer.write_table(pa.Table.from_batches(group))


def write_arrow(
    stream: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch], as_stream: bool = False
) -> None:
    open_writer = pa.ipc.new_stream if as_stream else pa.ipc.new_file
    with open_writer(stream, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
