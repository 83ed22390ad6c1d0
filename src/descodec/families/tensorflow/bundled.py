"""The TensorFlow schema that ships with descodec, and where it has messages inside bytes."""

from typing import Any

from descodec.schema import Schema, bundled

OBJECT_GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"  # The tensor that holds a TrackableObjectGraph.
VARIABLE_SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"  # Of a variable's key in TensorFlow 2.

_VARIABLE_KINDS = ["trainable", "local", "model", "metric", "moving_average"]

# The type by field, or by field and then the key of the nearest map entry above it.
EMBEDDED: dict[str, str | dict[str, str]] = {
    "tensorflow.Event.graph_def": "tensorflow.GraphDef",
    "tensorflow.Event.meta_graph_def": "tensorflow.MetaGraphDef",
    "tensorflow.TaggedRunMetadata.run_metadata": "tensorflow.RunMetadata",
    "tensorflow.AttrValue.s": {"config_proto": "tensorflow.ConfigProto"},
    "tensorflow.CollectionDef.BytesList.value": {
        "while_context": "tensorflow.WhileContextDef",
        "cond_context": "tensorflow.CondContextDef",
        "savers": "tensorflow.SaverDef",
        "queue_runners": "tensorflow.QueueRunnerDef",
        "variables": "tensorflow.VariableDef",
        "global_step": "tensorflow.VariableDef",
        **{f"{kind}_variables": "tensorflow.VariableDef" for kind in _VARIABLE_KINDS},
    },
}


def schema() -> Schema:
    """Returns the bundled TensorFlow schema."""
    return bundled("tensorflow")


def parse(name: str, data: bytes) -> Any:
    """Decodes a message of package `tensorflow`. Its fields are known only at run time."""
    return schema()[f"tensorflow.{name}"].decode(data)
