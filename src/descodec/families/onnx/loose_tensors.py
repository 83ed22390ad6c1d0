"""The tensors in ONNX's messages other than one whole model, such as a test's input."""

from collections.abc import Iterator
from typing import Any

from descodec.diffing.scan import checked
from descodec.errors import Problem, UsageError
from descodec.families.family import Contents, Opened
from descodec.families.onnx import TENSOR
from descodec.families.onnx.storage import EXTERNAL, Storage
from descodec.families.onnx.tensors import Dense, problems_in
from descodec.path import Key, Name, Path
from descodec.reflect import runtime
from descodec.reflect.plan import Plan


class OtherContents(Contents):
    def problems(self, structure_only: bool) -> list[Problem]:
        storage, problems = Storage(self.source.local_path), []
        for path, proto in _tensors(self.source.codec.decode(self.source.data()), Path()):
            problems += problems_in(Dense(proto, storage), path)
        return problems


def self_contained(plan: Plan, data: bytes) -> bytes:
    """Returns the data, unless part of what it stands for is in other files."""
    for path, proto in _tensors(runtime.parse(plan, data), Path()):
        if proto.data_location == EXTERNAL:
            message = "its data is external, and that is compared only for two whole models"
            raise UsageError(message, path=path)
    return data


def self_contained_records(source: Opened) -> Iterator[bytes]:
    plan = source.codec.plan
    if not source.is_empty:
        yield from source.map(lambda data: self_contained(plan, checked(plan, data)), partial=True)


def _tensors(message: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    if message.DESCRIPTOR.full_name == TENSOR:
        yield path, message
        return
    for field, value in message.ListFields():
        if hasattr(value, "ListFields"):
            yield from _tensors(value, path / Name(field.name))
        elif field.message_type:
            for index, item in enumerate(value):
                yield from _tensors(item, path / Name(field.name) / Key(index))
