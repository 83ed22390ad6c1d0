"""Comparing two messages."""

import sys
from typing import Final, final

from descodec.convert import collector, statements
from descodec.diffing.changes import Entry, Remainder
from descodec.diffing.diff import Diff
from descodec.diffing.findings import Findings, Place
from descodec.diffing.rules import DEFAULTS, DiffOptions
from descodec.diffing.scan import checked
from descodec.diffing.walk import Walk
from descodec.errors import LimitError
from descodec.path import Path
from descodec.query.binding import Root
from descodec.query.names import Names
from descodec.reflect.plan import Plan

_ROOT: Final = Path()
_ROOM: Final = 10_000  # Changes that are built at once.


def diff_messages(
    plan: Plan, a: bytes, b: bytes, options: DiffOptions = DEFAULTS, at: Path = _ROOT
) -> Diff:
    """Compares wire bytes. If they are part of something larger, `at` is their path in it."""
    comparison = _Comparison(plan, a, b, options, at)
    found = comparison.findings(_ROOM, False)
    if found.unbuilt:
        found.entries.append(Remainder(found.unbuilt, len(found.entries), comparison.entries))
    source = None if at.steps else comparison
    return Diff(found.entries, found.notes, source, not options.frees_order)


def require_only_paths(plan: Plan, sides: list[bytes], options: DiffOptions) -> None:
    """To have found no change under `only` means something only if its keys are there."""
    names = Names(Root(plan, embedded=options.rules.embedded), "only", options.only)
    for data in sides:
        names.look_in(data)
    names.require("neither side has")


@final
class _Comparison:
    def __init__(self, plan: Plan, a: bytes, b: bytes, options: DiffOptions, at: Path) -> None:
        self.plan = plan
        self.a: Final = checked(plan, a)
        self.b: Final = checked(plan, b, like=self.a)
        self.options: Final = options
        self.at: Final = at

    def entries(self, for_patch: bool = False) -> list[Entry]:
        return self.findings(sys.maxsize, for_patch).entries

    def findings(self, room: int, for_patch: bool) -> Findings:
        base = statements.without_marks(self.plan, self.a) if self.options.partial else self.a
        findings = Findings(self.plan, (self.plan, base, self.at), room, for_patch)
        walk = Walk(self.options, findings, for_patch)
        paused = collector.pause(len(self.a))
        try:
            walk.message(self.plan, self.a, self.b, Place(self.options.scope.at(self.at)))
        except RecursionError:
            raise LimitError("the messages are too deep for Python's recursion limit") from None
        finally:
            collector.resume(paused)
        return findings
