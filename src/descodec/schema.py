"""Schema: the message types that some descriptors declare, by name."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, cast, overload

from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import Message

from descodec import wire
from descodec.codec import Codec
from descodec.display.remarks import caveat
from descodec.display.text import printable
from descodec.display.words import listing, suggestion
from descodec.errors import UnknownTypeError, UsageError
from descodec.reflect.hints import DynamicMessage, MessageT, ProtoPlusMessage
from descodec.reflect.loaded import Loaded, serialized_descriptors
from descodec.reflect.runtime import as_message_class
from descodec.sources.bundled import BUNDLES, bundled_files
from descodec.sources.collecting import SchemaSource, collect_files
from descodec.sources.found import ProtoFile, Unreadable, declarations
from descodec.sources.linking import link

CodecLike = Codec | type[Message] | type[ProtoPlusMessage]

# A codec is cached on its class, to be collected with it. A table here would pin every pool.
_CACHE = "__descodec__"


def load(
    *sources: SchemaSource | Loaded, include: Iterable[str | os.PathLike[str]] = ()
) -> "Schema":
    """Reads a schema from sources in any order, and runs none of them.

    A path or bytes may be a descriptor set, generated code, `.proto` text, a folder, an archive or
    a binary. A str may also name a bundled schema, such as "tensorflow" or "onnx", or an installed
    module or package, as "py:NAME". What is imported already works too: a module, a message class,
    a FileDescriptor or a FileDescriptorSet. `include` is protoc's `-I`.
    """
    if not sources:
        raise UsageError('give at least one schema source, such as "tensorflow"')
    return Schema(*collect_files([_path_or_bytes(each) for each in sources], _folders(include)))


def _path_or_bytes(source: object) -> SchemaSource:
    if isinstance(source, str | os.PathLike):
        return source
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    return serialized_descriptors(source)


def _folders(include: Any) -> list[str]:
    try:
        folders = [include] if isinstance(include, str | os.PathLike) else include
        return [os.fsdecode(folder) for folder in folders]
    except TypeError:
        raise UsageError(f"include must be a list of folders, not {include!r}") from None


@cache
def bundled(name: str) -> "Schema":
    """The bundled schema of this name, whatever the working folder holds. It is loaded once."""
    if name not in BUNDLES:
        raise UsageError(f"expected one of {', '.join(BUNDLES)}, got {name!r}")
    return Schema(list(bundled_files(name).values()), [])


@overload
def codec_for(message: Codec[MessageT] | type[MessageT] | MessageT) -> Codec[MessageT]: ...
@overload
def codec_for(message: type[ProtoPlusMessage] | ProtoPlusMessage) -> Codec[DynamicMessage]: ...
def codec_for(message: object) -> Codec:
    """The codec of a message or a message class, proto-plus or not. A codec is its own."""
    codec: Codec | None = type(message).__dict__.get(_CACHE)
    if codec is not None:
        return codec
    if isinstance(message, Codec):
        return message
    cls = as_message_class(message)
    if cls is None:
        given = message if isinstance(message, type) else type(message)
        raise UsageError(f"expected a codec, a message or its class, got {given.__name__}")
    if _CACHE not in cls.__dict__:
        descriptor: Any = cls.DESCRIPTOR
        setattr(cls, _CACHE, Codec(descriptor, _Origin(cls)))
    return cast(Codec, cls.__dict__[_CACHE])


class Schema(Mapping[str, Codec[DynamicMessage]]):
    """Maps the full name of each message type to its codec. Get one from `load`.

    The end of a name works as a key too, if only one type has it.
    """

    def __init__(self, found: Sequence[ProtoFile], unreadable: Sequence[Unreadable]) -> None:
        self._found = found
        self._unreadable = unreadable
        self._linked = link(found)
        self._codecs: dict[str, Codec] = {}
        self.pool: DescriptorPool = self._linked.pool

    def __getitem__(self, name: str) -> Codec[DynamicMessage]:
        if not isinstance(name, str):
            raise UnknownTypeError(f"expected the name of a type, got {type(name).__name__}")
        codec = self._codecs.get(name)
        if codec is None:
            full = name if self._has_message(name) else self.resolve(name, self._names)
            codec = self._codecs.get(full) or self._new_codec(full)
            codec = self._codecs[name] = self._codecs.setdefault(full, codec)
        return codec

    def __contains__(self, name: object) -> bool:
        if not isinstance(name, str):
            return False
        return self._has_message(name) or len(self._matches(name, self._names)) == 1

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<Schema of {len(self)} types in {len(self.files)} files>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Schema, (self._found, self._unreadable)

    # A Mapping would compare its codecs, and could not be hashed.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @property
    def files(self) -> list[FileDescriptorProto]:
        """Copies of the files' descriptors. Each comes after those that it imports."""
        return [FileDescriptorProto.FromString(file.blob) for file in self._linked.files]

    @property
    def origins(self) -> set[str]:
        """The path of each file that a descriptor came from, or what else it was called."""
        return {file.origin.label.partition("!")[0] for file in self._found}

    @property
    def skipped(self) -> list[str]:
        """What is wrong with each file that was left out of a folder, an archive or a binary."""
        usable = {file.name for file in self._linked.files}
        lost = [file for file in self._linked.failures if file.name not in usable]
        return [*map(str, self._unreadable), *self._linked.reasons(lost)]

    def descriptor_set(self) -> bytes:
        """The whole schema as a binary FileDescriptorSet."""
        writer = wire.Writer()
        for file in self._linked.files:
            writer.raw_record(1, wire.LEN, file.blob)
        return writer.finish()

    def resolve(self, name: str, names: Iterable[str]) -> str:
        """The one of these full names that `name` stands for."""
        matches = self._matches(name, names)
        if len(matches) > 1:
            choices = list(map(printable, matches))
            raise UnknownTypeError(listing(f"{printable(name)} is ambiguous", choices, 10))
        if not matches:
            raise UnknownTypeError(self._unknown(name))
        (full,) = matches
        if full not in names:
            heading = f"{printable(full)} cannot be used"
            raise UnknownTypeError(listing(heading, self._unusable[full], 10))
        return full

    def _new_codec(self, name: str) -> Codec:
        """Generated code may stand in for a `.proto` file that was left out, and be older."""
        descriptor = self.pool.FindMessageTypeByName(name)
        for source in self._unreadable:
            if name in source.types:
                used = next(
                    file for file in self._linked.files if file.name == descriptor.file.name
                )
                caveat(f"{name} comes from {used.origin}, as {source.origin} could not be read")
        return Codec(descriptor, self)

    @cached_property
    def _names(self) -> dict[str, None]:
        return dict.fromkeys(name for file in self._linked.files for name in _messages(file))

    @cached_property
    def _unusable(self) -> dict[str, list[str]]:
        """The types of the files that were left out, each with the reasons."""
        unusable = {name: [str(source)] for source in self._unreadable for name in source.types}
        for file in self._linked.failures:
            unusable |= dict.fromkeys(_messages(file), self._linked.reasons([file]))
        return unusable

    def _has_message(self, name: str) -> bool:
        try:
            self.pool.FindMessageTypeByName(name)
        except (KeyError, TypeError, ValueError):
            return False
        return "\0" not in name

    def _matches(self, name: str, names: Iterable[str]) -> list[str]:
        """A type that cannot be used still counts: its name must not come to mean another."""
        name = name.removeprefix(".")
        known = dict.fromkeys([*names, *self._unusable])
        return [name] if name in known else [full for full in known if full.endswith(f".{name}")]

    def _unknown(self, name: str) -> str:
        depth = name.count(".") + 1
        endings = [".".join(full.split(".")[-depth:]) for full in self._names]
        message = f"the schema has no message type {printable(name)}{suggestion(name, endings)}"
        if not self._unreadable:
            return message
        return f"{message}\n" + listing("These sources could not be read", self._unreadable, 5)


def _messages(file: ProtoFile) -> Iterator[str]:
    return (name for name, each in declarations(file.proto) if isinstance(each, DescriptorProto))


class _Origin:
    """Takes a schema's place in the codec of a class, so that the codec can be pickled."""

    def __init__(self, cls: type[Message]) -> None:
        self.cls = cls

    def __getitem__(self, name: str) -> Codec:
        return codec_for(self.cls)

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object]]:
        descriptor: Any = self.cls.DESCRIPTOR
        if descriptor.file.pool is descriptor_pool.Default():
            return _origin_of, (self.cls(),)  # A generated message pickles; a nested class may not.
        return load, (serialized_descriptors(descriptor),)


def _origin_of(message: Message) -> _Origin:
    return _Origin(type(message))
