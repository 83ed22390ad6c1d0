"""Conditions on a message: `PATH OP VALUE`, or a path alone, which must be set. `!` negates."""

import math
import operator
import re
from collections.abc import Callable
from typing import Any, Final, final

from descodec.convert.scalar_writer import from_json_bytes
from descodec.display.text import Literal, printable
from descodec.errors import UsageError
from descodec.path import AnyElement, Path, parse_literal, parse_start
from descodec.query.binding import Root, try_each
from descodec.query.fields import element_of, wrapped_fields
from descodec.query.lookup import field_value, follow_hops
from descodec.query.parts import Part
from descodec.query.selecting import Selector
from descodec.query.values import default, is_float, raw_of_literal, scalar_form
from descodec.reflect import kinds
from descodec.reflect.plan import Field, Plan
from descodec.reflect.rejection import Rejected
from descodec.wire.limits import MAX_DEPTH, too_deep

_OPERATORS: Final[dict[str, Callable[[Any, Any], Any]]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NOT_FINITE: Final = re.compile(r"(?i)nan|[-+]?inf(inity)?")
_UNFIT: Final = object()  # For a field of whose type the user's value cannot be.


@final
class Condition:
    """Holds if it does for any value at its path. So it never does for a field that is not set."""

    def __init__(self, root: Root, text: str) -> None:
        self.text = text.strip()
        self._is_negated: Final = self.text.startswith("!")
        path, rest = split_condition(text)
        self.selector = Selector(root, path, finds_zeros=bool(rest))
        self.applied = False  # Whether any message so far had a value that it could be asked of.
        self.misfit: str | None = None  # Why it could not be asked of some value.
        self.compare: Callable[[Any, Any], Any] | None = None
        self.spelled = ""
        self._orders_numbers = False
        self._may_be_number = False  # Whether any field that the path leads to holds numbers.
        self._operands: Final[dict[Field, object]] = {}
        routes = [bound.hops(root.plan) for bound in self.selector.bounds]
        self._routes: Final = routes if rest and all(routes) else []  # Quicker than the selector.
        if rest:
            match = re.fullmatch(r"(!=|<=|>=|<|>|=)=?\s*(.+)", rest, re.DOTALL)
            if match is None:
                raise UsageError(f"expected one of {' '.join(_OPERATORS)} and a value after {path}")
            self.compare, self.spelled = _OPERATORS[match[1]], match[2]
            is_number = type(_literal(self.spelled)) in (int, float)
            self._orders_numbers = is_number and match[1] not in ("=", "!=")
            self._check_value()

    def holds(self, data: bytes) -> bool:
        return self._holds_in(data) != self._is_negated

    def _holds_in(self, data: bytes) -> bool:
        if not self._routes:
            return any(self._holds_at(part) for part in self.selector.parts(data))
        for hops in self._routes:
            values: list[Any] = []
            follow_hops(hops, 0, data, values)
            if self._holds_for(element_of(hops[-1][1]), values, 0):
                return True
        return False

    def _holds_at(self, part: Part) -> bool:
        if self.compare is None:
            self.applied = True
            return _is_set(part)
        field = part.field or (part.plan and part.plan.holder())  # No field holds an Any's message.
        return field is not None and self._holds_for(field, part.value, 0)

    def _holds_for(self, field: Field, value: Any, depth: int) -> bool:
        if isinstance(value, dict):
            value = list(value.values())
        if isinstance(value, list):
            return any(self._holds_for(field, item, depth) for item in value)
        if not field.is_message or _is_time(field.message):
            return self._compares(field, value)
        if depth > MAX_DEPTH:
            raise too_deep()
        if field.message.shape == kinds.VALUE:
            return self._holds_for_json(field.message, value, depth)
        for inner in wrapped_fields(field.message):
            held = field_value(field.message, inner, value)
            if held is not None and self._holds_for(element_of(inner), held, depth + 1):
                return True
        return False

    def _holds_for_json(self, plan: Plan, value: bytes, depth: int) -> bool:
        """A value in a Struct may be of any kind, and is unequal to one of another kind."""
        for kind in plan.fields:
            held = field_value(plan, kind, value)
            if held is not None and self._is_comparable(kind, held):
                return self._holds_for(kind, held, depth + 1)
        is_unequal = self.compare is operator.ne
        self.applied = self.applied or is_unequal or self.spelled == "null"
        return is_unequal

    def _is_comparable(self, kind: Field, held: Any) -> bool:
        if self.spelled == "null" or kind.name == "null_value":
            return self.spelled == "null" and kind.name == "null_value"
        if kind.is_message:  # A list goes by its elements, as any list does.
            return kind.name == "list_value" and bool(held)
        if kind.kind == kinds.STRING and self._orders_numbers:
            self.misfit = f"{self.selector.path} is text; to order text, put the value in quotes"
            return False
        return self._operand_for(kind) is not _UNFIT

    def _operand_for(self, field: Field) -> object:
        operand = self._operands.get(field)
        if operand is None:
            try:
                operand = _ordered(field, self._operand(field))
            except UsageError as error:
                operand, self.misfit = _UNFIT, error.message
            self._operands[field] = operand
        return operand

    def _compares(self, field: Field, value: Any) -> bool:
        operand = self._operand_for(field)
        if operand is _UNFIT or self.compare is None:
            return self.compare is operator.ne  # Values of two kinds are unequal.
        if field.kind == kinds.STRING and self._orders_numbers and self._may_be_number:
            self.misfit = f"{self.selector.path} is text; to order text, put the value in quotes"
            return False
        self.applied = True
        if isinstance(operand, frozenset):
            return bool(self.compare(value in operand, True))
        if isinstance(operand, float) and math.isnan(operand) and math.isnan(value):
            return bool(self.compare(0, 0))  # As in a diff, NaN equals NaN.
        return bool(self.compare(_ordered(field, value), operand))

    def _operand(self, field: Field) -> object:
        """The value that the user wrote, as one of this field's. UsageError if it cannot be."""
        value = _literal(self.spelled)
        is_order = self.compare is not operator.eq and self.compare is not operator.ne
        if field.descriptor.full_name == "google.protobuf.FieldMask.paths":  # JSON has camelCase.
            if "," in str(value):
                raise UsageError(f"{self.selector.path} is a mask: ask for one path at a time")
            return re.sub(r"[A-Z]", lambda letter: f"_{letter[0].lower()}", str(value))
        if field.kind == kinds.BOOL and self.spelled in ("True", "False"):  # As Python spells them.
            return self.spelled == "True"
        if field.enum is not None and field.enum.is_null and self.spelled == "null":
            return 0
        if field.kind == kinds.BYTES and is_order and not self.spelled.startswith(('"', 'b"')):
            raise UsageError(
                f'{self.selector.path} is bytes; to order them, write "text" or b"..."'
            )
        if field.kind == kinds.STRING or field.kind == kinds.BYTES:
            text = value if isinstance(value, (str, bytes)) else self.spelled
            is_spelled = field.kind == kinds.BYTES and isinstance(text, str) and not is_order
            return _bytes_spelled_as(field, str(text)) if is_spelled else text
        if is_float(field) and _NOT_FINITE.fullmatch(self.spelled):
            return float(self.spelled)
        is_number = type(value) is int or (isinstance(value, float) and not math.isnan(value))
        if field.is_integer and field.enum is None and is_number and is_order:
            return value  # A bound need not be a value that the field can hold.
        return raw_of_literal(field, value, self.selector.path)

    def _check_value(self) -> None:
        """The value must fit one of the fields that the path can lead to."""
        fields = [element_of(b.end.field) for b in self.selector.bounds if b.end.field is not None]
        scalars = []
        for field in fields:
            if field.is_message and not _is_time(field.message):
                inner = [element_of(each) for each in wrapped_fields(field.message)]
                fields += [each for each in inner if each not in fields]
            else:
                scalars.append(field)
        self._may_be_number = any(each.is_integer or is_float(each) for each in scalars)
        if not try_each(self._operand, scalars):
            raise UsageError(f"{self.selector.path} is no scalar: compare a field of it")


def split_condition(text: str) -> tuple[Path, str]:
    """The path of a condition, and the operator and the value that follow it."""
    path, rest = parse_start(text.strip().removeprefix("!"))
    return in_each_record(path), rest


def in_each_record(path: Path) -> Path:
    """`[*].id`, as a path into a stream may be written, is `id`."""
    return Path(path.steps[1:]) if path.steps[:1] == (AnyElement(),) else path


def _literal(spelled: str) -> Literal:
    """A value as in a path, or a bare word, which is text."""
    try:
        return parse_literal(spelled)
    except UsageError:
        if re.search(r"""[\s"'=<>]""", spelled):
            raise UsageError(
                f"expected one value, with text in double quotes, but got {printable(spelled)}"
            ) from None
        return spelled


def _bytes_spelled_as(field: Field, text: str) -> frozenset[bytes]:
    """People copy bytes from wherever they saw them: as text, or as JSON or CSV spells them."""
    data = text.encode(errors="surrogateescape")
    try:
        return frozenset([data, from_json_bytes(field, data.removeprefix(b"base64:"))])
    except Rejected:
        return frozenset([data])


def _is_time(plan: Plan) -> bool:
    return plan.shape == kinds.TIMESTAMP or plan.shape == kinds.DURATION


def _ordered(field: Field, value: Any) -> object:
    """A value as Python can order it: text as UTF-8, and a time in nanoseconds."""
    if isinstance(value, str):
        return value.encode(errors="surrogateescape")
    if field.is_message:
        seconds, nanos = [field_value(field.message, f, value) or 0 for f in field.message.fields]
        return seconds * 10**9 + nanos
    return value


def _is_set(part: Part) -> bool:
    if part.is_collection:
        return bool(part.value)
    field = part.mark
    if isinstance(field, Field) and field.implicit:
        return scalar_form(part.value) != scalar_form(default(field))
    return True
