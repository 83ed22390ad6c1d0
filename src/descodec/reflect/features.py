"""Recognising the layout of an Example, whose data is in maps of named lists and not in fields.

It goes by structure, so a copy of the type in another package counts, and a namesake does not.
"""

from typing import NamedTuple

from descodec.path import AnyElement, Key, Name, Path
from descodec.reflect.plan import Field, Plan


class _Shape(NamedTuple):
    """A field's name and type. A message's type is the shapes of its fields, numbered from 1."""

    name: str
    type: "str | list[_Shape]"
    repeated: bool = False


def _map(name: str, value: list[_Shape]) -> list[_Shape]:
    return [_Shape(name, [_Shape("key", "string"), _Shape("value", value)], repeated=True)]


_FEATURE = [
    _Shape(f"{kind}_list", [_Shape("value", kind, repeated=True)])
    for kind in ("bytes", "float", "int64")
]
_FEATURES = _map("feature", _FEATURE)
_FEATURE_LISTS = _map("feature_list", [_Shape("feature", _FEATURE, repeated=True)])
_EXAMPLE = [_Shape("features", _FEATURES)]
_SEQUENCE_EXAMPLE = [_Shape("context", _FEATURES), _Shape("feature_lists", _FEATURE_LISTS)]


def has_features(plan: Plan) -> bool:
    """Whether a type is laid out as an Example or as a SequenceExample."""
    return _fits(plan, _EXAMPLE) or _fits(plan, _SEQUENCE_EXAMPLE)


def feature_paths(plan: Plan, name: str) -> list[Path]:
    """Where a type may have a feature of this name."""
    holders = plan.fields if has_features(plan) else []
    return [Path((each.step, each.message.fields[0].step, Key(name))) for each in holders]


def as_namesake(plan: Plan, path: Path) -> Path:
    """In an Example, reads `features` or `features[0]` as the feature of that name."""
    steps = [step for step in path.steps if step != AnyElement()]
    if steps[:1] != [Name("features")] or not _fits(plan, _EXAMPLE):
        return path
    indices = steps[1:]
    if not all(isinstance(step, Key) and isinstance(step.value, int) for step in indices):
        return path
    return feature_paths(plan, "features")[0] / Path(tuple(indices))


def _fits(plan: Plan, shapes: list[_Shape]) -> bool:
    numbers = [field.number for field in plan.fields]
    if plan.extendable or numbers != list(range(1, len(shapes) + 1)):
        return False
    if shapes is _FEATURE and len({field.excludes for field in plan.fields}) > 1:
        return False  # The kinds must be one oneof.
    return all(map(_field_fits, plan.fields, shapes))


def _field_fits(field: Field, shape: _Shape) -> bool:
    if (field.name, field.repeated) != (shape.name, shape.repeated) or field.redacted:
        return False
    if isinstance(shape.type, str):
        return field.type_name == shape.type and field.packed == bool(field.packed_tag)
    is_map = shape.type[0].name == "key"
    is_same_kind = field.type_name == "message" and field.is_map == is_map
    return is_same_kind and _fits(field.message, shape.type)
