"""What saving leaves to chance is no difference, and no edit passes for that."""

import re
import shutil
from pathlib import Path

import pytest
from support import edits, summary

import descodec
from descodec import tf

DATA = Path(__file__).with_name("data")
SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"


# Each recipe of `make_pairs.py`, and some of the path of the edit that it makes.
RECIPES = {
    "captured_constants": '.attr["value"].tensor',
    "custom_gradient": "clip_by_value/Minimum/y",
    "dataset": "Greater/y",
    "debug_info": "mul/y",
    "held_dataset": '.attr["value"].tensor',
    "keras2_loss": "keras_metadata",
    "keras2_model": "Relu",
    "keras2_recurrent": "ReverseV2",
    "keras2_wider": "/kernel",
    "keras_archive": "mul/y",
    "keras_inserted": "MatMul",
    "keras_attention": "layer_normalization/add/y",
    "keras_branches": ".input[",
    "keras_checkpoint": "/kernel",
    "keras_lookup": '.attr["value"].tensor',
    "keras_recurrent": "ReverseV2",
    "loop_gradient": "range/limit",
    "nested_loop": "cond/add",
    "numbered_name": 'tensors["head_1"].name',
    "numbered_uses": "bound_inputs",
    "order_of_effects": "AssignVariableOp",
    "python_default": "fullargspec",
    "ragged_input": 'inputs["rows_1"].dtype',
    "reloaded_table": "bound_inputs",
    "session_model": "mul/y",
    "shifted_arguments": '"PartitionedCall"].input[',
    "shifted_variables": "bound_inputs",
    "swapped_attributes": 'objects["first"].children',
    "swapped_outputs": '.ret["identity"]',
    "switch_case": 'attr["branches"]',
    "two_functions": "__inference_encode",
    "two_tables": "bound_inputs",
    "unnamed_variables": "bound_inputs",
    "vocabulary_file": 'assets["words.txt"]',
}


@pytest.mark.parametrize(("name", "place"), RECIPES.items())
def test_a_model_built_again_is_equal_and_an_edited_one_is_not(pairs, name, place):
    a, b, edited = (pairs / f"{name}_{side}" for side in ("a", "b", "edited"))
    assert not tf.diff(a, b)
    assert not tf.diff(b, a)
    assert tf.diff(a, b, exact=True)
    assert any(place in str(change.path) for change in edits(tf.diff(a, edited)))
    assert tf.validate(edited) == []


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("debug_info", "saved_model_debug_info.pb differs"),
        ("keras2_loss", 'training_config.loss: "mse" -> "mae"\n'),
        ("keras2_wider", "dense_3: units: 2 -> 4"),
        ("numbered_uses", '.bound_inputs[0]: "v_1" moved to 1'),
        ("shifted_variables", '.bound_inputs[2]: "d"'),
        ("two_functions", "\n2 differences"),
    ],
)
def test_the_report_tells_the_edit(pairs, name, words):
    assert words in str(tf.diff(pairs / f"{name}_a", pairs / f"{name}_edited"))


@pytest.mark.parametrize("name", ["events_{}/events.out.tfevents.0", "run_metadata_{}.pb"])
def test_graphs_in_events_and_run_metadata_are_paired(pairs, name):
    def paths(side):
        old, new = (pairs / name.format(each) for each in ("a", side))
        if "events" not in name:
            return [path for _, path in summary(tf.diff(old, new))]
        events = (list(descodec.read_records(file))[1] for file in (old, new))
        decoded = map(tf.schema()["tensorflow.Event"].decode, events)
        return [path for _, path in summary(tf.diff(*decoded, ignore="wall_time"))]

    assert paths("b") == []
    assert paths("edited")
    assert all(path.endswith('mul/y"].attr["value"].tensor') for path in paths("edited"))


