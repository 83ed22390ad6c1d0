"""Changes as a tree of their paths, with old beside new."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from descodec.diffing.changes import Change
from descodec.diffing.reporting.brief import around_difference, brief
from descodec.diffing.reporting.change_text import account
from descodec.path import Path, Step

_ROOM = 240  # Characters for one value.


class Leaf(NamedTuple):
    """One change: two values, or lines that tell of it, or both."""

    anchor: str
    op: str
    path: Path
    label: str = ""
    old: str | None = None
    new: str | None = None
    lines: Sequence[str] = ()


class Branch(NamedTuple):
    label: str
    size: int  # How many changes are below it.
    children: "list[Branch | Leaf]"


def change_tree(changes: dict[str, Change], reveal: bool) -> list[Branch | Leaf]:
    """`changes` maps each one's anchor in the page to it."""
    return _children([_leaf(anchor, change, reveal) for anchor, change in changes.items()], 0)


def _children(leaves: list[Leaf], depth: int) -> list[Branch | Leaf]:
    """The first `depth` steps are the same in each one's path."""
    groups = defaultdict(list)
    for leaf in leaves:
        groups[leaf.path.steps[depth : depth + 1]].append(leaf)
    nodes: list[Branch | Leaf] = []
    for group in groups.values():
        shared = _shared_length([leaf.path.steps for leaf in group])
        if len(group) > 1 and shared > depth:
            label = _label(group[0].path.steps[depth:shared])
            nodes.append(Branch(label, len(group), _children(group, shared)))
        else:
            nodes += [leaf._replace(label=_label(leaf.path.steps[depth:])) for leaf in group]
    return nodes


def _shared_length(paths: list[tuple[Step, ...]]) -> int:
    columns = enumerate(zip(*paths, strict=False))
    return next((n for n, steps in columns if len(set(steps)) > 1), min(map(len, paths)))


def _label(steps: tuple[Step, ...]) -> str:
    return str(Path(steps)) or "(all of it)"


def _leaf(anchor: str, change: Change, reveal: bool) -> Leaf:
    leaf = Leaf(anchor, change.op, change.shown_path(reveal))
    is_told = change.tensor or change.op == "move" or "summary" in (change.details or {})
    if is_told or (change.redacted and not reveal):
        return leaf._replace(lines=account(change, _ROOM, reveal))
    if change.op == "add":
        return leaf._replace(new=brief(change.held_new, _ROOM, change.path, reveal=reveal))
    if change.op == "remove":
        return leaf._replace(old=brief(change.held_old, _ROOM, change.path, reveal=reveal))
    values = change.held_old, change.held_new
    old, new, *remark = around_difference(*values, _ROOM, change.path, reveal)
    return leaf._replace(old=old, new=new, lines=remark)
