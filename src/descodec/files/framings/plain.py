"""Formats with no framing: one message in binary or in the text format, tables and tensors.

Tables are read and written in `convert.arrow`, and tensors are written in `tensors.npz`.
"""

import re

from descodec.files.format import Fit, Format, Head, unmarked

COMMENTS = r"(?:\s|#.*+)*+"
_FIELD = r"([a-zA-Z_]\w*+|\[[\w./ ]+\])\s*[:{<]"
QUOTED = rb""""(?:[^"\\\n]++|\\.)*+"|(?<!\w)'(?:[^'\\\n]++|\\.)*+'"""
_TEXT_SUFFIXES = (".pbtxt", ".txtpb", ".textproto", ".textpb", ".prototxt", ".pbtext", ".txt")


def _text_fit(head: Head) -> Fit:
    has_a_field = re.match(COMMENTS + _FIELD, head.text)
    # "#" is also the length 35, so only a name can vouch for a file that is all comment.
    is_named = head.named is not None and head.named.name == "text"
    is_all_comment = is_named and head.text.startswith("#") and re.fullmatch(COMMENTS, head.text)
    return Fit.LIKELY if has_a_field or is_all_comment else Fit.NO


def comments_in(text: bytes, opening: bytes = b"#", quoted: bytes = QUOTED) -> str | None:
    """Finds a comment, given the patterns of its start and of a string that may hide one."""
    tokens = re.finditer(rb"(?m)%b|(%b)" % (quoted, opening), text) if b"#" in text else ()
    return "its comments" if any(token[1] for token in tokens) else None


def _parquet_fit(head: Head) -> Fit:
    is_signed = head.data.startswith(b"PAR1\x15")  # The first tag of a Thrift struct follows.
    return Fit.CERTAIN if is_signed else Fit.NO


def _arrow_fit(head: Head) -> Fit:
    """Arrow's file format, or its stream format, whose first message starts with a marker."""
    is_stream = head.data.startswith(b"\xff\xff\xff\xff") and head.data[7:12] == b"\0\x10\0\0\0"
    return Fit.CERTAIN if is_stream or head.data.startswith(b"ARROW1\0\0") else Fit.NO


BINARY = Format(
    "binary", "binary", (".pb", ".binpb", ".bin", ".meta", ".onnx"), unmarked, frame=bytes
)
TEXT = Format(
    "text", "text", _TEXT_SUFFIXES, _text_fit, frame=bytes, extras=comments_in, is_text=True
)
PARQUET = Format("parquet", "table", (".parquet",), _parquet_fit)
ARROW = Format("arrow", "table", (".arrow", ".feather", ".arrows"), _arrow_fit)
CSV = Format("csv", "table", (".csv",), is_text=True)
NPZ = Format("npz", "tensors", (".npz",))
