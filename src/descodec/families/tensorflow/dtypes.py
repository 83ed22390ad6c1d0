"""TensorFlow's element types and shapes, and how elements are packed."""

import re
from functools import cache
from typing import Any

from descodec.errors import DecodeError
from descodec.families.tensorflow.bundled import schema
from descodec.tensors.dtypes import DType, Shape, checked_shape, spell_shape
from descodec.wire import Cursor

_NUMPY_NAMES = {"DT_FLOAT": "float32", "DT_DOUBLE": "float64", "DT_HALF": "float16"}


@cache
def dtype_of(number: int) -> DType:
    """Returns the type that a DataType value stands for."""
    values = schema().pool.FindEnumTypeByName("tensorflow.DataType").values_by_number
    if not number or number not in values:
        raise DecodeError(f"its dtype, number {number}, is unknown")
    symbol = values[number].name.removesuffix("_REF")
    name = _NUMPY_NAMES.get(symbol) or symbol.removeprefix("DT_").lower()
    bits = re.search(r"\d+", name)
    return DType(name, (int(bits[0]) + 7) // 8 if bits else 1 if name == "bool" else 0, symbol)


def dtype_name(number: int) -> str:
    """Names any DataType value."""
    try:
        return dtype_of(number).name
    except DecodeError:
        return f"dtype {number}"


def sizes_of(proto: Any) -> Shape | None:
    """The sizes in a TensorShapeProto, or None if its rank is unknown."""
    return None if proto.unknown_rank else tuple([dim.size for dim in proto.dim])


def shape_of(proto: Any) -> Shape:
    """The same, for a shape that must be that of an actual tensor."""
    sizes = sizes_of(proto)
    if sizes is None:
        raise DecodeError(f"its shape, {spell_shape(sizes)}, is not fully known")
    return checked_shape(sizes)


def unpacked(content: bytes, dtype: DType, count: int) -> bytes | list[bytes]:
    """The strings in a TensorProto's `tensor_content`. Numbers are only counted."""
    if dtype.width:
        if (size := len(content)) != (needed := count * dtype.width):
            raise DecodeError(f"it has {size:,} bytes, and its dtype and shape need {needed:,}")
        return content
    cursor = Cursor(content)
    lengths = [cursor.number() for _ in range(count)]
    strings = [cursor.read(length) for length in lengths]
    cursor.finish()
    return strings
