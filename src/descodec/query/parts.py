"""A message as a tree of parts. Each stays wire bytes until its own parts are asked for."""

from collections.abc import Callable
from typing import Any, final

from descodec import wire
from descodec.convert.shallow import sorted_keys, split
from descodec.errors import DecodeError
from descodec.path import Key, Path, Qualified, Step, UnknownField
from descodec.query.fields import Embedded, element_of, embedded_type
from descodec.query.lookup import field_value
from descodec.query.values import FieldValue, plain_json, styled_message
from descodec.reflect import kinds, runtime
from descodec.reflect.plan import Field, Plan
from descodec.wire.limits import MAX_DEPTH, too_deep


@final
class Fixed:
    """The bits of an unknown field of fixed width, which may be an integer or a float."""

    def __init__(self, bits: int, size: int) -> None:
        self.bits = bits
        self.size = size


@final
class Stored:
    """Something in no message, such as a tensor. `members` gives its steps, values and types."""

    def __init__(
        self, item: object, members: Callable[[], list[tuple[Step, object, Plan | None]]]
    ) -> None:
        self.item = item
        self.members = members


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
        self.value = value
        self.plan = plan
        self.embedded = embedded
        self.field = field
        self.parent = parent
        self.mark = mark
        self.redacted = False  # Whether this is a `debug_redact` field, or lies in one.
        self.map_key: object = None  # That of the nearest enclosing map entry.
        self.depth = 0  # In messages.
        self._path: Path | None = None
        if parent is not None:
            self.redacted, self.map_key, self.depth = parent.redacted, parent.map_key, parent.depth

    @property
    def is_message(self) -> bool:
        return self.plan is not None and isinstance(self.value, bytes)

    @property
    def is_any(self) -> bool:
        return self.plan is not None and self.plan.shape == kinds.ANY and self.is_message

    @property
    def is_collection(self) -> bool:
        return isinstance(self.value, (list, dict))

    @property
    def step(self) -> Step:
        mark = self.mark
        if isinstance(mark, Field):
            return mark.step
        return Key(mark) if isinstance(mark, (int, str, bytes)) else mark

    @property
    def path(self) -> Path:
        if self._path is None:
            above = () if self.parent is None else self.parent.path.steps
            self._path = Path(above if self.mark is None else (*above, self.step))
        return self._path

    def member(self, field: Field, value: Any) -> "Part":
        held = element_of(field)
        plan = held.message if held.is_message else None
        part = Part(value, plan, self.embedded, held, self, field)
        part.redacted = self.redacted or field.redacted
        part.depth += 1
        if part.depth > MAX_DEPTH + 1:
            raise too_deep()
        return part

    def element(self, key: Any, value: Any) -> "Part":
        part = Part(value, self.plan, self.embedded, self.field, self, key)
        if isinstance(self.value, dict):
            part.map_key = key
        return part

    def children(self) -> list["Part"]:
        """A collection's elements, a message's fields, or the one message inside this part."""
        value = self.value
        if isinstance(value, dict):
            return [self.element(key, value[key]) for key in sorted_keys(value)]
        if isinstance(value, list):
            return [self.element(index, item) for index, item in enumerate(value)]
        if isinstance(value, Stored):
            members = value.members()
            return [Part(x, plan, self.embedded, None, self, step) for step, x, plan in members]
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

    def inside(self) -> "Part | None":
        """The message in an Any or in bytes, if its type is known and it is sound."""
        data, holder = self.value, self.parent
        if not isinstance(data, bytes) or self.depth >= MAX_DEPTH:
            return None
        if self.plan is not None and self.plan.shape == kinds.ANY:
            url, value = [field_value(self.plan, field, data) for field in self.plan.fields]
            plan, data = self.plan.plans.find(url or ""), value or b""
        elif self.plan is None and holder is not None and holder.is_any:
            return holder.inside()  # This is its `value`, whose secrets only its type can tell.
        else:
            plan = self.field and embedded_type(self.embedded, self.field, self.map_key)
        if plan is None:
            return None
        try:
            runtime.parse(plan, data)
        except DecodeError:
            return None
        part = Part(data, plan, self.embedded, None, self, Qualified(plan.name))
        part.depth += 1
        return part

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
        if self.field is not None or not isinstance(self.value, bytes) or self.depth > MAX_DEPTH:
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
        parts = []
        for number, items in values.items():
            held = items if len(items) > 1 else items[0]
            parts.append(Part(held, None, self.embedded, None, self, UnknownField(number)))
            parts[-1].depth += 1
        return parts


def _json_key(key: object) -> str:
    if isinstance(key, bytes):
        return key.decode(errors="backslashreplace")
    return key if isinstance(key, str) else str(key).lower()
