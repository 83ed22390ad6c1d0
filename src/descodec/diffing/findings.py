"""What a walk has found, and where."""

import sys
from typing import Any, Final, final

from mypy_extensions import mypyc_attr

from descodec.diffing.changes import Base, Change, Entry
from descodec.diffing.redaction import secrets_of
from descodec.path import Path, Qualified, Step
from descodec.query.fields import step_to
from descodec.query.keys import KeyReader
from descodec.query.scope import Scope
from descodec.reflect.plan import Field, Plan

_HERE: Final = Path()


@final
@mypyc_attr(acyclic=True)
class Place:
    """A part of the two messages, with the `scope` of the user's rules there.

    `mark` leads here from `parent`. It is a field, an index, a map's key, a step, or an element
    that goes by its `key`. Steps are made of marks only once there is a change.
    """

    def __init__(self, scope: Scope, parent: "Place | None" = None, mark: Any = None) -> None:
        self.scope: Final = scope
        self.parent: Final = parent
        self.mark: Final = mark
        self.key: KeyReader | None = None
        self.depth: int = parent.depth if parent else 0  # In messages.
        self.map_key: object = parent.map_key if parent else None  # Of the nearest map entry.
        self.is_in_struct: bool = parent.is_in_struct if parent else False
        self._steps: tuple[Step, ...] = ()

    def field(self, field: Field) -> "Place":
        place = Place(self.scope.field(field), self, field)
        place.depth += 1
        place.is_in_struct = self.is_in_struct or field.is_implied
        return place

    def entry(self, key: Any) -> "Place":
        place = Place(self.scope.entry(key), self, key)
        place.map_key = key
        return place

    def element(self, index: int | None = None) -> "Place":
        """That of a list's element, apart from any rule that singles it out."""
        return Place(self.scope.any_element(), self, index)

    def contents(self, plan: Plan) -> "Place":
        """That of the message in an Any or in bytes."""
        place = self.step(Qualified(plan.name))
        place.depth += 1
        return place

    def step(self, step: Step) -> "Place":
        return Place(self.scope.step(step), self, step)

    def steps(self) -> tuple[Step, ...]:
        unnamed, known = [], self
        while known.parent is not None and not known._steps:
            unnamed.append(known)
            known = known.parent
        steps = known._steps
        for place in reversed(unnamed):
            steps += (step_to(place.mark) if place.key is None else place.key.step(place.mark),)
            place._steps = steps
        return steps

    def short_steps(self) -> tuple[Step, ...]:
        """As `steps`, with `meta["a"][1]` for `meta.fields["a"].list_value.values[1]`."""
        if self.parent is None or not self.is_in_struct:
            return self.steps()
        is_implied = isinstance(self.mark, Field) and self.mark.is_implied
        return self.parent.short_steps() + (() if is_implied else self.steps()[-1:])


@final
class Findings:
    """The changes to a message of type `plan`, which is `base`, or to a stream of them.

    There is `room` for so many `entries`. The changes after those are only counted. While the walk
    is `probing` whether two values are equal, a change only sets `differs`. Paths leave
    out the fields that a Struct implies, unless they are `for_patch`: stored paths have them all.
    """

    def __init__(
        self,
        plan: Plan | None = None,
        base: Base | None = None,
        room: int = sys.maxsize,
        for_patch: bool = False,
    ) -> None:
        self.plan: Final = plan
        self.base: Final = base
        self.room: Final = room
        self.for_patch: Final = for_patch
        self.entries: Final[list[Entry]] = []
        self.unbuilt: Final[dict[str, int]] = {}  # Counts by op.
        self.notes: Final[list[str]] = []
        self.probing = False
        self.differs = False

    def admits(self, op: str, count: int = 1) -> bool:
        """Takes note of some changes, and says whether to make an entry of them."""
        if self.probing:
            self.differs = True
        elif len(self.entries) < self.room:
            return True
        else:
            self.unbuilt[op] = self.unbuilt.get(op, 0) + count
        return False

    def add(self, op: str, old: Any, new: Any, at: Place) -> Change | None:
        if not self.admits(op):
            return None
        change = self.placed(Change(op, _HERE, old, new), at)
        self.entries.append(change)
        return change

    def placed(self, change: Change, at: Place) -> Change:
        """Makes a change whose path starts at a place into one whose path starts at the root."""
        steps = at.steps() + change.path.steps
        redacted, change.secret_steps = secrets_of(self.plan, steps)
        if at.is_in_struct and not self.for_patch:
            steps = at.short_steps() + change.path.steps
        change.path = Path(steps if self.base is None else self.base[2].steps + steps)
        change.redacted = change.redacted or redacted
        change.base = self.base
        return change
