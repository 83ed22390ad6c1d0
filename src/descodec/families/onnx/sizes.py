"""Sizes that onnx's inference does not hold against each other, and that stop every run.

onnx works out a `Conv`'s result from its weight alone, so it passes one whose input has other
channels than that weight takes. Each check here states what one op needs of its inputs' shapes. A
size that is not fixed fits any other.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from math import prod
from typing import Any

import onnx

from descodec.display.words import counted
from descodec.families.onnx.estimators import classes_of
from descodec.families.onnx.folding import fold_sizes
from descodec.tensors.dtypes import spell_shape

Sizes = Sequence[int | None]  # None for a size that is not fixed.

_GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
_OF_EACH_TREE_NODE = (
    "treeids",
    "nodeids",
    "featureids",
    "modes",
    "values",
    "truenodeids",
    "falsenodeids",
)
_OF_EACH_LEAF = ("treeids", "nodeids", "ids", "weights")
_ACTIVATIONS = {"RNN": 1, "GRU": 2, "LSTM": 3}  # For each direction.


class _Node:
    """A node, with what is known of its values."""

    def __init__(
        self, proto: Any, opset: int, shapes: Mapping[str, Sizes], constants: Mapping[str, Any]
    ) -> None:
        self.opset = opset
        self.op: str = proto.op_type
        self.result = shapes.get(proto.output[0]) if proto.output else None
        self._proto, self._shapes, self._constants = proto, shapes, constants

    def shape(self, slot: int) -> Sizes | None:
        """None if the input is left out, or its rank is unknown."""
        return self._shapes.get(self._proto.input[slot]) if slot < len(self._proto.input) else None

    def size(self, slot: int, axis: int) -> int | None:
        shape = self.shape(slot) or ()
        return shape[axis] if -len(shape) <= axis < len(shape) else None

    def constant(self, slot: int) -> Any:
        """An input's values, if they are in the model's message."""
        names = self._proto.input
        tensor = self._constants.get(names[slot]) if slot < len(names) else None
        if tensor is None or tensor.external_data:
            return None
        return onnx.numpy_helper.to_array(tensor)

    def count_classes(self) -> int:
        return len(classes_of(self._proto))

    def attribute(self, name: str, default: Any) -> Any:
        found = [each for each in self._proto.attribute if each.name == name]
        return onnx.helper.get_attribute_value(found[0]) if found else default


def size_faults(model: Any, opset: int) -> Iterator[tuple[int, str]]:
    """The index and the fault of each node of a model whose shapes were inferred.

    Subgraphs are left out, for a branch may never run.
    """
    yield from fold_sizes(model, opset)
    graph = model.graph
    shapes: dict[str, Sizes] = {each.name: list(each.dims) for each in graph.initializer}
    for info in (*graph.input, *graph.value_info, *graph.output):
        if info.type.tensor_type.HasField("shape"):
            dims = info.type.tensor_type.shape.dim
            shapes[info.name] = [dim.dim_value if dim.dim_value > 0 else None for dim in dims]
    constants = {each.name: each for each in graph.initializer}
    for index, node in enumerate(graph.node):
        if node.domain not in ("", "ai.onnx", "ai.onnx.ml"):
            continue
        if node.op_type == "Constant" and node.attribute[0].HasField("t"):
            constants[node.output[0]] = node.attribute[0].t
        elif check := _CHECKS.get(node.op_type):
            yield from ((index, fault) for fault in check(_Node(node, opset, shapes, constants)))


def _convolution(node: _Node) -> Iterator[str]:
    channels, per_group = node.size(0, 1), node.size(1, 1)
    taken = per_group and per_group * node.attribute("group", 1)
    if channels and taken and channels != taken:
        yield f"its input has {counted(channels, 'channel')}, and it takes {taken:,}"
    values, filters = node.size(2, 0), node.size(1, 0)
    if values and filters and values != filters:
        yield f"its bias has {counted(values, 'value')}, and it has {counted(filters, 'filter')}"


def _transposed_convolution(node: _Node) -> Iterator[str]:
    channels, taken, per_group = node.size(0, 1), node.size(1, 0), node.size(1, 1)
    if channels and taken and channels != taken:
        yield f"its input has {counted(channels, 'channel')}, and it takes {taken:,}"
    yield from _needs("bias", node.shape(2), [per_group and per_group * node.attribute("group", 1)])


def _reshape(node: _Node) -> Iterator[str]:
    before, after = _count(node.shape(0)), _count(node.result)
    if before and after and before != after:
        yield f"its input has {counted(before, 'element')}, and its new shape holds {after:,}"


def _gemm(node: _Node) -> Iterator[str]:
    if len(node.shape(0) or ()) > 2:  # The opsets that allow this also check it.
        return
    columns = node.size(0, 0 if node.attribute("transA", 0) else 1)
    rows = node.size(1, 1 if node.attribute("transB", 0) else 0)
    if columns and rows and columns != rows:
        yield f"its A has {counted(columns, 'column')}, and its B has {counted(rows, 'row')}"
    yield from _broadcasts("bias", node.shape(2), node.result)


def _prelu(node: _Node) -> Iterator[str]:
    if node.opset < 7:  # Until then, a slope went by channel.
        return
    yield from _broadcasts("slope", node.shape(1), node.shape(0))


def _layer_normalization(node: _Node) -> Iterator[str]:
    yield from _broadcasts("scale", node.shape(1), node.shape(0))
    yield from _broadcasts("bias", node.shape(2), node.shape(0))


def _instance_normalization(node: _Node) -> Iterator[str]:
    yield from _needs("scale", node.shape(1), [node.size(0, 1)])
    yield from _needs("bias", node.shape(2), [node.size(0, 1)])


def _quantization(node: _Node) -> Iterator[str]:
    """One scale serves a whole tensor, and a list of them has one for each step along an axis."""
    scale = node.shape(1)
    if scale and len(scale) == 1 and scale[0] != 1 and not node.attribute("block_size", 0):
        yield from _needs("scale", scale, [node.size(0, node.attribute("axis", 1))])
        yield from _needs("zero point", node.shape(2), scale)


def _gather(node: _Node) -> Iterator[str]:
    size, indices = node.size(0, node.attribute("axis", 0)), node.constant(1)
    if size and indices is not None:
        for index in indices[(indices < -size) | (indices >= size)][:1]:
            yield f"it takes index {index:,} of an axis of size {size:,}"


def _upsample(node: _Node) -> Iterator[str]:
    """PyTorch writes this op for any `interpolate` before opset 10, even one that shrinks."""
    scales = node.attribute("scales", None) if node.opset < 9 else node.constant(1)
    if scales is not None and (least := min(scales, default=1)) < 1:
        yield f"it has the scale {least:g}, and can only enlarge; Resize, of opset 10, can shrink"


def _resize(node: _Node) -> Iterator[str]:
    scales = node.constant(1 if node.opset < 11 else 2)
    if scales is not None and (least := min(scales.ravel(), default=1)) <= 0:
        yield f"it has the scale {least:g}, and each must be over 0"


def _recurrent(node: _Node) -> Iterator[str]:
    ways = 2 if node.attribute("direction", None) == b"bidirectional" else 1
    hidden = node.attribute("hidden_size", None)
    given, needed = len(node.attribute("activations", ())), ways * _ACTIVATIONS[node.op]
    if given not in (0, needed) and (node.op, given) != ("RNN", 2):  # That is an RNN's default.
        yield f"it has {counted(given, 'activation')}, and needs {needed}"
    rows = hidden and hidden * _GATES[node.op]
    yield from _needs("W", node.shape(1), [ways, rows, node.size(0, 2)])
    yield from _needs("R", node.shape(2), [ways, rows, hidden])
    yield from _needs("B", node.shape(3), [ways, rows and 2 * rows])


def _trees(node: _Node) -> Iterator[str]:
    counts = {len(node.attribute(f"nodes_{name}", ())) for name in _OF_EACH_TREE_NODE}
    if len(counts - {0}) > 1:
        yield "its lists that describe the trees' nodes have different lengths"
    width, last = node.size(0, -1), max(node.attribute("nodes_featureids", ()), default=0)
    if width and last >= width:
        yield f"it tests feature {last:,}, and its input has {counted(width, 'feature')}"
    yield from _leaves(node)


def _leaves(node: _Node) -> Iterator[str]:
    """Each leaf adds a weight to one of the classes or the targets, which may have base values."""
    if node.op == "TreeEnsembleClassifier":
        kind, kinds, scores = "class", "classes", node.count_classes()
    else:
        kind, kinds, scores = "target", "targets", node.attribute("n_targets", 0)
    counts = {len(node.attribute(f"{kind}_{name}", ())) for name in _OF_EACH_LEAF}
    if len(counts - {0}) > 1:
        yield "its lists that describe the trees' leaves have different lengths"
    has = f"it has {scores:,} {kind if scores == 1 else kinds}"
    if scores and (last := max(node.attribute(f"{kind}_ids", ()), default=0)) >= scores:
        yield f"a leaf is for {kind} {last:,}, and {has}"
    bases = len(node.attribute("base_values", ()))
    if scores and bases not in (0, scores) and max(bases, scores) > 2:  # Two may share a score.
        yield f"it has {counted(bases, 'base value')}, and {has}"


def _linear_model(node: _Node) -> Iterator[str]:
    width, count = node.size(0, -1), len(node.attribute("coefficients", ()))
    rows = len(node.attribute("intercepts", ()))
    if width and rows and count != rows * width:
        yield f"it has {counted(count, 'coefficient')}, and its input needs {rows * width:,}"
    labels, needed = node.count_classes(), max(rows, 2)  # One score tells two classes apart.
    if node.op == "LinearClassifier" and rows and labels != needed:
        yield f"it has {counted(labels, 'label')}, and its scores need {needed:,}"


def _needs(name: str, shape: Sizes | None, needed: Sizes) -> Iterator[str]:
    if shape is None:
        return
    if len(shape) != len(needed) or any(map(_clash, shape, needed)):
        yield f"its {name} has the shape {_spelled(shape)}, and must have {_spelled(needed)}"


def _broadcasts(name: str, shape: Sizes | None, target: Sizes | None) -> Iterator[str]:
    if shape is None or target is None:
        return
    pairs = zip(reversed(shape), reversed(target), strict=False)
    if any(_clash(size, wanted) and 1 not in (size, wanted) for size, wanted in pairs):
        yield f"its {name} has the shape {_spelled(shape)}, which does not fit {_spelled(target)}"


def _clash(size: int | None, other: int | None) -> bool:
    return bool(size and other and size != other)


def _count(sizes: Sizes | None) -> int | None:
    return None if sizes is None else prod(size or 0 for size in sizes)


def _spelled(sizes: Sizes) -> str:
    return spell_shape(tuple(-1 if size is None else size for size in sizes))


_CHECKS: dict[str, Callable[[_Node], Iterator[str]]] = {
    "Conv": _convolution,
    "ConvTranspose": _transposed_convolution,
    "DequantizeLinear": _quantization,
    "Gather": _gather,
    "Gemm": _gemm,
    "InstanceNormalization": _instance_normalization,
    "LayerNormalization": _layer_normalization,
    "LinearClassifier": _linear_model,
    "LinearRegressor": _linear_model,
    "PRelu": _prelu,
    "QuantizeLinear": _quantization,
    "Reshape": _reshape,
    "Resize": _resize,
    "Upsample": _upsample,
    **dict.fromkeys(["TreeEnsembleClassifier", "TreeEnsembleRegressor"], _trees),
    **dict.fromkeys(_GATES, _recurrent),
}
