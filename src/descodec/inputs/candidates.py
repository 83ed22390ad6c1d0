"""The ways in which a file may be read, each tried on the start of the file with no schema."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property, partial
from itertools import chain, islice, takewhile
from typing import Never, TypeVar

from google.protobuf.descriptor import Descriptor

from descodec.display.remarks import caveat
from descodec.display.text import printable
from descodec.display.words import counted
from descodec.errors import CutOff, DecodeError, Error, LimitError
from descodec.files.compression import stream_of
from descodec.files.format import HEAD_SIZE, Fit, Format, Head, Syntax
from descodec.files.formats import FORMATS
from descodec.files.framings.plain import BINARY
from descodec.files.opening import OpenFile
from descodec.files.records import Framing, OnDamage, RecordStream, is_message, last_whole_field

T = TypeVar("T")

ENOUGH_RECORDS = 3  # So many do not line up by chance.

_MOST_RECORDS = 100
_MOST_NESTING = 5


class Reading:
    """One way to take a file, and the first payloads that it gives. `inside` adds a format."""

    def __init__(self, file: OpenFile) -> None:
        self.file = file
        self.formats: tuple[Format, ...] = ()  # Outermost first. Only the last has a syntax.
        self.fits: tuple[Fit, ...] = ()  # That of each format.
        self.payloads = [file.head]
        self.wrapped = self.payloads  # As they were before the last format unwrapped them.
        self.faults: list[Error] = []  # One for each record that gave no payload.
        self.failed_status = 0  # As a `RecordStream` has it.
        self.whole = file.is_all_in_head  # Whether the file holds no more than these.
        self.is_cut = not file.whole  # Whether the one payload is only the start of a message.

    @property
    def label(self) -> str:
        """What `--from` takes for this reading and no other."""
        return "+".join(format.name for format in self.formats)

    @property
    def name(self) -> str:
        return self.label.removesuffix("+binary")

    @property
    def outer(self) -> Format:
        return self.formats[0]

    @property
    def syntax(self) -> Syntax:
        return self.formats[-1].syntax or "binary"

    @property
    def is_plain_binary(self) -> bool:
        return self.outer is BINARY

    @property
    def is_certain(self) -> bool:
        return Fit.CERTAIN in self.fits

    @property
    def is_stream(self) -> bool:
        if self.syntax == "table":
            return True
        is_lone = self.whole and len(self.payloads) + len(self.faults) == 1
        return not all(each.one_is_a_message and is_lone for each in self.formats if each.framing)

    @property
    def filled(self) -> int:
        """How many of the payloads are not empty."""
        return sum(1 for payload in self.payloads if payload)

    @property
    def is_unproven(self) -> bool:
        """Whether the start of a binary message is mostly one field that runs past the head.

        That proves nothing, for any bytes soon give such a length.
        """
        return 2 * sum(map(len, self.whole_fields())) < sum(map(len, self.payloads))

    def sound(self) -> list[bytes]:
        """The payloads that may be messages of some type."""
        if self.syntax != "binary":
            return self.payloads
        return [payload for payload in self.payloads if is_message(payload, not self.is_cut)]

    def whole_fields(self) -> list[bytes]:
        """The payloads, less a binary field that the end of the head cuts through."""
        if self.syntax != "binary" or not self.is_cut:
            return self.payloads
        return [start[: last_whole_field(start)[0]] for start in self.payloads]

    def holds_up(self, head: Head) -> bool:
        """A reading may have damage, if enough of its records are sound."""
        if self.is_certain:
            return True
        if head.text and self.is_plain_binary and self.is_unproven:
            return False
        sound = self.sound()
        damaged = len(self.payloads) - len(sound) + len(self.faults)
        good = sum(1 for payload in sound if payload)
        is_just_cut_off = damaged == 1 and any(isinstance(fault, CutOff) for fault in self.faults)
        return not damaged or good >= (1 if is_just_cut_off else max(ENOUGH_RECORDS, damaged))

    def inside(self, format: Format, fit: Fit, most: int = _MOST_RECORDS) -> "Reading":
        """Reads each payload as `format`."""
        inner = copy(self)
        inner.formats, inner.fits = (*self.formats, format), (*self.fits, fit)
        inner.faults = list(self.faults)
        if format.framing:
            inner.payloads, inner.is_cut = [], False
            with suppress(_EndOfHead):
                inner.payloads.extend(islice(self._records(format.framing, inner), most))
            inner.whole &= len(inner.payloads) < most
        elif format.unwrap and self.is_cut:  # Only whole lines can be decoded ahead of the rest.
            start = self.payloads[0]
            lines = start[: start.rfind(b"\n") + 1] if format.is_text else b""
            inner.payloads = [lines] if lines else []
        if format.unwrap:
            inner.wrapped = inner.payloads
            inner.payloads = list(_unwrapped(inner.payloads, format.unwrap, inner.faults))
        return inner

    def _records(self, framing: Framing, inner: "Reading") -> Iterator[bytes]:
        for payload in self.payloads:
            stream = RecordStream(stream_of(_then_no_more(payload, self.is_cut)))
            yield from stream.map(bytes, framing, inner.faults.append)
            inner.failed_status = stream.failed_status

    def completed(self, formats: Sequence[Format] = (), most: int = _MOST_RECORDS) -> "Reading":
        """Goes on into `formats` however they fit, and takes what is left as binary."""
        reading = self
        for format in formats:
            reading = reading.inside(format, Fit.POSSIBLE, most)
        is_complete = reading.formats and reading.formats[-1].syntax
        return reading if is_complete else reading.inside(BINARY, Fit.POSSIBLE)

    def all_in_head(self) -> list[bytes]:
        """As `payloads`, which stops after a few, with as many binary ones as the head holds."""
        if len(self.payloads) < _MOST_RECORDS or self.syntax != "binary":
            return self.payloads
        return Reading(self.file).completed(self.formats, HEAD_SIZE).payloads

    def extras(self, file: OpenFile | None = None) -> str | None:
        """Names what the file holds besides messages: in its head, or in all of it if reopened."""
        find = next((format.extras for format in self.formats if format.extras), None)
        if find is None:
            return None
        if file is None or not self.outer.is_text:
            return find(self.message if self.label == "text" else self.file.head)
        stream = RecordStream(file.stream)
        return next(filter(None, map(find, iter(stream.read_line, b""))), None)

    @cached_property
    def message(self) -> bytes:
        """The whole of the one payload, of a reading that is no stream."""
        if self.whole and self.payloads and not self.faults:
            _note_failure(self.failed_status, self.file.name)
            return self.payloads[0]
        is_of_unknown_size = self.is_cut and self.file.size is None
        if self.is_plain_binary and is_of_unknown_size and not self.sound():
            return self.file.head  # It fails as all would, and there may be gigabytes more.

        def keep_wrapped(record: bytes, payload: bytes) -> bytes:
            self.wrapped = [record]
            return payload

        try:
            return next(self._map(bytes, None, keep_wrapped), b"")
        except DecodeError as error:
            error.record = None
            raise

    def message_of(self, type: Descriptor | None) -> bytes:
        """As `message`, for one whose type is known."""
        payload, refine = self.message, self.formats[-1].refine
        if refine and type and self.wrapped:
            return refine(type, self.wrapped[0], payload)
        return payload

    def map(
        self,
        function: Callable[[bytes], T],
        on_damage: OnDamage | None = None,
        type: Descriptor | None = None,
    ) -> Iterator[T]:
        """Reads the whole file this way, and applies `function` to each innermost payload."""
        refine = self.formats[-1].refine
        return self._map(function, on_damage, partial(refine, type) if refine and type else None)

    def _map(
        self,
        function: Callable[[bytes], T],
        on_damage: OnDamage | None,
        refine: Callable[[bytes, bytes], bytes] | None,
    ) -> Iterator[T]:
        file, formats = self.file, self.formats
        if refine and (unwrap := formats[-1].unwrap):
            refined = formats[-1]._replace(unwrap=lambda record: refine(record, unwrap(record)))
            formats = (*formats[:-1], refined)
        wrappers = list(takewhile(lambda format: not format.framing, formats))
        if len(wrappers) == len(formats):
            return map(function, _payloads_in(file.read(), wrappers))
        contents = stream_of([*_payloads_in(file.read(), wrappers)]) if wrappers else file.stream
        stream = RecordStream(contents, file.name)
        framed, *inner = formats[len(wrappers) :]
        assert framed.framing is not None
        layers = [framed._replace(framing=None), *inner]
        in_record = [format for format in layers if format.framing or format.unwrap]

        def all_in(record: bytes) -> list[T]:
            return list(map(function, _payloads_in(record, in_record)))

        if in_record:
            results = chain.from_iterable(stream.map(all_in, framed.framing, on_damage))
            return chain(results, _last_words(stream))
        return chain(stream.map(function, framed.framing, on_damage), _last_words(stream))


def _last_words(stream: RecordStream) -> Iterator[Never]:
    """Follows the records of a stream, so as to say at their end what else was in it."""
    name = printable(stream.name or "")
    if stream.tombstones:
        caveat(f"passed over {counted(stream.tombstones, 'tombstone')}, which had no value", name)
    _note_failure(stream.failed_status, stream.name or "")
    yield from ()


def _note_failure(status: int, name: str) -> None:
    if status:
        caveat(f"the call failed, with grpc-status {status}", printable(name))


def _payloads_in(data: bytes, formats: Sequence[Format]) -> Iterator[bytes]:
    if not formats:
        yield data
        return
    outer, *inner = formats
    records = RecordStream(stream_of([data])).map(bytes, outer.framing) if outer.framing else [data]
    for record in records:
        yield from _payloads_in(outer.unwrap(record) if outer.unwrap else record, inner)


class _EndOfHead(Exception):
    """A framing has asked for more than the head holds."""


def _then_no_more(data: bytes, is_cut: bool) -> Iterator[bytes]:
    yield data
    if is_cut:
        raise _EndOfHead


def _unwrapped(
    parts: Sequence[bytes], unwrap: Callable[[bytes], bytes], faults: list[Error]
) -> Iterator[bytes]:
    for part in parts:
        try:
            yield unwrap(part)
        except Error as fault:
            faults.append(fault)
            if isinstance(fault, LimitError):  # Others like it would each take as long.
                return


def readings_in(outer: Reading, head: Head, given: Sequence[Format]) -> Iterator[Reading]:
    """Goes on from `outer`, whose first payload is `head`, into each format that may be inside."""
    for format, fit in formats_for(head, given):
        reading = outer.inside(format, fit)
        first = next(filter(None, reading.payloads), None)
        # Zeros can be read as empty records of any binary framing.
        is_all_empty = format.framing and not format.is_text and reading.payloads and not first
        if is_all_empty and fit < Fit.CERTAIN and not given:
            continue
        if format.syntax:
            yield reading
        elif first is None or len(reading.formats) >= _MOST_NESTING:
            yield reading.completed(given[1:])
        else:
            yield from readings_in(reading, Head(first, not reading.is_cut), given[1:])


def formats_for(head: Head, given: Sequence[Format] = ()) -> list[tuple[Format, Fit]]:
    formats = variants(given[0]) if given else FORMATS.values()
    possible = [each for each in formats if head.allows(each)]
    fits = [(format, fit) for format in possible if format.fit and (fit := format.fit(head))]
    certain = [(format, fit) for format, fit in fits if fit >= Fit.CERTAIN]
    if head.binds and head.named and head.text.strip() and not any(f.is_text for f, _ in fits):
        fits.append((head.named, Fit.POSSIBLE))
    return certain or fits or [(given[0] if given else BINARY, Fit.POSSIBLE)]


def variants(given: Format) -> list[Format]:
    return [each for name, each in FORMATS.items() if given.name in (name, name.partition("-")[0])]


def is_kind_of(format: Format, named: Format) -> bool:
    """Whether a name covers a format, as `.hex` covers hex lines and `.json` an array."""
    if named.name == "json":
        return format.notation == "json"
    return format in variants(named)
