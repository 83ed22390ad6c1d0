"""A dataset's statistics as a summary: a line for each column, then its numbers and strings."""

from collections.abc import Iterator
from typing import Any

from descodec.display.layout import Layout
from descodec.display.summary import Row, Shown, Summary, fact, summary_lines, table
from descodec.display.text import REDACTED
from descodec.display.words import counted
from descodec.statistics.columns import Column, percent
from descodec.statistics.gathering import Statistics
from descodec.statistics.sketches import NumberSketch

_QUANTILES = {"5%": 0.05, "25%": 0.25, "50%": 0.5, "75%": 0.75, "95%": 0.95}
_COMMONEST = 10
_ROWS = 200
_UNCUT = 400  # A line may be this wide, for a number with its middle cut out would mislead.


def statistics_data(statistics: Statistics, type_name: str) -> dict[str, Any]:
    """For programs. Nothing is hidden."""
    columns = [_column_data(column) for column in statistics.in_order()]
    return {"type": type_name, "records": statistics.records.count, "columns": columns}


def _column_data(column: Column) -> dict[str, Any]:
    data: dict[str, Any] = {"name": column.name, "kind": column.kind, "kinds": dict(column.kinds)}
    data |= {"present": column.present.count, "missing": column.missing, "empty": column.empty}
    data |= {"values": column.values.count, "nans": column.nans}
    if column.numbers.count:
        data |= _numbers_data(column.numbers)
    for name, numbers in [("lengths", column.lengths), ("sizes", column.sizes)]:
        if numbers.count:
            data[name] = _numbers_data(numbers)
    data["commonest"] = [
        {"value": _plain(value), "count": count} for value, count in _commonest(column)
    ]
    return data


def _numbers_data(numbers: NumberSketch) -> dict[str, Any]:
    quantiles = dict(zip(_QUANTILES, numbers.quantiles(list(_QUANTILES.values())), strict=True))
    return {"min": numbers.low, "mean": numbers.mean, "quantiles": quantiles, "max": numbers.high}


def _plain(value: float | bytes) -> float | str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value


def _commonest(column: Column) -> list[tuple[float | bytes, int]]:
    found: list[tuple[float | bytes, int]]
    found = [*column.numbers.commonest(_COMMONEST), *column.strings.commonest(_COMMONEST)]
    return sorted(found, key=lambda item: -item[1])[:_COMMONEST]


def statistics_lines(
    statistics: Statistics, type_name: str, reveal: bool, layout: Layout
) -> Iterator[str]:
    """For people. A redacted column has only its name and its kind."""
    summary = _summary(statistics, type_name, reveal, layout.width)
    return summary_lines(summary, layout._replace(width=_UNCUT))


def _summary(statistics: Statistics, type_name: str, reveal: bool, width: int) -> Summary:
    columns = statistics.in_order()
    shown = [column for column in columns if reveal or not column.redacted]
    records = counted(statistics.records.count, "record")
    yield fact("", None, f"{records} of {type_name}")
    rows = [_overview(column, reveal or not column.redacted) for column in columns]
    yield table("", f"Columns: {len(rows):,}", rows, _ROWS, header=True)
    numeric = [column for column in shown if column.numbers.count or column.nans]
    if rows := [_spread(column) for column in numeric if column.kind != "timestamp"]:
        yield table("", "Numbers", rows, _ROWS, header=True)
    if rows := [_period(column) for column in numeric if column.kind == "timestamp"]:
        yield table("", "Times", rows, _ROWS, header=True)
    readable = [column for column in shown if reveal or not column.is_opaque]
    room = width - min(max((len(column.name) for column in readable), default=0), width // 2) - 4
    if rows := [row for column in readable if (row := _favourites(column, room))]:
        yield table("", "Commonest values", rows, _ROWS)


def _overview(column: Column, is_open: bool) -> Row:
    row: dict[str, str | Shown] = {"column": column.name, "kind": column.kind}
    row["missing"] = _amount(percent(column.missing, column.slots.count))
    row["empty"] = _amount(percent(column.empty, column.present.count))
    units = [(column.lengths, "value"), (column.sizes, "byte")]
    row["lengths"] = ", ".join(_range(numbers, unit) for numbers, unit in units if numbers.count)
    if not is_open:
        row |= {"missing": _amount(""), "empty": _amount(""), "lengths": REDACTED}
    return row


def _range(numbers: NumberSketch, unit: str) -> str:
    most = counted(int(numbers.high), unit)
    return most if numbers.low == numbers.high else f"{numbers.low:,} to {most}"


def _spread(column: Column) -> Row:
    names = ["min", "5%", "50%", "95%", "max", "mean"]
    cells = {name: _amount(text) for name, text in _landmarks(column, names).items()}
    return {"column": column.name, **cells, "NaN": column.nans}


def _period(column: Column) -> Row:
    return {"column": column.name, **_landmarks(column, ["min", "50%", "max"])}


def _landmarks(column: Column, names: list[str]) -> dict[str, str]:
    if not column.numbers.count:
        return dict.fromkeys(names, "")
    data = _numbers_data(column.numbers)
    data |= data.pop("quantiles")
    return {name: column.spell(data[name]) for name in names}


def _favourites(column: Column, room: int) -> Row | None:
    """As many as fit of the values that come more than once, and once in a thousand."""
    texts: list[str] = []
    for value, count in _commonest(column):
        text = f"{column.spell(value)} {percent(count, column.values.count)}"
        is_rare = count == 1 or count < column.values.count / 1_000
        if is_rare or (texts and len(", ".join([*texts, text])) > room):
            break
        texts.append(text)
    return {"column": column.name, "values": ", ".join(texts)} if texts else None


def _amount(text: str) -> Shown:
    return Shown(None, text, is_amount=True)
