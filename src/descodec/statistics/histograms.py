"""A column of two datasets over the same bins, as plain data for drawing."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from descodec.diffing.reporting.figures import Histograms
from descodec.statistics.columns import Column
from descodec.statistics.sketches import Categories, NumberSketch, shown

BINS = 20

Bins = tuple[list[str], list[list[float]]]  # Labels, and each side's share under each label.


def histograms(a: Column | None, b: Column | None, findings: Sequence[str]) -> Histograms:
    """Of the values or, where they are messages, of what can be said of those."""
    known = b or a
    assert known is not None
    sides = [side or Column(known.path) for side in (a, b)]
    if any(side.numbers.count for side in sides):
        labels, shares = _numbers([side.numbers for side in sides], known.spell)
    elif any(side.is_opaque for side in sides):
        labels, shares = _numbers([side.sizes for side in sides], lambda n: f"{n:.0f} B")
    elif any(side.strings.count for side in sides):
        labels, shares = _strings([side.strings for side in sides], known.spell)
    elif any(side.lengths.count for side in sides):
        labels, shares = _numbers([side.lengths for side in sides], lambda n: f"{n:.0f} long")
    else:
        labels, shares = ["set", "missing"], [_presence(side) for side in sides]
    old, new = shares[0] if a else [], shares[1] if b else []
    return Histograms(str(known.path), labels, old, new, findings)


def _presence(column: Column) -> list[float]:
    return [count / max(column.slots.count, 1) for count in (column.present.count, column.missing)]


def _numbers(sides: list[NumberSketch], spell: Callable[[float], str]) -> Bins:
    """A bin for each value if there are few. If not, the outer bins take in the outliers."""
    values = np.union1d(*(side.weighted()[0] for side in sides))
    if len(values) <= BINS:
        tops, labels = values, [spell(value) for value in values]
    else:
        finite = values[np.isfinite(values)]
        ends = [end for side in sides if side.count for end in side.quantiles([0.005, 0.995])]
        low, high = np.clip([min(ends), max(ends)], finite[0], finite[-1])
        steps = np.arange(1, BINS) / BINS
        edges = low * (1 - steps) + high * steps
        if (finite % 1 == 0).all():  # Each bin must hold as many whole numbers as the next.
            width = np.ceil(high / BINS - low / BINS + 1 / BINS)
            edges = low - 1 + width * np.arange(1, BINS)
            edges = edges[: max(int((edges < high).sum()), 1)]
        tops = np.append(edges, np.inf)
        middle = [f"{spell(start)} to {spell(stop)}" for start, stop in pairwise(edges)]
        labels = [f"up to {spell(edges[0])}", *middle, f"over {spell(edges[-1])}"]
    return labels, [np.diff(side.share_up_to(tops), prepend=0).tolist() for side in sides]


def _strings(sides: list[Categories], spell: Callable[[bytes], str]) -> Bins:
    shares = [Counter({key: n / side.count for key, n in side.counts.items()}) for side in sides]
    ranked = [key for key, _ in (shares[0] + shares[1]).most_common()]
    labels = [spell(shown(key)) for key in ranked[:BINS]]
    bins = [[float(side[key]) for key in ranked[:BINS]] for side in shares]
    if len(ranked) > BINS:
        labels.append("others")
        for side, heights in zip(sides, bins, strict=True):
            heights.append(max(1 - sum(heights), 0) if side.count else 0.0)
    return labels, bins
