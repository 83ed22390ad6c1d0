"""What would stop `tf.saved_model.load` from making a model's Python objects again."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.unknown_fields import UnknownFieldSet

from descodec.display.text import spell
from descodec.errors import Problem
from descodec.families.tensorflow.object_graphs import OBJECTS, Object, objects_of
from descodec.path import Key, Name, Path

_LISTS = ("trackable_list_wrapper", "trackable_tuple_wrapper")
_ARGUMENT_SPEC = ["args", "varargs", "varkw", "defaults", "kwonlyargs", "kwonlydefaults"]


def object_problems(meta: Any, path: Path) -> Iterator[Problem]:
    graph = meta.object_graph_def
    functions = {each.signature.name: each for each in meta.graph_def.library.function}
    for name, trace in sorted(graph.concrete_functions.items()):
        place = path / Name("object_graph_def") / Name("concrete_functions") / Key(name)
        for fault in _trace_faults(trace, functions.get(name), len(graph.nodes)):
            yield Problem(place, fault)
    nodes = {node.name for node in meta.graph_def.node}
    for each in objects_of(graph):
        for fault in _object_faults(each, graph, nodes):
            yield Problem(Path((Name(OBJECTS), Key(each.name))), fault)


def _trace_faults(trace: Any, function: Any, object_count: int) -> Iterator[str]:
    """A traced function takes the tensors of its Python arguments, and then what it captures."""
    if function is None:
        yield "this function is missing from the library"
        return
    for id in trace.bound_inputs:
        if not 0 <= id < object_count:
            yield f"it captures object {id}, and there is no such object"
    inputs, outputs = trace.canonicalized_input_signature, trace.output_signature
    if faults := [*_structure_faults(inputs), *_structure_faults(outputs)]:
        yield faults[0]
        return
    if inputs.HasField("none_value"):  # It was cut out of a graph of TensorFlow 1.
        return
    if [each.WhichOneof("kind") for each in inputs.tuple_value.values][1:] != ["dict_value"]:
        yield "its input signature is not a pair of positional and keyword arguments"
        return
    given, needed = _count_tensors(inputs), len(function.signature.input_arg)
    if given is not None and given + len(trace.bound_inputs) != needed:
        captured = len(trace.bound_inputs)
        yield f"it is given {given} tensors and captures {captured}, but it takes {needed}"


def _object_faults(each: Object, graph: Any, nodes: set[str]) -> Iterator[str]:
    saved = each.message
    if not (saved.WhichOneof("kind") or saved.registered_name or len(UnknownFieldSet(saved))):
        yield "it is of no kind"
    for child in saved.children:
        if not 0 <= child.node_id < len(graph.nodes):
            yield f"its child {spell(child.local_name)} leads to no object"
        if saved.user_object.identifier in _LISTS and not child.local_name.isdecimal():
            yield f"it is a list, and its child {spell(child.local_name)} has no index"
    if saved.HasField("constant") and saved.constant.operation not in nodes:
        yield f"no node is named {spell(saved.constant.operation)}"
    if saved.HasField("variable") and not saved.variable.dtype:
        yield "it is a variable with no dtype"
    bare = saved.bare_concrete_function
    is_bare = saved.HasField("bare_concrete_function")
    for name in [bare.concrete_function_name] if is_bare else saved.function.concrete_functions:
        if name not in graph.concrete_functions:
            yield f"the function {spell(name)} is missing from the library"
    if saved.HasField("function") or bare.HasField("function_spec"):
        yield from _spec_faults(bare.function_spec if is_bare else saved.function.function_spec)


def _spec_faults(spec: Any) -> Iterator[str]:
    """A FunctionSpec has what Python's `inspect.getfullargspec` said of a function."""
    faults = [*_structure_faults(spec.fullargspec), *_structure_faults(spec.input_signature)]
    keys = {pair.key for pair in spec.fullargspec.named_tuple_value.values}
    faults += [f"its parameters lack {spell(key)}" for key in _ARGUMENT_SPEC if key not in keys]
    yield from faults[:1]


def _structure_faults(value: Any) -> Iterator[str]:
    """A StructuredValue stands for a Python value, such as a tuple of tensors' specs."""
    kind = value.WhichOneof("kind")
    if kind is None and not value.ByteSize():
        yield "a value in its signature is of no kind"
    elif kind == "named_tuple_value":
        held = value.named_tuple_value
        if not all(name.isidentifier() for name in [held.name, *(x.key for x in held.values)]):
            yield "a named tuple in its signature has a name that Python does not allow"
    elif kind == "tensor_spec_value" and not value.tensor_spec_value.dtype:
        yield "a tensor in its signature has no dtype"
    for member in _members(value):
        yield from _structure_faults(member)


def _count_tensors(value: Any) -> int | None:
    """None if it has a composite, such as a sparse tensor, which stands for several."""
    kind = value.WhichOneof("kind")
    if kind in (None, "type_spec_value", "tensor_value", "numpy_value"):
        return None
    if kind in ("tensor_spec_value", "bounded_tensor_spec_value"):
        return 1
    counts = list(map(_count_tensors, _members(value)))
    return None if None in counts else sum(filter(None, counts))


def _members(value: Any) -> list[Any]:
    named = [pair.value for pair in value.named_tuple_value.values]
    listed = [*value.list_value.values, *value.tuple_value.values]
    return [*listed, *named, *value.dict_value.fields.values()]
