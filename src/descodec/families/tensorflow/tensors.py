"""The values of a TensorProto, however it stores them, and those of a graph's constants."""

from collections.abc import Iterator
from functools import partial
from math import prod
from typing import Any

import numpy as np
from google.protobuf.message import Message

from descodec.errors import DecodeError, LimitError, UsageError
from descodec.families.tensorflow import graphs
from descodec.families.tensorflow.bundled import parse
from descodec.families.tensorflow.dtypes import dtype_of, shape_of, unpacked
from descodec.path import Path
from descodec.tensors.dtypes import Array, DType, spell_shape
from descodec.tensors.tensor import MAX_PADDING, Tensor, slices_of

_VIEW_FROM = 1 << 20  # Elements from which one repeated value is not written out.
# Where a TensorProto lists the values of each dtype. Other integers are in `int_val`.
_FIELDS = {
    "float32": "float_val",
    "float64": "double_val",
    "float16": "half_val",
    "bfloat16": "half_val",
    "complex64": "scomplex_val",
    "complex128": "dcomplex_val",
    "resource": "resource_handle_val",
    **{name: f"{name}_val" for name in ("string", "bool", "int64", "uint32", "uint64", "variant")},
}


def as_tensor(data: bytes) -> Tensor | None:
    """A serialized TensorProto. None if it is damaged, or if its elements are opaque."""
    proto = parse("TensorProto", data)
    try:
        dtype, values = dtype_of(proto.dtype), to_numpy(proto)
    except DecodeError:
        return None
    if dtype.name in ("variant", "resource"):
        return None
    return Tensor("", dtype, values.shape, len(data), partial(slices_of, values))


def to_numpy(tensor: Message) -> Array:
    """Returns a TensorProto's values. Strings are `bytes` in an array of objects.

    One value that is repeated over a million elements or more comes as a read-only view of it.
    """
    if getattr(getattr(tensor, "DESCRIPTOR", None), "full_name", "") != "tensorflow.TensorProto":
        raise UsageError(f"expected a tensorflow.TensorProto, not {type(tensor).__name__}")
    proto: Any = tensor
    shape = shape_of(proto.tensor_shape)
    count = prod(shape)
    values = leading_values(proto)
    if len(values) == 1 and count >= _VIEW_FROM:
        return np.broadcast_to(values.reshape(()), shape)
    if (padding := (count - len(values)) * values.itemsize) > MAX_PADDING:
        raise LimitError(
            f"filling the shape {spell_shape(shape)} from {len(values):,} values takes "
            f"{padding:,} bytes, and the limit is {MAX_PADDING:,}"
        )
    return padded(values, count).reshape(shape)


def leading_values(tensor: Any) -> Array:
    """Returns the first elements of a TensorProto, flat. Every later one repeats the last."""
    dtype, count = dtype_of(tensor.dtype), prod(shape_of(tensor.tensor_shape))
    if count and (content := tensor.tensor_content):
        elements = unpacked(content, dtype, count)
        if isinstance(elements, list):
            return np.array(elements, object)
        return np.frombuffer(elements, dtype.numpy)
    values = listed_values(tensor, dtype)
    if not len(values):
        values = np.zeros(1, dtype.numpy) if dtype.width else np.array([b""], object)
    return values[:count]


def has_spare_values(tensor: Any) -> bool:
    """Whether it lists more than its shape holds. TensorFlow drops those, but a client may not."""
    if tensor.tensor_content:
        return False
    count = prod(shape_of(tensor.tensor_shape))
    return len(listed_values(tensor, dtype_of(tensor.dtype))) > max(count, 1)


def padded(values: Array, count: int) -> Array:
    """Returns a new array of `count` elements: `values`, then its last one over and over."""
    result = np.empty(count, values.dtype)
    result[: len(values)] = values
    result[len(values) :] = values[-1:]
    return result


def listed_values(tensor: Any, dtype: DType) -> Array:
    """Returns what a TensorProto lists in the field for `dtype`."""
    field = _FIELDS.get(dtype.name, "float8_val" if "float" in dtype.name else "int_val")
    listed: Any = getattr(tensor, field, b"")
    if field == "float8_val":
        return np.frombuffer(listed, dtype.numpy)
    if field == "half_val":
        return np.array(listed, np.int32).astype(np.uint16).view(dtype.numpy)
    if field == "int_val":
        return np.array(listed, np.int32).astype(dtype.numpy)
    if dtype.name.startswith("complex"):
        return np.array(listed[: len(listed) // 2 * 2], f"f{dtype.width // 2}").view(dtype.numpy)
    if dtype.name == "string":
        return np.array(list(listed), object)
    if not dtype.width:
        return np.array([each.SerializeToString(deterministic=True) for each in listed], object)
    return np.array(listed, dtype.numpy)


def constants_in(message: Any) -> Iterator[tuple[Path, Tensor]]:
    """All but the numbers in the names of a saver's files, which are no part of a model."""
    for start, graph, _ in graphs.graphs_in(message):
        for function, nodes in graphs.node_lists(graph):
            namers = (node for node in nodes if node.op == "ShardedFilename")
            shard_numbers = {graphs.source_of(each) for node in namers for each in node.input}
            for node, tensor in graphs.constants_of(nodes):
                if node not in shard_numbers:
                    label = node if function is None else f"{node}@{function}"
                    yield start / graphs.constant_path(function, node), _constant(label, tensor)


def _constant(name: str, proto: Any) -> Tensor:
    shape = shape_of(proto.tensor_shape)

    def chunks(_: int) -> Iterator[Array]:
        values = leading_values(proto)
        yield values
        if repeats := prod(shape) - len(values):
            yield np.broadcast_to(values[-1:], (repeats,))

    return Tensor(name, dtype_of(proto.dtype), shape, None, chunks)
