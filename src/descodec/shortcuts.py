"""Codecs for messages that come with their own class, generated or not."""

from collections.abc import Callable
from typing import Any

from google.protobuf import descriptor_pool
from google.protobuf.descriptor import Descriptor, FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.message import Message

from descodec.codec import Codec
from descodec.convert.options import Style
from descodec.diffing.changes import Diff
from descodec.errors import UsageError
from descodec.schema import load

# A codec is cached on its class, to be collected with it. A table here would pin every pool.
_CACHE = "__descodec__"


def codec_for(message: Message | type[Message]) -> Codec:
    """The codec of a google.protobuf message or message class."""
    cls = message if isinstance(message, type) else type(message)
    codec: Codec | None = cls.__dict__.get(_CACHE)
    if codec is None:
        descriptor: Any = getattr(cls, "DESCRIPTOR", None)
        if descriptor is None or not issubclass(cls, Message):
            raise UsageError(f"expected a google.protobuf message or class, got {cls.__name__}")
        codec = Codec(descriptor, _Origin(cls))
        setattr(cls, _CACHE, codec)
    return codec


def to_dict(message: Message, style: Style = "python", **options: Any) -> dict[str, Any] | Any:
    """Short for `codec_for(message).to_dict(message, ...)`."""
    return codec_for(message).to_dict(message, style, **options)


def to_json(message: Message, indent: int | None = None, **options: Any) -> str:
    """Short for `codec_for(message).to_json(message, ...)`."""
    return codec_for(message).to_json(message, indent, **options)


def diff(a: Message, b: Message | bytes, **options: Any) -> Diff:
    """Short for `codec_for(a).diff(a, b, ...)`."""
    return codec_for(a).diff(a, b, **options)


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
        return load, (_descriptor_set(descriptor),)


def _origin_of(message: Message) -> _Origin:
    return _Origin(type(message))


def _descriptor_set(descriptor: Descriptor) -> bytes:
    """The file that declares a type, with all that it imports."""
    files = FileDescriptorSet()
    pending: list[FileDescriptor] = [descriptor.file]
    seen = set()
    while pending:
        file = pending.pop()
        if file.name not in seen:
            seen.add(file.name)
            file.CopyToProto(files.file.add())
            pending += file.dependencies
    return files.SerializeToString()
