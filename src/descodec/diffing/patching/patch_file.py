"""The patch file: JSON, with one change to a line. docs/patches.md specifies it."""

import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from descodec.diffing.changes import Change, Neighbours
from descodec.errors import DecodeError, Error
from descodec.files.text import utf8
from descodec.path import Keyed, Path
from descodec.query.values import FieldValue, PatchValue, plain_json, to_wire
from descodec.reflect.hints import Text
from descodec.reflect.rejection import Rejected, mention
from descodec.reflect.runtime import normalize
from descodec.wire.limits import too_deep

FORMAT = "descodec-patch"
VERSIONS = (1, 2)  # 2 has anchors, which a reader of 1 would pass over.

_LAST_STEPS = 8
_T = TypeVar("_T")


class Anchor(NamedTuple):
    """The element at `first` by its digest or its outline, or else the run that starts there."""

    first: int
    digest: str
    length: int = 1
    run: str | None = None
    outline: str | None = None


class AnchoredList(NamedTuple):
    """A list that a patch goes into by index, as it was when the patch was made."""

    path: Path
    size: int
    digest: str
    anchors: list[Anchor]


class Patch(NamedTuple):
    type_name: str | None
    changes: list[Change]
    lists: list[AnchoredList]


def dump(patch: Patch) -> str:
    version = 2 if patch.lists else 1
    head = json.dumps({"format": FORMAT, "version": version, "type": patch.type_name})
    members = [head[:-1], _lines("changes", map(_entry, patch.changes))]
    if patch.lists:
        members.append(_lines("lists", map(_list_entry, patch.lists)))
    return ", ".join(members) + "}\n"


def _lines(name: str, entries: Iterable[dict[str, Any]]) -> str:
    lines = ",".join(f"\n  {json.dumps(entry)}" for entry in entries)
    return f'"{name}": [{lines}\n]'


def _list_entry(anchored: AnchoredList) -> dict[str, Any]:
    defaults, members = Anchor._field_defaults, [each._asdict() for each in anchored.anchors]
    anchors = [{name: x for name, x in each.items() if x != defaults.get(name)} for each in members]
    return anchored._asdict() | {"path": str(anchored.path), "anchors": anchors}


def _entry(change: Change) -> dict[str, Any]:
    entry: dict[str, Any] = {"op": change.op, "path": str(change.path)}
    if change.op == "move":
        entry |= {"old": change.old, "new": change.new} | _neighbours_entry(change)
        return entry if change.element is None else entry | _value("value", change.element)
    if change.op != "add":
        entry |= _value("old", change.held_old)
    if change.op != "remove":
        entry |= _value("new", change.held_new)
    placing = {"index": change.index, "size": change.size}
    entry |= {name: number for name, number in placing.items() if number is not None}
    return entry | _neighbours_entry(change)


def _neighbours_entry(change: Change) -> dict[str, Any]:
    if change.neighbours is None:
        return {}
    return {"between": [None if key is None else str(key) for key in change.neighbours]}


def _value(name: str, value: Any) -> dict[str, Any]:
    """A value in JSON style if that restores it bit for bit, and otherwise its wire bytes."""
    if isinstance(value, PatchValue):
        return {f"{name}_wire" if value.is_wire else name: value.value}
    if not isinstance(value, FieldValue):  # Unknown fields.
        return {name: plain_json(value)}
    field, styled = value.field, value.styled(True)
    wire = value.raw if field.is_message else to_wire(field, value.raw, False)
    try:
        restored = to_wire(field, styled, True)
        if restored == wire or (field.is_message and _alike(value, restored)):
            return {name: styled}
    except (Rejected, DecodeError):
        pass
    return {f"{name}_wire": plain_json(wire)}


def _alike(value: FieldValue, data: bytes) -> bool:
    return normalize(value.field.message, data) == normalize(value.field.message, value.raw)


def load(text: Text) -> Patch:
    """Reads a patch file's text. Raises DecodeError if it is not one."""
    document = _parse(text)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise DecodeError("this is not a patch; `descodec diff --patch FILE` writes one")
    version = document.get("version")
    if version not in VERSIONS:
        cause = f"the patch has version {mention(version)}, but this release reads 1 and 2"
        raise DecodeError(cause)
    type_name, changes = document.get("type"), document.get("changes")
    if not (isinstance(type_name, str | None) and isinstance(changes, list)):
        raise DecodeError('a patch needs a string under "type" and a list under "changes"')
    lists = document.get("lists") if version == 2 else []
    if not isinstance(lists, list):
        raise DecodeError('a patch of version 2 needs a list under "lists"')
    return Patch(type_name, _each("change", changes, _change), _each("list", lists, _anchored_list))


