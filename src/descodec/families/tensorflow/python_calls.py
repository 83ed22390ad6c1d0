"""The functions that Python calls on a loaded SavedModel, such as Keras's `serve`.

A signature takes and gives tensors by name. These take and give them in lists and dicts, so
`serve([user, item])` can break while every signature stays as it was. Each trace of a function is
written as a signature whose ports go by their places, as in `[0][0][1]`, and compared as any other.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from descodec.diffing.changes import Change
from descodec.display.text import printable, spell
from descodec.families.tensorflow.dtypes import dtype_name, sizes_of
from descodec.families.tensorflow.object_graphs import public_pairs, traces_of
from descodec.path import Key, Name, Path
from descodec.tensors.compatibility import breaking_changes
from descodec.tensors.tensor import Port, Signature

_CONSTANTS = ("bool_value", "int64_value", "float64_value", "string_value")


class _Function(NamedTuple):
    parameters: list[str]
    defaults: list[Any]  # Those of the last parameters, as StructuredValues.
    converts: bool  # Whether it has an `input_signature`, by which it casts NumPy's arrays.
    traces: list[Signature]

    @property
    def required(self) -> int:
        return max(len(self.parameters) - len(self.defaults), 0)


def python_breaks(a: Any, b: Any) -> Iterator[Change]:
    """Takes two MetaGraphDefs. Each trace of A needs one of B that takes all of its calls."""
    ours, theirs = a.object_graph_def, b.object_graph_def
    for name, in_a, in_b in public_pairs(ours, theirs):
        old, new = _function(ours, name, in_a), _function(theirs, name, in_b)
        if old is None:
            continue
        path = Path((Name("signatures"), Key(f"{name}()")))
        if new is None:
            yield Change("remove", path, name, None, details={"summary": "the function is gone"})
        elif new.parameters[: len(old.parameters)] != old.parameters:
            names = printable(f"({', '.join(old.parameters)}) -> ({', '.join(new.parameters)})")
            details = {"summary": f"its parameters have other names: {names}"}
            yield Change("change", path, old.parameters, new.parameters, details=details)
        elif new.required > old.required:
            needed = new.parameters[old.required]
            details = {"summary": f"its parameter {printable(needed)} is now required"}
            yield Change("change", path, old.required, new.required, details=details)
        elif old.converts and not new.converts:
            details = {"summary": "it has lost its input_signature, and no longer casts its inputs"}
            yield Change("change", path, True, False, details=details)
        else:
            calls = [*old.traces, *_calls_by_default(old, new)]
            fewest = (min((_breaks(x, y) for y in new.traces), key=_misfit) for x in calls)
            yield from next(filter(None, fewest), ())


def _calls_by_default(old: _Function, new: _Function) -> Iterator[Signature]:
    """A call that leaves an argument out gets B's default, and must still give what it gave."""
    for index in range(old.required, len(old.parameters)):
        place = f"[0][{index}]"
        before = dict(_ports(old.defaults[index - old.required], place))
        after = dict(_ports(new.defaults[index - new.required], place))
        for trace in old.traces if before != after else ():
            others = {key: port for key, port in trace.inputs.items() if not key.startswith(place)}
            if trace.inputs == others | before:
                name = f"{trace.name}, with the new default of {old.parameters[index]}"
                yield trace._replace(name=name, inputs=others | after)


def _misfit(breaks: list[Change]) -> tuple[int, int]:
    """The trace to report on is the one that takes the call, if there is one."""
    return sum(Name("inputs") in each.path.steps for each in breaks), len(breaks)


def _breaks(old: Signature, new: Signature) -> list[Change]:
    before, after = ([x.tensor for x in each.inputs.values() if x.tensor] for each in (old, new))
    if (
        before != after
        and sorted(before) == sorted(after)
        and old.inputs.keys() == new.inputs.keys()
    ):
        order = printable(f"{', '.join(before)} -> {', '.join(after)}")
        details = {"summary": f"it takes its inputs in another order: {order}"}
        path = Path((Name("signatures"), Key(old.name)))
        return [Change("change", path, before, after, details=details)]
    return list(breaking_changes([old], [new._replace(name=old.name)]))


def _function(graph: Any, name: str, saved: Any) -> _Function | None:
    """None if there is no such object, or it is not a function that can be called."""
    names = [] if saved is None else traces_of(saved)
    traces = [graph.concrete_functions[x] for x in names if x in graph.concrete_functions]
    if not traces:
        return None
    spec = getattr(saved, saved.WhichOneof("kind")).function_spec
    converts = bool(_members(spec.input_signature))
    return _Function(*_parameters(spec), converts, [_as_signature(name, x) for x in traces])


def _parameters(spec: Any) -> tuple[list[str], list[Any]]:
    """Their names and their defaults. The model has Python's `inspect.FullArgSpec`."""
    fields = {pair.key: _members(pair.value) for pair in spec.fullargspec.named_tuple_value.values}
    names = [each.string_value for each in fields.get("args", [])][spec.is_method :]
    return names, fields.get("defaults", [])


def _members(value: Any) -> list[Any]:
    return [*value.list_value.values, *value.tuple_value.values]


def _as_signature(name: str, trace: Any) -> Signature:
    arguments, result = trace.canonicalized_input_signature, trace.output_signature
    inputs, outputs = dict(_ports(arguments, "")), dict(_ports(result, ""))
    for positional in _members(arguments)[:1]:
        for index, argument in enumerate(_members(positional)):
            if _members(argument):  # A trace for a list does not take a tuple, nor the reverse.
                kind = "tuple" if argument.HasField("tuple_value") else "list"
                inputs[f"type([0][{index}])"] = Port(kind, ())
    if result.HasField("tuple_value") or result.HasField("list_value"):
        # A caller unpacks the results, so they may not grow.
        outputs["len()"] = Port(f"{len(_members(result))} results", ())
    return Signature(f"{name}()", inputs, outputs)


def _ports(value: Any, place: str) -> Iterator[tuple[str, Port]]:
    """The tensors in a StructuredValue, which stands for a Python value.

    A constant counts as a tensor of its own type, for a trace serves only `training=True`, say.
    """
    kind = value.WhichOneof("kind")
    if kind in _CONSTANTS:
        yield place, Port(printable(repr(getattr(value, kind))), ())
    if kind == "type_spec_value":  # A ragged or a sparse tensor.
        state = value.type_spec_value.type_state.tuple_value.values
        dtypes = [dtype_name(x.tensor_dtype_value) for x in state if x.tensor_dtype_value]
        shapes = [sizes_of(x.tensor_shape_value) for x in state if x.HasField("tensor_shape_value")]
        name = printable(value.type_spec_value.type_spec_class_name.removesuffix("Spec"))
        ranks = [f"ragged_rank={x.int64_value}" for x in state if x.HasField("int64_value")]
        yield place, Port(f"{name}({', '.join(dtypes + ranks)})", shapes[0] if shapes else None)
    if kind == "tensor_spec_value":
        spec = value.tensor_spec_value
        yield place, Port(dtype_name(spec.dtype), sizes_of(spec.shape), spec.name)
    for index, member in enumerate(_members(value)):
        yield from _ports(member, f"{place}[{index}]")
    for key, member in sorted(value.dict_value.fields.items()):
        yield from _ports(member, f"{place}[{spell(key)}]")
    for index, pair in enumerate(value.named_tuple_value.values):
        yield from _ports(pair.value, f"{place}[{index}:{pair.key}]")  # Callers use either.
