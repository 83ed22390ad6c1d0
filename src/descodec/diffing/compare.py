"""Comparing two messages."""

from typing import Final

from descodec.diffing.changes import Remainder
from descodec.diffing.comparison import Comparison
from descodec.diffing.diff import Diff
from descodec.diffing.rules import DEFAULTS, DiffOptions
from descodec.path import Path
from descodec.reflect.plan import Plan

_ROOT: Final = Path()
_ROOM: Final = 10_000  # Changes that are built at once.


def diff_messages(
    plan: Plan, a: bytes, b: bytes, options: DiffOptions = DEFAULTS, at: Path = _ROOT
) -> Diff:
    """Compares wire bytes. If they are part of something larger, `at` is their path in it."""
    comparison = Comparison(plan, a, b, options, at)
    found = comparison.findings(_ROOM)
    if found.unbuilt:
        found.entries.append(Remainder(found.unbuilt, len(found.entries), comparison.entries))
    source = None if at.steps else comparison
    return Diff(found.entries, found.notes, source, not options.frees_order)
