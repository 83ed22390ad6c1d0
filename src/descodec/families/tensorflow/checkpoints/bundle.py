"""Tensor bundles: a table of where each tensor is, and data shards that hold the bytes."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from math import prod
from typing import Any

from descodec.errors import DecodeError, Error
from descodec.families.tensorflow.bundled import OBJECT_GRAPH, VARIABLE_SUFFIX, parse, schema
from descodec.families.tensorflow.checkpoints.slices import (
    Box,
    Take,
    joined,
    runs,
    slice_key,
    take_from,
)
from descodec.families.tensorflow.checkpoints.table import Table
from descodec.families.tensorflow.dtypes import dtype_of, shape_of
from descodec.files.checksums import crc32c, mask
from descodec.files.foreign import refuse_foreign
from descodec.files.locations import blame
from descodec.files.writing import protect
from descodec.tensors.dtypes import Array, DType, Shape
from descodec.tensors.tensor import Tensor, tensor_path
from descodec.wire import Cursor

SMALL = 1 << 14  # Bytes. Tensors up to this size are read along with their neighbours.

_VERSION = 1


def read_index(prefix: str) -> dict[str, Tensor]:
    """A bundle's tensors, which go by their keys. It reads none of their data."""
    with blame(path := f"{prefix}.index"):
        if not os.path.isfile(path):
            raise DecodeError("the checkpoint's index is missing")
        entries = dict(Table(path))
        index = _Index(prefix, entries)
        # The header's key is empty, and those of slices start with a zero.
        tensors = [index.tensor(key) for key in entries if key[:1] > b"\0"]
    return {tensor.name: tensor for tensor in tensors}


class _Index:
    def __init__(self, prefix: str, entries: dict[bytes, bytes]) -> None:
        if b"" not in entries:
            raise DecodeError("it has no header")
        header = parse("BundleHeaderProto", entries[b""])
        if header.version.min_consumer > _VERSION:
            raise DecodeError(f"it needs version {header.version.min_consumer} of the format")
        if header.endianness:
            raise DecodeError("it was saved on a big-endian machine, which is not supported")
        self._entries = entries
        self._decode = schema()["tensorflow.BundleEntryProto"].decode
        # A large checkpoint has few shards and few shapes.
        self._shard = cache(lambda n: _Shard(f"{prefix}.data-{n:05}-of-{header.num_shards:05}"))
        self._shape = cache(lambda data: shape_of(parse("TensorShapeProto", data)))

    def tensor(self, key: bytes) -> Tensor:
        name = key.decode(errors="backslashreplace")
        try:
            entry: Any = self._decode(self._entries[key])
            dtype, shape = dtype_of(entry.dtype), self._shape(entry.shape.SerializeToString())
            parts = [self._slice(key, part, dtype, shape) for part in entry.slices]
        except Error as error:
            error.path = tensor_path(name.removesuffix(VARIABLE_SUFFIX))
            raise
        is_object_graph = name == OBJECT_GRAPH and (dtype.name, shape) == ("string", ())
        holds = schema()["tensorflow.TrackableObjectGraph"].plan if is_object_graph else None
        if not parts:
            whole = self._extent(entry, dtype, shape)
            return Tensor(name, dtype, shape, whole.size, whole, (), holds)
        reader = partial(joined, dtype, shape, [(box, extent.start) for box, extent in parts])
        return Tensor(
            name, dtype, shape, sum(extent.size for _, extent in parts), reader, (), holds
        )

    def _slice(self, key: bytes, proto: Any, dtype: DType, shape: Shape) -> tuple[Box, "Extent"]:
        box = Box.of_slice(proto, shape)
        data = self._entries.get(slice_key(key, proto))
        if data is None:
            raise DecodeError("a slice of it is missing from the index")
        return box, self._extent(self._decode(data), dtype, box.shape)

    def _extent(self, entry: Any, dtype: DType, shape: Shape) -> "Extent":
        shard = self._shard(entry.shard_id)
        return Extent(shard, entry.offset, entry.size, entry.crc32c, dtype, shape)


