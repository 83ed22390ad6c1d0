"""What counts as a difference, and how each option changes that."""

import math
import pickle
import struct

import pytest
from google.protobuf.duration_pb2 import Duration

import descodec
from descodec import Change, Diff, Rules, UsageError
from descodec.diffing.scan import only_reordered
from descodec.testing import assert_equal


def packed(name, /, **fields):
    return {"@type": f"type.googleapis.com/t.{name}", **fields}


def test_changes_hold_python_style_values(diff):
    a = {"a": 1, "state": "OPEN", "item": {"count": 2**60}, "names": {1: "x"}}
    b = {"blob": b"\xff", "state": "DONE", "maybe": 0, "names": {2: "y"}}
    assert diff(a, b) == [
        Change("change", "a", 1, 0),
        Change("add", "maybe", None, 0),
        Change("change", "blob", b"", b"\xff"),
        Change("change", "state", "OPEN", "DONE"),
        Change("remove", "item", {"count": 2**60}),
        Change("remove", "names[1]", "x"),
        Change("add", "names[2]", None, "y"),
    ]
    assert diff(a, b)[4].to_dict()["old"] == {"count": str(2**60)}


@pytest.mark.parametrize("field", ["size", "ratio"])
def test_nan_equals_nan_and_zeros_differ_by_sign(edits, field):
    assert not edits({field: math.nan}, {field: -math.nan})
    assert edits({field: 0.0}, {field: -0.0}) == [f"change {field}"]


@pytest.mark.parametrize("options", [{}, {"unordered": "floats"}])
def test_nan_and_zero_in_a_list(edits, options):
    assert not edits({"floats": [math.nan, 1]}, {"floats": [-math.nan, 1]}, **options)
    assert edits({"floats": [0.0, 1]}, {"floats": [-0.0, 1]}, **options)


def test_a_float_is_compared_and_shown_at_its_own_width(diff):
    assert not diff({"size": 0.95}, {"size": 0.9500000001})
    assert diff({"size": 0.95}, {"size": 1})[0].to_dict()["old"] == 0.95


def test_tolerances(edits):
    a, b = {"ratio": 100.0, "floats": [0.0], "a": 100}, {"ratio": 101.0, "floats": [0.01], "a": 101}
    assert edits(a, b, rtol=0.02) == ["change a", "change floats[0]"]
    assert edits(a, b, atol=0.02) == ["change a", "change ratio"]
    assert edits({"ratio": math.inf}, {"ratio": 1e308}, rtol=2) == ["change ratio"]
    assert not edits({"ratio": -0.0}, {}, atol=1e-9)


def test_presence_counts_unless_equivalent(schema2):
    old = schema2["Old"]
    for fields in [{"a": 0}, {"seven": 7}, {"child": {"child": {"a": 0}}}, {"[t.e]": 0}]:
        b = old.encode(fields, partial=True)
        assert [change.op for change in old.diff(b"", b)] == ["add"]
        assert not old.diff(b"", b, equivalent=True)
    assert old.diff(b"", old.encode({"seven": 0}, partial=True), equivalent=True)


def test_partial_skips_what_only_b_sets(edits):
    b = {"a": 1, "item": {"name": "n", "count": 2}, "names": {1: "x", 2: "y"}, "numbers": [1, 2]}
    assert not edits({"item": {"name": "n"}, "names": {2: "y"}}, b, partial=True)
    assert edits({"maybe": 1, "numbers": [1]}, b, partial=True) == [
        "remove maybe",
        "add numbers[1]",
    ]
    assert not edits({"numbers": [2]}, b, partial=True, unordered="numbers")


def test_unknown_fields_count_and_survive_a_patch(doc):
    a, b = bytes.fromhex("0801"), bytes.fromhex("0801f80601")
    changes = doc.diff(a, b)
    assert changes == [Change("add", "#111", None, bytes.fromhex("f80601"))]
    assert doc.patch(a, changes).SerializeToString() == b
    assert doc.patch(b, doc.diff(a, b"\x08\x02")).SerializeToString() == b"\x08\x02\xf8\x06\x01"
    assert not doc.diff(a, b, ignore="#111")


def test_only_the_order_within_one_unknown_number_counts(doc):
    one, two, other = b"\xf8\x06\x01", b"\xf8\x06\x02", b"\x80\x07\x01"
    assert not doc.diff(one + other, other + one)
    assert doc.diff(one + two, two + one)
    patch = doc.diff(one + other, other + one).to_patch()
    assert doc.patch(one + other, patch).SerializeToString() == other + one


def test_odd_proto2_values(schema2):
    old = schema2["Old"]
    a, b = b"\x1a\x01\xff\x28\x09", b"\x1a\x01\xfe\x28\x01\xa0\x06\x05"
    changes = old.diff(a, b)
    assert [str(change.path) for change in changes] == ["text", "closed", "(t.e)", "#5"]
    assert changes[0].old == b"\xff"
    assert old.patch(a, changes.to_patch()).SerializePartialToString() == b


