"""What a person wants to know first about runs."""

from datetime import UTC, datetime
from itertools import count
from typing import Any

from descodec.display.summary import Row, Shown, Summary, fact, table
from descodec.display.text import spell_value
from descodec.families.family import Opened
from descodec.families.summaries import Sample
from descodec.families.tensorflow.bundled import parse
from descodec.families.tensorflow.runs.folders import run_names
from descodec.families.tensorflow.runs.run import (
    Run,
    Series,
    count_superseded,
    other_content,
    purge_note,
    run_path,
    superseded_note,
)
from descodec.path import Key, Name

_LAST_DATE = 1e11  # A wall time past this is not in seconds.


def summarize_runs(source: Opened) -> Summary:
    names = run_names(source)
    runs = {name: Run() for name in names.values()}
    seconds: set[int] = set()
    others: dict[str, list[int]] = {}  # By kind, the numbers of the records that have no tag.
    numbers = count()

    def add(record: bytes) -> None:
        event, number = parse("Event", record), next(numbers)
        if 0 < event.wall_time < _LAST_DATE:
            seconds.add(int(event.wall_time))
        run = runs[names[source.current]]
        if run.restarts.is_one(event):
            run.restart_at(event.step)
        for value in event.summary.value:
            series = run.add_value(event.step, value)
            if series and isinstance(series.entries[-1], bytes):
                series.entries[-1] = b""  # Only a scalar's value is shown.
        if what := other_content(event):
            others.setdefault(what, []).append(number)

    sample = Sample(source, True, add)
    yield sample.heading(source.codec.name)
    if seconds:
        times = [min(seconds), max(seconds)]
        start, end = (f"{datetime.fromtimestamp(t, UTC):%Y-%m-%d %H:%M:%S}" for t in times)
        yield fact("wall_times", times, f"From {start} to {end} UTC")
    if purged := sum(run.purged for run in runs.values()):
        yield fact("purged", purged, purge_note(purged))
    if superseded := count_superseded(runs.values()):
        yield fact("superseded", superseded, f"Kept {superseded_note(superseded)}.")
    yield from _run_table(runs) if len(runs) > 1 else _hparam_table(*runs.values())
    tags = [
        (name if len(runs) > 1 else None, tag, run.tags[tag])
        for name, run in runs.items()
        for tag in sorted(run.tags)
    ]
    yield table("tags", f"Tags: {len(tags):,}", [_tag(*each) for each in tags], 25, header=True)
    if rows := [_other(what, records) for what, records in others.items()]:
        yield table("other_events", "Other events", rows, len(rows))
    for name, tag, series in tags:
        if series.kind == "images":
            image = run_path(name) / Name("tags") / Key(tag) / Key(series.steps[-1]) / Key(0)
            yield table("", "For an image, add --raw and a path such as", [{"": str(image)}], 1)
            break
    sample.finish()


def _run_table(runs: dict[str, Run]) -> Summary:
    """The hyperparameters that tell the runs apart come first, since a long row is cut."""
    spelled = {
        name: [f"{key}={_spell(value)}" for key, value in run.hparams.items()]
        for name, run in runs.items()
    }
    common = set.intersection(*[set(each) for each in spelled.values() if each] or [set()])
    rows: list[Row] = []
    for name, run in runs.items():
        hparams = Shown(run.hparams, ", ".join(sorted(spelled[name], key=common.__contains__)))
        steps = _span(*run.tags.values())
        rows.append({"run": name, "tags": len(run.tags), "steps": steps, "hparams": hparams})
    yield table("runs", f"Runs: {len(rows):,}", rows, 15, header=True)


def _hparam_table(run: Run) -> Summary:
    rows: list[Row] = [
        {"name": name, "value": Shown(value, _spell(value))} for name, value in run.hparams.items()
    ]
    if rows:
        yield table("hparams", f"Hyperparameters: {len(rows):,}", rows, 15)


def _tag(run: str | None, tag: str, series: Series) -> Row:
    last = series.entries[-1]
    return {
        **({} if run is None else {"run": run}),
        "tag": tag,
        "kind": series.kind,
        "count": len(series.steps),
        "steps": _span(series),
        "last": _spell(last) if isinstance(last, float) else "",
    }


def _other(what: str, records: list[int]) -> Row:
    path = f"[{records[0]}].{what}"
    return {"count": len(records), "first": Shown(path, f"first at {path}")}


def _span(*series: Series) -> Shown:
    if not series:
        return Shown([], "")
    low, high = min(min(each.steps) for each in series), max(max(each.steps) for each in series)
    return Shown([low, high], f"{low:,}" if low == high else f"{low:,} to {high:,}")


def _spell(value: Any) -> str:
    return spell_value(value, 40, digits=6) if isinstance(value, str | float | int) else str(value)
