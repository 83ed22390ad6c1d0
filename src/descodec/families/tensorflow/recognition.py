"""Which TensorFlow thing a path, a name or some bytes are.

Type names are full names in the bundled schema. None means that the input does not make it plain.
"""

import os
import re
from collections.abc import Callable, Sequence
from glob import escape, glob
from math import prod
from typing import Any

from google.protobuf.unknown_fields import UnknownFieldSet

from descodec.display.remarks import caveat
from descodec.display.text import printable
from descodec.display.words import listing
from descodec.errors import DecodeError, UsageError
from descodec.families.family import Found, Usual, name_unread_files
from descodec.families.tensorflow.bundled import schema
from descodec.files.locations import blame

SAVED_MODEL = "SavedModel"  # The path of one is that of its `saved_model.pb` or `.pbtxt`.
CHECKPOINT = "checkpoint"  # The path of one is its prefix.
EVENT_FILE = "tfevents"  # What the name of one has in it.

TABLE_MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")
KERAS_METADATA = "third_party.tensorflow.python.keras.protobuf.SavedMetadata"
LEGACY_SHARD = r"-(\d{5}|\?{5})-of-(\d{5})$"  # In the format from before bundles.

_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")


def locate(path: str) -> Found | None:
    """Tells a SavedModel's folder and any name for a checkpoint from a file that stands alone.

    A folder that is neither stands for the one such folder that is all it holds, or is left to be
    read as runs. A state file stands for its checkpoint.
    """
    if os.path.isdir(path):
        return _in_folder(path)
    if _is_state_file(path):
        return Found(_latest_checkpoint(path), CHECKPOINT, has_messages=False)
    prefix = _checkpoint_prefix(path)
    return Found(prefix, CHECKPOINT, has_messages=False) if prefix else None


def _is_state_file(path: str) -> bool:
    """Tells whether this is the text file that names a folder's checkpoints."""
    return os.path.basename(path) == "checkpoint" and os.path.isfile(path) and not _is_table(path)


def is_model_file(path: str) -> bool:
    return os.path.basename(path) in _MODEL_FILES and os.path.isfile(path)


def has_other_checkpoints(prefix: str) -> bool:
    folder, name = os.path.split(prefix)
    return any(each != f"{name}.index" for each in glob("*.index", root_dir=folder or "."))


def name_files_beside_checkpoint(found: Found) -> None:
    """A checkpoint is only tensors. TensorFlow 1 saves its graph beside it, under its prefix."""
    if found.kind != CHECKPOINT:
        return
    if found.folder:
        own = escape(re.sub(LEGACY_SHARD, "", os.path.basename(found.path)))
        patterns = [f"{own}.index", f"{own}.data-*-of-*", f"{own}-?????-of-?????"]
        parts = [name for each in patterns for name in glob(each, root_dir=found.folder)]
        name_unread_files(found, ["checkpoint", *parts])
    elif os.path.isfile(graph := f"{found.path}.meta"):
        caveat(f"not read: {printable(os.path.basename(graph))}")


def _in_folder(folder: str) -> Found | None:
    def matches(*patterns: str) -> list[str]:
        return [path for each in patterns for path in sorted(glob(f"{escape(folder)}/{each}"))]

    if models := matches(*_MODEL_FILES):
        return Found(models[0], SAVED_MODEL)
    if _is_state_file(state := os.path.join(folder, "checkpoint")):
        return Found(_latest_checkpoint(state), CHECKPOINT, has_messages=False, folder=folder)
    legacy = [path for path in matches("*.ckpt*", "*-00000-of-?????") if _is_table(path)]
    choices = matches("*.index") or legacy
    if len(choices) == 1:
        return (locate(choices[0]) or Found(choices[0]))._replace(folder=folder)
    if not choices and matches(f"*{EVENT_FILE}*"):
        return Found(folder)
    inner = matches("*/saved_model.pb*", "*/checkpoint")
    if len(inner) == len(entries := matches("*")) == 1:
        return locate(entries[0])
    runs = dict.fromkeys(map(os.path.dirname, matches(f"*/*{EVENT_FILE}*")))
    if not choices and all(os.path.dirname(path) in runs for path in inner):
        return None
    choices += [*inner, *runs]
    names = [printable(re.sub(r"/saved_model\.pb(txt)?$", "", path)) for path in choices]
    raise UsageError(listing("say which to open", names, 10), file=folder)


def _latest_checkpoint(state: str) -> str:
    with blame(state), open(state, "rb") as file:
        message: Any = schema()["tensorflow.CheckpointState"].from_text(file.read())
    folder, named = os.path.dirname(state), message.model_checkpoint_path
    if not named:
        raise DecodeError("this state file names no checkpoint", file=state)
    recorded = os.path.join(folder, named)
    # In a copied folder, an absolute path still leads to the original. The copy is what is meant.
    beside = os.path.join(folder, re.split(r"[/\\]", named)[-1])
    for path in (beside, recorded) if os.path.isabs(named) else (recorded, beside):
        if prefix := _checkpoint_prefix(path):
            if _is_inside(prefix, folder):
                return prefix
            where = printable(os.path.normpath(prefix))
            message = f"it names a checkpoint outside its folder; to read that one, name {where}"
            raise UsageError(message, file=state)
    raise DecodeError(f'the checkpoint that it names, "{printable(named)}", is missing', file=state)


