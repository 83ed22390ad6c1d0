"""Which element of one list became which element of another.

Where order counts, the lists are aligned: equal elements first, then those that are alike. Every
stage has a budget that grows with the lists' length, so unrelated lists take near-linear time.
"""

from collections import Counter
from typing import Any, Final

from descodec.convert.shallow import split
from descodec.diffing.equality import Equality
from descodec.diffing.findings import Place
from descodec.diffing.pairing.elements import Elements, Gap
from descodec.diffing.pairing.likeness import (
    EDITED,
    SMALL_GAP,
    likeness,
    pair_alike,
    pair_twins,
    sole_pairs,
)
from descodec.diffing.pairing.subsequence import Sides, common
from descodec.diffing.pairing.unordered import pair_by_key, pair_unordered
from descodec.reflect.plan import Field

_FEW: Final = 4  # So many edited messages can be paired by their own fields alone.
_LONG: Final = 256  # A list this long is sampled, to see whether all of it may be edited.
_SAMPLES: Final = 16


def paired(equality: Equality, field: Field, a: list[Any], b: list[Any], at: Place) -> Elements:
    """Two lists, paired as the options say."""
    lists = Elements(equality, field, a, b, at)
    if lists.key is not None:
        pair_by_key(lists, lists.key)
    elif lists.ordered:
        _align(lists)
    else:
        pair_unordered(lists, list(range(len(a))), list(range(len(b))))
    return lists


def paired_whole(
    equality: Equality, field: Field, a: list[Any], b: list[Any], at: Place, is_reported: bool
) -> Elements:
    """As `paired`, but what the rules leave out still helps to tell which element is which.

    Under `only=items.quantity`, tea and cup would be equal if each had a quantity of 1. Either
    could pass for the one that is gone, and they could exchange their quantities unseen. So `only`
    takes the pairs of the whole diff. What `ignore` leaves out may be noise, so there those pairs
    only settle which element came or went, and that just where `is_reported`.
    """
    scope = at.scope
    if scope.settled or scope.selective or not field.is_message:
        return paired(equality, field, a, b, at)
    left, right = list(range(len(a))), list(range(len(b)))
    everything = Place(scope.whole(), at.parent, at.mark)
    if not scope.any_element().wanted:
        lists = Elements(equality, field, a, b, at)
        whole = paired(equality, field, a, b, everything)
        lists.to_b, lists.to_a, lists.shared_keys = whole.to_b, whole.to_a, whole.shared_keys
        if lists.key is None:
            _pair_the_rest(lists, *lists.free(left, right))
        return lists
    lists = paired(equality, field, a, b, at)
    if is_reported and lists.key is None and any(lists.free(left, right)):
        narrow, most = (lists.to_b, lists.to_a), _edits(lists, left, right)
        whole = paired(equality, field, a, b, everything)
        lists.to_b, lists.to_a = whole.to_b, whole.to_a
        if _edits(lists, left, right) > most:
            lists.to_b, lists.to_a = narrow
    return lists


def _pair_the_rest(lists: Elements, left: list[int], right: list[int]) -> None:
    """Elements that have little in common may yet agree in all that counts."""
    if not lists.ordered:
        pair_unordered(lists, left, right)
        return
    for gap_a, gap_b in lists.gaps():
        if len(gap_a) == len(gap_b):
            lists.pair_in_order(gap_a, gap_b)


def _align(lists: Elements) -> None:
    left, right = _trim(lists)
    if (
        (len(left) <= 1 and len(right) <= 1)
        or _has_lone_edits(lists, left, right)
        or _is_all_edited(lists, left, right)
    ):
        lists.pair_in_order(left, right)
    elif left and right:
        _align_middle(lists, left, right)


def _trim(lists: Elements) -> Gap:
    """Pairs the equal elements at both ends, and returns the indices between."""
    start, end_a, end_b = 0, len(lists.a), len(lists.b)
    while start < end_a and start < end_b:
        if start + 1 == end_a == end_b:
            return [start], [start]  # These two will be paired, equal or not.
        if not lists.equal(start, start):
            break
        lists.pair(start, start)
        start += 1
    while start < end_a and start < end_b and lists.equal(end_a - 1, end_b - 1):
        end_a -= 1
        end_b -= 1
        lists.pair(end_a, end_b)
    return list(range(start, end_a)), list(range(start, end_b))


def _has_lone_edits(lists: Elements, left: list[int], right: list[int]) -> bool:
    """Whether the lists differ only by edits in place, no two of which are neighbours."""
    if len(left) != len(right):
        return False
    edited: list[int] = []
    for i in left:
        if not lists.equal(i, i):
            if edited and edited[-1] == i - 1:
                return False
            edited.append(i)
    return lists.scalars or _are_partners(lists, edited, edited)


