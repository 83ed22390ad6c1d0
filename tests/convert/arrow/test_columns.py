"""The types and values of a message's columns, and selections of them."""

import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import duckdb
import polars
import ptars
import pyarrow as pa
import pytest
from kitchen import proto2, proto3
from support import compile_proto

import descodec

FLAT = """
syntax = "proto3";
import "google/protobuf/duration.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
enum E { ZERO = 0; ONE = 1; }
message Part { string name = 1; repeated sint32 steps = 2; optional double size = 3; }
message M {
  int32 a = 1; uint64 b = 2; sint64 c = 3; fixed32 d = 4; float e = 5; bool f = 6; bytes g = 7;
  E h = 8; optional string i = 9; Part j = 10; repeated Part k = 11; map<string, Part> l = 12;
  repeated float m = 13; google.protobuf.Timestamp n = 14; google.protobuf.Duration o = 15;
  google.protobuf.Int64Value p = 16; oneof q { uint32 r = 17; string s = 18; }
}
"""


def column(codec, path, *values):
    table = codec.to_arrow([codec.encode(value) for value in values], select=path)
    return table.column(0).to_pylist()


def test_columns_agree_with_ptars():
    codec, rng = descodec.load(compile_proto(FLAT))["M"], random.Random(0)

    def some(**fields):
        return {name: value for name, value in fields.items() if rng.random() < 0.6}

    def part():
        return some(name="é" * rng.randrange(30), steps=[-1, 2**31 - 1], size=rng.random())

    def message():
        return some(
            a=-rng.getrandbits(31),
            b=rng.getrandbits(64),
            c=-rng.getrandbits(63),
            d=rng.getrandbits(32),
            e=rng.random(),
            f=True,
            g=rng.randbytes(9),
            h="ONE",
            i="",
            j=part(),
            k=[part(), part()],
            l={"x": part()},
            m=[0.5] * 9,
            p=0,
            n="1969-12-31T23:59:59.000000001Z",
            o="-1.5s",
            **rng.choice([{"r": 0}, {"s": "s"}]),
        )

    records = [codec.encode(message()) for _ in range(300)]
    pool = ptars.HandlerPool([codec.descriptor.file], ptars.PtarsConfig(enum_repr="string"))
    theirs = pool.get_for_message(codec.descriptor).list_to_record_batch(records)
    ours = codec.to_arrow(records)
    assert ours.to_pylist() == theirs.to_pylist()
    assert [str(field.type) for field in ours.schema] == [
        str(field.type).replace(" not null", "") for field in theirs.schema
    ]


def test_only_a_field_with_presence_is_null_when_unset():
    (row,) = proto3().to_arrow([b""]).to_pylist()
    assert [row[name] for name in ["a", "foo_bar", "e", "floats", "named"]] == [
        0,
        "",
        "ZERO",
        [],
        [],
    ]
    assert [row[name] for name in ["maybe", "left", "child", "at", "wrapped"]] == [None] * 5
    assert "@unknown" not in row


def test_times_are_arrows_own():
    value = {"at": "2026-01-02T03:04:05Z", "span": "-1.5s"}
    assert column(proto3(), "at", value) == [datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)]
    assert column(proto3(), "span", value) == [timedelta(seconds=-1.5)]
    assert column(proto3(), "span.nanos", value, {}) == [-500_000_000, None]


def test_a_time_that_arrow_cannot_hold_is_not_wrapped_around():
    times = column(proto3(), "at", {"at": "1970-01-01T00:00:01Z"}, {"at": "9999-12-31T23:59:59Z"})
    assert times == [{"seconds": 1, "nanos": 0}, {"seconds": 253402300799, "nanos": 0}]


def test_an_enum_value_with_no_name_goes_by_its_number():
    assert column(proto3(), "es", {"es": ["ONE", -7]}) == [["ONE", "-7"]]


def test_a_type_inside_itself_and_an_any_stay_as_bytes():
    packed = {"@type": "x/p.M", "a": 2}
    (row,) = proto3().to_arrow([proto3().build(child={"a": 1}, any=packed)]).to_pylist()
    assert row["child"] == b"\x08\x01"
    assert row["any"] == {"type_url": "x/p.M", "value": b"\x08\x02"}


def test_types_with_too_many_paths_are_cut_off():
    fields = "".join(f"M{n} f{n} = {n + 1};" for n in range(30))
    source = "".join(f"message M{n} {{ {fields} }}" for n in range(30))
    codec = descodec.load(compile_proto(f'syntax = "proto3"; {source}'))["M0"]
    message = codec.build(f1={"f2": {"f3": {"f4": {}}}})
    assert codec.from_arrow(codec.to_arrow([message])) == [codec.encode(message)]


def test_unknown_fields_get_a_column_where_there_are_any():
    table = proto2().to_arrow([b"\x08\x01", b"\xf8\x01\x07", b"\x18\x09"])
    assert table["@unknown"].to_pylist() == [None, b"\xf8\x01\x07", b"\x18\x09"]
    assert table["e"].null_count == 3


def test_a_string_that_is_not_utf8_is_bytes_or_an_error_as_its_schema_says():
    assert proto2().to_arrow([b"\x12\x01a", b"\x12\x01\xff"])["s"].to_pylist() == [b"a", b"\xff"]
    with pytest.raises(descodec.DecodeError, match=r"record 1: .*foo_bar.*UTF-8"):
        proto3().to_arrow([b"", b"\x32\x01\xff"])
    with pytest.raises(descodec.DecodeError, match="record 0"):  # Valid only if they were joined.
        proto3().to_arrow([b"\x32\x01\xc3", b"\x32\x01\xa9"])


