"""Where in a model a change is: in which function and node, and what those are for."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from descodec.diffing.changes import Change
from descodec.families.tensorflow.comparing.alignment import GraphPairing
from descodec.families.tensorflow.comparing.keras_metadata import Setting
from descodec.families.tensorflow.graphs import called_by, node_lists, saver_nodes
from descodec.families.tensorflow.object_graphs import (
    object_graph_constant,
)
from descodec.path import Key, Keyed, Name, Step


class Placed:
    """A change, with its path taken apart. Each step is a plain name or key."""

    def __init__(self, change: Change, setting: Setting | None = None) -> None:
        self.setting = setting  # That of Keras's which it changes, if any.
        self.change = change
        self.steps = steps = tuple(map(_plain, change.path.steps))
        self.function: str | None = None  # That it is in.
        self.node: str | None = None
        self.rest = steps  # The steps below that node, or else below that function.
        for at, step in enumerate(change.path.steps[1:], 1):
            if isinstance(step, Keyed) and steps[at - 1] == "function":
                self.function, self.rest = steps[at], steps[at + 1 :]
            elif isinstance(step, Keyed) and steps[at - 1] in ("node", "node_def"):
                self.node, self.rest = steps[at], steps[at + 1 :]
        self.is_in_graph = self.function is not None or self.node is not None
        # The field or the part of a model that its path starts with, below any meta graph.
        self.part = next(iter(steps[2:] if steps[:1] == ("meta_graphs",) else steps), None)
        # Whether it is one of the objects that a function takes as its last arguments.
        self.is_capture = steps[-2:-1] == ("bound_inputs",)
        # The trace whose Python arguments or results it changes, and the steps below that.
        self.trace: str | None = None
        if steps[3:4] == ("concrete_functions",) and steps[5:] and not self.is_capture:
            self.trace, self.rest = steps[4], steps[5:]


def _plain(step: Step) -> Any:
    match step:
        case Name(name=value) | Key(value=value) | Keyed(fields=((_, value), *_)):
            return value
    return step


class Graphs:
    """What it takes to judge changes, from both sides' graphs once they share their names."""

    def __init__(self, pairings: Sequence[GraphPairing]) -> None:
        self._graphs = [graph for each in pairings for graph in each.sides]
        metas = [graph.meta for graph in self._graphs if graph.has_objects]
        # TensorFlow 2 keeps a model in functions. Of the other nodes, only constants are its own.
        self.scaffolding = {n.name for m in metas for n in m.graph_def.node if n.op != "Const"}
        savers = [node for meta in metas for node in saver_nodes(meta)]
        self.saver_functions = {name for node in savers for name in called_by(node)}
        self.saver_nodes = {n.name for n in [*savers, *map(object_graph_constant, metas)] if n}
        self.public: dict[str, list[str]] = {}
        for each in pairings:
            self.public |= each.objects.public if each.objects else {}
        self.public_traces = {name for traces in self.public.values() for name in traces}

    @cached_property
    def ops(self) -> dict[str | None, dict[str | None, str]]:
        """The op of each node, by its function or, in the graph itself, by None."""
        ops: dict[str | None, dict[str | None, str]] = defaultdict(dict)
        for graph in self._graphs:
            for function, nodes in node_lists(graph.proto):
                ops[function].update((node.name, node.op) for node in nodes)
        return ops

    def op(self, each: Placed) -> str | None:
        return self.ops[each.function].get(each.node)
