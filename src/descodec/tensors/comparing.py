"""Comparing two sets of tensors, one tensor and one chunk at a time."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from descodec.diffing.changes import Change
from descodec.diffing.pairing.traits import pair_by
from descodec.diffing.rules import DiffOptions
from descodec.display.text import spell
from descodec.path import Name, Path
from descodec.query.scope import Scope
from descodec.tensors.dtypes import DType, Shape
from descodec.tensors.tensor import Tensor, tensor_path


def tensor_changes(
    a: Iterable[Tensor], b: Iterable[Tensor], options: DiffOptions
) -> Iterator[Change]:
    """Yields the changes by name. Each has the tensor's stored key too, if that is another."""
    olds, news = (
        {tensor.name: tensor for tensor in side if not options.ignores(tensor.path)}
        for side in (a, b)
    )
    only_a = [olds[name] for name in sorted(olds.keys() - news.keys())]
    only_b = [news[name] for name in sorted(news.keys() - olds.keys())]
    for old, new in _renamed(only_a, only_b):
        news[old.name] = news.pop(new.name)
    for name in sorted(olds.keys() | news.keys()):
        pair = olds.get(name), news.get(name)
        if pair[0] and pair[1] and pair[1].name != name:
            changes = [renaming_change(pair[0].path, name, pair[1].name)]
        else:
            changes = pair_changes(*pair, _aspects(options.scope.at(tensor_path(name))), options)
        for change in changes:
            scope = options.scope.at(change.path)
            if scope.counts or (change.op != "change" and scope.on_the_way and not scope.ignored):
                yield change.replace(details=(change.details or {}) | _keys(*pair) or None)


def _aspects(scope: Scope) -> list[str]:
    aspects = [name for name in ("dtype", "shape") if scope.step(Name(name)).counts]
    return [*aspects, "values"] if scope.counts else aspects


def pair_changes(
    a: Tensor | None, b: Tensor | None, aspects: Collection[str], options: DiffOptions
) -> list[Change]:
    """That a tensor came or went, or the changes to some of its "dtype", "shape" and "values"."""
    if a and b:
        old, new = _header(a), _header(b)
        keys = [key for key in old if key in aspects and old[key] != new[key]]
        changes = [Change("change", a.path / Name(key), old[key], new[key]) for key in keys]
        if "values" not in aspects or "shape" in keys:
            return changes
        if _have_like_elements(a, b):
            return changes + value_changes(a, b, a.path, options)
        # Values that cannot be paired are a change, though the rules hide the reason for that.
        return changes or [Change("change", a.path, old, new)]
    if a:
        return [Change("remove", a.path, old=_header(a))]
    return [Change("add", b.path, new=_header(b))] if b and not options.partial else []


def renaming_change(path: Path, old: str, new: str) -> Change:
    details = {"summary": f"renamed to {spell(new)}"}
    return Change("change", path / Name("name"), old, new, details=details)


def _have_like_elements(a: Tensor, b: Tensor) -> bool:
    from descodec.tensors.elementwise import comparable  # It needs NumPy.

    return a.size == b.size and comparable(a.dtype, b.dtype)


def value_changes(a: Tensor, b: Tensor, path: Path, options: DiffOptions) -> list[Change]:
    """The one change that sums up how the elements differ, if they do. They pair off in order."""
    from descodec.tensors.elementwise import Tally  # It needs NumPy.

    tally = Tally(a.shape, options)
    for old, new in zip(a.chunks(), b.chunks(), strict=True):
        tally.add(old, new)
    return tally.changes(path)


def _header(tensor: Tensor) -> dict[str, Any]:
    return {"dtype": tensor.dtype.symbol, "shape": list(tensor.shape)}


def _keys(a: Tensor | None, b: Tensor | None) -> dict[str, str]:
    """A's key, or B's for an added tensor; and B's as well if the two differ."""
    sides = [tensor for tensor in (a, b) if tensor]
    if all(tensor.key == tensor.name for tensor in sides):
        return {}
    keys = dict.fromkeys(tensor.key for tensor in sides)
    return dict(zip(["key", "new_key"], keys, strict=False))


def _renamed(only_a: list[Tensor], only_b: list[Tensor]) -> list[tuple[Tensor, Tensor]]:
    """Pairs tensors that have the same bits. Only those that could have a partner are read."""
    shared = set(map(_form, only_a)) & set(map(_form, only_b))
    olds, news = ([each for each in side if _form(each) in shared] for side in (only_a, only_b))
    return pair_by(olds, news, lambda tensor: (_form(tensor), _digest(tensor)))


def _form(tensor: Tensor) -> tuple[DType, Shape]:
    return tensor.dtype, tensor.shape


def _digest(tensor: Tensor) -> bytes:
    from hashlib import sha256  # Slow to import.

    digest = sha256()
    for chunk in tensor.chunks():
        digest.update(chunk.tobytes() if tensor.dtype.width else repr(chunk.tolist()).encode())
    return digest.digest()
