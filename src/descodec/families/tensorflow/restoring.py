"""Whether a checkpoint has what the saver of a meta graph restores."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from descodec.errors import Problem
from descodec.families.tensorflow.bundled import OBJECT_GRAPH, VARIABLE_SUFFIX
from descodec.families.tensorflow.dtypes import dtype_name, sizes_of
from descodec.families.tensorflow.graphs import called_by, constants_of, source_of
from descodec.families.tensorflow.object_graphs import objects_of
from descodec.tensors.dtypes import spell_shape
from descodec.tensors.tensor import Tensors, tensor_path

_VARIABLE_OPS = ("Variable", "VariableV2", "VarHandleOp")

Sizes = tuple[int, ...] | None


class _Restored(NamedTuple):
    key: str
    dtype: str
    shape: Sizes  # Of the variable node that takes all of it, if there is one.


def needs_checkpoint(meta: Any) -> bool:
    """Whether a meta graph has variables, or other state such as the rows of a mutable table."""
    if any(node.HasField("variable") for node in meta.object_graph_def.nodes):
        return True
    return "variables" in meta.collection_def or any(
        each.key != OBJECT_GRAPH for each in _restored(meta)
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


def _fits(shape: tuple[int, ...], needed: tuple[int, ...]) -> bool:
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
                yield _Restored(key.decode(errors="backslashreplace"), dtype_name(dtype), shape)


def _assigned_shapes(nodes: Sequence[Any]) -> Iterator[tuple[str, Sizes]]:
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
