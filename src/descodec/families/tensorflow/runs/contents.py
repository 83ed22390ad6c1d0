"""What the event files of one run or more hold."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from descodec.codec import Codec
from descodec.display.summary import Summary
from descodec.display.text import printable
from descodec.families.family import Contents, Opened, Rows
from descodec.families.parts import ModelPart, ModelParts
from descodec.families.tensorflow.bundled import parse, schema
from descodec.families.tensorflow.runs.folders import TOP, run_names
from descodec.families.tensorflow.runs.run import (
    SCALARS,
    Entry,
    Run,
    array_in,
    kind_of,
    number_in,
    other_content,
    read_runs,
    session_plan,
    starts_of,
)
from descodec.families.tensorflow.runs.summary import summarize_runs
from descodec.files.records import OnDamage
from descodec.path import Name, Step
from descodec.query.parts import Stored
from descodec.query.values import styled_message
from descodec.reflect.plan import Plan
from descodec.schema import load

_COLUMNS = {
    "run": Field.TYPE_STRING,
    "tag": Field.TYPE_STRING,
    "step": Field.TYPE_INT64,
    "wall_time": Field.TYPE_DOUBLE,
    "value": Field.TYPE_DOUBLE,
}


class Events(Contents):
    def summary(self, everything: bool) -> Summary:
        return summarize_runs(self.source)

    def rows(self, on_damage: OnDamage | None) -> Rows:
        others: Counter[str] = Counter()

        def left_out() -> str:
            counts = [f"{printable(kind)} ({count:,})" for kind, count in sorted(others.items())]
            return f"left out what is not a scalar: {', '.join(counts)}" if counts else ""

        return Rows(_row_type().plan, _rows(self.source, on_damage, others), left_out)

    def parts(self, first: Step) -> ModelParts:
        runs = read_runs(self.source)
        starts = starts_of(runs)
        if "runs" not in starts:
            (run,) = runs.values()
            return {
                step.name: ModelPart(starts[step.name], value, plan)
                for step, value, plan in _members(run)
            }
        stored = {
            name: Stored({"hparams": run.hparams, "tags": sorted(run.tags)}, partial(_members, run))
            for name, run in runs.items()
        }
        return {"runs": ModelPart(starts["runs"], stored)}


def _members(run: Run) -> list[tuple[Any, object, Plan | None]]:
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


@cache
def _row_type() -> Codec:
    file = FileDescriptorProto(name="scalar.proto")
    row = file.message_type.add(name="Scalar")
    for number, (name, type) in enumerate(_COLUMNS.items(), 1):
        row.field.add(name=name, number=number, type=type, label=Field.LABEL_OPTIONAL)
    return load(file.SerializeToString())["Scalar"]


def _rows(source: Opened, on_damage: OnDamage | None, others: Counter[str]) -> Iterator[bytes]:
    """Counts in `others`, by kind, what makes no row."""
    runs = run_names(source)
    # A table may be joined to others, so a run that is alone is better called by its folder.
    if set(runs.values()) == {TOP} and all(map(os.path.isfile, runs)):
        runs = {file: os.path.basename(os.path.dirname(os.path.abspath(file))) for file in runs}
    runs = {file: run.encode(errors="backslashreplace").decode() for file, run in runs.items()}
    kinds: dict[tuple[str, str], str] = {}
    encode = _row_type().encode
    for event in source.map(schema()["tensorflow.Event"].decode, on_damage):
        run, values = runs[source.current], event.summary.value
        if not values and (what := other_content(event)):
            others[what] += 1
        for value in values:
            tag = value.tag or value.node_name
            kind = kinds.get((run, tag)) or kinds.setdefault((run, tag), kind_of(value))
            if (number := number_in(value, kind)) is None:
                others[kind_of(value) if kind == SCALARS else kind] += 1
                continue
            step, time = event.step, event.wall_time
            yield encode({"run": run, "tag": tag, "step": step, "wall_time": time, "value": number})
