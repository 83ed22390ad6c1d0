"""Writing a file whole or not at all, and never over one that the command reads."""

import errno
import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, cast

from descodec.errors import UsageError
from descodec.files.compression import SUFFIXES, Compression, Deflater
from descodec.files.locations import STANDARD, FileLike, display_name, is_url, location_of, remote

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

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
        # The shell may have opened a file as standard input.
        protected.update("/dev/stdin" if each == STANDARD else each for each in locations)
        protected.update(each.rpartition("::")[2] for each in locations if is_url(each))


class Original(NamedTuple):
    """An input that is to be replaced, and how it is compressed, whatever its name says."""

    compression: str | None


def is_same_file(first: str, second: str) -> bool:
    first, second = first.removeprefix("file://"), second.removeprefix("file://")
    if is_url(first) or is_url(second):
        return first == second
    try:
        return os.path.samefile(first, second)
    except (OSError, ValueError):
        return False


@contextmanager
def atomic_write(
    target: FileLike, has_index: bool = False, *, in_place_of: Original | None = None
) -> Iterator[BinaryIO]:
    """Gives a stream whose bytes replace the file at `target` if the block ends without failing.

    A name that ends in .gz or .zlib is compressed. Standard output ("-"), open files, devices and
    pipes cannot be replaced, so they get the bytes as they come. If the contents have an index of
    their own offsets, nothing may come before them. `in_place_of` is the input that the target is.
    """
    location = location_of(target)
    if not isinstance(target, str | os.PathLike):
        yield _whole_writes(cast(BinaryIO, target))
        return
    compression = SUFFIXES.get(os.path.splitext(location)[1].lower())
    if in_place_of:
        compression = cast("Compression | None", in_place_of.compression)
    else:
        _refuse_protected(location)
    with _destination(location, has_index) as stream:
        if compression:
            deflater = Deflater(stream, compression)
            yield cast(BinaryIO, deflater)
            deflater.finish()
        else:
            yield stream
        if not in_place_of:
            _refuse_protected(location)  # A model's parts are opened as they are needed.


def atomic_copy(source: str, target: str) -> None:
    """Copies a local file as it is, whole or not at all."""
    import shutil

    with open(source, "rb") as original, _destination(target, has_index=False) as stream:
        shutil.copyfileobj(original, stream)


@contextmanager
def _destination(location: str, has_index: bool) -> Iterator[BinaryIO]:
    is_descriptor = location.startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    if location == STANDARD:
        try:
            yield _whole_writes(_appending(sys.stdout.buffer, has_index))
        finally:
            sys.stdout.buffer.flush()
    elif is_descriptor or (os.path.exists(location) and not os.path.isfile(location)):
        with _naming(location), open(location, "ab") as stream:
            yield _appending(stream, has_index)
    elif is_url(location):
        with remote(location) as (system, path), system.transaction, system.open(path, "wb") as out:
            yield out
    else:
        yield from _replacement(location)


def _appending(stream: BinaryIO, has_index: bool) -> BinaryIO:
    """A stream that the shell may have opened with >>, so that all is written at a file's end."""
    try:
        status = os.fstat(stream.fileno())
    except OSError:  # It is held in memory.
        return stream
    if not stat.S_ISREG(status.st_mode):
        return stream
    for location in filter(os.path.isfile, _protected.get() or ()):
        if os.path.samestat(status, os.stat(location)):
            raise UsageError("the output goes into this input", file=location)
    if has_index and status.st_size:
        raise UsageError("the output's format cannot be appended to a file that holds something")
    return cast(BinaryIO, _Unseekable(stream)) if has_index else stream


def _whole_writes(stream: BinaryIO) -> BinaryIO:
    is_unbuffered = isinstance(stream, io.RawIOBase) and not isinstance(stream, _Unseekable)
    return cast(BinaryIO, _Unseekable(stream)) if is_unbuffered else stream


class _Unseekable(io.RawIOBase):
    """Takes bytes in order, and all of them.

    A writer cannot go back to mend a header, which would land at the end of a file that is appended
    to. And an unbuffered file or socket, which may take only part of a write, is given the rest.
    """

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def writable(self) -> bool:
        return True

    def write(self, data: "ReadableBuffer") -> int:
        whole = rest = memoryview(data).cast("B")
        while rest:
            written = self._stream.write(rest)
            if not written:
                raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
            rest = rest[written:]
        return len(whole)


def _refuse_protected(location: str) -> None:
    is_there = is_url(location) or (location != STANDARD and os.path.isfile(location))
    if is_there and any(is_same_file(location, each) for each in _protected.get() or ()):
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
