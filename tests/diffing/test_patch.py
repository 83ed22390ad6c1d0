"""Conflicts, and the patch file as a stored format."""

import contextlib
import json
import pickle
from pathlib import Path

import pytest

import descodec
from descodec import Change, ConflictError, DecodeError

A = {
    "a": 1,
    "item": {"count": 5},
    "items": [{"name": "p"}, {"name": "q"}, {"name": "r", "count": 1}],
    "names": {1: "x"},
    "numbers": [1, 2, 3, 4],
    "detail": {"@type": "type.googleapis.com/t.Id", "major": 1},
    "x": 1,
}
B = {
    "a": 2,
    "blob": b"\xff",
    "ratio": -float("nan"),
    "items": [{"name": "r", "count": 2**60}, {"name": "p"}, {"name": "new"}, {"name": "q"}],
    "names": {2: "y"},
    "numbers": [2, 3, 4, 1, 5],
    "detail": {"@type": "type.googleapis.com/t.Id", "major": 2},
    "y": "z",
    "@unknown": b"\xf8\x06\x01",
}
STORED = Path(__file__).with_name("golden") / "version-1.patch.json"
STORED_2 = STORED.with_name("version-2.patch.json")


def patch_of(*changes):
    return json.dumps({"format": "descodec-patch", "version": 1, "changes": changes})


@pytest.mark.parametrize("stored", [STORED, STORED_2], ids=["1", "2"])
def test_each_version_is_read_as_it_was_first_released(doc, stored):
    assert doc.patch(doc.encode(A), stored.read_bytes()) == doc.build(**B)


def test_version_2_is_written_only_for_changes_by_index(diff):
    written = json.loads(diff(A, B, keys={"items": "name"}).to_patch())
    for change in written["changes"]:
        change.pop("between", None)
    assert written == json.loads(STORED_2.read_text())
    assert json.loads(diff({"a": 1}, {"names": {1: "x"}}).to_patch())["version"] == 1


def test_no_mangled_anchor_escapes_as_another_exception(doc):
    document = json.loads(STORED_2.read_text())
    (anchored,) = document["lists"]
    drifted = doc.encode(A | {"numbers": [1, 2, 7, 3, 4]})
    for entry in [anchored, *anchored["anchors"]]:
        for name in [*entry, "length", "run", "outline"]:
            kept = dict(entry)
            for entry[name] in [None, -1, 0, 3, 10**30, "", "start", "end", "a", "items", [], [1]]:
                with contextlib.suppress(descodec.Error):
                    doc.patch(drifted, json.dumps(document))
            entry.clear()
            entry.update(kept)
    assert list(doc.patch(drifted, json.dumps(document)).numbers) == [2, 7, 3, 4, 1, 5]


def test_a_patch_leaves_other_fields_and_its_input_alone(doc, diff):
    other = doc.build(a=1, long_text="mine")
    assert doc.patch(other, diff({"a": 1}, {"a": 2})) == doc.build(a=2, long_text="mine")
    assert other.a == 1


def test_changes_written_by_hand_apply(doc):
    changes = [
        Change("change", "state", "NEW", "DONE"),
        Change("add", "items[0]", None, {"size": 1}),
    ]
    assert doc.patch(b"", changes) == doc.build(state="DONE", items=[{"size": 1}])


