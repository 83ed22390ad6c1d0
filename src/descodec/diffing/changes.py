"""The differences between two messages: one at a time, and in batches."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import filterfalse
from typing import Any, NamedTuple

from descodec.diffing.numbers import Numbers
from descodec.diffing.redaction import holds_secret, masked
from descodec.display.text import REDACTED
from descodec.path import Key, Keyed, Path, Step
from descodec.query.values import FieldValue, plain_json
from descodec.reflect.plan import Field, Plan

OPS = ("change", "add", "remove", "move")
_FIRST = 3  # Changes that the summary of a run spells out.

# The message that a change was found in: its type, its bytes, and its path in anything larger.
Base = tuple[Plan, bytes, Path]


class Neighbours(NamedTuple):
    """The keys of the elements that a keyed element goes between. None is an end of the list."""

    after: Keyed | None
    before: Keyed | None


class Change:
    """One difference between A and B.

    `op` is "add", "remove", "change" or "move". `old` and `new` are Python-style values, None on
    the side that has none, and the two indices for a move. `tensor` sums up a changed tensor, as a
    dict with "changed", "total", "max_abs" and "first", a list of dicts with "index", "old", "new".
    `derived` says that the change only follows from another. `details` are more members for
    `to_dict`, ready for JSON.

    `redacted` says that `old` and `new` are not for people to read, nor are the keys in the path's
    `secret_steps`.

    The rest serves a patch. `base` is A. An element that is added by key has its `index` in B; one
    added by index has the `size` of A's list; and one moved by index is there as `element`. One
    that is added or moved by key has its `neighbours` in B. In a list with no key, it `follows` the
    element that has this index in A, or the list's start, which is -1.
    """

    __slots__ = (
        "base",
        "derived",
        "details",
        "element",
        "follows",
        "held_new",
        "held_old",
        "index",
        "neighbours",
        "op",
        "path",
        "redacted",
        "secret_steps",
        "size",
        "tensor",
    )

    def __init__(
        self,
        op: str,
        path: str | Path,
        old: Any = None,
        new: Any = None,
        tensor: dict[str, Any] | None = None,
        *,
        derived: bool = False,
        details: dict[str, Any] | None = None,
    ) -> None:
        self.op = op
        self.path = path if isinstance(path, Path) else Path.parse(path)
        self.held_old = old
        self.held_new = new
        self.tensor = tensor
        self.derived = derived
        self.details = details
        self.redacted = False
        self.secret_steps: tuple[Step, ...] = ()
        self.base: Base | None = None
        self.index: int | None = None
        self.size: int | None = None
        self.element: Any = None
        self.neighbours: Neighbours | None = None
        self.follows: int | None = None

    @property
    def old(self) -> Any:
        return _python_style(self.held_old)

    @property
    def new(self) -> Any:
        return _python_style(self.held_new)

    def shown_path(self, reveal: bool = False) -> Path:
        """The path for people to read, in which secrets are masked."""
        return self.path if reveal else masked(self.path, self.secret_steps)

    def replace(self, **attributes: Any) -> "Change":
        """A copy with other attributes, as in `change.replace(derived=True)`."""
        copy = Change(self.op, self.path)
        for name in self.__slots__:
            setattr(copy, name, getattr(self, name))
        for name, value in attributes.items():
            setattr(copy, name, Path.parse(value) if name == "path" else value)
        return copy

    def under(self, prefix: str | Path) -> "Change":
        """The same change, in a message that is part of something larger."""
        path = Path.parse(prefix)
        base = None
        if self.base is not None:
            plan, data, at = self.base
            base = plan, data, path / at
        return self.replace(path=path / self.path, base=base)

    def to_dict(self) -> dict[str, Any]:
        """The change with JSON-style values, as `diff --json` prints it."""
        result: dict[str, Any] = {"op": self.op, "path": str(self.path)}
        if self.tensor is not None:
            result["tensor"] = plain_json(self.tensor)
        else:
            result["old"], result["new"] = _json_style(self.held_old), _json_style(self.held_new)
        if self.derived:
            result["derived"] = True
        return result | self.details if self.details else result

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Change) and self._compared() == other._compared()

    def _compared(self) -> object:
        values = plain_json([self.old, self.new, self.tensor])  # So that NaN equals NaN.
        return self.op, self.path, values, self.derived, self.details

    def __hash__(self) -> int:
        return hash((self.op, self.path))

    def __reduce__(self) -> tuple[Any, ...]:
        """A field cannot be pickled, so values go in the Python style, and are redacted whole."""
        state = {name: _python_style(getattr(self, name)) for name in self.__slots__}
        state |= {"base": None, "redacted": self._has_secret()}
        return Change, (self.op, self.path), (None, state)

    def __repr__(self) -> str:
        values = f"tensor={self.tensor!r}" if self.tensor else f"{self.old!r}, {self.new!r}"
        values = REDACTED if self._has_secret() else values
        return f"Change({self.op!r}, {str(self.shown_path())!r}, {values})"

    def _has_secret(self) -> bool:
        return self.redacted or any(
            holds_secret(value.field.message, value.raw)
            for value in (self.held_old, self.held_new)
            if isinstance(value, FieldValue) and value.field.is_message
        )


class Batch:
    """Consecutive changes that have been counted, and are built only if someone looks."""

    def __init__(self, counts: Counter[str]) -> None:
        self.counts = counts  # By op.

    def entries(self) -> Iterator["Entry"]:
        raise NotImplementedError

    def summaries(self) -> Iterator[tuple[Change, int]]:
        """The changes as a short report lists them, each with how many it stands for."""
        return summaries(self.entries())


Entry = Change | Batch


class Remainder(Batch):
    """What a comparison had no room for, after those `built`. To build them, it is run `again`."""

    def __init__(
        self, counts: dict[str, int], built: int, again: Callable[[], list[Entry]]
    ) -> None:
        super().__init__(Counter(counts))
        self.built = built
        self.again = again

    def entries(self) -> Iterator[Entry]:
        return iter(self.again()[self.built :])


class NumberRun(Batch):
    """Many numbers of one list that changed in place, at these `offsets` in `a` and `b`.

    `whole` is a change to the list.
    """

    def __init__(
        self, whole: Change, field: Field, a: Numbers, b: Numbers, offsets: Sequence[int]
    ) -> None:
        super().__init__(Counter(change=len(offsets)))
        self.whole = whole
        self.field = field
        self.a, self.b = a, b
        self.offsets = offsets

    def entries(self) -> Iterator[Change]:
        for index, old, new in map(self._values_at, self.offsets):
            yield self.whole.replace(path=self.whole.path / Key(index), held_old=old, held_new=new)

    def summaries(self) -> Iterator[tuple[Change, int]]:
        first = [
            {"index": [index], "old": old.literal(), "new": new.literal()}
            for index, old, new in map(self._values_at, self.offsets[:_FIRST])
        ]
        a, b = self.a.values, self.b.values
        gaps = (abs(a[n] - b[n]) for n in self.offsets)
        largest = max(filterfalse(math.isnan, gaps), default=None)
        count, total = len(self.offsets), len(self.a.cells) // self.a.width
        summary = {"changed": count, "total": total, "max_abs": largest, "first": first}
        yield self.whole.replace(tensor=summary), count

    def _values_at(self, offset: int) -> tuple[int, FieldValue, FieldValue]:
        old, new = (FieldValue(self.field, side.values[offset]) for side in (self.a, self.b))
        return self.a.start + offset, old, new


def every_change(entries: Iterable[Entry]) -> Iterator[Change]:
    for entry in entries:
        if isinstance(entry, Batch):
            yield from every_change(entry.entries())
        else:
            yield entry


def summaries(entries: Iterable[Entry]) -> Iterator[tuple[Change, int]]:
    for entry in entries:
        yield from entry.summaries() if isinstance(entry, Batch) else [(entry, 1)]


def count_ops(entries: Iterable[Entry]) -> dict[str, int]:
    counts: dict[str, int] = {}
    for entry in entries:
        for op, count in entry.counts.items() if isinstance(entry, Batch) else [(entry.op, 1)]:
            counts[op] = counts.get(op, 0) + count
    return counts


def _python_style(value: Any) -> Any:
    return value.styled(False) if isinstance(value, FieldValue) else value


def _json_style(value: Any) -> Any:
    return value.styled(True) if isinstance(value, FieldValue) else plain_json(value)
