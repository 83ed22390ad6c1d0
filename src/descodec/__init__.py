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

__version__ = "0.1.0"

__all__ = [
    "DecodeError",
    "Error",
    "LimitError",
    "Path",
    "Problem",
    "SchemaError",
    "UsageError",
    "ValidationError",
]
