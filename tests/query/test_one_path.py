"""Each form of path means the same to `show`, `select`, `--select`, `--ignore` and `--only`.

A and B differ in every number, and each of A's is unique, so the numbers tell what was named.
"""

import json
import re

import pytest
from support import ROOT, compile_proto, run

import descodec

DATA = ROOT / "examples/data"
SCHEMA = compile_proto("""
syntax = "proto2";
package s;
import "google/protobuf/any.proto";
enum Size { SMALL = 0; LARGE = 1; }
message Item { optional string sku = 1; optional int32 unit_count = 2; optional Size size = 3; }
message Order {
  optional int32 order_id = 1;
  repeated Item items = 2;
  map<string, Item> by_name = 3;
  map<bool, int32> flags = 4;
  optional google.protobuf.Any detail = 5;
  repeated int32 numbers = 6;
  extensions 100;
}
message Note { optional int32 only_here = 1; repeated Item items = 2; }
extend Order { optional int32 extra = 100; }
""")
EVERYTHING = set(range(101, 113))


def order(shift):
    return {
        "order_id": 101 + shift,
        "items": [
            {"sku": "tea", "unit_count": 102 + shift},
            {"sku": "cup", "unit_count": 103 + shift, "size": "LARGE"},
            {"sku": "pot", "unit_count": 104 + shift},
        ],
        "by_name": {"a": {"unit_count": 105 + shift}, "b*": {"unit_count": 106 + shift}},
        "flags": {True: 107 + shift},
        "detail": {
            "@type": "t/s.Note",
            "only_here": 108 + shift,
            "items": [{"unit_count": 109 + shift}],
        },
        "numbers": [110 + shift, 111 + shift],
        "[s.extra]": 112 + shift,
    }


def numbers(value):
    return set(map(int, re.findall(r"\b1[01]\d\b", str(value))))


def changed(result):
    return numbers([change.get("old") for change in json.loads(result.stdout)["changes"]])


@pytest.fixture
def codec():
    return descodec.load(SCHEMA)["Order"]


@pytest.fixture
def command(codec, write, monkeypatch):
    sides = {"a": order(0), "b": order(100)}
    files = {f"{name}.pb": codec.encode(value) for name, value in sides.items()}
    lines = {f"{name}.jsonl": f"{codec.to_json(files[f'{name}.pb'])}\n{{}}\n" for name in sides}
    monkeypatch.chdir(write({"s.binpb": SCHEMA, **files, **lines}))
    return lambda name, *rest: run(name, "-s", "s.binpb", "-t", "Order", *rest)


@pytest.mark.parametrize(
    ("path", "named"),
    [
        ("order_id", {101}),
        ("orderId", {101}),
        ("items", {102, 103, 104}),
        ("items[1]", {103}),
        ("items[-1]", {104}),
        ("items[-3].unitCount", {102}),
        ("items[*].unit_count", {102, 103, 104}),
        ("items.unit_count", {102, 103, 104}),
        ('items[sku="cup"]', {103}),
        ("items[size=1].unit_count", {103}),
        ('items[size="SMALL"]', {102, 104}),
        ('items[sku="pot",size=0]', {104}),
        ('byName["a"]', {105}),
        ('by_name["b*"].unit_count', {106}),
        ("by_name.unit_count", {105, 106}),
        ("flags[true]", {107}),
        ("detail", {108, 109}),
        ("detail.(s.Note).only_here", {108}),
        ("detail.onlyHere", {108}),
        ("detail.items.unitCount", {109}),
        ("numbers[-1]", {111}),
        ("(s.extra)", {112}),
        ("**.unitCount", {102, 103, 104, 105, 106, 109}),
        ("**.items.unit_count", {102, 103, 104, 109}),
        ("**.only_here", {108}),
        ("**.(s.Note)", {108, 109}),
        ('**[sku="tea"]', {102}),
        ("**.items[-1]", {104, 109}),
        ("items.**", {102, 103, 104}),
    ],
)
def test_a_path_names_the_same_parts_everywhere(codec, command, path, named):
    a, b = codec.encode(order(0)), codec.encode(order(100))
    assert numbers(codec.select(a, path)) == named
    assert numbers([change.old for change in codec.diff(a, b, only=path)]) == named
    for suffix in ["pb", "jsonl"]:
        sides = f"a.{suffix}", f"b.{suffix}"
        assert numbers(command("show", sides[0], path).stdout) == named
        assert numbers(command("show", sides[0], path, "--json").stdout) == named
        assert numbers(command("convert", sides[0], "--select", path).stdout) == named
        assert changed(command("diff", *sides, "--json", "--only", path)) == named
        assert changed(command("diff", *sides, "--json", "--ignore", path)) == EVERYTHING - named


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("items[true]", "[true] is not a valid list index"),
        ('items["0"]', "not a valid list index"),
        ("flags[1]", "not a valid bool key"),
        ("ordr_id", "did you mean order_id?"),
        ("items[skus=1]", "did you mean sku?"),
        ('items[size="HUGE"]', "HUGE"),
        ("order_id.x", "has no part .x"),
        ("detail.nowhere", "has a field nowhere"),
        ("**.nowhere", "nothing at any depth"),
    ],
)
def test_a_wrong_path_is_the_same_error_everywhere(codec, command, path, cause):
    with pytest.raises(descodec.UsageError, match=re.escape(cause)):
        codec.select(b"", path)
    for arguments in [
        ["show", "a.pb", path],
        ["convert", "a.pb", "--select", path],
        ["convert", "a.pb", "--where", path],
        ["diff", "a.pb", "b.pb", "--only", path],
        ["diff", "a.pb", "b.pb", "--ignore", path],
    ]:
        result = command(*arguments)
        assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(
    ("a", "b", "only", "found"),
    [
        ({}, {"items": [{"sku": "x"}]}, "items.sku", ["add items[0]"]),
        ({}, {"items": [{"sku": "x"}]}, "**.sku", ["add items[0]"]),
        ({}, {"items": [{"sku": "x"}], "order_id": 1}, "**.size", []),
        ({"items": [{"sku": "x"}]}, {}, 'items[sku="x"].sku', ["remove items[0]"]),
        ({"items": [{"sku": "x"}, {"sku": "y"}]}, {"items": [{"sku": "y"}]}, 'items[sku="y"]', []),
        ({}, {"@unknown": b"\x78\x01"}, "**.sku", []),
        ({}, {"@unknown": b"\x78\x01"}, "#15", ["add #15"]),
        (order(0), order(100), "detail.value", ["change detail.value"]),
        (order(0), order(100), "detail.type_url", []),
        (order(0), {}, "detail.only_here", ["remove detail"]),
    ],
)
def test_only_reports_a_whole_that_holds_what_it_names(codec, a, b, only, found):
    changes = codec.diff(codec.encode(a), codec.encode(b), only=only)
    assert [f"{change.op} {change.path}" for change in changes] == found


