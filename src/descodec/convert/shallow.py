"""A message one level at a time, for code that may never need the levels below.

A level is a dict by `Field.name` of the fields that are set. Values are in the Python style, except
that an enum is its number, a submessage of any type is its wire bytes, and a string that is not
UTF-8 is bytes. Unknown fields are under "@unknown". Submessages are not checked for damage.
"""

from typing import Any, cast

from mypy_extensions import i64

from descodec.convert import kinds
from descodec.convert.decoder import Decoder
from descodec.convert.encoder import Encoder
from descodec.convert.limits import MAX_DEPTH, too_deep
from descodec.convert.options import KEEP
from descodec.convert.plan import Plan
from descodec.convert.rejection import Rejected
from descodec.errors import DecodeError


def splitter(unknown: i64) -> Decoder:
    """A decoder whose results are levels. It may be used again and again."""
    return Decoder(
        json=False,
        json_names=False,
        enum_names=False,
        defaults=False,
        unknown=unknown,
        shallow=True,
    )


def split(plan: Plan, data: bytes, depth: i64 = 0) -> dict[str, Any]:
    """The top level of a message that lies `depth` below the root."""
    return cast(dict[str, Any], splitter(KEEP).decode(plan, data, depth))


def join(plan: Plan, level: dict[str, Any]) -> bytes:
    """The inverse of `split`. Fields are written in the dict's order."""
    encoder = Encoder(json=False, unknown=KEEP, partial=True, shallow=True)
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


def canonical(plan: Plan, data: bytes, depth: i64 = 0) -> bytes:
    """Rewrites a message with fields in number order and map keys sorted, inside an Any too."""
    if depth > MAX_DEPTH:
        raise too_deep()
    level = split(plan, data, depth)
    fields = [plan.by_name[name] for name in level if name != kinds.UNKNOWN_KEY]
    result: dict[str, Any] = {}
    for field in sorted(fields, key=lambda field: field.number):
        value = level.pop(field.name)
        if field.is_map:
            value = {key: value[key] for key in sorted_keys(value)}
            held = field.message.fields[1]
            if held.is_message:
                value = {k: canonical(held.message, item, depth + 2) for k, item in value.items()}
        elif field.is_message and field.repeated:
            value = [canonical(field.message, item, depth + 1) for item in value]
        elif field.is_message:
            value = canonical(field.message, value, depth + 1)
        result[field.name] = value
    if plan.shape == kinds.ANY and "value" in result:
        result["value"] = _canonical_payload(
            plan, result.get("type_url", ""), result["value"], depth
        )
    return join(plan, result | level)


def _canonical_payload(any_plan: Plan, url: str, payload: bytes, depth: i64) -> bytes:
    plan = any_plan.plans.find(url)
    try:
        return payload if plan is None else canonical(plan, payload, depth + 1)
    except DecodeError:
        return payload
