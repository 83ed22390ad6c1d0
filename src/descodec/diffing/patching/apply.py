"""Applying changes to a message. Each is checked against what is there, or nothing is changed.

The changes to one list happen at once: paths count in the old list, and targets in the new one.
"""

from collections.abc import Iterable
from typing import Any

from descodec.convert.shallow import canonical, join, split
from descodec.diffing.changes import OPS, Change
from descodec.diffing.diff import Diff
from descodec.diffing.equality import canonical_if_sound
from descodec.diffing.findings import Findings, Place
from descodec.diffing.patching import patch_file
from descodec.diffing.patching.anchors import anchored, follow_drift
from descodec.diffing.patching.patch_file import Patch
from descodec.diffing.patching.placing import Placement, filled
from descodec.diffing.patching.sites import Site, find_by_key, spelled_out, tree_of
from descodec.diffing.redaction import masked, secrets_of
from descodec.diffing.reporting.brief import around_difference
from descodec.diffing.rules import DEFAULTS
from descodec.diffing.scan import checked, is_regular
from descodec.diffing.walk import Walk
from descodec.display.text import REDACTED, printable
from descodec.errors import ConflictError, DecodeError, LimitError, UsageError
from descodec.path import Key, Name, Qualified, UnknownField
from descodec.query.fields import element_of, field_at, is_map_key, no_field
from descodec.query.values import (
    BYTES,
    FieldValue,
    default,
    raw_of,
    unknown_by_number,
    unknown_form,
)
from descodec.reflect import kinds, runtime, validity
from descodec.reflect.hints import Text
from descodec.reflect.plan import Field, Plan
from descodec.reflect.rejection import Rejected
from descodec.wire.limits import too_deep

_ALL_UNKNOWN = Name(kinds.UNKNOWN_KEY)
_CONTRADICTION = "the patch contradicts itself here"


def apply(plan: Plan, data: bytes, changes: object, reveal: bool = False) -> bytes:
    """The patched message's bytes. Raises ConflictError if a change does not fit."""
    patch = _as_patch(changes)
    if patch.type_name not in (None, plan.name):
        wanted = printable(str(patch.type_name))
        raise ConflictError(f"the patch is for a {wanted}, not a {plan.name}")
    # Regular bytes are kept as they are, and so is the order of keys.
    if not is_regular(plan, data):
        data = runtime.normalize(plan, data)
    root = tree_of([spelled_out(plan, change) for change in patch.changes])
    try:
        follow_drift(plan, data, root, patch.lists)
        patched: bytes | None = _Patcher(reveal).value(plan.holder(), data, root)
    except RecursionError:
        raise too_deep() from None
    except ConflictError as conflict:
        raise (conflict if reveal else _discreet(plan, conflict)) from None
    if patched is None:
        raise root.conflict("the whole message cannot be removed")
    return patched


def _as_patch(changes: object) -> Patch:
    if isinstance(changes, Patch):
        return changes
    if isinstance(changes, Text):
        return patch_file.load(changes)
    if isinstance(changes, Diff):
        return changes.patch()
    listed: list[Any] = list(changes) if isinstance(changes, Iterable) else [changes]
    if not all(isinstance(change, Change) for change in listed):
        raise UsageError("expected a Diff, some changes, or the text of a patch file")
    for change in listed:
        if change.op not in OPS:
            raise UsageError(f"{change.op!r} is not an op", path=change.shown_path())
        if change.op == "move" and not isinstance(change.new, int):
            raise UsageError("a move needs its new index", path=change.shown_path())
    return anchored(None, listed)


def _discreet(plan: Plan, conflict: ConflictError) -> ConflictError:
    redacted, secret_steps = secrets_of(plan, conflict.path.steps)
    message = f"the value is not as the patch expects: {REDACTED}" if redacted else conflict.message
    return ConflictError(message, path=masked(conflict.path, secret_steps))


