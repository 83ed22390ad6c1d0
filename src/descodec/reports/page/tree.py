"""Changes as a tree of their paths, with old beside new."""

from collections.abc import Sequence
from dataclasses import dataclass, field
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
    label: str
    path: str
    old: str | None = None
    new: str | None = None
    lines: Sequence[str] = ()


@dataclass
class Branch:
    label: str
    count: int = 0  # Of the changes below it.
    children: "list[Branch | Leaf]" = field(default_factory=list)


_Item = tuple[tuple[Step, ...], Leaf]  # The steps that are left of a change's path.


def change_tree(changes: dict[str, Change], reveal: bool) -> list[Branch | Leaf]:
    """`changes` maps each one's anchor in the page to it."""
    items = []
    for anchor, change in changes.items():
        path = change.shown_path(reveal)
        items.append((path.steps, _leaf(anchor, change, path, reveal)))
    return _children(items)


def _children(items: list[_Item]) -> list[Branch | Leaf]:
    groups: dict[tuple[Step, ...], list[_Item]] = {}
    for item in items:
        groups.setdefault(item[0][:1], []).append(item)
    nodes: list[Branch | Leaf] = []
    for group in groups.values():
        size = _shared_length([steps for steps, _ in group]) if len(group) > 1 else 0
        if size:
            below = _children([(steps[size:], leaf) for steps, leaf in group])
            nodes.append(Branch(_label(group[0][0][:size]), len(group), below))
        else:
            nodes += [leaf._replace(label=_label(steps)) for steps, leaf in group]
    return nodes


def _shared_length(paths: list[tuple[Step, ...]]) -> int:
    columns = enumerate(zip(*paths, strict=False))
    return next((n for n, steps in columns if len(set(steps)) > 1), min(map(len, paths)))


def _label(steps: tuple[Step, ...]) -> str:
    return str(Path(steps)) or "(all of it)"


def _leaf(anchor: str, change: Change, path: Path, reveal: bool) -> Leaf:
    leaf = Leaf(anchor, change.op, "", str(path))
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
