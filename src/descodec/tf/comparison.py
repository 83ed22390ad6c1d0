"""Diffs under TensorFlow's rules: of messages, checkpoints and whole SavedModels."""

import hashlib
import os
import pathlib
from collections.abc import Collection, Iterator
from typing import Any

from google.protobuf.message import Message

from descodec.convert import runtime
from descodec.convert.plan import Plan
from descodec.diffing.changes import Change, Diff
from descodec.diffing.checking import check
from descodec.diffing.compare import diff_messages
from descodec.diffing.rules import Options
from descodec.diffing.streams import diff_streams
from descodec.errors import UsageError, suggestion
from descodec.files.locations import Location, blame
from descodec.path import Key, Name, Path
from descodec.shortcuts import codec_for
from descodec.tf.bundled import schema
from descodec.tf.checkpoint import read_checkpoint, variables_of
from descodec.tf.checkpoint_diff import tensor_changes
from descodec.tf.contents import open_contents, read_model
from descodec.tf.embedded import OBJECT_GRAPH_TYPE
from descodec.tf.graph_diff import graph_changes
from descodec.tf.model_report import ModelDiff, edits_first
from descodec.tf.recognition import KERAS_METADATA, locate
from descodec.tf.rules import RULES

_ASSET_FOLDERS = {"assets": "assets", "assets_extra": "assets.extra"}  # By their names in a path.
_SMALL_ASSET = 1 << 16  # Bytes. A larger one is reported by its size and hash.


def diff(a: Location | Message, b: Location | Message, **options: Any) -> Diff:
    """Compares two messages, or what is at two paths, under TensorFlow's rules.

    The options are those of `Codec.diff`.
    """
    options.setdefault("rules", RULES)
    parsed = Options(**options)
    if isinstance(a, Message) and isinstance(b, Message):
        plan = codec_for(a).plan
        return diff_data(plan, runtime.serialize(a), runtime.wire_bytes(plan, b), parsed)
    if not isinstance(a, str | os.PathLike) or not isinstance(b, str | os.PathLike):
        raise UsageError("expected two paths or two messages")
    found = diff_folders(a, b, parsed)
    return _diff_files(locate(a).path, locate(b).path, parsed) if found is None else found


def diff_data(plan: Plan, a: bytes, b: bytes, options: Options) -> Diff:
    """Compares the wire bytes of two messages of any type."""
    check(plan, options)
    return edits_first(*graph_changes(plan, a, b, options))


def diff_folders(a: Location, b: Location, options: Options) -> Diff | None:
    """Compares two SavedModels' folders, or two checkpoints. Returns None for anything else.

    Against a checkpoint, a SavedModel stands for its variables.
    """
    (kind_a, path_a), (kind_b, path_b) = locate(a), locate(b)
    if kind_a == kind_b == "saved_model":
        return _diff_saved_models(path_a, path_b, options)
    if "checkpoint" not in (kind_a, kind_b):
        return None
    old, new = read_checkpoint(a), read_checkpoint(b)
    check(schema()[OBJECT_GRAPH_TYPE].plan, options, besides=["tensors"])
    _check_names(options, "tensors", {*old, *new})
    notes = ["Only the SavedModel's variables were compared."] * (kind_a != kind_b)
    return edits_first(list(tensor_changes(old, new, options)), notes, ())


def _diff_files(a: str, b: str, options: Options) -> Diff:
    with open_contents(a) as (codec, old), open_contents(b) as (other, new):
        if codec is not other:
            raise UsageError(f"A holds a {codec.name}, and B a {other.name}")
        if isinstance(old, bytes) and isinstance(new, bytes):
            return diff_data(codec.plan, old, new, options)
        check(codec.plan, options, stream=True)
        streams = ([side] if isinstance(side, bytes) else side for side in (old, new))
        found = diff_streams(codec.plan, next(streams), next(streams), options)
        return ModelDiff(found, found.notes)


def _diff_saved_models(a: str, b: str, options: Options) -> Diff:
    plan = schema()["tensorflow.SavedModel"].plan
    check(plan, options, besides=["tensors", "keras_metadata", *_ASSET_FOLDERS])
    old, new = variables_of(a), variables_of(b)
    _check_names(options, "tensors", {*old, *new})
    graph = graph_changes(plan, read_model(a), read_model(b), options)
    folders = pathlib.Path(a).parent, pathlib.Path(b).parent
    changes = [
        *tensor_changes(old, new, options),
        *_asset_changes(folders, options),
        *graph.changes,
        *_metadata_changes(folders, options),
    ]
    return edits_first(changes, graph.notes, graph.scaffolding)


def _check_names(options: Options, start: str, names: Collection[str]) -> None:
    """Raises for a rule about a tensor or an asset that neither side has."""
    for rule in options.given:
        match rule.pattern.steps:
            case (Name(first), Key(name), *_) if first == start and name not in names:
                hint = suggestion(str(name), names)
                raise UsageError(f"{rule.option} `{rule.pattern}`: neither side has this{hint}")


def _asset_changes(folders: tuple[pathlib.Path, ...], options: Options) -> Iterator[Change]:
    for start, name in _ASSET_FOLDERS.items():
        old, new = (_files_in(folder / name) for folder in folders)
        _check_names(options, start, {*old, *new})
        for key in sorted(old if options.partial else {*old, *new}):
            path = Path((Name(start), Key(key)))
            if not options.ignores(path):
                before, after = (_asset(side[key]) if key in side else None for side in (old, new))
                if before != after:
                    op = "add" if before is None else "remove" if after is None else "change"
                    yield Change(op, path, before, after)


def _files_in(folder: pathlib.Path) -> dict[str, pathlib.Path]:
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file for file in files}


def _asset(file: pathlib.Path) -> object:
    size = file.stat().st_size
    if size <= _SMALL_ASSET:
        return file.read_bytes()
    with file.open("rb") as stream:
        return {"size": size, "sha256": hashlib.file_digest(stream, "sha256").hexdigest()}


def _metadata_changes(folders: tuple[pathlib.Path, ...], options: Options) -> Diff:
    codec, sides = schema()[KERAS_METADATA], []
    for file in (folder / "keras_metadata.pb" for folder in folders):
        with blame(str(file)):
            sides.append(codec.encode(file.read_bytes() if file.is_file() else b""))
    return diff_messages(codec.plan, sides[0], sides[1], options, Path((Name("keras_metadata"),)))
