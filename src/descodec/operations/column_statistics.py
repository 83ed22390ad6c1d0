"""The statistics of a dataset's columns: shown, or compared with another's."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from descodec.convert.arrow.columns import TableStyle
from descodec.diffing.diff import Diff
from descodec.display.text import printable
from descodec.errors import UsageError
from descodec.inputs.reading import Input
from descodec.operations.tables import batches_of
from descodec.path import AnyElement, Path, Step
from descodec.query.binding import Root, bind
from descodec.query.records import paths_in
from descodec.statistics.comparing import compare
from descodec.statistics.gathering import Statistics

_LEAST_RECORDS = 20  # With fewer, chance could explain even values that have nothing in common.


def statistics_of(source: Input, baseline: Statistics | None = None) -> Statistics:
    if not source.is_stream:
        raise UsageError("only a stream of records has columns to sum up", file=source.name)
    statistics = Statistics(source.codec.plan, baseline)
    for batch in batches_of(source, style=TableStyle(json_as_text=False), partial=True):
        shard = os.path.basename(source.current) if source.shards else ""
        statistics.add(batch, printable(shard))
    return statistics


def diff_statistics(
    old: Input,
    new: Input,
    threshold: float | None = None,
    ignore: Any = None,
    only: Any = None,
    **others: Any,
) -> Diff:
    """Compares two inputs of one type. `ignore` and `only` are paths of columns."""
    if given := [name for name, value in others.items() if value]:
        raise UsageError(f"a comparison of statistics does not take the option {given[0]}")
    if threshold is not None and not (isinstance(threshold, int | float) and 0 <= threshold < 1):
        raise UsageError(f"the threshold must be at least 0 and below 1, not {threshold!r}")
    if old.contents.rows(None):  # Such as a run's, in which each step follows from the last.
        message = "its records are not samples of one distribution; compare it without --stats"
        raise UsageError(message, file=old.name)
    a = statistics_of(old)
    b = statistics_of(new, baseline=a)
    if bool(a.records.count) != bool(b.records.count):
        empty = new if a.records.count else old
        raise UsageError("it has no records, so it has no statistics to compare", file=empty.name)
    root, columns = old.family.root(old.codec.plan), a.columns.keys() | b.columns.keys()
    wanted = _covered(root, columns, only) if only else columns
    changes = compare(a, b, wanted - _covered(root, columns, ignore), threshold)
    for source, count in [(old, a.records.count), (new, b.records.count)]:
        if not changes and 0 < count < _LEAST_RECORDS:
            message = f"it takes {_LEAST_RECORDS} records to tell a move from chance, not {count}"
            raise UsageError(f"{message}; compare it without --stats", file=source.name)
    return changes


def _covered(root: Root, columns: Iterable[Path], paths: Any) -> set[Path]:
    """The columns at or below some paths."""
    covered: set[Path] = set()
    for path in paths_in(paths):
        starts = _readings(root, path)
        found = {
            column
            for column in columns
            for steps in _readings(root, column)
            if any(steps[: len(start)] == start for start in starts)
        }
        if not found:
            raise UsageError(f"there is no column at {path}")
        covered |= found
    return covered


def _readings(root: Root, path: Path) -> set[tuple[Step, ...]]:
    """A path as it was given and as the schema spells it, without any `[*]`."""
    paths = [path]
    with suppress(UsageError):  # Some columns, such as "@unknown", are no field's.
        paths += [bound.path for bound in bind(root, path)]
    return {tuple(step for step in each.steps if step != AnyElement()) for each in paths}
