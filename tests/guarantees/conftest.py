"""The rules that hold in every command: nothing is lost, and nothing is misread."""

from pathlib import Path

import pytest
from support import compile_proto, run

import descodec

SCHEMA = """
syntax = "proto3";
import "google/protobuf/any.proto";
import "google/protobuf/duration.proto";
import "google/protobuf/field_mask.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
message Created { int64 id = 1; string who = 2; }
message Refunded {
  int64 id = 1; string reason = 2; map<string, string> notes = 3;
  message Line { int64 cents = 1; }
}
message User {
  string name = 1; bool is_admin = 2; int32 mode = 3; repeated string tags = 4;
  google.protobuf.Struct meta = 5; google.protobuf.Duration ttl = 6;
  map<string, string> labels = 7; google.protobuf.Timestamp born = 8;
  google.protobuf.Any detail = 9; Kind kind = 10; double age = 11; repeated User friends = 12;
  google.protobuf.DoubleValue limit = 13; google.protobuf.FieldMask mask = 14;
  google.protobuf.Value value = 15;
  enum Kind { NONE = 0; NULL = 1; TRUE = 2; }
}
"""


@pytest.fixture(scope="session")
def schema():
    return descodec.load(compile_proto(SCHEMA))


@pytest.fixture(scope="session")
def user(schema):
    return schema["User"]


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs a command line, split at its spaces, in a scratch folder and on the type User."""
    monkeypatch.chdir(tmp_path)
    Path("s.binpb").write_bytes(compile_proto(SCHEMA))

    def command(line, *more, type="User", input=None):
        return run(*line.split(), *more, "-s", "s.binpb", "-t", type, input=input)

    return command
