"""Encoding what a person wrote as an expectation, with the marks that `statements` describes."""

from descodec.convert.dicts.encoder import Encoder
from descodec.convert.json import syntax as json_syntax
from descodec.convert.options import KEEP
from descodec.convert.text.parser import parse_text
from descodec.files.text import utf8
from descodec.reflect import runtime
from descodec.reflect.plan import Plan
from descodec.reflect.rejection import Rejected


def encode_expectation(plan: Plan, syntax: str, written: object) -> bytes:
    """`syntax` is "json", "text", or "python" for a dict. Required fields may be missing."""
    if syntax == "text":
        data = parse_text(plan, written, KEEP, partial=True, marks_statements=True)
        return runtime.normalize(plan, data)
    is_json = syntax == "json"
    encoder = Encoder(json=is_json, unknown=KEEP, partial=True, shallow=False)
    encoder.marks_statements = True
    try:
        encoder.message(plan, json_syntax.load(utf8(written)) if is_json else written, 0)
    except Rejected as found:
        raise found.error() from None
    return runtime.normalize(plan, encoder.finish())
