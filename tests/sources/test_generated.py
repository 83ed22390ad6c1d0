"""Generated source, against the descriptors that protoc makes of the same files."""

import re

import pytest
from descriptor_samples import blob, comparable, file, module
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT

import descodec
from descodec.testing import messages

WITH_BLOBS = "python python-3.21 python-3.10 protobuf-py java java-3.10 cpp cpp-3.10 csharp ruby"
WITH_BLOBS += " go go-1.28 go-1.3 proto"
DOCUMENTS = {
    "allocation_description": "allocation_description_old_python.txt",
    "control_flow": "control_flow_python.txt",
    "node_def": "node_def_java.txt",
    "tensor_bundle": "tensor_bundle_java.txt",
}


@pytest.mark.parametrize("folder", WITH_BLOBS.split())
def test_each_generator_gives_the_reference(shared, folder):
    reference = descodec.load(shared / "generated/proto/shop.binpb")
    assert comparable(descodec.load(shared / "generated" / folder)) == comparable(reference)


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("ruby-3.21/shop/order_pb.rb", "this Ruby file holds no descriptor"),
        ("php/GPBMetadata/Shop/Order.php", "generated PHP"),
        ("php-3.21/GPBMetadata/Shop/Order.php", "generated PHP"),
        ("php-3.10/GPBMetadata/Shop/Order.php", "generated PHP"),
        ("es/shop/order_pb.ts", "TypeScript"),
        ("ts-proto/shop/order.ts", "TypeScript"),
        ("objc/shop/Order.pbobjc.m", "Objective-C"),
    ],
)
def test_other_generators_are_refused(shared, path, advice):
    with pytest.raises(descodec.SchemaError, match=f"{advice}.*; supply the .proto files"):
        descodec.load(shared / "generated" / path)
    with pytest.raises(descodec.SchemaError, match="no descriptor was found in it; supply"):
        descodec.load(shared / "generated" / path.split("/")[0])


def test_a_header_points_to_its_source_file(shared):
    with pytest.raises(descodec.SchemaError, match=r"supply the \.pb\.cc file"):
        descodec.load(shared / "generated/cpp/shop/order.pb.h")


@pytest.mark.parametrize("name", DOCUMENTS)
def test_the_bundled_blobs_are_those_of_the_documents(shared, name):
    schema = descodec.load(shared / "documents" / DOCUMENTS[name])
    assert schema.descriptor_set().endswith((ROOT / f"descriptors/{name}.binpb").read_bytes())


def test_the_documents_load_together(shared):
    together = descodec.load(*(shared / "documents").iterdir())
    alone = [descodec.load(path) for path in (shared / "documents").iterdir()]
    assert set(together) == set().union(*alone) == set(descodec.load(shared / "documents"))


BLOBS = descodec.load(*(ROOT / f"descriptors/{name}.binpb" for name in DOCUMENTS))


@pytest.mark.parametrize("name", BLOBS)
@settings(max_examples=5)
@given(data=st.data())
def test_each_type_of_the_blobs_builds_round_trips_and_diffs(name, data):
    codec = BLOBS[name]
    a, b = data.draw(messages(codec)), data.draw(messages(codec))
    assert codec.build(**codec.to_dict(a)) == a == codec.from_json(codec.to_json(a))
    assert not codec.diff(a, codec.encode(a))
    assert bool(codec.diff(a, b)) == (a != b)


def test_a_module_is_read_and_never_run(write):
    guard = "_runtime_version.ValidateProtobufRuntimeVersion(0, 99, 0, 0, '', 'a.proto')\n"
    folder = write({"a_pb2.py": f"raise SystemExit\n{guard}{module('a.proto')}"})
    assert list(descodec.load(folder / "a_pb2.py")) == ["p.M"]


def octal(data):
    return "".join(f"\\{byte:03o}" for byte in data)


DATA = blob("a.proto", number=200)
HALVES = octal(DATA[:20]), octal(DATA[20:])
CHARACTERS = ", ".join(f"'{octal([byte])}'" for byte in DATA)
CODE_POINTS = "".join(f"\\u{byte:04x}" for byte in DATA)
NUMBERS = ", ".join(f"{byte:#04x}" for byte in DATA)
SPELLINGS = {
    "formatted Python": 'AddSerializedFile(\n  b"{}"  # noqa\n  b"{}",\n)'.format(*HALVES),
    "formatted Java": 'String[] descriptorData = {{\n "{}"\n + "{}"\n}};'.format(*HALVES),
    "Java in parts": 'String[] descriptorData = {{"{}",\n"{}"}};'.format(*HALVES),
    "decompiled Java": f'String[] descriptorData = {{"{CODE_POINTS}"}};',
    "C++ characters": f"const char descriptor_table_protodef_a[] = {{{CHARACTERS}, '\\0'}};",
    "old C++": 'Pool::InternalAddGeneratedFile(\n"{}"\n"{}", 52);'.format(*HALVES),
    "Go string": f"var file_a_rawDesc = string([]byte{{{NUMBERS}}})",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_other_spellings(spelling):
    assert descodec.load(SPELLINGS[spelling].encode()).files == [file("a.proto", number=200)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("path", ["go/shop/common.pb.go", "java-lite/com/example/shop/Common.java"])
def test_source_as_people_save_it(shared, path, encoding):
    path = shared / "generated" / path
    text = f"\nCopied from a page \N{EM DASH} it's here:\n\n{path.read_text('utf-8')}"
    saved = text.replace("\n", "\r\n").encode(encoding)
    assert descodec.load(saved).files == descodec.load(path).files


def test_a_source_that_is_cut_off_never_gives_part_of_a_schema():
    fields = ["\\n\\007a.proto", "\\022\\001p", "\\042\\003\\n\\001M", "b\\006proto3"]
    text = "String[] descriptorData = {\n" + " +\n".join(f'"{each}"' for each in fields) + "\n};"
    assert list(descodec.load(text.encode())) == ["p.M"]
    for end in range(text.index('"') + 1, text.index("}")):
        with pytest.raises(descodec.SchemaError, match=re.escape("line 2 is damaged or cut off")):
            descodec.load(text[:end].encode())
