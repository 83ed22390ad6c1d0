"""Pairing the values and nodes of two models, and giving those of B the names that A has."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from descodec.families.onnx.comparing.flow import Flow, Value
from descodec.families.onnx.model import Body, Model, unused
from descodec.families.pairing import pair_vertices
from descodec.reflect import runtime


class BodyPair(NamedTuple):
    old: Body
    new: Body
    nodes: dict[int, int]  # From the index in B to that in A.


class Alignment:
    """Pairs two tidied models, and renames them in place."""

    def __init__(self, a: Model, b: Model) -> None:
        self.pairs: list[BodyPair] = []
        self.renamed = 0  # Values and nodes.
        self._values: dict[Body, dict[str, Value]] = {}
        self.are_alike = _structure(a) == _structure(b)
        if self.are_alike:  # As after training, when only the tensors' values differ.
            for ours, same in zip(a.bodies, b.bodies, strict=True):
                self.pairs.append(BodyPair(ours, same, {at: at for at in range(len(ours.nodes))}))
            return
        known = _known_outside(a) | _known_outside(b)
        theirs = {str(root.path): root for root in b.roots}
        for old in a.roots:
            if new := theirs.pop(str(old.path), None):
                self._align(Flow(old), Flow(new), set() if old.is_function else known)

    def name_of(self, body: Body, written: str) -> str:
        """What one of a body's own values is called now."""
        value = self._values.get(body, {}).get(written)
        return value.name if value else written

    def _align(self, a: Flow, b: Flow, known: set[str]) -> None:
        ends = {vertex: a.ends[key] for key, vertex in b.ends.items() if key in a.ends}
        partners = pair_vertices(a.vertices, b.vertices, ends)
        pairs = list(_body_pairs(a, b, a.root, b.root, partners))
        homes = {new: old for old, new, _ in pairs}
        ours: dict[object, str] = {
            (body, value.vertex, value.port): value.name
            for body, values in a.values.items()
            for value in values.values()
        }
        kept = a.undefined | b.undefined | known
        taken = {*ours.values(), *kept}
        for body, values in b.values.items():
            for value in [each for each in values.values() if each.name not in kept]:
                name = ours.get((homes.get(body), partners.get(value.vertex), value.port))
                if not name or name in kept:
                    name = unused(value.name, taken)
                    taken.add(name)
                elif name != value.name:
                    self.renamed += 1
                value.name = name
        for flow in (a, b):
            flow.rename()
            self._values |= flow.values
        for pair in pairs:
            self._rename_nodes(pair)
        self.pairs += pairs

    def _rename_nodes(self, pair: BodyPair) -> None:
        old, new, partners = pair
        if old.parent:  # Only its node knows a subgraph.
            set_name(new.proto, old.proto.name)
        taken = {node.name for node in old.nodes}
        own = {node.name for node in new.nodes}
        for index, node in enumerate(new.nodes):
            if index in partners:
                if node.name != (name := old.nodes[partners[index]].name):
                    set_name(node, name)
                    self.renamed += 1
            elif node.name and node.name in taken:
                node.name = unused(str(node.name), taken, own)
                own.add(node.name)


def _body_pairs(
    a: Flow, b: Flow, old: Body, new: Body, partners: dict[int, int]
) -> Iterator[BodyPair]:
    nodes = {
        index: a.nodes[old].index(partners[vertex])
        for index, vertex in enumerate(b.nodes[new])
        if partners.get(vertex, -1) in a.nodes[old]
    }
    yield BodyPair(old, new, nodes)
    ours = {subgraph.slot: subgraph for subgraph in old.subgraphs}
    for theirs in new.subgraphs:
        if theirs.slot and (slot := theirs.slot.in_node(nodes)) in ours:
            yield from _body_pairs(a, b, ours.pop(slot), theirs, partners)


def _structure(model: Model) -> object:
    """All of a tidied model but the dtypes, shapes and values of its tensors."""
    return runtime.serialize(model.proto), [(held.value, held.route) for held in model.tensors]


def _known_outside(model: Model) -> set[str]:
    """The names by which callers, and graphs for training, reach into the main graph."""
    names = {*model.graph.inputs, *model.graph.outputs}
    for info in model.proto.training_info:
        for binding in [*info.initialization_binding, *info.update_binding]:
            names.update([binding.key, binding.value])
    for body in (each for root in model.training for each in root.with_subgraphs()):
        names.update(body.inputs, body.outputs, [held.value for held in body.tensors])
        names.update(name for node in body.nodes for name in [*node.input, *node.output])
    return names


def set_name(message: Any, name: str) -> None:
    if name:
        message.name = name
    else:
        message.ClearField("name")
