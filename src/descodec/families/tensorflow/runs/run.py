"""A run in memory: what was written under each tag, its hyperparameters, and its other events."""

import math
import struct
from array import array
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from google.protobuf.unknown_fields import UnknownFieldSet

from descodec.display.words import counted
from descodec.errors import DecodeError, LimitError
from descodec.families.family import Opened
from descodec.families.parts import catalog_of
from descodec.families.tensorflow.bundled import schema
from descodec.families.tensorflow.runs.folders import run_names
from descodec.path import Key, Name, Path
from descodec.query.binding import Catalog
from descodec.reflect import runtime
from descodec.reflect.plan import Field, Plan
from descodec.schema import bundled

SCALARS = "scalars"

_KINDS = {"simple_value": SCALARS, "histo": "histograms", "image": "images", None: "none"}
_DT_FLOAT = 1
_START = 1  # SessionLog.SessionStatus
_FLOAT = struct.Struct("<f")

Entry = float | bytes  # A scalar, or a `Summary.Value` without its tag and its metadata.


@dataclass
class Series:
    """What was written under one tag, in that order."""

    kind: str
    steps: "array[int]" = field(default_factory=lambda: array("q"))
    entries: list[Entry] = field(default_factory=list)
    metadata: set[bytes] = field(default_factory=set)

    def by_step(self) -> dict[int, list[Entry]]:
        written: dict[int, list[Entry]] = {}
        for step, entry in zip(self.steps, self.entries, strict=True):
            written.setdefault(step, []).append(entry)
        return written

    def count_superseded(self) -> int:
        """How many values were followed by one for the same step or an earlier one."""
        count, least = 0, math.inf
        for step in reversed(self.steps):
            count += step >= least
            least = min(least, step)
        return count


class Restarts:
    """Tells which of a run's events, in the order of its files, take earlier values back.

    Each worker of one job may log a start, in a file of its own. That comes after the first
    worker's values, but it happened before them, so it takes none back.
    """

    def __init__(self) -> None:
        self._latest = -math.inf  # The wall time of the last value.

    def is_one(self, event: Any) -> bool:
        """Must be asked of each event."""
        if event.HasField("summary"):
            self._latest = event.wall_time
        is_start = event.HasField("session_log") and event.session_log.status == _START
        return bool(is_start and not 0 < event.wall_time < self._latest)


@dataclass
class Run:
    tags: dict[str, Series] = field(default_factory=dict)
    settings: dict[str, list[Any]] = field(default_factory=dict)  # Each hyperparameter's values.
    sessions: dict[str, list[bytes]] = field(default_factory=dict)  # What comes with them, by tag.
    events: list[bytes] = field(default_factory=list)  # The others, without their wall times.

    restarts: Restarts = field(default_factory=Restarts)
    purged: int = 0  # How many values a restart has taken back.

    def restart_at(self, step: int) -> None:
        """Training went back to a checkpoint, so what it wrote from that step on is void."""
        for tag, series in list(self.tags.items()):
            kept = [at for at, written in enumerate(series.steps) if written < step]
            self.purged += len(series.steps) - len(kept)
            series.steps = array("q", [series.steps[at] for at in kept])
            series.entries = [series.entries[at] for at in kept]
            if not kept:
                del self.tags[tag]

    @property
    def hparams(self) -> dict[str, Any]:
        """One that was set anew has the list of its values."""
        return {
            name: values[0] if len(values) == 1 else values
            for name, values in sorted(self.settings.items())
        }

    def add_value(self, step: int, value: Any) -> Series | None:
        """Takes a `Summary.Value` apart. Returns its series, unless it has hyperparameters."""
        tag = value.tag or value.node_name
        series = self.tags.get(tag)
        if series is None:
            kind = kind_of(value)
            if kind == "hparams" and self._add_hparams(tag, value):
                return None
            series = self.tags[tag] = Series(kind)
        if value.HasField("metadata"):
            series.metadata.add(value.metadata.SerializeToString())
        entry: Entry | None = number_in(value, series.kind)
        if entry is None:
            value.ClearField("tag")
            value.ClearField("metadata")
            entry = value.SerializeToString()
        elif not series.entries:
            series.kind = SCALARS
        series.steps.append(step)
        series.entries.append(entry)
        return series

    def _add_hparams(self, tag: str, value: Any) -> bool:
        """Keeps them apart from what comes with them, short of wall times. False if damaged."""
        try:
            data = runtime.parse(session_plan(), value.metadata.plugin_data.content)
        except DecodeError:
            return False
        for name, setting in data.session_start_info.hparams.items():
            _append_new(self.settings.setdefault(name, []), _plain(setting))
        if part := data.WhichOneof("data"):
            for name in getattr(data, part).DESCRIPTOR.fields_by_name:
                if name == "hparams" or name.endswith("_secs"):
                    getattr(data, part).ClearField(name)
        _append_new(self.sessions.setdefault(tag, []), data.SerializeToString())
        return True


