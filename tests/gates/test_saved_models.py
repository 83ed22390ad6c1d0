"""Each verdict on a SavedModel that is edited or unsound is TensorFlow's, as it was recorded."""

import shutil

import pytest
from support import ROOT, run, said

import descodec
import descodec.batch
import descodec.tf

MODELS = ROOT / "tests/gates/models"  # TensorFlow 2.22 wrote these, and ran or refused each.


def edited(source, target, edit):
    """A copy of a SavedModel, with an edit to its meta graph."""
    skipped = shutil.ignore_patterns("fingerprint.pb")
    shutil.copytree(source, target, ignore=skipped, copy_function=shutil.copyfile)
    saved = descodec.read(target / "saved_model.pb")
    edit(saved.meta_graphs[0])
    descodec.write(target / "saved_model.pb", saved)
    return target


def function(meta, word):
    return next(each for each in meta.graph_def.library.function if word in each.signature.name)


def exchange_keys(meta):
    keys = function(meta, "traced_restore").node_def[0].attr["value"].tensor.string_val
    biases = [at for at, key in enumerate(keys) if key.startswith((b"variables/1", b"variables/3"))]
    keys[biases[0]], keys[biases[1]] = keys[biases[1]], keys[biases[0]]


def share_a_variable(meta):
    handles = {node.name: node for node in meta.graph_def.node if node.op == "VarHandleOp"}
    handles["extra/bias"].attr["shared_name"].s = handles["head/bias"].attr["shared_name"].s


@pytest.mark.parametrize("edit", [exchange_keys, share_a_variable])
def test_a_change_to_the_plumbing_is_listed_beside_a_new_layer(tmp_path, edit):
    old, new = (ROOT / "examples/data" / name for name in ("keras_v1", "keras_v2"))
    usual = said(descodec.diff_files(old, new))
    found = said(descodec.diff_files(old, edited(new, tmp_path / "b", edit)))
    assert any(each.startswith("now ") for each in set(found) - set(usual))


def first_node(meta, op):
    functions = meta.graph_def.library.function
    return next(node for each in functions for node in each.node_def if node.op == op)


def first_trace(meta):
    traces = meta.object_graph_def.concrete_functions
    return traces[min(traces)]


def signature_map(meta):
    objects = (each.user_object for each in meta.object_graph_def.nodes)
    return next(each for each in objects if each.identifier == "signature_map")


def signature_parameters(meta):
    objects = meta.object_graph_def.nodes
    bare = next(each for each in objects if each.HasField("bare_concrete_function"))
    spec = bare.bare_concrete_function.function_spec.fullargspec
    return {pair.key: pair.value for pair in spec.named_tuple_value.values}


def forget_parameters(meta):
    for key in ("args", "kwonlyargs"):
        del signature_parameters(meta)[key].list_value.values[:]


def served_input(meta):
    return meta.signature_def["serving_default"].inputs["x"]


# TensorFlow 2.21 refuses to load each of these, or to call it.
BROKEN = {
    "must be float16": lambda m: setattr(first_node(m, "MatMul").attr["T"], "type", 19),
    'needs the attr "T"': lambda m: first_node(m, "MatMul").attr.pop("T"),
    "it has 1 input, and needs 2": lambda m: first_node(m, "MatMul").input.pop(),
    "do not fit": lambda m: first_node(m, "BiasAdd").input.reverse(),
    'may be "NHWC", "NCHW"': lambda m: setattr(
        first_node(m, "BiasAdd").attr["data_format"], "s", b"x"
    ),
    "is of no kind": lambda m: first_trace(m).ClearField("output_signature"),
    "but it takes": lambda m: first_trace(m).bound_inputs.pop(),
    "no variable, constant": lambda m: first_trace(m).bound_inputs.__setitem__(0, 0),
    "declares 0 results": lambda m: first_trace(m).output_signature.dict_value.fields.clear(),
    "declares result": lambda m: setattr(
        first_trace(m).output_signature.tensor_spec_value, "dtype", 7
    ),
    "was traced with": forget_parameters,
    "just one op": lambda m: m.collection_def["saved_model_main_op"].node_list.value.pop(),
    "asset_file_def lacks": lambda m: m.object_graph_def.nodes[1].asset.SetInParent(),
    "no map of signatures": lambda m: signature_map(m).ClearField("version"),
    "which is no function": lambda m: m.object_graph_def.nodes[1].saveable_objects["t"],
    "but its tensor is [": lambda m: served_input(m).tensor_shape.dim.pop(),
    "save_tensor_name": lambda m: m.saver_def.ClearField("save_tensor_name"),
    "for a loader to run": lambda m: m.signature_def["__saved_model_init_op"].outputs.clear(),
    "another number of keys": lambda m: first_node(m, "RestoreV2").attr["dtypes"].list.type.pop(),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_node_is_held_against_its_op_in_a_function_too(tmp_path, cause):
    broken = edited(ROOT / "examples/data/keras_v1", tmp_path / "a", BROKEN[cause])
    assert cause in "\n".join(map(str, descodec.tf.validate(broken)))


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("no_placeholder", "ok (SavedModel"),
        ("unfed_placeholder", 'it needs the placeholder "keep_prob"'),
        ("unrestored_variable", 'the variable "b", which is neither restored nor initialized'),
    ],
)
def test_a_signature_must_be_able_to_run(name, verdict):
    assert verdict in run("validate", MODELS / name).stdout


