"""Writing a file whole or not at all."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import BinaryIO, cast

from descodec.files.compression import SUFFIXES, Deflater
from descodec.files.locations import STANDARD, Location, filesystem, is_url, remote_failures

_BUFFER = 1 << 18


@contextmanager
def atomic_write(location: Location) -> Iterator[BinaryIO]:
    """Gives a stream whose bytes replace the file at `location` if the block ends without failing.

    A name that ends in .gz or .zlib is compressed. Standard output ("-"), devices and pipes
    cannot be replaced, so they get the bytes as they come.
    """
    location = os.fspath(location)
    compression = SUFFIXES.get(os.path.splitext(location)[1].lower())
    with _destination(location) as stream:
        if compression:
            deflater = Deflater(stream, compression)
            yield cast(BinaryIO, deflater)
            deflater.finish()
        else:
            yield stream


def _destination(location: str) -> AbstractContextManager[BinaryIO]:
    if location == STANDARD:
        return _standard_output()
    if is_url(location):
        return _upload(location)
    is_descriptor = location.startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    if is_descriptor or (os.path.exists(location) and not os.path.isfile(location)):
        return open(location, "ab")  # The shell may have opened it with >>.
    return _replacement(location)


@contextmanager
def _standard_output() -> Iterator[BinaryIO]:
    try:
        yield sys.stdout.buffer
    finally:
        sys.stdout.buffer.flush()


@contextmanager
def _upload(url: str) -> Iterator[BinaryIO]:
    system, path = filesystem(url)
    with remote_failures(url), system.transaction, system.open(path, "wb") as stream:
        yield stream


@contextmanager
def _replacement(path: str) -> Iterator[BinaryIO]:
    target = os.path.realpath(path)  # A link stays a link.
    scratch = os.path.join(os.path.dirname(target), f".descodec-{os.urandom(6).hex()}.tmp")
    try:
        with open(scratch, "xb", _BUFFER) as stream:
            with suppress(FileNotFoundError):
                os.chmod(scratch, stat.S_IMODE(os.stat(target).st_mode))
            yield stream
        os.replace(scratch, target)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(scratch)
        if isinstance(error, OSError) and error.filename in (scratch, None):
            error.filename = path
        raise
