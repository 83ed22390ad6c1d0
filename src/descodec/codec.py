"""Codec: everything that can be done with the messages of one type."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Generic, Protocol, SupportsFloat, SupportsIndex, cast, final

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message

from descodec.convert import collector, shallow
from descodec.convert.compilation import COMPILED
from descodec.convert.dicts.decoder import decode
from descodec.convert.dicts.encoder import Encoder
from descodec.convert.json import syntax
from descodec.convert.json.parser import parse_json
from descodec.convert.json.printer import print_json
from descodec.convert.options import (
    DROP,
    ERROR,
    KEEP,
    Enums,
    Names,
    Output,
    Style,
    Times,
    UnknownPolicy,
    flag,
    indentation,
    is_json,
    output,
    policy,
)
from descodec.convert.text.parser import parse_text
from descodec.convert.text.printer import print_text
from descodec.errors import DecodeError, Problem, UsageError, ValidationError
from descodec.path import Path
from descodec.reflect import runtime
from descodec.reflect.hints import Checked, MessageLike, MessageT, Text
from descodec.reflect.plan import Plan, Plans
from descodec.reflect.rejection import Rejected
from descodec.wire.limits import MAX_PROBLEMS

# Most programs only convert, so the methods that select or compare import the layers that do.
if TYPE_CHECKING:
    from descodec.diffing.diff import Diff
    from descodec.diffing.rules import Paths, Rules


class CodecFinder(Protocol):
    """Where a codec came from, and where a pickled one is found again."""

    def __getitem__(self, name: str, /) -> Codec: ...


@final
class Codec(Generic[MessageT]):
    """Builds, converts, validates, diffs and patches the messages of one type.

    Get one from a Schema or from `codec_for`. Wherever a method takes a message, it also takes its
    wire bytes, a message of the same type from another pool, or a proto-plus one.

    `name` is the type's full name, `descriptor` its Descriptor and `message_class` its class.
    """

    def __init__(self, descriptor: Descriptor, schema: CodecFinder | None = None) -> None:
        self.descriptor = descriptor
        self.name: str = descriptor.full_name
        names: Any = schema if hasattr(schema, "__iter__") else []
        self.plan: Plan = Plans(descriptor.file.pool, names).of(descriptor)
        self._schema = schema

    def __repr__(self) -> str:
        return f"<Codec {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        if self._schema is None:
            raise UsageError("only a codec from a Schema or from codec_for can be pickled")
        return operator.getitem, (self._schema, self.name)

    @property
    def message_class(self) -> type[MessageT]:
        return cast("type[MessageT]", self.plan.message_class)

    def build(self, /, **fields: object) -> MessageT:
        """Makes a message from Python-style values."""
        encoder = Encoder(json=False, unknown=KEEP, partial=False, shallow=False)
        try:
            encoder.fields(self.plan, fields, 0)
        except Rejected as found:
            raise found.error() from None
        return self._parse(encoder.finish())

    def decode(self, data: MessageLike) -> MessageT:
        """Parses wire bytes into a message."""
        return self._parse(runtime.wire_bytes(self.plan, data))

    def encode(
        self,
        value: object,
        style: Checked[Style] = "python",
        *,
        canonical: Checked[bool] = False,
        unknown: Checked[UnknownPolicy] = "keep",
        partial: Checked[bool] = False,
    ) -> bytes:
        """Serializes a message or a dict. `canonical` sorts map keys."""
        is_canonical = flag("canonical", canonical)
        if isinstance(value, dict) or not _is_message_like(value):
            data = self._in_order(self._encode_dict(value, style, unknown, partial))
            return shallow.canonical(self.plan, data) if is_canonical else data
        is_json(style)  # A message has no use for it, but a wrong one is still refused.
        handling = policy(unknown)
        data = runtime.wire_bytes(self.plan, value)
        if handling == ERROR:
            self.to_dict(data, unknown=unknown)  # The walk that says where they are.
        if is_canonical or handling == DROP:
            value = data = shallow.canonical(self.plan, data, shallow.shallow_output(handling))
        message = value if isinstance(value, Message) else runtime.parse(self.plan, data)
        if not flag("partial", partial):
            runtime.require_fields(self.plan, message)  # Last, since one may have been dropped.
        return data

    def to_dict(
        self,
        value: MessageLike,
        style: Checked[Style] = "python",
        *,
        defaults: Checked[bool] = False,
        enums: Checked[Enums] = "name",
        names: Checked[Names] | None = None,
        unknown: Checked[UnknownPolicy] = "keep",
        times: Checked[Times] = "string",
    ) -> dict[str, Any] | Any:
        """Converts a message to a dict, or to the shape of its well-known type.

        With `times="datetime"`, a Timestamp is a datetime in UTC and a Duration a timedelta. One
        that is finer than their microseconds stays a string.
        """
        return self._to_dict(value, output(is_json(style), defaults, enums, names, unknown, times))

    def from_dict(
        self,
        mapping: object,
        style: Checked[Style] = "python",
        *,
        unknown: Checked[UnknownPolicy] = "keep",
        partial: Checked[bool] = False,
    ) -> MessageT:
        """Makes a message from a dict. `partial` lets required fields be missing."""
        return self._parse(self._encode_dict(mapping, style, unknown, partial).finish())

    def to_json(
        self,
        value: MessageLike,
        indent: SupportsIndex | None = None,
        *,
        defaults: Checked[bool] = False,
        enums: Checked[Enums] = "name",
        names: Checked[Names] = "json",
        unknown: Checked[UnknownPolicy] = "keep",
    ) -> str:
        """Converts a message to ProtoJSON."""
        wanted = output(True, defaults, enums, names, unknown)
        return cast(str, self._to_json(value, indent, wanted, as_str=True))

    def to_json_bytes(
        self,
        value: MessageLike,
        indent: SupportsIndex | None = None,
        *,
        defaults: Checked[bool] = False,
        enums: Checked[Enums] = "name",
        names: Checked[Names] = "json",
        unknown: Checked[UnknownPolicy] = "keep",
    ) -> bytes:
        """Like `to_json`, in UTF-8."""
        wanted = output(True, defaults, enums, names, unknown)
        return cast(bytes, self._to_json(value, indent, wanted, as_str=False))

    def from_json(
        self,
        text: Text,
        *,
        unknown: Checked[UnknownPolicy] = "keep",
        partial: Checked[bool] = False,
    ) -> MessageT:
        """Makes a message from ProtoJSON."""
        return self._parse(self._encode_json(text, unknown, partial).finish())

    def encode_json(
        self,
        text: Text,
        *,
        unknown: Checked[UnknownPolicy] = "keep",
        partial: Checked[bool] = False,
    ) -> bytes:
        """Converts ProtoJSON straight to wire bytes."""
        return self._in_order(self._encode_json(text, unknown, partial))

    def to_text(self, value: MessageLike, *, unknown: Checked[UnknownPolicy] = "keep") -> str:
        """Converts a message to the text format."""
        return cast(str, self._to_text(value, unknown, as_str=True))

    def to_text_bytes(
        self, value: MessageLike, *, unknown: Checked[UnknownPolicy] = "keep"
    ) -> bytes:
        """Like `to_text`, in UTF-8."""
        return cast(bytes, self._to_text(value, unknown, as_str=False))

    def from_text(
        self,
        text: Text,
        *,
        unknown: Checked[UnknownPolicy] = "keep",
        partial: Checked[bool] = False,
    ) -> MessageT:
        """Makes a message from the text format."""
        return self._parse(parse_text(self.plan, text, policy(unknown), flag("partial", partial)))

    def encode_text(
        self,
        text: Text,
        *,
        unknown: Checked[UnknownPolicy] = "keep",
        partial: Checked[bool] = False,
    ) -> bytes:
        """Converts the text format straight to wire bytes."""
        return runtime.serialize(self.from_text(text, unknown=unknown, partial=partial))

    def validate(
        self,
        value: object,
        style: Checked[Style] = "python",
        *,
        unknown: Checked[UnknownPolicy] = "keep",
    ) -> list[Problem]:
        """Lists what is wrong with wire bytes, a message, a dict or a JSON str.

        `unknown` means what it does for input. With "error", unknown fields are problems.
        """
        is_json(style)  # Only a dict has a use for it, but a wrong one is always refused.
        closed = policy(unknown) == ERROR
        try:
            if _is_message_like(value):
                data = runtime.wire_bytes(self.plan, value)
                return runtime.problems_in(self.plan, data, closed)[:MAX_PROBLEMS]
            if isinstance(value, str):
                made = self.from_json(value, unknown=unknown)
            else:
                made = self.from_dict(value, style, unknown=unknown)
            # Kept bytes and messages went in unchecked.
            return runtime.misfits(self.plan, made, closed)
        except ValidationError as error:
            return error.problems
        except DecodeError as error:
            path = error.path or Path()
            return [Problem(path, error.message, error.offset, error.line, error.column)]

    def select(self, value: MessageLike, path: Checked[str | Path]) -> list[Any]:
        """Lists the Python-style values at a path: none, one or, for a pattern, many.

        A field without presence has its zero value, and a list or a map is one value.
        """
        from descodec.query.selecting import select

        return select(self.plan, runtime.wire_bytes(self.plan, value), Path.parse(path))

    def to_arrow(self, records: Checked[Iterable[MessageLike]], select: Any = None) -> Any:
        """Makes a pyarrow.Table with a row for each message.

        The columns are the fields, or an Example's features, or the paths in `select`.
        """
        from descodec.query.binding import Root
        from descodec.query.columns import tabulator_for  # It needs pyarrow.

        return tabulator_for(Root(self.plan), select).table(records)

    def from_arrow(self, table: object, *, unknown: Checked[UnknownPolicy] = "keep") -> list[bytes]:
        """Gives the wire bytes of each row of a table, such as `to_arrow` makes."""
        from descodec.convert.arrow.rows import records_of  # It needs pyarrow.

        return records_of(self.plan, table, policy(unknown))

    def diff(
        self,
        a: MessageLike,
        b: MessageLike,
        *,
        ignore: Paths | None = None,
        only: Paths | None = None,
        keys: Mapping[Any, Paths] | None = None,
        unordered: Paths | None = None,
        partial: Checked[bool] = False,
        equivalent: Checked[bool] = False,
        rtol: SupportsFloat | None = None,
        atol: SupportsFloat | None = None,
        time_tolerance: Checked[timedelta] | None = None,
        rules: Checked[Rules] | None = None,
    ) -> Diff:
        """Lists the changes from one message to another.

        `ignore`, `only` and `unordered` are paths, and cover what is below them. `keys` maps the
        path of a list to the field or fields that identify its elements. `partial` skips what only
        B sets. `equivalent` lets an unset field equal its default. Floats are equal if
        `abs(a - b) <= atol + rtol * max(abs(a), abs(b))`, and Timestamps or Durations if they are
        at most `time_tolerance` apart.
        """
        from descodec.diffing.compare import diff_messages, require_only_paths
        from descodec.diffing.rules import DiffOptions

        options = DiffOptions(
            ignore, only, keys, unordered, partial, equivalent, rtol, atol, time_tolerance, rules
        )
        options.bind_to_type(self.plan)
        old, new = runtime.wire_bytes(self.plan, a), runtime.wire_bytes(self.plan, b)
        changes = diff_messages(self.plan, old, new, options)
        if only is not None and not changes:
            require_only_paths(self.plan, [old, new], options)
        return changes

    def patch(self, a: MessageLike, changes: object, *, reveal: Checked[bool] = False) -> MessageT:
        """Makes a new message from a Diff, some of its changes, or the text of a patch file.

        Raises ConflictError if an old value is not as the changes expect. Unless told to `reveal`
        them, it hides the fields that are marked `debug_redact`.
        """
        from descodec.diffing.patching.apply import apply

        data = runtime.wire_bytes(self.plan, a)
        return self._parse(apply(self.plan, data, changes, flag("reveal", reveal)))

    def _parse(self, data: bytes) -> MessageT:
        return cast(MessageT, runtime.parse(self.plan, data))

    def _to_dict(self, value: object, wanted: Output) -> Any:
        data = runtime.wire_bytes(self.plan, value)
        paused = collector.pause(len(data))
        try:
            return decode(self.plan, data, wanted)
        except Rejected as found:
            raise found.error() from None
        finally:
            collector.resume(paused)

    def _to_json(self, value: object, spaces: object, wanted: Output, as_str: bool) -> object:
        indent = indentation(spaces)
        if wanted.defaults or not COMPILED:  # Interpreted, a dict for orjson is the quicker way.
            text = syntax.dump(self._to_dict(value, wanted), indent)
            return text.decode() if as_str else text
        try:
            return print_json(
                self.plan, runtime.wire_bytes(self.plan, value), wanted, indent, as_str
            )
        except Rejected as found:
            raise found.error() from None

    def _to_text(self, value: object, unknown: object, as_str: bool) -> object:
        data = runtime.wire_bytes(self.plan, value)
        try:
            return print_text(self.plan, data, policy(unknown), as_str)
        except Rejected as found:
            raise found.error() from None

    def _encode_dict(
        self, value: object, style: object, unknown: object, partial: object
    ) -> Encoder:
        encoder = Encoder(
            json=is_json(style),
            unknown=policy(unknown),
            partial=flag("partial", partial),
            shallow=False,
        )
        try:
            encoder.message(self.plan, value, 0)
        except Rejected as found:
            raise found.error() from None
        return encoder

    def _encode_json(self, text: object, unknown: object, partial: object) -> Encoder:
        try:
            return parse_json(self.plan, text, policy(unknown), flag("partial", partial))
        except Rejected as found:
            raise found.error() from None

    def _in_order(self, encoder: Encoder) -> bytes:
        data = encoder.finish()
        return data if encoder.in_order else runtime.normalize(self.plan, data)


def _is_message_like(value: object) -> bool:
    is_bytes = isinstance(value, bytes | bytearray | memoryview)
    return is_bytes or runtime.as_message(value) is not None
