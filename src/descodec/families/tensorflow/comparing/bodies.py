"""The nodes of a function or of a graph: pairing them by structure, and renaming them."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property, partial
from typing import Any

from descodec.diffing.pairing.traits import pair_unique
from descodec.families.pairing import Vertex, pair_vertices
from descodec.families.renaming import rename_at
from descodec.families.tensorflow.comparing.generated import (
    Renaming,
    authored_part,
    stem,
    uncounted,
)
from descodec.families.tensorflow.graphs import calls_in

_ARGUMENT, _RESULT = "_Arg", "_Retval"  # The ops that TensorFlow itself gives them.


class Body:
    """A function's arguments count as its first nodes."""

    def __init__(self, nodes: Iterable[Any], function: Any = None) -> None:
        self.nodes = list(nodes)
        self.function = function
        self.name: str = function.signature.name if function else ""
        self.arguments = list(function.signature.input_arg) if function else []
        self.results = list(function.signature.output_arg) if function else []

    @cached_property
    def names(self) -> list[str]:
        return [each.name for each in self.arguments + self.nodes]

    @cached_property
    def callers(self) -> list[Any]:
        """The nodes that may name a function, as their op or in an attr."""
        return [n for n in self.nodes if "_" in n.op or any(map(calls_in, n.attr.values()))]

    @cached_property
    def vertices(self) -> list[Vertex]:
        """One for each name, and then one for each result."""
        places = {name: place for place, name in enumerate(self.names)}

        def vertex(name: str, op: str, label: Hashable, references: Iterable[str]) -> Vertex:
            inputs: dict[Hashable, int] = {}
            ports = []
            for slot, reference in enumerate(references):
                source, _, port = reference.partition(":")
                if source in places:  # Which a control input is not.
                    inputs[slot] = places[source]
                    ports.append(port)
            return Vertex(name, op, (label, *ports), inputs)

        vertices = [vertex(each.name, _ARGUMENT, each.type, ()) for each in self.arguments]
        for node in self.nodes:
            op = stem(node.op) if "_" in node.op else node.op  # TensorFlow 1 calls a function so.
            vertices.append(vertex(node.name, op, _label(node), node.input))
        for at, result in enumerate(self.results):
            source = self.function.ret.get(result.name, "")
            vertices.append(vertex(f":{at}", _RESULT, None, [source]))
        return vertices

    @cached_property
    def content(self) -> Hashable:
        """Equal for bodies that differ only in their names, and in which twin they call."""
        return hash(tuple([(each.op, each.label, *each.inputs.items()) for each in self.vertices]))

    def adopt_results(self, other: "Body") -> None:
        """A function's results are named after the nodes that give them, counters and all."""
        pairs = ((x.name, y.name) for x, y in zip(other.results, self.results, strict=False))
        renaming = Renaming((old, new) for old, new in pairs if stem(old) == stem(new))
        rename_at(self.function, renaming, "signature.output_arg.name", "ret")

    def rename(self, renaming: Renaming) -> None:
        """Renames the arguments and nodes, and each mention of them."""
        if not renaming.changed():
            return
        for each in self.arguments + self.nodes:
            each.name = renaming(each.name)
        for node in self.nodes:
            node.input[:] = map(renaming.in_reference, list(node.input))
            if "_class" in node.attr:  # Its colocation groups.
                rename_at(node.attr["_class"], partial(renaming.in_attr, prefix=b"loc:@"), "list.s")
        if function := self.function:
            rename_at(function, renaming, "signature.control_output", "control_ret")
            for results in (function.ret, function.control_ret):
                results.update({key: renaming.in_reference(to) for key, to in results.items()})


def functions_of(graph: Any) -> dict[str, Body]:
    return {each.signature.name: Body(each.node_def, each) for each in graph.library.function}


def _label(node: Any) -> Hashable:
    attrs = node.attr
    return tuple([(key, _gist(node, key, attrs[key])) for key in sorted(attrs) if key[:1] != "_"])


def _gist(node: Any, key: str, value: Any) -> Hashable:
    if calls := calls_in(value):
        return tuple([stem(call.name) for call in calls])
    if value.s:
        return authored_part(node.op, key, value.s)
    return hash(value.SerializeToString(deterministic=True))


def pair_nodes(a: Body, b: Body, known: Iterable[tuple[str, str]] = ()) -> Renaming:
    """Pairs the `known` names, then names that an author gave, and then the rest by structure."""
    old, new = ({name: place for place, name in enumerate(body.names)} for body in (a, b))
    if len(old) < len(a.names) or len(new) < len(b.names):
        return Renaming()
    renaming = Renaming((x, y) for x, y in known if x in old and y in new)
    if a.content == b.content and list(map(stem, old)) == list(map(stem, new)):
        renaming.pair_all(zip(old, new, strict=True))
        return renaming
    if len(a.arguments) == len(b.arguments):
        renaming.pair_all(zip(a.names[: len(a.arguments)], new, strict=False))
    for x, y in pair_unique(old, new, uncounted):
        if a.vertices[old[x]].op == b.vertices[new[y]].op:
            renaming.pair(x, y)
    given = {new[y]: old[x] for y, x in renaming.items()}
    if len(a.results) == len(b.results):
        given |= {len(new) + at: len(old) + at for at in range(len(a.results))}
    found = pair_vertices(_marked(a, {i: i for i in given.values()}), _marked(b, given), given)
    for j, i in found.items():
        if i < len(old) and j < len(new):  # Not a result.
            renaming.pair(a.names[i], b.names[j])
    return renaming


def _marked(body: Body, marks: Mapping[int, int]) -> list[Vertex]:
    """Tells apart the arguments that are paired already, and so all that they feed."""
    return [
        vertex._replace(label=marks[at]) if at in marks and vertex.op == _ARGUMENT else vertex
        for at, vertex in enumerate(body.vertices)
    ]
