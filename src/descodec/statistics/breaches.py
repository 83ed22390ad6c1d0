"""A broken invariant in words."""

from descodec.display.text import printable
from descodec.display.words import counted
from descodec.path import Path
from descodec.query.records import column_name
from descodec.statistics.columns import Column
from descodec.statistics.invariants import Breach
from descodec.statistics.sketches import shown

_OF_FLOATS = {
    "finite": "always finite",
    "nan": "always a number",
    "infinite": "always finite or NaN",
}


def breach_in_words(name: str, a: Column, b: Column, breach: Breach) -> tuple[str, str]:
    """What held in A, and what B had in its place."""
    if name == "missing":
        return "always there", "missing"
    if name == "length":
        return f"always {counted(b.expected.length or 0, 'value')}", counted(breach.value, "value")
    if name == "longer":
        longest = counted(b.expected.longest or 0, "value")
        return f"at most {longest}", counted(breach.value, "value")
    if name == "stride":
        return f"always a multiple of {b.expected.stride} values", counted(breach.value, "value")
    if name == "position":
        place, value = breach.value
        low, high = a.positions.lows[place], a.positions.highs[place]
        return f"always near {a.spell(low)} to {a.spell(high)} at [{place}]", b.spell(value)
    if name == "twin":
        twin = printable(column_name(b.twin or Path()))
        return f"always as long as {twin}", counted(breach.value, "value")
    if name == "size":
        return f"always {counted(b.expected.size or 0, 'byte')}", counted(breach.value, "byte")
    if name in ("empty list", "empty string"):
        return "never empty", f"an {name}"
    found = b.spell(shown(breach.value) if isinstance(breach.value, bytes) else float(breach.value))
    if name == "numeral":
        return f"always the text of {b.expected.numerals[0]}", found
    if name == "text":
        return "always UTF-8", found
    if name in _OF_FLOATS:
        return _OF_FLOATS[name], found
    if name == "set":
        return f"always one of {counted(len(b.expected.values or ()), 'value')}", found
    if breach.value < a.numbers.low and b.expected.bounds and b.expected.bounds[0] == a.numbers.low:
        return f"always at least {a.spell(a.numbers.low)}", found
    if breach.value < 0 and b.expected.bounds and b.expected.bounds[0] == 0:
        return "never negative", found
    if breach.value > a.numbers.high and a.numbers.high in (b.expected.bounds or ()):
        return f"always at most {a.spell(a.numbers.high)}", found
    return f"always near {a.spell(a.numbers.low)} to {a.spell(a.numbers.high)}", found
