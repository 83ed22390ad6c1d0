"""What the event files of one run or more hold."""

from functools import partial
from typing import Any

from descodec.display.summary import Summary
from descodec.families.family import Contents, Rows
from descodec.families.parts import ModelPart, ModelParts
from descodec.families.tensorflow.bundled import parse, schema
from descodec.families.tensorflow.runs.run import (
    Entry,
    Run,
    array_in,
    read_runs,
    session_plan,
    starts_of,
)
from descodec.families.tensorflow.runs.summary import summarize_runs
from descodec.families.tensorflow.runs.table import scalar_rows
from descodec.files.records import OnDamage
from descodec.path import Name, Step
from descodec.query.parts import Stored
from descodec.query.values import styled_message


class Events(Contents):
    def summary(self, everything: bool) -> Summary:
        return summarize_runs(self.source)

    def rows(self, on_damage: OnDamage | None) -> Rows:
        return scalar_rows(self.source, on_damage)

    def parts(self, first: Step) -> ModelParts:
        runs = read_runs(self.source)
        starts = starts_of(runs)
        if "runs" not in starts:
            (run,) = runs.values()
            return {step.name: ModelPart(starts[step.name], *rest) for step, *rest in _members(run)}
        stored = {
            name: Stored({"hparams": run.hparams, "tags": sorted(run.tags)}, partial(_members, run))
            for name, run in runs.items()
        }
        return {"runs": ModelPart(starts["runs"], stored)}


def _members(run: Run) -> list[tuple[Any, Any, Any]]:
    """A step that was written twice has its later value."""
    tags: dict[str, Any] = {
        tag: {
            step: _plain(entry, series.kind)
            for step, entry in zip(series.steps, series.entries, strict=True)
        }
        for tag, series in run.tags.items()
    }
    for tag, sessions in run.sessions.items():
        tags[tag] = [styled_message(session_plan(), data, False) for data in sessions]
    return [
        (Name("hparams"), run.hparams, None),
        (Name("tags"), tags, None),
        (Name("events"), run.events, schema()["tensorflow.Event"].plan),
    ]


def _plain(entry: Entry, kind: str) -> Any:
    """Images and sounds are a list of files' contents, and a tensor is nested lists."""
    if isinstance(entry, float):
        return entry
    value = parse("Summary.Value", entry)
    if value.HasField("image"):
        return [value.image.encoded_image_string]
    if value.HasField("audio"):
        return [value.audio.encoded_audio_string]
    array = array_in(value)
    if array is None:
        return styled_message(schema()["tensorflow.Summary.Value"].plan, entry, False)
    if kind == "images" and array.ndim == 1:
        return array[2:].tolist()  # After the width and the height.
    if kind == "audio" and array.ndim == 2:
        return array[:, :1].ravel().tolist()  # Without their labels.
    return array.tolist()
