"""What a comparison of statistics could not judge, for its verdict to name."""

import math
from collections.abc import Collection, Iterable

from descodec.display.text import printable
from descodec.display.words import first_few
from descodec.statistics.columns import Column
from descodec.statistics.positions import has_a_new_nan, is_wider, leaves_a_constant
from descodec.statistics.sketches import NumberSketch

_LABEL_USES = 10  # Strings that each come so often, on average, are labels and not free text.
_MOST_CODES = 50  # More different numbers than these are amounts, and not labels.
_FAR = 0.25  # Times the range of A's floats. Any sample goes a little outside that range.


def caveats_of(
    columns: Collection[Column], unchanged: Iterable[tuple[Column, Column]]
) -> list[str]:
    """`unchanged` has both sides of each column in which nothing was found."""
    filled = [column for column in columns if column.values.count]
    by_caveat = {
        "compared only as bytes": [each for each in filled if each.is_opaque or each.is_binary],
        "not compared position by position": list(filter(_is_partly_pooled, filled)),
        "not compared key by key": [
            each for each in filled if each.is_map and not _has_one_key(each)
        ],
        "too many labels to tell a new one": list(filter(_has_too_many_labels, filled)),
        "B has what A never has, too seldom to tell from chance, in": [
            a for a, b in unchanged if _goes_beyond(a, b)
        ],
    }
    return [
        f"{caveat}: {', '.join(first_few([printable(each.name) for each in found], 5))}"
        for caveat, found in by_caveat.items()
        if found
    ]


def _goes_beyond(a: Column, b: Column) -> bool:
    """Whether B has something that could stop a program which was fitted to A."""
    gaps = [(a.nans, b.nans), (a.missing, b.missing)]
    return (
        any(new and not old for old, new in gaps)
        or has_a_new_nan(a.positions, b.positions)
        or leaves_a_constant(a.positions, b.positions)
        or b.sizes.low == 0 < a.sizes.low
        or _is_wider(a.lengths, b.lengths)
        or _has_a_new_number(a, b)
        or _has_a_new_label(a, b)
    )


def _has_a_new_number(a: Column, b: Column) -> bool:
    """An integer may be an index into a table, and a positive float may go into a logarithm."""
    old, new = a.numbers, b.numbers
    if isinstance(new.low, int):
        return _is_wider(old, new) or is_wider(a.positions, b.positions)
    has_infinity = new.low == -math.inf or new.high == math.inf
    loses_its_sign = new.low <= 0 <= old.low and new.low < old.low
    margin = _FAR * (old.high - old.low)
    is_far = new.low < old.low - margin or new.high > old.high + margin
    return (has_infinity or loses_its_sign or is_far) and _is_wider(old, new)


def _has_too_many_labels(column: Column) -> bool:
    counted = column.occurrences.values() if column.strings.count else ()
    return any(each.are_labels and not each.is_whole for each in counted)


def _has_a_new_label(a: Column, b: Column) -> bool:
    if a.strings.count and any(each.new_records for each in b.unseen.values()):
        return True
    old, new = a.classes, b.classes
    if not (old and b.values.count) or len(old) > old.total() / _LABEL_USES:
        return False
    if a.numbers.count and len(old) > _MOST_CODES:
        return False
    return new is None or not old.keys() >= new.keys()


def _is_wider(old: NumberSketch, new: NumberSketch) -> bool:
    return bool(old.count) and (new.low < old.low or new.high > old.high)


def _is_partly_pooled(column: Column) -> bool:
    """Integers or strings in lists of several lengths are tokens, whose positions mean little."""
    lengths, numbers = column.lengths, column.numbers
    if (column.strings.count or column.kind == "message") and not column.is_map:
        return 1 < lengths.low == lengths.high
    if column.kind == "list":  # The steps of a sequence.
        return lengths.high > 1 and not 0 < column.longest_sequence <= column.positions.width
    is_vector = lengths.low == lengths.high or not isinstance(numbers.low, int)
    return bool(numbers.count) and is_vector and lengths.high > column.positions.width


def _has_one_key(column: Column) -> bool:
    return len(column.strings.counts) == 1 or column.numbers.low == column.numbers.high
