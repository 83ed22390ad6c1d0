"""The values that many records of one dataset have, and that another lacks altogether.

An end token is one in 300 of a column's values, so its loss moves no distribution. But every record
had it. So A counts the records that have each value, and B crosses off the values as it meets them.
Memory is bounded by forgetting the rarest, which can only make a count too low.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from descodec.convert.arrow.arrays import as_numpy

_MOST_VALUES = 16_384  # Past so many, the rarer half is forgotten.
_LEAST_RECORDS = 3  # Chance explains the loss of a rarer value, however large B is.
_LABEL_USES = 3  # Half of a column's values come so often, if they are labels.


class Occurrences:
    """For values of one Arrow type, how many records have each."""

    def __init__(self, type: pa.DataType) -> None:
        self.records = 0  # That have any value.
        self.values = pa.array([], type)
        self.counts: NDArray[np.float64] = np.empty(0)
        self.is_whole = True  # Whether no value has been forgotten.

    def add(self, values: pa.Array, owners: NDArray[np.int64]) -> None:
        """`owners` has the record of each value, in order."""
        records = count_records(owners)
        self.records += records
        coded = pa.concat_arrays([self.values, values]).dictionary_encode()
        codes = as_numpy(coded.indices).astype(np.int64)
        known, new = codes[: len(self.values)], codes[len(self.values) :]
        size = len(coded.dictionary)
        if records < len(owners):  # A record counts once for each of its values.
            new = as_numpy(pc.unique(pa.array(owners * size + new))) % size
        counts = np.bincount(new, minlength=size).astype(np.float64)
        counts[known] += self.counts
        self.values, self.counts = coded.dictionary, counts
        if size > _MOST_VALUES:
            kept = np.argpartition(-counts, _MOST_VALUES // 2)[: _MOST_VALUES // 2]
            self.values, self.counts = self.values.take(kept), counts[kept]
            self.is_whole = False

    @property
    def are_labels(self) -> bool:
        """Whether the values recur, as free text and amounts do not."""
        return bool(len(self.counts) and np.median(self.counts) >= _LABEL_USES)

    @property
    def rare_records(self) -> int:
        """The records whose value came once or twice. A like sample has no more with a new one.

        That is Good and Turing's estimate, made larger by the values that came twice.
        """
        return min(int(self.counts[self.counts <= 2].sum()), self.records)


class Unseen:
    """Those of another dataset's values that have not come in this one, and the reverse."""

    def __init__(self, baseline: Occurrences) -> None:
        self.baseline = baseline
        self.records = 0
        self.new_records = 0  # Those with a label that the other dataset lacks...
        self.first_new: float | bytes | None = None  # ...and the first such label.
        self._knows_labels = baseline.is_whole and baseline.are_labels
        self._places = np.flatnonzero(baseline.counts >= _LEAST_RECORDS)

    def add(self, values: pa.Array, owners: NDArray[np.int64]) -> None:
        self.records += count_records(owners)
        if len(self._places):
            found = pc.index_in(values, self.baseline.values.take(self._places)).drop_null()
            self._places = np.delete(self._places, as_numpy(found))
        if self._knows_labels:
            new = as_numpy(pc.indices_nonzero(pc.invert(pc.is_in(values, self.baseline.values))))
            if len(new) and not self.new_records:
                self.first_new = values[int(new[0])].as_py()
            self.new_records += count_records(owners[new])

    def commonest(self) -> tuple[float | bytes, int] | None:
        """The one that was in the most records, and in how many."""
        if not (self.records and len(self._places)):
            return None
        place = int(self._places[np.argmax(self.baseline.counts[self._places])])
        return self.baseline.values[place].as_py(), int(self.baseline.counts[place])


def count_records(owners: NDArray[np.int64]) -> int:
    return int(np.count_nonzero(np.diff(owners, prepend=-1)))
