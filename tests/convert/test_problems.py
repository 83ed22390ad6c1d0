"""Validation, binary errors and limits."""

import json
import mmap
import pickle
from datetime import datetime

import numpy as np
import pytest
from kitchen import PROTO2, proto2, proto3, reported
from support import compile_proto, run

import descodec


def test_every_problem_is_reported_at_once():
    text = '{"fooBaz": "x", "children": [{}, {"e": "TWO"}], "named": {"k": {"a": 2147483648}}}'
    assert reported(proto3().validate(text)) == [
        'fooBaz: p.M has no field "fooBaz"; did you mean fooBar?',
        'children[1].e: "TWO" is not a value of p.E (ZERO, ONE)',
        'named["k"].a: 2147483648 is out of range for int32',
    ]
    problems = proto3().validate(text)
    assert proto3().validate(json.loads(text), style="json") == problems
    with pytest.raises(descodec.ValidationError) as caught:
        proto3().from_json(text)
    assert caught.value.problems == pickle.loads(pickle.dumps(caught.value)).problems == problems
    assert str(caught.value.path) == "fooBaz"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{"a": "1_0"}', 'a: expected a number, got "1_0"'),
        ('{"a": " 1"}', 'a: expected a number, got " 1"'),
        ('{"a": true}', "a: expected an integer, got true"),
        ('{"a": 1.0000000000000000001}', "a: expected an integer, got 1.0000000000000000001"),
        ('{"a": 1e999999999}', "a: 1E+999999999 is out of range for any integer field"),
        ('{"id": -1}', "id: -1 is out of range for uint64"),
        ('{"real": 1e400}', "real: 1E+400 is out of range for double"),
        ('{"real": NaN}', 'real: JSON has no NaN: write "NaN"'),
        ('{"size": 3.5e38}', "size: 3.5E+38 is out of range for float"),
        ('{"b": "Y2*F0"}', "b: the string is not valid base64: character 3 is wrong"),
        ('{"e": 1.5}', "e: expected a name or number of p.E, got 1.5"),
        ('{"e": true}', "e: expected a name or number of p.E, got true"),
        ('{"child": []}', "child: expected an object, got a list"),
        ('{"child": ""}', "child: expected an object, got a string"),
        ('{"floats": [1, null]}', "floats[1]: expected a number, got null"),
        ('{"fooBar": "a", "foo_bar": "b"}', "foo_bar: this field is set twice"),
        ('{"child": {"a": 1, "a": 1}}', "child.a: this key appears twice"),
        ('{"named": {"k": {}, "k": {}}}', 'named["k"]: this key appears twice'),
        ('{"struct": {"k": 1, "k": 1}}', 'struct["k"]: this key appears twice'),
        ('{"left": "", "right": 0}', "right: left is set too, and oneof choice holds only one"),
        ('{"fooBar": "\\ud800"}', "foo_bar: the string has a lone surrogate, so it is not valid"),
        ('{"numbered": {"01": 1}}', 'numbered["01"]: expected a decimal string as the key'),
        ('{"at": "2021-02-29T00:00:00Z"}', "at: expected a valid timestamp such as"),
        ('{"any": {"@type": "/p.M", "a": ""}}', 'any.(p.M).a: expected a number, got ""'),
        ('{"any": {"@type": "/p.X"}}', 'any: the schema lacks the type "p.X"'),
        ('{"@unknown": "CA=="}', '["@unknown"]: the kept bytes are damaged'),
        ('{"\\u001b[2J": 1}', '["\\u001b[2J"]: p.M has no field "\\u001b[2J"'),
        ('Copied from a page\n{"a": 1}', "line 1, column 1: not valid JSON: expecting value"),
        ('{"a": 1}\n{"a": 2}', "line 2, column 1: not valid JSON: extra data"),
    ],
)
def test_bad_json(text, problem):
    (found,) = reported(proto3().validate(text))
    assert found.startswith(problem)


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"b": "cat"}, "b: expected bytes, got a str"),
        ({"id": "1"}, 'id: expected an integer, got "1"'),
        ({"floats": "12"}, "floats: expected a list, got a string"),
        ({"at": datetime(2020, 1, 1)}, "at: a datetime without a time zone is ambiguous"),
        ({"value": {1}}, "value: expected a value that JSON can hold, got set"),
        ({"a": 10**5000}, "a: an integer of 16610 bits is out of range for int32"),
    ],
)
def test_bad_python_values(fields, problem):
    with pytest.raises(descodec.ValidationError) as caught:
        proto3().build(**fields)
    assert str(caught.value).startswith(problem)


