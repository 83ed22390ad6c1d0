"""A tensor's range, mean, NaNs and infinities, from one pass over its chunks."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from descodec.tensors.dtypes import Array, standard_dtype
from descodec.tensors.elementwise import plain_element
from descodec.tensors.tensor import Tensor


@dataclass
class TensorStatistics:
    """The first three are of the finite elements, and None if those have no order or are none."""

    min: Any = None
    max: Any = None
    mean: float | None = None
    nan: int = 0
    infinite: int = 0
    first_not_finite: int | None = None  # Its place in row-major order.


def statistics_of(tensor: Tensor) -> TensorStatistics:
    found = TensorStatistics()
    position = finite_count = 0
    for chunk in tensor.chunks():
        size = len(chunk)
        if not size or not tensor.dtype.width:
            continue
        repeats = size if chunk.strides == (0,) else 1  # One value can stand for a vast tensor.
        values = chunk[: size // repeats].astype(standard_dtype(chunk.dtype), copy=False)
        finite = _finite_part(values, repeats, position, found)
        position += size
        if len(finite) and values.dtype.kind != "c":
            finite_count += len(finite) * repeats
            _widen(found, finite, len(finite) * repeats / finite_count)
    return found


def _finite_part(values: Array, repeats: int, position: int, found: TensorStatistics) -> Array:
    """Counts the other elements, and leaves them out."""
    is_finite = np.isfinite(values)
    if is_finite.all():
        return values
    nan = int(np.count_nonzero(np.isnan(values)))
    found.nan += nan * repeats
    found.infinite += (len(values) - int(np.count_nonzero(is_finite)) - nan) * repeats
    if found.first_not_finite is None:
        found.first_not_finite = position + int(is_finite.argmin())
    finite: Array = values[is_finite]
    return finite


def _widen(found: TensorStatistics, values: Array, share: float) -> None:
    """Takes in values that are this share of all so far."""
    low, high = plain_element(values.min()), plain_element(values.max())
    found.min = low if found.min is None else min(found.min, low)
    found.max = high if found.max is None else max(found.max, high)
    with np.errstate(over="ignore", invalid="ignore"):
        mean = float(values.mean(dtype=np.float64))
    if not np.isfinite(mean):  # The sum overflowed.
        mean = float((values / len(values)).sum())
    found.mean = (found.mean or 0.0) * (1 - share) + mean * share
