"""A model's one signature: the inputs and the outputs of its graph."""

from typing import Any

from descodec.families.onnx.dtypes import element_of
from descodec.families.onnx.model import Model
from descodec.tensors.tensor import Port, Signature


def signature_of(model: Model) -> Signature:
    """An input that has an initializer may be left out. Before IR 4, it could not be given."""
    graph = model.proto.graph
    defaults = {held.value for held in model.graph.tensors if held.slot is None}
    inputs = {
        str(each.name): _port(each.type, each.name in defaults)
        for each in graph.input
        if each.name not in defaults or model.proto.ir_version >= 4
    }
    outputs = {str(each.name): _port(each.type, False) for each in graph.output}
    return Signature("graph", inputs, outputs, gives_list=True)


def _port(declared: Any, has_default: bool) -> Port:
    dtype, shape = _described(declared)
    return Port(dtype, shape, optional=has_default or declared.HasField("optional_type"))


def _described(declared: Any) -> tuple[str, tuple[int | str, ...] | None]:
    """A type's name, and the shape of the tensors that it is or holds."""
    kind = declared.WhichOneof("value")
    if kind is None:
        return "unknown", None
    inner = getattr(declared, kind)
    if kind == "opaque_type":
        return f"opaque<{inner.domain}.{inner.name}>", None
    if kind == "map_type":
        name, shape = _described(inner.value_type)
        return f"map<{element_of(inner.key_type).dtype.name}, {name}>", shape
    if kind in ("sequence_type", "optional_type"):
        name, shape = _described(inner.elem_type)
        return f"{kind.removesuffix('_type')}<{name}>", shape
    name = element_of(inner.elem_type).dtype.name
    shape = tuple(map(_size, inner.shape.dim)) if inner.HasField("shape") else None
    return name if kind == "tensor_type" else f"sparse<{name}>", shape


def _size(dim: Any) -> int | str:
    return int(dim.dim_value) if dim.HasField("dim_value") else str(dim.dim_param) or -1
