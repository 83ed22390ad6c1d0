"""Descriptors in Python packages: named as `py:NAME`, or imported by generated code.

Modules are found on disk. None is imported, and nor is a package above it.
"""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache, partial
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from descodec.display.text import printable
from descodec.errors import SchemaError, UsageError
from descodec.files.text import lenient_text
from descodec.sources.bundled import RUNTIME
from descodec.sources.found import Finding, Origin, ProtoFile, Unreadable, files_among
from descodec.sources.refusals import PROTO_PLUS
from descodec.sources.search import read_contained, read_folder, search, usable

# An import of generated code, as the generators write it and as people edit it.
_IMPORT = re.compile(
    r"^[ \t]*(?:from (?P<dots>\.*)(?:(?P<package>[\w.]*) import )??|import )"
    r"(?P<module>[\w.]+_pb2?)\b",
    re.MULTILINE,
)


def search_installed(name: str) -> list[Finding]:
    """Finds what an installed module or package holds. Its generated Python, if any, is enough."""
    if not all(part.isidentifier() for part in name.split(".")):
        raise UsageError(f"py: takes the name that Python imports, not {printable(name)}")
    paths = _locate(name.split("."))
    if not paths:
        raise SchemaError(f"{sys.executable} has no module {name}; install it, or name its folder")
    first = str(paths[0])
    if os.path.isfile(first):
        exported = [] if read_contained(first) else _exported(first, installed=True)
        return [*exported] or search(first, first, name)
    findings = [each for path in paths for each in read_folder(str(path), ".py")]
    if not findings and any(b"gapic" in path.read_bytes() for path in paths[0].glob("*.py")):
        # This is a client library of Google's, which presents the proto-plus types of another.
        findings = [Unreadable(PROTO_PLUS, Origin(first))]
    findings = findings or [each for path in paths for each in read_folder(str(path))]
    return usable(findings, f"py:{name}", name)


def imported_files(files: Sequence[ProtoFile], installed: bool) -> Iterator[ProtoFile]:
    """Follows the imports of generated Python, to the files that no source has.

    With `installed`, they are looked for in all installed packages too.
    """
    exported = cache(partial(_exported, installed=installed))
    present = {*RUNTIME, *(file.name for file in files)}
    pending = list(files)
    for file in pending:
        path, wanted = file.origin.label, set(file.proto.dependency) - present
        if wanted and path.endswith(".py") and os.path.isfile(path):
            for found in chain.from_iterable(map(exported, _imports(path, installed))):
                if found.name in wanted and found.name not in present:
                    present.add(found.name)
                    pending.append(found)
                    yield found


def _exported(path: str, installed: bool) -> list[ProtoFile]:
    """A module with no descriptor of its own may stand for those that it imports."""
    imported = (each for module in _imports(path, installed) for each in read_contained(module))
    return files_among(read_contained(path)) or files_among(imported)


def _imports(path: str, installed: bool) -> Iterator[str]:
    """The generated modules that the one at `path` may mean by its imports, the likeliest first."""
    file = Path(os.path.abspath(path))
    for found in _IMPORT.finditer(lenient_text(file.read_bytes())):
        parts = f"{found['package'] or ''}.{found['module']}".strip(".").split(".")
        levels = len(found["dots"] or "")
        roots = file.parents[levels - 1 : levels] if levels else file.parents
        paths = [root.joinpath(*parts).with_suffix(".py") for root in roots]
        if installed and not levels:
            paths += _locate(parts)
        paths.append(file.with_name(f"{parts[-1]}.py"))  # Files are often copied into one folder.
        yield from (str(each) for each in paths if os.path.isfile(each))


def _locate(parts: Sequence[str]) -> list[Path]:
    """The file of a module, or the folders of a package. A namespace package may have several."""
    paths = []
    for top in _top_level(parts[0]):
        path = top.joinpath(*parts[1:])
        if os.path.isfile(path / "__init__.py"):
            return [path]
        if os.path.isfile(module := path.with_suffix(".py")):
            return [module]
        if os.path.isdir(path):
            paths.append(path)
    return paths


def _top_level(name: str) -> list[Path]:
    """Where a top-level package may be. Only the import system knows of editable installs."""
    try:
        spec = find_spec(name)  # Given a dotted name, this would import the parents.
    except ValueError:
        spec = None
    known = list(spec.submodule_search_locations or ()) if spec else []
    if spec and spec.has_location and spec.origin and not known:
        known = [spec.origin.removesuffix(".py")]
    on_path = [os.path.join(root, name) for root in sys.path]
    return list(dict.fromkeys(Path(os.path.abspath(path)) for path in known + on_path))
