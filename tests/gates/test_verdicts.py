"""A gate fails where its runtime does, and its verdict names whatever it could not judge."""

import shutil

import numpy as np
import onnx
import onnxruntime
import pytest
from support import ROOT, edits, run

import descodec
import descodec.tf
from descodec.families.family import GRAPHS_DIFFER
from descodec.families.tensorflow.vocabularies import vocabulary_fault

MODELS = ROOT / "tests/gates/models"  # TensorFlow 2.22 wrote these, and ran or refused each.


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("unadapted", 'it reads the table "hash_table", which nothing fills'),
        ("wrapped_table", "this table is read, and nothing fills it"),
        ("key_twice", 'the table "hash_table" has the key "a" again'),
    ],
)
def test_a_table_must_be_filled(name, cause):
    result = run("validate", MODELS / name)
    assert (result.exit_code, cause in result.stdout) == (1, True)


def test_the_verdict_names_a_vocabulary_that_is_no_asset(tmp_path):
    folder = shutil.copytree(MODELS / "table", tmp_path / "a")
    saved = descodec.read(folder / "saved_model.pb")
    nodes = saved.meta_graphs[0].graph_def.node
    path = nodes.add(name="path", op="Const")
    path.attr["dtype"].type = path.attr["value"].tensor.dtype = 7
    path.attr["value"].tensor.string_val.append(b"/data/words.txt")
    nodes.add(name="words", op="ReadFile", input=["path"])
    descodec.write(folder / "saved_model.pb", saved)
    assert "needs files outside its folder: /data/words.txt" in run("validate", folder).stdout


def test_the_verdict_names_what_lies_beside_a_checkpoint(tmp_path):
    for file in (MODELS / "one_variable/variables").iterdir():
        shutil.copy(file, tmp_path)
    assert run("diff", tmp_path, tmp_path).stdout == "No differences\n"
    (tmp_path / "variables.meta").touch()
    for named in (tmp_path, tmp_path / "variables"):
        assert run("diff", named, named).stdout == "No differences (not read: variables.meta)\n"
        assert run("validate", named).stdout.endswith("ok (checkpoint; not read: variables.meta)\n")


def test_inputs_in_another_order_break_a_caller_in_python():
    a, b = MODELS / "user_item", MODELS / "item_user"
    assert "user, item -> item, user" in str(descodec.diff_files(a, b, signatures=True))
    assert not descodec.diff_files(a, a, signatures=True)


def test_the_verdict_says_when_more_than_the_weights_changed(shared):
    a, b = MODELS / "pooled", MODELS / "unpooled"
    assert descodec.diff_files(a, b, signatures=True).caveats == [GRAPHS_DIFFER]
    assert not descodec.diff_files(a, a, signatures=True).caveats
    base, nudged = shared / "cases/onnx/base.onnx", shared / "cases/onnx/nudged.onnx"
    assert not descodec.diff_files(base, nudged, signatures=True).caveats


def test_a_python_function_must_take_and_give_what_it_did():
    found = descodec.diff_files(MODELS / "user_item", MODELS / "by_key", signatures=True)
    assert 'signatures["serve()"].inputs["[0][0][0]"]: the input is no longer taken' in str(found)


@pytest.mark.parametrize(
    ("name", "edit", "broken"),
    [
        ("predict_logits", '.fields["probs"]', "the output is gone"),
        ("predict_one", "canonicalized_input_signature", "no longer takes all that it did"),
        ("predict_z", "fullargspec", "its parameters have other names: (x) -> (z)"),
        ("infer", 'objects["head/predict"]', "the function is gone"),
    ],
)
def test_what_python_calls_is_an_edit_beside_a_new_output(name, edit, broken):
    a, b = MODELS / "predict", MODELS / name
    assert any(edit in str(change.path) for change in edits(descodec.diff_files(a, b)))
    assert broken in str(descodec.diff_files(a, b, signatures=True))


def test_a_parameter_that_lost_its_default_breaks_a_caller():
    found = descodec.diff_files(MODELS / "columns", MODELS / "columns_required", signatures=True)
    assert "its parameter training is now required" in str(found)


@pytest.mark.parametrize(
    ("a", "b", "broken"),
    [
        ("ragged_rank_1", "ragged_rank_2", "ragged_rank=2"),
        ("takes_list", "takes_tuple", "list -> tuple"),
        ("takes_list", "traced_list", "lost its input_signature"),
        ("gives_a_b", "gives_b_a", "the output is gone"),
    ],
)
def test_the_python_form_of_an_argument_or_a_result_is_part_of_a_call(a, b, broken):
    assert broken in str(descodec.diff_files(MODELS / a, MODELS / b, signatures=True))
    assert not descodec.diff_files(MODELS / a, MODELS / a, signatures=True)


def test_a_function_in_a_list_or_under_a_second_name_is_public():
    found = str(descodec.diff_files(MODELS / "towers", MODELS / "one_tower", signatures=True))
    assert 'signatures["towers[1].encode()"]: the function is gone' in found
    assert "towers[0]" not in found
    found = str(descodec.diff_files(MODELS / "towers", MODELS / "no_alias", signatures=True))
    assert 'signatures["query.encode()"]: the function is gone' in found