class _Shard:
    """Holds no file open. Opening one costs far more than a small tensor, so it reads ahead."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._ahead = (0, b"")  # An offset, and the bytes from there.
        protect(path)

    def read(self, offset: int, size: int) -> bytes:
        start, data = self._ahead
        if not (data and start <= offset <= offset + size <= start + len(data)):
            self.require(offset, size)
            with blame(self.path), open(self.path, "rb") as file:
                start, data = file.seek(offset), file.read(max(size, SMALL))
            if size <= SMALL:
                self._ahead = start, data
        return data[offset - start : offset - start + size]

    def require(self, offset: int, size: int) -> None:
        if not os.path.isfile(self.path):
            raise DecodeError("the shard that holds it is missing", file=self.path)
        end = os.path.getsize(self.path)
        if not 0 <= offset <= offset + size <= end:
            raise self.fault(f"its {size:,} bytes run past the file's end, at {end:,}", offset)

    def fault(self, message: str, offset: int) -> DecodeError:
        if os.path.isfile(self.path):
            with blame(self.path), open(self.path, "rb") as file:
                refuse_foreign(file.read(512))
        return DecodeError(message, file=self.path, offset=offset)


@dataclass(slots=True)
class Extent:
    """One tensor or slice. For a whole tensor, it serves as the `reader`."""

    shard: _Shard
    offset: int
    size: int
    checksum: int
    dtype: DType
    shape: Shape

    def __call__(self, limit: int) -> Iterator[Array]:
        take = self.start()
        return (take(run.size) for run in runs(self.shape, limit))

    def start(self) -> Take:
        """Starts to read, after making sure that the file has that much data."""
        import numpy as np

        if not self.dtype.width:
            return take_from(np.array(self.objects(), object))
        if self.size <= SMALL:
            return take_from(np.frombuffer(bytearray(self.numbers()), self.dtype.numpy))
        self._check_size()
        self.shard.require(self.offset, self.size)
        done = crc = 0

        def take(count: int) -> Array:
            nonlocal done, crc
            data = np.empty(count * self.dtype.width, np.uint8)
            with blame(self.shard.path), open(self.shard.path, "rb") as file:
                file.seek(self.offset + done)
                if file.readinto(data.data) != len(data):
                    raise self._fault("the file was cut off while it was being read")
            crc = crc32c(data.data, crc)
            done += len(data)
            if done == self.size:
                self._verify(crc)
            return data.view(self.dtype.numpy)

        return take

    def numbers(self) -> bytes:
        """The verified bytes of a tensor of numbers."""
        self._check_size()
        data = self.shard.read(self.offset, self.size)
        self._verify(crc32c(data))
        return data

    def objects(self) -> list[bytes]:
        """The verified elements of a tensor of strings or variants."""
        cursor = Cursor(self.shard.read(self.offset, self.size))
        read = _strings if self.dtype.name == "string" else _variants
        try:
            items, crc = read(cursor, prod(self.shape))
            cursor.finish()
        except DecodeError as error:
            raise self._fault(error.message) from None
        self._verify(crc)
        return items

    def _check_size(self) -> None:
        if self.size != (needed := prod(self.shape) * self.dtype.width):
            raise self._fault(f"it has {self.size:,} bytes, and its shape needs {needed:,}")

    def _verify(self, crc: int) -> None:
        if mask(crc) != self.checksum:
            raise self._fault("the checksum of its data does not match")

    def _fault(self, message: str) -> DecodeError:
        return self.shard.fault(message, self.offset)


def _strings(cursor: Cursor, count: int) -> tuple[list[bytes], int]:
    """Reads every length, their checksum, then every string. Sums lengths as fixed-width."""
    lengths = [cursor.number() for _ in range(count)]
    rest = memoryview(cursor.data)[cursor.pos :]
    cursor.read(4)
    strings = [cursor.read(length) for length in lengths]
    fixed = b"".join([length.to_bytes(8 if length >> 32 else 4, "little") for length in lengths])
    return strings, crc32c(rest, crc32c(fixed))


def _variants(cursor: Cursor, count: int) -> tuple[list[bytes], int]:
    """Reads a length, a serialized VariantTensorDataProto and a checksum for each element."""
    variants, crc = [], 0
    for _ in range(count):
        variant = cursor.read(cursor.number())
        for part in (len(variant).to_bytes(8, "little"), variant, cursor.read(4)):
            crc = crc32c(part, crc)
        variants.append(variant)
    return variants, crc
