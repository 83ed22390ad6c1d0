"""Diffs of whole models."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy

from descodec.diffing.compare import diff_messages
from descodec.diffing.diff import Diff
from descodec.diffing.rules import DiffOptions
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


def diff_exactly(
    plan: Plan, models: tuple[Model, Model], messages: tuple[bytes, bytes], options: DiffOptions
) -> Diff:
    """Compares the messages as they stand, and then the data that is outside them."""
    weights = Weights(plan, *models, external_pairs(*models), options)
    inside = diff_messages(plan, *messages, options)
    outside = weights.diff([model.proto for model in models])
    return inside + outside if outside else inside
