"""A summary: blocks, each of which is lines for people and a value for programs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from descodec.display.layout import Layout


class Block(NamedTuple):
    key: str  # In JSON. If it is empty, the block is only for people.
    value: Any
    lines: Callable[[Layout], Iterable[str]]


class Shown(NamedTuple):
    """A table's cell that people read in another form than programs do."""

    value: Any
    text: str
    is_amount: bool = False  # Amounts line up on the right.


Row = Mapping[str, str | int | Shown]
Summary = Iterable[Block]

BLANK_LINE = Block("", None, lambda layout: [""])


def summary_lines(summary: Summary, layout: Layout) -> Iterator[str]:
    return (line for block in summary for line in block.lines(layout))


def summary_data(summary: Summary) -> dict[str, Any]:
    """All of a summary, with nothing cut."""
    return {key: value for key, value, _ in summary if key}


def fact(key: str, value: Any, text: str) -> Block:
    return Block(key, value, lambda layout: [layout.line(text)])


def name_list(key: str, title: str, names: Sequence[str], lines: int = 1) -> Block:
    """Names after a title, with commas between, on at most so many lines."""
    return Block(key, names, lambda layout: layout.listing(names, lines, f"{title}: "))


def count_list(key: str, title: str, counts: Mapping[str, int], lines: int) -> Block:
    """Like `name_list`, but below the title, and each with a number."""
    texts = [f"{name} {count:,}" for name, count in counts.items()]
    return Block(
        key, counts, lambda layout: ["", layout.line(title), *layout.listing(texts, lines)]
    )


def group(key: str, members: Iterable[Summary]) -> Block:
    """Several things of one kind, each with a summary of its own."""
    summaries = list(map(list, members))
    blocks = [block for summary in summaries for block in summary]
    return Block(key, [*map(summary_data, summaries)], lambda layout: summary_lines(blocks, layout))


def table(key: str, title: str, rows: Sequence[Row], limit: int, header: bool = False) -> Block:
    """Rows below a title, of which people see the first `limit`."""

    def lines(layout: Layout) -> Iterator[str]:
        yield from ["", layout.line(title)] if title else []
        if rows:
            heading = [list(rows[0])] if header else []
            texts = [list(map(_text, row.values())) for row in rows]
            right = "".join("r" if _is_amount(cell) else " " for cell in rows[0].values())
            yield from layout.table(heading + texts, len(heading) + limit, right)

    return Block(key, [{name: _value(cell) for name, cell in row.items()} for row in rows], lines)


def _value(cell: str | int | Shown) -> Any:
    return cell.value if isinstance(cell, Shown) else cell


def _text(cell: str | int | Shown) -> str:
    return cell.text if isinstance(cell, Shown) else f"{cell:,}" if isinstance(cell, int) else cell


def _is_amount(cell: str | int | Shown) -> bool:
    return cell.is_amount if isinstance(cell, Shown) else isinstance(cell, int)
