"""Object graphs: the Python objects of a model, in a SavedModel and again in its checkpoint.

An object's path is the first way to it from the root, and a checkpoint's keys are made of those.
Where a path goes by position, as `variables/2` does, the object is named as its author knows it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from descodec.families.tensorflow.bundled import schema
from descodec.query.binding import Catalog
from descodec.reflect.plan import Plan

# Where the paths of objects start: those of a SavedModel's message, and those of a checkpoint.
OBJECTS, CHECKPOINT_OBJECTS = "objects", "checkpoint_objects"
KERAS = "keras_metadata"  # And those of what Keras 2 notes about them.

ROOT = "(root)"

_POSITION = re.compile(r"(?:^|/)(?:layer-|layer_with_weights-)?\d+(?:/|$)")
_UNNAMED = re.compile(r"(?:Variable(?:_\d+)?)?")
_OF_THE_FRAMEWORK = ("signatures", "keras_api", "call_and_return_all_conditional_losses")
_KERAS_LAYERS = ("_tf_keras_layer", "_tf_keras_rnn_layer", "_tf_keras_metric")


def is_positional(path: str) -> bool:
    return _POSITION.search(path) is not None


def author_names(full_names: Mapping[str, str], taken: Iterable[str]) -> dict[str, str]:
    """Picks, from variables' full names by path, those that can stand for their paths.

    A name cannot if two variables have it, or if it is `taken` as another's path.
    """
    uses = Counter(full_names.values())
    paths = set(taken)
    return {
        path: name
        for path, name in full_names.items()
        if uses[name] == 1 and name not in paths
        if is_positional(path) and not _UNNAMED.fullmatch(name)
    }


@dataclass(eq=False, slots=True)
class Object:
    """A node of an object graph, and its place there."""

    id: int
    message: Any  # A SavedObject or a TrackableObject.
    full_name: str  # That a variable was made with. Empty for any other object.
    path: str = ""  # Empty if nothing leads to it, as for a constant that a function captured.
    parent: "Object | None" = None
    step: str = ""  # From its parent.
    name: str = ""  # Unique in its graph.
    weight: "Object | None" = None  # What it is named after: itself, or its layer's first variable.

    @property
    def plan(self) -> Plan:
        return schema()[self.message.DESCRIPTOR.full_name].plan


def _full_name(message: Any) -> str:
    if hasattr(message, "variable"):
        return str(message.variable.name)
    return next((each.full_name for each in message.attributes), "")


def objects_of(graph: Any) -> list[Object]:
    """The objects of a SavedObjectGraph or a TrackableObjectGraph, each after its parent."""
    by_id = {id: Object(id, message, _full_name(message)) for id, message in enumerate(graph.nodes)}
    objects = _reachable(by_id)
    objects += [each for each in by_id.values() if not each.path]
    full_names = {each.path: each.full_name for each in objects if each.full_name}
    authored = author_names(full_names, (each.path for each in objects))
    for each in objects:
        if each.path in authored:
            each.name, each.weight = authored[each.path], each
    used = set(authored.values())
    for each in objects:
        if not each.name:
            name = _name_of(each, by_id, used)
            each.name = f"{name}#{each.id}" if name in used or not name else name
            used.add(each.name)
    return objects


def is_public(attribute: str) -> bool:
    """Whether an author gave an object this attribute, for callers in Python to use."""
    is_private = attribute.startswith("_") and attribute != "__call__"
    return not (is_private or is_positional(attribute) or attribute in _OF_THE_FRAMEWORK)


def public_objects(graph: Any) -> dict[str, Any]:
    """What a caller reaches from a loaded model by public attributes, by paths such as `a/encode`.

    The inside of one of Keras's layers is left out, for it is called through its model.
    """
    found, seen = [("", root) for root in graph.nodes[:1]], {0}
    for path, saved in found:
        for child in () if saved.user_object.identifier in _KERAS_LAYERS else saved.children:
            is_new = 0 <= child.node_id < len(graph.nodes) and child.node_id not in seen
            if is_new and is_public(child.local_name) and not traces_of(saved):
                inner = graph.nodes[child.node_id]
                found.append((f"{path}/{child.local_name}".removeprefix("/"), inner))
                if not traces_of(inner):  # A function may have several names.
                    seen.add(child.node_id)
    return {path or ROOT: saved for path, saved in found}


def public_pairs(a: Any, b: Any) -> list[tuple[str, Any, Any]]:
    """Each public attribute of A, such as `towers[0].encode`, with what it is in A and in B.

    B's is None if it has nothing there. An object that has two names is listed under the second
    only if that leads to another object in B.
    """
    found: list[tuple[str, int, int | None]] = [("", 0, 0 if b.nodes else None)] if a.nodes else []
    seen = {(old, new) for _, old, new in found}
    for path, old, new in found:
        theirs = {} if new is None else children_of(b, new)
        is_leaf = a.nodes[old].user_object.identifier in _KERAS_LAYERS or traces_of(a.nodes[old])
        for name, child in () if is_leaf else children_of(a, old).items():
            is_offered = name.isdecimal() or (is_public(name) and name != "regularization_losses")
            if is_offered and (child, theirs.get(name)) not in seen:
                seen.add((child, theirs.get(name)))
                step = f"[{name}]" if name.isdecimal() else f".{name}"
                found.append(((path + step).removeprefix("."), child, theirs.get(name)))
    return [
        (path or ROOT, a.nodes[old], None if new is None else b.nodes[new])
        for path, old, new in found
    ]


def children_of(graph: Any, id: int) -> dict[str, int]:
    """The ids of an object's children by name, but for those that lead to no object."""
    children = graph.nodes[id].children
    return {x.local_name: x.node_id for x in children if 0 <= x.node_id < len(graph.nodes)}


