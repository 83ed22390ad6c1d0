"""Telling a caller what conversions left out."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from descodec.display.remarks import remark
from descodec.reflect.plan import Plan
from descodec.wire.limits import MAX_PROBLEMS

_watched: ContextVar[list[str] | None] = ContextVar("dropped", default=None)


@contextmanager
def watch_drops() -> Iterator[list[str]]:
    """Gives a list that names what this thread's conversions drop inside the `with` block.

    Each thing is named once, however often it is dropped, and the list stops at 100.
    """
    dropped: list[str] = []
    token = _watched.set(dropped)
    try:
        yield dropped
    finally:
        _watched.reset(token)


def note_drop(what: str) -> None:
    dropped = _watched.get()
    if dropped is not None and len(dropped) < MAX_PROBLEMS and what not in dropped:
        dropped.append(what)


def note_loss(what: str) -> None:
    """A drop that no option asked for. If nobody watches, it is remarked on, once in a process."""
    if _watched.get() is None:
        _remark_once(f"dropped {what}")
    note_drop(what)


def note_clash(plan: Plan, tag: int) -> None:
    """For a tag that is stepped over. One of another wire type may show the type to be wrong."""
    field = plan.numbered(tag >> 3)
    if field is not None and plan.field_for(tag) is None and not plan.is_message_set:
        cause = f"so this may be no {plan.name}"
        note_loss(f"a value of {field.name} whose wire type contradicts the schema, {cause}")


@cache
def _remark_once(text: str) -> None:
    remark(text)
