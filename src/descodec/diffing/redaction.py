"""What `debug_redact` hides of a change when it is printed for people."""

from typing import Any

from descodec.convert.shallow import split
from descodec.display.text import REDACTED
from descodec.errors import DecodeError
from descodec.path import Key, Keyed, Path, Qualified, Step
from descodec.query.fields import element_of, field_at
from descodec.reflect import kinds
from descodec.reflect.plan import Field, Plan
from descodec.wire.limits import MAX_DEPTH


def secrets_of(root: Plan | None, steps: tuple[Step, ...]) -> tuple[bool, tuple[Step, ...]]:
    """Whether a path leads to or below a redacted field, and which of its steps spell a secret."""
    plan = root
    redacted = in_map = False
    secret_steps: tuple[Step, ...] = ()
    for step in steps:
        if isinstance(step, Key):
            secret_steps += (step,) if redacted and in_map else ()
        elif isinstance(step, Keyed):
            if redacted or any(secrets_of(plan, path.steps)[0] for path, _ in step.fields):
                secret_steps += (step,)
        elif plan is not None and (field := field_at(plan, step)) is not None:
            redacted, in_map, held = redacted or field.redacted, field.is_map, element_of(field)
            plan = held.message if held.is_message else None
        else:
            plan = root.plans.find(step.name) if root and isinstance(step, Qualified) else None
    return redacted, secret_steps


def masked(path: Path, secret_steps: tuple[Step, ...]) -> Path:
    """A path without the values in some of its steps."""
    if not secret_steps:
        return path
    return Path(tuple([_masked(step) if step in secret_steps else step for step in path.steps]))


def _masked(step: Step) -> Step:
    if isinstance(step, Keyed):
        return Keyed(tuple([(path, REDACTED) for path, _ in step.fields]))
    return Key(REDACTED)


def holds_secret(plan: Plan | None, data: bytes, depth: int = 0) -> bool:
    """Whether a message sets a redacted field at any depth. If damaged, whether it could."""
    if plan is None:
        return False
    try:
        level = split(plan, data)
    except DecodeError:
        return any(field.redacted for field in fields_within(plan))
    if depth > MAX_DEPTH:
        return True
    level.pop(kinds.UNKNOWN_KEY, None)
    if plan.shape == kinds.ANY:
        packed = plan.plans.find(level.get("type_url", ""))
        return holds_secret(packed, level.get("value", b""), depth + 1)
    return any(_is_secret(plan.by_name[name], value, depth) for name, value in level.items())


def fields_within(plan: Plan) -> list[Field]:
    """The fields of a type, and of each type that it has at any depth."""
    fields, seen = list(plan.fields), {plan}
    for field in fields:
        if field.is_message and field.message not in seen:
            seen.add(field.message)
            fields += field.message.fields
    return fields


def _is_secret(field: Field, value: Any, depth: int) -> bool:
    held = element_of(field)
    if field.redacted or not held.is_message:
        return field.redacted
    items = value.values() if field.is_map else value if field.repeated else [value]
    return any(holds_secret(held.message, item, depth + 1) for item in items)
