"""Which message type some bytes are.

Bytes of the wrong type often parse, so parsing proves little. Instead a sample of the bytes is read
once, with no schema, into an outline, and each type is scored on how well it predicts that outline.
"""

import codecs
import math
import struct
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from descodec import wire
from descodec.errors import DecodeError
from descodec.reflect import kinds
from descodec.reflect.plan import Field, Plan, Plans
from descodec.schema import Schema

GOOD_FIT = 0.9  # Less than 1, for a file may be newer than the schema.

# The size of the sample, at each place in the outline.
_RECORDS = 512
_VALUES = 16
_VALUE_BYTES = 256
_DEPTH = 12

# Evidence, in bits.
_DECLARED = 3.0
_MISFIT = -12.0
_UNLIKELY = -4.0
_CLEAR_LEAD = 6.0
_ENOUGH = 1.0  # With less, a type fits only for want of a better one.

_Span = tuple[bytes, int, int]  # Some bytes, and where a value starts and ends in them.
_T = TypeVar("_T")


class Guess(NamedTuple):
    """A candidate type.

    `fit` is the share of the sampled fields that it explains, from 0 to 1. `score` is the evidence
    for it, in bits, and means something only beside that of another guess.
    """

    name: str
    fit: float
    score: float


def rank(schema: Schema, data: bytes | Sequence[bytes]) -> list[Guess]:
    """Lists the types that explain most of a message, or of a stream's records, best first.

    Only a sample is read, so a large input is as quick as a small one, and may yet be damaged.
    """
    messages = [data] if isinstance(data, bytes) else _spread(data)
    outline = _outline([(message, 0, len(message)) for message in messages], 0)
    if not outline:
        return []
    plans = Plans(schema.pool)
    guesses = [
        Guess(name, *_judge(plans.of(schema.pool.FindMessageTypeByName(name)), outline))
        for name in schema
    ]
    likely = [guess for guess in guesses if guess.fit > 0.5]
    return sorted(likely, key=lambda guess: (-guess.score, guess.name))


def winner(guesses: Sequence[Guess]) -> Guess | None:
    """The first of `rank`'s guesses if it clearly is the type. None means: can't tell."""
    if not guesses or guesses[0].fit < GOOD_FIT or guesses[0].score < _ENOUGH:
        return None
    is_close = len(guesses) > 1 and guesses[0].score - guesses[1].score < _CLEAR_LEAD
    return None if is_close else guesses[0]