def _is_inside(path: str, folder: str) -> bool:
    """As the two are spelled, or as their links resolve."""
    above = os.path.dirname(path)
    return any(
        os.path.join(resolve(above), "").startswith(os.path.join(resolve(folder), ""))
        for resolve in (os.path.abspath, os.path.realpath)
    )


def _checkpoint_prefix(path: str) -> str | None:
    if os.path.isfile(path):
        if suffix := re.search(r"\.(index|data-\d{5,}-of-\d{5,})$", path):
            return path[: suffix.start()]
        return path if _is_table(path) else None
    if os.path.isfile(f"{path}.index"):
        return path
    first_shards = glob(f"{escape(re.sub(LEGACY_SHARD, '', path))}-00000-of-?????")
    return next(filter(_is_table, first_shards), None)


def _is_table(path: str) -> bool:
    if not os.path.isfile(path) or os.path.getsize(path) < len(TABLE_MAGIC):
        return False
    with open(path, "rb") as file:
        file.seek(-len(TABLE_MAGIC), os.SEEK_END)
        return file.read() == TABLE_MAGIC


def _is_graph(graph: Any) -> bool:
    nodes = graph.node[:20] or [n for f in graph.library.function[:1] for n in f.node_def[:20]]
    named = all(node.name and re.fullmatch(r"[A-Z_]\S*|\S+_\S+", node.op) for node in nodes)
    return bool(nodes) and named and not any(len(UnknownFieldSet(node)) for node in nodes)


def _is_saved_model(model: Any) -> bool:
    return any(_is_graph(meta.graph_def) for meta in model.meta_graphs)


def _is_run(run: Any) -> bool:
    devices = run.step_stats.dev_stats
    timed = any(device.device.startswith("/") and device.node_stats for device in devices)
    return timed or any(map(_is_graph, run.partition_graphs))


def _are_features(features: Any) -> bool:
    kinds = (feature.WhichOneof("kind") for feature in features.feature.values())
    return any(kinds) and not len(UnknownFieldSet(features))


def _is_sequence(example: Any) -> bool:
    if not all(name.isprintable() for name in example.feature_lists.feature_list):
        return False  # Each is a message that was read as a name, as in Serving's logs.
    lists = example.feature_lists.feature_list.values()
    steps = [feature for each in lists for feature in each.feature[:1]]
    return any(step.WhichOneof("kind") for step in steps) or (
        bool(lists) and _are_features(example.context)
    )


def _is_tensor(tensor: Any) -> bool:
    """As `tf.io.serialize_tensor` writes numbers: bytes that exactly fill the shape."""
    if not (tensor.dtype and tensor.HasField("tensor_shape") and tensor.tensor_content):
        return False
    count = prod(dim.size for dim in tensor.tensor_shape.dim[:32])
    return len(tensor.tensor_content) in (count * width for width in (1, 2, 4, 8, 16))


def _is_event(event: Any) -> bool:
    return 1e9 < event.wall_time < 1e10 and bool(event.WhichOneof("what"))


def _usual(name: str, file_name: str, hallmark: Callable[[Any], bool]) -> Usual:
    return Usual(f"tensorflow.{name}", file_name, hallmark=hallmark, by_any_field=True)


_TOLD_BY_BYTES = (
    _usual("SavedModel", r"saved_model\.(pb|pbtxt|json)", _is_saved_model),
    _usual("GraphDef", r"(graph|frozen(_\w+)?)\.(pb|pbtxt)|.*\.graphdef", _is_graph),
    _usual("MetaGraphDef", r".*\.meta", lambda meta: _is_graph(meta.graph_def)),
    _usual("RunMetadata", "", _is_run),
    _usual("SequenceExample", "", _is_sequence),
    _usual("Example", "", lambda example: _are_features(example.features)),
    _usual("Event", f".*{EVENT_FILE}.*", _is_event),
    Usual("tensorflow.TensorProto", hallmark=_is_tensor),  # Many types have a field `dtype`.
)
USUAL = (
    *_TOLD_BY_BYTES,
    Usual("tensorflow.CheckpointState", "checkpoint", by_any_field=True),
    Usual("tensorflow.FingerprintDef", r"fingerprint\.pb"),
    Usual(KERAS_METADATA, r"keras_metadata\.pb"),
)


def type_of_bytes(data: bytes) -> str | None:
    """Recognises one binary message of the types that TensorFlow usually saves."""
    return next((usual.type for usual in _TOLD_BY_BYTES if usual.fits(schema(), data)), None)


def type_of_records(records: Sequence[bytes]) -> str | None:
    """Recognises a stream from its first records. Those that are empty or damaged have no say."""
    names = {name for name in map(type_of_bytes, records) if name}
    if "tensorflow.SequenceExample" in names:
        names.discard("tensorflow.Example")  # A sequence with only its context has the same bytes.
    return names.pop() if len(names) == 1 else None
