"""The tools around TensorFlow: Serving, Metadata, TensorBoard's plug-ins and the profiler."""

from typing import TYPE_CHECKING, Any, ClassVar

from descodec.families.family import VARINT, Family, Usual

if TYPE_CHECKING:
    from descodec.diffing.rules import Rules

_FIRST = rb"\n" + VARINT  # The start of field 1, if that is a message or a string.
_TEXT = r"\.(pbtxt|txtpb|textproto|textpb)"


def _has_inputs(request: Any) -> bool:
    tensors = request.inputs.values()
    return bool(tensors) and all(each.dtype and each.HasField("tensor_shape") for each in tensors)


def _is_prediction_log(log: Any) -> bool:
    kind = log.WhichOneof("log_type")
    if kind == "predict_log":
        return _has_inputs(log.predict_log.request)
    if kind not in ("classify_log", "regress_log", "multi_inference_log"):
        return False
    given = getattr(log, kind).request.input
    examples = [*given.example_list.examples, *given.example_list_with_context.examples]
    return any(
        each.WhichOneof("kind") for one in examples for each in one.features.feature.values()
    )


class Serving(Family):
    name = "tensorflow-serving"
    packages = ("tensorflow.serving",)
    usual = (
        Usual(
            "tensorflow.serving.PredictionLog",
            "tf_serving_warmup_requests",
            "(classify|regress|predict|multi_inference|session_run)_log request",
            rb"[\x12\x1a\x22\x32]" + VARINT + _FIRST + rb"[\n\x12]",
            hallmark=_is_prediction_log,
        ),
        Usual(
            "tensorflow.serving.PredictionLog",
            opening="log_metadata model_spec",
            start=_FIRST * 2,
            numbers=(1, 6),
            hallmark=_is_prediction_log,
        ),
        Usual(
            "tensorflow.serving.PredictRequest",
            opening="model_spec name (signature_name )?inputs",
            start=_FIRST * 2 + rb".{1,300}?\x12.{1,5}\n.{2,200}?\x12.{1,5}\x08[\x01-\x21]\x12",
            numbers=(1, 2),
            hallmark=_has_inputs,
        ),
        Usual("tensorflow.serving.ModelServerConfig", opening="model_config_list"),
        Usual("tensorflow.serving.MonitoringConfig", opening="prometheus_config"),
        Usual(
            "tensorflow.serving.BatchingParameters",
            opening="(max_batch_size|batch_timeout_micros|max_enqueued_batches|num_batch_threads"
            "|thread_pool_name|enable_large_batch_splitting|max_execution_batch_size) value"
            "|allowed_batch_sizes|pad_variable_length_inputs"
            # JSON has no "value".
            "|max_batch_size (batch_timeout_micros|max_enqueued_batches|num_batch_threads)",
        ),
    )
    keys: ClassVar = {"tensorflow.serving.ModelConfigList.config": "name"}

    @property
    def rules(self) -> "Rules":
        from descodec.families.tensorflow.rules import RULES

        return RULES | super().rules


def _is_schema(schema: Any) -> bool:
    features = schema.feature
    constraints = ("presence", "shape", "value_count", "value_counts")
    is_constrained = any(each.HasField(field) for each in features for field in constraints)
    return is_constrained and all(each.name and each.type for each in features)


def _are_statistics(statistics: Any) -> bool:
    features = [feature for dataset in statistics.datasets for feature in dataset.features]
    kinds = [(feature, feature.WhichOneof("stats")) for feature in features]
    counted = any(kind and getattr(each, kind).HasField("common_stats") for each, kind in kinds)
    return counted and all(feature.name or feature.path.step for feature in features)


_FEATURE = _FIRST * 2 + rb".{1,300}?\x30[\x01-\x04]"  # Its name, and soon its type.
_NAMED_LISTS = ["feature", "sparse_feature", "weighted_feature", "string_domain"]


class Metadata(Family):
    name = "tensorflow-metadata"
    packages = ("tensorflow.metadata",)
    usual = (
        Usual(
            "tensorflow.metadata.v0.Schema",
            rf"schema{_TEXT}",
            "(feature|sparse_feature|string_domain) name|default_environment",
            _FEATURE,
            hallmark=_is_schema,
        ),
        Usual(
            "tensorflow.metadata.v0.DatasetFeatureStatisticsList",
            r"FeatureStats\.pb|stats_tfrecord",
            "datasets (name )?(num_examples|features)",
            _FIRST + rb"(\n.{1,300}?)?\x10" + VARINT + rb"\x1a",
            hallmark=_are_statistics,
        ),
        Usual(
            "tensorflow.metadata.v0.Anomalies",
            rf"SchemaDiff\.pb|anomalies{_TEXT}",
            "baseline feature|anomaly_info|anomaly_name_format",
            _FIRST + _FEATURE,
            hallmark=lambda anomalies: _is_schema(anomalies.baseline),
        ),
    )
    keys: ClassVar = {f"tensorflow.metadata.v0.Schema.{name}": "name" for name in _NAMED_LISTS}


class TensorBoard(Family):
    name = "tensorboard"
    packages = ("tensorboard",)
    usual = (
        Usual(
            "tensorboard.projector.ProjectorConfig",
            r"projector_config\.pbtxt",
            "(model_checkpoint_path )?embeddings (tensor_name|tensor_path|metadata_path)",
        ),
    )


def _is_profile(space: Any) -> bool:
    planes = space.planes
    is_described = any(plane.event_metadata or plane.stat_metadata for plane in planes)
    return is_described and any(plane.name.startswith(("/host:", "/device:")) for plane in planes)


class Profiler(Family):
    name = "tensorflow"
    packages = ("tensorflow.profiler",)
    usual = (
        Usual(
            "tensorflow.profiler.XSpace",
            r".*\.xplane\.pb",
            "planes (id )?name",
            _FIRST + rb"(\x08" + VARINT + rb")?\x12.(/host:|/device:|Task Environment)",
            hallmark=_is_profile,
        ),
    )
    keys: ClassVar = {"tensorflow.profiler.XSpace.planes": "name"}
