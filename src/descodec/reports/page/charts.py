"""The geometry of small charts, in a box that is 100 wide and 100 high."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from descodec.diffing.reporting.figures import Curves, Point
from descodec.tensors.elementwise import count_in_bins

_BOX = 100


class Bar(NamedTuple):
    x: float
    width: float
    height: float


class Plot(NamedTuple):
    old: str  # As SVG paths.
    new: str
    parts_at: float | None
    steps: tuple[int, int]
    values: tuple[float, float]


def histogram(summary: Mapping[str, Any]) -> list[int]:
    """That of a changed tensor. One with few changes has none, but lists them all."""
    if "histogram" in summary:
        return list(summary["histogram"])
    pairs = [(each["old"], each["new"]) for each in summary.get("first", [])]
    reach = summary.get("max_abs")
    if not reach or not all(isinstance(value, int | float) for pair in pairs for value in pair):
        return []
    return list(count_in_bins(np.array([new - old for old, new in pairs], float), reach).tolist())


def bars(*series: Sequence[float]) -> list[list[Bar]]:
    """Each series' bars, on one scale, with those of the same bin side by side."""
    tallest = max((value for values in series for value in values), default=0) or 1
    slot = _BOX / (max(map(len, series)) or 1)
    width = slot * 0.86 / len(series)

    def bar(side: int, place: int, value: float) -> Bar:
        height = max(round(value / tallest * _BOX, 1), 3) if value else 0  # Any value is visible.
        return Bar(round(slot * (place + 0.07) + width * side, 2), round(width, 2), height)

    return [[bar(side, *each) for each in enumerate(values)] for side, values in enumerate(series)]


def plot(curves: Curves) -> Plot:
    points = [*curves.old, *curves.new]
    steps = [step for step, _ in points] or [0]
    values = [value for _, value in points if math.isfinite(value)] or [0.0]
    across, up = (min(steps), max(steps)), (min(values), max(values))
    parts_at = None if curves.parts_at is None else _scaled(curves.parts_at, across)
    return Plot(_line(curves.old, across, up), _line(curves.new, across, up), parts_at, across, up)


def _line(points: Sequence[Point], across: tuple[int, int], up: tuple[float, float]) -> str:
    """A value that is not finite breaks the line. One that stands alone is a dot."""
    parts = []
    is_drawing = False
    for step, value in points:
        if math.isfinite(value):
            place = f"{_scaled(step, across)} {_BOX - _scaled(value, up):.1f}"
            parts.append(f"L{place}" if is_drawing else f"M{place}h0")
        is_drawing = math.isfinite(value)
    return "".join(parts)


def _scaled(value: float, span: tuple[float, float]) -> float:
    low, high = span[0] / 2, span[1] / 2  # Halved, so that their difference cannot overflow.
    return round((value / 2 - low) / (high - low) * _BOX, 1) if high > low else _BOX / 2
