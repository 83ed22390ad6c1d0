"""Converting one file to another format."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from descodec.codec import Codec
from descodec.convert.options import Enums, Names, UnknownPolicy
from descodec.display.text import printable_lines
from descodec.errors import UsageError
from descodec.files.formats import FORMATS, HOLDING_MANY, writable_format, write_records
from descodec.files.locations import FileLike, blame
from descodec.files.records import OnDamage
from descodec.files.writing import atomic_write
from descodec.inputs.reading import Input

if TYPE_CHECKING:
    import pyarrow as pa

    from descodec.query.records import Conditions, Selection

T = TypeVar("T")

_WRITTEN = ("json", "text")


class ConvertOptions(NamedTuple):
    """How to convert. From `indent` to `partial`, each is the codec's option of that name."""

    select: "Selection" = None
    where: "Conditions" = None
    limit: int | None = None  # Of the records that are written.
    indent: int | None = None
    defaults: bool = False
    enums: Enums = "name"
    names: Names = "json"
    unknown: UnknownPolicy = "keep"
    canonical: bool = False
    partial: bool = False
    terminal: bool = False  # Escape what a terminal could act on, or hide.


def target_format(source: Input, wanted: str | None) -> str:
    """Settles the output's format. JSON is the default, and for a stream it means JSON Lines."""
    if wanted is not None:
        writable_format(wanted)
    if not source.found.has_messages and wanted != "npz":
        message = "a checkpoint converts only to .npz; `descodec show` prints its tensors"
        raise UsageError(message, file=source.name)
    if wanted in (None, "json"):
        return "jsonl" if source.is_stream else "json"
    return str(wanted)


def convert_file(
    source: Input,
    target: FileLike,
    format: str,
    options: ConvertOptions,
    on_damage: OnDamage | None = None,
    at_least: "pa.Schema | None" = None,
) -> "pa.Schema | None":
    """Writes `source` to `target` in a format that `target_format` gave.

    For a table, returns its schema, which is `at_least` as wide as the one that is given.
    """
    if format == "npz":
        from descodec.operations.tensors import selected_tensors, tensors_of
        from descodec.tensors.npz import write_tensors  # It needs NumPy.

        if options.where or options.limit is not None:
            raise UsageError("--where and --limit are for records; --select picks tensors")
        write_tensors(selected_tensors(tensors_of(source), options.select), target)
        return None
    if FORMATS[format].syntax == "table":
        from descodec.operations.tables import table_for, write_table  # It needs pyarrow.

        rows = (options.select, options.where, options.limit, on_damage)
        batches, name = table_for(source, *rows, unknown=options.unknown, partial=options.partial)
        batches = _then_close(batches, source)
        return write_table(
            batches, target, format, name, at_least, options.terminal, source.location
        )
    with blame(source.name):
        payloads = _payloads(source, format, options, on_damage)
        if not FORMATS[format].holds_many:
            payloads = iter([_only_one(payloads, format)])
    with atomic_write(target, in_place_of=source.location) as stream:
        write_records(stream, _then_close(payloads, source), format, flush=source.file.live)
    return None


def _then_close(items: Iterable[T], source: Input) -> Iterator[T]:
    """Windows cannot replace a file that is open."""
    yield from items
    source.file.close()


def _only_one(payloads: Iterable[bytes], format: str) -> bytes:
    first_two = list(islice(payloads, 2))
    if len(first_two) != 1:
        count = "several records" if first_two else "no record"
        many = ", ".join(HOLDING_MANY)
        raise UsageError(f"it has {count}, and {format} holds one message; use {many}")
    return first_two[0]


def _payloads(
    source: Input, format: str, options: ConvertOptions, on_damage: OnDamage | None
) -> Iterator[bytes]:
    is_queried = options.select or options.where
    is_rewritten = FORMATS[format].syntax in _WRITTEN or options.canonical or is_queried
    needs_type = is_rewritten or options.unknown in ("drop", "error") or source.declared
    if source.is_stream and (source.is_empty or (source.is_binary and not needs_type)):
        return islice(source.records(on_damage), options.limit)  # Only the framing changes.
    render = renderer(source.codec, format, options)
    reading = {"unknown": options.unknown, "partial": options.partial}
    if is_queried:
        from descodec.operations.querying import queried, query_for

        query = query_for(source, options.select, options.where)
        return queried(source, query, options.limit, render, on_damage, **reading)
    return islice(source.map(render, on_damage, **reading), options.limit)


def renderer(codec: Codec, format: str, options: ConvertOptions) -> Callable[[bytes], bytes]:
    """The function from a message's wire bytes to its form in a format."""
    if FORMATS[format].syntax not in _WRITTEN:
        return partial(
            codec.encode, canonical=options.canonical, unknown=options.unknown, partial=True
        )
    if format == "text":
        return partial(codec.to_text_bytes, unknown=options.unknown)
    indent = options.indent if format == "json" else None

    def to_json(data: bytes) -> bytes:  # A `partial` would copy its keywords for each record.
        return codec.to_json_bytes(
            data,
            indent,
            defaults=options.defaults,
            enums=options.enums,
            names=options.names,
            unknown=options.unknown,
        )

    # Such characters stand only in strings, where an escape means the same.
    return (lambda data: printable_lines(to_json(data))) if options.terminal else to_json
