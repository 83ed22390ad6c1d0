"""Opening what a user named: a file, a dataset of many, or a model."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

from google.protobuf.descriptor import Descriptor

from descodec import families
from descodec.codec import Codec
from descodec.display.remarks import caveat, remark
from descodec.display.text import printable
from descodec.errors import DecodeError, UsageError
from descodec.families.family import Contents, Family, Found
from descodec.files.format import Format
from descodec.files.formats import named_format, readable_formats, telling_format, uncompressed_name
from descodec.files.framings.plain import BINARY, TEXT
from descodec.files.locations import (
    FileLike,
    blame,
    display_name,
    file_name,
    location_of,
    partitions_of,
)
from descodec.files.opening import OpenFile, open_file
from descodec.files.records import OnDamage, is_message
from descodec.files.writing import protect
from descodec.inputs import which_type
from descodec.inputs.candidates import Reading, is_kind_of
from descodec.inputs.evidence import encoder, has_undeclared_field
from descodec.inputs.locating import locate
from descodec.inputs.which_format import choose_reading
from descodec.reflect import runtime
from descodec.reflect.features import has_features
from descodec.reflect.hints import DynamicMessage
from descodec.schema import CodecLike, Schema

if TYPE_CHECKING:
    from descodec.inputs.table_file import TableFile

T = TypeVar("T")

_RECHECKS = 20
_PART_NAME = r"part-|data_\d|[0-9a-f]{8}(-[0-9a-f]{4}){3}-"  # As Spark and DuckDB name files.


class Input:
    """One open argument: a message, a stream, a dataset or a checkpoint. See `open_input`.

    Its methods put the name of the file or the shard on their failures. It can be read once.
    """

    def __init__(
        self,
        found: Found,
        file: OpenFile | None,
        formats: Sequence[Format],
        schema: Schema | None,
        declared: Codec | None,
        family: Family | None = None,
        shards: Sequence[str] = (),
    ) -> None:
        self.found = found
        self.location = found.path
        self.name = display_name(found.path)
        self.shards = shards  # The files of a dataset. Anything else has none.
        self.current = found.path  # The file that the latest record came from.
        self.schema = schema  # None stands for those that are bundled.
        self.declared = declared  # The type that the caller gave, not yet held against the bytes.
        self.is_expectation = False  # Whether a `false` or a `[]` in its text is a statement.
        self.merges = bool(formats)  # Whether binary messages end to end may be taken as one.
        self.is_one_of_many = False  # Whether other inputs may have the keys that a query names.
        self.watcher: Callable[[bytes], object] | None = None  # It sees each record that is read.
        self._file = file
        self._formats = formats  # Those that the caller gave.
        self._family = family
        self._codec: Codec | None = None

    @property
    def file(self) -> OpenFile:
        """Of a dataset, this is the first shard that holds anything, which tells its type."""
        if self._file is None:
            message = "this is a checkpoint, which holds tensors and not messages"
            raise UsageError(message, file=self.name)
        return self._file

    @cached_property
    def reading(self) -> Reading:
        with blame(self.file.name):
            return choose_reading(
                self.file,
                self._formats,
                lambda each: self.declared or which_type.likeliest(each, self.schema),
            )

    @property
    def format(self) -> str:
        """As `--from` takes it, unless it has no messages."""
        return self.reading.name if self._file else self.found.kind

    @property
    def is_stream(self) -> bool:
        return self._file is not None and (bool(self.shards) or self.reading.is_stream)

    @property
    def is_empty(self) -> bool:
        return not self.file.head

    @property
    def is_binary(self) -> bool:
        """Whether the payloads are wire bytes as they stand, so that reading them needs no type."""
        return self._file is not None and self.reading.syntax == "binary"

    @property
    def has_checksums(self) -> bool:
        return self.reading.formats[-1].has_checksums

    @property
    def local_path(self) -> str | None:
        """The path of its one file, if that is a plain file on disk."""
        return self.location if self._file and self._file.size and not self.shards else None

    @property
    def can_be_reopened(self) -> bool:
        return all(map(os.path.isfile, self.shards or [self.location]))

    @property
    def family(self) -> Family:
        """That of its type, unless its path has told already."""
        return self._family or families.family_of(self.codec.name)

    @cached_property
    def contents(self) -> Contents:
        """What its family knows it to hold."""
        return self.family.contents(self)

    @property
    def codec(self) -> Codec:
        """The type of the message or of each record. Raises UnclearTypeError or WrongTypeError."""
        if self._codec is None:
            with blame(self.file.name):
                if self.reading.syntax == "table":
                    self._codec = self.declared or self._table.codec(self.schema)
                else:
                    self._codec = which_type.settle(
                        self.reading, self.schema, self.declared, self.merges
                    )
        return self._codec

    def hold_to(self, codec: Codec) -> Codec:
        """Gives it a type, and raises WrongTypeError if its bytes contradict that."""
        self.declared = codec
        return self.codec

    def data(self, **options: Any) -> bytes:
        """The message's wire bytes. `options` (`unknown`, `partial`) apply to JSON and text."""
        with blame(self.name):
            if self.shards:
                raise UsageError("this is a dataset, which is a stream of records, not one message")
            if self.reading.is_stream:
                raise UsageError(f"this is a stream of records ({self.format}), not one message")
            return self._message(options)

    def records(self, on_damage: OnDamage | None = None, **options: Any) -> Iterator[bytes]:
        """The wire bytes of each record. One message counts as a stream of one.

        A failure comes after the records before it. Given `on_damage`, it goes there instead.
        """
        return self.map(bytes, on_damage, **options)

    def map(
        self, function: Callable[[bytes], T], on_damage: OnDamage | None = None, **options: Any
    ) -> Iterator[T]:
        """Applies `function` to each of `records`. Its failures are that record's damage."""
        if self.watcher:
            function = partial(_watched, self.watcher, function)
        files = self.files() if self.shards else [self]
        return chain.from_iterable(each.map_file(function, on_damage, options) for each in files)

    def files(self) -> Iterator["Input"]:
        """Opens in turn each shard that holds a record. All must have the first one's type."""
        locations = self.shards or [self.file.location]
        opened = locations.index(self.file.location)
        for number, location in enumerate(locations):
            if number == opened:
                self.current = location
                if not self.is_empty or self._is_empty_message(self):
                    yield self
                continue
            with open_file(location) as file:
                _refuse_unwritten(file)
                known = self._codec or self.declared  # Binary records can do without a type.
                shard = Input(Found(location), file, self._formats, self.schema, known)
                shard.is_expectation = self.is_expectation
                if shard.is_empty:
                    self._allow_empty(location)
                    if self._is_empty_message(shard):
                        remark(f"{printable(shard.name)}: it is empty, so it sets no field")
                        self.current = location
                        yield shard
                    continue
                if shard.reading.is_plain_binary and self.reading.is_stream:
                    message = "this is not a stream of records, as the shards before it are"
                    raise DecodeError(message, file=shard.name)
                if shard.format == "tfrecord" and file.compression != self.file.compression:
                    caveat(
                        "its shards are not all compressed alike, as TensorFlow needs", self.name
                    )
                if known or not shard.is_binary:
                    shard.hold_to(self.codec)
                self.current = location
                yield shard

    def map_file(
        self, function: Callable[[bytes], T], on_damage: OnDamage | None, options: dict[str, Any]
    ) -> Iterator[T]:
        """As `map`, for `file` alone."""
        reading = self.reading
        if reading.is_stream and self.is_empty:
            return
        with blame(self.file.name):
            if not file_name(self.file.location).endswith(".pb"):  # People give it to any format.
                self.say_if_misnamed()
            function = self._with_partitions(function)
            if reading.syntax == "table":
                unknown = options.get("unknown", "keep")
                yield from self._table.map(function, self.codec, on_damage, unknown)
            elif not reading.is_stream:
                payload = self._message(options)
                result = function(payload)
                # Binary is what is left when nothing fits, and `function` need not have parsed it.
                if self.is_binary and not is_message(payload):
                    which_type.check_syntax("binary", payload)
                yield result
            elif not self.is_binary:
                encode = self._encoder(options)
                yield from reading.map(lambda text: function(encode(text)), on_damage, self._type)
            elif self._codec and not self.declared and not reading.whole:
                yield from reading.map(self._rechecking(function), on_damage, self._type)
            else:
                yield from reading.map(function, on_damage, self._type)

    def say_if_misnamed(self) -> None:
        """descodec goes by what a file holds, but the program that loads it will go by its name."""
        if self._formats or self.is_empty:
            return
        location = self.file.location
        name, named = printable(file_name(location)), telling_format(location)
        if named and not is_kind_of(self.reading.outer, named):
            caveat(f"{name} holds {self.format}, not {named.name}")
        if uncompressed_name(location) != file_name(location) and not self.file.compression:
            caveat(f"{name} is not compressed")

    def _with_partitions(self, function: Callable[[bytes], T]) -> Callable[[bytes], T]:
        """Gives the records of a partitioned table, or of such JSON, the fields of its folders."""
        path, syntax = self.file.name, self.reading.syntax
        codec = (self._codec or self.declared) if self.is_binary else self.codec
        if codec is None or not partitions_of(path, nearest=False):
            return function
        from descodec.inputs.partitions import partition_fields

        if syntax == "table":
            taken = self._table.columns + self._table.own_folders
            first = partition_fields(path, codec, taken, applies=True, writer=self._table.writer)
        else:
            is_part = syntax == "json" and re.match(_PART_NAME, file_name(path)) is not None
            # Any name could be a feature's, so Examples in JSON take none from a folder.
            first = partition_fields(path, codec, (), is_part and not has_features(codec.plan))
            if first:
                names = ", ".join(codec.to_dict(first))
                caveat(f"taken from a folder's name: {printable(names)}", printable(path))
        if not first:
            return function
        return lambda data: function(runtime.normalize(codec.plan, first + data))

    @property
    def is_own_table(self) -> bool:
        """Whether it is a table just as descodec would write its records."""
        plan = self.codec.plan
        has_all_fields = has_features(plan) or self._table.width >= len(plan.fields)
        return self._table.is_own and has_all_fields

    def _is_empty_message(self, shard: "Input") -> bool:
        """Among files of one message each, one of no bytes is a message too."""
        if not self.shards or (self.is_empty and not self.declared):
            return False
        is_one_each = self.reading.label in ("binary", "text")
        return is_one_each and telling_format(shard.location) in (BINARY, TEXT)

    def _allow_empty(self, shard: str) -> None:
        if self.reading.syntax == "table":
            raise DecodeError(f"it is empty, as no {self.format} file is", file=display_name(shard))

    @property
    def _type(self) -> Descriptor | None:
        """That of its messages, if it is known by now."""
        codec = self._codec or self.declared
        return codec.descriptor if codec else None

    def _message(self, options: dict[str, Any]) -> bytes:
        encode = bytes if self.is_binary else self._encoder(options)
        return encode(self.reading.message_of(self._type))

    @cached_property
    def _table(self) -> "TableFile":
        from descodec.inputs.table_file import TableFile  # It needs pyarrow.

        return TableFile(self.file, self.format)

    def _encoder(self, options: dict[str, Any]) -> Callable[[bytes], bytes]:
        if self.is_expectation:
            from descodec.convert.expectations import encode_expectation

            return partial(encode_expectation, self.codec.plan, self.reading.syntax)
        return partial(encoder(self.codec, self.reading.syntax), **options)

    def _rechecking(self, function: Callable[[bytes], T]) -> Callable[[bytes], T]:
        """The type was told from the first records, and a later one may show it to be wrong."""
        codec, rechecks = self.codec, 0

        def recheck(record: bytes) -> T:
            nonlocal rechecks
            if rechecks < _RECHECKS and has_undeclared_field(codec.plan, record):
                which_type.TypeFinder(self.schema, "binary", [record]).confirm(codec)
                rechecks += 1
            return function(record)

        return recheck


