"""Which files are runs, and what each run is called."""

import os
import pathlib

from descodec.display.remarks import caveat
from descodec.display.text import printable
from descodec.display.words import first_few
from descodec.families.family import Opened
from descodec.families.tensorflow.recognition import EVENT_FILE
from descodec.files.folders import files_in
from descodec.files.locations import display_name
from descodec.files.shards import is_numbered

TOP = "."  # The run whose files are in the very folder that was named.


def event_files(folder: str) -> list[str]:
    """A folder's event files at any depth, a run at a time. A folder of shards has none."""
    names = os.listdir(folder)
    if any(map(is_numbered, names)) and not any(EVENT_FILE in name for name in names):
        return []
    events, others = _contents(folder)
    if events and others:
        caveat(f"not read: {', '.join(first_few(others, 5))}", printable(folder))
    return events


def has_other_files(source: Opened) -> bool:
    return os.path.isdir(source.found.path) and bool(_contents(source.found.path)[1])


def _contents(folder: str) -> tuple[list[str], list[str]]:
    """The paths of the event files, and the names of the rest. What is hidden is neither."""
    files = files_in(pathlib.Path(folder))
    events, others = [], []
    for name in sorted(files, key=os.path.split):
        if "/." in f"/{name}":
            continue
        if EVENT_FILE in files[name].name:
            events.append(os.path.join(folder, name))
        else:
            others.append(printable(name))
    return events, others


def run_names(source: Opened) -> dict[str, str]:
    """The run of each file: its folder, from the one that was named or that all are in."""
    files = source.shards or [source.current]
    folders = {file: os.path.dirname(os.path.abspath(display_name(file))) for file in files}
    top = source.found.path
    top = top if os.path.isdir(top) else os.path.commonpath(list(folders.values()))
    return {file: pathlib.Path(os.path.relpath(folders[file], top)).as_posix() for file in files}
