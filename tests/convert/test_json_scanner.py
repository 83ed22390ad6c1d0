"""The JSON scanner against the library and the dict encoder, which word every problem."""

import json
import random
import re
import struct
from decimal import Decimal

import pytest
from differential import check_scanner, samples
from hypothesis import given, settings
from hypothesis import strategies as st
from kitchen import proto2, proto3
from schemas import cases
from support import compile_proto

import descodec
from descodec.convert.json.parser import scan
from descodec.convert.options import KEEP

POLICIES = ["keep", "drop", "error"]
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[-+.\w]+|\S')
SPELLINGS = r"""
    null true false nul nulll truee 0 -0 -0.0 1 -1 01 - 1. .5 1.0 1.5 1e2 1E+2 1e-2 1e 1e400 1e-400
    1e99999999999999999999 3.5e38 2147483647 2147483648 -2147483648 -2147483649 4294967296 NaN
    999999999999999999 9223372036854775807 -9223372036854775808 18446744073709551616 -Infinity
    0.1234567890123456789012 "" "1" "-1" "01" "-" "1.0" "1e2" "-0" "NaN" "ONE" "TWO" "O\u004eE"
    "YQ==" "YQ" "Y\/8=" "Y*Q=" "é" "\n\"\\" "\u00e9" "\ud83d\ude00" "\ud800" "\x"
    "\udc00" "\ud800\u0041" "\u00G0" "\u0000\uFFFF" "\u12" "--1" "00" "-01" 123456789012345678901
    "1.5s" "aB,c"
    "1970-01-01T00:00:01Z" "/p.M" "true" "@type" "@value" "@unknown" "a" "foo_bar" "[q.one]" "CAE="
    [] [null] [1,1] [1,] [[]] {} {"a":1} {"a":1,"a":1} {"a":null,"a":1} {"a":1,} {"a":1,"\u0061":1}
    {"@value":"CAE="} {"@unknown":"eAE="} {"@unknown":null} {"@type":"/p.M","@value":"CAE="}
    {"a":1,"@type":"/p.M"} {"@type":"/p.M"} {"@type":"/p.M","@type":"/p.M"} {"@type":"/x.Y"}
    {"@type":"/google.protobuf.Value","value":[1]} {"1":"ONE","1":"ONE"} {"x":{"y":[1,"]"]}}
"""
VALUES = SPELLINGS.split()


@settings(max_examples=200)
@given(cases(unknown=True), st.booleans(), st.sampled_from([None, 0, 3]), st.booleans())
def test_what_descodec_writes_never_needs_the_library(case, escaped, indent, proto_names):
    codec, message = case
    text = codec.to_json(message, indent, names="proto" if proto_names else "json")
    if escaped:
        text = json.dumps(json.loads(text), indent=indent)
    scanned, loaded = check_scanner(codec, text.encode())
    assert scanned == loaded


@pytest.mark.parametrize("codec", [proto3, proto2])
def test_every_value_in_every_field(codec):
    verdicts = [
        check_scanner(codec(), (form % (field.json_name, value)).encode(), unknown)
        for field in codec().plan.fields
        for form in (
            ['{"%s":%s}', '{"%s":[ %s ]}', '{"%s":{"1":%s}}'][: 3 if field.repeated else 1]
        )
        for value in VALUES
        for unknown in POLICIES[:2]
    ]
    assert verdicts.count((False, True)) < 0.05 * verdicts.count((True, True))


@pytest.mark.parametrize("index", range(3))
def test_damaged_documents(index):
    codec, data = samples()[index]
    chance, verdicts = random.Random(index), []
    for _ in range(1500):
        tokens = TOKEN.findall(codec.to_json(data))
        at = chance.randrange(len(tokens))
        tokens[at : at + chance.choice([0, 1, 1, 1, 1, 2, 4])] = chance.choice(
            [[chance.choice(VALUES)], [chance.choice(tokens)], [], [tokens[at][:-1]], ["\f"]]
        )
        text = chance.choice(["", " ", "\r\n\t" + " " * 9]).join(tokens)
        verdicts.append(check_scanner(codec, text.encode(), chance.choice(POLICIES)))
    assert 0.01 < verdicts.count((True, True)) / len(verdicts) < 0.9


