"""Pairing two long lists of numbers: by index, unless some have plainly shifted."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Final

from descodec.diffing.equality import Equality
from descodec.diffing.numbers import Numbers

MANY: Final = 20  # So many changed numbers make a run.

_BLOCK: Final = 256  # Numbers that are compared at once.
_ALIGNABLE: Final = 32_768  # More numbers than this are cut in two before they are aligned.
_SAMPLES: Final = (4, 3, 5, 2, 6, 1, 7, 0)  # Where to look for a shift, in eighths.
_NEARBY: Final = 8  # The longest shift that is sought under a tolerance.


def stretches(
    equality: Equality, a: Numbers, b: Numbers
) -> Iterator[tuple[Numbers, Numbers, Sequence[int] | None]]:
    """Parts of two lists, with the offsets that changed in place, or None if they need aligning."""
    waiting = [(a, b)]
    while waiting:
        a, b = _trimmed(*waiting.pop())
        shorter, longer = min(a.count, b.count), max(a.count, b.count)
        if not shorter:
            for start in range(0, longer, _BLOCK):
                yield a.part(start, start + _BLOCK), b.part(start, start + _BLOCK), None
            continue
        changed = _differing(equality, a.part(0, shorter), b.part(0, shorter))
        # No alignment could do better than changes of which no two are neighbours.
        in_place = shorter == longer and all(m + 1 < n for m, n in pairwise(changed))
        i, j = (-1, -1) if in_place else _shifted(equality, a, b, changed)
        if i >= 0 and longer > _ALIGNABLE:
            waiting += [(a.part(i + 1), b.part(j + 1)), (a.part(0, i), b.part(0, j))]
        elif in_place or longer > _ALIGNABLE or (i < 0 and len(changed) >= MANY):
            waiting.append((a.part(shorter), b.part(shorter)))
            yield a, b, changed
        else:
            yield a, b, None


def _trimmed(a: Numbers, b: Numbers) -> tuple[Numbers, Numbers]:
    """Leaves out the cells that are the same at the start, and then at the end."""
    start, i, j = 0, a.count, b.count
    for n in (_BLOCK, 1):
        while start + n <= min(i, j) and a.cut(start, start + n) == b.cut(start, start + n):
            start += n
    for n in (_BLOCK, 1):
        while start + n <= min(i, j) and a.cut(i - n, i) == b.cut(j - n, j):
            i, j = i - n, j - n
    return a.part(start, i), b.part(start, j)


def _differing(equality: Equality, a: Numbers, b: Numbers) -> Sequence[int]:
    """The offsets at which two lists of one size differ."""
    changed = array("I")
    for start in range(0, a.count, _BLOCK):
        end = start + _BLOCK
        if a.cut(start, end) != b.cut(start, end):
            old: list[object] = a.values[start:end].tolist()
            new: list[object] = b.values[start:end].tolist()
            changed.fromlist(
                [start + n for n in range(len(old)) if not equality.same_scalar(old[n], new[n])]
            )
    return changed


def _shifted(equality: Equality, a: Numbers, b: Numbers, changed: Sequence[int]) -> tuple[int, int]:
    """The two indices of some changed numbers that B has in another place, or -1 and -1."""
    for eighth in _SAMPLES if changed else ():
        i = changed[len(changed) * eighth // 8]
        j = _same_run(a, b, i)
        if j < 0 and equality.options.has_tolerance and isinstance(a.values[i], float):
            j = _close_run(equality, a, b, i)
        if j >= 0:
            return i, j
    return -1, -1


def _same_run(a: Numbers, b: Numbers, i: int) -> int:
    """To rule out chance, the run sought in B is twice as long as the shortest that A has once."""
    size = 1
    while i + size < a.count and a.sole_place(a.cut(i, i + size)) < 0:
        size *= 2
    return b.sole_place(a.cut(i, i + 2 * size)) if i + 2 * size <= a.count else -1


def _close_run(equality: Equality, a: Numbers, b: Numbers, i: int) -> int:
    """Numbers that are only close have other bytes, so they are sought one place at a time."""
    for j in [i + b.count - a.count, *range(i - _NEARBY, i + _NEARBY + 1)]:
        fits = i + _NEARBY <= a.count and 0 <= j <= b.count - _NEARBY
        if fits and not _differing(equality, a.part(i, i + _NEARBY), b.part(j, j + _NEARBY)):
            return j
    return -1
