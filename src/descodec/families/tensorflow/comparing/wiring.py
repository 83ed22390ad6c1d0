"""What feeds each op once all calls are seen through, and where that differs between two models.

TensorFlow 2 wraps a model in layers of plumbing: a signature names a port of a call, whose function
returns an Identity of another call, which is passed variables as its last arguments. One new output
or variable renumbers much of that, so a report marks such changes as derived. This module is what
makes that safe. It follows each wire through the plumbing to its *source*:

    outputs["ctr"] → StatefulPartitionedCall:1 → ret["identity_1"] → Identity_1 → net/ctr/Sigmoid

If a wire that both models have leads to another source in B, that is an edit, whichever changes to
the plumbing brought it about. The two models must go by the same names already.
"""

from collections.abc import Container, Iterator, Mapping
from typing import Any, NamedTuple

from descodec.diffing.changes import Change
from descodec.errors import LimitError
from descodec.families.tensorflow.bundled import VARIABLE_SUFFIX
from descodec.families.tensorflow.graphs import CALLS, Graph, node_path, saver_nodes, source_of
from descodec.families.tensorflow.object_graphs import OBJECTS
from descodec.path import Key, Name, Path

_PASSES_ON = ("Identity", "ReadVariableOp")
_MOST_STEPS = 5_000_000  # Functions that each call the next twice have more frames than time.

NodeId = tuple[str | None, str]  # A node's function, if it is in one, and its name.


class Source(NamedTuple):
    """Where a wire starts: at an op's output, a variable, or an argument of the outermost call."""

    name: str  # For people.
    calls: tuple[str, ...] = ()  # The calls by which its function was entered.


class Wire(NamedTuple):
    path: Path  # Of its end.
    source: Source
    through: frozenset[NodeId]  # Its end, and each node of plumbing on the way.


class _Frame(NamedTuple):
    """A body, as one call enters it."""

    function: Any  # None for the graph itself.
    calls: tuple[str, ...]
    caller: "tuple[_Frame, Any] | None"  # The frame and the node of the call, if there is one.

    @property
    def name(self) -> str | None:
        return self.function.signature.name if self.function else None


