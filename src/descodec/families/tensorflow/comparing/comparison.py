"""Diffs of what has several files: checkpoints and whole SavedModels."""

import hashlib
import os
import pathlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from descodec.diffing.changes import Change, Entry
from descodec.diffing.compare import diff_messages
from descodec.diffing.diff import Diff
from descodec.diffing.rules import DiffOptions
from descodec.display.words import counted
from descodec.families.parts import catalog_of, tensor_catalog
from descodec.families.tensorflow.bundled import OBJECT_GRAPH, VARIABLE_SUFFIX, schema
from descodec.families.tensorflow.checkpoints.bundle import Extent
from descodec.families.tensorflow.checkpoints.checkpoint import (
    named_graph,
    object_graph_of,
    open_checkpoint,
    variables_of,
)
from descodec.families.tensorflow.comparing.alignment import GraphPairing
from descodec.families.tensorflow.comparing.generated import Renaming, variable_stem
from descodec.families.tensorflow.comparing.graph_diff import (
    GraphComparison,
    object_starts,
    reviewed,
)
from descodec.families.tensorflow.comparing.keras_metadata import adopt_layer_names
from descodec.families.tensorflow.comparing.objects import IndexEntries, IndexEntry, ObjectPairing
from descodec.families.tensorflow.comparing.savers import misplaced_variables
from descodec.families.tensorflow.comparing.small_tensors import sifted_changes
from descodec.families.tensorflow.comparing.wiring import object_source
from descodec.families.tensorflow.object_graphs import KERAS
from descodec.families.tensorflow.recognition import KERAS_METADATA, is_model_file
from descodec.families.tensorflow.saved_model import (
    OTHER_FILES,
    Files,
    files_beside,
    keras_metadata,
    read_model,
)
from descodec.files.folders import require_file
from descodec.files.locations import blame
from descodec.path import Key, Name, Path, Qualified
from descodec.query.binding import Parts, Root
from descodec.tensors.tensor import Tensor, Tensors, tensor_path

_SMALL = 1 << 16  # Bytes. A larger file is reported by its size and hash.
_SEED = "seed_generator_state"
_FINGERPRINT = OTHER_FILES, "fingerprint.pb"  # Hashes of the other files, and a random id.
_TRACEBACKS = OTHER_FILES, "debug/saved_model_debug_info.pb"  # Of each node, by generated names.
_STORED_AT = tensor_path(OBJECT_GRAPH) / Qualified("tensorflow.TrackableObjectGraph")


def diff_checkpoints(a: str, b: str, options: DiffOptions, exact: bool) -> Diff:
    """A SavedModel stands for its variables, which go by the names that they have on their own."""
    old, new = (
        variables_of(x, alone=True) if is_model_file(x) else open_checkpoint(x) for x in (a, b)
    )
    tensors = _Checkpoints(old, new, options, exact)
    options.bind(Root(None, parts={**tensors.starts(), **object_starts(tensors.objects)}))
    return reviewed(Diff(tensors.changes()), [], tensors.objects, options)


def diff_saved_models(a: str, b: str, options: DiffOptions, exact: bool) -> Diff:
    """Compares two `saved_model.pb` or `.pbtxt` files, and all that is beside them."""
    plan, keras = schema()["tensorflow.SavedModel"].plan, schema()[KERAS_METADATA].plan
    tensors = _Checkpoints(variables_of(a), variables_of(b), options, exact)
    old, new = read_model(a), read_model(b)
    model = GraphComparison(plan, old, new)
    if not exact and (old != new or options.given):
        model.align(tensors.weights)
    files = files_beside(a), files_beside(b)
    starts = {
        **tensors.starts(),
        **object_starts(tensors.objects + model.objects),
        **{start: catalog_of(sorted(side[start]) for side in files) for start in files[0]},
        KERAS: keras,
    }
    options.bind(Root(plan, parts=starts))
    found = model.diff(options) + _keras_changes(a, b, options, exact)
    found += _file_changes(*files, options, exact) + Diff(tensors.changes())
    if tensors.old and tensors.new:
        found += Diff(misplaced_variables(model.objects, tensors.objects, options))
    if not exact and any(map(_is_of_seed, found.entries)):
        if not model.graphs:
            model.align(tensors.weights)
        found = _without_unread_seeds(found, model.graphs, tensors.old)
    return reviewed(found, model.graphs, model.objects + tensors.objects, options)


def _is_of_seed(entry: Entry) -> bool:
    if not (isinstance(entry, Change) and entry.tensor):
        return False
    return _SEED in str(entry.path)


