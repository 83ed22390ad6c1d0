"""What the standard allows and a runtime may lack, so that a verdict can name it.

A runtime has a kernel for each op, version and dtype, and never all of them: onnxruntime cannot
load a `Relu` of int64, an `Imputer` of float64 or a `RoiAlign` of opset 22. Its list of kernels for
the CPU is bundled, and stands for what a runtime can be trusted to have.
"""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import onnx
import onnx.inliner

from descodec.families.onnx.dtypes import element_of
from descodec.families.onnx.model import domain_of

_ONWARDS = 2**31 - 1  # The last version of a kernel that no later one replaces.
# Those that onnxruntime 1.32 has in full.
_OPSETS = {"": range(7, 28), "ai.onnx.ml": range(1, 6), "com.microsoft": range(1, 2)}
_PLAIN_DTYPES = {"float32", "float16", "int32", "int64", "bool"}
_MADE_OF_MISSING_OPS = {("Bernoulli", 22)}  # It needs a RandomUniformLike of that opset.
_FLOAT, _FLOAT16 = onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16


class _Kernel(NamedTuple):
    first: int
    last: int
    types: Mapping[str, list[str]]  # For each variable of the op, such as `T`, those that it takes.

    def has_version(self, version: int) -> bool:
        """An open end is no promise: a version that came after the kernel needs one of its own."""
        return version == self.first or self.first < version <= self.last < _ONWARDS

    def takes(self, variable: str, dtype: int) -> bool:
        """The runtime computes float16 as float32 where it must."""
        allowed = self.types.get(variable)
        dtypes = [dtype, _FLOAT] if dtype == _FLOAT16 else [dtype]
        names = (f"tensor({onnx.TensorProto.DataType.Name(each).lower()})" for each in dtypes)
        return allowed is None or any(name in allowed for name in names)


@cache
def _kernels() -> dict[tuple[str, str], list[_Kernel]]:
    """By domain and op."""
    (folder,) = import_module("descodec.descriptors").__path__
    with open(os.path.join(folder, "onnxruntime-kernels-1.32.json"), "rb") as file:
        table = json.load(file)
    return {
        (domain, op): [
            _Kernel(first, last, {name: table["types"][at] for name, at in types.items()})
            for first, last, types in rows
        ]
        for domain, ops in table["kernels"].items()
        for op, rows in ops.items()
    }


def rare_needs(model: Any) -> list[str]:
    """Takes a model whose types were inferred."""
    if model.functions:  # The dtypes in a function depend on each call.
        model = onnx.shape_inference.infer_shapes(onnx.inliner.inline_local_functions(model))
    opsets = {domain_of(each): each.version for each in model.opset_import}
    needs = [*_unknown_opsets(opsets), *_needs_of_graph(model.graph, opsets, {})]
    for function in model.functions:  # One that has other opsets than its model is not inlined.
        own = {domain_of(each): each.version for each in function.opset_import}
        needs += _needs_of_nodes(function.node, own, {})
    return sorted(set(needs))


def _unknown_opsets(opsets: Mapping[str, int]) -> Iterator[str]:
    """A runtime refuses one that is too new even if no node uses it."""
    for domain, known in _OPSETS.items():
        if opsets.get(domain, 0) >= known.stop:
            yield _opset_name(domain, opsets[domain])


def _opset_name(domain: str, version: int) -> str:
    return f"opset {version} of {domain}" if domain else f"opset {version}"


