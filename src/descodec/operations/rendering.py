"""From a message's wire bytes to its form in a format."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from descodec.codec import Codec
from descodec.convert.options import Enums, Names, UnknownPolicy
from descodec.display.text import printable_lines
from descodec.files.formats import FORMATS

if TYPE_CHECKING:
    from descodec.query.records import Conditions, Selection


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


def is_written_out(format: str) -> bool:
    """Whether a format spells out fields by their names, and so needs a type."""
    return FORMATS[format].syntax in ("json", "text")


def renderer(codec: Codec, format: str, options: ConvertOptions) -> Callable[[bytes], bytes]:
    """The function from a message's wire bytes to its form in a format."""
    if not is_written_out(format):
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
