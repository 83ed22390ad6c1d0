"""Two datasets' statistics as a diff, in which two samples of one distribution are equal."""

from collections.abc import Container
from typing import Any

from descodec.diffing.changes import Change
from descodec.diffing.diff import Diff
from descodec.display.text import REDACTED
from descodec.display.words import counted
from descodec.path import Path
from descodec.statistics.breaches import breach_in_words
from descodec.statistics.caveats import caveats_of
from descodec.statistics.column_tests import CERTAIN, Test, tests_of
from descodec.statistics.columns import Column, percent
from descodec.statistics.gathering import Statistics
from descodec.statistics.histograms import histograms

THRESHOLD = 0.01
FALSE_ALARMS = 0.001  # The chance of any finding at all, between two samples of one distribution.

# A finding that is left out if the column has one of the others, which say the same.
_IMPLIED_BY = {
    "lengths": {"empty"},
    "empty strings": {"values"},
    "order": {"values", "sizes"},
    "class": {"values", "vanished", "empty", "empty strings"},
    "escaped": {"values", "positions", "outside"},
    "zeros": {"values", "positions", "escaped", "non-zero", "class", "vanished"},
    "new": {"values", "class", "outside", "sizes", "empty", "empty strings", "zero"},
    "non-zero": {"values", "vanished", "class"},
    "non-zero values": {"values", "vanished", "class", "outside"},
    "cut off": {"values", "vanished", "class", "positions", "zeros", "non-zero", "non-zero values"},
    **{name: {"values"} for name in ("sizes", "positions", "vanished", "outside")},
}
# For each invariant, the tests that see a breach of it once that is common.
_SEEN_BY = {
    "missing": {"missing"},
    "length": {"lengths", "empty"},
    "size": {"sizes", "empty", "empty strings"},
    "longer": {"lengths"},
    "stride": {"lengths"},
    "position": {"values", "positions", "escaped", "nan"},
    "twin": set(),
    "numeral": {"values"},
    "text": set(),
    "empty list": {"lengths", "empty"},
    "empty string": {"sizes", "empty", "empty strings"},
    "finite": {"nan"},
    "nan": {"nan"},
    "infinite": set(),
    "set": {"values"},
    "range": {"values"},
}
_OF_POOLED_NUMBERS = {"set", "range", "finite", "nan", "infinite"}  # Breaches.
_OF_VALUES = ("values", "vanished", "class", "new")  # These findings spell out a value.


def compare(
    a: Statistics, b: Statistics, paths: Container[Path], threshold: float | None = None
) -> Diff:
    """The columns at `paths` that came or went, or that moved by more than `threshold`."""
    columns = {c.path: c for side in (a, b) for c in side.in_order() if c.path in paths}.values()
    pairs = [(a.counterpart(column), b.counterpart(column)) for column in columns]
    tests = [list(tests_of(old, new)) if old and new else [] for old, new in pairs]
    level = FALSE_ALARMS / max(sum(map(len, tests)), 1)
    changes, figures, unchanged = [], [], []
    for column, (old, new), tried in zip(columns, pairs, tests, strict=True):
        if old and new:
            findings = _with_breaches(old, new, _findings(tried, threshold, level), threshold)
            found = [_change(old, new, test) for test in findings]
            if not found:
                unchanged.append((old, new))
        else:
            found = [_came_or_went(column, went=new is None)]
        changes += found
        if not any(side and side.redacted for side in (old, new)):
            told = [REDACTED if c.redacted else (c.details or {})["summary"] for c in found]
            figures.append(histograms(old, new, told))
    sizes = f"{a.records.count:,} and {counted(b.records.count, 'record')}"
    note = f"Only statistics were compared: {counted(len(pairs), 'column')}, over {sizes}."
    return Diff(changes, [note], figures=figures, caveats=caveats_of(columns, unchanged))


def _with_breaches(
    a: Column, b: Column, findings: list[Test], threshold: float | None
) -> list[Test]:
    """Adds each breach of an invariant. Where a test has found it too, that gains its place."""
    findings = list(findings)
    for name, breach in b.breaches.items():
        of_lists = dict.fromkeys(
            ["length", "longer", "stride", "twin", "empty list", "position"], b.present
        )
        cases = {"missing": b.slots, **of_lists}.get(name, b.values).count
        if threshold is not None and breach.times / cases <= threshold:
            continue
        if name == "position" and b.breaches.keys() & _OF_POOLED_NUMBERS:
            continue
        rule, found = breach_in_words(name, a, b, breach)
        seen = [at for at, test in enumerate(findings) if test.statistic in _SEEN_BY[name]]
        if seen and name in ("range", "position"):
            continue  # All of its values may have moved, and none is the first.
        if seen:
            test = findings[seen[0]]
            summary = f"{test.summary}; first {found} in {breach.place}"
            findings[seen[0]] = test._replace(summary=summary)
        else:
            times = counted(breach.times, "time")
            summary = f"{rule} in A, but fails {times} in B: first {found} in {breach.place}"
            findings.append(Test(name, CERTAIN, rule, found, summary))
    return findings


def _findings(tests: list[Test], threshold: float | None, level: float) -> list[Test]:
    found = [test for test in tests if _is_large(test, threshold) and test.distance.p_value < level]
    names = {test.statistic for test in found}
    return [test for test in found if names.isdisjoint(_IMPLIED_BY.get(test.statistic, ()))]


def _is_large(test: Test, threshold: float | None) -> bool:
    if threshold is None:
        return test.is_stark or test.distance.size > THRESHOLD
    return test.distance.size > threshold


def _came_or_went(column: Column, went: bool) -> Change:
    summary = f"{column.kind}, in {percent(column.present.count, column.slots.count)}"
    details = {"statistic": "column", "summary": f"{summary} of {'A' if went else 'B'}"}
    if went:
        return Change("remove", column.path, old=column.kind, details=details)
    return Change("add", column.path, new=column.kind, details=details)


def _change(old: Column, new: Column, test: Test) -> Change:
    details: dict[str, Any] = {"statistic": test.statistic, "summary": test.summary}
    if test.distance is not CERTAIN:
        name, size, p_value = test.distance
        details |= {"measure": name, "distance": size, "p_value": p_value}
    change = Change("change", old.path, test.old, test.new, details=details)
    is_secret = old.redacted or new.redacted or (old.is_opaque and test.statistic in _OF_VALUES)
    return change.replace(redacted=is_secret)
