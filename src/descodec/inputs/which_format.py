"""Which format a file is in, or which formats, one inside another.

1. Every reading is tried on the start of the file, and those that hold up are kept.
2. If several do, each earns some doubt by how badly what it gives fits the message type. One is
   chosen only if it has clearly less than all the others.
3. If none does, the file is refused for what it is, or read in the way whose errors say most.
"""

import codecs
import re
from collections.abc import Callable, Sequence

from descodec.codec import Codec
from descodec.convert.drops import watch_drops
from descodec.display.words import counted, listing
from descodec.errors import DecodeError, Error, UnclearTypeError
from descodec.files.foreign import refuse_foreign
from descodec.files.format import CONTROL, HEAD_SIZE, Fit, Format, Head
from descodec.files.formats import FORMATS, binding_format, named_format, telling_format
from descodec.files.framings.spelled import rejoined
from descodec.files.opening import OpenFile
from descodec.files.records import is_message
from descodec.files.shards import is_numbered
from descodec.files.text import lenient_text, stray_text
from descodec.inputs import evidence
from descodec.inputs.candidates import ENOUGH_RECORDS, Reading, formats_for, readings_in, variants
from descodec.inputs.evidence import FAULTY, FOREIGN, NEWER, NONE

_MOST_BYTES = 1 << 26
_CLEAR_LEAD = 0.5
_WIDER_LENGTHS = {"delimited": "two", "length32": "eight"}  # What each framing can be mistaken for.

_Types = dict[Reading, Codec | None]


def choose_reading(
    file: OpenFile, given: Sequence[Format], type_of: Callable[[Reading], Codec | None]
) -> Reading:
    """Returns the clear winner, or raises an UnclearTypeError that lists the readings.

    `type_of` gives the type to hold a reading against, if there is one.
    """
    reading = _likeliest(file, given, type_of)
    if reading.outer not in given:
        _refuse_if_wrapped(reading, type_of)
        _refuse_wider_lengths(reading)
    return reading


def _likeliest(
    file: OpenFile, given: Sequence[Format], type_of: Callable[[Reading], Codec | None]
) -> Reading:
    readings, named = plausible_readings(file, given), telling_format(file.location)
    head = Head(file.head, file.whole)
    if len(readings) == 1 and (given or not _may_be_chance(readings[0], head, named)):
        return readings[0]
    with watch_drops():  # What these trials drop is no loss.
        types = {reading: type_of(reading) for reading in readings}
        doubts = {reading: _doubt(reading, types, head) for reading in readings}
        best = [each for each in readings if doubts[each] < min(doubts.values()) + _CLEAR_LEAD]
        best += [each for each in readings if each not in best and _splits(each, best, doubts)]
        # Streams are often called .pb too, so that name vouches only for a message that fits well.
        is_doubtful = any(each.is_plain_binary and doubts[each] > NONE for each in best)
        vouching = None if is_doubtful and named is FORMATS["binary"] else named
        winner = best[0] if len(best) == 1 else _break_tie(best, types, given, vouching)
    if given or doubts[winner] < FAULTY or not _may_be_chance(winner, head, named):
        return winner
    if head.is_surely_text and types[winner]:
        _refuse_text(head)
    if any(each.is_plain_binary for each in readings):
        return winner
    return Reading(file).completed()  # A damaged message is likelier.


def _splits(lines: Reading, best: Sequence[Reading], doubts: dict[Reading, float]) -> bool:
    """Whether each line is a message, though the best reading joins them and does not fit fully.

    A record that has only fields of a newer schema looks foreign by itself, and not when joined.
    """
    are_messages = len(lines.sound()) == len(lines.payloads) > 1 and not lines.faults
    joined = [each for each in best if each.outer.unwrap and lines.outer in variants(each.outer)]
    return are_messages and any(not each.is_stream and doubts[each] > NONE for each in joined)


def _refuse_if_wrapped(reading: Reading, type_of: Callable[[Reading], Codec | None]) -> None:
    """A wrapped payload may break just between two fields, and then each line is a message."""
    if not (reading.outer.is_text and reading.outer.framing and reading.syntax == "binary"):
        return
    for payload in rejoined(reading.outer, Head(reading.file.head, reading.file.whole)):
        codec = type_of(reading)
        if evidence.doubt(codec, "binary", payload) < FOREIGN if codec else is_message(payload):
            raise UnclearTypeError(
                "its lines may be payloads that were wrapped; put each payload on one line, "
                f"or give --from {reading.outer.name} if each line is one"
            )


def _refuse_wider_lengths(reading: Reading) -> None:
    """Read as varints, the length `00 05` is an empty record and then one of five bytes.

    A length of eight bytes does the same to a reader of four-byte lengths.
    """
    name = reading.outer.name
    if name not in _WIDER_LENGTHS or reading.outer is telling_format(reading.file.location):
        return
    firsts, seconds = reading.payloads[::2], reading.payloads[1::2]
    are_pairs = len(firsts) == len(seconds) or not reading.whole
    if are_pairs and not any(firsts) and any(seconds):
        raise UnclearTypeError(
            f"its records may each have a length of {_WIDER_LENGTHS[name]} bytes, which descodec "
            f"does not read; give --from {name} if every other record is truly empty"
        )


