"""Whether every call that worked on A still works on B, with results of the same types and shapes.

Sizes that share a name are tied. So an input that goes from `[a, b]` to `[n, n]` takes less than it
did. And an output that goes from `[1, 3]` to `[N, 3]` gives every old call what it got before, if
`N` is an input's size that was 1.
"""

from collections.abc import Iterable, Iterator, Sequence

from descodec.diffing.changes import Change
from descodec.diffing.diff import Diff
from descodec.display.words import first_few
from descodec.path import Key, Name, Path
from descodec.tensors.dtypes import spell_shape
from descodec.tensors.size_formulas import is_formula, value_of
from descodec.tensors.tensor import Port, Signature

_Axis = tuple[str, int]  # An input's name, and one of its axes.

# Sizes at which formulas are tried. Any model takes the first, which usual strides all divide.
_ROUND_SIZE, _ODD_SIZE = 2**10 * 3 * 5 * 7, 1009


def breaking_changes(
    a: Sequence[Signature], b: Sequence[Signature], undeclared: Iterable[Change] = ()
) -> Diff:
    """What would break a caller of A on B. Each change says why in `details["summary"]`.

    The `undeclared` breaks are sought only if the signatures show none.
    """
    news = {(each.tags, each.key): each for each in reversed(b)}  # A loader takes the first.
    changes: list[Change] = []
    moved: list[str] = []
    undecided: list[str] = []
    for old in a:
        path = Path((Name("signatures"), Key(old.name)))
        if new := news.get((old.tags, old.key)):
            call = _Call(old, new, path)
            changes += call.breaks()
            undecided += call.undecided
            moved += _moved_tensors(old, new)
        elif others := [each for each in b if each.key == old.key]:
            before, after = sorted(old.tags), sorted(others[0].tags)
            reason = f"its tags have changed: {','.join(before)} -> {','.join(after)}"
            changes.append(_break("change", path / Name("tags"), before, after, reason))
        else:
            changes.append(_break("remove", path, old.name, None, "the signature is gone"))
    changes = changes or list(undeclared)
    verdict = (
        "Each of these would break a caller" if changes else "Nothing in them would break a caller"
    )
    notes = [f"Only signatures were compared. {verdict} of A on B."]
    if moved:
        listed = "; ".join(first_few(moved, 3))
        notes.append(f"A program that goes by the names of tensors must change: {listed}.")
    if len({each.tags for each in a}) == 1 < len({each.tags for each in b}):
        notes.append("B has several graphs, so a program that loads it must give the tags.")
    caveats = []
    if undecided:
        names = ", ".join(first_few(list(dict.fromkeys(undecided)), 5))
        caveats.append(f"the declared shapes do not tell whether these keep their sizes: {names}")
    if any(each.parses_examples for each in b):
        caveats.append("not compared: the features that a serialized Example must have")
    return Diff(changes, notes, caveats=caveats)


def _moved_tensors(old: Signature, new: Signature) -> Iterator[str]:
    for ours, theirs in [(old.inputs, new.inputs), (old.outputs, new.outputs)]:
        for name, port in ours.items():
            if name in theirs and theirs[name].tensor != port.tensor:
                yield f"{name} was {port.tensor}, and is {theirs[name].tensor}"


