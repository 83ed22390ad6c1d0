"""What a person wants to know first about a model."""

from collections import Counter
from collections.abc import Mapping

from descodec.display.summary import Block, Row, Shown, Summary, fact, name_list, table
from descodec.families.onnx.model import Held, Model, domain_of, op_name
from descodec.families.onnx.recognition import MODEL
from descodec.families.onnx.signatures import signature_of
from descodec.families.summaries import op_counts, shape_cell, tensor_table
from descodec.tensors.tensor import Port, Tensor

_FEW = 100  # Elements.


def summarize(model: Model) -> Summary:
    proto, signature = model.proto, signature_of(model)
    yield fact("type", MODEL, f"ONNX model, IR version {proto.ir_version}")
    if producer := f"{proto.producer_name} {proto.producer_version}".strip():
        yield fact("producer", producer, f"Written by {producer}")
    opsets = {domain_of(each) or "ai.onnx": each.version for each in proto.opset_import}
    listed = ", ".join(f"{domain} {version}" for domain, version in opsets.items())
    yield fact("opsets", opsets, f"Opsets: {listed or 'none'}")
    yield name_list("metadata", "Metadata", [str(entry.key) for entry in proto.metadata_props])
    yield name_list("external_data", "External data", model.external_files)
    yield _ports("Inputs", signature.inputs)
    yield _ports("Outputs", signature.outputs)
    yield _ops(model)
    if model.weights:
        yield tensor_table("Weights", _largest_first(model.weights), 8)
    if constants := _largest_first([held for held in model.tensors if held.slot]):
        limit = 8 if constants[0].size >= _FEW else 0  # Small ones are axes, sizes and the like.
        yield tensor_table("Constants", constants, limit, "constants")


def _largest_first(tensors: list[Held]) -> list[Tensor]:
    return sorted([held.tensor for held in tensors], key=lambda tensor: -(tensor.nbytes or 0))


def _ports(title: str, ports: Mapping[str, Port]) -> Block:
    rows: list[Row] = [
        {
            "name": name,
            "dtype": port.dtype,
            "shape": shape_cell(port.shape),
            "optional": Shown(port.optional, "optional" if port.optional else ""),
        }
        for name, port in ports.items()
    ]
    return table(title.lower(), f"{title}: {len(rows):,}", rows, 6)


def _ops(model: Model) -> Block:
    ops = Counter([op_name(node) for body in model.bodies for node in body.nodes])
    kinds = {"subgraph": len(model.bodies) - len(model.roots), "function": len(model.functions)}
    return op_counts(ops, len(model.graph.nodes), kinds, 4)
