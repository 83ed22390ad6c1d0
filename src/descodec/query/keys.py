"""Keys: reading the fields that identify a list's element."""

from contextlib import suppress
from typing import Any, final

from descodec.convert.scalar_reader import Irregular
from descodec.errors import UsageError
from descodec.path import Keyed, Path, Step
from descodec.query.binding import Hop, bind_key
from descodec.query.lookup import FieldReader, follow_hops
from descodec.query.values import FieldValue, default, raw_of_literal, scalar_form
from descodec.reflect import kinds
from descodec.reflect.plan import Field, Plan


@final
class KeyReader:
    """Reads one key from a message's bytes. A part that is not set has its default value."""

    def __init__(self, plan: Plan, paths: tuple[Path, ...]) -> None:
        """Raises UsageError unless each path leads from the plan's type to one scalar."""
        bounds = [bind_key(plan, path) for path in paths]
        self.paths = [bound.path for bound, _ in bounds]
        self.fields = [field for _, field in bounds]
        self._hops = [bound.hops(plan) for bound, _ in bounds]

    def identity(self, data: bytes) -> object:
        """A hashable value that is equal for equal keys."""
        if len(self.paths) == 1:
            return scalar_form(self._read(0, data))
        return tuple([scalar_form(self._read(n, data)) for n in range(len(self.paths))])

    def identities(self, items: list[bytes]) -> list[object]:
        """Those of regular messages, in which the usual key, a name, is found without the rest."""
        field = self.fields[0]
        if len(self.paths) == len(self.paths[0].steps) == 1 and field.kind == kinds.STRING:
            with suppress(Irregular):
                names = [FieldReader(data).first(field) for data in items]
                return [default(field) if name is None else name for name in names]
        return [self.identity(data) for data in items]

    def identity_of(self, step: Keyed) -> object:
        """The identity of the elements that a step names."""
        forms = [
            scalar_form(raw_of_literal(self.fields[n], value, path))
            for n, (path, value) in enumerate(step.fields)
        ]
        return forms[0] if len(forms) == 1 else tuple(forms)

    def step(self, data: bytes) -> Keyed:
        values = [FieldValue(field, self._read(n, data)) for n, field in enumerate(self.fields)]
        return Keyed(tuple(zip(self.paths, [value.literal() for value in values], strict=True)))

    def is_held_by(self, data: bytes) -> bool:
        """Whether a user would say that this element has the key, if only by its defaults.

        `pooling.pool` is MAX by default, but a layer with no `pooling` has no `pool` at all.
        """
        return all(_has_a_value(hops, data) for hops in self._hops)

    def _read(self, n: int, data: bytes) -> object:
        found: list[Any] = []
        follow_hops(self._hops[n], 0, data, found)
        return found[0] if found else default(self.fields[n])


def _has_a_value(hops: list[Hop], data: bytes) -> bool:
    _, field, key = hops[-1]
    is_alternative = field.excludes.bit_count() > 1  # In a oneof.
    has_a_default = key is None and not is_alternative
    found: list[Any] = []
    follow_hops(hops[:-1] if has_a_default else hops, 0, data, found)
    return bool(found)


def key_reader(plan: Plan, paths: tuple[Path, ...]) -> KeyReader | None:
    """None if the type lacks the key's fields, as some that `**` matches will."""

    def reader() -> KeyReader | None:
        try:
            return KeyReader(plan, paths)
        except UsageError:
            return None

    return plan.remember(paths, reader)


def key_steps(field: Field, keys: set[tuple[Path, ...]], element: Any) -> list[Step]:
    """The steps that name a list's element by each of these keys, as far as they fit its type."""
    if element is None or not field.is_message:
        return []
    readers = [key_reader(field.message, paths) for paths in keys]
    return [reader.step(element) for reader in readers if reader and reader.is_held_by(element)]
