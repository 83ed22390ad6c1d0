"""Questions about wire bytes that are answered without building any values.

A comparison works on regular bytes: valid, and with each field set once. `checked` makes them.
"""

from typing import Final, final

from librt.strings import read_i64_le
from mypy_extensions import i64

from descodec import wire
from descodec.convert.compilation import COMPILED
from descodec.errors import DecodeError
from descodec.reflect import kinds, runtime
from descodec.reflect.plan import Field, Plan
from descodec.wire.words import HIGH_BITS, first_bytes, word_at

_SURELY_SHALLOW: Final = 90  # Nearer than this to the limit on nesting, upb decides.
_LOOKAHEAD: Final = 6
_SMALL_MAP: Final = 32
_LONG: Final = 512


def checked(plan: Plan, data: bytes, like: bytes = b"") -> bytes:
    """The message as regular bytes. Raises DecodeError if it is damaged.

    `like` is a regular message of the same type. The submessages that they share are not checked.
    """
    # Compiled, the check is several times as fast as upb's parser. Interpreted, it is slower.
    return data if COMPILED and is_regular(plan, data, like) else runtime.normalize(plan, data)


def is_regular(plan: Plan, data: bytes, like: bytes = b"") -> bool:
    """True only for regular bytes. Rare ones, such as those with groups, get a False too."""
    try:
        return _Checker(data, like).message(plan, len(data), 0)
    except DecodeError:
        return False


@final
class _Checker(wire.Reader):
    def __init__(self, data: bytes, like: bytes) -> None:
        super().__init__(data)
        self.like: Final = wire.Reader(like)
        self.misses: i64 = 0

    def message(self, plan: Plan, end: i64, depth: i64) -> bool:
        last: i64 = 0
        seen = 0
        while self.pos < end:
            start = self.pos
            tag = self.tag(end)
            field = plan.field_for(tag)
            if tag & 7 == wire.START_GROUP or depth > _SURELY_SHALLOW:
                return False
            if field is None:
                self.skip(tag, end, depth)
                continue
            if field.number != last:
                if field.number < last or seen & field.excludes:
                    return False
                last = field.number
                seen |= field.bit
            elif not field.repeated:
                return False
            if tag & 7 != wire.LEN:
                self.skip(tag, end, depth)
                continue
            stop = self.extent(end)
            if depth == 0 and field.is_message and self.is_familiar(start, stop):
                self.pos = stop
            elif not self.contents(field, stop, depth):
                return False
        return True

    def is_familiar(self, start: i64, end: i64) -> bool:
        """Whether a record is among the next few in `like`."""
        like, size = self.like, len(self.like.data)
        resume = like.pos
        for _ in range(_LOOKAHEAD if self.misses < _LOOKAHEAD else 0):
            if _same(self.data, start, end, like.data, like.pos - start):
                like.pos += end - start
                self.misses = 0
                return True
            if like.pos < size:
                like.skip(like.tag(size), size, 0)
        like.pos = resume
        self.misses += 1
        return False

    def contents(self, field: Field, end: i64, depth: i64) -> bool:
        if field.is_message:
            return self.message(field.message, end, depth + 1)
        start = self.pos
        wire_type = field.tag & 7
        while wire_type == wire.VARINT and self.pos < end:
            self.varint(end)
        self.pos = end
        if field.kind == kinds.STRING:
            return _is_utf8(self.data, start, end)
        spare = 3 if wire_type == wire.I32 else 7 if wire_type == wire.I64 else 0
        return (end - start) & spare == 0


def _is_utf8(data: bytes, start: i64, end: i64) -> bool:
    bits: i64 = 0
    pos = start
    while pos < end:
        bits |= first_bytes(word_at(data, pos), end - pos)
        pos += 8
    if bits & HIGH_BITS:
        try:
            data[start:end].decode()
        except UnicodeDecodeError:
            return False
    return True


def only_reordered(plan: Plan, a: bytes, b: bytes) -> bool:
    """True only if two regular messages are the same bytes, but for the order of small maps."""
    try:
        return len(a) == len(b) and _Twins(a, b).message(plan, len(a), 0)
    except DecodeError:  # B has no entries where A has them.
        return False


