"""Build, validate, convert, diff and patch any protobuf message from its descriptors."""

from descodec.codec import Codec
from descodec.errors import (
    DecodeError,
    Error,
    LimitError,
    Problem,
    SchemaError,
    UsageError,
    ValidationError,
)
from descodec.path import Path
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
    "UsageError",
    "ValidationError",
    "codec_for",
    "load",
    "to_dict",
    "to_json",
]
