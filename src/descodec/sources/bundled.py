"""The descriptors that need no source: those in `descodec.descriptors`, and protobuf's own."""

import os
from functools import cache
from importlib import import_module

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from descodec.sources.found import Origin, ProtoFile, Rank

# The descriptor sets that ship with descodec: a title, a release, and how their files' names start.
BUNDLES = {
    "tensorflow": ("TensorFlow", "2.21", ("tensorflow/", "tsl/", "xla/")),
    "tensorflow-serving": ("TensorFlow Serving", "2.21", ("tensorflow_serving/",)),
    "tensorflow-metadata": ("TensorFlow Metadata", "1.21", ("tensorflow_metadata/",)),
    "tensorboard": ("TensorBoard", "2.22", ("tensorboard/plugins/",)),
    "onnx": ("ONNX", "1.24", ("onnx/",)),
}

# The files of the types that ProtoJSON gives a shape of their own, and of Empty.
WELL_KNOWN = [
    f"google/protobuf/{name}.proto"
    for name in ("any", "duration", "empty", "field_mask", "struct", "timestamp", "wrappers")
]
RUNTIME = WELL_KNOWN + [
    f"google/protobuf/{name}.proto"
    for name in ("api", "compiler/plugin", "descriptor", "source_context", "type")
]


@cache
def bundled_files(name: str, rank: Rank = Rank.BUNDLED) -> dict[str, ProtoFile]:
    """The files of one of BUNDLES, by their names. They may import those of another."""
    title, release, _ = BUNDLES[name]
    (folder,) = import_module("descodec.descriptors").__path__
    with open(os.path.join(folder, f"{name}-{release}.binpb"), "rb") as stream:
        protos = FileDescriptorSet.FromString(stream.read()).file
    origin = Origin(f"the bundled {title} schema", rank)
    return {proto.name: ProtoFile(proto, origin) for proto in protos}


def imported(name: str) -> ProtoFile | None:
    """The file to use for an import that no source has."""
    if name in RUNTIME:
        module = import_module(name.removesuffix(".proto").replace("/", ".") + "_pb2")
        blob = module.DESCRIPTOR.serialized_pb
        origin = Origin("protobuf", Rank.IMPORTED)
        return ProtoFile(FileDescriptorProto.FromString(blob), origin, blob)
    for key, (_, _, folders) in BUNDLES.items():
        if name.startswith(folders):
            return bundled_files(key, Rank.IMPORTED).get(name)
    return None


def importable() -> dict[str, ProtoFile]:
    """Every file that `imported` can give."""
    names = [name for key in BUNDLES for name in bundled_files(key, Rank.IMPORTED)]
    return {name: file for name in [*names, *RUNTIME] if (file := imported(name))}
