"""Every failure that descodec reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from google.protobuf import message as protobuf

from descodec.display.text import printable

# What google.protobuf raises on bytes that it cannot parse. The second is from its Python runtime.
PARSE_FAILURES = (protobuf.DecodeError, UnicodeDecodeError)

# A `descodec.Path`. Paths raise these errors, so this module lies below theirs.
_Path = Any


class Error(Exception):
    """The base of all failures. Each attribute that says where is None unless it applies."""

    ends_stream = False  # Whether it is damage after which no further record can be found.

    def __init__(
        self,
        message: str,
        *,
        path: _Path = None,
        file: str | None = None,
        record: int | None = None,
        offset: int | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.path = path
        self.file = file
        self.record = record
        self.offset = offset
        self.line = line
        self.column = column

    def __str__(self) -> str:
        source = [printable(self.file)] if self.file else []
        if self.record is not None:
            source.append(f"record {self.record}")
        return ": ".join([*source, self._describe()])

    def _describe(self) -> str:
        return str(Problem(self.path, self.message, self.offset, self.line, self.column))


@dataclass(frozen=True)
class Problem:
    """One thing wrong with a message: in binary at an offset, in text at a line and column."""

    path: _Path
    message: str
    offset: int | None = None
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        parts = []
        if self.line is not None:
            parts.append(f"line {self.line}" + (f", column {self.column}" if self.column else ""))
        elif self.offset is not None:
            parts.append(f"offset {self.offset}")
        if self.path:
            parts.append(str(self.path))
        return ": ".join([*parts, self.message])


class UsageError(Error, ValueError):
    """An argument or option is wrong."""


class SchemaError(Error):
    """A schema cannot be loaded, or lacks the type that was asked for."""


class UnknownTypeError(SchemaError, KeyError):
    """A name stands for no usable type of a schema, or for several."""


class DecodeError(Error, ValueError):
    """Input is damaged, or is not in the format that it is read as."""


class CutOff(DecodeError):
    """The data ends inside a value."""


class LimitError(DecodeError):
    """Input is larger or more deeply nested than a stated limit."""


class UnclearTypeError(UsageError):
    """A file does not make its message type plain, and none was given."""


class WrongTypeError(DecodeError):
    """A file's bytes contradict the message type that was given."""


class ConflictError(Error):
    """A patch does not fit the message that it is applied to."""


class ValidationError(Error, ValueError):
    """A value does not fit its message type. The other attributes describe the first problem."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        first = problems[0]
        super().__init__(
            first.message,
            path=first.path,
            offset=first.offset,
            line=first.line,
            column=first.column,
        )
        self.problems = list(problems)
        self.args = (self.problems,)  # Pickling calls the class with these.

    def _describe(self) -> str:
        if len(self.problems) == 1:
            return str(self.problems[0])
        return "\n  ".join([f"{len(self.problems)} problems:", *map(str, self.problems)])


def as_error(failure: BaseException) -> Error:
    """Words a failure of the system, such as a missing file, like one of descodec's own."""
    if isinstance(failure, Error):
        return failure
    if isinstance(failure, OSError) and failure.strerror:
        return Error(failure.strerror, file=failure.filename and str(failure.filename))
    return Error("out of memory" if isinstance(failure, MemoryError) else printable(str(failure)))


def missing_extra(need: str, extra: str) -> UsageError:
    """descodec is not on PyPI, so the advice cannot be to install it by name."""
    return UsageError(f'{need}; in a clone of descodec, run: pip install ".[{extra}]"')
