"""The types and shapes of a model, as onnx's own checker and its strict inference judge them.

onnx is given the model without its large weights. Their dtypes and shapes stay, and their data has
been verified by now, so a model of any size is checked in little memory.

onnx trusts a `value_info` that inference cannot contradict. If an input's batch is `N` and an inner
value still declares 1, it passes, and onnxruntime then folds that 1 into its results. So shapes are
also inferred without any `value_info`, and held against it.
"""

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from descodec.display.remarks import caveat
from descodec.display.text import printable, spell
from descodec.display.words import first_few
from descodec.errors import Problem, missing_extra
from descodec.families.onnx.model import Model, domain_of
from descodec.families.onnx.operators import is_of_runtime
from descodec.families.onnx.storage import EXTERNAL
from descodec.families.onnx.tensors import Dense
from descodec.path import Name, Path, keyed

try:
    import onnx

    from descodec.families.onnx.runtime_needs import rare_needs
    from descodec.families.onnx.sizes import size_faults
except ModuleNotFoundError:
    error = missing_extra("an ONNX model's types and shapes are checked by onnx", "onnx")
    error.message += "\nTo check all but those, give --structure-only."
    raise error from None

# Inference reads a tensor that gives sizes, axes or scales. None has more bytes than these.
_MOST_NUMBERS, _MOST_INTEGERS = 1 << 12, 1 << 24
_IN_MEMORY = "#"  # A location that onnx's checker does not look for.

_ASIDE = "descodec.unchecked"

_NODE = r"\(op_type:(\w+)(?:, node name: (.*?))?\): |Name: (.*?) OpType: (\w+)"
_LABELS = r"\[\w+Error\] |Inference error\(s\): |\s*==> Context: Bad node spec for node\. "
_PLACES = {
    "ir_version": "ir_version",
    "Opset import for": "functions",
    "opset_import": "opset_import",
}
_FOLLOWS_FROM_ANOTHER = "expected to have type but instead is null"


def inference_problems(model: Model) -> Iterator[Problem]:
    """Takes a model whose structure is sound, and leaves it without its large weights."""
    proto = as_onnx(model)
    try:
        onnx.checker.check_model(proto, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError, ValueError) as error:
        first, *rest = str(error).replace("\n\n", " ").strip().splitlines()
        for line in [first, *(each for each in rest if _FOLLOWS_FROM_ANOTHER not in each)]:
            yield _located(model, line)
        return
    yield from _stale_sizes(proto)
    inferred = onnx.shape_inference.infer_shapes(proto, data_prop=True)
    opset = model.opsets(model.graph).get("", 0)
    if rare := rare_needs(inferred):
        caveat(f"not checked: whether your runtime has {', '.join(first_few(rare, 5))}")
    for index, fault in size_faults(inferred, opset):
        yield Problem(model.graph.node_path(index), fault)


def as_onnx(model: Model) -> Any:
    """onnx's own message of a model. Both are then without the large weights."""
    for held in model.tensors:
        for part in held.stored.parts:
            _make_self_contained(part)
    _set_aside_runtime_ops(model)
    return onnx.ModelProto.FromString(model.proto.SerializeToString())


def without_declared_shapes(proto: Any) -> Any:
    """A copy of a model that declares the shapes of its inputs alone."""
    bare = deepcopy(proto)
    for graph in _graphs_in(bare.graph):
        graph.ClearField("value_info")
    for info in bare.graph.output:
        if info.type.HasField("tensor_type"):
            info.type.tensor_type.ClearField("shape")
    return bare


def _set_aside_runtime_ops(model: Model) -> None:
    """Moves onnxruntime's own ops out of the standard domain, where onnx would refuse them."""
    version = model.opsets(model.graph).get("", 0)
    nodes = [node for body in model.graph.with_subgraphs() for node in body.nodes]
    if theirs := [node for node in nodes if is_of_runtime(domain_of(node), node.op_type, version)]:
        model.proto.opset_import.add(domain=_ASIDE, version=1)
        for node in theirs:
            node.domain = _ASIDE


