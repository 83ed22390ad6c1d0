"""Rebuilding a descriptor from generated Java that has none.

protoc quotes each field's declaration in a comment. The code around it tells the rest: oneofs,
presence and the syntax. Whatever neither tells is a reason to refuse.
"""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, NoReturn

from google.protobuf.descriptor_pb2 import DescriptorProto, EnumDescriptorProto, FileDescriptorProto
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field

from descodec.display.text import printable
from descodec.sources.found import (
    JavaClass,
    Origin,
    ProtoFile,
    Unreadable,
    camel_case,
    declarations,
)
from descodec.sources.literals import unescape

_MAX_DEPTH = 30
_BOUNDARY = re.compile(
    r"Protobuf (?P<kind>type|enum) \{@code (?P<opened>[\w.]+)\}"
    r"|@@protoc_insertion_point\((?:class|enum)_scope:(?P<closed>[\w.]+)\)",
    re.ASCII,
)
_CONSTANT = re.compile(r"int (\w+)_FIELD_NUMBER = (\d{1,9});")
# The declaration is the last line of its comment, or the last before the tags.
_DECLARATION = re.compile(
    r"^[^\S\n]*\* (?:<code>)?(?:(?P<label>optional|required|repeated) )?"
    r"(?:map<(?P<key>\w+), (?P<value>[\w.]+)>|(?P<type>[\w.]+)) (?P<name>\w+) = (?P<number>\d+)"
    r" ?(?:\[(?P<options>.*)\])?;(?:</code>)?\s*\*(?:/| @)",
    re.MULTILINE,
)
_OPTION = re.compile(r'(?:^|, )([^\s=,]+) = (?:"((?:[^"\\]|\\.)*+)"|([^,]*))')
_ONEOF = re.compile(r"enum (\w+)Case\b[^{]{0,300}\{([^;{]*);")
_ONEOF_MEMBER = re.compile(r"\((\d{1,9})\)")
_ENUM_VALUE = re.compile(r"int (\w+)_VALUE = (-?\d{1,10});")
_METHOD = re.compile(r"\bpublic [\w.\s]{1,300}\s(\w+)\(")
_PACKED = re.compile(r"private int \w+MemoizedSerializedSize\b")
_NEVER_PACKED = (Field.TYPE_STRING, Field.TYPE_BYTES, Field.TYPE_MESSAGE)
_UNSUPPORTED = {
    r"Extendable|GeneratedExtension": "extensions",
    r"readGroup|writeGroup|\* (<code>)?\w+ group ": "groups",
    r'[\[ ]features\.\w+ = |String info =\s*"\\u000[4-7]': "editions",
}
_SIGNS = {
    "proto2": r'\.isValidUtf8\(\)|String info =\s*"\\u000[13]',
    "proto3": r'UNRECOGNIZED\(-1|\.UNRECOGNIZED\b|String info =\s*"\\u0000',
}


class _Uncertain(Exception):
    pass


class _Scope(NamedTuple):
    """A message or an enum, and its code without that of the types inside it."""

    name: str
    is_enum: bool
    code: list[str]
    nested: list["_Scope"]


def rebuild(
    classes: Sequence[JavaClass], known: Mapping[str, ProtoFile]
) -> Iterator[ProtoFile | Unreadable]:
    """Makes one file of all the classes that came from it. `known` has the types that they use."""
    rebuilt = {java.file_name for java in classes}
    types = {
        name: (file.name, isinstance(declared, EnumDescriptorProto))
        for file in known.values()
        if file.name not in rebuilt
        for name, declared in declarations(file.proto)
    }
    by_file: dict[str, list[tuple[JavaClass, list[_Scope]]]] = {}
    for java in classes:
        try:
            scopes = _scopes(java.text)
        except _Uncertain as reason:
            yield _refusal(reason, java.origin)
            continue
        by_file.setdefault(java.file_name, []).append((java, scopes))
        opened = (each for each in _BOUNDARY.finditer(java.text) if each["opened"])
        types |= {each["opened"]: (java.file_name, each["kind"] == "enum") for each in opened}
    for name, parts in by_file.items():
        origin = max((java.origin for java, _ in parts), key=lambda origin: origin.rank)
        try:
            tops = [top for _, scopes in parts for top in scopes]
            yield ProtoFile(_Builder(name, types).build(tops), origin)
        except (_Uncertain, ValueError) as reason:
            yield _refusal(reason, origin)


