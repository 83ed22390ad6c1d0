import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, expected, run, summary

import descodec
from descodec import tf
from descodec.families.tensorflow.checkpoints.bundle import Extent
from descodec.families.tensorflow.comparing import small_tensors

DATA = Path(__file__).with_name("data")
EXAMPLES = ROOT / "examples/data"
SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"


def places(edit):
    """The op and path of each change that an edit in the corpus's answers stands for."""
    kind = edit["edit"]
    tensor = f'tensors["{edit.get("tensor", "").removesuffix(SUFFIX)}"]'
    node = f'node[name="{edit.get("node")}"]'
    if kind == "layer_inserted":
        return [
            ("add", f'tensors["{name.removesuffix(SUFFIX)}"]') for name in edit["tensors_added"]
        ]
    if kind == "attr_changed" and "where" in edit:
        function = 'meta_graphs[0].graph_def.library.function[signature.name="__inference_{}"]'
        rest = f'.node_def[name="{edit["node"]}"].attr["{edit["attr"]}"].f'
        return [("change", function.format("embed_77") + rest)]
    return [
        {
            "node_inserted": ("add", node),
            "node_removed": ("remove", node),
            "input_changed": ("change", f"{node}.input[{edit.get('index')}]"),
            "attr_changed": ("change", f'{node}.attr["{edit.get("attr")}"].s'),
            "const_element_changed": ("change", f'{node}.attr["value"].tensor'),
            "tensor_changed": ("change", tensor),
            "tensor_added": ("add", tensor),
            "tensor_removed": ("remove", tensor),
            "shape_changed": ("change", f"{tensor}.shape"),
            "dtype_changed": ("change", f"{tensor}.dtype"),
        }[kind]
    ]


def plain(value):
    if isinstance(value, float):
        return np.float32(value)
    return value.decode() if isinstance(value, bytes) else value


@pytest.mark.parametrize("pair", expected()["pairs"], ids=lambda pair: pair["b"])
def test_each_corpus_pair_gives_its_edits(shared, pair):
    diff = tf.diff(shared / "corpus" / pair["a"], shared / "corpus" / pair["b"])
    leading = {(c.op, str(c.path)): c for c in diff if not c.derived}
    for edit in pair["edits"]:
        for change in map(leading.pop, places(edit)):
            found = {"old": change.old, "new": change.new}
            if change.tensor:
                assert change.tensor["changed"] == edit.get("elements_changed", 1)
                found = change.tensor["first"][0]
                assert found["index"] == edit.get("index", found["index"])
            if "old" in edit:
                assert [plain(found[k]) for k in ("old", "new")] == [
                    plain(edit[k]) for k in ("old", "new")
                ]
    inserted_layer = {"inserted/MatMul", "inserted/BiasAdd", "inserted_tanh", "head/MatMul"}
    inserted_layer.add("activation")  # Two functions have it, and the list of edits names one.
    rest = {path.partition('node_def[name="')[2].partition('"')[0] for _, path in leading}
    assert rest == (inserted_layer if pair["b"].endswith("v2") else set())
    assert pair["edits"] or not diff
    result = run("diff", shared / "corpus" / pair["a"], shared / "corpus" / pair["b"], "--json")
    assert (result.exit_code, json.loads(result.stdout)) == (int(bool(diff)), diff.to_dict())


def test_the_report_for_two_models_is_short_and_all_of_it_can_be_had():
    diff = tf.diff(EXAMPLES / "model_v1", EXAMPLES / "model_v2")
    assert f"{diff}\n" == (DATA / "model_v1_v2.txt").read_text()
    assert "_traced_save" in diff.report(limit=None)
    assert len(diff.to_dict()["changes"]) == len(diff)


def test_each_printed_path_works_as_a_rule():
    a, b = EXAMPLES / "model_v1", EXAMPLES / "model_v2"
    printed = [str(change.path) for change in tf.diff(a, b)]
    # A change of shape stood for the tensor's values, which are listed once it is ignored.
    values = [str(change.path) for change in tf.diff(a, b, ignore=printed)]
    assert all(".tensor." in path for path in values)
    assert not tf.diff(a, b, ignore=printed + values)


def tensor(shape, dtype="DT_FLOAT", **values):
    dims = [{"size": size} for size in shape]
    return tf.schema()["TensorProto"].build(dtype=dtype, tensor_shape={"dim": dims}, **values)


def test_tensors_are_equal_however_they_are_stored():
    content = np.array([1, math.nan, math.nan], np.float32).tobytes()
    a, b = tensor([3], float_val=[1, -math.nan]), tensor([3], tensor_content=content)
    assert not tf.diff(a, b)
    assert descodec.diff(a, b)


def test_huge_constants_are_compared_without_being_filled():
    (change,) = tf.diff(
        tensor([2**20] * 2, float_val=[5, 1]), tensor([2**20] * 2, float_val=[5, 3])
    )
    first = [{"index": [0, at], "old": 1, "new": 3} for at in (1, 2, 3)]
    assert sum(change.tensor.pop("histogram")) == 2**40 - 1
    assert change.tensor == {"changed": 2**40 - 1, "total": 2**40, "max_abs": 2, "first": first}


def test_a_tensor_that_cannot_be_read_is_compared_by_its_fields():
    a, b = tensor([9], tensor_content=b"a"), tensor([9], tensor_content=b"b")
    assert summary(tf.diff(a, b)) == [("change", "tensor_content")]


