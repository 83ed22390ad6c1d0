"""Finding everything that is wrong with one file."""

from collections.abc import Callable
from functools import partial

from descodec.codec import Codec
from descodec.display.remarks import caveat
from descodec.errors import (
    DecodeError,
    Error,
    Problem,
    UnclearTypeError,
    ValidationError,
    WrongTypeError,
)
from descodec.families.family import FILE, require_valid
from descodec.files.records import OnDamage
from descodec.inputs.reading import Input


def validate_file(source: Input, report: OnDamage, finite: bool = False) -> str:
    """Reads all of `source`, and hands each fault to `report`. Returns what it was checked as.

    With `finite`, NaN and infinity in a tensor are faults too.
    """
    source.merges = True  # A field that is set again is one of the faults to list.
    if source.found.kind != FILE:
        if source.declared:
            _codec(source, report)  # A model is not valid as some other type.
        _check_model(source, report, finite)
        return source.found.kind
    format = source.format  # A file in no format has nothing more to check.
    codec, is_sound, count = None, True, 0

    def note(error: Error) -> None:
        nonlocal is_sound
        is_sound = False
        report(error)

    try:
        codec = _codec(source, note)
        if finite and source.is_stream:  # It can be read only once, and this reads all of it.
            _check_model(source, report, finite)
            return source.codec.name
        check: Callable[[bytes], object] = partial(require_valid, codec) if codec else len
        count = sum(1 for _ in source.map(check, note))
        if codec and is_sound and not source.is_stream:
            _check_model(source, report, finite)
    except (DecodeError, ValidationError) as error:
        report(error)
    if is_sound and source.is_stream and not count:
        caveat("0 records")
    return codec.name if codec else f"{format}, type unknown"


def _check_model(source: Input, report: OnDamage, finite: bool) -> None:
    not_finite: list[Problem] = []
    damage = None
    if finite:  # First, because the tensors that it verifies need not be read again.
        from descodec.operations.tensor_statistics import not_finite_problems  # It needs NumPy.

        try:
            not_finite += not_finite_problems(source)
        except DecodeError as error:
            damage = error
    if problems := ([] if source.is_stream else source.contents.problems()) + not_finite:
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
