"""What a name stands for: one file, a model that a family knows, or the shards of a dataset."""

import os
from collections.abc import Iterable

from descodec import families
from descodec.errors import Error, UsageError
from descodec.families.family import Family, Found
from descodec.files.locations import STANDARD, Location, blame, display_name, is_url, location_of
from descodec.files.shards import (
    is_glob,
    is_numbered,
    note_doubts,
    note_mixed_formats,
    refuse_copies,
    require_one_set,
    shards_in,
    shards_matching,
)


def locate(source: str | list[str], as_message: bool) -> tuple[Found, Family | None, list[str]]:
    """Returns what is there, its family if the path tells, and the shards of a dataset.

    A list is one dataset. `as_message` is for a file that is a message and names a model.
    """
    if isinstance(source, list):
        shards = [file for each in source for file in _files_of(location_of(each))]
        if not shards:
            raise UsageError("expected at least one path")
        name = f"{shards[0]} and {len(shards) - 1:,} more"
        refuse_copies(list(filter(is_numbered, shards)), name)  # The shell may have listed them.
        note_doubts(shards, name)
        return Found(name), None, shards
    is_message = as_message and os.path.isfile(source) and families.type_by_name(source)
    if is_message or source == STANDARD:
        return Found(source), None, []
    with blame(display_name(source)):
        found, family = (None, None) if is_url(source) else families.locate(source)
        if found is not None:
            return found, family, []
        shards = _shards_of(source)
    if shards == [source]:
        return Found(source), None, []
    if os.path.isdir(source):
        require_one_set(shards, source)
    if len(shards) > 1 or os.path.isdir(source):
        refuse_copies(shards, source)
        note_mixed_formats(shards, source)
        return Found(source), None, shards
    return locate(shards[0], as_message)


def each_input(patterns: Location | Iterable[Location]) -> list[str]:
    """Replaces each glob by its matches, and drops repeats. A folder or `name@N` stays one."""
    names = [patterns] if isinstance(patterns, str | os.PathLike) else patterns
    inputs = []
    for name in map(location_of, names):
        inputs += shards_matching(name) if is_glob(name) else [name]
    return list(dict.fromkeys(inputs))


def each_file(patterns: Location | Iterable[Location]) -> list[str]:
    """As `each_input`, with every dataset replaced by its shards."""
    files = []
    for name in each_input(patterns):
        try:
            files += _files_of(name)
        except Error:  # It fails again when it is opened, and stops no other input.
            files.append(name)
    return list(dict.fromkeys(files))


def _files_of(location: str) -> list[str]:
    with blame(display_name(location)):
        is_model = os.path.isdir(location) and families.locate(location)[0] is not None
        return [location] if is_model else _shards_of(location)


def _shards_of(location: str) -> list[str]:
    if not os.path.isdir(location):
        return shards_matching(location)
    if shards := families.shards_in(location) or shards_in(location):
        return shards
    is_partitioned = any("=" in name for name in os.listdir(location))
    hint = "; name the files of its partitions with a glob, such as '**/*.parquet'"
    cause = "this folder holds no SavedModel, checkpoint, event file or shard"
    raise UsageError(cause + hint if is_partitioned else cause)
