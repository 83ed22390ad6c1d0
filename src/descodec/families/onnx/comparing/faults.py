"""Faults that stop a model from loading, in just those things that a diff disregards.

The names and the order of nodes are no difference. But a runtime refuses two nodes of one name, and
a model that does not load is not equal to one that does.
"""

from collections.abc import Iterator

from descodec.diffing.changes import Change
from descodec.families.onnx.model import Body, Model
from descodec.families.onnx.operators import ATTRIBUTE_FIELDS
from descodec.families.onnx.parameters import external_parameters
from descodec.path import Path


def disregarded_faults(model: Model) -> dict[str, Path]:
    """Each kind of fault, with the first graph that has it. The model is not yet tidied."""
    faults: dict[str, Path] = {}
    for body in model.bodies:
        for fault in _faults_of(body):
            faults.setdefault(fault, body.path)
    return faults


def _faults_of(body: Body) -> Iterator[str]:
    names = [node.name for node in body.nodes if node.name]
    if len(set(names)) < len(names) and not body.is_function:
        yield "two nodes have one name"
    if body.parent and not body.proto.name:
        yield "a subgraph has no name"
    slots = [held.slot for held in body.tensors if held.slot and held.value]
    if any(ATTRIBUTE_FIELDS.get(body.nodes[at.node].attribute[0].type) != at.field for at in slots):
        yield "a Constant's attribute has the wrong type"
    if any(external_parameters(body)):
        yield "a node's sizes or axes are in external data"
    if body.parent or body.is_function:  # A runtime sorts the main graph for itself.
        to_come = {name for node in body.nodes for name in node.output if name}
        for node in body.nodes:
            if not to_come.isdisjoint(node.input):
                yield "a node comes before one that feeds it"
            to_come.difference_update(node.output)


def fault_changes(a: dict[str, Path], b: dict[str, Path]) -> Iterator[Change]:
    for side, ours, theirs in [("A", a, b), ("B", b, a)]:
        for fault in sorted(ours.keys() - theirs.keys()):
            old, new = (fault, None) if side == "A" else (None, fault)
            summary = f"{side} would not load: {fault}"
            yield Change("change", ours[fault], old, new, details={"summary": summary})
