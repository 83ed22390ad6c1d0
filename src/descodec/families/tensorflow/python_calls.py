"""The functions that Python calls on a loaded SavedModel, such as Keras's `serve`.

A signature takes and gives tensors by name. These take and give them in lists and dicts, so
`serve([user, item])` can break while every signature stays as it was. Each trace of a function is
written as a signature whose ports go by their places, as in `[0][0][1]`, and compared as any other.
"""

from collections.abc import Iterator
from typing import Any

from descodec.diffing.changes import Change
from descodec.display.remarks import caveat
from descodec.display.text import printable, spell
from descodec.display.words import first_few
from descodec.families.tensorflow.dtypes import dtype_name, sizes_of
from descodec.path import Key, Name, Path
from descodec.tensors.compatibility import breaking_changes
from descodec.tensors.tensor import Port, Signature

_KERAS_OWN = "call_and_return_all_conditional_losses"


def python_breaks(a: Any, b: Any) -> Iterator[Change]:
    """Takes two MetaGraphDefs. Each trace of A needs one of B that takes all of its calls."""
    ours, theirs = _functions(a), _functions(b)
    if gone := [printable(name) for name in ours if name not in theirs]:
        caveat(f"B lacks these for callers in Python: {', '.join(first_few(gone, 5))}")
    for name in filter(theirs.__contains__, ours):
        fewest = (min((_breaks(old, new) for new in theirs[name]), key=len) for old in ours[name])
        yield from next(filter(None, fewest), ())


def _breaks(old: Signature, new: Signature) -> list[Change]:
    before, after = ([port.tensor for port in each.inputs.values()] for each in (old, new))
    if (
        before != after
        and sorted(before) == sorted(after)
        and old.inputs.keys() == new.inputs.keys()
    ):
        order = printable(f"{', '.join(before)} -> {', '.join(after)}")
        details = {"summary": f"it takes its inputs in another order: {order}"}
        path = Path((Name("signatures"), Key(old.name)))
        return [Change("change", path, before, after, details=details)]
    return list(breaking_changes([old], [new]))


def _functions(meta: Any) -> dict[str, list[Signature]]:
    """The traces of each public function of the model itself."""
    graph, functions = meta.object_graph_def, {}
    for child in graph.nodes[0].children if graph.nodes else ():
        name = child.local_name
        is_public = name == "__call__" or not (name.startswith("_") or name == _KERAS_OWN)
        if not (is_public and 0 <= child.node_id < len(graph.nodes)):
            continue
        traces = graph.nodes[child.node_id].function.concrete_functions
        if traces:
            functions[name] = [
                _as_signature(name, graph.concrete_functions[each]) for each in traces
            ]
    return functions


def _as_signature(name: str, trace: Any) -> Signature:
    inputs = dict(_ports(trace.canonicalized_input_signature, ""))
    return Signature(f"{name}()", inputs, dict(_ports(trace.output_signature, "")))


def _ports(value: Any, place: str) -> Iterator[tuple[str, Port]]:
    """The tensors in a StructuredValue, which stands for a Python value."""
    if value.HasField("tensor_spec_value"):
        spec = value.tensor_spec_value
        yield place, Port(dtype_name(spec.dtype), sizes_of(spec.shape), spec.name)
    for index, member in enumerate([*value.list_value.values, *value.tuple_value.values]):
        yield from _ports(member, f"{place}[{index}]")
    for key, member in sorted(value.dict_value.fields.items()):
        yield from _ports(member, f"{place}[{spell(key)}]")
    for pair in value.named_tuple_value.values:
        yield from _ports(pair.value, f"{place}.{pair.key}")
