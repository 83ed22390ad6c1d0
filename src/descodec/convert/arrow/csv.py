"""Batches as CSV: a list of one value is that value, and anything nested is JSON."""

import base64
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import BinaryIO

import orjson
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from descodec.convert.arrow.arrays import (
    elements_of,
    is_list,
    is_mixed,
    is_time,
    lengths_of,
    members_of,
    split_times,
    with_elements,
)
from descodec.convert.arrow.json_text import BASE64, JSON_TEXT, mapped
from descodec.display.text import printable_lines

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"  # What a spreadsheet may run, rather than show.
_NOT_TEXT = rf"^{BASE64}|[\x00-\x08\x0b\x0c\x0e-\x1f]"


def write_csv(
    stream: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch], terminal: bool
) -> int:
    """Returns how many cells got an apostrophe, so that they would not be run as formulas."""

    def write(columns: list[pa.Array], with_header: bool) -> None:
        sink = pa.BufferOutputStream()
        csv.write_csv(pa.table(columns, names), sink, csv.WriteOptions(include_header=with_header))
        data = sink.getvalue().to_pybytes()
        stream.write(printable_lines(data) if terminal else data)

    cells = _Cells()
    names = cells.disarmed(pa.array(schema.names, pa.string())).to_pylist()
    write([pa.nulls(0)] * len(names), with_header=True)
    for batch in batches:
        columns = [cells.of(column) for column in batch.columns]
        if len(columns) == 1 and columns[0].null_count:  # Readers skip a line that is blank.
            columns = [columns[0].cast(pa.string()).fill_null("")]
        write(columns, with_header=False)
    return cells.disarmed_count


class _Cells:
    def __init__(self) -> None:
        self.disarmed_count = 0

    def of(self, array: pa.Array) -> pa.Array:
        """Numbers, or text."""
        if is_mixed(array.type):
            return pc.coalesce(*[self.of(kind).cast(pa.string()) for kind in array.flatten()])
        if is_list(array.type) and not pa.types.is_nested(array.type.field(0).type):
            is_single = pc.equal(lengths_of(array), 1)
            single = self.of(array.values.take(pc.if_else(is_single, array.offsets[:-1], None)))
            if single.null_count == array.null_count:
                return single
            return pc.coalesce(single.cast(pa.string()), _json(array))
        if pa.types.is_nested(array.type):
            return _json(array)
        if _is_text(array.type):
            return self.disarmed(_text(array))
        return _time(array) if is_time(array.type) else array

    def disarmed(self, texts: pa.Array) -> pa.Array:
        is_formula = pc.match_substring_regex(texts, _FORMULA)
        self.disarmed_count += is_formula.true_count
        if not is_formula.true_count:
            return texts
        return pc.if_else(is_formula, _joined("'", texts), texts)


def _is_text(type: pa.DataType) -> bool:
    return type in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _text(array: pa.Array) -> pa.Array:
    """Strings as they are. Bytes too if they are text, and otherwise in base64 after a prefix."""
    if array.type in (pa.string(), pa.large_string()):
        return array.cast(pa.string())
    with suppress(pa.ArrowInvalid):
        texts = array.cast(pa.string())
        if not pc.match_substring_regex(texts, _NOT_TEXT).true_count:
            return texts
    return mapped(array, _spelled_bytes, pa.string())


def _spelled_bytes(data: bytes) -> str:
    with suppress(UnicodeDecodeError):
        if not re.search(_NOT_TEXT, text := data.decode()):
            return text
    return BASE64 + base64.b64encode(data).decode()


def _time(array: pa.Array) -> pa.Array:
    """A timestamp in RFC 3339, or a duration as its seconds. Neither has needless zeros."""
    if pa.types.is_timestamp(array.type):
        text = _joined(array.view(pa.timestamp(array.type.unit)).cast(pa.string()), "Z")
        text = pc.replace_substring(text, " ", "T")
        return pc.replace_substring_regex(text, r"(?:(\.\d*[1-9])0*|\.0+)Z", r"\1Z")
    seconds, nanos = (pc.abs(part).cast(pa.string()) for part in split_times(array).flatten())
    sign = pc.if_else(pc.less(array.view(pa.int64()), 0), "-", "")
    text = _joined(sign, seconds, ".", pc.utf8_lpad(nanos, 9, "0"))
    return pc.utf8_rtrim(pc.utf8_rtrim(text, "0"), ".")


def _json(array: pa.Array) -> pa.Array:
    """The JSON text of each value, or null. A struct leaves out its nulls."""
    type = array.type
    if pa.types.is_map(type):
        keys, values = elements_of(array).flatten()
        keys = _json(keys if _is_text(keys.type) else keys.cast(pa.string()))
        return _bracketed("{", array, _joined(keys, ":", _json(values)), "}")
    if is_list(type):
        return _bracketed("[", array, _json(elements_of(array)).fill_null("null"), "]")
    if is_mixed(type):
        return pc.coalesce(*map(_json, array.flatten()))
    if pa.types.is_struct(type):
        members = [
            _joined(f",{orjson.dumps(name).decode()}:", _json(member)).fill_null("")
            for name, member in members_of(array).items()
        ]
        text = _joined("{", pc.utf8_ltrim(_joined(*members), ","), "}")
        return pc.if_else(array.is_valid(), text, None)
    if type == JSON_TEXT:
        texts = array.cast(pa.string())
        return pc.if_else(pc.starts_with(texts, BASE64), _joined('"', texts, '"'), texts)
    if _is_text(type):
        texts = _text(array)
        if pc.match_substring_regex(texts, r'["\\\x00-\x1f]').true_count:
            return mapped(texts, orjson.dumps, pa.string())
        return _joined('"', texts, '"')
    if is_time(type):
        return _joined('"', _time(array), '"') if pa.types.is_timestamp(type) else _time(array)
    texts = array.cast(pa.string())
    if pa.types.is_floating(type) and pc.is_finite(array).false_count:
        for ours, theirs in [("nan", '"NaN"'), ("inf", '"Infinity"'), ("-inf", '"-Infinity"')]:
            texts = pc.if_else(pc.equal(texts, ours), theirs, texts)
    return texts


def _bracketed(opening: str, lists: pa.Array, texts: pa.Array, closing: str) -> pa.Array:
    return _joined(opening, pc.binary_join(with_elements(lists, texts), ","), closing)


def _joined(*parts: pa.Array | str) -> pa.Array:
    """Null where any part is."""
    return pc.binary_join_element_wise(*parts, "")
