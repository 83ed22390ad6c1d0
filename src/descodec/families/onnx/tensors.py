"""The values of a TensorProto or a SparseTensorProto, however it stores them."""

from array import array
from collections.abc import Iterator
from functools import cached_property
from math import prod
from typing import Any

from descodec import wire
from descodec.display.words import counted
from descodec.errors import DecodeError, Error, LimitError, Problem
from descodec.families.onnx.dtypes import LIST_FIELDS, element_of
from descodec.families.onnx.storage import EXTERNAL, Span, Storage
from descodec.path import Path
from descodec.tensors.dtypes import Array, Shape, checked_shape, spell_shape
from descodec.tensors.tensor import Tensor, slices_of

_MAX_SPARSE = 1 << 32  # Elements, counting the zeros.
_ARRAY_CODES = {"int32_data": "i", "int64_data": "q", "uint64_data": "Q"}
_NARROW_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}
_VALUE_FIELDS = (
    *LIST_FIELDS,
    *("raw_data", "external_data", "data_location", "dims", "data_type", "name"),
)


class Dense:
    """A TensorProto. Nothing is checked or read until it is asked for."""

    def __init__(self, proto: Any, storage: Storage) -> None:
        self.proto = proto
        self.storage = storage
        self.element = element_of(proto.data_type)
        self.shape = tuple(proto.dims)

    @property
    def parts(self) -> list["Dense"]:
        return [self]

    @property
    def is_external(self) -> bool:
        return bool(self.proto.data_location == EXTERNAL)

    @property
    def data_field(self) -> str:
        """The field that has the values or, for external ones, would have."""
        listed = self.element.field
        return listed if listed and getattr(self.proto, listed) else "raw_data"

    @property
    def nbytes(self) -> int:
        if not self.element.bits:
            return sum(map(len, self.proto.string_data))
        return _bytes_for(max(0, prod(self.shape[:64])), self.element.bits)

    def tensor(self, name: str) -> Tensor:
        return Tensor(name, self.element.dtype, self.shape, self.nbytes, self.chunks)

    def check(self) -> None:
        """Raises unless the values can be read."""
        _ = self._packed

    def chunks(self, limit: int) -> Iterator[Array]:
        import numpy as np

        (span, bits), dtype, count = self._packed, self.element.dtype, prod(self.shape)
        if not (bits and count):
            yield from slices_of(np.array(list(self.proto.string_data), dtype.numpy), limit)
        elif bits < 8:
            for first in range(0, count, limit):
                yield _unpacked(span, bits, first, min(limit, count - first)).view(dtype.numpy)
        elif dtype.name == "bool":
            yield from (np.frombuffer(block, np.uint8) != 0 for block in span.blocks(limit))
        else:
            for block in span.blocks(limit * dtype.width):
                yield np.frombuffer(block, dtype.numpy)

    def packed_bytes(self) -> bytes:
        """All of its values, as `raw_data` has them."""
        return b"".join(self._packed[0].blocks())

    def head(self) -> bytes:
        """The first bytes, which tell most tensors apart."""
        return self._packed[0].head(256)

    def is_copy_of(self, other: "TensorData") -> bool:
        """A quick test, without NumPy. Tensors that fail it may still have equal values."""
        if type(other) is not Dense or (self.element, self.shape) != (other.element, other.shape):
            return False
        (ours, bits), (theirs, other_bits) = self._packed, other._packed
        same_strings = self.proto.string_data == other.proto.string_data
        return bits == other_bits and same_strings and ours.equals(theirs)

    def detach(self, keep_name: bool) -> bool:
        """Takes the values out of the message that has them. Tells whether it has anything else.

        Only then can it keep its name.
        """
        placed, self.proto = self.proto, type(self.proto)()
        self.proto.CopyFrom(placed)
        for field, value in placed.ListFields():
            if field.name in _VALUE_FIELDS or value == "":
                placed.ClearField(field.name)
        if keep_name and placed.ByteSize():
            placed.name = self.proto.name
        return bool(placed.ByteSize())

    @cached_property
    def _packed(self) -> tuple[Span, int]:
        """The values as `raw_data` has them, and the bits that each takes there."""
        proto, (dtype, bits, field) = self.proto, self.element
        count = prod(checked_shape(self.shape))
        place = self._place()
        if place == "string_data" or not (bits or place):
            _require(len(proto.string_data), count, "string")
            return Span.of(b""), 0
        if place == "external data":
            span = self.storage.external(proto, _bytes_for(count, bits))
        elif place == field:
            bits = 8 if bits == 6 else bits  # A list has each of those on its own.
            span = Span.of(_listed(proto, field, dtype.width))
        else:
            span = self.storage.raw_data(proto)
        _require(span.size, _bytes_for(count, bits), "byte")
        return span, bits

    def _place(self) -> str:
        """The one place that has the values, or "" if none has any."""
        proto, (dtype, bits, field) = self.proto, self.element
        if not field:
            raise DecodeError(f"its data_type, number {proto.data_type}, is unknown")
        filled = [each.name for each, value in proto.ListFields() if value]
        if "segment" in filled:
            raise DecodeError("it is only a segment of a tensor, which onnx cannot read either")
        places = [name for name in filled if name in LIST_FIELDS or name == "raw_data"]
        if self.is_external:
            places.append("external data")
        if len(places) > 1:
            raise DecodeError(f"it has values in both {places[0]} and {places[1]}")
        if places and places != [field] and (places[0] in LIST_FIELDS or not bits):
            raise DecodeError(f"its values are in {places[0]}, but {dtype.name} goes in {field}")
        return places[0] if places else ""


