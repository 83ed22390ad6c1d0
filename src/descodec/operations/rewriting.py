"""A file that is written over itself keeps all that was not asked to change.

There is no list here of what a file may hold besides its messages: comments, line ends, the order
of keys, compressed frames. Instead the file is first written again in memory, with no change. If
that gives its very bytes, then writing it with a change loses nothing. If not, it is refused.

To name a format or a style is to ask for descodec's own layout. Even then comments and headers are
not given up, and nor is what its author spelled out, such as a `false` or an id in hex.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from descodec.convert.expectations import encode_expectation
from descodec.errors import Error, UsageError
from descodec.files.formats import FORMATS, frames
from descodec.files.framings.plain import QUOTED
from descodec.files.opening import open_file
from descodec.files.text import utf8
from descodec.inputs.reading import Input, open_input
from descodec.operations.rendering import ConvertOptions, is_written_out, renderer

# These hold nothing but their messages, and can be laid out in only one way.
_BARE = ("binary", "delimited", "tfrecord")
_SPELLINGS = (ConvertOptions(), ConvertOptions(names="proto"))


def rewritten_as(
    source: Input, to: str | None, options: ConvertOptions
) -> tuple[str, ConvertOptions]:
    """The format and the options with which to write over `source`. Raises if there are none."""
    if source.file.compression == "snappy":
        raise _refusal("its Snappy compression")
    own = source.format.removesuffix("-lines")
    can_keep_format = own in FORMATS and FORMATS[own].is_writable
    if not (to or can_keep_format):
        raise _refusal(f"its format, {source.format}")
    if own in _BARE or source.is_empty:
        return to or own, options
    if source.reading.syntax == "table":
        if not source.is_own_table:
            raise _refusal("its metadata, and the types and the nulls of its columns")
        return to or own, options

    # A binary stream has no layout to ask for. What it would lose are trailers or tombstones.
    has_layouts = not can_keep_format or FORMATS[own].is_text
    is_restyled = _style_of(options) != _style_of(ConvertOptions())
    asks_for_layout = is_restyled or (to and (has_layouts or to != own))
    if not asks_for_layout:
        for layout in _layouts(own):
            if _is_reproduced(source, own, layout):
                return own, options._replace(**_style_of(layout))
    with open_file(source.location) as file:
        if extras := source.reading.extras(file):
            raise _refusal(extras)
    if not asks_for_layout:
        raise _refusal("its layout", own) if has_layouts else _refusal("some of its framing")
    if source.reading.formats[-1].notation:
        kept = next((each for each in _SPELLINGS if _says_the_same(source, each)), None)
        if kept is None:
            raise _refusal("how it spells some values, or the zeros that it states")
        options = options._replace(names="proto") if kept.names == "proto" else options
    return to or own, options


def _says_the_same(source: Input, spelling: ConvertOptions) -> bool:
    """Whether the file's messages, written out again, differ from it in nothing but layout."""
    codec, syntax = source.codec, source.reading.syntax
    render = renderer(codec, "json", spelling)

    def is_same(payload: bytes) -> bool:
        if syntax == "json":
            again = render(codec.encode_json(payload, partial=True))
            return bool(_as_spelled(utf8(payload)) == _as_spelled(again))
        # Each field that is stated leaves a mark, so a text that states a zero encodes longer.
        again = codec.to_text_bytes(codec.encode_text(payload, partial=True))
        old, new = (encode_expectation(codec.plan, syntax, each) for each in (payload, again))
        return len(old) == len(new) and _words_in(payload) <= _words_in(again)

    with suppress(Error), open_input(source.location, None, codec, source.reading.label) as file:
        return all(file.reading.map(is_same, None, codec.descriptor))
    return False


def _as_spelled(document: bytes) -> object:
    """JSON's value, in which a version such as 1.10 differs from 1.1."""
    return json.loads(document, parse_float=str.encode)


def _words_in(text: bytes) -> Counter[bytes]:
    """The names and the numbers, such as `0x10`, that a text has outside its strings."""
    return Counter(re.findall(rb"[\w.+-]+", re.sub(QUOTED, b" ", utf8(text))))


def _style_of(options: ConvertOptions) -> dict[str, Any]:
    return {name: getattr(options, name) for name in ("indent", "defaults", "enums", "names")}


def _layouts(format: str) -> Iterator[ConvertOptions]:
    """The ways in which descodec, and tools like it, write a format."""
    is_json = FORMATS[format].syntax == "json"
    for indent in (2, None, 4) if format == "json" else (None,):
        yield ConvertOptions(indent=indent)
        if is_json:
            yield ConvertOptions(indent=indent, names="proto")


def _is_reproduced(source: Input, format: str, layout: ConvertOptions) -> bool:
    """Whether the file is just what its messages give in this layout."""
    codec = source.codec if is_written_out(format) else None
    render = renderer(codec, format, layout) if codec else bytes
    with (
        suppress(Error),
        open_input(source.location, source.schema, codec, source.reading.label) as again,
        open_file(source.location) as file,
    ):
        for frame in frames(again.map(render, partial=True), format, source.location):
            if file.stream.read(len(frame)) != frame:
                return False
        return not file.stream.read(1)
    return False


def _refusal(lost: str, format: str | None = None) -> UsageError:
    remedy = f", or give --to {format} to lay it out anew" if format else ""
    return UsageError(f"writing over it would lose {lost}; write to another file{remedy}")
