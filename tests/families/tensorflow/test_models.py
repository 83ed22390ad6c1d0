"""Tensors and objects by name, the order of a report, and what lies in a model's folder."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support import edits, run, summary

import descodec
from descodec import tf
from descodec.families.tensorflow.object_graphs import author_names
from descodec.inputs.reading import open_input

DATA = Path(__file__).with_name("data")
SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"


@pytest.fixture
def keras(shared):
    return shared / "cases/keras"


def test_an_inserted_layer_adds_two_tensors(keras):
    diff = tf.diff(keras / "base", keras / "layer_inserted")
    assert [each for each in summary(diff) if each[1].startswith("tensors")] == [
        ("add", 'tensors["extra/bias"]'),
        ("add", 'tensors["extra/kernel"]'),
    ]
    whole = [
        each for each in summary(diff) if each[1].startswith("objects") and each[1][-2:] == '"]'
    ]
    assert ("add", 'objects["extra/kernel"]') in whole
    assert not any("head/" in path for _, path in whole)


def test_three_edits_fit_on_a_screen(keras):
    report = run("diff", keras / "base", keras / "three_edits").stdout
    assert report == (DATA / "three_edits.txt").read_text()
    assert len(report.splitlines()) <= 25
    assert max(map(len, report.splitlines())) <= 100


def test_json_gives_a_tensors_name_and_both_its_keys(keras):
    result = run("diff", keras / "base", keras / "three_edits", "--json")
    (change,) = [
        c for c in json.loads(result.stdout)["changes"] if c["path"] == 'tensors["head/kernel"]'
    ]
    assert (change["key"], change["new_key"]) == (f"variables/3{SUFFIX}", f"variables/5{SUFFIX}")
    assert change["tensor"]["first"][0]["index"] == [2, 1]


def test_a_key_works_wherever_a_name_does(keras):
    by_key, by_name = tf.read_checkpoint(keras / "base"), descodec.read_tensors(keras / "base")
    assert f"variables/3{SUFFIX}" in list(by_key)
    assert "head/kernel" in list(by_name)
    for name in ["head/kernel", "variables/3", f"variables/3{SUFFIX}"]:
        assert (by_key[name] == by_name[name]).all()
    for name in ["head/kernel", "head/*", "optimizer/_trainable_variables/2"]:
        assert not tf.diff(keras / "healthy", keras / "one_nan", ignore=f'tensors["{name}"]')
    assert summary(tf.diff(keras / "healthy", keras / "one_nan")) == [
        ("change", 'tensors["head/kernel"]')
    ]


def test_a_name_that_is_not_clear_gives_way_to_the_key():
    full_names = {
        "v/0": "twin",
        "v/1": "twin",
        "v/2": "Variable",
        "v/3": "w",
        "v/4": "own",
        "w": "x",
    }
    names = author_names(full_names, taken=full_names)
    assert [names.get(path, path) for path in full_names] == [
        "v/0",
        "v/1",
        "v/2",
        "v/3",
        "own",
        "w",
    ]


def test_a_model_names_the_variables_that_its_checkpoint_does_not(shared, tmp_path):
    taxi = shared / "corpus/public/tensorflow-tfx/keras_taxi"
    assert "layer_with_weights-0/kernel" in list(descodec.read_tensors(taxi / "variables"))
    assert "dense/kernel" in list(descodec.read_tensors(taxi))
    assert not tf.diff(taxi, taxi / "variables")
    (tmp_path / "variables").symlink_to(taxi / "variables")
    data = (taxi / "saved_model.pb").read_bytes()
    (tmp_path / "saved_model.pb").write_bytes(data.replace(b"dense_1", b"dense_7"))
    assert not tf.diff(taxi, tmp_path, ignore="assets")
    (tmp_path / "saved_model.pb").write_bytes(data.replace(b"dense_1", b"summary"))
    assert ("change", 'tensors["dense_1/kernel"].name') in summary(tf.diff(taxi, tmp_path))


def test_rules_reach_objects_by_name_and_where_they_are_stored(keras):
    def starts(**options):
        diff = tf.diff(keras / "base", keras / "layer_inserted", **options)
        return {path.partition("[")[0] for _, path in summary(diff)}

    stored = ["meta_graphs[0].object_graph_def", 'tensors["_CHECKPOINTABLE_OBJECT_GRAPH"]']
    assert starts() == {"meta_graphs", "tensors", "objects", "checkpoint_objects"}
    assert starts(ignore=stored) == {"meta_graphs", "tensors"}
    assert starts(ignore=["objects", "checkpoint_objects[*]"]) == {"meta_graphs", "tensors"}
    assert starts(only='objects["extra/*"]') == {"objects"}
    assert starts(only="tensors") == {"tensors", "checkpoint_objects"}


def test_signatures_come_first_and_weights_last(shared):
    folder = shared / "cases/signatures"
    paths = [str(c.path) for c in edits(tf.diff(folder / "ok_retrained", folder / "breaks_dtype"))]
    assert ".signature_def[" in paths[0]
    assert ".node_def[" in paths[1]
    assert paths[-1].startswith("tensors")


def test_an_edit_in_several_copies_of_a_function_is_told_once(pairs):
    diff = tf.diff(pairs / "loop_gradient_a", pairs / "loop_gradient_edited")
    assert [change.derived for change in diff] == [False, True, True, True]


def test_what_follows_from_no_edit_is_not_derived(keras):
    a, b = (descodec.read(keras / name / "saved_model.pb") for name in ("base", "layer_inserted"))
    meta = b.meta_graphs[0]
    frozen = next(each.variable for each in meta.object_graph_def.nodes if each.variable.trainable)
    frozen.trainable = False
    assert ("change", 'objects["fc1/kernel"].variable.trainable') in summary(edits(tf.diff(a, b)))
    b.CopyFrom(a)
    b.meta_graphs[0].saver_def.sharded = True
    assert summary(edits(tf.diff(a, b))) == [("change", "meta_graphs[0].saver_def.sharded")]


@pytest.mark.parametrize("exact", [False, True])
def test_graphs_are_drawn_as_the_diff_pairs_them(keras, exact):
    with open_input(keras / "base") as a, open_input(keras / "three_edits") as b:
        graphs = a.family.graphs(a, b, exact)
    (call,) = [each for each in graphs if each.title == "__inference___call___99"]
    added = {node.id for node in call.new} - {node.id for node in call.old}
    assert ("net/extra/MatMul" in added) != exact
    for nodes in (call.old, call.new):
        assert {id for node in nodes for id in node.inputs} <= {node.id for node in nodes}
    if not exact:
        paths = {change.path for change in tf.diff(keras / "base", keras / "three_edits")}
        assert all(call.path / n.step in paths for n in call.new if n.step and n.id in added)


@pytest.mark.parametrize("side", ["inputs", "outputs"])
def test_a_change_to_a_composite_or_sparse_tensor_breaks_a_signature(tmp_path, side):
    def ragged(splits, width):
        shape = {"tensor_shape_value": {"dim": [{"size": -1}, {"size": width}]}}
        spec = {
            "type_spec_class_name": "RaggedTensorSpec",
            "type_state": {"tuple_value": {"values": [shape]}},
        }
        return {
            "composite_tensor": {"type_spec": spec, "components": [{"dtype": 1}, {"dtype": splits}]}
        }

    def breaks(old, new):
        for name, info in [("a.meta", old), ("b.meta", new)]:
            meta = tf.schema()["MetaGraphDef"].build(signature_def={"s": {side: {"x": info}}})
            (tmp_path / name).write_bytes(meta.SerializeToString())
        return run("diff", "--signatures", tmp_path / "a.meta", tmp_path / "b.meta").exit_code

    assert breaks(ragged(9, -1), ragged(9, -1)) == 0
    assert breaks(ragged(9, -1), ragged(3, -1)) == 1
    assert breaks(ragged(9, -1), ragged(9, 4)) == 1
    assert breaks({"dtype": 1, "name": "x:0"}, {"dtype": 1, "coo_sparse": {}}) == 1


def test_assets_are_compared(model, tmp_path):
    other = shutil.copytree(model, tmp_path / "other")
    for folder, word, end in [(model, b"cat", b"0"), (other, b"dog", b"1")]:
        (folder / "assets").mkdir()
        (folder / "assets/vocab.txt").write_bytes(word)
        (folder / "assets/large").write_bytes(bytes(100_000) + end)
    (other / "assets.extra").mkdir()
    (other / "assets.extra/warmup").touch()
    diff = tf.diff(model, other)
    assert summary(diff) == [
        ("change", 'assets["large"]'),
        ("change", 'assets["vocab.txt"]'),
        ("add", 'assets_extra["warmup"]'),
    ]
    assert (diff[1].old, diff[1].new) == (b"cat", b"dog")


@pytest.fixture
def other(model, tmp_path):
    return shutil.copytree(model, tmp_path / "other")


def test_links_are_followed(model, other, tmp_path):
    for folder, word in [(model, "cat"), (other, "dog")]:
        (tmp_path / word).mkdir()
        (tmp_path / word / "words").write_text(word)
        (folder / "assets.extra").mkdir()
        (folder / "assets.extra/v").symlink_to(tmp_path / word)
    assert summary(tf.diff(model, other)) == [("change", 'assets_extra["v/words"]')]


def test_a_cycle_of_links_is_compared_by_where_it_leads(model, other):
    for folder in (model, other):
        (folder / "assets").mkdir(exist_ok=True)
        (folder / "assets/up").symlink_to("..")
    assert not tf.diff(model, other)
    (other / "assets/up").unlink()
    (other / "assets/up").symlink_to(".")
    assert summary(tf.diff(model, other)) == [("change", 'assets["up"]')]


@pytest.mark.parametrize("target", ["nowhere", "lost"])
def test_a_link_that_leads_nowhere_is_an_error(model, other, target):
    for folder in (model, other):
        (folder / "lost").symlink_to(target)
    with pytest.raises(descodec.Error, match="leads nowhere"):
        tf.diff(model, other)
    (problem,) = tf.validate(model)
    assert str(problem).startswith('files["lost"]: this link leads nowhere')
    assert "leads nowhere" in run("show", model, 'files["lost"]').stderr


def test_a_diff_of_folders_notes_the_checkpoints_that_it_did_not_read(pairs, tmp_path):
    original = pairs / "keras_checkpoint_a"
    folder = shutil.copytree(original, tmp_path / "run")
    assert not tf.diff(original, folder).notes
    shutil.copy(folder / "ckpt-1.index", folder / "ckpt-0.index")
    found = tf.diff(original, folder)
    assert found.notes[0].endswith("ckpt-1, the latest.")
    assert "not read: ckpt-" in found.caveats[0]
    assert not tf.diff(original, folder / "ckpt-1").notes


def test_links_that_multiply_are_refused(model, other):
    for depth in range(40):
        (model / f"d{depth}").mkdir()
        for name in "ab" if depth else "":
            (model / f"d{depth}" / name).symlink_to(f"../d{depth - 1}")
    with pytest.raises(descodec.LimitError, match="100 ways"):
        tf.diff(model, other)


@pytest.mark.parametrize("name", ["notes.txt", "saved_model.pbtxt", "variables/extra"])
def test_any_other_file_is_compared(model, other, name):
    (other / name).write_text("")
    assert summary(tf.diff(model, other)) == [("add", f'files["{name}"]')]
    assert not tf.diff(model, other, ignore=f'files["{name}"]')


@pytest.mark.parametrize("is_absolute", [True, False])
def test_a_state_file_may_not_lead_out_of_its_folder(model, tmp_path, is_absolute):
    (folder := tmp_path / "run").mkdir()
    prefix = model / "variables/variables" if is_absolute else "../model/variables/variables"
    (folder / "checkpoint").write_text(f"model_checkpoint_path: {json.dumps(str(prefix))}")
    for command in [["validate", folder], ["diff", folder, model / "variables"]]:
        result = run(*command)
        assert result.exit_code != 0
        assert "outside its folder" in result.output


@pytest.mark.parametrize("name", ["keras_inserted", "keras2_loss", "keras_checkpoint"])
def test_show_takes_each_kind_of_path_that_a_diff_prints(pairs, name):
    a, b = pairs / f"{name}_edited", pairs / f"{name}_a"
    paths = [str(change.path) for change in tf.diff(a, b) if change.op != "add"]
    for path in {re.sub(r"\[.*?\]", "", path): path for path in paths}.values():
        assert run("show", a, path).exit_code == 0, path


def test_show_finds_an_object_by_its_name_or_its_path(keras):
    model = keras / "base"
    for name in ("head/bias", "variables/4"):
        assert "head/bias" in run("show", model, f'objects["{name}"].variable.name').stdout
    path = 'checkpoint_objects["head/bias"].attributes[0].checkpoint_key'
    assert run("show", model / "variables", path, "--raw").stdout.startswith("variables/4/")


def test_statistics_name_a_constants_function_and_leave_out_the_savers(pairs):
    text = run("show", pairs / "two_functions_a", "--stats").stdout
    assert text.startswith("2 tensors")
    assert "mul/y@__inference_encode" in text