def _refusal(reason: Exception, origin: Origin) -> Unreadable:
    return Unreadable(
        f"this Java class has no descriptor, and cannot be rebuilt: {printable(str(reason))}; "
        "supply the outer class, which has `descriptorData`, or the .proto file",
        origin,
    )


def _scopes(text: str) -> list[_Scope]:
    for pattern, feature in _UNSUPPORTED.items():
        if re.search(pattern, text):
            raise _Uncertain(f"it uses {feature}")
    stack, position = [_Scope("", False, [], [])], 0
    for boundary in _BOUNDARY.finditer(text):
        stack[-1].code.append(text[position : boundary.start()])
        position = boundary.end()
        if boundary["closed"] == stack[-1].name:
            stack.pop()
        elif boundary["closed"] or len(stack) > _MAX_DEPTH:
            raise _Uncertain(f"part of {boundary['closed'] or boundary['opened']} is missing")
        elif boundary["opened"] != stack[-1].name:  # A builder repeats its message's comment.
            scope = _Scope(boundary["opened"], boundary["kind"] == "enum", [], [])
            stack[-1].nested.append(scope)
            stack.append(scope)
    if len(stack) > 1 or not stack[0].nested:
        raise _Uncertain(f"the end of {stack[-1].name or 'the class'} is missing")
    return stack[0].nested


