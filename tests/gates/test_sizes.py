"""Sizes that onnx's inference lets pass: `validate` refuses those that onnxruntime cannot run."""

import numpy as np
import onnx
import onnxruntime
import pytest
from support import run

# In each graph, the first size of {these|two} fits and the second does not.
GRAPHS = [
    "(float[1,{3|1},4] x, float[2,3,1] w) => (float[1,2,4] y) [ y = Conv(x, w) ]",
    "(float[1,{6|3},4] x, float[2,3,1] w) => (float[1,2,4] y) [ y = Conv<group=2>(x, w) ]",
    "(float[1,3,4] x, float[2,3,1] w, float[{2|5}] b) => (float[1,2,4] y) [ y = Conv(x, w, b) ]",
    "(float[1,{3|1},4] x, float[3,2,1] w) => (float[1,2,4] y) [ y = ConvTranspose(x, w) ]",
    "(float[{4|6}] x) => (float[2,2] y) <int64[2] s = {2,2}> [ y = Reshape(x, s) ]",
    "(float[2,3] x, float[3,4] w, float[{4|3}] b) => (float[2,4] y) [ y = Gemm(x, w, b) ]",
    "(float[2,3] x, float[4,3] w, float[{1|2}] b) => (float[2,4] y) [ y = Gemm<transB=1>(x,w,b) ]",
    "(float[2,3] x, float[{3|2}] s) => (float[2,3] y) [ y = PRelu(x, s) ]",
    "(float[2,3] x, float[{3|2}] s) => (float[2,3] y) [ y = LayerNormalization(x, s) ]",
    "(float[1,3,4] x, float[3] s, float[{3|4}] b) => (float[1,3,4] y) "
    "[ y = InstanceNormalization(x, s, b) ]",
    "(int8[2,3] x, float[{3|2}] s) => (float[2,3] y) [ y = DequantizeLinear(x, s) ]",
    "(float[2,3] x, float[{2|3}] s) => (uint8[2,3] y) [ y = QuantizeLinear<axis=0>(x, s) ]",
    "(float[3] x) => (float[1] y) <int64[1] i = {{-3|3}}> [ y = Gather(x, i) ]",
    "(float[5,1,{3|4}] x, float[1,8,3] w, float[1,8,2] r) => (float[5,1,1,2] y) "
    "[ y = LSTM<hidden_size=2>(x, w, r) ]",
    "(float[5,1,3] x, float[1,6,3] w, float[1,6,2] r, float[1,{12|6}] b) => (float[5,1,1,2] y) "
    "[ y = GRU<hidden_size=2>(x, w, r, b) ]",
    "(float[5,1,3] x, float[1,2,3] w, float[1,2,2] r) => (float[5,1,1,2] y) "
    '[ y = RNN<hidden_size=2, direction="{reverse|backward}">(x, w, r) ]',
    "(float[5,1,3] x, float[1,2,3] w, float[1,2,2] r) => (float[5,1,1,2] y) "
    '[ y = RNN<hidden_size=2, activations=["{Relu|Gelu}"]>(x, w, r) ]',
    "(float[1,1,2,2] x, float[1,2,2,2] g) => (float[1,1,2,2] y) "
    '[ y = GridSample<mode="{bilinear|linear}">(x, g) ]',
    "(float[1,1,4] x, float[1,1,1] w) => (float[1,1,4] y) "
    '[ y = Conv<auto_pad="{NOTSET|VALID}", pads=[0,0]>(x, w) ]',
]


def spelled(graph, choice):
    before, _, after = graph.partition("|")
    before, _, fitting = before.rpartition("{")
    unfitting, _, after = after.partition("}")
    text = before + (fitting, unfitting)[choice] + after
    text = text.replace("[ ", "{ ").replace(" ]", " }")
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> g {text}')


def runs(model):
    def ones(port):
        declared = port.type.tensor_type
        dtype = onnx.helper.tensor_dtype_to_np_dtype(declared.elem_type)
        return np.ones([dim.dim_value for dim in declared.shape.dim], dtype)

    try:
        session = onnxruntime.InferenceSession(model.SerializeToString())
        session.run(None, {port.name: ones(port) for port in model.graph.input})
    except Exception:
        return False
    return True


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("status", [0, 1])
def test_a_model_is_ok_only_if_it_runs(tmp_path, graph, status):
    model = spelled(graph, status)
    onnx.save(model, tmp_path / "a.onnx")
    assert runs(model) == (status == 0)
    assert run("validate", tmp_path / "a.onnx").exit_code == status


def test_a_gemm_may_have_batch_axes_from_opset_29(tmp_path):
    graph = "(float[2,4,3] x, float[3,5] w) => (float[2,4,5] y) { y = Gemm(x, w) }"
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 29]> g {graph}')
    onnx.save(model, tmp_path / "a.onnx")
    assert "columns" not in run("validate", tmp_path / "a.onnx").stdout


def test_a_later_opset_may_allow_another_mode(tmp_path):
    graph = (
        "g (float[2] x, int64[1,1] i, float[1] u) => (float[2] y) "
        '{ y = ScatterND<reduction="mean">(x, i, u) }'
    )
    for opset, status in [(18, 1), (29, 0)]:
        model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> {graph}')
        onnx.save(model, tmp_path / "a.onnx")
        assert run("validate", tmp_path / "a.onnx").exit_code == status


def saved(path, graph):
    opsets = '["": 17, "ai.onnx.ml": 1]'
    onnx.save(onnx.parser.parse_model(f"<ir_version: 8, opset_import: {opsets}> g {graph}"), path)
    return path


