"""What the page shows of a diff. `page.html` says how, and escapes all that it is given."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from descodec.diffing.changes import Change, Entry, count_ops, summaries
from descodec.diffing.diff import Diff
from descodec.diffing.reporting.change_text import SIGNS, how_much
from descodec.diffing.reporting.figures import Curves, Histograms
from descodec.diffing.reporting.report import (
    first_changes,
    most_changed_first,
    split_alike,
    split_derived,
    verdict,
)
from descodec.display.layout import shorten
from descodec.display.text import printable
from descodec.display.words import counted
from descodec.families.graph import GraphPair
from descodec.path import Path, Step
from descodec.reports.page import charts, layout
from descodec.reports.page.neighbourhood import neighbourhood
from descodec.reports.page.tree import change_tree
from descodec.tensors.dtypes import spell_shape
from descodec.tensors.tensor import Port, Signature

# The most that a page holds of each. It says how many more there are.
_CHANGES = 1000
_DERIVED = 200
_PICTURES = 10
_CHARTS = 200

_Listed = dict[str, Change]  # By their anchors in the page.


class Side(NamedTuple):
    name: str
    signatures: Sequence[Signature] = ()


class Some(NamedTuple):
    """The first of many things."""

    shown: Sequence[Any]
    left_out: int


def render_page(diff: Diff, a: Side, b: Side, graphs: Sequence[GraphPair], reveal: bool) -> str:
    edits, derived = split_derived(diff.entries)
    listed, unlisted = _listed(edits, "change", _CHANGES)
    listed_derived, unlisted_derived = _listed(derived, "derived", _DERIVED)
    figures = sorted(diff.figures, key=lambda figure: not figure.findings)
    return _template().render(
        a=a,
        b=b,
        differs=bool(diff),
        verdict=verdict(count_ops(edits), diff.caveats),
        notes=diff.notes,
        signatures=_signatures(a.signatures, b.signatures),
        pictures=_pictures(graphs, edits, listed, listed_derived),
        weights=_some(most_changed_first(edits), _CHARTS),
        columns=_some([each for each in figures if isinstance(each, Histograms)], _CHARTS),
        curves=_some([each for each in figures if isinstance(each, Curves)], _CHARTS),
        alike=split_alike(edits)[0],
        changes=Some(change_tree(listed, reveal), unlisted),
        derived=Some(change_tree(listed_derived, reveal), unlisted_derived),
        derived_count=len(derived),
        reveal=reveal,
    )


def _template() -> Template:
    environment = Environment(
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        loader=PackageLoader(__package__, "."),
    )
    environment.globals |= {"charts": charts, "layout": layout, "signs": SIGNS}
    environment.filters |= {"counted": counted, "how_much": how_much, "shorten": shorten}
    return environment.get_template("page.html")


def _visible(value: object) -> object:
    """Escaping stops markup. This stops characters that would hide or reorder the text."""
    return printable(value) if type(value) is str else value


def _some(things: Sequence[Any], limit: int) -> Some:
    return Some(things[:limit], max(len(things) - limit, 0))


def _listed(entries: Sequence[Entry], name: str, limit: int) -> tuple[_Listed, int]:
    """The first changes, and how many are left."""
    shown, left = first_changes(entries, limit)
    return {f"{name}-{number}": change for number, change in enumerate(shown, 1)}, left


def _signatures(a: Sequence[Signature], b: Sequence[Signature]) -> dict[str, list[list[str]]]:
    """For each signature, a row for each input and output: what it is, its name, A's and B's."""
    rows: defaultdict[str, dict[tuple[str, str], list[str]]] = defaultdict(dict)
    for column, signatures in enumerate((a, b), 2):
        for signature in signatures:
            for role, ports in [("input", signature.inputs), ("output", signature.outputs)]:
                for name, port in ports.items():
                    row = rows[signature.name].setdefault((role, name), [role, name, "", ""])
                    row[column] = _spell_port(port)
    return {name: sorted(ports.values()) for name, ports in rows.items()}


def _spell_port(port: Port) -> str:
    shape = spell_shape(port.shape).replace(" ", "")  # So that a narrow column keeps it whole.
    return f"{port.dtype} {shape}, optional" if port.optional else f"{port.dtype} {shape}"


def _pictures(
    graphs: Sequence[GraphPair], edits: Sequence[Entry], listed: _Listed, derived: _Listed
) -> Some:
    unlisted = ((None, change) for change, _ in summaries(edits if graphs else []))
    edited = _by_node(graphs, chain(listed.items(), unlisted))
    affected = _by_node(graphs, derived.items())
    wanted = [pair for pair in graphs if pair.path in edited]
    pictures = []
    for pair in [pair for pair in wanted if any(edited[pair.path].values())][:_PICTURES]:
        near = neighbourhood(pair, edited[pair.path], affected[pair.path])
        if near.vertices:
            pictures.append((pair.title, near, layout.lay_out(len(near.vertices), near.edges)))
    return Some(pictures, len(wanted) - len(pictures))


def _by_node(
    graphs: Sequence[GraphPair], changes: Iterable[tuple[str | None, Change]]
) -> defaultdict[Path, dict[Step | None, str | None]]:
    """For each list of nodes, the step to each that has a change, and the first one's anchor."""
    lists = {pair.path.steps: pair.path for pair in graphs}
    depths = {len(steps) for steps in lists}
    anchors: defaultdict[Path, dict[Step | None, str | None]] = defaultdict(dict)
    for anchor, change in changes:
        steps = change.path.steps
        for depth in depths:
            if depth < len(steps) and steps[:depth] in lists:
                anchors[lists[steps[:depth]]].setdefault(steps[depth], anchor)
    return anchors
