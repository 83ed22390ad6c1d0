"""Where a file is: at a path, at an fsspec URL, or on a standard stream."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from descodec.errors import Error, UsageError

Location = str | os.PathLike[str]

STANDARD = "-"


def is_url(location: str) -> bool:
    return "://" in location and re.match(r"[a-zA-Z][\w+.-]+(://|::)", location) is not None


def display_name(location: str) -> str:
    """Names an input in messages, leaving out a URL's password and signed query."""
    if is_url(location):
        return re.sub(r"(?<=://)[^/]*@|\?.*=.*", "", location)
    return "standard input" if location == STANDARD else location


def filesystem(url: str) -> tuple[Any, str]:
    """Returns an fsspec file system that nobody else holds, and the path of `url` in it."""
    try:
        from fsspec.core import url_to_fs
    except ImportError:
        message = "URLs need fsspec: pip install fsspec"
        raise UsageError(message, file=display_name(url)) from None
    try:
        system, path = url_to_fs(url, skip_instance_cache=True)
    except (ImportError, ValueError) as error:
        raise UsageError(str(error), file=display_name(url)) from None
    return system, path


@contextmanager
def blame(name: str) -> Iterator[None]:
    """Puts a file's name on each failure that lacks one."""
    try:
        yield
    except Error as error:
        error.file = error.file or name
        raise
