"""The shapes that must fit where a weight meets the data: in products, sums and convolutions.

TensorFlow infers every op's shapes by code of its own, which no list holds. This follows shapes
through only the commonest ops, from placeholders, constants and what a graph itself declares. Past
any other op a shape is unknown, and is no fault.
"""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from descodec.errors import DecodeError
from descodec.families.tensorflow.dtypes import sizes_of
from descodec.tensors.dtypes import Shape, spell_shape

_KEEP_SHAPE = {
    *("Identity", "Cast", "StopGradient", "Neg", "Abs", "Exp", "Log", "Sqrt", "Rsqrt", "Square"),
    "ReadVariableOp",  # Its input's shape is taken to be that of the variable.
    *("Relu", "Relu6", "LeakyRelu", "Elu", "Selu", "Sigmoid", "Tanh", "Softmax", "Softplus"),
}
_WINDOWED = {"Conv2D", "DepthwiseConv2dNative", "MaxPool", "AvgPool"}
_BROADCAST = {"Add", "AddV2", "Sub", "Mul", "RealDiv", "Maximum", "Minimum", "Pow"}


def can_be_same(a: Shape | None, b: Shape | None) -> bool:
    """Whether some tensor has both shapes."""
    return a is None or b is None or (len(a) == len(b) and not any(map(_clash, a, b)))


def output_shape(node: Any, inputs: Sequence[Shape | None]) -> Shape | None:
    """That of a node's first output, if it is known. Raises DecodeError if shapes do not fit."""
    inferred = _inferred(node, *[*inputs, None, None][:2])
    listed = node.attr["_output_shapes"].list.shape if "_output_shapes" in node.attr else ()
    declared = sizes_of(listed[0]) if listed else None
    if inferred is None or declared is None:
        return declared if inferred is None else inferred
    if not can_be_same(inferred, declared):
        shapes = f"{spell_shape(inferred)}, and its _output_shapes says {spell_shape(declared)}"
        raise DecodeError(f"its output has the shape {shapes}")
    return tuple(map(max, inferred, declared))


def _inferred(node: Any, a: Shape | None, b: Shape | None) -> Shape | None:
    if node.op == "Const" and "value" in node.attr:
        return sizes_of(node.attr["value"].tensor.tensor_shape)
    if node.op == "Placeholder" and "shape" in node.attr:
        return sizes_of(node.attr["shape"].shape) or None  # Old graphs spell unknown as a scalar.
    for key in ("strides", "ksize", "dilations") if node.op in _WINDOWED else ():
        if key in node.attr and len(node.attr[key].list.i) != 4:
            raise DecodeError(f"its {key} must have four numbers")
    if node.op in _KEEP_SHAPE:
        return a
    if a is None or b is None:
        return None
    if node.op in _BROADCAST:
        return _broadcast(a, b)
    if node.op == "MatMul":
        flags = (key in node.attr and node.attr[key].b for key in ("transpose_a", "transpose_b"))
        a, b = (each[::-1] if flag else each for each, flag in zip((a, b), flags, strict=True))
        _require(len(a) == len(b) == 2 and not _clash(a[1], b[0]), a, b)
        return a[0], b[1]
    channels = 1 if "data_format" in node.attr and node.attr["data_format"].s == b"NCHW" else -1
    if node.op == "BiasAdd":
        _require(len(a) >= 2 and len(b) == 1 and not _clash(a[channels], b[0]), a, b)
        return a
    if node.op == "Conv2D" and len(a) == 4:
        _require(len(b) == 4 and (min(a[channels], b[2]) <= 0 or a[channels] % b[2] == 0), a, b)
        return (a[0], b[3], -1, -1) if channels == 1 else (a[0], -1, -1, b[3])
    return None


def _broadcast(a: Shape, b: Shape) -> Shape:
    sizes = []
    for x, y in zip_longest(reversed(a), reversed(b), fillvalue=1):
        _require(1 in (x, y) or not _clash(x, y), a, b)
        sizes.append(y if x == 1 else x if y == 1 else max(x, y))
    return tuple(reversed(sizes))


def _clash(x: int, y: int) -> bool:
    return x != y and min(x, y) >= 0


def _require(fits: bool, a: Shape, b: Shape) -> None:
    if not fits:
        raise DecodeError(f"its inputs' shapes, {spell_shape(a)} and {spell_shape(b)}, do not fit")
