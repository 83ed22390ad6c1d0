"""What descodec writes it reads back, and a file that is written over itself loses nothing."""

import base64
import gzip
import io
import json
import os
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import cramjam
import numpy as np
import onnx
import pyarrow.parquet as pq
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from schemas import codecs
from support import run

import descodec
from descodec.files.formats import FORMATS, WRITABLE
from descodec.inputs.reading import open_input
from descodec.testing import messages

READ_BACK = [FORMATS[name] for name in WRITABLE if FORMATS[name].fit]


def records_in(path, codec):
    with open_input(path, None, codec) as source:
        return list(source.records(partial=True))


@settings(max_examples=100)
@given(codecs(), st.data())
def test_every_format_is_read_back_under_its_usual_name(codec, data):
    drawn = data.draw(st.lists(messages(codec), max_size=4))
    unknown = data.draw(st.sampled_from([b"", b"", b"\xf8\xff\x7f\x01"]))
    records = [codec.encode(each) + unknown for each in drawn]
    with tempfile.TemporaryDirectory() as folder:
        for format in READ_BACK:
            path = Path(folder, "a" + format.suffixes[0] + data.draw(st.sampled_from(["", ".gz"])))
            if format.holds_many or format.name == "json":
                written = records
                descodec.write_records(path, written, codec)
            elif written := records[:1]:
                descodec.write(path, codec.decode(written[0]))
            else:
                continue
            back = records_in(path, codec)
            assert len(back) == len(written), format.name
            assert not any(map(codec.diff, written, back)), format.name


@pytest.mark.parametrize("suffix", ["hex", "b64"])
@pytest.mark.parametrize("size", [16, 30, 32, 48, 57])
@pytest.mark.parametrize("count", [2, 3, 3000])
def test_records_as_long_as_a_wrapped_line_stay_records(command, user, suffix, size, count):
    tagged = user.encode({"tags": ["x" * (size - 2)]})
    named = [user.encode({"name": "x" * (size - 2)}), user.encode({"mode": 7})]
    for records in ([tagged] * count, named):
        descodec.write_records(f"a.{suffix}", records)
        assert records_in(f"a.{suffix}", user) == records
        piped = command("convert - --to delimited", input=Path(f"a.{suffix}").read_bytes())
        assert len(piped.stdout_bytes) == sum(len(each) + 1 for each in records)


def test_lines_that_are_both_records_and_one_wrapped_message_are_refused(command, user):
    Path("a.b64").write_bytes(base64.encodebytes(user.encode({"tags": ["x" * 55] * 3})))
    result = command("convert a.b64")
    assert result.exit_code == 2
    assert "--from base64-lines+binary, as 3 records" in result.stderr


@pytest.mark.parametrize(
    "line",
    ["a.json --to text", "a.tfrecord --to delimited", "a.yaml --to json", "a.pbtxt --to base64"],
)
def test_a_format_is_not_written_under_a_name_that_binds_another(command, line):
    result = command(f"convert - {line}", input="{}")
    assert (result.exit_code, os.listdir()) == (2, ["s.binpb"])
    assert "a file of this name is read as" in result.stderr


def test_a_name_for_shards_is_not_taken_for_a_file(data):
    result = run("convert", "examples.tfrecord.gz", "out@4")
    assert (result.exit_code, os.path.exists("out@4")) == (2, False)
    assert "names a set of shards" in result.stderr


def appending(name, *arguments):
    with open(name, "ab") as out:
        command = [sys.executable, "-m", "descodec", "convert", *arguments]
        return subprocess.run(command, stdout=out, stderr=subprocess.PIPE, text=True)


def test_an_archive_is_appended_only_to_nothing(data):
    assert appending("w.npz", "classifier_v1.onnx", "--to=npz").returncode == 0
    tensors = descodec.read_tensors("classifier_v1.onnx")
    with np.load("w.npz") as archive:
        assert all(np.array_equal(archive[name], tensors[name]) for name in tensors)
    before = Path("w.npz").read_bytes()
    assert "cannot be appended" in appending("w.npz", "classifier_v1.onnx", "--to=npz").stderr
    assert Path("w.npz").read_bytes() == before