def test_only_does_not_vouch_for_an_any_that_it_cannot_open(codec):
    a = codec.encode(order(0))
    for other in [{"@type": "t/s.Item"}, {"@type": "t/s.Note", "@value": b"\xff"}]:
        assert codec.diff(a, codec.encode({"detail": other}), only="detail.only_here")


@pytest.mark.parametrize("suffix", ["pb", "jsonl"])
def test_only_is_not_passed_by_a_key_that_neither_side_has(command, suffix):
    sides = f"a.{suffix}", f"b.{suffix}"
    result = command("diff", *sides, "--only", 'by_name["c"]', "--only", "items.sku")
    assert result.exit_code == 2
    assert 'by_name["c"]`: neither side has this' in result.stderr


def test_only_tells_an_unset_field_from_a_misspelt_feature(data):
    result = run("diff", "graph.pb", "graph.pbtxt", "--only", "debug_info")
    assert (result.exit_code, "anything at debug_info" in result.stdout) == (0, True)
    examples = ["examples.tfrecord.gz"] * 2
    assert run("diff", *examples, "--only", "label").exit_code == 0
    assert run("diff", *examples, "--only", "labl").exit_code == 2
    piped = (data / examples[0]).read_bytes()
    assert run("diff", "-", examples[0], "--only", "label", input=piped).exit_code == 0
    assert run("diff", "-", examples[0], "--only", "labl", input=piped).exit_code == 2


def tensors_in(text):
    return set(re.findall(r'^tensors\["(\w+/\w+)', text, re.MULTILINE))


@pytest.mark.parametrize(
    ("name", "named"),
    [
        ("hidden1/bias", {"hidden1/bias"}),
        ("hidden1/bias/.ATTRIBUTES/VARIABLE_VALUE", {"hidden1/bias"}),
        ("hidden*/bias", {"hidden1/bias", "hidden2/bias"}),
        ("h*d/*", {"head/bias", "head/kernel"}),
    ],
)
def test_a_tensor_answers_to_the_same_names_everywhere(name, named):
    def changes(*flags):
        result = run("diff", DATA / "model_v1", DATA / "model_v2", "--json", *flags)
        return tensors_in("\n".join(each["path"] for each in json.loads(result.stdout)["changes"]))

    path = f'tensors["{name}"]'
    assert named & changes()
    assert changes("--only", path) == changes() & named
    assert changes("--ignore", path) == changes() - named
    shown = run("show", DATA / "model_v1", f"{path}.name", "--json").stdout.splitlines()
    assert {re.match(r"\w+/\w+", json.loads(line))[0] for line in shown} == named


def test_only_a_tensors_shape_leaves_its_values_alone():
    models = DATA / "model_v1", DATA / "model_v2"
    assert run("diff", *models, "--only", 'tensors["head/*"].shape').exit_code == 0
    assert run("diff", *models, "--only", 'tensors["nope/*"]').exit_code == 2


def test_the_type_of_a_message_in_bytes_may_be_left_out(write):
    schema = descodec.load("tensorflow")
    event, graph = schema["tensorflow.Event"], schema["GraphDef"]
    graphs = {"a": {"node": [{"name": "n", "op": "A"}]}, "b": {"node": [{"name": "n", "op": "B"}]}}
    folder = write({k: event.encode({"graph_def": graph.encode(v)}) for k, v in graphs.items()})
    a, b, typed = folder / "a", folder / "b", ["-t", event.name]
    for path in ["graph_def.node.op", "graph_def.(tensorflow.GraphDef).node[0].op", "**.op"]:
        assert run("show", *typed, a, path, "--json").stdout == '"A"\n'
        assert run("diff", *typed, a, b, "--only", path).exit_code == 1
        assert run("diff", *typed, a, b, "--ignore", path).exit_code == 0
    assert run("diff", *typed, a, b, "--only", "graph_def.node.name").exit_code == 0
