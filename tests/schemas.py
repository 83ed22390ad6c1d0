"""Hypothesis strategies for whole schemas: `files()`, `codecs()`, and `cases()` with messages."""

from importlib import import_module

from google.protobuf import descriptor_pb2 as pb
from hypothesis import strategies as st

import descodec
from descodec.testing import messages

Field = pb.FieldDescriptorProto
Features = pb.FeatureSet

KEY_TYPES = [
    Field.Type.Value(f"TYPE_{name.upper()}")
    for name in [
        *["string", "int32", "int64", "uint32", "uint64", "bool"],
        *["sint32", "sint64", "fixed32", "fixed64", "sfixed32", "sfixed64"],
    ]
]
SCALAR_TYPES = [*KEY_TYPES, Field.TYPE_FLOAT, Field.TYPE_DOUBLE, Field.TYPE_BYTES]
WRAPPED = ["Double", "Float", "Int64", "UInt64", "Int32", "UInt32", "Bool", "String", "Bytes"]
WELL_KNOWN = {
    "Any": "any",
    "Timestamp": "timestamp",
    "Duration": "duration",
    "FieldMask": "field_mask",
    "Empty": "empty",
    **dict.fromkeys(["Struct", "Value", "ListValue", "NullValue"], "struct"),
    **dict.fromkeys([f"{name}Value" for name in WRAPPED], "wrappers"),
}
DEFAULTS = {Field.TYPE_STRING: "x", Field.TYPE_BYTES: "\\377", Field.TYPE_BOOL: "true"}
# Tags of one to four bytes. Numbers from 100 to 199 are left for extensions.
NUMBERS = [*range(1, 10), 15, 16, 2047, 2048, 300_000]


@st.composite
def files(draw, syntaxes=("proto3", "proto2", "editions")):
    """FileDescriptorProtos in package `p`. Each has `M0` and imports only well-known types."""
    return _Writer(draw, draw(st.sampled_from(syntaxes))).write()


def codecs(**options):
    """The codecs of `p.M0` in generated files."""
    return files(**options).map(lambda file: descodec.load(with_imports(file))["p.M0"])


def with_imports(file):
    """The serialized descriptor set of a generated file."""
    modules = [path.removesuffix(".proto").replace("/", ".") + "_pb2" for path in file.dependency]
    blobs = [import_module(module).DESCRIPTOR.serialized_pb for module in modules]
    imports = [pb.FileDescriptorProto.FromString(blob) for blob in blobs]
    return pb.FileDescriptorSet(file=[*imports, file]).SerializeToString()


@st.composite
def cases(draw, count=1, unknown=False):
    """Tuples of a generated codec and `count` of its messages."""
    codec = draw(codecs())
    return (codec, *(draw(messages(codec, unknown=unknown)) for _ in range(count)))


