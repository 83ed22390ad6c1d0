"""Reading a YAML 1.2 document as the JSON that means the same. Nothing in it is run.

libyaml parses. PyYAML's own loaders are not used: they follow YAML 1.1, round numbers and lose
repeated keys.
"""

import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import NamedTuple

import yaml

from descodec.display.text import printable
from descodec.errors import DecodeError, LimitError
from descodec.files.text import stray_text
from descodec.wire.limits import too_deep

MAX_EXPANSION = 100  # Aliases may make a document this many times as long.

_PARSER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_TAG = "tag:yaml.org,2002:"

BINARY_TAG = "!!binary"

# No message repeats an alias or a tag, for it may be a password that lacks its quotes.
_QUOTE = "put it in quotes if it is text"
_UNKNOWN_TAG = f"this tag is not read; {_QUOTE}"

# What is not a string when it has no quotes, in the core schema of YAML 1.2.
_WORDS = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"], "null"),
    **dict.fromkeys(["true", "True", "TRUE"], "true"),
    **dict.fromkeys(["false", "False", "FALSE"], "false"),
    **dict.fromkeys([".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF"], '"Infinity"'),
    **dict.fromkeys(["-.inf", "-.Inf", "-.INF"], '"-Infinity"'),
    **dict.fromkeys([".nan", ".NaN", ".NAN"], '"NaN"'),
}
_DECIMAL = re.compile(r"(?a)[-+]?(\.\d++|\d++(\.\d*+)?)([eE][-+]?\d++)?")
_OCTAL_OR_HEX = re.compile(r"0o[0-7]+|0x[0-9a-fA-F]+")
OLD_OCTAL = re.compile(r"[-+]?0++[1-7][0-7]+")  # Another number in YAML 1.1, as a mode of 0644 is.

# libyaml takes these for line breaks, as YAML 1.1 did, and would change the text around them.
_OLD_BREAK = re.compile("[\x85\u2028\u2029]")


class Mapping(NamedTuple):
    members: list[tuple[str, "Node"]]


class Word(str):
    """The JSON of what may be meant otherwise, such as NULL or 0644, and how it was written."""

    written: str
    line: int
    column: int


Node = str | list["Node"] | Mapping  # A scalar is its JSON.


def yaml_to_json(document: bytes, revise: Callable[[Node], Node] = lambda node: node) -> bytes:
    try:
        text = document.decode()
    except UnicodeError:
        raise DecodeError("the YAML is not valid UTF-8") from None
    if found := _OLD_BREAK.search(text):
        escape = f"\\u{ord(found[0]):04x}"
        message = f"versions of YAML disagree on a character here; write {escape} in double quotes"
        raise DecodeError(message, line=text.count("\n", 0, found.start()) + 1)
    try:
        composer = _Composer(yaml.parse(document, _PARSER), MAX_EXPANSION * len(document))
        return to_json(revise(composer.root())).encode()
    except RecursionError:
        raise too_deep() from None
    except yaml.YAMLError as error:
        raise _worded(error, text) from None


def to_json(node: Node) -> str:
    if isinstance(node, str):
        return node
    if isinstance(node, list):
        return f"[{','.join([to_json(element) for element in node])}]"
    return f"{{{','.join([f'{json.dumps(key)}:{to_json(value)}' for key, value in node.members])}}}"


def _worded(error: yaml.YAMLError, text: str) -> DecodeError:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        cause = str(error).partition("\n")[0]
        return DecodeError(f"not valid YAML: {printable(cause)}")
    mark, lines = error.problem_mark, text.split("\n")
    # A line that cannot be a key is noticed only after it, and is then the context.
    suspects = ("".join(lines[at.line : at.line + 1]) for at in (mark, error.context_mark or mark))
    stray = next(filter(None, map(stray_text, suspects)), None)
    message = f"not valid YAML: {f'found {stray}' if stray else printable(str(error.problem))}"
    if re.match(r" *\t", "".join(lines[mark.line : mark.line + 1])):
        message += "; a tab cannot indent"
    if ":\xa0" in "".join(lines[: mark.line + 1]):
        message += "; a colon up to here has a no-break space after it"
    return DecodeError(message, line=mark.line + 1, column=mark.column + 1)


