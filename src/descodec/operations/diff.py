"""Comparing two files or folders, under the rules of their family."""

import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from google.protobuf.message import Message

from descodec.convert.drops import watch_drops
from descodec.diffing.compare import require_only_paths
from descodec.diffing.diff import Diff
from descodec.diffing.rules import DiffOptions, Rules
from descodec.display.remarks import collecting_caveats
from descodec.errors import DecodeError, UnclearTypeError, UsageError
from descodec.families import family_of
from descodec.families.family import FILE, Family
from descodec.files.framings.confluent import CONFLUENT
from descodec.files.locations import FileLike, Location, location_of
from descodec.files.opening import open_file
from descodec.files.writing import atomic_write
from descodec.inputs.reading import Input, open_input
from descodec.reflect import runtime
from descodec.schema import CodecLike, Schema, codec_for


def diff_files(
    a: FileLike,
    b: FileLike,
    *,
    schema: Schema | None = None,
    schema_b: Schema | None = None,
    type: CodecLike | str | None = None,
    format: str | None = None,
    exact: bool = False,
    signatures: bool = False,
    stats: bool = False,
    threshold: float | None = None,
    patch: FileLike | None = None,
    html: FileLike | None = None,
    reveal: bool = False,
    **options: Any,
) -> Diff:
    """Compares two messages, streams, checkpoints or models, as `descodec diff` does.

    What is left as None comes from the files. `exact` turns off the rules for their family, such
    as TensorFlow's. With `signatures`, the changes are just those that would break a caller of A.
    With `stats`, they are the columns of two datasets that moved by more than `threshold`.
    With `schema_b`, B has its own schema, and fields are matched by name.
    `patch` and `html` name files to write the changes to; `reveal` lets that page show the fields
    that are marked `debug_redact`. The other options are those of `Codec.diff`, and `rules` add to
    the family's.
    """
    if not isinstance(schema_b, Schema | None):
        raise UsageError("expected a Schema, as `load` gives, or None")
    has_two_schemas = schema_b is not None
    kinds = {"schema_b": has_two_schemas, "signatures": signatures, "stats": stats, "patch": patch}
    if len(given := [name for name, value in kinds.items() if value]) > 1:
        raise UsageError(f"the options {given[0]} and {given[1]} do not go together")
    if threshold is not None and not stats:
        raise UsageError("a threshold is only for a comparison of statistics")
    if patch is not None:
        _check_replaceable(patch, b'"descodec-patch"', "a patch")
    if html is not None:
        from descodec.operations.page import write_page  # It needs the `html` extra.

        _check_replaceable(html, b"<!doctype html>", "a web page")

    with collecting_caveats() as caveats, watch_drops() as dropped, ExitStack() as inputs:
        old = inputs.enter_context(open_input(a, schema, type, format))
        if schema_b is not None:
            from descodec.operations.two_schemas import diff_by_name, type_in_b

            schema, type = schema_b, type_in_b(old, schema_b)
        new = inputs.enter_context(open_input(b, schema, type, format))
        old.is_expectation = options.get("partial") is True
        if schema_b is not None:
            changes = _checking_only(diff_by_name, old, new, DiffOptions(**options))
        elif signatures:
            changes = _diff_signatures(old, new, options)
        elif stats:
            from descodec.operations.column_statistics import diff_statistics  # It needs pyarrow.

            common_family(old, new)
            changes = diff_statistics(old, new, threshold, **options)
        else:
            if patch is not None:
                require_message(old)
                require_message(new)
            exact = exact or patch is not None
            family = common_family(old, new)
            compare = partial(family.diff, exact=exact)
            changes = _checking_only(compare, old, new, _with_rules(family, exact, options))
        if any(
            each.found.has_messages and CONFLUENT in each.reading.formats for each in (old, new)
        ):
            caveats.append("not compared: the schema ids in Confluent's headers")
        if old.is_expectation and not changes and _states_nothing(old):
            caveats.append("A states nothing")
        changes.caveats += caveats + [f"not read: {each}" for each in dropped]
        if html is not None:
            write_page(html, changes, old, new, exact, reveal)
    if patch is not None:
        if outside := [change.path for change in changes if change.tensor]:
            cause = "this differs in data outside the message, which a patch cannot change"
            raise UsageError(cause, path=outside[0])
        with atomic_write(patch) as stream:
            stream.write(changes.to_patch().encode())
    return changes


