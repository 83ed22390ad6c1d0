"""Schemas: the message types that a set of descriptors declares, by name."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool

from descodec import descriptors
from descodec.codec import Codec
from descodec.errors import SchemaError, suggestion


class Schema(Mapping[str, Codec]):
    """Maps the full name of each message type to its codec. A unique short name works too."""

    def __init__(self, blobs: list[bytes]) -> None:
        self._blobs = blobs
        self.pool = DescriptorPool()
        files = [self.pool.AddSerializedFile(blob) for blob in blobs]
        self._types = {
            message.full_name: message
            for file in files
            for message in _with_nested(file.message_types_by_name.values())
        }
        self._codecs: dict[str, Codec] = {}

    def __getitem__(self, name: str) -> Codec:
        name = self._full_name(name)
        return self._codecs.get(name) or self._codecs.setdefault(
            name, Codec(self._types[name], self)
        )

    def __contains__(self, name: object) -> bool:
        return name in self._types

    def __iter__(self) -> Iterator[str]:
        return iter(self._types)

    def __len__(self) -> int:
        return len(self._types)

    def __reduce__(self) -> tuple[object, ...]:
        return Schema, (self._blobs,)

    def _full_name(self, name: str) -> str:
        if name in self._types:
            return name
        matches = [full for full in self._types if full.endswith(f".{name}")]
        if len(matches) != 1:
            raise SchemaError(f"no single type is named {name}{suggestion(name, self._types)}")
        return matches[0]


def _with_nested(messages: Iterable[Descriptor]) -> Iterator[Descriptor]:
    for message in messages:
        if not message.GetOptions().map_entry:
            yield message
            yield from _with_nested(message.nested_types)


def load(*sources: str | os.PathLike[str] | bytes) -> Schema:
    """Loads descriptor sets. The str "tensorflow" names the bundled one."""
    files = {}
    for source in sources:
        if source == "tensorflow":
            source = Path(descriptors.__file__).with_name("tensorflow-2.21.binpb")
        data = source if isinstance(source, bytes) else Path(source).read_bytes()
        for file in FileDescriptorSet.FromString(data).file:
            files[file.name] = file.SerializeToString()
    return Schema(list(files.values()))
