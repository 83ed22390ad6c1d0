"""Checkpoints of either format, with their tensors named as their author knows them."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from descodec.errors import DecodeError, Error, UsageError
from descodec.families.family import Found
from descodec.families.tensorflow.bundled import OBJECT_GRAPH, VARIABLE_SUFFIX, parse
from descodec.families.tensorflow.checkpoints.bundle import Extent, read_index
from descodec.families.tensorflow.object_graphs import (
    Object,
    author_names,
    is_positional,
    objects_of,
)
from descodec.families.tensorflow.recognition import CHECKPOINT, is_model_file, locate
from descodec.files.foreign import refuse_foreign
from descodec.files.locations import Location, blame
from descodec.tensors.tensor import Tensor, Tensors


def read_checkpoint(path: Location) -> Tensors:
    """Opens a checkpoint by its prefix, its folder or any of its files, or a SavedModel's own.

    It lists keys, as TensorFlow does, and finds a tensor by its author's name too.
    """
    named = open_checkpoint(os.fspath(path))
    for tensor in named.tensors.values():
        tensor.name, tensor.aliases = tensor.key, (*tensor.aliases, tensor.name)
    return Tensors(named.location, named.tensors.values())


def open_checkpoint(path: str) -> Tensors:
    found = locate(path) or Found(path)
    if is_model_file(found.path):
        return variables_of(found.path)
    if found.kind == CHECKPOINT:
        return _open(found.path, None)
    with blame(found.path):
        if os.path.isdir(found.path):
            raise UsageError("this folder holds no checkpoint")
        if not os.path.isfile(found.path):
            raise UsageError("no checkpoint has this prefix")
        with open(found.path, "rb") as file:
            refuse_foreign(file.read(512))
        raise UsageError("this is not a checkpoint, or its end is cut off")


def variables_of(model_file: str, alone: bool = False) -> Tensors:
    """Opens the checkpoint beside a `saved_model.pb`. It is empty if the model has none.

    Unless it is taken `alone`, it gets any names that it lacks from the model.
    """
    folder = os.path.join(os.path.dirname(model_file), "variables")
    prefix = os.path.join(folder, "variables")
    names = os.listdir(folder) if os.path.isdir(folder) else []
    if any(name.startswith("variables") for name in names):
        return _open((locate(prefix) or Found(prefix)).path, None if alone else model_file)
    return Tensors(prefix, [])


def _open(prefix: str, model_file: str | None) -> Tensors:
    if os.path.isfile(prefix) and not os.path.isfile(f"{prefix}.index"):
        from descodec.families.tensorflow.checkpoints.legacy import read_tables  # It is rare.

        return Tensors(prefix, read_tables(prefix))
    by_key = read_index(prefix)
    paths = {key: key.removesuffix(VARIABLE_SUFFIX) for key in by_key}
    paths = {key: path for key, path in paths.items() if path not in by_key}  # Others keep keys.
    names: dict[str, str] = {}
    if any(map(is_positional, paths.values())) and (found := _object_graph(by_key)):
        full_names = _names_in_graph(found[1]) or _names_in_model(model_file)
        names = author_names(full_names, [*by_key, *paths.values()])
    for key, path in paths.items():
        tensor = by_key[key]
        tensor.name, tensor.aliases = names.get(path, path), (key, path)
    return Tensors(prefix, by_key.values())


def _names_in_graph(graph: Any) -> dict[str, str]:
    """The full names of variables, by their paths."""
    return {
        key.removesuffix(VARIABLE_SUFFIX): name
        for node in graph.nodes
        for attribute in node.attributes
        if (name := attribute.full_name)
        if (key := attribute.checkpoint_key).endswith(VARIABLE_SUFFIX)
    }


def _names_in_model(model_file: str | None) -> dict[str, str]:
    """The same. The SavedModels of early TensorFlow 2 have them only in their message."""
    if model_file:
        from descodec.families.tensorflow.saved_model import model_objects  # It needs pathlib.

        with suppress(DecodeError):  # The variables can be read without it.
            objects = model_objects(model_file)
            return {each.path: each.name for each in objects if each.weight is each}
    return {}


def _object_graph(tensors: Mapping[str, Tensor]) -> tuple[bytes, Any] | None:
    """Its bytes and its message. If it is damaged, whoever reads it as a tensor is told why."""
    if OBJECT_GRAPH not in tensors or not tensors[OBJECT_GRAPH].holds:
        return None
    with suppress(Error):
        if isinstance(reader := tensors[OBJECT_GRAPH].reader, Extent):
            (data,) = reader.objects()
            return data, parse("TrackableObjectGraph", data)
    return None


def object_graph_of(tensors: Tensors) -> bytes | None:
    """None unless it is sound. Then it is compared, or found damaged, as any other tensor."""
    found = _object_graph(tensors.tensors)
    return found[0] if found else None


def named_graph(data: bytes, tensors: Tensors) -> Any:
    """An object graph, with any names that its tensors got from their model."""
    graph = parse("TrackableObjectGraph", data)
    for attribute in (each for node in graph.nodes for each in node.attributes):
        if not attribute.full_name and (key := attribute.checkpoint_key) in tensors:
            name = tensors.tensors[key].name
            if name not in (key, key.removesuffix(VARIABLE_SUFFIX)):
                attribute.full_name = name
    return graph


def checkpoint_objects(tensors: Tensors) -> list[Object]:
    return objects_of(named_graph(object_graph_of(tensors) or b"", tensors))