def diff_models(a: Location | Message, b: Location | Message, **options: Any) -> Diff:
    """Compares two messages, or what is at two paths, under the rules for their family.

    The options are those of `Codec.diff`.
    """
    if isinstance(a, str | os.PathLike) and isinstance(b, str | os.PathLike):
        return diff_files(a, b, **options)
    if not (isinstance(a, Message) and isinstance(b, Message)):
        raise UsageError("expected two paths or two messages")
    plan = codec_for(a).plan
    family, exact = family_of(plan.name), options.pop("exact", False)
    old, new = runtime.serialize(a), runtime.wire_bytes(plan, b)
    parsed = _with_rules(family, exact, options)
    changes = family.diff_messages(plan, old, new, parsed, exact)
    if parsed.only and not changes:
        require_only_paths(plan, [old, new], parsed)
    return changes


def _states_nothing(expectation: Input) -> bool:
    """Anything meets such an expectation, which is more often a mistake than meant."""
    if not expectation.found.has_messages or expectation.reading.syntax == "table":
        return False
    if expectation.is_stream:
        return expectation.reading.whole and not expectation.reading.payloads
    return expectation.reading.whole and not expectation.data()


def _check_replaceable(output: FileLike, signature: bytes, kind: str) -> None:
    """A user could take such a file for an input. So only an earlier output may be replaced."""
    if os.path.isfile(location := location_of(output)):
        with suppress(DecodeError), open_file(location) as file:
            if not file.head or signature in file.head[:1024]:
                return
        message = f"the output would overwrite this file, which is not {kind}"
        raise UsageError(message, file=location)


def _checking_only(
    compare: Callable[[Input, Input, DiffOptions], Diff],
    old: Input,
    new: Input,
    options: DiffOptions,
) -> Diff:
    """Under `only`, to have found no change counts only if its paths named something."""
    if not options.only:
        return compare(old, new, options)
    from descodec.operations.finding import Presence, absences

    in_a, in_b = Presence(old, options.only), Presence(new, options.only)
    changes = compare(old, new, options)
    if not changes:
        b_may_have_more = options.partial or options.equivalent
        changes.caveats.extend(absences(options.only, in_a, in_b, b_may_have_more))
    return changes


def _diff_signatures(old: Input, new: Input, options: dict[str, Any]) -> Diff:
    from descodec.tensors.compatibility import breaking_changes

    if given := [name for name, value in options.items() if value]:
        raise UsageError(f"a comparison of signatures does not take the option {given[0]}")
    family = common_family(old, new)
    ours, theirs = old.contents.signatures(), new.contents.signatures()
    if not ours or theirs is None:
        raise UsageError("it has no signatures to compare", file=new.name if ours else old.name)
    return breaking_changes(ours, theirs, family.undeclared_breaks(old, new))


def common_family(old: Input, new: Input) -> Family:
    """Settles the type of both sides. One that is empty or unclear takes the other's."""
    for side in (old, new):
        if not side.found.has_messages:
            return side.family
    first, second = sorted([old, new], key=lambda side: side.is_empty)
    try:
        codec = first.codec
    except UnclearTypeError as unclear:
        try:
            codec, second = second.codec, first
        except UnclearTypeError:
            raise unclear from None
    if second.declared is None and not second.is_empty:
        with suppress(UnclearTypeError):
            if second.codec is not codec:
                raise UsageError(f"A is a {old.codec.name}, but B is a {new.codec.name}")
    return family_of(second.hold_to(codec).name)


def require_message(source: Input) -> None:
    """Refuses what a patch cannot describe."""
    path, kind, has_messages, _ = source.found
    if kind == FILE and not source.is_stream:
        return
    what = "a stream of records" if source.is_stream else f"a {kind}"
    if kind != FILE and has_messages:
        what = f"a folder; name its {os.path.basename(path)}"
    raise UsageError(f"a patch is for one message, and this is {what}", file=source.name)


def _with_rules(family: Family, exact: bool, options: dict[str, Any]) -> DiffOptions:
    if not exact:
        options = options | {"rules": family.rules | (options.get("rules") or Rules())}
    return DiffOptions(**options)
