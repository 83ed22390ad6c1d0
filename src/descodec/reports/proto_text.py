"""A message or enum type as `.proto` text."""

import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from google.protobuf import message_factory, text_encoding, text_format
from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    Edition,
    EnumDescriptorProto,
    FileDescriptorProto,
)
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.message import Message

from descodec.display.text import printable
from descodec.errors import PARSE_FAILURES
from descodec.schema import Schema
from descodec.sources.found import camel_case, declarations, outwards, qualify
from descodec.wire import MAX_NUMBER

_MAX_ENUM_NUMBER = 2**31 - 1


def proto_text(schema: Schema, name: str) -> str:
    """The declaration of a type, with its comments, under the lines that say how to read it."""
    files = schema.files
    types = {full: (file, each) for file in files for full, each in declarations(file)}
    name = schema.resolve(name, types)
    file, declared = types[name]
    packages = {part for each in files for part in outwards(each.package)}
    printer = _Printer(schema, file, {*types, *packages})
    scope = name.rpartition(".")[0]
    inside = f", inside {scope}" if scope != file.package else ""
    lines = [f"// {file.name}{inside}", *printer.header(), "", *printer.type(declared, scope)]
    return "".join(f"{printable(line)}\n" for line in lines)


class _Printer:
    """Each method yields lines. A scope is the full name of what encloses a declaration."""

    def __init__(self, schema: Schema, file: FileDescriptorProto, names: set[str]) -> None:
        self.schema = schema
        self.file = file
        self.names = names  # Of all types and packages.
        self.is_proto2 = file.syntax in ("", "proto2")
        # Messages cannot be hashed. Holding each part makes upb reuse its object, and so its id.
        self.comments = {id(part): (part, lines) for part, lines in _comments(file)}

    def header(self) -> Iterator[str]:
        if self.file.syntax == "editions":
            yield f'edition = "{Edition.Name(self.file.edition).removeprefix("EDITION_")}";'
        else:
            yield f'syntax = "{self.file.syntax or "proto2"}";'
        if self.file.package:
            yield f"package {self.file.package};"
        options = self._options(self.file.options)
        yield from (f"option {each};" for each in options if each.startswith("features"))

    def type(self, declared: DescriptorProto | EnumDescriptorProto, scope: str) -> Iterator[str]:
        if isinstance(declared, EnumDescriptorProto):
            return self._block(declared, f"enum {declared.name}", self._enum_body(declared))
        return self._block(declared, f"message {declared.name}", self._body(declared, scope))

    def _block(self, part: Message | None, opening: str, body: Iterable[str]) -> Iterator[str]:
        yield from self._comment(part)
        lines = [f"  {line}" if line else "" for line in body]
        yield from [f"{opening} {{", *lines, "}"] if lines else [f"{opening} {{}}"]

    def _enum_body(self, enum: EnumDescriptorProto) -> Iterator[str]:
        yield from self._statements(enum.options)
        for value in enum.value:
            yield from self._comment(value)
            yield f"{value.name} = {value.number}{_bracketed(self._options(value.options))};"
        spans = [_span(each.start, each.end, _MAX_ENUM_NUMBER) for each in enum.reserved_range]
        yield from self._reserved(spans, enum.reserved_name)

    def _body(self, message: DescriptorProto, scope: str) -> Iterator[str]:
        scope = qualify(scope, message.name)
        nested = {f".{scope}.{each.name}": each for each in message.nested_type}
        nested |= {each.name: each for each in message.nested_type}
        inline = {
            field.type_name: nested[field.type_name]
            for field in (*message.field, *message.extension)
            if field.type_name in nested and self._is_inline(field, nested[field.type_name])
        }
        inlined = {each.name for each in inline.values()}
        messages = [each for each in message.nested_type if each.name not in inlined]
        sections: list[Iterable[str]] = [self._statements(message.options)]
        sections += [self.type(each, scope) for each in message.enum_type]
        sections += [self.type(each, scope) for each in messages]
        sections.append(self._fields(message, scope, inline))
        for extended, fields in groupby(message.extension, lambda field: field.extendee):
            body = [line for field in fields for line in self._field(field, scope, inline)]
            sections.append(self._block(None, f"extend {self._name(extended, scope)}", body))
        sections.append(self._numbers(message))
        for index, lines in enumerate(filter(None, map(list, sections))):
            if index:
                yield ""
            yield from lines

    def _is_inline(self, field: Field, message: DescriptorProto) -> bool:
        """Whether a field's type is declared by the field itself: a map's entry, or a group."""
        return message.options.map_entry or (field.type == Field.TYPE_GROUP and self.is_proto2)

    def _fields(
        self, message: DescriptorProto, scope: str, inline: dict[str, DescriptorProto]
    ) -> Iterator[str]:
        for index, fields in groupby(message.field, _oneof_index):
            lines = [line for field in fields for line in self._field(field, scope, inline)]
            if index is None:
                yield from lines
            else:
                oneof = message.oneof_decl[index]
                body = [*self._statements(oneof.options), *lines]
                yield from self._block(oneof, f"oneof {oneof.name}", body)

    def _field(self, field: Field, scope: str, inline: dict[str, DescriptorProto]) -> Iterator[str]:
        own = inline.get(field.type_name)
        rest = f"= {field.number}{_bracketed(self._field_options(field))}"
        if own and not own.options.map_entry:
            opening = f"{self._label(field)}group {own.name} {rest}"
            yield from self._block(own, opening, self._body(own, scope))
            return
        if own:
            type_name = f"map<{', '.join(self._type_name(each, scope) for each in own.field)}>"
        else:
            type_name = self._label(field) + self._type_name(field, scope)
        yield from self._comment(field)
        yield f"{type_name} {field.name} {rest};"

    def _label(self, field: Field) -> str:
        if field.label == Field.LABEL_REPEATED:
            return "repeated "
        if field.proto3_optional or (self.is_proto2 and not field.HasField("oneof_index")):
            return "required " if field.label == Field.LABEL_REQUIRED else "optional "
        return ""

    def _type_name(self, field: Field, scope: str) -> str:
        if field.type_name:
            return self._name(field.type_name, scope)
        return Field.Type.Name(field.type).removeprefix("TYPE_").lower()

    def _name(self, absolute: str, scope: str) -> str:
        """The shortest spelling of a type that protoc would resolve to it from `scope`."""
        if not absolute.startswith("."):
            return absolute  # Some tools write the name as it was in the source.
        parts = absolute[1:].split(".")
        for start in reversed(range(len(parts))):
            home = next(
                (s for s in outwards(scope) if qualify(s, parts[start]) in self.names), None
            )
            if home == ".".join(parts[:start]):
                return ".".join(parts[start:])
        return absolute

    def _field_options(self, field: Field) -> Iterator[str]:
        if field.HasField("default_value"):
            yield f"default = {_default(field)}"
        if field.json_name and field.json_name != camel_case(field.name):
            yield f"json_name = {_quoted(field.json_name)}"
        yield from self._options(field.options)

    def _numbers(self, message: DescriptorProto) -> Iterator[str]:
        for each in message.extension_range:
            span = _span(each.start, each.end - 1, MAX_NUMBER)
            yield f"extensions {span}{_bracketed(self._options(each.options))};"
        spans = [_span(each.start, each.end - 1, MAX_NUMBER) for each in message.reserved_range]
        yield from self._reserved(spans, message.reserved_name)

    def _reserved(self, spans: list[str], names: Iterable[str]) -> Iterator[str]:
        spelled = list(map(str if self.file.syntax == "editions" else _quoted, names))
        return (f"reserved {', '.join(items)};" for items in (spans, spelled) if items)

    def _statements(self, options: Message) -> Iterator[str]:
        return (f"option {each};" for each in self._options(options))

    def _options(self, options: Any) -> Iterator[str]:
        with suppress(KeyError, *PARSE_FAILURES):  # Only the schema's pool knows custom options.
            descriptor = self.schema.pool.FindMessageTypeByName(options.DESCRIPTOR.full_name)
            data = options.SerializePartialToString()
            options = message_factory.GetMessageClass(descriptor).FromString(data)
        return _assignments(options, "")

    def _comment(self, part: Message | None) -> list[str]:
        return self.comments.get(id(part), (None, []))[1]


