"""What would stop `tf.saved_model.load` from making a model's Python objects again."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from google.protobuf.unknown_fields import UnknownFieldSet

from descodec.display.remarks import caveat
from descodec.display.text import spell
from descodec.display.words import counted
from descodec.errors import Problem
from descodec.families.tensorflow.dtypes import dtype_name
from descodec.families.tensorflow.object_graphs import (
    KERAS,
    OBJECTS,
    Object,
    children_of,
    objects_of,
    traces_of,
)
from descodec.path import Key, Name, Path

_LISTS = ("trackable_list_wrapper", "trackable_tuple_wrapper")
_CONTAINERS = (*_LISTS, "trackable_dict_wrapper", "signature_map", "_generic_user_object")
_FUNCTIONS = ("function", "bare_concrete_function")
_ARGUMENT_SPEC = (
    *("args", "varargs", "varkw", "defaults"),
    *("kwonlyargs", "kwonlydefaults", "annotations"),
)
_CONSTANT = "tf.TrackableConstant"
# In the JSON of such a layer itself, and not of one that holds it.
_STATED_WIDTH = re.compile(r'\{[^{]*"class_name": "(?:Dense|Conv\dD)".*?"(?:units|filters)": (\d+)')


def object_problems(meta: Any, path: Path) -> Iterator[Problem]:
    graph = meta.object_graph_def
    functions = {each.signature.name: each for each in meta.graph_def.library.function}
    for name, trace in sorted(graph.concrete_functions.items()):
        place = path / Name("object_graph_def") / Name("concrete_functions") / Key(name)
        for fault in _trace_faults(trace, functions.get(name), graph.nodes):
            yield Problem(place, fault)
    if graph.nodes and not _has_signature_map(graph):
        yield Problem(path / Name("object_graph_def"), "its root has no map of signatures")
    nodes = {node.name for node in meta.graph_def.node}
    for each in objects_of(graph):
        for fault in _object_faults(each, meta, nodes):
            yield Problem(Path((Name(OBJECTS), Key(each.name))), fault)


def stale_keras_metadata(layers: Any, graph: Any) -> Iterator[Problem]:
    """Only Keras's own `save` writes that file, so one from an earlier model may be left over."""
    for layer in islice((each for each in layers if not _describes(each, graph)), 1):
        cause = f"its {spell(layer.node_path)} is not what the model has there"
        remedy = "if the file is left from an earlier model, delete it"
        yield Problem(Path((Name(KERAS),)), f"{cause}; {remedy}")


def _describes(layer: Any, graph: Any) -> bool:
    """Whether a layer's metadata has its object's type, and the width of its kernel."""
    if not 0 <= layer.node_id < len(graph.nodes):
        return False
    saved, stated = graph.nodes[layer.node_id], _STATED_WIDTH.match(layer.metadata)
    kernel = children_of(graph, layer.node_id).get("kernel")
    dims = [] if kernel is None else graph.nodes[kernel].variable.shape.dim
    if stated and dims and str(dims[-1].size) != stated[1]:
        return False
    return bool(saved.user_object.identifier == layer.identifier)


def _has_signature_map(graph: Any) -> bool:
    """Each model has one, if only an empty one. TensorFlow knows version 1 of that type."""
    ids = children_of(graph, 0)
    if "signatures" not in ids:
        return False
    saved = graph.nodes[ids["signatures"]].user_object
    is_readable = saved.version.min_consumer <= 1 <= saved.version.producer
    return bool(saved.identifier == "signature_map" and is_readable)


def _trace_faults(trace: Any, function: Any, objects: Any) -> Iterator[str]:
    """A traced function takes the tensors of its Python arguments, and then what it captures."""
    if function is None:
        yield "this function is missing from the library"
        return
    for id in trace.bound_inputs:
        if not 0 <= id < len(objects):
            yield f"it captures object {id}, and there is no such object"
        elif _has_no_tensor(objects[id]):
            yield f"it captures object {id}, which is no variable, constant, asset or resource"
    inputs, outputs = trace.canonicalized_input_signature, trace.output_signature
    if faults := [*_structure_faults(inputs), *_structure_faults(outputs)]:
        yield faults[0]
        return
    if inputs.HasField("none_value"):  # It was cut out of a graph of TensorFlow 1.
        return
    if [each.WhichOneof("kind") for each in inputs.tuple_value.values][1:] != ["dict_value"]:
        yield "its input signature is not a pair of positional and keyword arguments"
        return
    given, taken = _tensor_dtypes(inputs), function.signature.input_arg
    if given is not None and len(given) + len(trace.bound_inputs) != len(taken):
        captured = len(trace.bound_inputs)
        yield f"it is given {len(given)} tensors and captures {captured}, but it takes {len(taken)}"
    elif given is not None:
        yield from _dtype_faults("argument", given, taken)
    declared, results = _tensor_dtypes(outputs), function.signature.output_arg
    if declared is not None and len(declared) != len(results):
        yield f"it declares {counted(len(declared), 'result')}, but it has {len(results)}"
    elif declared is not None:
        yield from _dtype_faults("result", declared, results)


