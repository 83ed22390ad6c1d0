"""The table of formats, and what files' names say of them."""

import os
import re
from collections.abc import Iterable
from typing import BinaryIO

from descodec.errors import UsageError
from descodec.files import compression
from descodec.files.format import Format
from descodec.files.framings import json, plain, prefixed, spelled, tfrecord, yaml
from descodec.files.locations import display_name, file_name

_ROWS = [
    (plain.BINARY, json.JSON, plain.TEXT, yaml.YAML, json.JSONL, json.JSON_STREAM),
    (prefixed.DELIMITED, tfrecord.TFRECORD, prefixed.GRPC, prefixed.LENGTH32, prefixed.CONFLUENT),
    (spelled.HEX, spelled.HEX_LINES, spelled.BASE64, spelled.BASE64_LINES, spelled.PYTHON),
    (compression.GZIP, compression.ZLIB, compression.SNAPPY),
    (plain.PARQUET, plain.ARROW, plain.CSV, plain.NPZ),
]
FORMATS = {format.name: format for row in _ROWS for format in row}
READABLE = [name for name, format in FORMATS.items() if format.fit]
WRITABLE = [name for name, format in FORMATS.items() if format.is_writable]
HOLDING_MANY = [name for name, format in FORMATS.items() if format.holds_many]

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


def output_format(location: str) -> str | None:
    """The format that an output's name asks for. None if the name has no suffix."""
    stem, format = split_name(location)
    if format is None and (suffix := os.path.splitext(stem)[1]):
        message = f"{suffix} names no format; give one with --to, or in Python with `format`"
        raise UsageError(message, file=display_name(location))
    return format


def named_format(location: str) -> Format | None:
    """The format that an input's name stands for, if it is one that can be read."""
    format = FORMATS.get(split_name(location)[1] or "")
    return format if format and format.fit else None


def telling_format(location: str) -> Format | None:
    """As `named_format`, unless that is a name which people give to anything."""
    is_vague = re.search(r"(?i)\.(bin|txt)(\.\w+)?$", file_name(location))
    return None if is_vague else named_format(location)


def write_records(
    stream: BinaryIO, payloads: Iterable[bytes], format: str, *, flush: bool = False
) -> None:
    """Frames each payload, which is in the format's syntax."""
    frame = FORMATS[format].frame
    assert frame is not None
    for payload in payloads:
        stream.write(frame(payload))
        if flush:
            stream.flush()
