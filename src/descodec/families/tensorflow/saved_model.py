"""The files in a SavedModel's folder."""

import os
import pathlib
import re

from descodec.diffing.scan import checked
from descodec.errors import DecodeError
from descodec.families.tensorflow.bundled import parse, schema
from descodec.families.tensorflow.object_graphs import Object, objects_of
from descodec.families.tensorflow.recognition import KERAS_METADATA, type_of_bytes
from descodec.files.folders import files_in, require_file
from descodec.files.foreign import refuse_foreign
from descodec.files.format import Head
from descodec.files.formats import named_format
from descodec.files.locations import blame
from descodec.files.opening import open_file
from descodec.files.writing import protect

OTHER_FILES = "files"

_ASSET_FOLDERS = {"assets": "assets", "assets.extra": "assets_extra"}  # With their names in a path.
_PARSED = re.compile(r"keras_metadata\.pb|variables/variables(\.index|(\.data)?-\d+-of-\d+)?")

Files = dict[str, pathlib.Path]


def read_model(model_file: str) -> bytes:
    """Returns the sound wire bytes of a `saved_model.pb` or `saved_model.pbtxt`."""
    codec = schema()["tensorflow.SavedModel"]
    with blame(model_file), open_file(model_file) as file:
        refuse_foreign(file.head)
        content = file.read()
        if text := Head(content, named=named_format(model_file)).text.lstrip():
            return (codec.encode_json if text.startswith("{") else codec.encode_text)(content)
        if (found := type_of_bytes(content)) not in (None, codec.name):
            raise DecodeError(f"this is a {found}, not a SavedModel")
        return checked(codec.plan, content)


def model_objects(model_file: str) -> list[Object]:
    """Those of the first meta graph."""
    metas = parse("SavedModel", read_model(model_file)).meta_graphs
    return objects_of(metas[0].object_graph_def) if metas else []


def files_beside(model_file: str) -> dict[str, Files]:
    """Each file that is taken as bytes, under the name that its path starts with."""
    parts: dict[str, Files] = {start: {} for start in [*_ASSET_FOLDERS.values(), OTHER_FILES]}
    model = pathlib.Path(model_file)
    files = files_in(model.parent)
    protect(*map(str, files.values()))
    for name, file in files.items():
        first, _, rest = name.partition("/")
        if rest and first in _ASSET_FOLDERS:
            parts[_ASSET_FOLDERS[first]][rest] = file
        elif name != model.name and not _PARSED.fullmatch(name):
            parts[OTHER_FILES][name] = file
    return parts


def optional_file(file: pathlib.Path) -> bytes:
    """The content of a file that a model need not have."""
    if not os.path.lexists(file):
        return b""
    require_file(file)
    with blame(str(file)):
        return file.read_bytes()


def keras_metadata(model_file: str) -> bytes:
    file = pathlib.Path(model_file).with_name("keras_metadata.pb")
    with blame(str(file)):
        return schema()[KERAS_METADATA].encode(optional_file(file))
