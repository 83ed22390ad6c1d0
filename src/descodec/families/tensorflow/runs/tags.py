"""Comparing what two runs wrote under one tag, step by step."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from descodec.diffing.changes import Change
from descodec.diffing.compare import diff_messages
from descodec.diffing.equality import Equality
from descodec.diffing.reporting.change_text import account
from descodec.diffing.reporting.figures import Point
from descodec.diffing.rules import DiffOptions
from descodec.display.text import spell_value
from descodec.display.words import counted
from descodec.families.tensorflow.bundled import parse, schema
from descodec.families.tensorflow.runs.run import SCALARS, Entry, Series
from descodec.path import Path
from descodec.query.scope import Scope
from descodec.query.values import plain_json

_SLICES = 150  # Of a curve.
# How a step can be on one side more than on the other: as JSON has it, and as people do.
_UNEVEN = {
    "only_in_a": "only A has",
    "repeated_in_a": "A wrote again",
    "only_in_b": "only B has",
    "repeated_in_b": "B wrote again",
}


class TagComparison:
    """A step's last value is compared with the other run's last, and so on backwards."""

    def __init__(
        self, a: Series | None, b: Series | None, options: DiffOptions, scope: Scope
    ) -> None:
        """`options` have no paths, and `scope` is the tag's."""
        self.a, self.b, self.options = a, b, options
        self.same_scalar = Equality(options, False).same_scalar
        self.compared = 0
        self.changed: list[tuple[int, Entry, Entry]] = []
        self.uneven: dict[str, list[int]] = {key: [] for key in _UNEVEN}
        old, new = (series.by_step() if series else {} for series in (a, b))
        for step in sorted(old.keys() | new.keys()):
            if scope.entry(step).counts:
                self._compare(step, old.get(step, []), new.get(step, []))
        self.other_metadata = bool(a and b and scope.counts and _metadata(a) != _metadata(b))
        firsts = [steps[0] for steps in self.uneven.values() if steps]
        self.diverges_at = min(firsts + [step for step, _, _ in self.changed[:1]], default=None)

    def _compare(self, step: int, old: list[Entry], new: list[Entry]) -> None:
        if len(old) > len(new):
            self.uneven["repeated_in_a" if new else "only_in_a"].append(step)
        elif len(old) < len(new) and not self.options.partial:
            self.uneven["repeated_in_b" if old else "only_in_b"].append(step)
        if old and new:
            self.compared += 1
            for ours, theirs in zip(reversed(old), reversed(new), strict=False):
                if not self.same_scalar(ours, theirs) and self._differ(ours, theirs):
                    self.changed.append((step, ours, theirs))
                    return

    def _differ(self, old: Entry, new: Entry) -> bool:
        return isinstance(old, float) or isinstance(new, float) or bool(self._inside(old, new))

    def _inside(self, old: bytes, new: bytes) -> Sequence[Change]:
        return diff_messages(schema()["tensorflow.Summary.Value"].plan, old, new, self.options)

    def changes(self, path: Path) -> list[Change]:
        """The one change that sums up the tag, if it differs."""
        if self.diverges_at is None and not self.other_metadata:
            return []
        facts: dict[str, Any] = {"first": self.diverges_at, "compared": self.compared}
        facts |= {"changed": len(self.changed), "max_abs": self._largest()[0]}
        facts |= {key: len(steps) for key, steps in self.uneven.items()}
        op, summary, old, new = "change", "; ".join(self._findings()), None, None
        if self.a and not self.b:
            op, summary = "remove", f"{self.a.kind} at {_steps(self.uneven['only_in_a'])}"
        elif self.b and not self.a:
            op, summary = "add", f"{self.b.kind} at {_steps(self.uneven['only_in_b'])}"
        elif self.changed and all(isinstance(entry, float) for entry in self.changed[0][1:]):
            _, old, new = self.changed[0]
        details = {"summary": summary, "steps": plain_json(facts)}
        return [Change(op, path, old, new, details=details)]

    def _findings(self) -> Iterator[str]:
        if self.changed:
            yield self._values()
        for step, old, new in self.changed if len(self.changed) > 1 else ():
            if any(isinstance(entry, float) and not math.isfinite(entry) for entry in (old, new)):
                yield f"{self._account(old, new)} at step {step}"
                break
        yield from (
            f"{_UNEVEN[key]} {_steps(steps)}" for key, steps in self.uneven.items() if steps
        )
        if self.other_metadata:
            yield "its metadata differs"

    def _values(self) -> str:
        step, old, new = self.changed[0]
        if len(self.changed) == 1:
            return f"differs at step {step}, {self._account(old, new)}"
        share = f"{len(self.changed):,} of {counted(self.compared, 'step')}"
        text = f"differs from step {step}, in {share}"
        if isinstance(old, bytes) or isinstance(new, bytes):
            return f"{text}, first {self._account(old, new)}"
        most, where = self._largest()
        return text if most is None else f"{text}, by up to {most:.6g} at step {where}"

    def _largest(self) -> tuple[float | None, int | None]:
        """The largest finite gap between scalars, and its step."""
        gaps = (
            (abs(new - old), step)
            for step, old, new in self.changed
            if isinstance(old, float) and isinstance(new, float) and math.isfinite(new - old)
        )
        return max(gaps, key=lambda gap: gap[0], default=(None, None))

    def _account(self, old: Entry, new: Entry) -> str:
        if isinstance(old, float) or isinstance(new, float):
            digits = None if _spell(old, 6) == _spell(new, 6) else 6
            return f"{_spell(old, digits)} -> {_spell(new, digits)}"
        if self.a and self.a.kind in ("images", "audio"):
            return f"in its {self.a.kind}"
        return f"in {in_a_line(self._inside(old, new)[0])}"


