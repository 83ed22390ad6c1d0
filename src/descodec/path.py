"""Paths: the one syntax for a place in a message, shared by errors, diffs, patches and rules."""

import json
from dataclasses import dataclass

Literal = bool | int | float | str | bytes


def printable(text: str) -> str:
    """Escapes each character that could move the cursor, restyle a terminal or hide from view."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)


def spell(value: Literal) -> str:
    """Writes a value as it appears between a path's brackets."""
    if isinstance(value, bytes):
        return f'b"{value.hex()}"'
    return printable(json.dumps(value, ensure_ascii=False))


@dataclass(frozen=True)
class Name:
    """`.name`: a field."""

    name: str

    def __str__(self) -> str:
        return f".{self.name}"


@dataclass(frozen=True)
class Qualified:
    """`.(full.name)`: an extension, or the message inside an Any or a bytes field."""

    name: str

    def __str__(self) -> str:
        return f".({self.name})"


@dataclass(frozen=True)
class Unknown:
    """`.#17`: a field that the schema does not know."""

    number: int

    def __str__(self) -> str:
        return f".#{self.number}"


@dataclass(frozen=True)
class Key:
    """`[3]` or `["dtype"]`: a list index or a map key."""

    value: Literal

    def __str__(self) -> str:
        return f"[{spell(self.value)}]"


Step = Name | Qualified | Unknown | Key


@dataclass(frozen=True)
class Path:
    """The steps from a message to one of its parts. False when there are none."""

    steps: tuple[Step, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.steps)

    def __truediv__(self, step: Step) -> "Path":
        return Path((*self.steps, step))

    def __str__(self) -> str:
        return "".join(map(str, self.steps)).removeprefix(".")

    def __repr__(self) -> str:
        return f"<Path {self}>"
