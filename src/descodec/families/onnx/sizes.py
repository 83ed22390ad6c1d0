"""Sizes that onnx's inference does not hold against each other, and that stop every run."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any

from descodec.display.words import counted

Sizes = Sequence[int | None]  # None for a size that is not fixed.


def size_faults(graph: Any) -> Iterator[tuple[int, str]]:
    """The index and the fault of each node of a graph whose shapes were inferred.

    Subgraphs are left out, for a branch may never run.
    """
    shapes: dict[str, Sizes] = {each.name: list(each.dims) for each in graph.initializer}
    for info in (*graph.input, *graph.value_info, *graph.output):
        if info.type.tensor_type.HasField("shape"):
            dims = info.type.tensor_type.shape.dim
            shapes[info.name] = [dim.dim_value if dim.dim_value > 0 else None for dim in dims]
    for index, node in enumerate(graph.node):
        check = _CHECKS.get(node.op_type) if node.domain in ("", "ai.onnx") else None
        if check and (fault := check(node, shapes)):
            yield index, fault


def _convolution(node: Any, shapes: Mapping[str, Sizes]) -> str | None:
    data, weight, bias = (shapes.get(name, ()) for name in [*node.input, ""][:3])
    group = next((each.i for each in node.attribute if each.name == "group"), 1)
    if len(data) > 1 and len(weight) > 1 and data[1] and weight[1] and data[1] != weight[1] * group:
        return f"its input has {counted(data[1], 'channel')}, and it takes {weight[1] * group:,}"
    if bias and weight and bias[0] and weight[0] and bias[0] != weight[0]:
        return (
            f"its bias has {counted(bias[0], 'value')}, and it has {counted(weight[0], 'filter')}"
        )
    return None


def _reshape(node: Any, shapes: Mapping[str, Sizes]) -> str | None:
    before, after = (_count(shapes.get(name)) for name in (node.input[0], node.output[0]))
    if before and after and before != after:
        return f"its input has {counted(before, 'element')}, and its new shape holds {after:,}"
    return None


def _count(sizes: Sizes | None) -> int | None:
    return None if sizes is None else prod(size or 0 for size in sizes)


_CHECKS = {"Conv": _convolution, "Reshape": _reshape}
