"""Where the vertices and edges of a picture go. fast-sugiyama decides; this makes pixels of it."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from fast_sugiyama import from_edges

NODE_WIDTH = 184
NODE_HEIGHT = 42

_COLUMN = NODE_WIDTH + 20
_ROW = NODE_HEIGHT + 30
_MARGIN = 8

Edge = tuple[int, int]
_Point = tuple[float, float]


class Placement(NamedTuple):
    width: float
    height: float
    centres: dict[int, _Point]
    curves: dict[Edge, str]  # As SVG paths.


def lay_out(count: int, edges: Iterable[Edge]) -> Placement:
    """Places vertices 0 to `count - 1`. Parts that are not connected go one below another."""
    parts = list(_parts(count, list(edges)))
    width = max(x for points, _ in parts for x, _ in points.values())
    centres: dict[int, _Point] = {}
    curves: dict[Edge, str] = {}
    top = _MARGIN + NODE_HEIGHT / 2
    for points, routes in parts:
        left = _MARGIN + (NODE_WIDTH + width - max(x for x, _ in points.values())) / 2
        placed = {vertex: (left + x, top + y) for vertex, (x, y) in points.items()}
        for route in routes:
            curves[route[0], route[-1]] = _curve([placed[vertex] for vertex in route])
        centres |= {vertex: placed[vertex] for vertex in placed if 0 <= vertex < count}
        top = max(y for _, y in placed.values()) + _ROW
    height = top - _ROW + NODE_HEIGHT / 2 + _MARGIN
    return Placement(width + NODE_WIDTH + 2 * _MARGIN, height, centres, curves)


def _parts(count: int, edges: list[Edge]) -> Iterator[tuple[dict[int, _Point], list[list[int]]]]:
    """Each connected part's points, from 0, and the points that each of its edges goes through.

    The library adds points for long edges to bend at. Their numbers are made negative here.
    """
    linked = {vertex for edge in edges for vertex in edge}
    laid_out = from_edges(edges, vertex_spacing=_COLUMN, dummy_size=0.3) if edges else []
    for positions, _, _, segments in laid_out:
        ids = {id: int(id) if id in linked else ~int(id) for id, _ in positions}
        left, top = min(x for _, (x, _) in positions), max(y for _, (_, y) in positions)
        points = {ids[id]: (x - left, (top - y) / _COLUMN * _ROW) for id, (x, y) in positions}
        yield points, list(_routes([(ids[a], ids[b]) for a, b in segments or []]))
    for vertex in sorted(set(range(count)) - linked):
        yield {vertex: (0, 0)}, []


def _routes(segments: list[Edge]) -> Iterator[list[int]]:
    onward = {start: end for start, end in segments if start < 0}
    for start, end in segments:
        if start >= 0:
            route = [start, end]
            while route[-1] < 0:
                route.append(onward[route[-1]])
            yield route


def _curve(points: list[_Point]) -> str:
    """Runs straight through each row, from the rim of the first vertex to that of the last."""
    rim = NODE_HEIGHT / 2 if points[0][1] < points[-1][1] else -NODE_HEIGHT / 2
    steps = []
    for (x0, y0), (x1, y1) in pairwise(points):
        start, middle, end = y0 + rim, (y0 + y1) / 2, y1 - rim
        steps.append(
            f"{x0:.0f} {start:.0f}C{x0:.0f} {middle:.0f} {x1:.0f} {middle:.0f} {x1:.0f} {end:.0f}"
        )
    return "M" + "L".join(steps)
