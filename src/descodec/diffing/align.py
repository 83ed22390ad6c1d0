"""Alignment: which element of one list became which element of another.

Equal elements are paired first, then those that are alike. Every stage has a budget that grows
with the lists' length, so unrelated lists take near-linear time.
"""

from collections import Counter
from typing import Final, final

from descodec.diffing.likeness import EDITED, MOVED, leaves, likeness
from descodec.diffing.subsequence import Pairable, increasing, long, longest

_NEARBY: Final = 2  # How far from its expected place an edited element is sought in a long gap.
_SMALL_GAP: Final = 100  # Up to this many pairs in a gap, each is considered.
_FEW: Final = 4
_SAME_GAP_BONUS: Final = 0.2
_CLUES: Final = 4  # The most candidates that an element's rare values may nominate.


class Lists(Pairable):
    """Two lists and their pairing so far.

    `to_b[i]` is the partner of A's element i and `to_a[j]` that of B's element j, or -1. `loose`
    says that elements with different forms may yet be equal, as they are under a tolerance.
    """

    def __init__(self, size_a: int, size_b: int, scalars: bool, loose: bool) -> None:
        self.to_b = [-1] * size_a
        self.to_a = [-1] * size_b
        self.scalars = scalars
        self.loose = loose
        self.gave_up = False  # Whether equal elements may have been left unpaired.

    def form_a(self, i: int) -> object:
        raise NotImplementedError

    def form_b(self, j: int) -> object:
        raise NotImplementedError

    def shared_fields(self, i: int, j: int) -> int:
        """How many of two messages' own fields are plainly the same."""
        raise NotImplementedError

    def pair(self, i: int, j: int) -> None:
        self.to_b[i] = j
        self.to_a[j] = i

    def pair_if_free(self, i: int, j: int) -> None:
        if self.to_b[i] < 0 and self.to_a[j] < 0:
            self.pair(i, j)

    def pair_in_order(self, left: list[int], right: list[int]) -> None:
        for place in range(min(len(left), len(right))):
            self.pair(left[place], right[place])

    def free(self, left: list[int], right: list[int]) -> tuple[list[int], list[int]]:
        """Those of some indices that have no partner."""
        return [i for i in left if self.to_b[i] < 0], [j for j in right if self.to_a[j] < 0]

    def moved(self) -> set[int]:
        """The fewest elements of A whose moving puts all the pairs in order."""
        staying = increasing(self.to_b)
        if len(staying) == len(self.to_b) - self.to_b.count(-1):
            return set()
        return {i for i, j in enumerate(self.to_b) if j >= 0}.difference(staying)

    def gaps(self) -> list[tuple[list[int], list[int]]]:
        """The free elements between one unmoved pair and the next, where both lists have some."""
        found: list[tuple[list[int], list[int]]] = []
        x = y = 0
        for i in [*increasing(self.to_b), len(self.to_b)]:
            j = self.to_b[i] if i < len(self.to_b) else len(self.to_a)
            if i > x and j > y:
                left, right = self.free(list(range(x, i)), list(range(y, j)))
                if left and right:
                    found.append((left, right))
            x, y = i + 1, j + 1
        return found


def align(lists: Lists) -> None:
    """Pairs the elements of two lists whose order counts."""
    left, right = _trim(lists)
    if (len(left) <= 1 and len(right) <= 1) or (lists.scalars and _is_spotted(lists, left, right)):
        lists.pair_in_order(left, right)
    elif left and right:
        _align_middle(lists, left, right)


def _trim(lists: Lists) -> tuple[list[int], list[int]]:
    """Pairs the equal elements at both ends, and returns the indices between."""
    start, end_a, end_b = 0, len(lists.to_b), len(lists.to_a)
    while start < end_a and start < end_b and lists.equal(start, start):
        lists.pair(start, start)
        start += 1
    while start < end_a and start < end_b and lists.equal(end_a - 1, end_b - 1):
        end_a -= 1
        end_b -= 1
        lists.pair(end_a, end_b)
    return list(range(start, end_a)), list(range(start, end_b))


