"""A message one level at a time, for code that may never need the levels below.

A level is a dict by `Field.name` of the fields that are set. Values are in the Python style, except
that an enum is its number, a submessage of any type is its wire bytes, and a string that is not
UTF-8 is bytes. Unknown fields are under "@unknown". Submessages are not checked for damage.
"""

from contextlib import suppress
from typing import Any, Final, cast

from mypy_extensions import i64

from descodec.convert.dicts.decoder import decode
from descodec.convert.dicts.encoder import Encoder
from descodec.convert.options import ADOPT, Output
from descodec.errors import DecodeError
from descodec.reflect import kinds
from descodec.reflect.plan import Plan
from descodec.reflect.rejection import Rejected

KEEPING: Final = Output(enum_names=False, shallow=True)


def split(plan: Plan, data: bytes, depth: i64 = 0, output: Output = KEEPING) -> dict[str, Any]:
    """The top level of a message that lies `depth` below the root."""
    return cast(dict[str, Any], decode(plan, data, output, depth))


def shallow_output(unknown: i64) -> Output:
    """For a `split` that does something else with unknown fields."""
    return Output(enum_names=False, shallow=True, unknown=unknown)


def join(plan: Plan, level: dict[str, Any], unknown: i64 = ADOPT) -> bytes:
    """The inverse of `split`. Fields are written in the dict's order."""
    encoder = Encoder(json=False, unknown=unknown, partial=True, shallow=True)
    try:
        encoder.fields(plan, level, 0)
    except Rejected as found:
        raise found.error() from None
    return encoder.finish()


def sorted_keys(entries: dict[Any, Any]) -> list[Any]:
    """A map's keys in natural order: strings by their bytes."""
    try:
        return sorted(entries)
    except TypeError:  # Some strings are not UTF-8.
        return sorted(entries, key=lambda key: key.encode() if isinstance(key, str) else key)


def canonical(plan: Plan, data: bytes, output: Output = KEEPING, depth: i64 = 0) -> bytes:
    """Rewrites a message with fields in number order and map keys sorted, inside an Any too."""
    level = split(plan, data, depth, output)
    fields = [plan.by_name[name] for name in level if name != kinds.UNKNOWN_KEY]
    result: dict[str, Any] = {}
    for field in sorted(fields, key=lambda field: field.number):
        value = level.pop(field.name)
        if field.is_map:
            value = {key: value[key] for key in sorted_keys(value)}
            held = field.message.fields[1]
            for key in value if held.is_message else ():
                value[key] = canonical(held.message, value[key], output, depth + 2)
        elif field.is_message and field.repeated:
            value = [canonical(field.message, item, output, depth + 1) for item in value]
        elif field.is_message:
            value = canonical(field.message, value, output, depth + 1)
        result[field.name] = value
    packed = plan.plans.find(result.get("type_url", "")) if plan.shape == kinds.ANY else None
    if packed is not None:
        with suppress(DecodeError):  # A damaged payload stays as it is.
            result["value"] = canonical(packed, result.get("value", b""), output, depth + 1)
    return join(plan, result | level)