class _Writer:
    def __init__(self, draw, syntax):
        self.draw = draw
        self.syntax = syntax
        self.file = pb.FileDescriptorProto(name="p.proto", package="p", syntax=syntax)
        self.count = draw(st.integers(1, 3))
        self.serial = 0

    def pick(self, *choices):
        return self.draw(st.sampled_from(choices))

    def write(self):
        enum = self.file.enum_type.add(name="E")
        for name, number in [("ZERO", 0), ("ONE", 1), ("MINUS", -1), ("BIG", 2**31 - 1)]:
            enum.value.add(name=name, number=number)
        if self.syntax == "editions":
            self.file.edition = pb.EDITION_2023
            enum.options.features.enum_type = self.pick(Features.OPEN, Features.CLOSED)
        self.closed = self.syntax == "proto2" or enum.options.features.enum_type == Features.CLOSED
        for index in range(self.count):
            self.message(self.file.message_type.add(name=f"M{index}"), index)
        return self.file

    def message(self, message, index):
        size = self.draw(st.integers(1 if index else 3, 8))
        numbers = st.lists(st.sampled_from(NUMBERS), min_size=size, max_size=size, unique=True)
        shapes = ["single", "list", "map", "oneof", "optional"]
        shapes += ["required"] * (self.syntax != "proto3")
        fields = [(number, self.pick(*shapes)) for number in self.draw(numbers)]
        # A oneof's members must be adjacent, and come before proto3's synthetic oneofs.
        for number, shape in sorted(fields, key=lambda field: field[1] != "oneof"):
            field = self.field(message.field, number)
            if shape == "map":
                self.map(message, field)
            else:
                self.choose_type(field, recursive=shape != "required")
                self.shape(message, field, shape)
        if self.syntax != "proto3" and self.pick(False, True):
            message.extension_range.add(start=100, end=200)
            for number in range(100, self.pick(101, 102, 103)):
                field = self.field(self.file.extension, number)
                field.extendee = f".p.{message.name}"
                self.choose_type(field)
                self.shape(None, field, self.pick("single", "list"))

    def field(self, fields, number):
        self.serial += 1
        name = self.pick("f{}", "two_words{}", "camelCase{}").format(self.serial)
        return fields.add(name=name, number=number, label=Field.LABEL_OPTIONAL)

    def choose_type(self, field, recursive=True):
        kind = self.pick("scalar", "scalar", "enum", *["message", "well-known"] * recursive)
        if kind == "scalar":
            field.type = self.pick(*SCALAR_TYPES)
        elif kind == "enum":
            field.type, field.type_name = Field.TYPE_ENUM, ".p.E"
        elif kind == "message":
            field.type, field.type_name = Field.TYPE_MESSAGE, f".p.M{self.pick(*range(self.count))}"
        else:
            name = self.pick(*WELL_KNOWN, "Any", "Any", "Any")
            field.type = Field.TYPE_ENUM if name == "NullValue" else Field.TYPE_MESSAGE
            field.type_name = f".google.protobuf.{name}"
            if (path := f"google/protobuf/{WELL_KNOWN[name]}.proto") not in self.file.dependency:
                self.file.dependency.append(path)

    def map(self, message, field):
        name = "".join(word[0].upper() + word[1:] for word in field.name.split("_")) + "Entry"
        entry = message.nested_type.add(name=name, options={"map_entry": True})
        optional = Field.LABEL_OPTIONAL
        entry.field.add(name="key", number=1, label=optional, type=self.pick(*KEY_TYPES))
        self.choose_type(entry.field.add(name="value", number=2, label=optional))
        field.label, field.type = Field.LABEL_REPEATED, Field.TYPE_MESSAGE
        field.type_name = f".p.{message.name}.{name}"

    def shape(self, message, field, shape):
        editions = self.syntax == "editions"
        closed = self.closed and field.type_name == ".p.E"
        scalar = field.type != Field.TYPE_MESSAGE
        if not scalar and self.syntax != "proto3" and self.pick(False, False, True):
            self.group(message, field)
        if message is not None and self.pick(False, False, False, True):
            field.json_name = f"json name {self.serial}"
        if shape == "list":
            field.label = Field.LABEL_REPEATED
            if scalar and field.type not in (Field.TYPE_STRING, Field.TYPE_BYTES):
                self.packing(field)
        elif shape == "oneof":
            if not message.oneof_decl:
                message.oneof_decl.add(name="choice")
            field.oneof_index = 0
        elif shape == "required" and editions:
            field.options.features.field_presence = Features.LEGACY_REQUIRED
        elif shape == "required":
            field.label = Field.LABEL_REQUIRED
        elif shape == "optional" and self.syntax == "proto3":
            field.proto3_optional, field.oneof_index = True, len(message.oneof_decl)
            message.oneof_decl.add(name=f"_{field.name}")
        elif shape == "optional" and field.type in SCALAR_TYPES:
            field.default_value = DEFAULTS.get(field.type, "7")
        elif shape == "single" and editions and scalar and not (closed or field.extendee):
            field.options.features.field_presence = Features.IMPLICIT

    def packing(self, field):
        packed = self.pick(None, True, False)
        if packed is not None and self.syntax == "editions":
            encoding = Features.PACKED if packed else Features.EXPANDED
            field.options.features.repeated_field_encoding = encoding
        elif packed is not None:
            field.options.packed = packed

    def group(self, message, field):
        if self.syntax == "editions":
            field.options.features.message_encoding = Features.DELIMITED
        elif message is not None:
            group = message.nested_type.add(name=f"Group{self.serial}")
            inner = self.field(group.field, 1)
            self.choose_type(inner)
            field.name, field.type = group.name.lower(), Field.TYPE_GROUP
            field.type_name = f".p.{message.name}.{group.name}"
