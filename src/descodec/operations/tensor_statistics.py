"""Reading every tensor of an input, for its statistics or for values that are not finite."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np

from descodec.display.remarks import caveat
from descodec.display.summary import Row, Shown, Summary, fact, table
from descodec.display.text import printable
from descodec.display.words import counted, first_few
from descodec.errors import Problem, UsageError
from descodec.families.family import require_valid
from descodec.families.summaries import typed_row
from descodec.inputs.reading import Input
from descodec.path import Key, Name, Path
from descodec.tensors.dtypes import DType
from descodec.tensors.statistics import TensorStatistics, statistics_of
from descodec.tensors.tensor import Tensor, slices_of

_FLOAT32 = DType("float32", 4, "FLOAT")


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
    masks = []
    stored = source.contents.tensors() if source.contents.weights_are_variables else None
    # A model may have no tensor: scikit-learn's keep their numbers in attributes.
    tensors = _tensors_in(source) if source.contents.signatures() else _every_tensor(source)
    for path, tensor in chain(tensors, _attributes_not_finite(source)):
        found = statistics_of(tensor)
        if found.first_not_finite is None:
            continue
        is_variable = stored is not None and stored.tensors.get(tensor.name) is tensor
        is_constant = not is_variable and any(isinstance(step, Name) for step in path.steps)
        if is_constant and _is_mask(tensor, found):
            masks.append(printable(tensor.name or str(path)))
            continue
        counts = {"NaN": found.nan, "infinite": found.infinite}
        what = " and ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
        index = [int(at) for at in np.unravel_index(found.first_not_finite, tensor.shape)]
        place = f", the first at {index}" if index else ""
        yield Problem(path, f"{what} among {counted(tensor.size, 'element')}{place}")
    if masks:
        names = ", ".join(first_few(masks, 3))
        caveat(f"infinity was taken for a mask or a bound in {names}", printable(source.name))


def _is_mask(tensor: Tensor, found: TensorStatistics) -> bool:
    """A lone infinity is a bound or what a mask fills in. A whole mask is 0 or minus infinity."""
    if found.nan or found.min or found.max or tensor.dtype.name.startswith("complex"):
        return False
    return not tensor.shape or not any((chunk > 0).any() for chunk in tensor.chunks())


def _attributes_not_finite(source: Input) -> Iterator[tuple[Path, Tensor]]:
    for path, floats in source.contents.float_attributes():
        if not all(map(math.isfinite, floats)):
            values = np.array(floats, np.float32)
            shape = () if len(values) == 1 else values.shape
            yield path, Tensor("", _FLOAT32, shape, values.nbytes, partial(slices_of, values))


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
