"""What would stop TensorFlow from loading a sound graph, or restoring its variables."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from math import prod
from typing import Any

from descodec.display.text import spell
from descodec.display.words import counted
from descodec.errors import DecodeError, Error, Problem
from descodec.families.tensorflow.bundled import OBJECT_GRAPH, VARIABLE_SUFFIX
from descodec.families.tensorflow.calling import (
    MAIN_OPS,
    VARIABLE_OPS,
    call_problems,
    nodes_run,
    unfilled_inner_tables,
)
from descodec.families.tensorflow.dtypes import dtype_name, dtype_of, shape_of, sizes_of, unpacked
from descodec.families.tensorflow.graphs import (
    called_by,
    constant_path,
    constants_of,
    function_path,
    graphs_in,
    in_dataflow_order,
    node_lists,
    source_of,
    tensor_names,
)
from descodec.families.tensorflow.node_types import Body, TypedGraph
from descodec.families.tensorflow.object_graphs import objects_of
from descodec.families.tensorflow.object_problems import object_problems
from descodec.families.tensorflow.ops import GRAPH_VERSION, REFERENCE
from descodec.families.tensorflow.shapes import can_be_same
from descodec.path import Key, Name, Path, keyed
from descodec.tensors.dtypes import Shape, spell_shape
from descodec.tensors.tensor import Tensors, tensor_path

_TRACED = ("__inference_", "__forward_", "__backward_")  # No op's name starts like these.
_CALLBACKS = ("PyFunc", "PyFuncStateless", "EagerPyFunc")
_DEVICE = re.compile(r"(/?\w+:[^/]+)?(/(\w+:[^/]+)?)*")
_NODE_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_./>-]*")

# A tensor's key, its dtype, and the shape of the variable node that takes all of it, if any.
_Restored = tuple[str, str, Shape | None]


def model_problems(message: Any, structure_only: bool) -> Iterator[Problem]:
    """Checks each graph of a GraphDef, a MetaGraphDef or a SavedModel."""
    for path, graph, meta in graphs_in(message):
        yield from _constant_problems(graph, path)
        yield from _import_problems(graph, path)
        wiring = list(_graph_problems(graph, path))
        if meta is not None:
            wiring += _meta_graph_problems(meta, Path(path.steps[:-1]))
        yield from wiring
        if meta is not None and not wiring:
            yield from call_problems(meta, Path(path.steps[:-1]))
            yield from unfilled_inner_tables(graph, path)
        if not (wiring or structure_only):  # Dtypes can be followed only where the wiring is sound.
            typed = TypedGraph(graph, path)
            yield from typed.problems()
            if meta is not None:
                yield from _signature_problems(meta, typed.top, Path(path.steps[:-1]))


def _import_problems(graph: Any, path: Path) -> Iterator[Problem]:
    """What TensorFlow refuses in a graph itself, though it lets it pass in a function."""
    versions = graph.versions
    if versions.min_consumer > GRAPH_VERSION or GRAPH_VERSION in versions.bad_consumers:
        cause = f"it does not allow version {GRAPH_VERSION} of TensorFlow's graphs, which is 2.21's"
        yield Problem(path / Name("versions"), cause)
    names = {node.name for node in graph.node}
    for node in graph.node:
        place = path / Name("node") / keyed(name=node.name)
        if not _NODE_NAME.fullmatch(node.name):
            yield Problem(place, "a name has only letters, digits and _ . - / after its first")
        if not _DEVICE.fullmatch(node.device):
            yield Problem(place, f'{spell(node.device)} is no device; write one as "/device:GPU:0"')
        for group in node.attr["_class"].list.s if "_class" in node.attr else ():
            name = group.removeprefix(b"loc:@").decode(errors="replace")
            if group.startswith(b"loc:@") and name not in names:
                yield Problem(place, f"it is colocated with {spell(name)}, which no node is named")


def _signature_problems(meta: Any, graph: Body, path: Path) -> Iterator[Problem]:
    for place, info in _signature_ports(meta, path):
        try:
            dtypes = graph.dtypes_of(info.name) if info.name and info.dtype else None
        except DecodeError as error:
            yield Problem(place, error.message)
            continue
        if dtypes and dtypes[0] and dtypes[0] % REFERENCE != info.dtype % REFERENCE:
            actual, declared = dtype_name(dtypes[0]), dtype_name(info.dtype)
            yield Problem(place, f"it is declared as {declared}, but its tensor is {actual}")
        if info.name and info.HasField("tensor_shape"):
            shapes = sizes_of(info.tensor_shape), graph.shape_of(info.name)
            if not can_be_same(*shapes):
                declared, actual = map(spell_shape, shapes)
                yield Problem(place, f"it is declared as {declared}, but its tensor is {actual}")


def _signature_ports(meta: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """The TensorInfo of each input and output."""
    for key, signature in sorted(meta.signature_def.items()):
        for side in ("inputs", "outputs"):
            for port, info in sorted(getattr(signature, side).items()):
                yield path / Name("signature_def") / Key(key) / Name(side) / Key(port), info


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
        for name, count in Counter(function.control_ret.values()).items():
            if count > 1:
                yield Problem(place / Name("control_ret"), f"it has {spell(name)} twice")
        for name in sorted(set(function.signature.control_output) ^ set(function.control_ret)):
            cause = "a control output must be both in the signature and in control_ret"
            yield Problem(place / Name("control_ret") / Key(name), cause)
        for field in ("ret", "control_ret"):
            for key, result in sorted(getattr(function, field).items()):
                if source_of(result) not in names:
                    yield _no_node(place / Name(field) / Key(key), result)


def _node_problems(
    nodes: Any, arguments: Collection[str], functions: Collection[str], path: Path
) -> Iterator[Problem]:
    uses = Counter([*arguments, *(node.name for node in nodes)])
    for name, count in uses.items():
        if count > 1:
            yield Problem(path / keyed(name=name), f"{count:,} nodes have this name")
    names = set(uses)
    if len(names) == len(arguments) + len(nodes):
        reached = {node.name for node in in_dataflow_order(list(nodes))}
        if stuck := [node.name for node in nodes if node.name not in reached]:
            cause = f"it waits for a cycle of inputs, as {counted(len(stuck), 'node')} in all do"
            yield Problem(path / keyed(name=stuck[0]), cause)
    for node in nodes:
        is_control = [reference.startswith("^") for reference in node.input]
        if is_control != sorted(is_control):
            yield Problem(path / keyed(name=node.name), "its control inputs must come last")
        if not node.op:
            yield Problem(path / keyed(name=node.name), "it has no op")
        if node.op in _CALLBACKS:
            cause = f"{node.op} calls back into Python, which no other process can do"
            yield Problem(path / keyed(name=node.name), cause)
        for slot, reference in enumerate(node.input):
            if source_of(reference) not in names:
                yield _no_node(path / keyed(name=node.name) / Name("input") / Key(slot), reference)
        for name in [node.op] if node.op.startswith(_TRACED) else called_by(node):
            # A gradient may be taken of an op as well.
            if name not in functions and node.op != "SymbolicGradient":
                yield _no_function(path / keyed(name=node.name), name)


def _meta_graph_problems(meta: Any, path: Path) -> Iterator[Problem]:
    names = {node.name for node in meta.graph_def.node}
    for place, info in _signature_ports(meta, path):
        if not info.WhichOneof("encoding"):
            yield Problem(place, "it names no tensor")
        for holder, field in tensor_names(info):
            if source_of(name := getattr(holder, field)) not in names:
                yield _no_node(place, name)
    for field in ("filename_tensor_name", "save_tensor_name", "restore_op_name"):
        if meta.HasField("saver_def") and source_of(getattr(meta.saver_def, field)) not in names:
            yield _no_node(path / Name("saver_def") / Name(field), getattr(meta.saver_def, field))
    for key in sorted(meta.collection_def.keys() & MAIN_OPS):
        place, ops = path / Name("collection_def") / Key(key), meta.collection_def[key].node_list
        if len(ops.value) != 1:
            yield Problem(place, "it must name just one op, for a loader to run")
        yield from (_no_node(place, name) for name in ops.value if source_of(name) not in names)
    yield from object_problems(meta, path)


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
    objects = objects_of(meta.object_graph_def)
    declared = {
        each.path + VARIABLE_SUFFIX: sizes_of(each.message.variable.shape)
        for each in objects
        if each.message.HasField("variable")
    }
    by_key = {tensor.key: tensor for tensor in stored.tensors.values()}
    for each in objects:
        tensor, number = by_key.get(each.path + VARIABLE_SUFFIX), each.message.variable.dtype
        if tensor and number and tensor.dtype.name != dtype_name(number):
            cause = f"it is {tensor.dtype.name}, but the graph needs {dtype_name(number)}"
            yield Problem(tensor.path, cause)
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
    needed = nodes_run(meta, [meta.saver_def.restore_op_name], ())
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
    variables = {node.name: node for node in nodes if node.op in VARIABLE_OPS}
    for node in nodes:
        if node.op in ("Assign", "AssignVariableOp") and len(node.input) >= 2:
            variable, value = variables.get(node.input[0]), copies.get(node.input[1], node.input[1])
            if variable is not None and "shape" in variable.attr:
                # Old graphs spell an unknown shape as a scalar's.
                shape = sizes_of(variable.attr["shape"].shape) or None
                yield value if ":" in value else f"{value}:0", shape
