"""Which message type a file holds, and whether the type that the user gave can be right.

The families are asked first, then the file's name, and last `guessing`, which ranks a schema's
types. A schema of None stands for those that are bundled.
"""

from collections.abc import Sequence
from functools import cached_property, partial

from descodec import families
from descodec.codec import Codec
from descodec.convert.drops import watch_drops
from descodec.display.remarks import remark
from descodec.display.text import printable, spell
from descodec.display.words import listing, suggestion
from descodec.errors import (
    DecodeError,
    UnclearTypeError,
    UnknownTypeError,
    UsageError,
    WrongTypeError,
)
from descodec.files.locations import display_name
from descodec.files.records import last_whole_field
from descodec.inputs import evidence
from descodec.inputs.candidates import Reading
from descodec.inputs.evidence import fault, first_field, fits_fully
from descodec.schema import CodecLike, Schema, codec_for

_LISTED = 5

# Evidence in bits, as `guessing` scores it.
_WORTH_LISTING = 12  # For a type of a schema that nobody chose.
_OUTWEIGHS_HALLMARK = 24  # For a type of the schema, in bytes that a family knows as its own.


def find_type(schema: Schema | None, name: CodecLike | str) -> Codec:
    """Looks up a name in a schema or, with none, in each family's in turn. A type is itself."""
    if not isinstance(name, str):
        return codec_for(name)
    if schema is not None:
        return schema[name]
    try:
        return families.default_schema()[name]
    except UnknownTypeError:
        for family in families.FAMILIES[1:]:
            if name in family.schema:
                return family.schema[name]
        raise


def settle(reading: Reading, schema: Schema | None, declared: Codec | None, merges: bool) -> Codec:
    """The type of a file's message or records. Raises UnclearTypeError or WrongTypeError.

    Unless it `merges` them, it also refuses what looks like several messages end to end.
    """
    file, syntax = reading.file, reading.syntax
    if file.size and reading.is_plain_binary:  # A family may tell without reading all of it.
        plain = _look_up(schema, families.type_of_file(file.location))
        if plain is not None and declared in (None, plain):
            return plain
    if reading.is_stream:
        finder = TypeFinder(schema, syntax, reading.payloads if declared else reading.all_in_head())
    else:
        finder = TypeFinder(schema, syntax, [reading.message])
    try:
        codec = finder.confirm(declared) if declared else finder.identify(file.location)
    except (DecodeError, UnclearTypeError):  # Damage is the likelier cause, if there is any.
        if not reading.is_stream:
            _refuse_padded(reading, declared or likeliest(reading, schema))
        if declared is None:
            _refuse_damaged(reading)
        raise
    if not reading.is_stream:
        _refuse_padded(reading, codec)
        if syntax == "binary" and not merges:
            _refuse_joined(reading, codec)
    return codec


def _refuse_joined(reading: Reading, codec: Codec) -> None:
    """Messages end to end parse as one, which has only the last value of each field."""
    if field := evidence.set_again(codec.plan, reading.message):
        raise UsageError(
            f"{field.name} is set again, so this may be several messages with nothing between "
            f"them; to merge them into one, and lose the earlier values, give --from {reading.name}"
        )


def _refuse_padded(reading: Reading, codec: Codec | None) -> None:
    """Says where the one message is, if it has other bytes around it."""
    damage = last_whole_field(reading.message)[1] if reading.syntax == "binary" else None
    if damage and (place := evidence.find_message(reading.message, codec)):
        raise DecodeError(f"{damage.message}\n{place}", offset=damage.offset) from None


def _refuse_damaged(reading: Reading) -> None:
    if not reading.is_stream:
        check_syntax(reading.syntax, reading.message)
    elif reading.whole and not reading.filled:
        next(reading.map(bytes), None)
    elif reading.payloads and reading.syntax != "binary":
        check_syntax(reading.syntax, reading.payloads[0])


def likeliest(reading: Reading, schema: Schema | None) -> Codec | None:
    """The type that fits best, however narrowly."""
    return TypeFinder(schema, reading.syntax, reading.whole_fields()).likeliest()


def only_type(schema: Schema | None) -> Codec | None:
    if schema is None or len(schema) != 1 or schema.skipped:  # What was left out may have more.
        return None
    return next(iter(schema.values()))


