"""The inputs that give a node its sizes or its axes, which shape inference reads as a model loads.

Inference does not open external data. So a model that was saved with `size_threshold=0` has the
same tensors as before, and no longer loads.
"""

from collections.abc import Iterator

from descodec.families.onnx.model import Body, domain_of

# For each op, the first such input. All that come after it are such inputs too.
_FIRST = {
    **dict.fromkeys(["ConstantOfShape", "Range"], 0),
    **dict.fromkeys(["Expand", "Reshape", "Slice", "Split", "Squeeze", "Unsqueeze"], 1),
    **dict.fromkeys(["Pad", "Tile", "TopK", "Upsample"], 1),
    **dict.fromkeys(["ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd", "ReduceSum"], 1),
    "Resize": 2,
}
_PAD_VALUE = "Pad", 2  # The one exception: it gives no size.


def external_parameters(body: Body) -> Iterator[tuple[int, str]]:
    """The index of each node that takes one from external data, and that input's name."""
    held = (each for each in body.tensors if each.value and each.stored.is_external)
    external = {each.value for each in held}
    for index, node in enumerate(body.nodes if external else ()):
        if node.op_type in _FIRST and not domain_of(node):
            for slot, name in enumerate(node.input):
                is_parameter = slot >= _FIRST[node.op_type] and (node.op_type, slot) != _PAD_VALUE
                if is_parameter and name in external:
                    yield index, name
