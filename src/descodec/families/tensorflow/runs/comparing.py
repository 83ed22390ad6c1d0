"""Comparing runs by what they recorded, and not by when or into which file."""

import posixpath
import re
from collections.abc import Iterator

from descodec.diffing.changes import Change
from descodec.diffing.compare import diff_messages
from descodec.diffing.diff import Diff
from descodec.diffing.equality import Equality
from descodec.diffing.pairing.traits import pair_by
from descodec.diffing.reporting.figures import Curves
from descodec.diffing.rules import DiffOptions
from descodec.diffing.streams import diff_streams
from descodec.display.remarks import caveat
from descodec.display.words import counted
from descodec.families.family import Opened
from descodec.families.tensorflow.bundled import parse, schema
from descodec.families.tensorflow.runs.folders import TOP, has_other_files
from descodec.families.tensorflow.runs.run import (
    SCALARS,
    Run,
    count_superseded,
    is_same_setting,
    read_runs,
    run_path,
    session_plan,
    starts_of,
    superseded_note,
)
from descodec.families.tensorflow.runs.tags import TagComparison, curve_of, in_a_line
from descodec.path import AnyDepth, Key, Name, Path
from descodec.query.binding import Root
from descodec.query.fields import field_at
from descodec.query.scope import IGNORE, ONLY, Rule

_TIME_NAME = re.compile(r"(.*/)?\d{10}\.\d+")
_PARTS = [Name(name) for name in ("runs", "hparams", "tags", "events")]


def speaks_of_records(options: DiffOptions) -> bool:
    """Whether a rule, such as `[*].step`, has a meaning only where records are compared."""
    plan = schema()["tensorflow.Event"].plan
    for rule in options.given:
        steps = rule.pattern.steps
        if not steps or _is_needless(rule) or any(step in _PARTS for step in steps):
            continue
        if isinstance(steps[0], AnyDepth):
            if rule.option == ONLY:  # It may be after something in a summary.
                return True
        elif not isinstance(steps[0], Name) or field_at(plan, steps[0]):
            return True
    return False


def _is_needless(rule: Rule) -> bool:
    return rule.option == IGNORE and rule.pattern.steps[-1:] == (Name("wall_time"),)


def diff_runs(a: Opened, b: Opened, options: DiffOptions) -> Diff:
    old, new = read_runs(a), read_runs(b)
    options.given = [rule for rule in options.given if not _is_needless(rule)]
    options.bound_scope = options.without_paths().scope
    options.bind(Root(None, parts=starts_of(old, new)))
    notes = ["Only event files were compared."] if any(map(has_other_files, (a, b))) else []
    if purged := sum(run.purged for side in (old, new) for run in side.values()):
        caveat(f"not compared without --exact: {counted(purged, 'value')} that a restart took back")
    if superseded := count_superseded([*old.values(), *new.values()]):
        caveat(f"with {superseded_note(superseded)}")
    if len(old) == len(new) == 1:
        (ours,), (theirs,) = old, new
        if ours != theirs and TOP not in (ours, theirs):
            notes.append(f"Each side has one run, so {ours} was compared with {theirs}.")
        return _diff_run(None, old[ours], new[theirs], options) + Diff([], notes)
    for ours, theirs in _named_by_time(old.keys() - new.keys(), new.keys() - old.keys()):
        new[ours] = new.pop(theirs)
        notes.append("Runs that are named by the time were paired in order; paths use A's names.")
    diff = Diff([], notes)
    for name in sorted(old.keys() | new.keys()):
        found = _diff_run(name, old.get(name, Run()), new.get(name, Run()), options)
        if name not in old or name not in new:
            found.entries = [*_lone_run(name, old.get(name), new.get(name), found, options)]
        diff += found
    return diff


def _named_by_time(old: set[str], new: set[str]) -> list[tuple[str, str]]:
    """PyTorch's writer puts each set of hyperparameters in a run such as "1700000000.25"."""
    ours, theirs = (sorted(filter(_TIME_NAME.fullmatch, names)) for names in (old, new))
    return pair_by(ours, theirs, posixpath.dirname)


