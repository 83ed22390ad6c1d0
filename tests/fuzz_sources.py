"""Coverage-guided fuzzing of the schema readers, by hand. Needs atheris and the shared files.

python tests/fuzz_sources.py TARGET -max_total_time=180

TARGET is sets, literals, java, compiled, archives, installed or guess.
"""

import gzip
import re
import struct
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["descodec"]):
    import descodec.schema
    import descodec.sources.installed
    from descodec.inputs import guessing
    from descodec.reports import proto_text
    from descodec.sources import (
        java_class,  # noqa: F401
        protoc,
        search,  # noqa: F401
    )

from descriptor_samples import descriptor_set, file, module, zipped
from google.protobuf import json_format, text_format
from support import ROOT, SHARED

GENERATED = SHARED / "generated"
SHOP = descodec.load(GENERATED / "proto")  # With comments.
MONEY = descodec.load(GENERATED / "proto/shop.binpb").files[0]
BLOB = MONEY.SerializeToString()
SITE = tempfile.TemporaryDirectory()
PACKAGE = Path(SITE.name, "fuzzed")


def sets():
    texts = json_format.MessageToJson(MONEY), f"file {{{text_format.MessageToString(MONEY)}}}"
    untidy = descriptor_set(
        file("a.proto", "A", imports=["old/b.proto"], uses=["M", ".google.protobuf.Any"]),
        file("b.proto"),
        file("copy/b.proto"),
    )
    return [BLOB, SHOP.descriptor_set(), untidy, *map(str.encode, texts)]


def literals():
    marker = rb"(?s)(AddSer|serialized_pb|String\[\] d|descriptor(_t|_data|D)|_rawDesc =|var fileD)"
    marker += rb".{0,2700}"
    sources = (path.read_bytes() for path in GENERATED.rglob("[cC]ommon*"))
    return [found[0] for source in sources if (found := re.search(marker, source))]


def java():
    wanted = (
        rb"source:|Protobuf|_scope|<code>|\*/|_NUMBER|_VALUE|has\w+\(|Case|\(\d\)|info =|\\u000"
    )
    sources = (path.read_bytes().splitlines() for path in GENERATED.glob("java-lite/**/*.java"))
    texts = (b"\n".join(line for line in lines if re.search(wanted, line)) for lines in sources)
    return [re.sub(rb" +", b" ", text).replace(b".shop.Money", b"int32") for text in texts]


def compiled():
    packed = gzip.compress(BLOB, mtime=0)
    texts = BLOB.decode("latin-1").encode(), b"internalBuildGeneratedFileFrom"
    pool = b"".join(struct.pack(">BH", 1, len(text)) + text for text in texts) + b"\x08\0\x01"
    native = b"\x7fELF" + BLOB + packed[:9] + b"\xff" + packed[10:]
    return [native, b"\xca\xfe\xba\xbe\0\0\0\x3d\0\x04" + pool]


def archives():
    inner = zipped({"a.py": module("a.proto"), "b.gz": gzip.compress(BLOB)})
    return [inner, gzip.compress(inner), zipped({"inner.jar": inner})]


def installed():
    imports = "from . import b_pb2\nfrom fuzzed.b_pb2 import *\nimport fuzzed.a_pb2 as a\n"
    modules = (path.read_bytes() for path in GENERATED.rglob("common_pb2.py"))
    return [imports.encode(), *(imports.encode() + each for each in modules)]


def guess():
    return [path.read_bytes()[:3000] for path in (ROOT / "examples/data").rglob("*.pb")]


def check_source(data):
    """Any bytes give a schema that works, or an Error."""
    try:
        schema = descodec.load(data)
    except descodec.Error as error:
        assert str(error).replace("\n", "").isprintable()
        return
    assert list(descodec.load(schema.descriptor_set()) if schema else []) == list(schema)
    for name in list(schema)[-3:]:
        proto_text.proto_text(schema, name)
        with suppress(descodec.Error):
            schema[name].to_json(b"", defaults=True)


def check_installed(data):
    """The bytes are a package, and a module in it beside a sound one."""
    for name in ("__init__.py", "a_pb2.py"):
        (PACKAGE / name).write_bytes(data)
    check_source("py:fuzzed.a_pb2")
    check_source("py:fuzzed")


def check_guess(data, schema=descodec.load(ROOT / "descriptors/node_def.binpb", BLOB)):  # noqa: B008
    assert all(0.5 < each.fit <= 1 for each in guessing.rank(schema, data))


def main(target, *flags):
    protoc.find_spec = lambda name: None  # protoc is not under test, and takes long to start.
    PACKAGE.mkdir()
    (PACKAGE / "b_pb2.py").write_text(module("b.proto"))
    sys.path.append(SITE.name)
    with tempfile.TemporaryDirectory() as seeds:
        for index, seed in enumerate(globals()[target]()):
            Path(seeds, str(index)).write_bytes(seed)
        check = globals().get(f"check_{target}", check_source)
        atheris.Setup([sys.argv[0], seeds, "-timeout=5", *flags], lambda data: check(data))
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