def plausible_readings(file: OpenFile, given: Sequence[Format] = ()) -> list[Reading]:
    """The readings that hold up and start with the `given` formats, likeliest first.

    If none does, the result is the one reading whose errors will say most.
    """
    named = named_format(file.location)
    binds = not given and binding_format(file.location) is not None
    if not file.head:
        return [_empty(file, given, named)]
    while True:
        head = Head(file.head, file.whole, named, binds)
        start, required = Reading(file), given or _vouched_for(head)
        tried = list(readings_in(start, head, required))
        found = [reading for reading in tried if reading.holds_up(head)]
        if file.whole or len(file.head) >= _MOST_BYTES or not _needs_more(found, file.live):
            break
        file.look_ahead(4 * max(len(file.head), HEAD_SIZE))
    if not given and not any(reading.is_certain for reading in found):
        refuse_foreign(file.head[:HEAD_SIZE])
    found = [reading for reading in found if not _is_baseless(reading)]
    found.sort(key=lambda reading: reading.outer is not named)
    return found or [_last_resort(tried, start, head, required)]


def _empty(file: OpenFile, given: Sequence[Format], named: Format | None) -> Reading:
    """An empty file is a stream of no records, or else a message of no fields."""
    named = named or FORMATS["tfrecord" if is_numbered(file.location) else "binary"]
    if not given and named.unwrap and named.syntax:
        raise _blank(named)
    outer, *inner = given or [named]
    streams = [format for format in variants(outer) if format.framing and outer.holds_many]
    return Reading(file).completed([*(streams or [outer]), *inner])


def _vouched_for(head: Head) -> list[Format]:
    """A binary stream's name is taken at its word, unless the content says otherwise."""
    named = head.named
    if named is None or named.is_text or not named.framing or head.text:
        return []
    refuse_foreign(head.data[:HEAD_SIZE])
    has_a_signature = any(fit == Fit.CERTAIN for _, fit in formats_for(head))
    return [] if has_a_signature else [named]


def _is_baseless(reading: Reading) -> bool:
    """Tells whether the head ended before the first payload, and nothing else speaks for it."""
    looks_right = reading.outer.is_text and reading.fits[0] >= Fit.LIKELY
    return not (reading.whole or reading.payloads or reading.is_certain or looks_right)


def _needs_more(found: Sequence[Reading], live: bool) -> bool:
    """Tells whether the head is too short to judge these readings by."""
    if live:
        return bool(found) and not any(reading.payloads for reading in found)
    if len(found) > 1 and any(each.is_unproven for each in found):
        return True
    streams = [each for each in found if not (each.is_cut and each.payloads)]
    return any(len(reading.payloads) < ENOUGH_RECORDS for reading in streams)


# Choosing among several readings.


def _may_be_chance(reading: Reading, head: Head, named: Format | None) -> bool:
    """Tells whether there is so little to a reading that other bytes might have passed for it."""
    if reading.is_certain or reading.outer.is_text or reading.outer is named:
        return False
    if reading.is_plain_binary:
        return head.is_surely_text
    has_no_marks = reading.fits[0] <= Fit.POSSIBLE
    return reading.filled < ENOUGH_RECORDS and (has_no_marks or bool(reading.faults))


def _doubt(reading: Reading, types: _Types, head: Head) -> float:
    if codec := types[reading]:
        doubt = _typed_doubt(reading, codec)
    elif any(types.values()):
        doubt = FOREIGN
    elif reading.label == "json" and reading.payloads[0].lstrip().startswith(b"["):
        doubt = FAULTY  # Few types are arrays.
    else:
        doubt = NEWER if reading.outer.is_text and head.may_be_strings else NONE
    if head.is_surely_text and not reading.outer.is_text:
        doubt += _CLEAR_LEAD  # Few binary messages look like text.
    return doubt + _framing_doubt(reading)


def _typed_doubt(reading: Reading, codec: Codec) -> float:
    payloads = [payload for payload in reading.whole_fields() if payload]
    if reading.is_cut and (reading.syntax != "binary" or not payloads):
        return NEWER  # Nothing of it can be parsed yet.
    doubts = [evidence.doubt(codec, reading.syntax, payload) for payload in payloads]
    return sum(doubts) / len(doubts) if doubts else NONE


def _framing_doubt(reading: Reading) -> float:
    doubt = _CLEAR_LEAD if Fit.UNLIKELY in reading.fits else NONE
    if reading.faults:
        doubt += NEWER if reading.filled >= ENOUGH_RECORDS else FAULTY
    # The zeros of a 4-byte length are three empty records to a framing with shorter lengths.
    counts_bytes = any(each.framing and not each.is_text for each in reading.formats)
    if counts_bytes and len(reading.payloads) >= max(4 * reading.filled, 2):
        doubt += FAULTY
    return doubt


