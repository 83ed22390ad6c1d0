"""Where the elements that a patch adds or moves go, among those that stay.

A patch gives each its index in B. In a list that has drifted, that index may be on the wrong side
of a neighbour, so one that goes by key is kept between the two neighbours that it had in B:

    A = [cors, jwt, router]    B = [cors, jwt, rbac, router]    index 2, between jwt and router
    [jwt, router] becomes [jwt, rbac, router], and not [jwt, router, rbac].

In A itself the index is already between them, so B is rebuilt exactly.

A patch of only some of the changes does not lead to B, so B's indices would mislead. Its own are
counted anew, from the element that each one follows:

    A = [router]    B = [fault, jwt, router]    without `fault`, `jwt` goes to index 0, and not 1.
"""

from bisect import bisect_left, bisect_right
from typing import Any, NamedTuple

from descodec.diffing.changes import Base, Change, Neighbours
from descodec.diffing.patching.sites import Site, find_by_key
from descodec.path import Key, Keyed, Path, Step
from descodec.reflect.plan import Field


class Placement(NamedTuple):
    target: int
    element: Any
    neighbours: Neighbours | None
    site: Site


def retargeted(changes: list[Change]) -> list[Change]:
    """The same changes, each with its index in the list that these changes alone will make."""
    by_list: dict[tuple[Base | None, tuple[Step, ...]], list[int]] = {}
    for number, change in enumerate(changes):
        if change.op != "change" and _index_of(change) is not None:
            by_list.setdefault((change.base, change.path.steps[:-1]), []).append(number)
    result = list(changes)
    for numbers in by_list.values():
        leaving, arriving = [], []
        for number in numbers:
            change = changes[number]
            index = _index_of(change)
            if change.op != "add" and index is not None:
                leaving.append(index)
            if change.follows is not None:
                in_b = change.new if change.op == "move" else index
                arriving.append((change.follows, in_b, number))
        leaving.sort()
        for earlier_arrivals, (follows, _, number) in enumerate(sorted(arriving)):
            staying_before = follows + 1 - bisect_right(leaving, follows)
            result[number] = _sent_to(changes[number], staying_before + earlier_arrivals)
    return result


def _index_of(change: Change) -> int | None:
    """The index that a change's path ends with."""
    step = change.path.steps[-1] if change.path.steps else None
    return step.value if isinstance(step, Key) and type(step.value) is int else None


def _sent_to(change: Change, target: int) -> Change:
    if change.op == "move":
        return change.replace(held_new=target)
    return change.replace(path=Path(change.path.steps[:-1]) / Key(target))


def filled(
    field: Field, items: list[Any], edited: dict[int, Any], placements: list[Placement]
) -> list[Any]:
    """The patched list. `edited` has the new value at each old index, or None if it leaves."""
    staying = [index for index in range(len(items)) if edited.get(index, True) is not None]
    ranks = _ranks_of_neighbours(field, items, staying, placements)
    # A slot is a gap between elements that stay: slot 0 is before the first.
    by_slot: dict[int, list[Any]] = {}
    slot = 0
    for count, each in enumerate(sorted(placements, key=lambda each: each.target)):
        slot = min(max(slot, each.target - count), len(staying))
        by_slot.setdefault(_between(each, slot, ranks, len(staying)), []).append(each.element)
    patched = []
    for rank, index in enumerate(staying):
        patched += by_slot.get(rank, [])
        patched.append(edited.get(index, items[index]))
    return patched + by_slot.get(len(staying), [])


def _ranks_of_neighbours(
    field: Field, items: list[Any], staying: list[int], placements: list[Placement]
) -> dict[Keyed, int]:
    """For each neighbour that is still there, how many of the elements that stay are before it."""
    sites = {
        key: Site(each.site.parent, key)
        for each in placements
        for key in each.neighbours or ()
        if key is not None
    }
    find_by_key(field, items, sites.values())
    return {
        key: bisect_left(staying, each.now) for key, each in sites.items() if each.now is not None
    }


def _between(placement: Placement, slot: int, ranks: dict[Keyed, int], last_slot: int) -> int:
    """The slot that is nearest to the patch's own, of those between the element's neighbours."""
    if placement.neighbours is None or last_slot == 0:
        return slot
    after, before = placement.neighbours
    lowest = 0 if after is None else ranks[after] + 1 if after in ranks else None
    highest = last_slot if before is None else ranks.get(before)
    if lowest is None:
        if highest is None:
            raise placement.site.conflict("the elements on either side of this place are gone")
        return highest
    if highest is None:
        return min(lowest, last_slot)
    if lowest > highest:  # The list keeps no order, so no place is better than another.
        return slot
    return min(max(slot, lowest), highest, last_slot)