def test_a_zero_replaces_an_earlier_value():
    unknown = b"\xf8\x7f\x01"
    assert proto3().to_arrow([b"\x08\x05" + unknown + b"\x08\x00"])["a"].to_pylist() == [0]


def test_the_last_of_two_equal_keys_wins():
    first, second = (proto3().encode({"numbered": {1: name}}) for name in ["ZERO", "ONE"])
    assert proto3().to_arrow([first + second])["numbered"].to_pylist() == [[(1, "ONE")]]


@pytest.mark.parametrize("damage", [b"\x08", b"\x52\x03abc", b"\x62\x01\x08", b"\x0c"])
def test_damage_names_its_record(damage):
    with pytest.raises(descodec.DecodeError) as raised:
        proto3().to_arrow([b""] * 5_000 + [damage, b"\x08\x01"])
    assert raised.value.record == 5_000


def test_what_is_not_selected_is_not_decoded():
    assert proto3().to_arrow([b"\x08\x05\x62\x01\x08"], select="a").to_pylist() == [{"a": 5}]


FAMILY = {
    "a": 1,
    "children": [{"a": 2, "foo_bar": "x"}, {"a": 3, "child": {"a": 4}}],
    "named": {"k": {"a": 5}},
    "any": {"@type": "x/p.M", "a": 6},
    "wrapped": 7,
}


@pytest.mark.parametrize(
    ("path", "found", "otherwise"),
    [
        ("children.a", [2, 3], []),
        ("children[*].fooBar", ["x", ""], []),
        ("children[-1].child.a", 4, None),
        ("children[0].a", 2, None),
        ("children[2].a", None, None),
        ('children[foo_bar="x"].a', [2], []),
        ('named["k"].a', 5, None),
        ("named[*].a", [5], []),
        ("wrapped.value", 7, None),
        ("any.(p.M).a", {"type_url": "x/p.M", "value": b"\x08\x06"}, None),
    ],
)
def test_a_selected_path_is_a_column(path, found, otherwise):
    table = proto3().to_arrow([proto3().encode(FAMILY), b""], select=[path, "a"])
    assert table.to_pydict() == {path: [found, otherwise], "a": [1, 0]}


def test_a_path_that_searches_gives_the_messages_cut_down():
    table = proto3().to_arrow([proto3().encode(FAMILY)], select="children.**.foo_bar")
    (children,) = table.column(0).to_pylist()
    assert proto3().to_dict(children[0]) == {"foo_bar": "x"}


def test_tables_of_other_libraries_come_back(data):
    codec = descodec.load("shop.binpb")["Order"]
    order = codec.build(
        order_id=2**63, state="OPEN", items=[{"sku": "tea"}], labels={"a": "b"},
        placed_at="2026-01-02T03:04:05.678Z",
    )  # fmt: skip
    table = codec.to_arrow([order, b""])
    for theirs in [polars.from_arrow(table), duckdb.from_arrow(table)]:
        assert codec.from_arrow(theirs) == [codec.encode(order), b""]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"aa": [1]}, r'record 0: aa: p\.M has no field "aa"'),
        ({"a": [1, 2**40]}, "record 1: a: .* out of range"),
        ({"e": ["TWO"]}, "not a value of p.E"),
        ({"child": [b"\x08"]}, "record 0"),
        ({"left": ["x"], "right": [1]}, "oneof"),
        ({"at": pa.array([1], pa.duration("s"))}, "valid timestamp"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(columns, message):
    with pytest.raises(descodec.Error, match=message):
        proto3().from_arrow(pa.table(columns))


def test_the_parts_of_an_entry_go_by_name():
    codec = descodec.load(
        compile_proto('syntax = "proto3"; message M { map<string, string> m = 1; }')
    )["M"]
    table = pa.table({"m": [[{"value": "v", "key": "k"}]]})
    assert codec.from_arrow(table) == [codec.encode({"m": {"k": "v"}})]
    for entries in [[{"a": "v", "b": "k"}], [{"key": "k", "value": v} for v in "12"]]:
        with pytest.raises(descodec.ValidationError, match="record 1: m: "):
            codec.from_arrow(pa.table({"m": [None, entries]}))


def test_what_a_search_cuts_away_is_null_and_not_zero():
    codec = descodec.load(compile_proto(FLAT))["M"]
    (found,) = column(codec, "**.size", {"a": 7, "m": [1], "j": {"name": "x", "size": 2}})
    assert {name: value for name, value in found.items() if value is not None} == {
        "j": {"name": None, "steps": None, "size": 2}
    }


def test_a_lone_column_is_not_a_table():
    with pytest.raises(descodec.UsageError, match="this Series gives no Arrow table"):
        proto3().from_arrow(polars.Series([1]))


def test_pyarrow_is_imported_only_when_used_and_named_when_missing():
    program = """
import sys, descodec, descodec.batch, descodec.cli.convert, descodec.cli.diff, descodec.cli.show
assert "pyarrow" not in sys.modules
sys.modules["pyarrow"] = None
descodec.load("tensorflow")["Example"].to_arrow([])
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "UsageError: tables and their statistics need pyarrow" in result.stderr
    assert ".[arrow]" in result.stderr