def traces_of(saved: Any) -> list[str]:
    """The names of the traced functions that a SavedObject stands for, if it is a function."""
    if saved.HasField("bare_concrete_function"):
        return [saved.bare_concrete_function.concrete_function_name]
    return list(saved.function.concrete_functions)


def object_catalog(objects: Sequence[Object]) -> Catalog:
    """Each answers to its name and to its path, and then to the fields of its message."""
    names = {each.name: [each.path] for each in objects}
    return Catalog(names, messages=dict.fromkeys(names, objects[0].plan) if objects else {})


def _reachable(by_id: dict[int, Object]) -> list[Object]:
    """Gives objects their paths, breadth first, and lists them in that order."""
    found = [by_id[0]] if by_id else []
    for root in found:
        root.path = ROOT

    def reach(id: int, parent: Object, step: str) -> None:
        if (child := by_id.get(id)) and not child.path:
            child.path = step if parent.id == 0 else f"{parent.path}/{step}"
            child.parent, child.step = parent, step
            found.append(child)

    for each in found:
        for child in each.message.children:
            reach(child.node_id, each, child.local_name.replace(".", "..").replace("/", ".S"))
    for optimizer in list(found):
        for slot in optimizer.message.slot_variables:
            if (variable := by_id.get(slot.original_variable_node_id)) and variable.path:
                step = f".OPTIMIZER_SLOT/{optimizer.path}/{slot.slot_name}"
                reach(slot.slot_variable_node_id, variable, step)
    return found


def _name_of(each: Object, by_id: dict[int, Object], used: set[str]) -> str:
    if each.parent is None:
        return each.path or (each.message.constant.operation if is_constant(each) else "")
    if is_positional(each.step):
        children = (by_id.get(child.node_id) for child in each.message.children)
        weight = next((child for child in children if child and child.weight is child), None)
        layer = weight.name.rpartition("/")[0] if weight else ""
        if layer and layer not in used:
            each.weight = weight
            return layer
    return each.step if each.parent.id == 0 else f"{each.parent.name}/{each.step}"


def is_constant(each: Object) -> bool:
    return hasattr(each.message, "constant") and each.message.HasField("constant")


def object_graph_constant(meta: Any) -> Any:
    """Returns the node from which TensorFlow 2's saver takes the object graph, or None."""
    if not meta.HasField("object_graph_def"):
        return None
    nodes = meta.graph_def.node
    saver = meta.saver_def.save_tensor_name.partition(":")[0]
    names = [name for node in nodes if node.name == saver for name in node.input[-1:]]
    constants = (node for node in nodes if node.name in names and "value" in node.attr)
    return next((node for node in constants if node.attr["value"].tensor.string_val), None)
