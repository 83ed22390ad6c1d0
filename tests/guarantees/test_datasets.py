"""A dataset is each of its shards, once, or it is refused."""

import gzip
from pathlib import Path

import pytest
from support import refused

import descodec
import descodec.tf


@pytest.mark.parametrize("empty", ["part-0.parquet", "part-2.parquet", "part-0", "part-2"])
def test_a_shard_of_no_bytes_is_no_table(command, user, empty):
    Path("set").mkdir()
    descodec.write_records("set/part-1.parquet", [user.build(name="a")])
    Path("set", empty).touch()
    result = command("validate set")
    assert result.exit_code == 1
    assert f"{empty}: it is empty, as no parquet file is" in result.stdout


@pytest.mark.parametrize("dataset", ["set", "set/data*", "set/data@1"])
def test_a_backup_is_no_shard(command, write, dataset):
    name = "set/data-00000-of-00001.jsonl"
    write({name: '{"mode":1}\n', f"{name}.bak": '{"mode":2}\n'})
    result = command(f"convert {dataset}")
    assert result.stdout == '{"mode":1}\n'
    assert "not read: data-00000-of-00001.jsonl.bak" in result.stderr


def test_a_gap_between_parts_is_remarked_on(command, write):
    write({f"set/part-0000{number}": '{"mode":1}\n' for number in (0, 2)})
    result = command("convert set")
    assert (result.exit_code, result.stderr) == (
        0,
        "set: the numbers of its parts have gaps, at 1\n",
    )


def test_two_splits_in_one_folder_are_not_one_dataset(command, user):
    Path("set").mkdir()
    for split in ("train", "test"):
        descodec.write_records(f"set/x-{split}.tfrecord-00000-of-00001", [user.build(name=split)])
    result = command("convert set")
    assert refused(result, "'set/x-test.tfrecord-*-of-00001'")
    assert "'set/x-train.tfrecord-*-of-00001'" in result.stderr
    assert command("convert set --out-dir out").exit_code == 0


def test_a_verdict_names_the_files_of_a_folder_that_were_not_read(command, write):
    write({"set/a.jsonl": '{"mode":1}\n', "set/b.json": '{"mode":"oops"}'})
    assert command("validate set").stdout == "set: ok (User; not read: b.json)\n"
    assert command("diff set set/a.jsonl").stdout == "No differences (not read: b.json)\n"


def test_shards_beside_the_file_that_joins_them_are_not_read_twice(command, write):
    write({f"set/d-{number}-of-2.jsonl": '{"mode":1}\n' for number in (0, 1)})
    assert command("convert set set/all.tfrecord").exit_code == 0
    assert refused(command("convert set"), "several datasets")


def test_shards_may_each_end_in_a_digest(command):
    Path("d").mkdir()
    statuses = []
    for number, digit in ["0a", "1b", "1c"]:
        Path(f"d/train-0000{number}-of-00002-{digit * 16}.jsonl").write_text('{"mode": 1}\n')
        statuses.append(command("convert d").exit_code)
    assert statuses == [2, 0, 2]


def test_a_glob_does_not_read_a_shard_in_two_forms(command):
    Path("part-00000.jsonl").write_text('{"mode": 1}\n')
    Path("part-00001.jsonl.gz").write_bytes(gzip.compress(b'{"mode": 2}\n'))
    assert command("convert part-*").stdout == '{"mode":1}\n{"mode":2}\n'
    Path("part-00000.jsonl.gz").write_bytes(gzip.compress(b'{"mode": 1}\n'))
    assert refused(command("convert part-*"), "in another form too")
    assert refused(command("convert -o a.jsonl", *Path().glob("part-*")), "in another form too")
    assert command("convert part-*.gz").stdout == '{"mode":1}\n{"mode":2}\n'
    assert command("validate part-*").exit_code == 0  # It takes each file by itself.


def test_a_dataset_in_several_formats_is_remarked_on(command):
    Path("logs").mkdir()
    Path("logs/monday.jsonl").write_text('{"mode": 1}\n')
    assert command("convert logs logs/all.parquet").stderr == ""
    assert "several formats: jsonl, parquet" in command("convert logs").stderr


@pytest.mark.parametrize("name", ["a_0000%d-of-00003", "a.%d-of-3", "0000%d_of_00003"])
def test_a_missing_shard_is_missed_however_the_number_is_joined(command, write, name):
    write({f"set/{name % number}.jsonl": '{"mode":1}\n' for number in (0, 2)})
    assert refused(command("convert set"), f"{name % 1}.jsonl is missing")


@pytest.mark.parametrize("end", [".jsonl.1", " (1).jsonl", " copy.jsonl", ".jsonl._COPYING_"])
def test_a_second_copy_of_a_shard_is_not_read_as_more_records(command, write, end):
    write({f"set/part-00000{each}": '{"mode":1}\n' for each in (".jsonl", end)})
    result = command("convert set")
    assert result.stdout.count("mode") <= 1
    assert f"part-00000{end}" in result.stderr


def test_the_data_folder_of_an_iceberg_table_is_no_dataset(command, write):
    write({"t/data/a.jsonl": '{"mode":1}\n', "t/metadata/v1.metadata.json": "{}"})
    assert refused(command("convert t/data"), "only Iceberg's metadata tells")


@pytest.mark.parametrize("name", ["t/day=1", "t/*/*.jsonl", "t/**/*.jsonl"])
def test_a_part_of_a_delta_table_is_no_dataset(command, write, name):
    files = {f"t/day=1/{each}.jsonl": '{"mode":1}\n' for each in "ab"}
    write(files | {"t/_delta_log/0.json": "{}"})
    assert refused(command(f"convert {name}"), "only its _delta_log tells")
    listed = command("convert -o out.jsonl", *files)
    assert (listed.exit_code, "whether these files are current" in listed.stderr) == (0, True)


def test_shards_that_are_listed_are_counted(command, write):
    files = {f"d-{number}-of-3.jsonl": '{"mode":1}\n' for number in (0, 2)}
    write(files)
    assert "2 of the 3 shards of d-*-of-3.jsonl" in command("convert -o a.jsonl", *files).stderr