def test_a_regressor_has_as_many_columns_as_targets_whatever_it_declares(tmp_path):
    def regressor(name, weights):
        node = f"LinearRegressor<targets={len(weights)}, coefficients={weights}>"
        graph = f"(float[N,1] x) => (float[N,1] y) {{ y = ai.onnx.ml.{node}(x) }}"
        return saved(tmp_path / f"{name}.onnx", graph)

    one, other, two = regressor("a", [1.0]), regressor("b", [2.0]), regressor("c", [1.0, 2.0])
    (result,) = onnxruntime.InferenceSession(two).run(None, {"x": np.ones((3, 1), np.float32)})
    assert result.shape == (3, 2)
    assert "[3, 1] -> [3, 2]" in run("diff", "--signatures", one, two).stdout
    assert run("diff", "--signatures", one, other).exit_code == 0


def test_a_class_that_is_lost_breaks_a_caller(tmp_path):
    def classifier(name, classes):
        node = f"ai.onnx.ml.ZipMap<classlabels_int64s={classes}>"
        graph = f"(float[N,2] x) => (seq(map(int64, float)) y) {{ y = {node}(x) }}"
        return saved(tmp_path / f"{name}.onnx", graph)

    a = classifier("a", [0, 1])
    assert "lost a key: 1" in run("diff", "--signatures", a, classifier("b", [0, 2])).stdout
    assert run("diff", "--signatures", a, classifier("c", [1, 0])).exit_code == 0


@pytest.mark.parametrize(
    "node",
    [
        "ai.onnx.ml.Imputer",
        'ai.onnx.ml.Normalizer<norm="l2">',
        "ai.onnx.ml.Scaler<scale=[1.0, 2.0]>",
        "LpNormalization<p=3>",
    ],
)
def test_the_verdict_names_attributes_that_onnxruntime_refuses(tmp_path, node):
    path = saved(tmp_path / "a.onnx", f"(float[1,2] x) => (float[1,2] y) {{ y = {node}(x) }}")
    assert not runs(onnx.load(path))
    assert "whether your runtime has" in run("validate", path).stdout


@pytest.mark.parametrize(("scale", "size"), [(2.0, 8), (0.5, 2)])
def test_upsample_cannot_shrink(tmp_path, scale, size):
    model = onnx.parser.parse_model(
        f'<ir_version: 4, opset_import: ["": 9]> g (float[1,4] x) => (float[1,{size}] y) '
        f"{{ s = Constant<value = float[2] {{1.0, {scale}}}>() y = Upsample(x, s) }}"
    )
    onnx.save(model, tmp_path / "a.onnx")
    assert (run("validate", tmp_path / "a.onnx").exit_code == 0) == runs(model) == (scale > 1)


@pytest.mark.parametrize("tokens", [8, 9])
def test_a_size_that_the_graph_computes_is_followed(tmp_path, tokens):
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 17]>
        g (float[1,{tokens}] x, float[8] table) => (float[1,{tokens}] y)
        <int64 one = {{1}}, int64[1] zero = {{0}}> {{
            shape = Shape(x) length = Gather(shape, one) end = Unsqueeze(length, zero)
            positions = Slice(table, zero, end) y = Add(x, positions)
        }}""")
    onnx.save(model, tmp_path / "a.onnx")
    verdict = run("validate", tmp_path / "a.onnx")
    assert (verdict.exit_code == 0) == runs(model) == (tokens == 8)
    assert tokens == 8 or "its inputs are [1, 9] and [8]" in verdict.stdout


@pytest.mark.parametrize("rows", [2, 3])
def test_the_sizes_of_pytorchs_expand_are_followed(tmp_path, rows):
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 17]>
        g (float[{rows}] x, float[1,4] token, float[2,4] table) => (float[2,4] y)
        <int64[1] same = {{-1}}> {{
            batch = Shape(x) asked = Concat<axis=0>(batch, same) rank = Shape(asked)
            ones = ConstantOfShape<value = int64[1] {{1}}>(rank) marks = Mul(ones, same)
            is_same = Equal(asked, marks) sizes = Where(is_same, ones, asked)
            tokens = Expand(token, sizes) y = Add(tokens, table)
        }}""")
    onnx.save(model, tmp_path / "a.onnx")
    assert (run("validate", tmp_path / "a.onnx").exit_code == 0) == runs(model) == (rows == 2)


TREE = (
    "TreeEnsembleClassifier<nodes_treeids=[0], nodes_nodeids=[0], nodes_featureids=[0], "
    'nodes_modes=["LEAF"], nodes_values=[0.0], nodes_truenodeids=[0], nodes_falsenodeids=[0], '
    "class_treeids=[0], class_nodeids=[0], class_weights=[1.0], classlabels_int64s=[0,1], {}>"
)
LINE = "LinearClassifier<coefficients=[1.0], intercepts=[0.0], classlabels_ints={}>"


@pytest.mark.parametrize(
    ("estimator", "is_sound"),
    [
        (TREE.format("class_ids=[0], base_values=[0.0]"), True),
        (TREE.format("class_ids=[0], base_values=[0.0,0.0,0.0]"), False),
        (TREE.format("class_ids=[0,1]"), False),
        (LINE.format("[0,1]"), True),
        (LINE.format("[0]"), False),
    ],
)
def test_an_estimators_scores_must_fit_its_classes(tmp_path, estimator, is_sound):
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17, "ai.onnx.ml": 1]> g (float[1,1] x) => (int64[1] y) '
        f"{{ y, scores = ai.onnx.ml.{estimator}(x) }}"
    )
    onnx.save(model, tmp_path / "a.onnx")
    assert (run("validate", tmp_path / "a.onnx").exit_code == 0) == runs(model) == is_sound
