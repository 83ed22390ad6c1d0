"""Each node held against its op, as TensorFlow's importer holds it: attrs, inputs and dtypes.

A graph and each of its functions is one body. Its nodes are visited sources first, so that the
dtype and the shape of each input are known when its turn comes. A node whose op is not in the list
gives outputs of no known dtype, and the verdict names that op.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from descodec.display.remarks import caveat
from descodec.display.text import printable, spell
from descodec.display.words import counted, first_few
from descodec.errors import DecodeError, Problem
from descodec.families.tensorflow.attrs import attr_faults
from descodec.families.tensorflow.dtypes import dtype_name, sizes_of
from descodec.families.tensorflow.graphs import (
    CALLS,
    all_nodes,
    function_path,
    in_dataflow_order,
    source_of,
)
from descodec.families.tensorflow.ops import (
    REFERENCE,
    DTypes,
    all_dtypes,
    argument_dtypes,
    attr_of,
    standard_ops,
)
from descodec.families.tensorflow.shapes import can_be_same, output_shape
from descodec.path import Key, Name, Path, keyed
from descodec.tensors.dtypes import Shape

_RESOURCE = 20  # The DataType of a handle, such as a variable's.

# For each op that calls functions: the attr that names one, and those of its inputs and outputs.
_IF = [("then_branch", "Tin", "Tout"), ("else_branch", "Tin", "Tout")]
_WHILE = [("body", "T", "T"), ("cond", "T", "")]
_EVERY_PROCESS = {"", "job:localhost", "replica:0", "task:0", "cpu", "cpu:0", "cpu:*"}
_FUNCTION_ATTRS = {
    **dict.fromkeys(CALLS, (("f", "Tin", "Tout"),)),
    **dict.fromkeys(["If", "StatelessIf"], _IF),
    **dict.fromkeys(["While", "StatelessWhile"], _WHILE),
}


class TypedGraph:
    """A GraphDef in which every reference leads to a node."""

    def __init__(self, graph: Any, path: Path) -> None:
        self._graph, self._path = graph, path
        functions = {each.signature.name: each.signature for each in graph.library.function}
        self._ops = {**standard_ops(), **functions}
        self.top = Body(graph.node, None, self._ops)

    def problems(self) -> Iterator[Problem]:
        graph, version = self._graph, self._graph.versions.producer
        yield from self.top.problems(self._path / Name("node"), version)
        for function in graph.library.function:
            body = Body(function.node_def, function, self._ops)
            path = self._path / function_path(function.signature.name)
            yield from body.problems(path / Name("node_def"), version)
            yield from body.function_problems(path)
        if self.top.lost_shapes:
            caveat("shapes checked only in part")
        if devices := sorted(filter(_is_special, {node.device for node in all_nodes(graph)})):
            caveat(f"needs the devices: {', '.join(first_few(list(map(printable, devices)), 3))}")
        if any(_must_compile(function) for function in graph.library.function):
            caveat("not checked: whether XLA can compile it")
        if unknown := sorted({node.op for node in all_nodes(graph)} - self._ops.keys()):
            caveat(f"ops not checked: {', '.join(first_few(list(map(printable, unknown)), 20))}")


class Body:
    """The nodes of a graph, or those of a `function`."""

    def __init__(self, nodes: Any, function: Any, ops: Mapping[str, Any]) -> None:
        self._nodes = {node.name: node for node in nodes}
        self.lost_shapes = False  # Whether some shape is neither declared nor could be followed.
        self._function = function
        self._ops = ops
        arguments = function.signature.input_arg if function else ()
        self._arguments = {each.name: each for each in arguments}
        self._shapes: dict[str, Shape | None] = {}  # Of each node's first output.
        if function and "_input_shapes" in function.attr:
            shapes = function.attr["_input_shapes"].list.shape
            for argument, shape in zip(arguments, shapes, strict=False):
                if argument.type != _RESOURCE:
                    self._shapes[argument.name] = sizes_of(shape)

    def problems(self, path: Path, version: int) -> Iterator[Problem]:
        for node in in_dataflow_order(list(self._nodes.values())):
            if (op := self._ops.get(node.op)) is not None:
                for fault in self._faults(node, op, version):
                    yield Problem(path / keyed(name=node.name), fault)

    def function_problems(self, path: Path) -> Iterator[Problem]:
        function = self._function
        for each in [*function.signature.input_arg, *function.signature.output_arg]:
            if not (each.type or each.type_attr or each.type_list_attr):
                yield Problem(path / Name("signature"), f"{spell(each.name)} has no dtype")
        shapes = (
            function.attr["_input_shapes"].list.shape if "_input_shapes" in function.attr else ()
        )
        if shapes and len(shapes) != len(function.signature.input_arg):
            yield Problem(path, "its _input_shapes does not have a shape for each argument")
        for place, held in sorted(function.arg_attr.items()):
            if "_output_shapes" in held.attr and not held.attr["_output_shapes"].list.shape:
                yield Problem(path / Name("arg_attr") / Key(place), "its _output_shapes is empty")
        for result in function.signature.output_arg:
            place = path / Name("ret") / Key(result.name)
            try:
                if result.name not in function.ret:
                    raise DecodeError("the function declares this result, and gives it no value")
                for dtype in self.dtypes_of(function.ret[result.name]) or ():
                    _require_dtype("its value", dtype, result.type or None)
            except DecodeError as error:
                yield Problem(place, error.message)

    def dtypes_of(self, reference: str) -> DTypes | None:
        """Those of the tensors that an input names. Raises DecodeError if it names no output."""
        name, *port = reference.split(":")
        if argument := self._arguments.get(name):
            return (
                None if argument.number_attr or argument.type_list_attr else [argument.type or None]
            )
        node = self._nodes[name]
        if (op := self._ops.get(node.op)) is None:
            return None if self._function and len(port) < 2 else [None]
        if self._function is None:  # In a graph, `a:1` counts through all of a node's outputs.
            dtypes, index = all_dtypes(node, op, op.output_arg), port or ["0"]
        else:  # In a function, `a:output:1` counts within one of them, and `a:output` is all of it.
            output = next((each for each in op.output_arg if [each.name] == port[:1]), None)
            dtypes, index = argument_dtypes(node, op, output) if output else [], port[1:]
            if output and not index:
                return dtypes
        if dtypes is None:
            return [None]
        if len(index) != 1 or not index[0].isdecimal() or int(index[0][:9]) >= len(dtypes):
            raise DecodeError(f"{spell(reference)} is no output of that {printable(node.op)}")
        return [dtypes[int(index[0])]]

    def _faults(self, node: Any, op: Any, version: int) -> Iterator[str]:
        if op.HasField("deprecation") and version >= op.deprecation.version:
            yield f"{op.name} was removed in graph version {op.deprecation.version}"
        if faults := list(attr_faults(node, op)):
            yield from faults
            return
        inputs = [reference for reference in node.input if not reference.startswith("^")]
        try:
            self._check_inputs(node, op, inputs)
            self._check_calls(node, op)
            _check_outputs(node, op)
            if node.op in ("SaveV2", "RestoreV2"):
                self._check_keys(node, inputs)
            shapes = list(map(self.shape_of, inputs))
            if node.op == "ReadVariableOp":
                shapes = [self._variable_read_by(node, source_of(inputs[0]))]
            self._shapes[node.name] = output_shape(node, shapes)
            is_open = self._shapes[node.name] is None and "_output_shapes" not in node.attr
            self.lost_shapes |= is_open and bool(op.output_arg and inputs)
        except DecodeError as error:
            yield error.message

    def _check_inputs(self, node: Any, op: Any, inputs: list[str]) -> None:
        given: DTypes = []
        for reference in inputs:
            if (dtypes := self.dtypes_of(reference)) is None:
                return
            given += dtypes
        if (needed := all_dtypes(node, op, op.input_arg)) is None:
            return
        if len(given) != len(needed):
            raise DecodeError(f"it has {counted(len(given), 'input')}, and needs {len(needed)}")
        for slot, (dtype, wanted) in enumerate(zip(given, needed, strict=True)):
            _require_dtype(f"its input {slot}", dtype, wanted)

    def _check_calls(self, node: Any, op: Any) -> None:
        """A call must pass and take the dtypes that its function declares."""
        for naming, inputs, outputs in _FUNCTION_ATTRS.get(node.op, ()):
            call = attr_of(node, op, naming)
            if call is not None and not call.func.name:
                raise DecodeError(f"its attr {spell(naming)} names no function")
            if call is None or (signature := self._ops.get(call.func.name)) is None:
                continue
            for attr, arguments in [(inputs, signature.input_arg), (outputs, signature.output_arg)]:
                ours, theirs = attr_of(node, op, attr), [each.type for each in arguments]
                if ours is not None and all(theirs) and list(ours.list.type) != theirs:
                    function = f"the function {spell(call.func.name)}"
                    raise DecodeError(f"its {attr} is not the dtypes that {function} declares")

    def _variable_read_by(self, reader: Any, handle: str) -> Shape | None:
        """Checks the variable's dtype, and returns its shape."""
        node = self._nodes.get(handle)
        if node is None or node.op != "VarHandleOp" or not {"shape", "dtype"} <= set(node.attr):
            return None
        dtypes = (each.attr["dtype"].type or None for each in (node, reader))
        _require_dtype("its variable", *dtypes)
        return sizes_of(node.attr["shape"].shape)

    def _check_keys(self, node: Any, inputs: list[str]) -> None:
        """A saver has a key, a slice and a dtype for each tensor."""
        count = len(node.attr["dtypes"].list.type)
        if not all(can_be_same(self.shape_of(each), (count,)) for each in inputs[1:3]):
            raise DecodeError(f"it has {count} dtypes, and another number of keys or slices")

    def shape_of(self, reference: str) -> Shape | None:
        """That of the tensor that an input names, if `problems` could follow it."""
        if reference in self._arguments:
            return self._shapes.get(reference)
        node = self._nodes.get(source_of(reference))
        op = self._ops.get(node.op) if node else None
        if node is None or op is None or len(all_dtypes(node, op, op.output_arg) or ()) != 1:
            return None
        return self._shapes.get(node.name)


