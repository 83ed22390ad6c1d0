"""`show --stats` and `diff --stats` on datasets."""

import json

import pytest
from hypothesis import given, settings
from schemas import cases
from support import compile_proto, run

import descodec
from descodec.display.layout import Layout
from descodec.reports.column_stats import statistics_lines
from descodec.statistics.comparing import compare
from descodec.statistics.gathering import Statistics

SECRETS = """
syntax = "proto3";
import "google/protobuf/any.proto";
message Card { int64 number = 1; }
message User {
  string password = 1 [debug_redact = true];
  map<string, Card> cards = 2 [debug_redact = true];
  User boss = 3;
  google.protobuf.Any extra = 4;
  repeated int32 lucky_numbers = 5;
}
"""


@pytest.fixture
def weeks(shared):
    return [shared / "cases/datasets" / name for name in ["week1", "week2", "week3_faulty"]]


@pytest.fixture
def users(data):
    (data / "users.binpb").write_bytes(compile_proto(SECRETS))
    codec = descodec.load("users.binpb")["User"]
    for name, number in [("a", 41111), ("b", 42222)]:
        secret = {"password": f"hunter{number}"}
        user = codec.build(
            **secret,
            cards={f"hunter{number}": {"number": number}},
            boss=secret,
            extra={"@type": "x/User", **secret},
            lucky_numbers=[ord(name)],
        )
        descodec.write_records(f"{name}.tfrecord", [user] * 50)
    return ["-s", "users.binpb", "-t", "User"]


def columns_of(*arguments):
    data = json.loads(run("show", "--stats", "--json", *arguments).stdout)
    return {column["name"]: column for column in data["columns"]}


def test_two_weeks_of_one_distribution_are_equal(weeks):
    result = run("diff", "--stats", weeks[0], weeks[1])
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "No differences")


def test_a_faulty_week_has_three_findings(weeks):
    result = run("diff", "--stats", weeks[0], weeks[2])
    assert result.exit_code == 1
    assert result.stdout.splitlines()[:4] == [
        "~ age",
        "    kind int64 -> int64 (75.0%) or float (25.0%); "
        "first float in record 0 of data-00003-of-00004.gz",
        "~ country: missing in 0% -> 2.7%; first missing in record 78 of data-00000-of-00004.gz",
        "~ price: values moved: median 50 -> 4975 (distance 1)",
    ]
    changes = descodec.diff_files(weeks[0], weeks[2], stats=True)
    assert [str(change.path) for change in changes] == ["age", "country", "price"]
    assert [len(figure.findings) for figure in changes.figures] == [1, 0, 1, 0, 1]


def test_options_narrow_the_findings(weeks):
    def found(**options):
        return [str(c.path) for c in descodec.diff_files(weeks[0], weeks[2], stats=True, **options)]

    assert found(threshold=0.05) == ["age", "price"]
    assert found(ignore=["age", 'features.feature["price"]']) == ["country"]
    assert found(only="price") == ["price"]
    for wrong in [{"ignore": "prise"}, {"threshold": 1}, {"rtol": 0.1}]:
        with pytest.raises(descodec.UsageError):
            found(**wrong)


def test_a_dataset_with_no_records_is_not_equal_to_one_with_some(users, data):
    (data / "none.tfrecord").touch()
    for pair in [("a.tfrecord", "none.tfrecord"), ("none.tfrecord", "a.tfrecord")]:
        result = run("diff", "--stats", *users, *pair)
        assert result.exit_code == 2
        assert "none.tfrecord: it has no records" in result.stderr


def test_statistics_are_those_that_the_data_was_made_with(weeks):
    columns = columns_of(weeks[2])
    assert columns["country"]["missing"] == 108
    assert columns["age"]["kinds"] == {"int64": 3_000, "float": 1_000}
    assert columns["age"]["mean"] == pytest.approx(194_068 / 4_000)
    assert columns["label"]["commonest"][1] == {"value": 1, "count": 826}
    assert columns["clicks"]["lengths"]["max"] == 3