class Wiring:
    """The wires of one model, each under a key that is the same in a model with the same names.

    `objects` names each object by its id, and `keys` by its path in the checkpoint.
    """

    def __init__(self, graph: Graph, objects: Mapping[int, str], keys: Mapping[str, str]) -> None:
        self.outputs: dict[object, Wire] = {}  # Of the signatures.
        self.inputs: dict[object, Wire] = {}  # Of the ops.
        self.restored: dict[object, Wire] = {}  # What the saver gives to each variable.
        self.captured: dict[object, Source] = {}  # The object that each variable is passed as.
        self.objects_read: set[str] = set()  # By any function that a caller can reach.
        self._graph, self._objects, self._keys = graph, objects, keys
        self._functions = {each.signature.name: each for each in graph.proto.library.function}
        self._nodes = {name: _by_name(each.node_def) for name, each in self._functions.items()}
        self._nodes[None] = _by_name(graph.proto.node)
        self._variables: dict[bytes, str] = {}  # The first handle that has each shared name.
        self._steps = 0

        top, savers = _Frame(None, (), None), {node.name for node in saver_nodes(graph.meta)}
        for node in graph.proto.node:
            self._visit(top, node, is_saver=node.name in savers)
            self._note_captures(top, node)
        for name, signature in sorted(graph.meta.signature_def.items()):
            start = Path(graph.path.steps[:-1]) / Name("signature_def") / Key(name)
            for port, info in sorted(signature.outputs.items()):
                path = start / Name("outputs") / Key(port)
                self.outputs[name, port] = self._wire(path, top, info.name, None)
        for name in sorted(graph.meta.object_graph_def.concrete_functions.keys() & self._functions):
            self._visit_trace(_Frame(self._functions[name], (name,), None))

    def _visit_trace(self, frame: _Frame) -> None:
        """A program in Python calls a traced function directly, and gives it what it captures."""
        for node in frame.function.node_def:
            self._visit(frame, node, is_saver=False)
        for reference in frame.function.ret.values():
            self.objects_read.add(self._wire(Path(), frame, reference, None).source.name)

    def _visit(self, frame: _Frame, node: Any, is_saver: bool) -> None:
        if inner := self._enter(frame, node):
            for each in inner.function.node_def:
                self._visit(inner, each, is_saver)
        elif is_saver:
            self._note_restoring(frame, node)
        elif node.op not in _PASSES_ON:
            start = self._graph.path / node_path(frame.name, node.name) / Name("input")
            for slot, reference in enumerate(node.input):
                if not reference.startswith("^"):
                    wire = self._wire(start / Key(slot), frame, reference, (frame.name, node.name))
                    self.inputs[frame.calls, node.name, slot] = wire
                    self.objects_read.add(wire.source.name)

    def _note_restoring(self, frame: _Frame, node: Any) -> None:
        """The saver's nodes are numbered in the order of the keys, so these go by variable."""
        if node.op == "AssignVariableOp" and len(node.input) >= 2:
            path = self._graph.path / node_path(frame.name, node.name)
            variable, value = (self._wire(path, frame, each, None) for each in node.input[:2])
            self.restored[variable.source.name] = value

    def _note_captures(self, top: _Frame, node: Any) -> None:
        """A signature's call passes a variable for each object that its function captures."""
        inner = self._enter(top, node)
        traces = self._graph.meta.object_graph_def.concrete_functions
        if inner is None or inner.name not in traces:
            return
        inputs = [each for each in node.input if not each.startswith("^")]
        captures = traces[inner.name].bound_inputs  # These are the last of the inputs.
        for reference, id in zip(reversed(inputs), reversed(captures), strict=False):
            variable = self._wire(Path(), top, reference, None).source.name
            self.captured[variable] = object_source(self._objects.get(id, "?"))

    def _enter(self, frame: _Frame, node: Any) -> _Frame | None:
        self._step()
        is_call = node.op in CALLS and "f" in node.attr
        function = self._functions.get(node.attr["f"].func.name) if is_call else None
        return _Frame(function, (*frame.calls, node.name), (frame, node)) if function else None

    def _wire(self, path: Path, frame: _Frame, reference: str, end: NodeId | None) -> Wire:
        through = {end} if end else set()
        while True:
            name, *port = reference.split(":")
            index = int(port[-1]) if port and port[-1].isdecimal() else 0
            node = self._nodes[frame.name].get(name)
            if node is None:
                place = _place_of(name, frame.function)
                if frame.caller is None or not 0 <= place < len(frame.caller[1].input):
                    return Wire(path, self._argument(frame, name, place), frozenset(through))
                frame, node = frame.caller
                reference = node.input[place]
            elif (inner := self._enter(frame, node)) and index < len(_results(inner.function)):
                frame, reference = inner, _results(inner.function)[index]
                continue
            elif node.op in _PASSES_ON and node.input:
                reference = node.input[0]
            else:
                return Wire(path, self._output(frame, node, port, index), frozenset(through))
            through.add((frame.name, node.name))
            self._step()

    def _argument(self, frame: _Frame, name: str, place: int) -> Source:
        """What a traced function is given: its last arguments are the objects that it captures."""
        traced = self._graph.meta.object_graph_def.concrete_functions.get(frame.name or "")
        if traced is not None and frame.caller is None and place >= 0:
            from_end = place - len(frame.function.signature.input_arg)
            if -from_end <= len(traced.bound_inputs):
                return object_source(self._objects.get(traced.bound_inputs[from_end], "?"))
        return Source(name, frame.calls)

    def _output(self, frame: _Frame, node: Any, port: list[str], index: int) -> Source:
        if node.op == "VarHandleOp" and "shared_name" in node.attr:  # That is what identifies it.
            shared = node.attr["shared_name"].s or node.name.encode()
            return Source(self._variables.setdefault(shared, node.name))
        if node.op == "RestoreV2" and (key := self._restored_key(frame, node, index)):
            return object_source(self._keys.get(key, key))
        return Source(":".join([node.name, *port]).removesuffix(":0"), frame.calls)

    def _restored_key(self, frame: _Frame, node: Any, index: int) -> str | None:
        names = self._nodes[frame.name].get(source_of(node.input[1])) if node.input[1:] else None
        if names is None or "value" not in names.attr:
            return None
        keys = names.attr["value"].tensor.string_val[index : index + 1]
        return keys[0].decode(errors="replace").removesuffix(VARIABLE_SUFFIX) if keys else None

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise LimitError(f"its calls take over {_MOST_STEPS:,} steps to follow")


def object_source(name: str) -> Source:
    return Source(str(Path((Name(OBJECTS), Key(name)))))


def _by_name(nodes: Any) -> dict[str, Any]:
    return {node.name: node for node in nodes}


def _place_of(argument: str, function: Any) -> int:
    names = [each.name for each in function.signature.input_arg] if function else []
    return names.index(argument) if argument in names else -1


def _results(function: Any) -> list[str]:
    return [function.ret.get(each.name, "") for each in function.signature.output_arg]


def rewirings(a: Wiring, b: Wiring, listed: Container[NodeId]) -> Iterator[Change]:
    """The wires that lead elsewhere in B.

    An op's input is left out if an edit to a node on its way is `listed`, for that says it already.
    """
    for old, new in _differing(a.outputs, b.outputs):
        yield _change(old, new, "comes from")
    for old, new in _differing(a.restored, b.restored):
        yield _change(old, new, "restores")
    for variable, wire in b.restored.items():
        # A has no wire for a variable that is new, so B's own objects say where it belongs.
        expected = b.captured.get(variable, wire.source)
        if variable not in a.restored and expected != wire.source:
            yield _change(wire._replace(source=expected), wire, "restores")
    told = set()
    for old, new in _differing(a.inputs, b.inputs):
        what = old.path.steps[-3:], old.source.name, new.source.name  # The same in each trace.
        if what not in told and not any(node in listed for node in old.through | new.through):
            told.add(what)
            yield _change(old, new, "comes from")


def _differing(a: dict[object, Wire], b: dict[object, Wire]) -> list[tuple[Wire, Wire]]:
    return [(old, b[key]) for key, old in a.items() if key in b and old.source != b[key].source]


def _change(old: Wire, new: Wire, verb: str) -> Change:
    before, after = old.source.name, new.source.name
    if before == after:
        before, after = (" > ".join([*each.source.calls, before]) for each in (old, new))
    return Change(
        "change", old.path, before, after, details={"summary": f"now {verb} {after}, not {before}"}
    )