def test_run_metadata_inside_an_event_is_paired(pairs):
    def event(side):
        data = (pairs / f"run_metadata_{side}.pb").read_bytes()
        return tf.schema()["tensorflow.Event"].build(tagged_run_metadata={"run_metadata": data})

    assert not tf.diff(event("a"), event("b"))
    assert tf.diff(event("a"), event("edited"))


@pytest.mark.parametrize(
    "name",
    [
        "gradient_{}",
        "inputs_{}.pb",
        "mutable_table_{}",
        "reloaded_{}",
        "table_{}.pb",
        "vocabulary_{}",
    ],
)
def test_each_kind_of_generated_name_is_paired(shared, name):
    a, b = (shared / "cases/resaved" / name.format(side) for side in "ab")
    assert not tf.diff(a, b)
    assert tf.diff(a, b, exact=True)


@pytest.mark.parametrize("name", ["reloaded", "gradient"])
def test_an_edit_is_found_inside_a_paired_function(shared, name):
    diff = tf.diff(*(shared / f"cases/resaved/{name}_{side}" for side in ("a", "edited")))
    assert edits(diff)
    for change in diff:
        assert ".function[" in str(change.path)
        assert change.tensor["first"] == [{"index": [], "old": 2, "new": 3}]


def test_an_edit_to_a_signatures_wrapper_does_not_follow_from_the_signature(pairs):
    a, b = (descodec.read(pairs / f"swapped_outputs_{x}/saved_model.pb") for x in ("a", "edited"))
    functions = b.meta_graphs[0].graph_def.library.function
    (wrapper,) = [each for each in functions if "signature_wrapper" in each.signature.name]
    next(node for node in wrapper.node_def if node.op == "Identity").op = "Neg"
    assert any("Neg" in str(change.new) for change in edits(tf.diff(a, b)))


def test_a_layer_inserted_among_numbered_twins_is_found(pairs):
    found = summary(edits(tf.diff(pairs / "keras_inserted_a", pairs / "keras_inserted_edited")))
    added = [path for op, path in found if op == "add"]
    assert (len(added), len(found)) == (4, 5)
    assert len({re.search(r"dense_\d+", path)[0] for path in added}) == 1


def test_variables_restored_from_other_keys_are_a_difference(pairs):
    a, b = (descodec.read(pairs / f"keras_archive_{side}/saved_model.pb") for side in "ab")
    assert not tf.diff(a, b)
    restore = b.meta_graphs[0].graph_def.node[-1]
    restore.input[1:3] = restore.input[2:0:-1]
    assert tf.diff(a, b)


@pytest.mark.parametrize(("graph", "variables"), ["ab", "ba"])
def test_variables_from_another_saving_may_not_fit_their_keys(pairs, tmp_path, graph, variables):
    shutil.copy(pairs / f"keras_archive_{graph}/saved_model.pb", tmp_path)
    shutil.copytree(pairs / f"keras_archive_{variables}/variables", tmp_path / "variables")
    assert "but restores it from" in str(tf.diff(pairs / "keras_archive_a", tmp_path))


def test_keras_may_number_the_layers_otherwise(shared):
    diff = tf.diff(shared / "cases/keras/rebuilt_a", shared / "cases/keras/rebuilt_b")
    assert not diff
    assert "sequential/dense/kernel with B's sequential_1/dense_2/kernel" in diff.notes[-1]


@pytest.mark.parametrize(("a", "b"), [("flow_a.pb", "flow_b.pb"), ("keras_a", "keras_b")])
def test_saving_again_is_no_difference(a, b):
    diff = tf.diff(DATA / a, DATA / b)
    assert not diff
    assert "generated function names" in str(diff)
    assert tf.diff(DATA / a, DATA / b, exact=True)


def test_a_call_that_goes_to_another_function_is_reported():
    (change,) = tf.diff(DATA / "flow_a.pb", DATA / "flow_swapped.pb")
    assert str(change.path).endswith('node_def[name="PartitionedCall_2"].attr["f"].func.name')
    assert (change.old, change.new) == ("__inference_scale_89", "__inference_scale_96")


