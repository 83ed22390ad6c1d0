import json
import re

import pytest
from support import ROOT, compile_proto, run

import descodec
import descodec.tf
from descodec.display.layout import Layout
from descodec.query.parts import Part
from descodec.reports.outline import Presentation, outline

DATA = ROOT / "examples/data"
SCHEMA = """
syntax = "proto3";
import "google/protobuf/any.proto";
message User {
  string name = 1;
  string password = 2 [debug_redact = true];
  map<string, string> tokens = 3 [debug_redact = true];
  repeated User friends = 4;
  repeated User blocked = 5 [debug_redact = true];
  google.protobuf.Any detail = 6;
  map<string, User> by_name = 7;
  repeated double scores = 8;
  bytes photo = 9;
  int64 big = 10;
}
"""
USER = {
    "name": "ann",
    "password": "secret1",
    "tokens": {"secret2": "secret3", "secret4": ""},
    "friends": [{"name": "bob", "password": "secret5"}],
    "blocked": [{"name": "secret6"}, {"name": "secret7"}],
    "detail": {"@type": "t/User", "password": "secret8"},
    "scores": [float("inf"), float("nan")],
    "photo": b"\x89PNG\r\n\0",
    "big": 2**60,
}


@pytest.fixture(scope="module")
def user():
    return descodec.load(compile_proto(SCHEMA))["User"]


@pytest.fixture
def show(user, write):
    folder = write({"s.binpb": compile_proto(SCHEMA), "u.pb": user.encode(USER)})
    write({"u.jsonl": f"{user.to_json(user.encode(USER))}\n" * 2})
    return lambda *rest, file="u.pb": run(
        "show", "-s", folder / "s.binpb", "-t", "User", folder / file, *rest
    )


@pytest.mark.parametrize("file", ["u.pb", "u.jsonl"])
@pytest.mark.parametrize(
    "path",
    [
        "",
        "password",
        "tokens",
        "tokens[*]",
        "blocked.name",
        'friends[name="bob"]',
        'friends[name="bob"].password',
        "detail",
        "detail.value",
        "**.name",
    ],
)
def test_secrets_are_hidden_unless_revealed(show, path, file):
    hidden = show(path, "--all", file=file)
    assert (hidden.exit_code, "secret" in hidden.output) == (0, False)
    assert "[REDACTED]" in hidden.stdout
    assert "secret" in show(path, "--reveal", file=file).stdout


def test_a_secret_list_does_not_tell_its_length_or_suggest_its_keys(show):
    assert show("blocked.name").stdout == "blocked: [REDACTED]\n"
    for path in ['tokens["secret"]', "blocked[5]"]:
        assert not re.search(r"secret\d|among", show(path).output)


@pytest.mark.parametrize(
    ("path", "values"),
    [
        ("password", ["secret1"]),
        ("blocked.name", ["secret6", "secret7"]),
        ("tokens", [USER["tokens"]]),
        ("scores", [["Infinity", "NaN"]]),
        ("big", [str(2**60)]),
        ("photo", ["iVBORw0KAA=="]),
        ("friends[0]", USER["friends"]),
    ],
)
def test_json_is_a_line_for_each_exact_value(show, path, values):
    assert list(map(json.loads, show(path, "--json").stdout.splitlines())) == values


def test_a_summary_is_data_too(show):
    assert json.loads(show("--json").stdout)["fields"]["blocked"] == 2
    records = json.loads(show("--json", file="u.jsonl").stdout)["records"]
    assert records == {"type": "User", "read": 2, "whole": True}
    assert json.loads(run("show", DATA / "graph.pb", "--json").stdout)["ops"]["Const"] == 15


def test_a_tensor_is_nested_lists():
    printed = run("show", DATA / "model_v1", 'tensors["head/kernel"]', "--json").stdout
    stored = descodec.tf.read_checkpoint(DATA / "model_v1")["head/kernel"]
    assert (stored == stored.dtype.type(json.loads(printed))).all()


def test_raw_is_one_value_as_it_is(show):
    assert show("photo", "--raw").stdout_bytes == USER["photo"]
    assert show("friends.name", "--raw").stdout_bytes == b"bob"
    for wrong in ["blocked.name", "big", "friends[0]", "by_name", ""]:
        assert (show(wrong, "--raw").exit_code, show(wrong, "--raw").stdout) == (2, "")


def test_raw_reaches_into_a_feature(examples):
    feature = descodec.tf.schema()["Example"].decode(examples[0][1]).features.feature
    result = run("show", DATA / "examples.tfrecord.gz", "[1].image/encoded", "--raw")
    assert result.stdout_bytes == feature["image/encoded"].bytes_list.value[0]


def test_values_are_spelled_as_in_a_diff(show, user):
    assert show("scores").stdout == "[Infinity, NaN]\n"
    changes = str(user.diff(b"", user.encode(USER)))
    assert show("photo").stdout.strip() in changes


@pytest.mark.parametrize("on_terminal", [False, True])
def test_a_path_is_broken_only_on_a_terminal_and_between_its_steps(user, on_terminal):
    key = "a key with spaces, and much longer than a narrow terminal is wide"
    data = user.encode({"by_name": {key: {"by_name": {key: {"name": "x"}}}}})
    lines = list(outline(Part(data, user.plan, {}), Presentation(Layout(60), on_terminal)))
    assert "".join(lines).count(f'["{key}"]') == 2
    assert (len(lines) > 1) == on_terminal


def test_bytes_of_no_schema_get_no_list_of_types(write):
    result = run("show", write({"ping": b"\x0a\x05alpha\x10\x07\x1d\xff\xff\xff\xff"}) / "ping")
    assert result.stdout.splitlines()[2:] == [
        '#1: "alpha"',
        "#2: 7",
        "#3: 0xffffffff (4294967295, -1 or NaN)",
    ]
    assert len(result.stderr.splitlines()) == 1


def test_all_shows_every_record_of_a_stream(tmp_path):
    path, order = tmp_path / "orders.tfrecord", descodec.load(DATA / "shop.binpb")["Order"]
    descodec.write_records(path, [order.encode({"order_id": number}) for number in (7, 8, 9)])
    lines = run("show", "-s", DATA / "shop.binpb", "-t", "Order", path, "--all").stdout.splitlines()
    assert lines[-4:] == ["Record [2]", "  order_id: 9", "", "3 records of shop.Order"]


def test_a_search_finds_the_own_fields_of_an_any(show):
    assert show("**.type_url").stdout == 'detail.type_url: "t/User"\n'
    assert "secret" not in show("**.value").stdout
