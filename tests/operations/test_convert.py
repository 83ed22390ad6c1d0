import json
import os

import numpy as np
import pytest
from google.protobuf import json_format
from support import run

import descodec
import descodec.tf

ORDER = ["-s", "shop.binpb", "-t", "Order"]


@pytest.mark.parametrize(
    "suffix", ["pb", "json", "pbtxt", "json.gz", "jsonl", "delimited", "tfrecord.zlib"]
)
def test_a_message_goes_through_every_format(data, suffix):
    assert run("convert", "run_metadata.pb", f"out.{suffix}").exit_code == 0
    assert run("convert", f"out.{suffix}", "back.binpb").exit_code == 0
    assert descodec.read("back.binpb") == descodec.read("run_metadata.pb")


@pytest.mark.parametrize("format", ["jsonl", "delimited", "tfrecord"])
def test_a_stream_goes_through_pipes(examples, format):
    records, content = examples
    piped = run("convert", "-", "--to", format, input=content).stdout_bytes
    lines = run("convert", "-", "-", input=piped).stdout.splitlines()
    example = descodec.tf.schema()["Example"].message_class
    assert [json_format.Parse(line, example()) for line in lines] == [
        example.FromString(record) for record in records
    ]


def test_output_options(data):
    order = b'{"orderId": 7, "state": "OPEN"}'
    options = ["--defaults", "--enums", "number", "--names", "proto", "--indent", 1]
    result = run("convert", "-", *ORDER, *options, input=order)
    assert json.loads(result.stdout) == {"order_id": "7", "state": 1, "items": [], "labels": {}}
    assert result.stdout.startswith('{\n "')


@pytest.mark.parametrize("to", ["binary", "json", "text", "delimited"])
def test_unknown_fields(data, to):
    def convert(content, *options):
        return run("convert", "-", *ORDER, "--to", to, *options, input=content)

    newer = bytes.fromhex("0801f80601")
    kept = convert(newer).stdout_bytes
    assert run("convert", "-", *ORDER, "--to", "binary", input=kept).stdout_bytes == newer
    assert convert(newer, "--unknown", "drop").stdout_bytes == convert(newer[:2]).stdout_bytes
    assert convert(newer, "--unknown", "error").exit_code == 2


def test_canonical_sorts_map_keys(data):
    result = run(
        *("convert", "-", *ORDER, "--to", "binary", "--canonical"),
        input=b'{"labels": {"b": "", "a": ""}}',
    )
    assert result.stdout_bytes == b'"\x05\n\x01a\x12\x00"\x05\n\x01b\x12\x00'


def test_damage_comes_after_the_good_records_and_leaves_no_file(shards):
    result = run("convert", "shards/part.tfrecord-2-of-4")
    assert (result.exit_code, len(result.stdout.splitlines())) == (2, 1)
    assert "part.tfrecord-2-of-4: record 1: offset " in result.stderr
    before = sorted(os.listdir())
    assert run("convert", "shards/part.tfrecord-2-of-4", "out.jsonl").exit_code == 2
    assert sorted(os.listdir()) == before


def test_skipping_damage_counts_it(shards, examples):
    result = run("convert", "shards/part.tfrecord-2-of-4", "out.tfrecord", "--skip-damaged")
    assert result.exit_code == 1
    assert result.stderr.endswith("skipped 1 damaged record\n")
    assert list(descodec.read_records("out.tfrecord")) == examples[0][::2]


@pytest.mark.parametrize("options", [[], ["-t", "Order"]])
def test_a_bad_line_has_its_number(data, options):
    lines = b'{"orderId": 1}\n\n{"orderId": -1}\n{"orderId":\n{"orderId": 4}\n'
    result = run("convert", "-", "-s", "shop.binpb", *options, "--skip-damaged", input=lines)
    assert result.stdout == '{"orderId":"1"}\n{"orderId":"4"}\n'
    first, second, count = result.stderr.splitlines()[-3:]
    assert first.startswith("standard input: record 1: line 3")
    assert second.startswith("standard input: record 2: line 4")
    assert count == "standard input: skipped 2 damaged records"


@pytest.mark.parametrize("source", ["model_v1", "model_v1/variables/variables.index"])
def test_weights_convert_to_npz(data, source):
    assert run("convert", source, "weights.npz").exit_code == 0
    with np.load("weights.npz") as weights:
        assert sorted(weights) == list(descodec.tf.read_checkpoint("model_v1"))


def test_an_empty_stream_needs_no_type(data):
    (data / "empty.tfrecord").touch()
    assert run("convert", "empty.tfrecord", "out.jsonl").exit_code == 0
    assert run("convert", "out.jsonl", "out.tfrecord").exit_code == 0
    assert (data / "out.tfrecord").read_bytes() == b""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("gone.pb", "gone.pb: No such file"),
        ("graph.pb no/out.json", "no/out.json: No such file"),
        ("graph.pb out.toml", ".toml names no format"),
        ("graph.pb out.npz", "not a model or a checkpoint"),
        ("graph.pb -t GrphDef", "GraphDef"),
        ("graph.pb --from tfrecord", "record 0: offset 0"),
        ("examples.tfrecord.gz out.pb", "several records"),
        ("model_v1/variables/variables", "only to .npz"),
        ("graph.pb node_def.pb run_metadata.pb", "add -o OUT"),
        ("*.gone", "no file matches"),
        ("graph.pb node_def.pb", "looks like a second input"),
        ("graph.pb node_def.pb --to json", "looks like a second input"),
    ],
)
def test_trouble_is_one_message_and_changes_nothing(data, arguments, cause):
    before = {file: file.read_bytes() for file in data.rglob("*") if file.is_file()}
    result = run("convert", *arguments.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
    assert before == {file: file.read_bytes() for file in data.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    "first, second, options",
    [
        ("model_v1/saved_model.pb", "model_v2/saved_model.pb", ""),
        ("model_v1/saved_model.pb", "model_v2/saved_model.pb", "--to text"),
        ("model_v1/variables/variables.index", "model_v2/variables/variables.index", "--to npz"),
        ("shards/part.tfrecord-0-of-4", "shards/part.tfrecord-2-of-4", ""),
        ("shards/part.tfrecord-0-of-4", "shards/part.tfrecord-2-of-4", "--to tfrecord"),
    ],
)
def test_the_second_match_of_a_glob_is_not_overwritten(shards, first, second, options):
    before = (shards / second).read_bytes()
    result = run("convert", first, second, *options.split())
    assert result.exit_code == 2
    assert "looks like a second input" in result.stderr
    assert (shards / second).read_bytes() == before


def test_a_file_of_the_same_kind_is_replaced_with_o(data):
    assert run("convert", "graph.pb", "-o", "node_def.pb").exit_code == 0
    assert (data / "node_def.pb").read_bytes() == (data / "graph.pb").read_bytes()


@pytest.mark.parametrize(
    "arguments",
    [
        "graph.pb out.json",
        "graph.pbtxt out.pb",
        "graph.pb out.pb --to text",
        "examples.tfrecord.gz out.json",
        "model_v1 out.npz",
    ],
)
def test_a_conversion_can_be_run_again(data, arguments):
    assert [run("convert", *arguments.split()).exit_code for _ in range(2)] == [0, 0]
