"""What a search of the sources turns up."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

from google.protobuf.descriptor_pb2 import DescriptorProto, EnumDescriptorProto, FileDescriptorProto
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field

from descodec.display.text import printable
from descodec.errors import SchemaError


class Rank(IntEnum):
    """Of two files that clash, the higher wins. If neither is higher, both lose."""

    IMPORTED = 0  # Filled in from what ships with descodec and protobuf.
    BUNDLED = 1  # Asked for by name, such as "tensorflow".
    CONTAINED = 2  # Met in a folder, an archive or a binary.
    NAMED = 3  # Named directly. Only such a file can fail the whole load.


class Origin(NamedTuple):
    label: str
    rank: Rank = Rank.CONTAINED

    def __str__(self) -> str:
        return printable(self.label)


class ProtoFile:
    """One FileDescriptorProto, both as it was found and parsed."""

    def __init__(self, proto: FileDescriptorProto, origin: Origin, blob: bytes = b"") -> None:
        self.proto = proto
        self.origin = origin
        self.blob = blob or proto.SerializePartialToString()
        self.name = proto.name

    def __str__(self) -> str:
        return f"{printable(self.name)} (from {self.origin})"


class ProtoText(NamedTuple):
    """A `.proto` file. It may import the other sources' files, so it is compiled after them."""

    text: str
    origin: Origin
    path: str | None
    folder: str | None  # The folder that the user named, if it was met in one.


class JavaClass(NamedTuple):
    """Generated Java with no descriptor. It is rebuilt last, if no source had the real one."""

    text: str
    origin: Origin
    file_name: str


class Unreadable(NamedTuple):
    """Something that should hold a descriptor, and gives none."""

    message: str
    origin: Origin
    types: frozenset[str] = frozenset()  # The full names of the messages that it seems to declare.

    def __str__(self) -> str:
        return f"{self.origin}: {self.message}"

    def error(self) -> SchemaError:
        return SchemaError(self.message, file=self.origin.label)


Finding = ProtoFile | ProtoText | JavaClass | Unreadable


def files_among(findings: Iterable[Finding]) -> list[ProtoFile]:
    return [each for each in findings if isinstance(each, ProtoFile)]


def qualify(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else name


def outwards(scope: str) -> list[str]:
    """A scope, and each one that encloses it."""
    return ["", *accumulate(scope.split("."), qualify)][::-1]


def declarations(
    parent: FileDescriptorProto | DescriptorProto, scope: str = ""
) -> Iterator[tuple[str, DescriptorProto | EnumDescriptorProto]]:
    """Yields each message and enum of a file with its full name. Map entries are left out."""
    if isinstance(parent, FileDescriptorProto):
        scope, inside = parent.package, parent.message_type
    else:
        inside = parent.nested_type
    for message in inside:
        if not message.options.map_entry:
            name = qualify(scope, message.name)
            yield name, message
            yield from declarations(message, name)
    for enum in parent.enum_type:
        yield qualify(scope, enum.name), enum


def messages(file: FileDescriptorProto) -> list[tuple[str, DescriptorProto]]:
    """Each message of a file with its full name, map entries included."""
    found = [(qualify(file.package, message.name), message) for message in file.message_type]
    for name, message in found:
        found += [(f"{name}.{nested.name}", nested) for nested in message.nested_type]
    return found


def fields(file: FileDescriptorProto) -> Iterator[tuple[str, Field]]:
    """Yields each field and extension of a file, after the scope that it is declared in."""
    yield from ((file.package, field) for field in file.extension)
    for name, message in messages(file):
        yield from ((name, field) for field in (*message.field, *message.extension))


def camel_case(name: str) -> str:
    """A field's default JSON name."""
    first, *rest = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in rest)
