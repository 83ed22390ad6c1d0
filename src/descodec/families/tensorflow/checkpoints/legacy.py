"""The checkpoint format from before bundles: tables whose values are the slices themselves."""

import os
import re
from functools import partial
from math import prod
from typing import Any

from descodec.errors import DecodeError
from descodec.families.tensorflow.bundled import parse
from descodec.families.tensorflow.checkpoints.slices import (
    Box,
    Slice,
    Take,
    joined,
    slice_key,
    take_from,
)
from descodec.families.tensorflow.checkpoints.table import Table
from descodec.families.tensorflow.dtypes import dtype_of, shape_of
from descodec.families.tensorflow.recognition import LEGACY_SHARD
from descodec.files.locations import blame
from descodec.tensors.dtypes import DType
from descodec.tensors.tensor import Tensor, blame_tensor


def read_tables(prefix: str) -> list[Tensor]:
    """Lists the tensors in a checkpoint's shards. The slices of one can be in several."""
    tensors: dict[str, tuple[Tensor, list[Slice]]] = {}
    for path in _shards(prefix):
        if not os.path.isfile(path):
            raise DecodeError("this shard of the checkpoint is missing", file=path)
        with blame(path):
            table = Table(path)
            header = parse("SavedTensorSlices", table.get(b""))
            if not header.HasField("meta"):
                raise DecodeError("it lists no tensors; a bundle's index must be named *.index")
            for meta in header.meta.tensor:
                with blame_tensor(meta.name):
                    _add(tensors, table, meta)
    return [tensor for tensor, _ in tensors.values()]


def _shards(prefix: str) -> list[str]:
    """Every one, present or not."""
    shard = re.search(LEGACY_SHARD, prefix)
    if not shard or not int(count := shard[2]):
        return [prefix]
    return [f"{prefix[: shard.start()]}-{number:05}-of-{count}" for number in range(int(count))]


def _add(tensors: dict[str, tuple[Tensor, list[Slice]]], table: Table, meta: Any) -> None:
    dtype, shape = dtype_of(meta.type), shape_of(meta.shape)
    nbytes = prod(shape) * dtype.width if dtype.width else None
    slices: list[Slice] = []
    new = Tensor(meta.name, dtype, shape, nbytes, partial(joined, dtype, shape, slices))
    tensor, slices = tensors.setdefault(meta.name, (new, slices))
    if (tensor.dtype, tensor.shape) != (dtype, shape):
        raise DecodeError("another shard gives it another dtype or shape")
    for part in meta.slice:
        box = Box.of_slice(part, shape)
        key = slice_key(meta.name.encode(), part)
        slices.append((box, partial(_start, table, key, dtype, box.size)))


def _start(table: Table, key: bytes, dtype: DType, count: int) -> Take:
    from descodec.families.tensorflow.tensors import listed_values  # It needs NumPy.

    with blame(table.path):
        values = listed_values(parse("SavedTensorSlices", table.get(key)).data.data, dtype)
        if len(values) != count:
            raise DecodeError(f"a slice has {len(values):,} values, and its shape needs {count:,}")
    return take_from(values)
