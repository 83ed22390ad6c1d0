"""Tensors that are described at once and read on demand, and those that a model takes and gives."""

from collections import UserDict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

from descodec.display.words import suggestion
from descodec.errors import Error, UsageError
from descodec.path import Key, Name, Path
from descodec.reflect.plan import Plan
from descodec.tensors.dtypes import Array, DType, Shape

CHUNK = 1 << 18  # Elements. A pair of chunks and their differences stay in the processor's cache.
MAX_PADDING = 1 << 28  # Bytes that may be made up to fill an array.


class MissingTensorError(UsageError, KeyError):
    """No tensor has that name."""


def tensor_path(name: str) -> Path:
    return Path((Name("tensors"), Key(name)))


@contextmanager
def blame_tensor(name: str) -> Iterator[None]:
    try:
        yield
    except Error as error:
        error.path = tensor_path(name)
        raise


def slices_of(values: Array, limit: int) -> Iterator[Array]:
    """The chunks of an array that is in memory already."""
    flat = values.reshape(-1)
    return (flat[start : start + limit] for start in range(0, len(flat) or 1, limit or 1))


@dataclass(slots=True, eq=False)  # A checkpoint can have very many.
class Tensor:
    """What is known of a tensor without reading it, and the way to read it."""

    name: str  # As its author knows it.
    dtype: DType
    shape: Shape
    nbytes: int | None  # As stored, if that is known without reading it.
    reader: Callable[[int], Iterator[Array]]  # Does the work of `chunks`.
    aliases: tuple[str, ...] = ()  # Other names that it answers to. The first is its stored key.
    holds: Plan | None = None  # The type of the message that its one string is.
    is_verified: bool = False  # Whether all of it has been read, and no damage was found.

    @property
    def key(self) -> str:
        return self.aliases[0] if self.aliases else self.name

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def path(self) -> Path:
        return tensor_path(self.name)

    def read(self) -> Array:
        (values,) = self.chunks(self.size)
        return values.reshape(self.shape)

    def chunks(self, limit: int = CHUNK) -> Iterator[Array]:
        """Yields the elements in row-major order, in flat arrays whose sizes follow from the shape.

        Damage may be found only at the end, so trust no chunk until the last has come.
        """
        with blame_tensor(self.name):
            yield from self.reader(limit)
        self.is_verified = True


class Tensors(Mapping[str, Array]):
    """Maps names, in sorted order, to arrays. Each look-up reads and verifies that one tensor.

    `tensors` gives each one's `dtype`, `shape` and `nbytes` without reading it, and its `chunks()`.
    """

    def __init__(self, location: str, tensors: Iterable[Tensor]) -> None:
        self.location = location
        self.tensors = _ByAnyName(location, sorted(tensors, key=lambda tensor: tensor.name))

    def __getitem__(self, name: str) -> Array:
        return self.tensors[name].read()

    def __contains__(self, name: object) -> bool:
        return name in self.tensors

    def __iter__(self) -> Iterator[str]:
        return iter(self.tensors)

    def __len__(self) -> int:
        return len(self.tensors)

    def __repr__(self) -> str:
        return f"<Tensors: {len(self)} in {self.location!r}>"


class _ByAnyName(UserDict[str, Tensor]):
    """Lists tensors by name, and finds them by their aliases too."""

    def __init__(self, location: str, tensors: list[Tensor]) -> None:
        self._location = location
        self.data = {tensor.name: tensor for tensor in tensors}

    @cached_property
    def _aliases(self) -> dict[str, Tensor]:
        return {alias: tensor for tensor in self.data.values() for alias in tensor.aliases}

    def __missing__(self, name: str) -> Tensor:
        if name not in self._aliases:
            message = f"no tensor is named {name!r}{suggestion(str(name), self.data)}"
            raise MissingTensorError(message, file=self._location)
        return self._aliases[name]

    def __contains__(self, name: object) -> bool:
        return name in self.data or name in self._aliases


class Port(NamedTuple):
    """One input or output."""

    dtype: str
    # A size is -1 if it is unknown, or a str if it has a name. None if even the rank is unknown.
    shape: tuple[int | str, ...] | None
    tensor: str = ""  # What the graph calls it, if that is not its name.
    optional: bool = False  # Whether a caller may leave this input out.


class Signature(NamedTuple):
    name: str
    inputs: Mapping[str, Port]
    outputs: Mapping[str, Port]
    method: str = ""
    gives_list: bool = False  # Whether callers may take the outputs by their places.
    tags: frozenset[str] = frozenset()  # By which a caller loads the graph that has it.
    parses_examples: bool = False  # Whether a string input may have to hold certain features.
    key: str = ""  # By which a caller then asks for it. Its name may also have the tags.
    unfed: Sequence[str] = ()  # The placeholders that it needs, though they are not its inputs.