def _has_no_tensor(saved: Any) -> bool:
    return saved.WhichOneof("kind") in _FUNCTIONS or saved.user_object.identifier in _CONTAINERS


def _dtype_faults(role: str, declared: list[int], arguments: Any) -> Iterator[str]:
    for place, (dtype, argument) in enumerate(zip(declared, arguments, strict=False)):
        if argument.type and dtype != argument.type:
            dtypes = f"{dtype_name(dtype)}, but it is {dtype_name(argument.type)}"
            yield f"it declares {role} {place} as {dtypes}"


def _object_faults(each: Object, meta: Any, nodes: set[str]) -> Iterator[str]:
    saved, graph = each.message, meta.object_graph_def
    if not (saved.WhichOneof("kind") or saved.registered_name or len(UnknownFieldSet(saved))):
        yield "it is of no kind"
    for child in saved.children:
        if not 0 <= child.node_id < len(graph.nodes):
            yield f"its child {spell(child.local_name)} leads to no object"
        if saved.user_object.identifier in _LISTS and not child.local_name.isdecimal():
            yield f"it is a list, and its child {spell(child.local_name)} has no index"
    if saved.slot_variables and saved.user_object.identifier == "_generic_user_object":
        yield "it has an optimizer's slots, and Python can make it only as a plain object"
    elif saved.slot_variables:
        caveat("tf.saved_model.load needs Keras 2 for its optimizer's slots")
    for name, state in sorted(saved.saveable_objects.items()):
        for id in (state.save_function, state.restore_function):
            if (
                not 0 <= id < len(graph.nodes)
                or graph.nodes[id].WhichOneof("kind") not in _FUNCTIONS
            ):
                yield f"it saves or restores {spell(name)} by object {id}, which is no function"
    is_constant = saved.HasField("constant") or saved.registered_name == _CONSTANT
    if is_constant and saved.constant.operation not in nodes:
        yield f"no node is named {spell(saved.constant.operation)}"
    if saved.HasField("variable") and not saved.variable.dtype:
        yield "it is a variable with no dtype"
    if saved.HasField("asset") and saved.asset.asset_file_def_index >= len(meta.asset_file_def):
        yield "it is an asset that asset_file_def lacks"
    traces = []
    for name in traces_of(saved):
        if name in graph.concrete_functions:
            traces.append(graph.concrete_functions[name])
        else:
            yield f"the function {spell(name)} is missing from the library"
    if saved.HasField("function"):
        yield from islice(_spec_faults(saved.function.function_spec, traces), 1)
    elif saved.bare_concrete_function.HasField("function_spec"):
        yield from islice(_spec_faults(saved.bare_concrete_function.function_spec, traces), 1)


def _spec_faults(spec: Any, traces: list[Any]) -> Iterator[str]:
    """A FunctionSpec has what Python's `inspect.getfullargspec` said of a function.

    The arguments with which each of its `traces` was made must bind to those parameters.
    """
    yield from _structure_faults(spec.fullargspec)
    yield from _structure_faults(spec.input_signature)
    parameters = {pair.key: pair.value for pair in spec.fullargspec.named_tuple_value.values}
    if missing := [key for key in _ARGUMENT_SPEC if key not in parameters]:
        yield f"its parameters lack {spell(missing[0])}"
        return
    by_place, by_name = (_members(parameters[key]) for key in ("args", "kwonlyargs"))
    names = {each.string_value for each in by_place + by_name}
    if len(names) < len(by_place + by_name):
        yield "two of its parameters have one name"
    for trace in traces:
        match trace.canonicalized_input_signature.tuple_value.values[:]:
            case [positional, keywords]:
                count = len(_members(positional))
                if count > len(by_place) and not parameters["varargs"].string_value:
                    yield f"it was traced with {counted(count, 'argument')}, and takes fewer"
                strays = sorted(keywords.dict_value.fields.keys() - names)
                if strays and not parameters["varkw"].string_value:
                    yield f"it was traced with {spell(strays[0])}, which is no parameter of it"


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


def _tensor_dtypes(value: Any) -> list[int] | None:
    """None if it has a composite, such as a sparse tensor, which stands for several."""
    kind = value.WhichOneof("kind")
    if kind in (None, "type_spec_value", "tensor_value", "numpy_value"):
        return None
    if kind in ("tensor_spec_value", "bounded_tensor_spec_value"):
        return [getattr(value, kind).dtype]
    dtypes = []
    for member in _members(value):
        if (inner := _tensor_dtypes(member)) is None:
            return None
        dtypes += inner
    return dtypes


def _members(value: Any) -> list[Any]:
    """In the order in which TensorFlow flattens them."""
    named = [pair.value for pair in value.named_tuple_value.values]
    listed = [*value.list_value.values, *value.tuple_value.values]
    fields = value.dict_value.fields
    return [*listed, *named, *(fields[key] for key in sorted(fields))]
