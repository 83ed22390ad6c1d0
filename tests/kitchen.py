"""Two hand-written message types that between them have every kind of field."""

from functools import cache

from support import compile_proto

import descodec

PROTO3 = """
syntax = "proto3";
package p;
import "google/protobuf/any.proto";
import "google/protobuf/duration.proto";
import "google/protobuf/field_mask.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";

enum E { ZERO = 0; ONE = 1; }

message M {
  int32 a = 1;
  uint64 id = 2;
  float size = 3;
  double real = 4;
  bytes b = 5;
  string foo_bar = 6;
  E e = 7;
  bool flag = 8;
  sint64 big = 9;
  repeated float floats = 10;
  repeated M children = 11;
  M child = 12;
  map<string, M> named = 13;
  map<sint64, E> numbered = 14;
  map<bool, string> flagged = 15;
  oneof choice { string left = 16; int32 right = 17; }
  optional int32 maybe = 18;
  google.protobuf.Any any = 19;
  google.protobuf.Timestamp at = 20;
  google.protobuf.Duration span = 21;
  google.protobuf.FieldMask mask = 22;
  google.protobuf.Struct struct = 23;
  google.protobuf.Value value = 24;
  google.protobuf.Int64Value wrapped = 25;
  repeated google.protobuf.Value values = 26;
  int32 self = 27;
  sfixed32 fixed = 28;
  repeated E es = 29;
  reserved "retired";
}
"""

PROTO2 = """
syntax = "proto2";
package q;

enum E { ZERO = 0; ONE = 1; }

message M {
  optional int32 a = 1;
  optional string s = 2;
  optional E e = 3;
  repeated E es = 4;
  repeated E packed = 5 [packed = true];
  map<string, E> named = 6;
  repeated string strings = 7;
  optional group Part = 8 { optional int32 x = 1; optional M inner = 2; }
  optional Needy needy = 9;
  repeated Needy needies = 10;
  optional Set set = 11;
  map<int32, M> nested = 12;
  repeated fixed64 wide = 13;
  extensions 100 to 199;
}

message Needy { required int32 id = 1; required string name = 2; }

message Set {
  option message_set_wire_format = true;
  extensions 4 to max;
}

message Item {
  extend Set { optional Item item = 1000; }
  optional int32 x = 1;
}

extend M {
  optional int32 one = 100;
  repeated string many = 101;
  optional M more = 102;
}
"""


@cache
def proto3():
    return descodec.load(compile_proto(PROTO3))["p.M"]


@cache
def proto2():
    return descodec.load(compile_proto(PROTO2))["q.M"]


def reported(problems):
    return [str(problem) for problem in problems]