class _Builder:
    def __init__(self, name: str, types: Mapping[str, tuple[str, bool]]) -> None:
        self.file = FileDescriptorProto(name=name)
        self.types = types  # The file of each type, and whether it is an enum.
        self.syntaxes: set[str] = set()  # Each one that the code shows a sign of.
        self.optional: list[tuple[DescriptorProto, Field]] = []
        self.is_early = False  # Made by a protoc that had no optional fields in proto3.
        self.packing: list[tuple[Field, bool]] = []

    def build(self, scopes: Sequence[_Scope]) -> FileDescriptorProto:
        if package := scopes[0].name.rpartition(".")[0]:
            self.file.package = package
        for scope in scopes:
            if scope.name.rpartition(".")[0] != package:
                raise _Uncertain(f"{scope.name} is not in the package of {scopes[0].name}")
            self._add(scope, self.file)
        if len(self.syntaxes) != 1:
            raise _Uncertain("it does not show whether it is proto2, proto3 or an edition")
        is_proto3 = "proto3" in self.syntaxes
        if is_proto3:
            self.file.syntax = "proto3"
        if is_proto3 and not self.is_early:
            for message, optional in self.optional:  # Each has a synthetic oneof.
                optional.proto3_optional, optional.oneof_index = True, len(message.oneof_decl)
                message.oneof_decl.add(name=f"_{optional.name}")
        for repeated, is_packed in self.packing:
            if is_packed != is_proto3:
                repeated.options.packed = is_packed
        return self.file

    def _add(self, scope: _Scope, parent: FileDescriptorProto | DescriptorProto) -> None:
        name, code = scope.name.rpartition(".")[2], html.unescape("".join(scope.code))
        self.syntaxes |= {syntax for syntax, sign in _SIGNS.items() if re.search(sign, code)}
        if scope.is_enum:
            self._fill_enum(parent.enum_type.add(name=name), code)
            return
        siblings = (
            parent.nested_type if isinstance(parent, DescriptorProto) else parent.message_type
        )
        message = siblings.add(name=name)
        for nested in scope.nested:
            self._add(nested, message)
        oneofs: dict[int, int] = {}
        for index, (oneof, members) in enumerate(_ONEOF.findall(code)):
            message.oneof_decl.add(name=re.sub(r"\B(?=[A-Z])", "_", oneof).lower())
            oneofs |= dict.fromkeys(map(int, _ONEOF_MEMBER.findall(members)), index)
        is_lite = "dynamicMethod" in code
        for declared in _declared_fields(code, scope.name):
            added = self._add_field(message, declared, scope.name)
            if added.number in oneofs:
                added.oneof_index = oneofs[added.number]
            elif added.label != Field.LABEL_REPEATED:
                self._note_presence(message, added, declared)
            elif not is_lite and added.type not in _NEVER_PACKED:
                self.packing.append((added, bool(_PACKED.search(declared.string))))

    def _fill_enum(self, enum: EnumDescriptorProto, code: str) -> None:
        for name, number in _ENUM_VALUE.findall(code):
            enum.value.add(name=name, number=int(number))
        if len({value.number for value in enum.value}) < len(enum.value):
            enum.options.allow_alias = True
        if "UNRECOGNIZED(-1" not in code:
            self.syntaxes.add("proto2")

    def _add_field(self, message: DescriptorProto, declared: re.Match[str], scope: str) -> Field:
        added = message.field.add(name=declared["name"], number=int(declared["number"]))
        label = "repeated" if declared["key"] else declared["label"] or "optional"
        added.label = getattr(Field, f"LABEL_{label.upper()}")
        if declared["key"]:
            entry = message.nested_type.add(name=camel_case(f"_{added.name}") + "Entry")
            entry.options.map_entry = True
            for number, part in enumerate(["key", "value"], 1):
                member = entry.field.add(name=part, number=number, label=Field.LABEL_OPTIONAL)
                self._set_type(member, declared[part])
            added.type, added.type_name = Field.TYPE_MESSAGE, f".{scope}.{entry.name}"
        else:
            self._set_type(added, declared["type"])
        for option, quoted, plain in _OPTION.findall(declared["options"] or ""):
            if option == "default":
                self.syntaxes.add("proto2")
                is_text = added.type == Field.TYPE_STRING
                added.default_value = unescape(quoted).decode() if is_text else quoted or plain
            elif option == "json_name":
                added.json_name = unescape(quoted).decode()
            elif option in ("packed", "deprecated", "debug_redact"):
                setattr(added.options, option, plain == "true")
        return added

    def _set_type(self, added: Field, name: str) -> None:
        if not name.startswith("."):
            added.type = getattr(Field, f"TYPE_{name.upper()}", None) or _unknown(name)
            return
        file, is_enum = self.types.get(name[1:]) or _unknown(name[1:])
        added.type, added.type_name = Field.TYPE_ENUM if is_enum else Field.TYPE_MESSAGE, name
        if file != self.file.name and file not in self.file.dependency:
            self.file.dependency.append(file)

    def _note_presence(
        self, message: DescriptorProto, added: Field, declared: re.Match[str]
    ) -> None:
        """Early releases of protoc 3 call every field optional, so a `has` method decides."""
        label = declared["label"]
        method = _METHOD.search(declared.string, declared.end())
        has_presence = method and method[1].startswith("has")
        if label == "required":
            self.syntaxes.add("proto2")
        elif label and has_presence:
            self.optional.append((message, added))
        elif added.type == Field.TYPE_MESSAGE or not has_presence:
            self.syntaxes.add("proto3")
            self.is_early = self.is_early or label is not None
        else:
            raise _Uncertain(f"{added.name} has presence, but is neither optional nor in a oneof")


def _unknown(name: str) -> NoReturn:
    raise _Uncertain(f"the type {name} is in none of the sources")


def _declared_fields(code: str, scope: str) -> Iterator[re.Match[str]]:
    """The declaration after each field's constant, matched in the code up to the next constant."""
    _, *parts = _CONSTANT.split(code)
    for name, number, rest in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        declared = _DECLARATION.search(rest)
        if not declared or (declared["name"].upper(), declared["number"]) != (name, number):
            raise _Uncertain(f"the declaration of field {number} of {scope} is missing")
        yield declared
