"""Taking out of two messages what saving them left to chance: B is given the names of A."""

from collections import Counter
from functools import cached_property
from typing import Any

from descodec.diffing.changes import Change
from descodec.diffing.pairing.traits import pair_by
from descodec.errors import LimitError
from descodec.families.renaming import rename_at
from descodec.families.tensorflow.comparing.bodies import Body, pair_nodes
from descodec.families.tensorflow.comparing.functions import (
    FunctionPairing,
    paired_calls,
    rename_functions,
)
from descodec.families.tensorflow.comparing.generated import Renaming, stem
from descodec.families.tensorflow.comparing.objects import IndexEntries, ObjectPairing
from descodec.families.tensorflow.comparing.savers import adopt_saver
from descodec.families.tensorflow.comparing.spellings import adopt_spellings
from descodec.families.tensorflow.comparing.wiring import Wiring
from descodec.families.tensorflow.graphs import Graph, function_path, graphs_in, tensor_names
from descodec.path import Name, Path, keyed
from descodec.tensors.comparing import renaming_change

# Where a meta graph names the graph's own nodes, besides its TensorInfos.
_IN_META_GRAPH = (
    *("saver_def.filename_tensor_name", "saver_def.save_tensor_name", "saver_def.restore_op_name"),
    *("collection_def.node_list.value", "object_graph_def.nodes.constant.operation"),
)


def align(a: Any, b: Any, weights: IndexEntries, record: bool = False) -> list["GraphPairing"]:
    """Rewrites two parsed messages of one type. `weights` help to pair their variables.

    A caller feeds and fetches the nodes of a graph by name, so those names count. They do not in
    a function, in a model that has an object graph, or in a graph that is only a `record` of a run.
    """
    record = record or a.DESCRIPTOR.name == "RunMetadata"
    pairs = pair_by(graphs_in(a), graphs_in(b), lambda graph: graph.path)
    return [GraphPairing(old, new, weights, record) for old, new in pairs]


class GraphPairing:
    """Aligns one graph."""

    def __init__(self, a: Graph, b: Graph, weights: IndexEntries, record: bool) -> None:
        self.sides = a, b
        self.renames: list[Change] = []  # Of what an author named.
        self.generated: Counter[str] = Counter()  # How many names of each kind were replaced.
        self.objects = objects = _object_pairing(a, b, weights)
        old, new = Body(a.proto.node), Body(b.proto.node)
        nodes = Renaming()
        if objects:
            nodes = pair_nodes(old, new, objects.variable_names())  # Their nodes have those too.
            objects.pair_the_rest(lambda each: each.path or None)  # A renamed layer has functions.
        elif record and not a.meta and set(old.names) != set(new.names):
            nodes = pair_nodes(old, new)
        if a.proto.library.function and b.proto.library.function:
            functions = FunctionPairing(a.proto, b.proto, paired_calls(old, new, nodes), objects)
            self._rename_library(b, new, functions)
        self._rename_nodes(b.path / Name("node"), new, nodes)
        if objects:
            _rename_in_meta_graph(b.meta, nodes)
            objects.adopt()
        self.generated["resource"] += adopt_spellings(a, b, is_object_based=bool(objects))
        self._has_keys_of_a = bool(objects and adopt_saver(a.meta, b.meta, objects, weights))

    @cached_property
    def wirings(self) -> tuple[Wiring, Wiring] | None:
        """Those of two models of TensorFlow 2."""
        if self.objects is None:
            return None
        (a, b), names = self.sides, self.objects.names_by_id()
        ours, theirs = self.objects.names_by_path()
        try:
            return Wiring(a, names, ours), Wiring(b, names, ours if self._has_keys_of_a else theirs)
        except (LimitError, RecursionError):
            return None

    def _rename_library(self, graph: Graph, top: Body, functions: FunctionPairing) -> None:
        for saved in graph.meta.object_graph_def.nodes if graph.meta else ():
            if nodes := functions.nodes.get(saved.captured_tensor.concrete_function):
                rename_at(saved.captured_tensor, nodes.in_reference, "name")
        callers = [node for body in [top, *functions.new.values()] for node in body.callers]
        ops = {node.op for node in callers}
        for new, old in functions.names.items():
            body, path = functions.new[new], graph.path / function_path(old)
            if new not in ops:  # Only a call that is written as an op uses the names of results.
                body.adopt_results(functions.old[old])
            self._rename_nodes(path / Name("node_def"), body, functions.nodes[new])
            self._note("function", path / Name("signature"), old, new)
        rename_functions(graph, callers, functions.names)

    def _rename_nodes(self, path: Path, body: Body, renaming: Renaming) -> None:
        arguments = {each.name for each in body.arguments}  # Each is named after its first use.
        for old, new in renaming.changed():
            if new not in arguments:
                self._note("node", path / keyed(name=old), old, new)
        body.rename(renaming)

    def _note(self, kind: str, path: Path, old: str, new: str) -> None:
        if stem(old) != stem(new):
            self.renames.append(renaming_change(path, old, new))
        elif old != new:
            self.generated[kind] += 1


def _object_pairing(a: Graph, b: Graph, weights: IndexEntries) -> ObjectPairing | None:
    if not (a.has_objects and b.has_objects):
        return None
    stored_at = Path(a.path.steps[:-1]) / Name("object_graph_def")
    return ObjectPairing(a.meta.object_graph_def, b.meta.object_graph_def, weights, stored_at)


def _rename_in_meta_graph(meta: Any, nodes: Renaming) -> None:
    infos = [asset.tensor_info for asset in meta.asset_file_def]
    for signature in meta.signature_def.values():
        infos += [*signature.inputs.values(), *signature.outputs.values()]
    for info in infos:
        for holder, field in tensor_names(info):
            rename_at(holder, nodes.in_reference, field)
    rename_at(meta, nodes.in_reference, *_IN_META_GRAPH)
