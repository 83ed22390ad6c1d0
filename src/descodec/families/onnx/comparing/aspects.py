"""What `only` and `ignore` leave to compare of each tensor.

A rule may name a tensor as a report does, `tensors["w"]`, or by its place in the message.
"""

from collections.abc import Sequence
from typing import Any

from descodec.errors import UsageError
from descodec.families.onnx.dtypes import LIST_FIELDS
from descodec.families.onnx.model import Held, Model, Route
from descodec.families.onnx.tensors import Sparse
from descodec.path import Key, Keyed, Name, Path, Step
from descodec.query.binding import Root, bind
from descodec.query.keys import key_steps
from descodec.query.scope import IGNORE, ONLY, Rule, Scope, bind_rules
from descodec.tensors.tensor import tensor_path

ASPECTS = frozenset(["name", "dtype", "shape", "values"])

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
    """`originals` has each model's message as it was before it was tidied or renamed."""

    def __init__(self, root: Root, rules: Sequence[Rule], originals: dict[Model, Any]) -> None:
        assert root.plan is not None
        self._plans = root.plan.plans
        self._originals = originals
        self._only = bind_rules(root, [rule for rule in rules if rule.option == ONLY])
        self._ignore = bind_rules(root, [rule for rule in rules if rule.option == IGNORE])

    def of(self, name: str, model: Model, held: Held) -> set[str]:
        only, ignore = (
            self._scope_at(scope, self._originals[model], held.route)
            for scope in (self._only, self._ignore)
        )
        aspects = set()
        for aspect in ASPECTS:
            path = tensor_path(name) if aspect == "values" else tensor_path(name) / Name(aspect)
            possible, used = _fields_for(aspect, held)
            reached = [only.at(field) for field in possible]
            is_wanted = self._only.at(path).wanted or any(s.wanted or s.on_the_way for s in reached)
            is_ignored = self._ignore.at(path).ignored or all(ignore.at(f).ignored for f in used)
            if is_wanted and not is_ignored:
                aspects.add(aspect)
        return aspects

    def _scope_at(self, scope: Scope, message: Any, route: Route) -> Scope:
        for name, index in route:
            if scope.settled:
                break
            field = self._plans.of(message.DESCRIPTOR).by_name[name]
            scope, message = scope.step(field.step), getattr(message, name)
            if index is not None:
                count, message = len(message), message[index]
                data = message.SerializeToString() if scope.selectors else None
                scope = scope.item(index, count, key_steps(field, scope.selectors, data))
        return scope


def _fields_for(aspect: str, held: Held) -> tuple[list[Path], list[Path]]:
    """The paths, from a tensor's place, that can hold one aspect of it, and those that do."""
    if held.is_plain:
        return [Path()], [Path()]
    parts = ["values.", "indices."] if isinstance(held.stored, Sparse) else [""]
    if aspect != "values":
        field = {"name": f"{parts[0]}name", "dtype": f"{parts[0]}data_type", "shape": "dims"}
        return [Path.parse(field[aspect])], [Path.parse(field[aspect])]
    possible = [Path.parse(part + field) for part in parts for field in _DATA_FIELDS]
    used = [
        Path.parse(part + dense.data_field)
        for part, dense in zip(parts, held.stored.parts, strict=True)
    ]
    return possible, used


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
