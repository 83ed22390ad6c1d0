"""A part as an indented outline. The labels on the way down to a line spell its path."""

import struct
import sys
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from descodec.display.layout import Layout
from descodec.display.text import REDACTED, printable, spell, spell_value
from descodec.families import family_of
from descodec.path import Path
from descodec.query.parts import Fixed, Part
from descodec.query.values import FieldValue, default
from descodec.reflect import kinds
from descodec.tensors.dtypes import spell_shape, standard_dtype
from descodec.tensors.tensor import Tensor

_NO_LIMIT = sys.maxsize


class Presentation(NamedTuple):
    """How a person wants to see things."""

    layout: Layout
    on_terminal: bool = False  # Elsewhere, a program may be reading, and wants paths whole.
    reveals: bool = False  # The values of `debug_redact` fields.


def outline(part: Part, view: Presentation, labelled: bool = False) -> Iterator[str]:
    """Yields all of a part, but only the ends of large tensors and the start of long values."""
    if view.layout.everything:
        limits = _Outline(view)
    elif part.plan is None or isinstance(_short_form(part), Tensor):
        limits = _Outline(view, length=2000, values=1000)
    else:
        limits = _Outline(view, length=200, values=200)
    return limits.lines(part, 0 if labelled else len(part.path.steps), "", 0)


def overview(part: Part, view: Presentation, height: int, indent: str = "") -> list[str]:
    """Returns the fullest outline that has at most `height` lines."""
    start = len(part.path.steps)
    if view.layout.everything:
        return list(_Outline(view).lines(part, start, indent, 0))
    lines: list[str] = []
    for depth, elements in [(height, height), (6, 3), (3, 3), (2, 3), (2, 1), (1, 3), (1, 1)]:
        length, values = (100, 24) if depth == height else (60, 6)
        limits = _Outline(view, depth, elements, length, values, fits=True)
        lines = list(islice(limits.lines(part, start, indent, 0), height + 1))
        if len(lines) <= height:
            return lines
    return [*lines[: height - 1], f"{indent}..."]


