"""Pairing the objects of two object graphs by their names, and comparing them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from descodec.diffing.changes import Change
from descodec.diffing.compare import diff_messages
from descodec.diffing.pairing.traits import pair_by
from descodec.diffing.rules import DiffOptions
from descodec.display.text import spell
from descodec.families.renaming import Partners, rename_at
from descodec.families.tensorflow.comparing.generated import by_age, variable_stem
from descodec.families.tensorflow.comparing.keras_metadata import adopt_layer_names
from descodec.families.tensorflow.object_graphs import (
    CHECKPOINT_OBJECTS,
    OBJECTS,
    Object,
    is_constant,
    objects_of,
    public_objects,
    traces_of,
)
from descodec.path import Key, Name, Path, Qualified
from descodec.reflect import runtime

# Where the ids of objects are, in the object graph of a checkpoint and in that of a model.
_IN_CHECKPOINT = (
    "nodes.children.node_id",
    "nodes.slot_variables.original_variable_node_id",
    "nodes.slot_variables.slot_variable_node_id",
)
_IN_MODEL = (
    *_IN_CHECKPOINT,
    *("nodes.saveable_objects.save_function", "nodes.saveable_objects.restore_function"),
    *("nodes.dependencies.node_id", "concrete_functions.bound_inputs"),
)
_ID_FIELDS = ("node_id", "original_variable_node_id", "slot_variable_node_id", "bound_inputs")
_SET = "_all_variables"  # Keras lists these as a Python set yields them.


def is_in_set(path: str) -> bool:
    return path.startswith(f"{_SET}/")


class IndexEntry(NamedTuple):
    """What a checkpoint's index tells of a variable."""

    form: Hashable
    checksum: Hashable


# Of A and of B, by variables' paths.
IndexEntries = tuple[Mapping[str, IndexEntry], Mapping[str, IndexEntry]]
NO_WEIGHTS: IndexEntries = {}, {}


