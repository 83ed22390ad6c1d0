"""Pairing and comparing the tensors of two models."""

import re
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any

from descodec.diffing.changes import Change
from descodec.diffing.diff import Diff
from descodec.diffing.pairing.traits import pair_by
from descodec.diffing.rules import DiffOptions
from descodec.families.onnx.comparing.alignment import Alignment
from descodec.families.onnx.comparing.aspects import ASPECTS, Aspects
from descodec.families.onnx.model import Body, GraphTensor, Model, unused
from descodec.families.pairing import stem
from descodec.files.locations import blame
from descodec.query.binding import Catalog, Root
from descodec.reflect.plan import Plan
from descodec.tensors.comparing import pair_changes, renaming_change
from descodec.tensors.tensor import blame_tensor, tensor_path

_PARAMETER = re.compile(r"\.[A-Za-z_]+$")  # As in "fc1.weight", where the digits are its author's.

# By the name that a path has.
TensorPairs = dict[str, tuple[GraphTensor | None, GraphTensor | None]]


def pairs_by_place(a: Model, b: Model, alignment: Alignment) -> TensorPairs:
    """Pairs the tensors that now have one name in one graph, or one slot in one node."""
    partners = {pair.new: pair for pair in alignment.pairs}

    def place(body: Body, held: GraphTensor) -> Hashable:
        pair = partners.get(body)
        home = pair.old if pair else body
        if held.value or not held.slot:
            return home, alignment.name_of(body, held.value)
        return home, held.slot.in_node(pair.nodes) if pair else held.slot

    places = {held: place(body, held) for body in a.bodies + b.bodies for held in body.tensors}
    matches = dict(pair_by(a.tensors, b.tensors, places.get, uneven=True))
    pairs: TensorPairs = {old.name: (old, matches.get(old)) for old in a.tensors}
    paired = set(matches.values())
    for new in b.tensors:
        if new not in paired:
            pairs[unused(new.name, pairs)] = None, new
    return pairs


def external_pairs(a: Model, b: Model) -> TensorPairs:
    """Pairs by name the tensors of which the messages do not tell all."""
    return {
        old.name: (old, new)
        for old, new in pair_by(a.tensors, b.tensors, lambda held: held.name)
        if old.stored.is_external or new.stored.is_external
    }


class Weights:
    """Paired tensors. Binds the options, whose paths may name any tensor of either model."""

    def __init__(
        self, plan: Plan, a: Model, b: Model, pairs: TensorPairs, options: DiffOptions
    ) -> None:
        self._a, self._b, self._pairs, self._options = a, b, pairs, options
        paired = {new for _, new in pairs.values()}
        names = {held.name: [held.name] for held in a.tensors + b.tensors if held not in paired}
        names |= {name: [new.name] for name, (_, new) in pairs.items() if new}
        self.root = Root(plan, parts={"tensors": Catalog(names, ("dtype", "shape", "name"))})
        options.bind(self.root)

    def diff(self, originals: Sequence[Any]) -> Diff:
        """`originals` are the two messages as the files have them. Only rules need them."""
        options = self._options
        rules = Aspects(self.root, options.given) if options.given else None
        changes: list[Change] = []
        for name, (old, new) in self._pairs.items():
            held = old or new
            assert held is not None
            aspects = rules.of(name, held, originals[0 if old else 1]) if rules else ASPECTS
            if old and new:
                changes += self._edits(old, new, aspects)
            elif aspects:
                tensor = held.stored.tensor(name)
                details = {"like": f"{tensor.dtype.name} tensors"}
                for change in pair_changes(old and tensor, new and tensor, aspects, options):
                    changes.append(change.replace(derived=held.slot is not None, details=details))
        return Diff(changes)

    def _edits(
        self, old: GraphTensor, new: GraphTensor, aspects: Collection[str]
    ) -> Iterator[Change]:
        if "name" in aspects and _was_renamed(old, new):
            yield renaming_change(tensor_path(old.name), old.value, new.value)
        if "values" in aspects:
            for model, held in [(self._a, old), (self._b, new)]:
                with blame(model.name), blame_tensor(old.name):
                    held.stored.check()
            if old.stored.is_copy_of(new.stored):
                return
        yield from pair_changes(old.tensor, new.tensor, aspects, self._options)


def _is_named_by_author(held: GraphTensor) -> bool:
    """Converters make up the names of scalars, and of the integers that give axes or shapes."""
    rank, dtype = len(held.stored.shape), held.stored.element.dtype.name
    return rank > 1 or (rank == 1 and dtype not in ("int64", "int32"))


def _was_renamed(old: GraphTensor, new: GraphTensor) -> bool:
    if old.slot or new.slot or old.value == new.value or not _is_named_by_author(old):
        return False
    return stem(str(old.value)) != stem(str(new.value)) or bool(_PARAMETER.search(str(old.value)))
