"""Telling a file's format from its name and its first bytes. Plain content outranks the name."""

import json
import os
import re

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError as ParseFailure

from descodec.errors import DecodeError
from descodec.files.compression import SUFFIXES
from descodec.files.opening import File
from descodec.files.records import DelimitedRecords, is_damaged_tfrecord, is_tfrecord

STREAM_FORMATS = ("jsonl", "delimited", "tfrecord")
FORMATS = ("binary", "json", "text", *STREAM_FORMATS)

# The first suffix of each format is the one that descodec gives to files that it names.
FORMAT_SUFFIXES = {
    "binary": (".pb", ".binpb", ".bin", ".meta", ".onnx"),
    "json": (".json",),
    "text": (".pbtxt", ".txtpb", ".textproto", ".textpb", ".prototxt", ".pbtext", ".txt"),
    "jsonl": (".jsonl", ".ndjson"),
    "delimited": (".delimited",),
    "tfrecord": (".tfrecord", ".tfrecords", ".tfrec", ".tfr"),
    "npz": (".npz",),
}

_JSON = r'\s*(\{\s*["}]|\[\s*\{)'
_JSON_LINES = r"\s*+\{[^\r\n]*\}[ \t]*+[\r\n][\s\ufeff]*+\{"
_TEXT = r"(?:\s|#.*+)*+(\Z|(\w+|\[[\w./ ]+\])\s*[:{<])"
_CONTROL = r"[\0-\x08\x0e-\x1f]"
_LONGEST_FIRST_LINE = 1 << 24  # By which JSON Lines is told from JSON.


def split_name(location: str) -> tuple[str, str | None]:
    """Returns a file's name less its format and compression suffixes, and the format they name.

    A shard's number stays in the name: "a.tfrecord-00001-of-00009.gz" gives "a-00001-of-00009".
    """
    name = os.path.basename(location)
    stem, suffix = os.path.splitext(name)
    if suffix.lower() in SUFFIXES:
        name = stem
    stem, suffix = os.path.splitext(name)
    suffix, dash, shard = suffix.partition("-")
    for format, suffixes in FORMAT_SUFFIXES.items():
        if suffix.lower() in suffixes:
            return stem + dash + shard, format
    return name, "tfrecord" if ".tfevents." in name else None


def refuse_foreign(head: bytes) -> None:
    """Names a file that people take for protobuf, and that is not."""
    if head.startswith(b"version https://git-lfs.github.com/spec/"):
        what = "a Git LFS pointer, not the file that it stands for; fetch that with `git lfs pull`"
    elif head.startswith(b"\x89HDF\r\n\x1a\n"):
        what = "an HDF5 file, such as a Keras .h5 model, not protobuf; h5py reads it"
    elif head.startswith(b"PK\x03\x04") and b"keras_version" in head:
        what = "a Keras archive, not protobuf; Keras's model.export() makes a SavedModel of it"
    elif head.startswith(b"PK\x03\x04"):
        what = "a zip archive, not protobuf; unpack it first"
    elif head[2:8] == b"\0\0TFL3":
        what = "a TFLite model, which is a FlatBuffer, not protobuf"
    elif head[257:263] in (b"ustar\0", b"ustar ") and head[99] == 0:
        what = "a tar archive, not protobuf; unpack it first"
    elif head[:100].lstrip().lower().startswith((b"<!doctype html", b"<html")):
        what = "a web page, not protobuf; download the raw file"
    else:
        return
    raise DecodeError(f"this is {what}")


def detect_format(location: str, file: File) -> str:
    """Returns one of FORMATS."""
    head, whole = file.head, file.whole
    if is_tfrecord(head) or is_damaged_tfrecord(head):
        return "tfrecord"
    refuse_foreign(head)
    named = split_name(location)[1]
    written = _written_format(head)
    if named in STREAM_FORMATS and (named == "jsonl" or written != "jsonl"):
        return named
    if named in ("json", "text"):
        # A comment may open either, so only JSON's own start outranks the name.
        return written if written in ("json", "jsonl") else named
    if written == "json" and not whole and head.count(b"\n") < 2:
        file.look_ahead(_LONGEST_FIRST_LINE)
        return _written_format(file.head) or written
    if written and not (whole and named == "binary" and _is_message(head)):
        return written
    if not (whole and _is_message(head)) and _is_delimited(file):
        return "delimited"
    return "binary"


def _written_format(head: bytes) -> str | None:
    text = head.decode(json.detect_encoding(head), "replace")
    if not text.strip() or re.search(_CONTROL, text):
        return None
    if re.match(_JSON, text):
        return "jsonl" if re.match(_JSON_LINES, text) else "json"
    return "text" if re.match(_TEXT, text) else None


def _is_message(data: bytes) -> bool:
    try:
        Empty.FromString(data)
    except ParseFailure:
        return False
    return True


def _is_delimited(file: File) -> bool:
    """Tells whether the head is a run of messages with their lengths. The last may be cut off."""
    count = 0
    try:
        for record in DelimitedRecords(file.head_stream()):
            if not _is_message(record):
                return False
            count += bool(record)
    except DecodeError:
        return count >= 3
    return count >= (1 if file.whole else 3)