def test_dtype_shape_and_values_are_separate_changes():
    a = tensor([2], float_val=[1, 2])
    wider = tensor([2], "DT_DOUBLE", double_val=[1, 2.5])
    assert summary(tf.diff(a, wider)) == [("change", "dtype"), ("change", "")]
    assert summary(tf.diff(a, wider, atol=0.5)) == [("change", "dtype")]
    assert summary(tf.diff(a, tensor([1, 2], float_val=[1, 2]))) == [("change", "tensor_shape")]


def test_json_has_json_style_elements():
    a, b = (tensor([], "DT_INT64", int64_val=[value]) for value in (-(2**63), 2**63 - 1))
    found = tf.diff(a, b).to_dict()["changes"][0]["tensor"]
    assert found["first"] == [{"index": [], "old": str(-(2**63)), "new": str(2**63 - 1)}]
    assert found["max_abs"] == 2**64 - 1


def test_checkpoints_compare_across_formats_and_slicing(shared):
    folder = shared / "corpus/tf/checkpoints"
    assert not tf.diff(folder / "legacy_single_file", folder / "tf1_partitioned")


def test_options_apply_to_tensors():
    a, b = EXAMPLES / "model_v1/variables", EXAMPLES / "model_v2/variables"
    graph = 'tensors["_CHECKPOINTABLE_OBJECT_GRAPH"]'
    diff = tf.diff(a, b, atol=0.2, partial=True, ignore=[graph])
    assert summary(diff) == [("change", 'tensors["hidden1/bias"]')]
    assert not tf.diff(a, b, ignore="tensors[*]")
    with pytest.raises(descodec.UsageError, match="did you mean head/kernel"):
        tf.diff(a, b, ignore='tensors["head/kernal"]')


def test_damage_fails_a_diff_even_if_both_sides_have_it(model):
    shard = model / "variables/variables.data-00000-of-00001"
    shard.write_bytes(b"\xff" + shard.read_bytes()[1:])
    with pytest.raises(descodec.DecodeError, match="checksum"):
        tf.diff(model, model)


def test_messages_inside_bytes_are_opened(shared):
    a, b = (descodec.read(shared / "corpus/tf/metagraph/nested_control_flow.meta") for _ in "ab")
    contexts = b.collection_def["while_context"].bytes_list.value
    context = tf.schema()["WhileContextDef"].decode(contexts[0])
    context.parallel_iterations = 3
    contexts[0] = context.SerializeToString()
    (change,) = tf.diff(a, b)
    assert str(change.path).endswith("value[0].(tensorflow.WhileContextDef).parallel_iterations")
    assert (change.old, change.new) == (10, 3)


def test_paths_may_hold_any_usual_type_in_any_format(tmp_path):
    graph = descodec.read(EXAMPLES / "graph.pb")
    (tmp_path / "g.json").write_text(descodec.to_json(graph))
    assert not tf.diff(tmp_path / "g.json", EXAMPLES / "graph.pbtxt")
    with pytest.raises(descodec.UsageError, match=r"GraphDef, but B is a .*SavedModel"):
        tf.diff(EXAMPLES / "graph.pb", EXAMPLES / "model_v1")
    with pytest.raises(descodec.UsageError, match="two paths or two messages"):
        tf.diff(graph, EXAMPLES / "graph.pb")


def test_the_rules_are_a_value_that_can_be_extended(shared):
    a, b = shared / "cases/keras/rebuilt_a", shared / "cases/keras/rebuilt_b"
    copy = tf.RULES | descodec.Rules()
    assert copy is not tf.RULES
    assert tf.diff(a, b, rules=copy) == tf.diff(a, b)
    old, new = (descodec.read(EXAMPLES / "graph.pb") for _ in "ab")
    new.versions.producer += 1
    new.node.reverse()
    lenient = descodec.Rules(comparers={"tensorflow.VersionDef": lambda *_: []})
    assert summary(descodec.diff(old, new, rules=copy)) == [("change", "versions.producer")]
    assert not descodec.diff(old, new, rules=tf.RULES | lenient)
    assert not tf.diff(old, new, rules=lenient)


def test_small_tensors_whose_checksums_agree_are_still_compared(model, tmp_path, monkeypatch):
    monkeypatch.setattr(Extent, "_verify", lambda *_: None)
    other = shutil.copytree(model, tmp_path / "other")
    shard = other / "variables/variables.data-00000-of-00001"
    shard.write_bytes(b"\xff" + shard.read_bytes()[1:])
    (change,) = tf.diff(model, other)
    assert change.tensor["changed"] == 1


@pytest.mark.parametrize("options", [{}, {"atol": 0.3}, {"ignore": 'tensors["*/bias"]'}])
def test_many_small_changes_are_counted_as_they_are_built(monkeypatch, options):
    a, b = EXAMPLES / "model_v1/variables", EXAMPLES / "model_v2/variables"
    listed = tf.diff(a, b, **options)
    monkeypatch.setattr(small_tensors, "LISTED", 0)
    counted = tf.diff(a, b, **options)
    assert "small tensor" in str(counted)
    assert len(counted) == len(listed)
    assert set(counted) == set(listed)


def test_a_rule_takes_either_name_of_a_variable_with_other_counters(shared):
    a, b = (shared / f"cases/keras/rebuilt_{side}" for side in "ab")
    assert not tf.diff(a, b, ignore='tensors["sequential_1/dense_2/kernel"]')
    with pytest.raises(descodec.UsageError, match="none of the tensors"):
        tf.diff(a, b, ignore='tensors["sequential_1/dense_9/kernel"]')
