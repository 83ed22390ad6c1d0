import random

from support import ROOT, expected

import descodec
from descodec.inputs import guessing

SCHEMA = descodec.load("tensorflow")
GRAPH = (ROOT / "examples/data/graph.pb").read_bytes()


def winner(data):
    guess = guessing.winner(guessing.rank(SCHEMA, data))
    return guess and guess.name


def test_every_binary_file_of_the_corpus_has_its_type_first(shared):
    schema = descodec.load("tensorflow", shared / "schemas/onnx-1.24.binpb")
    files = {path: file for path, file in expected()["files"].items() if file["kind"] == "binary"}
    assert len(files) > 30
    for path, file in files.items():
        first = guessing.rank(schema, (shared / "corpus" / path).read_bytes())[0]
        assert schema[first.name] is schema[file["message_type"]], path


def test_a_message_is_known_at_any_size():
    assert winner(GRAPH) == "tensorflow.GraphDef"
    assert guessing.rank(SCHEMA, GRAPH * 10_000)[0].name == "tensorflow.GraphDef"


def test_records_are_judged_together():
    nodes = [node.SerializeToString() for node in SCHEMA["GraphDef"].decode(GRAPH).node]
    assert guessing.rank(SCHEMA, nodes)[0].name == "tensorflow.NodeDef"


def test_it_cannot_tell_from_too_little():
    assert guessing.rank(SCHEMA, b"") == guessing.rank(SCHEMA, []) == []
    assert len(guessing.rank(SCHEMA, b"\x08\x01")) > 1 and winner(b"\x08\x01") is None


def test_noise_has_no_type():
    noise = random.Random(0)
    assert not any(winner(noise.randbytes(size)) for size in (4, 16, 64, 4096) * 5)


def test_nesting_of_any_depth_is_sampled():
    data = b""
    for _ in range(2000):
        size = len(data)
        data = bytes([0x12, size & 0x7F | 0x80, size >> 7]) + data
    assert "tensorflow.FullTypeDef" in [guess.name for guess in guessing.rank(SCHEMA, data)]
