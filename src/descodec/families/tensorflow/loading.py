"""What would stop TensorFlow from loading a sound graph, or restoring its variables."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from math import prod
from typing import Any

from descodec.display.text import spell
from descodec.errors import Error, Problem
from descodec.families.tensorflow.bundled import OBJECT_GRAPH, VARIABLE_SUFFIX
from descodec.families.tensorflow.dtypes import dtype_name, dtype_of, shape_of, sizes_of, unpacked
from descodec.families.tensorflow.graphs import (
    called_by,
    constant_path,
    constants_of,
    function_path,
    graphs_in,
    node_lists,
    source_of,
    tensor_names,
)
from descodec.families.tensorflow.object_graphs import OBJECTS, objects_of
from descodec.path import Key, Name, Path, keyed
from descodec.tensors.dtypes import Shape, spell_shape
from descodec.tensors.tensor import Tensors, tensor_path

_TRACED = ("__inference_", "__forward_", "__backward_")  # No op's name starts like these.
_VARIABLE_OPS = ("Variable", "VariableV2", "VarHandleOp")

# A tensor's key, its dtype, and the shape of the variable node that takes all of it, if any.
_Restored = tuple[str, str, Shape | None]


def model_problems(message: Any) -> Iterator[Problem]:
    """Checks each graph of a GraphDef, a MetaGraphDef or a SavedModel."""
    for path, graph, meta in graphs_in(message):
        yield from _constant_problems(graph, path)
        yield from _graph_problems(graph, path)
        if meta is not None:
            yield from _meta_graph_problems(meta, Path(path.steps[:-1]))


def _constant_problems(graph: Any, path: Path) -> Iterator[Problem]:
    for function, nodes in node_lists(graph):
        for name, tensor in constants_of(nodes):
            try:
                dtype, count = dtype_of(tensor.dtype), prod(shape_of(tensor.tensor_shape))
                if count and (content := tensor.tensor_content):
                    unpacked(content, dtype, count)
            except Error as error:
                yield Problem(path / constant_path(function, name), error.message, error.offset)


def _graph_problems(graph: Any, path: Path) -> Iterator[Problem]:
    """Finds the references that lead nowhere."""
    functions = {function.signature.name for function in graph.library.function}
    yield from _node_problems(graph.node, (), functions, path / Name("node"))
    for function in graph.library.function:
        place = path / function_path(function.signature.name)
        arguments = [argument.name for argument in function.signature.input_arg]
        yield from _node_problems(function.node_def, arguments, functions, place / Name("node_def"))
        names = {*arguments, *(node.name for node in function.node_def)}
        for field in ("ret", "control_ret"):
            for key, result in sorted(getattr(function, field).items()):
                if source_of(result) not in names:
                    yield _no_node(place / Name(field) / Key(key), result)


def _node_problems(
    nodes: Any, arguments: Collection[str], functions: Collection[str], path: Path
) -> Iterator[Problem]:
    uses = Counter(node.name for node in nodes)
    for name, count in uses.items():
        if count > 1:
            yield Problem(path / keyed(name=name), f"{count:,} nodes have this name")
    names = {*uses, *arguments}
    for node in nodes:
        for slot, reference in enumerate(node.input):
            if source_of(reference) not in names:
                yield _no_node(path / keyed(name=node.name) / Name("input") / Key(slot), reference)
        for name in [node.op] if node.op.startswith(_TRACED) else called_by(node):
            # A gradient may be taken of an op as well.
            if name not in functions and node.op != "SymbolicGradient":
                yield _no_function(path / keyed(name=node.name), name)


def _meta_graph_problems(meta: Any, path: Path) -> Iterator[Problem]:
    names = {node.name for node in meta.graph_def.node}
    for key, signature in sorted(meta.signature_def.items()):
        for side in ("inputs", "outputs"):
            for port, info in sorted(getattr(signature, side).items()):
                place = path / Name("signature_def") / Key(key) / Name(side) / Key(port)
                for holder, field in tensor_names(info):
                    if source_of(name := getattr(holder, field)) not in names:
                        yield _no_node(place, name)
    if (restore := meta.saver_def.restore_op_name) and source_of(restore) not in names:
        yield _no_node(path / Name("saver_def") / Name("restore_op_name"), restore)
    functions = {function.signature.name for function in meta.graph_def.library.function}
    for name in sorted(set(meta.object_graph_def.concrete_functions) - functions):
        yield _no_function(path / Name("object_graph_def") / Name("concrete_functions"), name)
    objects = objects_of(meta.object_graph_def)
    for each in objects:
        place, saved = Path((Name(OBJECTS), Key(each.name))), each.message
        for child in saved.children:
            if not 0 <= child.node_id < len(objects):
                yield Problem(place, f"its child {spell(child.local_name)} leads to no object")
        if saved.HasField("constant") and saved.constant.operation not in names:
            yield _no_node(place, saved.constant.operation)


def _no_node(path: Path, reference: str) -> Problem:
    return Problem(path, f"no node is named {spell(source_of(reference))}")


def _no_function(path: Path, name: str) -> Problem:
    return Problem(path, f"the function {spell(name)} is missing from the library")


def needs_checkpoint(meta: Any) -> bool:
    """Whether a meta graph has variables, or other state such as the rows of a mutable table."""
    return (
        any(node.HasField("variable") for node in meta.object_graph_def.nodes)
        or "variables" in meta.collection_def
        or any(key != OBJECT_GRAPH for key, _, _ in _restored(meta))
    )


def variable_problems(meta: Any, stored: Tensors) -> Iterator[Problem]:
    """Finds the variables that a meta graph restores and that its checkpoint cannot give it."""
    declared = {
        each.path + VARIABLE_SUFFIX: sizes_of(each.message.variable.shape)
        for each in objects_of(meta.object_graph_def)
        if each.message.HasField("variable")
    }
    by_key = {tensor.key: tensor for tensor in stored.tensors.values()}
    for key, dtype, shape in dict.fromkeys(_restored(meta)):
        if (tensor := by_key.get(key)) is None:
            path = tensor_path(key.removesuffix(VARIABLE_SUFFIX))
            yield Problem(path, "the graph restores it, but the variables lack it")
            continue
        if tensor.dtype.name != dtype:
            yield Problem(tensor.path, f"it is {tensor.dtype.name}, but the graph needs {dtype}")
        needed = declared.get(key, shape)
        if needed is not None and not _fits(tensor.shape, needed):
            sizes = f"{spell_shape(tensor.shape)}, but the graph needs {spell_shape(needed)}"
            yield Problem(tensor.path, f"its shape is {sizes}")


def _fits(shape: Shape, needed: Shape) -> bool:
    return len(shape) == len(needed) and all(
        size < 0 or size == stored for stored, size in zip(shape, needed, strict=True)
    )


def _restored(meta: Any) -> Iterator[_Restored]:
    """Each tensor that the saver's restore op asks for."""
    graph = meta.graph_def
    by_name = {node.name: node for node in graph.node}
    needed = _needed_by(source_of(meta.saver_def.restore_op_name), by_name)
    called = {name for node in needed for name in called_by(node)}
    yield from _restored_by(needed)
    for function in graph.library.function:
        if function.signature.name in called:
            yield from _restored_by(function.node_def)


