"""Telling sources apart by their content, and looking inside those that hold others."""

import io
import mmap
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from descodec.display.text import printable
from descodec.display.words import listing
from descodec.errors import LimitError, SchemaError
from descodec.files.compression import detect_compression, inflating
from descodec.files.locations import blame
from descodec.files.text import lenient_text
from descodec.sources import compiled, literals, refusals, serialized
from descodec.sources.found import (
    Finding,
    JavaClass,
    Origin,
    ProtoText,
    Rank,
    Unreadable,
    files_among,
)
from descodec.sources.limits import MAX_FILE_SIZE, MAX_NESTING, Budget, check_file_size

_HEAD_SIZE = 4096
# In a folder or an archive, any other file is read only if it starts like a descriptor.
_SOURCE_SUFFIXES = (".py", ".java", ".cc", ".cpp", ".cs", ".go", ".rb", ".proto", ".txt")
# These are most of the files in an installed package, and are not opened.
_SKIPPED_SUFFIXES = (".h", ".hpp", ".inc", ".pyi", ".pyc")
_SKIPPED_FOLDERS = ("__pycache__", "node_modules")
# A Python file with none of these, and no NUL as in UTF-16, is not worth decoding.
_PYTHON_SIGNS = (b"SerializedFile", b"serialized_pb", b"file_desc", b"proto.module", b"\0")

_LINK = "a link to another folder is not followed; name it as a source too"
_PACKED_PROTO = "protoc cannot read a .proto file in an archive; unpack it"

_SIGN = re.compile(r'\.proto\b|"(message|enum)_?[tT]ype"')  # Not every "file" is a descriptor.
_JAVA_SOURCE = re.compile(r"^[^\S\n]*// source: (\S+\.proto)\s", re.MULTILINE)
_JAVA_TYPE = re.compile(r"Protobuf (type|enum) \{@code ")
_PROTO = re.compile(
    r"""^[^\S\n]*((syntax|edition)\s*=\s*["']\w+["']\s*;|message\s+\w+\s*\{)""", re.MULTILINE
)

# What a damaged archive or stream can raise.
_DAMAGE = (BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError, OverflowError)


def search(source: str | bytes, label: str, package: str = "PACKAGE") -> list[Finding]:
    """Finds what one of the user's sources holds, or raises an error that says why it is no use."""
    origin = Origin(label, Rank.NAMED)
    with blame(label):
        if isinstance(source, bytes):
            found = _File(io.BytesIO(source), origin, Budget()).read()
        elif os.path.isdir(source):
            found = list(read_folder(source))
        else:
            found = _read_path(source, origin)
    return usable(found, label, package)


def usable(found: list[Finding], label: str, package: str) -> list[Finding]:
    """Raises an error if nothing in a source is of use.

    The notes on proto-plus modules become one, with `package` as the name to import.
    """
    findings = _without(refusals.PROTO_PLUS, found)
    if len(findings) < len(found):
        findings.append(Unreadable(refusals.PROTO_PLUS.format(package=package), Origin(label)))
    flaws = [each for each in findings if isinstance(each, Unreadable)]
    if len(flaws) < len(findings):
        return findings
    if len(flaws) == 1:
        raise flaws[0].error()
    reason = listing("no descriptor in it can be read", flaws, 5)
    raise SchemaError(reason if flaws else refusals.NOTHING_INSIDE, file=label)


def _without(reason: str, findings: list[Finding]) -> list[Finding]:
    return [f for f in findings if not (isinstance(f, Unreadable) and f.message == reason)]


def read_folder(folder: str, suffix: str = "") -> Iterator[Finding]:
    """Yields what the files below a folder hold, and names each folder that it cannot enter."""
    root = Path(folder).resolve()
    failures: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=failures.append):
        folders[:] = sorted(n for n in folders if n[0] != "." and n not in _SKIPPED_FOLDERS)
        for path in (os.path.join(parent, name) for name in folders):
            if os.path.islink(path) and not Path(path).resolve().is_relative_to(root):
                yield Unreadable(_LINK, Origin(path))
        for name in sorted(names):
            if name.endswith(suffix) and not name.endswith(_SKIPPED_SUFFIXES):
                yield from read_contained(os.path.join(parent, name), folder)
    for failure in failures:
        yield Unreadable(str(failure.strerror), Origin(failure.filename))


def read_contained(path: str, folder: str | None = None) -> list[Finding]:
    """Finds what a file holds that the user did not name. Nothing in it can stop a load."""
    try:
        return _read_path(path, Origin(path), folder) if os.path.isfile(path) else []
    except LimitError as error:
        return [Unreadable(error.message, Origin(path))]


def _read_path(path: str, origin: Origin, folder: str | None = None) -> list[Finding]:
    try:
        with open(path, "rb") as stream:
            on_disk = path if stream.seekable() else None
            return _File(stream, origin, Budget(), 0, on_disk, folder).read()
    except OSError as error:
        return [Unreadable(error.strerror or str(error), origin)]


