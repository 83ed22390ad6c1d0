"""Writing a file whole or not at all, and never over one that the command reads."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import BinaryIO, cast

from descodec.errors import UsageError
from descodec.files.compression import SUFFIXES, Deflater
from descodec.files.locations import STANDARD, FileLike, display_name, is_url, location_of, remote

_BUFFER = 1 << 18

_protected: ContextVar[set[str] | None] = ContextVar("protected", default=None)


@contextmanager
def protecting_inputs() -> Iterator[None]:
    """Inside this block, `atomic_write` refuses to replace a file that was given to `protect`."""
    token = _protected.set(set(_protected.get() or ()))
    try:
        yield
    finally:
        _protected.reset(token)


def protect(*locations: str) -> None:
    """Notes files that are read. A chain of URLs reads its last one too, such as an archive."""
    if (protected := _protected.get()) is not None:
        protected.update(locations)
        protected.update(each.rpartition("::")[2] for each in locations if is_url(each))


def _is_same_file(first: str, second: str) -> bool:
    first, second = first.removeprefix("file://"), second.removeprefix("file://")
    if is_url(first) or is_url(second):
        return first == second
    try:
        return os.path.samefile(first, second)
    except (OSError, ValueError):
        return False


@contextmanager
def atomic_write(target: FileLike, *, in_place_of: str | None = None) -> Iterator[BinaryIO]:
    """Gives a stream whose bytes replace the file at `target` if the block ends without failing.

    A name that ends in .gz or .zlib is compressed. Standard output ("-"), open files, devices and
    pipes cannot be replaced, so they get the bytes as they come. `in_place_of` is the one input
    that the target may be.
    """
    location = location_of(target)
    if not isinstance(target, str | os.PathLike):
        yield cast(BinaryIO, target)
        return
    compression = SUFFIXES.get(os.path.splitext(location)[1].lower())
    _refuse_protected(location, in_place_of)
    with _destination(location) as stream:
        if compression:
            deflater = Deflater(stream, compression)
            yield cast(BinaryIO, deflater)
            deflater.finish()
        else:
            yield stream
        _refuse_protected(location, in_place_of)  # A model's parts are opened as they are needed.


@contextmanager
def _destination(location: str) -> Iterator[BinaryIO]:
    is_descriptor = location.startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    if location == STANDARD:
        try:
            yield sys.stdout.buffer
        finally:
            sys.stdout.buffer.flush()
    elif is_descriptor or (os.path.exists(location) and not os.path.isfile(location)):
        with _naming(location), open(location, "ab") as stream:  # The shell may have used >>.
            yield stream
    elif is_url(location):
        with remote(location) as (system, path), system.transaction, system.open(path, "wb") as out:
            yield out
    else:
        yield from _replacement(location)


def _refuse_protected(location: str, in_place_of: str | None) -> None:
    is_there = is_url(location) or (location != STANDARD and os.path.isfile(location))
    if not is_there or (in_place_of is not None and _is_same_file(location, in_place_of)):
        return
    if any(_is_same_file(location, each) for each in _protected.get() or ()):
        raise UsageError("the output would overwrite this input", file=display_name(location))


@contextmanager
def _naming(name: str, *aliases: str) -> Iterator[None]:
    """Puts the output's name on a failure of the system. Inputs word their own."""
    try:
        yield
    except OSError as error:
        if error.filename is None or error.filename in aliases:
            error.filename = name
        raise


def _replacement(path: str) -> Iterator[BinaryIO]:
    if not os.path.basename(path):  # It ends in a slash.
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), path)
    target = os.path.realpath(path)  # A link stays a link.
    scratch = os.path.join(os.path.dirname(target), f".descodec-{os.urandom(6).hex()}.tmp")
    try:
        with _naming(path, scratch, target):
            with open(scratch, "xb", _BUFFER) as stream:
                keeps_owner = not os.path.exists(target) or _inherit(scratch, target)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())  # Or a power cut could leave the name on no data.
            if keeps_owner:
                os.replace(scratch, target)
            else:  # Another user's file stays theirs only if it is rewritten, as `cp` does.
                import shutil

                shutil.copyfile(scratch, target)
    finally:
        with suppress(OSError):
            os.unlink(scratch)


def _inherit(scratch: str, target: str) -> bool:
    """Gives the new file the old one's mode and owner. Tells whether the system let it."""
    os.close(os.open(target, os.O_WRONLY))  # What may not be written may not be replaced.
    old, new = os.stat(target), os.stat(scratch)
    try:
        if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            os.chown(scratch, old.st_uid, old.st_gid)
    except OSError:
        return False
    finally:
        os.chmod(scratch, stat.S_IMODE(old.st_mode))
    return True
