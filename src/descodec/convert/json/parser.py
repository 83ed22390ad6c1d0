"""JSON text straight to wire bytes, with no dict in between.

The bytes are what the dict encoder writes for the document as the library loads it. An unusual
value is left to those two, and so is all of a document that has any problem: they word the errors.
"""

import math
from typing import Final, cast, final

from mypy_extensions import i64

from descodec.convert import collector
from descodec.convert.compilation import COMPILED
from descodec.convert.dicts.encoder import Encoder, is_verbatim, typed_key
from descodec.convert.json import syntax
from descodec.convert.json.number_scanner import NumberScanner
from descodec.convert.json.scanner import QUOTE, Unsound
from descodec.convert.numbers import EXACT_INTEGERS
from descodec.convert.options import DROP
from descodec.convert.scalar_writer import from_json_bytes
from descodec.errors import LimitError
from descodec.files.text import utf8
from descodec.reflect import kinds
from descodec.reflect.plan import Field, Plan
from descodec.reflect.rejection import Rejected, TooDeep
from descodec.wire.limits import MAX_DEPTH


def parse_json(plan: Plan, text: object, unknown: i64, partial: bool) -> Encoder:
    """Returns the encoder that holds the document's wire bytes."""
    data = utf8(text)
    if not isinstance(text, str) and not data.isascii():
        syntax.decoded(data)  # The scanner takes it for granted that strings are UTF-8.
    # Interpreted, the library is the quicker way.
    scanned = scan(plan, data, unknown, partial) if COMPILED else None
    return scanned if scanned is not None else load_and_encode(plan, data, unknown, partial)


def scan(plan: Plan, data: bytes, unknown: i64, partial: bool) -> Encoder | None:
    """None for a document that may be wrong."""
    parser = _Parser(NumberScanner(data), unknown, partial)
    try:
        parser.read_message(plan, 0)
        parser.scanner.finish()
    except (Unsound, Rejected, IndexError, ValueError):
        return None
    return parser


def load_and_encode(plan: Plan, data: bytes, unknown: i64, partial: bool) -> Encoder:
    encoder = Encoder(json=True, unknown=unknown, partial=partial, shallow=False)
    paused = collector.pause(len(data))
    try:
        encoder.message(plan, syntax.load(data), 0)
    except LimitError:  # Too deep for the library. The document's first levels give the path.
        try:
            encoder.message(plan, syntax.load(syntax.first_levels(data)), 0)
        except Rejected as found:
            if isinstance(found, TooDeep):
                raise
        raise
    finally:
        collector.resume(paused)
    return encoder


