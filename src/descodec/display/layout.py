"""Laying out text for people: lines of a given width, tables and sizes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from descodec.display.text import printable
from descodec.display.words import and_more

_ROOM_FOR_MORE = 17  # For ", and 1,234 more".


def shorten(text: str, width: int) -> str:
    """Takes out the middle: names in a model differ mostly at their ends."""
    if len(text) <= width:
        return text
    head = (width - 3) // 3
    return f"{text[:head]}...{text[len(text) - (width - 3 - head) :]}"


class Layout(NamedTuple):
    """Makes lines that fit `width` and are safe to print. With `everything`, nothing is cut."""

    width: int = 80
    everything: bool = False

    def line(self, text: str) -> str:
        text = printable(text)
        return text if self.everything else shorten(text, self.width)

    def listing(self, items: Sequence[str], lines: int, start: str = "  ") -> Iterator[str]:
        """Yields items with commas between, on at most so many lines, the first after `start`."""
        line, room = start, self.width - len(start) - _ROOM_FOR_MORE - 1
        for number, item in enumerate(map(printable, items)):
            item = item if self.everything else shorten(item, room)
            last_line = lines == 1 and not self.everything
            comma = ", " if number + 1 < len(items) else ""
            ending = _ROOM_FOR_MORE if comma and last_line else len(comma.rstrip())
            if number and len(line) + len(item) + ending > self.width:
                if last_line:
                    line += and_more(len(items) - number)
                    break
                yield line.rstrip()
                line, lines = "  ", lines - 1
            line += item + comma
        if items:
            yield line

    def table(self, rows: Sequence[Sequence[str]], limit: int, right: str = "") -> Iterator[str]:
        """Yields the first rows, indented. `right` has an "r" for each right-aligned column."""
        whole = self.everything or len(rows) <= limit + 1
        shown = [[printable(cell) for cell in row] for row in (rows if whole else rows[:limit])]
        widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
        while not self.everything and sum(widths) + 2 * len(widths) > self.width:
            widths[widths.index(max(widths))] -= 1
        for row in shown:
            cells = [
                (str.rjust if side == "r" else str.ljust)(shorten(cell, width), width)
                for cell, width, side in zip(row, widths, right.ljust(len(row)), strict=True)
            ]
            yield "  ".join(["", *cells]).rstrip()
        if not whole:
            yield f"  ... {len(rows) - limit:,} more (--all lists them)"
