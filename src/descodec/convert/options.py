"""The options that conversions share, checked once on the way in."""

from typing import Final, Literal

from mypy_extensions import i64

from descodec.errors import UsageError

Style = Literal["python", "json"]
Names = Literal["proto", "json"]
Enums = Literal["name", "number"]
Unknown = Literal["keep", "drop", "error"]

KEEP: Final = 0
DROP: Final = 1
ERROR: Final = 2


def either(option: str, value: str, no: str, yes: str) -> bool:
    if value == no:
        return False
    if value == yes:
        return True
    raise UsageError(f"{option} must be {no!r} or {yes!r}, not {value!r}")


def is_json(style: str) -> bool:
    return either("style", style, "python", "json")


def policy(unknown: str) -> i64:
    if unknown == "keep":
        return KEEP
    if unknown == "drop":
        return DROP
    if unknown == "error":
        return ERROR
    raise UsageError(f"unknown must be 'keep', 'drop' or 'error', not {unknown!r}")