def test_a_new_default_may_change_what_an_old_call_gives():
    found = str(descodec.diff_files(MODELS / "top_2", MODELS / "top_3", signatures=True))
    assert "with the new default of k" in found
    assert "[2] -> [3]" in found


def test_one_edit_in_the_methods_of_two_objects_is_two_edits():
    assert len(edits(descodec.diff_files(MODELS / "two_classes", MODELS / "both_doubled"))) == 2


def test_an_optimizers_slots_need_a_class_that_can_take_them(shared):
    assert "only as a plain object" in run("validate", MODELS / "adam_v1").stdout
    taxi = run("validate", shared / "corpus/public/tensorflow-tfx/keras_taxi")
    assert (taxi.exit_code, "needs Keras 2" in taxi.stdout) == (0, True)


def test_the_verdict_names_integer_variables_that_changed():
    found = descodec.diff_files(MODELS / "columns", MODELS / "columns_shifted", signatures=True)
    assert "in integers" in found.caveats[0]


def test_a_layer_that_was_frozen_is_listed_beside_a_new_one():
    found = descodec.diff_files(MODELS / "trainable", MODELS / "frozen")
    assert "trainable_variables" in str(found)


def test_a_layer_may_be_called_as_a_setting_is():
    assert not descodec.diff_files(MODELS / "activation", MODELS / "activation_1")
    assert not descodec.diff_files(MODELS / "activation_1", MODELS / "activation")


def test_shards_that_tensorflow_cannot_read_together_are_named(tmp_path):
    records = list(descodec.read_records(ROOT / "examples/data/examples.tfrecord.gz"))[:3]
    descodec.write_records(tmp_path / "part-00000.tfrecord", records)
    descodec.write_records(tmp_path / "part-00001.tfrecord.gz", records)
    assert "not all compressed alike" in run("validate", tmp_path).stdout


IMPUTER = "y = ai.onnx.ml.Imputer<imputed_value_floats=[1.0]>(x)"
BRANCH = "b () => (int16[2] z) { z = Relu(x) }"


@pytest.mark.parametrize(
    ("opset", "ports", "node", "need"),
    [
        (17, "(double[1,1,4] x, double[1,1,1] w) => (double[1,1,4] y)", "y = Conv(x, w)", "Conv"),
        (17, "(float16[1,1,4] x, float16[1,1,1] w) => (float16[1,1,4] y)", "y = Conv(x, w)", None),
        (17, "(double[1,2] x) => (double[1,2] y)", IMPUTER, "Imputer for float64"),
        (17, "(float[1,2] x) => (float[1,2] y)", IMPUTER, None),
        (17, "(double[2] x) => (double[2] y)", "y = Relu(x)", None),
        (
            18,
            "(float[1,4,4,3] x) => (float[1,2,2,3] y) <float[4] s = {1, 0.5, 0.5, 1}>",
            'y = Resize<mode="cubic">(x, , s)',
            "Resize with cubic",
        ),
        (6, "(float[2] x) => (float[2] y)", "y = Add(x, x)", "opset 6"),
        (17, "(float[1,2,2,2] x) => (float[1,2,2,2] y)", "y = LRN<size=2>(x)", "LRN with an even"),
        (
            17,
            "(bool c, int16[2] x) => (int16[2] y)",
            f"y = If<then_branch={BRANCH}, else_branch={BRANCH}>(c)",
            "Relu for int16",
        ),
    ],
)
def test_what_onnxruntime_lacks_is_named(tmp_path, opset, ports, node, need):
    header = f'<ir_version: 8, opset_import: ["": {opset}, "ai.onnx.ml": 1]>'
    onnx.save(onnx.parser.parse_model(f"{header} g {ports} {{ {node} }}"), tmp_path / "a.onnx")
    verdict = run("validate", tmp_path / "a.onnx").stdout
    if need is None:
        onnxruntime.InferenceSession(tmp_path / "a.onnx")
        assert verdict.endswith("ok (onnx.ModelProto)\n")
    else:
        with pytest.raises(Exception, match="ONNXRuntimeError"):
            onnxruntime.InferenceSession(tmp_path / "a.onnx")
        assert f"whether your runtime has {need}" in verdict


def test_what_onnxruntime_lacks_is_named_inside_a_function(tmp_path):
    model = """<ir_version: 8, opset_import: ["": 17, "local": 1]>
        g (int16[2] x) => (int16[2] y) { y = local.act(x) }
        <domain: "local", opset_import: ["": 17]> act (x) => (y) { y = Relu(x) }"""
    onnx.save(onnx.parser.parse_model(model), tmp_path / "a.onnx")
    with pytest.raises(Exception, match="ONNXRuntimeError"):
        onnxruntime.InferenceSession(tmp_path / "a.onnx")
    assert "your runtime has Relu for int16" in run("validate", tmp_path / "a.onnx").stdout


