"""Each verdict on a model is that of its runtime: onnxruntime, or TensorFlow as it was recorded."""

import sys

import onnx
import pytest
from onnx_pairs import BRANCHES, FUNCTION, PLAIN, model
from support import SHARED, edits, run, said

import descodec
import descodec.batch
import descodec.tf

INVALID = sorted((SHARED / "gates").glob("*/invalid/*"))


@pytest.mark.parametrize("path", INVALID, ids=lambda path: path.name)
def test_a_model_that_would_not_load_is_invalid_at_a_path(path):
    (outcome,) = descodec.batch.validate(path)
    assert outcome.status == 1
    assert all(problem.path for problem in outcome.problems)


def test_the_sound_models_are_ok(shared):
    pairs = [*shared.glob("gates/*/pairs/*"), *shared.glob("gates/onnx/valid/*")]
    result = run("validate", *(each for each in pairs if each.stem != "stale_value_info_b"))
    assert result.exit_code == 0, result.output


def test_a_deprecated_op_is_called_that(shared):
    result = run("validate", shared / "gates/onnx/deprecated_op.onnx")
    assert '"GroupNormalization" is deprecated in opset 18' in result.stdout


def test_the_verdict_names_the_ops_that_it_could_not_check(shared, tmp_path):
    result = run("validate", shared / "gates/tensorflow/custom_op.pb")
    assert result.stdout.endswith("; ops not checked: SentencepieceOp)\n")
    custom = model(PLAIN, "Sub(", "acme.Sub(")
    custom.opset_import.add(domain="acme", version=1)
    onnx.save(custom, tmp_path / "a.onnx")
    assert "ops not checked: acme.Sub)" in run("validate", tmp_path / "a.onnx").stdout


def test_without_onnx_only_the_structure_can_be_checked(data, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "descodec.families.onnx.inference", raising=False)
    result = run("validate", "classifier_v1.onnx")
    assert result.exit_code == 2
    assert '".[onnx]"' in result.stderr
    assert "--structure-only" in result.stderr
    result = run("validate", "classifier_v1.onnx", "--structure-only")
    assert result.stdout == "classifier_v1.onnx: ok (onnx.ModelProto; structure only)\n"
    assert run("diff", "classifier_v1.onnx", "classifier_v2.onnx").exit_code == 1


def test_finite_covers_attributes_and_allows_a_mask(shared):
    gates = shared / "gates"
    result = run("validate", "--finite", gates / "onnx/valid/nan_in_attribute.onnx")
    assert (result.exit_code, 'attribute[name="coefficients"]: 1 NaN' in result.stdout) == (1, True)
    result = run("validate", "--finite", gates / "tensorflow/softmax_mask")
    assert (result.exit_code, "taken for a mask" in result.stdout) == (0, True)


@pytest.mark.parametrize(
    ("values", "status"), [("0, -inf", 0), ("0.5, -inf", 1), ("0, inf", 1), ("nan, -inf", 1)]
)
def test_an_infinite_weight_is_no_mask(tmp_path, values, status):
    text = f"g (float[2] x) => (float[2] y) <float[2] w = {{{values}}}> {{ y = Add(x, w) }}"
    built = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> {text}')
    onnx.save(built, tmp_path / "a.onnx")
    assert run("validate", "--finite", tmp_path / "a.onnx").exit_code == status


def test_a_declared_type_that_one_side_lacks_is_one_line(diff):
    assert str(diff("onnx/pairs/stale_value_info")).splitlines() == [
        '+ 4 declared types of inner values, such as graph.value_info[name="a"]',
        "4 differences: 4 added",
    ]


def test_the_last_import_of_an_opset_counts(diff):
    assert said(diff("onnx/pairs/opset_twice")) == ['opset_import[domain=""].version']


@pytest.mark.parametrize(
    "name",
    [
        "onnx/pairs/converted_twice",
        "tensorflow/pairs/dict_reordered",
        "tensorflow/pairs/exported_twice",
    ],
)
def test_what_only_chance_tells_apart_is_equal(diff, name):
    assert not diff(name)
    assert diff(name, exact=True)


