"""What is known of one column of a dataset."""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from descodec.display.text import spell_value
from descodec.path import Path
from descodec.query.records import column_name
from descodec.statistics.invariants import (
    LEAST_CASES,
    NUMERALS,
    Breach,
    Invariants,
    closed_set,
    common_stride,
    cut_off_length,
    far_bounds,
    fixed_length,
    lack_infinity,
    never_empty,
    position_bounds,
)
from descodec.statistics.occurrences import Occurrences, Unseen
from descodec.statistics.positions import Positions
from descodec.statistics.sketches import Categories, NumberSketch

_LEAST_FOR_DENSE = 10_000  # So many numbers with few zeros show that a column is not sparse.
_NO_TEXT = re.compile("[\0-\x08\x0e-\x1f\ufffd]")  # An array of small numbers is valid UTF-8.

Owners = NDArray[np.int64]  # For each value, the index of its record in the batch.


class SampleSize:
    """How many things were seen, and how many independent ones they are as good as.

    The things in one record may be alike, so this is Kish's effective size, with records as units.
    """

    def __init__(self) -> None:
        self.count = 0
        self._squares = 0

    def add(self, owners: Owners) -> None:
        per_record = np.bincount(owners)
        self.count += len(owners)
        self._squares += int(per_record @ per_record)

    @property
    def effective(self) -> float:
        return self.count**2 / self._squares if self.count else 0.0


class Column:
    """A table's column, or a field inside one. A list's values are its elements; a map's, keys."""

    def __init__(self, path: Path, holder: "Column | None" = None, place: int = 0) -> None:
        self.path = path
        self.name = column_name(path)
        self.holder = holder or self
        self.places: list[int] = [*holder.places, place] if holder else []  # To sort by.
        self.redacted = False
        self.is_opaque = False  # Its values are wire bytes, which may hold redacted fields.
        self.is_map = False
        self.present = SampleSize()
        self.empty = 0  # Lists with no elements or, if it is no list, strings with no bytes.
        self.empty_elements = 0  # Strings with no bytes, inside lists.
        self.lengths = NumberSketch()  # Of lists.
        self.values = SampleSize()
        self.kinds: Counter[str] = Counter()  # How many values are of each.
        self.first_places: dict[str, str] = {}  # The record in which each kind first came.
        self.numbers = NumberSketch()  # Times are in seconds.
        self.zeros = 0
        self.nonzero: NumberSketch | None = NumberSketch()  # None once they are known to be many.
        self.origin: int | None = None  # An integer so large that doubles near it lose digits.
        self.offsets = NumberSketch()  # How far from the origin each number is, if there is one.
        self.positions = Positions()
        # The most numbers in all the steps of one sequence, if its lists are such steps.
        self.longest_sequence = 0
        self.nans = 0
        self.with_numbers = 0  # The records that have any...
        self.with_outliers = 0  # ...and those with one outside another dataset's range.
        self.strings = Categories()  # Bytes, enums and bools too.
        self.sizes = NumberSketch()  # Of strings, in bytes.
        self.numerals = tuple(NUMERALS)  # Those that each of its strings so far spells.
        self.is_text = True  # Whether each so far is UTF-8.
        self.twin: Path | None = None  # A column that it always was as long as, in another dataset.
        self.slots = self.holder.values  # The records, or the messages that have this field.
        self.expected = Invariants()  # What held in another dataset's column.
        self.occurrences: dict[pa.DataType, Occurrences] = {}  # Of its numbers and of its strings.
        self.unseen: dict[pa.DataType, Unseen] = {}  # Of those in another dataset's column.
        self.breaches: dict[str, Breach] = {}  # Of each of those, by its name.

    def add_numbers(self, numbers: NDArray[Any]) -> None:
        """Takes any but NaN. Where nearly all are zero, the rest are compared among themselves."""
        self.numbers.add(numbers)
        self.zeros += len(numbers) - int(np.count_nonzero(numbers))
        if self.numbers.count > _LEAST_FOR_DENSE and self.zeros < self.numbers.count / 10:
            self.nonzero = None
        if self.nonzero is not None:
            self.nonzero.add(numbers[numbers != 0])

    def invariants(self) -> Invariants:
        values = None if self.is_opaque else closed_set(self.classes)
        are_many_filled = self.sizes.count >= LEAST_CASES and self.sizes.high > 0
        return Invariants(
            is_present=self.slots.count >= LEAST_CASES and not self.missing,
            length=fixed_length(self.lengths),
            longest=cut_off_length(self.lengths),
            stride=common_stride(self.lengths),
            size=None if values or self.is_opaque else fixed_length(self.sizes),
            lacks_empty_lists=never_empty(self.lengths),
            lacks_empty_strings=not (values or self.is_opaque) and never_empty(self.sizes),
            numerals=self.numerals if are_many_filled and not values else (),
            is_text=not (values or self.is_opaque) and self.is_text and are_many_filled,
            lacks_nan=self.numbers.count >= LEAST_CASES and not self.nans,
            lacks_infinity=lack_infinity(self.numbers),
            values=values,
            bounds=far_bounds(self.numbers),
            positions=position_bounds(self.positions),
        )

    @property
    def missing(self) -> int:
        return self.slots.count - self.present.count

    @property
    def classes(self) -> Counter[Any] | None:
        """The count of each of its values, if there are few enough to count."""
        if self.strings.count:
            return self.strings.counts if self.strings.is_exact and not self.numbers.count else None
        return self.numbers.exact

    @property
    def is_binary(self) -> bool:
        """Whether its strings are too many to be categories, and are no text, as with images."""
        sample = self.strings.sample
        decoded = (each.decode(errors="replace")[:-1] for each in sample)  # The end may be cut.
        are_many = not self.strings.is_exact or 2 * len(self.strings.counts) > len(sample)
        binary = sum(bool(_NO_TEXT.search(each)) for each in decoded)
        return are_many and (2 * binary > len(sample) or not self.is_text)

    @property
    def kind(self) -> str:
        return " or ".join(sorted(self.kinds)) or ("list" if self.values.count else "none")

    def spell(self, value: float | bytes) -> str:
        if isinstance(value, bytes):
            return value.decode() if self.kind in ("bool", "enum") else spell_value(value, 24)
        if self.kind == "timestamp":
            with suppress(OverflowError):
                time = datetime(1970, 1, 1) + timedelta(seconds=value)
                return time.isoformat(timespec="seconds") + "Z"
        return spell_number(value) + ("s" if self.kind == "duration" else "")


def spell_number(value: float) -> str:
    """Four digits, or all of those before the point while a float still holds them exactly."""
    return f"{value:.0f}" if 1_000 <= abs(value) < 2**53 else f"{value:z.4g}"


def percent(part: float, whole: float) -> str:
    """Never 0% or 100% unless it is exactly that."""
    if part in (0, whole):
        return "100%" if part else "0%"
    share = 100 * part / whole
    if share < 0.1:
        return "<0.1%"
    return ">99.9%" if share > 99.9 else f"{share:.1f}%"
