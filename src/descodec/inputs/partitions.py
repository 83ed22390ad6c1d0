"""The fields that Hive, Spark and pyarrow take out of records and put in the names of folders.

Each record of `orders/state=OPEN/part-0.parquet` has the state OPEN, though the file has no such
column. Messages end to end are merged, so those fields are encoded once, to go before each record.
"""

import binascii
import glob
import os
import re
from collections.abc import Container
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import unquote

from descodec.codec import Codec
from descodec.display.remarks import caveat, remark
from descodec.display.text import printable
from descodec.errors import DecodeError, ValidationError
from descodec.files.locations import partitions_of
from descodec.reflect import kinds
from descodec.reflect.features import has_features
from descodec.reflect.plan import Field

_NULL = "__HIVE_DEFAULT_PARTITION__"
_OLD_DUCKDB = r"DuckDB($| version v(0|1\.[0-4])\.)"  # Until 1.5, it called that folder NULL.
_PERHAPS_NULL = ("NULL", "null", "None", "nan", "NaT", "<NA>")  # As other writers may print one.
_FLOAT_DIGITS = 7
_INTEGER = r"0|-?[1-9][0-9]{0,17}"
_FLOAT = rf"{_INTEGER}|-?[0-9]+\.[0-9]+([eE][-+]?[0-9]+)?|-?[1-9]e[-+][0-9]+"


def partition_fields(
    path: str, codec: Codec, columns: Container[str], applies: bool, writer: str = ""
) -> bytes:
    """The wire bytes of what the folders just above a file say, less its own `columns`.

    Where that is not how the file was written, it `applies` none. Each folder that is not applied,
    and could have been, is named. `writer` is the program that wrote the file.
    """
    nearest = partitions_of(path)
    applied = {
        name: value
        for name, value in nearest.items()
        if applies and name not in columns and unquote(name) not in columns
    }
    for name in sorted(partitions_of(path, nearest=False).keys() - applied):
        is_feature = name in nearest and has_features(codec.plan)
        if is_feature or codec.plan.named(unquote(name)):
            caveat(f"not read from a folder's name: {printable(name)}", printable(path))
    nulls = {_NULL, "NULL"} if re.match(_OLD_DUCKDB, writer) else {_NULL}
    fields: dict[str, object] = {}
    features: dict[str, object] = {}
    for escaped, value in applied.items():
        name, text = unquote(escaped), unquote(value)
        if text in nulls:
            continue
        if text in _PERHAPS_NULL:
            caveat(f"the folder {printable(name)}={text} is not taken for a null", printable(path))
        if has_features(codec.plan):
            features[name] = _feature(text, _values_beside(path, escaped) - nulls)
        elif field := codec.plan.named(name):
            fields[name] = _json_value(field, text)
        else:
            cause = f"its folder's {printable(name)} is left out, for {codec.name} lacks it"
            remark(f"{printable(path)}: {cause}")
    if features:
        holder = codec.plan.fields[0]
        fields[holder.name] = {holder.message.fields[0].name: features}
    try:
        return codec.encode(fields, "json", partial=True) if fields else b""
    except ValidationError as error:
        raise DecodeError(f"the name of its folder does not fit: {error}") from None


def _json_value(field: Field, text: str) -> object:
    """JSON takes a number, an enum and most else as a string."""
    if field.is_message and field.message.shape == kinds.WRAPPER:
        return _json_value(field.message.fields[0], text)
    if field.is_message and field.message.shape == kinds.TIMESTAMP:
        with suppress(ValueError):
            time = datetime.fromisoformat(text)
            return time.replace(tzinfo=time.tzinfo or UTC).isoformat()
    if field.kind == kinds.BOOL:
        return {"true": True, "false": False}.get(text.lower(), text)
    return _base64(text) if field.kind == kinds.BYTES else text


def _values_beside(path: str, name: str) -> set[str]:
    """Those of the other folders of one dataset, which together tell a feature's kind."""
    pattern = re.sub(r"=[^/\\]*", "=*", glob.escape(os.path.dirname(os.path.abspath(path))))
    others = (partitions_of(os.path.join(folder, "any")).get(name) for folder in glob.glob(pattern))
    return {unquote(text) for text in others if text is not None}


def _feature(text: str, others: set[str]) -> dict[str, object]:
    if {text, *others} <= {"true", "false"}:
        return {"int64_list": {"value": [int(text == "true")]}}
    if all(re.fullmatch(_INTEGER, each) for each in {text, *others}):
        return {"int64_list": {"value": [text]}}
    if all(map(_is_float, {text, *others})):
        return {"float_list": {"value": [text]}}
    return {"bytes_list": {"value": [_base64(text)]}}


def _is_float(text: str) -> bool:
    """Whether 32 bits keep all that it says. Version 1.10 is not 1.1."""
    digits = re.sub(r"[eE].*|\D", "", text).strip("0")
    has_spare_zero = re.search(r"\.[0-9]+0$", text)
    return bool(re.fullmatch(_FLOAT, text)) and len(digits) <= _FLOAT_DIGITS and not has_spare_zero


def _base64(text: str) -> str:
    return binascii.b2a_base64(text.encode(errors="surrogateescape"), newline=False).decode()