def _break_tie(
    best: Sequence[Reading], types: _Types, given: Sequence[Format], named: Format | None
) -> Reading:
    if given:
        asked_for = [each for each in best if each.formats == tuple(given)]
    else:
        asked_for = _as_named(best, named)
    if len(asked_for) == 1:
        return asked_for[0]
    # It does not matter which is chosen if all give the same messages, or if all fail.
    outcomes = [_outcome(each, types[each]) for each in best]
    if all(outcome == outcomes[0] for outcome in outcomes):
        return max(best, key=lambda each: each.fits[0])
    heading = "its format is unclear; give it with --from. It can be read with"
    raise UnclearTypeError(listing(heading, list(map(_described, best))))


def _as_named(readings: Sequence[Reading], named: Format | None) -> list[Reading]:
    """Those that a name speaks for: best, the ones in which descodec writes such a file."""
    if named is None:
        return []
    # A name such as .hex does not tell one wrapped payload from a payload on each line.
    outers = [named] if named.syntax else variants(named)
    fitting = [each for each in readings if each.outer in outers]
    return [each for each in fitting if each.name == each.outer.name] or fitting


def _outcome(reading: Reading, codec: Codec | None) -> object:
    """A reading's messages, or None if they are not valid text, or itself if more may follow."""
    if reading.syntax == "binary":
        return reading.payloads if reading.whole else reading
    if codec is None or reading.faults:
        return None
    if not reading.whole:
        return reading
    encode = evidence.encoder(codec, reading.syntax)
    try:
        return [encode(payload, unknown="drop", partial=True) for payload in reading.payloads]
    except Error:
        return None


def _described(reading: Reading) -> str:
    count = counted(len(reading.payloads), "record") + ("" if reading.whole else " or more")
    return f"--from {reading.label}, as {count if reading.is_stream else 'one message'}"


# Where no reading holds up.


def _last_resort(
    tried: Sequence[Reading], start: Reading, head: Head, given: Sequence[Format]
) -> Reading:
    """Chooses among readings that are all damaged."""
    if given:
        streams = [reading for reading in tried if reading.outer.framing]
        return max(streams, key=_sound_size) if streams else start.completed(given)
    if not head.text:
        _refuse_mangled(head.data[:HEAD_SIZE])
        return start.completed()
    written = [reading for reading in tried if reading.outer.is_text]
    for reading in written:
        if reading.syntax == "binary" and reading.payloads:
            refuse_foreign(reading.payloads[0][:HEAD_SIZE])
    best = max(written, key=_sound_size, default=None)
    if best and (_sound_size(best) > 1 or _is_plainly(best, head)):
        return best
    if head.named and head.named.is_text:
        if not head.text.strip() and head.named.unwrap:
            raise _blank(head.named)
        return start.completed([head.named])
    _refuse_text(head)
    return start.completed([head.named] if head.named else [])


def _sound_size(reading: Reading) -> int:
    return sum(map(len, reading.sound()))


def _is_plainly(reading: Reading, head: Head) -> bool:
    """Tells whether text is surely in this reading's outer format, whatever is wrong inside."""
    if reading.outer.syntax:
        return reading.fits[0] >= Fit.LIKELY
    text = head.text.strip()
    is_a_word = text.isalpha() and text[1:].islower()
    is_one_payload = len(head.lines) == 1 and bool(reading.payloads)
    return is_one_payload and not is_a_word and not head.may_be_strings


def _blank(named: Format) -> DecodeError:
    return DecodeError(f"it is empty; if that is meant, give --from {named.name}")


def _refuse_mangled(data: bytes) -> None:
    if data.startswith(codecs.BOM_UTF16_LE) and re.search(CONTROL, lenient_text(data)):
        raise DecodeError("this is binary that was saved as UTF-16, as PowerShell's > does")
    if not data.strip(b"\0"):
        remedy = "if those are empty records, use --from"
        raise DecodeError(f"it starts with nothing but zeros; {remedy}")


def _refuse_text(head: Head) -> None:
    """An offset and a wire type tell nothing about a file that is plain text."""
    if re.search(r"""\b(syntax|edition) *= *["']|\bmessage \w+ *\{""", head.text):
        raise DecodeError("this is a schema, not a message; give it with -s")
    for number, line in enumerate(head.text.splitlines(), 1):
        stray = stray_text(line)
        if stray and (head.is_surely_text or "fence" in stray):
            raise DecodeError(f"this is text with {stray} in it; take that out", line=number)
    if head.is_surely_text:
        raise DecodeError(
            "this is text, but not JSON, YAML, base64, hex or protobuf's text format; "
            "if a payload is inside it, as in a line of a log, cut that out"
        )
