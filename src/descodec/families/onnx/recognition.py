"""Which ONNX thing a path or some bytes are."""

import os
from glob import escape, glob
from mmap import ACCESS_READ, mmap
from typing import Any

from descodec import wire
from descodec.display.text import printable
from descodec.display.words import listing
from descodec.errors import DecodeError, UsageError
from descodec.families.family import VARINT, Found, Usual

MODEL = "onnx.ModelProto"
TENSOR = "onnx.TensorProto"

_IR_VERSION, _GRAPH = 1 << 3 | wire.VARINT, 7 << 3 | wire.LEN


def locate(path: str) -> Found | None:
    """A folder stands for its one model."""
    models = sorted(glob(f"{escape(path)}/*.onnx")) if os.path.isdir(path) else []
    if len(models) > 1:
        names = [printable(model) for model in models]
        raise UsageError(listing("say which to open", names, 10), file=path)
    return Found(models[0], folder=path) if models else None


def mapped(path: str) -> mmap:
    with open(path, "rb") as file:
        return mmap(file.fileno(), 0, access=ACCESS_READ)


def is_model_file(path: str) -> bool:
    """Tells a binary model by its name and its top-level fields, without reading their values."""
    if not path.endswith(".onnx"):
        return False
    from descodec.families.onnx.storage import top_fields

    try:
        with mapped(path) as data:
            tags = [tag for tag, *_ in top_fields(data, 0, len(data))]
    except (DecodeError, OSError, ValueError):
        return False  # Reading it in the usual way will say what is wrong.
    return tags[0] == _IR_VERSION and _GRAPH in tags


def _is_model(model: Any) -> bool:
    graph = model.graph
    if graph.node:
        return bool(graph.node[0].op_type and any(graph.node[0].output))
    return any(output.name and output.type.WhichOneof("value") for output in graph.output)


def _is_tensor(tensor: Any) -> bool:
    """Values that exactly fill the shape."""
    from descodec.families.onnx.storage import Storage
    from descodec.families.onnx.tensors import Dense

    try:
        Dense(tensor, Storage(None)).check()
    except DecodeError:
        return False
    return bool(tensor.raw_data and (tensor.dims or tensor.name))


USUAL = (
    Usual(
        MODEL,
        r".*\.onnx",
        "ir_version",
        rb"\x08[\x01-\x3f]",
        (1, 7),
        _is_model,
        is_file=is_model_file,
    ),
    Usual(
        TENSOR,
        r"(in|out)put_\d+\.pb",
        "dims (dims )*data_type",
        rb"(\x08" + VARINT + rb"){0,32}\x10[\x01-\x1c]",
        (2, 9),  # Without raw data a tensor is a few small numbers and a list, as much else is.
        _is_tensor,
    ),
)
