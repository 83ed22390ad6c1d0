"""What an ONNX model holds, and what a person wants to know first about it."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from descodec.display.summary import Block, Shown, Summary, fact, name_list, table
from descodec.errors import Problem
from descodec.families.family import Contents, name_unread_files
from descodec.families.onnx import MODEL
from descodec.families.onnx.dtypes import element_of
from descodec.families.onnx.model import (
    GraphTensor,
    Model,
    domain_of,
    model_from,
    op_name,
    open_model,
)
from descodec.families.onnx.storage import Storage
from descodec.families.parts import ModelParts, tensor_part
from descodec.families.summaries import op_counts, tensor_table, typed_row
from descodec.files.writing import protect
from descodec.path import Name, Path, Step, keyed
from descodec.tensors.tensor import Port, Signature, Tensor, Tensors

_FEW = 100  # Elements, as in a constant that gives axes or sizes.


class ModelContents(Contents):
    weights_are_variables = False

    @cached_property
    def _model(self) -> Model:
        model = open_model(self.source)
        if path := self.source.local_path:
            protect(*[os.path.join(os.path.dirname(path), file) for file in model.external_files])
        return model

    def tensors(self) -> Tensors:
        return Tensors(self.source.name, [held.tensor for held in self._model.weights])

    def constants(self) -> Iterator[tuple[Path, Tensor]]:
        for body in self._model.bodies:
            for held in body.tensors:
                if held.slot:
                    yield body.slot_path(held.slot), held.tensor

    def parts(self, first: Step) -> ModelParts:
        tensors = [held.tensor for held in self._model.tensors]
        return {"tensors": tensor_part(Tensors(self.source.name, tensors))}

    def signatures(self) -> list[Signature]:
        """An input that has an initializer may be left out. Before IR 4, it could not be given."""
        proto = self._model.proto
        defaults = set(self._model.graph.initializers)
        inputs = {
            str(each.name): _port(each.type, each.name in defaults)
            for each in proto.graph.input
            if each.name not in defaults or proto.ir_version >= 4
        }
        outputs = {str(each.name): _port(each.type, False) for each in proto.graph.output}
        return [Signature("graph", inputs, outputs, gives_list=True)]

    def side_files(self, message: bytes) -> dict[str, str | None]:
        if b"location" not in message:  # The key under which a tensor names its file.
            return {}
        storage, files = Storage(self.source.local_path), {}
        for location in model_from(message, None, self.source.name).external_files:
            files[location] = storage.find(location)
        return files

    def float_attributes(self) -> Iterator[tuple[Path, Sequence[float]]]:
        for body in self._model.bodies:
            for index, node in enumerate(body.nodes):
                for each in node.attribute if node.op_type != "Constant" else ():
                    floats = [each.f] if each.HasField("f") else each.floats
                    if floats and each.name != "replaced_value_float":  # An Imputer looks for NaN.
                        yield (
                            body.node_path(index) / Name("attribute") / keyed(name=each.name),
                            floats,
                        )

    def problems(self, structure_only: bool) -> list[Problem]:
        from descodec.families.onnx.validation import model_problems

        name_unread_files(self.source.found, self._model.external_files)
        if structure_only:
            return list(model_problems(self._model))
        from descodec.families.onnx.inference import inference_problems  # It needs onnx.

        problems = list(model_problems(self._model))
        return problems or list(inference_problems(open_model(self.source)))

    def summary(self, everything: bool) -> Summary:
        model, proto, (signature,) = self._model, self._model.proto, self.signatures()
        yield fact("type", MODEL, f"ONNX model, IR version {proto.ir_version}")
        if producer := f"{proto.producer_name} {proto.producer_version}".strip():
            yield fact("producer", producer, f"Written by {producer}")
        opsets = {domain_of(each) or "ai.onnx": each.version for each in proto.opset_import}
        listed = ", ".join(f"{domain} {version}" for domain, version in opsets.items())
        yield fact("opsets", opsets, f"Opsets: {listed or 'none'}")
        yield name_list("metadata", "Metadata", [str(entry.key) for entry in proto.metadata_props])
        yield name_list("external_data", "External data", model.external_files)
        yield _port_table("Inputs", signature.inputs)
        yield _port_table("Outputs", signature.outputs)
        ops = Counter([op_name(node) for body in model.bodies for node in body.nodes])
        inner = {"subgraph": len(model.bodies) - len(model.roots), "function": len(model.functions)}
        yield op_counts(ops, len(model.graph.nodes), inner, 4)
        if model.weights:
            yield tensor_table("Weights", _largest_first(model.weights), 8)
        if constants := _largest_first([held for held in model.tensors if held.slot]):
            limit = 0 if constants[0].size < _FEW else 8
            yield tensor_table("Constants", constants, limit, "constants")


def _largest_first(tensors: list[GraphTensor]) -> list[Tensor]:
    return sorted([held.tensor for held in tensors], key=lambda tensor: -(tensor.nbytes or 0))


def _port_table(title: str, ports: Mapping[str, Port]) -> Block:
    marks = {True: Shown(True, "optional"), False: Shown(False, "")}
    rows = [
        {**typed_row(name, port.dtype, port.shape), "optional": marks[port.optional]}
        for name, port in ports.items()
    ]
    return table(title.lower(), f"{title}: {len(rows):,}", rows, 6)


def _port(declared: Any, has_default: bool) -> Port:
    dtype, shape = _described(declared)
    return Port(dtype, shape, optional=has_default or declared.HasField("optional_type"))


def _described(declared: Any) -> tuple[str, tuple[int | str, ...] | None]:
    """A type's name, and the shape of the tensors that it is or holds."""
    kind = declared.WhichOneof("value")
    if kind is None:
        return "unknown", None
    inner = getattr(declared, kind)
    if kind == "opaque_type":
        return f"opaque<{inner.domain}.{inner.name}>", None
    if kind == "map_type":
        name, shape = _described(inner.value_type)
        # Converters leave out the shape of a map's values, which are scalars.
        return f"map<{element_of(inner.key_type).dtype.name}, {name}>", shape or ()
    if kind in ("sequence_type", "optional_type"):
        name, shape = _described(inner.elem_type)
        return f"{kind.removesuffix('_type')}<{name}>", shape
    name = element_of(inner.elem_type).dtype.name
    shape = tuple(map(_size, inner.shape.dim)) if inner.HasField("shape") else None
    return name if kind == "tensor_type" else f"sparse<{name}>", shape


def _size(dim: Any) -> int | str:
    return int(dim.dim_value) if dim.HasField("dim_value") else str(dim.dim_param) or -1
