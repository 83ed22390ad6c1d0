"""Finding everything that is wrong with one file."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from descodec.codec import Codec
from descodec.convert.drops import watch_drops
from descodec.display.remarks import caveat
from descodec.display.words import counted
from descodec.errors import (
    DecodeError,
    Error,
    Problem,
    UnclearTypeError,
    ValidationError,
    WrongTypeError,
)
from descodec.families.family import FILE, require_valid
from descodec.files.formats import binding_format
from descodec.files.framings.json import JSON
from descodec.files.records import OnDamage
from descodec.inputs.reading import Input


class Checks(NamedTuple):
    """How far a validation goes."""

    finite: bool = False  # NaN and infinity in a model are faults too.
    structure_only: bool = False  # A model's types and shapes are not checked.


def validate_file(source: Input, report: OnDamage, checks: Checks) -> str:
    """Reads all of `source`, and hands each fault to `report`. Returns what it was checked as."""
    if checks.structure_only:
        caveat("structure only")
    source.merges = True  # A field that is set again is one of the faults to list.
    if source.found.kind != FILE:
        if source.declared:
            _codec(source, report)  # A model is not valid as some other type.
        _check_model(source, report, checks)
        return source.found.kind
    format = source.format  # A file in no format has nothing more to check.
    codec, is_sound, count = None, True, 0

    def note(error: Error) -> None:
        nonlocal is_sound
        is_sound = False
        report(error)

    try:
        codec = _codec(source, note)
        if checks.finite and source.is_stream:  # It can be read only once, and this reads it all.
            _check_model(source, report, checks)
            return source.codec.name
        check: Callable[[bytes], object] = partial(require_valid, codec) if codec else len
        source.say_if_misnamed()
        with watch_drops() as dropped:
            count = sum(1 for _ in source.map(check, note))
        for each in dropped:
            caveat(f"not read: {each}")
        if codec and is_sound and not source.is_stream:
            _check_model(source, report, checks)
    except (DecodeError, ValidationError) as error:
        report(error)
    if is_sound and source.is_stream and not count:
        caveat("0 records")
    elif is_sound and source.is_stream and binding_format(source.location) is JSON:
        caveat(counted(count, "record"))  # Such a name is more often one message's.
    return codec.name if codec else f"{format}, type unknown"


def _check_model(source: Input, report: OnDamage, checks: Checks) -> None:
    not_finite: list[Problem] = []
    damage = None
    if checks.finite:  # First, because the tensors that it verifies need not be read again.
        from descodec.operations.tensor_statistics import not_finite_problems  # It needs NumPy.

        try:
            not_finite += not_finite_problems(source)
        except DecodeError as error:
            damage = error
    problems = [] if source.is_stream else source.contents.problems(checks.structure_only)
    if problems := problems + not_finite:
        report(ValidationError(problems))  # Any damage is among them.
    elif damage:
        raise damage


def _codec(source: Input, report: OnDamage) -> Codec | None:
    """None for a stream of which only the checksums can be checked."""
    try:
        return source.codec
    except WrongTypeError as error:
        if not source.is_binary or source.declared is None:
            raise
        report(error)
        return source.declared
    except UnclearTypeError:
        # With a schema, the question was whether the records are valid in it.
        if source.is_stream and (source.is_empty or (source.has_checksums and not source.schema)):
            return None
        raise


def one_by_one(error: Error) -> list[Error]:
    """Splits an error that lists several problems, keeping its file and record on each."""
    if not isinstance(error, ValidationError):
        return [error]
    return [
        Error(**vars(problem), file=error.file, record=error.record) for problem in error.problems
    ]
