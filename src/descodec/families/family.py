"""What descodec can know about one ecosystem's files, and what it does where it knows nothing."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, TypeVar

from google.protobuf.unknown_fields import UnknownFieldSet

from descodec import wire
from descodec.codec import Codec
from descodec.display.remarks import caveat
from descodec.display.text import printable
from descodec.display.words import first_few
from descodec.errors import PARSE_FAILURES, DecodeError, Problem, ValidationError
from descodec.files.locations import blame
from descodec.files.records import OnDamage
from descodec.path import Path, Step, UnknownField
from descodec.reflect.plan import Plan
from descodec.schema import Schema, bundled

if TYPE_CHECKING:
    from descodec.diffing.changes import Change
    from descodec.diffing.diff import Diff
    from descodec.diffing.rules import DiffOptions, Rules
    from descodec.display.summary import Summary
    from descodec.families.graph import GraphPair
    from descodec.families.parts import ModelParts
    from descodec.query.binding import Root
    from descodec.tensors.tensor import Signature, Tensor, Tensors

T = TypeVar("T")

FILE = "file"
# No declaration tells that a table has become too short for an index, or a sum has another axis.
GRAPHS_DIFFER = "the graphs differ, so a call that fits the declared shapes may still break"
VARINT = rb"[\x80-\xff]{0,9}[\x00-\x7f]"  # For patterns.


class Usual(NamedTuple):
    """One type that is saved in files, and how to tell it. What is left empty tells nothing."""

    type: str
    file_name: str = ""  # A pattern.
    # A pattern for the first field names in text or JSON, at any depth: "feature name".
    opening: str = ""
    # Bytes must pass three tests. The first two need no schema, so other inputs do not load it.
    start: bytes = b""  # A pattern.
    numbers: tuple[int, ...] = ()  # Top-level fields that they have.
    hallmark: Callable[[Any], object] = bool  # What other bytes that parse as this type have not.
    by_any_field: bool = False  # Whether text or JSON that starts with any of its fields is one.
    is_file: Callable[[str], bool] | None = None  # Tells a large local file without reading it.

    def is_named(self, name: str) -> bool:
        return bool(self.file_name and re.fullmatch(self.file_name, name))

    def opens_with(self, names: Sequence[str]) -> bool:
        pattern = rf"({_folded(self.opening)})\b"
        return bool(self.opening and re.match(pattern, _folded(" ".join(names))))

    def may_be(self, data: bytes) -> bool:
        if not (self.start and re.match(self.start, data, re.DOTALL)):
            return False
        fields, missing = wire.Fields(data, 0, len(data)), set(self.numbers)
        with suppress(DecodeError):  # Damage is left to `fits`.
            while missing and fields.next():
                missing.discard(fields.tag >> 3)
        return not missing

    def fits(self, schema: Schema, data: bytes) -> bool:
        """Whether bytes parse as this type, with its hallmark and no foreign field at the top."""
        try:
            message = schema[self.type].message_class.FromString(data)
        except PARSE_FAILURES:
            return False
        return not len(UnknownFieldSet(message)) and bool(self.hallmark(message))

    def has_fields(self, schema: Schema, fields: Sequence[str]) -> bool:
        declared = schema[self.type].descriptor.fields
        return set(fields) <= {name for each in declared for name in (each.name, each.json_name)}


def _folded(name: str) -> str:
    """The same for a field's name and for its name in JSON."""
    return name.replace("_", "").lower()


class Found(NamedTuple):
    """What a path stands for."""

    path: str  # The file that holds its messages or, if it has none, what its family opens it by.
    kind: str = FILE  # Or the name of something that has several parts, such as "SavedModel".
    has_messages: bool = True
    folder: str = ""  # If one was named, and only this file of it is read.


class Rows(NamedTuple):
    """The rows of a table, as messages of a type that is not the input's own."""

    plan: Plan
    records: Iterator[bytes]
    left_out: Callable[[], str]  # A remark on what has made no row so far, if anything.


class Opened(Protocol):
    """What a family may ask of an input. `inputs.Input` is one."""

    name: str  # For messages.
    found: Found
    shards: Sequence[str]
    current: str  # The file that the latest record came from.

    @property
    def local_path(self) -> str | None: ...
    @property
    def is_stream(self) -> bool: ...
    @property
    def is_empty(self) -> bool: ...
    @property
    def codec(self) -> Codec: ...
    def data(self, *, partial: bool = False) -> bytes: ...
    def map(
        self,
        function: Callable[[bytes], T],
        on_damage: OnDamage | None = None,
        *,
        partial: bool = False,
    ) -> Iterator[T]: ...


