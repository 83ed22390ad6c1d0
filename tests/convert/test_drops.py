"""`unknown="drop"` drops, and says what."""

import pytest
from kitchen import PROTO3, proto3
from support import compile_proto, run

import descodec

KEPT = "the wire bytes that were kept in a "


@pytest.mark.parametrize(
    ("given", "left", "named"),
    [
        ('{"@unknown": "CAc="}', {}, KEPT + "p.M"),
        ('{"e": "TWO", "a": 1}', {"a": 1}, 'the value "TWO" of p.M.e'),
        ('{"es": ["TWO", "ONE", "TWO"]}', {"es": ["ONE"]}, 'the value "TWO" of p.M.es'),
        ('{"child": {"x": [1]}}', {"child": {}}, 'the field "x" of p.M'),
        ('{"at": {"@value": "CAc="}}', {}, KEPT + "google.protobuf.Timestamp"),
        (
            '{"any": {"@type": "/p.M", "@value": "CAc="}}',
            {"any": {"@type": "/p.M"}},
            KEPT + "google.protobuf.Any",
        ),
        ("1: 7", {}, KEPT + "p.M"),
        ("a: 1 111 { 1: 2 }", {"a": 1}, KEPT + "p.M"),
        ("x: 1", {}, 'the field "x" of p.M'),
        ("retired: 1", {}, 'the reserved field "retired" of p.M'),
    ],
)
def test_input(given, left, named):
    codec = proto3()
    parse = codec.from_json if given.startswith("{") else codec.from_text
    with descodec.watch_drops() as dropped:
        assert codec.to_dict(parse(given, unknown="drop")) == left
    assert dropped == [named]


@pytest.mark.parametrize("method", ["to_dict", "to_json", "to_text", "encode"])
def test_output(method):
    convert = getattr(proto3(), method)
    with descodec.watch_drops() as dropped:
        assert convert(b"\xf8\x06\x01\x08\x01\x08\x02", unknown="drop") == convert(b"\x08\x02")
    assert dropped == ["field 111 of p.M"]


@pytest.mark.parametrize("entry", ["key: 1 value: TWO", "value: TWO key: 1"])
def test_a_map_entry_goes_with_its_value(entry):
    assert proto3().encode_text(f"numbered {{ {entry} }}", unknown="drop") == b""


def test_a_dropped_value_does_not_set_its_field():
    source = "enum E { A = 0; } message M { required E e = 1; oneof o { E x = 2; E y = 3; } }"
    codec = descodec.load(compile_proto(f'syntax = "proto2"; {source}'))["M"]
    assert codec.from_text("e: A x: B y: A", unknown="drop") == codec.build(e="A", y="A")
    with pytest.raises(descodec.ValidationError, match="e: this required field is missing"):
        codec.from_text("e: B", unknown="drop")
    for newer in (b"\x08\x05", codec.decode(b"\x08\x05")):
        with pytest.raises(descodec.ValidationError, match="e: this required field is missing"):
            codec.encode(newer, unknown="drop")
        assert codec.encode(newer, unknown="drop", partial=True) == b""


def test_a_message_inside_a_dict_follows_the_option():
    codec = proto3()
    newer = codec.decode(b"\x08\x01\xf8\x06\x01")
    for key in ("child", "any"):
        assert codec.encode({key: newer}, unknown="drop") == codec.encode({key: codec.build(a=1)})
        with pytest.raises(descodec.ValidationError, match="#111"):
            codec.encode({key: newer}, unknown="error")


def test_the_kept_payload_of_an_any_is_an_error_if_asked():
    with pytest.raises(descodec.ValidationError, match="does not account for"):
        proto3().from_dict({"any": {"@type": "/x.Y", "@value": b"\x08\x01"}}, unknown="error")


def test_the_list_is_bounded_and_ends_with_its_block():
    with descodec.watch_drops() as dropped:
        proto3().from_dict({f"x{n}": 1 for n in range(500)}, unknown="drop")
    with descodec.watch_drops() as none:
        proto3().from_dict({"a": 1}, unknown="drop")
    proto3().from_dict({"y": 1}, unknown="drop")
    assert (len(dropped), none) == (100, [])


@pytest.mark.parametrize("output", [["--to", "text"], ["--out-dir", "out"]])
def test_convert_says_what_it_dropped(write, monkeypatch, output):
    monkeypatch.chdir(write({"set": compile_proto(PROTO3), "m.json": '{"e": "TWO"}'}))
    result = run("convert", "-s", "set", "-t", "p.M", "--unknown", "drop", "m.json", *output)
    assert result.exit_code == 0
    assert 'm.json: dropped:\n  the value "TWO" of p.M.e\n' in result.stderr
