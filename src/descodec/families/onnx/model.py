"""A model in memory: its graphs and functions, and the tensors in them, which stay unread."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from descodec.errors import DecodeError
from descodec.families.family import Opened, message_of
from descodec.families.onnx import MODEL, TENSOR
from descodec.families.onnx.storage import Storage, is_model_file, mapped
from descodec.families.onnx.tensors import Dense, Sparse, TensorData
from descodec.files.locations import blame
from descodec.path import Key, Keyed, Name, Path, Step, keyed
from descodec.reflect import runtime
from descodec.schema import bundled
from descodec.tensors.tensor import Tensor

# The attributes that give a Constant plain values: the attribute's field, data_type, the tensor's.
_PLAIN_VALUES = {
    "value_float": ("f", 1, "float_data"),
    "value_floats": ("floats", 1, "float_data"),
    "value_int": ("i", 7, "int64_data"),
    "value_ints": ("ints", 7, "int64_data"),
    "value_string": ("s", 8, "string_data"),
    "value_strings": ("strings", 8, "string_data"),
}
_NESTING = {"t", "tensors", "sparse_tensor", "sparse_tensors", "g", "graphs"}

# The way from a model's message to a part: each field, with an index if that is a list.
Route = tuple[tuple[str, int | None], ...]


class Slot(NamedTuple):
    """Where in its attributes a node has a tensor or a graph."""

    node: int  # -1 for the default of a function's attribute.
    attribute: str
    field: str
    position: int | None  # If the field is a list.

    @property
    def path(self) -> Path:
        path = Path((keyed(name=self.attribute), Name(self.field)))
        return path if self.position is None else path / Key(self.position)

    def in_node(self, partners: Mapping[int, int]) -> "Slot | None":
        """The same slot in the node's partner, if it has one."""
        if self.node < 0:
            return self
        return self._replace(node=partners[self.node]) if self.node in partners else None


class GraphTensor(NamedTuple):
    """One of a model's tensors."""

    name: str  # Unique in the model.
    stored: TensorData
    value: str  # What its graph calls it: it is an initializer or a Constant's output. Or "".
    slot: Slot | None  # None for an initializer.
    route: Route

    @property
    def is_plain(self) -> bool:
        """Whether it is a Constant's numbers or strings, which no TensorProto holds."""
        return self.slot is not None and self.slot.field not in _NESTING

    @property
    def tensor(self) -> Tensor:
        return self.stored.tensor(self.name)


class Body:
    """A graph or a function."""

    def __init__(self, proto: Any, route: Route, parent: "Body | None", slot: Slot | None) -> None:
        self.proto = proto
        self.route = route
        self.parent = parent
        self.slot = slot  # In its parent.
        self.is_function = proto.DESCRIPTOR.name == "FunctionProto"
        self.nodes: list[Any] = list(proto.node)
        self.subgraphs: list[Body] = []
        self.tensors: list[GraphTensor] = []

    @property
    def path(self) -> Path:
        if self.parent and self.slot:
            return self.parent.slot_path(self.slot)
        if self.is_function:
            return _function_path(self.proto)
        path = Path()
        for field, index in self.route:
            path = path / Name(field) if index is None else path / Name(field) / Key(index)
        return path

    @property
    def inputs(self) -> list[str]:
        return [each if self.is_function else each.name for each in self.proto.input]

    @property
    def outputs(self) -> list[str]:
        return [each if self.is_function else each.name for each in self.proto.output]

    @property
    def initializers(self) -> list[str]:
        return [held.value for held in self.tensors if held.slot is None]

    def node_path(self, index: int) -> Path:
        return self.path / Name("node") / self.node_step(index)

    def slot_path(self, slot: Slot) -> Path:
        if slot.node < 0:
            return self.path / Name("attribute_proto") / slot.path
        return self.node_path(slot.node) / Name("attribute") / slot.path

    def node_step(self, index: int) -> Step:
        """A node goes by its name if that is its own, and otherwise by its op and its output."""
        node = self.nodes[index]
        if self.has_own_name(index):
            return keyed(name=node.name)
        for port, output in enumerate(node.output):
            if output:
                first = Path((Name("output"), Key(port)))
                return Keyed((*keyed(op_type=node.op_type).fields, (first, output)))
        return Key(index)

    def has_own_name(self, index: int) -> bool:
        name = self.nodes[index].name
        return bool(name) and self._name_counts[name] == 1

    @cached_property
    def _name_counts(self) -> Counter[str]:
        return Counter([node.name for node in self.nodes])

    def with_subgraphs(self) -> Iterator["Body"]:
        yield self
        for subgraph in self.subgraphs:
            yield from subgraph.with_subgraphs()


