"""The order in which a reviewer asks for changes, and which of them only follow from others.

A change is derived if it is of a kind that TensorFlow writes by itself, and the diff also has an
edit of a kind that makes it do so. Most of that is plumbing, which passes values on. A change there
could give an op another input, so `wiring` follows every wire, and lists each that leads elsewhere.
"""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from enum import Flag, auto

from descodec.diffing.changes import Batch, Change, Entry
from descodec.diffing.rules import DiffOptions
from descodec.families.tensorflow.comparing.alignment import GraphPairing
from descodec.families.tensorflow.comparing.keras_metadata import settings_in
from descodec.families.tensorflow.comparing.placing import Graphs, Placed
from descodec.families.tensorflow.comparing.wiring import rewirings
from descodec.families.tensorflow.graphs import CALLS, source_of
from descodec.families.tensorflow.object_graphs import (
    CHECKPOINT_OBJECTS,
    KERAS,
    OBJECTS,
    is_positional,
    is_public,
)

_TRACE_MARKS = re.compile(r"^__(?:inference|forward)_|(?:_\d+)+$")  # Around the name in Python.
_ARGUMENT_FIELDS = {"arg_attr", "control_ret", "resource_arg_unique_id"}
_ARGUMENT_ATTRS = {"Tin", "Targuments", "_read_only_resource_inputs", "_input_shapes"}
_TYPE_ATTRS = {"T", "Tout", "dtype", "shape"}
_WRAPPER = "signature_wrapper"  # In the name of what TensorFlow puts around a signature.
_PORT_OPS = {"Placeholder", "Identity", "NoOp", *CALLS}  # What a signature adds to the graph.
_LINKS = {"children", "dependencies", "slot_variables", "saveable_objects"}
_VALUES = {"attributes", "has_checkpoint_values"}  # What an object has in a checkpoint.


class _Edit(Flag):
    NONE = 0
    SIGNATURES = auto()
    NODES = auto()  # Any edit to a node.
    OPS = auto()  # A node or a function came or went, or has another op.
    VARIABLES = auto()  # One came or went, or has another name, dtype or shape.
    NAMES = auto()  # A variable has another name.
    OBJECTS = auto()  # Any edit to a model's objects.
    CAPTURES = auto()  # A function captures other objects.
    LAYOUT = auto()  # An object came or went, so that others have new places and keys.
    PORTS = auto()  # A signature, or one of its inputs or outputs, came or went.
    SETTINGS = auto()  # An edit to Keras's settings.
    STRUCTURE = SIGNATURES | OPS | VARIABLES
    ANY = STRUCTURE | NODES


def in_review_order(
    entries: Sequence[Entry], pairings: Sequence[GraphPairing], options: DiffOptions
) -> list[Entry]:
    """Signatures, then layers and ops, then weights, and last whatever follows from those.

    A batch stays unbuilt, and comes after the other edits.
    """
    graphs = Graphs(pairings)
    placed = list(_by_setting(each for each in entries if isinstance(each, Change)))
    told: dict[Hashable, list[str]] = {}
    edits, derived, rewired = [], [], set()
    for each, follows in zip(placed, _find_derived(placed, graphs), strict=True):
        if not follows and each.node is not None and each.rest[:1] in [(), ("input",), ("op",)]:
            rewired.add((each.function, each.node))
        if follows or _was_told(each, told, graphs):
            derived.append(each)
        else:
            edits.append(each)
    if any(each.is_in_graph or each.is_capture or each.part == "signature_def" for each in derived):
        for pairing in filter(lambda each: each.objects, pairings):
            if pairing.wirings is None:  # They could not be followed, so nothing is vouched for.
                edits, derived = placed, []
                break
            found = rewirings(*pairing.wirings, rewired)
            edits += [Placed(each) for each in found if options.scope.at(each.path).counts]
    return [
        *(each.change for each in sorted(edits, key=_rank)),
        *(each for each in entries if isinstance(each, Batch)),
        *(each.change.replace(derived=True) for each in sorted(derived, key=_rank)),
    ]