def test_outputs_are_followed_by_their_names(shared, diff):
    assert [each for each in said(diff("tensorflow/pairs/outputs_swapped")) if "now" in each] == [
        "now comes from net/cvr_head/BiasAdd:output, not net/ctr_head/BiasAdd:output",
        "now comes from net/ctr_head/BiasAdd:output, not net/cvr_head/BiasAdd:output",
    ]
    pairs = shared / "gates/tensorflow/pairs"
    harmless = descodec.diff_files(pairs / "outputs_swapped_a", pairs / "outputs_swapped_harmless")
    assert not any("ctr" in each or "cvr" in each for each in said(harmless))


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("loss_moved", 'net: training_config.loss.head_2: nothing -> "mse"'),
        (
            "constraint_added",
            'out: kernel_constraint: null -> {"class_name": "NonNeg", "config": {}}',
        ),
    ],
)
def test_a_setting_of_keras_is_listed_beside_another_edit(diff, name, setting):
    found = said(diff(f"tensorflow/pairs/{name}"))
    assert found.count(setting) == 1
    assert any('attr["alpha"]' in each for each in found)


@pytest.mark.parametrize(
    ("name", "breaks"),
    [
        ("tensorflow/pairs/tag_changed", ["its tags have changed: serve -> train"]),
        ("onnx/pairs/sizes_tied", ["the shape no longer takes all that it did: [a, b] -> [n, n]"]),
        ("tensorflow/pairs/graph_added", []),
        ("tensorflow/pairs/batch_freed", []),
        ("onnx/pairs/batch_freed", []),
        ("tensorflow/pairs/output_added", []),
    ],
)
def test_signatures_say_whether_every_old_call_works(diff, name, breaks):
    found = diff(name, signatures=True)
    assert said(found) == breaks
    assert ("names of tensors must change" in str(found)) == name.endswith("output_added")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(float[a, b] x) => (float[a, b] y)", "(float[a, b] x) => (float[b, a] y)"),
        ("(float[1, 4] x) => (float[1, 4] y)", "(float[n, m] x) => (float[m, m] y)"),
        ("(float[1, 4] x) => (float[1, 4] y)", "(float[1, 4] x) => (float[n, 4] y)"),
        ("(float[a] x, float[b] z) => (float[a] y)", "(float[a] x, float[a] z) => (float[a] y)"),
    ],
)
def test_a_size_that_is_tied_to_another_breaks_a_caller(tmp_path, old, new):
    for name, ports in [("a", old), ("b", new)]:
        text = f'<ir_version: 10, opset_import: ["": 21]> g {ports} {{ y = Identity(x) }}'
        onnx.save(onnx.parser.parse_model(text), tmp_path / f"{name}.onnx")
    assert descodec.diff_files(tmp_path / "a.onnx", tmp_path / "b.onnx", signatures=True)


@pytest.mark.parametrize(
    ("graph", "verdict"),
    [
        (
            "(float[n,3] x) => (float[1,3] y, int64[2] s) { y = Relu(x) s = Shape(y) }",
            "fixes axis 0",
        ),
        ("(float[n,3] x) => (float[1,3] y) { y = Relu(x) }", "ok (onnx.ModelProto)"),
        ("(float[3] x) => (float[3] y) { y = LayerNormalization(x, x) }", "not checked: LayerN"),
        (
            '(float[3] x, int64[2] p) => (float[n] y) { y = Pad<mode="same">(x, p) }',
            "may be constant",
        ),
    ],
)
def test_a_verdict_is_that_of_onnxruntime(tmp_path, graph, verdict):
    built = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 13]> g {graph}')
    onnx.save(built, tmp_path / "a.onnx")
    assert verdict in run("validate", tmp_path / "a.onnx").stdout


def test_the_verdict_names_an_output_whose_size_is_left_open(tmp_path):
    for name, ports in [
        ("a", "(float[8] x) => (float[4] y)"),
        ("b", "(float[n] x) => (float[m] y)"),
    ]:
        text = f'<ir_version: 10, opset_import: ["": 21]> g {ports} {{ y = Halve(x) }}'
        onnx.save(onnx.parser.parse_model(text), tmp_path / f"{name}.onnx")
    found = descodec.diff_files(tmp_path / "a.onnx", tmp_path / "b.onnx", signatures=True)
    assert found.caveats[0].endswith("whether these keep their sizes: y")


