"""Taking out of models what is only a way to write them, and the tensors, which go by value."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from descodec.families.onnx.comparing.alignment import BodyPair
from descodec.families.onnx.model import Body, Model, domain_of, op_name
from descodec.families.onnx.operators import ATTRIBUTE_FIELDS, operator
from descodec.families.onnx.tensors import TensorData, is_declared_as


def tidy(model: Model) -> None:
    """Does what needs no other model, before any pairing."""
    _clear_empty(model.proto, "producer_name", "producer_version", "domain", "model_version")
    for owner in [model.proto, *model.proto.functions]:
        for opset in owner.opset_import:
            opset.domain = domain_of(opset)
        _keep_last(owner.opset_import)
    _number_repeats(model.proto.functions, "name", "domain", "overload")
    if model.proto.ir_version < 4:  # Then each initializer had to be listed as an input.
        weights = {held.value: held.stored for held in model.graph.tensors if held.slot is None}
        _drop(model.proto.graph.input, lambda info: _only_repeats(info, weights.get(info.name)))
    for body in model.bodies:
        _take_tensors_out(body)
        _number_repeats(body.proto.value_info, "name")
        _clear_empty(body.proto, "name")
        for node in body.nodes:
            if not domain_of(node):
                node.ClearField("domain")
            _clear_empty(node, "name", "overload")
            _number_repeats(node.attribute, "name")
            inputs = node.input
            while inputs and not inputs[-1]:  # Optional inputs that are left out.
                inputs.pop()


def _keep_last(opsets: Any) -> None:
    """Of the versions that are imported for one domain, a runtime takes the last."""
    last = {opset.domain: index for index, opset in enumerate(opsets)}
    for index in sorted(set(range(len(opsets))) - set(last.values()), reverse=True):
        del opsets[index]


def _number_repeats(items: Any, name: str, *others: str) -> None:
    """A list that goes by name is compared in any order. Where a name repeats, order may count."""
    if len(items) < 2:
        return
    uses: Counter[object] = Counter()
    for item in items:
        key = tuple([getattr(item, field) for field in (name, *others)])
        uses[key] += 1
        if uses[key] > 1:
            setattr(item, name, f"{getattr(item, name)}#{uses[key]}")


def _only_repeats(info: Any, weight: TensorData | None) -> bool:
    """Whether an input says nothing that its initializer does not. A contradiction cannot load."""
    is_annotated = info.doc_string or info.metadata_props
    return weight is not None and is_declared_as(weight, info) and not is_annotated


def _take_tensors_out(body: Body) -> None:
    """What else a tensor has, such as a doc string, stays in its place."""
    for held in body.tensors:
        is_annotated = held.stored.detach(keep_name=held.slot is None)
        if held.slot and held.value and not is_annotated:
            constant = body.nodes[held.slot.node]
            attribute = constant.attribute[0]
            for field in ("type", "name", held.slot.field):
                attribute.ClearField(field)
            _clear_empty(attribute)
            if attribute.ByteSize():
                attribute.name = "value"
            else:
                constant.ClearField("attribute")
    if not body.is_function:
        for stubs in (body.proto.initializer, body.proto.sparse_initializer):
            _drop(stubs, lambda stub: not stub.ByteSize())


def adopt_size_names(pairs: Iterable[BodyPair]) -> None:
    """Gives B's sizes, such as "unk__12", the counters that they have in A, one to one."""
    sizes = []
    for old, new, _ in pairs:
        ours = dict(_named_sizes(old))
        sizes += [(dim, ours.get(place, dim).dim_param) for place, dim in _named_sizes(new)]
    links = {(dim.dim_param, name) for dim, name in sizes}
    is_one_to_one = len(links) == len(dict(links)) == len({name for _, name in links})
    if is_one_to_one and all(_size_stem(old) == _size_stem(new) for old, new in links):
        for dim, name in sizes:
            dim.dim_param = name


def _size_stem(name: object) -> str:
    """A counter ends a word, as in "unk__12" or "s3". The numbers in "2*s3 + 1" are no counters."""
    return re.sub(r"([A-Za-z_]\.?)\d+", r"\1#", str(name))


def _named_sizes(body: Body) -> Iterator[tuple[tuple[str, str, int], Any]]:
    for field in ["value_info"] if body.is_function else ["input", "output", "value_info"]:
        for info in getattr(body.proto, field):
            for axis, dim in enumerate(_innermost(info.type).shape.dim):
                if dim.dim_param:
                    yield (field, info.name, axis), dim


def _innermost(declared: Any) -> Any:
    """The type of the tensors that a type is or holds."""
    while (kind := declared.WhichOneof("value")) in ("sequence_type", "optional_type", "map_type"):
        inner = getattr(declared, kind)
        declared = inner.value_type if kind == "map_type" else inner.elem_type
    return declared.sparse_tensor_type if kind == "sparse_tensor_type" else declared.tensor_type


def drop_spelled_defaults(a: Model, b: Model, pair: BodyPair) -> None:
    """Drops each attribute that says just what the other node means by leaving it out."""
    old_opsets, new_opsets = a.opsets(pair.old), b.opsets(pair.new)
    for j, i in pair.nodes.items():
        old, new = pair.old.nodes[i], pair.new.nodes[j]
        if (old.attribute or new.attribute) and op_name(old) == op_name(new):
            _drop_defaults(old, new, new_opsets)
            _drop_defaults(new, old, old_opsets)


def _drop_defaults(node: Any, other: Any, opsets: dict[str, int]) -> None:
    theirs, domain = {attribute.name for attribute in other.attribute}, domain_of(other)

    def is_default(attribute: Any) -> bool:
        found = operator(domain, other.op_type, opsets[domain]) if domain in opsets else None
        parameter = found.attributes.get(attribute.name) if found else None
        if parameter is None or parameter.default is None:
            return False
        value = {ATTRIBUTE_FIELDS[parameter.type]: _encoded(parameter.default)}
        return bool(attribute == type(attribute)(name=attribute.name, type=parameter.type, **value))

    _drop(node.attribute, lambda attribute: attribute.name not in theirs and is_default(attribute))


def _encoded(default: Any) -> Any:
    if isinstance(default, list):
        return [_encoded(each) for each in default]
    return default.encode() if isinstance(default, str) else default


def _drop(items: Any, is_unwanted: Callable[[Any], bool]) -> None:
    """Deletes from a repeated field in place."""
    for index in reversed(range(len(items))):
        if is_unwanted(items[index]):
            del items[index]


def _clear_empty(message: Any, *fields: str) -> None:
    for field in ("doc_string", *fields):
        if not getattr(message, field):
            message.ClearField(field)