def _is_spotted(lists: Lists, left: list[int], right: list[int]) -> bool:
    """Whether the lists differ only at places that are not neighbours."""
    if len(left) != len(right):
        return False
    last = -2
    for i in left:
        if not lists.equal(i, i):
            if last == i - 1:
                return False
            last = i
    return True


def _align_middle(lists: Lists, left: list[int], right: list[int]) -> None:
    common = _common(lists, left, right)
    in_place = [i for i in left if lists.equal(i, i)] if len(left) == len(right) else []
    if len(in_place) >= len(common):
        lists.pair_in_order(in_place, in_place)
    else:
        for i, j in common.items():
            lists.pair(i, j)
    if lists.scalars:
        _align_scalars(lists, left, right)
        if len(left) == len(right) and len(left) - len(in_place) <= _edits(lists, left, right):
            lists.pair_in_order(left, right)
        return
    free_a, free_b = lists.free(left, right)
    if not _are_edited_in_place(lists, free_a, free_b):
        pair_twins(lists, free_a, free_b)
        free_a, free_b = lists.free(free_a, free_b)
        if free_a and free_b:
            pair_alike(lists, lists.gaps(), clues(lists, free_a, free_b), EDITED)
    for gap_a, gap_b in lists.gaps():
        if len(gap_a) == len(gap_b) == 1:
            lists.pair_in_order(gap_a, gap_b)


def _are_edited_in_place(lists: Lists, left: list[int], right: list[int]) -> bool:
    """Spots the usual case, a few separate edits, without the cost of making forms."""
    if len(left) != len(right) or len(left) > _FEW or len(lists.gaps()) != len(left):
        return False
    for place, i in enumerate(left):
        own = lists.shared_fields(i, right[place])
        for j in right[:place] + right[place + 1 :]:
            if lists.shared_fields(i, j) > own or lists.equal(i, j):
                return False
    return True


def _align_scalars(lists: Lists, left: list[int], right: list[int]) -> None:
    """Scalars often recur by chance, so a rewritten run is preferred to a move of a common one."""
    free_a, free_b = lists.free(left, right)
    if not {lists.form_a(i) for i in free_a}.isdisjoint([lists.form_b(j) for j in free_b]):
        counts = Counter([lists.form_a(i) for i in left] + [lists.form_b(j) for j in right])
        pair_twins(lists, [i for i in free_a if counts[lists.form_a(i)] == 2], free_b)
    for gap_a, gap_b in lists.gaps():
        if len(gap_a) == len(gap_b):
            lists.pair_in_order(gap_a, gap_b)
    pair_twins(lists, free_a, free_b)
    for gap_a, gap_b in lists.gaps():
        if len(gap_a) * len(gap_b) <= _SMALL_GAP and min(len(gap_a), len(gap_b)) == 1:
            pair_alike(lists, [(gap_a, gap_b)], [], 0.0)
        else:
            _pair_runs(lists, gap_a, gap_b)


def _pair_runs(lists: Lists, left: list[int], right: list[int]) -> None:
    """Pairs the shorter of two runs with the start or the end of the longer, whichever fits."""
    size = min(len(left), len(right))
    at_start = at_end = 0.0
    for place in range(min(size, _SMALL_GAP)):
        at_start += likeness(lists.form_a(left[place]), lists.form_b(right[place]))
        at_end += likeness(lists.form_a(left[place - size]), lists.form_b(right[place - size]))
    if at_end > at_start:
        left, right = left[-size:], right[-size:]
    lists.pair_in_order(left, right)


def _edits(lists: Lists, left: list[int], right: list[int]) -> int:
    """How many changes the pairing would report."""
    edited = [i for i in left if lists.to_b[i] < 0 or not lists.equal(i, lists.to_b[i])]
    return len(edited) + len(lists.free([], right)[1]) + len(lists.moved())


@final
class _Tokens(Pairable):
    """Compares elements by numbers that stand for their forms."""

    def __init__(self, lists: Lists, left: list[int], right: list[int]) -> None:
        numbers: dict[object, int] = {}
        self.a = [-1] * len(lists.to_b)
        self.b = [-1] * len(lists.to_a)
        for i in left:
            self.a[i] = numbers.setdefault(lists.form_a(i), len(numbers))
        for j in right:
            self.b[j] = numbers.get(lists.form_b(j), -1)

    def equal(self, i: int, j: int) -> bool:
        return self.a[i] == self.b[j]


