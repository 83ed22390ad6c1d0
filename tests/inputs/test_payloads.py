"""Payloads as they arrive: from a log, from gRPC, from Kafka, or as a person wrote them."""

import base64
import gzip
import io
import json
import subprocess
import sys
import zlib
from subprocess import PIPE

import cramjam
import pytest
from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct
from support import compile_proto, run

import descodec

SCHEMA = 'syntax = "proto3"; message Ping { string name = 1; int64 n = 2; }'
PING = bytes.fromhex("0a05616c7068611007")
OTHER = b"\n\x04beta\x10\xff\xff\x03"
AS_JSON = {PING: {"name": "alpha", "n": "7"}, OTHER: {"name": "beta", "n": "65535"}}


@pytest.fixture
def ping(data):
    (data / "ping.binpb").write_bytes(compile_proto(SCHEMA))
    return descodec.load("ping.binpb")["Ping"]


def convert(content, *options):
    return run("convert", "-s", "ping.binpb", "-", *options, input=content)


def frame(payload, flag=0):
    return bytes([flag]) + len(payload).to_bytes(4, "big") + payload


def kafka(payload, indexes=b"\0"):
    return b"\0" + (100_042).to_bytes(4, "big") + indexes + payload


TRAILERS = frame(b"grpc-status: 0\r\n", 0x80)

ONE = {
    "base64": b"CgVhbHBoYRAH\n",
    "wrapped base64": b"CgVh\r\nbHBo\r\nYRAH\r\n",
    "base64 wrapped anywhere": b"  CgVhb\n  HBoYR\n  AH",
    "base64 in UTF-16": "CgVhbHBoYRAH\r\n".encode("utf-16"),
    "hex": b"0a05616c7068611007",
    "capitals": b"0A05616C7068611007\n",
    "spaces": b"0a 05 61 6c\n70 68 61 10 07\n",
    "0x": b"0x0a05616c7068611007",
    "a C array": b"0xa, 0x5, 0x61, 0x6c, 0x70, 0x68, 0x61, 0x10, 0x7",
    "colons": b"0a:05:61:6c:70:68:61:10:07",
    "PostgreSQL": rb"\x0a05616c7068611007",
    "Python": rb"b'\n\x05alpha\x10\x07'" + b"\n",
    "gRPC": frame(PING),
    "gRPC with gzip": frame(gzip.compress(PING, mtime=0), 1),
    "gRPC with deflate": frame(zlib.compress(PING), 1),
    "gRPC-Web": frame(PING) + TRAILERS,
    "gRPC-Web as text": base64.b64encode(frame(PING)) + base64.b64encode(TRAILERS),
    "base64 of a frame of gzip": base64.b64encode(frame(gzip.compress(PING, mtime=0), 1)),
    "base64 of gzip": base64.b64encode(gzip.compress(PING, mtime=0)),
    "base64 of JSON": base64.b64encode(b'{"name": "alpha", "n": 7}'),
    "Confluent": kafka(PING),
    "Confluent, with its index spelled out": kafka(PING, b"\x02\x00"),
    "Confluent, with a GUID": b"\1" + bytes(range(0x80, 0x90)) + b"\0" + PING,
    "hex of Confluent": kafka(PING).hex().encode(),
    "Snappy": b"\x09\x20" + PING,
    "YAML": b"name: alpha\nn: 7\n",
    "YAML that is text format too": b'name: "alpha"\nn: 7\n',
    "YAML with a marker": b"# A ping.\n---\n{name: alpha, n: 0x7}\n...\n",
}

TWO = {
    "base64": b"CgVhbHBoYRAH\n\nCgRiZXRhEP//Aw==\n",
    "URL-safe base64": b"CgVhbHBoYRAH\r\nCgRiZXRhEP__Aw",
    "old line ends": b"CgVhbHBoYRAH\rCgRiZXRhEP//Aw==\r",
    "hex": f"{PING.hex()}\n{OTHER.hex()}\n".encode(),
    "Python": f"{PING!r}\n{OTHER!r}\n".encode(),
    "gRPC": frame(PING) + frame(gzip.compress(OTHER, mtime=0), 1) + TRAILERS,
    "length32": frame(PING)[1:] + frame(OTHER)[1:],
    "Confluent after lengths": frame(kafka(PING))[1:] + frame(kafka(OTHER))[1:],
    "Confluent in base64": b"\n".join(base64.b64encode(kafka(each)) for each in AS_JSON),
    "an array": json.dumps(list(AS_JSON.values())).encode(),
    "an indented array": json.dumps(list(AS_JSON.values()), indent=2).encode("utf-16"),
    "indented objects": "\n".join(json.dumps(each, indent=2) for each in AS_JSON.values()).encode(),
    "objects on one line": "".join(map(json.dumps, AS_JSON.values())).encode(),
    "YAML": b"name: alpha\nn: 7\n---\n---\n# The next.\nname: beta\nn: 65535\n---\n",
}


