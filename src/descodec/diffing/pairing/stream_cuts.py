"""Cutting two streams at places where they agree, however far apart those have drifted."""

import sys
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from descodec.diffing.equality import Equality
from descodec.diffing.findings import Place
from descodec.diffing.lookahead import Records
from descodec.diffing.pairing.likeness import leaves, likeness
from descodec.reflect import runtime
from descodec.reflect.plan import Field

_WITNESSES = 32  # Records that are compared to confirm that two streams agree from some place.
_SPARSENESS = 128  # n records into a search, one in n / 128 is remembered.
_REMEMBERED = 8192  # Fingerprints.


class Cut(NamedTuple):
    """An index in A and one in B."""

    a: int
    b: int


ENDS = Cut(sys.maxsize, sys.maxsize)


class Cutter:
    def __init__(self, equality: Equality, field: Field, a: Records, b: Records) -> None:
        self.equality = equality
        self.field = field
        self.a = a
        self.b = b
        self._each = Place(equality.options.scope).element()
        self._fingerprints: dict[int, int] = {}

    def cuts(self, start: Cut, window: int) -> Iterator[Cut]:
        """The next few cuts. Between two, the sides are about as long, or one is empty."""
        step = max(1, window * 3 // 4)
        end = self.agreement(Cut(start.a + step, start.b + step), ENDS)
        if (
            max(end.a - start.a, end.b - start.b) <= window
            and abs(_surplus(start, end)) < step // 2
        ):
            yield end
            return
        while start != end:
            cut = self.agreement(Cut(start.a + 1, start.b + 1), end)
            if abs(_surplus(start, cut)) > window // 4:
                yield from self.around_surplus(start, cut)
            yield cut
            start = cut

    def agreement(self, start: Cut, end: Cut) -> Cut:
        """A place, soon after `start`, from which both have the same records. If none, the end.

        Both sides are read in step, and each record is sought among some of the other side's.
        """
        seen_a: dict[int, int] = {}
        seen_b: dict[int, int] = {}
        offset = due = 0
        while True:
            i, j = start.a + offset, start.b + offset
            in_a, in_b = i < end.a and self.a.has(i), j < end.b and self.b.has(j)
            if not (in_a or in_b):
                return Cut(min(end.a, self.a.count), min(end.b, self.b.count))
            x = self.fingerprint(self.a[i]) if in_a and (in_b or seen_b) else None
            y = self.fingerprint(self.b[j]) if in_b and (in_a or seen_a) else None
            if x is not None and x == y and self.agree_from(i, j):
                return Cut(i, j)
            if x in seen_b and self.agree_from(i, seen_b[x]):
                return Cut(i, seen_b[x])
            if y in seen_a and self.agree_from(seen_a[y], j):
                return Cut(seen_a[y], j)
            if offset == due:
                due += 1 + offset // _SPARSENESS
                if x is not None:
                    seen_a.setdefault(x, i)
                if y is not None:
                    seen_b.setdefault(y, j)
            offset += 1

    def agree_from(self, i: int, j: int) -> bool:
        """Three records in common are enough, and one more for each that is a repeat."""
        count = matches = 0
        distinct: set[int] = set()
        while count < _WITNESSES and self.a.has(i + count) and self.b.has(j + count):
            x, y = self.a[i + count], self.b[j + count]
            distinct.add(self.fingerprint(x))
            if x == y or self.fingerprint(x) == self.fingerprint(y):
                matches += 1
            count += 1
        return matches >= min(count, 3 + count - len(distinct))

    def around_surplus(self, start: Cut, end: Cut) -> tuple[Cut, Cut]:
        """Where the records that only one side has begin and end, among some that all differ."""
        common = min(end.a - start.a, end.b - start.b)
        after = Cut(end.a - common, end.b - common)

        def is_past(offset: int) -> bool:
            return self.likeness_at(after, offset) >= self.likeness_at(start, offset)

        offset = bisect_left(range(common), True, key=is_past)
        return Cut(start.a + offset, start.b + offset), Cut(after.a + offset, after.b + offset)

    def likeness_at(self, cut: Cut, offset: int) -> float:
        return likeness(self.form(self.a[cut.a + offset]), self.form(self.b[cut.b + offset]))

    def form(self, record: bytes) -> object:
        return self.equality.form(self.field, record, self._each)

    def fingerprint(self, record: bytes) -> int:
        """Mostly the same for equal records. A mistake makes a diff longer, but never wrong."""
        known = self._fingerprints.get(hash(record))
        if known is None:
            if len(self._fingerprints) >= _REMEMBERED:
                self._fingerprints.clear()
            known = self._fingerprints[hash(record)] = hash(self.essence(record))
        return known

    def essence(self, record: bytes) -> object:
        options = self.equality.options
        if options.has_tolerance:
            return frozenset(x for x in leaves(self.form(record)) if not isinstance(x[1], float))
        if options.given or options.equivalent:
            return self.form(record)
        return runtime.normalize(self.field.message, record)  # Quicker, and it sorts maps too.


def _surplus(start: Cut, end: Cut) -> int:
    return (end.b - start.b) - (end.a - start.a)
