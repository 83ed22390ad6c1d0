"""Mending untidy descriptors: copies of a file are merged, and imports follow the types used."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache

from google.protobuf.descriptor_pb2 import FileDescriptorProto

from descodec.sources import bundled
from descodec.sources.found import (
    ProtoFile,
    Rank,
    camel_case,
    declarations,
    fields,
    messages,
    outwards,
    qualify,
)

_PROTOBUF = "google/protobuf/"


def highest(files: Sequence[ProtoFile]) -> list[ProtoFile]:
    rank = max(file.origin.rank for file in files)
    return [file for file in files if file.origin.rank == rank]


def grouped(
    files: Iterable[ProtoFile], key: Callable[[ProtoFile], object]
) -> list[list[ProtoFile]]:
    groups = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    return list(groups.values())


def distinct_versions(copies: Sequence[ProtoFile]) -> list[ProtoFile]:
    """Merges the files of one name that mean the same, keeping the fullest."""
    if len({file.blob for file in copies}) == 1:
        return highest(copies)[:1]
    versions = [_merged(group, max(group, key=_fullness)) for group in grouped(copies, _meaning)]
    if copies[0].name.startswith(_PROTOBUF):
        # Every release of protoc has its own copy of these, and they only ever grow.
        return [max(highest(versions), key=lambda file: len(_meaning(file)))]
    return versions


def without_renamed_copies(files: Iterable[ProtoFile]) -> list[ProtoFile]:
    """Merges the files that declare just the same under different names."""
    return [_merged(group, max(group, key=_preference)) for group in grouped(files, _declared)]


def _merged(group: Sequence[ProtoFile], kept: ProtoFile) -> ProtoFile:
    """One file to stand for a group, with the highest rank in it."""
    return ProtoFile(kept.proto, highest([kept, *group])[0].origin, kept.blob)


def _preference(file: ProtoFile) -> tuple[bool, int]:
    return file.name.startswith(_PROTOBUF), file.origin.rank


def _fullness(file: ProtoFile) -> tuple[bool, int, int]:
    """Comments count most, then custom options. Default JSON names are only bulk."""
    size = len(_trimmed(file).SerializePartialToString())
    return file.proto.HasField("source_code_info"), size, -len(file.blob)


def _meaning(file: ProtoFile) -> bytes:
    proto = _trimmed(file)
    proto.DiscardUnknownFields()  # Custom options, and the notes of a buf image.
    return proto.SerializePartialToString(deterministic=True)


def _declared(file: ProtoFile) -> bytes:
    """A file's meaning without its name, its imports and its options for code generators."""
    proto = FileDescriptorProto.FromString(_meaning(file))
    features = proto.options.features.SerializePartialToString()
    for field in ("name", "dependency", "public_dependency", "weak_dependency", "options"):
        proto.ClearField(field)
    proto.options.features.MergeFromString(features)
    return proto.SerializePartialToString(deterministic=True)


def _trimmed(file: ProtoFile) -> FileDescriptorProto:
    """A file without what one generator writes and another leaves out."""
    proto = FileDescriptorProto.FromString(file.blob)
    proto.ClearField("source_code_info")
    if proto.syntax == "proto2":
        proto.ClearField("syntax")
    for _, field in fields(proto):
        if field.json_name == camel_case(field.name):
            field.ClearField("json_name")
    return proto


def may_be_mislinked(file: ProtoFile) -> bool:
    """Whether a file has relative names and lists no imports, as protobuf.js writes them.

    upb would take whichever type of such a name it happened to have already.
    """
    if file.proto.dependency or file.origin.rank <= Rank.BUNDLED:
        return False
    return any(not name.startswith(".") for _, name in _references(file.proto))


def owners_of(files: Iterable[ProtoFile]) -> dict[str, str]:
    """The file of each type. Of two that declare it, the later one counts."""
    return {name: file.name for file in files for name, _ in declarations(file.proto)}


def relinked(
    file: ProtoFile, importable: Mapping[str, ProtoFile], owners: Mapping[str, str]
) -> ProtoFile:
    """The file with imports that cover the types that it uses, and none that is missing.

    It comes back as it was if it has those already, or if no file declares one of the types.
    """

    def owner_of(type_name: str) -> str | None:
        if type_name in own:
            return file.name
        if type_name in owners:
            return owners[type_name]
        owner = _bundled_owners().get(type_name)
        return None if owner in importable else owner  # The user's file hides that of its name.

    own = {name for name, _ in [*messages(file.proto), *declarations(file.proto)]}
    imports = [name for name in file.proto.dependency if name in importable]
    visible = {file.name, *_with_public_imports(imports, importable)}
    for scope, name in dict.fromkeys(_references(file.proto)):
        meanings = [name[1:]] if name[:1] == "." else [qualify(s, name) for s in outwards(scope)]
        owner = next(filter(None, map(owner_of, meanings)), None)
        if owner is None:
            return file
        if owner not in visible:
            visible.add(owner)
            imports.append(owner)
    if imports == list(file.proto.dependency):
        return file
    proto = FileDescriptorProto.FromString(file.blob)
    for indexes in (proto.public_dependency, proto.weak_dependency):
        indexes[:] = [imports.index(name) for name in _at(indexes, proto) if name in imports]
    proto.dependency[:] = imports
    return ProtoFile(proto, file.origin)


@cache
def _bundled_owners() -> dict[str, str]:
    return owners_of(bundled.importable().values())


def _with_public_imports(names: list[str], files: Mapping[str, ProtoFile]) -> set[str]:
    reached, pending = set(), list(names)
    for name in pending:
        if name in files and name not in reached:
            reached.add(name)
            pending += _at(files[name].proto.public_dependency, files[name].proto)
    return reached


def _references(file: FileDescriptorProto) -> Iterator[tuple[str, str]]:
    """Yields each name of a type that a file uses, after the scope that it is used in."""
    for scope, field in fields(file):
        yield from ((scope, name) for name in (field.type_name, field.extendee) if name)
    for method in (method for service in file.service for method in service.method):
        yield from ((file.package, name) for name in (method.input_type, method.output_type))


def _at(indexes: Iterable[int], file: FileDescriptorProto) -> list[str]:
    """The imports at these places in a file's list of them."""
    wanted = set(indexes)
    return [name for index, name in enumerate(file.dependency) if index in wanted]