def test_an_input_is_not_appended_to(data):
    run("convert", "examples.tfrecord.gz", "a.jsonl")
    assert "the output goes into this input" in appending("a.jsonl", "a.jsonl").stderr


@pytest.mark.parametrize("out", ["out/model.onnx", "out/model.json"])
def test_external_data_goes_with_its_model(data, out):
    model = onnx.load("classifier_v1.onnx")
    expected = model.SerializeToString()
    for folder in ("src", "out", "back"):
        os.mkdir(folder)
    onnx.save(model, "src/model.onnx", save_as_external_data=True, location="w", size_threshold=0)
    assert run("convert", "src/model.onnx", out).exit_code == 0
    assert run("convert", out, "back/model.onnx").exit_code == 0
    weights = [each.raw_data for each in onnx.load("back/model.onnx").graph.initializer]
    assert weights == [each.raw_data for each in onnx.load_from_string(expected).graph.initializer]
    Path("out/w").write_bytes(b"another model's")
    result = run("convert", "src/model.onnx", "-o", out)
    assert (result.exit_code, Path("out/w").read_bytes()) == (2, b"another model's")


def framed(payload):
    return len(payload).to_bytes(5, "big") + payload


def files_with(mode):
    """Each holds the name "a" and this mode, and is whether it can be rewritten, and its bytes."""
    wire = b"\x0a\x01a\x18" + bytes([mode])
    text, value = f'name: "a"\nmode: {mode}\n'.encode(), {"name": "a", "mode": mode}
    compact = json.dumps(value, separators=(",", ":")).encode() + b"\n"
    return {
        "a.pb": (True, wire),
        "gzipped.pb": (True, gzip.compress(wire, mtime=0)),
        "zlib.pb": (True, zlib.compress(wire)),
        "plain.pb.gz": (True, wire),
        "text.pb": (True, text),
        "a.txtpb": (True, text),
        "a.txtpb.gz": (True, gzip.compress(text, mtime=0)),
        "a.json": (True, compact),
        "indented.json": (True, json.dumps(value, indent=2).encode() + b"\n"),
        "four.json": (True, json.dumps(value, indent=4).encode() + b"\n"),
        "a.yaml": (True, f"---\nname: a\nmode: {mode}\n".encode()),
        "base64.txt": (True, base64.b64encode(wire) + b"\n"),
        "hex.txt": (True, wire.hex().encode() + b"\n"),
        "a.grpc": (True, framed(wire)),
        "a.jsonl": (True, compact * 2),
        "a.delimited": (True, (b"\x05" + wire) * 2),
        "a.length32": (True, (b"\0\0\0\5" + wire) * 2),
        "lines.b64": (True, (base64.b64encode(wire) + b"\n") * 2),
        "kafka.pb": (False, b"\0\0\0\0\7\2\4" + wire),
        "a.snappy": (False, bytes(cramjam.snappy.compress_raw(wire))),
        "python.txt": (False, repr(wire).encode()),
        "frames.b64": (False, base64.b64encode(framed(wire))),
        "spaced.hex": (False, wire.hex(" ").encode()),
        "trailers.grpc": (False, framed(wire) + b"\x80\0\0\0\x03a:b"),
        "tombstone.length32": (False, b"\0\0\0\5" + wire + b"\xff\xff\xff\xff"),
        "commented.txtpb": (False, b"# Keep.\n" + text),
        "commented.yaml": (False, f"---\nname: a  # Keep.\nmode: {mode}\n".encode()),
        "crlf.txtpb": (False, text.replace(b"\n", b"\r\n")),
        "bom.json": (False, b"\xef\xbb\xbf" + compact),
        "stated.json": (False, compact.replace(b"}", b',"isAdmin":false}')),
        "array.json": (False, b"[" + compact + b"," + compact + b"]"),
    }


def contents(data):
    """A compressed file's kind and what is in it."""
    if data.startswith((b"\x1f\x8b", b"\x78\x9c")):
        return data[:2], zlib.decompress(data, wbits=47)
    return data