def _each(noun: str, entries: list[Any], read: Callable[[dict[str, Any], Path], _T]) -> list[_T]:
    found = []
    known: dict[str, Path] = {}
    for number, entry in enumerate(entries, 1):
        try:
            if not (isinstance(entry, dict) and isinstance(entry.get("path"), str)):
                raise DecodeError('expected an object with a "path"')
            found.append(read(entry, _path(entry["path"], known)))
        except Error as error:
            raise DecodeError(f"{noun} {number} of the patch: {error}") from None
    return found


def _path(text: str, known: dict[str, Path]) -> Path:
    """Paths share their starts, so only the last few steps are parsed if the rest is `known`."""
    cut = len(text)
    for _ in range(_LAST_STEPS):
        cut = max(text.rfind(".", 0, cut), text.rfind("[", 0, cut), 0)
        if text[:cut] in known:
            return known[text[:cut]] / Path.parse(text[cut:])
    path = Path.parse(text)
    for count in range(1, len(path.steps))[-_LAST_STEPS:]:
        start = Path(path.steps[:count])
        known[str(start)] = start
    return path


def _parse(text: Text) -> object:
    data = utf8(text)
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        message = f"the patch is not valid JSON: {error.msg}"
        raise DecodeError(message, line=error.lineno, column=error.colno) from None
    except ValueError as error:
        raise DecodeError(f"this is not a patch: {error}") from None
    except RecursionError:
        raise too_deep() from None


def _anchored_list(entry: dict[str, Any], path: Path) -> AnchoredList:
    anchors = entry.get("anchors")
    if not (isinstance(anchors, list) and isinstance(entry.get("digest"), str)):
        raise DecodeError('expected a "digest" and a list under "anchors"')
    return AnchoredList(path, _count(entry, "size"), entry["digest"], list(map(_anchor, anchors)))


def _anchor(entry: Any) -> Anchor:
    members = Anchor._field_defaults | entry if isinstance(entry, dict) else {}
    for name, kind in Anchor.__annotations__.items():
        if not isinstance(members.get(name), kind):
            raise DecodeError(f'an anchor lacks a sound "{name}"')
    return Anchor(*(members[name] for name in Anchor._fields))


def _change(entry: dict[str, Any], path: Path) -> Change:
    op = entry.get("op")
    if op == "move":
        change = Change(op, path, _count(entry, "old"), _count(entry, "new"))
        if "value" in entry or "value_wire" in entry:
            change.element = _written(entry, "value")
        change.neighbours = _neighbours(entry)
        return change
    if op not in ("add", "remove", "change"):
        raise DecodeError('"op" must be "add", "remove", "change" or "move"')
    old = None if op == "add" else _written(entry, "old")
    change = Change(op, path, old, None if op == "remove" else _written(entry, "new"))
    change.index = _count(entry, "index") if "index" in entry else None
    change.size = _count(entry, "size") if "size" in entry else None
    change.neighbours = _neighbours(entry)
    return change


def _neighbours(entry: dict[str, Any]) -> Neighbours | None:
    match entry.get("between"):
        case None:
            return None
        case [after, before]:
            return Neighbours(_key(after), _key(before))
    raise DecodeError('"between" must be a list of two keys')


def _key(text: object) -> Keyed | None:
    if text is None:
        return None
    steps = Path.parse(text).steps if isinstance(text, str) else ()
    if len(steps) != 1 or not isinstance(steps[0], Keyed):
        raise DecodeError(f'"between" must hold keys, such as [name="a"], not {mention(text)}')
    return steps[0]


def _written(entry: dict[str, Any], name: str) -> PatchValue:
    if name in entry:
        return PatchValue(entry[name], False)
    if f"{name}_wire" in entry:
        return PatchValue(entry[f"{name}_wire"], True)
    raise DecodeError(f'"{name}" is missing')


def _count(entry: dict[str, Any], name: str) -> int:
    number = entry.get(name)
    if not (type(number) is int and number >= 0):
        raise DecodeError(f'"{name}" must be a whole number, not {mention(number)}')
    return number