@pytest.mark.parametrize("form", ONE)
def test_one_message(ping, form):
    result = convert(ONE[form])
    assert (result.stderr, json.loads(result.stdout)) == ("", AS_JSON[PING])
    assert descodec.read(io.BytesIO(ONE[form]), ping).SerializeToString() == PING


@pytest.mark.parametrize("form", TWO)
def test_a_stream(ping, form):
    lines = convert(TWO[form]).stdout.splitlines()
    assert list(map(json.loads, lines)) == list(AS_JSON.values())
    assert list(descodec.read_records(io.BytesIO(TWO[form]), ping)) == [PING, OTHER]


@pytest.mark.parametrize(
    ("content", "format"),
    [
        (ONE["wrapped base64"], "base64"),
        (ONE["base64 of a frame of gzip"], "base64"),
        (ONE["base64 of a frame of gzip"], "base64+grpc"),
        (ONE["Confluent"], "confluent"),
        (TWO["base64"], "base64"),
        (TWO["an array"], "json"),
    ],
)
def test_a_format_that_is_given_covers_its_variants_and_what_is_inside(ping, content, format):
    assert convert(content, "--from", format).stdout == convert(content).stdout != ""


@pytest.mark.parametrize(
    ("to", "written"),
    [
        ("base64", b"CgVhbHBoYRAH\n"),
        ("hex", b"0a05616c7068611007\n"),
        ("grpc", frame(PING)),
        ("length32", b"\0\0\0\x09" + PING),
        ("yaml", b'---\nname: alpha\n"n": "7"\n'),
    ],
)
def test_writing(ping, to, written):
    assert convert(PING, "--to", to).stdout_bytes == written


@pytest.mark.parametrize("format", ["base64", "hex", "yaml", "grpc", "length32"])
def test_an_empty_record_is_not_lost(ping, tmp_path, format):
    descodec.write_records(tmp_path / "out", [b"", PING, b""], ping, format)
    assert list(descodec.read_records(tmp_path / "out", ping)) == [b"", PING, b""]


def test_text_that_is_both_hex_and_base64_is_settled_by_the_type():
    source = 'syntax = "proto3"; message A { int32 a = 1; } message B { fixed32 b = 13; }'
    schema = descodec.load(compile_proto(source + "message C { int32 c = 13; int32 d = 1; }"))
    assert descodec.read(io.BytesIO(b"0801"), schema["A"]).a == 1
    assert descodec.read(io.BytesIO(b"aA0ICA"), schema["C"]).c == 13


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\xca\xfe\x07" + PING, "A sound Ping starts at offset 3."),
        (PING + b"\n", "A sound Ping ends at offset 9, before a newline"),
        (PING + bytes(7), "A sound Ping ends at offset 9, before zeros"),
        (base64.b64encode(PING + b"\n"), "ends at offset 9"),
        (bytes(4099), "nothing but zeros"),
        (b"```\nCgVhbHBoYRAH\n```\n", "line 1: expected only base64, but found a Markdown fence"),
        (
            b"# From the log.\n0a05616c7068611007\n",
            "line 1: expected only hex, but found a comment",
        ),
        (b"```yaml\nname: alpha\n```\n", "a Markdown fence"),
        (b'[{"n": 1},\n]', "a trailing comma"),
        (b'[{"n": 1},\n{"n": 2}', "cut off"),
        (b'[{"n": 1},\n {\n"n": }]', "record 1: line 3"),
        (b"---\nn: 1\n---\nname: [\n", "record 1: line 5"),
        (b"---\nn: 1\nn: 2\n", "appears twice"),
        (b"---\nname: !!python/object/apply:os.getcwd []\n", "is not read"),
        (b"---\nname: &a [*a]\n", "is not after its anchor"),
        (frame(PING) * 3 + frame(PING)[:-1], "record 3: offset 42: cut off"),
        (b"Service unavailable", "this is text, but not"),
        (b"INFO body=CgVhbHBoYRAH took=3ms\n", "as in a line of a log"),
        (b"hi !hi", "this is text, but not"),
        (b"- name: a\n- name: b\n", "expected an object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("options", [[], ["-t", "Ping"]])
def test_the_cause_is_named(ping, content, cause, options):
    result = convert(content, *options)
    assert result.exit_code == 2
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [(name, b"\r\n") for name in ["a.b64", "a.hex", "a.yaml", "a.json"]]
    + [("a.yaml", b""), ("a.json", b"")],
)
def test_an_empty_file_is_named(ping, data, name, content):
    (data / name).write_bytes(content)
    result = run("convert", name, "-s", "ping.binpb", "-t", "Ping")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "it is empty" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("format", ["base64", "yaml", "jsonl", "grpc"])