def test_every_cut_of_a_document():
    codec, data = samples()[0]
    text = codec.to_json_bytes(data)
    assert not any(check_scanner(codec, text[:size])[0] for size in range(len(text)))


def test_decimals_round_as_pythons_do():
    chance, texts = random.Random(0), []
    for _ in range(5000):
        number = chance.uniform(-1, 1) * 10 ** chance.randint(*chance.choice([(-8, 19), (-90, 90)]))
        (bits,) = struct.unpack("<Q", struct.pack("<d", number))
        (neighbour,) = struct.unpack("<d", struct.pack("<Q", bits + 1))
        halfway = (Decimal(number) + Decimal(neighbour)) / 2
        texts += [repr(number), f"{number:.{chance.randint(0, 20)}f}"]
        texts += [f"{halfway:.{digits}e}" for digits in (15, 16, 17, 18)]
    texts += [
        "0e50",
        "0.0e-50",
        "1e23",
        "1e-64",
        "5e-324",
        "9007199254740993.0",
        "9007199254740992e30",
    ]
    document = f'{{"values":[{",".join(texts)}]}}'.encode()
    message = proto3().decode(scan(proto3().plan, document, KEEP, False).finish())
    assert [repr(each.number_value) for each in message.values] == [repr(float(t)) for t in texts]


def test_integers_near_every_bound():
    bounds = [10**power for power in (8, 16, 18, 19)] + [2**power for power in (31, 32, 61, 63, 64)]
    for number in [sign * bound + step for bound in bounds for sign in (1, -1) for step in (-1, 0)]:
        for name, fits in [("big", -(2**63) <= number < 2**63), ("id", 0 <= number < 2**64)]:
            for text in (f'{{"{name}":{number}}}', f'{{"{name}":"{number}"}}'):
                assert check_scanner(proto3(), text.encode()) == (fits, fits)
                assert not fits or getattr(proto3().from_json(text), name) == number


@pytest.mark.parametrize("length", [1, 127, 128, 70_000])
def test_a_string_of_nuls_is_not_empty(length):
    document = json.dumps({"fooBar": "\0" * length}).encode()
    assert check_scanner(proto3(), document) == (True, True)


def test_runs_of_floats():
    chance = random.Random(0)
    texts = [
        f"{chance.uniform(-1, 1) * 10 ** chance.randint(-5, 5):.{chance.randint(0, 14)}f}"
        for _ in range(5000)
    ]
    for comma in (",", ", ", ",\n      "):
        document = f'{{"floats":[{comma.join(texts)}]}}'
        assert check_scanner(proto3(), document.encode()) == (True, True)
    for value in [
        *VALUES,
        "00.5",
        "-.5",
        "1.5.5",
        "1.5-",
        "x.5",
        "1.5 2",
        "9000.5",
        "1.000000001e1",
    ]:
        check_scanner(proto3(), f'{{"floats":[{value},{"0.5," * 20}1]}}'.encode())


@pytest.mark.parametrize(
    ("opener", "closer", "deepest"),
    [
        ('{"child":', "}", 100),
        ('{"named":{"k":', "}}", 50),
        ('{"any":{"@type":"/p.M","child":', "}}", 33),
    ],
)
def test_both_stop_at_the_same_depth(opener, closer, deepest):
    for depth, read in [(deepest, True), (deepest + 1, False)]:
        text = opener * depth + "{}" + closer * depth
        assert check_scanner(proto3(), text.encode()) == (read, read)


def test_names_that_differ_only_in_the_middle():
    names = [f"long_prefix_{n}_of_a_field_with_a_long_suffix" for n in range(10, 90)]
    fields = "".join(f"int32 {name} = {n};" for n, name in enumerate(names, 1))
    codec = descodec.load(compile_proto(f'syntax = "proto3"; message M {{ {fields} }}'))["M"]
    document = json.dumps({name: n for n, name in enumerate(names)})
    assert check_scanner(codec, document.encode()) == (True, True)
    assert check_scanner(codec, document.replace("_17_", "_07_").encode()) == (False, False)
