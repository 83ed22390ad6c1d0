"""What values mean under a comparison's options: which are equal, and what is inside them."""

import math
import struct
from collections import Counter
from typing import Any, Final

from descodec.convert import statements
from descodec.convert.shallow import canonical, split
from descodec.diffing.findings import Place
from descodec.diffing.numbers import holds_numbers, listed
from descodec.diffing.redaction import fields_within
from descodec.diffing.rules import DiffOptions
from descodec.diffing.scan import checked
from descodec.errors import DecodeError
from descodec.query.fields import element_of, embedded_type
from descodec.query.keys import KeyReader, key_reader
from descodec.query.scope import Scope
from descodec.query.values import default, is_float, scalar_form, unknown_by_number, unknown_form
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
        self._meets_comparer: Final[dict[Plan, bool]] = {}
        self._small_forms: Final[dict[object, dict[bytes, object]]] = {}

    def equal(self, field: Field, a: Any, b: Any, at: Place) -> bool:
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

    def keeps_order(self, field: Field, scope: Scope) -> bool:
        return not scope.unordered and self.key_of(field, scope) is None

    def is_inexact(self, field: Field, at: Place) -> bool:
        """Whether values of a field may be equal although their forms differ."""
        if not field.is_message and self.embedded_type(field, at) is None:
            return self.options.has_tolerance and is_float(field)
        if self.options.inexact or self.for_patch or not self.rules.comparers:
            return self.options.inexact
        if field.is_message and field.message not in self._meets_comparer:
            fields = [field, *fields_within(field.message)]
            self._meets_comparer[field.message] = any(map(self._may_hold_compared, fields))
        return not field.is_message or self._meets_comparer[field.message]

    def _may_hold_compared(self, field: Field) -> bool:
        if not field.is_message:
            return field.descriptor.full_name in self.rules.embedded
        plan = field.message
        return plan.name in self.rules.comparers or plan.shape == kinds.ANY or plan.extendable

    def embedded_type(self, field: Field, at: Place) -> Plan | None:
        """The type of message that the rules say a bytes field holds here."""
        return embedded_type(self.rules.embedded, field, at.map_key)

    # Forms, as `likeness` describes them. They leave out what is ignored.

    def form(self, field: Field, value: Any, at: Place) -> object:
        if not field.is_message:
            inner = self.embedded_type(field, at)
            return scalar_form(value) if inner is None else self._contents_form(inner, value, at)
        if len(value) > _SMALL:
            return self._message_form(field.message, value, at)
        context = field, at.scope, at.map_key if self.rules.embedded else None
        forms = self._small_forms.setdefault(context, {})
        form = forms.get(value)
        if form is None:
            if len(forms) >= _MOST_SHARED:
                forms.clear()
            form = forms[value] = self._message_form(field.message, value, at)
        return form

    def _contents_form(self, plan: Plan, data: bytes, at: Place) -> object:
        inside = at.contents(plan)
        contents = opened(plan, data, inside)
        if contents is None:
            return canonical_if_sound(plan, data)
        return self._message_form(plan, contents, inside)

    def _message_form(self, plan: Plan, data: bytes, at: Place) -> object:
        parts: list[tuple[int, object]] = []
        level = {} if at.scope.ignored else split(plan, data)
        packed = packed_type(plan, level, at.scope)
        if packed is not None:
            parts.append((0, self._contents_form(packed, level.pop("value", b""), at)))
        if kinds.UNKNOWN_KEY in level:
            for number, records in unknown_by_number(level.pop(kinds.UNKNOWN_KEY)).items():
                is_mark = number == statements.NUMBER and self.options.partial
                if not (is_mark or at.scope.unknown(plan, number).ignored):
                    parts.append((-number, unknown_form(records)))
        for name, value in level.items():
            field = plan.by_name[name]
            if plan.shape == kinds.VALUE and not field.is_message:  # Its kind counts, even if zero.
                form = None if at.field(field).scope.ignored else scalar_form(value)
            else:
                form = self._field_form(field, value, at.field(field))
            if form is not None:
                parts.append((field.number, form))
        return frozenset(parts)

    def _field_form(self, field: Field, value: Any, at: Place) -> object:
        """None for a field that might as well not be set."""
        scope = at.scope
        if scope.ignored or (field.repeated and scope.any_element().ignored):
            return None
        if field.is_map:
            held, keys = element_of(field), [key for key in value if not scope.entry(key).ignored]
            return frozenset([(k, self.form(held, value[k], at.entry(k))) for k in keys]) or None
        if field.repeated and len(value) > _CHUNK and holds_numbers(field) and not scope.unordered:
            return _numbers_form(field, value)
        if field.repeated:
            each = at.element()
            forms = [self.form(field, item, each) for item in value]
            return (
                tuple(forms)
                if self.keeps_order(field, scope)
                else frozenset(Counter(forms).items())
            )
        form = self.form(field, value, at)
        if self.options.equivalent and form == self.form(field, default(field), at):
            return None
        return form


def packed_type(plan: Plan, level: dict[str, Any], scope: Scope) -> Plan | None:
    """The type of an Any's contents, if it goes by them."""
    if plan.shape != kinds.ANY or not scope.opens(plan):
        return None
    return plan.plans.find(level.get("type_url", ""))


def opened(plan: Plan, data: bytes, at: Place) -> bytes | None:
    """Bytes that hold a message, made regular. None if they must stay bytes."""
    try:
        return checked(plan, data) if at.depth < MAX_OPENING_DEPTH else None
    except DecodeError:
        return None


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
