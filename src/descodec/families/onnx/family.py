"""ONNX as a family: which part of this package answers each question."""

from typing import TYPE_CHECKING

from descodec.diffing.diff import Diff
from descodec.diffing.rules import DiffOptions, Rules
from descodec.families.family import Contents, Family, Found, Opened, message_of
from descodec.families.onnx import recognition
from descodec.families.onnx.recognition import MODEL, TENSOR
from descodec.reflect.plan import Plan

if TYPE_CHECKING:
    from descodec.families.graph import GraphPair
    from descodec.tensors.tensor import Tensor


class Onnx(Family):
    name = "onnx"
    packages = ("onnx",)
    usual = recognition.USUAL

    def locate(self, path: str) -> Found | None:
        return recognition.locate(path)

    def contents(self, source: Opened) -> Contents:
        from descodec.families.onnx.contents import ModelContents, OtherContents

        return ModelContents(source) if _is_model(source) else OtherContents(source)

    def short_form(self, plan: Plan, data: bytes) -> "Tensor | None":
        if plan.name != TENSOR:
            return None
        from descodec.families.onnx.loose_tensors import as_tensor

        return as_tensor(plan, data)

    @property
    def rules(self) -> Rules:
        from descodec.families.onnx.rules import RULES

        return RULES

    def diff(self, a: Opened, b: Opened, options: DiffOptions, exact: bool) -> Diff:
        from descodec.families.onnx.comparing.comparison import (
            diff_exactly,
            diff_models,
            unread_files,
        )
        from descodec.families.onnx.model import open_model

        plan = a.codec.plan
        if a.is_stream or b.is_stream:
            from descodec.diffing.streams import diff_streams
            from descodec.families.onnx.loose_tensors import self_contained_records

            options.bind(self.root(plan, stream=True))
            return diff_streams(plan, self_contained_records(a), self_contained_records(b), options)
        if plan.name != MODEL:
            return super().diff(a, b, options, exact)
        old, new = open_model(a), open_model(b)
        notes = unread_files((a.found, old), (b.found, new))
        if exact:
            changes = diff_exactly(plan, (old, new), (message_of(a), message_of(b)), options)
        else:
            changes = diff_models(plan, old, new, options)
        changes.notes += notes
        return changes

    def diff_messages(
        self, plan: Plan, a: bytes, b: bytes, options: DiffOptions, exact: bool
    ) -> Diff:
        from descodec.families.onnx.comparing.comparison import diff_exactly, diff_models
        from descodec.families.onnx.loose_tensors import self_contained
        from descodec.families.onnx.model import model_from

        if plan.name != MODEL:
            a, b = self_contained(plan, a), self_contained(plan, b)
            return super().diff_messages(plan, a, b, options, exact)
        old, new = model_from(a, None, "A"), model_from(b, None, "B")
        if exact:
            return diff_exactly(plan, (old, new), (a, b), options)
        return diff_models(plan, old, new, options)

    def graphs(self, a: Opened, b: Opened, exact: bool) -> "list[GraphPair]":
        from descodec.families.onnx.comparing.drawing import graph_pairs
        from descodec.families.onnx.model import open_model

        # An exact diff goes by the places of nodes, which say nothing about a graph.
        return graph_pairs(open_model(a), open_model(b)) if _is_model(a) and not exact else []


def _is_model(source: Opened) -> bool:
    return not source.is_stream and source.codec.name == MODEL