class _Patcher:
    """Throughout, None stands for a value that is not set."""

    def __init__(self, reveal: bool) -> None:
        self.reveal = reveal
        self.walk = Walk(DEFAULTS, Findings())

    def value(self, field: Field, value: Any, site: Site) -> Any:
        """Patches one value of a field: all of it, or else its parts."""
        change = _sole(site)
        if change is not None:
            old = None if change.op == "add" else _raw(field, change.held_old, site)
            self.expect(field, value, old, site)
            return None if change.op == "remove" else _raw(field, change.held_new, site)
        if not site.below:
            return value
        if value is None:
            raise site.conflict("the patch changes a part of this, but it is not there")
        if field.is_message:
            return self.message(field.message, value, site)
        for step, inner in site.below.items():
            plan = field.plans.find(step.name) if isinstance(step, Qualified) else None
            if plan is None or field.kind != kinds.BYTES:
                raise inner.conflict("the schema has nothing at this path")
            value = self.contents(plan, value, inner)
        return value

    def expect(self, field: Field, value: Any, expected: Any, site: Site) -> None:
        if value is expected or (isinstance(value, bytes) and value == expected):
            return
        if self.walk.equal(field, value, expected, Place(DEFAULTS.scope)):
            return
        if field.descriptor.full_name == "google.protobuf.Any.value":  # It may hold secrets.
            raise site.conflict("the bytes are not as the patch expects")
        old, new = (None if raw is None else FieldValue(field, raw) for raw in (expected, value))
        wanted, found, *_ = around_difference(old, new, 60, reveal=self.reveal)
        wanted, found = wanted if old else "nothing", found if new else "nothing"
        raise site.conflict(f"the patch expects {wanted}, but there is {found}")

    def message(self, plan: Plan, data: bytes, site: Site) -> bytes:
        level = split(plan, data)
        unknown = level.pop(kinds.UNKNOWN_KEY, b"")
        unknown_sites = []
        for step, inner in site.below.items():
            field = field_at(plan, step)
            if field is not None and plan.shape == kinds.ANY and field.number == 2:
                level["value"] = self.field(field, _as_expected(plan, level, inner), inner)
            elif field is not None:
                level[field.name] = self.field(field, level.get(field.name), inner)
            elif isinstance(step, UnknownField) or step == _ALL_UNKNOWN:
                unknown_sites.append(inner)
            elif plan.shape == kinds.ANY and isinstance(step, Qualified):
                packed = plan.plans.find(level.get("type_url", ""))
                if packed is None or packed.name != step.name:
                    raise inner.conflict(f"the Any does not hold a {step.name}")
                level["value"] = self.contents(packed, level.get("value", b""), inner)
            else:
                raise inner.conflict(no_field(plan, step))
        level = {name: value for name, value in level.items() if value is not None}
        _check_oneofs(plan, level, site)
        if (fault := _time_fault(plan, level)) and not _time_fault(plan, split(plan, data)):
            raise site.conflict(f"with this change, {fault}")
        known = join(plan, level)
        patched = known + _unknown(unknown, unknown_sites)
        if unknown_sites:
            _check_not_overridden(plan, known, patched, site)
        return patched

    def contents(self, plan: Plan, data: bytes, site: Site) -> bytes:
        try:
            contents = checked(plan, data)
        except DecodeError as error:
            raise site.conflict(f"the bytes are not a {plan.name}: {error}") from None
        return canonical(plan, self.value(plan.holder(), contents, site) or b"")

    def field(self, field: Field, value: Any, site: Site) -> Any:
        if not field.repeated:
            value = default(field) if value is None and field.implicit else value
            return self.value(field, value, site)
        if site.here:
            raise site.conflict("a list or a map is patched one element at a time")
        if field.is_map:
            return self.entries(field, value or {}, site)
        return self.items(field, value or [], site)

    def entries(self, field: Field, entries: dict[Any, Any], site: Site) -> dict[Any, Any]:
        held = element_of(field)
        for step, inner in site.below.items():
            if not (isinstance(step, Key) and is_map_key(field, step.value)):
                raise inner.conflict("this is not a key of the map")
            entries[step.value] = self.value(held, entries.get(step.value), inner)
        return {key: value for key, value in entries.items() if value is not None}

    def items(self, field: Field, items: list[Any], site: Site) -> list[Any]:
        find_by_key(field, items, site.below.values())
        edited: dict[int, Any] = {}  # None where an element leaves its place.
        placed: list[Placement] = []
        for inner in site.below.values():
            placed += [self.added(field, items, x, inner) for x in inner.here if x.op == "add"]
            if not inner.needs_element():
                continue
            index = inner.now
            if index is None or index >= len(items):
                raise inner.conflict("the list has no such element")
            if index in edited:
                raise inner.conflict(_CONTRADICTION)
            move = next((change for change in inner.here if change.op == "move"), None)
            inner.here = [each for each in inner.here if each.op != "add" and each is not move]
            edited[index] = self.value(field, items[index], inner)
            if move is not None and edited[index] is not None:
                self.check_move(field, items[index], move, inner)
                target = inner.target(move.new)
                placed.append(Placement(target, edited[index], move.neighbours, inner))
                edited[index] = None
        return filled(field, items, edited, placed)

    def added(self, field: Field, items: list[Any], change: Change, site: Site) -> Placement:
        if site.index is None and site.now is not None:
            self.expect(field, items[site.now], None, site)
        if site.targets is None and change.size not in (None, len(items)):
            sizes = f"of length {change.size}, but its length is {len(items)}"
            raise site.conflict(f"the patch expects a list {sizes}")
        index = change.index if site.index is None else site.index
        target = len(items) if index is None else site.target(index)
        return Placement(target, _raw(field, change.held_new, site), change.neighbours, site)

    def check_move(self, field: Field, item: Any, move: Change, site: Site) -> None:
        if move.old != (site.now if site.index is None else site.index):
            raise site.conflict(
                f"the patch expects this at index {move.old}, but it is at {site.now}"
            )
        if move.element is not None:
            self.expect(field, item, _raw(field, move.element, site), site)


