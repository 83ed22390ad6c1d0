"""A diff for people to read: what is listed, in which order, and under which headings."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from descodec.diffing.changes import Change, Entry, count_ops, every_change, summaries
from descodec.diffing.reporting.change_text import SIGNS, WIDTH, change_lines, how_much
from descodec.display.text import printable
from descodec.display.words import and_more, counted
from descodec.path import Name

_FEW = 3  # More changes than this to tensors make a table, and more that are alike make one line.
_TENSORS = (Name("tensors"),)
_VERBS = {"change": "changed", "add": "added", "remove": "removed", "move": "moved"}
_COLORS = {"+": 32, "-": 31, "~": 33, ">": 36}

_SHORTEST_HEADING = 32  # Characters. A shorter start is quicker to read in place.
_ROOMY = 64  # A path up to this long leaves room for its values.
_LONGEST = 80  # A longer path is split even if it shares nothing.

_Steps = list[str]  # A path's steps, each as it is spelled.


class Report(NamedTuple):
    """With a `limit`, a report is arranged to be read, and `hint` says how to see the rest.

    With none, it lists every change in order, each with its whole path.
    """

    limit: int | None
    color: bool
    reveal: bool
    hint: str

    def render(self, entries: Sequence[Entry], notes: Sequence[str], caveats: Sequence[str]) -> str:
        edits, derived = split_derived(entries)
        heading = f"Derived from these: {counted(len(derived), 'more change')}" if derived else ""
        if self.limit is None:
            lines = self._in_full(edits)
            lines += [f"{heading}:", *self._in_full(derived)] if derived else []
        else:
            lines = list(self._arranged(edits, max(self.limit, 0)))
            lines += [heading + self.hint] if derived else []
        if self.color:
            lines = list(map(_painted, lines))
        for note in notes:
            lines += textwrap.wrap(f"Note: {printable(note)}", WIDTH, subsequent_indent="  ")
        return "\n".join([*lines, verdict(count_ops(edits), caveats)])

    def _in_full(self, entries: Sequence[Entry]) -> list[str]:
        lines = []
        for change in every_change(entries):
            lines += change_lines(change, str(change.shown_path(self.reveal)), "", self.reveal)
        return lines

    def _arranged(self, edits: Sequence[Entry], limit: int) -> Iterator[str]:
        """Each part has its own limit, so that many edits to a graph do not hide its weights."""
        in_table = most_changed_first(edits)
        if len(in_table) <= _FEW:
            in_table = []
        rest = _without(edits, in_table)
        yield from self._listing([entry for entry in rest if not _is_of_tensor(entry)], limit)
        yield from self._listing([entry for entry in rest if _is_of_tensor(entry)], limit)
        if in_table:
            yield f"{counted(len(in_table), 'tensor')} with other values, the most changed first:"
            yield from self._table(in_table[:limit])
            yield from self._more(len(in_table) - limit)

    def _listing(self, entries: Sequence[Entry], limit: int) -> Iterator[str]:
        if not entries:
            return
        groups, entries = split_alike(entries)
        for words, group in groups[:limit]:
            head = f"{SIGNS[group[0].op]} {len(group):,} {printable(words)}, such as"
            example = str(group[0].shown_path(self.reveal))
            fits = len(head) + len(example) < WIDTH
            yield from [f"{head} {example}"] if fits else [head, f"    {example}"]
        shown, left = first_changes(entries, limit)
        spelled = [([str(step) for step in c.shown_path(self.reveal).steps], c) for c in shown]
        yield from self._headed(spelled, "")
        yield from self._more(left + sum(len(group) for _, group in groups[limit:]))

    def _headed(self, changes: list[tuple[_Steps, Change]], indent: str) -> Iterator[str]:
        """The long start that several paths share is said once, as a heading above their ends."""
        for start, group in groupby(changes, lambda each: _shortest_heading(each[0])):
            run = list(group)
            size = _heading_size([steps for steps, _ in run]) if start else 0
            if size:
                yield indent + _label(run[0][0][:size], indent)
                yield from self._headed([(steps[size:], c) for steps, c in run], indent + "  ")
            else:
                for steps, change in run:
                    yield from change_lines(change, _label(steps, indent), indent, self.reveal)

    def _table(self, changes: Sequence[Change]) -> Iterator[str]:
        paths = [str(change.shown_path(self.reveal)) for change in changes]
        tensors = [change.tensor or {} for change in changes]
        counts = [f"{each['changed']:,} of {each['total']:,}" for each in tensors]
        room = min(max(map(len, paths), default=0), WIDTH * 2 // 3)
        width = max(map(len, counts), default=0)
        for path, count, tensor in zip(paths, counts, tensors, strict=True):
            yield f"{SIGNS['change']} {path:{room}}  {count:>{width}}{how_much(tensor)}"

    def _more(self, count: int) -> list[str]:
        return [f"... {and_more(count)}{self.hint}"] if count > 0 else []


def first_changes(entries: Sequence[Entry], limit: int) -> tuple[list[Change], int]:
    """The first changes as a short report lists them, and how many those leave out."""
    shown = list(islice(summaries(entries), limit))
    left = sum(count_ops(entries).values()) - sum(number for _, number in shown)
    return [change for change, _ in shown], left


def split_derived(entries: Sequence[Entry]) -> tuple[Sequence[Entry], list[Change]]:
    """The edits, and the changes that follow from them. With no edit, none follows from one."""
    derived = [entry for entry in entries if isinstance(entry, Change) and entry.derived]
    if len(derived) in (0, len(entries)):
        return entries, []
    return _without(entries, derived), derived


def split_alike(entries: Sequence[Entry]) -> tuple[list[tuple[str, list[Change]]], Sequence[Entry]]:
    """The large groups that share an op and the words in `details["like"]`, and the rest."""
    alike: defaultdict[tuple[str, str], list[Change]] = defaultdict(list)
    for entry in entries:
        if isinstance(entry, Change) and entry.details and "like" in entry.details:
            alike[entry.op, entry.details["like"]].append(entry)
    groups = [(words, group) for (_, words), group in alike.items() if len(group) > _FEW]
    return groups, _without(entries, [change for _, group in groups for change in group])


def _without(entries: Sequence[Entry], taken: Sequence[Change]) -> Sequence[Entry]:
    if not taken:
        return entries
    identities = set(map(id, taken))
    return [entry for entry in entries if id(entry) not in identities]


def most_changed_first(entries: Sequence[Entry]) -> list[Change]:
    """The changes to tensors' values, by their largest difference. A new NaN outranks all."""

    def size(change: Change) -> float:
        summary = change.tensor or {}
        return math.inf if summary.get("nan") else summary.get("max_abs") or 0

    changes = (entry for entry in entries if isinstance(entry, Change))
    return sorted((c for c in changes if c.tensor and not c.redacted), key=size, reverse=True)


