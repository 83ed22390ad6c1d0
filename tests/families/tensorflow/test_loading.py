"""Validation finds what would stop TensorFlow from loading a model."""

import shutil

import pytest
from support import run

import descodec
from descodec import tf
from descodec.families.tensorflow.loading import variable_problems


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("dangling_input.pb", 'node[name="o"].input[0]: no node is named "a"'),
        ("flipped_byte", "saved_model.pb changed after it was saved"),
        ("other_variables", "its shape is [4, 4], but the graph needs [4]"),
        ("other_variables", "it is int64, but the graph needs float32"),
        ("other_variables", "the graph restores it, but the variables lack it"),
    ],
)
def test_a_broken_model_is_invalid_with_its_cause(shared, name, cause):
    result = run("validate", shared / "cases/broken" / name)
    assert result.exit_code == 1
    assert cause in result.output


def test_every_model_and_graph_of_the_corpus_is_valid(shared):
    models = [file.parent for file in (shared / "corpus").rglob("saved_model.pb*")]
    graphs = [
        file for each in ("*.meta", "*graph.pbtxt") for file in (shared / "corpus").rglob(each)
    ]
    graphs = [file for file in graphs if file.parent.name != "tensorflow-tensorboard"]
    assert len(models) >= 9
    result = run("validate", *models, *graphs)
    assert result.exit_code == 0, result.output


def serve(meta):
    return next(
        f for f in meta.graph_def.library.function if f.signature.name == "__inference_serve_46"
    )


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda m: m.graph_def.library.function.remove(serve(m)), "missing from the library"),
        (lambda m: serve(m).node_def.pop(0), "no node is named"),
        (lambda m: serve(m).ret.update(identity="gone:output:0"), 'no node is named "gone"'),
        (lambda m: m.graph_def.node.add(name="NoOp", op="NoOp"), "2 nodes have this name"),
        (lambda m: setattr(m.signature_def["embed"].inputs["features"], "name", "y:0"), '"y"'),
        (lambda m: m.object_graph_def.nodes[0].children.add(node_id=999), "leads to no object"),
    ],
)
def test_a_reference_that_leads_nowhere_is_found(model, damage, cause):
    saved = descodec.read(model / "saved_model.pb")
    damage(saved.meta_graphs[0])
    (model / "saved_model.pb").write_bytes(saved.SerializeToString())
    (model / "fingerprint.pb").unlink(missing_ok=True)
    problems = tf.validate(model)
    assert problems
    assert all(cause in problem.message for problem in problems)


def test_retrained_variables_do_not_match_the_fingerprint(shared, tmp_path):
    folder = shared / "cases/signatures"
    for name in ["saved_model.pb", "fingerprint.pb"]:
        shutil.copyfile(folder / "base" / name, tmp_path / name)
    (tmp_path / "variables").symlink_to(folder / "ok_retrained/variables")
    (problem,) = tf.validate(tmp_path)
    assert "variables/variables.index changed after it was saved" in problem.message


def test_the_variables_of_a_session_model_must_fit(pairs, model, tmp_path):
    folder = shutil.copytree(pairs / "session_model_a", tmp_path / "session")
    shutil.copytree(model / "variables", folder / "variables", dirs_exist_ok=True)
    assert 'tensors["weight"]: the graph restores it' in str(tf.validate(folder)[0])


def test_a_variable_is_checked_against_the_key_that_it_is_restored_from(pairs):
    (meta,) = descodec.read(pairs / "crossed_keys_a/saved_model.pb").meta_graphs
    stored = tf.read_checkpoint(pairs / "crossed_keys_a")
    assert list(variable_problems(meta, stored)) == []
    (one,) = [node for node in meta.graph_def.node if node.name == "one"]
    one.attr["shape"].shape.dim[0].size = 7
    (problem,) = variable_problems(meta, stored)
    assert str(problem) == 'tensors["two"]: its shape is [1], but the graph needs [7]'


def test_a_mutable_table_needs_its_checkpoint(shared, tmp_path):
    shutil.copy(shared / "cases/resaved/mutable_table_a/saved_model.pb", tmp_path)
    (problem,) = tf.validate(tmp_path)
    assert "variables.index is missing" in problem.message


def test_a_model_that_is_named_by_its_file_is_still_checked(model):
    file = model / "saved_model.pb"
    assert tf.validate(file) == []
    file.write_bytes(file.read_bytes()[:-5])
    assert tf.validate(file) == tf.validate(model) != []