def _watched(watcher: Callable[[bytes], object], function: Callable[[bytes], T], data: bytes) -> T:
    result = function(data)
    watcher(data)
    return result


@contextmanager
def open_input(
    source: FileLike | list[str],
    schema: Schema | None = None,
    type: CodecLike | str | None = None,
    format: str | None = None,
    *,
    follow_state: bool = True,
    live: bool = False,
) -> Iterator[Input]:
    """Opens a path, a URL, "-", an open file, or a list of paths as one dataset.

    What is left as None comes from the file, and the schema is then any that is bundled.

    TensorFlow's `checkpoint` state file stands for its checkpoint. Given a type, a format or
    `follow_state=False`, it is the text message that it holds.

    With `live`, a pipe of records whose format is given is not waited for to fill a sample.
    """
    if not isinstance(schema, Schema | None):
        raise UsageError("expected a Schema, as `load` gives, or None")
    formats = () if format is None else readable_formats(format)
    codec = None if type is None else which_type.find_type(schema, type)
    if isinstance(source, str | os.PathLike | list):
        names = source if isinstance(source, list) else os.fspath(source)
        found, family, shards = locate(names, as_message=bool(type or format or not follow_state))
        source = found.path
    else:
        found, family, shards = Found(location_of(source)), None, []
    protect(*shards or [found.path], *() if schema is None else schema.origins)
    live = live and not shards and any(each.holds_many or each.framing for each in formats)
    with ExitStack() as stack:
        file = _first_file(shards or [source], live, stack) if found.has_messages else None
        if file and not file.head:
            remark(f"{printable(display_name(found.path))}: it is empty")
        yield Input(found, file, formats, schema, codec, family, shards)


