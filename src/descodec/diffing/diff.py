"""A diff: the changes from A to B, and what can be made of them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, overload

from descodec.diffing.changes import Change, Entry, count_ops, every_change
from descodec.diffing.reporting.figures import Figure
from descodec.errors import UsageError
from descodec.path import Path
from descodec.reflect.plan import Plan

# A program that only asks whether two messages differ neither prints nor patches.
# The methods import what does that.
if TYPE_CHECKING:
    from descodec.diffing.patching.patch_file import Patch

LIMIT = 50  # Changes that are listed in each part of a report, unless all are asked for.


class Comparison(Protocol):
    """Two messages that can be compared again."""

    plan: Plan

    def entries(self, for_patch: bool) -> list[Entry]: ...


class Diff(Sequence[Change]):
    """The changes from A to B. False when there are none; `str` gives the report.

    `notes` say how the comparison was made, where a reader should know. `caveats` say what it left
    out, and go in the verdict's own line. `figures` are for a report to draw. `a + b` joins two.

    A patch must also restore what does not count as a change, such as the order of a keyed list.
    So it is made from the diff's `source`: the two messages, or in a pickle the patch's text. With
    no source, a diff can be a patch only if it is `complete`: no option let order go unreported.
    """

    def __init__(
        self,
        changes: Iterable[Entry] = (),
        notes: Iterable[str] = (),
        source: Comparison | str | None = None,
        complete: bool = False,
        figures: Iterable[Figure] = (),
        caveats: Iterable[str] = (),
    ) -> None:
        self.entries: list[Entry] = list(changes.entries if type(changes) is Diff else changes)
        self.notes = list(dict.fromkeys(notes)) if notes else []
        self.source = source
        self.complete = complete
        self.figures = list(figures)
        self.caveats = list(caveats)

    def __bool__(self) -> bool:
        return bool(self.entries)

    def __len__(self) -> int:
        return sum(count_ops(self.entries).values())

    def __iter__(self) -> Iterator[Change]:
        return every_change(self.entries)

    @cached_property
    def _changes(self) -> list[Change]:
        return list(every_change(self.entries))

    @overload
    def __getitem__(self, index: int) -> Change: ...
    @overload
    def __getitem__(self, index: slice) -> "Diff": ...
    def __getitem__(self, index: int | slice) -> "Change | Diff":
        if not isinstance(index, slice):
            return self._changes[index]
        changes = self._changes[index]
        source = self.source if len(changes) == len(self) else None
        return Diff(changes, self.notes, source, self.complete, caveats=self.caveats)

    def __add__(self, other: "Diff") -> "Diff":
        if not isinstance(other, Diff):
            return NotImplemented
        complete = self.complete and other.complete
        entries, notes = self.entries + other.entries, self.notes + other.notes
        figures, caveats = self.figures + other.figures, self.caveats + other.caveats
        return Diff(entries, notes, None, complete, figures, caveats)

    def __eq__(self, other: object) -> bool:
        """Equal diffs print and patch alike. A list is compared with the changes alone."""
        if not isinstance(other, Diff):
            return list(self) == other
        same = list(self) == list(other) and self.notes == other.notes
        return same and self._patch_text() == other._patch_text()

    def __reduce__(self) -> tuple[Any, ...]:
        source = self._patch_text()
        return Diff, (list(self), self.notes, source, self.complete, self.figures, self.caveats)

    def __repr__(self) -> str:
        return f"Diff({list(self)!r})"

    def __str__(self) -> str:
        return self.report()

    def under(self, prefix: str | Path) -> "Diff":
        """The same changes, in a message that is part of something larger."""
        return Diff([change.under(prefix) for change in self], self.notes, None, self.complete)

    def report(
        self,
        *,
        limit: int | None = LIMIT,
        color: bool = False,
        reveal: bool = False,
        hint: str = "",
    ) -> str:
        """The changes for people to read, then the notes and a count. No `limit` lists them all.

        `reveal` prints the fields that are marked `debug_redact`. `hint` follows "and 3 more".
        """
        from descodec.diffing.reporting.report import Report

        return Report(limit, color, reveal, hint).render(self.entries, self.notes, self.caveats)

    def json_pieces(self) -> Iterator[str]:
        """`to_dict` as JSON, with a line for each change, which is built when its turn comes."""
        head, _, tail = json.dumps(self._frame([])).partition("[]")
        yield f"{head}["
        separator = "\n  "
        for change in self:
            yield separator + json.dumps(change.to_dict())
            separator = ",\n  "
        yield f"\n]{tail}\n" if self else f"]{tail}\n"

    def to_dict(self) -> dict[str, Any]:
        """What `diff --json` prints."""
        return self._frame([change.to_dict() for change in self])

    def _frame(self, changes: object) -> dict[str, Any]:
        result = {"equal": not self, "changes": changes}
        remarks = {"notes": self.notes, "caveats": self.caveats}
        return result | {key: texts for key, texts in remarks.items() if texts}

    def patch(self) -> "Patch":
        """What turns A into B. Raises UsageError if this diff does not tell."""
        from descodec.diffing.patching.anchors import anchored
        from descodec.diffing.patching.patch_file import load

        if isinstance(self.source, str):
            return load(self.source)
        if self.source is not None:
            edits = every_change(self.source.entries(for_patch=True))
            return anchored(self.source.plan.name, list(edits))
        if not self.complete:
            raise UsageError(
                "only a whole diff of two messages, as Codec.diff gives it, can be a patch; "
                "to apply just the changes that are listed, pass list(diff)"
            )
        return anchored(None, list(self))

    def to_patch(self) -> str:
        """The text of a patch file."""
        from descodec.diffing.patching.patch_file import dump

        return dump(self.patch())

    def _patch_text(self) -> str | None:
        return None if self.source is None and not self.complete else self.to_patch()
