"""Reading every tensor of an input, for its statistics or for values that are not finite."""

from collections.abc import Iterator

import numpy as np

from descodec.display.summary import Row, Shown, Summary, fact, table
from descodec.display.words import counted
from descodec.errors import Problem, UsageError
from descodec.families.family import require_valid
from descodec.families.summaries import typed_row
from descodec.inputs.reading import Input
from descodec.path import Key, Path
from descodec.tensors.statistics import TensorStatistics, statistics_of
from descodec.tensors.tensor import Tensor


def tensor_statistics(source: Input) -> Summary:
    rows: list[Row] = []
    not_finite = []
    for path, tensor in _every_tensor(source):
        found, name = statistics_of(tensor), tensor.name or str(path)
        rows.append(_row(name, tensor, found))
        if found.first_not_finite is not None:
            not_finite.append(name)
    verdict = f"{len(not_finite):,} with NaN or infinity" if not_finite else "all finite"
    yield fact("not_finite", not_finite, f"{counted(len(rows), 'tensor')}, {verdict}")
    yield table("tensors", "", rows, len(rows), header=True)


def not_finite_problems(source: Input) -> Iterator[Problem]:
    for path, tensor in _every_tensor(source):
        found = statistics_of(tensor)
        if found.first_not_finite is not None:
            counts = {"NaN": found.nan, "infinite": found.infinite}
            what = " and ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
            index = [int(at) for at in np.unravel_index(found.first_not_finite, tensor.shape)]
            place = f", the first at {index}" if index else ""
            yield Problem(path, f"{what} among {counted(tensor.size, 'element')}{place}")


def _every_tensor(source: Input) -> Iterator[tuple[Path, Tensor]]:
    """Raises if there is none, because then there is nothing to vouch for."""
    is_empty = True
    for found in _tensors_in(source):
        is_empty = False
        yield found
    if is_empty:
        raise UsageError("it holds no tensor that descodec knows", file=source.name)


def _tensors_in(source: Input) -> Iterator[tuple[Path, Tensor]]:
    stored = source.contents.tensors()
    for tensor in stored.tensors.values() if stored else ():
        if tensor.holds is None:
            yield tensor.path, tensor
    for path, tensor in source.contents.constants():
        if tensor.dtype.width:
            yield path, tensor
    if stored is None:  # The messages may be tensors themselves.
        yield from _messages_as_tensors(source)


def _messages_as_tensors(source: Input) -> Iterator[tuple[Path, Tensor]]:
    """All are of one type. So if any is a tensor, one that gives none could not be read."""

    def short_form(data: bytes) -> object:
        require_valid(source.codec, data)
        return source.family.short_form(source.codec.plan, data)

    has_tensors, unread = False, None
    for number, found in enumerate(source.map(short_form)):
        if isinstance(found, Tensor):
            has_tensors = True
            yield Path((Key(number),) if source.is_stream else ()), found
        elif unread is None:
            unread = number
    if has_tensors and unread is not None:
        cause = "its values cannot be read: they are damaged, opaque or past a limit"
        raise UsageError(cause, file=source.name, record=unread)


def _row(name: str, tensor: Tensor, found: TensorStatistics) -> Row:
    amounts = {"min": _amount(found.min), "max": _amount(found.max), "mean": _amount(found.mean)}
    counts = {"nan": found.nan, "inf": found.infinite}
    return {**typed_row(name, tensor.dtype.name, tensor.shape), **amounts, **counts}


def _amount(value: float | None) -> Shown:
    text = "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
    return Shown(value, text.lower(), is_amount=True)
