"""A Struct, a Value or a ListValue in a table: the text of its JSON, which SQL engines can query.

The few that have no JSON, such as one that holds NaN, are `base64:` and their wire bytes.
"""

import base64
import binascii
from collections.abc import Callable
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from descodec.convert.dicts.decoder import decode
from descodec.convert.json import syntax
from descodec.convert.json.parser import parse_json
from descodec.convert.options import ERROR, KEEP, Output
from descodec.reflect.plan import Plan
from descodec.reflect.rejection import Rejected

JSON_TEXT = pa.large_string()  # No other column has this type, so it tells JSON from plain text.
BASE64 = "base64:"

_WHOLE = Output(json=True, json_names=True, unknown=ERROR)


def as_json_text(plan: Plan, messages: pa.Array) -> pa.Array:
    def text_of(data: bytes) -> bytes | str:
        try:
            return syntax.dump(decode(plan, data, _WHOLE), None)
        except Rejected:
            return BASE64 + base64.b64encode(data).decode()

    return mapped(messages, text_of, JSON_TEXT)


def from_json_text(plan: Plan, text: str) -> bytes:
    """Raises Rejected or a DecodeError if the text is not that of such a message."""
    if not text.startswith(BASE64):
        return parse_json(plan, text, KEEP, True).finish()
    try:
        return binascii.a2b_base64(text.removeprefix(BASE64), strict_mode=True)
    except ValueError:
        raise Rejected("this is not valid base64") from None


def plainest(texts: pa.Array) -> pa.Array:
    """JSON that is all numbers, all strings or all bools, as a column of those."""
    if texts.null_count == len(texts):
        return pa.nulls(len(texts))
    for start, type in [(r"-?\d", pa.float64()), ('"', pa.string()), ("true|false", pa.bool_())]:
        if pc.all(pc.match_substring_regex(texts, f"^({start})")).as_py():
            return mapped(texts, orjson.loads, type) if type == pa.string() else texts.cast(type)
    return texts


def from_plain(values: pa.Array) -> pa.Array:
    """The inverse of `plainest`."""
    return mapped(values, orjson.dumps, JSON_TEXT)


def mapped(array: pa.Array, function: Callable[[Any], object], type: pa.DataType) -> pa.Array:
    """Applies a function to each value that is not null."""
    return pa.array([None if each is None else function(each) for each in array.to_pylist()], type)
