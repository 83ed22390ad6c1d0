"""A batch while it is made: its records end to end, and the buffers of each of its columns."""

from collections.abc import Iterator
from typing import Final, final

from librt.strings import BytesWriter, read_i64_le, write_i32_le, write_i64_le
from librt.vecs import append, vec
from mypy_extensions import i32, i64

from descodec import wire
from descodec.convert.scalar_reader import narrowed
from descodec.errors import LimitError
from descodec.reflect import kinds, runtime
from descodec.reflect.plan import Field, Plan
from descodec.wire.words import write_bytes

# Forms: how a column's values are read, and so which buffers it has.
VARINT: Final = 0  # A number whose bits go in as they are.
FIXED_32: Final = 1  # So is this.
NUMBER: Final = 2  # Any other. Bools and enums are numbers until they become bits and names.
BYTES: Final = 3
OPAQUE: Final = 4  # A message that stays as its bytes.
LIST: Final = 5
STRUCT: Final = 6
SKIPPED: Final = 7

UNKNOWN: Final = kinds.UNKNOWN_KEY  # The column of what the others have no place for.
PADDING: Final = bytes(8)  # After the records, so that a word can be read at any of their bytes.

_MAX_WIDTH: Final = 20_000
_MAX_TAG: Final = 4_096
_SHORT: Final = 32  # Copying this many bytes by words is quicker than making a slice.


@final
class Group:
    """Records end to end, and then PADDING. It takes as many as the limits allow."""

    def __init__(
        self, plan: Plan, records: Iterator[object], rows: i64 = 2**62, size: i64 = 2**62
    ) -> None:
        out = BytesWriter()
        ends = vec[i64]()
        for record in records:
            out.write(record if isinstance(record, bytes) else runtime.wire_bytes(plan, record))
            ends = append(ends, len(out))
            if len(out) >= size or len(ends) >= rows:
                break
        out.write(PADDING)
        self.data: Final = out.getvalue()
        self.ends: Final = ends
        self.count: Final[int] = len(ends)

    def records(self) -> Iterator[bytes]:
        start: i64 = 0
        for end in self.ends:
            yield self.data[start:end]
            start = end


@final
class Column:
    """Has `count` slots. A row that gives it no value costs nothing until `pad` fills the gap."""

    def __init__(self, form: i64, field: Field, nullable: bool = False) -> None:
        self.form: Final = form
        self.field: Final = field
        self.nullable: Final = nullable  # If not, a gap is filled with a zero or an empty value.
        self.is_64_bit: Final[bool] = field.is_64_bit or field.kind == kinds.DOUBLE
        self.is_json_text = False  # Whether its opaque messages are to be shown as their JSON.
        self.in_microseconds = False  # Whether its Timestamps are, where they can be.
        self.count: i64 = 0
        self.values: Final = BytesWriter()
        self.offsets: Final = BytesWriter()
        self.end: i64 = 0  # The last offset.
        self.valid: Final = BytesWriter()  # A byte for each slot, as far as the last null.
        self.elements: Column  # A list's, or a map's entries.
        self.keys: Column  # Those of a map's entries.
        self.may_repeat = False  # Whether two of these keys, in one map, may be equal.
        self.members: dict[Field, Column] = {}  # Those of a struct that are not skipped.
        self.by_tag = vec[Column | None]()  # Those that can be read knowing only their tag.
        self.unknown: Column | None = None  # A struct's unknown fields, if all others are wanted.
        write_i32_le(self.offsets, 0)

    def set_members(self, columns: list["Column"]) -> None:
        self.members = {column.field: column for column in columns if column.form != SKIPPED}
        by_tag: dict[int, Column] = {}
        for column in columns:
            field = column.field
            if field.excludes == field.bit and field.kind != kinds.ITEM and field.tag < _MAX_TAG:
                by_tag[field.tag] = by_tag[field.packed_tag or field.tag] = column
        tags = range(max(by_tag, default=0) + 1)
        self.by_tag = vec[Column | None]([by_tag.get(tag) for tag in tags])

    def pad(self, count: i64) -> None:
        """Adds slots with no value until there are `count`."""
        if self.nullable:
            while len(self.valid) < self.count:
                self.valid.append(1)
            while len(self.valid) < count:
                self.valid.append(0)
        while self.count < count:
            if self.form in (VARINT, FIXED_32, NUMBER):
                self.add_number(0)
            elif self.form == STRUCT:
                self.count = count
            else:
                self.close(self.end)

    def add_number(self, bits: i64) -> None:
        if self.is_64_bit:
            write_i64_le(self.values, bits)
        else:
            if bits >> 31 != 0:  # It is negative, or perhaps too wide.
                bits = wire.int32(narrowed(self.field, bits) if self.form == VARINT else bits)
            write_i32_le(self.values, i32(bits))
        self.count += 1

    def add_bytes(self, value: bytes) -> None:
        self.values.write(value)
        self.close(len(self.values))

    def add_span(self, data: bytes, start: i64, stop: i64) -> None:
        self.copy(data, start, stop)
        self.close(len(self.values))

    def add_packed(self, data: bytes, start: i64, stop: i64) -> bool:
        """Adds a run of values that the wire lays out as Arrow does, unless the last is cut off."""
        shift: i64 = 2
        if self.is_64_bit:
            shift = 3
        self.copy(data, start, stop)
        self.count += (stop - start) >> shift
        return self.count << shift == len(self.values)

    def copy(self, data: bytes, start: i64, stop: i64) -> None:
        """Appends `data[start:stop]`, which at least PADDING follows, and leaves the slot open."""
        if stop - start > _SHORT:
            self.values.write(data[start:stop])
            return
        while start < stop:
            write_bytes(self.values, read_i64_le(data, start), stop - start)
            start += 8

    def close(self, end: i64) -> None:
        """Ends a slot of bytes or of elements at this offset."""
        if end > 0x7FFF_FFFF:
            raise LimitError("one record gives a column more than 2 GiB")
        write_i32_le(self.offsets, i32(end))
        self.end = end
        self.count += 1


def flat_column(field: Field, nullable: bool = False) -> Column:
    """A column with one of a field's values in each slot, and no columns inside it."""
    if field.is_message:
        return Column(OPAQUE, field, nullable)
    if field.kind in (kinds.STRING, kinds.BYTES):
        return Column(BYTES, field, nullable)
    if field.tag & 7 == wire.I32:
        return Column(FIXED_32, field, nullable)
    is_plain = field.kind in (kinds.INT32, kinds.INT64, kinds.UINT32, kinds.UINT64)
    is_open_enum = field.enum is not None and not field.enum.closed
    return Column(VARINT if is_plain or is_open_enum else NUMBER, field, nullable)


def list_of(elements: Column, nullable: bool) -> Column:
    column = Column(LIST, elements.field, nullable)
    column.elements = elements
    return column


def check_width(columns: int) -> None:
    """Where each record brings columns of its own, a table grows with the square of the input."""
    if columns > _MAX_WIDTH:
        raise LimitError(f"the table would have more than {_MAX_WIDTH:,} columns; select some")
