"""Holding a node's attrs against what its op declares."""

from collections.abc import Iterator
from typing import Any

from descodec.display.text import printable, spell
from descodec.display.words import first_few
from descodec.families.tensorflow.dtypes import dtype_name
from descodec.families.tensorflow.ops import REFERENCE

# The field of an AttrValue, or of its list, that holds each type of attr.
_FIELDS = {
    "string": "s",
    "int": "i",
    "float": "f",
    "bool": "b",
    "type": "type",
    "shape": "shape",
    "tensor": "tensor",
    "func": "func",
}


def attr_faults(node: Any, op: Any) -> Iterator[str]:
    """An attr that the op lacks is no fault: TensorFlow takes it for a newer release's."""
    name = printable(op.name)
    declared_names = {declared.name for declared in op.attr}
    for key in sorted(node.attr.keys() - declared_names):
        if not node.attr[key].ByteSize():
            yield f"its attr {spell(key)} has no value"
    for declared in op.attr:
        if declared.name not in node.attr:
            if not declared.HasField("default_value"):
                yield f"{name} needs the attr {spell(declared.name)}"
        elif not node.attr[declared.name].HasField("placeholder"):
            for fault in _value_faults(node.attr[declared.name], declared):
                yield f"its attr {spell(declared.name)} {fault}"


def _value_faults(value: Any, declared: Any) -> Iterator[str]:
    is_list = declared.type.startswith("list(")
    field = _FIELDS.get(declared.type.removeprefix("list(").removesuffix(")"))
    if field is None:
        return
    kind = value.WhichOneof("value")
    if is_list:
        fits = kind in (None, "list") and all(f.name == field for f, _ in value.list.ListFields())
    else:
        fits = kind == field
    if not fits:
        yield f"must be of the type {printable(declared.type)}"
        return
    values = list(getattr(value.list, field)) if is_list else [getattr(value, field)]
    if declared.has_minimum and (len(values) if is_list else values[0]) < declared.minimum:
        yield f"must {'have a length of' if is_list else 'be'} at least {declared.minimum}"
    allowed = list(getattr(declared.allowed_values.list, field))
    words = dtype_name if field == "type" else _spelled
    for each in values:
        if field == "type" and not (0 < each < REFERENCE and " " not in dtype_name(each)):
            yield f"cannot be the dtype number {each}"
        elif field == "shape" and any(dim.size < -1 for dim in each.dim):
            yield "has a size below -1"
        elif allowed and each not in allowed:
            choices = ", ".join(first_few(list(map(words, allowed)), 6))
            yield f"is {words(each)}, and may be {choices}"


def _spelled(value: Any) -> str:
    return spell(value.decode(errors="replace") if isinstance(value, bytes) else value)
