"""What onnx's checker or a runtime would refuse in a model's structure and data."""

from collections import ChainMap, Counter
from collections.abc import Container, Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

from descodec.display.text import printable, spell
from descodec.display.words import counted, suggestion
from descodec.errors import Error, Problem
from descodec.families.onnx.dtypes import ELEMENTS
from descodec.families.onnx.model import Body, Model, domain_of
from descodec.families.onnx.operators import ATTRIBUTE_FIELDS, Operator, knows, operator
from descodec.path import Key, Name, Path, keyed
from descodec.tensors.tensor import tensor_path

# Ops that were never standard, which onnx lets pass.
_EXPERIMENTAL = {
    *("ATen", "Affine", "ConstantFill", "Crop", "DynamicSlice", "GRUUnit", "GivenTensorFill"),
    *("ImageScaler", "ParametricSoftplus", "Scale", "ScaledTanh"),
}
_TAKES_ANY_ATTRIBUTE = {"LayerNormalization"}


def model_problems(model: Model) -> Iterator[Problem]:
    proto = model.proto
    if proto.ir_version < 1:
        yield Problem(Path(), "it has no ir_version")
    if proto.ir_version >= 3 and not proto.opset_import:
        yield Problem(Path(), "it imports no opset")
    for key in _repeated(entry.key for entry in proto.metadata_props):
        yield Problem(Path((Name("metadata_props"),)), f"the key {spell(key)} is there twice")
    if not proto.HasField("graph"):
        yield Problem(Path(), "it has no graph")
        return
    yield from _end_problems(model.graph)
    for root in [model.graph, *model.functions]:
        yield from _body_problems(model, root, ChainMap())
    yield from _function_problems(model)
    for body in model.bodies:
        for held in body.tensors:
            try:
                held.stored.check()
            except Error as error:
                path = body.slot_path(held.slot) if held.slot else tensor_path(held.name)
                yield Problem(path, error.message)


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _end_problems(graph: Body) -> Iterator[Problem]:
    """The main graph must say what it takes and gives."""
    for side in ("input", "output"):
        for info in getattr(graph.proto, side):
            path = graph.path / Name(side) / keyed(name=info.name)
            kind = info.type.WhichOneof("value")
            if kind is None:
                yield Problem(path, "it has no type")
            elif kind in ("tensor_type", "sparse_tensor_type"):
                declared = getattr(info.type, kind)
                if declared.elem_type not in ELEMENTS:
                    yield Problem(path, f"its elem_type, number {declared.elem_type}, is unknown")
                if not declared.HasField("shape"):
                    yield Problem(path, "it has no shape; onnx needs at least its rank")


def _function_problems(model: Model) -> Iterator[Problem]:
    calls: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
    for function in model.functions:
        name = function.proto.name, domain_of(function.proto), function.proto.overload
        if name in calls:
            yield Problem(function.path, "it is defined twice")
        nodes = (node for body in function.with_subgraphs() for node in body.nodes)
        calls[name] = [(node.op_type, domain_of(node), node.overload) for node in nodes]
    try:
        TopologicalSorter(calls).prepare()
    except CycleError as error:
        cycle = " -> ".join(spell(name) for name, *_ in reversed(error.args[1]))
        yield Problem(Path((Name("functions"),)), f"a function calls itself: {cycle}")


def _body_problems(model: Model, body: Body, outer: ChainMap[str, None]) -> Iterator[Problem]:
    """Goes through a graph in order, as a value must be defined before it is used."""
    yield from (Problem(body.path, fault) for fault in _header_faults(body, model.proto.ir_version))
    defined = outer.new_child(dict.fromkeys([*body.inputs, *body.initializers]))
    produced, opsets = {name for node in body.nodes for name in node.output}, model.opsets(body)
    subgraphs: dict[int, list[Body]] = {}
    for subgraph in body.subgraphs:
        subgraphs.setdefault(subgraph.slot.node if subgraph.slot else -1, []).append(subgraph)
    for index, node in enumerate(body.nodes):
        faults = [*_input_faults(node, defined, produced), *_op_faults(node, opsets)]
        faults += _attribute_faults(node)
        for subgraph in subgraphs.get(index, []):
            yield from _body_problems(model, subgraph, defined)
        for name in filter(None, node.output):
            if name in defined:
                faults.append(f"its output {spell(name)} is defined already")
            defined[name] = None
        yield from (Problem(body.node_path(index), fault) for fault in faults)
    for place, name in enumerate(body.outputs):
        if name not in defined.maps[0]:
            path = body.path / Name("output") / Key(place)
            yield Problem(path, f"nothing here produces {spell(name)}")


