"""A well-known value is one value, and changes as a whole.

The Durations 1s and 1.5s differ only in `nanos`. A patch that said so would turn 60s into 60.5s,
and a partial diff would take 0.5s, which has no `seconds`, to allow 3600.5s.
"""

from datetime import timedelta
from typing import Any, Final

from descodec.reflect import kinds
from descodec.reflect.plan import Plan
from descodec.reflect.validity import NANOS

_CONTAINERS: Final = (["struct_value"], ["list_value"])
_MICROSECOND: Final = timedelta(microseconds=1)


def is_one_value(plan: Plan, a: dict[str, Any], b: dict[str, Any]) -> bool:
    """Whether two levels of a well-known type count whole. Two objects or two lists have parts."""
    if plan.shape < kinds.STRUCT or a.get(kinds.UNKNOWN_KEY) != b.get(kinds.UNKNOWN_KEY):
        return True
    return plan.shape == kinds.VALUE and not (list(a) == list(b) and list(a) in _CONTAINERS)


def are_close_times(plan: Plan, a: dict[str, Any], b: dict[str, Any], tolerance: timedelta) -> bool:
    if not tolerance or not (plan.shape == kinds.TIMESTAMP or plan.shape == kinds.DURATION):
        return False
    if a.get(kinds.UNKNOWN_KEY) != b.get(kinds.UNKNOWN_KEY):
        return False
    return abs(_nanoseconds(a) - _nanoseconds(b)) <= tolerance // _MICROSECOND * 1000


def _nanoseconds(level: dict[str, Any]) -> int:
    seconds: int = level.get("seconds", 0)
    nanos: int = level.get("nanos", 0)
    return seconds * NANOS + nanos
