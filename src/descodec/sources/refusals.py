"""What to tell a user whose source holds no descriptor."""

import re

_GENERAL = "the .proto files, or a descriptor set (protoc --include_imports -o FILE)"

NOTHING_INSIDE = f"no descriptor was found in it; supply {_GENERAL}"

# What a file is, by a pattern in it, and what to supply in its place.
_KNOWN = [
    (rb"\A\s*\Z", "this file is empty", _GENERAL),
    (rb"\Aversion https://git-lfs\.", "this is a Git LFS pointer", "the file (git lfs pull)"),
    (rb"(?i)\A\W*<(!doctype html|html)", "this is a web page", "the raw file"),
    (rb"\A\x28\xb5\x2f\xfd", "this is compressed with Zstandard", "it plain or gzipped"),
    (rb"\Afile:\s+- ", "this is YAML", "the image as .binpb, .json or .txtpb"),
    (rb"(?s)\A.{257}ustar", "this is a tar archive", "the folder that it unpacks to"),
    (
        rb"#include \"google/protobuf/|#include <google/protobuf/",
        "this C++ file holds no descriptor",
        "the .pb.cc file, generated without LITE_RUNTIME",
    ),
    (
        rb"import grpc\b|io\.grpc\.",
        "this gRPC stub holds no descriptor",
        "the file with the messages",
    ),
    (
        rb"com[./]google[./]protobuf[./][A-Z]",
        "this Java file holds no descriptor",
        "the outer class, which has `descriptorData`",
    ),
    (rb"Google::Protobuf::DescriptorPool", "this Ruby file holds no descriptor", _GENERAL),
    (rb"<\?php", "generated PHP holds no complete descriptor", _GENERAL),
    (
        rb"@bufbuild/protobuf|ts-proto|jspb\.",
        "generated JavaScript and TypeScript hold no complete descriptor",
        _GENERAL,
    ),
    (rb"GPBProtocolBuffers|GPBDescriptor", "generated Objective-C holds no descriptor", _GENERAL),
    (
        rb'"messageType"\s*:\s*\[|message_type:? \{',
        "this JSON or text-format descriptor has other text above it",
        "it alone",
    ),
]


def explain(data: bytes) -> str:
    for pattern, what, remedy in _KNOWN:
        if re.search(pattern, data):
            return f"{what}; supply {remedy}"
    return NOTHING_INSIDE