def _header_faults(body: Body, ir_version: int) -> Iterator[str]:
    if not body.proto.name:
        yield "it has no name"
    named = [node.name for node in body.nodes if node.name and not body.is_function]
    for kind, names in [
        ("input", body.inputs),
        ("initializer", body.initializers),
        ("node", named),
    ]:
        if "" in names:
            yield f"an {kind} has no name"
        yield from (f"two {kind}s are named {spell(name)}" for name in _repeated(names))
    if ir_version < 4:
        for name in sorted(set(body.initializers) - set(body.inputs)):
            yield f"before IR version 4, the initializer {spell(name)} must be an input too"


def _input_faults(node: Any, defined: Container[str], produced: set[str]) -> Iterator[str]:
    for name in (name for name in node.input if name not in defined):
        if name in produced:
            yield f"its input {spell(name)} comes from a later node; nodes must be in order"
        elif name:
            yield f"its input {spell(name)} is no input, initializer or output of a node"


def _op_faults(node: Any, opsets: dict[str, int]) -> Iterator[str]:
    domain, op = domain_of(node), node.op_type
    version = opsets.get(domain)
    if not op:
        yield "it has no op_type"
    elif not (node.input or node.output):
        yield "it has no input and no output"
    elif version is None:
        yield f"no opset is imported for its domain, {spell(domain)}"
    elif found := operator(domain, op, version):
        yield from _misuses(node, found)
    elif knows(domain, version) and op not in _EXPERIMENTAL:
        yield f"opset {version} of {domain or 'ai.onnx'} has no op {spell(op)}"


def _misuses(node: Any, found: Operator) -> Iterator[str]:
    op = printable(node.op_type)
    for noun, allowed in [("input", found.inputs), ("output", found.outputs)]:
        if (count := len(getattr(node, noun))) not in allowed:
            limit = f"at least {allowed[0]}" if count < allowed[0] else f"at most {allowed[-1]}"
            yield f"it has {counted(count, noun)}, and {op} has {limit}"
    for place in found.needed_inputs:
        if node.input[place : place + 1] == [""]:
            yield f"its input {place} is empty, and {op} needs it"
    given = {attribute.name: attribute.type for attribute in node.attribute}
    for name, parameter in found.attributes.items():
        if name not in given and parameter.is_required:
            yield f"{op} needs the attribute {spell(name)}"
        elif given.get(name) not in (None, 0, parameter.type):
            yield f"{op} takes the attribute {spell(name)} in `{ATTRIBUTE_FIELDS[parameter.type]}`"
    for name in map(str, given.keys() - found.attributes.keys()):
        if not name.startswith("__") and op not in _TAKES_ANY_ATTRIBUTE:
            yield f"{op} has no attribute {spell(name)}{suggestion(name, found.attributes)}"


def _attribute_faults(node: Any) -> Iterator[str]:
    for name in _repeated(attribute.name for attribute in node.attribute):
        yield f"it has the attribute {spell(name)} twice"
    for attribute in node.attribute:
        subject = f"its attribute {spell(attribute.name)}"
        field = ATTRIBUTE_FIELDS.get(attribute.type)
        filled = {each.name for each, _ in attribute.ListFields()} & set(ATTRIBUTE_FIELDS.values())
        if field is None:
            yield f"{subject} has no type"
        elif others := sorted(filled - {field}):
            yield f"{subject} has a value in `{others[0]}`, but its type is for `{field}`"
