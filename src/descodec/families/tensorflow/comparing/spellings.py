"""What two graphs spell differently and mean alike, once their nodes go by the same names."""

import re
from collections.abc import Sequence
from typing import Any

from descodec.diffing.pairing.traits import pair_by
from descodec.families.renaming import rename_at
from descodec.families.tensorflow.comparing.generated import (
    Renaming,
    authored_part,
    stem,
    text_of,
    uncounted,
)
from descodec.families.tensorflow.graphs import Graph, all_nodes

Pair = tuple[Any, Any]

_GRADIENT = "_gradient_op_type"
_TIES = ("shared_name", _GRADIENT, "api_implements")
_LABELS = ("debug_name", "metadata")  # Of a variable and of a dataset. Nothing refers to them.
_CAPTURED = re.compile(rb"loc:@.*/\d+")
_ARGUMENT_NAME = "_user_specified_name"


def adopt_spellings(a: Graph, b: Graph, is_object_based: bool) -> int:
    """Gives graph B the spellings of A. Returns how many generated values it replaced."""
    pairs = _differing(a.proto.node, b.proto.node)
    for old, new in pairs:
        _adopt_first_outputs(list(old.input), new.input)
    olds, news = a.proto.library.function, b.proto.library.function
    functions = pair_by(olds, news, lambda each: each.signature.name)
    for ours, theirs in functions:
        _adopt_signature(ours, theirs)
        nodes = _differing(ours.node_def, theirs.node_def)
        _adopt_captured_groups(nodes, [ours, theirs])
        pairs += nodes
    for old, new in pairs:
        _adopt_control_inputs(list(old.input), new.input)
        _adopt_origin(old.experimental_debug_info, new.experimental_debug_info)
        for key in _LABELS:
            if _generated(old, new, key, is_object_based):
                new.attr[key].CopyFrom(old.attr[key])
    if a.meta:
        _spell_out_defaults(a.meta, pairs)
        _spell_out_defaults(b.meta, [(new, old) for old, new in pairs])
    return _adopt_ties(b.proto, pairs + functions, is_object_based)


def _differing(olds: Any, news: Any) -> list[Pair]:
    by_name = {node.name: node for node in olds}
    return [(old, new) for new in news if (old := by_name.get(new.name)) and old != new]


def _adopt_first_outputs(ours: list[str], theirs: Any) -> None:
    """In a graph itself `a:0` is `a`. A may have both, and then the same slot decides."""
    spelled = {_plain(name): name for name in ours}
    for slot, name in enumerate(theirs):
        plain = _plain(name)
        is_same = slot < len(ours) and _plain(ours[slot]) == plain
        theirs[slot] = ours[slot] if is_same else spelled.get(plain, name)


def _plain(name: str) -> str:
    return name.removesuffix(":0") if name.count(":") == 1 and name[0] != "^" else name


def _adopt_control_inputs(ours: list[str], theirs: Any) -> None:
    """They are a set, but TensorFlow refuses one that is ahead of another input."""
    controls = [name for name in theirs if name.startswith("^")]
    if controls and theirs[-len(controls) :] == controls and theirs != ours:
        theirs[-len(controls) :] = _in_order_of(ours, controls)


def _in_order_of(ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    old, new = set(ours), set(theirs)
    return [name for name in ours if name in new] + sorted(new - old)


def _adopt_signature(ours: Any, theirs: Any) -> None:
    if outputs := theirs.signature.control_output:
        outputs[:] = _in_order_of(ours.signature.control_output, outputs)
    for place, held in theirs.arg_attr.items():
        # An argument that captures a tensor is named by that tensor's number.
        if _ARGUMENT_NAME in held.attr and place in ours.arg_attr:
            old, new = ours.arg_attr[place].attr.get(_ARGUMENT_NAME), held.attr[_ARGUMENT_NAME]
            if old is not None and stem(text_of(old.s)) == stem(text_of(new.s)):
                new.CopyFrom(old)


def _adopt_captured_groups(pairs: Sequence[Pair], functions: Sequence[Any]) -> None:
    """A look-up runs beside its variable, which tracing names by a number that no node has."""
    colocated = [pair for pair in pairs if all("_class" in node.attr for node in pair)]
    if not colocated:
        return
    nodes = {f"loc:@{node.name}".encode() for each in functions for node in each.node_def}
    for pair in colocated:
        ours, theirs = (node.attr["_class"].list.s for node in pair)
        are_captured = all(_CAPTURED.fullmatch(g) and g not in nodes for g in (*ours, *theirs))
        if are_captured and len(ours) == len(theirs):
            theirs[:] = list(ours)


def _adopt_origin(old: Any, new: Any) -> None:
    """A node that was inlined notes the function that it came from."""
    for field in ("original_func_names", "original_node_names"):
        ours, theirs = getattr(old, field), getattr(new, field)
        if theirs and list(map(stem, ours)) == list(map(stem, theirs)):
            theirs[:] = list(ours)


def _spell_out_defaults(meta: Any, pairs: Sequence[Pair]) -> None:
    """Saving strips attrs that have their default. Puts back each that the other side has."""
    defaults = {
        (op.name, attr.name): attr.default_value
        for op in meta.meta_info_def.stripped_op_list.op
        for attr in op.attr
        if attr.HasField("default_value")
    }
    for node, other in pairs if defaults else ():
        for key in other.attr if node.op == other.op else ():
            if key not in node.attr and (node.op, key) in defaults:
                node.attr[key].CopyFrom(defaults[node.op, key])


def _adopt_ties(b: Any, pairs: Sequence[Pair], is_object_based: bool) -> int:
    """Values that tie nodes or functions together are renamed one to one, so the ties stay."""
    count = 0
    for key in _TIES:
        found = [pair for old, new in pairs if (pair := _generated(old, new, key, is_object_based))]
        if not found:
            continue
        renaming = Renaming(found)
        for holder in [*all_nodes(b), *b.library.function]:
            if key in holder.attr:
                rename_at(holder.attr[key], renaming.in_attr, "s")
        if key == _GRADIENT:
            rename_at(b.library, renaming, "registered_gradients.registered_op_type")
        count += len(renaming.changed())
    return count


def _generated(old: Any, new: Any, key: str, is_object_based: bool) -> tuple[str, str] | None:
    """An attr's values in two nodes or functions, if they differ only in a generated part."""
    if key not in old.attr or key not in new.attr:
        return None
    x, y = old.attr[key].s, new.attr[key].s
    if x == y or not (x and y):
        return None
    old_op, new_op = getattr(old, "op", ""), getattr(new, "op", "")
    if is_object_based and old_op == new_op == "VarHandleOp":
        # Loading makes the variables from the object graph, so these only repeat their names.
        is_same = uncounted(text_of(x)) == uncounted(text_of(y))
    else:
        is_same = authored_part(old_op, key, x) == authored_part(new_op, key, y)
    return (text_of(x), text_of(y)) if is_same else None
