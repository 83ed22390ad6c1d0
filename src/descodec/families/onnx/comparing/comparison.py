"""Diffs of whole models."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy

from descodec.diffing.compare import diff_messages
from descodec.diffing.diff import Diff
from descodec.diffing.rules import DiffOptions, Rules
from descodec.display.text import spell
from descodec.errors import DecodeError
from descodec.families.onnx.comparing.alignment import Alignment
from descodec.families.onnx.comparing.aspects import require_names
from descodec.families.onnx.comparing.faults import disregarded_faults, fault_changes
from descodec.families.onnx.comparing.spellings import tidy
from descodec.families.onnx.comparing.structure import structure_changes
from descodec.families.onnx.comparing.weights import Weights, external_pairs, pairs_by_place
from descodec.families.onnx.model import Model
from descodec.reflect.plan import Plan

_SCALED = ("Resize", "Upsample")  # They take sizes as floats.
_MOST_SIZES = 16  # The pads of a tensor with eight axes.


@contextmanager
def _text_names() -> Iterator[None]:
    """protobuf reads a proto2 string that is not UTF-8, but will not write one."""
    try:
        yield
    except UnicodeDecodeError as error:
        name = spell(error.object[:100])
        raise DecodeError(f"the name {name} is not UTF-8, so only --exact can compare it") from None


@_text_names()
def aligned(a: Model, b: Model) -> Alignment:
    """Changes both models in place, so that what is the same in them is written alike."""
    tidy(a)
    tidy(b)
    return Alignment(a, b)


@_text_names()
def diff_models(plan: Plan, a: Model, b: Model, options: DiffOptions) -> Diff:
    originals = [deepcopy(model.proto) for model in (a, b) if options.given]
    faults = list(fault_changes(disregarded_faults(a), disregarded_faults(b)))
    alignment = aligned(a, b)
    weights = Weights(plan, a, b, pairs_by_place(a, b, alignment), options)
    require_names(weights.root, options.given, a)
    found = Diff([change for change in faults if options.scope.at(change.path).counts])
    return found + structure_changes(plan, a, b, alignment, options) + weights.diff(originals)


@_text_names()
def differ_in_structure(plan: Plan, a: Model, b: Model, rules: Rules) -> bool:
    """Whether more has changed than training changes. Reads no weight."""
    if _tensor_outlines(a) != _tensor_outlines(b):
        return True
    return bool(structure_changes(plan, a, b, aligned(a, b), DiffOptions(rules=rules)))


def _tensor_outlines(model: Model) -> Counter[object]:
    """Each tensor's dtype and shape, with its values unless it looks like a trained weight."""
    nodes = (node for body in model.bodies for node in body.nodes)
    scales = {name for node in nodes if node.op_type in _SCALED for name in node.input}
    outlines: Counter[object] = Counter()
    for held in model.tensors:
        tensor = held.tensor
        is_small = tensor.size <= _MOST_SIZES and bool(tensor.dtype.width)
        is_fixed = held.slot is not None or held.value in scales or tensor.dtype.name == "int32"
        counts = tensor.dtype.name == "int64" or (is_small and (is_fixed or not tensor.shape))
        values = [hash(each.tobytes()) for each in tensor.chunks()] if counts else []
        outlines[tensor.dtype, tensor.shape, *values] += 1
    return outlines


def diff_exactly(
    plan: Plan, models: tuple[Model, Model], messages: tuple[bytes, bytes], options: DiffOptions
) -> Diff:
    """Compares the messages as they stand, and then the data that is outside them."""
    weights = Weights(plan, *models, external_pairs(*models), options)
    inside = diff_messages(plan, *messages, options)
    outside = weights.diff([model.proto for model in models])
    return inside + outside if outside else inside