class _Call:
    """One signature, as each model has it."""

    def __init__(self, old: Signature, new: Signature, path: Path) -> None:
        self._old, self._new, self._path = old, new, path
        self.undecided: list[str] = []  # The outputs whose sizes may or may not be as they were.

    def breaks(self) -> Iterator[Change]:
        old, new, path = self._old, self._new, self._path
        if old.method and old.method != new.method:
            reason = f"the method changed from {old.method} to {new.method or 'none'}"
            yield _break("change", path / Name("method"), old.method, new.method, reason)
        for name in {**old.inputs, **new.inputs}:
            yield from self._input_breaks(path / Name("inputs") / Key(name), name)
        for name in sorted({*new.unfed} - {*old.unfed}):
            reason = f"it needs the placeholder {name}, which is no input of it"
            yield _break("add", path / Name("inputs") / Key(name), None, name, reason)
        for name in old.outputs:
            yield from self._output_breaks(path / Name("outputs") / Key(name), name)
        if old.gives_list and old.outputs.keys() <= new.outputs.keys():
            yield from _order_breaks(path / Name("outputs"), list(old.outputs), list(new.outputs))

    def _input_breaks(self, path: Path, name: str) -> Iterator[Change]:
        old, new = self._old.inputs.get(name), self._new.inputs.get(name)
        if old and not new:
            yield _break("remove", path, _described(old), None, "the input is no longer taken")
        if new and not old and not new.optional:
            reason = f"a new input is required: {new.dtype} {spell_shape(new.shape)}"
            yield _break("add", path, None, _described(new), reason)
        if not (old and new):
            return
        if old.optional and not new.optional:
            reason = "the input is now required"
            yield _break("change", path / Name("optional"), True, False, reason)
        yield from _dtype_breaks(path, old, new)
        if not self._takes_all(name, old, new):
            yield _shape_break(path, old, new, "no longer takes all that it did")

    def _output_breaks(self, path: Path, name: str) -> Iterator[Change]:
        old, new = self._old.outputs[name], self._new.outputs.get(name)
        if new is None:
            yield _break("remove", path, _described(old), None, "the output is gone")
            return
        yield from _dtype_breaks(path, old, new)
        verdicts = self._keeps_sizes(old, new)
        if False in verdicts:
            yield _shape_break(path, old, new, "has changed")
        elif None in verdicts:
            self.undecided.append(name)

    def _takes_all(self, name: str, old: Port, new: Port) -> bool:
        if old.shape is None or new.shape is None:
            return new.shape is None
        if len(old.shape) != len(new.shape):
            return False
        for axis, size in enumerate(new.shape):
            if isinstance(size, str):
                if len(set(map(self._size_in_a, {(name, axis), *self._axes_in_b(size)}))) > 1:
                    return False
            elif size >= 0 and size != old.shape[axis]:
                return False
        return True

    def _keeps_sizes(self, old: Port, new: Port) -> list[bool | None]:
        if old.shape is None and new.shape is None:
            return [None]
        if old.shape is None or new.shape is None or len(old.shape) != len(new.shape):
            return [old.shape == new.shape]
        return list(map(self._is_same_size, range(len(old.shape)), old.shape, new.shape))

    def _is_same_size(self, axis: int, old: int | str, new: int | str) -> bool | None:
        """Whether an output's size is, for every old call, what it was. None if that is open."""
        if is_formula(old) or is_formula(new):
            return self._is_same_formula(old, new)
        follows_input = isinstance(old, str) and any(
            old in (port.shape or ()) for port in self._old.inputs.values()
        )
        if _is_fixed(new):
            return None if isinstance(old, str) and not follows_input else old == new
        if not (_is_fixed(old) or follows_input):
            return True if (axis, old) == (0, -1) else None  # The first is taken for the batch.
        if tied := {self._size_in_a(each) for each in self._axes_in_b(new)}:
            return old in tied
        if follows_input:
            return None
        freed = self._freed_sizes()
        # TensorFlow names no sizes. A batch follows the input's, but a height may not.
        return True if axis == 0 and (axis, old) in freed else None if freed else False

    def _is_same_formula(self, old: int | str, new: int | str) -> bool | None:
        before, after = self._values_at(_ROUND_SIZE, old, new)
        if before is None or after is None:
            return None
        if before != after:
            return False
        before, after = self._values_at(_ODD_SIZE, old, new)
        return True if before == after else None

    def _values_at(self, unit: int, old: int | str, new: int | str) -> list[float | None]:
        """Two sizes for one old call, in which each free size is another multiple of `unit`."""
        free: dict[object, int] = {}
        in_a: dict[str, int] = {}
        in_b: dict[str, int] = {}
        for name, port in self._old.inputs.items():
            for axis, size in enumerate(port.shape or ()):
                known = self._size_in_a((name, axis))
                another = unit * (2 * len(free) + 1)
                given = known if isinstance(known, int) else free.setdefault(known, another)
                theirs = self._new.inputs[name].shape if name in self._new.inputs else None
                in_a[str(size)] = given
                if theirs and axis < len(theirs):
                    in_b[str(theirs[axis])] = given
        return [value_of(old, in_a), value_of(new, in_b)]

    def _axes_in_b(self, size: int | str) -> list[_Axis]:
        """The axes that have a named size, of the inputs that old calls give."""
        return [
            (name, axis)
            for name, port in self._new.inputs.items()
            for axis, each in enumerate(port.shape or ())
            if each == size and isinstance(size, str) and name in self._old.inputs
        ]

    def _size_in_a(self, place: _Axis) -> object:
        """A number, a name or, for a size that is tied to no other, its own place."""
        name, axis = place
        shape = self._old.inputs[name].shape or ()
        size = shape[axis] if axis < len(shape) else -1
        return size if isinstance(size, str) or size >= 0 else place

    def _freed_sizes(self) -> set[tuple[int, object]]:
        """Each axis of an input that was fixed and is now free, with the size that it had."""
        return {
            (axis, old)
            for name, port in self._old.inputs.items()
            if name in self._new.inputs
            for axis, (old, new) in enumerate(
                zip(port.shape or (), self._new.inputs[name].shape or (), strict=False)
            )
            if _is_fixed(old) and not _is_fixed(new)
        }


def _is_fixed(size: int | str) -> bool:
    return isinstance(size, int) and size >= 0


def _dtype_breaks(path: Path, old: Port, new: Port) -> Iterator[Change]:
    if old.dtype != new.dtype:
        reason = f"the dtype has changed: {old.dtype} -> {new.dtype}"
        yield _break("change", path / Name("dtype"), old.dtype, new.dtype, reason)


def _shape_break(path: Path, old: Port, new: Port, how: str) -> Change:
    reason = f"the shape {how}: {spell_shape(old.shape)} -> {spell_shape(new.shape)}"
    return _break("change", path / Name("shape"), _sizes(old), _sizes(new), reason)


def _order_breaks(path: Path, old: list[str], new: list[str]) -> Iterator[Change]:
    places = {name: place for place, name in enumerate(new)}
    for place, name in enumerate(old):
        if places[name] != place:
            reason = f"the output has moved from place {place} to {places[name]}"
            yield _break("change", path / Key(name) / Name("place"), place, places[name], reason)


def _sizes(port: Port) -> list[int] | None:
    """For programs, to which a size that has only a name is as unknown as one that has none."""
    if port.shape is None:
        return None
    return [-1 if isinstance(size, str) else size for size in port.shape]


def _described(port: Port) -> dict[str, object]:
    return {"dtype": port.dtype, "shape": _sizes(port)}


def _break(op: str, path: Path, old: object, new: object, reason: str) -> Change:
    return Change(op, path, old, new, details={"summary": reason})