def test_a_late_feature_is_missing_from_the_records_before_it(data):
    codec = descodec.load("tensorflow")["SequenceExample"]
    steps = {"feature": [{"float_list": {"value": ["NaN", 2]}}, {}]}
    last = codec.encode({"feature_lists": {"feature_list": {"s": steps}}}, "json")
    descodec.write_records("late.tfrecord", [b""] * 5_000 + [last])
    columns = columns_of("-t", codec.name, "late.tfrecord")
    assert columns['"##SEQUENCE##".s']["missing"] == 5_000
    steps = columns['"##SEQUENCE##".s[*]']
    assert [steps[key] for key in ["present", "missing", "nans", "max"]] == [1, 1, 1, 2]


def test_what_is_redacted_is_hidden_though_its_moves_are_reported(users, data):
    shown = run("show", "--stats", *users, "a.tfrecord").stdout
    compared = run("diff", "--stats", *users, "a.tfrecord", "b.tfrecord", "--html", "a.html").stdout
    assert "~ password: [REDACTED]" in compared
    assert "median 97 -> 98" in compared
    for text in [shown, compared, (data / "a.html").read_text()]:
        assert "hunter" not in text
        assert "41111" not in text
    assert "hunter41111" in run("show", "--stats", "--reveal", *users, "a.tfrecord").stdout


def test_each_path_in_a_report_can_be_ignored(users):
    pair = ["a.tfrecord", "b.tfrecord"]
    changes = json.loads(run("diff", "--stats", "--json", *users, *pair).stdout)["changes"]
    flags = [f"--ignore={change['path']}" for change in changes]
    assert run("diff", "--stats", *users, *pair, *flags).exit_code == 0
    assert run("diff", "--stats", *users, *pair, "--only", "luckyNumbers").exit_code == 1


@settings(max_examples=40)
@given(cases(count=3, unknown=True))
def test_any_type_has_statistics_that_do_not_depend_on_its_batches(case):
    codec, *messages = case
    together, apart = Statistics(codec.plan), Statistics(codec.plan)
    together.add(codec.to_arrow(messages).to_batches()[0])
    for message in messages:
        apart.add(codec.to_arrow([message]).to_batches()[0])
    assert not compare(together, apart, together.columns.keys() | apart.columns.keys(), 0)
    for path, column in together.columns.items():
        other = apart.columns[path]
        assert (column.missing, column.empty, column.kinds) == (
            other.missing,
            other.empty,
            other.kinds,
        )
    assert next(statistics_lines(apart, codec.name, False, Layout())) == "3 records of p.M0"


def write_floats(name, values):
    codec = descodec.load("tensorflow")["Example"]
    features = [{"feature": {"x": {"float_list": {"value": [value]}}}} for value in values]
    descodec.write_records(name, [codec.build(features=each) for each in features])
    return name


def test_a_small_move_is_told_in_enough_digits(data):
    a, b = write_floats("a.tfrecord", [1000.25] * 50), write_floats("b.tfrecord", [1000.375] * 50)
    assert "median 1000.25 -> 1000.375" in run("diff", "--stats", a, b).stdout


def test_nans_where_there_were_none_are_a_finding_below_the_default_threshold(data):
    a = write_floats("a.tfrecord", [1] * 6_000)
    b = write_floats("b.tfrecord", [1] * 5_970 + [float("nan")] * 30)
    assert "~ x: NaN in 0% -> 0.5%" in run("diff", "--stats", a, b).stdout
    assert not descodec.diff_files(a, b, stats=True, threshold=0.01)


def test_too_few_records_are_not_called_equal(data):
    a, b = write_floats("a.tfrecord", [1] * 3), write_floats("b.tfrecord", [2] * 3)
    with pytest.raises(descodec.UsageError, match="it takes 20 records"):
        descodec.diff_files(a, b, stats=True)
    a, b = write_floats("a.tfrecord", [1] * 20), write_floats("b.tfrecord", [2] * 20)
    assert descodec.diff_files(a, b, stats=True)
