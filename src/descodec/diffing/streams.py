"""Comparing two streams of records as two lists, a window at a time."""

import marshal
import sys
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from descodec.diffing.changes import Entry, Remainder
from descodec.diffing.diff import LIMIT, Diff
from descodec.diffing.equality import Equality
from descodec.diffing.findings import Findings, Place
from descodec.diffing.lookahead import Records, Spool
from descodec.diffing.pairing.align import paired, paired_whole
from descodec.diffing.pairing.elements import Elements
from descodec.diffing.pairing.stream_cuts import ENDS, Cut, Cutter
from descodec.diffing.pairing.subsequence import increasing
from descodec.diffing.rules import DiffOptions
from descodec.diffing.walk import Walk
from descodec.display.text import printable
from descodec.errors import UsageError
from descodec.query.keys import KeyReader
from descodec.reflect.plan import Plan

WINDOW_RECORDS = 4096
WINDOW_BYTES = 1 << 23
ROOM = 200  # Changes that are built at once. Each may hold a whole record.


class _Window(NamedTuple):
    """Some records of each side. If it is open, its last ones may pair with what follows."""

    a: list[bytes]
    b: list[bytes]
    first_a: int
    first_b: int
    is_open: bool


def diff_streams(
    plan: Plan, a: Iterable[bytes], b: Iterable[bytes], options: DiffOptions, advice: str = ""
) -> Diff:
    """Compares records that `scan.checked` has passed. Keyed or unordered ones are read whole.

    If many records differ, and they are most of the streams, a note says so and gives the `advice`.
    """
    streams, equality = _Streams(plan, options), Equality(options, False)
    if not equality.keeps_order(plan.holder(), options.scope):
        window = _Window(list(a), list(b), 0, 0, False)
        _require_key(equality.key_of(plan.holder(), options.scope), window.a + window.b)
        streams.add(window)
    elif options.scope.wanted_indices:
        streams.add_in_step(Records(a), Records(b))
    else:
        streams.add_all(Cutter(equality, plan.holder(), Records(a), Records(b)))
    diff = Diff(streams.entries, streams.notes)
    differing = min(streams.records - streams.equal_records, len(diff))
    if advice and differing > max(LIMIT, streams.records // 2):
        diff.notes.append(f"Most records differ. {advice}")
    return diff


def _require_key(key: KeyReader | None, records: list[bytes]) -> None:
    """A feature's name is data, so only the records can show that a key is misspelt."""
    if key is not None and records and not any(map(key.is_held_by, records)):
        named = printable(",".join(map(str, key.paths)))
        raise UsageError(f"keys `{named}`: no record has this, so it may be misspelt")


class _Streams:
    def __init__(self, plan: Plan, options: DiffOptions) -> None:
        self.plan = plan
        self.options = options
        self.entries: list[Entry] = []
        self.notes: list[str] = []
        self.spool = Spool()  # The windows for whose changes there was no room.
        self.records = 0  # So far, on the longer side.
        self.equal_records = 0

    def add_all(self, cutter: Cutter) -> None:
        a, b, start = cutter.a, cutter.b, Cut(0, 0)
        while a.has(start.a) or b.has(start.b):
            ahead = _window(a, b, start, ENDS)
            end = Cut(start.a + len(ahead.a), start.b + len(ahead.b))
            is_last = not (a.has(end.a) or b.has(end.b))
            needs_no_cut = is_last or not (ahead.a and ahead.b) or ahead.a == ahead.b
            size = max(len(ahead.a), len(ahead.b))
            for cut in [end] if needs_no_cut else cutter.cuts(start, size):
                while start != cut:
                    start = self.add(_window(a, b, start, cut))
            a.release(start.a)
            b.release(start.b)

    def add_in_step(self, a: Records, b: Records) -> None:
        """Keeps records of the same index in one window, for a rule that names them by it."""
        start = 0
        while a.has(start) or b.has(start):
            left, right, *_ = _window(a, b, Cut(start, start), ENDS)
            size = min(len(left), len(right)) or max(len(left), len(right))
            self.add(_Window(left[:size], right[:size], start, start, False))
            start += size
            a.release(start)
            b.release(start)

    def add(self, window: _Window) -> Cut:
        """Returns how far it got."""
        size_a = size_b = equal = len(window.a)
        if window.a != window.b:
            found, lists = _compare(self.plan, self.options, window, ROOM - len(self.entries))
            size_a, size_b = len(lists.to_b), len(lists.to_a)
            equal = sum(lists.is_known_equal(i, j) for i, j in enumerate(lists.to_b) if j >= 0)
            self.entries += found.entries
            self.notes += found.notes
            if found.unbuilt:
                again = partial(_replay, self.plan, self.options, self.spool, len(self.spool))
                self.entries.append(Remainder(found.unbuilt, len(found.entries), again))
                self.spool.append(marshal.dumps(tuple(window)))
        reached = Cut(window.first_a + size_a, window.first_b + size_b)
        self.records = max(reached)
        self.equal_records += equal
        return reached


def _replay(plan: Plan, options: DiffOptions, spool: Spool, number: int) -> list[Entry]:
    return _compare(plan, options, _Window(*marshal.loads(spool[number])), sys.maxsize)[0].entries


def _compare(
    plan: Plan, options: DiffOptions, window: _Window, room: int
) -> tuple[Findings, Elements]:
    walk = Walk(options, Findings(plan, room=room))
    at = Place(options.scope)
    if walk.keeps_order(plan.holder(), at.scope):
        lists = paired(walk, plan.holder(), window.a, window.b, at)
    else:
        lists = paired_whole(walk, plan.holder(), window.a, window.b, at, is_reported=False)
    if window.is_open:
        size_a, size_b = _settled(lists)
        lists.to_b = [j if j < size_b else -1 for j in lists.to_b[:size_a]]
        lists.to_a = [i if i < size_a else -1 for i in lists.to_a[:size_b]]
    if lists.ordered:
        indices = [index - window.first_a for index in options.scope.wanted_indices]
        lists.pair_by_index([index for index in indices if index >= 0])
    lists.first_a, lists.first_b = window.first_a, window.first_b
    lists.size_a = lists.size_b = 0  # Not known, so no index counts from the end.
    walk.elements(lists)
    return walk.findings, lists


def _window(a: Records, b: Records, start: Cut, end: Cut) -> _Window:
    left = a.take(start.a, min(end.a, start.a + WINDOW_RECORDS), WINDOW_BYTES)
    right = b.take(start.b, min(end.b, start.b + WINDOW_RECORDS), WINDOW_BYTES)
    is_open = (start.a + len(left), start.b + len(right)) != end
    return _Window(left, right, start.a, start.b, is_open)


def _settled(lists: Elements) -> tuple[int, int]:
    """How much of each side to report now: most of the pairs, and at least half of one side."""
    size_a, size_b = len(lists.a), len(lists.b)
    staying = increasing(lists.to_b)
    if staying:
        i = staying[len(staying) * 7 // 8]
        if i >= size_a // 2 or lists.to_b[i] >= size_b // 2:
            return i + 1, lists.to_b[i] + 1
    half = (min(size_a, size_b) + 1) // 2
    return (half, half) if half else (size_a, size_b)
