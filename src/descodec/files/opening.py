"""Opening a file for reading, wherever it is and however it is compressed."""

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from descodec.errors import DecodeError, Error, LimitError
from descodec.files.compression import Compression, Inflater, detect_compression
from descodec.files.locations import STANDARD, Location, display_name, filesystem, is_url
from descodec.files.records import MAX_SIZE, read_up_to

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

HEAD_SIZE = 1 << 16


@dataclass
class File:
    """An open file's contents after any decompression. They can be read once."""

    stream: io.BufferedReader
    head: bytes  # The first HEAD_SIZE bytes, which `stream` has yet to give.
    compression: Compression | None
    size: int | None  # If it is known without reading.

    def read(self) -> bytes:
        """Returns all of the contents, which must be small enough to be one message."""
        if self.size is not None and self.size > MAX_SIZE:
            raise LimitError(f"it has {self.size:,} bytes, and a message's limit is {MAX_SIZE:,}")
        data = self.stream.read() if self.size else read_up_to(self.stream, MAX_SIZE + 1)
        if len(data) > MAX_SIZE:
            raise LimitError(f"it has more than a message's limit of {MAX_SIZE:,} bytes")
        return data


@contextmanager
def open_file(location: Location) -> Iterator[File]:
    """Opens a path, an fsspec URL or "-", and undoes gzip or zlib whatever the name says."""
    location = os.fspath(location)
    with ExitStack() as stack:
        size = None
        if location == STANDARD:
            source = cast(io.BufferedReader, sys.stdin.buffer)
        elif is_url(location):
            source = io.BufferedReader(stack.enter_context(_Download(location)), HEAD_SIZE)
        else:
            source = stack.enter_context(open(location, "rb", HEAD_SIZE))
            status = os.fstat(source.fileno())
            size = status.st_size if stat.S_ISREG(status.st_mode) else None
        head, stream = _look_ahead(source, rewind=bool(size))
        compression = detect_compression(head, whole=len(head) < HEAD_SIZE)
        if compression:
            inflated = io.BufferedReader(Inflater(stream, compression), HEAD_SIZE)
            head, stream = _look_ahead(inflated, rewind=False)
        yield File(stream, head, compression, None if compression else size)


def _look_ahead(stream: io.BufferedReader, rewind: bool) -> tuple[bytes, io.BufferedReader]:
    """Returns a stream's head, and a stream that starts over."""
    head = bytearray()
    with suppress(DecodeError):  # It comes up again, after the sound bytes before it.
        while len(head) < HEAD_SIZE and (part := stream.read1(HEAD_SIZE - len(head))):
            head += part
    if rewind:
        stream.seek(0)
        return bytes(head), stream
    return bytes(head), io.BufferedReader(_Replay(bytes(head), stream), HEAD_SIZE)


class _Replay(io.RawIOBase):
    def __init__(self, head: bytes, rest: io.BufferedReader) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        return self._head.readinto(buffer) or self._rest.readinto1(buffer)


class _Download(io.RawIOBase):
    """Reads a URL. Each of fsspec's back ends has exceptions of its own, so all are caught."""

    _file = None

    def __init__(self, url: str) -> None:
        self._url = url
        system, path = filesystem(url)
        with self._failures():
            # Without a block size, HTTP is one request, which needs no support for ranges.
            options = {"block_size": 0} if url.startswith(("http:", "https:")) else {}
            self._file = system.open(path, "rb", **options)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        assert self._file is not None
        view = memoryview(buffer)
        with self._failures():
            data = self._file.read(len(view))
        view[: len(data)] = data
        return len(data)

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
        super().close()

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            name = display_name(self._url)
            cause = error.__cause__ or error
            reason = f"{type(cause).__name__}: {cause}".replace(self._url, name)
            raise Error(f"cannot be read ({reason})", file=name) from error
