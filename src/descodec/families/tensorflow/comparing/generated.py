"""Names that TensorFlow and Keras generate, with numbers from counters in the saving process.

Nothing is made equal by its spelling. Structure pairs two things, and then their spelling only
decides whether another name is worth telling.
"""

import re

from descodec.families.renaming import Partners

_NUMBER = re.compile(r"[_-]?\d+")
# A table names its ops after itself, and has no name until it is first saved.
_TABLE_SCOPE = re.compile(r"(?:None|hash_table)(?=_(?:Lookup|Size|Export|lookup))")
_COUNTER = re.compile(r"_\d+(?![^_/])")

# An author can set these attrs too, and only the spelling shows who did. A table is given its
# number, a UUID or the path of its file, and two more numbers each time that it is loaded.
_TABLE = re.compile(
    rb"\d+|table_\d+|hash_table_(?:[0-9a-f-]{36}(?:_\d+)?|.+_-?\d+_-?\d+(?:_[a-z]+\d*){0,2})"
)
_LOADED = re.compile(rb"_load_\d+_\d+")
_GRADIENT = re.compile(rb"(\w+)-\d+")
_INTERFACE = re.compile(rb"(\w+)_[0-9a-f-]{36}")  # Of a recurrent layer's CPU and GPU variants.
_DATASET = re.compile(rb"\n.(\w+):\d+", re.S)  # A serialized Metadata, which has only a name.


def stem(name: str) -> str:
    """What is left of a name that no caller can see, without any number."""
    return _NUMBER.sub("", _TABLE_SCOPE.sub("", name) if "_" in name else name)


def uncounted(name: str) -> str:
    """A name without what makes it unique: `dense_2/bias` is `dense/bias`, but `fc2` stays."""
    return _COUNTER.sub("", name)


def variable_stem(name: str) -> str:
    """A variable's name without the counters of its layer. With no layer, its author chose it."""
    return uncounted(name) if "/" in name or uncounted(name) == "variable" else name


def by_age(name: str) -> tuple[int, ...]:
    """Sorts the names of one stem in the order in which they were made."""
    return tuple(int(number[:20]) for number in re.findall(r"\d+", name))


def authored_part(op: str, attr: str, value: bytes) -> bytes:
    """What is left of a string attr without the part that TensorFlow made up."""
    if attr == "shared_name" and "Table" in op:
        name = _LOADED.sub(b"", value)
        return b"#" if _TABLE.fullmatch(name) else name
    if attr == "_gradient_op_type" and (match := _GRADIENT.fullmatch(value)):
        return match[1] + b"-#"
    if attr == "api_implements" and (match := _INTERFACE.fullmatch(value)):
        return match[1] + b"_#"
    if attr == "metadata" and "Dataset" in op and (match := _DATASET.fullmatch(value)):
        return match[1] + b":#"
    return value


def text_of(value: bytes) -> str:
    """A name that an attr holds."""
    return value.decode(errors="surrogateescape")


class Renaming(Partners[str]):
    def changed(self) -> list[tuple[str, str]]:
        return [(old, new) for new, old in self.items() if old != new]

    def __call__(self, name: str) -> str:
        """A name that only B has must not pass for the one that is about to be spelled like it."""
        return self.get(name, f"{name}_new" if name in self.taken else name)

    def in_reference(self, reference: str) -> str:
        """Renames the node in `^node`, `node:1` or `node:output:0`."""
        name, colon, rest = reference.removeprefix("^").partition(":")
        return ("^" if reference.startswith("^") else "") + self(name) + colon + rest

    def in_attr(self, value: bytes, prefix: bytes = b"") -> bytes:
        """Renames what follows `prefix`, if the value starts with that."""
        if not value.startswith(prefix):
            return value
        return prefix + self(text_of(value.removeprefix(prefix))).encode(errors="surrogateescape")
