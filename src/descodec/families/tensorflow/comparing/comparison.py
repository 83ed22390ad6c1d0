"""Diffs under TensorFlow's rules: of checkpoints and whole SavedModels."""

from collections import Counter

from descodec.diffing.compare import diff_messages
from descodec.diffing.diff import Diff
from descodec.diffing.rules import DiffOptions
from descodec.families.parts import catalog_of, tensor_catalog
from descodec.families.tensorflow.bundled import schema
from descodec.families.tensorflow.checkpoints.checkpoint import open_checkpoint, variables_of
from descodec.families.tensorflow.comparing.checkpoint_diff import CheckpointPairing
from descodec.families.tensorflow.comparing.folders import file_changes
from descodec.families.tensorflow.comparing.graph_diff import GraphComparison
from descodec.families.tensorflow.comparing.keras_metadata import adopt_layer_names
from descodec.families.tensorflow.comparing.messages import object_starts, pairing_notes
from descodec.families.tensorflow.comparing.model_report import in_review_order
from descodec.families.tensorflow.comparing.placing import Graphs
from descodec.families.tensorflow.comparing.savers import misplaced_variables
from descodec.families.tensorflow.object_graphs import CHECKPOINT_OBJECTS, KERAS, OBJECTS
from descodec.families.tensorflow.recognition import KERAS_METADATA, is_model_file
from descodec.families.tensorflow.saved_model import files_beside, keras_metadata, read_model
from descodec.path import Name, Path
from descodec.query.binding import Parts, Root


def diff_checkpoints(a: str, b: str, options: DiffOptions, exact: bool) -> Diff:
    """A SavedModel stands for its variables, which go by the names that they have on their own."""
    old, new = (
        variables_of(x, alone=True) if is_model_file(x) else open_checkpoint(x) for x in (a, b)
    )
    tensors = CheckpointPairing(old, new, options, exact)
    options.bind(Root(None, parts=_checkpoint_starts(tensors, options)))
    changes = in_review_order(tensors.changes(), Graphs())
    return Diff(changes, pairing_notes(Counter(), tensors.objects))


def diff_saved_models(a: str, b: str, options: DiffOptions, exact: bool) -> Diff:
    """Compares two `saved_model.pb` or `.pbtxt` files, and all that is beside them."""
    plan, keras = schema()["tensorflow.SavedModel"].plan, schema()[KERAS_METADATA].plan
    tensors = CheckpointPairing(variables_of(a), variables_of(b), options, exact)
    old, new = read_model(a), read_model(b)
    align = not exact and (old != new or bool(options.given))
    comparison = GraphComparison(plan, old, new, align, tensors.weights)
    files = files_beside(a), files_beside(b)
    starts = {
        **_checkpoint_starts(tensors, options),
        **object_starts(OBJECTS, comparison.objects, options),
        **{start: catalog_of(sorted(side[start]) for side in files) for start in files[0]},
        KERAS: keras,
    }
    options.bind(Root(plan, parts=starts))
    found = comparison.diff(options) + _keras_changes(a, b, options, exact)
    found += file_changes(*files, options, exact)
    changes = [*found.entries, *tensors.changes()]
    if tensors.old and tensors.new:
        changes += misplaced_variables(comparison.objects, tensors.objects, options)
    notes = pairing_notes(comparison.generated, comparison.objects + tensors.objects)
    return Diff(in_review_order(changes, comparison.graphs), notes + found.notes)


def _keras_changes(a: str, b: str, options: DiffOptions, exact: bool) -> Diff:
    codec = schema()[KERAS_METADATA]
    old, new = (codec.decode(keras_metadata(file)) for file in (a, b))
    if not exact:
        adopt_layer_names(list(zip(old.nodes, new.nodes, strict=False)))
    at = Path((Name(KERAS),))
    return diff_messages(codec.plan, codec.encode(old), codec.encode(new), options, at)


def _checkpoint_starts(tensors: CheckpointPairing, options: DiffOptions) -> Parts:
    if not options.given:
        return {}
    objects = object_starts(CHECKPOINT_OBJECTS, tensors.objects, options)
    return {"tensors": tensor_catalog(tensors.old, tensors.new), **objects}
