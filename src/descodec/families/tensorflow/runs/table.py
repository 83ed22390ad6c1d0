"""The scalars of runs as rows."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import cache

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from descodec.codec import Codec
from descodec.display.text import printable
from descodec.families.family import Opened, Rows
from descodec.families.tensorflow.bundled import schema
from descodec.families.tensorflow.runs.folders import TOP, run_names
from descodec.families.tensorflow.runs.run import SCALARS, kind_of, number_in, other_content
from descodec.files.records import OnDamage
from descodec.schema import load

_COLUMNS = {
    "run": Field.TYPE_STRING,
    "tag": Field.TYPE_STRING,
    "step": Field.TYPE_INT64,
    "wall_time": Field.TYPE_DOUBLE,
    "value": Field.TYPE_DOUBLE,
}


@cache
def _row_type() -> Codec:
    file = FileDescriptorProto(name="scalar.proto")
    row = file.message_type.add(name="Scalar")
    for number, (name, type) in enumerate(_COLUMNS.items(), 1):
        row.field.add(name=name, number=number, type=type, label=Field.LABEL_OPTIONAL)
    return load(file.SerializeToString())["Scalar"]


def scalar_rows(source: Opened, on_damage: OnDamage | None) -> Rows:
    others: Counter[str] = Counter()

    def left_out() -> str:
        counts = [f"{printable(kind)} ({count:,})" for kind, count in sorted(others.items())]
        return f"left out what is not a scalar: {', '.join(counts)}" if counts else ""

    return Rows(_row_type().plan, _rows(source, on_damage, others), left_out)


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
            else:
                when = {"step": event.step, "wall_time": event.wall_time}
                yield encode({"run": run, "tag": tag, **when, "value": number})
