"""Descriptor sets, buf images and single descriptors: in binary, JSON or text format."""

import json
import re
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.protobuf.message import Message

from descodec.display.text import printable
from descodec.errors import PARSE_FAILURES
from descodec.sources.found import Finding, Origin, ProtoFile, Unreadable

# A descriptor starts with its name, and a set with its first descriptor.
BINARY_START = re.compile(rb"(\n[\x80-\xff]{0,4}.)?\n[\x80-\xff]?.[^\0-\x1f]+\.proto", re.DOTALL)
_JSON_START = re.compile(
    r'\s*\{\s*("file"\s*:\s*\[\s*\{|"name"\s*:\s*"[^"]*\.proto"'
    r'|"(dependency|enumType|messageType)"\s*:\s*\[)'
)
_TEXT_START = re.compile(r"""(?:\s|#.*)*+(file[\s:\[]*[{<]|name\s*:\s*["'][^"']*\.proto["'])""")

_BUF_NOTES = re.compile(r"\bbuf_extension[\s:]*\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}")


def parse_file(blob: bytes, origin: Origin) -> ProtoFile | None:
    """Reads one binary FileDescriptorProto. None if the bytes are anything else."""
    try:
        proto = FileDescriptorProto.FromString(blob)
    except PARSE_FAILURES:
        return None
    return ProtoFile(proto, origin, blob) if _are_descriptors([proto]) else None


def read_binary(data: bytes, origin: Origin) -> list[Finding]:
    """Gives nothing if the bytes are no descriptor at all, and a flaw if they only start as one."""
    try:
        protos = list(FileDescriptorSet.FromString(data).file)
    except PARSE_FAILURES:
        protos = []
    if _are_descriptors(protos):
        return [ProtoFile(proto, origin) for proto in protos]
    if file := parse_file(data, origin):
        return [file]
    if (start := BINARY_START.match(data[:512])) and not data[start.end() :][:1].isspace():
        return [Unreadable("the descriptor is damaged or cut off", origin)]
    return []


def starts_as_descriptor(text: str) -> bool:
    return bool(_JSON_START.match(text) or _TEXT_START.match(text))


def read_text(text: str, origin: Origin) -> list[Finding]:
    """Reads JSON or the text format. Custom options are dropped: they change no message."""
    from google.protobuf import json_format, text_format  # These are slow to import.

    start = _TEXT_START.match(text)
    message: Message
    try:
        if start:
            message = FileDescriptorSet() if start[1].startswith("file") else FileDescriptorProto()
            text = _BUF_NOTES.sub(lambda notes: "\n" * notes[0].count("\n"), text)
            text_format.Parse(text, message, allow_unknown_extension=True)
        else:
            tree = json.loads(text, object_hook=_without_extensions)
            message = FileDescriptorSet() if "file" in tree else FileDescriptorProto()
            json_format.ParseDict(tree, message)
    except (ValueError, TypeError, RecursionError, json_format.Error, text_format.Error) as error:
        cause = re.sub(r"Failed to parse \w+ field: ", "", str(error)).partition("\n")[0][:300]
        form = "text-format" if start else "JSON"
        return [Unreadable(f"this is not a valid {form} descriptor: {printable(cause)}", origin)]
    return read_binary(message.SerializePartialToString(), origin)


def _without_extensions(fields: dict[str, Any]) -> dict[str, Any]:
    notes = ("bufExtension", "buf_extension")
    return {key: value for key, value in fields.items() if key[:1] != "[" and key not in notes}


def _are_descriptors(protos: list[FileDescriptorProto]) -> bool:
    return all(map(_has_sound_names, protos)) and any(map(_is_convincing, protos))


def _is_convincing(proto: FileDescriptorProto) -> bool:
    """Other messages parse as descriptors too, a graph's nodes among them."""
    names = [message.name for message in proto.message_type]
    names += [value.name for enum in proto.enum_type for value in enum.value]
    return proto.name.endswith(".proto") or (bool(names) and all(map(str.isidentifier, names)))


def _has_sound_names(proto: FileDescriptorProto) -> bool:
    """Whether the file has a name, and all its names are text. upb gives bad UTF-8 as bytes."""
    pending: list[Message] = [proto]
    for message in pending:
        for field, value in message.ListFields():
            if isinstance(value, int) or field.name in ("options", "source_code_info"):
                continue
            for item in [value] if isinstance(value, str | bytes | Message) else value:
                if isinstance(item, Message):
                    pending.append(item)
                elif isinstance(item, bytes) and field.name != "default_value":
                    return False
    return bool(proto.name)