def test_required_fields_in_every_form():
    codec, tree = proto2(), {"needy": {"id": 1}, "needies": [{"id": 1, "name": ""}, {"name": ""}]}
    message = codec.from_dict(tree, partial=True)
    for value in (tree, json.dumps(tree), message, codec.encode(tree, partial=True)):
        assert reported(codec.validate(value)) == [
            "needy.name: this required field is missing",
            "needies[1].id: this required field is missing",
        ]
    for fail in (lambda: codec.encode(message), lambda: codec.from_text(codec.to_text(message))):
        with pytest.raises(descodec.ValidationError, match=r"needies\[1\]\.id"):
            fail()
    (problem,) = codec.validate(
        bytes.fromhex("4a 02 08 01 4a 02 12 00")
    )  # Together they are whole.
    assert "set again" in problem.message


def test_the_command_line_takes_partial_messages_if_asked(tmp_path):
    (tmp_path / "set").write_bytes(compile_proto(PROTO2))
    command = ["convert", "-s", tmp_path / "set", "-t", "Needy", "-", "--to", "text"]
    assert "name: this required field is missing" in run(*command, input='{"id": 1}').stderr
    assert run(*command, "--partial", input='{"id": 1}').stdout == "id: 1\n"


def test_binary_that_parses_but_contradicts_the_schema():
    data = bytes.fromhex("0a 00 12 01 ff 18 05 f8 7f 01")
    assert reported(proto2().validate(data)) == [
        "offset 0: a: the value is length-delimited, but a field of type int32 is a varint",
        "offset 4: s: the string is not valid UTF-8",
        "offset 5: e: 5 is not a value of q.E",
    ]
    damaged_any = proto3().build(any={"@type": "/p.M", "@value": b"\x08"})
    assert reported(proto3().validate(damaged_any)) == [
        "offset 12: any.(p.M).a: the data ends inside a varint"
    ]


@pytest.mark.parametrize(
    ("wire", "offset", "path", "cause"),
    [
        ("5a 00 5a 07 32 05 61 62", 6, "children[1].foo_bar", "needs 5 bytes, but the data ends"),
        ("6a 07 0a 01 6b 12 02 08 80", 8, 'named["k"].a', "ends inside a varint"),
        ("62 03 32 01 ff", 4, "child.foo_bar", "not valid UTF-8"),
        ("52 03 00 00 00", 2, "floats", "needs 4 bytes"),
        ("08 01 00", 2, "", "0 is not a valid field number"),
        ("ff 06", 1, "#111", "7 is not a valid wire type"),
        ("08" + "ff" * 10 + "01", 1, "a", "longer than 10 bytes"),
        ("fb 06 08 01", 4, "#111", "ends inside group 111"),
        ("2a ff ff ff ff 07", 6, "b", "needs 2147483647 bytes"),
    ],
)
@pytest.mark.parametrize("method", ["decode", "to_dict", "to_json", "to_text"])
def test_damage_is_located(method, wire, offset, path, cause):
    with pytest.raises(descodec.DecodeError, match=cause) as caught:
        getattr(proto3(), method)(bytes.fromhex(wire))
    assert (caught.value.offset, str(caught.value.path)) == (offset, path)


