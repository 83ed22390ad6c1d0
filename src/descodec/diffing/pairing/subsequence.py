"""Common and increasing subsequences, in near-linear time."""

from bisect import bisect_left
from typing import Any, Final, final

_LEAST_EDITS: Final = 6


class Sides:
    """Two lists, and which of their elements are equal."""

    def __init__(self, a: list[Any], b: list[Any]) -> None:
        self.a: Final = a
        self.b: Final = b

    def equal(self, i: int, j: int) -> bool:
        return bool(self.a[i] == self.b[j])


@final
class _Run:
    """`length` equal pairs, which end at `x` and `y`, and the run `before` them on their way."""

    def __init__(self, before: "_Run | None", x: int, y: int) -> None:
        self.before: Final = before
        self.x = x
        self.y = y
        self.length = 0


def common(
    sides: Sides, left: list[int], right: list[int], budget: int, persist: bool
) -> dict[int, int] | None:
    """Pairs as many equal elements of two lists of indices as order allows.

    This is Myers's O(ND) algorithm. After about `budget` comparisons it returns None or, told to
    `persist`, goes on in short rounds from the furthest point.
    """
    end = _furthest(sides, left, right, _Run(None, 0, 0), budget)
    while end.x < len(left) or end.y < len(right):
        if not persist:
            return None
        end = _furthest(sides, left, right, end, 0)
    pairs: dict[int, int] = {}
    run: _Run | None = end
    while run is not None:
        for back in range(1, run.length + 1):
            pairs[left[run.x - back]] = right[run.y - back]
        run = run.before
    return pairs


def _furthest(sides: Sides, left: list[int], right: list[int], start: _Run, budget: int) -> _Run:
    best, runs, edits = start, [start], 0
    while best.x + best.y < len(left) + len(right) and (edits <= _LEAST_EDITS or budget >= 0):
        for run in runs:
            while (
                run.x < len(left) and run.y < len(right) and sides.equal(left[run.x], right[run.y])
            ):
                run.x, run.y, run.length = run.x + 1, run.y + 1, run.length + 1
                budget -= 1
            if run.x + run.y > best.x + best.y:
                best = run
        edits += 1
        budget -= edits
        runs = _after_edit(runs, len(left), len(right))
    return best


def _after_edit(runs: list[_Run], size_x: int, size_y: int) -> list[_Run]:
    """The furthest that one more insertion or removal gets on each diagonal, in order of x - y."""
    found: list[_Run] = []
    for run in runs:
        before = run if run.length else run.before
        if run.y < size_y:
            if not found or found[-1].x - found[-1].y != run.x - run.y - 1:
                found.append(_Run(before, run.x, run.y + 1))
            elif found[-1].x < run.x:
                found[-1] = _Run(before, run.x, run.y + 1)
        if run.x < size_x:
            found.append(_Run(before, run.x + 1, run.y))
    return found


def increasing(values: list[int]) -> list[int]:
    """The positions of a longest increasing subsequence. Negative values take no part."""
    tails: list[int] = []
    positions: list[int] = []
    previous = [-1] * len(values)
    for position, value in enumerate(values):
        if value < 0:
            continue
        length = len(tails)
        if length == 0 or tails[length - 1] < value:
            tails.append(value)
            positions.append(position)
        else:
            length = bisect_left(tails, value)
            tails[length] = value
            positions[length] = position
        if length:
            previous[position] = positions[length - 1]
    chain = positions[-1:]
    while chain and previous[chain[-1]] >= 0:
        chain.append(previous[chain[-1]])
    return chain[::-1]
