"""`diff --schema-b`: each side has its own schema, and fields are matched by name."""

import json

import pytest
from hypothesis import given
from schemas import cases
from support import compile_proto, run

import descodec
from descodec.diffing.by_name.merging import Merged
from descodec.diffing.by_name.translating import Translator
from descodec.diffing.compare import diff_messages

HEAD = """
syntax = "proto3"; package bank;
import "google/protobuf/any.proto"; import "google/protobuf/struct.proto";
"""
OLD = """
enum Way { CARD = 0; CASH = 1; CHEQUE = 2; }
message Party { string name = 1; string pin = 2; }
message Pay {
  string from = 1; string to = 2; int32 amount = 3; int32 code = 4; string memo = 5;
  Way way = 6; repeated Party parties = 7; map<int32, Party> by_id = 8; optional int32 tip = 9;
  google.protobuf.Any more = 10; google.protobuf.Struct meta = 11;
}
"""
NEW = """
enum Way { CASH = 0; CARD = 1; WIRE = 3; }
message Party { string pin = 1; string name = 2; }
message Person { string pin = 1 [debug_redact = true]; string name = 2; }
message Pay {
  string to = 1; string from = 2; sint64 amount = 4; string code = 3; Person clerk = 15;
  Way way = 6; repeated Person parties = 8; map<int64, Person> by_id = 7; int32 tip = 9;
  google.protobuf.Any more = 11; google.protobuf.Struct meta = 10;
}
"""
SAME = {
    "from": "ann",
    "to": "bob",
    "amount": -5,
    "way": "CARD",
    "parties": [{"name": "ann", "pin": "1"}],
    "by_id": {1: {"name": "bob"}},
    "tip": 0,
    "more": {"@type": "/bank.Party", "name": "x"},
    "meta": {"k": [None, 1.5]},
}


@pytest.fixture(scope="module")
def schemas():
    return [descodec.load(compile_proto(HEAD + body)) for body in (OLD, NEW)]


@pytest.fixture
def compare(schemas, tmp_path):
    def compare(a, b, suffix="pb", **options):
        files = tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix}"
        for file, schema, value in zip(files, schemas, (a, b), strict=True):
            if isinstance(value, list):
                descodec.write_records(file, map(schema["Pay"].encode, value))
            else:
                file.write_bytes(schema["Pay"].encode(value))
        old, new = schemas
        return descodec.diff_files(*files, schema=old, schema_b=new, type="Pay", **options)

    return compare


def values(changes):
    return [(str(change.path), change.old, change.new) for change in changes]


def test_numbers_do_not_count(compare):
    assert not compare(SAME, SAME)


@pytest.mark.parametrize(
    ("a", "b", "wanted"),
    [
        ({"from": "ann"}, {"to": "ann"}, [("from", "ann", ""), ("to", "", "ann")]),
        ({"amount": 1}, {"amount": 2**40}, [("amount", 1, 2**40)]),
        ({"memo": "x"}, {}, [("memo", "x", "")]),
        ({}, {"clerk": {"name": "eve"}}, [("clerk", None, {"name": "eve"})]),
        ({"code": 7}, {"code": "7"}, [("code", 7, 0), ("code_in_b", "", "7")]),
        ({"way": "CARD"}, {"way": "CASH"}, [("way", "CARD", "CASH")]),
        ({"way": "CHEQUE"}, {"way": 2}, [("way", "CHEQUE", 2)]),
        ({"way": 3}, {"way": "WIRE"}, [("way", 3, "WIRE")]),
        ({"memo": "x"}, {"@unknown": b"*\x01x"}, [("memo", "x", ""), ("#5", None, b"*\x01x")]),
        (
            {"more": {"@type": "/bank.Party", "name": "x"}},
            {"more": {"@type": "/bank.Party", "pin": "x"}},
            [("more.(bank.Party).name", "x", ""), ("more.(bank.Party).pin", "", "x")],
        ),
    ],
)
def test_nothing_is_lost(compare, a, b, wanted):
    assert values(compare({"way": "CARD"} | a, {"way": "CARD"} | b)) == wanted


def test_a_field_whose_type_differs_is_named(compare):
    assert compare(SAME, SAME).notes == [
        "bank.Pay.code is int32 in A and string in B. B's is shown as code_in_b."
    ]


def test_options_streams_and_secrets(compare):
    other = SAME | {"parties": [{"name": "new"}, {"name": "ann", "pin": "s3cret"}], "clerk": {}}
    options = {"keys": {"parties": "name"}, "ignore": "clerk", "partial": True}
    changes = compare([SAME, SAME], [SAME, other], "tfrecord", **options)
    assert values(changes) == [('[1].parties[name="ann"].pin', "1", "s3cret")]
    assert "s3cret" not in str(changes)
    with pytest.raises(descodec.UsageError, match="can be a patch"):
        compare(SAME, SAME).to_patch()
    with pytest.raises(descodec.UsageError, match="schema_b and patch do not go together"):
        compare(SAME, SAME, patch="p.json")