def _by_setting(changes: Iterable[Change]) -> Iterator[Placed]:
    """Puts in place of each change to Keras's metadata one for each setting that it changes."""
    for change in changes:
        placed = Placed(change)
        settings = settings_in(change) if placed.part in (KERAS, OBJECTS) else None
        if settings is None:
            yield placed
        else:
            yield from (Placed(setting.as_change(change), setting) for setting in settings)


def _rank(each: Placed) -> tuple[bool, ...]:
    return each.part != "signature_def", not each.is_in_graph, each.part == "tensors"


def _was_told(each: Placed, told: dict[Hashable, list[str]], graphs: Graphs) -> bool:
    """Whether the same edit was `told` for another copy of its function. If not, notes it there."""
    if each.setting:
        was_told = each.setting.identity in told
        told[each.setting.identity] = []
        return was_told
    change = each.change
    if each.trace:  # Keras 2 traces a model once for training, and once for inference.
        edit = (
            _TRACE_MARKS.sub("", each.trace),
            change.op,
            each.rest,
            repr((change.old, change.new)),
        )
        was_told = edit in told
        told[edit] = []
        return was_told
    if each.function is None or each.node is None:
        return False
    values: object = change.tensor or (change.old, change.new)
    if not each.rest:  # A whole node's inputs are spelled by what its own copy calls its arguments.
        node = change.old or change.new or {}
        values = graphs.op(each), sorted(node.get("attr", {}).items())
    functions = told.setdefault((change.op, each.node, each.rest, repr(values)), [])
    if any(_are_copies(each.function, other, graphs) for other in functions):
        return True
    functions.append(each.function)
    return False


def _are_copies(one: str, other: str, graphs: Graphs) -> bool:
    """TensorFlow traces a function once for each way of calling it, and inlines it in others."""
    if one == other or _TRACE_MARKS.sub("", one) != _TRACE_MARKS.sub("", other):
        return False
    owners = [{path for path, traces in graphs.public.items() if x in traces} for x in (one, other)]
    if all(owners) and owners[0].isdisjoint(owners[1]):  # Two classes may each have a `__call__`.
        return False
    ours, theirs = graphs.ops[one].items(), graphs.ops[other].items()
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))


def _find_derived(changes: Sequence[Placed], graphs: Graphs) -> list[bool]:
    causes = list(map(_Causes(changes, graphs).of, changes))
    made = _Edit.NONE
    for each, its_causes in zip(changes, causes, strict=True):
        if not its_causes:
            made |= _kind_of_edit(each)
    for each, its_causes in zip(changes, causes, strict=True):
        if each.part in (OBJECTS, CHECKPOINT_OBJECTS) and len(each.steps) == 2:
            made |= _Edit.LAYOUT
        if not its_causes & made:  # It follows from nothing here, so it is an edit as well.
            made |= _kind_of_object_edit(each)
    return [bool(its_causes & made) for its_causes in causes]


def _kind_of_edit(each: Placed) -> _Edit:
    if each.setting:
        return _Edit.SETTINGS
    if each.part == "signature_def":
        return _Edit.SIGNATURES | _Edit.PORTS if _is_of_port(each) else _Edit.SIGNATURES
    if each.is_in_graph:
        return _Edit.NODES | _Edit.OPS if each.rest in [(), ("op",)] else _Edit.NODES
    if not _is_of_variable(each):
        return _Edit.NONE
    return _Edit.VARIABLES | _Edit.NAMES if each.steps[2:][-1:] == ("name",) else _Edit.VARIABLES


def _kind_of_object_edit(each: Placed) -> _Edit:
    if each.part == OBJECTS:
        return _Edit.OBJECTS
    return _Edit.CAPTURES if each.is_capture else _Edit.NONE


def _is_of_port(each: Placed) -> bool:
    """Whether a signature, or one of its inputs or outputs, came or went."""
    return "signature_def" in each.steps[-2:-1] + each.steps[-4:-3]


