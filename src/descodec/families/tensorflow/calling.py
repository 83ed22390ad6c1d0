"""What stops a signature from running, though its graph is sound.

A call runs every node that its outputs depend on, back to the tensors that it feeds. TensorFlow 1
lets an author export a signature that leaves out one of those, such as a `keep_prob`, or that reads
a variable which the saver does not restore. Each call then fails.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from descodec.display.text import spell
from descodec.errors import Problem
from descodec.families.tensorflow.graphs import asset_tensors, node_path, source_of, tensor_names
from descodec.path import Key, Name, Path

MAIN_OPS = {"saved_model_main_op", "legacy_init_op"}  # What a loader runs after restoring.
VARIABLE_OPS = ("Variable", "VariableV2", "VarHandleOp")
_PLACEHOLDER_OPS = ("Placeholder", "PlaceholderV2")
TABLE_OPS = ("HashTable", "HashTableV2")  # Those that cannot be read until they are filled.
_TABLE_READERS = ("LookupTableFind", "LookupTableSize")
_INIT_SIGNATURE = "__saved_model_init_op"


def call_problems(meta: Any, path: Path) -> Iterator[Problem]:
    loaders_ops = [meta.saver_def.restore_op_name, *_init_ops(meta)]
    prepared = {node.name for node in nodes_run(meta, loaders_ops, ())}
    fed_by_loader = [meta.saver_def.filename_tensor_name, *asset_tensors(meta)]
    for node in nodes_run(meta, _init_ops(meta), fed_by_loader):
        if node.op in _PLACEHOLDER_OPS:
            cause = f"its init op needs the placeholder {spell(node.name)}, which no loader feeds"
            yield Problem(path, cause)
    # TensorFlow 2 restores variables by its objects, and a graph with no saver is never restored.
    relies_on_saver = meta.HasField("saver_def") and not meta.object_graph_def.nodes
    for key, signature in sorted(meta.signature_def.items()):
        place = path / Name("signature_def") / Key(key)
        if key == _INIT_SIGNATURE and key not in signature.outputs:
            yield Problem(place, f"it needs an output called {spell(key)}, for a loader to run")
        if key.startswith("__saved_model_"):
            continue
        called = sorted(_nodes_called(meta, signature), key=lambda node: node.name)
        starts_iterators = any(node.op == "MakeIterator" for node in called)
        for node in called:
            name = spell(node.name)
            if node.op in _PLACEHOLDER_OPS:
                yield Problem(place, f"it needs the placeholder {name}, which is no input of it")
            elif node.op in VARIABLE_OPS and relies_on_saver and node.name not in prepared:
                cause = "which is neither restored nor initialized"
                yield Problem(place, f"it reads the variable {name}, {cause}")
            elif node.op in TABLE_OPS and node.name not in prepared:
                yield Problem(place, f"it reads the table {name}, which nothing fills")
            elif node.op == "IteratorV2" and node.name not in prepared and not starts_iterators:
                yield Problem(place, f"it reads the iterator {name}, which nothing initializes")


def unfilled_inner_tables(graph: Any, path: Path) -> Iterator[Problem]:
    """Finds each table that functions make for themselves, and only ever look keys up in.

    A signature of TensorFlow 1 that is wrapped and saved again leaves its initializer behind so.
    """
    read: dict[bytes, Path] = {}  # Nodes with one shared name are one table.
    perhaps_filled = {_shared_name(node) for node in graph.node if node.op in TABLE_OPS}
    for function in graph.library.function:
        tables = {
            node.name: _shared_name(node) for node in function.node_def if node.op in TABLE_OPS
        }
        if not tables:
            continue
        passed_on = list(function.ret.values())
        for node in function.node_def:
            values = [each for each in node.input if not each.startswith("^")]
            if not node.op.startswith(_TABLE_READERS):
                passed_on += values
            elif values and (name := source_of(values[0])) in tables:
                read[tables[name]] = path / node_path(function.signature.name, name)
        perhaps_filled |= {tables[name] for name in map(source_of, passed_on) if name in tables}
    for shared_name, place in read.items():
        if shared_name not in perhaps_filled:
            yield Problem(place, "this table is read, and nothing fills it")


def _shared_name(table: Any) -> bytes:
    given = table.attr["shared_name"].s if "shared_name" in table.attr else b""
    return bytes(given or table.name.encode())


def unfed_placeholders(meta: Any, signature: Any) -> list[str]:
    nodes = _nodes_called(meta, signature)
    return sorted(node.name for node in nodes if node.op in _PLACEHOLDER_OPS)


def _init_ops(meta: Any) -> list[str]:
    names: list[str] = []
    for key in meta.collection_def.keys() & MAIN_OPS:
        names += meta.collection_def[key].node_list.value
    if _INIT_SIGNATURE in meta.signature_def:
        names += _tensors_of(meta.signature_def[_INIT_SIGNATURE].outputs)
    return names


def _nodes_called(meta: Any, signature: Any) -> list[Any]:
    fed = [*_tensors_of(signature.inputs), *asset_tensors(meta)]
    return nodes_run(meta, _tensors_of(signature.outputs), fed)


def nodes_run(meta: Any, fetched: Iterable[str], fed: Iterable[str]) -> list[Any]:
    """The nodes that some tensors depend on, short of those whose results are fed."""
    unvisited = {node.name: node for node in meta.graph_def.node}
    for name in fed:
        unvisited.pop(source_of(name), None)
    nodes, waiting = [], list(fetched)
    while waiting:
        if node := unvisited.pop(source_of(waiting.pop()), None):
            nodes.append(node)
            waiting += node.input
    return nodes


def _tensors_of(ports: Any) -> list[str]:
    return [getattr(part, field) for info in ports.values() for part, field in tensor_names(info)]
