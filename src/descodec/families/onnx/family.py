"""ONNX as a family: how to tell its files, and which part of this package answers each question."""

import os
from collections.abc import Iterable
from glob import escape, glob
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from descodec.display.remarks import caveat
from descodec.display.text import printable
from descodec.display.words import listing
from descodec.errors import UsageError
from descodec.families.family import (
    GRAPHS_DIFFER,
    VARINT,
    Contents,
    Family,
    Found,
    Opened,
    Usual,
    message_of,
    name_unread_files,
)
from descodec.families.onnx import MODEL, TENSOR
from descodec.reflect import runtime
from descodec.reflect.plan import Plan

if TYPE_CHECKING:
    from descodec.diffing.changes import Change
    from descodec.diffing.diff import Diff
    from descodec.diffing.rules import DiffOptions, Rules
    from descodec.families.graph import GraphPair
    from descodec.tensors.tensor import Tensor


def _has_graph(model: Any) -> bool:
    graph = model.graph
    if graph.node:
        return bool(graph.node[0].op_type and any(graph.node[0].output))
    return any(output.name and output.type.WhichOneof("value") for output in graph.output)


def _is_model_file(path: str) -> bool:
    if not path.endswith(".onnx"):
        return False
    from descodec.families.onnx.storage import is_model_file

    return is_model_file(path)


def _is_tensor(tensor: Any) -> bool:
    """Values that exactly fill the shape."""
    from descodec.families.onnx.tensors import readable

    return bool(readable(tensor) and tensor.raw_data and (tensor.dims or tensor.name))


class Onnx(Family):
    name = "onnx"
    packages = ("onnx",)
    usual = (
        Usual(
            MODEL,
            r".*\.onnx",
            "ir_version",
            rb"\x08[\x01-\x3f]",
            (1, 7),
            _has_graph,
            is_file=_is_model_file,
        ),
        Usual(
            TENSOR,
            r"(in|out)put_\d+\.pb",
            "dims (dims )*data_type",
            rb"(\x08" + VARINT + rb"){0,32}\x10[\x01-\x1c]",
            (2, 9),  # Without raw data a tensor is a few numbers and a list, as much else is.
            _is_tensor,
        ),
    )

    def locate(self, path: str) -> Found | None:
        """A folder stands for its one model."""
        models = sorted(glob(f"{escape(path)}/*.onnx")) if os.path.isdir(path) else []
        if len(models) > 1:
            names = [printable(model) for model in models]
            raise UsageError(listing("say which to open", names, 10), file=path)
        return Found(models[0], folder=path) if models else None

    def contents(self, source: Opened) -> Contents:
        if _is_model(source):
            from descodec.families.onnx.contents import ModelContents

            return ModelContents(source)
        from descodec.families.onnx.loose_tensors import OtherContents

        return OtherContents(source)

    def short_form(self, plan: Plan, data: bytes) -> "Tensor | None":
        if plan.name != TENSOR:
            return None
        from descodec.families.onnx.tensors import readable

        stored = readable(runtime.parse(plan, data))
        return stored.tensor(stored.proto.name) if stored else None

    @property
    def rules(self) -> "Rules":
        from descodec.families.onnx.rules import RULES

        return RULES

    def diff(self, a: Opened, b: Opened, options: "DiffOptions", exact: bool) -> "Diff":
        from descodec.families.onnx.comparing.comparison import diff_exactly, diff_models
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
        name_unread_files(a.found, old.external_files)
        name_unread_files(b.found, new.external_files)
        if exact:
            return diff_exactly(plan, (old, new), (message_of(a), message_of(b)), options)
        return diff_models(plan, old, new, options)

    def undeclared_breaks(self, a: Opened, b: Opened) -> "Iterable[Change]":
        from descodec.families.onnx.comparing.comparison import differ_in_structure
        from descodec.families.onnx.model import open_model

        if not differ_in_structure(a.codec.plan, open_model(a), open_model(b), self.rules):
            return
        breaks = []
        if find_spec("onnx"):
            from descodec.families.onnx.trial_calls import trial_breaks

            breaks = trial_breaks(open_model(a), open_model(b))
        if not breaks:
            caveat(GRAPHS_DIFFER)
        yield from breaks

    def diff_messages(
        self, plan: Plan, a: bytes, b: bytes, options: "DiffOptions", exact: bool
    ) -> "Diff":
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
