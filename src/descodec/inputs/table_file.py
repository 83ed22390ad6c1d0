"""A Parquet or Arrow file, as a stream of records."""

from collections.abc import Callable, Iterator
from io import BytesIO
from typing import TypeVar

from descodec.codec import Codec
from descodec.convert.arrow import pyarrow as pa
from descodec.convert.arrow.foreign_tables import partition_value, partitions_in
from descodec.convert.arrow.rows import row_encoders
from descodec.convert.arrow.table_files import TableReader
from descodec.display.remarks import remark
from descodec.display.text import printable
from descodec.errors import UnclearTypeError
from descodec.files.opening import OpenFile
from descodec.files.records import OnDamage, RecordStream, attempt
from descodec.inputs.which_type import find_type, only_type
from descodec.schema import Schema

T = TypeVar("T")


class TableFile:
    def __init__(self, file: OpenFile, format: str) -> None:
        self._name = file.name
        self._stream = RecordStream(file.stream, file.name)
        # These formats end with their index, so what cannot seek must be held.
        self._table = TableReader(file.stream if file.size else BytesIO(file.stream.read()), format)

    @property
    def is_own(self) -> bool:
        return self._table.is_own

    def codec(self, schema: Schema | None) -> Codec:
        """The type that descodec noted when it wrote the file."""
        if self._table.type_name is not None:
            return find_type(schema, self._table.type_name)
        if codec := only_type(schema):
            return codec
        raise UnclearTypeError("this table does not name the type of its rows; give it with -t")

    def map(
        self, function: Callable[[bytes], T], codec: Codec, on_damage: OnDamage | None
    ) -> Iterator[T]:
        rows = row_encoders(codec.plan, self._with_partitions(codec))
        return self._stream.map(function, lambda _: map(attempt, rows), on_damage)

    def _with_partitions(self, codec: Codec) -> Iterator[pa.RecordBatch]:
        """Adds the columns that are in the names of its folders. descodec puts none there."""
        partitions, values = {} if self.is_own else partitions_in(self._name), {}
        for name, text in partitions.items():
            if (value := partition_value(codec.plan, name, text)) is not None:
                values[name] = value
            else:
                cause = f"its folder's {printable(name)} is left out, for {codec.name} lacks it"
                remark(f"{printable(self._name)}: {cause}")
        for batch in self._table.batches():
            for name in values.keys() - batch.schema.names:
                batch = batch.append_column(name, pa.repeat(values[name], len(batch)))
            yield batch