def _common(lists: Lists, left: list[int], right: list[int]) -> dict[int, int]:
    """A common subsequence. A few edits are found directly, and many by way of the forms."""
    size = len(left) + len(right)
    if lists.loose:
        return long(lists, left, right, 2000 + 2 * size)
    found = longest(lists, left, right, size)
    if found is not None:
        return found
    tokens = _Tokens(lists, left, right)
    in_b = set(tokens.b)
    left, right = [i for i in left if tokens.a[i] in in_b], [j for j in right if tokens.b[j] >= 0]
    return long(tokens, left, right, 20_000 + 16 * size)


def pair_twins(lists: Lists, left: list[int], right: list[int]) -> None:
    """Pairs free elements that have the same form."""
    left, right = lists.free(left, right)
    if not left or not right:
        return
    waiting: dict[object, list[int]] = {}
    for j in reversed(right):
        waiting.setdefault(lists.form_b(j), []).append(j)
    for i in left:
        twins = waiting.get(lists.form_a(i))
        if twins:
            lists.pair(i, twins.pop())


def clues(lists: Lists, left: list[int], right: list[int]) -> list[tuple[int, int]]:
    """Pairs that share a value, such as a name, which none of the other elements has."""
    owners_a = _sole_owners(left, [lists.form_a(i) for i in left])
    owners_b = _sole_owners(right, [lists.form_b(j) for j in right])
    votes: dict[tuple[int, int], int] = {}
    for leaf, i in owners_a.items():
        j = owners_b.get(leaf, -1)
        if i >= 0 and j >= 0:
            votes[i, j] = votes.get((i, j), 0) + 1
    nominated: dict[int, int] = {}
    found: list[tuple[int, int]] = []
    for _, i, j in sorted([(-count, pair[0], pair[1]) for pair, count in votes.items()]):
        nominated[i] = nominated.get(i, 0) + 1
        if nominated[i] <= _CLUES:
            found.append((i, j))
    return found


def _sole_owners(indices: list[int], forms: list[object]) -> dict[object, int]:
    """For each leaf, the one element that has it, or -1 if several do."""
    owners: dict[object, int] = {}
    for place, index in enumerate(indices):
        for leaf in leaves(forms[place]):
            if owners.setdefault(leaf, index) != index:
                owners[leaf] = -1
    return owners


def pair_alike(
    lists: Lists,
    gaps: list[tuple[list[int], list[int]]],
    hints: list[tuple[int, int]],
    least: float,
) -> None:
    """Pairs free elements, the most alike first: neighbours in a gap, and the `hints`.

    Within a gap they must be at least `least` alike. Across gaps, which implies a move, more.
    """
    gap_of_a = {i: number for number, gap in enumerate(gaps) for i in gap[0]}
    gap_of_b = {j: number for number, gap in enumerate(gaps) for j in gap[1]}
    candidates = set(hints)
    for left, right in gaps:
        candidates.update(_neighbours(left, right))
    ranked: list[tuple[float, int, int]] = []
    for i, j in candidates:
        score = likeness(lists.form_a(i), lists.form_b(j))
        together = gap_of_a.get(i, -1) == gap_of_b.get(j, -2)
        if score >= (least if together else MOVED):
            ranked.append((-score - _SAME_GAP_BONUS * together, i, j))
    for _, i, j in sorted(ranked):
        lists.pair_if_free(i, j)


def _neighbours(left: list[int], right: list[int]) -> list[tuple[int, int]]:
    if len(left) * len(right) <= _SMALL_GAP:
        return [(i, j) for i in left for j in right]
    found: list[tuple[int, int]] = []
    for place, i in enumerate(left):
        for expected in {place, place + len(right) - len(left)}:
            for near in range(max(0, expected - _NEARBY), min(len(right), expected + _NEARBY + 1)):
                found.append((i, right[near]))
    return found
