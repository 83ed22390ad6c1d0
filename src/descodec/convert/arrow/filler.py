"""Wire bytes straight into columns, with no Python object for a value."""

from typing import final

from librt.strings import read_i32_le
from mypy_extensions import i64

from descodec import wire
from descodec.convert.arrow.buffers import (
    BYTES,
    FIXED_32,
    LIST,
    NUMBER,
    SKIPPED,
    STRUCT,
    VARINT,
    Column,
    Group,
)
from descodec.convert.drops import note_clash
from descodec.convert.options import PYTHON
from descodec.convert.scalar_reader import Irregular, narrowed
from descodec.convert.walker import Walker
from descodec.errors import UsageError
from descodec.reflect import kinds, runtime
from descodec.reflect.plan import Field


def fill(root: Column, group: Group, normalized: bool) -> None:
    """Adds a row for each record. After Irregular or a DecodeError, the columns are of no use."""
    filler = _Filler(group.data, PYTHON, normalized)
    for end in group.ends:
        filler.struct(root, end, 0)


@final
class _Filler(Walker):
    """Nothing is rejected: a value that does not fit its column's type widens that type later."""

    def struct(self, struct: Column, end: i64, depth: i64) -> None:
        row = struct.count
        has_others = False
        seen = 0  # The fields that were not found by their tag, which those of a oneof never are.
        while self.pos < end:
            start = self.pos
            tag: i64 = self.data[start]
            if 8 <= tag < 0x80:
                self.pos = start + 1
            else:
                tag = self.tag(end)
            column = struct.by_tag[tag] if tag < len(struct.by_tag) else None
            if column is None or self.normalized:
                field = self.field_at(struct.field.message, tag, end)
                if field is not None:
                    if seen & field.excludes & ~field.bit:
                        raise Irregular
                    seen |= field.bit
                if field is None or field not in struct.members:
                    self.pass_over(struct, start, end, depth)
                    has_others = True
                    continue
                column = struct.members[field]
            if column.form == SKIPPED:
                self.skip(tag, end, depth)
                continue
            if column.count != row:
                if column.count > row:
                    raise Irregular  # The field came twice.
                column.pad(row)
            if column.form == VARINT:  # The commonest are read here, to save calling `value`.
                column.add_number(self.varint(end))
            elif column.form == BYTES:
                stop = self.extent(end)
                column.add_span(self.data, self.pos, stop)
                self.pos = stop
            elif column.form == FIXED_32:
                column.add_number(i64(read_i32_le(self.data, self.advance(4, end))))
            elif column.form == LIST:
                column.close(self.elements(column.elements, tag, end, depth))
            else:
                self.value(column, end, depth)
        if has_others and struct.unknown is not None:
            struct.unknown.pad(row)
            struct.unknown.close(len(struct.unknown.values))
        struct.count = row + 1

    def pass_over(self, struct: Column, start: i64, end: i64, depth: i64) -> None:
        """Steps over the field at `start`, which has no column of its own."""
        if struct.field.is_map:
            raise Irregular  # upb holds the whole entry as unknown.
        self.pos = start
        tag = self.tag(end)
        self.skip(tag, end, depth)
        if struct.unknown is not None:
            struct.unknown.copy(self.data, start, self.pos)
            return
        field = struct.field.message.numbered(tag >> 3)
        if field is not None and field in struct.members:
            raise UsageError(
                f"{field.name} has a value that its type does not allow, which its column would "
                'leave out; select the whole message, whose "@unknown" keeps it, '
                "or pass --unknown drop"
            )
        note_clash(struct.field.message, tag)

    def elements(self, column: Column, tag: i64, end: i64, depth: i64) -> i64:
        """Adds all of a list or a map, and returns how many elements its column then has."""
        if column.field.is_map:
            self.entries(column, column.keys, end, depth)
        elif tag == column.field.packed_tag:
            self.packed(column, self.extent(end))
        elif column.form == STRUCT and column.field.kind == kinds.MESSAGE:
            self.struct(column, self.extent(end), depth + 1)
            while self.take(tag, end):
                self.struct(column, self.extent(end), depth + 1)
        else:
            self.value(column, end, depth)
            while self.repeats(column.field, end):
                self.value(column, end, depth)
        return column.count

    def entries(self, entries: Column, keys: Column, end: i64, depth: i64) -> None:
        digests: i64 = 0  # A bit for each key. Only if two fall on one need keys be compared.
        while True:
            start: i64 = len(keys.values)
            self.struct(entries, self.extent(end), depth + 1)
            if keys.count < entries.count:
                raise Irregular  # upb writes a key even if it is zero.
            digest = i64(len(keys.values)) - start
            if digest:
                digest += i64(keys.values[start]) + 7 * i64(keys.values[start + digest - 1])
            bit: i64 = 1 << digest % 61
            if digests & bit:
                keys.may_repeat = True
            digests |= bit
            if not self.repeats(entries.field, end):
                return

    def packed(self, column: Column, stop: i64) -> None:
        if column.field.tag & 7 == wire.VARINT:
            while self.pos < stop:
                self.value(column, stop, 0)
        elif not column.add_packed(self.data, self.pos, stop):
            raise Irregular
        self.pos = stop

    def value(self, column: Column, end: i64, depth: i64) -> None:
        if column.form == STRUCT and column.field.kind == kinds.MESSAGE:
            self.struct(column, self.extent(end), depth + 1)
        elif column.form == VARINT:
            column.add_number(self.varint(end))
        elif column.form == BYTES:
            stop = self.extent(end)
            column.add_span(self.data, self.pos, stop)
            self.pos = stop
        elif column.form in (FIXED_32, NUMBER):
            column.add_number(self.number(column.field, end))
        else:
            stop, after = self.enter(column.field, end, depth)
            if column.form == STRUCT:
                self.struct(column, stop, depth + 1)
            else:
                data = self.data[self.pos : stop]
                runtime.parse(column.field.message, data)  # Damage is an error here too.
                column.add_bytes(data)
            self.pos = after

    def number(self, field: Field, end: i64) -> i64:
        bits = self.bits(field, end)
        if field.kind == kinds.BOOL:
            return i64(bits != 0)
        if field.kind == kinds.SINT32:
            return narrowed(field, bits)
        if field.kind == kinds.SINT64:
            return wire.unzigzag(bits)
        if field.enum is not None and wire.int32(bits) not in field.enum.names:
            raise Irregular  # This enum is closed, so upb holds the value as unknown.
        return bits
