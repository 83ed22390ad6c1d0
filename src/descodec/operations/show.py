"""Showing an input: a summary of it, or the parts at a path.

Where a function takes a `plan`, it is what `type_to_show` gave.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from descodec.convert.json import syntax
from descodec.display.layout import Layout
from descodec.display.remarks import remark
from descodec.display.summary import Summary, summary_data, summary_lines
from descodec.display.text import printable
from descodec.display.words import byte_size
from descodec.errors import UnclearTypeError, UsageError
from descodec.families import family_of
from descodec.families.summaries import Sample, records_of_type, tensor_table
from descodec.inputs.reading import Input
from descodec.operations.finding import Finder, loaded, sound_data
from descodec.path import AnyDepth, AnyElement, Path
from descodec.query.parts import Part, Stored
from descodec.query.values import plain_json
from descodec.reflect.plan import Plan
from descodec.reports.outline import Presentation, outline, overview
from descodec.tensors.tensor import Tensor

_SCREEN = 36  # Lines.
_NO_SCHEMA = "The type is not known, so fields go by number. -s gives a schema, and -t a type."


def type_to_show(source: Input, has_schema: bool) -> Plan | None:
    """The type of the messages. None if there are none, or they must go by field numbers."""
    if not source.found.has_messages:
        return None
    try:
        return source.codec.plan
    except UnclearTypeError as error:
        if source.is_stream and source.is_empty:
            return None
        if source.is_empty or not source.is_binary:
            raise
        remark(str(error) if has_schema else _NO_SCHEMA)
        return None


def lines(source: Input, plan: Plan | None, path: Path, view: Presentation) -> Iterator[str]:
    """For people: a summary, or an outline of each part at the path."""
    if path:
        yield from _outlines(Finder(source, plan, path), view)
    elif summary := _family_summary(source, plan, view.layout.everything):
        yield from summary_lines(summary, view.layout)
    elif source.is_stream and view.layout.everything:
        count = 0  # It comes last, so that no record need be kept until it is known.
        for record in source.records():
            yield from [*_record_lines(record, plan, count, view), ""]
            count += 1
        yield view.layout.line(records_of_type(count, plan.name if plan else None))
    elif source.is_stream:
        sample = Sample(source, whole=False)
        yield from summary_lines([sample.heading(plan.name if plan else None)], view.layout)
        for number, record in enumerate(sample.first):
            yield from ["", *_record_lines(record, plan, number, view)]
        sample.finish()
    else:
        root = _message(sound_data(source, plan), plan)
        name = plan.name if plan else "A message of no known type"
        yield view.layout.line(f"{name}, {byte_size(len(root.value))}")
        yield from ["", *overview(root, view, _SCREEN)] if root.value else []


def json_lines(source: Input, plan: Plan | None, path: Path, everything: bool) -> Iterator[str]:
    """For programs: the summary as one object, or each value at the path. Nothing is hidden."""
    if not path:
        return iter([_json_line(plain_json(_summary_data(source, plan, everything)))])
    return (_json_line(_json_value(part)) for part in Finder(source, plan, path).find(reveal=True))


def statistics(source: Input, layout: Layout | None, reveal: bool) -> Iterator[str]:
    """Reads everything, and describes each tensor or column. With no layout, as a line of JSON."""
    if source.is_stream:
        from descodec.operations.column_statistics import statistics_of  # These need pyarrow.
        from descodec.reports.column_stats import statistics_data, statistics_lines

        columns, name = statistics_of(source), source.codec.name
        if layout is None:
            return iter([_json_line(plain_json(statistics_data(columns, name)))])
        return statistics_lines(columns, name, reveal, layout)

    from descodec.operations.tensor_statistics import tensor_statistics  # It needs NumPy.

    summary = tensor_statistics(source)
    if layout is None:
        return iter([_json_line(plain_json(summary_data(summary)))])
    return summary_lines(summary, Layout(everything=True))  # No name is cut.


def raw_value(source: Input, plan: Plan | None, path: Path, on_terminal: bool) -> bytes:
    """The one string or bytes value at the path, or the only one in what is there."""
    parts = list(islice(Finder(source, plan, path).find(reveal=True), 2))
    while len(parts) == 1 and (parts[0].is_collection or parts[0].is_message):
        parts = list(map(loaded, parts[0].children()))
    value = parts[0].value if len(parts) == 1 else None
    if isinstance(value, Tensor) and value.size == 1:
        value = value.read().item()
    if not isinstance(value, str | bytes):
        found = "several values" if len(parts) > 1 else "no such value"
        raise UsageError(f"--raw is for one string or bytes, and this has {found}", path=path)
    data = value.encode() if isinstance(value, str) else value
    if on_terminal and not _is_plain_text(data):
        raise UsageError("this value is not for a terminal; redirect the output", path=path)
    return data


def _is_plain_text(data: bytes) -> bool:
    return re.sub(r"\r?\n|\t", "", data.decode(errors="surrogateescape")).isprintable()


def _record_lines(record: bytes, plan: Plan | None, number: int, view: Presentation) -> list[str]:
    return [f"Record [{number}]", *overview(_message(record, plan, number), view, 15, "  ")]


def _outlines(finder: Finder, view: Presentation) -> Iterator[str]:
    parts = finder.find(view.reveals)
    first = list(islice(parts, 2))
    steps = finder.selector.bounds[0].path.steps
    labelled = len(first) > 1 or any(isinstance(step, AnyElement | AnyDepth) for step in steps)
    hidden = None
    for part in chain(first, parts):
        if part.redacted and not view.reveals:
            # The keys and the number of its parts are secret too, so it is named once, as a whole.
            while part.parent is not None and part.parent.redacted:
                part = part.parent
            if part is hidden:
                continue
            hidden = part
        stored = _stored_in(part)
        if stored and all(isinstance(item, Tensor) for item in stored):
            table = summary_lines([tensor_table("Tensors", stored, 32)], view.layout)
            yield from filter(None, table)
        else:
            for each in map(loaded, part.children()) if stored else [part]:
                yield from outline(each, view, labelled or bool(stored))


def _stored_in(part: Part) -> list[Any]:
    """The tensors or files that a part is the collection of."""
    items = part.value.values() if isinstance(part.value, dict) else []
    return [each.item for each in items if isinstance(each, Stored)]


def _json_line(value: Any) -> str:
    """What a terminal could act on can stand only in strings, where an escape means the same."""
    return printable(syntax.dump(value, None).decode())


def _json_value(part: Part) -> Any:
    if _stored_in(part):
        return {child.mark: _json_value(loaded(child)) for child in part.children()}
    if isinstance(part.value, Tensor):
        from descodec.tensors.elementwise import json_values  # It needs NumPy.

        return json_values(part.value.read())
    return part.styled(json=True)


def _family_summary(source: Input, plan: Plan | None, everything: bool) -> Summary | None:
    if plan is None and source.found.has_messages:
        return None
    return source.contents.summary(everything)


def _summary_data(source: Input, plan: Plan | None, everything: bool) -> dict[str, Any]:
    if summary := _family_summary(source, plan, everything):
        return summary_data(summary)
    name = plan.name if plan else None
    if source.is_stream:
        sample = Sample(source, everything)
        sample.finish()
        first = [_message(record, plan).styled(json=True) for record in sample.first]
        return summary_data([sample.heading(name)]) | {"first": first}
    root = _message(sound_data(source, plan), plan)
    fields = root.fields()
    counts = {str(each.path): len(each.value) if each.is_collection else 1 for each in fields}
    return {"type": name, "bytes": len(root.value), "fields": counts}


def _message(data: bytes, plan: Plan | None, index: int | None = None) -> Part:
    return Part(data, plan, family_of(plan.name).rules.embedded if plan else {}, mark=index)