def _as_expected(plan: Plan, level: dict[str, Any], site: Site) -> Any:
    """An Any's bytes, or those that a change expects if they are the same message."""
    packed, value = plan.plans.find(level.get("type_url", "")), level.get("value")
    if packed is None or value is None or not site.here or site.here[0].op != "change":
        return value
    expected = _raw(BYTES, site.here[0].held_old, site)
    is_same = canonical_if_sound(packed, value) == canonical_if_sound(packed, expected)
    return expected if is_same else value


def _sole(site: Site) -> Change | None:
    """The change to the whole of what is at a site, which no other may touch."""
    if site.here and (len(site.here) > 1 or site.below or site.here[0].op == "move"):
        raise site.conflict(_CONTRADICTION)
    return site.here[0] if site.here else None


def _raw(field: Field, value: Any, site: Site) -> Any:
    """A change's value as `split` would give it."""
    try:
        raw = raw_of(field, value)
        return checked(field.message, raw) if field.is_message else raw
    except Rejected as found:
        problem = found.problems[0]
        message = f"the patch's value does not fit: {problem.message}"
        raise ConflictError(message, path=site.path / problem.path) from None
    except LimitError:
        raise
    except DecodeError as error:
        raise site.conflict(f"the patch's value is damaged: {error}") from None


def _check_oneofs(plan: Plan, level: dict[str, Any], site: Site) -> None:
    for oneof in plan.descriptor.oneofs:
        members = [member.name for member in oneof.fields if member.name in level]
        if len(members) > 1:
            raise site.conflict(f"oneof {oneof.name} would hold both {' and '.join(members[:2])}")


def _check_not_overridden(plan: Plan, known: bytes, patched: bytes, site: Site) -> None:
    """A field that was unknown where the patch was made may be one that this schema knows."""
    after = split(plan, checked(plan, patched))
    for name, value in split(plan, checked(plan, known)).items():
        now = after.get(name)
        # Maps may be in any order, and NaN equals NaN.
        if isinstance(value, dict) and isinstance(now, dict):
            value, now = (sorted(map(repr, each.items())) for each in (value, now))
        if name != kinds.UNKNOWN_KEY and repr(now) != repr(value):
            raise site.conflict(f"an unknown field in the patch would replace {name}, which is set")


def _time_fault(plan: Plan, level: dict[str, Any]) -> str | None:
    """A change to the seconds or the nanos alone can make a time that is none."""
    seconds, nanos = level.get("seconds", 0), level.get("nanos", 0)
    try:
        if plan.shape == kinds.TIMESTAMP:
            validity.check_timestamp(seconds, nanos)
        elif plan.shape == kinds.DURATION:
            validity.check_duration(seconds, nanos)
    except Rejected as found:
        return found.problems[0].message
    return None


def _unknown(data: bytes, sites: list[Site]) -> bytes:
    """Patches unknown fields by number, or all at once, as the number 0."""
    by_number = [isinstance(site.step, UnknownField) for site in sites]
    if any(by_number) and not all(by_number):
        raise sites[by_number.index(False)].conflict(_CONTRADICTION)
    groups = unknown_by_number(data) if any(by_number) else {0: data}
    for site in sites:
        change = _sole(site)
        if change is None:
            raise site.conflict("an unknown field has no parts")
        number = site.step.number if isinstance(site.step, UnknownField) else 0
        old = b"" if change.op == "add" else _records(change.held_old, number, site)
        if unknown_form(groups.get(number, b"")) != unknown_form(old):
            raise site.conflict("the unknown field is not as the patch expects")
        groups[number] = b"" if change.op == "remove" else _records(change.held_new, number, site)
    return b"".join(groups.values())


def _records(value: Any, number: int, site: Site) -> bytes:
    """An unknown field's value, which must be whole records: of this number, unless it is 0."""
    data: bytes = _raw(BYTES, value, site)
    try:
        if unknown_by_number(data).keys() <= {number} or not number:
            return data
    except DecodeError:
        pass
    raise site.conflict("the patch's value is not the wire bytes of this field")
