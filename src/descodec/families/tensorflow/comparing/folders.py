"""Comparing the files that lie beside two models."""

import hashlib
import os
import pathlib
from collections.abc import Mapping

from descodec.diffing.changes import Change
from descodec.diffing.diff import Diff
from descodec.diffing.rules import DiffOptions
from descodec.families.tensorflow.saved_model import OTHER_FILES, Files
from descodec.files.folders import require_file
from descodec.files.locations import blame
from descodec.path import Key, Name, Path

_SMALL = 1 << 16  # Bytes. A larger file is reported by its size and hash.
# Hashes of the other files, and a random id.
_FINGERPRINT = Path((Name(OTHER_FILES), Key("fingerprint.pb")))
# Where in the Python source each node was made, by generated names.
_TRACEBACKS = Path((Name(OTHER_FILES), Key("debug/saved_model_debug_info.pb")))


def file_changes(
    a: Mapping[str, Files], b: Mapping[str, Files], options: DiffOptions, exact: bool
) -> Diff:
    changes, notes = [], []
    for start, old in a.items():
        new = b[start]
        for name in sorted(old if options.partial else {*old, *new}):
            path = Path((Name(start), Key(name)))
            if not options.scope.at(path).counts or (path == _FINGERPRINT and not exact):
                continue
            before, after = (_content(side[name]) if name in side else None for side in (old, new))
            if before == after:
                continue
            if before is None or after is None:
                changes.append(Change("add" if before is None else "remove", path, before, after))
            elif path == _TRACEBACKS and not exact:
                notes.append(f"{name} differs, as it does at each saving. --exact counts it.")
            else:
                changes.append(Change("change", path, before, after))
    return Diff(changes, notes)


def _content(file: pathlib.Path) -> object:
    with blame(str(file)):
        if file.is_dir():
            return {"link": os.path.relpath(file.resolve(), file.parent.resolve())}
        require_file(file)
        size = file.stat().st_size
        if size <= _SMALL:
            return file.read_bytes()
        with file.open("rb") as stream:
            return {"size": size, "sha256": hashlib.file_digest(stream, "sha256").hexdigest()}
