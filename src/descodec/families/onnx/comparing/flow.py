"""A graph or a function, with its subgraphs, as one set of vertices and the values between them."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from descodec.errors import Error
from descodec.families.onnx.model import Body, GraphTensor, op_name, unused
from descodec.families.pairing import Vertex
from descodec.families.renaming import rename_at

# Where the names of values are.
_IN_NODES = ("node.input", "node.output", "node.device_configurations.sharding_spec.tensor_name")
_IN_FUNCTION = (*_IN_NODES, "value_info.name", "input", "output")
_IN_GRAPH = (
    *_IN_NODES,
    *("value_info.name", "input.name", "output.name"),
    *("initializer.name", "sparse_initializer.values.name"),
    "quantization_annotation.tensor_name",
    "quantization_annotation.quant_parameter_tensor_names.value",
)


@dataclass(slots=True)
class Value:
    name: str  # That `Flow.rename` gives it. It never hides a value of an enclosing graph.
    vertex: int
    port: int = 0


class Flow:
    """Callers know the inputs and outputs of a graph by name, and those of a function by place."""

    def __init__(self, root: Body) -> None:
        self.root = root
        self.vertices: list[Vertex] = []
        self.nodes: dict[Body, range] = {}  # The vertex of each node.
        self.values: dict[Body, dict[str, Value]] = {}  # By their names as written.
        self.ends: dict[Hashable, int] = {}  # The vertices that callers know.
        self.undefined: set[str] = set()
        self._define(root, "")
        self._connect(root)
        for place, name in enumerate(root.inputs):
            if value := self.values[root].get(name):
                self.ends["input", place if root.is_function else name] = value.vertex
        for place, name in enumerate(root.outputs):
            key = "output", place if root.is_function else name
            self.ends[key] = self._add(Vertex("", "output", key, {}))
            self._feed(self.ends[key], 0, root, name)

    def rename(self) -> None:
        """Writes the name of each value wherever it is mentioned."""
        if any(v.name != written for each in self.values.values() for written, v in each.items()):
            for body in self.values:
                self._rename_in(body)

    def _rename_in(self, body: Body) -> None:
        def rename(name: str) -> str:
            return value.name if (value := self._find(body, name)) else name

        rename_at(body.proto, rename, *(_IN_FUNCTION if body.is_function else _IN_GRAPH))

    def _find(self, body: Body | None, name: str) -> Value | None:
        return (self.values[body].get(name) or self._find(body.parent, name)) if body else None

    def _add(self, vertex: Vertex) -> int:
        self.vertices.append(vertex)
        return len(self.vertices) - 1

    def _define(self, body: Body, nesting: str) -> None:
        """`nesting` goes before each op, so that vertices pair only with those that nest alike."""
        values = self.values[body] = {}
        for held in body.tensors:
            if held.slot is None:
                vertex = self._add(_tensor(held, held.value, nesting))
                values.setdefault(held.value, Value(held.value, vertex))
        by_name = body is self.root and not body.is_function
        for place, name in enumerate(body.inputs):
            if name not in values:
                vertex = self._add(Vertex("", f"{nesting}input", name if by_name else place, {}))
                values[name] = Value(name, vertex)
        constants = {held.slot.node: held for held in body.tensors if held.slot and held.value}
        self.nodes[body] = range(len(self.vertices), len(self.vertices) + len(body.nodes))
        for index, node in enumerate(body.nodes):
            if index in constants:
                vertex = self._add(_tensor(constants[index], node.name, nesting))
            else:
                vertex = self._add(_node(node, nesting))
            for port, name in enumerate(node.output):
                values.setdefault(name, Value(name, vertex, port))
        values.pop("", None)  # An optional one that is left out.
        for name, value in values.items():
            if self._find(body.parent, name):
                value.name = unused(f"{name}#{nesting.count('/') + 1}", values)
        for subgraph in body.subgraphs:
            self._define(subgraph, f"{nesting}{subgraph.slot and subgraph.slot.attribute}/")

    def _connect(self, body: Body) -> None:
        for vertex, node in zip(self.nodes[body], body.nodes, strict=True):
            for place, name in enumerate(node.input):
                self._feed(vertex, place, body, name)
        for subgraph in body.subgraphs:
            self._connect(subgraph)
            if subgraph.slot and subgraph.slot.node >= 0:
                owner, where = self.nodes[body][subgraph.slot.node], subgraph.slot[1:]
                for side, names in [("in", subgraph.inputs), ("out", subgraph.outputs)]:
                    for place, name in enumerate(names):
                        self._feed(owner, (where, side, place), subgraph, name)

    def _feed(self, vertex: int, slot: Hashable, body: Body, name: str) -> None:
        if not name:
            return
        value = self._find(body, name)
        if value is None:
            self.undefined.add(name)
            source = self._add(Vertex(str(name), "undefined", name, {}))
            value = self.values[self.root][name] = Value(name, source)
        self.vertices[vertex].inputs[slot, value.port] = value.vertex


def _tensor(held: GraphTensor, name: str, nesting: str) -> Vertex:
    """An initializer and a Constant are two ways to store the same thing."""
    try:
        head = held.stored.head()
    except Error:  # It comes up again if the tensor is to be compared.
        head = b""
    op = nesting + held.stored.element.dtype.name
    return Vertex(str(name), op, (held.stored.shape, head), {}, held.slot is None)


def _node(node: Any, nesting: str) -> Vertex:
    """Subgraphs are left out of its label: they count by what they feed it."""
    plain = [each for each in node.attribute if not (each.HasField("g") or each.graphs)]
    label = frozenset([each.SerializeToString() for each in plain]) if plain else None
    return Vertex(str(node.name), nesting + op_name(node), label, {})
