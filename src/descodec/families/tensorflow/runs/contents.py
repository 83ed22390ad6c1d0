"""What the event files of one run or more hold."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache, partial
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from descodec.display.remarks import remark
from descodec.display.summary import Summary
from descodec.display.text import printable
from descodec.families.family import Contents, Opened, Rows
from descodec.families.parts import ModelPart, ModelParts
from descodec.families.tensorflow.bundled import parse, schema
from descodec.families.tensorflow.runs.folders import TOP, run_names
from descodec.families.tensorflow.runs.run import (
    SCALARS,
    Entry,
    Restarts,
    Run,
    array_in,
    kind_of,
    number_in,
    other_content,
    purge_note,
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
from descodec.schema import Schema, load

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

    def rows(self, on_damage: OnDamage | None, named: Collection[Step] = ()) -> Rows:
        others: Counter[str] = Counter()
        wants_hparams = Name("hparams") in named

        def left_out() -> str:
            if wants_hparams:
                del others["hparams"]
            counts = [f"{printable(kind)} ({count:,})" for kind, count in sorted(others.items())]
            return f"left out what is not a scalar: {', '.join(counts)}" if counts else ""

        runs: defaultdict[str, Run] = defaultdict(Run)
        scalars = _scalars(self.source, on_damage, others, runs)
        if wants_hparams:
            return Rows(_row_types()["Trial"].plan, _with_hparams(scalars, runs), left_out)
        return Rows(_row_types()["Scalar"].plan, (row for _, row in scalars), left_out)

    def parts(self, first: Step) -> ModelParts:
        runs = read_runs(self.source)
        starts = starts_of(runs)
        if purged := sum(run.purged for run in runs.values()):
            remark(purge_note(purged))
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
def _row_types() -> Schema:
    """A Scalar has the usual columns. A Trial also has the hyperparameters of its run."""
    file = FileDescriptorProto(name="scalar.proto", dependency=["google/protobuf/struct.proto"])
    scalar = file.message_type.add(name="Scalar")
    for number, (name, type) in enumerate(_COLUMNS.items(), 1):
        scalar.field.add(name=name, number=number, type=type, label=Field.LABEL_OPTIONAL)
    trial = file.message_type.add(name="Trial", field=scalar.field)
    trial.field.add(
        name="hparams",
        number=len(_COLUMNS) + 1,
        type=Field.TYPE_MESSAGE,
        type_name=".google.protobuf.Struct",
        label=Field.LABEL_OPTIONAL,
    )
    return load(file.SerializeToString())


def _with_hparams(scalars: Iterator[tuple[str, bytes]], runs: Mapping[str, Run]) -> Iterator[bytes]:
    held = list(scalars)  # A run's hyperparameters may be written after its last scalar.
    encode = _row_types()["Trial"].encode
    hparams = {name: encode({"hparams": run.hparams}) for name, run in runs.items()}
    for run, row in held:
        yield row + hparams.get(run, b"")


def _scalars(
    source: Opened, on_damage: OnDamage | None, others: Counter[str], trials: Mapping[str, Run]
) -> Iterator[tuple[str, bytes]]:
    """Yields each row, after its run's name.

    What makes no row is counted in `others`, by kind. Hyperparameters go to their run in `trials`.
    """
    runs = run_names(source)
    # A table may be joined to others, so a run that is alone is better called by its folder.
    if set(runs.values()) == {TOP} and all(map(os.path.isfile, runs)):
        runs = {file: os.path.basename(os.path.dirname(os.path.abspath(file))) for file in runs}
    runs = {file: run.encode(errors="backslashreplace").decode() for file, run in runs.items()}
    kinds: dict[tuple[str, str], str] = {}
    encode = _row_types()["Scalar"].encode
    # A restart takes rows back, so a run's are held, with their steps, until its last file ends.
    held: defaultdict[str, list[tuple[int, bytes]]] = defaultdict(list)
    places = {file: place for place, file in enumerate(runs)}
    ends = {run: places[file] for file, run in runs.items()}
    restarts: defaultdict[str, Restarts] = defaultdict(Restarts)
    purged = 0
    for event in source.map(schema()["tensorflow.Event"].decode, on_damage):
        run, values = runs[source.current], event.summary.value
        for ended in [name for name in held if ends[name] < places[source.current]]:
            yield from ((ended, row) for _, row in held.pop(ended))
        if restarts[run].is_one(event):
            kept = [each for each in held[run] if each[0] < event.step]
            purged += len(held[run]) - len(kept)
            held[run] = kept
        if not values and (what := other_content(event)):
            others[what] += 1
        for value in values:
            tag = value.tag or value.node_name
            kind = kinds.get((run, tag)) or kinds.setdefault((run, tag), kind_of(value))
            if (number := number_in(value, kind)) is None:
                others[kind_of(value) if kind == SCALARS else kind] += 1
                if kind == "hparams":
                    trials[run].add_value(event.step, value)
                continue
            row = {"run": run, "tag": tag, "step": event.step, "wall_time": event.wall_time}
            held[run].append((event.step, encode(row | {"value": number})))
    if purged:
        remark(purge_note(purged))
    for run, rows in held.items():
        yield from ((run, row) for _, row in rows)
