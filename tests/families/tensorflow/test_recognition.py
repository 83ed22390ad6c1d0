import shutil
import subprocess
import sys

import pytest
from support import ROOT, expected, run

import descodec
from descodec import families
from descodec.families import locate
from descodec.families.tensorflow import recognition
from descodec.tf import read_checkpoint

DATA = ROOT / "examples/data"
USUAL = {f"tensorflow.{name}" for name in ["SavedModel", "GraphDef", "MetaGraphDef", "RunMetadata"]}
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 12345\n"


def test_content_alone_gives_each_usual_type_and_never_a_wrong_one(shared):
    for name, answer in expected()["files"].items():
        path, right = shared / "corpus" / name, answer.get("message_type")
        if answer["kind"] == "binary":
            found = recognition.type_of_bytes(path.read_bytes())
            assert found == (right if right in USUAL else None), name
        elif answer["kind"] in ("tfrecord", "tfevents"):
            assert recognition.type_of_records(list(descodec.read_records(path))[:20]) == right


def test_text_is_recognised_by_its_fields():
    assert families.type_of_text([], ["node"]) == "tensorflow.GraphDef"
    assert families.type_of_text([], ["metaGraphs"]) == "tensorflow.SavedModel"
    assert families.type_of_text([], ["graph_def"]) is None  # An Event has one too.


def test_a_folder_with_several_things_lists_them(tmp_path):
    with pytest.raises(descodec.UsageError, match="holds no SavedModel"):
        descodec.read(tmp_path)
    for name in ["a.index", "b.index"]:
        (tmp_path / name).touch()
    with pytest.raises(descodec.UsageError, match=r"(?s)a\.index.*b\.index"):
        locate(str(tmp_path))
    with pytest.raises(descodec.UsageError, match=r"(?s)model_v1.*model_v2"):
        locate(str(DATA))


def test_a_state_file_whose_checkpoint_is_gone(tmp_path):
    (tmp_path / "checkpoint").write_text('model_checkpoint_path: "/old/place/ckpt-7"')
    with pytest.raises(descodec.DecodeError, match='ckpt-7", is missing'):
        read_checkpoint(tmp_path)
    (tmp_path / "checkpoint").write_text("")
    with pytest.raises(descodec.DecodeError, match="names no checkpoint"):
        read_checkpoint(tmp_path)


@pytest.mark.parametrize(
    ("file", "wrong", "right"),
    [("model_v1/saved_model.pb", "GraphDef", "SavedModel"), ("graph.pb", "SavedModel", "GraphDef")],
)
@pytest.mark.parametrize("command", ["show", "convert"])
def test_a_wrong_type_fails_and_suggests_the_right_one(command, file, wrong, right):
    result = run(command, DATA / file, "-t", wrong)
    assert (result.exit_code, result.stdout) == (2, "")
    assert right in result.stderr


@pytest.mark.parametrize(
    "name",
    ["saved_model.pb", "variables/variables.index", "variables/variables.data-00000-of-00001"],
)
def test_a_git_lfs_pointer_anywhere_in_a_model_is_named(model, name):
    (model / name).write_bytes(LFS)
    assert "Git LFS pointer" in run("validate", model).output
    assert "Git LFS pointer" in run("show", model, 'tensors["head/bias"]').stderr


@pytest.mark.parametrize(
    ("head", "name"), [(b"\x89HDF\r\n\x1a\n", "HDF5"), (b"\x1c\0\0\0TFL3", "TFLite"), (LFS, "LFS")]
)
def test_other_model_formats_are_named(tmp_path, head, name):
    (tmp_path / "model").write_bytes(head + bytes(100))
    with pytest.raises(descodec.DecodeError, match=name):
        read_checkpoint(tmp_path / "model")
    assert name in run("show", tmp_path / "model").stderr


def test_showing_a_saved_model_imports_no_numpy():
    script = (
        "import sys, descodec.tf; from descodec.cli import main;"
        "main(['show', sys.argv[1]], standalone_mode=False); sys.exit('numpy' in sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", script, DATA / "model_v1"], capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")


def test_a_serialized_tensor_is_recognised_when_its_bytes_fill_its_shape(tmp_path):
    tensor = bytes.fromhex("08011204120208022208 0000803f 00000040")  # Of tf.constant([1., 2.]).
    (tmp_path / "t").write_bytes(tensor)
    assert run("show", tmp_path / "t").stdout.endswith("float32 [2] = [1., 2.]\n")
    assert recognition.type_of_bytes(tensor.replace(b"\x08\x02", b"\x08\x03")) is None


def test_a_folder_stands_for_the_model_that_is_all_it_holds(tmp_path):
    shutil.copytree(DATA / "model_v1", tmp_path / "1")
    assert locate(str(tmp_path))[0].path == str(tmp_path / "1/saved_model.pb")
    (tmp_path / "other.pb").touch()
    with pytest.raises(descodec.UsageError, match="say which to open"):
        locate(str(tmp_path))


def test_a_model_file_leads_to_the_variables_beside_it(tmp_path):
    model = shutil.copytree(DATA / "model_v1", tmp_path / "model") / "saved_model.pb"
    assert list(read_checkpoint(model)) == list(read_checkpoint(DATA / "model_v1"))
    assert "variables and assets are compared only" in run("diff", model, model).stdout
    shutil.rmtree(model.parent / "variables")
    assert "no variables are stored" in run("convert", model, tmp_path / "w.npz").stderr
    assert not (tmp_path / "w.npz").exists()
