"""What a person wants to know first about a model, a graph, a checkpoint or a profiled run."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any

from descodec.display.summary import (
    BLANK_LINE,
    Block,
    Row,
    Shown,
    Summary,
    count_list,
    fact,
    group,
    name_list,
    table,
)
from descodec.display.words import counted
from descodec.families.family import Opened
from descodec.families.summaries import op_counts, shape_cell, size_cell, tensor_table, typed_row
from descodec.families.tensorflow.bundled import parse
from descodec.families.tensorflow.calling import unfed_placeholders
from descodec.families.tensorflow.dtypes import dtype_name, sizes_of
from descodec.families.tensorflow.graphs import all_nodes, constants_of, declared_assets, source_of
from descodec.tensors.dtypes import MAX_RANK, spell_shape
from descodec.tensors.tensor import Port, Signature, Tensor, Tensors

_INPUT_OPS = {"Placeholder", "PlaceholderV2", "PlaceholderWithDefault"}
# Ops that nothing needs to consume, though they are no result.
_SINK_OPS = ("Const", "NoOp", "Assign", "Save", "Restore", "Merge", "Var", "IsVar", "ReadVariable")
_SIGNATURE_LINES = 11  # After so many, the other signatures are only named.
_PORTS = 6


def summarize(source: Opened, tensors: Tensors | None, everything: bool) -> Summary | None:
    stored = sorted(tensors.tensors.values(), key=_is_training_state) if tensors else []
    if not source.found.has_messages:
        title = fact("type", "checkpoint", f"Checkpoint {source.found.path}")
        return [title, tensor_table("Tensors", stored, 32)]
    match source.codec.name.removeprefix("tensorflow."):
        case "SavedModel" as name:
            return _saved_model(parse(name, source.data()), stored, everything)
        case "MetaGraphDef" as name:
            return _lone_meta_graph(parse(name, source.data()), everything)
        case "GraphDef" as name:
            return _graph(parse(name, source.data()))
        case "RunMetadata" as name:
            return _run_metadata(parse(name, source.data()))
    return None


def _is_training_state(tensor: Tensor) -> bool:
    return "optimizer/" in tensor.key or tensor.key.startswith("keras_api/metrics/")


def _saved_model(model: Any, tensors: list[Tensor], everything: bool) -> Summary:
    metas = model.meta_graphs
    count = "" if len(metas) == 1 else f", {counted(len(metas), 'meta graph')}"
    gap = [BLANK_LINE] if count else []
    yield fact("type", "tensorflow.SavedModel", f"SavedModel{count}")
    yield group("meta_graphs", [[*gap, *_meta_graph(meta, everything)] for meta in metas])
    if variables := [tensor for tensor in tensors if tensor.holds is None]:
        yield tensor_table("Variables", variables, 8)


def _lone_meta_graph(meta: Any, everything: bool) -> Summary:
    yield fact("type", "tensorflow.MetaGraphDef", "MetaGraphDef")
    yield from _meta_graph(meta, everything)
    if not meta.signature_def:
        yield from _ends(meta.graph_def, 5)
    sizes = {
        name: len(getattr(held, kind).value) if (kind := held.WhichOneof("kind")) else 0
        for name, held in sorted(meta.collection_def.items())
    }
    if sizes:
        yield count_list("collections", f"Collections: {len(sizes):,}", sizes, 5)


def _meta_graph(meta: Any, everything: bool) -> Summary:
    if version := meta.meta_info_def.tensorflow_version:
        yield fact("tensorflow_version", version, f"Written by TensorFlow {version}")
    yield name_list("tags", "Tags", list(meta.meta_info_def.tags))
    yield name_list("assets", "Assets", declared_assets(meta))
    yield from _signatures(signatures_in([meta]), everything)
    yield _ops(meta.graph_def, 3)


def _signatures(signatures: Sequence[Signature], everything: bool) -> Summary:
    shown, height = [], 0
    for signature in signatures:
        if everything or height <= _SIGNATURE_LINES:
            shown.append(_signature_blocks(signature))
            height += 2 + min(len(signature.inputs), _PORTS) + min(len(signature.outputs), _PORTS)
    yield group("signatures", shown)
    if others := [each.name for each in signatures[len(shown) :]]:
        yield from [BLANK_LINE, name_list("other_signatures", "Other signatures", others, 2)]


def _signature_blocks(signature: Signature) -> Summary:
    method = f" ({signature.method})" if signature.method else ""
    yield from [BLANK_LINE, fact("name", signature.name, f"Signature {signature.name}{method}")]
    inputs, outputs = (
        [
            {"side": side, **typed_row(name, port.dtype, port.shape), "tensor": port.tensor}
            for name, port in ports.items()
        ]
        for side, ports in [("in", signature.inputs), ("out", signature.outputs)]
    )
    both = table("ports", "", inputs + outputs, 8)
    if len(inputs) + len(outputs) > 8:  # Then people see a few of each side.
        both = both._replace(lines=lambda layout: [])
        yield from (table("", "", rows, _PORTS - 1) for rows in (inputs, outputs))
    yield both


def _graph(graph: Any) -> Summary:
    version = f", producer version {graph.versions.producer}" if graph.versions.producer else ""
    yield fact("type", "tensorflow.GraphDef", f"GraphDef{version}")
    yield from _ends(graph, 8)
    yield _ops(graph, 8)
    if shapes := [tensor.tensor_shape.dim[:MAX_RANK] for _, tensor in constants_of(graph.node)]:
        elements = sum(prod(max(0, dim.size) for dim in shape) for shape in shapes)
        text = f"Constants: {len(shapes):,} ({counted(elements, 'element')})"
        yield BLANK_LINE
        yield fact("constants", {"count": len(shapes), "elements": elements}, text)


def _ends(graph: Any, limit: int) -> Summary:
    """Lists the placeholders, and the nodes that compute something which no other node takes."""
    taken = {source_of(name) for node in graph.node for name in node.input}
    inputs = [node for node in graph.node if node.op in _INPUT_OPS]
    inputs.sort(key=lambda node: node.op == "PlaceholderWithDefault")
    outputs = [node for node in graph.node if node.name not in taken and node.op not in _INPUT_OPS]
    outputs = [node for node in outputs if not node.op.startswith(_SINK_OPS)] or outputs
    for title, nodes in [("Inputs", inputs), ("Outputs", outputs)]:
        yield table(title.lower(), f"{title}: {len(nodes):,}", list(map(_end, nodes)), limit)


def _end(node: Any) -> Row:
    """A node, with the dtype and shape that it declares, where it does."""
    attr = node.attr
    dtypes = [attr[name].type for name in ("dtype", "DstT", "output_type") if name in attr]
    if node.op == "Identity" and "T" in attr:  # For other ops, T may be the input's type only.
        dtypes.append(attr["T"].type)
    shapes = [attr["shape"].shape] if "shape" in attr else []
    shapes += attr["_output_shapes"].list.shape if "_output_shapes" in attr else []
    return {
        "name": node.name,
        "op": node.op,
        "dtype": dtype_name(dtypes[0]) if dtypes else Shown(None, ""),
        "shape": shape_cell(sizes_of(shapes[0])) if shapes else Shown(None, ""),
    }


def _ops(graph: Any, lines: int) -> Block:
    ops = Counter(node.op for node in all_nodes(graph))
    return op_counts(ops, len(graph.node), {"function": len(graph.library.function)}, lines)


def _run_metadata(run: Any) -> Summary:
    devices = run.step_stats.dev_stats
    nodes = [node for device in devices for node in device.node_stats]
    counts = f"{counted(len(nodes), 'node run')}, "
    counts += counted(len(run.partition_graphs), "partition graph")
    yield fact("type", "tensorflow.RunMetadata", f"RunMetadata, {counts}")
    yield name_list("devices", "Devices", [device.device for device in devices], 2)
    allocated, totals, times = Counter[tuple[str, str]](), Counter[str](), Counter[str]()
    for name, allocator, size in _allocations(nodes):
        allocated[allocator, name] += size
        totals[allocator] += size
    for node in nodes:
        times[node.node_name] += node.all_end_rel_micros
    rows: list[Row] = [
        {"bytes": size_cell(size), "allocator": allocator, "node": node}
        for (allocator, node), size in (+allocated).most_common()
    ]
    yield _recorded("allocations", "Largest allocations", rows, 12)
    rows = [{"bytes": size_cell(n), "allocator": name} for name, n in (+totals).most_common()]
    yield _recorded("allocators", "Total by allocator", rows, 4)
    rows = [
        {"microseconds": Shown(time, f"{time / 1000:,.3f} ms", is_amount=True), "node": name}
        for name, time in (+times).most_common()
    ]
    yield _recorded("times", "Slowest nodes", rows, 5)


def _recorded(key: str, title: str, rows: list[Row], limit: int) -> Block:
    return table(key, title if rows else f"{title}: none recorded", rows, limit)


def _allocations(nodes: Sequence[Any]) -> Iterator[tuple[str, str, int]]:
    """Yields node, allocator and bytes: as allocators tracked them, or else as outputs tell."""
    if any(used.total_bytes for node in nodes for used in node.memory):
        for node in nodes:
            yield from ((node.node_name, m.allocator_name, m.total_bytes) for m in node.memory)
        return
    seen = set()
    for node in nodes:
        for output in node.output:
            buffer = output.tensor_description.allocation_description
            key = buffer.allocator_name, buffer.allocation_id, buffer.ptr
            if key not in seen or not any(key[1:]):  # A buffer that is passed on counts once.
                size = buffer.allocated_bytes or buffer.requested_bytes
                yield node.node_name, buffer.allocator_name, size
            seen.add(key)


def signatures_in(metas: Sequence[Any]) -> list[Signature]:
    """Where there are several meta graphs, each signature's name starts with its graph's tags."""
    found = []
    for meta in metas:
        tags = f"{','.join(sorted(meta.meta_info_def.tags))}: " if len(metas) > 1 else ""
        for name in sorted(meta.signature_def, key=lambda name: (name != "serving_default", name)):
            if not name.startswith("__saved_model_"):
                declared = meta.signature_def[name]
                ports = _ports(declared.inputs, declared.defaults), _ports(declared.outputs, {})
                method = declared.method_name.rpartition("/")[2]
                loaded_by = frozenset(meta.meta_info_def.tags)
                takes_strings = any(port.dtype == "string" for port in ports[0].values())
                signature = Signature(
                    tags + name,
                    *ports,
                    method,
                    tags=loaded_by,
                    parses_examples=takes_strings and _parses(meta),
                    key=name,
                    unfed=unfed_placeholders(meta, declared),
                )
                found.append(signature)
    return found


def _parses(meta: Any) -> bool:
    ops = {node.op for node in all_nodes(meta.graph_def)}
    return any(op.startswith("Parse") and "Example" in op for op in ops)


def _ports(infos: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Port]:
    return {name: _port(infos[name])._replace(optional=name in defaults) for name in sorted(infos)}


def _port(info: Any) -> Port:
    """The dtype of a sparse or composite tensor says how a caller must take it apart."""
    if info.HasField("composite_tensor"):
        return _composite(info.composite_tensor.type_spec, info.composite_tensor.components)
    dtype, shape = dtype_name(info.dtype), sizes_of(info.tensor_shape)
    if info.HasField("coo_sparse"):
        return Port(f"sparse {dtype}", shape, info.coo_sparse.values_tensor_name)
    return Port(dtype, shape, info.name or "(unnamed)")


def _composite(spec: Any, components: Any) -> Port:
    state = spec.type_state.tuple_value.values
    shapes = [each.tensor_shape_value for each in state if each.HasField("tensor_shape_value")]
    kind = spec.type_spec_class_name.removesuffix("Spec") or f"composite {spec.type_spec_class}"
    ports = [_port(each) for each in components]
    parts = [port.dtype if shapes else f"{port.dtype} {spell_shape(port.shape)}" for port in ports]
    shape = sizes_of(shapes[0]) if shapes else None
    return Port(f"{kind}({', '.join(parts)})", shape, ", ".join(port.tensor for port in ports))
