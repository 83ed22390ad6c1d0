"""TensorFlow's rules for a diff: lists that go by name, and tensors that go by value."""

from math import prod
from typing import Any

from google.protobuf.unknown_fields import UnknownFieldSet

from descodec.diffing.changes import Change
from descodec.diffing.rules import DiffOptions, Rules
from descodec.errors import DecodeError
from descodec.families.tensorflow.bundled import EMBEDDED, schema
from descodec.families.tensorflow.dtypes import dtype_of, shape_of
from descodec.path import Name, Path
from descodec.query.values import FieldValue


def _compare_tensors(a: Any, b: Any, options: DiffOptions) -> list[Change] | None:
    """Declines tensors whose values cannot be read, or do not tell all: those go field by field."""
    from descodec.families.tensorflow.tensors import has_spare_values, leading_values, padded
    from descodec.tensors.elementwise import Tally, comparable

    try:
        dtypes = dtype_of(a.dtype), dtype_of(b.dtype)
        shape, new_shape = shape_of(a.tensor_shape), shape_of(b.tensor_shape)
        old, new = leading_values(a), leading_values(b)
    except DecodeError:
        return None
    opaque = any(dtype.name in ("variant", "resource") for dtype in dtypes)
    if opaque or len(UnknownFieldSet(a)) or len(UnknownFieldSet(b)):
        return None
    if has_spare_values(a) or has_spare_values(b):
        return None
    changes = [_field_change("dtype", a.dtype, b.dtype)] if a.dtype != b.dtype else []
    if shape != new_shape and not options.ignores("tensor_shape"):
        shapes = (tensor.tensor_shape.SerializeToString() for tensor in (a, b))
        return [*changes, _field_change("tensor_shape", *shapes)]
    if prod(shape) != prod(new_shape) or (not comparable(*dtypes) and options.ignores("dtype")):
        return None
    if len(old) and comparable(*dtypes):
        count = max(len(old), len(new))
        tally = Tally(shape, options)
        old, new = (each if len(each) == count else padded(each, count) for each in (old, new))
        tally.add(old, new)
        if count < tally.total:
            tally.add(old[-1:], new[-1:], repeats=tally.total - count)
        changes += tally.changes(Path())
    return changes


def _compare_holders(a: Any, b: Any, options: DiffOptions) -> list[Change] | None:
    """Declines two events, or their tagged run metadata, unless both hold graphs that differ."""
    for field in ("graph_def", "meta_graph_def", "run_metadata"):
        old, new = getattr(a, field, b""), getattr(b, field, b"")
        if old and new and old != new:
            from descodec.families.tensorflow.comparing.graph_diff import holder_changes

            return holder_changes(field, a, b, options)
    return None


def _field_change(name: str, old: object, new: object) -> Change:
    field = schema()["tensorflow.TensorProto"].plan.by_name[name]
    return Change("change", Path((Name(name),)), FieldValue(field, old), FieldValue(field, new))


RULES = Rules(
    keys={
        "tensorflow.GraphDef.node": "name",
        "tensorflow.FunctionDef.node_def": "name",
        "tensorflow.FunctionDefLibrary.function": "signature.name",
        "tensorflow.FunctionDefLibrary.gradient": "function_name",
        "tensorflow.FunctionDefLibrary.registered_gradients": "registered_op_type",
        "tensorflow.OpList.op": "name",
        "tensorflow.SavedObject.children": "local_name",
        "tensorflow.SavedObject.dependencies": "local_name",
        "tensorflow.TrackableObjectGraph.TrackableObject.children": "local_name",
    },
    comparers={
        "tensorflow.TensorProto": _compare_tensors,
        "tensorflow.Event": _compare_holders,
        "tensorflow.TaggedRunMetadata": _compare_holders,
    },
    embedded=EMBEDDED,
)
