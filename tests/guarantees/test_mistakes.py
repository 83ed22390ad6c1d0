"""One slip in a file gives an error in its own syntax, or what that syntax's own parser gives."""

import io
import json
import random
import re

import pytest
from google.protobuf import json_format, text_format
from ruamel.yaml import YAML

import descodec
from descodec.inputs.reading import open_input

VALUE = {
    "name": "foo",
    "isAdmin": True,
    "mode": 644,
    "tags": ["a b", "new"],
    "labels": {"version": "1.10"},
    "friends": [{"name": "bar", "kind": "TRUE"}, {"age": 0.5}],
}
SAMPLES = {
    "a.json": [json.dumps(VALUE, indent=1), '{"name": "foo", "mode": 644}'],
    "a.yaml": [
        "name: foo\nmode: 644\n",
        "tags: ['a b', new]\nlabels: {version: '1.10'}\nfriends:\n- name: \"bar\"\n  age: 0.5\n",
    ],
    "a.txtpb": [
        'name: "foo"\nmode: 0644\n',
        'tags: ["a b", "new"]\nfriends {\n  name: "bar"\n  kind: TRUE\n}\nage: 0.5\n',
    ],
}
OTHERS = {"a.json": "YAML", "a.yaml": "valid JSON", "a.txtpb": "YAML"}


def with_a_slip(text, rng):
    """Drops, adds or replaces one character, or drops the pair of quotes around a value."""
    at = rng.randrange(len(text))
    if text[at] in "'\"" and rng.random() < 0.5:
        return text[:at] + text[at:].replace(text[at], "", 2)
    return text[:at] + rng.choice(["", "", *"\"':,{}[]-# \t\n0x"]) + text[at + rng.randrange(2) :]


def by_reference(user, name, text):
    message = user.message_class()
    if name == "a.txtpb":
        # The format allows space after a minus sign, and only Python's parser does not.
        return text_format.Parse(re.sub(r": *-\s+", ": -", text), message)
    if name == "a.json":
        return json_format.Parse(text, message)
    return json_format.ParseDict(YAML(typ="safe", pure=True).load(text), message)


@pytest.mark.parametrize("name", SAMPLES)
def test_one_slip_is_an_error_or_is_read_as_the_reference_reads_it(user, name):
    rng, read = random.Random(0), 0
    for _ in range(1500):
        text = with_a_slip(rng.choice(SAMPLES[name]), rng)
        if name == "a.yaml" and re.search(r"(?m)^ *\S.*\t", text):
            continue  # YAML allows a tab after the indent, and ruamel.yaml does not.
        file = io.BytesIO(text.encode())
        file.name = name
        try:
            with open_input(file, None, user) as source:
                records = list(source.records())
        except descodec.Error as error:
            assert OTHERS[name] not in error.message, text
        else:
            assert list(map(user.decode, records)) == [by_reference(user, name, text)], text
            read += 1
    assert 100 < read < 1400
