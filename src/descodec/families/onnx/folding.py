"""Sizes that a graph computes from other sizes, which onnx's inference does not follow.

PyTorch writes `table[:, :x.size(1)]` as `Slice(table, 0, Unsqueeze(Gather(Shape(x), 1)))`. onnx
reads a `Slice`'s bounds only from a constant, so it passes an `x` of 1,024 tokens beside a table
of 512. Here such arithmetic is done, node by node, and onnx is asked again about each node that
takes a result of it.

A value is held as floats, with NaN for a size that is not fixed. That spreads through arithmetic
by itself, and a value that has one is never shown to onnx. So nothing is concluded from a guess.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from descodec.convert.numbers import EXACT_INTEGERS
from descodec.display.text import printable
from descodec.tensors.dtypes import spell_shape

_Value = NDArray[np.float64]

_INTEGERS = (onnx.TensorProto.INT32, onnx.TensorProto.INT64, onnx.TensorProto.BOOL)
_MOST_ELEMENTS = 64  # A longer tensor is data, and no shape.


def fold_sizes(model: Any, opset: int) -> Iterator[tuple[int, str]]:
    """Adds what it learns to a model whose shapes were inferred, in its main graph.

    Yields the index and the fault of the first node that cannot take its inputs, if there is one.
    """
    if not any(node.op_type == "Shape" for node in model.graph.node):
        return
    folder = _Folder(model, opset)
    for index, node in enumerate(model.graph.node):
        try:
            folder.visit(node)
        except onnx.shape_inference.InferenceError as error:
            cause = printable(str(error).rpartition("Error] ")[2].strip())
            yield index, f"{cause}; its inputs are {' and '.join(map(folder.spell, node.input))}"
            return


class _Folder:
    def __init__(self, model: Any, opset: int) -> None:
        self._model, self._opset = model, opset
        graph = model.graph
        self._types = {
            each.name: onnx.helper.make_tensor_type_proto(each.data_type, each.dims)
            for each in graph.initializer
        }
        self._types |= {x.name: x.type for x in (*graph.input, *graph.value_info, *graph.output)}
        self._tensors: dict[str, Any] = {}  # The values that are known in full, for onnx to read.
        self._values: dict[str, _Value] = {}
        self._learned: set[str] = set()  # The values of which more is known than onnx found.
        replaceable = {info.name for info in graph.input}
        for tensor in graph.initializer:
            if tensor.name not in replaceable:
                self._add_constant(tensor.name, tensor)

    def visit(self, node: Any) -> None:
        has_subgraph = any(each.HasField("g") for each in node.attribute)
        if node.domain or has_subgraph or not onnx.defs.has(node.op_type, self._opset):
            return
        if node.op_type == "Constant":
            if node.attribute[0].HasField("t"):
                self._add_constant(node.output[0], node.attribute[0].t)
            return
        inputs = [name for name in node.input if name]
        if not self._learned.isdisjoint(inputs) and all(name in self._types for name in inputs):
            self._infer_again(node, inputs)
        if (value := self._result(node, inputs)) is not None and value.size <= _MOST_ELEMENTS:
            self._add_result(node.output[0], value)

    def spell(self, name: str) -> str:
        sizes = _sizes(self._types[name]) if name else None
        return spell_shape(None if sizes is None else tuple(_indices(np.nan_to_num(sizes, nan=-1))))

    def _add_constant(self, name: str, tensor: Any) -> None:
        if tensor.external_data or np.prod(tensor.dims) > _MOST_ELEMENTS:
            return
        self._tensors[name] = tensor
        if tensor.data_type in _INTEGERS:
            self._values[name] = onnx.numpy_helper.to_array(tensor).astype(np.float64)

    def _add_result(self, name: str, value: _Value) -> None:
        dtype = self._types[name].tensor_type.elem_type if name in self._types else None
        if dtype not in _INTEGERS:
            return
        self._values[name] = value
        if np.all(np.abs(value) < EXACT_INTEGERS):  # NaN is not.
            integers = value.astype(onnx.helper.tensor_dtype_to_np_dtype(dtype))
            self._tensors[name] = onnx.numpy_helper.from_array(integers, name)
            self._learned.add(name)

    def _infer_again(self, node: Any, inputs: list[str]) -> None:
        found = onnx.shape_inference.infer_node_outputs(
            onnx.defs.get_schema(node.op_type, self._opset),
            node,
            {name: self._types[name] for name in inputs},
            {name: self._tensors[name] for name in inputs if name in self._tensors},
            opset_imports=self._model.opset_import,
        )
        for name, type in found.items():
            if name in self._types and _fixed_count(type) > _fixed_count(self._types[name]):
                self._types[name].CopyFrom(type)
                self._learned.add(name)

    def _result(self, node: Any, inputs: list[str]) -> _Value | None:
        if node.op_type == "Shape":
            given = _attributes(node)
            sizes = _sizes(self._types[inputs[0]]) if inputs[0] in self._types else None
            return None if sizes is None else sizes[given.get("start") : given.get("end")]
        if node.op_type in _OPS and all(name in self._values for name in node.input):
            given = _attributes(node)
            # An index that is NaN or out of range, or a rank that is no shape's, gives nothing.
            with (
                suppress(ValueError, IndexError, TypeError, OverflowError),
                np.errstate(all="ignore"),
            ):
                return np.asarray(_OPS[node.op_type](given, *map(self._values.get, inputs)))
        return None


def _attributes(node: Any) -> dict[str, Any]:
    return {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}


def _sizes(type: Any) -> _Value | None:
    if not type.tensor_type.HasField("shape"):
        return None
    dims = type.tensor_type.shape.dim
    return np.array([dim.dim_value if dim.dim_value > 0 else np.nan for dim in dims], np.float64)


def _fixed_count(type: Any) -> int:
    """How many sizes of a type are fixed, or -1 if even its rank is unknown."""
    sizes = _sizes(type)
    return -1 if sizes is None else int(np.isfinite(sizes).sum())


def _indices(value: Any) -> list[int]:
    return [int(each) for each in np.ravel(value)]


def _gather(given: dict[str, Any], value: _Value, indices: _Value) -> Any:
    return np.take(value, np.reshape(_indices(indices), indices.shape), given.get("axis", 0))


def _unsqueeze(given: dict[str, Any], value: _Value, axes: _Value | None = None) -> Any:
    return np.expand_dims(value, _indices(given.get("axes", axes)))


def _squeeze(given: dict[str, Any], value: _Value, axes: _Value | None = None) -> Any:
    axes = given.get("axes", axes)
    return np.squeeze(value, None if axes is None else tuple(_indices(axes)))


def _slice(given: dict[str, Any], value: _Value, *bounds: _Value) -> Any:
    """Only of a list, and forwards. Before opset 10, the bounds were attributes."""
    starts, ends, *rest = bounds or (given["starts"], given["ends"])
    (start,), (end,) = _indices(starts), _indices(ends)
    if value.ndim != 1 or (len(rest) > 1 and _indices(rest[1]) != [1]):
        raise ValueError("this is no slice of a shape")
    return value[start:end]


def _constant_of_shape(given: dict[str, Any], shape: _Value) -> Any:
    if not np.prod(shape) <= _MOST_ELEMENTS:
        raise ValueError("this makes data")
    value = onnx.numpy_helper.to_array(given["value"]).item() if "value" in given else 0
    return np.full(_indices(shape), value, np.float64)


_OPS: dict[str, Callable[..., Any]] = {
    "Add": lambda _, x, y: x + y,
    "Cast": lambda given, x: np.sign(np.abs(x)) if given["to"] == onnx.TensorProto.BOOL else x,
    "Concat": lambda given, *values: np.concatenate(values, given.get("axis", 0)),
    "ConstantOfShape": _constant_of_shape,
    "Div": lambda _, x, y: np.trunc(x / y),
    "Equal": lambda _, x, y: 1 - np.sign(np.abs(x - y)),
    "Gather": _gather,
    "Identity": lambda _, x: x,
    "Mul": lambda _, x, y: x * y,
    "Reshape": lambda _, x, shape: np.reshape(x, _indices(shape)),
    "Slice": _slice,
    "Squeeze": _squeeze,
    "Sub": lambda _, x, y: x - y,
    "Unsqueeze": _unsqueeze,
    "Where": lambda _, truth, x, y: np.where(np.isnan(truth), np.nan, np.where(truth, x, y)),
}
