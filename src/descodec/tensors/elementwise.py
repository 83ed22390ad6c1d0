"""Comparing two tensors of one shape, a chunk at a time."""

from collections.abc import Callable
from math import isfinite, isnan, prod
from typing import Any

import numpy as np

from descodec.convert.numbers import float32_bits, shortest_float32
from descodec.diffing.changes import Change
from descodec.diffing.rules import DiffOptions
from descodec.path import Path
from descodec.query.values import plain_json
from descodec.tensors.dtypes import Array, DType, Shape, standard_dtype
from descodec.tensors.tensor import CHUNK

FIRST = 3  # Differing elements that are listed.
BINS = 15  # Of the histogram of `new - old`, which runs from `-max_abs` to `max_abs`.
_SAMPLED = 2048  # About so many of a tensor's differences go into its histogram.

# glibc gives free memory back once it exceeds twice the largest block freed so far. Freeing this
# block, which is never touched, saves paging in fresh memory for every chunk.
np.empty(32 * CHUNK, np.uint8)


def comparable(a: DType, b: DType) -> bool:
    """Numbers compare with numbers of any dtype."""
    return a == b or bool(a.width and b.width)


class Tally:
    """How the elements differ. NaN equals NaN, and 0.0 differs from -0.0 unless tolerated."""

    def __init__(self, shape: Shape, options: DiffOptions) -> None:
        self.shape = shape
        self.options = options
        self.total = prod(shape)
        self.changed = 0
        self.max_abs: float | None = None  # None if no difference is a number.
        self.nan = 0  # Elements that are NaN on one side only.
        self.first: list[tuple[int, Any, Any]] = []  # Positions, with both elements.
        self._position = 0
        self._samples: list[tuple[Array, float]] = []  # Some `new - old`, and how many each is.

    def add(self, old: Array, new: Array, repeats: int = 1) -> None:
        """Takes the next elements of both, flat. One alone may stand for many `repeats` of it."""
        start = self._position
        self._position += len(old) * repeats
        if old.dtype == new.dtype != object and (_bits(old) == _bits(new)).all():
            return
        old, new = (each.astype(standard_dtype(each.dtype), copy=False) for each in (old, new))
        common = np.result_type(old, new)
        a, b = old.astype(common, copy=False), new.astype(common, copy=False)
        with np.errstate(all="ignore"):
            differs = differences(a, b, self.options)
            count = int(np.count_nonzero(differs))
            if count and common.kind != "O":
                self._measure(a, b, differs, repeats)
            if count and common.kind in "fiu":
                self._sample(a, b, differs, count, repeats)
        self.changed += count * repeats
        for at in _first_places(differs) if len(self.first) < FIRST else ():
            self.first += [(start + at + n, old[at], new[at]) for n in range(min(repeats, FIRST))]

    def changes(self, path: Path) -> list[Change]:
        """Returns the one change that sums up the elements so far, if any differ."""
        if not self.changed:
            return []
        summary = {name: getattr(self, name) for name in ("changed", "total", "max_abs")}
        summary["first"] = self._listed(plain_element)
        if self.nan:
            summary["nan"] = self.nan
        if self.changed > FIRST and self.max_abs and isfinite(self.max_abs) and self._samples:
            bins = (count_in_bins(deltas, self.max_abs) * n for deltas, n in self._samples)
            summary["histogram"] = [round(count) for count in sum(bins, np.zeros(BINS)).tolist()]
        details = {"tensor": plain_json(summary | {"first": self._listed(_json)})}
        return [Change("change", path, tensor=summary, details=details)]

    def _listed(self, style: Callable[[Any], Any]) -> list[dict[str, Any]]:
        return [
            {
                "index": [*map(int, np.unravel_index(at, self.shape))],
                "old": style(x),
                "new": style(y),
            }
            for at, x, y in self.first[:FIRST]
        ]

    def _measure(self, a: Array, b: Array, differs: Array, weight: int) -> None:
        gaps = _gaps(a, b)
        if self.options.has_tolerance:  # Otherwise elements that do not differ have no gap.
            gaps *= differs
        largest = gaps.max().item()
        if isnan(largest):
            self.nan += int(np.count_nonzero(np.isnan(a) != np.isnan(b))) * weight
            largest = np.fmax.reduce(gaps).item()
        if largest > 0 or (differs & (gaps == 0)).any():
            self.max_abs = max(largest, self.max_abs or largest)

    def _sample(self, a: Array, b: Array, differs: Array, count: int, weight: int) -> None:
        wanted = max(8, _SAMPLED * len(a) // self.total)
        stride = count // wanted | 1  # An even one would tend to stay in one column.
        picked = np.flatnonzero(differs[::stride]) * stride
        if len(picked):
            deltas = np.subtract(b[picked], a[picked], dtype=np.float64)
            self._samples.append((deltas, count * weight / len(picked)))


def _first_places(differs: Array) -> list[int]:
    """Where many elements differ, the first few are found without listing them all."""
    places = np.flatnonzero(differs[:64])
    if len(places) < FIRST:
        places = np.flatnonzero(differs)
    return [int(place) for place in places[:FIRST]]


def _gaps(a: Array, b: Array) -> Array:
    """The absolute differences."""
    gaps: Array
    if a.dtype.kind == "c":
        gaps = np.abs(np.subtract(a, b, dtype=np.complex128))
    elif a.dtype.kind == "f":
        gaps = np.subtract(a, b, dtype=np.float64)
        np.abs(gaps, out=gaps)
    else:  # Unsigned arithmetic is exact at any size.
        gaps = _bits(np.maximum(a, b)) - _bits(np.minimum(a, b))
    return gaps


def differences(a: Array, b: Array, options: DiffOptions) -> Array:
    """Where two arrays of one dtype differ by more than is tolerated."""
    differs = _differs(a, b)
    if a.dtype.kind in "fc" and options.has_tolerance:
        wide = np.result_type(a.dtype, np.float64)
        differs &= ~options.close(a.astype(wide), b.astype(wide))
    return differs


def count_in_bins(deltas: Array, reach: float) -> Array:
    """The histogram of the finite numbers among some that lie from `-reach` to `reach`."""
    bins = (deltas[np.isfinite(deltas)] / reach + 1) * (BINS / 2)
    return np.bincount(bins.astype(int).clip(0, BINS - 1), minlength=BINS)


def plain_element(element: Any) -> Any:
    """Returns an element as a Python value. A float32 becomes its shortest decimal."""
    if isinstance(element, np.complexfloating):
        return complex(plain_element(element.real), plain_element(element.imag))
    if isinstance(element, np.float16 | np.float32):
        value = element.item()
        return shortest_float32(value, float32_bits(value)) if isfinite(value) else value
    return element.item() if isinstance(element, np.generic) else element


def _json(element: Any) -> Any:
    """JSON holds a 64-bit integer as a string."""
    is_wide = isinstance(element, np.integer) and element.itemsize == 8
    return str(element) if is_wide else plain_element(element)


def json_values(values: Array) -> Any:
    """Returns an array as nested lists of what JSON can hold."""
    flat = values.astype(standard_dtype(values.dtype), copy=False).reshape(-1)
    elements = np.array([_json(element) for element in flat], object)
    return plain_json(elements.reshape(values.shape).tolist())


def _bits(values: Array) -> Array:
    return values.view(f"u{min(values.itemsize, 8)}")


def _differs(a: Array, b: Array) -> Array:
    differs: Array
    if a.dtype.kind == "c":
        differs = _differs(a.real, b.real) | _differs(a.imag, b.imag)
    elif a.dtype.kind == "f":
        differs = _bits(a) != _bits(b)
        if (is_nan := np.isnan(a)).any():
            differs &= ~(is_nan & np.isnan(b))
    else:
        differs = a != b
    return differs
