"""Where a file is: at a path, at an fsspec URL, or on a standard stream."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from descodec.display.text import printable
from descodec.errors import Error, UsageError, as_error

Location = str | os.PathLike[str]
FileLike = Location | IO[bytes]

STANDARD = "-"


def location_of(file: FileLike) -> str:
    """The path or URL that was given, or the name of a file that is open already."""
    if isinstance(file, str | os.PathLike):
        return os.fspath(file)
    if isinstance(file, io.TextIOBase) or not (hasattr(file, "read") or hasattr(file, "write")):
        raise UsageError(f"expected a path or a file in binary mode, got {type(file).__name__}")
    name = getattr(file, "name", None)
    return name if isinstance(name, str) else ""


def file_name(location: str) -> str:
    """The last part of a path. In a chain of URLs, the first names the file."""
    if is_url(location):
        location = re.sub(r"::(?![^/]*\]).*", "", display_name(location).partition("://")[2])
    return os.path.basename(location)


def partitions_of(location: str, nearest: bool = True) -> dict[str, str]:
    """The names and values of the folders such as `state=OPEN` that a file is in, still escaped.

    The `nearest` are those with no other kind of folder between them and the file.
    """
    is_local = location not in ("", STANDARD) and not is_url(location)
    values: dict[str, str] = {}
    for folder in re.split(r"[/\\]", os.path.abspath(location) if is_local else location)[-2::-1]:
        name, equals, value = folder.partition("=")
        if name and equals:
            values.setdefault(name, value)
        elif nearest:
            break
    return values


def is_url(location: str) -> bool:
    return "://" in location and re.match(r"[a-zA-Z][\w+.-]+(://|::)", location) is not None


def display_name(location: str) -> str:
    """Names an input in messages, leaving out a URL's password and signed query."""
    if is_url(location):
        return re.sub(r"(?<=://)[^/]*@|\?.*=.*", "", location)
    return "standard input" if location == STANDARD else location


@contextmanager
def blame(name: str) -> Iterator[None]:
    """Puts a file's name on each failure that lacks one, and makes an OSError an Error."""
    try:
        yield
    except Error as error:
        error.file = error.file or name or None
        raise
    except BrokenPipeError:  # Whoever read the output has left, which is no failure of a file.
        raise
    except OSError as failure:
        worded = as_error(failure)
        worded.file = worded.file or name or None
        raise worded from failure


def make_parent(location: str) -> None:
    """Makes the folder that `location` is in, if it is missing."""
    if is_url(location):
        with remote(location) as (system, path):
            system.makedirs(os.path.dirname(path), exist_ok=True)
    else:
        os.makedirs(os.path.dirname(location) or os.curdir, exist_ok=True)


@contextmanager
def remote(url: str) -> Iterator[tuple[Any, str]]:
    """Gives an fsspec file system that nobody else holds, and the path of `url` in it.

    Whatever fails in the block becomes an Error: each back end has exceptions of its own.
    """
    try:
        from fsspec.core import url_to_fs
    except ImportError:
        raise UsageError("URLs need fsspec: pip install fsspec", file=display_name(url)) from None
    try:
        system, path = url_to_fs(url, skip_instance_cache=True)
    except (ImportError, ValueError) as error:
        raise UsageError(str(error), file=display_name(url)) from None
    try:
        yield system, path
    except Error:
        raise
    except Exception as error:
        cause = error.__cause__ or error
        reason = re.sub(r"\w+://[^\s'\"]+", lambda found: display_name(found[0]), str(cause))
        message = printable(f"{type(cause).__name__}: {reason}")
        raise Error(message, file=display_name(url)) from error
