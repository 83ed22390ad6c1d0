"""Converting one file to another format."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from descodec.convert.options import Enums, Names, Unknown
from descodec.errors import UsageError
from descodec.files.formats import FORMATS, STREAM_FORMATS
from descodec.files.locations import Location, blame
from descodec.files.records import OnDamage, write_records
from descodec.files.writing import atomic_write
from descodec.reading import Input

TARGETS = (*FORMATS, "npz")


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to spell the output. Each is the codec's option of that name."""

    indent: int | None = None
    defaults: bool = False
    enums: Enums = "name"
    names: Names = "json"
    unknown: Unknown = "keep"
    canonical: bool = False


def target_format(source: Input, wanted: str | None) -> str:
    """Settles the output's format. JSON is the default, and for a stream it means JSON Lines."""
    if wanted not in (None, *TARGETS):
        raise UsageError(f"the format must be one of {', '.join(TARGETS)}, not {wanted!r}")
    if source.kind == "checkpoint" and wanted != "npz":
        message = "a checkpoint converts only to .npz; `descodec show` prints its tensors"
        raise UsageError(message, file=source.name)
    if wanted in (None, "json"):
        return "jsonl" if source.is_stream else "json"
    return str(wanted)


def convert_file(
    source: Input,
    target: Location,
    format: str,
    options: Options,
    on_damage: OnDamage | None = None,
) -> None:
    """Writes `source` to `target` in a format that `target_format` gave."""
    if format == "npz":
        from descodec.tf import write_npz

        write_npz(source.folder or source.location, target)
        return
    with blame(source.name):
        payloads = _payloads(source, format, options, on_damage)
    if format in STREAM_FORMATS:
        with atomic_write(target) as stream:
            write_records(stream, payloads, format)
        return
    first_two = list(islice(payloads, 2))
    if len(first_two) != 1:
        count = "several records" if first_two else "no record"
        message = f"it has {count}, and {format} holds one message; use {', '.join(STREAM_FORMATS)}"
        raise UsageError(message, file=source.name)
    with atomic_write(target) as stream:
        stream.write(first_two[0])
        if format == "json":
            stream.write(b"\n")


def _payloads(
    source: Input, format: str, options: Options, on_damage: OnDamage | None
) -> Iterator[bytes]:
    written = format in ("json", "jsonl", "text")
    rewritten = written or options.canonical or options.unknown != "keep" or source.declared
    if source.is_stream and (source.is_empty or (source.is_binary and not rewritten)):
        return source.records(on_damage)  # Only the framing changes, and that needs no type.
    spell = _speller(source, format, options) if written else _serializer(source, options)
    return source.map(spell, on_damage, unknown=options.unknown)


def _speller(source: Input, format: str, options: Options) -> Callable[[bytes], bytes]:
    codec = source.codec
    if format == "text":
        return partial(codec.to_text_bytes, unknown=options.unknown)
    return partial(
        codec.to_json_bytes,
        indent=options.indent if format == "json" else None,
        defaults=options.defaults,
        enums=options.enums,
        names=options.names,
        unknown=options.unknown,
    )


def _serializer(source: Input, options: Options) -> Callable[[bytes], bytes]:
    return partial(
        source.codec.encode, canonical=options.canonical, unknown=options.unknown, partial=True
    )