def _lone_run(
    name: str, a: Run | None, b: Run | None, found: Diff, options: DiffOptions
) -> Iterator[Change]:
    """One change stands for all that was `found` in a run that one side lacks."""
    path, run = run_path(name), a or b
    if run and (found or options.scope.at(path).counts) and (a or not options.partial):
        details = {"summary": f"a run with {counted(len(run.tags), 'tag')}"}
        yield Change("remove" if a else "add", path, details=details)


def _diff_run(name: str | None, a: Run, b: Run, options: DiffOptions) -> Diff:
    at, plain = run_path(name), options.without_paths()
    diff = Diff([*_hparam_changes(at, a, b, options), *_session_changes(at, a, b, options)])
    for tag in sorted(a.tags.keys() | b.tags.keys()):
        path, old, new = at / Name("tags") / Key(tag), a.tags.get(tag), b.tags.get(tag)
        scope = options.scope.at(path)
        if scope.ignored:
            continue
        comparison = TagComparison(old, new, plain, scope)
        changes = comparison.changes(path)
        diff.entries += changes
        if any(series and series.kind == SCALARS for series in (old, new)):
            step = comparison.diverges_at if old and new else None
            findings = [change.details["summary"] for change in changes if change.details]
            title = tag if name is None else f"{name}: {tag}"
            diff.figures.append(
                Curves(title, curve_of(old, step), curve_of(new, step), findings, step)
            )
    return diff + _diff_events(at / Name("events"), a, b, options)


def _diff_events(at: Path, a: Run, b: Run, options: DiffOptions) -> Diff:
    plan, inner = schema()["tensorflow.Event"].plan, options.within(at)
    if inner.scope.ignored:
        return Diff()
    old, new = (_without_repeats(run.events, options.without_paths()) for run in (a, b))
    return diff_streams(plan, old, new, inner).under(at)


def _hparam_changes(at: Path, a: Run, b: Run, options: DiffOptions) -> Iterator[Change]:
    old, new, same = a.hparams, b.hparams, Equality(options, False).same_scalar
    for name in sorted(old.keys() | (set() if options.partial else new.keys())):
        path, ours, theirs = at / Name("hparams") / Key(name), old.get(name), new.get(name)
        if not options.scope.at(path).counts:
            continue
        if name not in old or name not in new:
            yield Change("remove" if name in old else "add", path, ours, theirs)
        elif isinstance(ours, float) and isinstance(theirs, float):
            if not same(ours, theirs):
                yield Change("change", path, ours, theirs)
        elif not is_same_setting(ours, theirs):
            yield Change("change", path, ours, theirs)


def _session_changes(at: Path, a: Run, b: Run, options: DiffOptions) -> Iterator[Change]:
    """Compares what comes with hyperparameters, such as a trial's name and how it ended."""
    plain = options.without_paths()
    same_hparams = is_same_setting(a.hparams, b.hparams)
    for tag in sorted(a.sessions.keys() | b.sessions.keys()):
        path = at / Name("tags") / Key(tag)
        found = diff_streams(
            session_plan(), a.sessions.get(tag, []), b.sessions.get(tag, []), plain
        )
        changes = [change for change in found if same_hparams or not _is_of_digest(change)]
        if changes and options.scope.at(path).counts:
            op = "change" if tag in a.sessions and tag in b.sessions else changes[0].op
            yield Change(op, path, details={"summary": in_a_line(changes[0])})


def _is_of_digest(change: Change) -> bool:
    """A trial that was given no name is called by the SHA-256 of its hyperparameters."""
    return change.path.steps[-1] == Name("group_name") and all(
        re.fullmatch(r"[0-9a-f]{64}", name or "") for name in (change.old, change.new)
    )


def _without_repeats(events: list[bytes], options: DiffOptions) -> Iterator[bytes]:
    """Some writers start each file with the graph. It counts again only if it has changed."""
    plan = schema()["tensorflow.Event"].plan
    latest: dict[str, bytes] = {}
    for event in events:
        what = parse("Event", event).WhichOneof("what")
        if what in ("graph_def", "meta_graph_def"):
            if what in latest and not diff_messages(plan, latest[what], event, options):
                continue
            latest[what] = event
        yield event