class Model:
    def __init__(self, proto: Any, storage: Storage, name: str) -> None:
        self.proto = proto
        self.name = name  # For messages.
        self._storage = storage
        self._tensor_names: set[str] = set()
        self.graph = self._body(proto.graph, (("graph", None),))
        self.functions = [
            self._body(each, (("functions", at),)) for at, each in enumerate(proto.functions)
        ]
        self.training = [
            self._body(getattr(info, field), (("training_info", at), (field, None)))
            for at, info in enumerate(proto.training_info)
            for field in ("initialization", "algorithm")
            if info.HasField(field)
        ]
        self.roots = [self.graph, *self.functions, *self.training]
        self.bodies = [body for root in self.roots for body in root.with_subgraphs()]
        self.tensors = [held for body in self.bodies for held in body.tensors]
        self.weights = [held for held in self.tensors if held.slot is None]

    @property
    def external_files(self) -> list[str]:
        """The locations of its external data, as it spells them."""
        parts = (part for held in self.tensors for part in held.stored.parts if part.is_external)
        entries = (entry for part in parts for entry in part.proto.external_data)
        return sorted({str(entry.value) for entry in entries if entry.key == "location"})

    def opsets(self, body: Body) -> dict[str, int]:
        """The version of each domain that a body's nodes may use."""
        while body.parent:
            body = body.parent
        imports = (body.proto if body.is_function else self.proto).opset_import
        if not imports and self.proto.ir_version < 3:
            return {"": 1}
        return {domain_of(each): each.version for each in imports}

    def _body(
        self, proto: Any, route: Route, parent: Body | None = None, slot: Slot | None = None
    ) -> Body:
        body = Body(proto, route, parent, slot)
        if body.is_function:
            for at, attribute in enumerate(proto.attribute_proto):
                self._look_into(body, -1, attribute, (*route, ("attribute_proto", at)))
        else:
            for at, dense in enumerate(proto.initializer):
                way = (*route, ("initializer", at))
                self._hold(body, Dense(dense, self._storage), dense.name, None, way)
            for at, sparse in enumerate(proto.sparse_initializer):
                way = (*route, ("sparse_initializer", at))
                self._hold(body, Sparse(sparse, self._storage), sparse.values.name, None, way)
        for index, node in enumerate(body.nodes):
            for at, attribute in enumerate(node.attribute):
                self._look_into(
                    body, index, attribute, (*route, ("node", index), ("attribute", at))
                )
        return body

    def _look_into(self, body: Body, index: int, attribute: Any, route: Route) -> None:
        value = _constant_output(body.nodes[index]) if index >= 0 else ""
        if value and attribute.name in _PLAIN_VALUES:
            slot = Slot(index, attribute.name, _PLAIN_VALUES[attribute.name][0], None)
            stored = Dense(_plain_tensor(attribute), self._storage)
            self._hold(body, stored, value, slot, (*route, (slot.field, None)))
            return
        for field, content in attribute.ListFields():
            if field.name not in _NESTING:
                continue
            parts = enumerate(content) if field.name.endswith("s") else [(None, content)]
            for position, part in parts:
                slot = Slot(index, attribute.name, field.name, position)
                way = (*route, (field.name, position))
                if field.name.startswith("g"):
                    body.subgraphs.append(self._body(part, way, body, slot))
                else:
                    kind = Sparse if field.name.startswith("sparse") else Dense
                    is_output = attribute.name in ("value", "sparse_value") and position is None
                    output = value if is_output else ""
                    self._hold(body, kind(part, self._storage), output, slot, way)

    def _hold(
        self, body: Body, stored: TensorData, value: str, slot: Slot | None, route: Route
    ) -> None:
        name = value
        if slot and not value:
            owners = body.nodes[slot.node].output if slot.node >= 0 else [body.proto.name]
            name = f"{next(filter(None, owners), '')}/{slot.attribute}"
        name = unused(str(name), self._tensor_names)
        self._tensor_names.add(name)
        body.tensors.append(GraphTensor(name, stored, value, slot, route))


def open_model(source: Opened) -> Model:
    """Reads all but the large weights."""
    path = source.local_path and os.path.abspath(source.local_path)
    with blame(source.name):
        if path and path.endswith(".onnx") and is_model_file(path):
            with mapped(path) as data, suppress(DecodeError):  # Parsing all of it will say where.
                storage = Storage(path)
                return Model(_parse(storage.skeleton(data, 0, len(data))), storage, source.name)
        return model_from(message_of(source), path, source.name)


def model_from(data: bytes, file: str | None, name: str) -> Model:
    storage = Storage(file)
    try:
        return Model(_parse(storage.skeleton(data, 0, len(data))), storage, name)
    except DecodeError:  # Its offset would not be the file's.
        return Model(_parse(data), storage, name)


def _parse(data: bytes) -> Any:
    return runtime.parse(bundled("onnx")[MODEL].plan, data)


def _function_path(function: Any) -> Path:
    overload = {"overload": function.overload} if function.overload else {}
    return Path((Name("functions"), keyed(domain=function.domain, name=function.name, **overload)))


def unused(name: str, *taken: Collection[str]) -> str:
    """`name`, or `name#2` and so on if that is taken."""
    candidate, number = name, 1
    while any(candidate in names for names in taken):
        # Past a few, the count of names leads to a free one without trying each.
        number = number + 1 if number < 9 else max(number + 1, sum(map(len, taken)))
        candidate = f"{name}#{number}"
    return candidate


def domain_of(proto: Any) -> str:
    """The standard domain has two spellings. This gives the empty one."""
    return "" if proto.domain == "ai.onnx" else str(proto.domain)


def op_name(node: Any) -> str:
    domain = domain_of(node)
    return f"{domain}.{node.op_type}" if domain else str(node.op_type)


def _constant_output(node: Any) -> str:
    if node.op_type != "Constant" or domain_of(node) or node.input or len(node.output) != 1:
        return ""
    is_plain = len(node.attribute) == 1 and not node.attribute[0].ref_attr_name
    return node.output[0] if is_plain else ""


def _plain_tensor(attribute: Any) -> Any:
    source, data_type, target = _PLAIN_VALUES[attribute.name]
    values = getattr(attribute, source)
    is_list = attribute.name.endswith("s")
    fields = {"dims": [len(values)], target: values} if is_list else {target: [values]}
    tensor_class: Any = bundled("onnx")[TENSOR].message_class
    return tensor_class(data_type=data_type, **fields)
