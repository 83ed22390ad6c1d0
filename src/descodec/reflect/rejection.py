"""How problems gain their paths: on the way up from a failure, so that valid input pays nothing."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal

from descodec.display.text import spell
from descodec.errors import Error, LimitError, Problem, ValidationError
from descodec.path import Key, Name, Path, Step
from descodec.reflect.plan import Field
from descodec.wire.limits import MAX_PROBLEMS, too_deep

HIDDEN = "the value is not valid; the details are hidden, because the field is marked debug_redact"


class Rejected(Exception):
    """Problems whose paths start at the value that was being converted."""

    def __init__(self, message: str, offset: int | None = None) -> None:
        self.problems = [Problem(Path(), message, offset)]

    def under(self, *steps: Step) -> "Rejected":
        self.problems = [replace(p, path=Path(steps + p.path.steps)) for p in self.problems]
        return self

    def inside(self, field: Field) -> "Rejected":
        """Places the problems of a field's value under that field."""
        if field.is_implied:
            return self
        return (self.hide() if field.redacted else self).under(field.step)

    def hide(self) -> "Rejected":
        """Leaves only where the first problem is, since messages and map keys quote the value."""
        self.problems = [Problem(Path(), HIDDEN, self.problems[0].offset)]
        return self

    def at(self, offset: int) -> "Rejected":
        """Gives an offset to the problems that have none."""
        self.problems = [
            replace(p, offset=offset) if p.offset is None else p for p in self.problems
        ]
        return self

    def error(self) -> Error:
        return ValidationError(self.problems)


class TooDeep(Rejected):
    """Nesting past the limit. It gains a path like any problem, but it ends the search."""

    def __init__(self, offset: int | None = None) -> None:
        super().__init__(too_deep().message, offset)

    def hide(self) -> Rejected:
        self.problems = [replace(self.problems[0], path=Path())]
        return self

    def error(self) -> Error:
        (p,) = self.problems
        return LimitError(p.message, path=p.path, offset=p.offset, line=p.line, column=p.column)


def add_problems(found: Rejected | None, more: Rejected) -> Rejected:
    """Adds to the problems found so far, and ends the search once there are enough."""
    if isinstance(more, TooDeep):
        raise more
    if found is None:
        found = more
    else:
        found.problems = (found.problems + more.problems)[:MAX_PROBLEMS]
    if len(found.problems) == MAX_PROBLEMS:
        raise found
    return found


def step_for(name: str) -> Step:
    """The step to a name that the schema lacks, in a form that parses back."""
    return Name(name) if name.isascii() and name.isidentifier() else Key(name)


class InvalidJson:
    """Stands in a parsed document for a value that no field accepts, and says why."""

    def __init__(self, message: str) -> None:
        self.message = message


def mismatch(expected: str, value: object) -> Rejected:
    if isinstance(value, InvalidJson):
        return Rejected(value.message)
    return Rejected(f"expected {expected}, got {mention(value)}")


def mention(value: object) -> str:
    """Names a value from the user's data briefly, and safely for a terminal."""
    if value is None:
        return "null"
    if isinstance(value, str):
        return spell(value[:40]) + ("..." if len(value) > 40 else "")
    if isinstance(value, bool | float):
        return spell(value)
    if isinstance(value, int) and value.bit_length() > 128:
        return f"an integer of {value.bit_length()} bits"
    if isinstance(value, int | Decimal):
        digits = str(value)
        return digits[:40] + ("..." if len(digits) > 40 else "")
    if isinstance(value, Mapping):
        return "an object"
    return "a list" if isinstance(value, list) else type(value).__name__