def _plain(value: Any) -> Any:
    """What a google.protobuf.Value holds. Unlike its JSON form, this may be infinite or NaN."""
    kind = value.WhichOneof("kind")
    if kind == "list_value":
        return [_plain(each) for each in value.list_value.values]
    if kind == "struct_value":
        return {name: _plain(each) for name, each in sorted(value.struct_value.fields.items())}
    return None if kind in (None, "null_value") else getattr(value, kind)


def is_same_setting(a: object, b: object) -> bool:
    """Unlike with `==`, True is not 1, and NaN is NaN."""
    return repr(a) == repr(b)


def _append_new(items: list[Any], item: Any) -> None:
    """A restart says again what was said before."""
    if not items or not is_same_setting(items[-1], item):
        items.append(item)


def read_runs(source: Opened) -> dict[str, Run]:
    names = run_names(source)
    runs = {name: Run() for name in names.values()}
    decode = schema()["tensorflow.Event"].decode

    def add(record: bytes) -> None:
        run, event = runs[names[source.current]], decode(record)
        event.DiscardUnknownFields()
        size = event.ByteSize()
        if has_unknown_fields := size != len(record) and size != decode(record).ByteSize():
            event = decode(record)
        if run.restarts.is_one(event):
            run.restart_at(event.step)
        values = event.summary.value
        is_just_values = values and not event.HasField("source_metadata")
        if has_unknown_fields or not (is_just_values or event.HasField("file_version")):
            event.ClearField("wall_time")
            run.events.append(event.SerializeToString())
        for value in values:
            run.add_value(event.step, value)

    for _ in source.map(add):
        pass
    return runs


def purge_note(count: int) -> str:
    return f"Left out {counted(count, 'value')} that a restart took back."


def count_superseded(runs: Iterable[Run]) -> int:
    """TensorFlow 2 logs no restart. TensorBoard takes a step that goes back for one."""
    return sum(series.count_superseded() for run in runs for series in run.tags.values())


def superseded_note(count: int) -> str:
    return f"{counted(count, 'value')} that TensorBoard hides, because the steps go back"


def run_path(name: str | None) -> Path:
    """Where a run is among several. One that is alone needs no name."""
    return Path() if name is None else Path((Name("runs"), Key(name)))


def session_plan() -> Plan:
    return bundled("tensorboard")["tensorboard.hparams.HParamsPluginData"].plan


def starts_of(*sides: Mapping[str, Run]) -> dict[str, Catalog | Field]:
    """What a path into any of these runs may name, as in `runs["a"].tags["loss"][40]`."""
    runs = [run for side in sides for run in side.values()]
    parts: dict[str, Catalog | Field] = {
        "hparams": catalog_of(run.settings for run in runs),
        "tags": catalog_of([*run.tags, *run.sessions] for run in runs)._replace(numbered=True),
        "events": schema()["tensorflow.Event"].plan.holder(),
    }
    if any(len(side) > 1 for side in sides):
        return {"runs": catalog_of(sides)._replace(parts=parts)}
    return parts


def kind_of(value: Any) -> str:
    """The name of the TensorBoard plug-in that shows a value, or else of the field that has it."""
    field = value.WhichOneof("value")
    return str(value.metadata.plugin_data.plugin_name or _KINDS.get(field, field))


def other_content(event: Any) -> str | None:
    """The field that an Event has set, unless it is a summary or a file's header."""
    what: str | None = event.WhichOneof("what")
    return None if what in ("summary", "file_version") else what


def number_in(value: Any, kind: str) -> float | None:
    """The scalar that a value is, if it is one and a double holds it exactly.

    `kind` is that of its tag's first value: a writer need not repeat a tag's metadata.
    """
    field = value.WhichOneof("value")
    if field == "simple_value":
        return float(value.simple_value)
    if kind != SCALARS:
        kind = value.metadata.plugin_data.plugin_name or kind
    if field != "tensor" or kind not in (SCALARS, "tensor"):
        return None
    tensor = value.tensor
    if tensor.dtype == _DT_FLOAT and not tensor.tensor_shape.dim:
        if len(content := tensor.tensor_content) == _FLOAT.size:
            return float(_FLOAT.unpack(content)[0])
        if not content and len(tensor.float_val) == 1:
            return float(tensor.float_val[0])
    array = array_in(value)
    if array is None or array.size != 1 or (array.ndim and kind != SCALARS):
        return None
    number = array.item()
    is_exact = isinstance(number, float) or (isinstance(number, int) and float(number) == number)
    return float(number) if is_exact else None


def array_in(value: Any) -> Any:
    """A value's tensor as an array. None if it has none that can be read."""
    if value.HasField("tensor") and not len(UnknownFieldSet(value.tensor)):
        from descodec.families.tensorflow.tensors import to_numpy  # It needs NumPy.

        with suppress(DecodeError, LimitError):
            return to_numpy(value.tensor)
    return None
