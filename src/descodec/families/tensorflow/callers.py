"""What breaks a caller of a SavedModel, or may, though its signatures are declared alike."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from descodec.diffing.changes import Change
from descodec.display.remarks import caveat
from descodec.display.text import printable
from descodec.display.words import first_few
from descodec.families.tensorflow.graphs import all_nodes
from descodec.families.tensorflow.object_problems import members_of
from descodec.families.tensorflow.shapes import KEEP_THE_BATCH
from descodec.path import Key, Name, Path

# What a new weight brings with it, to hold it, save it and restore it.
_OF_WEIGHTS = {
    *("Const", "NoOp", "VarHandleOp", "VarIsInitializedOp", "AssignVariableOp"),
    *("DisableCopyOnRead", "VariableV2", "Assign"),
}


def undeclared_breaks(a: Any, b: Any) -> Iterator[Change]:
    """Takes two MetaGraphDefs that have the same tags."""
    if (outputs := _with_free_first_axis(a)) and _resizing_ops(a) != _resizing_ops(b):
        # TensorFlow names no sizes, so [?, 4] is as true of a batch as of all its steps in a row.
        caveat(f"a free first axis was taken for the batch: {', '.join(first_few(outputs, 5))}")
    ours, theirs = _methods(a), _methods(b)
    if gone := [printable(name) for name in ours if name not in theirs]:
        caveat(f"B lacks these for callers in Python: {', '.join(first_few(gone, 5))}")
    for name, traces in ours.items():
        for old in traces:
            reordered = [new for new in theirs.get(name, ()) if sorted(new) == sorted(old)]
            if reordered and old not in reordered:
                order = printable(f"{', '.join(old)} -> {', '.join(reordered[0])}")
                details = {"summary": f"it takes its inputs in another order: {order}"}
                path = Path((Name("objects"), Key(name)))
                yield Change("change", path, old, reordered[0], details=details)
                break


def _with_free_first_axis(meta: Any) -> list[str]:
    outputs = (
        each for signature in meta.signature_def.values() for each in signature.outputs.items()
    )
    names = {name for name, info in outputs for dim in info.tensor_shape.dim[:1] if dim.size < 0}
    return sorted(map(printable, names))


def _resizing_ops(meta: Any) -> Counter[str]:
    """Those that may change the size of a first axis."""
    ops = (node.op for node in all_nodes(meta.graph_def))
    return Counter(op for op in ops if op not in KEEP_THE_BATCH and op not in _OF_WEIGHTS)


def _methods(meta: Any) -> dict[str, list[list[str]]]:
    """The model's public functions, such as `serve`, each with the inputs of its traces."""
    graph, methods = meta.object_graph_def, {}
    for child in graph.nodes[0].children if graph.nodes else ():
        is_public = child.local_name == "__call__" or not child.local_name.startswith("_")
        if not (is_public and 0 <= child.node_id < len(graph.nodes)):
            continue
        names = graph.nodes[child.node_id].function.concrete_functions
        if traces := [graph.concrete_functions[name] for name in names]:
            methods[child.local_name] = [
                _tensor_names(trace.canonicalized_input_signature) for trace in traces
            ]
    return methods


def _tensor_names(value: Any) -> list[str]:
    """Those of the tensors that go by their places in a StructuredValue, and not by a key."""
    if value.HasField("tensor_spec_value"):
        return [value.tensor_spec_value.name]
    members = [] if value.HasField("dict_value") else members_of(value)
    return [name for member in members for name in _tensor_names(member)]
