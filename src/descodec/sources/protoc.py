"""Compiling `.proto` text with the protoc of grpcio-tools."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet

from descodec.display.text import printable
from descodec.display.words import listing
from descodec.files.text import lenient_text
from descodec.sources.found import Origin, ProtoFile, ProtoText, Unreadable, qualify
from descodec.wire.limits import MAX_DEPTH

_MISSING = "reading .proto files needs protoc; `pip install grpcio-tools` adds it"
_IMPORT = re.compile(r"""\bimport\s+(?:\w+\s+)?["']([^"'\n\0]{1,250})["']\s*;""")
# Text from a web page has no-break spaces, which protoc takes only inside a string.
_WEB_SPACE = re.compile(r"""("(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')|\xa0""")
_WARNING = re.compile(r"^WARNING: |^W\d{4} |: warning: ")
_PACKAGE = re.compile(r"\bpackage\s+([\w.]+)\s*;")
_COMMENT_OR_STRING = re.compile(r"""//.*|/\*[\s\S]*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"?""")
_BRACE = re.compile(r"(?:\bmessage\s++(\w++)\s*+)?\{|\}")


def compile_all(
    texts: Sequence[ProtoText], include: Sequence[str], known: Mapping[str, ProtoFile]
) -> Iterator[ProtoFile | Unreadable]:
    """Compiles each file, and those that it imports from disk. `known` supplies other imports."""
    if not find_spec("grpc_tools"):
        yield from (_unreadable(text, _MISSING) for text in texts)
        return
    folders = [Path(os.path.abspath(folder)) for folder in include]
    imported = dict(pair for text in texts for pair in _imports(text, folders))
    batches: dict[Path | None, dict[str, ProtoText]] = {}
    for index, text in enumerate(texts):
        if text.path is None:
            batches.setdefault(None, {})[f"source_{index + 1}.proto"] = text
        else:
            path = Path(os.path.abspath(text.path))
            root = _root(path, text, folders, imported)
            batches.setdefault(root, {})[path.relative_to(root).as_posix()] = text
    roots = [*folders, *filter(None, batches), *imported.values()]
    with tempfile.TemporaryDirectory() as scratch, closing(_Protoc(Path(scratch), known)) as protoc:
        for first, batch in batches.items():
            yield from protoc.compile(batch, list(dict.fromkeys(filter(None, [first, *roots]))))


def _unreadable(text: ProtoText, cause: str) -> Unreadable:
    """Notes the messages in a file that protoc cannot read, so that no others pass for them."""
    code = _COMMENT_OR_STRING.sub(" ", text.text)
    package = _PACKAGE.search(code)
    scopes, types = [package[1] if package else ""], set()
    for brace in _BRACE.finditer(code):
        if brace[1] and len(scopes) <= MAX_DEPTH:
            scopes.append(qualify(scopes[-1], brace[1]))
            types.add(scopes[-1])
        elif brace[0] != "}":
            scopes.append(scopes[-1])
        elif len(scopes) > 1:
            scopes.pop()
    return Unreadable(cause, text.origin, frozenset(types))


def _imports(text: ProtoText, folders: Sequence[Path]) -> Iterator[tuple[Path, Path]]:
    """Yields the path and the root of each import that is in `folders`, or above the file."""
    above = Path(os.path.abspath(text.path)).parents if text.path else ()
    for name in _IMPORT.findall(text.text):
        root = next((root for root in [*folders, *above] if os.path.isfile(root / name)), None)
        if root:
            yield root / name, root


def _root(
    path: Path, text: ProtoText, folders: Sequence[Path], imported: Mapping[Path, Path]
) -> Path:
    """The folder that a file's name is relative to. Every import of it must use the same name."""
    candidates = [imported.get(path), *folders, *(root for _, root in _imports(text, folders))]
    package = _PACKAGE.search(text.text)
    parts = tuple(package[1].split(".")) if package else ()
    if parts and path.parts[1:-1][-len(parts) :] == parts:
        candidates.append(path.parents[len(parts)])
    if text.folder:
        candidates.append(Path(os.path.abspath(text.folder)))
    return next((root for root in candidates if root and root in path.parents), path.parent)


class _Protoc:
    """protoc, in one process for all its runs. A run that crashes that process fails alone."""

    def __init__(self, scratch: Path, known: Mapping[str, ProtoFile]) -> None:
        self._scratch = scratch
        self._known = known
        self._worker: subprocess.Popen[bytes] | None = None
        fallback = FileDescriptorSet(file=[file.proto for file in known.values()])
        (scratch / "known").write_bytes(fallback.SerializePartialToString())

    def compile(
        self, texts: dict[str, ProtoText], roots: Sequence[Path]
    ) -> Iterator[ProtoFile | Unreadable]:
        """Compiles files with one root. protoc is given copies, so it need know only UTF-8."""
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        for name, text in texts.items():
            copy = folder / "copies" / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(_WEB_SPACE.sub(lambda m: m[1] or " ", text.text).encode())
        flags = ["-Icopies", "--descriptor_set_in=../known", "-oout"]
        flags += ["--include_imports", "--include_source_info"]
        flags += [f"-I={_unsplit(root, folder / str(n))}" for n, root in enumerate(roots)]
        pending = [list(texts)]
        while pending:
            names = pending.pop()
            origin = texts[names[0]].origin
            errors = self._run(folder, [*flags, *(f"copies/{name}" for name in names)])
            if errors and len(names) > 1:  # protoc gives nothing if one file is broken.
                pending += [names[len(names) // 2 :], names[: len(names) // 2]]
            elif errors:
                yield _unreadable(texts[names[0]], listing("protoc refuses it", errors, 10))
            else:
                for proto in FileDescriptorSet.FromString((folder / "out").read_bytes()).file:
                    paths = filter(os.path.isfile, (root / proto.name for root in roots))
                    if proto.name in texts:
                        yield ProtoFile(proto, texts[proto.name].origin)
                    elif (path := next(paths, None)) or proto.name not in self._known:
                        yield ProtoFile(proto, Origin(str(path or "protoc"), origin.rank))

    def _run(self, folder: Path, arguments: Sequence[str]) -> list[str]:
        """Returns protoc's errors."""
        if self._worker is None:
            # With -P, neither the script's folder nor the working one is on the module path.
            command = [sys.executable, "-P", str(Path(__file__).with_name("protoc_worker.py"))]
            self._worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._worker.stdin and self._worker.stdout
        (folder / "errors").write_bytes(b"")
        with suppress(BrokenPipeError):
            self._worker.stdin.write(json.dumps([str(folder), *arguments]).encode() + b"\n")
            self._worker.stdin.flush()
        status = self._worker.stdout.readline().strip()
        if status == b"0":
            return []
        if not status:
            self.close()
        lines = lenient_text((folder / "errors").read_bytes()).splitlines()
        errors = [printable(s.removeprefix("copies/")) for s in lines if not _WARNING.search(s)]
        if any("File not found" in line for line in errors):
            errors.insert(0, "an import is missing; name its root folder with -I or include=")
        return errors or ["it stopped, and gave no reason"]

    def close(self) -> None:
        if self._worker:
            self._worker.communicate()
            self._worker = None


def _unsplit(root: Path, link: Path) -> Path:
    """protoc splits a root at each colon, so one that has any is reached through a link."""
    if os.pathsep not in str(root):
        return root
    link.symlink_to(root)
    return link