def test_a_message_set(schema2):
    codec = schema2["Set"]
    a, b = (codec.encode({"[t.old]": {"must": value}}) for value in (1, 2))
    assert codec.diff(a, b) == [Change("change", "(t.old).must", 1, 2)]
    assert codec.patch(a, codec.diff(a, b).to_patch()) == codec.decode(b)


def test_an_any_is_compared_by_its_contents(edits):
    a, b = {"detail": packed("Id", major=1)}, {"detail": packed("Id", major=2)}
    assert edits(a, b) == ["change detail.(t.Id).major"]
    assert not edits(a, b, ignore="detail.(t.Id).major")
    assert not edits(a, b, ignore="**.major")
    assert edits(a, {"detail": packed("Item", name="x")}) == ["change detail"]


@pytest.mark.parametrize("url", ["/t.Id", "/x.Missing"])
def test_an_any_that_cannot_be_opened_is_compared_as_bytes(edits, url):
    a, b = ({"detail": {"@type": url, "@value": value}} for value in (b"\x08", b"\x08\x81"))
    assert edits(a, b) == ["change detail.value"]


@pytest.mark.parametrize(("way", "depth"), [("list", 100), ("any", 300)])
@pytest.mark.parametrize("options", [{}, {"unordered": "**"}, {"rtol": 0.1}])
def test_the_deepest_messages_compare(doc, way, depth, options):
    a, b = doc.build(a=1), doc.build(a=2)
    for _ in range(depth):
        inner, (a, b) = (a, b), (doc.build(), doc.build())
        for outer, message in zip((a, b), inner, strict=True):
            if way == "any":
                outer.detail.Pack(message)
            else:
                outer.children.extend([doc.build(), message])
    changes = doc.diff(a, b, **options)
    assert len(changes) == 1
    assert doc.patch(a, changes.to_patch()) == b


def test_damage_is_an_error_even_where_both_sides_share_it(doc):
    damaged = b"\x42\x02\x0a\x05"
    for a, b in [(damaged, damaged), (b"", damaged), (damaged, b"")]:
        with pytest.raises(descodec.DecodeError, match=r"item\.name"):
            doc.diff(a, b, ignore="item")


@pytest.mark.parametrize(
    ("rule", "left"),
    [
        ("items", ["by_name"]),
        ("items[*].count", ["by_name"]),
        ("items.count", ["by_name"]),
        ("items[0]", ["items[1]", "by_name"]),
        ('items[name="b"].count', ["items[0]", "by_name"]),
        ('by_name["k"]', ["items[0]", "items[1]"]),
        ("byName[*].count", ["items[0]", "items[1]"]),
        ("**.count", []),
    ],
)
def test_ignore(diff, rule, left):
    def side(count):
        items = [{"name": name, "count": count} for name in "ab"]
        return {"items": items, "by_name": {"k": items[0]}}

    paths = [str(change.path) for change in diff(side(1), side(2), ignore=[rule])]
    assert [path.removesuffix(".count").removesuffix('["k"]') for path in paths] == left


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ignore": "itms"}, "t.Doc has no field itms; did you mean items?"),
        ({"ignore": "**.cuont"}, "did you mean count?"),
        ({"ignore": "a.b"}, "a is of type int32"),
        ({"ignore": "item[0]"}, "only a list or a map"),
        ({"ignore": 'names["1"]'}, "not a valid int32 key"),
        ({"ignore": "items[true]"}, "not a valid list index"),
        ({"ignore": "items[name=1]"}, "expected a string"),
        ({"ignore": "detail.(t.Nope)"}, "no type t.Nope"),
        ({"ignore": [3]}, "expected a path"),
        ({"unordered": "a"}, "not a list"),
        ({"keys": {"items": "nmae"}}, "did you mean name?"),
        ({"keys": {"items": "id"}}, "not a message"),
        ({"keys": {"items": "tags"}}, "one element of tags"),
        ({"keys": {"items": []}}, "at least one field"),
        ({"keys": {"numbers": "x"}}, "list of messages"),
        ({"rtol": -1.0}, "rtol must be zero or more"),
        ({"atol": math.nan}, "atol must be zero or more"),
    ],
)
def test_a_wrong_option_is_explained(doc, options, cause):
    with pytest.raises(UsageError) as caught:
        doc.diff(b"", b"", **options)
    assert cause in str(caught.value)


def test_rules_give_default_keys_that_the_user_can_override(edits):
    a = {"items": [{"name": "a", "count": 1}, {"name": "b", "count": 2}]}
    b = {"items": [{"name": "b", "count": 1}, {"name": "a", "count": 2}]}
    rules = Rules(keys={"t.Doc.items": "name"})
    assert edits(a, b, rules=rules)[0] == 'change items[name="a"].count'
    assert edits(a, b, rules=rules, keys={"items": "count"})[0] == "change items[count=1].name"


