"""Comparing two tensors of one shape, a chunk at a time."""

from math import prod
from typing import Any

import numpy as np

from descodec.diffing.changes import Change
from descodec.diffing.values import Held
from descodec.path import Path
from descodec.tf.bundled import schema
from descodec.tf.dtypes import DType, Shape
from descodec.tf.model_report import WideInteger
from descodec.tf.tensors import Array, standard_dtype

FIRST = 3  # Differing elements that are listed.
_FLOAT32 = schema()["tensorflow.TensorProto"].plan.by_name["float_val"]


def comparable(a: DType, b: DType) -> bool:
    """Numbers compare with numbers of any dtype."""
    return a == b or bool(a.width and b.width)


class Tally:
    """How the elements differ. NaN equals NaN, and 0.0 differs from -0.0 unless tolerated."""

    def __init__(self, shape: Shape, rtol: float, atol: float) -> None:
        self.shape = shape
        self.rtol = rtol
        self.atol = atol
        self.total = prod(shape)
        self.changed = 0
        self.max_abs: float | None = None  # None if no difference is a number.
        self.first: list[dict[str, Any]] = []
        self._position = 0

    def add(self, old: Array, new: Array) -> None:
        """Takes the next elements of both, flat."""
        for at, a, b in self._count(old, new, 1):
            self._note(self._position + at, a, b)
        self._position += len(old)

    def add_repeats(self, old: Array, new: Array) -> None:
        """Takes the one pair of elements that fills the rest of both."""
        rest = range(self._position, self.total)
        for _, a, b in self._count(old, new, len(rest)) if rest else []:
            for position in rest[:FIRST]:
                self._note(position, a, b)

    def changes(self, path: Path) -> list[Change]:
        """Returns the one change that sums up the elements so far, if any differ."""
        summary = {name: getattr(self, name) for name in ("changed", "total", "max_abs", "first")}
        return [Change("change", path, tensor=summary)] if self.changed else []

    def _note(self, position: int, old: Any, new: Any) -> None:
        if len(self.first) < FIRST:
            index = [int(at) for at in np.unravel_index(position, self.shape)]
            self.first.append({"index": index, "old": _plain(old), "new": _plain(new)})

    def _count(self, old: Array, new: Array, weight: int) -> list[tuple[int, Any, Any]]:
        """Adds up the differences, and returns the first few if more are wanted."""
        if old.dtype == new.dtype != object and (_bits(old) == _bits(new)).all():
            return []
        old, new = (each.astype(standard_dtype(each.dtype), copy=False) for each in (old, new))
        common = np.result_type(old, new)
        a, b = old.astype(common, copy=False), new.astype(common, copy=False)
        with np.errstate(all="ignore"):
            differs, gaps = _differs(a, b), _gaps(a, b)
            if gaps is not None and common.kind in "fc" and (self.rtol or self.atol):
                allowed = self.atol + self.rtol * np.abs(b, dtype=np.float64)
                differs &= ~((gaps <= allowed) & np.isfinite(gaps))
        count = int(np.count_nonzero(differs))
        self.changed += count * weight
        if count and gaps is not None:
            largest = np.fmax.reduce(gaps if count == len(gaps) else gaps[differs]).item()
            if largest == largest:
                self.max_abs = max(largest, self.max_abs or 0)
        if len(self.first) == FIRST:
            return []
        return [(int(at), old[at], new[at]) for at in np.flatnonzero(differs)[:FIRST]]


def _plain(element: Any) -> Any:
    """Returns an element as a Python value. A float32 becomes its shortest decimal."""
    if isinstance(element, np.complexfloating):
        return complex(_plain(element.real), _plain(element.imag))
    if isinstance(element, np.float16 | np.float32):
        return Held(_FLOAT32, element.item()).literal()
    if isinstance(element, np.integer) and element.itemsize == 8:
        return WideInteger(element)
    return element.item() if isinstance(element, np.generic) else element


def _bits(values: Array) -> Array:
    return values.view(f"u{min(values.itemsize, 8)}")


def _differs(a: Array, b: Array) -> Array:
    differs: Array
    if a.dtype.kind == "c":
        differs = _differs(a.real, b.real) | _differs(a.imag, b.imag)
    elif a.dtype.kind == "f":
        differs = (_bits(a) != _bits(b)) & ~(np.isnan(a) & np.isnan(b))
    else:
        differs = a != b
    return differs


def _gaps(a: Array, b: Array) -> Array | None:
    """Returns absolute differences, exact for integers of any size. Strings have none."""
    gaps: Array
    if a.dtype.kind in "fc":
        gaps = np.abs(np.subtract(a, b, dtype=np.result_type(a, np.float64)))
    elif a.dtype.kind in "iub":
        gaps = _bits(np.maximum(a, b)) - _bits(np.minimum(a, b))
    else:
        return None
    return gaps
