"""A message as a tree of parts. Each stays wire bytes until its own parts are asked for."""

from collections.abc import Callable
from typing import Any, Final, NamedTuple, final

from descodec import wire
from descodec.convert.shallow import sorted_keys, split
from descodec.errors import DecodeError
from descodec.path import Path, Qualified, Step, UnknownField
from descodec.query.fields import Embedded, element_of, embedded_type, step_to
from descodec.query.lookup import field_value
from descodec.query.values import FieldValue, plain_json, styled_message
from descodec.reflect import kinds, runtime
from descodec.reflect.plan import Field, Plan
from descodec.wire.limits import MAX_DEPTH, too_deep


class Fixed(NamedTuple):
    """The bits of an unknown field of fixed width, which may be an integer or a float."""

    bits: int
    size: int


class Stored(NamedTuple):
    """Something in no message, such as a tensor. `members` gives its steps, values and types."""

    item: Any
    members: Callable[[], list[tuple[Step, Any, Plan | None]]]


@final
class Part:
    """A value, a list or a map, in the form that `shallow.split` gives, and the way to it.

    With a `plan`, each value is a message of that type. With no `field` either, it has no known
    type. `mark` is the field, the index, the map key or the step that leads here from `parent`.
    """

    def __init__(
        self,
        value: Any,
        plan: Plan | None,
        embedded: Embedded,
        field: Field | None = None,
        parent: "Part | None" = None,
        mark: Any = None,
    ) -> None:
        self.value: Final = value
        self.plan: Final = plan
        self.embedded: Final = embedded
        self.field: Final = field
        self.parent: Final = parent
        self.mark: Final = mark
        self.is_collection: Final = isinstance(value, (list, dict))
        self.is_message: Final = plan is not None and isinstance(value, bytes)
        # Whether this is a `debug_redact` field, or lies in one.
        self.redacted: bool = isinstance(mark, Field) and mark.redacted
        self.map_key: object = None  # That of the nearest enclosing map entry.
        self.depth: int = 0  # In messages.
        self._path: Path | None = None
        if parent is not None:
            self.redacted = self.redacted or parent.redacted
            self.map_key = mark if isinstance(parent.value, dict) else parent.map_key
            self.depth = parent.depth + 1 if isinstance(parent.value, bytes) else parent.depth
            if self.depth > MAX_DEPTH + 1:
                raise too_deep()

    @property
    def is_any(self) -> bool:
        return self.plan is not None and self.plan.shape == kinds.ANY and self.is_message

    @property
    def type_url(self) -> str:
        """That of an Any."""
        assert self.plan is not None
        return str(field_value(self.plan, self.plan.fields[0], self.value) or "")

    @property
    def is_untyped(self) -> bool:
        """Whether this is one value, of no known type."""
        return self.plan is None and self.field is None and not self.is_collection

    @property
    def step(self) -> Step:
        return step_to(self.mark)

    @property
    def path(self) -> Path:
        if self._path is None:
            above = Path() if self.parent is None else self.parent.path
            is_implied = isinstance(self.mark, Field) and self.mark.is_implied
            self._path = above if self.mark is None or is_implied else above / self.step
        return self._path

    def member(self, field: Field, value: Any) -> "Part":
        held = element_of(field)
        plan = held.message if held.is_message else None
        return Part(value, plan, self.embedded, held, self, field)

    def element(self, key: Any) -> "Part":
        if isinstance(self.value, list):
            key %= len(self.value)
        return Part(self.value[key], self.plan, self.embedded, self.field, self, key)

    def child(self, step: Step, value: object, plan: Plan | None = None) -> "Part":
        """A part below this one that no known field holds."""
        return Part(value, plan, self.embedded, None, self, step)

    def children(self) -> list["Part"]:
        """A collection's elements, a message's fields, or the one message inside this part."""
        value = self.value
        if isinstance(value, dict):
            return [self.element(key) for key in sorted_keys(value)]
        if isinstance(value, list):
            return [self.element(index) for index in range(len(value))]
        if isinstance(value, Stored):
            return [self.child(step, item, plan) for step, item, plan in value.members()]
        inner = self.inside()
        return self.fields() if inner is None else [inner]

    def fields(self) -> list["Part"]:
        """The fields that are set, known or not."""
        plan = self.plan
        if plan is None:
            return self._numbered(self.value) if self._may_be_message() else []
        level = split(plan, self.value)
        unknown = self._numbered(level.pop(kinds.UNKNOWN_KEY, b""))
        return [self.member(plan.by_name[name], item) for name, item in level.items()] + unknown

    def packed(self) -> "Part | None":
        """The message in an Any or in bytes, if its type is known. It may be damaged."""
        data = self.value
        if self.plan is not None and self.is_any:
            plan = self.plan.plans.find(self.type_url)
            data = field_value(self.plan, self.plan.fields[1], data) or b""
        else:
            plan = self.field and embedded_type(self.embedded, self.field, self.map_key)
        return plan and self.child(Qualified(plan.name), data, plan)

    def inside(self) -> "Part | None":
        """Like `packed`, for a message that is sound."""
        if not isinstance(self.value, bytes) or self.depth >= MAX_DEPTH:
            return None
        if self.plan is None and self.parent is not None and self.parent.is_any:
            # This is its `value`, whose secrets only its type can tell.
            return self.parent.inside()
        inner = self.packed()
        if inner is not None and inner.plan is not None:
            try:
                runtime.parse(inner.plan, inner.value)
            except DecodeError:
                return None
        return inner

    def styled(self, json: bool) -> Any:
        """The value in the Python or the JSON style."""
        value = self.value
        if isinstance(value, list):
            return [child.styled(json) for child in self.children()]
        if isinstance(value, dict):
            entries = [(child.mark, child.styled(json)) for child in self.children()]
            return {_json_key(key) if json else key: item for key, item in entries}
        if self.field is not None:
            return FieldValue(self.field, value).styled(json)
        if self.plan is not None:
            return styled_message(self.plan, value, json)
        plain = value.bits if isinstance(value, Fixed) else value
        return plain_json(plain) if json else plain

    def _may_be_message(self) -> bool:
        """Short words often parse as fields, so bytes of no known type are text if they can be."""
        if not (self.is_untyped and isinstance(self.value, bytes)) or self.depth > MAX_DEPTH:
            return False
        return self.parent is None or not self.value.decode(errors="surrogateescape").isprintable()

    def _numbered(self, data: bytes) -> list["Part"]:
        """Fields of no known type. One that recurs is a list. Empty if these are not fields."""
        values: dict[int, list[object]] = {}
        try:
            for number, wire_type, value, _, _ in wire.records(data):
                found: object = value
                if isinstance(value, int) and wire_type != wire.VARINT:
                    found = Fixed(value, 4 if wire_type == wire.I32 else 8)
                values.setdefault(number, []).append(found)
        except DecodeError:
            return []
        return [
            self.child(UnknownField(number), items if len(items) > 1 else items[0])
            for number, items in values.items()
        ]


def _json_key(key: object) -> str:
    if isinstance(key, bytes):
        return key.decode(errors="backslashreplace")
    return key if isinstance(key, str) else str(key).lower()
