"""Writing what was made from an input, to another file or over the input itself.

Every command that turns one file into another writes through an `Output`. Only it may replace an
input, and `rewriting` first settles whether that would keep all that was not asked to change.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import islice
from typing import BinaryIO, TypeVar

from descodec.display.remarks import remark
from descodec.display.text import printable
from descodec.errors import UsageError
from descodec.files.formats import (
    FORMATS,
    HOLDING_MANY,
    output_format,
    writable_format,
    write_records,
)
from descodec.files.locations import STANDARD, FileLike, blame, location_of
from descodec.files.writing import Original, atomic_write, is_same_file
from descodec.inputs.reading import Input
from descodec.operations.rendering import ConvertOptions, renderer

T = TypeVar("T")


def target_format(source: Input, wanted: str | None) -> str:
    """Settles the output's format. JSON is the default, and for a stream it means JSON Lines."""
    if wanted is not None:
        writable_format(wanted)
    if not source.found.has_messages and wanted != "npz":
        message = "a checkpoint converts only to .npz; `descodec show` prints its tensors"
        raise UsageError(message, file=source.name)
    if wanted in (None, "json"):
        return "jsonl" if source.is_stream else "json"
    return str(wanted)


class Output:
    """A target, with the `format` and the `options` in which it is to be written.

    The format is `to`, or else that of the file if it is written over itself, or else the one that
    its name stands for.
    """

    def __init__(
        self, source: Input, target: FileLike, to: str | None, options: ConvertOptions
    ) -> None:
        if options.limit is not None and options.limit < 0:
            raise UsageError(f"the limit must be zero or more, but is {options.limit}")
        self.source = source
        self.target = target
        self.location = location_of(target)
        self._is_file = isinstance(target, str | os.PathLike) and self.location != STANDARD
        self.is_in_place = self._is_file and is_same_file(self.location, source.location)
        if self.is_in_place and source.found.has_messages:
            from descodec.operations.rewriting import rewritten_as

            with blame(source.name):
                to, options = rewritten_as(source, to and output_format(self.location, to), options)
        else:
            to = output_format(self.location, to)
        self.format = target_format(source, to)
        self.options = options

    def renderer(self) -> Callable[[bytes], bytes]:
        """The function from a message to its payload. It brings along any files that one needs."""
        render = renderer(self.source.codec, self.format, self.options)
        if self.source.is_stream or self.is_in_place:
            return render

        def render_with_side_files(data: bytes) -> bytes:
            payload = render(data)
            if side_files := self.source.contents.side_files(data):
                from descodec.operations.side_files import copy_side_files

                copy_side_files(side_files, self.location if self._is_file else None)
            return payload

        return render_with_side_files

    def write(self, payloads: Iterable[bytes]) -> None:
        """Frames and writes what `renderer` made."""
        if not FORMATS[self.format].holds_many:
            with blame(self.source.name):
                payloads = [_only_one(payloads, self.format)]
        with self.open() as stream:
            payloads, is_live = self.then_close(payloads), self.source.file.live
            write_records(stream, payloads, self.format, self.location, flush=is_live)
        self.say_what_was_left()

    def open(self) -> AbstractContextManager[BinaryIO]:
        original = Original(self.source.file.compression) if self.is_in_place else None
        return atomic_write(self.target, FORMATS[self.format].has_index, in_place_of=original)

    def then_close(self, items: Iterable[T]) -> Iterator[T]:
        """Windows cannot replace a file that is open."""
        yield from items
        self.source.file.close()

    def say_what_was_left(self) -> None:
        if self._is_file and not self.is_in_place and (extras := self.source.reading.extras()):
            remark(f"{printable(self.source.name)}: {extras} were left behind")


def _only_one(payloads: Iterable[bytes], format: str) -> bytes:
    first_two = list(islice(payloads, 2))
    if len(first_two) != 1:
        count = "several records" if first_two else "no record"
        many = ", ".join(HOLDING_MANY)
        raise UsageError(f"it has {count}, and {format} holds one message; use {many}")
    return first_two[0]
