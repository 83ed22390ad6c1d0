"""What the standard allows and runtimes often lack, so that a verdict can name it.

A runtime has a kernel for each op and dtype, and seldom all of them: onnxruntime cannot load a
`Relu` of int64 or a `Conv` of float64. Every runtime computes in float32, and converts float16. For
other dtypes, only the ops that exporters use for shapes, masks and quantization are taken on trust.
"""

from typing import Any

import onnx

from descodec.families.onnx.dtypes import element_of

_FLOATS = {"float32", "float16"}
_USUAL = {*_FLOATS, "int64", "int32", "int8", "uint8", "bool", "string"}

# These only move values, or exist for the dtypes that they take.
_FOR_ANY_USUAL = {
    *("Cast", "Concat", "ConstantOfShape", "Expand", "Flatten", "Gather", "GatherElements"),
    *("GatherND", "Identity", "If", "Loop", "Reshape", "ScatterElements", "ScatterND", "Shape"),
    *("Size", "Slice", "Split", "Squeeze", "Transpose", "Unsqueeze", "And", "Not", "Or", "Xor"),
    *("ConvInteger", "DequantizeLinear", "MatMulInteger", "QLinearConv", "QLinearMatMul"),
}
_FOR_INTEGERS = {
    *("Abs", "Add", "Div", "Max", "Min", "Mod", "Mul", "Neg", "Sub", "Range", "Where"),
    *("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"),
    *("CumSum", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceSum", "Tile"),
}


def rare_needs(graph: Any, opset: int) -> list[str]:
    """Takes a graph whose types were inferred."""
    types = {each.name: each.data_type for each in graph.initializer}
    for info in [*graph.input, *graph.value_info, *graph.output]:
        types[info.name] = info.type.tensor_type.elem_type
    kernels = set()
    for node in graph.node:
        data = node.input[1:2] if node.op_type == "Where" else node.input[:1]
        if node.domain in ("", "ai.onnx") and data and types.get(data[0]):
            kernels.add((node.op_type, element_of(types[data[0]]).dtype.name))
    needs = [f"{op} for {dtype}" for op, dtype in sorted(kernels) if not _is_usual(op, dtype)]
    return [f"opset {opset}", *needs] if opset >= onnx.defs.onnx_opset_version() else needs


def _is_usual(op: str, dtype: str) -> bool:
    if dtype in _FLOATS:
        return True
    if op in _FOR_ANY_USUAL:
        return dtype in _USUAL
    return op in _FOR_INTEGERS and dtype in ("int32", "int64")
