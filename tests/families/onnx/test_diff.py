import copy
import json
import random
import shutil

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnx_pairs import (
    BRANCHES,
    DIFFERENT,
    FUNCTION,
    PLAIN,
    SAME,
    WEIGHTS,
    counted,
    model,
    named,
    nudged,
    sparse,
)
from support import run

import descodec
import descodec.tf
from descodec.inputs.reading import open_input


@pytest.fixture
def saved(tmp_path):
    def save(*models):
        paths = [tmp_path / f"{number}.onnx" for number in range(len(models))]
        for path, each in zip(paths, models, strict=True):
            onnx.save(each, path)
        return paths

    return save


@pytest.fixture
def cases(shared, monkeypatch):
    monkeypatch.chdir(shared / "cases/onnx")


def edits(a, b, **options):
    found = descodec.diff_files(a, b, **options)
    return [(change.op, str(change.path)) for change in found if not change.derived]


@pytest.mark.parametrize("other", ["float_data.onnx", "renumbered.onnx", "external"])
def test_a_model_that_is_only_stored_differently_is_equal(cases, other):
    assert run("diff", "base.onnx", other).exit_code == 0
    assert run("diff", "base.onnx", other, "--exact").exit_code == 1


@pytest.mark.parametrize("base", ["base.onnx", "external"])
@pytest.mark.parametrize("other", ["nudged.onnx", "external_nudged"])
def test_a_nudged_weight_is_one_element(cases, base, other):
    (change,) = descodec.diff_files(base, other)
    assert str(change.path) == 'tensors["layer1.weight"]'
    assert [each["index"] for each in change.tensor["first"]] == [[2, 3]]
    assert run("diff", base, other, "--atol", "1e-3").exit_code == 0


def test_a_diff_of_folders_names_what_it_did_not_read(cases, tmp_path):
    shutil.copytree("external", tmp_path, dirs_exist_ok=True)
    tmp_path.chmod(0o700)
    assert descodec.diff_files("external", tmp_path).notes == []
    (tmp_path / "tokenizer.json").touch()
    (caveat,) = descodec.diff_files("external", tmp_path).caveats
    assert caveat == "not read: tokenizer.json"
    assert descodec.diff_files("external/model.onnx", tmp_path / "model.onnx").notes == []


def test_a_patch_cannot_hold_a_change_to_external_data(cases, tmp_path):
    result = run("diff", "external", "external_nudged", "--patch", tmp_path / "patch.json")
    assert result.exit_code == 2
    assert 'tensors["layer1.weight"]: this differs in data outside' in result.stderr


def test_an_output_does_not_replace_the_external_data_that_it_comes_from(cases, tmp_path):
    for name in ("model.onnx", "weights.data"):
        shutil.copyfile(f"external/{name}", tmp_path / name)
    result = run("convert", tmp_path / "model.onnx", "--to", "npz", "-o", tmp_path / "weights.data")
    assert result.exit_code == 2
    assert not descodec.diff_files("external", tmp_path)


def test_two_edits_are_two_though_later_values_are_renumbered(cases):
    lines = run("diff", "base.onnx", "two_edits.onnx").stdout.splitlines()
    assert lines[:2] == [
        '+ graph.node[op_type="Tanh",output[0]="12#2"]: Tanh("11")',
        '~ graph.node[op_type="LeakyRelu",output[0]="15"].attribute[name="alpha"].f: 0.2 -> 0.1',
    ]
    assert lines[-1].startswith("2 differences")


def test_swapped_weights_are_two_inputs(cases):
    assert edits("base.onnx", "weights_swapped.onnx") == [
        ("change", 'graph.node[op_type="MatMul",output[0]="10"].input[1]'),
        ("change", 'graph.node[op_type="MatMul",output[0]="12"].input[1]'),
    ]


@pytest.mark.parametrize("kind", SAME)
def test_models_that_compute_the_same_are_equal(saved, kind):
    a, b = saved(*SAME[kind]())
    assert a.read_bytes() != b.read_bytes()
    assert descodec.diff_files(a, b) == [] == descodec.diff_files(b, a)