def _look_up(schema: Schema | None, name: str | None) -> Codec | None:
    """The type that a family named, if the schema has it."""
    if name is None:
        return None
    if schema is None:
        family = families.family_of(name)
        schema = family.schema if family.packages else families.default_schema()
    return schema.get(name)


def check_syntax(syntax: str, payload: bytes) -> None:
    """Raises the fault that no choice of type would mend, if there is one."""
    from google.protobuf.empty_pb2 import Empty

    with watch_drops():  # What this trial drops is no loss.
        error = fault(codec_for(Empty), syntax, payload, unknown="drop")
    if isinstance(error, DecodeError) and syntax == "binary":
        error.message = f"this is not protobuf, or it is damaged: {error.message}"
    if isinstance(error, DecodeError) or (error and syntax == "json"):
        raise error from None


class TypeFinder:
    """Judges a file's one message, or a stream's first records, in "binary", "json" or "text"."""

    def __init__(self, schema: Schema | None, syntax: str, payloads: Sequence[bytes]) -> None:
        self._schema = schema
        self._syntax = syntax
        self._is_binary = syntax == "binary"
        self._payloads = evidence.varied(syntax, payloads)
        excerpts = map(evidence.abridged, self._payloads) if self._is_binary else self._payloads
        self._excerpts = [excerpt for excerpt in excerpts if excerpt]

    def identify(self, location: str) -> Codec:
        """Returns the type that the content or the name makes plain, or raises UnclearTypeError."""
        schema = self._schema
        if codec := _look_up(schema, self._usual):
            return codec
        if list(self._payloads) == [b""]:  # More often a failed download than an empty message.
            raise UnclearTypeError("it is empty; if that is meant, give its type with -t")
        if codec := only_type(schema) or _look_up(schema, families.type_by_name(location)):
            return self.confirm(codec)
        names, is_sure = self._candidates(self._payloads)
        skipped = [] if schema is None else schema.skipped  # The right type may be among them.
        if is_sure and not skipped:
            name = printable(display_name(location))
            remark(f"{name}: read as {printable(names[0])}, the type that fits best")
            return self._ranked[names[0]]
        if not self._is_binary:
            advice = _advice(names) + self._misfit()
        elif usual := self._usual:
            advice = f"it looks like a {usual}, which the schema lacks; use {self._flags(usual)}"
        else:
            advice = _advice(names)
        if schema is None and self._is_binary:
            advice += "\nThe bundled types were tried. `descodec show` prints any fields by number."
        if skipped:
            advice = advice.removesuffix(" No type here fits.")
            advice += "\n" + listing("These files were left out of the schema", skipped, _LISTED)
        error = UnclearTypeError(f"its message type is unclear; {advice}")
        error.add_note("In Python, give the type as the argument `codec`, or `type`.")
        raise error

    def likeliest(self) -> Codec | None:
        if codec := only_type(self._schema) or _look_up(self._schema, self._usual):
            return codec
        if self._schema is None:  # One of hundreds of bundled types fits most bytes.
            return None
        names = self._candidates(self._payloads)[0]
        return self._schema[names[0]] if names else None

    def confirm(self, codec: Codec) -> Codec:
        """Returns `codec`, or raises WrongTypeError if the payloads are plainly of another type.

        Fields that the type lacks are no proof, for the schema may just be older than the file.
        """
        if self._is_binary:
            fits = all(fits_fully(codec, excerpt) for excerpt in self._excerpts)
        else:
            fits = not self._excerpts or bool(codec.plan.named(first_field(self._excerpts[0])))
        if fits or self._usual == codec.name:
            return codec
        if self._usual:
            raise self._wrong_type(codec, self._usual)
        if self._is_binary and all(map(codec.validate, self._excerpts)):
            self._consider_others(codec)
        return codec

    @cached_property
    def _usual(self) -> str | None:
        """The type that a family knows the payloads for."""
        if self._is_binary:
            return families.type_of_records(self._excerpts)
        if not self._excerpts:
            return None
        fields = [field for field in map(first_field, self._excerpts) if field]
        return families.type_of_text(evidence.opening(self._excerpts[0]), fields)

    @property
    def _ranked(self) -> Schema:
        return families.default_schema() if self._schema is None else self._schema

    def _candidates(self, payloads: Sequence[bytes]) -> tuple[list[str], bool]:
        """Returns the types that fit, best first, and whether the first is beyond doubt."""
        if self._is_binary:
            return self._guesses(payloads)
        fields = evidence.field_names(self._syntax, payloads)
        faults = {
            name: sum(1 for payload in payloads if fault(codec, self._syntax, payload))
            for name, codec in self._ranked.items()
            if fields and all(map(codec.plan.named, fields))
            if not name.startswith("google.protobuf.")
        }
        # A stream may have faulty records, but no fewer sound ones.
        fewest = min([*faults.values(), len(payloads) // 2])
        names = [name for name, count in faults.items() if count == fewest]
        return names, len(names) == 1

    def _guesses(self, payloads: Sequence[bytes]) -> tuple[list[str], bool]:
        from descodec.inputs import guessing

        guesses = guessing.rank(self._ranked, payloads)
        # A guess presumes that the schema has the type. Nobody chose a bundled one for this file,
        # and one of its hundreds of types fits most bytes.
        if self._schema is None:
            full_fits = [guess for guess in guesses if guess.fit == 1]
            return [guess.name for guess in full_fits if guess.score >= _WORTH_LISTING], False
        names, best = [guess.name for guess in guesses], guessing.winner(guesses)
        if best is None or (self._usual and best.score < _OUTWEIGHS_HALLMARK):
            return names, False
        default = families.default_schema()
        return names, not (best.name in default and all(name in self._schema for name in default))

    def _consider_others(self, codec: Codec) -> None:
        """Tells the wrong type from the right one with faults, which are reported in place."""
        excerpts = self._excerpts
        ranked, is_sure = self._candidates(excerpts)
        if codec.name in ranked[:_LISTED]:
            return
        schema = self._ranked
        names = [name for name in ranked if all(map(partial(fits_fully, schema[name]), excerpts))]
        if is_sure and ranked[0] in names:
            raise self._wrong_type(codec, ranked[0])
        unreadable = names and all(fault(codec, "binary", each) for each in excerpts)
        tests = evidence.mostly_clashes, evidence.holds_a_stranger
        if unreadable or any(all(test(codec.plan, each) for each in excerpts) for test in tests):
            for problem in codec.validate(next(filter(None, self._payloads))):
                message = f"{problem.message}\nIf this is not a {codec.name}, {_advice(names)}"
                raise WrongTypeError(message, path=problem.path, offset=problem.offset)

    def _misfit(self) -> str:
        """Names what stands in the way, since one slip is enough to rule out the right type."""
        schema, fields = self._ranked, evidence.field_names(self._syntax, self._payloads)
        if not fields or not schema:
            return ""
        plans = [codec.plan for codec in schema.values()]
        nearest = max(plans, key=lambda plan: sum(bool(plan.named(field)) for field in fields))
        lacking = sorted(field for field in fields if not nearest.named(field))
        if not lacking:
            error = fault(schema[nearest.name], self._syntax, self._payloads[0])
            return f"\nThe nearest, {nearest.name}, does not read it: {error}" if error else ""
        subject = "None has a"
        if len(lacking) < len(fields):
            subject, plans = f"The nearest, {nearest.name}, has no", [nearest]
        hint = suggestion(lacking[0], (field.name for plan in plans for field in plan.fields))
        return f"\n{subject} field {spell(lacking[0][:100])}{hint}"

    def _wrong_type(self, codec: Codec, right: str) -> WrongTypeError:
        return WrongTypeError(f"this is a {right}, not a {codec.name}; use {self._flags(right)}")

    def _flags(self, name: str) -> str:
        """What picks a type on the command line."""
        if self._schema is None or name in self._schema:
            return f"-t {name}"
        if name.startswith("google.protobuf."):
            return f"-s py:google.protobuf.descriptor_pb2 -t {name}"
        return f"-s {families.family_of(name).name or families.FAMILIES[0].name} -t {name}"


def _advice(names: Sequence[str]) -> str:
    if not names:
        return "give its schema with -s and its type with -t. No type here fits."
    heading = "give its type with -t (and any other schema with -s). These fit"
    return listing(heading, list(map(printable, names)), _LISTED)
