"""`descodec diff` and `descodec patch`, and the lines that make git use them."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from support import ROOT, run

DATA = ROOT / "examples/data"
A = {"a": 1, "size": 1.0, "items": [{"name": "p", "count": 1}, {"name": "q"}], "numbers": [1, 2]}
B = {"a": 1, "size": 1.5, "items": [{"name": "q"}, {"name": "p", "count": 2}], "numbers": [2, 1]}


@pytest.fixture
def cli(doc, schema_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.pb").write_bytes(doc.encode(A))
    (tmp_path / "b.json").write_text(doc.to_json(doc.encode(B)))
    (tmp_path / "b.txtpb").write_text(doc.to_text(doc.encode(B)))
    return lambda *arguments, **given: run(*arguments, "-s", schema_file, "-t", "Doc", **given)


def paths(result):
    return [change["path"] for change in json.loads(result.stdout)["changes"]]


def test_status_and_formats(cli):
    assert cli("diff", "a.pb", "b.json").exit_code == 1
    same = cli("diff", "b.json", "b.txtpb")
    assert (same.exit_code, same.stdout) == (0, "No differences\n")
    piped = cli("diff", "-", "b.txtpb", "--json", input=json.dumps(B))
    assert json.loads(piped.stdout) == {"equal": True, "changes": []}


def test_each_option_has_a_flag(cli):
    command = ["diff", "a.pb", "b.json", "--json", "--key", "items=name", "--unordered", "numbers"]
    assert json.loads(cli(*command, "--atol", "0.5").stdout)["changes"] == [
        {"op": "change", "path": 'items[name="p"].count', "old": "1", "new": "2"}
    ]
    assert not paths(cli(*command, "--rtol", "0.5", "--ignore", 'items[name="p"].count'))
    assert not paths(cli("diff", "-", "a.pb", "--json", "--partial", input='{"a": 1}'))
    nothing = ["diff", "-", os.devnull, "--json"]
    assert not paths(cli(*nothing, "--equivalent", input='{"maybe": 0}'))
    keys = ["--key", 'items=name,attrs["=,"]', "--ignore", "size", "--ignore", "numbers"]
    assert paths(cli(*command[:4], *keys)) == ['items[name="p",attrs["=,"]=0].count']


def test_the_report_is_capped_and_plain_in_a_pipe(cli):
    command, many = ["diff", os.devnull, "-"], json.dumps({"numbers": [0] * 60})
    capped = cli(*command, input=many).stdout
    assert "... and 10 more (--all lists them)" in capped
    assert "\x1b" not in capped
    assert "numbers[59]" in cli(*command, "--all", input=many).stdout


def test_streams_are_compared_record_by_record(cli, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"a": 1}\n{"a": 2, "x": 1}\n{"a": 3}\n')
    (tmp_path / "b.jsonl").write_text('{"y": "new"}\n{"a": 1}\n{"a": 2, "x": 2}\n{"a": 3}\n')
    cli("convert", "b.jsonl", "b.tfrecord")
    command = ["diff", "a.jsonl", "b.tfrecord", "--json"]
    assert paths(cli(*command)) == ["[0]", "[1].x"]
    assert not paths(cli(*command, "--ignore", "[0]", "--ignore", "x"))
    assert paths(cli(*command, "--key", "[*]=a")) == ["[a=0]", "[a=2].x"]


@pytest.mark.parametrize("output", ["out.pb", "out.json", "out.txtpb", "a.pb"])
def test_a_patch_goes_through_its_file(cli, schema_file, output):
    assert cli("diff", "a.pb", "b.json", "--key", "items=name", "--patch", "p").exit_code == 1
    assert run("patch", "a.pb", "p", "-o", output, "-s", schema_file).exit_code == 0
    assert cli("diff", output, "b.json").exit_code == 0


def test_a_conflict_writes_nothing(cli, tmp_path):
    patch = cli("diff", "a.pb", "b.json", "--patch", "-").stdout
    result = cli("patch", "b.json", "-", "-o", "out.pb", input=patch)
    assert result.exit_code == 2
    assert "b.json: items[0]: the element that this was made for has changed" in result.stderr
    assert not (tmp_path / "out.pb").exists()


def test_tensorflows_rules_apply_unless_exact(tmp_path):
    listed, packed = tmp_path / "a.pbtxt", tmp_path / "b.pbtxt"
    listed.write_text("dtype: DT_FLOAT float_val: 2")
    packed.write_text(r'dtype: DT_FLOAT tensor_content: "\000\000\000@"')
    command = ["diff", listed, packed, "-t", "TensorProto"]
    assert run(*command).exit_code == 0
    assert run(*command, "--exact").exit_code == 1
    assert run(*command, "--patch", tmp_path / "p").exit_code == 1
    assert "tensors[" in run("diff", DATA / "model_v1", DATA / "model_v2", "--exact").stdout


def test_a_folder_against_a_file_says_what_was_left_out():
    result = run("diff", DATA / "model_v1", DATA / "model_v1/saved_model.pb")
    assert result.exit_code == 0
    assert "variables and assets are compared only" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("model_v1 model_v2 --patch -", "this is a folder"),
        ("model_v1/variables/variables model_v2 --patch -", "this is a checkpoint"),
        ("examples.tfrecord.gz examples.tfrecord.gz --patch -", "a stream"),
        ("graph.pb graph.pbtxt --patch graph.pb", "would overwrite"),
        ("graph.pb model_v1", "A is a tensorflow.GraphDef, but B is a tensorflow.SavedModel"),
        ("graph.pb graph.pb --ignore node.devise", "did you mean device?"),
        ("graph.pb graph.pb --key node", "expected LIST=FIELD"),
        ("graph.pb missing.pb", "missing.pb"),
        ("graph.pb cut.pb -t GraphDef", "cut.pb: offset"),
        ("- -", "only one"),
    ],
)
def test_trouble(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(shutil.copytree(DATA, tmp_path / "data"))
    (tmp_path / "data/cut.pb").write_bytes((DATA / "graph.pb").read_bytes()[:100])
    result = run("diff", *arguments.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_documented_lines_make_git_diff_use_descodec(tmp_path):
    manual = (ROOT / "docs/diff.md").read_text(encoding="utf-8")
    (recipe,) = re.findall(r"```sh\n(echo '\*\.pb diff=descodec'.*?)```", manual, re.DOTALL)
    script = f"""
        git init -q .
        {recipe}
        cp '{DATA}/model_v1/saved_model.pb' 'my model.pb'
        git add .
        git diff --cached
        cp '{DATA}/model_v2/saved_model.pb' 'my model.pb'
        git diff
        git checkout -q .
        git -c user.name=n -c user.email=n@example.com commit -qm first
        git mv 'my model.pb' renamed.pb
        git diff --cached
        blob=$(git rev-parse :renamed.pb)
        printf '100644 %s 2\\tclash.pb\\n' $blob | git update-index --index-info
        git diff --cached -- clash.pb
    """
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"PATH": path, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    output = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=env, text=True)
    added, changed = output.split("diff my model.pb\n")[1:]
    assert output.endswith("diff my model.pb -> renamed.pb\nNo differences\nunmerged clash.pb\n")
    assert "+ meta_graphs[0]" in added
    assert '.attr["alpha"].f: 0.2 -> 0.1' in changed


def test_an_empty_path_does_not_ignore_everything():
    result = run("diff", DATA / "model_v1", DATA / "model_v2", "--ignore", "")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "empty path" in result.stderr