def _make_self_contained(tensor: Dense) -> None:
    """Puts a small tensor's data in its message, and marks a large one's as held elsewhere."""
    proto = tensor.proto
    if not (tensor.is_external or proto.raw_data):
        return
    is_integer = tensor.element.dtype.name in ("int32", "int64")
    is_small = tensor.nbytes <= (_MOST_INTEGERS if is_integer else _MOST_NUMBERS)
    data = tensor.packed_bytes() if is_small else b""
    for field in ("raw_data", "external_data", "data_location"):
        proto.ClearField(field)
    if is_small:
        proto.raw_data = data
    else:
        proto.data_location = EXTERNAL
        proto.external_data.add(key="location", value=_IN_MEMORY)


def _located(model: Model, line: str) -> Problem:
    """Turns the node that a line of onnx's names into a path, if just one node answers to that."""
    text = re.sub(_LABELS, " ", line)
    path = next((Path.parse(place) for words, place in _PLACES.items() if words in text), Path())
    if found := re.search(_NODE, text):
        op, name = found[1] or found[4], found[2] or found[3] or ""
        places = [
            body.node_path(index)
            for body in model.bodies
            for index, node in enumerate(body.nodes)
            if (node.op_type, node.name) == (op, name)
        ]
        if len(places) == 1:
            path, text = places[0], text.replace(found[0], "", 1)
    return Problem(path, printable(" ".join(text.split())))


def _stale_sizes(model: Any) -> Iterator[Problem]:
    """Finds each declared type that fixes a size which follows from a free size of an input.

    An output's counts only if a node takes that output too. Otherwise nothing computes with it.
    """
    taken = {
        name for graph in _graphs_in(model.graph) for node in graph.node for name in node.input
    }
    outputs = {info.name: _dims(info) for info in model.graph.output if info.name in taken}
    declared = dict(_value_infos(model.graph)) | outputs
    bare = without_declared_shapes(model)
    free = {}
    for info in bare.graph.input:
        for axis, dim in enumerate(info.type.tensor_type.shape.dim):
            if not dim.HasField("dim_value") or dim.dim_value < 0:
                dim.dim_param = dim.dim_param or f"{info.name}[{axis}]"
                free[dim.dim_param] = f"axis {axis} of the input {spell(info.name)}"
    inferred = onnx.shape_inference.infer_shapes(bare, data_prop=True)
    found = dict(_value_infos(inferred.graph))
    found |= {info.name: _dims(info) for info in inferred.graph.output}
    yield from _exchanged_sizes(model.graph, found)
    for name, dims in found.items():
        for axis, (ours, theirs) in enumerate(zip(declared.get(name, ()), dims, strict=False)):
            if ours.dim_value > 0 and theirs.dim_param in free:
                field = "output" if name in outputs else "value_info"
                path = Path((Name("graph"), Name(field), keyed(name=name)))
                cause = f"it fixes axis {axis} at {ours.dim_value}, but {free[theirs.dim_param]}"
                yield Problem(
                    path, f"{cause} gives that size; a runtime may compute with the first"
                )


def _exchanged_sizes(graph: Any, inferred: dict[str, Any]) -> Iterator[Problem]:
    """Finds each output that declares one of an input's named sizes where it has another."""
    of_inputs = [{dim.dim_param for dim in _dims(info)} - {""} for info in graph.input]
    for info in graph.output:
        for axis, (ours, theirs) in enumerate(zip(_dims(info), inferred[info.name], strict=False)):
            both = {ours.dim_param, theirs.dim_param}
            if len(both) == 2 and any(both <= names for names in of_inputs):
                path = Path((Name("graph"), Name("output"), keyed(name=info.name)))
                sizes = f"{spell(ours.dim_param)}, but it is {spell(theirs.dim_param)}"
                yield Problem(path, f"it declares axis {axis} as {sizes}")


def _graphs_in(graph: Any) -> Iterator[Any]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            for inner in [attribute.g] if attribute.HasField("g") else attribute.graphs:
                yield from _graphs_in(inner)


def _value_infos(graph: Any) -> Iterator[tuple[str, Any]]:
    """The name and the sizes of each inner value that has any, in subgraphs too."""
    for each in _graphs_in(graph):
        for info in each.value_info:
            yield info.name, _dims(info)


def _dims(info: Any) -> Any:
    return info.type.tensor_type.shape.dim
