import pytest

from descodec import tf
from descodec.families.onnx.comparing import flow
from descodec.families.renaming import Partners, rename_at
from descodec.families.tensorflow.comparing import alignment, functions, objects
from descodec.schema import bundled


def swap(name):
    return {"a": "b", "b": "a"}.get(name, name)


def test_each_thing_has_one_partner():
    assert Partners([("a", "x"), ("a", "y"), ("b", "x"), ("b", "y")]) == {"x": "a", "y": "b"}


def test_names_lists_and_keys_are_renamed_at_once():
    def graph(first, second):
        attrs = {first: {"i": 1}, second: {"placeholder": first}, "c": {}}
        return tf.schema()["GraphDef"].build(
            node=[{"name": first, "input": [second, "c"], "attr": attrs}]
        )

    message = graph("a", "b")
    rename_at(message, swap, "node.name", "node.input", "node.attr", "node.attr.placeholder")
    assert message == graph("b", "a")


def test_an_absent_message_stays_absent():
    meta = tf.schema()["MetaGraphDef"].build()
    rename_at(meta, lambda _: "x", "saver_def.restore_op_name", "meta_info_def.function_aliases")
    assert not meta.ListFields()


@pytest.mark.parametrize(
    ("type_name", "places"),
    [
        ("onnx.GraphProto", flow._IN_GRAPH),
        ("onnx.FunctionProto", flow._IN_FUNCTION),
        ("tensorflow.MetaGraphDef", alignment._IN_META_GRAPH + functions._IN_META_GRAPH),
        ("tensorflow.FunctionDefLibrary", functions._IN_LIBRARY),
        ("tensorflow.SavedObjectGraph", objects._IN_MODEL),
        ("tensorflow.TrackableObjectGraph", objects._IN_CHECKPOINT),
    ],
)
def test_each_listed_place_is_a_field_that_holds_names(type_name, places):
    for place in places:
        message = bundled(type_name.partition(".")[0])[type_name].message_class.DESCRIPTOR
        for name in place.split("."):
            if message.GetOptions().map_entry:
                message = message.fields_by_name["value"].message_type
            message = message.fields_by_name[name].message_type
        assert message is None or message.GetOptions().map_entry