@pytest.mark.parametrize("kind", DIFFERENT)
def test_an_edit_is_found_and_each_of_its_paths_can_be_ignored(saved, kind):
    paths = saved(*DIFFERENT[kind]())
    for a, b in [paths, paths[::-1]]:
        assert edits(a, b)
        changes = json.loads(run("diff", a, b, "--json").stdout)["changes"]
        assert "\\u0000" not in json.dumps(changes)
        assert descodec.diff_files(a, b, ignore=[change["path"] for change in changes]) == []


@pytest.mark.parametrize("kind", [*SAME, *DIFFERENT])
def test_onnxruntime_agrees_about_each_pair(kind):
    x = np.linspace(-1, 1, 16, dtype="f4").reshape(4, 4)
    results = []
    for each in (SAME | DIFFERENT)[kind]():
        session = onnxruntime.InferenceSession(each.SerializeToString())
        results.append([session.run(None, {"x": x, "flag": np.array(on)}) for on in (True, False)])
    assert np.array_equal(*results) == (kind in SAME)


def random_model(chance):
    values, nodes = ["x", "w", "v"], []
    for number in range(chance.randint(3, 25)):
        op, count = chance.choice([("Relu", 1), ("Tanh", 1), ("Sub", 2), ("MatMul", 2)])
        nodes.append(helper.make_node(op, chance.choices(values[-6:], k=count), [f"t{number}"]))
        values.append(f"t{number}")
    built = model(PLAIN)
    del built.graph.node[:]
    built.graph.node.extend([*nodes, helper.make_node("Identity", values[-1:], ["y"])])
    return built


def scrambled(built, chance):
    nodes = copy.deepcopy(list(built.graph.node))
    old = [node.output[0] for node in nodes if node.output[0] != "y"]
    names = dict(zip(old, chance.sample(old, len(old)), strict=True))
    for node in nodes:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
    result = copy.deepcopy(built)
    del result.graph.node[:]
    result.graph.node.extend(chance.sample(nodes, len(nodes)))
    return result


def expressions(built):
    """What each node computes, spelled out with no name but those of the graph's inputs."""
    known = {}
    for node in built.graph.node:
        known[node.output[0]] = hash((node.op_type, *(known.get(n, n) for n in node.input)))
    return known["y"], sorted(known.values())


@pytest.mark.parametrize("seed", range(40))
def test_scrambling_a_graph_changes_nothing_and_hides_no_rewiring(seed):
    chance = random.Random(seed)
    base = random_model(chance)
    assert descodec.tf.diff(base, scrambled(base, chance)) == []
    edited = copy.deepcopy(base)
    at = chance.randrange(len(base.graph.node))
    earlier = ["x", "w", "v", *(f"t{number}" for number in range(at))]
    edited.graph.node[at].input[0] = chance.choice(earlier)
    if expressions(edited) != expressions(base):
        assert descodec.tf.diff(base, scrambled(edited, chance))


def test_a_layer_inserted_among_named_nodes_shifts_no_other(saved):
    extra = {"u": WEIGHTS["w"] + 1}
    longer = model(PLAIN, "c = Mul(a,", "a2 = MatMul(a, u)\n c = Mul(a2,", **extra)
    assert edits(*saved(named(model(PLAIN), 0), named(longer, 0))) == [
        ("add", 'graph.node[name="MatMul_3"]'),
        ("add", 'tensors["u"]'),
    ]


def test_a_weight_that_its_author_renamed_is_one_change(saved):
    for old, new in [("bias", "offset"), ("fc1.bias", "fc2.bias")]:
        a, b = (model(PLAIN, "bias", f'"{n}"', **{n: WEIGHTS["bias"]}) for n in (old, new))
        (change,) = descodec.diff_files(*saved(a, b))
        assert (str(change.path), change.new) == (f'tensors["{old}"].name', new)
        assert descodec.diff_files(*saved(a, b), ignore=change.path) == []


