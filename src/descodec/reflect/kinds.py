"""The kinds of field and the shapes of message that a plan tells apart."""

from typing import Final

from descodec import wire

# Kinds, numbered as in FieldDescriptorProto.Type.
DOUBLE: Final = 1
FLOAT: Final = 2
INT64: Final = 3
UINT64: Final = 4
INT32: Final = 5
FIXED64: Final = 6
FIXED32: Final = 7
BOOL: Final = 8
STRING: Final = 9
GROUP: Final = 10
MESSAGE: Final = 11
BYTES: Final = 12
UINT32: Final = 13
ENUM: Final = 14
SFIXED32: Final = 15
SFIXED64: Final = 16
SINT32: Final = 17
SINT64: Final = 18
ITEM: Final = 19  # An extension of a MessageSet.

# Each kind's name and wire type.
KINDS: Final = {
    DOUBLE: ("double", wire.I64),
    FLOAT: ("float", wire.I32),
    INT64: ("int64", wire.VARINT),
    UINT64: ("uint64", wire.VARINT),
    INT32: ("int32", wire.VARINT),
    FIXED64: ("fixed64", wire.I64),
    FIXED32: ("fixed32", wire.I32),
    BOOL: ("bool", wire.VARINT),
    STRING: ("string", wire.LEN),
    GROUP: ("group", wire.START_GROUP),
    MESSAGE: ("message", wire.LEN),
    BYTES: ("bytes", wire.LEN),
    UINT32: ("uint32", wire.VARINT),
    ENUM: ("enum", wire.VARINT),
    SFIXED32: ("sfixed32", wire.I32),
    SFIXED64: ("sfixed64", wire.I64),
    SINT32: ("sint32", wire.VARINT),
    SINT64: ("sint64", wire.VARINT),
    ITEM: ("message", wire.LEN),
}

RANGES: Final[dict[int, tuple[int, int]]] = {
    **dict.fromkeys([INT32, SINT32, SFIXED32, ENUM], (-(2**31), 2**31 - 1)),
    **dict.fromkeys([INT64, SINT64, SFIXED64], (-(2**63), 2**63 - 1)),
    **dict.fromkeys([UINT32, FIXED32], (0, 2**32 - 1)),
    **dict.fromkeys([UINT64, FIXED64], (0, 2**64 - 1)),
}

# A MessageSet item is `group 1 { type_id = 2; message = 3; }`. These are its tags.
ITEM_START: Final = 0x0B
ITEM_TYPE_ID: Final = 0x10
ITEM_MESSAGE: Final = 0x1A
ITEM_END: Final = 0x0C

# Shapes: how a message type looks in ProtoJSON. From STRUCT on, they can hold any JSON.
PLAIN: Final = 0
ANY: Final = 1
TIMESTAMP: Final = 2
DURATION: Final = 3
FIELD_MASK: Final = 4
WRAPPER: Final = 5
STRUCT: Final = 6
LIST_VALUE: Final = 7
VALUE: Final = 8

# Each well-known type's shape, and the kinds of its fields. A namesake with other fields is plain.
WELL_KNOWN: Final[dict[str, tuple[int, list[int]]]] = {
    "google.protobuf.Any": (ANY, [STRING, BYTES]),
    "google.protobuf.Timestamp": (TIMESTAMP, [INT64, INT32]),
    "google.protobuf.Duration": (DURATION, [INT64, INT32]),
    "google.protobuf.FieldMask": (FIELD_MASK, [STRING]),
    "google.protobuf.Struct": (STRUCT, [MESSAGE]),
    "google.protobuf.ListValue": (LIST_VALUE, [MESSAGE]),
    "google.protobuf.Value": (VALUE, [ENUM, DOUBLE, STRING, BOOL, MESSAGE, MESSAGE]),
    "google.protobuf.DoubleValue": (WRAPPER, [DOUBLE]),
    "google.protobuf.FloatValue": (WRAPPER, [FLOAT]),
    "google.protobuf.Int64Value": (WRAPPER, [INT64]),
    "google.protobuf.UInt64Value": (WRAPPER, [UINT64]),
    "google.protobuf.Int32Value": (WRAPPER, [INT32]),
    "google.protobuf.UInt32Value": (WRAPPER, [UINT32]),
    "google.protobuf.BoolValue": (WRAPPER, [BOOL]),
    "google.protobuf.StringValue": (WRAPPER, [STRING]),
    "google.protobuf.BytesValue": (WRAPPER, [BYTES]),
}

# The indexes of Value's fields.
NULL_VALUE: Final = 0
NUMBER_VALUE: Final = 1
STRING_VALUE: Final = 2
BOOL_VALUE: Final = 3
STRUCT_VALUE: Final = 4
LIST_OF_VALUES: Final = 5

# The sizes of the ids that OpenTelemetry's JSON has in hex, where ProtoJSON has base64.
OTLP_IDS: Final = {"trace_id": 16, "span_id": 8, "parent_span_id": 8, "profile_id": 16}

# The keys under which a dict keeps what ProtoJSON has no place for.
UNKNOWN_KEY: Final = "@unknown"
VALUE_KEY: Final = "@value"
TYPE_KEY: Final = "@type"