def _assignments(options: Message, prefix: str) -> Iterator[str]:
    for field, value in options.ListFields():
        name = prefix + (f"({field.full_name})" if field.is_extension else field.name)
        if isinstance(value, Message) and value.ListFields():
            yield from _assignments(value, f"{name}.")
            continue
        is_list = not isinstance(value, Message | str | bytes | int | float)
        for item in value if is_list else [value]:
            text = io.StringIO()
            text_format.PrintFieldValue(field, item, text, as_one_line=True)
            yield f"{name} = {text.getvalue()}"


def _comments(file: FileDescriptorProto) -> Iterator[tuple[Message, list[str]]]:
    """Yields each part of a file that has comments, and their lines."""
    for location in file.source_code_info.location:
        texts = [location.leading_comments, location.trailing_comments]
        lines = [line for text in texts if isinstance(text, str) for line in text.splitlines()]
        if lines and len(location.path) % 2 == 0:
            part: Any = file
            with suppress(LookupError, TypeError, AttributeError):
                for number, index in zip(location.path[::2], location.path[1::2], strict=True):
                    part = getattr(part, part.DESCRIPTOR.fields_by_number[number].name)[index]
                yield part, [f"//{line.expandtabs()}".rstrip() for line in lines]


def _oneof_index(field: Field) -> int | None:
    is_in_oneof = field.HasField("oneof_index") and not field.proto3_optional
    return field.oneof_index if is_in_oneof else None


def _default(field: Field) -> str:
    if field.type == Field.TYPE_STRING:
        return _quoted(field.default_value)
    is_bytes = field.type == Field.TYPE_BYTES  # A descriptor holds these escaped already.
    return f'"{field.default_value}"' if is_bytes else field.default_value


def _bracketed(options: Iterable[str]) -> str:
    listed = ", ".join(options)
    return f" [{listed}]" if listed else ""


def _quoted(text: str) -> str:
    is_plain = isinstance(text, str) and text.isprintable()  # upb gives bad UTF-8 as bytes.
    return f'"{text_encoding.CEscape(text, as_utf8=is_plain)}"'  # type: ignore[arg-type]


def _span(first: int, last: int, highest: int) -> str:
    return str(first) if first == last else f"{first} to {'max' if last == highest else last}"