class ObjectPairing:
    """Variables pair by name, and any other object by its variables or by its parent."""

    def __init__(self, a: Any, b: Any, weights: IndexEntries, stored_at: Path) -> None:
        self.graphs = a, b
        self.stored_at = stored_at
        self.start = OBJECTS if hasattr(a, "concrete_functions") else CHECKPOINT_OBJECTS
        self.old, self.new = objects_of(a), objects_of(b)
        # What A offers to callers in Python, by its path, with its traces if it is a function.
        public = public_objects(a) if self.start == OBJECTS else {}
        self.public = {path: traces_of(saved) for path, saved in public.items()}
        self.renumbered: dict[str, str] = {}  # A's names of variables, by B's with other counters.
        self._names: dict[int, str] = {}  # By the ids that both sides have after `adopt`.
        self.partners = partners = Partners(_pair_variables(self.old, self.new, weights))
        partners.pair_all(zip(self.old[:1], self.new[:1], strict=False))
        layers = {each.weight: each for each in self.old if each.weight not in (None, each)}
        for each in self.new:
            weight = each.weight and partners.get(each.weight)
            if weight and weight in layers:
                partners.pair(layers[weight], each)
        children = {(each.parent, each.step): each for each in self.old if each.parent}
        for each in self.new:
            parent = each.parent and partners.get(each.parent)
            child = parent and children.get((parent, each.step))
            if child and not (child.weight and each.weight):
                partners.pair(child, each)

    def _unpaired(self) -> tuple[list[Object], list[Object]]:
        olds = [each for each in self.old if each not in self.partners.taken]
        return olds, [each for each in self.new if each not in self.partners]

    def pair_the_rest(self, *traits: Callable[[Object], Hashable]) -> None:
        self.partners.pair_all(pair_by(*self._unpaired(), *traits))

    def variable_names(self) -> list[tuple[str, str]]:
        pairs = self.partners.items()
        return [(x.name, y.name) for y, x in pairs if x.weight is x and y.weight is y]

    def traces(self) -> Iterator[tuple[str, str]]:
        """The functions that paired objects of a model name."""
        for new, old in self.partners.items():
            if old.message.WhichOneof("kind") == new.message.WhichOneof("kind"):
                yield from zip(traces_of(old.message), traces_of(new.message), strict=False)

    def captured_alike(self, a: Any, b: Any) -> list[tuple[str, str]]:
        """The arguments, by two functions' signatures, that stand for paired objects."""
        ours, theirs = _captures(self.graphs[0], a), _captures(self.graphs[1], b)
        ids = {new.id: old.id for new, old in self.partners.items()}
        pairs = pair_by(ours, [(name, ids.get(id)) for name, id in theirs], lambda each: each[1])
        return [(old, new) for (old, _), (new, _) in pairs]

    def adopt(self) -> None:
        """Pairs what is left, and gives B the ids, the counters and the chance order of A."""
        self.pair_the_rest(_constant_node, lambda each: (each.path, each.weight is each))
        added = dict(enumerate(self._unpaired()[1], len(self.old)))
        self._names = {each.id: each.name for each in self.old}
        self._names |= {id: each.name for id, each in added.items()}
        # An id that leads nowhere in B must not lead to an object of A.
        ids = dict.fromkeys(range(len(self.old) + len(self.new)), -1)
        ids |= {new.id: old.id for new, old in self.partners.items()}
        ids |= {each.id: id for id, each in added.items()}
        places = _IN_MODEL if self.start == OBJECTS else _IN_CHECKPOINT
        rename_at(self.graphs[1], lambda id: ids.get(id, id), *places)
        for new, old in self.partners.items():
            self._adopt_name(old, new)
            if is_in_set(old.path) and is_in_set(new.path):
                _adopt_keys(old, new)
            if old.path == _SET:
                _adopt_order(old.message.children, new.message.children)
        if self.start == OBJECTS:
            pairs = self.partners.items()
            adopt_layer_names([(x.message.user_object, y.message.user_object) for y, x in pairs])

    def names_by_id(self) -> Mapping[int, str]:
        """After `adopt`, these hold for both sides."""
        return self._names

    def names_by_path(self) -> tuple[dict[str, str], dict[str, str]]:
        """For each side, the name in A of the object at each path, or else its own."""
        theirs = {each.path: self.partners.get(each, each).name for each in self.new}
        return {each.path: each.name for each in self.old}, theirs

    def _adopt_name(self, old: Object, new: Object) -> None:
        ours, theirs = old.full_name, new.full_name
        if ours and theirs and ours != theirs and variable_stem(ours) == variable_stem(theirs):
            self.renumbered[theirs] = new.full_name = ours
            if self.start == OBJECTS:
                new.message.variable.name = ours
            else:
                new.message.attributes[0].full_name = ours

    def changes(self, options: DiffOptions) -> Iterator[Change]:
        """The changes by name, after `adopt`. A rule may also name them where they are stored."""
        plain = options.without_paths()
        removed, added = self._unpaired()
        found: dict[Object, Iterable[Change]]
        found = {each: [Change("remove", Path(), old=_header(each))] for each in removed}
        for new, old in self.partners.items():
            if old.message != new.message:
                a, b = runtime.serialize(old.message), runtime.serialize(new.message)
                found[old] = diff_messages(old.plan, a, b, plain)
        if not options.partial:
            found |= {each: [Change("add", Path(), new=_header(each))] for each in added}
        for each in sorted(found, key=lambda each: each.name):
            place = Path((Name(self.start), Key(each.name)))
            ways = place / Qualified(each.plan.name), self.stored_at / Name("nodes") / Key(each.id)
            for change in found[each]:
                scopes = [options.scope.at(way / change.path) for way in ways]
                wanted = [scope for scope in scopes if scope.wanted]
                if wanted and not any(scope.ignored for scope in wanted):
                    yield self.with_names(change.under(place))

    def with_names(self, change: Change) -> Change:
        """Says which object a reference leads to, since its id means nothing to a reader."""

        def name(id: int) -> str | int:
            return self._names.get(id, id)

        field = next(step.name for step in change.path.steps[::-1] if isinstance(step, Name))
        if field in _ID_FIELDS and change.op == "move":
            summary = f"{spell(name(change.element.raw))} moved to {change.new}"
            return change.replace(details={"summary": summary})
        if field in _ID_FIELDS:
            return change.replace(held_old=name(change.old), held_new=name(change.new))
        value = change.old or change.new
        if isinstance(value, dict) and "node_id" in value:
            side = "held_old" if change.op == "remove" else "held_new"
            return change.replace(**{side: name(value["node_id"])})
        return change


