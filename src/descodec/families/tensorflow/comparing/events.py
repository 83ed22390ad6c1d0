"""Comparing two events by the graphs that they hold."""

from copy import deepcopy
from typing import Any

from descodec.diffing.changes import Change
from descodec.diffing.compare import diff_messages
from descodec.diffing.diff import Diff
from descodec.diffing.rules import DiffOptions
from descodec.errors import DecodeError
from descodec.families.tensorflow.bundled import EMBEDDED, schema
from descodec.families.tensorflow.comparing.graph_diff import GraphComparison
from descodec.families.tensorflow.comparing.model_report import in_review_order
from descodec.path import Name, Path, Qualified
from descodec.reflect import runtime


def holder_changes(field: str, a: Any, b: Any, options: DiffOptions) -> list[Change] | None:
    """Compares two messages whose `field` holds graphs as bytes, or declines."""
    holder = a.DESCRIPTOR.full_name
    plan = schema()[str(EMBEDDED[f"{holder}.{field}"])].plan
    try:
        comparison = GraphComparison(plan, getattr(a, field), getattr(b, field), True, record=True)
    except DecodeError:
        return None
    if options.given and not comparison.generated.total():
        return None  # Rules that choose elements by their content apply only in the usual way.
    plain = options.without_paths()
    rest = [deepcopy(a), deepcopy(b)]
    for message in rest:
        message.ClearField(field)
    old, new = map(runtime.serialize, rest)
    changes = Diff(in_review_order(comparison.diff(plain).entries, comparison.graphs))
    at = Path((Name(field), Qualified(plan.name)))
    return [*diff_messages(schema()[holder].plan, old, new, plain), *changes.under(at)]