class Sparse:
    """A SparseTensorProto, which stands for the dense tensor with zeros in its other places."""

    def __init__(self, proto: Any, storage: Storage) -> None:
        self.proto = proto
        self.values = Dense(proto.values, storage)
        self.indices = Dense(proto.indices, storage)
        self.parts = [self.values, self.indices]
        self.element = self.values.element
        self.shape = tuple(proto.dims)

    @property
    def is_external(self) -> bool:
        return self.values.is_external or self.indices.is_external

    def tensor(self, name: str) -> Tensor:
        nbytes = self.values.nbytes + self.indices.nbytes
        return Tensor(name, self.element.dtype, self.shape, nbytes, self.chunks)

    def check(self) -> None:
        self._entries()

    def chunks(self, limit: int) -> Iterator[Array]:
        import numpy as np

        positions, values = self._entries()
        if (count := prod(self.shape)) > _MAX_SPARSE:
            shape = spell_shape(self.shape)
            raise LimitError(f"it is sparse, and its shape, {shape}, is past 2**32 elements")
        for start in range(0, count or 1, limit or 1):
            chunk = np.zeros(min(limit, count - start), values.dtype)
            if values.dtype == object:
                chunk[:] = b""
            first, last = np.searchsorted(positions, [start, start + len(chunk)])
            chunk[positions[first:last] - start] = values[first:last]
            yield chunk

    def head(self) -> bytes:
        return self.values.head()

    def is_copy_of(self, other: "TensorData") -> bool:
        if type(other) is not Sparse or self.shape != other.shape:
            return False
        return self.values.is_copy_of(other.values) and self.indices.is_copy_of(other.indices)

    def detach(self, keep_name: bool) -> bool:
        for name, part in [("values", self.values), ("indices", self.indices)]:
            if not part.detach(keep_name and name == "values"):
                self.proto.ClearField(name)
        self.proto.ClearField("dims")
        return bool(self.proto.ByteSize())

    def _entries(self) -> tuple[Array, Array]:
        shape = checked_shape(self.shape)
        if len(self.values.shape) != 1:
            raise DecodeError("it is sparse, so its values must have one dimension")
        values = self.values.tensor("").read()
        if not len(values):
            return values.astype("int64"), values
        if self.indices.element.dtype.name != "int64":
            raise DecodeError("it is sparse, so it needs indices of type int64")
        return _flat_positions(self.indices.tensor("").read(), len(values), shape), values


TensorData = Dense | Sparse


def is_declared_as(tensor: TensorData, info: Any) -> bool:
    """Whether a tensor has the dtype of a ValueInfoProto, and each size that it fixes."""
    declared = info.type.tensor_type
    dims = declared.shape.dim
    fits = len(dims) == len(tensor.shape) and all(
        dim.dim_value == size or not dim.HasField("dim_value")
        for dim, size in zip(dims, tensor.shape, strict=True)
    )
    has_its_dtype = element_of(declared.elem_type) == tensor.element
    return has_its_dtype and (fits or not declared.HasField("shape"))


def problems_in(stored: TensorData, path: Path) -> list[Problem]:
    try:
        stored.check()
    except Error as error:
        return [Problem(path, error.message)]
    return []


def readable(proto: Any) -> Dense | None:
    """A TensorProto that stands alone. None if its values are damaged or elsewhere."""
    stored = Dense(proto, Storage(None))
    return None if problems_in(stored, Path()) else stored


def _bytes_for(count: int, bits: int) -> int:
    return (count * bits + 7) // 8


def _require(present: int, needed: int, unit: str) -> None:
    if present != needed:
        raise DecodeError(
            f"it has {counted(present, unit)}, and its dtype and shape need {needed:,}"
        )


def _listed(proto: Any, field: str, width: int) -> bytes:
    """A list of numbers as `raw_data` would have it."""
    if field not in _ARRAY_CODES:  # Floats have that very form on the wire.
        number = proto.DESCRIPTOR.fields_by_name[field].number
        found = (each for each in wire.records(proto.SerializeToString()) if each.number == number)
        return bytes(next(found).value)
    values = array(_ARRAY_CODES[field], getattr(proto, field))
    parts = array(_NARROW_CODES[width], values.tobytes())
    return parts[:: values.itemsize // width].tobytes()  # The low part of each.


def _unpacked(span: Span, bits: int, first: int, count: int) -> Array:
    """Elements that take part of a byte each, lowest bits first, with a byte for each."""
    import numpy as np

    start, skipped = divmod(first * bits, 8)
    block = span._replace(start=span.start + start).head((skipped + count * bits + 7) // 8)
    stream = np.unpackbits(np.frombuffer(block, np.uint8), bitorder="little")
    rows = stream[skipped : skipped + count * bits].reshape(count, bits)
    return np.packbits(rows, axis=1, bitorder="little").reshape(count)


def _flat_positions(indices: Array, count: int, shape: Shape) -> Array:
    """Where a sparse tensor's `count` values go, in row-major order."""
    import numpy as np

    if indices.shape not in [(count,), (count, len(shape))]:
        raise DecodeError(f"it has {count:,} values, but indices of {spell_shape(indices.shape)}")
    bounds = shape if indices.ndim == 2 else np.prod(shape)
    if (indices < 0).any() or (indices >= bounds).any():
        raise DecodeError(f"one of its indices is outside its shape, {spell_shape(shape)}")
    if indices.ndim == 2:
        indices = np.asarray(np.ravel_multi_index(tuple(indices.T), shape))
    if (np.diff(indices) <= 0).any():
        raise DecodeError("its indices are not in ascending order")
    return indices