def _pair_variables(
    a: list[Object], b: list[Object], weights: IndexEntries
) -> list[tuple[Object, Object]]:
    """Keras numbers the layers that have no name, so `dense_2` in B can be `dense` in A."""
    olds, news = _variables(a), _variables(b)
    if {each.name for each in olds} == {each.name for each in news}:
        return pair_by(olds, news, lambda each: each.name)
    stems = {each: variable_stem(each.name) for each in olds + news}
    ours, theirs = ({(each.path, stems[each]) for each in side} for side in (olds, news))
    if ours == theirs and not any(is_in_set(path) for path, _ in ours):
        return pair_by(olds, news, lambda each: each.path)
    layers = _layers(olds, weights[0]) | _layers(news, weights[1])
    return pair_by(
        olds,
        news,
        lambda each: (each.name, layers[each]) if layers[each].checksum else None,
        lambda each: (stems[each], layers[each]) if layers[each].checksum else None,
        lambda each: (each.name, layers[each].form),
        lambda each: (stems[each], layers[each].form),
        lambda each: each.name,
        stems.get,
    )


def _variables(objects: list[Object]) -> list[Object]:
    """Those that go by their authors' names. A set's come last, in the order of their making."""
    named = [each for each in objects if each.weight is each]
    return sorted(named, key=lambda v: (by_age(v.name), v.name) if is_in_set(v.path) else ())


def _layers(variables: list[Object], weights: Mapping[str, IndexEntry]) -> dict[Object, IndexEntry]:
    """What is stored of each variable's whole layer, so that a layer's variables stay together."""
    members = defaultdict(list)
    for each in variables:
        members[each.name.rpartition("/")[0]].append(each)
    layers: dict[Object, IndexEntry] = {}
    for layer in members.values():
        stored = tuple(weights[each.path] for each in layer if each.path in weights)
        forms = hash(tuple(each.form for each in stored))
        layers |= dict.fromkeys(layer, IndexEntry(forms, hash(stored) if stored else None))
    return layers


def _captures(graph: Any, signature: Any) -> list[tuple[str, Any]]:
    """A function takes the objects that it captures as its last arguments."""
    saved = graph.concrete_functions.get(signature.name)
    names = [each.name for each in signature.input_arg]
    return list(zip(names[::-1], saved.bound_inputs[::-1] if saved else (), strict=False))


def _constant_node(each: Object) -> str | None:
    return each.message.constant.operation if is_constant(each) else None


def _adopt_keys(old: Object, new: Object) -> None:
    for attribute in getattr(new.message, "attributes", ()):
        if attribute.checkpoint_key.startswith(f"{new.path}/"):
            attribute.checkpoint_key = old.path + attribute.checkpoint_key.removeprefix(new.path)


def _adopt_order(ours: Any, theirs: Any) -> None:
    places = {child.node_id: place for place, child in enumerate(ours)}
    ids = sorted((child.node_id for child in theirs), key=lambda id: places.get(id, len(places)))
    for child, id in zip(theirs, ids, strict=True):
        child.node_id = id


def _header(each: Object) -> dict[str, str]:
    kind = each.message.WhichOneof("kind") if hasattr(each.message, "variable") else None
    return {"path": each.path} | ({"kind": kind} if kind else {})
