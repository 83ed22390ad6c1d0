"""Taking along the files that a message names, such as an ONNX model's external data."""

import filecmp
import os
from collections.abc import Mapping

from descodec.display.remarks import remark
from descodec.display.text import printable
from descodec.errors import UsageError
from descodec.files.locations import is_url
from descodec.files.writing import atomic_copy


def copy_side_files(files: Mapping[str, str | None], target: str | None) -> None:
    """Puts beside `target` each file that `Contents.side_files` gave. None is no file's name."""
    if target is None or is_url(target) or os.path.exists(target) != os.path.isfile(target):
        for name in files:
            remark(f"the output needs {printable(name)} beside it")
        return
    copies = {}
    for name, path in files.items():
        copy = os.path.join(os.path.dirname(target), name)
        if path is None:
            remark(
                f"{printable(target)}: it needs {printable(name)} beside it, which was not found"
            )
        elif not os.path.exists(copy):
            copies[copy] = path
        elif not (os.path.samefile(path, copy) or filecmp.cmp(path, copy, shallow=False)):
            cause = "the output needs its data under this name, which another file has"
            raise UsageError(f"{cause}; remove that, or write to another folder", file=copy)
    for copy, path in copies.items():
        os.makedirs(os.path.dirname(copy) or os.curdir, exist_ok=True)
        atomic_copy(path, copy)
        remark(f"{printable(copy)}: copied, for the output needs it")