def _ports(each: Placed) -> list[str]:
    """The names that a signature would give to a tensor that came or went in a list or a dict."""
    spec = (each.change.old or each.change.new) if each.change.op in ("add", "remove") else None
    if not isinstance(spec, dict) or "tensor_spec_value" not in spec:
        return []
    place = each.rest[-1]
    return [spec["tensor_spec_value"].get("name", ""), str(place), f"output_{place}"]


def _is_of_variable(each: Placed) -> bool:
    """Whether one came or went, or has another name, dtype or shape."""
    change, rest = each.change, each.steps[2:]
    if each.part == OBJECTS and not rest:
        return bool((change.old or change.new).get("kind") == "variable")
    if each.part == OBJECTS:
        return rest[:2] in [("variable", "name"), ("variable", "dtype"), ("variable", "shape")]
    return each.part == "tensors" and change.tensor is None


def _is_of_trainables(each: Placed) -> bool:
    return each.part == OBJECTS and each.steps[1:3] == ("trainable_variables", "children")


def _linked(each: Placed) -> set[str]:
    return {name for name in (each.change.old, each.change.new) if isinstance(name, str)}


def _regrouped(changes: Sequence[Placed]) -> set[str]:
    """The variables that only one side lists as trainable. Others have only changed places."""
    names: set[str] = set()
    for each in filter(_is_of_trainables, changes):
        names ^= _linked(each)
    return names


def _is_of_checked_argument(each: Placed) -> bool:
    """Whether it is to the dtype or the shape by which Python checks a trace's argument."""
    is_of_spec = {"canonicalized_input_signature", "tensor_spec_value"} <= {*each.steps}
    return is_of_spec and each.steps[-1] != "name"


def _edit_of(each: Placed) -> Hashable:
    """What a change to a tensor's dtype or shape does, wherever that tensor is declared."""
    place = each.steps[each.steps.index("dim") :] if "dim" in each.steps else each.steps[-1:]
    return each.change.op, place, repr(each.change.old), repr(each.change.new)


