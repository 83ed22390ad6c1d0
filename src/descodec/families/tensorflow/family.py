"""TensorFlow as a family: which part of this package answers each question."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from descodec.display.remarks import caveat
from descodec.display.text import printable
from descodec.families.family import FILE, Contents, Family, Found, Opened
from descodec.families.tensorflow import recognition
from descodec.families.tensorflow.recognition import CHECKPOINT, SAVED_MODEL, is_model_file
from descodec.reflect import runtime
from descodec.reflect.plan import Plan

if TYPE_CHECKING:
    from descodec.diffing.changes import Change
    from descodec.diffing.diff import Diff
    from descodec.diffing.rules import DiffOptions, Rules
    from descodec.families.graph import GraphPair
    from descodec.tensors.tensor import Tensor

_WITH_GRAPHS = [
    f"tensorflow.{name}" for name in ("GraphDef", "MetaGraphDef", "SavedModel", "RunMetadata")
]


class TensorFlow(Family):
    name = "tensorflow"
    packages = ("tensorflow",)
    usual = recognition.USUAL

    def locate(self, path: str) -> Found | None:
        return recognition.locate(path)

    def shards_in(self, folder: str) -> list[str]:
        from descodec.families.tensorflow.runs.folders import event_files

        return event_files(folder)

    def type_of_records(self, records: Sequence[bytes]) -> str | None:
        return recognition.type_of_records(records)

    def contents(self, source: Opened) -> Contents:
        if _are_events(source):
            from descodec.families.tensorflow.runs.contents import Events

            return Events(source)
        if source.is_stream:
            from descodec.families.tensorflow.example_summary import StreamContents

            return StreamContents(source)
        from descodec.families.tensorflow.contents import ModelContents

        return ModelContents(source)

    def short_form(self, plan: Plan, data: bytes) -> "Tensor | str | None":
        if plan.name == "tensorflow.TensorProto":
            from descodec.families.tensorflow.tensors import as_tensor

            return as_tensor(data)
        if plan.name == "tensorflow.TensorShapeProto":
            from descodec.families.tensorflow.dtypes import sizes_of
            from descodec.tensors.dtypes import spell_shape

            shape = runtime.parse(plan, data)
            return None if any(dim.name for dim in shape.dim) else spell_shape(sizes_of(shape))
        return None

    @property
    def rules(self) -> "Rules":
        from descodec.families.tensorflow.rules import RULES

        return RULES

    def diff(self, a: Opened, b: Opened, options: "DiffOptions", exact: bool) -> "Diff":
        if not exact and _are_events(a) and _are_events(b):
            from descodec.families.tensorflow.runs import comparing

            if not comparing.speaks_of_records(options):
                return comparing.diff_runs(a, b, options)
            changes = super().diff(a, b, options, exact)
            changes.notes.append("A rule speaks of records, so they were compared, and not tags.")
            return changes
        old, new = a.found, b.found
        kinds = {old.kind, new.kind}
        if FILE in kinds and CHECKPOINT not in kinds:
            changes = super().diff(a, b, options, exact)
            if is_model_file(old.path) or is_model_file(new.path):
                caveat("variables and assets are compared only between two folders")
            return changes
        from descodec.families.tensorflow.comparing import comparison

        if kinds == {SAVED_MODEL}:
            return comparison.diff_saved_models(old.path, new.path, options, exact)
        changes = comparison.diff_checkpoints(old.path, new.path, options, exact)
        if old.kind != new.kind:
            caveat("only the SavedModel's variables were compared")
        for found in (old, new):
            recognition.name_files_beside_checkpoint(found)
            if found.folder and recognition.has_other_checkpoints(found.path):
                changes.notes.append(f"Compared {printable(found.path)}, the latest.")
        return changes

    def undeclared_breaks(self, a: Opened, b: Opened) -> "Iterable[Change]":
        from descodec.diffing.rules import DiffOptions
        from descodec.families.tensorflow.undeclared import undeclared_breaks

        def graphs_differ() -> bool:
            options = DiffOptions(rules=self.rules)
            return bool(self.diff_messages(a.codec.plan, a.data(), b.data(), options, False))

        return undeclared_breaks(a, b, graphs_differ)

    def diff_messages(
        self, plan: Plan, a: bytes, b: bytes, options: "DiffOptions", exact: bool
    ) -> "Diff":
        if exact or plan.name not in _WITH_GRAPHS:
            return super().diff_messages(plan, a, b, options, exact)
        from descodec.families.tensorflow.comparing.graph_diff import diff_graphs

        return diff_graphs(plan, a, b, options)

    def graphs(self, a: Opened, b: Opened, exact: bool) -> "list[GraphPair]":
        if not (_holds_graphs(a) and _holds_graphs(b)):
            return []
        from descodec.families.tensorflow.comparing.drawing import graph_pairs

        return graph_pairs(a, b, exact)


def _are_events(source: Opened) -> bool:
    return source.is_stream and source.codec.name == "tensorflow.Event"


def _holds_graphs(source: Opened) -> bool:
    return source.found.has_messages and not source.is_stream and source.codec.name in _WITH_GRAPHS