def in_a_line(change: Change) -> str:
    lines = account(change, 60, False)[: 1 if change.tensor else 2]
    what = {"add": "only B has ", "remove": "only A has "}.get(change.op, "")
    return f"{change.path}: {what}{' '.join(lines)}"


def _spell(entry: Entry, digits: int | None) -> str:
    return "no scalar" if isinstance(entry, bytes) else spell_value(entry, digits=digits)


def _steps(steps: Sequence[int]) -> str:
    if len(steps) == 1:
        return f"step {steps[0]}"
    return f"{len(steps):,} steps from {steps[0]} to {steps[-1]}"


def _metadata(series: Series) -> set[bytes]:
    """Only some writers say of a scalar that it is one."""
    found = set()
    for data in series.metadata:
        metadata = parse("SummaryMetadata", data)
        if metadata.plugin_data.plugin_name == SCALARS and not metadata.plugin_data.content:
            metadata.ClearField("plugin_data")
            metadata.ClearField("data_class")
        found.add(metadata.SerializeToString())
    return found - {b""}


def curve_of(series: Series | None, diverges_at: int | None) -> list[Point]:
    """Keeps both ends, `diverges_at` and the step before it, and some points of each slice.

    Those are its least and greatest values, and its first that is not finite.
    """
    latest = dict(zip(series.steps, series.entries, strict=True)) if series else {}
    scalars = {step: entry for step, entry in latest.items() if isinstance(entry, float)}
    steps = sorted(scalars)
    values = [scalars[step] for step in steps]
    kept = {0, len(steps) - 1} if steps else set()
    if diverges_at in scalars:
        place = steps.index(diverges_at)
        kept |= {max(place - 1, 0), place}
    size = len(steps) // _SLICES + 1
    for start in range(0, len(steps), size):
        piece = values[start : start + size]
        finite = list(filter(math.isfinite, piece))
        if finite:
            kept |= {start + piece.index(min(finite)), start + piece.index(max(finite))}
        if len(finite) < len(piece):
            kept.add(start + list(map(math.isfinite, piece)).index(False))
    return [(steps[place], values[place]) for place in sorted(kept)]
