"""Opening a file for reading, wherever it is and however it is compressed."""

import io
import os
import stat
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property, partial
from typing import Literal

from descodec.errors import CutOff, DecodeError
from descodec.files.compression import (
    Compression,
    detect_compression,
    inflating,
    is_snappy,
    stream_of,
    unsnap,
)
from descodec.files.format import HEAD_SIZE
from descodec.files.framings.prefixed import length32_records
from descodec.files.framings.tfrecord import is_tfrecord
from descodec.files.locations import (
    STANDARD,
    FileLike,
    blame,
    display_name,
    is_url,
    location_of,
    remote,
)
from descodec.files.records import RecordStream, read_message
from descodec.wire.limits import check_size


class OpenFile:
    """Contents that can be read once, from `stream`, and whose `head` can be looked at before.

    The rest of a `live` file may be long in coming, so its head is only what has arrived.
    """

    close: Callable[[], object]

    def __init__(self, location: str, source: io.BufferedReader, size: int | None, live: bool):
        self.location = location
        self.name = display_name(location)
        self.size = size  # Known only for a plain file on disk.
        self.live = live and size is None
        self.compression: Compression | Literal["snappy"] | None = None  # That has been undone.
        self.head = b""
        self.whole = False  # Whether `head` is all that there is.
        self._source = source
        self._fault: DecodeError | None = None  # What stopped the head short.
        self.look_ahead(HEAD_SIZE)

    def look_ahead(self, size: int) -> None:
        """Makes `head` the first `size` bytes. Call it before reading."""
        parts, missing = [self.head], size - len(self.head)
        while missing > 0 and not self.whole:
            try:
                part = self._source.read1(min(missing, HEAD_SIZE))
            except DecodeError as fault:
                if not any(parts):
                    raise
                self._fault, part = fault, b""
            parts.append(part)
            missing -= len(part)
            self.whole = not part
            if self.live:
                break
        self.head = b"".join(parts)

    @property
    def is_all_in_head(self) -> bool:
        return self.whole and self._fault is None

    @cached_property
    def stream(self) -> io.BufferedReader:
        if self.size:
            self._source.seek(0)
            return self._source
        return stream_of(self._parts())

    def _parts(self) -> Iterator[bytes]:
        yield self.head
        if self._fault:
            raise self._fault
        if not self.whole:
            # Unlike readinto1, read1 never drops buffered bytes for a fault that lies after them.
            yield from iter(partial(self._source.read1, HEAD_SIZE), b"")

    def read(self) -> bytes:
        """Returns all of the contents, which must be small enough to be one message."""
        if self.is_all_in_head:
            return self.head
        check_size(self.size or 0)
        return self.stream.read() if self.size else read_message(self.stream)


@contextmanager
def open_file(source: FileLike, *, live: bool = False) -> Iterator[OpenFile]:
    """Opens a path, an fsspec URL, "-" or an open file, and undoes any compression."""
    location = location_of(source)
    with ExitStack() as stack:
        with blame(display_name(location)):
            file = OpenFile(location, *_open(source, stack), live and not is_url(location))
            if compression := _compression_of(file):
                if compression == "snappy":
                    contents = stream_of(_snappy_blocks(file))
                else:
                    contents = inflating(file.stream.read1, compression)
                file = OpenFile(location, contents, None, file.live)
                file.compression = compression
        file.close = stack.close
        yield file


def _open(source: FileLike, stack: ExitStack) -> tuple[io.BufferedReader, int | None]:
    """Returns a stream and, if it is a plain file, its size."""
    source = os.fspath(source) if isinstance(source, os.PathLike) else source
    source = sys.stdin.buffer if source == STANDARD else source
    if not isinstance(source, str):  # It is borrowed, and must stay open.
        return stream_of(iter(partial(getattr(source, "read1", source.read), HEAD_SIZE), b"")), None
    if is_url(source):
        return stream_of(stack.enter_context(closing(_download(source)))), None
    stream: io.BufferedReader = io.BufferedReader(io.FileIO(source), HEAD_SIZE)
    stack.enter_context(stream)
    status = os.fstat(stream.fileno())
    return stream, status.st_size if stat.S_ISREG(status.st_mode) else None


def _download(url: str) -> Generator[bytes, None, None]:
    # Without a block size, HTTP is one request, which needs no support for ranges.
    options = {"block_size": 0} if url.startswith(("http:", "https:")) else {}
    with remote(url) as (system, path), system.open(path, "rb", **options) as file:
        yield from iter(partial(file.read, HEAD_SIZE), b"")


def _compression_of(file: OpenFile) -> Compression | Literal["snappy"] | None:
    if compression := detect_compression(file.head, file.whole):
        return compression
    end = 4 + int.from_bytes(file.head[:4], "big")
    if file.head.startswith(b"\0") and is_snappy(file.head[4:end], whole=False):
        file.look_ahead(end)
        with suppress(DecodeError):
            if is_tfrecord(unsnap(file.head[4:end])):
                return "snappy"
    return None


def _snappy_blocks(file: OpenFile) -> Iterator[bytes]:
    """TensorFlow compresses a record file as blocks, each after its length."""
    try:
        yield from map(unsnap, length32_records(RecordStream(file.stream)))
    except CutOff:
        raise DecodeError("the Snappy data is cut off") from None
