import pytest
from support import compile_proto

import descodec

PROTO3 = """
syntax = "proto3";
package t;
import "google/protobuf/any.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";

enum State { NEW = 0; OPEN = 1; DONE = 2; }
message Id { int32 major = 1; string tag = 2; }
message Item {
  string name = 1; int64 count = 2; float size = 3; State state = 4; Id id = 5;
  repeated string tags = 6; map<string, int32> attrs = 7; bytes blob = 8;
}
message Doc {
  int32 a = 1; optional int32 maybe = 2; string long_text = 3; bytes blob = 4;
  float size = 5; double ratio = 6; State state = 7;
  Item item = 8; repeated Item items = 9;
  map<string, Item> by_name = 10; map<int32, string> names = 11;
  repeated int32 numbers = 12; repeated float floats = 13; repeated string words = 14;
  google.protobuf.Any detail = 15; google.protobuf.Struct meta = 16;
  google.protobuf.Timestamp at = 17;
  oneof choice { int32 x = 18; string y = 19; }
  Doc child = 20; repeated Doc children = 21;
}
"""
PROTO2 = """
syntax = "proto2";
package t;
enum Closed { ONE = 1; TWO = 2; }
message Old {
  optional int32 a = 1; optional int32 seven = 2 [default = 7]; optional string text = 3;
  optional Old child = 4; optional Closed closed = 5; required int32 must = 6;
  extensions 100 to 199;
}
extend Old { optional int32 e = 100; }
message Set { option message_set_wire_format = true; extensions 4 to max; }
extend Set { optional Old old = 1000; }
"""


@pytest.fixture(scope="session")
def schema():
    return descodec.load(compile_proto(PROTO3))


@pytest.fixture(scope="session")
def schema2():
    return descodec.load(compile_proto(PROTO2))


@pytest.fixture(scope="session")
def schema_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("schema") / "doc.binpb"
    file.write_bytes(compile_proto(PROTO3))
    return file


@pytest.fixture(scope="session")
def doc(schema):
    return schema["Doc"]


@pytest.fixture(scope="session")
def diff(doc):
    """Compares two dicts as Docs, and checks on the way that the patch does its job."""

    def compare(a, b, **options):
        a, b = doc.encode(a), doc.encode(b)
        changes = doc.diff(a, b, **options)
        patched = doc.patch(a, changes.to_patch())
        if options.keys() <= {"keys", "unordered"}:
            assert not doc.diff(patched, b)
        return changes

    return compare


@pytest.fixture(scope="session")
def edits(diff):
    """The same, as strings like "add items[1]"."""
    return lambda *sides, **options: [f"{c.op} {c.path}" for c in diff(*sides, **options)]
