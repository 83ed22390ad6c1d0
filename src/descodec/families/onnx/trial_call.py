"""What a call would really return, where a model's declared shapes may be wrong.

PyTorch declares whichever sizes its user names, so a stride that goes from 1 to 2 leaves the output
at `[batch, 2, h, w]`. Here each free size of A's inputs is given a number, both models forget what
they declare, and onnx's inference works the outputs out: `[3, 2, 96, 128]` and `[3, 2, 48, 64]`.

One call cannot show that all others work. So this adds to the comparison of the declarations, and
where inference loses track of a size, the verdict says so.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import onnx

from descodec.diffing.changes import Change
from descodec.display.remarks import caveat
from descodec.display.text import printable
from descodec.display.words import first_few
from descodec.families.onnx.inference import FOLLOWS_FROM_ANOTHER, as_onnx, without_declared_shapes
from descodec.families.onnx.model import Model
from descodec.families.onnx.sizes import size_faults
from descodec.path import Key, Name, Path
from descodec.tensors.dtypes import Shape, spell_shape

_BATCH = 3  # It is not 1, which an exporter's example had and may have baked in.
_STEP = 32  # Other sizes are multiples of this, as networks that halve an image five times need.

_SIGNATURE = Path((Name("signatures"), Key("graph")))


class _Result(NamedTuple):
    shapes: dict[str, Shape | None]  # Of each output that is a tensor. None if it is not known.
    fault: str | None


def trial_breaks(a: Model, b: Model) -> Iterator[Change]:
    """Takes two models whose declarations agree, and leaves them without their large weights."""
    given = _trial_inputs(a)
    old, new = _called(a, given), _called(b, given)
    call = "for " + ", ".join(f"{printable(name)} {spell_shape(given[name])}" for name in given)
    if new.fault and not old.fault and None not in old.shapes.values():
        reason = f"{call}, which A takes, a node fails: {new.fault}"
        yield Change("change", _SIGNATURE / Name("inputs"), details={"summary": reason})
        return
    unknown = []
    for name, before in old.shapes.items():
        after = new.shapes.get(name)
        if before is None or after is None:
            unknown.append(printable(name))
        elif before != after:
            path = _SIGNATURE / Name("outputs") / Key(name) / Name("shape")
            reason = f"{call}, the shape has changed: {spell_shape(before)} -> {spell_shape(after)}"
            yield Change("change", path, list(before), list(after), details={"summary": reason})
    if unknown:
        caveat(f"shapes taken as declared: {', '.join(first_few(unknown, 5))}")


def _trial_inputs(model: Model) -> dict[str, Shape]:
    named: dict[str, int] = {}

    def size(axis: int, dim: Any) -> int:
        if dim.dim_value > 0:
            return int(dim.dim_value)
        chosen = _STEP * (axis + 1) if axis else _BATCH
        return named.setdefault(dim.dim_param, chosen) if dim.dim_param else chosen

    weights = set(model.graph.initializers)
    return {
        info.name: tuple(size(*each) for each in enumerate(info.type.tensor_type.shape.dim))
        for info in model.proto.graph.input
        if info.name not in weights and info.type.tensor_type.HasField("shape")
    }


def _called(model: Model, given: Mapping[str, Shape]) -> _Result:
    proto = without_declared_shapes(as_onnx(model))
    for info in proto.graph.input:
        if info.name in given:
            tensor = info.type.tensor_type
            info.type.CopyFrom(
                onnx.helper.make_tensor_type_proto(tensor.elem_type, given[info.name])
            )
    names = [info.name for info in proto.graph.output if info.type.HasField("tensor_type")]
    try:
        graph = onnx.shape_inference.infer_shapes(proto, strict_mode=True, data_prop=True).graph
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0].rpartition("Error] ")[2]
        return _Result(
            dict.fromkeys(names), None if FOLLOWS_FROM_ANOTHER in cause else printable(cause)
        )
    for _, fault in size_faults(graph, model.opsets(model.graph).get("", 0)):
        return _Result(dict.fromkeys(names), fault)
    return _Result({info.name: _shape(info) for info in graph.output if info.name in names}, None)


def _shape(info: Any) -> Shape | None:
    tensor = info.type.tensor_type
    if not (
        tensor.HasField("shape") and all(dim.HasField("dim_value") for dim in tensor.shape.dim)
    ):
        return None
    return tuple(dim.dim_value for dim in tensor.shape.dim)