class Contents:
    """What one input holds. A family overrides what it knows of that kind of input."""

    weights_are_variables = True  # If not, its named tensors also hold constants, such as masks.

    def __init__(self, source: Opened) -> None:
        self.source = source

    def summary(self, everything: bool) -> "Summary | None":
        """What a person wants to know first. None leaves that to a general outline."""
        return None

    def tensors(self) -> "Tensors | None":
        """The named tensors of a model or a checkpoint."""
        return None

    def constants(self) -> "Iterable[tuple[Path, Tensor]]":
        """The tensors that a model holds besides its named ones, each with its place."""
        return ()

    def parts(self, first: Step) -> "ModelParts":
        """What a path that starts with `first` may name, besides the fields of the message."""
        return {}

    def signatures(self) -> "list[Signature] | None":
        """The ways in which a model can be called."""
        return None

    def side_files(self, message: bytes) -> dict[str, str | None]:
        """The files that a message made from this input needs beside it.

        Each goes by its relative name, and has its present path, or None if it cannot be found.
        """
        return {}

    def float_attributes(self) -> Iterable[tuple[Path, Sequence[float]]]:
        """The floats that a model's nodes hold outside any tensor, each list with its place."""
        return ()

    def problems(self, structure_only: bool) -> list[Problem]:
        """What is wrong with something that has parts, or with a message that is sound in form.

        With `structure_only`, a model's types and shapes are not checked.
        """
        return []

    def rows(self, on_damage: OnDamage | None, named: Collection[Step] = ()) -> Rows | None:
        """Its table, if that does not have a row for each record.

        `named` has the first step of each path in a query, for columns that come only on request.
        """
        return None


class Family:
    """A family overrides what it knows. This class itself stands for every other schema.

    Each command asks every family to recognise its input, so that must be quick to import and to
    run. A family imports its other parts in the methods that need them.
    """

    name = ""  # That of its bundled schema.
    packages: tuple[str, ...] = ()  # Those of the types that it knows.
    usual: tuple[Usual, ...] = ()  # The types that it saves in files.
    keys: ClassVar[Mapping[str, str]] = {}  # The field by which a diff matches each list.

    @property
    def schema(self) -> Schema:
        return bundled(self.name)

    # Recognising.

    def locate(self, path: str) -> Found | None:
        """What a local path stands for, if that is more or other than the file itself."""
        return None

    def shards_in(self, folder: str) -> list[str]:
        """The files that make a folder one stream, if they are not just the shards at its top."""
        return []

    def type_of_records(self, records: Sequence[bytes]) -> str | None:
        """Recognises one binary message, or a stream by most of its first records."""
        for usual in self.usual:
            likely = [record for record in records if usual.may_be(record)]
            fitting = [each for each in likely if usual.fits(self.schema, each)]
            if 2 * len(fitting) > sum(1 for record in records if record):
                return usual.type
        return None

    # Looking inside.

    def contents(self, source: Opened) -> Contents:
        return Contents(source)

    def root(self, plan: Plan, stream: bool = False) -> "Root":
        """What paths into a type are bound to."""
        from descodec.query.binding import Root

        return Root(plan, stream, self.rules.embedded)

    def short_form(self, plan: Plan, data: bytes) -> "Tensor | str | None":
        """The tensor that a message is, or the text by which people know it, if any."""
        return None

    # Comparing. With `exact`, nothing is made equal that differs in the files.

    @property
    def rules(self) -> "Rules":
        from descodec.diffing.rules import Rules

        return Rules(keys=self.keys)

    def diff(self, a: Opened, b: Opened, options: "DiffOptions", exact: bool) -> "Diff":
        """Compares two inputs of one type."""
        plan = a.codec.plan
        if a.is_stream or b.is_stream:
            from descodec.diffing.streams import diff_streams

            options.bind(self.root(plan, stream=True))
            advice = "To compare two datasets by the statistics of their columns, use --stats."
            return diff_streams(plan, records_of(a), records_of(b), options, advice)
        return self.diff_messages(plan, message_of(a), message_of(b), options, exact)

    def diff_messages(
        self, plan: Plan, a: bytes, b: bytes, options: "DiffOptions", exact: bool
    ) -> "Diff":
        from descodec.diffing.compare import diff_messages

        options.bind(self.root(plan))
        return diff_messages(plan, a, b, options)

    def undeclared_breaks(self, a: Opened, b: Opened) -> "Iterable[Change]":
        """What would break a caller of A on B, though their signatures do not show it.

        If it finds nothing, and more than the weights' values changed, a caveat must say so.
        """
        return ()

    def graphs(self, a: Opened, b: Opened, exact: bool) -> "list[GraphPair]":
        """The graphs of two models, with their nodes paired as `diff` pairs them."""
        return []


def name_unread_files(found: Found, others_read: Iterable[str]) -> None:
    """A verdict on a folder names what else is there, such as a tokenizer."""
    if not found.folder:
        return
    read = {os.path.basename(found.path), *map(os.path.normpath, others_read)}
    names = sorted(name for name in os.listdir(found.folder) if not name.startswith("."))
    if unread := [printable(name) for name in names if name not in read]:
        caveat(f"not read: {', '.join(first_few(unread, 5))}", printable(found.folder))


def message_of(source: Opened) -> bytes:
    """An input's one message, as wire bytes that are known to be sound."""
    from descodec.diffing.scan import checked

    with blame(source.name):
        return b"" if source.is_empty else checked(source.codec.plan, source.data(partial=True))


def records_of(source: Opened) -> Iterable[bytes]:
    from descodec.diffing.scan import checked

    return () if source.is_empty else source.map(partial(checked, source.codec.plan), partial=True)


def require_valid(codec: Codec, data: bytes) -> None:
    """What the schema lacks is no fault, but it could not be checked, and the verdict says so."""
    if not (strictly := codec.validate(data, unknown="error")):
        return
    if problems := codec.validate(data):
        raise ValidationError(problems)
    for problem in strictly:
        if any(isinstance(step, UnknownField) for step in problem.path.steps):
            caveat("not checked: fields that the schema lacks")
        else:
            caveat("not checked: an Any of a type that the schema lacks")