def saved(path, nodes):
    constants = "<int64[3] one = {1, 2, -1}, int64[3] any = {0, 2, -1}>"
    graph = f"g (float[n, 2, w] x) => (float[n, 2, w] y) {constants} {{ {nodes} }}"
    header = '<ir_version: 8, opset_import: ["": 17, "acme": 1]>'
    onnx.save(onnx.parser.parse_model(header + graph), path)
    return path


@pytest.mark.parametrize(
    "nodes",
    [
        "y = Tanh(x)",
        "y = Reshape(x, any)",
        "y = Reshape(x, one)",
        "y = MaxPool<kernel_shape = [1], strides = [2]>(x)",
    ],
)
def test_an_output_is_held_to_its_real_shape_and_not_to_the_declared_one(tmp_path, nodes):
    a, b = saved(tmp_path / "a.onnx", "y = Relu(x)"), saved(tmp_path / "b.onnx", nodes)
    given = np.ones((5, 2, 8), np.float32)
    (result,) = onnxruntime.InferenceSession(b).run(None, {"x": given})
    found = descodec.diff_files(a, b, signatures=True)
    assert bool(found) == (result.shape != given.shape)


def test_a_shape_that_cannot_be_worked_out_is_named(tmp_path):
    a, b = saved(tmp_path / "a.onnx", "y = Relu(x)"), saved(tmp_path / "b.onnx", "y = acme.Op(x)")
    assert descodec.diff_files(a, b, signatures=True).caveats == [GRAPHS_DIFFER]


@pytest.mark.parametrize("op", ["Abs", "Neg", "Relu", "Identity", "Transpose", "ReduceSum"])
@pytest.mark.parametrize("dtype", ["int64", "int32", "int16", "double"])
def test_a_plain_ok_is_for_a_kernel_that_onnxruntime_has(tmp_path, op, dtype):
    graph = f"g ({dtype}[1] x) => ({dtype}[1] y) {{ y = {op}(x) }}"
    path = tmp_path / "a.onnx"
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {graph}'), path)
    verdict = run("validate", path).stdout
    if verdict.endswith("ok (onnx.ModelProto)\n"):
        onnxruntime.InferenceSession(path)
    else:
        assert (op, dtype) != ("Abs", "int64")
        assert f"{op} for " in verdict or "unsupported type" in verdict


def test_another_scale_is_another_graph(tmp_path):
    for scale in (2, 4):
        graph = f"""g (float[n, w] x) => (float[n, v] y) <float[2] s = {{1, {scale}}}>
            {{ y = Resize(x, , s) }}"""
        model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {graph}')
        onnx.save(model, tmp_path / f"{scale}.onnx")
    assert descodec.diff_files(tmp_path / "2.onnx", tmp_path / "4.onnx", signatures=True)


def test_the_verdict_says_when_a_vocabulary_changed(tmp_path):
    other = shutil.copytree(MODELS / "vocabulary", tmp_path / "b")
    assert not descodec.diff_files(MODELS / "vocabulary", other, signatures=True).caveats
    (other / "assets/vocab.txt").write_text("x\ny\nz\n")
    (caveat,) = descodec.diff_files(MODELS / "vocabulary", other, signatures=True).caveats
    assert caveat.startswith("the assets differ")


def test_side_effects_in_another_order_are_listed_beside_a_new_variable():
    found = descodec.diff_files(MODELS / "score_first", MODELS / "update_first")
    assert any(str(change.new).startswith("^") for change in found if not change.derived)


@pytest.mark.parametrize(
    ("line", "dtype", "needed"),
    [
        (b"a\tidf", 1, "number"),
        (b"a\t1e-3", 1, None),
        (b"a\t3000000000", 3, "int32"),
        (b"a\t-7", 3, None),
    ],
)
def test_a_vocabulary_s_column_must_fit_its_dtype(line, dtype, needed):
    attr = descodec.tf.schema()["tensorflow.AttrValue"].build
    attrs = {"key_index": attr(i=0), "value_index": attr(i=1), "value_dtype": attr(type=dtype)}
    fault = vocabulary_fault([line], attrs)
    assert (fault and fault.rpartition("which is no ")[2]) == needed


@pytest.mark.parametrize(
    ("node", "values"),
    [
        ("Reshape(x, p)", [2, 2]),
        ("Unsqueeze(x, p)", [0]),
        ("Tile(x, p)", [1, 1]),
        ("ReduceSum(x, p)", [0]),
        ("Slice(x, p, p)", [0]),
        ("Pad(x, p)", [0, 0, 0, 0]),
        ("Expand(x, p)", [2, 2]),
        ("Gather(x, p)", [0]),
    ],
)
def test_what_a_runtime_reads_as_it_loads_cannot_be_external(tmp_path, node, values):
    graph = f"g (float[2, 2] x) => (int64[n] y) {{ t = {node} y = Shape(t) }}"
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {graph}')
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.int64(values), "p"))
    whole, split = tmp_path / "whole.onnx", tmp_path / "split.onnx"
    onnx.save(model, whole)
    onnx.save(model, split, save_as_external_data=True, size_threshold=0)
    try:
        loads = bool(onnxruntime.InferenceSession(split))
    except Exception:
        loads = False
    assert (run("validate", split).exit_code == 0) == loads
    assert (not descodec.diff_files(whole, split)) == loads
