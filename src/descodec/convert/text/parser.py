"""The text format to wire bytes, under the same checks as dicts and JSON.

A syntax error ends the parse. Any other problem is noted, and the parse goes on after its value.
"""

import math
import re
from dataclasses import replace
from typing import Any, Final, final

from mypy_extensions import i64

from descodec.convert.message_writer import MessageWriter, clash
from descodec.convert.numbers import FLOAT32_OVERFLOW
from descodec.convert.text import numbered
from descodec.convert.text.scanner import END, Scanner, parse_float_literal, parse_integer_literal
from descodec.errors import DecodeError
from descodec.files.text import utf8
from descodec.path import Key, Qualified
from descodec.reflect import kinds
from descodec.reflect.plan import Field, Plan
from descodec.reflect.rejection import HIDDEN, Rejected, TooDeep, add_problems, mention, mismatch
from descodec.wire.limits import MAX_DEPTH

_BOOLS: Final = {
    b"true": True,
    b"True": True,
    b"t": True,
    b"false": False,
    b"False": False,
    b"f": False,
}
# These are named and not quoted, since they may hold a debug_redact field.
_OPENED_BY: Final = {
    "{": "a message",
    "<": "a message",
    "[": "a list",
    '"': "a string",
    "'": "a string",
}
_TYPE_URL: Final = re.compile(r"(?:[-\w.~!$&()*+,;=/]|%[0-9a-fA-F]{2})+/[\w.]+", re.ASCII)


def parse_text(
    plan: Plan, text: object, unknown: i64, partial: bool, marks_statements: bool = False
) -> bytes:
    """Returns wire bytes in the order of the text."""
    scanner = Scanner(utf8(text))
    parser = _Parser(scanner, unknown, partial)
    parser.marks_statements = marks_statements
    try:
        parser.fields(plan, END, 0)
    except Rejected as found:
        for index, problem in enumerate(found.problems):
            line, column = scanner.locate(problem.offset or 0)
            found.problems[index] = replace(problem, offset=None, line=line, column=column)
        raise found.error() from None
    except DecodeError as error:
        if parser.secret:
            raise DecodeError(HIDDEN, line=error.line, column=error.column) from None
        raise
    return parser.finish()


