"""A Parquet or Arrow file, as a stream of records."""

from collections.abc import Callable, Iterator
from io import BytesIO
from typing import TypeVar

from descodec.codec import Codec
from descodec.convert.arrow.rows import row_encoders
from descodec.convert.arrow.table_files import NO_MESSAGES, TableReader
from descodec.convert.options import policy
from descodec.errors import UnclearTypeError, UsageError
from descodec.files.opening import OpenFile
from descodec.files.records import OnDamage, RecordStream, attempt
from descodec.inputs.which_type import find_type, only_type
from descodec.schema import Schema

T = TypeVar("T")


class TableFile:
    def __init__(self, file: OpenFile, format: str) -> None:
        self._stream = RecordStream(file.stream, file.name)
        # These formats end with their index, so what cannot seek must be held.
        self._table = TableReader(file.stream if file.size else BytesIO(file.stream.read()), format)
        if self._table.type_name == NO_MESSAGES:
            raise UsageError(
                "its columns are paths that were selected, so its rows are no messages"
            )

    @property
    def is_own(self) -> bool:
        return self._table.is_own

    @property
    def columns(self) -> list[str]:
        return self._table.columns

    @property
    def own_folders(self) -> list[str]:
        """The folders that descodec wrote it into. They took no column out of it."""
        return self._table.own_folders

    @property
    def writer(self) -> str:
        return self._table.writer

    @property
    def width(self) -> int:
        return len(self._table.columns)

    def codec(self, schema: Schema | None) -> Codec:
        """The type that descodec noted when it wrote the file."""
        if self._table.type_name is not None:
            return find_type(schema, self._table.type_name)
        if codec := only_type(schema):
            return codec
        raise UnclearTypeError("this table does not name the type of its rows; give it with -t")

    def map(
        self, function: Callable[[bytes], T], codec: Codec, on_damage: OnDamage | None, unknown: str
    ) -> Iterator[T]:
        rows = row_encoders(codec.plan, self._table.batches(), policy(unknown))
        return self._stream.map(function, lambda _: map(attempt, rows), on_damage)
