"""TensorFlow's list of ops, and the dtypes that a node's attrs give to its inputs and outputs.

An op declares each argument by a dtype, or by the attrs that hold its dtype and its count. So
`ConcatV2` has the inputs `values: N * T` and `axis: Tidx`, and a node with `N=2`, `T=float32` and
the default `Tidx` takes float32, float32 and int32.
"""

import os
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

from descodec.families.tensorflow.bundled import parse

GRAPH_VERSION = 2474  # That of TensorFlow 2.21, whose list this is.
REFERENCE = 100  # What a DataType's number is raised by for a reference to a variable.

_MOST_VALUES = 1 << 20  # In one argument. A node that claims more cannot have so many inputs.

DTypes = list[int | None]  # None where a function leaves the dtype to its caller.


@cache
def standard_ops() -> Mapping[str, Any]:
    """Each OpDef by its name."""
    (folder,) = import_module("descodec.descriptors").__path__
    with open(os.path.join(folder, "tensorflow-2.21-ops.binpb"), "rb") as file:
        return {op.name: op for op in parse("OpList", file.read()).op}


def attr_of(node: Any, op: Any, name: str) -> Any:
    """The AttrValue that a node has or gets by default. None if it has no definite one."""
    if name in node.attr:
        value = node.attr[name]
        return None if value.HasField("placeholder") else value
    declared = next((attr for attr in op.attr if attr.name == name), None)
    return declared.default_value if declared and declared.HasField("default_value") else None


def argument_dtypes(node: Any, op: Any, argument: Any) -> DTypes | None:
    """The dtype of each tensor in one of an op's arguments. None if their number is not known."""
    if argument.type_list_attr:
        listed = attr_of(node, op, argument.type_list_attr)
        return None if listed is None else list(listed.list.type)
    dtype = argument.type or None
    if argument.type_attr and (value := attr_of(node, op, argument.type_attr)) is not None:
        dtype = value.type or None
    if dtype and argument.is_ref:
        dtype = dtype % REFERENCE + REFERENCE
    if not argument.number_attr:
        return [dtype]
    count = attr_of(node, op, argument.number_attr)
    return None if count is None else [dtype] * min(count.i, _MOST_VALUES)


def all_dtypes(node: Any, op: Any, arguments: Any) -> DTypes | None:
    """As `argument_dtypes`, for all of an op's inputs or all of its outputs."""
    dtypes: DTypes = []
    for argument in arguments:
        if (more := argument_dtypes(node, op, argument)) is None:
            return None
        dtypes += more
    return dtypes