def _restored_by(nodes: Sequence[Any]) -> Iterator[_Restored]:
    strings = {name: tensor.string_val for name, tensor in constants_of(nodes)}
    shapes = dict(_assigned_shapes(nodes))
    for node in nodes:
        if node.op == "RestoreV2" and len(node.input) >= 3:
            keys, slices = (strings.get(source_of(each), ()) for each in node.input[1:3])
            wanted = zip(keys, slices, node.attr["dtypes"].list.type, strict=False)
            for port, (key, part, dtype) in enumerate(wanted):
                shape = None if part else shapes.get(f"{node.name}:{port}")
                yield key.decode(errors="backslashreplace"), dtype_name(dtype), shape


def _assigned_shapes(nodes: Sequence[Any]) -> Iterator[tuple[str, Shape | None]]:
    """Each output that is assigned to a variable's node, with that variable's shape."""
    copies = {node.name: node.input[0] for node in nodes if node.op == "Identity" and node.input}
    variables = {node.name: node for node in nodes if node.op in _VARIABLE_OPS}
    for node in nodes:
        if node.op in ("Assign", "AssignVariableOp") and len(node.input) >= 2:
            variable, value = variables.get(node.input[0]), copies.get(node.input[1], node.input[1])
            if variable is not None and "shape" in variable.attr:
                # Old graphs spell an unknown shape as a scalar's.
                shape = sizes_of(variable.attr["shape"].shape) or None
                yield value if ":" in value else f"{value}:0", shape


def _needed_by(name: str, by_name: dict[str, Any]) -> list[Any]:
    """A node and all that feeds it. Takes them out of `by_name`."""
    nodes = [by_name.pop(name)] if name in by_name else []
    for node in nodes:
        nodes += [by_name.pop(each) for each in map(source_of, node.input) if each in by_name]
    return nodes
