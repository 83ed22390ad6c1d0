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
        inputs, outputs = path / Name("inputs"), path / Name("outputs")
        for name in {**old.inputs, **new.inputs}:
            yield from _port_breaks(inputs / Key(name), old.inputs.get(name), new.inputs.get(name))
        for name, port in old.outputs.items():
            yield from _port_breaks(
                outputs / Key(name), port, new.outputs.get(name), is_input=False
            )
        if old.gives_list and old.outputs.keys() <= new.outputs.keys():
            yield from _order_breaks(outputs, list(old.outputs), list(new.outputs))


def _port_breaks(
    path: Path, old: Port | None, new: Port | None, is_input: bool = True
) -> Iterator[Change]:
    if old and not new:
        reason = "the input is no longer taken" if is_input else "the output is gone"
        yield _break("remove", path, _described(old), None, reason)
    if new and not old and not new.optional:
        reason = f"a new input is required: {new.dtype} {spell_shape(new.shape)}"
        yield _break("add", path, None, _described(new), reason)
    if not (old and new):
        return
    if is_input and old.optional and not new.optional:
        yield _break("change", path / Name("optional"), True, False, "the input is now required")
    if old.dtype != new.dtype:
        reason = f"the dtype has changed: {old.dtype} -> {new.dtype}"
        yield _break("change", path / Name("dtype"), old.dtype, new.dtype, reason)
    before, after = _sizes(old), _sizes(new)
    if before != after and not (is_input and _takes_all(after, before)):
        how = "no longer takes all that it did" if is_input else "has changed"
        reason = f"the shape {how}: {spell_shape(old.shape)} -> {spell_shape(new.shape)}"
        yield _break("change", path / Name("shape"), before, after, reason)


def _order_breaks(path: Path, old: list[str], new: list[str]) -> Iterator[Change]:
    places = {name: place for place, name in enumerate(new)}
    for place, name in enumerate(old):
        if places[name] != place:
            reason = f"the output has moved from place {place} to {places[name]}"
            yield _break("change", path / Key(name) / Name("place"), place, places[name], reason)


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
