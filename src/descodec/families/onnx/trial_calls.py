"""What a call would really return, where a model's declared shapes may be wrong.

PyTorch declares whichever sizes its user names, so a stride that goes from 1 to 2 leaves the output
at `[batch, 2, h, w]`. Here each free size of A's inputs is given a number, both models forget what
they declare, and onnx's inference works the outputs out: `[3, 2, 96, 128]` and `[3, 2, 48, 64]`.

A few calls cannot show that all others work, so this only adds to the comparison of declarations.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import onnx

from descodec.diffing.changes import Change
from descodec.display.text import printable, spell
from descodec.display.words import first_few
from descodec.families.onnx.estimators import declare_results, keys_of_outputs
from descodec.families.onnx.inference import as_onnx, without_declared_shapes
from descodec.families.onnx.model import Model
from descodec.families.onnx.sizes import size_faults
from descodec.path import Key, Name, Path
from descodec.tensors.dtypes import Shape, spell_shape

# The size of a batch, and what the other free sizes are multiples of.
_TRIALS = [
    (3, 32),  # An exporter may have baked in its example's batch of 1. Most strides divide 32.
    (1, 25),  # A squeeze drops a batch of 1, and a stride leaves something of an odd size.
    *[(2, step) for step in (96, 192, 512)],  # A long sequence can outgrow a table of positions.
]

_SIGNATURE = Path((Name("signatures"), Key("graph")))


class _Result(NamedTuple):
    shapes: dict[str, Shape | None]  # Of each output that is a tensor. None if it is not known.
    fault: str | None


def trial_breaks(a: Model, b: Model) -> list[Change]:
    """Takes two models whose declarations agree, and leaves them without their large weights."""
    protos = as_onnx(a), as_onnx(b)
    try:
        for proto in protos:
            onnx.checker.check_model(proto)
    except (onnx.checker.ValidationError, ValueError):  # That is for `validate` to tell.
        return []
    if breaks := list(_lost_classes(*[keys_of_outputs(proto.graph) for proto in protos])):
        return breaks
    old, new = map(without_declared_shapes, protos)
    for batch, step in _TRIALS:
        given = _trial_inputs(a, batch, step)
        if breaks := list(_breaks(given, _called(a, old, given), _called(b, new, given))):
            return breaks
    return []


def _lost_classes(old: Mapping[str, list[Any]], new: Mapping[str, list[Any]]) -> Iterator[Change]:
    for name in sorted(old.keys() & new.keys()):
        if lost := [label for label in old[name] if label not in new[name]]:
            reason = f"its maps have lost a key: {', '.join(first_few(list(map(spell, lost)), 5))}"
            path = _SIGNATURE / Name("outputs") / Key(name)
            yield Change(
                "change", path, len(old[name]), len(new[name]), details={"summary": reason}
            )


def _breaks(given: Mapping[str, Shape], old: _Result, new: _Result) -> Iterator[Change]:
    call = "for " + ", ".join(f"{printable(name)} {spell_shape(given[name])}" for name in given)
    if new.fault and not old.fault and None not in old.shapes.values():
        reason = f"{call}, which A takes, a node fails: {new.fault}"
        yield Change("change", _SIGNATURE / Name("inputs"), details={"summary": reason})
        return
    for name, before in old.shapes.items():
        after = new.shapes.get(name)
        if before is not None and after is not None and before != after:
            path = _SIGNATURE / Name("outputs") / Key(name) / Name("shape")
            reason = f"{call}, the shape has changed: {spell_shape(before)} -> {spell_shape(after)}"
            yield Change("change", path, list(before), list(after), details={"summary": reason})


def _trial_inputs(model: Model, batch: int, step: int) -> dict[str, Shape]:
    named: dict[str, int] = {}

    def size(axis: int, dim: Any) -> int:
        if dim.dim_value > 0:
            return int(dim.dim_value)
        chosen = step * (axis + 1) if axis else batch
        return named.setdefault(dim.dim_param, chosen) if dim.dim_param else chosen

    weights = set(model.graph.initializers)
    return {
        info.name: tuple(size(*each) for each in enumerate(info.type.tensor_type.shape.dim))
        for info in model.proto.graph.input
        if info.name not in weights and info.type.tensor_type.HasField("shape")
    }


def _called(model: Model, proto: Any, given: Mapping[str, Shape]) -> _Result:
    for info in proto.graph.input:
        if info.name in given:
            tensor = info.type.tensor_type
            info.type.CopyFrom(
                onnx.helper.make_tensor_type_proto(tensor.elem_type, given[info.name])
            )
    if first_sizes := [shape[0] for shape in given.values() if len(shape) > 1]:
        declare_results(proto.graph, rows=first_sizes[0])
    names = [info.name for info in proto.graph.output if info.type.HasField("tensor_type")]
    try:
        inferred = onnx.shape_inference.infer_shapes(proto, strict_mode=True, data_prop=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0].rpartition("Error] ")[2]
        return _Result(dict.fromkeys(names), printable(cause))
    for _, fault in size_faults(inferred, model.opsets(model.graph).get("", 0)):
        return _Result(dict.fromkeys(names), fault)
    outputs = inferred.graph.output
    return _Result({info.name: _shape(info) for info in outputs if info.name in names}, None)


def _shape(info: Any) -> Shape | None:
    tensor = info.type.tensor_type
    if not (
        tensor.HasField("shape") and all(dim.HasField("dim_value") for dim in tensor.shape.dim)
    ):
        return None
    return tuple(dim.dim_value for dim in tensor.shape.dim)
