"""What descodec knows about one format. The formats themselves are listed in `formats`."""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import cached_property
from typing import Literal, NamedTuple

from descodec.files.records import Framing
from descodec.files.text import lenient_text

# What a payload is written in. A table's rows become messages only with the help of a codec.
Syntax = Literal["binary", "json", "text", "table", "tensors"]

HEAD_SIZE = 1 << 16
CONTROL = r"[\0-\x08\x0e-\x1f]"


class Fit(IntEnum):
    """How well some bytes fit a format, by their looks alone."""

    NO = 0
    UNLIKELY = 1  # Any other reading that is as sound goes first.
    POSSIBLE = 2  # The format has no marks, so other bytes can pass for it by chance.
    LIKELY = 3
    CERTAIN = 4  # They have its signature, and no other format is tried.


class Head:
    """The start of a file or of a payload, and the format that its name stands for, if any."""

    def __init__(self, data: bytes, whole: bool = True, named: "Format | None" = None) -> None:
        self.data = data
        self.whole = whole  # Whether there is no more.
        self.named = named

    @cached_property
    def text(self) -> str:
        """The first `HEAD_SIZE` bytes as text, or "" if they are binary."""
        text = lenient_text(self.data[:HEAD_SIZE])
        if b"\0" in self.data[:2] and not text[:8].isascii():  # It only looked like UTF-16.
            return ""
        # Where the name promises text, a control character further on is a mistake in that text.
        promised = self.named is not None and self.named.is_text
        return "" if re.search(CONTROL, text[:16] if promised else text) else text

    @cached_property
    def lines(self) -> list[str]:
        """The first few lines that are not blank, without their margins."""
        return [line.strip() for line in re.findall(r"\S[^\r\n]*", self.text[:4096])]

    @property
    def may_be_strings(self) -> bool:
        """A newline is the usual first tag of a message of strings, which can be all printable."""
        return self.data.startswith(b"\n")

    @property
    def is_surely_text(self) -> bool:
        is_valid = "\ufffd" not in self.text[:-1]
        return bool(self.text.strip()) and is_valid and not self.may_be_strings

    def is_named(self, name: str) -> bool:
        return self.named is not None and self.named.name == name


def unmarked(head: Head) -> Fit:
    """The fit of a format that any bytes may be in."""
    return Fit.POSSIBLE


class Format(NamedTuple):
    """One way to keep messages in bytes.

    To read it, `framing` splits the bytes into payloads and `unwrap` decodes each. With no framing
    there is one payload. With no `syntax`, each payload is in some format of its own: formats nest.
    """

    name: str  # To `--from`, "base64" also stands for its variant "base64-lines".
    syntax: Syntax | None
    suffixes: tuple[str, ...] = ()  # The first is given to the files that descodec names.
    fit: Callable[[Head], Fit] | None = None  # None if it cannot be read.
    framing: Framing | None = None
    unwrap: Callable[[bytes], bytes] | None = None
    frame: Callable[[bytes], bytes] | None = None  # What is written for each payload.
    is_text: bool = False  # If so, it is not tried on bytes that are no text.
    has_checksums: bool = False
    one_is_a_message: bool = False  # Whether a file of one record is a message, and no stream.

    @property
    def is_writable(self) -> bool:
        return self.frame is not None or self.syntax in ("table", "tensors")

    @property
    def holds_many(self) -> bool:
        """Whether several payloads can be written: as rows, as records, or on a line each."""
        is_just_a_message = self.syntax is not None and self.framing is None
        return self.syntax == "table" or (self.frame is not None and not is_just_a_message)
