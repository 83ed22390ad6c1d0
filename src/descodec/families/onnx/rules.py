"""ONNX's rules for a diff: lists that go by name, and tensors that go by value."""

from typing import Any

from descodec.diffing.changes import Change
from descodec.diffing.rules import DiffOptions, Rules
from descodec.families.onnx.tensors import readable
from descodec.path import Name, Path
from descodec.tensors.comparing import value_changes


def _compare_tensors(a: Any, b: Any, options: DiffOptions) -> list[Change] | None:
    """Declines tensors whose values cannot be read, or do not tell all: those go field by field."""
    if not ((old := readable(a)) and (new := readable(b))):
        return None
    old.detach(keep_name=False)
    new.detach(keep_name=False)
    if a != b or (old.element, old.shape) != (new.element, new.shape):
        return None
    changes = value_changes(old.tensor(""), new.tensor(""), Path(), options)
    if old.proto.name != new.proto.name:
        changes.insert(0, Change("change", Path((Name("name"),)), old.proto.name, new.proto.name))
    return changes


_KEYS: dict[str, str | tuple[str, ...]] = {
    "ModelProto.opset_import": "domain",
    "ModelProto.functions": ("domain", "name", "overload"),
    "GraphProto.node": "name",
    "GraphProto.initializer": "name",
    "GraphProto.sparse_initializer": "values.name",
    "GraphProto.value_info": "name",
    "GraphProto.quantization_annotation": "tensor_name",
    "FunctionProto.node": "name",
    "FunctionProto.opset_import": "domain",
    "FunctionProto.attribute_proto": "name",
    "FunctionProto.value_info": "name",
    "NodeProto.attribute": "name",
    **{
        f"{owner}Proto.metadata_props": "key"
        for owner in ("Model", "Graph", "Function", "Node", "Tensor", "ValueInfo")
    },
}

RULES = Rules(
    keys={f"onnx.{field}": key for field, key in _KEYS.items()},
    comparers={"onnx.TensorProto": _compare_tensors},
)
