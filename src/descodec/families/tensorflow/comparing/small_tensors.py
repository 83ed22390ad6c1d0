"""Comparing very many small tensors, for which an array each would cost far more than reading."""

from collections import Counter
from collections.abc import Iterator
from math import inf

from descodec.diffing.changes import Batch, Change, Entry
from descodec.diffing.rules import DiffOptions
from descodec.display.words import counted
from descodec.errors import DecodeError
from descodec.families.tensorflow.checkpoints.bundle import SMALL, Extent
from descodec.path import Name, Path
from descodec.tensors.comparing import tensor_changes
from descodec.tensors.tensor import Tensor

LISTED = 1000  # Of more small tensors than this that changed, the rest are only counted at first.

_AT_ONCE = 512  # Tensors in one array.
_FLOATS = ("float16", "float32", "float64")

Sides = tuple[dict[str, Tensor], dict[str, Tensor]]


def sifted_changes(
    olds: dict[str, Tensor], news: dict[str, Tensor], options: DiffOptions
) -> Iterator[Entry]:
    """Yields what `tensor_changes` does, but with the least of very many changes last."""
    sides = olds, news
    floats: dict[str, list[str]] = {name: [] for name in _FLOATS}
    for name in _small_on_both(sides):
        old, new = olds[name], news[name]
        if _is_same(_extent(old), _extent(new)):
            del olds[name], news[name]
        elif old.dtype.name in floats and old.size and _counts(old, options):
            floats[old.dtype.name].append(name)
    gaps: dict[str, float] = {}
    if sum(map(len, floats.values())) > LISTED:
        for names in floats.values():
            for start in range(0, len(names), _AT_ONCE):
                gaps.update(_largest_gaps(names[start : start + _AT_ONCE], sides, options))
    least = sorted(gaps, key=gaps.__getitem__, reverse=True)[LISTED:]
    rest = [olds.pop(name) for name in least], [news.pop(name) for name in least]
    yield from tensor_changes(olds.values(), news.values(), options)
    if least:
        yield _LeastChanged(*rest, gaps[least[0]], options)


def _small_on_both(sides: Sides) -> list[str]:
    """The names of those that have one dtype and shape, in the order in which they are stored."""
    olds, news = sides
    names = [
        name
        for name, old in olds.items()
        if (new := news.get(name)) and old.shape == new.shape and old.dtype == new.dtype
        if isinstance(old.reader, Extent) and isinstance(new.reader, Extent)
        if old.reader.size <= SMALL
    ]
    return sorted(names, key=lambda name: _extent(olds[name]).offset)


def _counts(tensor: Tensor, options: DiffOptions) -> bool:
    return not options.given or options.scope.at(tensor.path).counts


def _extent(tensor: Tensor) -> Extent:
    assert isinstance(tensor.reader, Extent)
    return tensor.reader


def _is_same(a: Extent, b: Extent) -> bool:
    if a.checksum != b.checksum:
        return False
    try:
        return a.numbers() == b.numbers() if a.dtype.width else a.objects() == b.objects()
    except DecodeError:  # Comparing them in full reports it, with their name.
        return False


def _largest_gaps(names: list[str], sides: Sides, options: DiffOptions) -> dict[str, float]:
    """Measures tensors of one dtype. Takes those in which nothing differs out of `sides`."""
    import numpy as np

    from descodec.tensors.elementwise import differences

    tensors = [sides[0][name] for name in names]
    try:
        data = [b"".join([_extent(side[name]).numbers() for name in names]) for side in sides]
    except DecodeError:
        return {}
    old, new = (np.frombuffer(each, tensors[0].dtype.numpy) for each in data)
    with np.errstate(all="ignore"):
        gaps = np.nan_to_num(np.abs(old.astype(float) - new), nan=inf, posinf=inf)
        gaps[~differences(old, new, options)] = -1
    starts = np.cumsum([0, *(tensor.size for tensor in tensors[:-1])])
    largest = dict(zip(names, np.maximum.reduceat(gaps, starts).tolist(), strict=True))
    for name in [name for name in names if largest[name] < 0]:
        del largest[name], sides[0][name], sides[1][name]
    return largest


class _LeastChanged(Batch):
    def __init__(self, a: list[Tensor], b: list[Tensor], gap: float, options: DiffOptions) -> None:
        super().__init__(Counter(change=len(a)))
        self._sides = a, b
        self._gap = gap
        self._options = options

    def entries(self) -> Iterator[Entry]:
        return tensor_changes(*self._sides, self._options)

    def summaries(self) -> Iterator[tuple[Change, int]]:
        count = self.counts["change"]
        words = f"{counted(count, 'small tensor')} changed by up to {self._gap:.6g}; others follow"
        yield Change("change", Path((Name("tensors"),)), details={"summary": words}), count
