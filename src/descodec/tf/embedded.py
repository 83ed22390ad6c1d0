"""Where TensorFlow keeps a serialized message in a bytes field."""

_VARIABLE_KINDS = ["trainable", "local", "model", "metric", "moving_average"]

# By field, then by the map key that the field is under. None stands for any key.
_TYPES: dict[str, dict[str | None, str]] = {
    "tensorflow.Event.graph_def": {None: "GraphDef"},
    "tensorflow.Event.meta_graph_def": {None: "MetaGraphDef"},
    "tensorflow.TaggedRunMetadata.run_metadata": {None: "RunMetadata"},
    "tensorflow.AttrValue.s": {"config_proto": "ConfigProto"},
    "tensorflow.CollectionDef.BytesList.value": {
        "while_context": "WhileContextDef",
        "cond_context": "CondContextDef",
        "savers": "SaverDef",
        "queue_runners": "QueueRunnerDef",
        "variables": "VariableDef",
        "global_step": "VariableDef",
        **{f"{kind}_variables": "VariableDef" for kind in _VARIABLE_KINDS},
    },
}

OBJECT_GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"  # A checkpoint's tensor that holds the next type.
OBJECT_GRAPH_TYPE = "tensorflow.TrackableObjectGraph"


def embedded_type(field: str, key: str | None) -> str | None:
    """Returns the type inside the field of this full name, under the nearest map key above it."""
    types = _TYPES.get(field, {})
    name = types.get(key) or types.get(None)
    return f"tensorflow.{name}" if name else None