def _is_special(device: str) -> bool:
    """Whether a lone process on a machine with no accelerator lacks this device."""
    parts = device.lower().replace("device:", "").split("/")
    return not _EVERY_PROCESS.issuperset(parts)


def _must_compile(function: Any) -> bool:
    return "_XlaMustCompile" in function.attr and function.attr["_XlaMustCompile"].b


def _check_outputs(node: Any, op: Any) -> None:
    if node.op == "Const" and node.attr["value"].HasField("tensor"):
        dtype = node.attr["dtype"].type or None
        _require_dtype("its value", node.attr["value"].tensor.dtype, dtype)
    outputs = all_dtypes(node, op, op.output_arg)
    if outputs is not None and "_output_shapes" in node.attr:
        count = len(node.attr["_output_shapes"].list.shape)
        if count < len(outputs):
            raise DecodeError(f"its _output_shapes has {count} of its {len(outputs)} outputs")


def _require_dtype(subject: str, given: int | None, needed: int | None) -> None:
    """A reference to a variable can stand for its value, but a value cannot for a reference."""
    if given is None or needed is None or needed in (given, given % REFERENCE):
        return
    wanted = f"a variable of {dtype_name(needed)}" if needed > REFERENCE else dtype_name(needed)
    raise DecodeError(f"{subject} is {dtype_name(given)}, and must be {wanted}")