def library(calls, **bodies):
    functions = [
        {"signature": {"name": name}, "node_def": [{"name": "n", "op": op}]}
        for name, op in bodies.items()
    ]
    nodes = [
        {"name": f"call{at}", "op": "PartitionedCall", "attr": {"f": {"func": {"name": name}}}}
        for at, name in enumerate(calls)
    ]
    return tf.schema()["GraphDef"].build(node=nodes, library={"function": functions})


def test_functions_pair_by_content_before_age():
    a = library(["f_1", "f_2"], f_1="Neg", f_2="Abs")
    b = library(["f_10", "f_9"], f_9="Abs", f_10="Neg")
    before = b.SerializeToString(deterministic=True)
    assert not tf.diff(a, b)
    assert b.SerializeToString(deterministic=True) == before
    assert len(tf.diff(a, library(["f_9", "f_10"], f_9="Abs", f_10="Neg"))) == 2


def test_a_new_function_does_not_pass_for_the_one_whose_name_it_has():
    diff = tf.diff(library(["f_1"], f_1="Neg"), library(["f_1"], f_1="Abs", f_2="Neg"))
    assert summary(diff) == [
        ("change", 'node[name="call0"].attr["f"].func.name'),
        ("add", 'library.function[signature.name="f_1_new"]'),
    ]


def test_a_call_to_a_missing_function_does_not_pass_for_a_paired_one():
    assert tf.diff(library(["f_1"], f_1="Neg"), library(["f_1"], f_2="Neg"))


def test_a_function_with_another_name_is_one_change():
    (change,) = tf.diff(library(["f_1"], f_1="Neg"), library(["g_2"], g_2="Neg"))
    assert (change.old, change.new) == ("f_1", "g_2")


def graph(*nodes):
    return tf.schema()["GraphDef"].build(node=list(nodes))


def sharing(op, *names):
    attrs = [{"shared_name": {"s": name.encode()}} for name in names]
    return graph(*({"name": f"n{at}", "op": op, "attr": attr} for at, attr in enumerate(attrs)))


@pytest.mark.parametrize(
    ("op", "old", "new", "is_equal"),
    [
        ("HashTableV2", ["1", "2"], ["2", "7"], True),
        ("HashTableV2", ["words_load_1_2"], ["words_load_3_4"], True),
        ("HashTableV2", ["1", "1"], ["1", "2"], False),
        ("HashTableV2", ["1", "2"], ["3", "3"], False),
        ("HashTableV2", ["1", "2"], ["2", "2"], False),
        ("HashTableV2", ["words_1"], ["words_2"], False),
        ("HashTableV2", ["1"], [""], False),
        ("VarHandleOp", ["1"], ["2"], False),
        ("VarHandleOp", ["v_1"], ["v_2"], False),
    ],
)
def test_only_a_generated_shared_name_is_paired(op, old, new, is_equal):
    assert (not tf.diff(sharing(op, *old), sharing(op, *new))) == is_equal


@pytest.mark.parametrize(
    ("inputs", "is_equal"),
    [
        (["a:0", "b", "^d", "^c", "^c"], True),
        (["a:1", "b", "^c", "^d"], False),
        (["b", "a", "^c", "^d"], False),
        (["a", "b", "^c"], False),
        (["^c", "a", "b", "^d"], False),
        (["a", "b", "c", "^d"], False),
    ],
)
def test_inputs_are_compared_as_tensorflow_does(inputs, is_equal):
    a, b = (graph({"name": "n", "input": each}) for each in (["a", "b", "^c", "^d"], inputs))
    assert (not tf.diff(a, b)) == is_equal


def test_the_names_of_a_graphs_own_nodes_count():
    assert tf.diff(graph({"name": "add", "op": "Neg"}), graph({"name": "add_1", "op": "Neg"}))


