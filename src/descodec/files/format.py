"""What descodec knows about one format. The formats themselves are listed in `formats`."""

import re
from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import cached_property
from typing import Literal, NamedTuple

from google.protobuf.descriptor import Descriptor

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
    """The start of a file or of a payload, and the format that its name stands for, if any.

    A name `binds` if it is that of JSON, YAML or the text format, which can pass for one another.
    """

    def __init__(
        self, data: bytes, whole: bool = True, named: "Format | None" = None, binds: bool = False
    ) -> None:
        self.data = data
        self.whole = whole  # Whether there is no more.
        self.named = named
        self.binds = binds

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

    def allows(self, format: "Format") -> bool:
        """Whether the name leaves a format open. Bytes that are no text may be in any."""
        if not (self.binds and self.named and self.text.strip()):
            return bool(self.text) or not format.is_text
        if format.is_text:
            return format.notation == self.named.notation
        return re.search(CONTROL, self.text) is not None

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
    # Adds to the frames what they need, if anything, to be read back as the same records.
    finish: Callable[[Iterable[bytes]], Iterable[bytes]] = iter
    # Given the type, a record and what `unwrap` made of it, returns the payload, or refuses it.
    refine: Callable[[Descriptor, bytes, bytes], bytes] | None = None
    # Names what some of a file's contents hold besides messages, if anything: "its comments".
    extras: Callable[[bytes], str | None] | None = None
    is_text: bool = False  # If so, it is not tried on bytes that are no text.
    has_checksums: bool = False
    one_is_a_message: bool = False  # Whether a file of one record is a message, and no stream.

    @property
    def notation(self) -> str | None:
        """What a person who edits it writes: "json", "yaml" or "text". None if it is no such."""
        if self.name == "yaml":
            return self.name
        return self.syntax if self.syntax in ("json", "text") else None

    @property
    def has_index(self) -> bool:
        """Whether it ends with the offsets of its parts, so that nothing may come before it."""
        return self.syntax in ("table", "tensors") and not self.is_text

    @property
    def is_writable(self) -> bool:
        return self.frame is not None or self.syntax in ("table", "tensors")

    @property
    def holds_many(self) -> bool:
        """Whether several payloads can be written: as rows, as records, or on a line each."""
        is_just_a_message = self.syntax is not None and self.framing is None
        return self.syntax == "table" or (self.frame is not None and not is_just_a_message)
