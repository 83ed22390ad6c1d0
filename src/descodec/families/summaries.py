"""What the summaries of all families share."""

from collections import Counter
from collections.abc import Callable, Sequence

from descodec.display.summary import Block, Row, Shown, count_list, fact, table
from descodec.display.words import byte_size, counted
from descodec.errors import Error
from descodec.families.family import Opened
from descodec.tensors.dtypes import spell_shape
from descodec.tensors.tensor import Tensor

SAMPLE = 10_000  # Records.


def size_cell(size: int | None) -> Shown:
    return Shown(size, "" if size is None else byte_size(size), is_amount=True)


def shape_cell(sizes: Sequence[int | str] | None) -> Shown:
    return Shown(sizes, spell_shape(sizes))


def typed_row(name: str, dtype: str, shape: Sequence[int | str] | None) -> Row:
    """How the row of a tensor, an input or an output starts."""
    return {"name": name, "dtype": dtype, "shape": shape_cell(shape)}


def tensor_table(title: str, tensors: Sequence[Tensor], limit: int, key: str = "tensors") -> Block:
    elements = counted(sum(tensor.size for tensor in tensors), "element")
    size = byte_size(sum(tensor.nbytes or 0 for tensor in tensors))
    rows = [
        {**typed_row(each.name, each.dtype.name, each.shape), "bytes": size_cell(each.nbytes)}
        for each in tensors
    ]
    return table(key, f"{title}: {len(tensors):,} ({elements}, {size})", rows, limit)


def op_counts(ops: Counter[str], at_top: int, inner: dict[str, int], lines: int) -> Block:
    """`inner` counts, by kind, the things that hold the nodes which are not `at_top`."""
    title = f"Ops: {counted(ops.total(), 'node')}"
    if places := " and ".join(counted(count, kind) for kind, count in inner.items() if count):
        title += f", {ops.total() - at_top:,} of them in {places}"
    ranked = {op: ops[op] for op in sorted(ops, key=lambda op: (-ops[op], op))}
    return count_list("ops", title, ranked, lines)


def records_of_type(count: int, type_name: str | None) -> str:
    return f"{counted(count, 'record')} of {type_name or 'no known type'}"


class Sample:
    """Reads the start of a stream, or all of it, and shows each record to `visit`.

    Damage ends the sample. A summary tells of the records before it, and then calls `finish`.
    """

    def __init__(self, source: Opened, whole: bool, visit: Callable[[bytes], object] = len) -> None:
        self.count = 0
        self.first: list[bytes] = []  # Two of the records.
        self.has_more = False
        self._damage: Error | None = None

        def take(record: bytes) -> None:
            self.has_more = self.count == SAMPLE and not whole
            if not self.has_more:
                visit(record)
                self.count += 1
                if len(self.first) < 2:
                    self.first.append(record)

        try:
            for _ in source.map(take):
                if self.has_more:
                    break
        except Error as error:
            self._damage = error

    def heading(self, type_name: str | None) -> Block:
        is_whole = not (self.has_more or self._damage)
        text = records_of_type(self.count, type_name)
        text = text if is_whole else f"The first {text}"
        value = {"type": type_name, "read": self.count, "whole": is_whole}
        return fact("records", value, f"{text} (--all reads on)" if self.has_more else text)

    def finish(self) -> None:
        if self._damage:
            raise self._damage
