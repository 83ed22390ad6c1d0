"""No command destroys a file that it read, or was not clearly asked to replace."""

import os
import shutil
import zipfile

import pytest
from support import run

ORDER = "-s shop.binpb -t Order"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def orders(data):
    (data / "a.json").write_text('{"orderId":"1"}\n')
    (data / "b.json").write_text('{"orderId": 2}')
    (data / "link.pb").symlink_to("shop.binpb")
    with zipfile.ZipFile("models.zip", "w") as archive:
        archive.write("graph.pb")
    os.mkdir("schemas")
    shutil.copy("shop.binpb", "schemas/a.pb")
    assert run(*f"diff a.json b.json {ORDER} --patch change.json".split()).exit_code == 1
    return data


@pytest.mark.parametrize(
    "command",
    [
        f"convert {ORDER} a.json shop.binpb",
        f"convert {ORDER} a.json -o link.pb",
        "convert -s schemas -t Order a.json -o schemas/a.pb",
        "convert -s schemas -t Order a.json --out-dir schemas --to binary",
        "convert model_v1 --to npz -o model_v1/variables/variables.index",
        "convert model_v1 --to npz -o model_v1/variables/variables.data-00000-of-00001",
        f"diff a.json b.json {ORDER} --patch graph.pb",
        f"diff a.json b.json {ORDER} --patch b.json",
        f"diff a.json b.json {ORDER} --patch shop.binpb",
        f"patch a.json change.json {ORDER} -o change.json",
        f"patch a.json change.json {ORDER} -o shop.binpb",
        "convert zip://graph.pb::models.zip -o models.zip --to json",
        f"convert {ORDER} a.json -o file://./shop.binpb",
        "convert classifier_v1.onnx classifier_v1.onnx --to npz",
        "extract shop.binpb -o shop.binpb",
        "extract schemas -o schemas/a.pb",
    ],
)
def test_it_is_refused(orders, command):
    before = contents(orders)
    result = run(*command.split())
    assert result.exit_code == 2
    assert "would overwrite" in result.stderr
    assert contents(orders) == before


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (f"convert {ORDER} a.json a.json --indent 2", 0),
        (f"patch a.json change.json {ORDER} -o a.json", 0),
        (f"diff b.json a.json {ORDER} --patch change.json", 1),
    ],
)
def test_it_was_clearly_asked_for(orders, command, status):
    before = contents(orders)
    assert run(*command.split()).exit_code == status
    assert contents(orders) != before


def test_a_model_s_external_data_is_an_input(shared, tmp_path):
    shutil.copytree(shared / "cases/onnx/external", tmp_path, dirs_exist_ok=True)
    before = contents(tmp_path)
    result = run("convert", tmp_path / "model.onnx", "--to", "npz", "-o", tmp_path / "weights.data")
    assert "would overwrite" in result.stderr
    assert contents(tmp_path) == before


def test_an_input_is_closed_before_it_is_replaced(data, monkeypatch):
    """Windows insists on that."""

    def replace(source, target):
        held = [os.path.realpath(f"/proc/self/fd/{each}") for each in os.listdir("/proc/self/fd")]
        assert target not in held
        os.rename(source, target)

    if not os.path.isdir("/proc/self/fd"):
        pytest.skip("open files cannot be listed")
    monkeypatch.setattr(os, "replace", replace)
    assert run("convert", "examples.tfrecord.gz", "table.parquet").exit_code == 0
    for name in ("graph.pb", "examples.tfrecord.gz", "table.parquet"):
        assert run("convert", name, name).exit_code == 0