@final
class _Twins(wire.Reader):
    """Walks A. The bytes of B that answer to those at `pos` are `shift` further on."""

    def __init__(self, a: bytes, b: bytes) -> None:
        super().__init__(a)
        self.other: Final = wire.Reader(b)

    def message(self, plan: Plan, end: i64, shift: i64) -> bool:
        unchecked = self.pos
        if end - unchecked <= _LONG and self.same(unchecked, end, shift):
            self.pos = end
            return True
        while self.pos < end:
            start = self.pos
            tag = self.tag(end)
            field = plan.field_for(tag)
            if field is None or field.kind != kinds.MESSAGE:
                self.skip(tag, end, 0)
                continue
            if field.is_map:
                self.pos = start
                same = self.same(unchecked, start, shift) and self.entries(field, end, shift)
            else:
                stop = self.extent(end)
                same = self.same(unchecked, self.pos, shift)
                same = same and self.message(field.message, stop, shift)
            if not same:
                return False
            unchecked = self.pos
        return self.same(unchecked, end, shift)

    def entries(self, field: Field, end: i64, shift: i64) -> bool:
        """Matches each entry with the first in B that has its key, and none in B twice."""
        plan = field.message
        held = plan.fields[1].enum
        if held is not None and held.closed:
            return False  # Entries with unknown values are unknown fields, whose order counts.
        first = start = self.pos
        taken: i64 = 0  # A bit for each of B's entries.
        while self.take(field.tag, end):
            stop = self.extent(end)
            inside = self.pos
            key_end = self.key_end(plan, stop)
            place, found = self.find(field, inside, key_end, first + shift, end + shift)
            if key_end < 0 or place < 0 or taken >> place & 1:
                return False
            taken |= 1 << place
            if found - inside + start < 0 or not self.same(start, inside, found - inside):
                return False
            self.pos = key_end
            if not self.message(plan, stop, found - inside):
                return False
            start = stop
        return taken & (taken + 1) == 0  # None was passed over.

    def key_end(self, plan: Plan, end: i64) -> i64:
        """Where an entry's key stops, or -1 unless the entry is a plain key and then a value."""
        key, value = plan.fields[0], plan.fields[1]
        if not (self.take(key.tag, end) and self.is_plain(key, end)):
            return -1
        self.skip(key.tag, end, 0)
        stop = self.pos
        if not self.take(value.tag, end):
            return -1
        self.skip(value.tag, end, 0)
        return stop if self.pos == end else -1

    def is_plain(self, key: Field, end: i64) -> bool:
        """Keys go by their bytes, so a varint must have no padding and no bits that are dropped."""
        start = self.pos
        if key.tag & 7 == wire.I32 or key.tag & 7 == wire.I64:
            return True
        number = self.varint(end)
        last, self.pos = self.pos - start - 1, start
        bits: i64 = 1 if key.kind == kinds.BOOL else 31
        return number >> bits == 0 and (last == 0 or number >> 7 * last != 0)

    def find(self, field: Field, key: i64, key_end: i64, first: i64, end: i64) -> tuple[i64, i64]:
        """The place among B's entries, and the offset, of the first that starts with a key."""
        self.other.pos = first
        place: i64 = 0
        while place < _SMALL_MAP and self.other.take(field.tag, end):
            stop = self.other.extent(len(self.other.data))
            if stop <= end and self.same(key, key_end, self.other.pos - key):
                return place, self.other.pos
            self.other.pos = stop
            place += 1
        return -1, -1

    def same(self, start: i64, end: i64, shift: i64) -> bool:
        return _same(self.data, start, end, self.other.data, shift)


def _same(a: bytes, start: i64, end: i64, b: bytes, shift: i64) -> bool:
    if end + shift > len(b):
        return False
    if not COMPILED or end - start > _LONG:
        return a[start:end] == b[start + shift : end + shift]
    if end - start >= 8:
        while start + 8 < end:
            if read_i64_le(a, start) != read_i64_le(b, start + shift):
                return False
            start += 8
        return read_i64_le(a, end - 8) == read_i64_le(b, end - 8 + shift)
    while start < end:
        if a[start] != b[start + shift]:
            return False
        start += 1
    return True
