"""Where a tensor's bytes are: in its message, further on in the model's file, or in another."""

import os
from collections.abc import Iterator
from mmap import ACCESS_READ, mmap
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

from descodec import wire
from descodec.display.text import spell
from descodec.errors import DecodeError, UsageError
from descodec.files.locations import blame
from descodec.files.writing import protect
from descodec.wire.limits import MAX_DEPTH, too_deep

EXTERNAL = 1  # TensorProto.DataLocation

_LARGE = 1 << 14  # Bytes from which a tensor's `raw_data` is left where it is.
_BLOCK = 1 << 18
_IR_VERSION, _GRAPH = 1 << 3 | wire.VARINT, 7 << 3 | wire.LEN
# By field number, the way from each type to its tensors' `raw_data`.
_ROUTES = {
    "model": {7: "graph", 25: "function"},
    "graph": {1: "node", 5: "tensor"},
    "function": {7: "node"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph"},
    "tensor": {9: "raw_data"},
}


class Span(NamedTuple):
    """Part of a file or of some bytes."""

    source: str | bytes
    start: int
    size: int

    @staticmethod
    def of(data: bytes) -> "Span":
        return Span(data, 0, len(data))

    def blocks(self, length: int = _BLOCK) -> Iterator[bytes]:
        source, end = self.source, self.start + self.size
        if isinstance(source, bytes):
            yield from (source[at : min(at + length, end)] for at in range(self.start, end, length))
            return
        with blame(source), open(source, "rb") as file:
            for at in range(file.seek(self.start), end, length):
                block = file.read(wanted := min(length, end - at))
                if len(block) < wanted:
                    raise DecodeError("the file was cut short while it was being read")
                yield block

    def head(self, length: int) -> bytes:
        return next(self.blocks(length), b"")

    def equals(self, other: "Span") -> bool:
        pairs = zip(self.blocks(), other.blocks(), strict=True)
        return self.size == other.size and all(ours == theirs for ours, theirs in pairs)


def _fields(data: bytes | mmap, start: int, end: int) -> Iterator[tuple[int, int, int, int]]:
    """Yields each field's tag, its start, its value's start and its end. Touches no long value."""
    while start < end:
        head = data[start : min(start + 15, end)]
        reader = wire.Reader(head)
        tag = reader.tag(len(head))
        if tag & 7 == wire.LEN:
            size = reader.varint(len(head))
            value = start + reader.pos
        else:
            value = start + reader.pos
            reader.skip(tag, len(head), 0)
            size = start + reader.pos - value
        if not 0 <= size <= end - value:
            raise DecodeError("a value runs past the end of its message", offset=start)
        yield tag, start, value, value + size
        start = value + size


def mapped(path: str) -> mmap:
    with open(path, "rb") as file:
        return mmap(file.fileno(), 0, access=ACCESS_READ)


def is_model_file(path: str) -> bool:
    """Tells a binary model by its top-level fields, without reading their values."""
    try:
        with mapped(path) as data:
            tags = [tag for tag, *_ in _fields(data, 0, len(data))]
    except (DecodeError, OSError, ValueError):
        return False  # Reading it in the usual way will say what is wrong.
    return tags[0] == _IR_VERSION and tags.count(_GRAPH) == 1


class Storage:
    """Finds the bytes of one model's tensors. With no `file`, it cannot find external ones."""

    def __init__(self, file: str | None) -> None:
        self._file = file
        self._left_out: dict[bytes, Span] = {}
        self._sizes: dict[str, tuple[str, int]] = {}

    def skeleton(
        self, data: bytes | mmap, start: int, end: int, kind: str = "model", depth: int = 0
    ) -> bytes:
        """A model's wire bytes, with a short token for each large `raw_data`.

        If `data` is a memory map, it is that of `file`.
        """
        if kind == "raw_data":
            token = os.urandom(16)
            source = data if isinstance(data, bytes) else str(self._file)
            self._left_out[token] = Span(source, start, end - start)
            return token
        if depth > MAX_DEPTH:
            raise too_deep(start)
        writer, routes = wire.Writer(), _ROUTES[kind]
        for tag, field, value, stop in _fields(data, start, end):
            if stop - value >= _LARGE and tag >> 3 in routes:
                writer.out.write(data[start:field])
                inner = self.skeleton(data, value, stop, routes[tag >> 3], depth + 1)
                writer.raw_record(tag >> 3, wire.LEN, inner)
                start = stop
        writer.out.write(data[start:end])
        return writer.finish()

    def raw_data(self, tensor: Any) -> Span:
        data = tensor.raw_data
        return self._left_out.get(data) or Span.of(data)

    def external(self, tensor: Any, needed: int) -> Span:
        """The bytes of a tensor that takes `needed` of them."""
        entries = {entry.key: entry.value for entry in tensor.external_data}
        location = entries.get("location", "")
        if location not in self._sizes:
            path = self._resolve(location)
            protect(path)
            self._sizes[location] = path, os.path.getsize(path)
        path, size = self._sizes[location]
        start, length = _count(entries, "offset", 0), _count(entries, "length", needed)
        if start + length > size:
            raise DecodeError(
                f"its data ends at byte {start + length:,} of {spell(location)}, which has {size:,}"
            )
        return Span(path, start, length)

    def find(self, location: str) -> str | None:
        """The path of a file of external data, if it is there and may be read."""
        try:
            return self._resolve(location)
        except (DecodeError, UsageError):
            return None

    def _resolve(self, location: str | bytes) -> str:
        if not location or isinstance(location, bytes) or "\0" in location:
            raise DecodeError("its data is external, but it has no usable location")
        subject = f"its data is in {spell(location)}"
        if PureWindowsPath(location).anchor:  # Which covers POSIX's absolute paths too.
            raise DecodeError(f"{subject}, but a location must be relative to the model's folder")
        if self._file is None:
            raise UsageError(
                f"{subject}, which can be found only beside a local file: give the model's path"
            )
        folder = os.path.dirname(self._file)
        path = os.path.realpath(os.path.join(folder, location))
        # In a download cache, the model and its data are both links into one other folder.
        homes = os.path.realpath(folder), os.path.dirname(os.path.realpath(self._file))
        climbs = os.path.normpath(location).split(os.sep)[0] == os.pardir
        if climbs or not any(path.startswith(os.path.join(home, "")) for home in homes):
            raise DecodeError(f"{subject}, which leads out of the model's folder")
        if not os.path.isfile(path):
            fault = "not a file" if os.path.exists(path) else "missing"
            raise DecodeError(f"{subject}, which is {fault}")
        return path


def _count(entries: dict[str, str], key: str, default: int) -> int:
    text = entries.get(key)
    if not text:
        return default
    if not (text.isascii() and text.isdigit() and len(text) < 20):
        raise DecodeError(f"the {key} of its external data, {spell(text[:40])}, is no byte count")
    return int(text)
