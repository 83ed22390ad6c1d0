"""Comparing two checkpoints: their tensors, and the object graph that is stored as one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from descodec.diffing.changes import Entry
from descodec.diffing.compare import diff_messages
from descodec.diffing.rules import DiffOptions
from descodec.families.parts import tensor_catalog
from descodec.families.tensorflow.bundled import OBJECT_GRAPH, VARIABLE_SUFFIX
from descodec.families.tensorflow.checkpoints.bundle import Extent
from descodec.families.tensorflow.checkpoints.checkpoint import named_graph, object_graph_of
from descodec.families.tensorflow.comparing.generated import Renaming, variable_stem
from descodec.families.tensorflow.comparing.objects import ObjectPairing, Stored, Weights
from descodec.families.tensorflow.comparing.small_tensors import sifted_changes
from descodec.path import Qualified
from descodec.query.binding import Parts
from descodec.tensors.tensor import Tensor, Tensors, tensor_path

_STORED_AT = tensor_path(OBJECT_GRAPH) / Qualified("tensorflow.TrackableObjectGraph")


class CheckpointPairing:
    """`old` and `new` are the tensors, of which B's have the names of their partners in A."""

    def __init__(self, a: Tensors, b: Tensors, options: DiffOptions, exact: bool) -> None:
        self.old, self.new = a, b
        self._options = options
        self.objects: list[ObjectPairing] = []  # One, unless there is nothing to pair.
        ours, theirs = object_graph_of(a), object_graph_of(b)
        self._graphs = None if ours is None or theirs is None else (ours, theirs)
        if self._graphs and not exact and (ours != theirs or list(a) != list(b) or options.given):
            old, new = named_graph(self._graphs[0], a), named_graph(self._graphs[1], b)
            objects = ObjectPairing(old, new, self.weights, _STORED_AT)
            if any(old.name != new.name for new, old in objects.partners.items()):
                self._adopt_names(objects)
            objects.adopt()
            self.objects.append(objects)

    @cached_property
    def weights(self) -> Weights:
        return weights_of(self.old, self.new)

    def _adopt_names(self, objects: ObjectPairing) -> None:
        renaming = Renaming()
        for new, old in objects.partners.items():
            a, b = _variable(old.message, self.old), _variable(new.message, self.new)
            if a and b and (variable_stem(a.name) == variable_stem(b.name) or a.key == b.key):
                renaming.pair(a.name, b.name)
        if renaming.changed():
            tensors = self.new.tensors.values()
            self.new = Tensors(
                self.new.location, [replace(t, name=renaming(t.name)) for t in tensors]
            )

    def starts(self) -> Parts:
        """What a rule may say of tensors."""
        return {"tensors": tensor_catalog(self.old, self.new)} if self._options.given else {}

    def changes(self) -> Iterator[Entry]:
        olds, news = dict(self.old.tensors), dict(self.new.tensors)
        if self._graphs and OBJECT_GRAPH in olds and (plan := olds[OBJECT_GRAPH].holds):
            del olds[OBJECT_GRAPH], news[OBJECT_GRAPH]
            if self.objects:
                yield from self.objects[0].changes(self._options)
            else:
                yield from diff_messages(plan, *self._graphs, self._options, _STORED_AT)
        yield from sifted_changes(olds, news, self._options)


def weights_of(a: Tensors, b: Tensors) -> Weights:
    old, new = (
        {each.key.removesuffix(VARIABLE_SUFFIX): _stored(each) for each in side.tensors.values()}
        for side in (a, b)
    )
    return old, new


def _stored(tensor: Tensor) -> Stored:
    checksum = tensor.reader.checksum if isinstance(tensor.reader, Extent) else None
    return Stored((tensor.dtype, tensor.shape), checksum)


def _variable(saved: Any, tensors: Tensors) -> Tensor | None:
    keys = (attribute.checkpoint_key for attribute in saved.attributes)
    return next(
        (tensors.tensors[k] for k in keys if k.endswith(VARIABLE_SUFFIX) and k in tensors), None
    )