def test_an_init_op_is_fed_nothing(tmp_path):
    def run_the_model(meta):
        (output,) = meta.signature_def["serving_default"].outputs.values()
        meta.collection_def["saved_model_main_op"].node_list.value[:] = [output.name]

    verdict = run("validate", edited(MODELS / "no_placeholder", tmp_path / "a", run_the_model))
    assert "its init op needs the placeholder" in verdict.stdout


def test_the_metadata_of_another_keras_model_is_a_problem(shared, tmp_path):
    folder = shutil.copytree(shared / "gates/tensorflow/pairs/loss_moved_a", tmp_path / "model")
    folder.chmod(0o755)
    (folder / "keras_metadata.pb").chmod(0o644)
    assert run("validate", folder).exit_code == 0
    metadata = descodec.read(folder / "keras_metadata.pb")
    for layer in metadata.nodes:
        layer.metadata = layer.metadata.replace('"units": ', '"units": 1')
    descodec.write(folder / "keras_metadata.pb", metadata)
    assert "left from an earlier model" in run("validate", folder).stdout


def test_a_placeholder_that_no_caller_feeds_breaks_them_all():
    a, b = MODELS / "no_placeholder", MODELS / "unfed_placeholder"
    assert "keep_prob" in str(descodec.diff_files(a, b, signatures=True)[0].path)
    assert not descodec.diff_files(b, b, signatures=True)


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        (b"a\r\nb\r\nc", "ok (SavedModel"),
        (b"a\nb\nc\n\nc\n", "ok (SavedModel"),  # Its table takes only three lines.
        (b"a\nb\n", "it has 2 lines, and its table needs 3"),
        (b"a\n\nc\n", "line 2 is empty"),
        (b"a\nb\na\n", 'line 3 has the key "a" again'),
    ],
)
def test_a_vocabulary_must_fill_its_table(tmp_path, words, verdict):
    folder = shutil.copytree(MODELS / "vocabulary", tmp_path / "model")
    (folder / "assets/vocab.txt").write_bytes(words)
    assert verdict in run("validate", folder).stdout


def test_a_table_of_integers_takes_no_header():
    assert 'line 1 has "item_id", which is no integer' in run("validate", MODELS / "header").stdout


def test_a_table_must_be_initialized(tmp_path):
    def forget_main_op(meta):
        meta.ClearField("collection_def")
        meta.signature_def.pop("__saved_model_init_op", None)

    assert run("validate", MODELS / "table").exit_code == 0
    broken = edited(MODELS / "table", tmp_path / "a", forget_main_op)
    assert "which nothing fills" in run("validate", broken).stdout


@pytest.mark.parametrize(
    ("device", "ending"),
    [("/device:CPU:0", "no_placeholder"), ("/job:ps/task:1", "needs the devices: /job:ps/task:1")],
)
def test_the_verdict_names_a_device_that_a_lone_process_lacks(tmp_path, device, ending):
    def place(meta):
        meta.graph_def.node[0].device = device

    verdict = run("validate", edited(MODELS / "no_placeholder", tmp_path / "no_placeholder", place))
    assert ending in verdict.stdout
    assert ("devices" in verdict.stdout) == ("job" in device)


def test_the_verdict_says_that_xla_was_not_tried(tmp_path):
    def compile_all(meta):
        meta.graph_def.library.function[0].attr["_XlaMustCompile"].b = True

    compiled = edited(ROOT / "examples/data/keras_v1", tmp_path / "a", compile_all)
    assert "whether XLA can compile it" in run("validate", compiled).stdout


def test_two_new_variables_must_each_be_restored_from_its_own_key(tmp_path):
    def exchange_new_keys(meta):
        keys = function(meta, "traced_restore").node_def[0].attr["value"].tensor.string_val
        first, second = (at for at, key in enumerate(keys) if key.startswith((b"b/", b"c/")))
        keys[first], keys[second] = keys[second], keys[first]

    old, new = MODELS / "one_variable", MODELS / "three_variables"
    usual = said(descodec.diff_files(old, new))
    found = said(descodec.diff_files(old, edited(new, tmp_path / "b", exchange_new_keys)))
    assert not any("now restores" in each for each in usual)
    assert sum("now restores" in each for each in found) == 2


def test_a_seed_that_a_function_reads_counts(shared, tmp_path, diff):
    assert "only save and restore read it" in str(diff("tensorflow/pairs/exported_twice"))

    def capture_seed(meta):
        objects = meta.object_graph_def
        (seed,) = [at for at, each in enumerate(objects.nodes) if "seed" in each.variable.name]
        for trace in objects.concrete_functions.values():
            trace.bound_inputs[0] = seed

    pairs = shared / "gates/tensorflow/pairs"
    a, b = (
        edited(pairs / f"exported_twice_{side}", tmp_path / side, capture_seed) for side in "ab"
    )
    assert [str(change.path) for change in descodec.diff_files(a, b)] == [
        'tensors["seed_generator/seed_generator_state"]'
    ]
