"""What `only` and `ignore` leave to compare of each tensor.

A rule may name a tensor as a report does, `tensors["w"]`, or by its place in the message.
"""

from collections.abc import Sequence
from typing import Any

from descodec.errors import UsageError
from descodec.families.onnx.dtypes import LIST_FIELDS
from descodec.families.onnx.model import GraphTensor, Model, Route
from descodec.families.onnx.tensors import Sparse
from descodec.path import Key, Keyed, Name, Path, Step
from descodec.query.binding import Root, bind
from descodec.query.keys import key_steps
from descodec.query.scope import IGNORE, ONLY, Rule, Scope, bind_rules
from descodec.schema import bundled
from descodec.tensors.tensor import tensor_path

ASPECTS = ("name", "dtype", "shape", "values")

_DATA_FIELDS = (*LIST_FIELDS, "raw_data", "external_data")
# The lists that tidying shortens, and the one field that then still tells their elements apart.
_SHORTENED = {
    "onnx.GraphProto.initializer": "name",
    "onnx.GraphProto.sparse_initializer": "values.name",
    "onnx.GraphProto.value_info": "name",
    "onnx.FunctionProto.value_info": "name",
    "onnx.NodeProto.attribute": "name",
}


class Aspects:
    def __init__(self, root: Root, rules: Sequence[Rule]) -> None:
        self._only = bind_rules(root, [rule for rule in rules if rule.option == ONLY])
        self._ignore = bind_rules(root, [rule for rule in rules if rule.option == IGNORE])

    def of(self, name: str, held: GraphTensor, message: Any) -> list[str]:
        """`message` is that of the tensor's model, as it was before it was tidied or renamed."""
        only, ignore = (_follow(scope, message, held.route) for scope in (self._only, self._ignore))

        def counts(aspect: str) -> bool:
            path = tensor_path(name) if aspect == "values" else tensor_path(name) / Name(aspect)
            possible, used = (map(Path.parse, fields) for fields in _fields_for(aspect, held))
            is_reached = any(scope.wanted or scope.on_the_way for scope in map(only.at, possible))
            is_ignored = self._ignore.at(path).ignored or all(ignore.at(f).ignored for f in used)
            return (self._only.at(path).wanted or is_reached) and not is_ignored

        return list(filter(counts, ASPECTS))


def _follow(scope: Scope, message: Any, route: Route) -> Scope:
    for name, index in route:
        if scope.settled:
            break
        field = bundled("onnx")[message.DESCRIPTOR.full_name].plan.by_name[name]
        scope, message = scope.step(field.step), getattr(message, name)
        if index is not None:
            count, message = len(message), message[index]
            data = message.SerializeToString() if scope.selectors else None
            scope = scope.item(index, count, key_steps(field, scope.selectors, data))
    return scope


def _fields_for(aspect: str, held: GraphTensor) -> tuple[list[str], list[str]]:
    """The paths, from a tensor's place, that can hold one aspect of it, and those that do."""
    if held.is_plain:
        return [""], [""]
    parts = ["values.", "indices."] if isinstance(held.stored, Sparse) else [""]
    if aspect != "values":
        field = {"name": f"{parts[0]}name", "dtype": f"{parts[0]}data_type", "shape": "dims"}
        return [field[aspect]], [field[aspect]]
    used = [part + dense.data_field for part, dense in zip(parts, held.stored.parts, strict=True)]
    return [part + field for part in parts for field in _DATA_FIELDS], used


def require_names(root: Root, rules: Sequence[Rule], a: Model) -> None:
    """Refuses a rule that would pick another element after tidying than it does in the file."""
    lists = _SHORTENED | ({"onnx.GraphProto.input": "name"} if a.proto.ir_version < 4 else {})
    for rule in rules:
        for bound in bind(root, rule.pattern):
            for place, step in zip(bound.places, bound.path.steps[1:], strict=False):
                field = place.field if place.whole else None
                key = lists.get(field.descriptor.full_name) if field else None
                if field and key and _picks_without(step, key):
                    raise UsageError(
                        f"{rule.option} `{rule.pattern}`: ONNX's {field.name} goes by name; "
                        f'write {field.name}[{key}="..."], or use --exact'
                    )


def _picks_without(step: Step, key: str) -> bool:
    if isinstance(step, Keyed):
        return [str(path) for path, _ in step.fields] != [key]
    return isinstance(step, Key)
