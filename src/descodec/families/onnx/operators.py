"""What ONNX's standard operators take."""

import json
import os
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

_FIELDS = ["f", "i", "s", "t", "g", "floats", "ints", "strings", "tensors", "graphs"]
_FIELDS += ["sparse_tensor", "sparse_tensors", "tp", "type_protos"]
ATTRIBUTE_FIELDS = dict(enumerate(_FIELDS, 1))  # By AttributeType, the field that has the value.

_OF_ONNXRUNTIME = {
    *("LayerNormalization", "SimplifiedLayerNormalization", "MeanVarianceNormalization"),
    *("ThresholdedRelu", "MemcpyFromHost", "MemcpyToHost"),
}


class Parameter(NamedTuple):
    """An attribute that an operator takes."""

    type: int
    is_required: bool
    default: Any  # None if it has none. Strings are `str`.


class Operator(NamedTuple):
    inputs: range  # How many it may have.
    outputs: range
    needed_inputs: list[int]  # The places that may not be left empty.
    attributes: Mapping[str, Parameter]


@cache
def _table() -> dict[str, dict[str, dict[str, Any]]]:
    """By domain, op and the version that brought it. An op that was withdrawn has None."""
    (folder,) = import_module("descodec.descriptors").__path__
    with open(os.path.join(folder, "onnx-operators-1.24.json"), "rb") as file:
        table: dict[str, dict[str, dict[str, Any]]] = json.load(file)
    return table


@cache
def knows(domain: str, version: int) -> bool:
    """Whether the operators of this opset are known."""
    ops = _table().get(domain, {})
    return any(int(since) >= version for versions in ops.values() for since in versions)


def is_of_runtime(domain: str, op: str, version: int) -> bool:
    """Whether it is one that onnxruntime has in the standard domain, though this opset lacks it."""
    return not domain and op in _OF_ONNXRUNTIME and operator(domain, op, version) is None


def is_deprecated(domain: str, op: str, version: int) -> bool:
    """Whether an opset has an op only as one that was withdrawn."""
    versions = _table().get(domain, {}).get(op, {})
    return [row for since, row in versions.items() if int(since) <= version][-1:] == [None]


@cache
def operator(domain: str, op: str, version: int) -> Operator | None:
    """None if the opset is not known, or has no such op."""
    versions = _table()[domain].get(op, {}) if knows(domain, version) else {}
    rows = [row for since, row in versions.items() if int(since) <= version]
    if not rows or rows[-1] is None:
        return None
    least_in, most_in, least_out, most_out, needed, attributes = rows[-1]
    parameters = {name: Parameter(*each) for name, each in attributes.items()}
    return Operator(
        range(least_in, most_in + 1), range(least_out, most_out + 1), needed, parameters
    )
