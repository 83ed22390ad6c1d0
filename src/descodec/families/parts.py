"""What a model has beside its message's fields, under names that a path may start with."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

from descodec.path import Name, Qualified, Step
from descodec.query.binding import Catalog
from descodec.query.parts import Stored
from descodec.reflect.plan import Field, Plan
from descodec.tensors.tensor import Tensor, Tensors


class ModelPart(NamedTuple):
    start: Plan | Field | Catalog  # What a path into it is bound to.
    value: Any  # A message's bytes, or dicts and lists. What is read only on demand is `Stored`.
    plan: Plan | None = None  # The type of that message, or of the elements if they are messages.


ModelParts = dict[str, ModelPart]


def catalog_of(groups: Iterable[Iterable[str]]) -> Catalog:
    return Catalog({name: () for names in groups for name in names})


def tensor_catalog(*sides: Tensors) -> Catalog:
    """A path may name a tensor of any of these, by any of its names."""
    tensors = [tensor for side in sides for tensor in side.tensors.values()]
    names: dict[str, set[str]] = {}
    for tensor in tensors:
        names.setdefault(tensor.name, set()).update(tensor.aliases)
    messages = {tensor.name: tensor.holds for tensor in tensors if tensor.holds}
    return Catalog(names, ("name", "dtype", "shape"), messages)


def tensor_part(tensors: Tensors) -> ModelPart:
    stored = {name: Stored(each, partial(_members, each)) for name, each in tensors.tensors.items()}
    return ModelPart(tensor_catalog(tensors), stored)


def _members(tensor: Tensor) -> list[tuple[Step, object, Plan | None]]:
    members: list[tuple[Step, object, Plan | None]] = [
        (Name("name"), tensor.name, None),
        (Name("dtype"), tensor.dtype.symbol, None),
        (Name("shape"), list(tensor.shape), None),
    ]
    if tensor.holds:
        members.append((Qualified(tensor.holds.name), tensor.read().item(), tensor.holds))
    return members
