"""What can break a SavedModel's callers though its signatures stay as they were."""

import hashlib
import re
from collections.abc import Callable, Iterator
from typing import Any

from descodec.diffing.changes import Change
from descodec.display.remarks import caveat
from descodec.families.family import GRAPHS_DIFFER, Opened
from descodec.families.tensorflow.checkpoints.checkpoint import variables_of
from descodec.families.tensorflow.comparing.comparison import file_content
from descodec.families.tensorflow.contents import ModelContents
from descodec.families.tensorflow.python_calls import python_breaks
from descodec.families.tensorflow.recognition import is_model_file
from descodec.families.tensorflow.saved_model import files_beside
from descodec.tensors.tensor import Tensor

# The integers that any training changes: counts of steps, and the state of random numbers.
_OF_TRAINING = re.compile(r"(?:\biter(?:ations?)?|step|count|counter|seed_generator_state)[_\d]*$")


def undeclared_breaks(a: Opened, b: Opened, graphs_differ: Callable[[], bool]) -> Iterator[Change]:
    """Yields what is sure to break. If nothing is, the verdict names what still may."""
    theirs = {_tags(meta): meta for meta in ModelContents(b).meta_graphs()}
    pairs = [(meta, theirs.get(_tags(meta))) for meta in ModelContents(a).meta_graphs()]
    if breaks := [each for old, new in pairs if new for each in python_breaks(old, new)]:
        yield from breaks
    elif graphs_differ():
        caveat(GRAPHS_DIFFER)
    elif _variables_of(a) != _variables_of(b):
        caveat("the variables differ in shapes or in integers, so a call may still break")
    elif _assets_of(a) != _assets_of(b):
        caveat("the assets differ, so a call that fits the declared shapes may still break")


def _tags(meta: Any) -> frozenset[str]:
    return frozenset(meta.meta_info_def.tags)


def _variables_of(source: Opened) -> list[str]:
    if not is_model_file(source.found.path):
        return []
    return sorted(map(_what_calls_rest_on, variables_of(source.found.path).tensors.values()))


def _what_calls_rest_on(variable: Tensor) -> str:
    """A graph need not declare a variable's shape, and its integers may be sizes or indices."""
    digest = hashlib.sha256()
    if variable.dtype.name in ("int32", "int64") and not _OF_TRAINING.search(variable.name):
        for chunk in variable.chunks():
            digest.update(chunk.tobytes())
    return f"{variable.dtype.name} {variable.shape} {digest.hexdigest()}"


def _assets_of(source: Opened) -> dict[str, object]:
    files = files_beside(source.found.path)["assets"] if is_model_file(source.found.path) else {}
    return {name: file_content(file) for name, file in files.items()}
