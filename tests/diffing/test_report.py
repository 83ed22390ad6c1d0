"""Reports are golden files. To change them, run with UPDATE_GOLDEN=1 and read the diff."""

import os
from pathlib import Path

import pytest
from support import expected, run

import descodec

GOLDEN = Path(__file__).with_name("golden")
TEXT = "The quick brown fox jumps over the lazy dog. " * 20
BIG = {"name": "big", "count": 3, "id": {"major": 1}, "tags": list("abcdefghijklmnopqrstuvwxyz")}
CASES = {
    "scalars": (
        {"a": 1, "size": 0.95, "ratio": 0.0, "state": "OPEN", "x": 1, "names": {1: "one"}},
        {"a": 2, "size": 0.96, "ratio": -0.0, "maybe": 0, "y": "z", "@unknown": b"\xf8\x06\x01"},
    ),
    "long_values": (
        {"long_text": TEXT, "blob": bytes(range(256)), "words": [TEXT[:60], TEXT]},
        {
            "long_text": TEXT[:500] + "cat" + TEXT[500:],
            "blob": bytes(range(200)) + bytes(56),
            "words": [TEXT[:50], "A" + TEXT],
        },
    ),
    "subtrees": (
        {"item": {"name": "small"}, "numbers": [1, 2, 3], "detail": {"@type": "/t.Id", "major": 1}},
        {
            "items": [BIG],
            "numbers": [2, 3, 1],
            "detail": {"@type": "/t.Item", "name": "other"},
            "meta": {"k": [1, None, "x"]},
            "at": "2020-01-01T00:00:00Z",
            "child": {"child": {"items": [BIG], "by_name": {"k": BIG}}},
        },
    ),
    "hostile_text": (
        {"long_text": "plain"},
        {
            "long_text": "\x1b[2J\r\n+ forged\u202e\x9b é",
            "by_name": {"\x1b]0;x\x07": {"name": "\n"}},
            "meta": {"\x1b[31m": "\x00"},
        },
    ),
}


def check(name, text):
    file = GOLDEN / f"{name}.txt"
    if os.environ.get("UPDATE_GOLDEN"):
        file.write_text(text, encoding="utf-8")
    assert text == file.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", CASES)
def test_golden(diff, name):
    check(name, f"{diff(*CASES[name])}\n")


def test_the_cap_and_colour(diff):
    changes = diff({}, {"numbers": list(range(1200))})
    assert str(changes).splitlines()[50:] == [
        "... and 1,150 more",
        "1,200 differences: 1,200 added",
    ]
    assert len(changes.report(limit=None).splitlines()) == 1201
    assert changes.report(color=True).startswith("\x1b[32m+ numbers[0]: 0\x1b[0m\n")
    assert str(diff({}, {})) == "No differences"


@pytest.fixture
def graphs(shared):
    return lambda name: shared / "corpus/tf/graphs" / f"mobilenet_v2_{name}.pb"


@pytest.mark.parametrize("options", [[], ["--key", "node=name"]], ids=["aligned", "keyed"])
def test_golden_graphs(graphs, options):
    result = run("diff", graphs("a"), graphs("b"), "--exact", *options)
    check("mobilenet_keyed" if options else "mobilenet_aligned", result.stdout)


def test_the_recorded_edits_of_a_real_graph(graphs):
    codec = descodec.load("tensorflow")["GraphDef"]
    a, b, shuffled = (graphs(name).read_bytes() for name in ("a", "b", "a_shuffled"))
    (pair,) = [pair for pair in expected()["pairs"] if pair["b"].endswith("v2_b.pb")]
    places = {
        "node_inserted": ("add", ""),
        "node_removed": ("remove", ""),
        "input_changed": ("change", ".input[0]"),
        "attr_changed": ("change", '.attr["padding"].s'),
        "const_element_changed": ("change", '.attr["value"].tensor.tensor_content'),
    }
    wanted = [(*places[edit["edit"]], edit["node"]) for edit in pair["edits"]]
    found = codec.diff(a, b, keys={"node": "name"})
    assert sorted((change.op, str(change.path)) for change in found) == sorted(
        (op, f'node[name="{node}"]{rest}') for op, rest, node in wanted
    )
    assert len(codec.diff(a, b)) == len(wanted)
    assert not codec.diff(a, graphs("a_map_order").read_bytes())
    none = codec.diff(a, shuffled, keys={"node": "name"})
    assert not none
    assert codec.patch(a, none.to_patch()) == codec.decode(shuffled)
