"""Converting or validating many files, in this process or on any `concurrent.futures.Executor`."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from itertools import starmap
from typing import TYPE_CHECKING, Any

from descodec.convert.drops import watch_drops
from descodec.display.remarks import collecting_caveats, listening
from descodec.display.text import printable
from descodec.display.words import first_few
from descodec.errors import DecodeError, Error, UsageError, ValidationError, as_error
from descodec.files.formats import FORMATS, WRITABLE, split_name, writable_format
from descodec.files.locations import STANDARD, Location, display_name, is_url, make_parent
from descodec.files.shards import is_numbered
from descodec.files.writing import protecting_inputs
from descodec.inputs.locating import each_file, each_input
from descodec.inputs.reading import Input, open_input
from descodec.operations.convert import convert_file
from descodec.operations.output import Output, target_format
from descodec.operations.rendering import ConvertOptions
from descodec.operations.validate import Checks, one_by_one, validate_file
from descodec.schema import Schema
from descodec.wire.limits import MAX_PROBLEMS

if TYPE_CHECKING:
    from concurrent.futures import Executor

__all__ = ["Outcome", "convert", "validate"]


@dataclass
class Outcome:
    """What became of one input."""

    source: str
    target: str | None = None  # The file that was written.
    checked_as: str | None = None
    caveats: list[str] = field(default_factory=list)  # What limits an "ok", such as "0 records".
    error: Error | None = None  # Why it could not be converted or checked.
    problems: list[Error] = field(default_factory=list)  # The first MAX_PROBLEMS.
    problem_count: int = 0
    skipped: int = 0  # Damaged records that were left out.
    stopped_early: bool = False  # Whether damage also hid any records that came after it.
    remarks: list[str] = field(default_factory=list)  # Such as that its type was a guess.
    dropped: list[str] = field(default_factory=list)  # As `watch_drops` names them.
    table_schema: Any = None  # The pyarrow.Schema of a table that was written.

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def status(self) -> int:
        """As the command line's: 0 fine, 1 invalid, 2 trouble."""
        return 2 if self.error else 1 if self.problem_count else 0

    @property
    def name(self) -> str:
        return printable(display_name(self.source))

    def note(self, error: Error) -> None:
        problems = one_by_one(error)
        self.problem_count += len(problems)
        stopped = f"{self.name}: the search of a message stops at {MAX_PROBLEMS} problems"
        if len(problems) == MAX_PROBLEMS and stopped not in self.remarks:
            self.remarks.append(stopped)
        for problem in problems[: MAX_PROBLEMS - len(self.problems)]:
            problem.file = problem.file or display_name(self.source)
            self.problems.append(problem.with_traceback(None))  # Frames hold on to payloads.

    def skip(self, error: Error) -> None:
        self.skipped += 1
        self.stopped_early |= error.ends_stream
        self.note(error)


OnDone = Callable[[Outcome], object]
_Task = Callable[[Outcome], None]
_Opener = Callable[[str], AbstractContextManager[Input]]


def convert(
    inputs: Location | Iterable[Location],
    folder: Location,
    to: str | None = None,
    *,
    schema: Schema | None = None,
    type: str | None = None,
    format: str | None = None,
    compress: bool = False,
    skip_damaged: bool = False,
    executor: "Executor | None" = None,
    on_done: OnDone | None = None,
    **options: Any,
) -> list[Outcome]:
    """Converts paths, URLs or globs into `folder`, and returns their outcomes in order.

    Tables of one message type get one schema.

    One input's failure is its outcome's `error`, and does not stop the others. `options` are
    `select`, `where`, `limit`, `indent`, `defaults`, `enums`, `names`, `unknown`, `canonical` and
    `partial`.
    """
    sources = each_file(inputs)
    opener = partial(open_input, schema=schema, type=type, format=format, follow_state=to == "npz")
    # A generator of paths or of conditions could be read only once.
    options |= {name: list(each) for name, each in options.items() if isinstance(each, Iterator)}
    asked = ConvertOptions(**options)
    is_checked = _check_names(sources, opener, to, asked)
    convert_one = partial(_convert, opener, to, asked, skip_damaged, is_checked)
    real_sources, ending = set(map(os.path.realpath, sources)), ".gz" if compress else ""
    tasks = {}
    for source, stem in _target_stems(sources, os.fspath(folder)).items():
        targets = {name: stem + FORMATS[name].suffixes[0] + ending for name in WRITABLE}
        taken = [path for path in targets.values() if os.path.realpath(path) in real_sources]
        tasks[source] = partial(convert_one, targets, taken)
    outcomes = _run(tasks, executor, on_done)
    tables = {name: each.table_schema for name, each in outcomes.items()}
    tables = {name: columns for name, columns in tables.items() if columns is not None}
    if tables:
        from descodec.operations.tables import common_schemas  # It needs pyarrow.

        # A shard that lacks a column of the others is written again.
        wider = common_schemas(tables)
        again: dict[str, _Task] = {
            name: _refuse_to_widen if _is_pipe(name) else partial(tasks[name], at_least=columns)
            for name, columns in wider.items()
        }
        outcomes |= _run(again, executor, None)
    _remark_on_older_shards(outcomes.values())
    return list(outcomes.values())