def _without_unread_seeds(found: Diff, graphs: Sequence[GraphPairing], tensors: Tensors) -> Diff:
    """Keras 3 draws a new seed as it loads a Dropout, and saves it though nothing reads it."""
    wirings = graphs[0].wirings if len(graphs) == 1 else None
    if wirings is None or graphs[0].objects is None:
        return found
    names = graphs[0].objects.names_by_path()[0]
    read = wirings[0].objects_read | wirings[1].objects_read
    unread = set()
    for tensor in tensors.tensors.values():
        name = names.get(tensor.key.removesuffix(VARIABLE_SUFFIX))
        if name is not None and object_source(name).name not in read:
            unread.add(tensor.path)

    def counts(entry: Entry) -> bool:
        return not (isinstance(entry, Change) and _is_of_seed(entry) and entry.path in unread)

    entries, notes = list(filter(counts, found.entries)), list(found.notes)
    if left_out := len(found.entries) - len(entries):
        seeds = counted(left_out, "seed generator")
        notes.append(f"The state of {seeds} differs, but only save and restore read it.")
    return Diff(entries, notes)


class _Checkpoints:
    """Two checkpoints: their tensors, and the object graph that is stored as one.

    `old` and `new` are the tensors, of which B's have the names of their partners in A.
    """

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
    def weights(self) -> IndexEntries:
        return weights_of(self.old, self.new)

    def _adopt_names(self, objects: ObjectPairing) -> None:
        renaming = Renaming()
        for new, old in objects.partners.items():
            a, b = _variable(old.message, self.old), _variable(new.message, self.new)
            if a and b and (variable_stem(a.name) == variable_stem(b.name) or a.key == b.key):
                renaming.pair(a.name, b.name)
        if renaming.changed():
            tensors = [
                replace(each, name=renaming(each.name), aliases=(*each.aliases, each.name))
                for each in self.new.tensors.values()
            ]
            self.new = Tensors(self.new.location, tensors)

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


def weights_of(a: Tensors, b: Tensors) -> IndexEntries:
    old, new = (
        {each.key.removesuffix(VARIABLE_SUFFIX): _stored(each) for each in side.tensors.values()}
        for side in (a, b)
    )
    return old, new


def _stored(tensor: Tensor) -> IndexEntry:
    checksum = tensor.reader.checksum if isinstance(tensor.reader, Extent) else None
    return IndexEntry((tensor.dtype, tensor.shape), checksum)


def _variable(saved: Any, tensors: Tensors) -> Tensor | None:
    keys = (attribute.checkpoint_key for attribute in saved.attributes)
    return next(
        (tensors.tensors[k] for k in keys if k.endswith(VARIABLE_SUFFIX) and k in tensors), None
    )


def _keras_changes(a: str, b: str, options: DiffOptions, exact: bool) -> Diff:
    codec = schema()[KERAS_METADATA]
    old, new = (codec.decode(keras_metadata(file)) for file in (a, b))
    if not exact:
        adopt_layer_names(list(zip(old.nodes, new.nodes, strict=False)))
    at = Path((Name(KERAS),))
    return diff_messages(codec.plan, codec.encode(old), codec.encode(new), options, at)


def _file_changes(
    a: Mapping[str, Files], b: Mapping[str, Files], options: DiffOptions, exact: bool
) -> Diff:
    changes, notes = [], []
    for start in a:
        for name in sorted(a[start] if options.partial else a[start] | b[start]):
            path = Path((Name(start), Key(name)))
            if not options.scope.at(path).counts or ((start, name) == _FINGERPRINT and not exact):
                continue
            old, new = file_content(a[start].get(name)), file_content(b[start].get(name))
            op = "add" if old is None else "remove" if new is None else "change"
            if old != new and op == "change" and (start, name) == _TRACEBACKS and not exact:
                notes.append(f"{name} differs, as it does at each saving. --exact counts it.")
            elif old != new:
                changes.append(Change(op, path, old, new))
    return Diff(changes, notes)


def file_content(file: pathlib.Path | None) -> object:
    if file is None:
        return None
    with blame(str(file)):
        if file.is_dir():
            return {"link": os.path.relpath(file.resolve(), file.parent.resolve())}
        require_file(file)
        size = file.stat().st_size
        if size <= _SMALL:
            return file.read_bytes()
        with file.open("rb") as stream:
            return {"size": size, "sha256": hashlib.file_digest(stream, "sha256").hexdigest()}
