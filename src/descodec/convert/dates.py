"""Gregorian dates as days since 1970, in integers, because a `date` costs more than the rest of a
Timestamp's conversion. Years here start in March, which puts the leap day last."""

from typing import Final

from mypy_extensions import i64

_EPOCH: Final[i64] = 719_468  # Days from 0000-03-01 to 1970-01-01.
_FOUR_CENTURIES: Final[i64] = 146_097


def to_days(year: i64, month: i64, day: i64) -> i64:
    """A day past its month's end runs on into the next month."""
    if month < 3:
        year, month = year - 1, month + 12
    return _start_of(year) + (153 * (month - 3) + 2) // 5 + day - 1 - _EPOCH


def to_date(days: i64) -> tuple[i64, i64, i64]:
    days += _EPOCH
    year = (days + 2) * 400 // _FOUR_CENTURIES  # The year, or the one after it.
    if _start_of(year) > days:
        year -= 1
    days -= _start_of(year)
    month = (5 * days + 2) // 153
    day = days - (153 * month + 2) // 5 + 1
    return (year, month + 3, day) if month < 10 else (year + 1, month - 9, day)


def _start_of(year: i64) -> i64:
    return year * 365 + year // 4 - year // 100 + year // 400