class _Causes:
    """Tells the kinds of edit that a change can follow from."""

    def __init__(self, changes: Sequence[Placed], graphs: Graphs) -> None:
        self._graphs = graphs
        self._tensors = {c.steps[1] for c in changes if c.part == "tensors" and _is_of_variable(c)}
        self._came_or_went = {(c.function, c.node) for c in changes if not c.rest}
        self._other_op = {(c.function, c.node) for c in changes if c.rest == ("op",)}
        self._objects = {c.steps[1] for c in changes if c.part == OBJECTS and len(c.steps) == 2}
        self._ports = {_edit_of(c) for c in changes if c.part == "signature_def"}
        self._port_names = {(c.change.op, c.steps[-1]) for c in changes if _is_of_port(c)}
        self._rewired = {(c.steps[:-1], c.change.op) for c in changes if self._is_rewiring(c)}
        self._frozen_or_thawed = _regrouped(changes) - self._objects

    def of(self, each: Placed) -> _Edit:
        if each.setting:
            return _Edit.ANY | _Edit.SETTINGS if each.setting.is_worked_out else _Edit.NONE
        if each.part == "signature_def":  # An output has another port if outputs came or went.
            is_port = each.steps[-3:-2] == ("outputs",) and each.steps[-1] == "name"
            return _Edit.PORTS if is_port and self._graphs.scaffolding else _Edit.NONE
        if each.part in (OBJECTS, CHECKPOINT_OBJECTS):
            return self._of_object(each)
        if each.is_capture:
            return self._of_argument(each)
        if each.trace in self._graphs.public_traces:
            return self._of_public_trace(each)
        if _is_of_checked_argument(each):  # It follows from a signature only if that has its edit.
            follows = _Edit.SIGNATURES if _edit_of(each) in self._ports else _Edit.NONE
            return follows if _WRAPPER in str(each.steps) else follows | _Edit.VARIABLES
        if not each.is_in_graph:
            return _of_bookkeeping(each)
        graphs = self._graphs
        is_saver = each.function is None and each.node in graphs.saver_nodes
        if is_saver or each.function in graphs.saver_functions:
            return _Edit.VARIABLES | _Edit.LAYOUT | _Edit.OBJECTS
        if each.function is None and each.node in graphs.scaffolding and self._is_passed_on(each):
            return self._of_argument(each) | _Edit.CAPTURES
        if each.change.op == "move" or "func" in each.rest:
            return _Edit.NONE  # Operands that are swapped, or a call that goes elsewhere.
        return _of_function(each) if each.node is None else self._of_node(each)

    def _of_public_trace(self, each: Placed) -> _Edit:
        """What Python passes or gets back follows from a signature only if that has its edit."""
        if "tensor_spec_value" not in each.rest[:-1]:  # It is to a list, a dict or a constant.
            has_its_port = any((each.change.op, name) in self._port_names for name in _ports(each))
            return _Edit.PORTS if has_its_port else _Edit.NONE
        if each.rest[-1] == "name":
            return _Edit.SIGNATURES | _Edit.VARIABLES
        follows = _Edit.SIGNATURES if _edit_of(each) in self._ports else _Edit.NONE
        if each.rest[0] == "output_signature":  # A result is as wide as the weights that make it.
            return follows | _Edit.VARIABLES
        return follows

    def _takes_from_callers(self, each: Placed) -> bool:
        """Whether a public function is gone, or a public attribute whose object is still there."""
        name, *rest = each.steps[1:]
        traces = self._graphs.public.get(name)
        if each.part != OBJECTS or traces is None or each.change.op != "remove":
            return False
        match rest:
            case []:
                return bool(traces)
            case ["children", attribute]:
                return is_public(attribute) and each.change.old not in self._objects
        return False

    def _of_object(self, each: Placed) -> _Edit:
        if self._takes_from_callers(each):
            return _Edit.NONE
        name, *rest = each.steps[1:]
        if each.part == OBJECTS and _is_of_variable(each):
            return _Edit.VARIABLES if name in self._tensors else _Edit.NONE
        if _is_of_trainables(each) and self._frozen_or_thawed & _linked(each):
            return _Edit.NONE
        # A checkpoint repeats the objects of its model.
        repeated = _Edit.OBJECTS if each.part == CHECKPOINT_OBJECTS else _Edit.NONE
        match rest:
            case ["children", child, "node_id"] if not is_positional(str(child)):
                return repeated  # An attribute holds another object.
            case ["bare_concrete_function", *_] if name in self._graphs.public:
                return _Edit.NONE
            case ["bare_concrete_function", "argument_keywords", _] if each.change.op != "add":
                return _Edit.PORTS if each.change.op == "remove" else _Edit.NONE
            case ["function", "function_spec", "fullargspec", *_] if _WRAPPER not in name:
                return _Edit.NONE  # The parameters of a Python function, and their defaults.
            case ["function", *_] if _WRAPPER not in name and not name.startswith("signatures"):
                return _Edit.NONE  # What Python may call it with, and which trace then runs.
            case ["function" | "bare_concrete_function", *_]:
                return _Edit.SIGNATURES
        if not rest:
            return _Edit.STRUCTURE | _Edit.SETTINGS | repeated
        is_link = rest[0] in _LINKS | _VALUES
        return _Edit.VARIABLES | _Edit.LAYOUT | repeated if is_link else _Edit.NONE

    def _of_node(self, each: Placed) -> _Edit:
        function, node, rest = each.function, each.node, each.rest
        if "_output_shapes" in rest:
            return _Edit.ANY
        if rest == ("name",) and (function, node) in self._other_op:
            return _Edit.OPS
        if function is None and node not in self._graphs.scaffolding:
            return _Edit.NONE
        op = self._graphs.op(each)
        if function is None and op in ("VarHandleOp", "ReadVariableOp"):
            return _Edit.VARIABLES
        if rest == ("name",):
            return _Edit.NAMES if function else _Edit.STRUCTURE
        if (op in ("NoOp", "ReadVariableOp") and not rest) or _ARGUMENT_ATTRS & {*rest[:2]}:
            return _Edit.STRUCTURE
        if rest[:1] == ("input",):
            if self._is_new_order(each):
                return _Edit.STRUCTURE
            # A control input puts side effects in order, and no wire shows that.
            is_control = str(each.change.old or each.change.new).startswith("^")
            is_argument = self._is_passed_on(each) and not is_control
            return self._of_argument(each) if is_argument else _Edit.NONE
        is_wrapper = function is None or _WRAPPER in function
        is_port = not rest and (op == "Identity" if function else op in _PORT_OPS)
        is_type = bool(_TYPE_ATTRS & {*rest[:2]})
        return _Edit.SIGNATURES if is_wrapper and (is_port or is_type) else _Edit.NONE

    def _of_argument(self, each: Placed) -> _Edit:
        """A call passes on what its function captures. One thing in place of another is an edit."""
        is_replaced = all((each.steps[:-1], op) in self._rewired for op in ("add", "remove"))
        if is_replaced or each.change.op in ("change", "move"):
            return _Edit.NONE
        return _Edit.STRUCTURE

    def _is_rewiring(self, each: Placed) -> bool:
        """Whether a call or a function gains or loses an argument that both models have."""
        if each.change.op not in ("add", "remove"):
            return False
        if not (each.is_capture or self._is_passed_on(each)):
            return False
        name = each.change.old or each.change.new or ""
        if each.is_capture:
            return name not in self._objects
        is_control = name.startswith("^")
        return not is_control and (each.function, source_of(name)) not in self._came_or_went

    def _is_passed_on(self, each: Placed) -> bool:
        """Whether it is an input of a call."""
        return each.rest[:1] == ("input",) and self._graphs.op(each) in CALLS

    def _is_new_order(self, each: Placed) -> bool:
        """Whether control inputs differ only in nodes that came or went."""
        names = [name for name in (each.change.old, each.change.new) if name]
        return all(
            name.startswith("^") and (each.function, name[1:]) in self._came_or_went
            for name in names
        )