@pytest.mark.parametrize("name", files_with(1))
@pytest.mark.parametrize("line", ["convert {0} {0}", "patch {0} p.json -o {0}"])
def test_a_file_written_over_itself_keeps_all_else_or_is_untouched(command, user, name, line):
    is_patch = line.startswith("patch")
    (can_be, old), (_, new) = files_with(1)[name], files_with(2 if is_patch else 1)[name]
    Path(name).write_bytes(old)
    Path("p.json").write_text(user.diff(user.build(mode=1), user.build(mode=2)).to_patch())
    if is_patch and "a stream of records" in command(f"patch {name} p.json -o o.pb").stderr:
        can_be = False
    result = command(line.format(name))
    assert result.exit_code == (0 if can_be else 2), result.stderr
    assert contents(Path(name).read_bytes()) == contents(new if can_be else old)


@pytest.mark.parametrize("name", ["a.tfrecord", "a.tfrecord.gz", "a.parquet", "a.arrow", "a.yaml"])
def test_a_dataset_that_descodec_wrote_is_filtered_in_place(command, user, name):
    records = [user.encode({"mode": number}) for number in (1, 2, 3)]
    descodec.write_records(name, records, user)
    descodec.write_records(f"expected-{name}", records[1:], user)
    assert command(f"convert {name} {name} --where mode>1").exit_code == 0
    assert Path(name).read_bytes() == Path(f"expected-{name}").read_bytes()


def test_a_new_layout_can_be_asked_for_but_comments_are_never_given_up(command, user):
    Path("a.json").write_text('{ "mode": 1 }')
    assert "give --to json" in command("convert a.json a.json").stderr
    assert command("convert a.json a.json --to json").exit_code == 0
    assert Path("a.json").read_text() == '{"mode":1}\n'
    Path("a.yaml").write_text("tags:\n" + "- abcdefgh\n" * 20_000 + "# Far down.\n")
    assert "would lose its comments" in command("convert a.yaml a.yaml --to yaml").stderr
    pq.write_table(user.to_arrow([b""]), "a.parquet")
    assert "would lose its metadata" in command("convert a.parquet a.parquet").stderr


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("commented.txtpb", "its comments"),
        ("commented.yaml", "its comments"),
        ("kafka.pb", "Confluent's headers"),
        ("a.txtpb", None),
    ],
)
def test_writing_elsewhere_says_what_was_left_behind(command, name, left):
    Path(name).write_bytes(files_with(1)[name][1].replace(b'"a"', b'"a # b"'))
    result = command(f"convert {name} out.json")
    assert (result.exit_code, result.stderr) == (
        0,
        f"{name}: {left} were left behind\n" * bool(left),
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '{"mode": 0}'),
        ("a.json", '{"kind": 1}'),
        ("a.yaml", "tags: []"),
        ("a.txtpb", "mode: 1 is_admin: false"),
    ],
)
def test_a_new_layout_changes_nothing_that_the_file_says(command, name, content):
    Path(name).write_text(content)
    assert "the zeros that it states" in command(f"convert {name} {name} --indent 2").stderr
    assert Path(name).read_text() == content


def test_a_new_indent_keeps_the_names(command):
    Path("a.json").write_text('{"is_admin": true}')
    assert command("convert a.json a.json --indent 1").exit_code == 0
    assert Path("a.json").read_text() == '{\n "is_admin": true\n}\n'


@pytest.mark.parametrize("to", ["json", "yaml", "txtpb"])
def test_a_patch_keeps_the_order_of_keys_that_it_does_not_touch(command, to):
    for name, mode in [("a", 1), ("b", 2)]:
        document = {"mode": mode, "meta": {"z": 1, "a": 2}, "labels": {"z": "1", "a": "2"}}
        command(f"convert - --from json -o {name}.{to}", input=json.dumps(document))
    command(f"diff a.{to} b.{to} --patch p.json")
    assert command(f"patch a.{to} p.json -o a.{to}").exit_code == 0
    assert Path(f"a.{to}").read_text() == Path(f"b.{to}").read_text()


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("mode: 0755", 2),
        ("kind: 2", 2),
        ('labels{key:"a" value:"1"} labels{key:"a" value:"2"}', 2),
        ("mode:7 ", 0),
    ],
)
def test_a_new_layout_does_not_respell_the_values_of_a_text(command, text, status):
    Path("a.txtpb").write_text(text)
    assert command("convert a.txtpb a.txtpb --to text").exit_code == status


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("name: the '90s  # don't rename", 2),
        ("name: a - '90s  # don't rename", 2),
        ("name: 'C:\\'  # it's a drive", 2),
        ("meta: {version: 1.10}", 2),
        ("name: 'it''s # 1'", 0),
        ('tags: ["a # b", "c # d"]', 0),
    ],
)
def test_a_new_layout_keeps_the_comments_and_the_numbers_of_yaml(command, text, status):
    Path("a.yaml").write_text(f"{text}\n")
    assert command("convert a.yaml a.yaml --to yaml").exit_code == status


