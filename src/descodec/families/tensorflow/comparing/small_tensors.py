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

_Pair = tuple[str, Extent, Extent]  # A tensor's name, and where A and B have it.


def sifted_changes(
    olds: dict[str, Tensor], news: dict[str, Tensor], options: DiffOptions
) -> Iterator[Entry]:
    """Yields what `tensor_changes` does, but with the least of very many changes last."""
    floats: dict[str, list[_Pair]] = {name: [] for name in _FLOATS}
    for pair in sorted(_small_on_both(olds, news), key=lambda pair: pair[1].offset):
        name, old, new = pair
        if _is_same(old, new):
            del olds[name], news[name]
        elif old.dtype.name in floats and old.size and _counts(olds[name], options):
            floats[old.dtype.name].append(pair)
    gaps: dict[str, float] = {}
    if sum(map(len, floats.values())) > LISTED:
        for pairs in floats.values():
            for start in range(0, len(pairs), _AT_ONCE):
                gaps |= _largest_gaps(pairs[start : start + _AT_ONCE], options)
    for name in [name for name in gaps if gaps[name] < 0]:
        del gaps[name], olds[name], news[name]
    least = sorted(gaps, key=gaps.__getitem__, reverse=True)[LISTED:]
    rest = [olds.pop(name) for name in least], [news.pop(name) for name in least]
    yield from tensor_changes(olds.values(), news.values(), options)
    if least:
        yield _LeastChanged(*rest, gaps[least[0]], options)


def _small_on_both(olds: dict[str, Tensor], news: dict[str, Tensor]) -> Iterator[_Pair]:
    """Those that have one dtype and shape."""
    for name, old in olds.items():
        if (new := news.get(name)) and old.shape == new.shape and old.dtype == new.dtype:
            a, b = old.reader, new.reader
            if isinstance(a, Extent) and isinstance(b, Extent) and a.size <= SMALL:
                yield name, a, b


def _counts(tensor: Tensor, options: DiffOptions) -> bool:
    return not options.given or options.scope.at(tensor.path).counts


def _is_same(a: Extent, b: Extent) -> bool:
    if a.checksum != b.checksum:
        return False
    try:
        return a.numbers() == b.numbers() if a.dtype.width else a.objects() == b.objects()
    except DecodeError:  # Comparing them in full reports it, with their name.
        return False


def _largest_gaps(pairs: list[_Pair], options: DiffOptions) -> dict[str, float]:
    """Measures tensors of one dtype. One in which nothing differs gets -1."""
    import numpy as np

    from descodec.tensors.elementwise import differences

    names, olds, news = zip(*pairs, strict=True)
    try:
        data = [b"".join([each.numbers() for each in side]) for side in (olds, news)]
    except DecodeError:
        return {}
    old, new = (np.frombuffer(each, olds[0].dtype.numpy) for each in data)
    with np.errstate(all="ignore"):
        gaps = np.nan_to_num(np.abs(old.astype(float) - new), nan=inf, posinf=inf)
        gaps[~differences(old, new, options)] = -1
    starts = np.cumsum([0, *(each.size for each in olds[:-1])]) // old.itemsize
    return dict(zip(names, np.maximum.reduceat(gaps, starts).tolist(), strict=True))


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
