"""Build, validate, convert, diff and patch any protobuf message from its descriptors."""

from descodec.codec import Codec
from descodec.errors import (
    DecodeError,
    Error,
    LimitError,
    Problem,
    SchemaError,
    UnclearTypeError,
    UsageError,
    ValidationError,
    WrongTypeError,
)
from descodec.path import Path
from descodec.reading import read, read_records
from descodec.schema import Schema, load
from descodec.shortcuts import codec_for, to_dict, to_json

__version__ = "0.1.0"

__all__ = [
    "Codec",
    "DecodeError",
    "Error",
    "LimitError",
    "Path",
    "Problem",
    "Schema",
    "SchemaError",
    "UnclearTypeError",
    "UsageError",
    "ValidationError",
    "WrongTypeError",
    "codec_for",
    "load",
    "read",
    "read_records",
    "to_dict",
    "to_json",
]