def _is_all_edited(lists: Elements, left: list[int], right: list[int]) -> bool:
    """Whether every element is plainly edited in place. This is far cheaper than a search.

    Scalars must have no value in common. Each message of a long list must be more like the one in
    its place than like the two beside that.
    """
    if len(left) != len(right):
        return False
    if lists.scalars:
        in_a = {lists.form_a(i) for i in left}
        return not lists.inexact and in_a.isdisjoint([lists.form_b(j) for j in right])
    if len(left) < _LONG or any(lists.equal(i, i) for i in left[:: len(left) // _SAMPLES]):
        return False
    last_a: object = None
    last_b: object = None
    last = 1.0
    for i in left:
        a = lists.equality.form(lists.field, lists.a[i], lists.each)  # Too many to keep.
        b = lists.equality.form(lists.field, lists.b[i], lists.each)
        own = likeness(a, b)
        crossed = 0.0 if last_a is None else max(likeness(last_a, b), likeness(a, last_b))
        if own < EDITED or crossed >= min(own, last):
            return False
        last_a, last_b, last = a, b, own
    return True


def _align_middle(lists: Elements, left: list[int], right: list[int]) -> None:
    equals = _equal_pairs(lists, left, right)
    in_place = [i for i in left if lists.equal(i, i)] if len(left) == len(right) else []
    if len(in_place) >= len(equals):
        lists.pair_in_order(in_place, in_place)
    else:
        for i, j in equals.items():
            lists.pair(i, j)
    if lists.scalars:
        _align_scalars(lists, left, right)
        if len(left) == len(right) and len(left) - len(in_place) <= _edits(lists, left, right):
            lists.pair_in_order(left, right)
        return
    free_a, free_b = lists.free(left, right)
    if not (len(lists.gaps()) == len(free_a) and _are_partners(lists, free_a, free_b)):
        pair_twins(lists, free_a, free_b)
        pair_alike(lists, free_a, free_b)
    for gap_a, gap_b in lists.gaps():
        if len(gap_a) == len(gap_b) == 1:
            lists.pair_in_order(gap_a, gap_b)


def _are_partners(lists: Elements, left: list[int], right: list[int]) -> bool:
    """Whether a few messages plainly pair up in order. This spares the cost of making forms."""
    if len(left) != len(right) or len(left) > _FEW:
        return False
    for place, i in enumerate(left):
        own = _shared_fields(lists, i, right[place])
        for j in right[:place] + right[place + 1 :]:
            if _shared_fields(lists, i, j) > own or lists.equal(i, j):
                return False
    return True


def _shared_fields(lists: Elements, i: int, j: int) -> int:
    """How many of two messages' own fields are plainly the same."""
    if not lists.field.is_message:
        return 0
    a, b = split(lists.field.message, lists.a[i]), split(lists.field.message, lists.b[j])
    return len([name for name, value in a.items() if value == b.get(name)])


def _align_scalars(lists: Elements, left: list[int], right: list[int]) -> None:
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
        _pair_runs(lists, gap_a, gap_b)


def _pair_runs(lists: Elements, left: list[int], right: list[int]) -> None:
    """Pairs the shorter run with the end of the longer that fits. One element may go anywhere."""
    size, longer = min(len(left), len(right)), max(len(left), len(right))
    best, most = (left, right), -1.0
    for start in range(longer) if size == 1 and longer <= SMALL_GAP else [0, longer - size]:
        a, b = (left[start:], right) if len(left) > size else (left, right[start:])
        fit = 0.0
        for n in range(min(size, SMALL_GAP)):
            fit += likeness(lists.form_a(a[n]), lists.form_b(b[n]))
        if fit > most:
            best, most = (a, b), fit
    lists.pair_in_order(*best)


def _edits(lists: Elements, left: list[int], right: list[int]) -> int:
    """How many changes the pairing would report."""
    edited = [i for i in left if lists.to_b[i] < 0 or not lists.equal(i, lists.to_b[i])]
    moved = lists.moved() if lists.ordered else ()
    return len(edited) + len(lists.free([], right)[1]) + len(moved)


def _equal_pairs(lists: Elements, left: list[int], right: list[int]) -> dict[int, int]:
    """Pairs of equal elements, in order but for copies. A few edits are found without forms."""
    size = len(left) + len(right)
    found = common(lists, left, right, 2000 + 2 * size if lists.inexact else size, lists.inexact)
    if found is not None:
        return found
    # Elements that are each other's only copy pair on sight, unless a rule makes others equal too.
    options, copies = lists.equality.options, {}
    if not (lists.scalars or options.overlooks or options.frees_order):
        copies = dict(sole_pairs({i: lists.a[i] for i in left}, {j: lists.b[j] for j in right}))
    if len(copies) == len(left):
        return copies
    # Each element is replaced by the index of the first in A that is equal to it.
    a, b = list(range(len(lists.a))), [-1] * len(lists.b)
    firsts: dict[object, int] = {}
    for i in left:
        if i in copies:
            b[copies[i]] = i
        else:
            a[i] = firsts.setdefault(lists.form_a(i), i)
    for j in right:
        if b[j] < 0:
            b[j] = firsts.get(lists.form_b(j), -1)
    in_b = set(b)
    left, right = [i for i in left if a[i] in in_b], [j for j in right if b[j] >= 0]
    return (common(Sides(a, b), left, right, 20_000 + 16 * size, True) or {}) | copies
