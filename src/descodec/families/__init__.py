"""The families, and the questions that are put to all of them. Nothing above here names one."""

import os
from collections.abc import Sequence
from functools import lru_cache

from descodec.families.companions import Metadata, Profiler, Serving, TensorBoard
from descodec.families.descriptor_sets import DescriptorSets
from descodec.families.family import FILE, Family, Found
from descodec.families.onnx.family import Onnx
from descodec.families.tensorflow.family import TensorFlow
from descodec.files.formats import uncompressed_name
from descodec.schema import Schema

# Where two would answer, the first does.
FAMILIES: tuple[Family, ...] = (
    TensorFlow(),
    Onnx(),
    Serving(),
    Metadata(),
    TensorBoard(),
    Profiler(),
    DescriptorSets(),
)
_OTHERS = Family()
_USUAL = [usual for family in FAMILIES for usual in family.usual]


def default_schema() -> Schema:
    """The schema whose types are meant where nothing says which."""
    return FAMILIES[0].schema


def locate(path: str) -> tuple[Found | None, Family | None]:
    """What a local path stands for, and the family that says so. Most paths are just files."""
    for family in FAMILIES:
        if found := family.locate(path):
            if os.path.isdir(found.path):  # It is to be read as shards, whatever else it holds.
                break
            return found, None if found.kind == FILE else family
    return None, None


def shards_in(folder: str) -> list[str]:
    return [shard for family in FAMILIES for shard in family.shards_in(folder)]


# A type goes by its full name, and None means that the input does not tell.


def type_by_name(path: str) -> str | None:
    """The type that is usually saved under such a name. Content is the better witness."""
    name = uncompressed_name(path)
    return next((usual.type for usual in _USUAL if usual.is_named(name)), None)


def type_of_file(path: str) -> str | None:
    """Recognises a local file of one binary message, which may be large, without reading it."""
    return next((usual.type for usual in _USUAL if usual.is_file and usual.is_file(path)), None)


def type_of_records(records: Sequence[bytes]) -> str | None:
    return next(filter(None, (family.type_of_records(records) for family in FAMILIES)), None)


def type_of_text(opening: Sequence[str], fields: Sequence[str]) -> str | None:
    """Recognises text or JSON by its first few names at any depth, or by top-level `fields`."""
    for usual in _USUAL:
        if usual.opens_with(opening):
            return usual.type
    types = [
        usual.type
        for family in FAMILIES
        for usual in family.usual
        if fields and usual.by_any_field and usual.has_fields(family.schema, fields)
    ]
    return types[0] if len(types) == 1 else None


@lru_cache(maxsize=1024)
def family_of(type_name: str) -> Family:
    """The family that knows the longest start of a type's name."""
    owners = {
        package: family
        for family in FAMILIES
        for package in family.packages
        if f"{type_name}.".startswith(f"{package}.")
    }
    return owners[max(owners, key=len)] if owners else _OTHERS