def test_weights_that_callers_can_override_keep_their_names(saved):
    a, b = model(PLAIN), model(PLAIN, w=WEIGHTS["v"], v=WEIGHTS["w"])
    for each in (a, b):
        each.graph.input.extend(helper.make_tensor_value_info(n, 1, [4, 4]) for n in "wv")
    assert edits(*saved(a, b)) == [("change", 'tensors["w"]'), ("change", 'tensors["v"]')]


def test_an_inner_name_that_hides_an_outer_one_is_another_value(saved):
    hiding = model(BRANCHES, "float[1] k", "float[1] a", "Mul(a, k)", "Mul(a, a)")
    other = model(BRANCHES, "float[1] k", "float[1] a2", "Mul(a, k)", "Mul(a, a2)")
    assert edits(*saved(hiding, other))


def test_a_graph_for_training_pins_the_names_that_it_uses(saved):
    a = model(PLAIN)
    b = model(PLAIN, "a =", "z =", "b =", "a =", "z =", "b =", "(a,", "(b,", "c, b)", "c, a)")
    assert not descodec.diff_files(*saved(a, b))
    for each in (a, b):
        each.training_info.add().algorithm.node.append(helper.make_node("Neg", ["a"], ["loss"]))
    assert descodec.diff_files(*saved(a, b))


def test_what_a_tensor_or_a_type_declares_besides_values_still_counts(saved):
    a, b = (onnx.shape_inference.infer_shapes(model(PLAIN)) for _ in "ab")
    b.graph.initializer[0].doc_string = "frozen"
    b.graph.value_info[0].type.tensor_type.elem_type = 10
    assert sorted(str(change.path) for change in descodec.diff_files(*saved(a, b))) == [
        'graph.initializer[name="w"]',
        'graph.value_info[name="a"].type.tensor_type.elem_type',
    ]


def test_the_signature_leads_and_gates(saved):
    b = model(PLAIN, "Sub(", "Add(", **nudged("w"))
    b.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    a, b = saved(model(PLAIN), b)
    starts = [path.partition("[")[0] for _, path in edits(a, b)]
    assert list(dict.fromkeys(starts)) == ["graph.input", "graph.node", "tensors"]
    assert run("diff", a, b, "--signatures").exit_code == 0
    assert run("diff", b, a, "--signatures").exit_code == 1


def test_an_output_must_keep_its_place(saved):
    after, before = model(PLAIN), model(PLAIN)
    extra = helper.make_tensor_value_info("e", 1, [4, 4])
    after.graph.output.append(extra)
    before.graph.output.insert(0, extra)
    base, after, before = saved(model(PLAIN), after, before)
    assert edits(base, after, signatures=True) == []
    moved = ("change", 'signatures["graph"].outputs["y"].place')
    assert edits(base, before, signatures=True) == [moved]


def test_a_rule_can_name_a_tensor_by_its_place(saved):
    a, b = saved(model(PLAIN), model(PLAIN, "Sub(", "Add(", **nudged("w")))
    assert len(edits(a, b, ignore="graph.initializer")) == 1
    assert edits(a, b, only='graph.initializer[name="w"]') == [("change", 'tensors["w"]')]
    assert edits(a, b, only='tensors["v"]') == []
    assert len(edits(a, b, only="graph")) == 2
    assert edits(a, b, only="**.raw_data") == [("change", 'tensors["w"]')]
    assert edits(a, b, only="**.doc_string") == []
    assert edits(a, b, only="tensors", ignore='graph.initializer[name="w"]') == []
    assert edits(a, b, only="graph.initializer", ignore='tensors["w"]') == []


@pytest.mark.parametrize(
    "place",
    ["graph.node[2]", "graph.node[-5]", 'graph.node[op_type="Constant"]', "**.attribute"],
)
def test_a_rule_picks_a_constant_as_it_picks_any_element(saved, place):
    a, b = saved(model(PLAIN), model(PLAIN, "{2}", "{3}", **nudged("w")))
    assert edits(a, b, only=place) == [("change", 'tensors["two"]')]
    assert edits(a, b, ignore=place) == [("change", 'tensors["w"]')]
    assert edits(a, b, only='graph.node[op_type="Mul"]') == []


