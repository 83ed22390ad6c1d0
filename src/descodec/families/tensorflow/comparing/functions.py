"""Pairing the functions of two graphs, whose names hold numbers that differ at each saving."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

from descodec.diffing.pairing.traits import pair_by, pair_unique
from descodec.families.renaming import rename_at
from descodec.families.tensorflow.comparing.bodies import Body, functions_of, pair_nodes
from descodec.families.tensorflow.comparing.generated import Renaming, by_age, stem, text_of
from descodec.families.tensorflow.comparing.objects import ObjectPairing
from descodec.families.tensorflow.graphs import Graph, calls_in

# Where the names of functions are, besides ops and calls.
_NAMING_ATTRS = ("forward_function_name", "backward_function_name")
_IN_LIBRARY = (
    *("function.signature.name", "gradient.function_name", "gradient.gradient_func"),
    "registered_gradients.gradient_func",
)
_IN_META_GRAPH = (
    "object_graph_def.nodes.bare_concrete_function.concrete_function_name",
    "object_graph_def.nodes.captured_tensor.concrete_function",
    "object_graph_def.nodes.function.concrete_functions",
    "object_graph_def.concrete_functions",
    "meta_info_def.function_aliases",
)


class FunctionPairing:
    """Pairs by content where that is unique, then by who calls them, and last by their age.

    `calls` are the functions that the same node outside the library names in A and in B.
    """

    def __init__(
        self, a: Any, b: Any, calls: Iterable[tuple[str, str]], objects: ObjectPairing | None
    ) -> None:
        self.old, self.new = functions_of(a), functions_of(b)
        self.names = Renaming()
        self.nodes: dict[str, Renaming] = {}  # Of each paired function, by its name in B.
        self._objects = objects
        self._shared_stems = set(map(stem, self.old)) & set(map(stem, self.new))
        self._calls = deque([*(objects.traces() if objects else ()), *calls])
        for old, new in pair_unique(self.old.values(), self.new.values(), _content):
            self._pair(old, new)
        self._follow_calls()
        self._pair_by_age(_content, uneven=False)
        self._pair_by_age(lambda each: stem(each.name), uneven=True)

    def _pair_by_age(self, trait: Callable[[Body], Hashable], uneven: bool) -> None:
        """The youngest come first, since a function is younger than those that it calls."""
        olds = [self.old[x] for x in sorted(self.old, key=by_age) if x not in self.names.taken]
        news = [self.new[y] for y in sorted(self.new, key=by_age) if y not in self.names]
        pairs = pair_by(olds, news, trait, uneven=uneven)
        for old, new in sorted(pairs, key=lambda pair: by_age(pair[0].name)[-1:], reverse=True):
            self._pair(old, new)
            self._follow_calls()

    def _follow_calls(self) -> None:
        while self._calls:
            old, new = self._calls.popleft()
            a, b = self.old.get(old), self.new.get(new)
            if a and b and (stem(old) == stem(new) or self._is_renamed(a, b)):
                self._pair(a, b)

    def _is_renamed(self, a: Body, b: Body) -> bool:
        if {stem(a.name), stem(b.name)} & self._shared_stems:
            return False
        return [each.op for each in a.vertices] == [each.op for each in b.vertices]

    def _pair(self, a: Body, b: Body) -> None:
        if not self.names.pair(a.name, b.name):
            return
        known = []
        if self._objects and len(a.arguments) != len(b.arguments):
            # Where arguments came or went, those for the same variable show which layer is which.
            known = self._objects.captured_alike(a.function.signature, b.function.signature)
        self.nodes[b.name] = pair_nodes(a, b, known)
        self._calls += paired_calls(a, b, self.nodes[b.name])
        ours, theirs = a.function.attr, b.function.attr
        for key in _NAMING_ATTRS:
            if key in ours and key in theirs:
                self._calls.append((text_of(ours[key].s), text_of(theirs[key].s)))


def _content(function: Body) -> Hashable:
    return stem(function.name), function.content


def paired_calls(a: Body, b: Body, rename: Renaming) -> Iterator[tuple[str, str]]:
    """The functions that paired nodes name in the same attr."""
    olds = {node.name: node for node in a.nodes} if b.callers else {}
    for new in b.callers:
        if (old := olds.get(rename(new.name))) is not None:
            yield old.op, new.op
            for key in sorted(new.attr.keys() & old.attr.keys()):
                for x, y in zip(calls_in(old.attr[key]), calls_in(new.attr[key]), strict=False):
                    yield x.name, y.name


def rename_functions(graph: Graph, callers: list[Any], rename: Renaming) -> None:
    """Renames each function and each mention of one, in a graph and its meta graph, if any."""
    if not rename.changed():
        return
    for node in callers:
        rename_at(node, rename, "op")
    for holder in [*callers, *graph.proto.library.function]:
        for key, value in holder.attr.items():
            for call in calls_in(value):
                rename_at(call, rename, "name")
            if key in _NAMING_ATTRS:
                rename_at(value, rename.in_attr, "s")
    rename_at(graph.proto.library, rename, *_IN_LIBRARY)
    if graph.meta:
        rename_at(graph.meta, rename, *_IN_META_GRAPH)