def _spread(items: Sequence[_T]) -> Sequence[_T]:
    return items[:: len(items) // _VALUES + 1]


class _Slot:
    """What was seen under one tag, at one place in the outline."""

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self.found: list[_Span] = []
        self.repeats = False

    @cached_property
    def values(self) -> list[bytes]:
        spans = _spread(self.found)
        return [data[start : min(end, start + _VALUE_BYTES)] for data, start, end in spans]

    @cached_property
    def numbers(self) -> list[int]:
        return [wire.Reader(value).varint(len(value)) for value in self.values]

    @cached_property
    def text(self) -> str | None:
        """The values joined, if all are UTF-8. The sample may cut a character short."""
        try:
            return "".join(
                codecs.utf_8_decode(value, None, len(value) < _VALUE_BYTES)[0]
                for value in self.values
            )
        except UnicodeDecodeError:
            return None

    @cached_property
    def is_readable(self) -> bool:
        return self.text is not None and "".join(self.text.split()).isprintable()

    @cached_property
    def outline(self) -> "dict[int, _Slot] | None":
        return _outline(_spread(self.found), self.depth + 1)


def _outline(messages: Sequence[_Span], depth: int) -> dict[int, _Slot] | None:
    """The fields of some messages of one type, merged by tag. None if any is not a message."""
    slots: dict[int, _Slot] = {}
    try:
        for data, start, end in messages:
            fields, seen = wire.Fields(data, start, end), set()
            for _ in range(_RECORDS // len(messages)):
                if not fields.next():
                    break
                tag = fields.tag
                # The tag that ends a group is as long as the one that starts it.
                end_tag = fields.value - fields.start if tag & 7 == wire.START_GROUP else 0
                slot = slots.get(tag) or slots.setdefault(tag, _Slot(depth))
                slot.found.append((data, fields.value, fields.stop - end_tag))
                slot.repeats |= tag in seen
                seen.add(tag)
    except DecodeError:
        return None
    return slots


def _judge(plan: Plan, outline: dict[int, _Slot]) -> tuple[float, float]:
    """The fit and the score of a type."""
    if not outline:
        return 1.0, 0.0
    fit, score, used = 0.0, 0.0, 0
    for tag, slot in outline.items():
        field = plan.field_for(tag)
        verdict = field and _judge_field(field, tag, slot)
        if field and verdict:
            # A single field comes twice only where messages were joined end to end.
            is_doubled = slot.repeats and not field.repeated
            fit += verdict[0] / 2 if is_doubled else verdict[0]
            score += verdict[1] + (_MISFIT if is_doubled else _DECLARED)
            used |= field.bit
            # Writers leave out the default of a field without presence, except in a map entry.
            if field.implicit and not plan.is_entry and _holds_default(tag, slot):
                score += _UNLIKELY
        else:
            score += _MISFIT
    # The more fields a type offers, the less it means that these are among them.
    present = used.bit_count()
    offered = max(len(plan.fields), present)
    score -= math.log2((offered + 1) * math.comb(offered, present))
    score += _UNLIKELY * (plan.required & ~used).bit_count()
    return fit / len(outline), score


def _holds_default(tag: int, slot: _Slot) -> bool:
    return not all(slot.values if tag & 7 == wire.LEN else map(any, slot.values))


def _judge_field(field: Field, tag: int, slot: _Slot) -> tuple[float, float] | None:
    """None if the field cannot have written these values."""
    if not field.is_message:
        score = _judge_packed(field, slot) if tag != field.tag else _judge_scalar(field, slot)
        return None if score is None else (1.0, score)
    if slot.depth == _DEPTH:
        return 1.0, 0.0
    return None if slot.outline is None else _judge(field.message, slot.outline)


def _judge_packed(field: Field, slot: _Slot) -> float | None:
    width = {wire.I32: 4, wire.I64: 8}.get(field.tag & 7)
    for data, start, end in _spread(slot.found):
        ends_in_a_varint = end > start and data[end - 1] >= 0x80
        is_cut_off = (end - start) % width != 0 if width else ends_in_a_varint
        if is_cut_off:
            return None
    return 0.0 if field.packed and not slot.is_readable else _UNLIKELY


def _judge_scalar(field: Field, slot: _Slot) -> float | None:
    if field.kind == kinds.STRING:
        return None if slot.text is None else 3.0 if slot.is_readable else _UNLIKELY
    if field.kind in (kinds.FLOAT, kinds.DOUBLE):
        layout = "<f" if field.kind == kinds.FLOAT else "<d"
        sizes = [abs(struct.unpack(layout, value)[0]) for value in slot.values]
        is_odd = any(0 < size < 1e-20 or 1e20 < size < math.inf for size in sizes)
        return -2.0 if is_odd else 1.0
    return _judge_varint(field, slot.numbers) if field.tag & 7 == wire.VARINT else 0.0


def _judge_varint(field: Field, numbers: list[int]) -> float | None:
    """A narrow type earns more for holding the values than a wide one does."""
    low, high = min(numbers), max(numbers)
    if field.kind == kinds.BOOL:
        return 2.0 if low >= 0 and high <= 1 else None
    if field.kind in (kinds.INT64, kinds.UINT64, kinds.SINT64):
        return -2.0 if field.kind == kinds.INT64 and low < -(2**32) else 0.0
    if field.enum and all(number in field.enum.names for number in numbers):
        return 1.0
    if low < -(2**31) or high >= 2**32:
        return None
    return _UNLIKELY if field.enum else 0.0