def nested(depth):
    """A message `depth` deep: as bytes, a dict, JSON and text."""
    data, tree = b"", {}
    for _ in range(depth):
        size = len(data)
        length = bytes([size & 0x7F | 0x80, size >> 7 & 0x7F | 0x80, size >> 14])
        data, tree = b"\x5a" + length + data, {"children": [tree]}
    return (
        data,
        tree,
        '{"children":[' * depth + "{}" + "]}" * depth,
        "children{" * depth + "}" * depth,
    )


def test_the_deepest_message_converts_every_way():
    codec, (data, tree, document, text) = proto3(), nested(100)
    assert codec.to_dict(data) == tree
    assert codec.to_json(data) == document
    assert codec.from_dict(tree) == codec.from_json(document) == codec.decode(data)
    assert codec.from_text(text) == codec.from_text(codec.to_text(data)) == codec.decode(data)


@pytest.mark.parametrize("depth", [101, 20_000])
def test_deeper_input_is_refused(depth):
    codec, (data, tree, document, text) = proto3(), nested(depth)
    attempts = [(method, data) for method in (codec.decode, codec.to_json, codec.to_text)]
    attempts += [(codec.from_dict, tree), (codec.from_json, document), (codec.from_text, text)]
    attempts += [(codec.from_text, "x{" * depth), (codec.from_text, "99{" * 2 * depth)]
    attempts += [(codec.to_dict, b"\xfb\x06" * depth), (codec.from_json, "[" * 1000 * depth)]
    for method, value in attempts:
        with pytest.raises(descodec.LimitError, match="nested more than 100 deep"):
            method(value)


def test_a_cycle_is_refused():
    tree = {}
    tree["child"] = tree["named"] = tree
    with pytest.raises(descodec.LimitError):
        proto3().from_dict(tree)


def test_any_inside_any_is_kept_whole_at_any_depth():
    codec, data = proto3(), b""
    for _ in range(300):  # The repeated field at each level makes every walk start again.
        packed = {"any": {"@type": "/p.M", "@value": data}}
        data = codec.encode(packed, unknown="adopt") + b"\x08\x01\x08\x02"
    tree = codec.to_dict(data)
    assert codec.to_dict(codec.from_json(codec.to_json(data))) == tree
    assert codec.to_dict(codec.from_text(codec.to_text(data))) == tree


def test_a_message_over_2_gib_is_refused_unread():
    limit = "2,147,483,648 bytes is over protobuf's limit of 2,147,483,647"
    with mmap.mmap(-1, 2**31) as data, pytest.raises(descodec.LimitError, match=limit) as caught:
        proto3().to_dict(data)
    assert caught.value.path is None


def test_at_most_100_problems_are_listed():
    assert len(proto3().validate({"children": [{"a": "x", "b": 1, "e": "?"}] * 100_000})) == 100
    assert len(proto3().validate(b"\x0a\x00" * 100_000)) == 100


@pytest.mark.parametrize(
    "call",
    [
        lambda codec: codec.to_dict(b"", style="yaml"),
        lambda codec: codec.to_json(b"", unknown="ignore"),
        lambda codec: codec.to_json(b"", indent=-1),
        lambda codec: codec.to_dict("text"),
        lambda codec: codec.to_dict(proto2().build()),
        lambda codec: codec.from_json({}),
        lambda codec: descodec.codec_for({}),
    ],
)
def test_misuse_is_an_error_of_ours(call):
    with pytest.raises(descodec.UsageError):
        call(proto3())