class _Composer:
    """Builds a tree from the parser's events. An alias shares the node of its anchor."""

    def __init__(self, events: Iterator[yaml.Event], most: int) -> None:
        self._events = events
        self._most = most
        self._size = 0  # Of all nodes so far, with aliases expanded.
        self._anchors: dict[str, tuple[Node, int]] = {}

    def root(self) -> Node:
        root: Node | None = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                if event.version not in (None, (1, 2)):
                    raise _refusal(event, "only YAML 1.2 is read, in which `no` and 010 differ")
                if root is not None:
                    raise _refusal(event, "a document must start on a line of its own")
                root = self._node(next(self._events))
        return "null" if root is None else root

    def _node(self, event: yaml.Event) -> Node:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        assert isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent)
        if event.anchor:
            self._anchors.pop(event.anchor, None)
        before = self._size
        self._size += 1
        node: Node
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value)
            node = _scalar(event)
        elif event.tag not in (None, "!", f"{_TAG}seq", f"{_TAG}map"):
            raise _refusal(event, _UNKNOWN_TAG)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = [self._node(each) for each in self._until_end()]
        else:
            node = self._mapping()
        if event.anchor:  # One of the same name inside it is the later one.
            self._anchors.setdefault(event.anchor, (node, self._size - before))
        return node

    def _alias(self, event: yaml.AliasEvent) -> Node:
        if event.anchor not in self._anchors:
            raise _refusal(event, f"this alias is not after its anchor's value; {_QUOTE}")
        node, size = self._anchors[event.anchor]
        self._size += size
        if self._size > self._most:
            raise LimitError(f"its aliases make the YAML over {MAX_EXPANSION} times as long")
        return node

    def _until_end(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self) -> Mapping:
        """Its own members, then those that `<<` brings in under other keys."""
        members: list[tuple[str, Node]] = []
        merged: list[tuple[str, Node]] = []
        for key in self._until_end():
            if not isinstance(key, yaml.ScalarEvent):
                raise _refusal(key, "a key must be a name or a number")
            self._node(key)  # It has a size, and may have an anchor or a tag.
            value = self._node(next(self._events))
            if key.value == "<<" and not key.style and key.tag in (None, f"{_TAG}merge"):
                for each in value if isinstance(value, list) else [value]:
                    if not isinstance(each, Mapping):
                        raise _refusal(key, "<< takes a mapping, or a list of them")
                    merged += each.members
            else:
                members.append((key.value, value))
        if merged:
            own = dict(members)
            members += [pair for pair in dict(reversed(merged)).items() if pair[0] not in own]
        return Mapping(members)


def _scalar(event: yaml.ScalarEvent) -> str:
    text = event.value
    if event.tag is None:
        return (not event.style and _literal(event)) or json.dumps(text)
    kind = event.tag.removeprefix(_TAG)
    if kind in ("!", "str", "timestamp", "merge"):
        return json.dumps(text)
    if kind == "binary":
        return _word(json.dumps("".join(text.split())), BINARY_TAG, event)
    if kind not in ("null", "bool", "int", "float"):
        raise _refusal(event, _UNKNOWN_TAG)
    literal = _literal(event)
    kinds = {"null": ["null"], "true": ["bool"], "false": ["bool"]}
    if literal is None or kind not in kinds.get(literal, ["int", "float"]):
        raise _refusal(event, f"this is not a valid {kind}")
    return literal


def _literal(event: yaml.ScalarEvent) -> str | None:
    """The JSON of a number, a boolean or null."""
    text = event.value
    try:
        if _DECIMAL.fullmatch(text):
            number = str(Decimal(text))
            return _word(number, text, event) if OLD_OCTAL.fullmatch(text) else number
        if _OCTAL_OR_HEX.fullmatch(text):
            return str(int(text, 0))
    except (ArithmeticError, ValueError):
        raise _refusal(event, "this number is too large") from None
    if text not in _WORDS:
        return None
    return _word(_WORDS[text], text, event)


def _word(as_json: str, written: str, event: yaml.ScalarEvent) -> Word:
    word, mark = Word(as_json), event.start_mark
    assert mark is not None
    word.written, word.line, word.column = written, mark.line + 1, mark.column + 1
    return word


def _refusal(event: yaml.Event, message: str) -> DecodeError:
    mark = event.start_mark
    assert mark is not None
    return DecodeError(message, line=mark.line + 1, column=mark.column + 1)
