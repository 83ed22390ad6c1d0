"""Comparing two inputs that each have their own schema."""

from collections.abc import Iterable

from descodec.diffing.by_name.merging import Merged
from descodec.diffing.by_name.translating import Translator
from descodec.diffing.compare import diff_messages
from descodec.diffing.diff import Diff
from descodec.diffing.rules import DiffOptions
from descodec.diffing.streams import diff_streams
from descodec.display.remarks import caveat
from descodec.errors import UsageError
from descodec.families.family import FILE, message_of, records_of
from descodec.inputs.reading import Input
from descodec.query.binding import Root
from descodec.schema import Schema


def type_in_b(a: Input, schema_b: Schema) -> str:
    """B's type has the full name of A's, or else its short name, as in a new package."""
    _require_messages(a)
    return a.codec.name if a.codec.name in schema_b else a.codec.descriptor.name


def diff_by_name(a: Input, b: Input, options: DiffOptions) -> Diff:
    _require_messages(b)
    types = a.codec.plan, b.codec.plan
    merged = Merged(*types)
    if options.equivalent:
        _require_same_defaults(merged)
    plan, is_stream = merged.plan(types), a.is_stream or b.is_stream
    options.bind(Root(plan, is_stream))

    def translated(source: Input, side: int) -> Iterable[bytes]:
        translator = Translator(merged, side)
        messages = records_of(source) if is_stream else [message_of(source)]
        return (translator.message(types, data) for data in messages)

    old, new = translated(a, 0), translated(b, 1)
    if is_stream:
        changes = diff_streams(plan, old, new, options)
    else:
        changes = diff_messages(plan, b"".join(old), b"".join(new), options)
    if options.only and merged.notes:
        caveat("a field of another type in B is compared only if `only` has its name there too")
    return Diff(changes, changes.notes + merged.notes)


def _require_messages(source: Input) -> None:
    if source.found.kind != FILE:
        cause = f"only messages and streams can have two schemas, and this is a {source.found.kind}"
        raise UsageError(cause, file=source.name)


def _require_same_defaults(merged: Merged) -> None:
    """Otherwise a message that is not set would stand for other values on each side."""
    for members in merged.members.values():
        for member in members:
            if member.defaults_differ:
                cause = f"the field {member.name} has another default in each schema"
                raise UsageError(f"{cause}, so they cannot be compared with `equivalent`")
