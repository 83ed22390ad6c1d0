"""The answers that TensorFlow recorded, through the command line."""

import hashlib
import json
import re

import pytest
from support import expected, run

import descodec


def entries(*kinds):
    files = expected()["files"].items()
    return [pytest.param(name, entry, id=name) for name, entry in files if entry["kind"] in kinds]


def schema_options(shared, entry):
    is_onnx = (entry.get("message_type") or "").startswith("onnx.")
    return ["-s", next((shared / "schemas").glob("onnx*"))] if is_onnx else []


def respelled(text):
    """As the answers spell JSON, which gives the smallest float32 more digits."""
    return json.dumps(json.loads(text), sort_keys=True).replace("1e-45", "1.4013e-45").encode()


def digest(lines):
    return hashlib.sha256(b"".join(line + b"\n" for line in lines)).hexdigest()


@pytest.mark.parametrize(("name", "entry"), entries("binary", "text"))
def test_messages(shared, name, entry):
    file, options = shared / "corpus" / name, schema_options(shared, entry)
    if file.parent.name == "messages" and file.name != "run_metadata.pb":
        options += ["-t", entry["message_type"]]
    result = run("convert", file, *options)
    assert result.exit_code == 0
    cleared = json.loads(result.stdout, object_hook=lambda tree: {} if "@value" in tree else tree)
    answer = entry["sha256"] or entry["sha256_unresolved_any_cleared"]
    assert hashlib.sha256(respelled(json.dumps(cleared))).hexdigest() == answer
    codec = descodec.load(*schema_options(shared, entry)[1:] or ["tensorflow"])[
        entry["message_type"]
    ]
    assert not codec.diff(codec.from_json(result.stdout), descodec.read(file, codec))
    checked = run("validate", file, *options)
    # TensorFlow refuses to import these two, which are only for TensorBoard to draw.
    is_sound = not name.endswith(("tensorboard/graph.pbtxt", "tensorboard/sin-graph.pbtxt"))
    assert checked.exit_code == (0 if is_sound else 1)
    checked_as = "checkpoint" if file.name == "checkpoint" else entry["message_type"]
    assert not is_sound or re.search(rf"{checked_as}(; .*)?\)\n\Z", checked.stdout)


@pytest.mark.parametrize(("name", "entry"), entries("tfrecord", "tfevents"))
def test_records(shared, name, entry):
    file = shared / "corpus" / name
    records = list(descodec.read_records(file))
    assert (len(records), digest(records)) == (entry["count"], entry["raw_sha256"])
    assert run("validate", file).exit_code == 0
    result = run("convert", file)
    if entry.get("sha256"):
        assert digest(map(respelled, result.stdout_bytes.splitlines())) == entry["sha256"]
    else:
        assert (result.exit_code, result.stdout) == (2, "")


@pytest.mark.parametrize(
    ("name", "entry"), entries("checkpoint_index", "checkpoint_data", "checkpoint_legacy")
)
def test_checkpoints_validate(shared, name, entry):
    result = run("validate", shared / "corpus" / name)
    assert result.exit_code == 0
    assert re.search(r": ok \(checkpoint(; not read: \S+\.meta)?\)\n$", result.stdout)


def test_a_file_of_another_schema_is_not_taken_for_tensorflow_s(shared):
    models = list((shared / "corpus/public/onnx-onnx").rglob("*.onnx"))
    assert [run("convert", model, "-s", "tensorflow").exit_code for model in models] == [2, 2, 2]
    assert run("validate", *models).stdout.count("ok (onnx.ModelProto)") == 3
