"""The table of formats, and what files' names say of them."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from descodec.errors import UsageError
from descodec.files import compression
from descodec.files.format import Format
from descodec.files.framings import confluent, json, plain, prefixed, spelled, tfrecord, yaml
from descodec.files.locations import display_name, file_name

_ROWS = [
    (plain.BINARY, json.JSON, plain.TEXT, yaml.YAML, json.JSONL, json.JSON_STREAM),
    (prefixed.DELIMITED, tfrecord.TFRECORD, prefixed.GRPC, prefixed.LENGTH32, confluent.CONFLUENT),
    (spelled.HEX, spelled.HEX_LINES, spelled.BASE64, spelled.BASE64_LINES, spelled.PYTHON),
    (compression.GZIP, compression.ZLIB, compression.SNAPPY),
    (plain.PARQUET, plain.ARROW, plain.CSV, plain.NPZ),
]
FORMATS = {format.name: format for row in _ROWS for format in row}
READABLE = [name for name, format in FORMATS.items() if format.fit]
WRITABLE = [name for name, format in FORMATS.items() if format.is_writable]
HOLDING_MANY = [name for name, format in FORMATS.items() if format.holds_many]

COUNTED = r"(.+)@(\d{1,9})((?:\.[^/\\]*)?)"  # A name for shards, as in "train@8" and "train@8.gz".

_OTHER_COMPRESSION = r"(?i)\.(bz2|xz|zst|zstd|lz4)\Z"
_BY_SUFFIX = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}


def readable_formats(label: str) -> tuple[Format, ...]:
    """The formats in a label such as "base64+grpc", outermost first."""
    names = str(label).split("+")
    if not all(name in READABLE for name in names):
        raise UsageError(f"the format must be one of {', '.join(READABLE)}, not {label!r}")
    formats = tuple(FORMATS[name] for name in names)
    if outer := next((format for format in formats[:-1] if format.syntax), None):
        raise UsageError(f"no other format can be inside {outer.name}")
    return formats


def writable_format(name: str) -> Format:
    if name not in WRITABLE:
        raise UsageError(f"the format must be one of {', '.join(WRITABLE)}, not {name!r}")
    return FORMATS[name]


def uncompressed_name(location: str) -> str:
    """A file's name, less a suffix such as .gz."""
    name = file_name(location)
    stem, suffix = os.path.splitext(name)
    return stem if suffix.lower() in compression.SUFFIXES else name


def split_name(location: str) -> tuple[str, str | None]:
    """Returns a file's name less its format and compression suffixes, and the format they name.

    A shard's number stays in the name: "a.tfrecord-00001-of-00009.gz" gives "a-00001-of-00009".
    """
    name = uncompressed_name(location)
    stem, suffix = os.path.splitext(name)
    suffix, dash, shard = suffix.partition("-")
    if format := _BY_SUFFIX.get(suffix.lower()):
        return stem + dash + shard, format
    return name, "tfrecord" if ".tfevents." in name else None


def output_format(location: str, given: str | None = None) -> str | None:
    """The format that is given, or else the one that an output's name asks for, if any.

    Refuses a name under which the output would not be read back as it was written.
    """
    stem, named = split_name(location)
    format, name = given or named, display_name(location)
    if format is None and (suffix := os.path.splitext(stem)[1]):
        message = f"{suffix} names no format; give one with --to, or in Python with `format`"
        raise UsageError(message, file=name)
    written = writable_format(format) if format else None
    if re.search(_OTHER_COMPRESSION, stem):
        raise UsageError("only .gz and .zlib are written compressed", file=name)
    bound = telling_format(location)
    if bound and written and _contradicts(written, bound):
        message = f"a file of this name is read as {bound.name}; give {format} another name"
        raise UsageError(message, file=name)
    if re.fullmatch(COUNTED, file_name(location)) and (written is None or written.holds_many):
        message = "this names a set of shards, which descodec does not write; name one file"
        raise UsageError(message, file=name)
    return format


def _contradicts(written: Format, named: Format) -> bool:
    """Whether a name promises another format. One such as `.pb` promises none."""
    if named.notation:
        return written.notation != named.notation
    return named is not plain.BINARY and written is not named


def named_format(location: str) -> Format | None:
    """The format that an input's name stands for, if it is one that can be read."""
    format = FORMATS.get(split_name(location)[1] or "")
    return format if format and format.fit else None


def telling_format(location: str) -> Format | None:
    """As `named_format`, unless that is a name which people give to anything."""
    is_vague = re.search(r"(?i)\.(bin|txt)(\.\w+)?$", file_name(location))
    return None if is_vague else named_format(location)


def binding_format(location: str) -> Format | None:
    """As `telling_format`, if that is JSON, YAML or the text format."""
    format = telling_format(location)
    return format if format and format.notation else None


def frames(payloads: Iterable[bytes], format: str, location: str) -> Iterator[bytes]:
    """The contents of a file, in parts. Each payload is in the format's syntax."""
    written, is_empty = FORMATS[format], True
    assert written.frame is not None
    for frame in written.finish(map(written.frame, payloads)):
        is_empty = False
        yield frame
    if is_empty and written is json.JSONL and named_format(location) is json.JSON:
        yield b"[]\n"  # An empty file is no JSON.


def write_records(
    stream: BinaryIO, payloads: Iterable[bytes], format: str, location: str, *, flush: bool = False
) -> None:
    for frame in frames(payloads, format, location):
        stream.write(frame)
        if flush:
            stream.flush()
