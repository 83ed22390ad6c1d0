"""Values cut down to part of a line."""

import re
from collections.abc import Collection, Iterable
from itertools import islice
from typing import Any

from descodec import wire
from descodec.convert.shallow import sorted_keys, split
from descodec.diffing.pairing.likeness import shared_start
from descodec.diffing.redaction import holds_secret
from descodec.display.text import REDACTED, printable, spell
from descodec.path import Path, UnknownField
from descodec.query.fields import element_of
from descodec.query.values import FieldValue, styled_message
from descodec.reflect import kinds
from descodec.reflect.plan import Plan

_CONTEXT = 20  # Characters shown before the place where two strings part.
_LEAST_ROOM = 12  # With less, a message or a list is folded to nothing.
_HIDDEN = object()


def brief(
    value: Any,
    room: int,
    path: Path | None = None,
    omit: Collection[str] = (),
    reveal: bool = False,
) -> str:
    """A held or a plain value in at most `room` characters, unless it is a number.

    The value's `path` tells an unknown field from bytes. A message leaves out the fields in `omit`,
    and hides those marked `debug_redact` unless told to `reveal` them.
    """
    if path and isinstance(path.steps[-1], UnknownField):
        values = [record.value for record in wire.records(value)]
        value = values[0] if len(values) == 1 else values
    value = _unwrapped(value)
    if isinstance(value, FieldValue):
        field, raw = value.field, value.raw
        if field.is_map:
            held, keys = element_of(field), sorted_keys(raw)
            entries = ((f"{brief(key, 40)}: ", FieldValue(held, raw[key])) for key in keys)
            return _folded("{}", entries, room, reveal)
        if field.enum is not None:
            return str(value.literal())
        value = (
            _parts(field.message, raw, omit, room, reveal) if field.is_message else value.literal()
        )
    if value is _HIDDEN:
        return REDACTED
    if isinstance(value, str | bytes):
        return _excerpt(value, 0, room)
    if isinstance(value, dict):
        return _folded("{}", ((f"{_label(key)}: ", value[key]) for key in value), room, reveal)
    if isinstance(value, list | tuple):
        return _folded("[]", (("", item) for item in value), room, reveal)
    if isinstance(value, bool | int | float):
        return spell(value)
    return "null" if value is None else printable(str(value))


def around_difference(
    old: Any, new: Any, room: int, path: Path | None = None, reveal: bool = False
) -> list[str]:
    """Two values, with long strings cut to where they differ, and a remark on where that is."""
    old, new = _unwrapped(old), _unwrapped(new)
    a, b = (value.raw if _is_scalar(value) else value for value in (old, new))
    is_unknown = path and isinstance(path.steps[-1], UnknownField)
    if is_unknown or not (isinstance(a, str | bytes) and type(a) is type(b)):
        return [brief(value, room, path, reveal=reveal) for value in (old, new)]
    if len(a) < room and len(b) < room:
        whole = [spell(a), spell(b)]
        if len(whole[0]) <= room and len(whole[1]) <= room:
            return whole
    start = parted = shared_start(a, b)
    while start and len(spell(a[start - 1 : parted])) <= min(_CONTEXT + 2, room // 2):
        start -= 1
    start = 0 if start <= 3 and len(spell(a[:parted])) <= room // 2 else start
    unit = "character" if isinstance(a, str) else "byte"
    sizes = f"{len(a):,}" if len(a) == len(b) else f"{len(a):,} -> {len(b):,}"
    remark = f"({sizes} {unit}s; first difference at {parted:,})"
    return [_excerpt(a, start, room), _excerpt(b, start, room), remark]


def _label(key: object) -> str:
    """A field's name stands bare. A Struct's key can be anything, and is quoted if it must be."""
    is_name = isinstance(key, str) and re.fullmatch(r"[@#]?\w+|\[[\w.]+\]", key, re.ASCII)
    return str(key) if is_name else brief(key, 40)


def _unwrapped(value: Any) -> Any:
    """The scalar in a wrapper, or the string in a Value, in place of the message that holds it."""
    if isinstance(value, FieldValue) and value.field.is_message:
        plan = value.field.message
        if plan.shape == kinds.WRAPPER or plan.shape == kinds.VALUE:
            level = split(plan, value.raw)
            if list(level) in (["value"], ["string_value"]):
                name, raw = level.popitem()
                return FieldValue(plan.by_name[name], raw)
    return value


def _is_scalar(value: Any) -> bool:
    return isinstance(value, FieldValue) and not value.field.is_message


def _excerpt(text: str | bytes, start: int, room: int) -> str:
    """Dots go outside the quotes, where they cannot be taken for data."""
    before = "..." if start else ""
    stop = min(len(text), start + room)
    while True:
        shown = before + spell(text[start:stop]) + ("..." if stop < len(text) else "")
        if len(shown) <= room or stop == start:
            return shown
        stop -= min(stop - start, max(1, (len(shown) - room) // 12))


def _parts(plan: Plan, data: bytes, omit: Collection[str], room: int, reveal: bool) -> Any:
    """The top level of a message, or all of a well-known type."""
    if plan.shape == kinds.ANY and not reveal and holds_secret(plan, data):
        return {kinds.TYPE_KEY: split(plan, data).get("type_url"), "value": _HIDDEN}
    if plan.shape != kinds.PLAIN:
        return styled_message(plan, data, False)
    parts: dict[str, Any] = {}
    for name, raw in split(plan, data).items():
        field = plan.by_name.get(name)
        if field is None:
            parts |= {f"#{record.number}": record.value for record in wire.records(raw)}
        elif field.redacted and not reveal:
            parts[name] = _HIDDEN
        elif field.repeated and not field.is_map:
            parts[name] = [FieldValue(field, item) for item in raw[:room]]
        elif name not in omit:
            parts[name] = FieldValue(field, raw)
    return parts


def _folded(brackets: str, parts: Iterable[tuple[str, Any]], room: int, reveal: bool) -> str:
    """As many labelled parts as fit, and dots for the rest."""
    listed = list(islice(parts, max(room, 1)))
    shown: list[str] = []
    left = room - 2
    for place, (label, value) in enumerate(listed):
        space = left - len(label) - (len(", ...") if place < len(listed) - 1 else 0)
        text = brief(value, space, reveal=reveal) if space > 0 else "..."
        if len(text) > space or (space < _LEAST_ROOM and "..." in text):
            shown.append("...")
            break
        shown.append(label + text)
        left -= len(shown[-1]) + 2
    return brackets[0] + ", ".join(shown) + brackets[1]
