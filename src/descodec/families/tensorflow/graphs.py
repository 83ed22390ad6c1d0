"""What graphs hold: their nodes, what those refer to, and their assets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from descodec.families.tensorflow.bundled import parse
from descodec.path import Key, Keyed, Name, Path, Step, keyed

_FUNCTION_NAME = Path.parse("signature.name")
FUNCTIONS = Path.parse("library.function")

CALLS = ("PartitionedCall", "StatefulPartitionedCall")


def function_path(name: str) -> Path:
    """From its GraphDef."""
    return FUNCTIONS / Keyed(((_FUNCTION_NAME, name),))


class Graph(NamedTuple):
    path: Path
    proto: Any  # A GraphDef.
    meta: Any = None  # Its MetaGraphDef, if it is in one.

    @property
    def has_objects(self) -> bool:
        """Whether it is a model of TensorFlow 2."""
        return bool(self.meta and self.meta.HasField("object_graph_def"))


def graphs_in(message: Any, *steps: Step) -> Iterator[Graph]:
    """Each graph of a message, to which `steps` lead."""
    match message.DESCRIPTOR.name:
        case "GraphDef":
            yield Graph(Path(steps), message)
        case "MetaGraphDef":
            yield Graph(Path((*steps, Name("graph_def"))), message.graph_def, message)
        case "SavedModel" | "RunMetadata" | "FunctionGraphs":
            for field in ("meta_graphs", "partition_graphs", "function_graphs"):
                for number, inner in enumerate(getattr(message, field, ())):
                    yield from graphs_in(inner, *steps, Name(field), Key(number))
            for field in ("pre_optimization_graph", "post_optimization_graph"):
                if hasattr(message, field):
                    yield Graph(Path((*steps, Name(field))), getattr(message, field))


def node_lists(graph: Any) -> Iterator[tuple[str | None, Any]]:
    """Yields the nodes of a GraphDef, and those of each of its functions with its name."""
    yield None, graph.node
    for function in graph.library.function:
        yield function.signature.name, function.node_def


def all_nodes(graph: Any) -> Iterator[Any]:
    return (node for _, nodes in node_lists(graph) for node in nodes)


def source_of(reference: str) -> str:
    """The node or argument that an input names, as in `^a`, `a:1` or `a:output:0`."""
    return reference.removeprefix("^").partition(":")[0]


def in_dataflow_order(nodes: list[Any]) -> list[Any]:
    """Each node after those that feed it. Those that are in a cycle, or behind one, are left out.

    A loop of TensorFlow 1 is no such cycle: its Merge does not wait for its NextIteration.
    """
    ops = {node.name: node.op for node in nodes}
    consumers: defaultdict[str, list[Any]] = defaultdict(list)
    waiting = {}
    for node in nodes:
        names = {name for name in map(source_of, node.input) if name in ops}
        if node.op.endswith("Merge"):
            names = {name for name in names if not ops[name].endswith("NextIteration")}
        waiting[node.name] = len(names)
        for name in names:
            consumers[name].append(node)
    order = [node for node in nodes if not waiting[node.name]]
    for node in order:
        for consumer in consumers[node.name]:
            waiting[consumer.name] -= 1
            if not waiting[consumer.name]:
                order.append(consumer)
    return order


def calls_in(value: Any) -> list[Any]:
    """The NameAttrLists in an AttrValue, each of which names a function."""
    kind = value.WhichOneof("value")
    if kind != "func" and kind != "list":
        return []
    calls = [value.func] if kind == "func" else list(value.list.func)
    bound = [call.attr[key] for call in calls for key in sorted(call.attr)]
    return calls + [inner for each in bound for inner in calls_in(each)]


def declared_assets(meta: Any) -> list[str]:
    """Returns the files in `assets` that a MetaGraphDef needs."""
    return sorted({asset.filename for asset in _assets(meta)})


def asset_tensors(meta: Any) -> dict[str, str]:
    """For each tensor that a loader feeds with the path of an asset, that asset's file."""
    return {asset.tensor_info.name: asset.filename for asset in _assets(meta)}


def _assets(meta: Any) -> list[Any]:
    assets = list(meta.asset_file_def)
    if "saved_model_assets" in meta.collection_def:
        packed = meta.collection_def["saved_model_assets"].any_list.value
        assets += [parse("AssetFileDef", item.value) for item in packed]
    return assets


def called_by(node: Any) -> list[str]:
    """The functions that a node's attrs name. An attr that is optional can have an empty name."""
    return [call.name for value in node.attr.values() for call in calls_in(value) if call.name]


def tensor_names(info: Any) -> Iterator[tuple[Any, str]]:
    """Each message and field in which a TensorInfo names a tensor of the graph."""
    if info.name:
        yield info, "name"
    for field in ("indices_tensor_name", "values_tensor_name", "dense_shape_tensor_name"):
        if getattr(info.coo_sparse, field):
            yield info.coo_sparse, field
    for component in info.composite_tensor.components:
        yield from tensor_names(component)


def saver_nodes(meta: Any) -> list[Any]:
    """The nodes that a meta graph runs to save its variables and to restore them."""
    names = {source_of(meta.saver_def.save_tensor_name), source_of(meta.saver_def.restore_op_name)}
    return [node for node in meta.graph_def.node if node.name in names]


def constants_of(nodes: Any) -> Iterator[tuple[str, Any]]:
    """Yields the name and the TensorProto of each Const node."""
    for node in nodes:
        if node.op == "Const" and "value" in node.attr:
            yield node.name, node.attr["value"].tensor


def float_attrs(message: Any) -> Iterator[tuple[Path, Sequence[float]]]:
    """Each attr that is a float or a list of them, in all of a message's graphs."""
    for start, graph, _ in graphs_in(message):
        for function, nodes in node_lists(graph):
            for node in nodes:
                for key, value in node.attr.items():
                    if floats := [value.f] if value.HasField("f") else value.list.f:
                        yield (
                            start / node_path(function, node.name) / Name("attr") / Key(key),
                            floats,
                        )


def node_path(function: str | None, name: str) -> Path:
    """From its GraphDef."""
    nodes = Path.parse("node") if function is None else function_path(function) / Name("node_def")
    return nodes / keyed(name=name)


def constant_path(function: str | None, name: str) -> Path:
    return node_path(function, name) / Path.parse('attr["value"].tensor')
