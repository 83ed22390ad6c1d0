"""Two messages and the options to compare them under."""

import sys
from typing import Final, final

from descodec.convert import collector
from descodec.diffing.changes import Entry
from descodec.diffing.findings import Findings, Place
from descodec.diffing.rules import DiffOptions
from descodec.diffing.scan import checked
from descodec.diffing.walk import Walk
from descodec.errors import LimitError
from descodec.path import Path
from descodec.reflect.plan import Plan


@final
class Comparison:
    """What a diff was made from. If the messages are part of something larger, `at` is where."""

    def __init__(self, plan: Plan, a: bytes, b: bytes, options: DiffOptions, at: Path) -> None:
        self.plan: Final = plan
        self.a: Final = checked(plan, a)
        self.b: Final = checked(plan, b, like=self.a)
        self.options: Final = options
        self.at: Final = at

    def entries(self, for_patch: bool = False) -> list[Entry]:
        return self.findings(sys.maxsize, for_patch).entries

    def findings(self, room: int, for_patch: bool = False) -> Findings:
        findings = Findings(self.plan, (self.plan, self.a, self.at), room)
        walk = Walk(self.options, findings, for_patch)
        paused = collector.pause(len(self.a))
        try:
            walk.message(self.plan, self.a, self.b, Place(self.options.scope.at(self.at)))
        except RecursionError:
            raise LimitError("the messages are too deep for Python's recursion limit") from None
        finally:
            collector.resume(paused)
        return findings
