"""What a person wants to know first about runs."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from descodec.display.summary import Row, Shown, Summary, fact, table
from descodec.display.text import spell_value
from descodec.families.family import Opened
from descodec.families.summaries import Sample
from descodec.families.tensorflow.bundled import parse
from descodec.families.tensorflow.runs.folders import run_names
from descodec.families.tensorflow.runs.run import Run, Series, run_path
from descodec.families.tensorflow.runs.values import other_content
from descodec.path import Key, Name

_LAST_DATE = 1e11  # A wall time past this is not in seconds.


def summarize_runs(source: Opened) -> Summary:
    tally = _Tally(source)
    sample = Sample(source, True, tally.add)
    yield sample.heading(source.codec.name)
    yield from tally.blocks()
    sample.finish()


class _Tally:
    """Keeps only the latest value of each tag."""

    def __init__(self, source: Opened) -> None:
        self.source = source
        self.names = run_names(source)
        self.runs = {name: Run() for name in self.names.values()}
        self.seconds: set[int] = set()
        self.others: Counter[str] = Counter()
        self.first: dict[str, str] = {}  # The path of the first of each of the others.
        self.count = 0

    def add(self, record: bytes) -> None:
        event = parse("Event", record)
        if 0 < event.wall_time < _LAST_DATE:
            self.seconds.add(int(event.wall_time))
        run = self.runs[self.names[self.source.current]]
        for value in event.summary.value:
            if series := run.add_value(event.step, value):
                del series.entries[:-1]
        if what := other_content(event):
            self.others[what] += 1
            self.first.setdefault(what, f"[{self.count}].{what}")
        self.count += 1

    def blocks(self) -> Summary:
        if self.seconds:
            times = [min(self.seconds), max(self.seconds)]
            start, end = (f"{datetime.fromtimestamp(t, UTC):%Y-%m-%d %H:%M:%S}" for t in times)
            yield fact("wall_times", times, f"From {start} to {end} UTC")
        yield from self._runs() if len(self.runs) > 1 else self._hparams()
        rows = [self._tag(*each) for each in self._series()]
        yield table("tags", f"Tags: {len(rows):,}", rows, 25, header=True)
        rows = [
            {"count": self.others[what], "first": Shown(path, f"first at {path}")}
            for what, path in self.first.items()
        ]
        if rows:
            yield table("other_events", "Other events", rows, len(rows))
        for name, tag, series in self._series():
            if series.kind == "images":
                run = run_path(name if len(self.runs) > 1 else None)
                image = run / Name("tags") / Key(tag) / Key(series.steps[-1]) / Key(0)
                yield table("", "For an image, add --raw and a path such as", [{"": str(image)}], 1)
                break

    def _series(self) -> Iterator[tuple[str, str, Series]]:
        for name, run in self.runs.items():
            yield from ((name, tag, run.tags[tag]) for tag in sorted(run.tags))

    def _runs(self) -> Summary:
        """The hyperparameters that tell the runs apart come first, since a long row is cut."""
        spelled = [
            [f"{name}={_spell(value)}" for name, value in run.hparams.items()]
            for run in self.runs.values()
        ]
        common = set.intersection(*[set(each) for each in spelled if each] or [set()])
        rows: list[Row] = [
            {
                "run": name,
                "tags": len(run.tags),
                "steps": _span(*run.tags.values()),
                "hparams": Shown(run.hparams, ", ".join(sorted(texts, key=common.__contains__))),
            }
            for (name, run), texts in zip(self.runs.items(), spelled, strict=True)
        ]
        yield table("runs", f"Runs: {len(rows):,}", rows, 15, header=True)

    def _hparams(self) -> Summary:
        rows: list[Row] = [
            {"name": name, "value": Shown(value, _spell(value))}
            for run in self.runs.values()
            for name, value in run.hparams.items()
        ]
        if rows:
            yield table("hparams", f"Hyperparameters: {len(rows):,}", rows, 15)

    def _tag(self, run: str, tag: str, series: Series) -> Row:
        last = series.entries[-1]
        return {
            **({"run": run} if len(self.runs) > 1 else {}),
            "tag": tag,
            "kind": series.kind,
            "count": len(series.steps),
            "steps": _span(series),
            "last": _spell(last) if isinstance(last, float) else "",
        }


def _span(*series: Series) -> Shown:
    if not series:
        return Shown([], "")
    low, high = min(min(each.steps) for each in series), max(max(each.steps) for each in series)
    return Shown([low, high], f"{low:,}" if low == high else f"{low:,} to {high:,}")


def _spell(value: Any) -> str:
    return spell_value(value, 40, digits=6) if isinstance(value, str | float | int) else str(value)
