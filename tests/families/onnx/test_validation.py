from contextlib import suppress
from pathlib import Path

import onnx
import pytest
from onnx import helper
from onnx_pairs import BRANCHES, DIFFERENT, FUNCTION, PLAIN, SAME, model, reordered, sparse
from support import run


def changed(edit, built=None):
    built = built or model(PLAIN)
    edit(built)
    return built


def weight(**fields):
    return changed(lambda m: m.graph.initializer[0].MergeFrom(onnx.TensorProto(**fields)))


BROKEN = {
    "is no input, initializer or output": lambda: model(BRANCHES, "Mul(a, k)", "Mul(z, k)"),
    "comes from a later node": lambda: model(PLAIN, "MatMul(x, v)", "MatMul(e, v)"),
    'its output "a" is defined already': lambda: model(BRANCHES, " t =", " a =", "(t)", "(a)"),
    'nothing here produces "y"': lambda: model(PLAIN, "y =", "z ="),
    'has no op "Subtract"': lambda: model(PLAIN, "Sub(", "Subtract("),
    '"Upsample" is deprecated in opset 21': lambda: model(PLAIN, "Sub(", "Upsample("),
    "it has 1 input, and Sub has at least 2": lambda: model(PLAIN, "Sub(c, b)", "Sub(c)"),
    "its input 0 is empty": lambda: model(PLAIN, "Sub(c, b)", 'Sub("", b)'),
    'Concat needs the attribute "axis"': lambda: model(PLAIN, "Sub(", "Concat("),
    "did you mean axis": lambda: model(PLAIN, "Softmax", "Softmax<axes = 1>"),
    'takes the attribute "axis" in `i`': lambda: model(PLAIN, "Softmax", "Softmax<axis = 1.0>"),
    '"axis" twice': lambda: model(PLAIN, "Softmax", "Softmax<axis = 1, axis = 1>"),
    "no opset is imported": lambda: model(PLAIN, "Sub(", "com.example.Sub("),
    "calls itself": lambda: model(
        FUNCTION, "Mul(m, half)", "local.Block(m, half)", '["": 21]', '["": 21, "local": 1]'
    ),
    "defined twice": lambda: changed(lambda m: m.functions.append(m.functions[0]), model(FUNCTION)),
    "it has 3 bytes": lambda: weight(raw_data=b"abc"),
    "both float_data and raw_data": lambda: weight(float_data=[1]),
    "number 99, is unknown": lambda: weight(data_type=99),
    "is not fully known": lambda: weight(dims=[-1]),
    "not in ascending order": lambda: sparse(model(PLAIN), shift=-2),
    "outside its shape": lambda: sparse(model(PLAIN), shift=99),
    'two initializers are named "w"': lambda: changed(
        lambda m: m.graph.initializer.append(m.graph.initializer[0])
    ),
    "it has no type": lambda: changed(lambda m: m.graph.input[0].ClearField("type")),
    "no opset is imported for its domain": lambda: changed(lambda m: m.ClearField("opset_import")),
    "it has no graph": lambda: changed(lambda m: m.ClearField("graph")),
    "must be an input too": lambda: changed(lambda m: setattr(m, "ir_version", 3)),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_what_onnx_refuses_is_invalid_with_the_cause(tmp_path, cause):
    built = BROKEN[cause]()
    with pytest.raises(onnx.checker.ValidationError):
        onnx.checker.check_model(built)
    (tmp_path / "model.onnx").write_bytes(built.SerializeToString())
    result = run("validate", tmp_path / "model.onnx")
    assert (result.exit_code, cause in result.output) == (1, True), result.output


@pytest.mark.parametrize(
    ("name", "cause"),
    [("dangling_input.onnx", 'its input "12"'), ("external_missing", "which is missing")],
)
def test_the_broken_cases_are_invalid(shared, name, cause):
    result = run("validate", shared / "cases/onnx" / name)
    assert (result.exit_code, cause in result.output) == (1, True)


def test_what_onnx_accepts_is_valid(tmp_path):
    models = [each for pair in (SAME | DIFFERENT).values() for each in pair()]
    future = reordered(model(PLAIN, "Sub(", "local.Custom("))
    for number, each in enumerate([*models, future]):
        with suppress(onnx.shape_inference.InferenceError):
            onnx.checker.check_model(each, full_check=True)
            onnx.save(each, tmp_path / f"{number}.onnx")
    files = list(tmp_path.iterdir())
    assert len(files) > len(models) * 0.8
    result = run("validate", *files)
    assert result.exit_code == 0, result.output


def test_the_models_and_tensors_that_come_with_onnx_are_valid():
    data = Path(onnx.__file__).parent / "backend/test/data"
    files = [*data.glob("simple/*/*.onnx"), *data.glob("light/*.onnx")]
    files += data.glob("simple/test_s[hi]*/*/*.pb")
    if not files:
        pytest.skip("this onnx has no test data")
    result = run("validate", *files)
    assert result.exit_code == 0, result.output


def test_a_model_that_is_cut_short_is_damaged(tmp_path):
    built = model(PLAIN)
    built.graph.initializer.append(helper.make_tensor("big", 2, [50_000], bytes(50_000), raw=True))
    (tmp_path / "model.onnx").write_bytes(built.SerializeToString()[:30_000])
    for command, status in [("validate", 1), ("show", 2)]:
        result = run(command, tmp_path / "model.onnx")
        assert (result.exit_code, "the data ends" in result.output) == (status, True)
