"""What onnx's checker or a runtime would refuse in a model's structure and data.

onnx stops at its first fault, and seldom says where that is. These checks list all that they find,
each with its path. `inference` then asks onnx for the rest.
"""

from collections import ChainMap, Counter
from collections.abc import Container, Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

from descodec.display.remarks import caveat
from descodec.display.text import printable, spell
from descodec.display.words import counted, first_few, suggestion
from descodec.errors import Error, Problem
from descodec.families.onnx.attribute_values import value_faults
from descodec.families.onnx.dtypes import ELEMENTS
from descodec.families.onnx.model import Body, Model, domain_of, op_name
from descodec.families.onnx.operators import (
    ATTRIBUTE_FIELDS,
    Operator,
    is_deprecated,
    is_of_runtime,
    knows,
    operator,
)
from descodec.families.onnx.parameters import external_parameters
from descodec.families.onnx.tensors import is_declared_as
from descodec.path import Key, Name, Path, keyed
from descodec.tensors.tensor import tensor_path

# Ops that were never standard, which onnx lets pass.
_EXPERIMENTAL = {
    *("ATen", "Affine", "ConstantFill", "Crop", "DynamicSlice", "GRUUnit", "GivenTensorFill"),
    *("ImageScaler", "ParametricSoftplus", "Scale", "ScaledTanh"),
}
_RUNTIME_DOMAINS = ("ai.onnx", "com.microsoft")
_TAKES_ANY_ATTRIBUTE = {"LayerNormalization"}


def model_problems(model: Model) -> Iterator[Problem]:
    proto = model.proto
    if not proto.HasField("graph"):
        yield Problem(Path(), "it has no graph")
        return
    yield from _end_problems(model.graph)
    for root in [model.graph, *model.functions]:
        yield from _body_problems(model, root, ChainMap())
    yield from _function_problems(model)
    yield from _call_problems(model)
    for body in model.bodies:
        ends = [*body.proto.input, *body.proto.output] if body.parent else []
        for info in [*body.proto.value_info, *ends]:
            if (
                info.type.HasField("tensor_type")
                and info.type.tensor_type.elem_type not in ELEMENTS
            ):
                path = body.path / Name("value_info") / keyed(name=info.name)
                yield Problem(path, "its elem_type is unknown")
        for index, name in external_parameters(body):
            cause = f"its input {spell(name)} is external data, which a runtime needs as it loads"
            yield Problem(body.node_path(index), cause)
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
    if not graph.proto.output and not graph.nodes:
        yield Problem(graph.path, "it has no node and no output")
    defaults = {held.value: held.stored for held in graph.tensors if held.slot is None}
    for info in graph.proto.input:
        is_typed = info.type.tensor_type.elem_type in ELEMENTS
        if is_typed and info.name in defaults and not is_declared_as(defaults[info.name], info):
            path = graph.path / Name("input") / keyed(name=info.name)
            yield Problem(path, "its initializer has another dtype or shape")
    for side in ("input", "output"):
        for info in getattr(graph.proto, side):
            path = graph.path / Name(side) / keyed(name=info.name)
            kind = info.type.WhichOneof("value")
            if kind is None:
                yield Problem(path, "it has no type")
            elif kind in ("sequence_type", "optional_type"):
                if not getattr(info.type, kind).HasField("elem_type"):
                    yield Problem(path, "it does not say the type of its elements")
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


def _call_problems(model: Model) -> Iterator[Problem]:
    """Holds each node that is no standard op against the model's functions."""
    functions = {
        (domain_of(body.proto), body.proto.name, body.proto.overload): body
        for body in model.functions
    }
    # A runtime may have ops of its own in these domains, beside any functions of the model.
    local = {domain for domain, *_ in functions if not domain.startswith(_RUNTIME_DOMAINS)} - {""}
    unchecked = set()
    for body in model.bodies:
        opsets = model.opsets(body)
        for index, node in enumerate(body.nodes):
            domain = domain_of(node)
            if function := functions.get((domain, node.op_type, node.overload)):
                if len(node.input) > len(function.inputs) or len(node.output) > len(
                    function.outputs
                ):
                    cause = "it has more inputs or outputs than its function has"
                    yield Problem(body.node_path(index), cause)
                for name in _needed_and_left_out(node, function, model.opsets(function)):
                    cause = f"it leaves out the input {spell(name)}, which its function needs"
                    yield Problem(body.node_path(index), cause)
            elif domain in local:
                cause = f"the model defines no function {spell(op_name(node))}"
                yield Problem(body.node_path(index), cause)
            elif not operator(domain, node.op_type, opsets.get(domain, 0)):
                unchecked.add(printable(op_name(node)))
    if unchecked:
        caveat(f"ops not checked: {', '.join(first_few(sorted(unchecked), 20))}")


def _needed_and_left_out(call: Any, function: Body, opsets: dict[str, int]) -> list[str]:
    given = {formal for formal, actual in zip(function.inputs, call.input, strict=False) if actual}
    needed: set[str] = set()
    for node in function.nodes if len(given) < len(function.inputs) else ():
        if found := operator(domain_of(node), node.op_type, opsets.get(domain_of(node), 0)):
            needed.update(node.input[at] for at in found.needed_inputs if at < len(node.input))
    return [name for name in function.inputs if name in needed - given]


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
        ("output", body.outputs if body.is_function else []),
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
        yield from value_faults(node, version)
    elif is_deprecated(domain, op, version):
        yield f"{spell(op)} is deprecated in opset {version}, so onnx's checker refuses it"
    elif knows(domain, version) and not (op in _EXPERIMENTAL or is_of_runtime(domain, op, version)):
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
    if found.outputs[0] and node.output and not node.output[0]:
        yield f"its first output is empty, and {op} always gives it"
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
