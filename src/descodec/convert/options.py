"""The options that conversions share, checked once on the way in."""

import operator
from typing import Any, Final, Literal, final

from mypy_extensions import i64

from descodec.errors import UsageError
from descodec.wire.limits import MAX_SIZE

Style = Literal["python", "json"]
Names = Literal["proto", "json"]
Enums = Literal["name", "number"]
Times = Literal["string", "datetime"]
UnknownPolicy = Literal["keep", "drop", "error", "adopt"]

KEEP: Final = 0
DROP: Final = 1
ERROR: Final = 2
ADOPT: Final = 3  # As KEEP, and kept bytes may set fields that the schema has come to know.


@final
class Output:
    """What a walk over wire bytes is to make of them."""

    def __init__(
        self,
        *,
        json: bool = False,
        json_names: bool = False,
        enum_names: bool = True,
        defaults: bool = False,
        unknown: i64 = KEEP,
        shallow: bool = False,
        datetimes: bool = False,
    ) -> None:
        self.json: Final = json
        self.json_names: Final = json_names
        self.enum_names: Final = enum_names
        self.defaults: Final = defaults
        self.unknown: Final[i64] = KEEP if unknown == ADOPT else unknown  # Only input adopts.
        self.shallow: Final = shallow  # Submessages stay bytes, and well-known types unshaped.
        self.datetimes: Final = datetimes


PYTHON: Final = Output()
JSON: Final = Output(json=True, json_names=True)

_NAME: Final[object] = "name"
_KEEP: Final[object] = "keep"
_STRING: Final[object] = "string"
_JSON: Final[object] = "json"


def output(
    json: bool,
    defaults: object,
    enums: object,
    names: object,
    unknown: object,
    times: object = "string",
) -> Output:
    # The defaults are known by identity, which saves a tenth of the time on a small message.
    is_usual = defaults is False and enums is _NAME and unknown is _KEEP and times is _STRING
    if is_usual and (names is None or (json and names is _JSON)):
        return JSON if json else PYTHON
    datetimes = _either("times", times, "string", "datetime")
    if datetimes and json:
        raise UsageError('times="datetime" goes with style="python": JSON has no such type')
    return Output(
        json=json,
        json_names=json if names is None else _either("names", names, "proto", "json"),
        enum_names=not _either("enums", enums, "name", "number"),
        defaults=flag("defaults", defaults),
        unknown=policy(unknown),
        datetimes=datetimes,
    )


def indentation(indent: Any) -> int | None:
    if indent is None:
        return None
    if not (hasattr(indent, "__index__") and 0 <= indent <= MAX_SIZE):
        raise UsageError(f"indent must be a number of spaces or None, not {indent!r}")
    return operator.index(indent)


def is_json(style: object) -> bool:
    return _either("style", style, "python", "json")


def flag(option: str, value: object) -> bool:
    if isinstance(value, bool):
        return value
    raise UsageError(f"{option} must be True or False, not {value!r}")


def _either(option: str, value: object, no: str, yes: str) -> bool:
    if isinstance(value, str):
        if value == no:
            return False
        if value == yes:
            return True
    raise UsageError(f"{option} must be {no!r} or {yes!r}, not {value!r}")


def policy(unknown: object) -> i64:
    if isinstance(unknown, str):
        if unknown == "keep":
            return KEEP
        if unknown == "drop":
            return DROP
        if unknown == "error":
            return ERROR
        if unknown == "adopt":
            return ADOPT
    raise UsageError(f"unknown must be 'keep', 'drop', 'error' or 'adopt', not {unknown!r}")
