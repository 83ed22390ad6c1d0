"""Paths: the one syntax for a place in a message, shared by errors, diffs, patches and rules."""

import json
import re
from functools import lru_cache
from typing import Final, NoReturn, final

from descodec.display.text import Literal, printable, spell
from descodec.errors import UsageError


class _Step:
    """Steps are equal if they are of one kind and were made of equal arguments."""

    def __init__(self, argument: object = None) -> None:
        self.argument: Final = argument

    @property
    def alone(self) -> str:
        """As it is written at the start of a path."""
        return str(self).removeprefix(".")

    def identity(self) -> object:
        return self.argument

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Step) or type(other) is not type(self):
            return False
        return self.identity() == other.identity()

    def __hash__(self) -> int:
        return hash(self.identity())

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.argument,)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"


@final
class Name(_Step):
    """`.name`: a field. A name that no field could have, from faulty input, is quoted."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name: Final = name

    def __str__(self) -> str:
        plain = self.name.isascii() and self.name.isidentifier()
        return f".{self.name if plain else spell(self.name)}"


@final
class Qualified(_Step):
    """`.(full.name)`: an extension, or the message inside an Any or a bytes field."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name: Final = name

    def __str__(self) -> str:
        return f".({self.name})"


@final
class UnknownField(_Step):
    """`.#17`: a field that the schema does not know."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.number: Final = number

    def __str__(self) -> str:
        return f".#{self.number}"


@final
class Key(_Step):
    """`[3]` or `["dtype"]`: a list index or a map key."""

    def __init__(self, value: Literal) -> None:
        super().__init__(value)
        self.value: Final = value

    def __str__(self) -> str:
        return f"[{self.value}]" if type(self.value) is int else f"[{spell(self.value)}]"


@final
class Keyed(_Step):
    """`[name="conv1"]` or `[id.major=1,kind="A"]`: the list element whose fields have these values.

    Steps that are spelled alike are equal, so NaN equals NaN and 0.0 differs from -0.0.
    """

    def __init__(self, fields: tuple[tuple["Path", Literal], ...]) -> None:
        super().__init__(fields)
        self.fields: Final = fields

    def identity(self) -> object:
        return str(self)

    def __str__(self) -> str:
        return "[" + ",".join([f"{path}={spell(value)}" for path, value in self.fields]) + "]"


@final
class AnyElement(_Step):
    """`[*]`: in a pattern, each element of a list or each value of a map."""

    def __str__(self) -> str:
        return "[*]"


@final
class AnyDepth(_Step):
    """`.**`: in a pattern, any number of steps, or none."""

    def __str__(self) -> str:
        return ".**"


Step = Name | Qualified | UnknownField | Key | Keyed | AnyElement | AnyDepth


@final
class Path:
    """The steps from a message to one of its parts. False when there are none."""

    def __init__(self, steps: tuple[Step, ...] = ()) -> None:
        self.steps: Final = steps

    @staticmethod
    def parse(text: object) -> "Path":
        """The inverse of `str`. Checks the syntax only, and raises UsageError if that is wrong."""
        if isinstance(text, Path):
            return text
        if not isinstance(text, str):
            raise UsageError(f"expected a path, got {type(text).__name__}")
        return _parse(text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Path) and self.steps == other.steps

    def __hash__(self) -> int:
        return hash(self.steps)

    def __reduce__(self) -> tuple[object, ...]:
        return Path, (self.steps,)

    def __bool__(self) -> bool:
        return bool(self.steps)

    def __truediv__(self, rest: "Step | Path") -> "Path":
        return Path(self.steps + (rest.steps if isinstance(rest, Path) else (rest,)))

    def __str__(self) -> str:
        return "".join([str(step) for step in self.steps]).removeprefix(".")

    def __repr__(self) -> str:
        return f"<Path {self}>"


def keyed(**fields: Literal) -> Keyed:
    """The step to the element whose fields have these values."""
    return Keyed(tuple([(Path.parse(name), value) for name, value in fields.items()]))


_NAME = r"[A-Za-z_]\w*"
_MEMBER = rf"{_NAME}(?:[/-]\w+)*"  # Not only fields: a feature's name may be `image/encoded`.
_STRING = r'"(?:[^"\\]|\\.)*"'
_BYTES = r'b"((?:[ !#-\[\]-~]|\\x[0-9a-fA-F]{2})*)"'
_NUMBER = r"-?(?:Infinity|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)|NaN"


@lru_cache(maxsize=256)
def _parse(text: str) -> Path:
    parser = _Parser(text)
    path = parser.path() if parser.text else Path()
    parser.need(r"\Z", "`.` or `[`")
    return path


def parse_start(text: str) -> tuple[Path, str]:
    """The path that some text starts with, and the rest."""
    parser = _Parser(text)
    return parser.path(), parser.text[parser.at :].lstrip()


def parse_list(text: str) -> list[Path]:
    """One path or more, with commas between."""
    parser = _Parser(text)
    paths = [parser.path()]
    while parser.at < len(parser.text):
        parser.need(r"\s*,\s*", "`.`, `[` or `,`")
        paths.append(parser.path())
    return paths


def parse_literal(text: str) -> Literal:
    """A value as it is written between a path's brackets."""
    parser = _Parser(text)
    value = parser.literal()
    parser.need(r"\Z", "no more")
    return value


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text.strip()
        self.at = 0

    def path(self, in_key: bool = False) -> Path:
        steps = [] if self.text.startswith("[", self.at) else [self.member(r"\.?")]
        while True:
            if self.text.startswith(".", self.at):
                steps.append(self.member(r"\."))
            elif self.take(r"\[\s*"):
                steps.append(Key(self.literal()) if in_key else self.element())
                self.need(r"\s*\]", "`]`")
            else:
                return Path(tuple(steps))

    def member(self, dot: str) -> Step:
        self.take(dot)
        if self.take(r"\*\*"):
            return AnyDepth()
        if self.take("#"):
            return UnknownField(int(self.need(r"\d{1,10}", "a field number")))
        if self.take(r"\("):
            name = self.need(rf"{_NAME}(?:\.{_NAME})*", "a full name")
            self.need(r"\)", "`)`")
            return Qualified(name)
        if self.text.startswith('"', self.at):
            return Name(str(self.literal()))
        return Name(self.need(_MEMBER, "a field name"))

    def element(self) -> Step:
        if self.take(r"\*(?!\*)"):
            return AnyElement()
        if not self.take(rf"(?=\(|{_NAME}\s*[=.\[])"):
            return Key(self.literal())
        fields: list[tuple[Path, Literal]] = []
        while not fields or self.take(r"\s*,\s*"):
            field = self.path(in_key=True)
            self.need(r"\s*=\s*", "`=`")
            fields.append((field, self.literal()))
        return Keyed(tuple(fields))

    def literal(self) -> Literal:
        if quoted := self.take(_BYTES):
            return quoted[1].encode().decode("unicode_escape").encode("latin-1")
        start = self.at
        expected = 'a number, true, false or a "string" in double quotes'
        spelled = self.need(f"{_STRING}|{_NUMBER}|true|false", expected)
        try:
            value: Literal = json.loads(spelled)
        except ValueError:
            self.at = start
            self.fail("a value as JSON writes it")
        return value

    def take(self, pattern: str) -> re.Match[str] | None:
        match = re.compile(pattern, re.ASCII).match(self.text, self.at)
        if match:
            self.at = match.end()
        return match

    def need(self, pattern: str, what: str) -> str:
        match = self.take(pattern)
        if match is None:
            self.fail(what)
        return match[0]

    def fail(self, what: str) -> NoReturn:
        place = f"before `{printable(self.text[self.at :][:20])}`"
        where = place if self.at < len(self.text) else "at the end"
        raise UsageError(f"bad path `{printable(self.text)}`: expected {what} {where}")
