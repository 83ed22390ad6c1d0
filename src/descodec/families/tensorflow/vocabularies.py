"""The text files in `assets` that a model's tables are filled from when it loads.

People edit a vocabulary by hand, and a blank line or a word that is there twice stops the load.
How a file is read is in the attrs of the node that reads it. TensorFlow 1 gives that node the
asset's own tensor. TensorFlow 2 puts the path in a variable, and passes it into a function:

    asset_path_initializer → AssignVariableOp → VarHandleOp → ReadVariableOp → a call → the node
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from descodec.display.text import spell_value
from descodec.display.words import counted
from descodec.families.tensorflow.graphs import asset_tensors, in_dataflow_order, source_of

_READERS = ("InitializeTableFromTextFile", "InitializeTableFromTextFileV2")
_CALLS = ("PartitionedCall", "StatefulPartitionedCall")
_WHOLE_LINE, _LINE_NUMBER = -2, -1  # What `key_index` and `value_index` may be, besides a column.


def table_readers(meta: Any) -> Iterator[tuple[str, Any]]:
    """Each asset's file that fills a table, with the node that reads it."""
    functions = {each.signature.name: each for each in meta.graph_def.library.function}
    files = {source_of(tensor): file for tensor, file in asset_tensors(meta).items()}
    for node in meta.graph_def.node:
        if node.op == "AssignVariableOp" and len(node.input) >= 2:
            variable, value = map(source_of, node.input[:2])
            if value in files:
                files[variable] = files[value]
    waiting: list[tuple[Sequence[Any], dict[str, str]]] = [(meta.graph_def.node, files)]
    entered = set()
    for nodes, paths in waiting if files else ():  # `paths` has the file that each value names.
        for node in in_dataflow_order(list(nodes)):
            given = tuple(paths.get(source_of(each)) for each in node.input)
            if node.op in ("Identity", "ReadVariableOp") and given and given[0]:
                paths[node.name] = given[0]
            elif node.op in _READERS and len(given) >= 2 and given[1]:
                yield given[1], node
            elif node.op in _CALLS and any(given) and "f" in node.attr:
                name = node.attr["f"].func.name
                if name in functions and (name, given) not in entered:
                    entered.add((name, given))
                    waiting.append((functions[name].node_def, _passed(functions[name], given)))


def _passed(function: Any, given: Sequence[str | None]) -> dict[str, str]:
    arguments = zip(function.signature.input_arg, given, strict=False)
    return {argument.name: file for argument, file in arguments if file}


def vocabulary_fault(lines: Iterable[bytes], attrs: Mapping[str, Any]) -> str | None:
    """The first thing in a file that TensorFlow would refuse, under a reader's attrs."""
    key_index, value_index, size = (
        attrs[name].i if name in attrs else -1
        for name in ("key_index", "value_index", "vocab_size")
    )
    delimiter = (attrs["delimiter"].s if "delimiter" in attrs else b"") or b"\t"
    values: dict[bytes, bytes] = {}
    number = 0
    for number, text in enumerate(islice(lines, size if size >= 0 else None), 1):
        line = text.removesuffix(b"\n").replace(b"\r", b"")
        if not line:
            return f"line {number} is empty"
        parts = {_WHOLE_LINE: line, _LINE_NUMBER: b"%d" % number}
        parts.update(enumerate(line.split(delimiter)))
        if key_index not in parts or value_index not in parts:
            return f"line {number} has too few columns"
        if values.setdefault(parts[key_index], parts[value_index]) != parts[value_index]:
            return f"line {number} has the key {spell_value(parts[key_index], 40)} again"
    if number < max(size, 1):
        return f"it has {counted(number, 'line')}, and its table needs {max(size, 1):,}"
    return None
