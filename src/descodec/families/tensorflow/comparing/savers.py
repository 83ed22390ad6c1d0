"""The save and restore code of TensorFlow 2, which repeats what is chance in the object graph."""

from collections.abc import Iterator, Sequence
from typing import Any

from descodec.diffing.changes import Change
from descodec.diffing.rules import DiffOptions
from descodec.errors import DecodeError
from descodec.families.tensorflow.bundled import parse
from descodec.families.tensorflow.comparing.objects import IndexEntries, ObjectPairing, is_in_set
from descodec.families.tensorflow.graphs import called_by, saver_nodes
from descodec.families.tensorflow.object_graphs import object_graph_constant
from descodec.path import Path
from descodec.tensors.tensor import tensor_path

_TYPES = {"T", "dtype", "dtypes", "_output_shapes"}


def adopt_saver(a: Any, b: Any, objects: ObjectPairing, weights: IndexEntries) -> bool:
    """Takes two MetaGraphDefs whose nodes and objects go by the same names.

    Tells whether B has taken A's code, and so A's keys.
    """
    constants = object_graph_constant(a), object_graph_constant(b)
    if all(node is not None for node in constants):
        old, new = (node.attr["value"].tensor.string_val for node in constants)
        if old[0] != new[0] and _are_same_objects(old[0], new[0], weights):
            new[0] = old[0]
    ours, theirs = (
        {each.path: each.full_name for each in side if is_in_set(each.path)}
        for side in (objects.old, objects.new)
    )
    if ours != theirs and sorted(ours.values()) == sorted(theirs.values()):
        _adopt_order(a, b, {name: theirs.get(path, "") for path, name in ours.items()})
        return saver_nodes(a) == saver_nodes(b)
    return False


def _are_same_objects(a: bytes, b: bytes, weights: IndexEntries) -> bool:
    try:
        old, new = (parse("TrackableObjectGraph", data) for data in (a, b))
    except DecodeError:
        return False
    objects = ObjectPairing(old, new, weights, Path())
    objects.adopt()
    return not any(objects.changes(DiffOptions()))


def _adopt_order(a: Any, b: Any, in_place_of: dict[str, str]) -> None:
    """Variables that only a set holds get their keys by chance, and are saved in that order.

    B takes A's code if that is all that differs: B has `in_place_of[v]` under the key of A's `v`.
    """
    ours, theirs = ({f.signature.name: f for f in m.graph_def.library.function} for m in (a, b))
    for old, new in zip(saver_nodes(a), saver_nodes(b), strict=False):
        names = called_by(old)
        if new.input == [in_place_of.get(name, name) for name in old.input] and all(
            name in ours and name in theirs and _outline(ours[name]) == _outline(theirs[name])
            for name in names
        ):
            new.input[:] = old.input
            for name in names:
                theirs[name].CopyFrom(ours[name])


def _outline(function: Any) -> object:
    """All that a function does, without the dtypes and shapes of what it handles."""
    nodes = [
        (node.name, node.op, node.input, {k: v for k, v in node.attr.items() if k not in _TYPES})
        for node in function.node_def
    ]
    arguments = [each.name for each in function.signature.input_arg]
    return arguments, nodes, function.ret, function.control_ret


def misplaced_variables(
    model: Sequence[ObjectPairing], checkpoint: Sequence[ObjectPairing], options: DiffOptions
) -> Iterator[Change]:
    """Keys may go by chance only if a model's graph and its checkpoint have the same chance."""
    expected, found = (
        {
            old.path: new.path
            for pairing in pairings
            for new, old in pairing.partners.items()
            if is_in_set(old.path) and old.weight
        }
        for pairings in (model, checkpoint)
    )
    names = {each.path: each.name for pairing in [*model, *checkpoint] for each in pairing.old}
    for key in sorted(expected | found):
        needed, stored = expected.get(key, key), found.get(key, key)
        path = tensor_path(names[key])
        if needed != stored and options.scope.at(path).counts:
            summary = f"B stores it as {stored}, but restores it from {needed}"
            yield Change("change", path, needed, stored, details={"summary": summary})
