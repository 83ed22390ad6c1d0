"""The files in a SavedModel's folder."""

import os
from pathlib import Path
from typing import Any

from descodec.errors import DecodeError
from descodec.files.formats import refuse_foreign
from descodec.files.locations import blame
from descodec.files.opening import open_file
from descodec.tf.bundled import parse, schema
from descodec.tf.recognition import type_of_bytes


def read_model(model_file: str) -> Any:
    """Reads a `saved_model.pb` or `saved_model.pbtxt`."""
    codec = schema()["tensorflow.SavedModel"]
    with blame(model_file), open_file(model_file) as file:
        refuse_foreign(file.head)
        data = file.read()
        if model_file.endswith(".pbtxt"):
            model: Any = codec.from_text(data)
        elif (found := type_of_bytes(data)) not in (None, codec.name):
            raise DecodeError(f"this is a {found}, not a SavedModel; name the file itself")
        else:
            model = codec.decode(data)
        if not model.meta_graphs:
            raise DecodeError("it holds no meta graph")
    return model


def asset_files(model_file: str) -> dict[str, Path]:
    """Returns the files in `assets` and `assets.extra`, by their paths from the model's folder."""
    folder = Path(os.path.dirname(model_file))
    files = [file for name in ("assets", "assets.extra") for file in (folder / name).rglob("*")]
    return {file.relative_to(folder).as_posix(): file for file in sorted(files) if file.is_file()}


def declared_assets(meta: Any) -> list[str]:
    """Returns the paths of the assets that a MetaGraphDef needs."""
    assets = list(meta.asset_file_def)
    if "saved_model_assets" in meta.collection_def:
        packed = meta.collection_def["saved_model_assets"].any_list.value
        assets += [parse("AssetFileDef", item.value) for item in packed]
    return sorted({f"assets/{asset.filename}" for asset in assets})
