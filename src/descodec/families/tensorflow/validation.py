"""Checking a whole checkpoint or SavedModel."""

import os
import pathlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from farmhash import Fingerprint64

from descodec.convert.shallow import canonical
from descodec.display.remarks import caveat
from descodec.display.text import printable
from descodec.display.words import first_few
from descodec.errors import DecodeError, Error, Problem, ValidationError
from descodec.families.family import FILE, Found, require_valid
from descodec.families.tensorflow.bundled import parse, schema
from descodec.families.tensorflow.checkpoints.checkpoint import open_checkpoint
from descodec.families.tensorflow.graphs import declared_assets
from descodec.families.tensorflow.loading import model_problems, needs_checkpoint, variable_problems
from descodec.families.tensorflow.object_problems import stale_keras_metadata
from descodec.families.tensorflow.recognition import (
    KERAS_METADATA,
    SAVED_MODEL,
    is_model_file,
    locate,
)
from descodec.families.tensorflow.saved_model import files_beside, optional_file, read_model
from descodec.families.tensorflow.vocabularies import (
    constant_table_faults,
    outside_files,
    table_readers,
    vocabulary_fault,
)
from descodec.files.folders import require_file
from descodec.files.locations import Location, blame
from descodec.path import Key, Name, Path
from descodec.tensors.tensor import Tensors

_INDEX = "variables/variables.index"


def validate(path: Location, *, structure_only: bool = False) -> list[Problem]:
    """Reads all of a checkpoint or a SavedModel's folder, and returns what is wrong with it.

    A damaged tensor's problem has the path `tensors["name"]`. Each message names the file at fault.
    With `structure_only`, nodes are not held against their ops.
    """
    name = os.fspath(path)
    found = Found(name, SAVED_MODEL) if is_model_file(name) else locate(name) or Found(name)
    if found.kind == FILE:
        open_checkpoint(name)  # Raises, and says what the file is if that is known.
    return problems_of(found, lambda: open_checkpoint(found.path), structure_only)


def problems_of(
    found: Found, open_tensors: Callable[[], Tensors], structure_only: bool
) -> list[Problem]:
    check = _Check(structure_only)
    if found.kind == SAVED_MODEL:
        check.saved_model(pathlib.Path(found.path), open_tensors)
    else:
        with check.noting():
            check.checkpoint(open_tensors())
    return check.problems


class _Check:
    def __init__(self, structure_only: bool) -> None:
        self._structure_only = structure_only
        self.problems: list[Problem] = []

    @contextmanager
    def noting(self, path: Path | None = None) -> Iterator[None]:
        """Ends the block at a failure, which becomes a problem."""
        try:
            yield
        except Error as error:
            file = f" (in {printable(os.path.basename(error.file))})" if error.file else ""
            for each in error.problems if isinstance(error, ValidationError) else [error]:
                place = path or each.path or Path()
                problem = Problem(place, each.message + file, each.offset, each.line, each.column)
                self.problems.append(problem)

    def checkpoint(self, checkpoint: Tensors) -> None:
        for tensor in checkpoint.tensors.values():
            with self.noting():
                for _ in () if tensor.is_verified else tensor.chunks():
                    pass

    def saved_model(self, file: pathlib.Path, open_tensors: Callable[[], Tensors]) -> None:
        metas, data = [], b""
        with self.noting(), blame(str(file)):
            data = read_model(str(file))
            model = parse("SavedModel", data)
            metas = model.meta_graphs
            require_valid(schema()["tensorflow.SavedModel"], data)
            if not metas:
                raise DecodeError("it holds no meta graph")
            self.problems += model_problems(model, self._structure_only)
        for number, meta in enumerate(metas):
            with self.noting(path := Path((Name("meta_graphs"), Key(number)))):
                for asset in declared_assets(meta):
                    if not os.path.exists(os.path.join(file.parent, "assets", asset)):
                        self.problems.append(Problem(path, f"assets/{printable(asset)} is missing"))
                self._vocabularies(meta, file.parent / "assets")
                self.problems += [Problem(path, fault) for fault in constant_table_faults(meta)]
                if files := list(map(printable, outside_files(meta))):
                    caveat(f"needs files outside its folder: {', '.join(first_few(files, 3))}")
        with self.noting():
            self._files(str(file))
        with self.noting():
            self._variables(open_tensors(), metas)
        with self.noting():
            layers = _companion(file.with_name("keras_metadata.pb"), KERAS_METADATA).nodes
            for meta in metas[:1]:
                self.problems += stale_keras_metadata(layers, meta.object_graph_def)
        with self.noting():
            _companion(file.parent / "debug/saved_model_debug_info.pb", "tensorflow.GraphDebugInfo")
        with self.noting():
            fingerprint = _companion(file.with_name("fingerprint.pb"), "tensorflow.FingerprintDef")
            for name in _changed_files(file, data, fingerprint) if metas else ():
                text = f"{name} changed after it was saved: fingerprint.pb has another hash of it"
                self.problems.append(Problem(Path(), text))

    def _vocabularies(self, meta: Any, folder: pathlib.Path) -> None:
        for asset, attrs in table_readers(meta):
            if os.path.basename(asset) == asset and (folder / asset).is_file():
                with (folder / asset).open("rb") as lines:
                    if fault := vocabulary_fault(lines, attrs):
                        self.problems.append(Problem(Path((Name("assets"), Key(asset))), fault))

    def _files(self, model_file: str) -> None:
        for start, files in files_beside(model_file).items():
            for name, file in files.items():
                with self.noting(Path((Name(start), Key(name)))):
                    if not file.is_dir():
                        require_file(file)

    def _variables(self, variables: Tensors, metas: Sequence[Any]) -> None:
        self.checkpoint(variables)
        if variables:
            found = [problem for meta in metas for problem in variable_problems(meta, variables)]
            self.problems += dict.fromkeys(found)
        elif any(map(needs_checkpoint, metas)):
            message = f"the model has variables, but {_INDEX} is missing"
            self.problems.append(Problem(Path(), message))
        elif any(meta.object_graph_def.nodes for meta in metas):
            caveat(f"tf.saved_model.load needs {_INDEX}, which is missing")


def _companion(file: pathlib.Path, type_name: str) -> Any:
    """The message in a file that a model need not have. Empty if it has none."""
    with blame(str(file)):
        require_valid(schema()[type_name], data := optional_file(file))
    return schema()[type_name].decode(data)


def _changed_files(model: pathlib.Path, data: bytes, fingerprint: Any) -> Iterator[str]:
    """The files whose hashes differ from those that were recorded. `data` is the message."""
    # The first producer, number 0, kept another hash in that field.
    checksum = fingerprint.version.producer and fingerprint.saved_model_checksum
    if checksum and Fingerprint64(optional_file(model)) != checksum:
        # TensorFlow hashes the message with its maps sorted, and may have saved it otherwise.
        in_order = canonical(schema()["tensorflow.SavedModel"].plan, data)
        if Fingerprint64(in_order) != checksum:
            yield model.name
    checksum, index = fingerprint.checkpoint_hash, model.parent / _INDEX
    if checksum and index.is_file() and Fingerprint64(optional_file(index)) != checksum:
        yield _INDEX