@final
class _Parser(MessageWriter):
    def __init__(self, scanner: Scanner, unknown: i64, partial: bool) -> None:
        super().__init__(False, True, unknown, partial)
        self.scanner: Final = scanner
        self.latest: object = None  # The scalar last read.

    def fields(self, plan: Plan, closer: i64, depth: i64) -> bool:
        """Reads a message's fields and its closing symbol. Returns False if a value is dropped."""
        if depth > MAX_DEPTH:
            raise TooDeep(self.scanner.pos)
        scanner = self.scanner
        found: Rejected | None = None
        counts: dict[str, int] | None = None
        key: Any = None
        seen = 0
        is_whole = True
        secret = self.secret
        start = scanner.pos
        while scanner.peek() != closer:
            if self.secret and not secret and b"\n" in scanner.data[start : scanner.pos]:
                self.secret = False  # Until then, it may be the rest of a secret that lacks quotes.
            start = scanner.pos
            field, name = self.name(plan, closer)
            try:
                if field is None:
                    seen |= self.unknown_field(plan, name.decode(), seen, depth)
                else:
                    self.secret = secret or field.redacted
                    if field.repeated:
                        counts = {} if counts is None else counts
                        self.elements(field, counts, depth)
                        if self.marks_statements and field.name not in counts:
                            self.state(plan, field)
                    else:
                        if seen & field.excludes:
                            found = add_problems(found, clash(plan, field, seen).at(start))
                        seen |= field.bit
                        self.colon(field)
                        if not self.value(field, depth):
                            seen &= ~field.bit
                            is_whole = False
                        elif field.implicit:
                            self.state(plan, field)
                        key = self.latest if plan.is_entry and field.number == 1 else key
            except Rejected as more:
                if field is not None and key is not None:
                    more.under(Key(_readable(key)))
                elif field is not None:
                    more.inside(field)
                elif self.secret:
                    more.hide()
                found = add_problems(found, more.at(start))
            scanner.separator()
        scanner.pos += 1
        self.secret = secret
        self.conclude(plan, seen, found)
        return is_whole

    def name(self, plan: Plan, closer: i64) -> tuple[Field | None, bytes]:
        scanner = self.scanner
        if scanner.accept(ord("[")):
            name = f"[{scanner.bracketed()}]"
            return plan.named(name), name.encode()
        if closer != END and scanner.peek() == END:
            scanner.expect(closer)
        word = scanner.word("a field name")
        return plan.by_text_name.get(word), word

    def colon(self, field: Field) -> None:
        if field.is_message:
            self.scanner.accept(ord(":"))
        else:
            self.scanner.expect(ord(":"))

    def elements(self, field: Field, counts: dict[str, int], depth: i64) -> None:
        """Reads one element of a repeated field, or a list of them."""
        scanner = self.scanner
        self.colon(field)
        listed = scanner.accept(ord("["))
        if listed and scanner.accept(ord("]")):
            return
        found: Rejected | None = None
        while True:
            index = counts.get(field.name, 0)
            counts[field.name] = index + 1
            try:
                self.value(field, depth)
            except Rejected as more:
                found = add_problems(found, more if field.is_map else more.under(Key(index)))
            if not listed or scanner.accept(ord("]")):
                break
            scanner.list_comma()
        if found is not None:
            raise found

    def value(self, field: Field, depth: i64) -> bool:
        """Reads one value. Returns False if it is dropped."""
        scanner = self.scanner
        opener = scanner.peek()
        start = scanner.pos
        try:
            if field.is_message and (opener == ord("{") or opener == ord("<")):
                self.submessage(field, field.message, depth)
                return True
            if field.is_message or opener == ord("{") or opener == ord("<") or opener == ord("["):
                self.skip_value(depth)
                text = scanner.data[start : scanner.pos].decode(errors="replace").strip()
                found = _OPENED_BY.get(text[0]) or mention(text)
                raise Rejected(f"expected one {field.type_name}, got {found}")
            self.latest = self.literal(field)
            return self.record(field, self.latest)
        except Rejected as found_here:
            raise found_here.at(start) from None

    def submessage(self, field: Field, plan: Plan, depth: i64) -> None:
        closer = self.scanner.opening()
        start = len(self.out)
        mark = self.begin(field)
        if self.fields(plan, closer, depth + 1) or not plan.is_entry:
            self.end(field, mark)
        else:
            self.out.truncate(start)  # Without its value, the entry would have a default one.

    def literal(self, field: Field) -> object:
        """Reads a scalar, as the Python value that the field's kind calls for."""
        scanner, kind = self.scanner, field.kind
        textual = kind == kinds.STRING or kind == kinds.BYTES
        if scanner.at_string():
            data = scanner.string()
            if not textual:
                raise Rejected(f"expected {field.type_name} with no quotes, got a string")
            return data
        negative = scanner.accept(ord("-"))
        word = scanner.word("a value")
        if textual:
            raise mismatch("a string in quotes", word.decode())
        if kind == kinds.FLOAT or kind == kinds.DOUBLE:
            size = parse_float_literal(word)
            size = math.inf if kind == kinds.FLOAT and size >= FLOAT32_OVERFLOW else size
            return -size if negative else size
        named = word[0] >= ord("A") and not negative
        if kind == kinds.ENUM and named:
            return word.decode()
        if kind == kinds.BOOL and named:
            return _BOOLS.get(word, word.decode())
        number = parse_integer_literal(word)
        if kind == kinds.BOOL and number <= 1 and not negative:
            return number == 1
        if negative and field.lowest == 0:
            shown = mention(-number) if number else "-0"
            raise Rejected(f"{shown} is out of range for {field.type_name}")
        return -number if negative else number

    # Names that are not fields.

    def unknown_field(self, plan: Plan, name: str, seen: int, depth: i64) -> int:
        """Reads the value after such a name, and returns the fields that it sets."""
        if name.isdigit():
            return self.verbatim(plan, numbered.parse(self.scanner, name.encode()), seen, depth)
        if plan.shape == kinds.ANY and "/" in name:
            return self.expanded(plan, name[1:-1], seen, depth)
        self.skip(depth)
        if plan.reserves(name):  # The text format's specification has these skipped.
            self.drop(f"the reserved field {mention(name)} of {plan.name}")
        else:
            self.unknown_name(plan, name)
        return 0

    def expanded(self, any_plan: Plan, url: str, seen: int, depth: i64) -> int:
        """Reads an Any that is written as `[url] { ... }`."""
        url_field, value_field = any_plan.fields
        plan = any_plan.plans.find(url)
        if plan is None or seen or not _TYPE_URL.fullmatch(url):
            self.skip(depth)
            if plan is None:
                raise Rejected(f"the schema lacks the type {mention(url.rpartition('/')[2])}")
            raise Rejected("this Any is set twice") if seen else mismatch("a type URL", url)
        self.scanner.accept(ord(":"))
        self.record(url_field, url)
        partial, self.partial = self.partial, True
        try:
            self.submessage(value_field, plan, depth)
        except Rejected as found:
            raise found.under(Qualified(plan.name)) from None
        finally:
            self.partial = partial
        return url_field.bit | value_field.bit

    def skip(self, depth: i64) -> None:
        """Steps over what follows a field's name, checking only its syntax."""
        scanner = self.scanner
        if not scanner.accept(ord(":")) and scanner.peek() not in (ord("{"), ord("<"), ord("[")):
            raise scanner.unexpected('":" or "{" after the field\'s name')
        self.skip_value(depth)

    def skip_value(self, depth: i64) -> None:
        scanner = self.scanner
        if not scanner.accept(ord("[")):
            self.skip_element(depth)
        elif not scanner.accept(ord("]")):
            self.skip_element(depth)
            while not scanner.accept(ord("]")):
                scanner.list_comma()
                self.skip_element(depth)

    def skip_element(self, depth: i64) -> None:
        scanner = self.scanner
        if scanner.at_string():
            scanner.string()
        elif scanner.peek() != ord("{") and scanner.peek() != ord("<"):
            scanner.accept(ord("-"))
            scanner.word("a value")
        elif depth >= MAX_DEPTH:
            raise TooDeep(scanner.pos)
        else:
            closer = scanner.opening()
            while not scanner.accept(closer):
                if scanner.accept(ord("[")):
                    scanner.bracketed()
                else:
                    scanner.word("a field name")
                self.skip(depth + 1)
                scanner.separator()


def _readable(key: Any) -> Any:
    return key.decode(errors="replace") if isinstance(key, bytes) else key