def test_the_command_follows_a_type_into_a_new_package(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, numbers in [("v1", (1, 2)), ("v2", (2, 1))]:
        body = "message Pay {{ string from = {}; string to = {}; }}".format(*numbers)
        (tmp_path / name).write_bytes(compile_proto(f'syntax = "proto3"; package {name}; {body}'))
    (tmp_path / "pay.pb").write_bytes(b"\n\x03ann\x12\x03bob")
    command = ["diff", "pay.pb", "pay.pb", "-s", "v1", "--schema-b", "v2", "-t", "v1.Pay", "--json"]
    result = run(*command)
    assert result.exit_code == 1
    assert [change["new"] for change in json.loads(result.stdout)["changes"]] == ["bob", "ann"]


@given(cases(2, unknown=True))
def test_a_schema_matched_with_itself_gives_the_usual_verdict(case):
    codec, *sides = case
    types = codec.plan, codec.plan
    merged = Merged(*types)
    for pair in (sides, sides[:1] * 2):
        a, b = (Translator(merged, n).message(types, codec.encode(pair[n])) for n in (0, 1))
        assert bool(diff_messages(merged.plan(types), a, b)) == bool(codec.diff(*pair))


def proto2(field):
    return f'syntax = "proto2"; {field}'


SEVEN = proto2("message M { optional int32 x = 1 [default = 7]; }")
EIGHT = proto2("message M { optional int32 x = 1 [default = 8]; }")
IMPLICIT = 'syntax = "proto3"; message M { int32 x = 1; }'
UP_FIRST = proto2("enum E { UP = 1; DOWN = 2; } message M { optional E x = 1; }")
DOWN_FIRST = proto2("enum E { DOWN = 1; UP = 2; } message M { optional E x = 1; }")
OTHER_KINDS = proto2(r"""
enum E { UP = 1; DOWN = 2; }
message M {
  optional bytes b = 1 [default = "\377\\"]; optional string s = 2 [default = "É\\"];
  optional float f = 3 [default = 0.1]; optional double n = 4 [default = nan];
  optional double z = 5 [default = -0.0]; optional bool t = 6 [default = true];
  optional E e = 7 [default = DOWN]; optional double i = 8 [default = -inf];
}""")
THEIR_DEFAULTS = r'b: "\377\\" s: "É\\" f: 0.1 n: nan z: -0.0 t: true e: DOWN i: -inf'


@pytest.mark.parametrize(
    ("protos", "a", "b", "equivalent", "equal"),
    [
        ((SEVEN, SEVEN), "", "x: 0", True, False),
        ((SEVEN, SEVEN), "", "x: 7", True, True),
        ((SEVEN, SEVEN), "", "x: 7", False, False),
        ((SEVEN, EIGHT), "x: 8", "", False, False),
        ((SEVEN, IMPLICIT), "", "x: 0", False, False),
        ((SEVEN, IMPLICIT), "x: 0", "", False, True),
        ((OTHER_KINDS, OTHER_KINDS), "", THEIR_DEFAULTS, True, True),
    ],
)
def test_a_field_that_is_not_set_has_the_default_of_its_own_schema(
    tmp_path, protos, a, b, equivalent, equal
):
    old, new = (descodec.load(compile_proto(proto)) for proto in protos)
    files = tmp_path / "a.txtpb", tmp_path / "b.txtpb"
    for file, text in zip(files, (a, b), strict=True):
        file.write_text(text + "\n", encoding="utf-8")
    changes = descodec.diff_files(*files, schema=old, schema_b=new, type="M", equivalent=equivalent)
    assert (not changes) == equal


@pytest.mark.parametrize("protos", [(SEVEN, EIGHT), (UP_FIRST, DOWN_FIRST)])
def test_equivalence_is_refused_where_defaults_differ(tmp_path, protos):
    old, new = (descodec.load(compile_proto(proto)) for proto in protos)
    file = tmp_path / "a.txtpb"
    file.write_text("# Nothing is set.\n")
    with pytest.raises(descodec.UsageError, match="x has another default"):
        descodec.diff_files(file, file, schema=old, schema_b=new, type="M", equivalent=True)


def test_only_is_not_passed_by_a_key_that_neither_side_has(compare):
    assert not compare(SAME, SAME, only="by_id[1]")
    assert not compare(
        SAME, SAME | {"by_id": {1: {"name": "bob"}, 2: {}}}, only="by_id[2]", partial=True
    )
    with pytest.raises(descodec.UsageError, match="neither side has this"):
        compare(SAME, SAME, only="by_id[2]")
