import json

import numpy as np
import pytest
from support import run

import descodec
import descodec.tf

FILE = "examples.tfrecord.gz"


@pytest.fixture
def features(data):
    """Each Example's features, as google.protobuf reads them."""
    parse = descodec.tf.schema()["Example"].message_class.FromString
    return [parse(record).features.feature for record in descodec.read_records(FILE)]


def ids(printed):
    records = map(json.loads, printed.splitlines())
    return [int(each["features"]["feature"]["id"]["int64List"]["value"][0]) for each in records]


@pytest.mark.parametrize(
    ("where", "test"),
    [
        (["label=1"], lambda f: 1 in f["label"].int64_list.value),
        (["[*].label!=1"], lambda f: any(x != 1 for x in f["label"].int64_list.value)),
        (["tokens[-1]=cat"], lambda f: f["tokens"].bytes_list.value[-1:] == [b"cat"]),
        (["weight"], lambda f: "weight" in f),
        (["tokens=東京"], lambda f: "東京".encode() in f["tokens"].bytes_list.value),
        (
            ["embedding>2.5", "id<900"],
            lambda f: (
                max(f["embedding"].float_list.value, default=0) > 2.5
                and f["id"].int64_list.value[0] < 900
            ),
        ),
    ],
)
def test_conditions_pick_the_examples_that_python_does(features, where, test):
    result = run("convert", FILE, "--select", "id", *(f"--where={each}" for each in where))
    expected = [each["id"].int64_list.value[0] for each in features if test(each)]
    assert expected
    assert (ids(result.stdout), result.stderr) == (expected, "")


@pytest.mark.parametrize("output", ["out.tfrecord", "out.jsonl.gz"])
def test_a_selection_is_written_in_any_format(features, output):
    assert run("convert", FILE, output, "--select", "id,image/encoded", "--limit", 3).exit_code == 0
    codec = descodec.tf.schema()["Example"]
    found = [codec.decode(each).features.feature for each in descodec.read_records(output, codec)]
    assert list(map(dict, found)) == [
        {name: each[name] for name in ("id", "image/encoded")} for each in features[:3]
    ]


def test_a_limit_stops_before_later_damage(shards):
    result = run("convert", "shards/part.tfrecord-2-of-4", "--limit", 1)
    assert (result.exit_code, ids(result.stdout)) == (0, [0])


def test_each_of_many_files_is_filtered(data):
    assert run("convert", FILE, "--out-dir", "out", "--where", "id=5").exit_code == 0
    assert ids(next((data / "out").iterdir()).read_text()) == [5]


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        (["--select=id,lable"], "select `lable`: no record has this"),
        (["--where=id=-1", "--where=lable=1"], "where `lable`: no record has this"),
        (["--where=!lable"], "where `lable`: no record has this"),
        (["--where=label=cat"], "where `label=cat`: "),
        (["--where=label=1.5"], "where `label=1.5`: "),
    ],
)
@pytest.mark.parametrize("out", [FILE, "out.parquet", "out.jsonl", "--out-dir=out"])
def test_a_name_that_matches_nothing_is_an_error_and_no_file_is_written(data, flags, error, out):
    before = {path: path.read_bytes() for path in data.rglob("*") if path.is_file()}
    result = run("convert", FILE, out, *flags, "--limit=1")
    assert result.exit_code == 2
    assert error in result.stderr
    assert {path: path.read_bytes() for path in data.rglob("*") if path.is_file()} == before


def test_a_value_that_no_record_has_is_no_mistake(data):
    result = run("convert", FILE, "--where=label=99", "--where=id=1", "--select=id")
    assert (result.exit_code, result.output) == (0, "")


@pytest.mark.parametrize("to", ["jsonl", "parquet"])
def test_a_key_need_be_in_only_one_shard_and_may_lie_past_the_limit(data, to):
    example = descodec.tf.schema()["Example"]
    for number, name in enumerate(["common", "rare"]):
        features = {"feature": {name: {"int64_list": {"value": [1]}}}}
        descodec.write_records(f"s-{number}-of-2.tfrecord", [example.build(features=features)])
    assert run("convert", "s@2", "--select=rare", "--limit=1", "--to", to, "-o=x").exit_code == 0
    assert run("convert", "s@2", "--select=rare", "--out-dir=out", "--to", to).exit_code == 0


def test_a_wrong_path_writes_nothing(data):
    result = run("convert", "graph.pb", "out.json", "--select", "node.nmae")
    assert (result.exit_code, "did you mean name?" in result.stderr) == (2, True)
    assert not (data / "out.json").exists()


def test_one_message_is_cut_down(data):
    result = run("convert", "graph.pb", "--select", 'node[op="Placeholder"].name')
    assert json.loads(result.stdout) == {"node": [{"name": "x"}, {"name": "unknown_rank"}]}


def test_tensors_are_selected_by_name(data):
    assert run("convert", "model_v1", "w.npz", "--select", 'tensors["hidden*/bias"]').exit_code == 0
    assert [name.split("/")[0] for name in np.load("w.npz")] == ["hidden1", "hidden2"]
    assert run("convert", "model_v1", "w.npz", "--select", "tensors.shape").exit_code == 2
    assert run("convert", "model_v1", "w.npz", "--limit", 1).exit_code == 2