def _first_file(sources: Sequence[FileLike], live: bool, stack: ExitStack) -> OpenFile:
    """Opens the first that holds anything, or else the last."""
    for source in sources:
        stack.close()
        file = stack.enter_context(open_file(source, live=live))
        _refuse_unwritten(file)
        if file.head:
            break
    return file


def _refuse_unwritten(file: OpenFile) -> None:
    """Even with no records, a table or a compressed file has a header. Its writer was cut off."""
    if file.head or file.compression:
        return
    named = named_format(file.location)
    if named and named.has_index:
        raise DecodeError(f"it is empty, as no {named.name} file is", file=file.name)
    if uncompressed_name(file.location) != file_name(file.location):
        raise DecodeError("it is empty, as no compressed file is", file=file.name)


def read(
    path: FileLike, codec: CodecLike | str | None = None, *, format: str | None = None
) -> DynamicMessage:
    """Reads one message, in any format, from a path or an open binary file.

    `codec` may name a type of a bundled schema, such as TensorFlow's.
    """
    with open_input(path, None, codec, format, follow_state=False) as source, blame(source.name):
        data = source.data()
        message: DynamicMessage = source.codec.decode(data)
    return message


def read_records(
    path: FileLike,
    codec: CodecLike | str | None = None,
    *,
    format: str | None = None,
    on_damage: OnDamage | None = None,
) -> Iterator[bytes]:
    """Yields the wire bytes of each record of a stream, or of a dataset's shards in turn.

    Only JSON and YAML need a type. Damage raises an Error after the good records before it; given
    `on_damage`, the error goes there and reading goes on.
    """
    with open_input(path, None, codec, format, live=True) as source:
        # A stream of one can look just like a message, as one line of JSON Lines does.
        if source.is_stream or source.format not in ("binary", "text"):
            yield from source.records(on_damage)
        elif not source.is_empty:
            message = "this does not look like a stream of records; if it is one, give its format"
            raise UsageError(message, file=source.name)