class _Outline(NamedTuple):
    view: Presentation
    depth: int = _NO_LIMIT  # Of indentation. Messages below it are folded.
    elements: int = _NO_LIMIT  # Of a list or map of messages.
    length: int = _NO_LIMIT  # Of a string.
    values: int = _NO_LIMIT  # Of a list of scalars, or of a tensor.
    fits: bool = False  # Whether values are broken to fit the width even off a terminal.

    def lines(self, part: Part, start: int, indent: str, depth: int) -> Iterator[str]:
        """Yields a part under a label that is its path from step `start` on."""
        steps = part.path.steps
        label = Path(steps[start:])
        if (leaf := self._leaf(part, label, indent)) is not None:
            yield from leaf
            return
        children = part.children()
        if not children:
            yield from self._wrap(indent, label, self._spell(part))
        elif part.is_collection:
            for element in children[: self.elements]:
                yield from self.lines(element, start, indent, depth)
            if len(children) > self.elements:
                more = f"{len(children) - self.elements:,} more"
                yield from self._wrap(indent, label, more, "[...]")
        elif not label or (len(children) == 1 and not _is_list_of_messages(children[0])):
            for child in children:
                yield from self.lines(child, start, indent, depth)
        elif depth >= self.depth:
            yield from self._wrap(indent, label, "{...}")
        else:
            yield from self._wrap(indent, label, "")
            for child in children:
                yield from self.lines(child, len(steps), indent + "  ", depth + 1)

    def _leaf(self, part: Part, label: Path, indent: str) -> list[str] | None:
        """Returns the lines of a part that is shown as one value, though it has parts itself."""
        if part.redacted and not self.view.reveals:
            return self._wrap(indent, label, REDACTED)
        if (scalar := _wrapped_scalar(part)) is not None:
            return self._wrap(indent, label, self._spell(scalar))
        form = _short_form(part)
        if isinstance(form, Tensor):
            return self._tensor(form, label, indent)
        if form is not None:
            return self._wrap(indent, label, form)
        if isinstance(part.value, list) and part.plan is None:
            shown = [part.element(index) for index in range(min(len(part.value), self.values))]
            if not any(element.children() for element in shown):
                texts = list(map(self._spell, shown))
                if more := len(part.value) - len(shown):
                    texts.append(f"...+{more:,}")
                return self._wrap(indent, label, f"[{', '.join(texts)}]")
        return None

    def _tensor(self, tensor: Tensor, label: Path, indent: str) -> list[str]:
        import numpy as np

        values, width = tensor.read(), self.view.layout.width
        title = f"{tensor.dtype.name} {spell_shape(values.shape)}"
        if not values.size:
            return self._wrap(indent, label, title)
        if not any(values.strides) and values.size > 1:
            title, values = f"{title}, each", values[(0,) * values.ndim + (...,)]
        if values.ndim > 4 and values.size > self.values:
            title, values = f"{title}, flat", values.reshape(-1)  # Its corners alone are too many.
        formatters: Any = {  # NumPy's own type for these lacks "bool" in some releases.
            "object": lambda value: spell_value(value, self.length),
            "bool": lambda value: spell(bool(value)),
        }
        with np.printoptions(nanstr=spell(np.nan), infstr=spell(np.inf)):
            text = np.array2string(
                values.astype(standard_dtype(values.dtype), copy=False),
                max_line_width=width - len(indent) - 2,
                threshold=self.values,
                edgeitems=3 if values.ndim <= 2 else 2,
                separator=", ",
                floatmode="unique",
                formatter=formatters,
            )
        if "\n" not in text and len(f"{indent}{label}: {title} = {text}") <= width:
            return self._wrap(indent, label, f"{title} = {text}")
        rows = [self._wrap(f"{indent}  ", Path(), row) for row in text.splitlines() if row]
        return [*self._wrap(indent, label, f"{title} ="), *chain.from_iterable(rows)]

    def _spell(self, part: Part) -> str:
        """A part that has none below it."""
        if part.is_collection or part.is_message:
            is_list_value = part.plan is not None and part.plan.shape == kinds.LIST_VALUE
            return "[]" if isinstance(part.value, list) or is_list_value else "{}"
        if isinstance(part.value, Fixed):
            return _spell_fixed(part.value)
        if part.field is None:
            return spell_value(part.value, self.length)
        if part.field.enum is not None and part.field.enum.is_null and not part.value:
            return "null"
        value = FieldValue(part.field, part.value).literal()
        return spell_value(value, self.length) if part.field.enum is None else str(value)

    def _wrap(self, indent: str, label: Path, text: str, suffix: str = "") -> list[str]:
        """A label breaks only between its steps. A value that is shown whole and alone does not."""
        text, width = printable(text), self.view.layout.width
        line = (f"{indent}{label}{suffix}: {text}" if label or suffix else indent + text).rstrip()
        is_exact = not label and self.length == _NO_LIMIT
        if len(line) <= width or is_exact or not (self.fits or self.view.on_terminal):
            return [line]
        import textwrap  # Slow to import, and most lines fit.

        hang = indent[: width // 2] + "    "
        lines = [indent]
        if label:
            pieces = [str(Path(label.steps[:1])), *map(str, label.steps[1:])]
            pieces[-1] += f"{suffix}: "
            for piece in pieces:
                is_full = lines[-1].strip() and len(lines[-1] + piece.rstrip()) > width
                if is_full and self.view.on_terminal:
                    lines.append(hang)
                lines[-1] += piece
            if len(lines[-1]) + min(len(text), 12) > width and text:
                lines.append(hang)
        wrapper = textwrap.TextWrapper(width, lines[-1], hang, break_on_hyphens=False)
        return [each.rstrip() for each in lines[:-1] + (wrapper.wrap(text) or lines[-1:])]


def _is_list_of_messages(part: Part) -> bool:
    return part.is_collection and part.plan is not None and len(part.value) > 1


def _wrapped_scalar(part: Part) -> Part | None:
    """The one number, string or the like that a wrapper or a Value stands for."""
    if part.plan is None or not part.is_message:
        return None
    if part.plan.shape not in (kinds.WRAPPER, kinds.VALUE):
        return None
    held, first = part.children(), part.plan.fields[0]
    if not held and part.plan.shape == kinds.WRAPPER:
        return part.member(first, default(first))
    return held[0] if len(held) == 1 and held[0].field and not held[0].is_message else None


def _short_form(part: Part) -> Tensor | str | None:
    """The tensor that a part is, or the text by which people know it, as for a time or a shape."""
    if part.plan is None or not part.is_message:
        return part.value if isinstance(part.value, Tensor) else None
    if part.plan.shape in (kinds.TIMESTAMP, kinds.DURATION, kinds.FIELD_MASK):
        value = part.styled(json=True)
        is_mask = part.plan.shape == kinds.FIELD_MASK
        return None if not isinstance(value, str) else spell(value) if is_mask else value
    return family_of(part.plan.name).short_form(part.plan, part.value)


def _spell_fixed(value: Fixed) -> str:
    """The bits, and what they are as an integer, with and without a sign, and as a float."""
    data = value.bits.to_bytes(value.size, "little")
    (number,) = struct.unpack("<f" if value.size == 4 else "<d", data)
    integers = dict.fromkeys([value.bits, int.from_bytes(data, "little", signed=True)])
    readings = f"{', '.join(map(str, integers))} or {spell_value(number, digits=6)}"
    return f"0x{value.bits:0{2 * value.size}x} ({readings})"
