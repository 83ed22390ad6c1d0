"""A name that matches nothing is an error.

The schema vouches for the names of fields. A map's key, an Example's feature and the value in
`items[sku="tea"]` are data, so only the messages can show that `lable` is a mistake. Whatever takes
such paths shows its messages to a `Names`, and asks it before giving a result.
"""

from collections.abc import Iterable
from typing import Final, final

from descodec.display.text import printable
from descodec.errors import UsageError
from descodec.path import AnyDepth, Key, Keyed, Path, Qualified, UnknownField
from descodec.query.binding import Bound, Root, bind
from descodec.query.selecting import Selector


@final
class Names:
    """The paths of one `option` whose keys have not yet been seen in any message."""

    def __init__(self, root: Root, option: str, paths: Iterable[Path]) -> None:
        """A condition may ask whether an index or a type is there. Other options need them."""
        to_last = _to_last_key if option == "where" else _to_last_choice
        self._option: Final = option
        self.unseen: dict[Path, list[Selector]] = {}
        for path in paths:
            starts = dict.fromkeys([to_last(bound) for bound in bind(root, path)])
            if option != "only" and AnyDepth() in path.steps:  # Some type has almost any name.
                starts = {path: None}
            if all(starts):  # One reading that has no key is enough to vouch for it.
                self.unseen[path] = [
                    Selector(root, each, one_is_enough=True, finds_zeros=option == "where")
                    for each in starts
                ]

    def look_in(self, data: bytes, index: int | None = None) -> None:
        """Takes a message, or the record at `index` if the paths start at a stream."""
        for path, selectors in list(self.unseen.items()):
            if any(selector.parts(data, index) for selector in selectors):
                del self.unseen[path]

    def require(self, nobody_has: str) -> None:
        for path in self.unseen:
            cause = f"{nobody_has} this, so it may be misspelt"
            raise UsageError(f"{self._option} `{printable(str(path))}`: {cause}")


def _to_last_choice(bound: Bound) -> Path:
    """The start of a path, as far as it asks for something that a schema does not promise."""
    steps = bound.path.steps
    for end in range(len(steps), 0, -1):
        step, field = steps[end - 1], bound.places[end - 1].field
        is_extension = field is not None and step == field.step
        if isinstance(step, (Key, Keyed, UnknownField, Qualified)) and not is_extension:
            return Path(steps[:end])
    return Path()


def _to_last_key(bound: Bound) -> Path:
    """The start of a path, as far as it holds data. An index is no name."""
    steps = bound.path.steps
    for end in range(len(steps), 0, -1):
        step = steps[end - 1]
        is_index = isinstance(step, Key) and not _is_in_map(bound, end - 1)
        if isinstance(step, (Key, Keyed)) and not is_index:
            return Path(steps[:end])
    return Path()


def _is_in_map(bound: Bound, at: int) -> bool:
    step, field = bound.path.steps[at], bound.places[at - 1].field if at else None
    is_text = isinstance(step, Key) and isinstance(step.value, (str, bytes))
    return is_text or (field is not None and field.is_map)