def validate(
    inputs: Location | Iterable[Location],
    *,
    schema: Schema | None = None,
    type: str | None = None,
    format: str | None = None,
    finite: bool = False,
    structure_only: bool = False,
    executor: "Executor | None" = None,
    on_done: OnDone | None = None,
) -> list[Outcome]:
    """Checks paths, URLs or globs, and returns their outcomes in order.

    With `finite`, NaN and infinity in a model are problems. With `structure_only`, its types and
    shapes are not checked.
    """
    checks = Checks(finite, structure_only)
    tasks = dict.fromkeys(each_input(inputs), partial(_validate, schema, type, format, checks))
    return list(_run(tasks, executor, on_done).values())


def _check_names(
    sources: Sequence[str], opener: _Opener, to: str | None, options: ConvertOptions
) -> bool:
    """One input may lack a key that others have, so all are searched before any is written.

    Tells whether that was done. A pipe can be read only once, and must answer for itself.
    """
    if not (options.select or options.where) or to == "npz" or any(map(_is_pipe, sources)):
        return False
    from descodec.operations.querying import require_matches_in_any

    as_table = to is not None and writable_format(to).syntax == "table"
    require_matches_in_any(map(opener, sources), options.select, options.where, as_table)
    return True


def _is_pipe(source: str) -> bool:
    return os.path.exists(source) and not os.path.isfile(source)


def _refuse_to_widen(outcome: Outcome) -> None:
    raise UsageError(
        "its table was written, but lacks columns that the others have, and a pipe cannot be read "
        "again; save it to a file first"
    )


def _convert(
    opener: _Opener,
    to: str | None,
    options: ConvertOptions,
    skip_damaged: bool,
    names_are_checked: bool,
    targets: Mapping[str, str],
    taken: Collection[str],
    outcome: Outcome,
    at_least: Any = None,
) -> None:
    """Converts one input. Its content picks one of `targets`, which may be `taken`."""
    with opener(outcome.source) as source:
        source.is_one_of_many = names_are_checked
        format = target_format(source, to)
        if (target := targets[format]) in taken:
            raise UsageError(f"its output would replace an input, {printable(target)}")
        make_parent(target)
        on_damage = outcome.skip if skip_damaged else None
        with watch_drops() as outcome.dropped:
            output = Output(source, target, format, options)
            outcome.table_schema = convert_file(output, on_damage, at_least)
    outcome.target = target


def _remark_on_older_shards(outcomes: Iterable[Outcome]) -> None:
    """A part that an earlier, larger dataset left in the folder would be read with the new ones."""
    written = {each.target: each for each in outcomes if each.target and not is_url(each.target)}
    shards = {os.path.dirname(path): each for path, each in written.items() if is_numbered(path)}
    for folder, outcome in shards.items():
        names = filter(is_numbered, sorted(os.listdir(folder or ".")))
        if older := [
            printable(name) for name in names if os.path.join(folder, name) not in written
        ]:
            listed = ", ".join(first_few(older, 3))
            outcome.remarks.append(f"{printable(folder)}: it also has shards from before: {listed}")


def _validate(
    schema: Schema | None, type: str | None, format: str | None, checks: Checks, outcome: Outcome
) -> None:
    try:
        with (
            collecting_caveats() as outcome.caveats,
            open_input(outcome.source, schema, type, format) as source,
        ):
            outcome.checked_as = validate_file(source, outcome.note, checks)
    except (DecodeError, ValidationError) as error:
        outcome.note(error)


def _target_stems(sources: Sequence[str], folder: str) -> dict[str, str]:
    """Gives each input a name in `folder`, keeping the subfolders that tell the inputs apart."""
    if STANDARD in sources:
        raise UsageError("standard input has no name to give to a file in the output folder")
    paths = [os.path.abspath(display_name(source)) for source in sources]
    root = os.path.commonpath([os.path.dirname(path) for path in paths] or [os.curdir])
    owners: dict[str, str] = {}
    for source, path in zip(sources, paths, strict=True):
        stem = os.path.relpath(os.path.join(os.path.dirname(path), split_name(path)[0]), root)
        if owners.setdefault(stem, source) != source:
            both = f"{display_name(owners[stem])} and {display_name(source)}"
            raise UsageError(f"{both} would be written to the same file")
    return {source: os.path.join(folder, stem) for stem, source in owners.items()}


def _run(
    tasks: Mapping[str, _Task], executor: "Executor | None", on_done: OnDone | None
) -> dict[str, Outcome]:
    """Runs the task of each input, and keeps their order."""
    finished = starmap(_attempt, tasks.items()) if executor is None else _spread(executor, tasks)
    outcomes = {}
    for outcome in finished:
        outcomes[outcome.source] = outcome
        if on_done:
            on_done(outcome)
    return {source: outcomes[source] for source in tasks}


def _spread(executor: "Executor", tasks: Mapping[str, _Task]) -> Iterable[Outcome]:
    from concurrent.futures import as_completed

    futures = {}
    try:
        for source, task in tasks.items():
            futures[executor.submit(_attempt, source, task)] = source
        for future in as_completed(futures):
            try:
                outcome = future.result()
            except Exception as failure:  # The worker was lost, or the task never reached it.
                source, cause = futures[future], str(failure) or type(failure).__name__
                error = Error(f"its worker failed: {cause}", file=display_name(source))
                outcome = Outcome(source, error=error)
            yield outcome
    finally:
        for future in futures:
            future.cancel()


def _attempt(source: str, task: _Task) -> Outcome:
    outcome = Outcome(source)
    try:
        with listening(outcome.remarks.append), protecting_inputs():
            task(outcome)
    except (Error, OSError, MemoryError) as failure:
        outcome.error = as_error(failure).with_traceback(None)
        outcome.error.file = outcome.error.file or display_name(source)
    return outcome
