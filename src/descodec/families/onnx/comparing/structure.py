"""Comparing all of two aligned models but their tensors, and wording what is found."""

from typing import Any

from descodec.diffing.changes import Change
from descodec.diffing.compare import diff_messages
from descodec.diffing.diff import Diff
from descodec.diffing.rules import DiffOptions
from descodec.display.text import spell
from descodec.display.words import counted, first_few
from descodec.families.onnx.comparing import spellings
from descodec.families.onnx.comparing.alignment import Alignment, BodyPair, set_name
from descodec.families.onnx.comparing.splices import splices
from descodec.families.onnx.model import Body, Model, op_name
from descodec.path import Key, Keyed, Name, Path, Step, keyed
from descodec.query.values import FieldValue
from descodec.reflect import runtime
from descodec.reflect.plan import Plan

_ROOM = 96  # Characters.
_NODE, _VALUE_INFO = Name("node"), Name("value_info")
_NO_OVERLOAD = keyed(overload="").fields[0]


def structure_changes(
    plan: Plan, a: Model, b: Model, alignment: Alignment, options: DiffOptions
) -> Diff:
    """The changes to the signature come first."""
    if alignment.are_alike:
        return Diff()
    spellings.adopt_size_names(alignment.pairs)
    for pair in alignment.pairs:
        spellings.drop_spelled_defaults(a, b, pair)
    wording = _Wording(a, b, alignment)
    found = diff_messages(plan, runtime.serialize(a.proto), runtime.serialize(b.proto), options)
    changes = list(filter(None, map(wording.of, found)))
    changes.sort(key=lambda change: (not _is_in_signature(change.path), _NODE in change.path.steps))
    notes = list(found.notes)
    if alignment.renamed:
        notes.append(f"Paired {counted(alignment.renamed, 'name')} by structure; paths use A's.")
    return Diff(changes, notes)


def _is_in_signature(path: Path) -> bool:
    return path.steps[:1] == (Name("graph"),) and _is_input_or_output(path.steps[1:2])


def _is_input_or_output(steps: tuple[Step, ...]) -> bool:
    return steps in [(Name("input"),), (Name("output"),)]


class _Wording:
    """A diff matches nodes by name, so this lends one to each node that has none of its own."""

    def __init__(self, a: Model, b: Model, alignment: Alignment) -> None:
        self._graph = a.proto.graph
        self._lent: dict[object, tuple[Step, str]] = {}  # The node's own step, and its true name.
        self._constants = {
            alignment.name_of(body, held.value)
            for body in [*a.bodies, *b.bodies]
            for held in body.tensors
            if held.slot
        }
        ours, theirs = (
            {alignment.name_of(body, held.value) for body in side.bodies for held in body.tensors}
            for side in (a, b)
        )
        tensors = ours | theirs
        # An old input and a new one, for each splice.
        self._rewirings: set[tuple[str, str]] = set()
        self._lone_values = ours ^ theirs  # Those whose tensor or node only one side has.
        for pair in alignment.pairs:
            paired_in_a, paired_in_b = set(pair.nodes.values()), set(pair.nodes)
            self._rewirings |= splices(pair.new, paired_in_b, tensors)
            self._rewirings |= {(y, x) for x, y in splices(pair.old, paired_in_a, tensors)}
            self._lone_values |= _outputs(pair.old, paired_in_a) | _outputs(pair.new, paired_in_b)
            self._lend_names(pair)

    def _lend_names(self, pair: BodyPair) -> None:
        old, new, partners = pair
        places = [(old, i) for i in range(len(old.nodes))]
        places += [(new, j) for j in range(len(new.nodes)) if j not in partners]
        lacking = [(b.nodes[at], b.node_step(at)) for b, at in places if not b.has_own_name(at)]
        for node, step in lacking:
            name = f"\0{len(self._lent)}"
            self._lent[name] = step, node.name
            node.name = name
        for j, i in partners.items():
            if (name := old.nodes[i].name) in self._lent:
                new.nodes[j].name = name

    def of(self, change: Change) -> Change | None:
        """None for a Constant that came or went, of which its tensor tells all."""
        path = self._respelled(change.path)
        if _VALUE_INFO in path.steps:
            return self._of_declared_type(change.replace(path=path))
        if path.steps[-2:-1] != (_NODE,) or change.op not in ("add", "remove"):
            return change.replace(path=path, derived=self._is_derived(change))
        found = change.held_new if change.op == "add" else change.held_old
        node = runtime.parse(found.field.message, found.raw)
        if node.name in self._lent:
            set_name(node, self._lent[node.name][1])
        is_bare = {field.name for field, _ in node.ListFields()} <= {"name", "op_type", "output"}
        if node.op_type == "Constant" and is_bare and self._constants & set(node.output):
            return None
        held = FieldValue(found.field, runtime.serialize(node))
        values = (None, held) if change.op == "add" else (held, None)
        details = {"summary": _as_call(node), "like": f"{op_name(node)} nodes"}
        return Change(change.op, path, *values, details=details)

    def _respelled(self, path: Path) -> Path:
        steps = list(path.steps)
        for at, step in enumerate(steps):
            if isinstance(step, Keyed) and step.fields[0][1] in self._lent:
                steps[at] = self._lent[step.fields[0][1]][0]
            elif isinstance(step, Keyed) and step.fields[-1] == _NO_OVERLOAD:
                steps[at] = Keyed(step.fields[:-1])
        match steps:
            case [_, Name(name=side), Key(value=int(index)), _, *_] if _is_in_signature(path):
                steps[2] = keyed(name=getattr(self._graph, side)[index].name)
        return Path(tuple(steps))

    def _of_declared_type(self, change: Change) -> Change:
        """A runtime trusts a `value_info`, so one is an edit unless its value came or went too."""
        last = change.path.steps[-1]
        is_whole = change.path.steps[-2:-1] == (_VALUE_INFO,) and isinstance(last, Keyed)
        if is_whole and isinstance(last, Keyed) and last.fields[0][1] in self._lone_values:
            return change.replace(derived=True)
        words = "declared types of inner values" if is_whole else "parts of declared types"
        return change.replace(details={"like": words})

    def _is_derived(self, change: Change) -> bool:
        """Whether a node's input or output only had to follow a splice."""
        steps = change.path.steps
        if change.op != "change" or steps[-4:-3] != (_NODE,):
            return False
        if steps[-2] == Name("input"):
            return (change.old, change.new) in self._rewirings
        # A graph's output keeps its name, so the node before a splice there takes another.
        return steps[-2] == Name("output") and (change.new, change.old) in self._rewirings


def _as_call(node: Any) -> str:
    """A node's op, and as many of its inputs as fit on a line."""
    inputs = [spell(name) for name in node.input]
    calls = (f"{op_name(node)}({', '.join(first_few(inputs, count))})" for count in (4, 3, 2, 1))
    return next((call for call in calls if len(call) <= _ROOM), op_name(node))


def _outputs(body: Body, paired: set[int]) -> set[str]:
    """Those of the nodes that have no partner."""
    return {name for at, node in enumerate(body.nodes) if at not in paired for name in node.output}
