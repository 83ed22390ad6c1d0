"""The signatures of a meta graph."""

from collections.abc import Mapping, Sequence
from typing import Any

from descodec.families.tensorflow.dtypes import dtype_name, sizes_of
from descodec.tensors.dtypes import spell_shape
from descodec.tensors.tensor import Port, Signature


def signatures_in(metas: Sequence[Any]) -> list[Signature]:
    """Where there are several meta graphs, each signature's name starts with its graph's tags."""
    found = []
    for meta in metas:
        tags = f"{','.join(sorted(meta.meta_info_def.tags))}: " if len(metas) > 1 else ""
        for name in sorted(meta.signature_def, key=lambda name: (name != "serving_default", name)):
            if not name.startswith("__saved_model_"):
                found.append(_signature(tags + name, meta.signature_def[name]))
    return found


def _signature(name: str, declared: Any) -> Signature:
    inputs = _ports(declared.inputs, declared.defaults)
    method = declared.method_name.rpartition("/")[2]
    return Signature(name, inputs, _ports(declared.outputs, {}), method)


def _ports(infos: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Port]:
    return {name: _port(infos[name])._replace(optional=name in defaults) for name in sorted(infos)}


def _port(info: Any) -> Port:
    """The dtype of a sparse or composite tensor says how a caller must take it apart."""
    if info.HasField("composite_tensor"):
        return _composite(info.composite_tensor.type_spec, info.composite_tensor.components)
    dtype, shape = dtype_name(info.dtype), sizes_of(info.tensor_shape)
    if info.HasField("coo_sparse"):
        return Port(f"sparse {dtype}", shape, info.coo_sparse.values_tensor_name)
    return Port(dtype, shape, info.name or "(unnamed)")


def _composite(spec: Any, components: Any) -> Port:
    state = spec.type_state.tuple_value.values
    shapes = [each.tensor_shape_value for each in state if each.HasField("tensor_shape_value")]
    kind = spec.type_spec_class_name.removesuffix("Spec") or f"composite {spec.type_spec_class}"
    ports = [_port(each) for each in components]
    parts = [port.dtype if shapes else f"{port.dtype} {spell_shape(port.shape)}" for port in ports]
    shape = sizes_of(shapes[0]) if shapes else None
    return Port(f"{kind}({', '.join(parts)})", shape, ", ".join(port.tensor for port in ports))