def _needs_of_graph(
    graph: Any, opsets: Mapping[str, int], outer: Mapping[str, int]
) -> Iterator[str]:
    dtypes = {**outer, **{each.name: each.data_type for each in graph.initializer}}
    for info in [*graph.input, *graph.value_info, *graph.output]:
        dtypes[info.name] = info.type.tensor_type.elem_type
    yield from _needs_of_nodes(graph.node, opsets, dtypes)
    constants = {each.name for each in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant":
            constants.update(node.output)
        elif node.op_type == "Upsample" and not constants.issuperset(node.input[1:]):
            yield "Upsample with computed scales, which must not be under 1"


def _needs_of_nodes(
    nodes: Any, opsets: Mapping[str, int], dtypes: Mapping[str, int]
) -> Iterator[str]:
    for node in nodes:
        yield from _needs_of_node(node, opsets, dtypes)
        for attribute in node.attribute:
            for inner in [attribute.g] if attribute.HasField("g") else attribute.graphs:
                yield from _needs_of_graph(inner, opsets, dtypes)


def _needs_of_node(
    node: Any, opsets: Mapping[str, int], dtypes: Mapping[str, int]
) -> Iterator[str]:
    domain, op = domain_of(node), node.op_type
    if domain not in opsets or op == "Constant" or not onnx.defs.has(op, opsets[domain], domain):
        return  # The verdict names an op that is not standard as one that was not checked.
    if opsets[domain] not in _OPSETS.get(domain, ()):
        yield _opset_name(domain, opsets[domain])
        return
    if use := _rare_use(node):
        yield f"{op} with {use}"
    schema: Any = onnx.defs.get_schema(op, opsets[domain], domain)
    bound = _bound_dtypes(node, schema, dtypes)
    kernels = _kernels().get((domain, op), [])
    kernels = [each for each in kernels if each.has_version(schema.since_version)]
    if any(all(kernel.takes(*each) for each in bound) for kernel in kernels):
        return
    names = list(dict.fromkeys(element_of(dtype).dtype.name for _, dtype in bound))
    # With no kernel, a runtime puts in an op's place the plainer ops by which it is defined.
    is_composite = schema.has_function or schema.has_context_dependent_function
    is_composite = is_composite and (op, schema.since_version) not in _MADE_OF_MISSING_OPS
    is_plain = _PLAIN_DTYPES.issuperset(names) or (
        op == "CastLike" and "float4_e2m1fn" not in names
    )
    if is_composite and not kernels and is_plain:
        return
    if kernels or is_composite:
        yield f"{op} for {' and '.join(names)}"
    else:
        yield f"{op} of opset {schema.since_version}"


def _rare_use(node: Any) -> str | None:
    """Attributes that the standard allows, and that onnxruntime's kernel refuses."""
    given = {each.name: each for each in node.attribute}
    match node.op_type:
        case "RNN" | "GRU" | "LSTM" if "hidden_size" not in given:
            return "no hidden_size"
        case "RNN" | "GRU" | "LSTM" if "layout" in given and given["layout"].i:
            return "layout 1"
        case "Conv" if "dilations" in given and "auto_pad" in given:
            is_dilated = max(given["dilations"].ints, default=1) > 1
            is_same = given["auto_pad"].s.startswith(b"SAME")
            return "dilations and an auto_pad of SAME" if is_dilated and is_same else None
        case "LRN" if given["size"].i % 2 == 0:
            return "an even size"
        case "MaxPool" | "AveragePool" | "LpPool" if "pads" in given:
            sizes = zip(given["pads"].ints, [*given["kernel_shape"].ints] * 2, strict=False)
            return "pads as wide as its kernel" if any(pad >= size for pad, size in sizes) else None
        case "Resize" if "mode" in given and given["mode"].s == b"cubic":
            return "cubic interpolation"  # It has that only for some axes and scales.
        case "Resize" if "antialias" in given and given["antialias"].i:
            return "antialias"
        case "Resize" if "exclude_outside" in given and given["exclude_outside"].i:
            return "exclude_outside"
        case "RoiAlign" if "sampling_ratio" in given and given["sampling_ratio"].i < 0:
            return "a negative sampling_ratio"
        case "Scaler" if len(given) < 2 or len({len(each.floats) for each in given.values()}) > 1:
            return "an offset and a scale of two lengths"
        case "LabelEncoder" if len(_list_lengths(given.values())) > 1:
            return "keys and values of two lengths"
        case "Imputer" if not _list_lengths(given.values()):
            return "no values"
        case "Normalizer" if "norm" in given and given["norm"].s not in (b"MAX", b"L1", b"L2"):
            return "a norm other than MAX, L1 or L2"
        case "LpNormalization" if "p" in given and given["p"].i not in (1, 2):
            return "a p other than 1 or 2"
        case "StringNormalizer":  # Most containers lack the locale that it needs.
            return "its locale"
    return None


def _list_lengths(attributes: Iterable[Any]) -> set[int]:
    return {len(each.floats) + len(each.ints) + len(each.strings) for each in attributes} - {0}


def _bound_dtypes(node: Any, schema: Any, dtypes: Mapping[str, int]) -> list[tuple[str, int]]:
    """Each type variable of an op, with the dtype of a tensor that the node has for it."""
    bound = []
    for names, parameters in [(node.input, schema.inputs), (node.output, schema.outputs)]:
        for place, name in enumerate(names):
            if dtypes.get(name):  # The last parameter may stand for many.
                bound.append((parameters[min(place, len(parameters) - 1)].type_str, dtypes[name]))
    return bound
