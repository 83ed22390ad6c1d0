"""How alike two values are, judged by their forms, and pairing elements by that.

A form is a hashable stand-in for a value, and values with the same form are equal. That of a
message or a map is a frozenset of (label, form) pairs, that of a list is a tuple of forms, and that
of a scalar is the scalar.
"""

from bisect import bisect_left
from collections import Counter
from math import isfinite
from typing import Any, Final

from descodec.diffing.pairing.elements import Elements

Pair = tuple[int, int]  # An index in A and one in B.

EDITED: Final = 0.4  # Values in the same place that are this alike are one value, edited.
MOVED: Final = 0.6  # Values this alike are one value wherever they are.
SMALL_GAP: Final = 100  # Up to this many pairs in a gap, each is considered.

_SAME_GAP_BONUS: Final = 0.2
_SAME_PLACE_BONUS: Final = 0.05
_NEARBY: Final = 2  # How far from its expected place an edited element is sought in a long gap.
_CLUES: Final = 4  # The most candidates that an element's rare values may nominate.


def likeness(a: Any, b: Any) -> float:
    """From 0 to 1. Two messages that differ in a single field score at least EDITED."""
    if a == b:
        return 1.0
    if isinstance(a, frozenset) and isinstance(b, frozenset):
        return _of_parts(dict(a), dict(b))
    if isinstance(a, tuple) and isinstance(b, tuple):
        if len(a) == len(b) == 1:
            return likeness(a[0], b[0])
        shared: int = 0 if set(a).isdisjoint(b) else (Counter(a) & Counter(b)).total()
        return 0.1 + 1.6 * shared / (len(a) + len(b))
    return 0.1 + 0.4 * _closeness(a, b)


def _of_parts(a: dict[Any, Any], b: dict[Any, Any]) -> float:
    scores = sorted([likeness(form, b[label]) for label, form in a.items() if label in b])
    labels = len(a) + len(b) - len(scores)
    mean = sum(scores) / labels  # Summed in sorted order, so that no hash seed decides a tie.
    return max(mean, EDITED + mean / 10) if labels - scores.count(1.0) == 1 else mean


def _closeness(a: Any, b: Any) -> float:
    if isinstance(a, (str, bytes)) and type(a) is type(b):
        head = shared_start(a, b)
        tail = shared_start(a[head:][::-1], b[head:][::-1])
        return (head + tail) / max(len(a), len(b))
    if isinstance(a, (int, float)) and isinstance(b, (int, float)) and isfinite(abs(a) + abs(b)):
        return 1.0 - abs(a - b) / (abs(a) + abs(b))
    return 0.0


def shared_start(a: Any, b: Any) -> int:
    """The length of the common start of two strings or bytes."""
    low, high = 0, min(len(a), len(b))
    while low < high:
        middle = (low + high + 1) // 2
        if a[low:middle] == b[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


def leaves(form: Any) -> list[tuple[int, Any]]:
    """The scalars in a form, each with a hash of its place that leaves out list indices."""
    found: list[tuple[int, Any]] = []
    _add_leaves(form, 0, found)
    return found


def _add_leaves(form: Any, place: int, found: list[tuple[int, Any]]) -> None:
    if isinstance(form, frozenset):
        for label, part in form:
            _add_leaves(part, hash((place, label)), found)
    elif isinstance(form, tuple):
        for part in form:
            _add_leaves(part, place, found)
    else:
        found.append((place, form))


def pair_twins(lists: Elements, left: list[int], right: list[int]) -> None:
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


def sole_pairs(forms_a: dict[int, Any], forms_b: dict[int, Any]) -> list[Pair]:
    """Takes forms by their indices. Gives a pair for each leaf that just one on each side has."""
    in_a, in_b = _sole_owners(forms_a), _sole_owners(forms_b)
    return [(i, in_b[leaf]) for leaf, i in in_a.items() if i >= 0 and in_b.get(leaf, -1) >= 0]


def _sole_owners(forms: dict[int, Any]) -> dict[object, int]:
    owners: dict[object, int] = {}
    for index, form in forms.items():
        for leaf in leaves(form):
            if owners.setdefault(leaf, index) != index:
                owners[leaf] = -1
    return owners


def clues(lists: Elements, left: list[int], right: list[int]) -> list[Pair]:
    """Pairs that share a value, such as a name, which none of the other elements has."""
    forms_a, forms_b = {i: lists.form_a(i) for i in left}, {j: lists.form_b(j) for j in right}
    votes = Counter(sole_pairs(forms_a, forms_b))
    nominated: dict[int, int] = {}
    found: list[Pair] = []
    for _, i, j in sorted([(-count, pair[0], pair[1]) for pair, count in votes.items()]):
        nominated[i] = nominated.get(i, 0) + 1
        if nominated[i] <= _CLUES:
            found.append((i, j))
    return found


def pair_alike(lists: Elements, left: list[int], right: list[int]) -> None:
    """Pairs free elements, the most alike first: neighbours in a gap, and those with `clues`.

    They must be at least EDITED alike, and MOVED alike if pairing them would imply a move.
    """
    left, right = lists.free(left, right)
    if not left or not right:
        return
    gaps = lists.gaps() if lists.ordered else [(left, right)]
    gap_of_a = {i: number for number, gap in enumerate(gaps) for i in gap[0]}
    gap_of_b = {j: number for number, gap in enumerate(gaps) for j in gap[1]}
    bonuses = dict.fromkeys(clues(lists, left, right), 0.0)
    for gap_a, gap_b in gaps:
        bonuses.update([(pair, 0.0) for pair in _neighbours(gap_a, gap_b)])
        for place in range(len(gap_a) if len(gap_a) == len(gap_b) else 0):
            bonuses[gap_a[place], gap_b[place]] = _SAME_PLACE_BONUS
    ranked: list[tuple[float, int, int, float]] = []
    for (i, j), bonus in bonuses.items():
        score = likeness(lists.form_a(i), lists.form_b(j))
        together = gap_of_a.get(i, -1) == gap_of_b.get(j, -2)
        if score >= (EDITED if together else MOVED):
            ranked.append((-score - bonus - (_SAME_GAP_BONUS if together else 0.0), i, j, score))
    in_order: list[int] = []  # Elements of A, paired here, whose partners are in the same order.
    for _, i, j, score in sorted(ranked):
        if lists.to_b[i] >= 0 or lists.to_a[j] >= 0:
            continue
        if lists.ordered and gap_of_a.get(i, -1) == gap_of_b.get(j, -2):
            place = bisect_left(in_order, i)
            after_last = place == 0 or lists.to_b[in_order[place - 1]] < j
            if after_last and (place == len(in_order) or j < lists.to_b[in_order[place]]):
                in_order.insert(place, i)
            elif score < MOVED:
                continue
        lists.pair(i, j)


def _neighbours(left: list[int], right: list[int]) -> list[Pair]:
    if len(left) * len(right) <= SMALL_GAP:
        return [(i, j) for i in left for j in right]
    found: list[Pair] = []
    for place, i in enumerate(left):
        for expected in {place, place + len(right) - len(left)}:
            for near in range(max(0, expected - _NEARBY), min(len(right), expected + _NEARBY + 1)):
                found.append((i, right[near]))
    return found