class _File(NamedTuple):
    """Some bytes to look into. `path` is set if they are a file on disk, just as they stand."""

    stream: IO[bytes]
    origin: Origin
    budget: Budget
    depth: int = 0
    path: str | None = None
    folder: str | None = None

    def read(self) -> list[Finding]:
        origin, is_named = self.origin, self.origin.rank == Rank.NAMED
        head = self.stream.read(_HEAD_SIZE)
        self.budget.spend(size=len(head))
        if head.startswith(b"PK\x03\x04"):
            findings = _unpacked(self._members(self._rewound(head)), origin)
            # A package often carries the .proto files that its code came from.
            return _without(_PACKED_PROTO, findings) if files_among(findings) else findings
        may_be_compressed = head.startswith((b"\x1f\x8b", b"\x78"))
        if may_be_compressed and (how := detect_compression(head, len(head) < _HEAD_SIZE)):
            return _unpacked(self._inner(inflating(self._rewound(head).read, how), origin), origin)
        if compiled.NATIVE_START.match(head):
            return self._native(head) if is_named else []
        if not (is_named or _is_promising(head, origin.label)):
            return []
        data = self._whole(head)
        if is_named:
            return self._document(data) or [Unreadable(refusals.explain(data), origin)]
        is_plain_python = origin.label.endswith(".py") and not any(s in data for s in _PYTHON_SIGNS)
        return [] if is_plain_python else self._document(data)

    def _whole(self, head: bytes) -> bytes:
        rest = self.stream.read(MAX_FILE_SIZE + 1 - len(head)) if len(head) == _HEAD_SIZE else b""
        check_file_size(len(head) + len(rest))
        self.budget.spend(size=len(rest))
        return head + rest

    def _rewound(self, head: bytes) -> IO[bytes]:
        stream = self.stream if self.path else io.BytesIO(self._whole(head))
        stream.seek(0)
        return stream

    def _inner(self, stream: IO[bytes], origin: Origin) -> Iterator[Finding]:
        if self.depth == MAX_NESTING:
            raise LimitError(f"archives may be nested at most {MAX_NESTING} deep")
        yield from _File(stream, origin, self.budget, self.depth + 1).read()

    def _members(self, stream: IO[bytes]) -> Iterator[Finding]:
        with ZipFile(stream) as archive:
            members = sorted(archive.infolist(), key=lambda member: member.filename)
            self.budget.spend(members=len(members))
            for member in members:
                if not member.filename.endswith(_SKIPPED_SUFFIXES):
                    origin = Origin(f"{self.origin.label}!{member.filename}")
                    yield from _unpacked(self._member(archive, member, origin), origin)

    def _member(self, archive: ZipFile, member: ZipInfo, origin: Origin) -> Iterator[Finding]:
        # zipfile inflates a bounded amount at a time, but has no such bound for bzip2 or LZMA.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise BadZipFile("only stored and deflated files are read")
        with archive.open(member) as contents:
            yield from self._inner(contents, origin)

    def _native(self, head: bytes) -> list[Finding]:
        origin = Origin(self.origin.label)
        if not self.path:
            return list(compiled.read_native(self._whole(head), origin))
        with mmap.mmap(self.stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return list(compiled.read_native(data, origin))

    def _document(self, data: bytes) -> list[Finding]:
        origin = self.origin
        if data.startswith(compiled.CLASS_START):
            return list(compiled.read_class(data, origin))
        if findings := serialized.read_binary(data, origin):
            return findings
        text = lenient_text(data).replace("\r\n", "\n").replace("\r", "\n")
        if serialized.starts_as_descriptor(text):
            return serialized.read_text(text, origin)
        proto = ProtoText(text, origin, self.path, self.folder)
        may_be_proto = text.lstrip()[:1] not in ("", "<")  # It is not blank, nor a web page.
        if may_be_proto and origin.label.endswith(".proto"):
            is_packed = origin.rank == Rank.CONTAINED and not self.path
            return [Unreadable(_PACKED_PROTO, origin) if is_packed else proto]
        if findings := list(literals.read(text, origin)):
            return findings
        if "\n__protobuf__ = proto.module(" in text:
            return [Unreadable(refusals.PROTO_PLUS, origin)]
        if _JAVA_TYPE.search(text) and (source := _JAVA_SOURCE.search(text)):
            return [JavaClass(text, origin, source[1])]
        return [proto] if may_be_proto and origin.rank == Rank.NAMED and _PROTO.search(text) else []


def _is_promising(head: bytes, name: str) -> bool:
    if name.endswith(_SOURCE_SUFFIXES) or head.startswith(compiled.CLASS_START):
        return True
    text = lenient_text(head)
    is_text = serialized.starts_as_descriptor(text) and _SIGN.search(text)
    return bool(is_text or serialized.BINARY_START.match(head[:512]))


def _unpacked(reading: Iterator[Finding], origin: Origin) -> list[Finding]:
    """What is found in an archive or a stream. Damage that ends the reading is a finding too."""
    findings: list[Finding] = []
    try:
        findings.extend(reading)
    except LimitError as error:
        error.file = error.file or origin.label
        raise
    except _DAMAGE as error:
        findings.append(Unreadable(f"it cannot be unpacked: {printable(str(error))}", origin))
    return findings
