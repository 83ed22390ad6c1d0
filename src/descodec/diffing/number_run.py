"""Many numbers of one list that changed in place, held as the two lists and not as changes."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import filterfalse

from descodec.diffing.changes import Batch, Change
from descodec.diffing.numbers import Numbers
from descodec.path import Key
from descodec.query.values import FieldValue
from descodec.reflect.plan import Field

_FIRST = 3  # Changes that a summary spells out.


class NumberRun(Batch):
    """`whole` is a change to the list, and `offsets` are where `a` and `b` differ."""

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
