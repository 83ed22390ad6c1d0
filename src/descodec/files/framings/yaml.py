"""YAML 1.2, as another way to write the JSON of messages. Each document is a record."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO

from google.protobuf.descriptor import Descriptor

from descodec.files.format import Fit, Format, Head
from descodec.files.framings.plain import COMMENTS, comments_in
from descodec.files.records import RecordStream, extend_text

_START = rb"---(?!\S)"
_END = rb"\.\.\.(?!\S)"
_NO_CONTENT = rb"(?:%.*|(?:---|\.\.\.)?\s*+(?:#.*)?)\s*"

_DEPENDS_ON_TYPE = (
    rb"\.(?i:inf|nan)\b|\b(?:null|Null|NULL|True|TRUE|False|FALSE)\b|[!:]binary\b"
    rb"|(?<![\w.:])0[0-7]{2}"
)
_COMMENT = rb"(?<!\S)#|(?<=\xef\xbb\xbf)#"
# Quotes count only around a whole value. In `the '90s # don't`, they are text.
_QUOTED = rb"""(?:^|[-:,\[{])[ \t]*+(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\n]|'')*+')(?![^\s,:\]}])"""

_MARKER = r"(?:%YAML|---\s)"
_KEY = r"""(?:-\s++)?["']?[a-zA-Z_@\[][\w.\]]*+["']?:\s"""
# What the text format lacks: a value below its key, and a dash before an element.
_BLOCK = r"""(?m)^\s*+(?:\w++:[ \t]*+\r?\n\s*+[\w"']++:|- )"""
_TEXT_FORMAT = r"(?m)^\s*+\w++(?:\s*+[{<]|:\s*+[{<]\s*$)"


def _documents(stream: RecordStream) -> Iterator[bytes]:
    """No line inside a document can start with a marker, so splitting them takes no parser."""
    document, has_content, is_started, stream.line = BytesIO(), False, False, 1
    for number, line in enumerate(iter(stream.read_line, b""), 1):
        if re.match(_START, line):
            if has_content:
                yield document.getvalue()
            if has_content or is_started:  # Otherwise the lines so far are its directives.
                document, has_content, stream.line = BytesIO(), False, number
            is_started = True
        extend_text(document, line)
        if re.match(_END, line):
            if has_content:
                yield document.getvalue()
            document, has_content, is_started, stream.line = BytesIO(), False, False, number + 1
        else:
            has_content = has_content or not re.fullmatch(_NO_CONTENT, line)
    if has_content:
        yield document.getvalue()


def _fit(head: Head) -> Fit:
    has_a_key = re.match(COMMENTS + _KEY, head.text)
    if re.match(COMMENTS + _MARKER, head.text) or (has_a_key and head.is_named("yaml")):
        return Fit.LIKELY
    if not has_a_key or re.search(_TEXT_FORMAT, head.text):
        return Fit.NO
    return Fit.LIKELY if re.search(_BLOCK, head.text) else Fit.POSSIBLE


def _to_json(document: bytes) -> bytes:
    from descodec.files.yaml_reader import yaml_to_json  # PyYAML is slow to import.

    return yaml_to_json(document)


def _for_type(type: Descriptor, document: bytes, as_json: bytes) -> bytes:
    if not re.search(_DEPENDS_ON_TYPE, document):
        return as_json
    from descodec.files.yaml_reader import yaml_to_json
    from descodec.files.yaml_types import as_message

    return yaml_to_json(document, lambda node: as_message(node, type))


def _never_blank(documents: Iterable[bytes]) -> Iterator[bytes]:
    """A blank file is refused, as more likely a mistake than a stream of no records."""
    remaining = iter(documents)
    yield next(remaining, b"# No records.\n")
    yield from remaining


def _from_json(payload: bytes) -> bytes:
    from descodec.files.yaml_writer import json_to_yaml

    return json_to_yaml(payload)


YAML = Format(
    "yaml",
    "json",
    (".yaml", ".yml"),
    _fit,
    _documents,
    _to_json,
    _from_json,
    _never_blank,
    _for_type,
    partial(comments_in, opening=_COMMENT, quoted=_QUOTED),
    is_text=True,
    one_is_a_message=True,
)