def test_a_rule_reaches_the_tensors_of_subgraphs_and_functions(saved):
    pair = saved(model(BRANCHES), model(BRANCHES, "{3}", "{4}"))
    assert edits(*pair, only='graph.node[op_type="If"]') == [("change", 'tensors["k"]')]
    assert edits(*pair, ignore='graph.node[op_type="If"]') == []
    pair = saved(model(FUNCTION), model(FUNCTION, "{0.5}", "{0.7}"))
    assert edits(*pair, only="functions[0]") == [("change", 'tensors["half"]')]
    assert edits(*pair, ignore='functions[name="Block"]') == []


def test_the_fields_of_a_tensor_stand_for_its_shape_and_dtype(saved):
    a, b = saved(model(PLAIN), model(PLAIN, bias=WEIGHTS["bias"].astype("f8").reshape(1, 4)))
    shape, dtype = ("change", 'tensors["bias"].shape'), ("change", 'tensors["bias"].dtype')
    for field, own, other in [("**.dims", shape, dtype), ("**.data_type", dtype, shape)]:
        assert edits(a, b, only=field) == [own]
        assert edits(a, b, ignore=field) == [other]


def test_only_reaches_a_sparse_weight(saved):
    a, b = saved(sparse(model(PLAIN)), sparse(model(PLAIN, **nudged("w"))))
    assert edits(a, b, only="graph.sparse_initializer") == [("change", 'tensors["w"]')]
    assert edits(a, b, only="graph.initializer") == []


@pytest.mark.parametrize(
    "path", ["graph.initializer[0]", "graph.initializer[data_type=1]", "graph.node.attribute[0]"]
)
@pytest.mark.parametrize("option", ["only", "ignore"])
def test_a_list_that_goes_by_name_is_picked_from_by_name(saved, option, path):
    a, b = saved(model(PLAIN), model(PLAIN, **nudged("w")))
    with pytest.raises(descodec.UsageError, match="goes by name"):
        descodec.diff_files(a, b, **{option: path})


def test_an_exact_diff_picks_external_weights_by_index(cases):
    pair = "external", "external_nudged"
    names = [each.name for each in onnx.load("base.onnx").graph.initializer]
    for index, name in enumerate(names):
        place, is_nudged = f"graph.initializer[{index}]", name == "layer1.weight"
        assert bool(edits(*pair, exact=True, only=place)) == is_nudged
        assert bool(edits(*pair, exact=True, ignore=place)) != is_nudged


def test_graphs_for_drawing_pair_nodes_as_the_diff_does(saved):
    longer = model(FUNCTION, "h = Mul(m,", "t = Tanh(m)\n h = Mul(t,")
    a, b = saved(model(FUNCTION), longer)
    with open_input(a) as old, open_input(b) as new:
        main, function = old.family.graphs(old, new, False)
    assert main.old == main.new
    (added,) = [node for node in function.new if node.id not in {n.id for n in function.old}]
    assert edits(a, b) == [("add", str(function.path / added.step))]
    assert [node.op for node in function.new if added.id in node.inputs] == ["Mul"]


def test_two_tensor_files_are_compared_by_value(tmp_path):
    raw = numpy_helper.from_array(WEIGHTS["w"], "x")
    listed = helper.make_tensor("x", 1, [4, 4], WEIGHTS["w"].reshape(-1).tolist())
    other = numpy_helper.from_array(nudged("w")["w"], "x")
    paths = [tmp_path / f"input_{number}.pb" for number in range(3)]
    for path, tensor in zip(paths, [raw, listed, other], strict=True):
        onnx.save_tensor(tensor, path)
    assert descodec.diff_files(paths[0], paths[1]) == []
    assert descodec.diff_files(paths[1], paths[2])[0].tensor["changed"] == 1


def test_a_name_that_is_not_text_is_shown_and_gives_a_clear_refusal(saved):
    a, b = saved(model(BRANCHES), model(BRANCHES))
    a.write_bytes(a.read_bytes().replace(b"second", b"secon\xb6").replace(b"flag", b"fla\xb6"))
    assert run("show", a).exit_code == 0
    assert "is not UTF-8" in run("diff", a, b).stderr
    assert run("diff", a, b, "--exact").exit_code == 1


