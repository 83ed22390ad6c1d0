"""No problem or error quotes what is in a debug_redact field. The secret is always 31337."""

import pytest
from support import compile_proto

import descodec

SOURCE = """
syntax = "proto2";
enum E { ZERO = 0; }
message Inner { optional int32 n = 1; map<string, Inner> named = 2; optional E e = 3; }
message M {
  optional string password = 1 [debug_redact = true];
  optional int32 pin = 2 [debug_redact = true];
  optional Inner inner = 3 [debug_redact = true];
  optional E e = 4 [debug_redact = true];
  optional int32 open = 5;
  optional M child = 6;
}
"""


@pytest.fixture(scope="module")
def codec():
    return descodec.load(compile_proto(SOURCE))["M"]


@pytest.mark.parametrize(
    ("method", "given"),
    [
        ("from_json", '{"password": 31337}'),
        ("from_json", '{"child": {"pin": "x31337"}}'),
        ("from_json", '{"inner": {"x31337": 1}}'),
        ("from_json", '{"inner": {"named": {"31337": {"n": "x"}}}}'),
        ("from_json", r'"{\"pin\": 31337}"'),
        ("from_dict", {"child": '{"pin": 31337}'}),
        ("from_dict", {"child": "pin: 31337"}),
        ("from_json", '{"@unknown": "31337!"}'),
        ("from_json", '{"@unknown": "31337"}'),
        ("from_text", 'child: "pin: 31337"'),
        ("from_text", "child {} child { pin 31337 }"),
        ("from_dict", {"pin": 31337 * 10**9}),
        ("from_dict", {"e": "x31337"}),
        ("from_text", "password: x31337"),
        ("from_text", "password x31337"),
        ("from_text", "password: my x31337: 1"),
        ("from_text", 'password: "a"b x31337"'),
        ("from_text", 'inner { named { key: "31337" value { n: x } } }'),
        ("from_text", "inner { n 31337 }"),
        ("from_text", 'child: [{ password: "31337" }]'),
        ("from_text", 'open: 1,,password:"31337"'),
        ("decode", b"\x1a\x0c\x12\x0a\x0a\x0531337\x12\x01\x08"),
    ],
)
def test_errors(codec, method, given):
    with pytest.raises(descodec.Error) as caught:
        getattr(codec, method)(given)
    assert "31337" not in f"{caught.value} {caught.value!r} {caught.value.path}"


def test_a_problem_still_says_where_and_others_still_say_what(codec):
    hidden, shown = codec.validate({"child": {"inner": {"n": "31337"}}, "open": "x"})
    assert str(hidden.path) == "child.inner" and "debug_redact" in hidden.message
    assert str(shown) == 'open: expected an integer, got "x"'
    with pytest.raises(descodec.ValidationError, match="did you mean open"):
        codec.from_text('password: "31337"\nopne: 1')
    (problem,) = codec.validate(b"\x20\xe9\xf4\x01")
    assert str(problem.path) == "e" and "31337" not in problem.message


def test_output_errors(codec):
    data = b"\x1a\x0d\x12\x0b\x0a\x0531337\x12\x02\x78\x01"
    for convert in (codec.to_dict, codec.to_json, codec.to_text):
        with pytest.raises(descodec.ValidationError, match=r"^inner: .*debug_redact$"):
            convert(data, unknown="error")


def test_what_was_dropped(codec):
    with descodec.watch_drops() as dropped:
        codec.from_json(
            '{"e": "x31337", "inner": {"e": 31337, "31337": 1}, "y": 1}', unknown="drop"
        )
        codec.from_text("inner { e: x31337 x31337: 1 }", unknown="drop")
    assert dropped == ["a value in a field that is marked debug_redact", 'the field "y" of M']