def onnx_diff(tmp_path, a, b):
    for name, each in [("a", a), ("b", b)]:
        onnx.save(each, tmp_path / f"{name}.onnx")
    return descodec.diff_files(tmp_path / "a.onnx", tmp_path / "b.onnx")


def parsed(body):
    text = f"g (float[4] x, float[4] z) => (float[4] y, float[4] w) {{ {body} }}"
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> {text}')


@pytest.mark.parametrize(
    ("new", "rewired"),
    [
        ("t = Tanh(x) y = Relu(t) w = Add(t, z)", 0),
        ("t = Tanh(x) y = Relu(t) w = Add(x, z)", 1),
        ("t = Tanh(x) y = Relu(t) w = Add(t, t)", 1),
    ],
)
def test_only_a_splice_excuses_a_new_input(tmp_path, new, rewired):
    found = onnx_diff(tmp_path, parsed("y = Relu(x) w = Add(x, z)"), parsed(new))
    assert len(edits(found)) == 1 + rewired


def swapped(nodes):
    first = onnx.NodeProto.FromString(nodes[0].SerializeToString())
    del nodes[0]
    nodes.append(first)


@pytest.mark.parametrize(
    ("text", "edit"),
    [
        (PLAIN, lambda m: [setattr(node, "name", "same") for node in m.graph.node]),
        (FUNCTION, lambda m: setattr(m.functions[0].node[1].attribute[0], "type", 1)),
        (FUNCTION, lambda m: swapped(m.functions[0].node)),
        (BRANCHES, lambda m: m.graph.node[2].attribute[0].g.ClearField("name")),
    ],
)
def test_a_model_that_would_not_load_is_not_equal_to_one_that_does(tmp_path, text, edit):
    broken = model(text)
    edit(broken)
    assert "B would not load" in str(onnx_diff(tmp_path, model(text), broken))


def declaring(path, given, returned):
    """Saves a model that declares these sizes for its input and its output."""
    built = parsed("y = Relu(x) w = Relu(z)")
    built.graph.input[0].type.tensor_type.shape.dim[0].dim_param = given
    built.graph.output[0].type.tensor_type.shape.dim[0].dim_param = returned
    onnx.save(built, path)
    return path


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("2*h", "4*n", "1 changed"),
        ("h + 1", "n", "1 changed"),
        ("2*h", "floor(n*2.0)", "No differences (the graphs differ"),
        ("floor(h/2)", "ceiling(n/2)", "keep their sizes: y"),
        ("2*h", "2*other", "keep their sizes: y"),
        ("Gemm_dim_1", "Gemm_dim_1", "keep their sizes: y"),
    ],
)
def test_a_formula_for_a_size_goes_by_its_value(tmp_path, old, new, verdict):
    a, b = declaring(tmp_path / "a.onnx", "h", old), declaring(tmp_path / "b.onnx", "n", new)
    assert verdict in str(descodec.diff_files(a, b, signatures=True)).splitlines()[-1]


def test_a_number_in_a_formula_is_no_counter(tmp_path):
    a = declaring(tmp_path / "a.onnx", "s0", "2*s0")
    assert not descodec.diff_files(a, declaring(tmp_path / "b.onnx", "s7", "2*s7"))
    assert descodec.diff_files(a, declaring(tmp_path / "c.onnx", "s0", "4*s0"))


@pytest.mark.parametrize(
    ("graph", "verdict"),
    [
        ("(float[n,s] x) => (float[n,s] y) { y = Transpose(x) }", 'axis 0 as "n", but it is "s"'),
        ("(float[n,s] x) => (float[s,n] y) { y = Transpose(x) }", "ok ("),
    ],
)
def test_an_output_must_name_the_sizes_that_it_has(tmp_path, graph, verdict):
    built = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 13]> g {graph}')
    onnx.save(built, tmp_path / "a.onnx")
    assert verdict in run("validate", tmp_path / "a.onnx").stdout


@pytest.mark.parametrize(("alpha", "status"), [(0.5, 0), (float("nan"), 1)])
def test_a_model_with_no_tensor_is_finite_if_its_attributes_are(tmp_path, alpha, status):
    built = parsed("y = Elu<alpha = 1.0>(x) w = Relu(z)")
    built.graph.node[0].attribute[0].f = alpha
    onnx.save(built, tmp_path / "a.onnx")
    assert run("validate", "--finite", tmp_path / "a.onnx").exit_code == status
