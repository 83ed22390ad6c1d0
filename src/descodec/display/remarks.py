"""Remarks: what a person should know about a result, and that is no part of it.

A caveat is a remark that limits a verdict, such as that a file was not read. Whoever gives a
verdict collects those, and names them in the verdict's own line.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], object] | None] = ContextVar("listener", default=None)
_caveats: ContextVar[list[str] | None] = ContextVar("caveats", default=None)


@contextmanager
def listening(listener: Callable[[str], object]) -> Iterator[None]:
    """Hands `listener` each remark that this thread makes inside the `with` block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def remark(text: str) -> None:
    """With no listener, as in a program that uses the library, it is logged as a warning."""
    if listener := _listener.get():
        listener(text)
    else:
        import logging  # It is slow to import.

        logging.getLogger("descodec").warning(text)


@contextmanager
def collecting_caveats() -> Iterator[list[str]]:
    """Gives a list that takes each caveat of this thread inside the `with` block, once."""
    caveats: list[str] = []
    token = _caveats.set(caveats)
    try:
        yield caveats
    finally:
        _caveats.reset(token)


def caveat(text: str, subject: str = "") -> None:
    """Where no verdict is being given, it is a remark about `subject`."""
    caveats = _caveats.get()
    if caveats is None:
        remark(f"{subject}: {text}" if subject else text)
    elif text not in caveats:
        caveats.append(text)