@pytest.mark.parametrize(
    ("a", "b", "other", "error"),
    [
        ({"a": 1}, {"a": 2}, {"a": 3}, "a: the patch expects 1, but there is 3"),
        ({}, {"maybe": 1}, {"maybe": 1}, "maybe: the patch expects nothing, but there is 1"),
        ({"item": {}}, {}, {"item": {"count": 1}}, "item: the patch expects {}, but there is {co"),
        ({"item": {}}, {"item": {"count": 1}}, {}, "item: the patch changes a part of this, but"),
        ({"names": {1: "x"}}, {}, {}, 'names[1]: the patch expects "x", but there is nothing'),
        ({}, {"x": 1}, {"y": "z"}, "oneof choice would hold both x and y"),
        (
            {"numbers": [1]},
            {"numbers": [1, 2]},
            None,
            "numbers[1]: the elements on either side",
        ),
        (
            {"numbers": [1, 2, 3]},
            {"numbers": [2, 3, 1]},
            None,
            "numbers[0]: the element that this was",
        ),
        ({"numbers": [1, 2]}, {"numbers": [1]}, None, "numbers[1]: the element that this was made"),
        ({}, {"items": [{"name": "n"}]}, None, 'items[name="n"]: the patch expects nothing'),
        ({}, {"@unknown": b"\xf8\x06\x01"}, None, "#111: the unknown field is not as the patch"),
    ],
)
def test_a_conflict_names_its_path(doc, diff, a, b, other, error):
    changes = diff(a, b, keys={"items": "name"})
    for form in (changes, changes.to_patch()):
        with pytest.raises(ConflictError) as caught:
            doc.patch(doc.encode(b if other is None else other), form)
        assert str(caught.value).startswith(error)


def test_a_patch_is_for_one_type(schema, diff):
    with pytest.raises(ConflictError, match=r"for a t\.Doc, not a t\.Item"):
        schema["Item"].patch(b"", diff({}, {}).to_patch())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        ('{"equal": true, "changes": []}', "this is not a patch"),
        ('{"format": "descodec-patch", "version": 3}', "version 3, but this release reads 1 and 2"),
        ('{"format": "descodec-patch", "version": 2, "changes": []}', 'a list under "lists"'),
        (patch_of({"op": "add", "path": "a"}), 'change 1 of the patch: "new" is missing'),
        (patch_of({"op": "move", "path": "a", "old": 0, "new": -1}), "whole number"),
        (patch_of({"op": "add", "path": "a[", "new": 1}), "bad path"),
        ("[" * 100_000, "nested"),
    ],
    ids=range(8),
)
def test_a_malformed_patch_is_explained(doc, text, cause):
    with pytest.raises(DecodeError, match=cause):
        doc.patch(b"", text)


def test_no_mangled_patch_escapes_as_another_exception(doc):
    entries = json.loads(STORED.read_text())["changes"]
    values = [
        None,
        True,
        -1,
        7,
        1.5,
        "",
        "CA==",
        [],
        {},
        {"x": 1},
        "move",
        "add",
        "remove",
        "change",
    ]
    values += [entry["path"] for entry in entries] + ["**", "items[*]", "items", "a.b", "#0.a"]
    values += ["items[nope=1]", "items[name=1]", "numbers[x=1]", 'names["1"]', "blob.(t.Id).major"]
    a, applied = doc.encode(A), 0
    for entry in entries:
        for name in [*entry, "new_wire"]:
            for value in values:
                mangled = {key: entry[key] for key in entry if f"{key}_wire" != name}
                try:
                    doc.patch(a, patch_of(mangled | {name: value}))
                    applied += 1
                except descodec.Error:
                    pass
    assert applied


def test_a_pickled_diff_writes_the_same_patch(doc):
    changes = doc.diff(doc.encode(A), doc.encode(B), keys={"items": "name"})
    assert pickle.loads(pickle.dumps(changes)).to_patch() == changes.to_patch()


@pytest.mark.parametrize("change", [Change("set", "a", 1, 2), Change("move", "numbers[0]", 0)])
def test_a_change_that_means_nothing_is_refused(doc, change):
    with pytest.raises(descodec.UsageError):
        doc.patch(doc.encode(A), [change])


def test_unknown_fields_are_patched_by_number_or_whole_but_not_both(doc):
    changes = [
        Change("add", "#111", None, b"\xf8\x06\x01"),
        Change("change", '."@unknown"', b"", b"\xf8\x06\x02"),
    ]
    with pytest.raises(ConflictError, match="contradicts itself"):
        doc.patch(b"", changes)
