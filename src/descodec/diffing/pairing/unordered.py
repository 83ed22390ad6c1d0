"""Pairing the elements of two lists whose order does not count."""

from typing import Final

from descodec.diffing.pairing.elements import Elements
from descodec.diffing.pairing.likeness import clues, leaves, pair_alike, pair_twins
from descodec.query.keys import KeyReader

_SEARCH_BUDGET: Final = 100_000


def pair_by_key(lists: Elements, reader: KeyReader) -> None:
    keys_a = reader.identities(lists.a)
    owners: dict[object, int] = {}  # An index in A or, for a key only in B, one below zero.
    for i, key in enumerate(keys_a):
        if owners.setdefault(key, i) != i:
            lists.shared_keys.add(key)
    following = 0
    for j, item in enumerate(lists.b):
        # An element is most often the same as the next in A, whose key is known.
        is_next = following < len(keys_a) and lists.is_known_equal(following, j)
        i = following if is_next else owners.setdefault(reader.identity(item), -1 - j)
        if i >= 0 and lists.to_b[i] < 0:
            lists.pair(i, j)
            following = i + 1
        elif i != -1 - j:
            lists.shared_keys.add(reader.identity(item))
    if lists.shared_keys:
        _pair_shared_keys(lists, keys_a, reader.identities(lists.b))


def _pair_shared_keys(lists: Elements, keys_a: list[object], keys_b: list[object]) -> None:
    """Pairs afresh, among themselves, the elements that share a key."""
    groups: dict[object, list[list[int]]] = {key: [[], []] for key in lists.shared_keys}
    for side, (keys, partners) in enumerate([(keys_a, lists.to_b), (keys_b, lists.to_a)]):
        for index, key in enumerate(keys):
            if key in groups:
                groups[key][side].append(index)
                partners[index] = -1
    for left, right in groups.values():
        pair_unordered(lists, left, right)
        lists.pair_in_order(*lists.free(left, right))


def pair_unordered(lists: Elements, left: list[int], right: list[int]) -> None:
    """Pairs as many equal elements as possible, and then messages that are alike."""
    if not (lists.inexact and lists.scalars):
        pair_twins(lists, left, right)
    free_a, free_b = lists.free(left, right)
    if lists.inexact and free_a and free_b:
        _sweep(lists, free_a, free_b)
        if not lists.scalars:
            _pair_equal_messages(lists, left, right)
    if not lists.scalars:
        pair_alike(lists, left, right)


def _sweep(lists: Elements, left: list[int], right: list[int]) -> None:
    """Merges the lists in order of their floats. For scalars, no pairing has more pairs."""
    ranked_a = sorted([(_rank(lists.form_a(i)), i) for i in left])
    ranked_b = sorted([(_rank(lists.form_b(j)), j) for j in right])
    x = y = 0
    while x < len(ranked_a) and y < len(ranked_b):
        (rank_a, i), (rank_b, j) = ranked_a[x], ranked_b[y]
        if lists.equal(i, j):
            lists.pair(i, j)
            x += 1
            y += 1
        elif rank_a < rank_b:
            x += 1
        else:
            y += 1


def _rank(form: object) -> tuple[int, list[tuple[int, float]]]:
    """Sorts values by what must match exactly, and then by their floats."""
    exact = 0
    floats: list[tuple[int, float]] = []
    for place, value in leaves(form):
        if isinstance(value, float):
            floats.append((place, value))
        elif value == "-0.0":
            floats.append((place, 0.0))
        else:
            exact += hash((place, value))
    return exact, sorted(floats)


def _pair_equal_messages(lists: Elements, left: list[int], right: list[int]) -> None:
    """Completes the matching. Equality is not transitive here, so earlier pairs may be redone."""
    for i, j in clues(lists, *lists.free(left, right)):
        if lists.to_b[i] < 0 and lists.to_a[j] < 0 and lists.equal(i, j):
            lists.pair(i, j)
    free_a, free_b = lists.free(left, right)
    wanted = len(free_b)
    budget = _SEARCH_BUDGET + 4 * (len(left) + len(right))
    for i in free_a:
        if wanted:
            budget = _augment(lists, i, right, budget)
        if lists.to_b[i] >= 0:
            wanted -= 1


def _augment(lists: Elements, start: int, right: list[int], budget: int) -> int:
    """Pairs `start` by the shortest chain of reassignments, if any. Returns the budget left."""
    reached_from: dict[int, int] = {}
    queue = [start]
    for i in queue:
        if budget <= 0:
            lists.gave_up = True
            break
        budget -= len(right)
        for j in right:
            if j not in reached_from and lists.equal(i, j):
                reached_from[j] = i
                if lists.to_a[j] < 0:
                    _reassign(lists, j, reached_from)
                    return budget
                queue.append(lists.to_a[j])
    return budget


def _reassign(lists: Elements, j: int, reached_from: dict[int, int]) -> None:
    while j >= 0:
        released = lists.to_b[reached_from[j]]
        lists.pair(reached_from[j], j)
        j = released
