"""Changes to messages and to their bytes, made without descodec."""

import json
import re

from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.internal.decoder import _DecodeVarint
from google.protobuf.internal.encoder import _VarintBytes

FIXED_SIZES = {
    **dict.fromkeys([Field.TYPE_FLOAT, Field.TYPE_FIXED32, Field.TYPE_SFIXED32], (4, 5)),
    **dict.fromkeys([Field.TYPE_DOUBLE, Field.TYPE_FIXED64, Field.TYPE_SFIXED64], (8, 1)),
}


def exact_bytes(message):
    return message.SerializePartialToString(deterministic=True)


def is_repeated(field):
    return field.is_repeated if hasattr(field, "is_repeated") else field.label == 3


def is_map(field):
    return field.message_type is not None and field.message_type.GetOptions().map_entry


def sabotage(data, rng):
    """Flips, drops or repeats a few bytes."""
    at = rng.randint(0, len(data))
    middle = rng.choice([b"", bytes([rng.randrange(256)]), data[rng.randint(0, at) : at + 1]])
    return data[:at] + middle + data[at + rng.choice([0, 1, 1, 1, len(data)]) :]


def edit(message, rng):
    """Makes one edit anywhere in a message, and returns its path. None if there is none to make."""
    edits = list(_edits(message, "", rng))
    if not edits:
        return None
    path, action = rng.choice(edits)
    action()
    return path


def _edits(message, prefix, rng):
    """Each edit that could be made, after the path at which a person would look for it."""
    file = message.DESCRIPTOR.file.name
    if file == "google/protobuf/struct.proto":
        return _struct_edits(message, prefix)
    edits = () if file == "google/protobuf/any.proto" else _field_edits(message, prefix, rng)
    if re.fullmatch(r"google/protobuf/(timestamp|duration|wrappers|field_mask).proto", file):
        return [(prefix, action) for _, action in edits]
    return edits


def _struct_edits(message, prefix):
    if message.DESCRIPTOR.name == "Struct":
        for key in sorted(message.fields):
            yield f"{prefix}[{json.dumps(key)}]", _call(message.fields.__delitem__, key)
            yield from _struct_edits(message.fields[key], f"{prefix}[{json.dumps(key)}]")
    elif message.DESCRIPTOR.name == "ListValue":
        yield f"{prefix}[{len(message.values)}]", _call(message.append, "last")
    else:
        yield prefix, _call(message.__setattr__, "string_value", message.string_value + "x")
        if message.WhichOneof("kind") in ("struct_value", "list_value"):
            yield from _struct_edits(getattr(message, message.WhichOneof("kind")), prefix)


def _field_edits(message, prefix, rng):
    for field, value in message.ListFields():
        path = prefix + (f".({field.full_name})" if field.is_extension else f".{field.name}")
        if is_map(field):
            yield from _map_edits(field, value, path, rng)
        elif is_repeated(field):
            yield from _list_edits(field, value, path, rng) if value else ()
        else:
            clear = message.ClearExtension if field.is_extension else message.ClearField
            yield path, _call(clear, field if field.is_extension else field.name)
            if field.message_type is not None:
                yield from _edits(value, path, rng)
            elif field.is_extension:
                yield from _assign(path, message.Extensions.__setitem__, field, field, value)
            else:
                yield from _assign(path, message.__setattr__, field.name, field, value)


def _map_edits(field, entries, path, rng):
    held = field.message_type.fields_by_name["value"]
    for key in sorted(entries):
        place = f"{path}[{json.dumps(key)}]"
        yield place, _call(entries.__delitem__, key)
        if held.message_type is None:
            yield from _assign(place, entries.__setitem__, key, held, entries[key])
        else:
            yield from _edits(entries[key], place, rng)


def _list_edits(field, items, path, rng):
    yield f"{path}[{len(items) - 1}]", items.pop
    end = f"{path}[{len(items)}]"
    yield end, items.add if field.message_type else _call(items.append, items[0])
    for index, item in enumerate(items):
        if field.message_type is None:
            yield from _assign(f"{path}[{index}]", items.__setitem__, index, field, item)
        else:
            yield from _edits(item, f"{path}[{index}]", rng)


def _call(function, *arguments):
    return lambda: function(*arguments)


def _assign(path, setter, where, field, value):
    if field.enum_type is not None:
        others = [known.number for known in field.enum_type.values if known.number != value]
    elif isinstance(value, float):
        others = [-value if value == value else 1.0]
    elif isinstance(value, str | bytes):
        others = [value + ("x" if isinstance(value, str) else b"x")]
    else:
        others = [not value if isinstance(value, bool) else value ^ 1]
    for other in others[:1]:
        yield path, _call(setter, where, other)


def reencode(descriptor, data, rng):
    """The same message in other bytes: reordered, unpacked, padded, and split into parts."""
    runs = {}
    for number, wire_type, value in _records(data, 0)[0]:
        field = descriptor.fields_by_number.get(number)
        runs.setdefault(number, []).extend(_rewrite(field, number, wire_type, value, rng))
        if field is not None and is_map(field):
            rng.shuffle(runs[number])
    turns = [number for number, run in runs.items() for _ in run]
    rng.shuffle(turns)
    return b"".join(runs[number].pop(0) for number in turns)


def _rewrite(field, number, wire_type, value, rng):
    if field is not None and field.message_type is not None and wire_type in (2, 3):
        value = _reencode_part(field.message_type, value, rng)
        if not is_repeated(field) and rng.random() < 0.3:
            return [_record(number, wire_type, b""), _record(number, wire_type, value)]
    elif field is not None and wire_type == 2 and field.cpp_type != Field.CPPTYPE_STRING:
        if rng.random() < 0.5:
            return list(_unpacked(field, value))
    elif wire_type == 0 and len(value) < 5 and rng.random() < 0.3:
        value = value[:-1] + bytes([value[-1] | 0x80, 0])
    return [_record(number, wire_type, value)]


def _reencode_part(descriptor, data, rng):
    parts = {number: value for number, _, value in _records(data, 0)[0]}
    if descriptor.full_name == "google.protobuf.Any" and parts.keys() == {1, 2}:
        try:
            inner = descriptor.file.pool.FindMessageTypeByName(parts[1].decode().split("/")[1])
        except (KeyError, IndexError):
            return data
        data = _record(1, 2, parts[1]) + _record(2, 2, reencode(inner, parts[2], rng))
    return reencode(descriptor, data, rng)


def _unpacked(field, data):
    at = 0
    while at < len(data):
        size, wire_type = FIXED_SIZES.get(field.type) or (_DecodeVarint(data, at)[1] - at, 0)
        yield _record(field.number, wire_type, data[at : at + size])
        at += size


def _record(number, wire_type, value):
    length = _VarintBytes(len(value)) if wire_type == 2 else b""
    end = _VarintBytes(number << 3 | 4) if wire_type == 3 else b""
    return _VarintBytes(number << 3 | wire_type) + length + value + end


def _records(data, at):
    """The records up to the end of the data or of a group, with where they and the group stop."""
    found = []
    while at < len(data):
        tag, start = _DecodeVarint(data, at)
        if tag & 7 == 4:
            return found, at, start
        if tag & 7 == 3:
            _, stop, at = _records(data, start)
        elif tag & 7 == 2:
            size, start = _DecodeVarint(data, start)
            at = stop = start + size
        else:
            at = stop = start + {1: 8, 5: 4}[tag & 7] if tag & 7 else _DecodeVarint(data, start)[1]
        found.append((tag >> 3, tag & 7, data[start:stop]))
    return found, at, at
