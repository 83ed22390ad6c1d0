"""The values that standard ops allow for their attributes, which onnx's checker does not know."""

from collections.abc import Iterator
from typing import Any

from descodec.display.text import spell

_LAST_OPSET = 28  # A later one may allow more: 29 lets a scatter's reduction be "mean".
_RECURRENT = ("RNN", "GRU", "LSTM")
_REDUCTIONS = ("none", "add", "mul", "max", "min")

# By op and attribute. An empty op stands for any.
_CHOICES: dict[tuple[str, str], tuple[str, ...]] = {
    ("", "auto_pad"): ("NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"),
    ("", "post_transform"): ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"),
    ("BitShift", "direction"): ("LEFT", "RIGHT"),
    ("DepthToSpace", "mode"): ("DCR", "CRD"),
    ("Gelu", "approximate"): ("none", "tanh"),
    ("GridSample", "mode"): ("linear", "nearest", "cubic"),
    ("GridSample", "padding_mode"): ("zeros", "border", "reflection"),
    ("Pad", "mode"): ("constant", "reflect", "edge", "wrap"),
    ("Resize", "mode"): ("nearest", "linear", "cubic"),
    ("Resize", "nearest_mode"): ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
    ("Resize", "coordinate_transformation_mode"): (
        *("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "tf_half_pixel_for_nn"),
        *("align_corners", "asymmetric", "tf_crop_and_resize"),
    ),
    ("RoiAlign", "mode"): ("avg", "max"),
    ("ScatterElements", "reduction"): _REDUCTIONS,
    ("ScatterND", "reduction"): _REDUCTIONS,
    **{(op, "direction"): ("forward", "reverse", "bidirectional") for op in _RECURRENT},
}
_BEFORE_OPSET_20 = {("GridSample", "mode"): ("bilinear", "nearest", "bicubic")}

_ACTIVATIONS = {  # A runtime takes them in either case.
    *("relu", "tanh", "sigmoid", "affine", "leakyrelu", "thresholdedrelu"),
    *("scaledtanh", "hardsigmoid", "elu", "softsign", "softplus"),
}


def value_faults(node: Any, opset: int) -> Iterator[str]:
    if opset > _LAST_OPSET:
        return
    given = {each.name: each for each in node.attribute if not each.ref_attr_name}
    table = _CHOICES | _BEFORE_OPSET_20 if opset < 20 else _CHOICES
    for name, attribute in given.items():
        choices = table.get((node.op_type, name)) or table.get(("", name))
        value = attribute.s.decode(errors="replace")
        may_be_empty = name == "auto_pad" or attribute.type != attribute.STRING
        if choices and value not in choices and (value or not may_be_empty):
            yield f"its {name} is {spell(value)}, and may be {', '.join(choices)}"
    if "perm" in given and sorted(axes := given["perm"].ints) != [*range(len(axes))]:
        yield "its perm does not have each axis once"
    pads_itself = "auto_pad" in given and given["auto_pad"].s not in (b"", b"NOTSET")
    if node.op_type in ("Conv", "ConvTranspose") and pads_itself and "pads" in given:
        yield "it has both auto_pad and pads"
    if node.op_type in _RECURRENT and "activations" in given:
        for name in (each.decode(errors="replace") for each in given["activations"].strings):
            if name.lower() not in _ACTIVATIONS:
                yield f"{spell(name)} is no activation"
