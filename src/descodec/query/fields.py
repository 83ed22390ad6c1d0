"""What a step of a path can ask of a type: its fields, and the messages inside its bytes."""

import re
from collections.abc import Mapping
from typing import Any, Final

from descodec.display.words import suggestion
from descodec.path import Key, Name, Qualified, Step
from descodec.reflect import kinds
from descodec.reflect.plan import Field, Plan, Plans

# The name of the type, by the field's full name and then by the key of the nearest enclosing map
# entry. None stands for any other key.
Embedded = Mapping[str, Mapping[Any, str]]

_SURROGATE: Final = re.compile(r"[\ud800-\udfff]")  # It has no UTF-8, so no key holds one.


def field_at(plan: Plan, step: Step) -> Field | None:
    """The field or the extension that a step names."""
    if isinstance(step, Name):
        return plan.by_name.get(step.name)
    return plan.named(f"[{step.name}]") if isinstance(step, Qualified) else None


def step_to(mark: Any) -> Step:
    """The step for a field, an index or a map's key. A step stands for itself."""
    if isinstance(mark, Field):
        return mark.step
    step: Step = Key(mark) if isinstance(mark, (int, str, bytes)) else mark
    return step


def element_of(field: Field) -> Field:
    """The field that describes one element of a list, or one value of a map."""
    return field.message.fields[1] if field.is_map else field


def wrapped_fields(plan: Plan) -> list[Field]:
    """The fields of a message that holds one thing, and so stands for it: one field, or a oneof."""
    fields = plan.fields
    return fields if fields and fields[0].excludes == (1 << len(fields)) - 1 else []


def no_field(plan: Plan, step: Step) -> str:
    hint = suggestion(step.alone, [field.name for field in plan.fields])
    return f"{plan.name} has no field {step.alone}{hint}"


def is_map_key(field: Field, value: object) -> bool:
    """Whether a value could be one of a map's keys."""
    kind = field.message.fields[0].kind
    if kind == kinds.STRING:
        has_surrogate = isinstance(value, str) and _SURROGATE.search(value) is not None
        return isinstance(value, (str, bytes)) and not has_surrogate
    return type(value) is (bool if kind == kinds.BOOL else int)


def types_with(plans: Plans, name: str) -> list[Plan]:
    """The types of the schema that have a field of this name."""
    types = map(plans.pool.FindMessageTypeByName, plans.names)
    return [plans.of(t) for t in types if any(name in (f.name, f.json_name) for f in t.fields)]


def embedded_type(embedded: Embedded, field: Field, map_key: object) -> Plan | None:
    """The type of the message in a field's bytes, if they hold one and the schema has it."""
    if field.kind != kinds.BYTES or not embedded:
        return None
    types = embedded.get(field.descriptor.full_name)
    name = types and (types.get(map_key) or types.get(None))
    return field.plans.find(name) if name else None


def embedded_types(embedded: Embedded, field: Field) -> list[Plan]:
    """Every type that a field's bytes can hold, under one map key or another."""
    keys = embedded.get(field.descriptor.full_name, {})
    plans = dict.fromkeys([embedded_type(embedded, field, key) for key in keys])
    return [plan for plan in plans if plan is not None]
