"""The wire bytes of Examples and SequenceExamples, straight into a column for each feature."""

from typing import Final, final

from librt.strings import read_i64_le
from librt.vecs import vec
from mypy_extensions import i64

from descodec import wire
from descodec.convert.arrow.buffers import (
    BYTES,
    LIST,
    PADDING,
    VARINT,
    Column,
    Group,
    check_width,
    flat_column,
    list_of,
)
from descodec.convert.scalar_reader import Irregular
from descodec.reflect.plan import Field, Plan
from descodec.wire.words import first_bytes

# The tags of the first three fields, which is all that these types have. Each is delimited.
_FIRST: Final = 0x0A
_SECOND: Final = 0x12
_THIRD: Final = 0x1A
_CACHE_SIZE: Final = 1021  # A prime.


@final
class Feature:
    """The values under one name. There is a slot for each record or, in a list, for each step."""

    def __init__(self, field: Field, key: bytes, wanted: bool) -> None:
        self.wanted: Final = wanted
        self.lists: Final[list[Column | None]] = [None, None, None]  # One for each kind.
        self.steps: Final = Column(LIST, field, nullable=True)  # Only a feature list has any.
        self.last_row: i64 = -1
        self.size: Final[i64] = len(key)
        padded = key + PADDING
        self.words: Final = vec[i64]([_word(padded, at, len(key)) for at in range(0, len(key), 8)])

    def is_at(self, data: bytes, pos: i64, stop: i64) -> bool:
        if stop - pos != self.size:
            return False
        for word in self.words:
            if _word(data, pos, stop) != word:
                return False
            pos += 8
        return True


def _word(data: bytes, pos: i64, stop: i64) -> i64:
    return first_bytes(read_i64_le(data, pos), stop - pos)


@final
class Features:
    """Features by name. With `wanted`, the others are only stepped over."""

    def __init__(self, field: Field, wanted: set[str] | None) -> None:
        self.field: Final = field
        self.wanted: Final = wanted
        self.by_name: Final[dict[str, Feature]] = {}
        self._cache: Final[list[Feature | None]] = [None] * _CACHE_SIZE

    def at(self, data: bytes, start: i64, stop: i64) -> Feature:
        """The one named `data[start:stop]`. The cache saves making and hashing that name."""
        digest: i64 = 0
        for pos in range(start, stop, 8):
            digest ^= _word(data, pos, stop)
        slot = (digest & 0x7FFF_FFFF_FFFF_FFFF) % _CACHE_SIZE
        feature = self._cache[slot]
        if feature is None or not feature.is_at(data, start, stop):
            feature = self._cache[slot] = self.named(data[start:stop])
        return feature

    def named(self, key: bytes) -> Feature:
        try:
            name = key.decode()
        except UnicodeDecodeError:
            raise Irregular from None
        if name not in self.by_name:
            if self.wanted is None:
                check_width(len(self.by_name) + 1)
            wanted = self.wanted is None or name in self.wanted
            self.by_name[name] = Feature(self.field, key, wanted)
        return self.by_name[name]


@final
class ExampleFiller(wire.Reader):
    """Reads bytes as serializers write them, and raises Irregular at others unless `normalized`.

    `rest` holds what the columns cannot say of a record, as a message of the same type.
    """

    def __init__(self, plan: Plan, group: Group, holders: list[Features], normalized: bool) -> None:
        super().__init__(group.data)
        self.normalized: Final = normalized
        self.rest: Final = Column(BYTES, plan.fields[0], nullable=True)
        self.row: i64 = 0
        self.is_unusual = False  # Whether this record is to be kept whole.
        self.kindless: Final[list[bytes]] = []  # Its entries that have no kind.
        feature = plan.fields[0].message.fields[0].message.fields[1].message
        self.value_fields: Final = [kind.message.fields[0] for kind in feature.fields]
        for end in group.ends:
            start = self.pos
            for features in holders:
                if self.take(features.field.tag, end):
                    self.entries(features, self.extent(end))
            self.finish(end)
            if self.is_unusual or self.kindless:
                self.keep_rest(start, end)
            self.row += 1

    def keep_rest(self, start: i64, end: i64) -> None:
        self.rest.pad(self.row)
        if self.is_unusual:
            self.rest.add_span(self.data, start, end)
        else:
            writer = wire.Writer()
            writer.raw_record(1, wire.LEN, b"".join(self.kindless))
            self.rest.add_bytes(writer.finish())
        self.is_unusual = False
        self.kindless.clear()

    def entries(self, features: Features, end: i64) -> None:
        if self.pos == end:
            self.is_unusual = True  # No column tells an empty map's holder from none.
        start = self.pos
        while self.take(_FIRST, end):
            stop = self.extent(end)
            if self.normalized and not self.is_plain_entry(stop):
                self.is_unusual = True
            elif not self.entry(features, stop):
                self.kindless.append(self.data[start:stop])
            start = self.pos = stop
        self.finish(end)

    def is_plain_entry(self, end: i64) -> bool:
        """upb holds an entry that has other fields as unknown, and writes it among the rest."""
        return [each.number for each in wire.records(self.data[self.pos : end])] == [1, 2]

    def entry(self, features: Features, end: i64) -> bool:
        """Returns False for a feature that has no kind, which a column shows as null."""
        if not self.take(_FIRST, end):
            raise Irregular
        stop = self.extent(end)
        feature = features.at(self.data, self.pos, stop)
        self.pos = stop
        if not self.take(_SECOND, end) or self.extent(end) != end or feature.last_row == self.row:
            raise Irregular
        feature.last_row = self.row
        if not feature.wanted:
            return True
        if features.field.tag == _FIRST:  # The context, and not the feature lists.
            return self.feature(feature, self.row, end)
        feature.steps.pad(self.row)
        step = feature.steps.end
        while self.take(_FIRST, end):
            self.feature(feature, step, self.extent(end))
            step += 1
        feature.steps.close(step)
        self.finish(end)
        return True

    def feature(self, feature: Feature, slot: i64, end: i64) -> bool:
        tag: i64 = self.data[self.pos]
        if self.pos == end or tag not in (_FIRST, _SECOND, _THIRD):
            self.finish(end)
            return False
        self.pos += 1
        kind = (tag >> 3) - 1
        lists = feature.lists[kind]
        if lists is None:
            lists = feature.lists[kind] = list_of(flat_column(self.value_fields[kind]), True)
        if lists.count != slot:
            lists.pad(slot)
        values = lists.elements
        self.values(values, self.extent(end))
        lists.close(values.count)
        self.finish(end)
        return True

    def values(self, column: Column, end: i64) -> None:
        while self.take(_FIRST, end):
            stop = self.extent(end)
            if column.form == VARINT:
                while self.pos < stop:
                    column.add_number(self.varint(stop))
            elif column.form == BYTES:
                column.add_span(self.data, self.pos, stop)
            elif not column.add_packed(self.data, self.pos, stop):
                raise Irregular
            self.pos = stop
        self.finish(end)

    def finish(self, end: i64) -> None:
        """Ends a message. In normalized bytes, all that can be left of it is unknown fields."""
        if self.pos != end:
            if not self.normalized:
                raise Irregular
            self.is_unusual = True
            self.pos = end