def _of_function(each: Placed) -> _Edit:
    """A function's arguments follow from what its nodes capture, and from how it is called."""
    rest, came_or_went = each.rest, each.change.op != "change"
    if (rest and rest[0] in _ARGUMENT_FIELDS) or _ARGUMENT_ATTRS & {*rest[:2]}:
        return _Edit.STRUCTURE
    match rest:
        case ("signature", "name") | ("signature", "output_arg", _, "name"):
            return _Edit.NAMES | _Edit.SIGNATURES
        case ("signature", "control_output" | "is_stateful", *_):
            return _Edit.STRUCTURE
        case ("signature", "input_arg", _) if came_or_went:
            return _Edit.STRUCTURE
        case ("signature", "input_arg", _, "handle_data", *_):
            return _Edit.VARIABLES
        case ("signature", "input_arg" | "output_arg", *_):
            return _Edit.SIGNATURES
        case ("ret", _) if came_or_went:
            return _Edit.NAMES | _Edit.SIGNATURES
    return _Edit.NONE


def _of_bookkeeping(each: Placed) -> _Edit:
    came_or_went = each.change.op in ("add", "remove")
    if each.part == KERAS:
        is_place = len(each.steps) == 3 or each.steps[-1] in ("node_id", "node_path")
        return _Edit.LAYOUT if is_place else _Edit.NONE
    if each.part == "saver_def":
        return _Edit.NONE if came_or_went else _Edit.STRUCTURE
    if "stripped_op_list" in each.steps and came_or_went:
        return _Edit.STRUCTURE
    if each.part != "object_graph_def":
        return _Edit.NONE
    if {"canonicalized_input_signature", "output_signature"} & {*each.steps}:
        if "tensor_spec_value" in each.steps:
            return _Edit.SIGNATURES | _Edit.VARIABLES
        return _Edit.SIGNATURES if came_or_went else _Edit.NONE  # A Python argument's value.
    return _Edit.STRUCTURE if came_or_went else _Edit.NONE
