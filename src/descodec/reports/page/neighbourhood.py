"""The part of a graph that is worth drawing: its edited nodes, their neighbours, and boxes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from descodec.display.words import counted
from descodec.families.graph import GraphPair, Node
from descodec.path import Step

_MAX_EDITED = 30  # Nodes in one picture. With more, nobody could follow it.
_MAX_NODES = 70
_SMALL = 3  # Fewer nodes than this, hanging from one that is drawn, get no box of their own.

_Anchors = Mapping[Step | None, str | None]  # From the step to a node to its first listed change.
_Links = Mapping[str, list[str]]  # From each node's id to those of others.


class Vertex(NamedTuple):
    """A node, or a box that stands for many."""

    title: str
    subtitle: str
    state: str  # "add", "remove", "change", "same" or "folded".
    anchor: str | None = None  # That of its first change.


class Neighbourhood(NamedTuple):
    vertices: list[Vertex]
    edges: dict[tuple[int, int], str]  # From one vertex to another, and the edge's state.
    edited: int  # Nodes, drawn or not.
    edited_drawn: int


def neighbourhood(graphs: GraphPair, edits: _Anchors, derived: _Anchors) -> Neighbourhood:
    """The nodes with `edits` are its centre. Those with `derived` changes only link to them."""
    old, new = ({node.id: node for node in side} for side in (graphs.old, graphs.new))
    nodes = old | new
    old_edges, new_edges = _edges(old), _edges(new)
    inputs: dict[str, list[str]] = {id: [] for id in nodes}
    users: dict[str, list[str]] = {id: [] for id in nodes}
    for source, target in old_edges | new_edges:
        inputs[target].append(source)
        users[source].append(target)
    anchors = {id: edits[node.step] for id, node in nodes.items() if node.step in edits}
    order = _inputs_first(inputs)
    drawn = _around([id for id in order if anchors.get(id)][:_MAX_EDITED], inputs, users)

    places = {id: place for place, id in enumerate(drawn)}
    vertices = []
    for id in drawn:
        anchor = anchors.get(id) or derived.get(nodes[id].step)
        vertices.append(_vertex(old.get(id), new.get(id), id in anchors, anchor))
    edges = {
        (places[source], places[id]): _state((source, id) in old_edges, (source, id) in new_edges)
        for id in drawn
        for source in inputs[id]
        if source in places and source != id
    }
    boxes: dict[str, int] = {}  # The vertex of each node in a box that follows a drawn one.
    for follows, stretch in _stretches(set(drawn), order, inputs, users):
        box, members = len(vertices), set(stretch)
        feeds = [id for id in drawn if not members.isdisjoint(inputs[id])]
        if len(stretch) < _SMALL and not (follows and feeds):
            continue
        vertices.append(_box([nodes[id] for id in stretch], len(members & anchors.keys())))
        edges |= {(box, places[id]): "same" for id in feeds}
        if follows:
            earlier = (boxes.get(source) for id in stretch for source in inputs[id])
            sources = [places[follows], *dict.fromkeys(filter(None, earlier))]
            edges |= {(source, box): "same" for source in sources}
            boxes |= dict.fromkeys(stretch, box)
    return Neighbourhood(vertices, edges, len(anchors), len(anchors.keys() & drawn))


def _edges(nodes: dict[str, Node]) -> dict[tuple[str, str], None]:
    """An ordered set, so that the same graphs always give the same picture."""
    return {(source, id): None for id in nodes for source in nodes[id].inputs if source in nodes}


def _around(edited: list[str], inputs: _Links, users: _Links) -> list[str]:
    """The edited nodes and then their neighbours, those of the least connected first."""
    neighbours = sorted((inputs[id] + users[id] for id in edited), key=len)
    return list(dict.fromkeys(chain(edited, *neighbours)))[:_MAX_NODES]


def _stretches(
    drawn: set[str], order: list[str], inputs: _Links, users: _Links
) -> list[tuple[str | None, list[str]]]:
    """Groups the other nodes by the last drawn one that they depend on, if there is any.

    A node that depends on none, such as a weight, goes with its first user.
    """
    ranks = {id: rank for rank, id in enumerate(order)}
    last: dict[str, int] = {}  # The rank of the last drawn node that each is, or depends on.
    for id in order:
        earlier = (last.get(source, -1) for source in inputs[id])
        last[id] = ranks[id] if id in drawn else max(earlier, default=-1)
    homes: dict[str, tuple[str | None, str | None]] = {}  # What a group follows, or else feeds.
    for id in reversed(order):
        user = min(users[id], key=ranks.__getitem__, default=None)
        if last[id] >= 0 and id not in drawn:
            homes[id] = order[last[id]], None
        elif user is not None and id not in drawn:
            homes[id] = (None, user) if user in drawn else homes.get(user, (None, None))
    groups = defaultdict(list)
    for id, home in homes.items():
        groups[home].append(id)
    groups.pop((None, None), None)  # These have nothing to do with what is drawn.
    in_order = sorted(groups.items(), key=lambda group: ranks[group[1][0]])
    return [(follows, stretch) for (follows, _), stretch in in_order]


def _inputs_first(inputs: _Links) -> list[str]:
    """Each node after its inputs, as far as cycles allow."""
    order, seen = [], set()
    stack: list[tuple[str | None, Iterator[str]]] = [(None, iter(inputs))]
    while stack:
        following = next((id for id in stack[-1][1] if id not in seen), None)
        if following is not None:
            seen.add(following)
            stack.append((following, iter(inputs[following])))
        elif (done := stack.pop()[0]) is not None:
            order.append(done)
    return order


def _vertex(old: Node | None, new: Node | None, is_edited: bool, anchor: str | None) -> Vertex:
    sides = [node for node in (old, new) if node]
    state = _state(old is not None, new is not None)
    ops = " → ".join(dict.fromkeys(node.op for node in sides))
    return Vertex(ops, sides[0].name, "change" if is_edited and state == "same" else state, anchor)


def _box(nodes: list[Node], edited: int) -> Vertex:
    if edited:
        return Vertex(counted(len(nodes), "more node"), f"{edited:,} of them edited", "folded")
    ops = Counter(node.op for node in nodes).most_common(2)
    return Vertex(counted(len(nodes), "unchanged node"), ", ".join(op for op, _ in ops), "folded")


def _state(in_old: bool, in_new: bool) -> str:
    return "same" if in_old and in_new else "remove" if in_old else "add"