@final
class _Parser(Encoder):
    """Each `read_x` does what the encoder's `x` does, with the next value in the text."""

    def __init__(self, scanner: NumberScanner, unknown: i64, partial: bool) -> None:
        super().__init__(json=True, unknown=unknown, partial=partial, shallow=False)
        self.scanner: Final = scanner

    def read_message(self, plan: Plan, depth: i64) -> None:
        if depth > MAX_DEPTH:
            raise Unsound
        if plan.shape == kinds.PLAIN:
            self.read_fields(plan, self.scanner.opens(ord("{"), ord("}")), depth)
        else:
            self.read_well_known(plan, depth)

    def read_fields(self, plan: Plan, more: bool, depth: i64) -> None:
        """Reads the rest of an object, in which there is `more` to read or not."""
        scanner = self.scanner
        kept: object = None
        named = seen = 0
        last: i64 = 0
        secret = self.secret
        while more:
            field = cast(Field | None, scanner.name(plan.json_keys))
            if field is None:
                name = scanner.text()
                field = plan.by_json_name.get(name) or plan.named(name)
                if field is None:
                    kept = self.read_other(plan, name, kept)
                    more = scanner.continues(ord("}"))
                    continue
            scanner.expect(ord(":"))
            if named & field.bit:
                raise Unsound
            named |= field.bit
            if scanner.peek() == ord("n") and (field.repeated or not field.takes_null()):
                if scanner.value() is not None:
                    raise Unsound
            else:
                if seen & field.excludes:
                    raise Unsound
                if field.number < last:
                    self.in_order = False
                last = field.number
                self.secret = secret or field.redacted
                if self.read_field(field, depth):
                    seen |= field.bit
                self.secret = secret
            more = scanner.continues(ord("}"))
        if kept is not None:
            seen |= self.verbatim(plan, kept, seen, depth)
        self.conclude(plan, seen, None)

    def read_other(self, plan: Plan, name: str, kept: object) -> object:
        """Reads the value of a name that is not a field's. Returns that of "@unknown" so far."""
        self.scanner.expect(ord(":"))
        if name == kinds.UNKNOWN_KEY and kept is None:
            return self.scanner.text()
        if self.unknown != DROP or name in (kinds.UNKNOWN_KEY, kinds.TYPE_KEY, kinds.VALUE_KEY):
            raise Unsound
        self.scanner.peek()
        self.scanner.value()
        self.unknown_name(plan, name)
        return kept

    def read_field(self, field: Field, depth: i64) -> bool:
        if field.repeated:
            if field.is_map:
                self.read_entries(field, depth)
            else:
                self.read_elements(field, depth)
            return True
        if field.is_message:
            self.read_submessage(field, depth)
            return True
        start: i64 = len(self.out)
        if not self.read_record(field):
            return False
        if field.implicit:
            self.omit_zero(start)
        return True

    def read_submessage(self, field: Field, depth: i64) -> None:
        mark = self.begin(field)
        self.read_message(field.message, depth + 1)
        self.end(field, mark)

    def read_elements(self, field: Field, depth: i64) -> None:
        scanner = self.scanner
        more = scanner.opens(ord("["), ord("]"))
        if field.packed:
            start: i64 = len(self.out)
            self.varint(field.packed_tag)
            mark = self.open()
            while more:
                if field.kind == kinds.FLOAT:
                    scanner.copy_floats(self.out)
                self.read_scalar(field)
                more = scanner.continues(ord("]"))
            self.close_unless_empty(start, mark)
        while more:
            if field.is_message:
                self.read_submessage(field, depth)
            else:
                self.read_record(field)
            more = scanner.continues(ord("]"))

    def read_entries(self, field: Field, depth: i64) -> None:
        scanner = self.scanner
        key_field, value_field = field.message.fields[0], field.message.fields[1]
        keys: set[bytes] = set()
        more = scanner.opens(ord("{"), ord("}"))
        while more:
            key = scanner.utf8()
            if key in keys or depth >= MAX_DEPTH:
                raise Unsound
            keys.add(key)
            scanner.expect(ord(":"))
            start: i64 = len(self.out)
            mark = self.begin(field)
            if key_field.kind == kinds.STRING:
                self.varint(key_field.tag)
                self.delimited(key)
            else:
                self.record(key_field, typed_key(key_field, key.decode()))
            if value_field.is_message:
                self.read_submessage(value_field, depth + 1)
                self.close(mark)
            elif self.read_record(value_field):
                self.close(mark)
            else:
                self.out.truncate(start)
            more = scanner.continues(ord("}"))

    def read_record(self, field: Field) -> bool:
        start: i64 = len(self.out)
        self.varint(field.tag)
        if self.read_scalar(field):
            return True
        self.out.truncate(start)
        return False

    def read_scalar(self, field: Field) -> bool:
        scanner, kind = self.scanner, field.kind
        first = scanner.peek()
        if kind == kinds.FLOAT or kind == kinds.DOUBLE:
            real = scanner.real()
            if not math.isnan(real):
                if not self.floating(field, real):
                    raise Unsound
                return True
        elif kind == kinds.STRING and first == QUOTE:
            mark = self.open()
            scanner.copy_string(self.out)
            self.close(mark)
            return True
        elif field.enum is not None:
            number = scanner.name(field.enum.json_names)
            if number is not None:
                self.varint(cast(int, number))
                return True
        elif field.is_integer:
            start = scanner.pos
            integer = scanner.integer()
            if scanner.pos > start:
                self.int64(field, integer)
                return True
        elif kind == kinds.BYTES and first == QUOTE:
            self.blob(from_json_bytes(field, scanner.utf8()))
            return True
        return self.scalar(field, scanner.value())

    def read_well_known(self, plan: Plan, depth: i64) -> None:
        shape, first = plan.shape, self.scanner.peek()
        if shape == kinds.VALUE:
            self.read_json_value(plan, _value_kind(first), depth)
        elif shape >= kinds.STRUCT or (shape == kinds.WRAPPER and first != ord("{")):
            self.read_field(plan.fields[0], depth)
        elif shape != kinds.ANY or not self.read_packed(plan, depth):
            value = self.scanner.value()
            if self.unknown == DROP and is_verbatim(plan, value):
                raise Unsound  # The whole field is dropped, and its tag has been written.
            self.message(plan, value, depth)

    def read_json_value(self, plan: Plan, kind: i64, depth: i64) -> None:
        field = plan.fields[kind]
        if kind != kinds.NUMBER_VALUE:
            self.read_field(field, depth)
            return
        start = self.scanner.pos
        number = self.scanner.real()
        if abs(number) < EXACT_INTEGERS:
            self.varint(field.tag)
            self.floating(field, number)
        else:  # Its digits decide whether it may be rounded.
            self.scanner.pos = start
            self.json_value(plan, self.scanner.value(), depth)

    def read_packed(self, any_plan: Plan, depth: i64) -> bool:
        """Reads an Any that has "@type" first and then a plain message's fields, else nothing."""
        scanner = self.scanner
        before = scanner.pos
        url, plan = "", None
        if scanner.opens(ord("{"), ord("}")) and scanner.text() == kinds.TYPE_KEY:
            scanner.expect(ord(":"))
            url = scanner.text()
            plan = any_plan.plans.find(url)
        if plan is None or plan.shape != kinds.PLAIN or plan.uses_any_keys or depth >= MAX_DEPTH:
            scanner.pos = before
            return False
        self.singular(any_plan.fields[0], url)
        partial, self.partial = self.partial, True
        start: i64 = len(self.out)
        mark = self.begin(any_plan.fields[1])
        self.read_fields(plan, scanner.continues(ord("}")), depth + 1)
        self.close_unless_empty(start, mark)
        self.partial = partial
        return True


def _value_kind(first: i64) -> i64:
    """The index of the field of Value that holds what starts with this byte."""
    if first == QUOTE:
        return kinds.STRING_VALUE
    if first == ord("{"):
        return kinds.STRUCT_VALUE
    if first == ord("["):
        return kinds.LIST_OF_VALUES
    if first == ord("t") or first == ord("f"):
        return kinds.BOOL_VALUE
    return kinds.NULL_VALUE if first == ord("n") else kinds.NUMBER_VALUE