def function(*nodes, arguments="xy"):
    """Each node is a name, an op and its inputs. The last is the result."""
    body = [
        {"name": name, "op": op, "input": [n if n in arguments else f"{n}:z:0" for n in inputs]}
        for name, op, *inputs in nodes
    ]
    signature = {
        "name": "f",
        "input_arg": [{"name": name} for name in arguments],
        "output_arg": [{"name": "out"}],
    }
    defined = {"signature": signature, "node_def": body, "ret": {"out": f"{nodes[-1][0]}:z:0"}}
    return tf.schema()["GraphDef"].build(library={"function": [defined]})


def test_the_nodes_of_a_function_pair_by_structure():
    a = function(("neg", "Neg", "x"), ("neg_1", "Neg", "y"), ("sub", "Sub", "neg", "neg_1"))
    same = function(("neg", "Neg", "y"), ("neg_1", "Neg", "x"), ("sub", "Sub", "neg_1", "neg"))
    other = function(("neg", "Neg", "y"), ("neg_1", "Neg", "x"), ("sub", "Sub", "neg", "neg_1"))
    assert not tf.diff(a, same)
    assert tf.diff(a, other)
    assert tf.diff(
        function(("s", "Sub", "x", "y")), function(("s", "Sub", "x", "y"), arguments="yx")
    )


@pytest.mark.parametrize(
    ("key", "old", "new", "is_equal"),
    [
        ("_class", {"list": {"s": [b"loc:@n/7"]}}, {"list": {"s": [b"loc:@n/8"]}}, True),
        ("_class", {"list": {"s": [b"loc:@n/7"]}}, {"list": {"s": [b"loc:@n/1"]}}, False),
        ("metadata", {"s": b"\n\x05Map:1"}, {"s": b"\n\x06Map:12"}, True),
        ("metadata", {"s": b"\n\x04set1"}, {"s": b"\n\x04set2"}, False),
        ("api_implements", {"s": b"gru_1"}, {"s": b"gru_2"}, False),
    ],
)
def test_only_a_generated_attr_is_paired(key, old, new, is_equal):
    def holding(value):
        message = function(("n/1", "Neg", "x"), ("n", "MapDataset", "n/1"))
        attr = tf.schema()["AttrValue"].build(**value)
        message.library.function[0].node_def[1].attr[key].CopyFrom(attr)
        return message

    assert (not tf.diff(holding(old), holding(new))) == is_equal


def test_functions_that_implement_one_interface_must_still_do_so():
    def implementing(*digits):
        attrs = [{"api_implements": {"s": b"gru_" + digit * 36}} for digit in digits]
        named = zip("fg", attrs, strict=True)
        functions = [{"signature": {"name": name}, "attr": attr} for name, attr in named]
        return tf.schema()["GraphDef"].build(library={"function": functions})

    assert not tf.diff(implementing(b"1", b"1"), implementing(b"2", b"2"))
    assert tf.diff(implementing(b"1", b"1"), implementing(b"2", b"3"))
    assert tf.diff(implementing(b"1", b"2"), implementing(b"3", b"3"))


def test_a_node_that_its_author_renamed_is_one_change():
    (change,) = tf.diff(function(("flip", "Neg", "x")), function(("negate", "Neg", "x")))
    assert (change.old, change.new, change.derived) == ("flip", "negate", False)


def test_no_edit_to_any_input_or_call_is_paired_away(pairs):
    a = descodec.read(pairs / "nested_loop_a/saved_model.pb")
    b = descodec.read(pairs / "nested_loop_b/saved_model.pb")
    functions = b.meta_graphs[0].graph_def.library.function
    tried = 0
    for node in (node for each in functions for node in each.node_def):
        inputs = [name for name in node.input if not name.startswith("^")]
        if len(inputs) == 2 and inputs[0] != inputs[1]:
            node.input[:2] = inputs[::-1]
            assert tf.diff(a, b), node.name
            node.input[:2] = inputs
            tried += 1
    assert tried > 10
    assert not tf.diff(a, b)
