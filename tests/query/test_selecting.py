"""Selections and projections, against google.protobuf's own reading of the same bytes."""

import json

import pytest
from google.protobuf.field_mask_pb2 import FieldMask
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from kitchen import proto2, proto3
from schemas import cases

import descodec
from descodec.path import AnyDepth, AnyElement, Key, Name, Path
from descodec.query.binding import Root
from descodec.query.parts import Part
from descodec.query.records import Query

ANY = {"@type": "type.googleapis.com/p.M", "a": 8, "foo_bar": "in"}
VALUE = {
    "a": 1,
    "floats": [1.0, 2.0, 3.0],
    "children": [{"a": 2, "foo_bar": "x"}, {"foo_bar": "y"}],
    "child": {"flag": True},
    "named": {"k": {"a": 3, "flag": True}, "l": {"flag": True}},
    "any": ANY,
    "@unknown": b"\xa0\x06\x01",
}


def project(codec, data, select):
    return Query(Root(codec.plan), select).project(data)


@pytest.mark.parametrize(
    ("select", "kept"),
    [
        ("a,child", {"a": 1, "child": {"flag": True}}),
        ("floats[0], floats[-1]", {"floats": [1.0, 3.0]}),
        ("children.a", {"children": [{"a": 2}, {}]}),
        ('children[fooBar="y",a=0].fooBar', {"children": [{"foo_bar": "y"}]}),
        ('named["k"].a,named["l"]', {"named": {"k": {"a": 3}, "l": {"flag": True}}}),
        ("child.a", {"child": {}}),
        ("any.a", {"any": {"@type": ANY["@type"], "a": 8}}),
        ("any.value", {"any": ANY}),
        ("#100", {"@unknown": b"\xa0\x06\x01"}),
        ("**.flag", {"child": {"flag": True}, "named": {k: {"flag": True} for k in "kl"}}),
    ],
)
def test_a_projection_keeps_just_what_is_named(select, kept):
    assert proto3().to_dict(project(proto3(), proto3().encode(VALUE), select)) == kept


def test_a_value_that_a_later_one_replaced_does_not_come_back():
    data = proto3().encode({"named": {"k": {"a": 1}}}) + proto3().encode({"named": {"k": {}}})
    assert project(proto3(), data, "**.a") == b""
    data = proto3().encode({"left": "x"}) + proto3().encode({"right": 1})
    assert project(proto3(), data, "left") == b""


def test_groups_extensions_and_message_sets_have_parts():
    value = {"part": {"x": 1, "inner": {"a": 2}}, "set": {"[q.Item.item]": {"x": 3}}, "[q.one]": 4}
    data = proto2().encode(value | {"a": 5})
    found = [proto2().select(data, path) for path in ["part.inner.a", "set.(q.Item).x", "(q.one)"]]
    assert found == [[2], [3], [4]]
    assert proto2().to_dict(project(proto2(), data, "part.x,part.inner,**.x,(q.one)")) == value


def test_select_gives_python_style_values():
    data = proto3().encode(VALUE | {"e": "ONE", "at": "2020-01-01T00:00:00Z"})
    paths = ["e", "at", "floats", "child", "maybe", "big", "es", "numbered", "children.a", "#100"]
    assert [proto3().select(data, path) for path in paths] == [
        ["ONE"],
        ["2020-01-01T00:00:00Z"],
        [[1.0, 2.0, 3.0]],
        [{"flag": True}],
        [],
        [0],
        [[]],
        [{}],
        [2, 0],
        [1],
    ]


@pytest.mark.parametrize("path", ["**.a", "child." * 150 + "a"])
def test_nesting_past_the_limit_is_refused(path):
    data = b""
    for _ in range(2000):
        data = b"\x62" + bytes([len(data) & 127 | 128, len(data) >> 7]) + data
    with pytest.raises(descodec.DecodeError):
        proto3().select(data, path)
    with pytest.raises(descodec.DecodeError):
        project(proto3(), data, path)


def test_a_message_that_wraps_a_collection_takes_its_index_or_key():
    data = proto3().encode({"struct": {"k": [1, {"deep": "x"}]}})
    assert proto3().select(data, 'struct["k"][1]["deep"]') == ["x"]


def test_damage_on_the_way_is_an_error():
    with pytest.raises(descodec.DecodeError):
        proto3().select(b"\x62\x02\x08\x80", "child.a")


@settings(max_examples=60)
@given(cases(count=2, unknown=True), st.data())
def test_fields_of_joined_messages_are_those_that_protobuf_reads(case, data):
    codec, *messages = case
    joined = b"".join(message.SerializePartialToString() for message in messages)
    merged = codec.decode(joined)
    field = data.draw(st.sampled_from(codec.plan.fields))
    wanted = codec.message_class()
    FieldMask(paths=[field.name]).MergeMessage(merged, wanted)
    if field.descriptor.has_presence and not merged.HasField(field.name):
        wanted.ClearField(field.name)
    elif field.is_message and not field.repeated:
        getattr(wanted, field.name).SetInParent()
    kept = project(codec, joined, field.name)
    assert not codec.diff(kept, wanted, ignore=f"#{field.number}")
    plain = codec.to_dict(merged)
    if field.name in plain and not field.is_message:
        assert repr(codec.select(joined, json.dumps(field.json_name))) == repr([plain[field.name]])


def paths_below(part):
    for child in part.children():
        yield child.path
        yield from paths_below(child)


@settings(max_examples=150)
@given(cases(count=2), st.data())
def test_only_misses_no_difference_between_two_selections(case, data):
    codec, *messages = case
    a, b = (codec.encode(message, partial=True, canonical=True) for message in messages)
    paths = [path for side in (a, b) for path in paths_below(Part(side, codec.plan, {}))]
    assume(paths)
    steps = data.draw(st.sampled_from(paths)).steps
    steps = tuple(AnyElement() if isinstance(step, Key) else step for step in steps)
    if isinstance(steps[-1], Name) and data.draw(st.booleans()):
        steps = AnyDepth(), steps[-1]
    path = Path(steps)
    kept = [project(codec, side, path) for side in (a, b)]
    changes = codec.diff(a, b, only=path)
    for side, part in zip((a, b), kept, strict=True):
        assert repr(codec.select(part, path)) == repr(codec.select(side, path))
    assert changes or not codec.diff(*kept)
    patched = codec.patch(a, changes)
    if codec.select(b, path):
        assert not codec.diff(patched, b, only=path)
    else:  # Then neither may have the type in an Any that the path names, and that is an error.
        assert not codec.select(patched, path)
