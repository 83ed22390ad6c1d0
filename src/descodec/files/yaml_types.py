"""The few words of YAML whose meaning depends on the field that they are for.

JSON spells infinity as the string "Infinity" and bytes in base64, so `name: .inf` and
`name: !!binary aGk=` would become those texts. And `state: NULL` is null to YAML, though the
field's enum may have a value of that name. `mode: 0644` is 644 in YAML 1.2, but 420 to the many
programs that follow 1.1, so it is refused.
"""

import json
from contextlib import suppress

from google.protobuf.descriptor import Descriptor, FieldDescriptor

from descodec.errors import DecodeError
from descodec.files.yaml_reader import BINARY_TAG, OLD_OCTAL, Mapping, Node, Word

_FLOATS = (FieldDescriptor.TYPE_FLOAT, FieldDescriptor.TYPE_DOUBLE)
_FLOAT_WRAPPERS = ("google.protobuf.FloatValue", "google.protobuf.DoubleValue")
_JSON_TYPES = ("google.protobuf.Struct", "google.protobuf.Value", "google.protobuf.ListValue")


def as_message(node: Node, type: Descriptor) -> Node:
    """A node with each word as this type means it. What does not fit is left to the encoder."""
    if type.full_name in _FLOAT_WRAPPERS:
        return _not_octal(node)
    if type.full_name == "google.protobuf.BytesValue":
        return _as_field(node, type.fields[0])
    if type.full_name in _JSON_TYPES or not isinstance(node, Mapping):
        return _plain(node)
    if type.full_name == "google.protobuf.Any":
        return _as_any(node, type)
    return Mapping([(key, _as_field(value, _field(type, key))) for key, value in node.members])


def _as_any(node: Mapping, any_type: Descriptor) -> Node:
    members = dict(node.members)
    try:
        name = str(members["@type"]).strip('"').rpartition("/")[2]
        packed = any_type.file.pool.FindMessageTypeByName(name)
    except (KeyError, UnicodeError):
        return node
    if packed.full_name.startswith("google.protobuf.") and "value" in members:
        return Mapping([(key, as_message(value, packed)) for key, value in node.members])
    return as_message(node, packed)


def _field(type: Descriptor, key: str) -> FieldDescriptor | None:
    if key.startswith("["):
        with suppress(KeyError):
            extension: FieldDescriptor = type.file.pool.FindExtensionByName(key[1:-1])
            return extension
    return next((each for each in type.fields if key in (each.name, each.json_name)), None)


def _as_field(node: Node, field: FieldDescriptor | None) -> Node:
    if field is None:
        return node
    if isinstance(node, list):
        return [_as_field(element, field) for element in node]
    if field.type in _FLOATS:
        return _not_octal(node)
    held = field.message_type
    if held is not None and held.GetOptions().map_entry and isinstance(node, Mapping):
        values = held.fields_by_name["value"]
        return Mapping([(key, _as_field(value, values)) for key, value in node.members])
    if held is not None:
        return as_message(node, held)
    if field.type == field.TYPE_BYTES and isinstance(node, Word) and node.written == BINARY_TAG:
        return node
    names = field.enum_type.values_by_name if field.enum_type else ()
    if isinstance(node, Word) and node.written in names:
        return json.dumps(node.written)
    return _plain(node)


def _plain(node: Node) -> Node:
    """Refuses what only a float or bytes can hold."""
    if isinstance(node, Word) and node.written == BINARY_TAG:
        raise DecodeError(f"{BINARY_TAG} is only for bytes", line=node.line, column=node.column)
    if isinstance(node, Word) and node.written.lstrip("+-").startswith("."):
        message = f"{node.written} is only for a float or a double; put it in quotes if it is text"
        raise DecodeError(message, line=node.line, column=node.column)
    if isinstance(node, Mapping):
        for _, value in node.members:
            _plain(value)
    elif isinstance(node, list):
        for element in node:
            _plain(element)
    return _not_octal(node)


def _not_octal(node: Node) -> Node:
    if isinstance(node, Word) and OLD_OCTAL.fullmatch(node.written):
        message = "versions of YAML disagree on whether a number with a leading zero is octal"
        remedy = "leave out the zero, start it with 0o, or put it in quotes if it is text"
        raise DecodeError(f"{message}; {remedy}", line=node.line, column=node.column)
    return node
