"""Help for test suites: an assertion that explains itself, and a Hypothesis strategy."""

from __future__ import annotations

from typing import TYPE_CHECKING

from google.protobuf.message import Message

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

    from descodec.codec import Codec

__all__ = ["messages"]


def messages(codec: Codec, *, unknown: bool = False) -> SearchStrategy[Message]:
    """A Hypothesis strategy for messages of the codec's type, with their required fields set.

    By default each has a plain ProtoJSON form. `unknown=True` adds what has none: unknown fields,
    an Any of an unknown type, and well-known values that are out of range.
    """
    from descodec.strategies import filled

    return filled(codec.message_class, unknown)