def test_kept_bytes_do_not_override_a_field():
    edited = proto2().to_dict(b"\x12\x01\xff") | {"s": "mended"}
    assert reported(proto2().validate(edited)) == [
        '["@unknown"]: these bytes set s, but s is set already'
    ]
    rivals = {"left": "x", "@unknown": b"\x88\x01\x02"}
    assert reported(proto3().validate(rivals, unknown="adopt")) == [
        '["@unknown"]: these bytes set right, but left is set already'
    ]
    for text in ("a: 1 1: 2", "1: 2 a: 1"):
        with pytest.raises(descodec.ValidationError, match="is set"):
            proto3().from_text(text, unknown="adopt")
    stray = b"\x18\x01\x18\x07"  # A closed enum's unknown value leaves the known one in place.
    assert proto2().encode(proto2().to_dict(stray)) == stray
    assert proto2().encode_text(proto2().to_text(stray)) == stray


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        ({"a": np.datetime64(5, "ns")}, "a: expected an integer, got datetime64"),
        ({"value": np.timedelta64(5, "ns")}, "value: expected a value that JSON can hold"),
        ({"real": np.float32}, "real: expected a number, got type"),
        ({"numbered": {np.int64(3): "X"}}, 'numbered[3]: "X" is not a value'),
        ({"numbered": {2**20000: 1}}, 'numbered["an integer of 20001 bits"]: an integer'),
        ({2**20000: 1}, '["an integer of 20001 bits"]: p.M has no field'),
    ],
    ids=range(6),
)
def test_odd_python_values_are_named(value, problem):
    assert reported(proto3().validate(value))[0].startswith(problem)


def test_an_unknown_field_is_not_read_as_decimal_if_it_looks_octal():
    with pytest.raises(descodec.DecodeError, match="expected an unsigned decimal"):
        proto3().from_text("111: 010")


@pytest.mark.parametrize("indent", [-1, "  ", 2.0, 2**70])
def test_an_indent_is_a_number_of_spaces(indent):
    with pytest.raises(descodec.UsageError, match="indent must be a number of spaces"):
        proto3().to_json(b"", indent)


def test_a_codec_that_could_not_be_found_again_is_not_pickled():
    with pytest.raises(descodec.UsageError, match="can be pickled"):
        pickle.dumps(descodec.Codec(proto3().descriptor))


@pytest.mark.parametrize("depth", [101, 20_000])
def test_an_error_on_nesting_has_the_path(depth):
    codec, (data, tree, document, text) = proto3(), nested(depth)
    attempts = [(method, data) for method in (codec.decode, codec.to_json, codec.to_text)]
    attempts += [(codec.from_dict, tree), (codec.from_json, document), (codec.from_text, text)]
    for method, value in attempts:
        with pytest.raises(descodec.LimitError) as caught:
            method(value)
        assert str(caught.value.path) == ".".join(["children[0]"] * 101)


@pytest.mark.parametrize(
    ("form", "text", "cause"),
    [
        ("json", '```json\n{"a": 1}\n```', "line 1, column 1: not valid JSON: this is a Markdown"),
        ("json", '{"a": 1}\n```', "Markdown code fence"),
        ("json", '{\n  // The count.\n  "a": 1}', "line 2, column 3: not valid JSON: comments are"),
        ("json", '{"a": 1 /* or 2 */}', "comments are not allowed"),
        ("json", '{"a": 1,\n}', "a trailing comma"),
        ("json", '{"floats": [1, ]}', "a trailing comma"),
        ("json", '{"a":\u00a01}', "a no-break space (U+00A0)"),
        ("json", "{\u201ca\u201d: 1}", "a left double quotation mark (U+201C)"),
        ("json", "{'a': 1}", "strings take double quotes"),
        ("json", "", "it is empty"),
        ("json", "\ufeff \r\n", "it is empty"),
        ("text", "```textproto\na: 1\n```", "line 1, column 1: this is a Markdown code fence"),
        ("text", "a: 1 // One.", "a comment starts with #"),
        ("text", "floats: [1, ]", "a trailing comma"),
        ("text", "a:\u00a01", "a no-break space (U+00A0)"),
    ],
)
def test_a_usual_mistake_is_named(form, text, cause):
    with pytest.raises(descodec.DecodeError) as caught:
        getattr(proto3(), f"from_{form}")(text)
    assert cause in str(caught.value)
