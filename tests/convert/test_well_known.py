"""Timestamp, Duration and FieldMask as Python's own types, and the values that they forbid."""

from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from kitchen import proto3, reported
from proto.datetime_helpers import DatetimeWithNanoseconds

import descodec


@pytest.mark.parametrize(
    ("moment", "nanos"),
    [
        (DatetimeWithNanoseconds(1970, 1, 1, nanosecond=123_000_000, tzinfo=UTC), 123_000_000),
        (DatetimeWithNanoseconds(1970, 1, 1, nanosecond=123_456_789, tzinfo=UTC), 123_456_789),
        (DatetimeWithNanoseconds(1970, 1, 1, microsecond=5, tzinfo=UTC), 5000),
        (pd.Timestamp(123_456_789, tz="UTC"), 123_456_789),
    ],
)
def test_nanoseconds_count_once(moment, nanos):
    assert proto3().build(at=moment).at.ToNanoseconds() == nanos


def test_pandas_times():
    assert proto3().build(at=pd.Timestamp(-1, tz="UTC")).at.ToNanoseconds() == -1
    assert proto3().build(span=pd.Timedelta(-1001)).span.ToNanoseconds() == -1001
    problems = proto3().validate({"at": pd.NaT, "span": pd.NaT})
    assert [str(problem.path) for problem in problems] == ["at", "span"]
    assert all(problem.message.endswith("got NaTType") for problem in problems)


@pytest.mark.parametrize(
    "tree",
    [
        {"at": datetime.max.replace(tzinfo=UTC), "span": timedelta(days=3_652_500)},
        {"at": datetime.min.replace(tzinfo=UTC), "span": timedelta(microseconds=-1)},
        {"at": "1970-01-01T00:00:00.000000001Z", "span": "-1.000000001s"},
        {"any": {"@type": "/google.protobuf.Duration", "value": timedelta(seconds=-1.5)}},
        {"at": {"@value": b"\x10\x80\x94\xeb\xdc\x03"}},
    ],
)
def test_times_as_datetimes_lose_nothing(tree):
    assert proto3().to_dict(proto3().encode(tree), times="datetime") == tree


def test_datetimes_agree_with_protobuf_and_are_not_for_json():
    message = proto3().build(at="2020-02-29T01:02:03.000004+05:00")
    assert proto3().to_dict(message, times="datetime")["at"] == message.at.ToDatetime(UTC)
    with pytest.raises(descodec.UsageError, match="goes with style"):
        proto3().to_dict(message, "json", times="datetime")


def test_a_field_mask_from_a_list():
    paths = ["user.display_name", "photo"]
    assert proto3().build(mask=paths).mask.paths == paths
    assert "must be in snake_case" in proto3().validate({"mask": ["displayName"]})[0].message
    assert "expected a path" in proto3().validate({"mask": [1]})[0].message
    assert "expected camelCase" in proto3().validate({"mask": paths}, "json")[0].message


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("at { seconds: 1700000000000 }", "at: seconds=1700000000000 nanos=0 is out of range"),
        ("at { nanos: 1200000000 }", "at: seconds=0 nanos=1200000000 is out of range"),
        ("child { span { seconds: 1 nanos: -1 } }", "child.span: seconds=1 nanos=-1 is not a"),
        ('mask { paths: "fooBar" }', "mask: a FieldMask's paths must be in snake_case"),
        ("any { [x/p.M] { at { nanos: -1 } } }", "any.(p.M).at: seconds=0 nanos=-1 is out"),
    ],
)
def test_validate_finds_values_out_of_range(text, problem):
    codec = proto3()
    data = codec.encode_text(text)
    for value in (data, codec.decode(data), codec.to_dict(data), codec.to_json(data)):
        (found,) = reported(codec.validate(value))
        assert problem in found


def test_validate_lists_a_value_that_comes_in_parts():
    codec = proto3()
    parts = codec.encode({"span": "1s"}) + codec.encode({"span": "-0.5s"})
    assert reported(codec.validate(parts)) == [
        "offset 5: span: this field is set again, so its values are merged"
    ]
