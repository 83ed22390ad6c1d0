"""The metadata of Keras 2: a JSON object for each layer, from which Keras builds the layer again.

So its settings count as much as the graph does. They are compared as parsed values, and each is
told under its layer:

    ~ keras_metadata.nodes[4].metadata: head: kernel_constraint: null -> {"class_name": "NonNeg"}

A model's object repeats those of its layers, so one edit is found several times, and told once.
"""

import binascii
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from descodec.diffing.changes import Change
from descodec.families.tensorflow.comparing.generated import Renaming, uncounted
from descodec.path import Name

_LAYER_NAME = re.compile(r'"name": "([^"\\]*)"')
# A setting may be spelled as a layer's name is, as "softmax" and "dropout" are.
_SETTING = r'"(?:\w*activation|function_type)": "[^"\\]*"|"(?:activation|dropout)":'
_STRING = re.compile(rf'{_SETTING}|"((?:[^"\\]|\\.)*)"')

# What Keras works out from the settings, and checks a layer's inputs by.
_WORKED_OUT = {"shared_object_id", "build_input_shape", "input_spec", "save_spec", "full_save_spec"}
_OBJECT_ID = re.compile(r', "shared_object_id": \d+')
_HOLDERS = {"config", "model_config"}  # Keys that add nothing to the name of a setting.
_CODE_START = ("4w", "Yw")  # The first byte of a marshalled code object, in base64.
_ROOM = 60  # Characters of a value.
_ABSENT: Any = object()


class Setting(NamedTuple):
    """One value that differs."""

    layer: str
    keys: tuple[str, ...]
    old: Any
    new: Any

    @property
    def is_worked_out(self) -> bool:
        return not _WORKED_OUT.isdisjoint(self.keys)

    @property
    def summary(self) -> str:
        name = ".".join(key for key in self.keys if key not in _HOLDERS)
        if not name and _ABSENT in (self.old, self.new):
            return f"{self.layer}: this layer {'is new' if self.old is _ABSENT else 'is gone'}"
        return f"{self.layer}: {name}: {_spelled(self.old)} -> {_spelled(self.new)}"

    @property
    def identity(self) -> tuple[str, str]:
        """The same wherever the metadata repeats this difference."""
        return self.summary, f"{_as_json(self.old)} {_as_json(self.new)}"

    def as_change(self, whole: Change) -> Change:
        old, new = (None if value is _ABSENT else value for value in (self.old, self.new))
        return whole.replace(held_old=old, held_new=new, details={"summary": self.summary})


def adopt_layer_names(layers: Sequence[tuple[Any, Any]]) -> None:
    """Gives the layers in B's `metadata` the counters that their partners have in A's."""
    rename = Renaming()
    for pair in layers:
        olds, news = (_LAYER_NAME.findall(layer.metadata) for layer in pair)
        for ours, theirs in zip(olds, news, strict=False):
            if uncounted(ours) == uncounted(theirs):
                rename.pair(ours, theirs)
    if not rename.changed():
        return

    names = {name for _, new in layers for name in _LAYER_NAME.findall(new.metadata)}

    def renamed(string: re.Match[str]) -> str:
        return f'"{rename(string[1])}"' if string[1] in names else string[0]

    for _, new in layers:
        if new.metadata:
            new.metadata = _STRING.sub(renamed, new.metadata)


def settings_in(change: Change) -> list[Setting] | None:
    """What a change to a `metadata` does to its settings. None if it is no change to Keras's."""
    if change.path.steps[-1:] != (Name("metadata"),):
        return None
    try:
        old, new = json.loads(change.old), json.loads(change.new)
        return list(_differences(str(old["name"]), (), old, new))
    except (TypeError, ValueError, LookupError, RecursionError):
        return None


def _differences(layer: str, keys: tuple[str, ...], old: Any, new: Any) -> Iterator[Setting]:
    """The order of an object's keys is no difference. That of a list is."""
    ours, theirs = _layers(keys, old), _layers(keys, new)
    if ours is not None and theirs is not None:
        for name in ours | theirs:
            yield from _differences(name, (), ours.get(name, _ABSENT), theirs.get(name, _ABSENT))
        shared = [
            [name for name in side if name in ours and name in theirs] for side in (ours, theirs)
        ]
        if shared[0] != shared[1]:
            yield Setting(layer, keys, *shared)
    elif isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(
                layer, (*keys, key), old.get(key, _ABSENT), new.get(key, _ABSENT)
            )
    elif isinstance(old, str) and isinstance(new, str):
        if _without_source_path(old) != _without_source_path(new):
            yield Setting(layer, keys, old, new)
    elif _are_lists_of_objects(old, new) or ("function" in keys and _are_alike(old, new)):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(layer, (*keys, str(index)), *pair)
    elif _ABSENT in (old, new) or json.dumps(old, sort_keys=True) != json.dumps(
        new, sort_keys=True
    ):
        yield Setting(layer, keys, old, new)


def _layers(keys: tuple[str, ...], value: Any) -> dict[str, Any] | None:
    """A model's list of layers by their names, if that is what a value is."""
    if keys[-1:] != ("layers",) or not isinstance(value, list):
        return None
    by_name = {str(layer["config"]["name"]): layer for layer in value}
    return by_name if len(by_name) == len(value) else None


def _are_lists_of_objects(old: Any, new: Any) -> bool:
    return _are_alike(old, new) and '{"' in json.dumps(old)


def _are_alike(old: Any, new: Any) -> bool:
    return isinstance(old, list) and isinstance(new, list) and len(old) == len(new)


def _without_source_path(value: Any) -> Any:
    """A Lambda is Python's marshalled code in base64, which has the path of its script.

    The code is never loaded. A path is found by its length, which is the byte before it.
    """
    if not (isinstance(value, str) and value.startswith(_CODE_START)):
        return value
    try:
        code = binascii.a2b_base64(value)
    except ValueError:
        return value
    for found in re.finditer(rb"(?s)(?=[z\xfa](.)(?:/|[A-Z]:))", code):
        start = found.start() + 2
        end = start + found[1][0]
        if code[start:end].endswith(b".py"):
            return code[: found.start()] + code[end:]
    return value


def _as_json(value: Any) -> str:
    return "nothing" if value is _ABSENT else _OBJECT_ID.sub("", json.dumps(value))


def _spelled(value: Any) -> str:
    text = _as_json(value)
    return text if len(text) <= _ROOM else f"{text[: _ROOM - 3]}..."
