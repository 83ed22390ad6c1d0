"""Pairing the things of two sides by what they have in common."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T")


def pair_by(
    olds: Iterable[T], news: Iterable[T], *traits: Callable[[T], Hashable], uneven: bool = False
) -> list[tuple[T, T]]:
    """Tries each trait in turn on what is still unpaired. A trait of None pairs nothing.

    Things that share a trait are paired in order, if both sides have equally many of them. With
    `uneven`, as many are paired as can be.
    """
    pairs: list[tuple[T, T]] = []
    sides = [dict(enumerate(olds)), dict(enumerate(news))]
    for trait in traits:
        if not all(sides):
            break
        places = (zip(map(trait, things.values()), things, strict=True) for things in sides)
        for ours, theirs in grouped(*places):
            if uneven or len(ours) == len(theirs):
                for old, new in zip(ours, theirs, strict=False):
                    pairs.append((sides[0].pop(old), sides[1].pop(new)))
    return pairs


def pair_unique(
    olds: Iterable[T], news: Iterable[T], trait: Callable[[T], Hashable]
) -> list[tuple[T, T]]:
    """Pairs the things that share a trait, other than None, with no others."""
    groups = grouped([(trait(each), each) for each in olds], [(trait(each), each) for each in news])
    return [(ours[0], theirs[0]) for ours, theirs in groups if len(ours) == len(theirs) == 1]


def grouped(*sides: Iterable[tuple[Hashable, T]]) -> Iterable[tuple[list[T], list[T]]]:
    """The things of A and of B that come with each key but None."""
    groups: defaultdict[Hashable, tuple[list[T], list[T]]] = defaultdict(lambda: ([], []))
    for side, things in enumerate(sides):
        for key, thing in things:
            if key is not None:
                groups[key][side].append(thing)
    return groups.values()
