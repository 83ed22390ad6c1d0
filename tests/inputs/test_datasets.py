"""A folder of shards, a glob or `name@N` is one stream."""

import json
import os
import shutil

import pytest
from support import run

import descodec


@pytest.fixture
def records(data, examples):
    """Twelve shards in `set/`, of which the first is empty. Their numbers are not padded."""
    os.mkdir("set")
    shards = [[], *([examples[0][number % 3]] * number for number in range(1, 12))]
    for number, shard in enumerate(shards):
        descodec.write_records(f"set/train-{number}-of-12.gz", shard, format="tfrecord")
    return [record for shard in shards for record in shard]


NAMES = ["set", "set/train-*", "set/train@12", "set/train@12.gz"]


@pytest.mark.parametrize("name", NAMES)
def test_every_command_takes_a_dataset(records, name):
    assert list(descodec.read_records(name)) == records
    assert run("convert", name, "all.tfrecord").exit_code == 0
    assert list(descodec.read_records("all.tfrecord")) == records
    assert run("diff", name, "all.tfrecord").exit_code == 0
    assert run("diff", name, "set/train-11-of-12.gz").exit_code == 1
    assert run("validate", name).exit_code == 0
    assert "66 records" in run("show", name).stdout


@pytest.mark.parametrize("name", NAMES)
def test_a_missing_shard_is_an_error(records, name):
    os.remove("set/train-7-of-12.gz")
    for command in (["convert"], ["validate"], ["show"], ["convert", "-d", "out"]):
        result = run(*command, name)
        assert result.exit_code != 0
        assert "the shard set/train-7-of-12.gz is missing" in result.output


def test_a_glob_may_pick_some_shards(records):
    assert len(list(descodec.read_records("set/train-[12]-of-12.gz"))) == 3


def test_a_count_that_no_file_has(records):
    with pytest.raises(descodec.UsageError, match="train-00000-of-00008"):
        list(descodec.read_records("set/train@8"))


def test_errors_name_the_shard(shards):
    result = run("convert", "shards")
    assert result.exit_code == 2
    assert "shards/part.tfrecord-2-of-4: record 1: " in result.stderr
    assert len(run("convert", "shards", "--skip-damaged").stdout.splitlines()) == 11


def test_a_shard_of_another_type_is_an_error(records):
    descodec.write("set/train-5-of-12.gz", descodec.read("graph.pb"), "tfrecord")
    result = run("validate", "set")
    assert result.exit_code == 1
    assert "train-5-of-12.gz: this is a tensorflow.GraphDef" in result.stdout


@pytest.mark.parametrize("number", [0, 5])
def test_a_shard_that_is_no_stream_gives_no_record(records, data, number):
    (data / f"set/train-{number}-of-12.gz").write_bytes(b"\xff\x01\x02")
    with pytest.raises(descodec.DecodeError, match=f"train-{number}-of-12.gz: "):
        list(descodec.read_records("set"))


def test_shards_may_differ_in_format(records):
    assert (
        run("convert", "set/train-5-of-12.gz", "set/train-5-of-12.gz", "--to", "jsonl").exit_code
        == 0
    )
    codec = descodec.load("tensorflow")["Example"]
    assert list(map(codec.decode, descodec.read_records("set"))) == list(map(codec.decode, records))


def test_what_a_folder_holds_besides_is_named(records, data):
    for name in ("README.md", "_SUCCESS", ".crc"):
        (data / "set" / name).touch()
    assert run("validate", "set").stdout.endswith("; not read: README.md)\n")
    assert run("convert", "set").stderr == "set: not read: README.md\n"


def test_a_program_is_warned_of_what_was_not_read(records, data, caplog):
    (data / "set/extra.bin").touch()
    assert list(descodec.read_records("set")) == records
    assert caplog.messages == ["set: not read: extra.bin"]


def test_shards_in_a_subfolder_are_not_passed_over(records, data):
    (data / "set/late").mkdir()
    descodec.write_records("set/late/more.tfrecord", records)
    result = run("diff", "set", "set/train-*")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "set/late holds shards too" in result.stderr


def test_several_inputs_are_joined_only_with_o(records):
    inputs = [f"set/train-{number}-of-12.gz" for number in (3, 1, 2)]
    assert run("convert", *inputs).exit_code == 2
    assert run("convert", *inputs, "-o", "out.tfrecord").exit_code == 0
    assert list(descodec.read_records("out.tfrecord")) == records[3:6] + records[:3]
    assert "would overwrite this input" in run("convert", *inputs, "-o", inputs[2]).stderr


def test_out_dir_writes_a_file_for_each_shard(records):
    assert run("convert", "set/train@12", "-d", "out", "--to", "tfrecord").exit_code == 0
    assert len(os.listdir("out")) == 12
    assert list(descodec.read_records("out")) == records


def test_a_glob_of_messages_is_a_stream_of_them(data):
    lines = run("convert", "model_v*/saved_model.pb").stdout.splitlines()
    assert lines == [run("convert", model).stdout.strip() for model in ("model_v1", "model_v2")]


def test_a_folder_of_event_files_is_one_stream(shared, data):
    shutil.copytree(shared / "cases/runs/resumed", "resumed")
    each = [run("convert", f"resumed/{name}").stdout for name in sorted(os.listdir("resumed"))]
    assert run("convert", "resumed").stdout == "".join(each)
    assert "wallTime" in json.loads(each[1].splitlines()[0])