def test_rules_compare_a_type_in_their_own_way(diff):
    summary = {"changed": 1, "total": 1, "max_abs": math.inf, "first": []}

    def by_major(a, b, options):
        if a.major and b.major:
            return [Change("change", "", tensor=summary)] if a.major != b.major else []
        return None

    def compare(a, b, **options):
        rules = Rules(comparers={"t.Id": by_major})
        return diff({"item": {"id": a}}, {"item": {"id": b}}, rules=rules, **options)

    assert not compare({"major": 1, "tag": "x"}, {"major": 1})
    assert compare({"tag": "x"}, {}) == [Change("change", "item.id.tag", "x", "")]
    (change,) = compare({"major": 1}, {"major": 2})
    assert (str(change.path), change.new) == ("item.id", {"major": 2})
    assert change.to_dict()["tensor"]["max_abs"] == "Infinity"
    assert not compare({"major": 1}, {"major": 2}, ignore="item.id")


def test_rules_open_bytes_by_the_nearest_map_key(edits):
    rules = Rules(embedded={"t.Item.blob": {"id": "t.Id"}})
    a, b = (
        {"by_name": {key: {"blob": blob} for key in ("id", "raw")}}
        for blob in (b"\x08\x01", b"\x08\x02")
    )
    paths = ['by_name["id"].blob.(t.Id).major', 'by_name["raw"].blob']
    assert edits(a, b, rules=rules) == [f"change {path}" for path in paths]
    assert not edits(a, b, rules=rules, ignore=paths)


def test_diffs_join_under_prefixes_and_pickle(diff):
    joined = diff({"a": 1}, {"a": 2}).under("[3]") + Diff([Change("add", "x", None, 1)], ["note"])
    assert [str(change.path) for change in joined] == ["[3].a", "x"]
    assert pickle.loads(pickle.dumps(joined)) == joined
    assert joined.to_dict()["notes"] == ["note"]


def test_map_order_does_not_count_but_the_last_duplicate_wins():
    codec = descodec.load("tensorflow")["Features"]
    x, x2, y = (
        codec.encode({"feature": {key: {"float_list": {"value": [value]}}}})
        for key, value in [("x", 1), ("x", 2), ("y", 1)]
    )
    assert not codec.diff(x + y, y + x)
    assert codec.encode(x + y, canonical=True) == codec.encode(y + x, canonical=True)
    assert codec.diff(x + x2, x2 + x)
    assert codec.diff(x + x, x + y)


@pytest.mark.parametrize(
    "again", [b"\x81\x00", b"\x81\x80\x80\x80\x10", b"\x81" + b"\x80" * 8 + b"\x02"]
)
def test_the_last_duplicate_wins_however_its_key_is_spelled(doc, again):
    entries = [b"\x08" + key + b"\x12\x01" + text for key, text in [(b"\x01", b"x"), (again, b"y")]]
    x, y = (bytes([0x5A, len(entry)]) + entry for entry in entries)
    assert not only_reordered(doc.plan, x + y, y + x)
    assert doc.diff(x + y, y + x) == [Change("change", "names[1]", "y", "x")]


def test_a_nan_keeps_its_payload_through_a_patch(doc):
    a, b = (b"\x31" + struct.pack("<Q", 0x7FF8 << 48 | payload) for payload in (0, 5))
    assert not doc.diff(a, b)
    assert doc.patch(a, doc.diff(a, b).to_patch()).SerializeToString() == b


def test_assert_equal_fails_with_the_report():
    assert_equal(Duration(seconds=1), Duration(seconds=1, nanos=5), ignore="nanos")
    with pytest.raises(
        AssertionError, match=r'Duration messages differ:\n.*"1s" -> "1.000000005s"'
    ):
        assert_equal(Duration(seconds=1), Duration(seconds=1, nanos=5))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"keys": ["items"]}, "keys must map each list to its key"),
        ({"ignore": b"a"}, "expected a path, got bytes"),
        ({"rtol": "1"}, "rtol must be zero or more"),
    ],
)
def test_an_option_of_the_wrong_shape_is_named(doc, options, cause):
    with pytest.raises(descodec.UsageError, match=cause):
        doc.diff(b"", b"", **options)


def test_one_key_can_be_given_to_several_lists(edits):
    a, b = ({"items": [{"name": name} for name in order]} for order in ("pq", "qp"))
    keys = {("items", "child.items"): "name"}
    assert edits(a | {"child": a}, b | {"child": b}, keys=keys) == []


def test_any_depth_may_be_repeated(edits):
    assert edits({"child": {"a": 1}}, {"child": {"a": 2}}, ignore="**." * 2000 + "a") == []


def test_an_any_too_deep_to_open_still_goes_by_its_contents(doc):
    def deep(payload):
        value = {"detail": {"@type": "/t.Id", "@value": payload}}
        for _ in range(60):
            value = {"child": value}
        return doc.encode(value, unknown="adopt")

    assert not doc.diff(deep(b"\x08\x01\x12\x01x"), deep(b"\x12\x01x\x08\x01"))
    assert len(doc.diff(deep(b"\x08\x01\x12\x01x"), deep(b"\x12\x01x\x08\x02"))) == 1
