"""What values mean under a comparison's options: which are equal, and what is inside them."""

import math
import struct
from collections import Counter
from typing import Any, Final

from descodec.convert.shallow import canonical, split
from descodec.diffing.numbers import holds_numbers, listed
from descodec.diffing.redaction import fields_within
from descodec.diffing.rules import DiffOptions
from descodec.diffing.scan import checked
from descodec.errors import DecodeError
from descodec.path import Qualified, UnknownField
from descodec.query.fields import embedded_type
from descodec.query.keys import KeyReader, key_reader
from descodec.query.scope import Scope
from descodec.query.values import default, scalar_form, unknown_by_number, unknown_form
from descodec.reflect import kinds
from descodec.reflect.plan import Field, Plan

MAX_OPENING_DEPTH: Final = 50  # Below this, an Any's contents count as one value.
_SMALL: Final = 64  # Messages of up to this many bytes tend to recur, so their forms are shared.
_MOST_SHARED: Final = 4096
_CHUNK: Final = 32  # Numbers in a long list that share one form.


class Equality:
    """The part of a walk that pairing needs. One that is `for_patch` minds the bits of a NaN."""

    def __init__(self, options: DiffOptions, for_patch: bool) -> None:
        self.options: Final = options
        self.rules: Final = options.rules
        self.for_patch: Final = for_patch
        self.depth = 0
        self.map_key: object = None  # That of the nearest enclosing map entry.
        self._meets_comparer: Final[dict[Plan, bool]] = {}
        self._small_forms: Final[dict[object, dict[bytes, object]]] = {}

    def equal(self, field: Field, a: Any, b: Any, scope: Scope) -> bool:
        """Whether two single values of a field have no changes between them."""
        raise NotImplementedError

    def same_scalar(self, a: object, b: object) -> bool:
        if not (isinstance(a, float) and isinstance(b, float)):
            return a == b
        if (a == b and a != 0.0) or (self.options.has_tolerance and self.options.close(a, b)):
            return True
        if self.for_patch:
            return struct.pack("<d", a) == struct.pack("<d", b)
        return scalar_form(a) == scalar_form(b)

    def key_of(self, field: Field, scope: Scope) -> KeyReader | None:
        """The key of a list, if it has one."""
        if not field.is_message or not (scope.keys or self.rules.keys):
            return None
        for key in reversed(scope.keys):
            reader = key_reader(field.message, key)
            if reader is not None:
                return reader
        usual = self.rules.keys.get(field.descriptor.full_name)
        return None if usual is None else key_reader(field.message, usual)

    def meets_comparer(self, field: Field) -> bool:
        """Whether one of the rules' comparers could be called within a value of this field."""
        if self.for_patch or not self.rules.comparers:
            return False
        if not field.is_message:
            return True
        if field.message not in self._meets_comparer:
            fields = [field, *fields_within(field.message)]
            self._meets_comparer[field.message] = any(map(self._may_hold_compared, fields))
        return self._meets_comparer[field.message]

    def _may_hold_compared(self, field: Field) -> bool:
        if not field.is_message:
            return field.descriptor.full_name in self.rules.embedded
        plan = field.message
        return plan.name in self.rules.comparers or plan.shape == kinds.ANY or plan.extendable

    def embedded_type(self, field: Field) -> Plan | None:
        """The type of message that the rules say a bytes field holds here."""
        return embedded_type(self.rules.embedded, field, self.map_key)

    def packed_type(self, plan: Plan, level: dict[str, Any], scope: Scope) -> Plan | None:
        """The type of an Any's contents, if it goes by them."""
        if plan.shape != kinds.ANY or not scope.opens(plan):
            return None
        return plan.plans.find(level.get("type_url", ""))

    def opened(self, plan: Plan | None, data: bytes) -> bytes | None:
        """Bytes that hold a message, made regular. None if they must stay bytes."""
        if plan is None or self.depth >= MAX_OPENING_DEPTH:
            return None
        try:
            return checked(plan, data)
        except DecodeError:
            return None

    # Forms, as `likeness` describes them. They leave out what is ignored.

    def form(self, field: Field, value: Any, scope: Scope) -> object:
        if not field.is_message:
            inner = self.embedded_type(field)
            return scalar_form(value) if inner is None else self._contents_form(inner, value, scope)
        if len(value) > _SMALL:
            return self._message_form(field.message, value, scope)
        place = field, scope, self.map_key if self.rules.embedded else None
        forms = self._small_forms.setdefault(place, {})
        form = forms.get(value)
        if form is None:
            if len(forms) >= _MOST_SHARED:
                forms.clear()
            form = forms[value] = self._message_form(field.message, value, scope)
        return form

    def _contents_form(self, plan: Plan, data: bytes, scope: Scope) -> object:
        contents = self.opened(plan, data)
        if contents is None:
            return canonical_if_sound(plan, data)
        return self._message_form(plan, contents, scope.step(Qualified(plan.name)))

    def _message_form(self, plan: Plan, data: bytes, scope: Scope) -> object:
        parts: list[tuple[int, object]] = []
        level = {} if scope.ignored else split(plan, data)
        self.depth += 1
        packed = self.packed_type(plan, level, scope)
        if packed is not None:
            parts.append((0, self._contents_form(packed, level.pop("value", b""), scope)))
        for number, records in unknown_by_number(level.pop(kinds.UNKNOWN_KEY, b"")).items():
            if not scope.step(UnknownField(number)).ignored:
                parts.append((-number, unknown_form(records)))
        for name, value in level.items():
            field = plan.by_name[name]
            form = self._field_form(field, value, scope.field(field))
            if form is not None:
                parts.append((field.number, form))
        self.depth -= 1
        return frozenset(parts)

    def _field_form(self, field: Field, value: Any, scope: Scope) -> object:
        """None for a field that might as well not be set."""
        if scope.ignored or (field.repeated and scope.any_element().ignored):
            return None
        if field.is_map:
            return self._map_form(field.message.fields[1], value, scope) or None
        if field.repeated and len(value) > _CHUNK and holds_numbers(field) and not scope.unordered:
            return _numbers_form(field, value)
        if field.repeated:
            forms = [self.form(field, item, scope.any_element()) for item in value]
            if scope.unordered or self.key_of(field, scope) is not None:
                return frozenset(Counter(forms).items())
            return tuple(forms)
        form = self.form(field, value, scope)
        if self.options.equivalent and form == self.form(field, default(field), scope):
            return None
        return form

    def _map_form(self, field: Field, entries: dict[Any, Any], scope: Scope) -> frozenset[object]:
        outer = self.map_key
        parts: list[object] = []
        for key, value in entries.items():
            self.map_key = key
            inner = scope.entry(key)
            if not inner.ignored:
                parts.append((key, self.form(field, value, inner)))
        self.map_key = outer
        return frozenset(parts)


def canonical_if_sound(plan: Plan, data: bytes) -> bytes:
    """Damaged bytes stay as they are."""
    try:
        return canonical(plan, data)
    except DecodeError:
        return data


def _numbers_form(field: Field, items: list[Any]) -> object:
    if math.isnan(sum(items)):
        items = [math.nan if math.isnan(item) else item for item in items]
    numbers = listed(field, items)
    return tuple([numbers.cut(start, start + _CHUNK) for start in range(0, len(items), _CHUNK)])