def verdict(counts: Mapping[str, int], caveats: Sequence[str]) -> str:
    limits = f" ({printable('; '.join(caveats))})" if caveats else ""
    if not counts:
        return f"No differences{limits}"
    parts = [f"{counts[op]:,} {verb}" for op, verb in _VERBS.items() if op in counts]
    return f"{counted(sum(counts.values()), 'difference')}: {', '.join(parts)}{limits}"


def _is_of_tensor(entry: Entry) -> bool:
    return isinstance(entry, Change) and entry.path.steps[:1] == _TENSORS


def _cuts(steps: _Steps) -> list[int]:
    """Where a heading can end: once it is long enough, and not between a list and its element."""
    cuts, length = [], 0
    for place, step in enumerate(steps):
        if length >= _SHORTEST_HEADING and not step.startswith("["):
            cuts.append(place)
        length += len(step)
    return cuts


def _shortest_heading(steps: _Steps) -> _Steps:
    cuts = _cuts(steps)
    return steps[: cuts[0]] if cuts else []


def _heading_size(paths: list[_Steps]) -> int:
    """How many steps to take from paths that have the same shortest heading."""
    first, others = paths[0], paths[1:]
    if max([len("".join(steps)) for steps in paths]) <= (_ROOMY if others else _LONGEST):
        return 0
    cuts = _cuts(first)
    if not others:
        return next((cut for cut in cuts if len("".join(first[cut:])) <= _ROOMY), cuts[-1])
    for steps in others:
        cuts = [cut for cut in _cuts(steps) if cut in cuts and steps[:cut] == first[:cut]]
    return cuts[-1]


def _label(steps: _Steps, indent: str) -> str:
    text = "".join(steps)
    return text if indent else text.removeprefix(".")


def _painted(line: str) -> str:
    text = line.lstrip()
    code = _COLORS.get(text[0]) if text[1:2] == " " else None
    return f"\x1b[{code}m{line}\x1b[0m" if code else line