def test_a_small_float_is_a_number_to_older_yaml_too(command):
    written = command("convert - --from json --to yaml", input='{"age": 1e-7}').stdout
    assert yaml.safe_load(written) == {"age": 1e-7}


def test_no_zero_is_printed_for_a_field_that_was_not_selected(command):
    result = command("convert - --from json --select name --defaults", input='{"mode": 7}')
    assert (result.exit_code, result.stdout) == (2, "")


def test_shards_that_an_earlier_conversion_left_are_named(command):
    Path("in").mkdir()
    for number in range(2):
        Path(f"in/part-0000{number}.jsonl").write_text('{"mode": 1}\n')
    assert not command("convert in --out-dir out").stderr
    Path("in/part-00001.jsonl").unlink()
    assert "shards from before: part-00001.jsonl" in command("convert in --out-dir out").stderr


@pytest.mark.parametrize(("first", "content"), [("_SUCCESS", ""), ("a.json", '{"mode": 1}')])
def test_the_second_match_of_a_glob_is_not_written_over(command, first, content):
    Path(first).write_text(content)
    Path("b.json").write_text(records := '{"mode": 2}\n{"mode": 3}\n')
    assert command(f"convert {first} b.json --to jsonl").exit_code == 2
    assert Path("b.json").read_text() == records


def test_a_file_of_a_folder_may_start_with_an_underscore(command):
    for side, mode in [("a", 1), ("b", 2)]:
        Path(side).mkdir()
        Path(side, "_base.yaml").write_text(f"mode: {mode}\n")
        Path(side, "main.yaml").write_text("mode: 3\n")
    assert command("diff a b").exit_code == 1
    Path("a/main.yaml").rename("a/part-00000.yaml")
    assert "not read: _base.yaml" in command("validate a").stdout


def test_a_shard_in_two_formats_is_not_read_twice(command):
    Path("in").mkdir()
    Path("in/part-00000.jsonl").write_text('{"mode": 1}\n')
    command("convert in --out-dir in --to parquet")
    assert "in another form too" in command("convert in").stderr


def test_a_trailer_is_not_given_up_for_a_new_layout(command):
    Path("a.grpc").write_bytes(b"\0\0\0\0\2\x18\1\x80\0\0\0\x0fgrpc-status:0\r\n")
    assert "some of its framing" in command("convert a.grpc -o a.grpc --to grpc").stderr


def test_a_file_that_takes_a_few_bytes_at_a_time_gets_them_all(user):
    class Slow(io.RawIOBase):
        taken = b""

        def write(self, data):
            self.taken += bytes(data[:3])
            return len(data[:3])

    message, target = user.build(name="a long name"), Slow()
    descodec.write(target, message, format="binary")
    assert target.taken == user.encode(message)


@pytest.mark.parametrize("to", ["pb", "txtpb"])
@pytest.mark.parametrize("modes", [(0, 1, 2), (1, 0, 2), (0, 0, 1), (1, 0, 0), (0, 0, 0)])
def test_a_message_of_no_bytes_is_joined_with_the_others(command, user, to, modes):
    for name, mode in zip("abc", modes, strict=True):
        descodec.write(f"{name}.{to}", user.build(mode=mode))
    lines = command(f"convert *.{to}").stdout.splitlines()
    assert tuple(json.loads(line).get("mode", 0) for line in lines) == modes
