"""Writing messages that a program holds to a file."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from descodec.codec import Codec
from descodec.errors import Error, UsageError
from descodec.files import formats
from descodec.files.format import Format
from descodec.files.locations import FileLike, blame, display_name, location_of
from descodec.files.writing import atomic_write
from descodec.inputs.which_type import find_type
from descodec.operations.rendering import ConvertOptions, is_written_out, renderer
from descodec.reflect import runtime
from descodec.schema import CodecLike, codec_for


def write(path: FileLike, message: object, format: str | None = None) -> None:
    """Writes one message to a path or an open binary file, whole or not at all.

    The format is the one that the name stands for, or binary if the name has no suffix.
    """
    name = location_of(path)
    with blame(display_name(name)):
        chosen = formats.writable_format(formats.output_format(name, format) or "binary")
        _write(path, [message], None, chosen)


def write_records(
    path: FileLike,
    records: Iterable[object],
    codec: CodecLike | str | None = None,
    format: str | None = None,
) -> None:
    """Writes messages or their wire bytes as a stream, whole or not at all.

    The format is the one that the name stands for. Bytes need a `codec` for JSON, YAML or a table.
    """
    name = location_of(path)
    with blame(display_name(name)):
        format = formats.output_format(name, format)
        if isinstance(records, bytes | str) or not isinstance(records, Iterable):
            raise UsageError(f"expected an iterable of records, got {type(records).__name__}")
        chosen = formats.writable_format("jsonl" if format == "json" else format or "binary")
        if not chosen.holds_many:
            many = ", ".join(formats.HOLDING_MANY)
            raise UsageError(f"give a format that holds many records: {many}")
        _write(path, records, None if codec is None else find_type(None, codec), chosen)


def _write(path: FileLike, records: Iterable[object], codec: Codec | None, format: Format) -> None:
    if format.syntax == "table":
        _write_table(path, records, codec, format)
    elif format.frame is None:
        raise UsageError(f"messages cannot be written as {format.name}")
    else:
        with atomic_write(path) as stream:
            payloads = _payloads(records, codec, format)
            formats.write_records(stream, payloads, format.name, location_of(path))


def _write_table(
    path: FileLike, records: Iterable[object], codec: Codec | None, format: Format
) -> None:
    from descodec.convert.arrow.columns import style_for
    from descodec.operations.tables import write_table
    from descodec.query.binding import Root
    from descodec.query.columns import tabulator_for  # These need pyarrow.

    remaining = iter(records)
    first = list(islice(remaining, 1))
    if codec is None and not (first and runtime.as_message(first[0]) is not None):
        raise UsageError(f"a table needs a type; to write {format.name}, give messages or a codec")
    codec = codec or codec_for(first[0])
    tabulator = tabulator_for(Root(codec.plan), None, style_for(format.name))
    batches = tabulator.batches(chain(first, remaining))
    with atomic_write(path, format.has_index) as stream:
        write_table(batches, stream, location_of(path), format.name, codec.name)


def _payloads(records: Iterable[object], codec: Codec | None, format: Format) -> Iterator[bytes]:
    """The type is the first message's, unless it is given. All others must have it too."""
    is_written = is_written_out(format.name)
    render: Callable[[bytes], bytes] | None = None
    for number, record in enumerate(records):
        try:
            if codec is None and runtime.as_message(record) is not None:
                codec = codec_for(record)
            if codec is not None:
                render = render or renderer(codec, format.name, ConvertOptions())
                yield render(codec.encode(record)) if is_written else codec.encode(record)
            elif not isinstance(record, bytes | bytearray | memoryview):
                raise UsageError(f"expected a message or its bytes, got {type(record).__name__}")
            elif is_written:
                remedy = f"to write {format.name}, give messages or a codec"
                raise UsageError(f"bytes have no type; {remedy}")
            else:
                yield bytes(record)
        except Error as error:
            error.record = number if format.holds_many else None
            raise
