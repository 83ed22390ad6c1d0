"""Pairing the vertices of two dataflow graphs by their structure.

A pairing decides only how well a diff reads. It is one to one, and the caller still compares each
pair in full, so no pairing can hide an edit.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from descodec.diffing.pairing.traits import grouped, pair_by, pair_unique

# What speaks against a pair. The least doubtful pair is always made next.
_NAME_ONLY = 1
_OTHER_LABEL = 2
_OTHER_INPUTS = 4
_AMBIGUOUS = 8
_OTHER_OP = 16

_DIGITS = re.compile(r"\d+")


class Vertex(NamedTuple):
    name: str  # May be empty, or hold a counter.
    op: str
    label: Hashable  # The rest of its own content, such as its attributes.
    inputs: dict[Hashable, int]  # The index of the vertex that feeds each slot.
    is_weight: bool = False  # Then its name is better evidence than its neighbours are.


def stem(name: str) -> str:
    """A name without its counters."""
    return _DIGITS.sub("#", name)


def pair_vertices(
    old: Sequence[Vertex], new: Sequence[Vertex], given: Mapping[int, int]
) -> dict[int, int]:
    """Maps indices in `new` to indices in `old`, starting from the pairs that are `given`.

    Give the graphs' inputs and outputs: graphs that are the same then pair perfectly.
    """
    a, b = _linked(old), _linked(new)
    pairing = _Pairing(a, b)
    pairing.run([(a[i], b[j]) for j, i in given.items()])
    return pairing.partners


class _Node:
    """A vertex, linked to its neighbours."""

    def __init__(self, index: int, vertex: Vertex) -> None:
        self.index = index
        self.name, self.op, self.label, _, self.is_weight = vertex
        self.inputs: dict[Hashable, _Node] = {}
        self.consumers: list[tuple[Hashable, _Node]] = []
        self.partner: _Node | None = None
        # Equal for two that are the same, as is all that feeds them. None behind a cycle.
        self.digest: int | None = None
        self.outline: int | None = None  # Like the digest, but of ops alone.


def _linked(vertices: Sequence[Vertex]) -> list[_Node]:
    nodes = [_Node(index, vertex) for index, vertex in enumerate(vertices)]
    for node, vertex in zip(nodes, vertices, strict=True):
        for slot, source in vertex.inputs.items():
            node.inputs[slot] = nodes[source]
            nodes[source].consumers.append((slot, node))
    for node in _sources_first(nodes):
        inputs = node.inputs.items()
        node.digest = hash((node.op, node.label, frozenset([(s, x.digest) for s, x in inputs])))
        node.outline = hash((node.op, frozenset([(s, x.outline) for s, x in inputs])))
    return nodes


def _sources_first(nodes: list[_Node]) -> list[_Node]:
    """Leaves out those behind a cycle."""
    waiting = [len(node.inputs) for node in nodes]
    order = [node for node in nodes if not node.inputs]
    for node in order:
        for _, consumer in node.consumers:
            waiting[consumer.index] -= 1
            if not waiting[consumer.index]:
                order.append(consumer)
    return order


def _roles(nodes: list[_Node]) -> list[int]:
    """Like the digests, but of all that a vertex feeds as well."""
    roles = [0] * len(nodes)
    for node in reversed(_sources_first(nodes)):
        uses = Counter([(slot, roles[consumer.index]) for slot, consumer in node.consumers])
        roles[node.index] = hash((node.digest, frozenset(uses.items())))
    return roles


class _Pairing:
    def __init__(self, a: list[_Node], b: list[_Node]) -> None:
        self.a = a
        self.b = b
        self.partners: dict[int, int] = {}
        self._fresh: list[tuple[_Node, _Node]] = []  # Their neighbours are yet to be proposed.
        self._proposals: list[tuple[int, int, _Node, _Node, int]] = []
        self._turns = count()

    def run(self, given: list[tuple[_Node, _Node]]) -> None:
        for x, y in given:
            self._pair(x, y)
        self._pair_sources([(x, y) for x, y in reversed(given) if _are_same(x.digest, y.digest)])
        if len(self.partners) == len(self.a):
            return
        if Counter([x.digest for x in self.a]) == Counter([y.digest for y in self.b]):
            self._tell_twins_apart()
        elif len(self.a) == len(self.b):
            # Where the same ops are wired alike, only their labels or their weights were edited.
            alike = [(x, y) for x, y in given if _are_same(x.outline, y.outline)]
            self._pair_sources(alike, leaves=False)
        steady, overlapping = self._telling_names()
        self._pair_unique(lambda v: v.name if v.is_weight and v.name in steady else None)
        self._pair_unique(lambda v: v.digest if v.is_weight else None)
        self._pair_unique(lambda v: v.name if v.is_weight and v.name in overlapping else None)
        self._pair_unique(lambda v: v.digest if v.inputs else None)
        named = pair_unique(*self._free(), lambda v: (v.name, v.op) if v.name in steady else None)
        self._spread(named, _NAME_ONLY)
        self._pair_leftovers(lambda v: None if v.is_weight else v.digest)
        self._pair_leftovers(lambda v: (v.name, v.is_weight or v.op) if v.name else None)

    def _tell_twins_apart(self) -> None:
        """In graphs that are the same, a vertex may pair only with one that has its role."""
        ours, theirs = _roles(self.a), _roles(self.b)
        if sorted(ours) == sorted(theirs):
            for node, role in zip(self.a + self.b, ours + theirs, strict=True):
                node.op = f"{node.op} {role}"

    def _telling_names(self) -> tuple[set[str], set[str]]:
        """The names whose counters have not moved, and those whose counters may only have grown."""
        ours, theirs = {x.name for x in self.a}, {y.name for y in self.b}
        gone, come = set(map(stem, ours - theirs)), set(map(stem, theirs - ours))
        stems = {name: stem(name) for name in ours & theirs if name}
        steady = {name for name in stems if stems[name] not in gone and stems[name] not in come}
        return steady, {name for name in stems if (stems[name] in gone) != (stems[name] in come)}

    def _free(self) -> tuple[list[_Node], list[_Node]]:
        return [x for x in self.a if not x.partner], [y for y in self.b if not y.partner]

    def _pair(self, x: _Node, y: _Node) -> None:
        x.partner, y.partner = y, x
        self.partners[y.index] = x.index
        self._fresh.append((x, y))

    def _pair_sources(self, pending: list[tuple[_Node, _Node]], leaves: bool = True) -> None:
        """Pairs, slot by slot, all that feeds these pairs. `leaves` are those with no inputs."""
        while pending:
            for x, y in _sources(*pending.pop()):
                if _are_free(x, y) and (leaves or x.inputs):
                    self._pair(x, y)
                    pending.append((x, y))

    def _pair_unique(self, trait: Callable[[_Node], Hashable]) -> None:
        for x, y in pair_unique(*self._free(), trait):
            if _are_free(x, y):
                self._pair(x, y)
                if _are_same(x.digest, y.digest):
                    self._pair_sources([(x, y)])

    def _pair_leftovers(self, trait: Callable[[_Node], Hashable]) -> None:
        self._spread(pair_by(*self._free(), trait, uneven=True), _AMBIGUOUS)

    def _spread(self, candidates: list[tuple[_Node, _Node]], prior: int) -> None:
        """Proposes some pairs, and the neighbours of each that is made, until none is left."""
        for x, y in candidates:
            self._propose(x, y, prior)
        while self._fresh or self._proposals:
            if self._fresh:
                self._propose_neighbours(*self._fresh.pop())
                continue
            doubt, _, x, y, prior = heappop(self._proposals)
            if not _are_free(x, y):
                continue
            if _doubt(x, y) + prior > doubt:  # Pairs that were made since speak against it.
                self._propose(x, y, prior)
            elif doubt < _OTHER_OP or _are_fed_alike(x, y):
                self._pair(x, y)

    def _propose_neighbours(self, x: _Node, y: _Node) -> None:
        for source, other in _sources(x, y):
            if _are_free(source, other):
                self._propose(source, other, 0)
        for theirs, ours in grouped(_free_consumers(y), _free_consumers(x)):
            prior = 0 if len(ours) == len(theirs) == 1 else _AMBIGUOUS
            for consumer, other in zip(ours, theirs, strict=False):
                self._propose(consumer, other, prior)

    def _propose(self, x: _Node, y: _Node, prior: int) -> None:
        heappush(self._proposals, (_doubt(x, y) + prior, next(self._turns), x, y, prior))


def _are_same(digest: int | None, other: int | None) -> bool:
    return digest is not None and digest == other


def _are_free(x: _Node, y: _Node) -> bool:
    return x.partner is None and y.partner is None


def _sources(x: _Node, y: _Node) -> list[tuple[_Node, _Node]]:
    return [(source, y.inputs[slot]) for slot, source in x.inputs.items() if slot in y.inputs]


def _free_consumers(node: _Node) -> list[tuple[Hashable, _Node]]:
    return [((slot, each.op), each) for slot, each in node.consumers if not each.partner]


def _doubt(x: _Node, y: _Node) -> int:
    if x.op != y.op and not (x.is_weight and x.name == y.name):
        return _OTHER_OP
    is_rewired = any(s.partner is not t and not _are_free(s, t) for s, t in _sources(x, y))
    return (0 if x.label == y.label else _OTHER_LABEL) + (_OTHER_INPUTS if is_rewired else 0)


def _are_fed_alike(x: _Node, y: _Node) -> bool:
    """Whether one op has taken another's place."""
    sources = _sources(x, y)
    return bool(sources) and all(source.partner is other for source, other in sources)
