"""The diff of two messages that hold graphs. It needs none of the code that reads checkpoints."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from descodec.diffing.changes import Change, every_change
from descodec.diffing.compare import diff_messages
from descodec.diffing.diff import Diff
from descodec.diffing.rules import DiffOptions
from descodec.display.words import counted
from descodec.errors import DecodeError
from descodec.families.tensorflow.bundled import EMBEDDED, schema
from descodec.families.tensorflow.comparing.alignment import GraphPairing, align
from descodec.families.tensorflow.comparing.derived import in_review_order
from descodec.families.tensorflow.comparing.objects import NO_WEIGHTS, IndexEntries, ObjectPairing
from descodec.families.tensorflow.object_graphs import Object, object_catalog
from descodec.path import Name, Path, Qualified
from descodec.query.binding import Parts, Root
from descodec.reflect import runtime
from descodec.reflect.plan import Plan


class GraphComparison:
    """Two messages of a type that `graphs_in` knows. They stay as they are until `align`."""

    def __init__(self, plan: Plan, a: bytes, b: bytes) -> None:
        self._plan = plan
        self._data = [a, b]
        self._messages: list[Any] = []
        self.graphs: list[GraphPairing] = []
        self.objects: list[ObjectPairing] = []

    def align(self, weights: IndexEntries = NO_WEIGHTS, record: bool = False) -> None:
        a, b = self._messages = [schema()[self._plan.name].decode(data) for data in self._data]
        self.graphs = align(a, b, weights, record)
        self.objects = [each.objects for each in self.graphs if each.objects]

    def diff(self, options: DiffOptions) -> Diff:
        renames = (change for each in self.graphs for change in each.renames)
        changes = [change for change in renames if options.scope.at(change.path).counts]
        for objects in self.objects:
            changes += objects.changes(options)
            for graph in objects.graphs:
                graph.ClearField("nodes")
        a, b = map(runtime.serialize, self._messages) if self._messages else self._data
        found = diff_messages(self._plan, a, b, options)
        entries = found.entries
        # Most of a long diff between models of TensorFlow 2 is derived, so each change is built.
        for objects in self.objects:
            start = objects.stored_at.steps
            entries = [
                objects.with_names(each) if each.path.steps[: len(start)] == start else each
                for each in every_change(entries)
            ]
        return Diff([*entries, *changes], found.notes)


def diff_graphs(plan: Plan, a: bytes, b: bytes, options: DiffOptions) -> Diff:
    comparison = GraphComparison(plan, a, b)
    if a != b or options.given:
        comparison.align()
    options.bind(Root(plan, parts=object_starts(comparison.objects)))
    return reviewed(comparison.diff(options), comparison.graphs, comparison.objects, options)


def holder_changes(field: str, a: Any, b: Any, options: DiffOptions) -> list[Change] | None:
    """Compares two messages, such as events, whose `field` holds graphs as bytes, or declines."""
    holder = a.DESCRIPTOR.full_name
    plan = schema()[str(EMBEDDED[f"{holder}.{field}"])].plan
    comparison = GraphComparison(plan, getattr(a, field), getattr(b, field))
    try:
        comparison.align(record=True)
    except DecodeError:
        return None
    if options.given and not any(each.generated.total() for each in comparison.graphs):
        return None  # Rules that choose elements by their content apply only in the usual way.
    plain = options.without_paths()
    rest = [deepcopy(a), deepcopy(b)]
    for message in rest:
        message.ClearField(field)
    old, new = map(runtime.serialize, rest)
    changes = reviewed(comparison.diff(plain), comparison.graphs, [], plain)
    at = Path((Name(field), Qualified(plan.name)))
    return [*diff_messages(schema()[holder].plan, old, new, plain), *changes.under(at)]


def object_starts(pairings: Sequence[ObjectPairing]) -> Parts:
    """What a rule may say of objects: each one's name or its path, and then its fields."""
    objects: dict[str, list[Object]] = defaultdict(list)
    for pairing in pairings:
        objects[pairing.start] += pairing.old + pairing.new
    return {start: object_catalog(each) for start, each in objects.items() if each}


def reviewed(
    found: Diff,
    graphs: Sequence[GraphPairing],
    objects: Sequence[ObjectPairing],
    options: DiffOptions,
) -> Diff:
    """Puts the changes in order, and notes what was paired."""
    notes = []
    if generated := sum((each.generated for each in graphs), Counter[str]()):
        counts = [counted(generated[kind], f"generated {kind} name") for kind in sorted(generated)]
        notes.append(f"Paired {', '.join(counts)}; paths use A's.")
    if names := {new: old for each in objects for new, old in each.renumbered.items()}:
        new, old = next(iter(names.items()))
        variables = counted(len(names), "variable")
        notes.append(f"Paired {variables} with other counters, such as {old} with B's {new}.")
    return Diff(in_review_order(found.entries, graphs, options), notes + found.notes)
