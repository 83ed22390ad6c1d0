"""Build, validate, convert, diff and patch any protobuf message from its descriptors."""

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

__version__ = "0.1.0"

__all__ = [
    "DecodeError",
    "Error",
    "LimitError",
    "Path",
    "Problem",
    "Schema",
    "SchemaError",
    "UsageError",
    "ValidationError",
    "load",
]