def test_an_empty_stream_is_said(ping, format):
    result = convert(b"", "--from", format)
    assert (result.exit_code, result.output) == (0, "standard input: it is empty\n")


def test_yaml_is_1_2_and_keeps_every_digit(data):
    order = descodec.load("shop.binpb")["Order"]
    document = b"""
orderId: 18446744073709551615
placedAt: 2024-01-02T03:04:05.123456789Z
labels: {no: on, 7: "010"}
items:
- &tea {sku: tea, quantity: 0o12, weightKg: .inf}
- {<<: *tea, sku: cup}
"""
    assert json.loads(order.to_json(descodec.read(io.BytesIO(document), order))) == {
        "orderId": "18446744073709551615",
        "placedAt": "2024-01-02T03:04:05.123456789Z",
        "labels": {"no": "on", "7": "010"},
        "items": [{"sku": sku, "quantity": 10, "weightKg": "Infinity"} for sku in ("tea", "cup")],
    }


def test_aliases_cannot_blow_a_document_up(ping):
    levels = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(20)]
    document = "\n".join(["---", "a0: &a0 x", *levels]).encode()
    with pytest.raises(descodec.LimitError, match="100 times"):
        descodec.read(io.BytesIO(document), ping)


@pytest.mark.parametrize("format", ["base64", "hex", "grpc", "yaml", "length32"])
def test_payloads_larger_than_the_sample(ping, tmp_path, format):
    records = [ping.encode({"name": f"{n}" * 70_000}) for n in range(4)]
    descodec.write_records(tmp_path / "out", records[: 2 if format == "yaml" else 4], ping, format)
    found = list(descodec.read_records(tmp_path / "out", ping))
    assert found == records[: 2 if format == "yaml" else 4]


def test_an_array_is_split_wherever_its_text_is_cut_into_chunks():
    values = [{"a": {"b": {"c": [{"d": '}{"\\' * (n % 50)}]}}, "n": str(n)} for n in range(1500)]
    records = descodec.read_records(io.BytesIO(json.dumps(values, indent=1).encode()), Struct)
    assert [MessageToDict(Struct.FromString(record)) for record in records] == values


def test_wrappers_around_a_large_message(ping):
    large = ping.encode({"name": "".join(map(str, range(60_000)))})
    array = f"[{ping.to_json(large)}]".encode()
    for content in (base64.encodebytes(large), bytes(cramjam.snappy.compress_raw(large)), array):
        assert list(descodec.read_records(io.BytesIO(content), ping)) == [large]


def test_tensorflow_s_snappy_records(shared):
    result = run("validate", shared / "cases/datasets/snappy.tfrecord")
    assert result.stdout.endswith("ok (tensorflow.Example)\n")


def test_bytes_of_no_bundled_type_are_shown_with_no_list_of_types(data):
    result = run("show", "-", input=b"CgVhbHBoYRAH")
    assert '"alpha"' in result.stdout
    assert "xla" not in result.stderr and "tensorflow." not in result.stderr


@pytest.mark.parametrize(
    ("format", "record"),
    [
        ("base64", b"CgVhbHBoYRAH\n"),
        ("jsonl", b'{"name": "alpha", "n": 7}\n'),
        ("delimited", b"\x09" + PING),
        ("grpc", frame(PING)),
        ("length32", frame(kafka(PING))[1:]),
    ],
)
def test_a_record_in_a_pipe_is_written_before_the_next_arrives(ping, format, record):
    command = [sys.executable, "-m", "descodec", "convert", "-", "-s", "ping.binpb", "-t", "Ping"]
    with subprocess.Popen([*command, "--from", format], stdin=PIPE, stdout=PIPE) as process:
        for _ in range(2):
            process.stdin.write(record)
            process.stdin.flush()
            assert json.loads(process.stdout.readline()) == AS_JSON[PING]
    assert process.returncode == 0


@pytest.mark.parametrize(
    "second",
    [
        "00000000cb0ac801" + "616c706861" * 40,
        "010000001e1f8b0800000000000003e33ac19898539091380c08003c9dbb78cb000000",
        "0100000012789ce33ac19898539091380c0800700a51c4",
    ],
    ids=["plain", "gzip", "deflate"],
)
def test_bodies_that_a_grpcio_client_sent(second):
    body = bytes.fromhex("00000000090a05616c7068611007" + second)
    assert list(descodec.read_records(io.BytesIO(body))) == [PING, b"\n\xc8\x01" + b"alpha" * 40]
