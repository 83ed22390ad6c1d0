"""The rectangular parts in which a tensor is saved, and joining them as it is read."""

from collections.abc import Callable, Iterator
from itertools import product
from math import prod
from typing import Any, NamedTuple

from descodec.errors import DecodeError
from descodec.tensors.dtypes import Array, DType, Shape, spell_shape


class Box(NamedTuple):
    start: Shape
    shape: Shape

    @classmethod
    def whole(cls, shape: Shape) -> "Box":
        return cls((0,) * len(shape), shape)

    @classmethod
    def of_slice(cls, proto: Any, shape: Shape) -> "Box":
        """Returns the part of `shape` that a TensorSliceProto names."""
        extents = _extents(proto)
        if len(extents) != len(shape) or not all(
            start >= 0 and length >= -1 and start + (size if length == -1 else length) <= size
            for (start, length), size in zip(extents, shape, strict=True)
        ):
            raise DecodeError(f"a slice lies outside its shape, {spell_shape(shape)}")
        sizes = (size if n == -1 else n for (_, n), size in zip(extents, shape, strict=True))
        return cls(tuple(start for start, _ in extents), tuple(sizes))

    @property
    def size(self) -> int:
        return prod(self.shape)

    def overlap(self, other: "Box") -> tuple[slice, ...] | None:
        """Returns the index into this box of what it shares with `other`, if anything."""
        index = []
        for start, size, other_start, other_size in zip(*self, *other, strict=True):
            low, high = max(0, other_start - start), min(size, other_start + other_size - start)
            if low >= high:
                return None
            index.append(slice(low, high))
        return tuple(index)


# Gives the next so many elements of a slice, flat. It fails at the last one if any was damaged.
Take = Callable[[int], Array]
# A slice's place, and what starts to read it after making sure that the file has that much data.
Slice = tuple[Box, Callable[[], Take]]


def take_from(values: Array) -> Take:
    """Hands out elements that are already in memory."""

    def take(count: int) -> Array:
        nonlocal values
        taken, values = values[:count], values[count:]
        return taken

    return take


def joined(dtype: DType, shape: Shape, slices: list[Slice], limit: int) -> Iterator[Array]:
    """The chunks of a tensor that was saved in slices."""
    if (held := sum(box.size for box, _ in slices)) != prod(shape):
        raise DecodeError(f"its slices hold {held:,} of its {prod(shape):,} elements")
    readers = [(box, start()) for box, start in slices]
    for run in runs(shape, limit):
        yield readers[0][1](run.size) if len(readers) == 1 else _filled(run, dtype, readers)


def _filled(run: Box, dtype: DType, readers: list[tuple[Box, Take]]) -> Array:
    import numpy as np

    values = np.empty(run.shape, dtype.numpy)
    filled = np.zeros(run.shape, bool)
    for box, take in readers:
        if (index := run.overlap(box)) is not None:
            if filled[index].any():
                raise DecodeError("its slices overlap")
            part = values[index]
            part[...] = take(part.size).reshape(part.shape)
            filled[index] = True
    if not filled.all():
        raise DecodeError("its slices overlap, and leave a gap")
    return values.reshape(-1)


def runs(shape: Shape, limit: int) -> Iterator[Box]:
    """Cuts `shape` into boxes of at most `limit` elements that follow on in row-major order.

    What such boxes share with any slice follows on in that slice's own row-major order too.
    """
    if prod(shape) <= limit:
        yield Box.whole(shape)
        return
    axis = next(axis for axis in range(len(shape)) if prod(shape[axis + 1 :]) <= limit)
    inner = Box.whole(shape[axis + 1 :])
    step = limit // inner.size
    for outer in product(*map(range, shape[:axis])):
        for start in range(0, shape[axis], step):
            length = min(step, shape[axis] - start)
            yield Box((*outer, start, *inner.start), (*[1] * axis, length, *inner.shape))


def slice_key(name: bytes, proto: Any) -> bytes:
    """Returns a slice's key in a table: 0, the name, the rank and the extents in OrderedCode."""
    escapes = {0x00: b"\x00\xff", 0xFF: b"\xff\x00"}
    escaped = b"".join(escapes.get(byte, bytes([byte])) for byte in name)
    extents = _extents(proto)
    rank = bytes([1, len(extents)]) if extents else b"\0"
    numbers = b"".join(_ordered(number) for extent in extents for number in extent)
    return b"\0" + escaped + b"\0\1" + rank + numbers


def _extents(proto: Any) -> list[tuple[int, int]]:
    """Returns each start and length. A length of -1 takes the whole dimension."""
    return [(e.start, e.length if e.HasField("length") else -1) for e in proto.extent]


def _ordered(number: int) -> bytes:
    """Writes a signed number, big-endian, with as many top bits inverted as it has bytes."""
    length = max(number, ~number).bit_length() // 7 + 1
    header = ((1 << length) - 1) << (7 * length)
    return ((number % (1 << 8 * length)) ^ header).to_bytes(length, "big")
