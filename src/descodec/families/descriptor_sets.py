"""Descriptors as messages: sets of them, as protoc and buf write, and single files."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from google.protobuf import descriptor_pb2

from descodec.families.family import VARINT, Family, Usual
from descodec.path import Key, Name, Path, keyed
from descodec.reflect import runtime
from descodec.reflect.plan import Plan
from descodec.schema import Schema, load

if TYPE_CHECKING:
    from descodec.diffing.diff import Diff
    from descodec.diffing.rules import DiffOptions

_SET, _FILE = "google.protobuf.FileDescriptorSet", "google.protobuf.FileDescriptorProto"
_NAMED = rb"\n" + VARINT + rb"[^\n\0]{1,300}?\.proto"
_HEADER = "name (package )?(dependency|message_type|enum_type|service)"

# A field's `oneof_index` counts in `oneof_decl`, so that list keeps its order.
_BY_NAME = {
    "FileDescriptorSet": ["file"],
    "FileDescriptorProto": ["message_type", "enum_type", "service", "extension"],
    "DescriptorProto": ["field", "nested_type", "enum_type", "extension"],
    "EnumDescriptorProto": ["value"],
    "ServiceDescriptorProto": ["method"],
}


def _is_file(file: Any) -> bool:
    declared = [*file.message_type, *file.enum_type, *file.service, *file.extension]
    return bool(declared) and all(str(each.name).isidentifier() for each in declared)


class DescriptorSets(Family):
    packages = (_SET, _FILE)
    usual = (
        Usual(
            _SET,
            opening=f"file {_HEADER}",
            start=rb"\n" + VARINT + _NAMED,
            hallmark=lambda files: any(map(_is_file, files.file)),
        ),
        Usual(_FILE, start=_NAMED, hallmark=_is_file),
    )
    keys: ClassVar = {
        f"google.protobuf.{owner}.{field}": "name"
        for owner in _BY_NAME
        for field in _BY_NAME[owner]
    }

    @cached_property
    def schema(self) -> Schema:
        return load(descriptor_pb2)

    def diff_messages(
        self, plan: Plan, a: bytes, b: bytes, options: "DiffOptions", exact: bool
    ) -> "Diff":
        from descodec.diffing.changes import Change
        from descodec.diffing.diff import Diff

        found = super().diff_messages(plan, a, b, options, exact)
        if exact or a == b:
            return found
        old, new = (dict(_first_values(runtime.parse(plan, data), Path())) for data in (a, b))
        defaults = [
            Change("change", path, name, new[path])
            for path, name in old.items()
            if new.get(path, name) != name and not options.ignores(path)
        ]
        positions = Name("source_code_info")  # Lines and indices, which any edit shifts.
        if not defaults and not any(positions in change.path.steps for change in found):
            return found
        changes = [change.replace(derived=positions in change.path.steps) for change in found]
        return Diff([*changes, *defaults], found.notes)


def _first_values(message: Any, path: Path) -> Iterator[tuple[Path, str]]:
    """The part of the order of an enum's values that counts.

    The first value is the enum's default. Of several names for one number, the first is printed.
    """
    if message.DESCRIPTOR.name == "EnumDescriptorProto":
        for first in message.value[:1]:
            yield path / Name("value") / Key(0) / Name("name"), first.name
        printed = {value.number: value.name for value in reversed(message.value)}
        if message.options.allow_alias:
            for number, name in sorted(printed.items()):
                yield path / Name("value") / keyed(number=number) / Name("name"), name
    for field in ("file", "message_type", "nested_type", "enum_type"):
        for each in getattr(message, field, ()):
            yield from _first_values(each, path / Name(field) / keyed(name=each.name))
