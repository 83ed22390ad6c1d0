"""Help for test suites: an assertion that explains itself, and a Hypothesis strategy."""

from __future__ import annotations

import io
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, BinaryIO, cast, overload

from google.protobuf.message import Message

from descodec.codec import Codec
from descodec.convert.expectations import encode_expectation
from descodec.errors import UsageError
from descodec.files.locations import FileLike, blame
from descodec.inputs.reading import open_input
from descodec.reflect.hints import DynamicMessage, MessageLike, MessageT, ProtoPlusMessage
from descodec.reflect.runtime import as_message
from descodec.schema import codec_for

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

__all__ = ["assert_equal", "messages"]

_Side = MessageLike | Mapping[str, Any] | str | os.PathLike[str] | BinaryIO


def assert_equal(a: _Side, b: _Side, *, reveal: bool = False, **options: Any) -> None:
    """Fails with the report if two messages differ. Takes the options of `Codec.diff`.

    One side must be a message. The other may also be wire bytes, a Python-style dict, or a file in
    any format. With `partial=True`, `a` is the expectation, and `b` may set more,
    but not what a dict or a text file gives as `False`, `0`, `[]` or `None`.
    `reveal` prints the fields that are marked `debug_redact`.
    """
    __tracebackhide__ = True  # Pytest then shows the caller's line.
    message = next((side for side in map(as_message, (a, b)) if side is not None), None)
    if message is None:
        raise UsageError("one side must be a message, since that gives the type of both")
    codec = codec_for(message)
    expected = _as_message(codec, a, is_expectation=options.get("partial") is True)
    changes = codec.diff(expected, _as_message(codec, b, is_expectation=False), **options)
    if changes:
        report = changes.report(reveal=reveal)
        raise AssertionError(f"the two {codec.name} messages differ:\n{report}")


def _as_message(codec: Codec, side: Any, is_expectation: bool) -> Any:
    if isinstance(side, Mapping):
        if is_expectation:
            return encode_expectation(codec.plan, "python", side)
        return codec.from_dict(side, partial=True)
    if not isinstance(side, str | os.PathLike | io.IOBase):
        return side
    with open_input(cast(FileLike, side), None, codec, follow_state=False) as source:
        source.is_expectation = is_expectation
        with blame(source.name):
            return source.codec.decode(source.data(partial=is_expectation))


@overload
def messages(
    codec: Codec[MessageT] | type[MessageT], *, unknown: bool = False
) -> SearchStrategy[MessageT]: ...
@overload
def messages(
    codec: type[ProtoPlusMessage], *, unknown: bool = False
) -> SearchStrategy[DynamicMessage]: ...
def messages(codec: Any, *, unknown: bool = False) -> SearchStrategy[Message]:
    """A Hypothesis strategy for messages of a codec or a class, with their required fields set.

    By default each has a plain ProtoJSON form. `unknown=True` adds what has none: unknown fields,
    an Any of an unknown type, and well-known values that are out of range.
    """
    from descodec.testing.strategies import filled

    return filled(codec_for(codec).message_class, unknown)