def test_only_reaches_the_values_of_a_tensor_in_a_sequence():
    a, b = (numpy_helper.from_list([weights["w"]]) for weights in (WEIGHTS, nudged("w")))
    (change,) = descodec.tf.diff(a, b, only="tensor_values")
    assert change.tensor["changed"] == 1


def test_a_counter_in_the_name_of_a_size_is_no_difference_but_tying_two_is():
    def with_sizes(*names):
        built = model(PLAIN)
        for dim, name in zip(built.graph.input[0].type.tensor_type.shape.dim, names, strict=True):
            dim.dim_param = name
        return built

    base = with_sizes("unk__1", "unk__2")
    assert not descodec.tf.diff(base, with_sizes("unk__2", "unk__3"))
    assert descodec.tf.diff(base, with_sizes("unk__3", "unk__3"))
    assert descodec.tf.diff(base, with_sizes("batch", "unk__2"))


def test_before_ir_4_the_weights_among_the_inputs_may_be_renumbered():
    a, b = (counted(model(PLAIN), start) for start in (10, 11))
    for each in (a, b):
        each.ir_version = 3
        for tensor in each.graph.initializer:
            each.graph.input.append(helper.make_tensor_value_info(tensor.name, 1, tensor.dims))
    assert not descodec.tf.diff(a, b)


@pytest.mark.parametrize(
    ("dtype", "shape", "loads"),
    [(1, ["N"], True), (1, None, True), (1, [3], False), (1, [2, 1], False), (7, [2], False)],
)
def test_before_ir_4_an_input_that_contradicts_its_weight_is_a_difference(dtype, shape, loads):
    info = helper.make_tensor_value_info
    weight = numpy_helper.from_array(np.ones(2, np.float32), "w")
    nodes, opsets = [helper.make_node("Add", ["x", "w"], ["y"])], [helper.make_opsetid("", 8)]
    inputs = [info("x", 1, [2]), info("w", 1, [2])]
    graph = helper.make_graph(nodes, "g", inputs, [info("y", 1, [2])], [weight])
    a, b = (helper.make_model(graph, ir_version=3, opset_imports=opsets) for _ in "ab")
    b.graph.input[1].CopyFrom(info("w", dtype, shape))
    if loads:
        onnxruntime.InferenceSession(b.SerializeToString())
        assert not descodec.tf.diff(a, b)
        b.graph.input[1].doc_string = "The bias."
    else:
        with pytest.raises(Exception, match="ONNXRuntimeError"):
            onnxruntime.InferenceSession(b.SerializeToString())
    assert descodec.tf.diff(a, b)
    assert descodec.tf.diff(b, a)
    assert not descodec.tf.diff(b, copy.deepcopy(b))


def test_show_takes_the_path_that_a_diff_prints_for_a_constant(saved):
    a, b = saved(*DIFFERENT["a Constant's value"]())
    (change,) = descodec.diff_files(a, b)
    assert run("show", b, change.path, "--json").stdout.strip() == "3.0"


@pytest.mark.parametrize("name", ["layer0.weight", "other", "oth*"])
def test_only_takes_either_name_of_a_renamed_weight(cases, saved, name):
    other = onnx.load("base.onnx")
    weight = other.graph.initializer[0]
    weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight) + 1, "other"))
    other.graph.node[0].input[1] = "other"
    found = edits("base.onnx", *saved(other), only=f'tensors["{name}"]')
    assert ("change", 'tensors["layer0.weight"]') in found


def test_only_refuses_a_node_that_goes_by_another_name_in_a(cases, saved):
    a, b = onnx.load("base.onnx"), onnx.load("base.onnx")
    a.graph.node[1].name, b.graph.node[1].name = "step_1", "step_2"
    b.graph.node[1].op_type = "Abs"
    paths = saved(a, b)
    assert edits(*paths, only='graph.node[name="step_1"]')
    with pytest.raises(descodec.UsageError, match="A has this in another spelling"):
        edits(*paths, only='graph.node[name="step_2"]')
