"""The text files in `assets` that a model's tables are filled from when it loads.

People edit a vocabulary by hand, and a blank line or a word that is there twice stops the load.
How a file is read is in the attrs of the node that reads it. TensorFlow 1 gives that node the
asset's own tensor. TensorFlow 2 puts the path in a variable, and passes it into a function:

    asset_path_initializer → AssignVariableOp → VarHandleOp → ReadVariableOp → a call → the node
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from descodec.display.text import spell, spell_value
from descodec.display.words import counted
from descodec.families.tensorflow.calling import TABLE_OPS
from descodec.families.tensorflow.dtypes import dtype_name
from descodec.families.tensorflow.graphs import (
    CALLS,
    asset_tensors,
    constants_of,
    in_dataflow_order,
    node_lists,
    source_of,
)

_READERS = ("InitializeTableFromTextFile", "InitializeTableFromTextFileV2")
_FILLERS = ("InitializeTable", "InitializeTableV2", "LookupTableImport", "LookupTableImportV2")
_WHOLE_LINE, _LINE_NUMBER = -2, -1  # What `key_index` and `value_index` may be, besides a column.
_INTEGER = re.compile(rb"\s*-?\d{1,99}\s*")
_INTEGER_BITS = {"int32": 32, "int64": 64}
_FLOAT = re.compile(rb"(?i)\s*[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|0x[\da-f]+|inf(inity)?|nan)\s*")


def table_readers(meta: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each asset's file that fills a table, with the attrs of that table and of its reader."""
    functions = {each.signature.name: each for each in meta.graph_def.library.function}
    tables = {node.name: node for node in meta.graph_def.node if "key_dtype" in node.attr}
    files = {source_of(tensor): file for tensor, file in asset_tensors(meta).items()}
    for node in meta.graph_def.node:
        if node.op == "AssignVariableOp" and len(node.input) >= 2:
            variable, value = map(source_of, node.input[:2])
            if value in files:
                files[variable] = files[value]
    # With each list of nodes goes, for some of its values, the file or the table that it is.
    waiting = [(meta.graph_def.node, {name: name for name in [*files, *tables]})] if files else []
    entered = set()
    for nodes, origins in waiting:
        for node in in_dataflow_order(list(nodes)):
            given = tuple(origins.get(source_of(each), "") for each in node.input)
            if node.op in ("Identity", "ReadVariableOp") and given and given[0]:
                origins[node.name] = given[0]
            elif node.op in _READERS and len(given) >= 2 and given[1] in files:
                of_table = tables[given[0]].attr if given[0] in tables else {}
                yield files[given[1]], {**of_table, **node.attr}
            elif node.op in CALLS and files.keys() & given and "f" in node.attr:
                name = node.attr["f"].func.name
                if name in functions and (name, given) not in entered:
                    entered.add((name, given))
                    waiting.append((functions[name].node_def, _passed(functions[name], given)))


def _passed(function: Any, given: Sequence[str]) -> dict[str, str]:
    arguments = zip(function.signature.input_arg, given, strict=False)
    return {argument.name: origin for argument, origin in arguments}


def outside_files(meta: Any) -> list[str]:
    """The files that nodes read by a constant path, which no loader replaces with an asset's."""
    fed = set(map(source_of, asset_tensors(meta)))
    files = set()
    for function, nodes in node_lists(meta.graph_def):
        constants = dict(constants_of(nodes))
        for node in nodes:
            is_reader = node.op in (*_READERS, "ReadFile")
            for name in map(source_of, node.input if is_reader else ()):
                if name in constants and (function or name not in fed):
                    files.update(constants[name].string_val)
    return sorted(file.decode(errors="replace") for file in files)


def constant_table_faults(meta: Any) -> Iterator[str]:
    """TensorFlow 1 saves a table whose constants give a key two values, and then cannot load it."""
    constants = dict(constants_of(meta.graph_def.node))
    tables = {node.name for node in meta.graph_def.node if node.op in TABLE_OPS}
    for node in meta.graph_def.node:
        given = [source_of(each) for each in node.input[:3]]
        is_filling = node.op in _FILLERS and len(given) == 3 and given[0] in tables
        if is_filling and constants.keys() >= set(given[1:]):
            from descodec.families.tensorflow.tensors import to_numpy  # It needs NumPy.

            keys, values = (to_numpy(constants[name]).ravel().tolist() for name in given[1:])
            held: dict[object, str] = {}
            for key, value in zip(keys, map(repr, values), strict=False):
                if held.setdefault(key, value) != value:
                    yield f"the table {spell(given[0])} has the key {spell_value(key, 40)} again"
                    break


def vocabulary_fault(lines: Iterable[bytes], attrs: dict[str, Any]) -> str | None:
    """The first thing in a file that TensorFlow would refuse."""
    key_index, value_index, size = (
        attrs[name].i if name in attrs else -1
        for name in ("key_index", "value_index", "vocab_size")
    )
    columns = [
        (index, dtype_name(attrs[name].type))
        for index, name in [(key_index, "key_dtype"), (value_index, "value_dtype")]
        if name in attrs
    ]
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
        for index, dtype in columns:
            if needed := _unless_it_is(parts[index], dtype):
                return f"line {number} has {spell_value(parts[index], 40)}, which is no {needed}"
        if values.setdefault(parts[key_index], parts[value_index]) != parts[value_index]:
            return f"line {number} has the key {spell_value(parts[key_index], 40)} again"
    if number < max(size, 1):
        return f"it has {counted(number, 'line')}, and its table needs {max(size, 1):,}"
    return None


def _unless_it_is(text: bytes, dtype: str) -> str | None:
    """What a column of this dtype needs, if the text is not that."""
    if dtype in _INTEGER_BITS:
        if not _INTEGER.fullmatch(text):
            return "integer"
        limit = 2 ** (_INTEGER_BITS[dtype] - 1)
        return None if -limit <= int(text) < limit else dtype
    is_float = dtype in ("float32", "float64")
    return "number" if is_float and not _FLOAT.fullmatch(text) else None
