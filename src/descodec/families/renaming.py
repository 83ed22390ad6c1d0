"""Giving the parts of B the names of their partners in A.

A renaming is one to one and reaches each mention of a name, and the models are compared in full
afterwards. So a bad pairing makes a report longer, and never hides an edit.
"""

from collections.abc import Callable, Iterable, MutableMapping
from copy import deepcopy
from typing import Any, TypeVar

from google.protobuf.message import Message

T = TypeVar("T")


class Partners(dict[T, T]):
    """A's things by their partners in B, one to one. The first claim to a thing holds."""

    def __init__(self, pairs: Iterable[tuple[T, T]] = ()) -> None:
        self.taken: set[T] = set()
        self.pair_all(pairs)

    def pair(self, old: T, new: T) -> bool:
        if new in self or old in self.taken:
            return False
        self[new] = old
        self.taken.add(old)
        return True

    def pair_all(self, pairs: Iterable[tuple[T, T]]) -> None:
        for old, new in pairs:
            self.pair(old, new)


def rename_at(message: Any, rename: Callable[[Any], Any], *places: str) -> None:
    """Renames in place what some fields hold: a name, a list of names, or a map's keys.

    A place such as "node.input" goes through each element of a list and each value of a map.
    """
    for place in places:
        *way, field = place.split(".")
        holders = [message]
        for step in way:
            holders = [each for holder in holders for each in _messages(getattr(holder, step))]
        for holder in holders:
            _rename_field(holder, field, rename)


def _messages(value: Any) -> Iterable[Any]:
    if isinstance(value, Message):
        return [value]
    messages: Iterable[Any] = value.values() if isinstance(value, MutableMapping) else value
    return messages


def _rename_field(holder: Any, field: str, rename: Callable[[Any], Any]) -> None:
    """Writes only a name that changes: a write would bring an absent message into being."""
    value = getattr(holder, field)
    if not value:
        return
    if isinstance(value, (str, bytes, int)):
        if (renamed := rename(value)) != value:
            setattr(holder, field, renamed)
    elif isinstance(value, MutableMapping):
        moved = {rename(key): deepcopy(value.pop(key)) for key in list(value) if rename(key) != key}
        holder.MergeFrom(type(holder)(**{field: moved}))
    else:
        for at, name in enumerate(value):
            if (renamed := rename(name)) != name:
                value[at] = renamed
