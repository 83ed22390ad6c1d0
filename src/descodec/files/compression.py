"""gzip, zlib and Snappy: as streams that hold a bounded amount in memory, and as formats."""

import io
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, BinaryIO, Literal

from descodec import wire
from descodec.errors import DecodeError
from descodec.files.format import Fit, Format, Head
from descodec.files.framings.tfrecord import is_tfrecord
from descodec.files.records import last_whole_field, read_message
from descodec.wire.limits import check_size

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

Compression = Literal["gzip", "zlib"]

SUFFIXES: dict[str, Compression] = {".gz": "gzip", ".gzip": "gzip", ".zlib": "zlib", ".zz": "zlib"}

GZIP_START = b"\x1f\x8b\x08"

_WINDOW_BITS = {"gzip": 16 + zlib.MAX_WBITS, "zlib": zlib.MAX_WBITS}
_CHUNK = 1 << 16


def detect_compression(head: bytes, whole: bool) -> Compression | None:
    """Tells how a file that starts with `head` (and ends there, if `whole`) is compressed."""
    if is_tfrecord(head):  # A record's length can look like either magic number.
        return None
    if head.startswith(GZIP_START):
        return "gzip"
    # Many messages start with a valid zlib header, so it takes more than that.
    try:
        if is_tfrecord(zlib.decompressobj().decompress(head, 12)):
            return "zlib"
        inflater = zlib.decompressobj()
        inflater.decompress(head, 16 * _CHUNK)
    except zlib.error:
        return None
    if inflater.eof:
        return "zlib"
    is_long = len(head) >= _CHUNK and not whole
    is_mostly_fields = 2 * last_whole_field(head)[0] > len(head)
    return "zlib" if is_long and not is_mostly_fields else None


def inflate(data: bytes, compression: Compression = "gzip") -> bytes:
    """The contents of one payload."""
    return read_message(inflating(io.BytesIO(data).read, compression))


def inflating(
    read: Callable[[int], bytes], compression: Compression = "gzip", *, embedded: bool = False
) -> io.BufferedReader:
    """A stream of the contents of what `read` gives. Damage is a DecodeError, after all before it.

    Members that follow one another are joined. If it is `embedded`, all after the first is ignored.
    """
    return stream_of(_inflated(read, compression, embedded))


def _inflated(
    read: Callable[[int], bytes], compression: Compression, embedded: bool
) -> Iterator[bytes]:
    state, pending, stride = zlib.decompressobj(_WINDOW_BITS[compression]), b"", _CHUNK
    while True:
        pending = pending or read(_CHUNK)
        if state.eof:
            if embedded or not pending:
                return
            if pending := pending.lstrip(b"\0"):  # Block devices and tar pad with zeros.
                state = zlib.decompressobj(_WINDOW_BITS[compression])
            continue
        before = state.copy()
        try:
            data = state.decompress(pending[:stride], 4 * _CHUNK)
        except zlib.error as error:
            if stride == 1:
                cause = str(error).rpartition(": ")[2]
                raise DecodeError(f"the {compression} data is damaged: {cause}") from None
            # A call that fails gives none of its output. Go over the same input a byte at a time.
            state, stride = before, 1
            continue
        if not (data or pending or state.eof):
            raise DecodeError(f"the {compression} data is cut off")
        pending = (state.unused_data if state.eof else state.unconsumed_tail) + pending[stride:]
        yield data


def stream_of(parts: Iterable[bytes]) -> io.BufferedReader:
    """A stream that asks for each part only when it is needed."""
    return io.BufferedReader(_Parts(parts), _CHUNK)


class _Parts(io.RawIOBase):
    def __init__(self, parts: Iterable[bytes]) -> None:
        self._parts = iter(parts)
        self._part = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        while not (count := self._part.readinto(buffer)):
            if (part := next(self._parts, None)) is None:
                return 0
            self._part = io.BytesIO(part)
        return count


class Deflater(io.RawIOBase):
    """Compresses into `stream`. The output is complete only after `finish`."""

    def __init__(self, stream: BinaryIO, compression: Compression) -> None:
        self._stream = stream
        self._state = zlib.compressobj(wbits=_WINDOW_BITS[compression])

    def writable(self) -> bool:
        return True

    def write(self, data: "ReadableBuffer") -> int:
        self._stream.write(self._state.compress(data))
        return memoryview(data).nbytes

    def finish(self) -> None:
        self._stream.write(self._state.flush())


def is_snappy(head: bytes, whole: bool = True) -> bool:
    """Tells whether `head` starts like a raw Snappy block: a size to match, then a literal."""
    reader = wire.Reader(head)
    try:
        size = reader.varint(len(head))
    except DecodeError:
        return False
    # At best Snappy makes 3 bytes of 64. At worst it adds a sixth, and a few.
    can_hold = len(head) <= 32 + size + size // 6 and (not whole or 3 * size <= 64 * len(head))
    if not can_hold or reader.pos == len(head):
        return False
    last_index, kind = divmod(head[reader.pos], 4)  # A longer literal has 60 or more in its place.
    return kind == 0 and last_index < size


def unsnap(block: bytes) -> bytes:
    """The contents of a raw Snappy block."""
    import cramjam

    if not is_snappy(block):  # The library would first allocate whatever size the block claims.
        raise DecodeError("the Snappy data is damaged")
    try:
        check_size(cramjam.snappy.decompress_raw_len(block))
        return bytes(cramjam.snappy.decompress_raw(block))
    except cramjam.DecompressionError:
        raise DecodeError("the Snappy data is damaged") from None


def _deflated(compression: Compression) -> Format:
    def fit(head: Head) -> Fit:
        return Fit.LIKELY if detect_compression(head.data, head.whole) == compression else Fit.NO

    return Format(compression, None, (), fit, unwrap=partial(inflate, compression=compression))


def _snappy_fit(head: Head) -> Fit:
    return Fit.POSSIBLE if is_snappy(head.data, head.whole) else Fit.NO


# These are for a payload that is compressed by itself. A whole file is undone as it is opened.
GZIP, ZLIB = _deflated("gzip"), _deflated("zlib")
SNAPPY = Format("snappy", None, (".snappy",), _snappy_fit, unwrap=unsnap)
