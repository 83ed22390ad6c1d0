"""Pairing the functions of two graphs, whose names hold numbers that differ at each saving."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from descodec.diffing.pairing.traits import pair_by
from descodec.families.pairing import pair_unique
from descodec.families.renaming import rename_at
from descodec.families.tensorflow.comparing.bodies import Body, pair_nodes
from descodec.families.tensorflow.comparing.generated import Renaming, by_age, stem, text_of
from descodec.families.tensorflow.comparing.objects import ObjectPairing
from descodec.families.tensorflow.graphs import calls_in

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

_Named = tuple[str, Body]


class FunctionPairing:
    """Pairs by content where that is unique, then by who calls them, and last by their age.

    `calls` are the functions that the same node outside the library names in A and in B.
    """

    def __init__(
        self, a: Any, b: Any, calls: Iterable[tuple[str, str]], objects: ObjectPairing | None
    ) -> None:
        self.old, self.new = (
            {each.signature.name: Body(each.node_def, each) for each in graph.library.function}
            for graph in (a, b)
        )
        self.names = Renaming()
        self.nodes: dict[str, Renaming] = {}  # Of each paired function, by its name in B.
        self._objects = objects
        self._shared_stems = set(map(stem, self.old)) & set(map(stem, self.new))
        self._calls = deque([*(objects.traces() if objects else ()), *calls])
        for (old, _), (new, _) in pair_unique(self.old.items(), self.new.items(), _content):
            self._pair(old, new)
        self._follow_calls()
        self._pair_youngest_first(pair_by(*self._left_over(), _content))
        self._pair_youngest_first(pair_by(*self._left_over(), lambda f: stem(f[0]), uneven=True))

    def _left_over(self) -> tuple[list[_Named], list[_Named]]:
        olds = sorted((name for name in self.old if name not in self.names.taken), key=by_age)
        news = sorted((name for name in self.new if name not in self.names), key=by_age)
        return [(name, self.old[name]) for name in olds], [(name, self.new[name]) for name in news]

    def _pair_youngest_first(self, pairs: list[tuple[_Named, _Named]]) -> None:
        """A function is younger than those that it calls."""
        pairs.sort(key=lambda pair: by_age(pair[0][0])[-1:], reverse=True)
        for (old, _), (new, _) in pairs:
            self._pair(old, new)
            self._follow_calls()

    def _follow_calls(self) -> None:
        while self._calls:
            old, new = self._calls.popleft()
            is_defined = old in self.old and new in self.new
            if is_defined and (stem(old) == stem(new) or self._is_renamed(old, new)):
                self._pair(old, new)

    def _is_renamed(self, old: str, new: str) -> bool:
        if {stem(old), stem(new)} & self._shared_stems:
            return False
        return [v.op for v in self.old[old].vertices] == [v.op for v in self.new[new].vertices]

    def _pair(self, old: str, new: str) -> None:
        if not self.names.pair(old, new):
            return
        a, b = self.old[old], self.new[new]
        known = []
        if self._objects and len(a.arguments) != len(b.arguments):
            # Where arguments came or went, those for the same variable show which layer is which.
            known = self._objects.captured_alike(a.function.signature, b.function.signature)
        self.nodes[new] = pair_nodes(a, b, known)
        self._calls += paired_calls(a, b, self.nodes[new])
        ours, theirs = a.function.attr, b.function.attr
        for key in _NAMING_ATTRS:
            if key in ours and key in theirs:
                self._calls.append((text_of(ours[key].s), text_of(theirs[key].s)))


def _content(function: _Named) -> Hashable:
    name, body = function
    return stem(name), body.content


def paired_calls(a: Body, b: Body, rename: Renaming) -> Iterator[tuple[str, str]]:
    """The functions that paired nodes name in the same attr."""
    olds = {node.name: node for node in a.nodes} if b.callers else {}
    for new in b.callers:
        if (old := olds.get(rename(new.name))) is not None:
            yield old.op, new.op
            for key in sorted(new.attr.keys() & old.attr.keys()):
                for x, y in zip(calls_in(old.attr[key]), calls_in(new.attr[key]), strict=False):
                    yield x.name, y.name


def rename_functions(graph: Any, meta: Any, callers: list[Any], rename: Renaming) -> None:
    """Renames each function and each mention of one, in a graph and its meta graph, if any."""
    if not rename.changed():
        return
    for node in callers:
        rename_at(node, rename, "op")
    for holder in [*callers, *graph.library.function]:
        for key, value in holder.attr.items():
            for call in calls_in(value):
                rename_at(call, rename, "name")
            if key in _NAMING_ATTRS:
                rename_at(value, rename.in_attr, "s")
    rename_at(graph.library, rename, *_IN_LIBRARY)
    if meta is not None:
        rename_at(meta, rename, *_IN_META_GRAPH)
