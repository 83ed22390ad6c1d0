"""Whether a program that calls one model could call another in its place."""

from collections.abc import Iterator, Sequence

from descodec.diffing.changes import Change
from descodec.path import Key, Name, Path
from descodec.tensors.dtypes import spell_shape
from descodec.tensors.tensor import Port, Signature


def breaking_changes(a: Sequence[Signature], b: Sequence[Signature]) -> Iterator[Change]:
    """Yields what would break a caller of A on B. Each says why in `details["summary"]`."""
    news = {signature.name: signature for signature in b}
    for old in a:
        path = Path((Name("signatures"), Key(old.name)))
        new = news.get(old.name)
        if new is None:
            yield _break("remove", path, old.name, None, "the signature is gone")
            continue
        if old.method and old.method != new.method:
            reason = f"the method changed from {old.method} to {new.method or 'none'}"
            yield _break("change", path / Name("method"), old.method, new.method, reason)
        for name in {**old.inputs, **new.inputs}:
            place = path / Name("inputs") / Key(name)
            yield from _input_breaks(place, old.inputs.get(name), new.inputs.get(name))
        for name, port in old.outputs.items():
            place = path / Name("outputs") / Key(name)
            yield from _output_breaks(place, port, new.outputs.get(name))
        if old.gives_list and old.outputs.keys() <= new.outputs.keys():
            yield from _order_breaks(path / Name("outputs"), list(old.outputs), list(new.outputs))


def _input_breaks(path: Path, old: Port | None, new: Port | None) -> Iterator[Change]:
    if old and not new:
        yield _break("remove", path, _described(old), None, "the input is no longer taken")
    if new and not old and not new.optional:
        reason = f"a new input is required: {new.dtype} {spell_shape(new.shape)}"
        yield _break("add", path, None, _described(new), reason)
    if old and new:
        if old.optional and not new.optional:
            yield _break(
                "change", path / Name("optional"), True, False, "the input is now required"
            )
        yield from _dtype_breaks(path, old, new)
        if not _takes_all(_sizes(new), _sizes(old)):
            yield _shape_break(path, old, new, "no longer takes all that it did")


def _output_breaks(path: Path, old: Port, new: Port | None) -> Iterator[Change]:
    if new is None:
        yield _break("remove", path, _described(old), None, "the output is gone")
        return
    yield from _dtype_breaks(path, old, new)
    if _sizes(old) != _sizes(new):
        yield _shape_break(path, old, new, "has changed")


def _order_breaks(path: Path, old: list[str], new: list[str]) -> Iterator[Change]:
    places = {name: place for place, name in enumerate(new)}
    for place, name in enumerate(old):
        if places[name] != place:
            reason = f"the output has moved from place {place} to {places[name]}"
            yield _break("change", path / Key(name) / Name("place"), place, places[name], reason)


def _dtype_breaks(path: Path, old: Port, new: Port) -> Iterator[Change]:
    if old.dtype != new.dtype:
        reason = f"the dtype has changed: {old.dtype} -> {new.dtype}"
        yield _break("change", path / Name("dtype"), old.dtype, new.dtype, reason)


def _shape_break(path: Path, old: Port, new: Port, how: str) -> Change:
    reason = f"the shape {how}: {spell_shape(old.shape)} -> {spell_shape(new.shape)}"
    return _break("change", path / Name("shape"), _sizes(old), _sizes(new), reason)


def _sizes(port: Port) -> list[int] | None:
    """A size that has only a name is as unknown as one that has none."""
    if port.shape is None:
        return None
    return [-1 if isinstance(size, str) else size for size in port.shape]


def _takes_all(new: list[int] | None, old: list[int] | None) -> bool:
    if new is None or old is None:
        return new is None
    return len(new) == len(old) and all(
        size in (-1, was) for size, was in zip(new, old, strict=True)
    )


def _described(port: Port) -> dict[str, object]:
    return {"dtype": port.dtype, "shape": _sizes(port)}


def _break(op: str, path: Path, old: object, new: object, reason: str) -> Change:
    return Change(op, path, old, new, details={"summary": reason})
