"""The results of the ops in `ai.onnx.ml`, most of which onnx's inference knows nothing of.

skl2onnx declares a forest's output as `[N, 1]` even if it has three targets. Only the node's own
attributes tell that it is `[N, 3]`.
"""

from collections.abc import Iterator
from typing import Any

import onnx

_DOMAIN = "ai.onnx.ml"
_TARGETS = {"TreeEnsembleRegressor": "n_targets", "LinearRegressor": "targets", "SVMRegressor": ""}


def declare_results(graph: Any, rows: int) -> None:
    """Gives a graph the shapes of its estimators' results, for a call with so many rows."""
    declared = {info.name: info for info in (*graph.value_info, *graph.output)}
    for name, width in _widths(graph):
        info = declared[name] if name in declared else graph.value_info.add(name=name)
        info.type.CopyFrom(
            onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, [rows, width])
        )


def _widths(graph: Any) -> Iterator[tuple[str, int]]:
    for node in graph.node:
        if node.domain == _DOMAIN and node.op_type in _TARGETS:
            given = [each.i for each in node.attribute if each.name == _TARGETS[node.op_type]]
            yield node.output[0], given[0] if given else 1
        elif node.domain == _DOMAIN and node.op_type == "TreeEnsembleClassifier":
            yield node.output[1], len(classes_of(node))


def keys_of_outputs(graph: Any) -> dict[str, list[int | bytes]]:
    """The keys of each output that is a map from classes to their probabilities."""
    maps = [node for node in graph.node if (node.domain, node.op_type) == (_DOMAIN, "ZipMap")]
    outputs = {info.name for info in graph.output}
    return {node.output[0]: classes_of(node) for node in maps if node.output[0] in outputs}


def classes_of(node: Any) -> list[int | bytes]:
    lists = [each for each in node.attribute if each.name.startswith("classlabels_")]
    return [label for each in lists for label in (*each.ints, *each.strings)]
