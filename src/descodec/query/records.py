"""What `--select` and `--where` ask of each record."""

from collections.abc import Iterable
from typing import final

from descodec.display.text import printable
from descodec.errors import UsageError
from descodec.path import Name, Path, parse_list
from descodec.query.binding import Root
from descodec.query.conditions import Condition, in_each_record
from descodec.query.parts import Part
from descodec.query.projection import projected
from descodec.query.scope import ONLY, Rule, bind_rules
from descodec.query.selecting import Selector

Selection = str | Path | Iterable[str | Path] | None  # A str may list paths, with commas between.
Conditions = str | Iterable[str] | None


@final
class Query:
    """Paths and conditions that start at each record, which is a message of the root's type."""

    def __init__(self, root: Root, select: Selection = None, where: Conditions = None) -> None:
        self._root = root
        paths = paths_in(select)
        self._conditions = [_condition(root, text) for text in _listed(where)]
        self.selectors = [_selector(root, path) for path in dict.fromkeys(paths)]
        self._scope = bind_rules(root, [Rule(ONLY, path) for path in paths])
        self._unmet: list[Selector] | None = None  # Those that no projected record has met.

    def holds(self, data: bytes) -> bool:
        """Whether a record meets every condition."""
        return all(condition.holds(data) for condition in self._conditions)

    def project(self, data: bytes) -> bytes:
        """A record with only the selected parts, or all of it if none were selected."""
        unmet = self.selectors if self._unmet is None else self._unmet
        self._unmet = [each for each in unmet if not each.parts(data)] if unmet else unmet
        return projected(Part(data, self._root.plan, self._root.embedded), self._scope) or b""

    def unmet(self) -> list[str]:
        """A remark on each path that has led nowhere so far: a misspelt map key, perhaps."""
        idle = [each.text for each in self._conditions if each.tried and not each.applied]
        absent = [column_name(each.path) for each in self._unmet or []]
        return [
            *[f"no record had a value to test by `{printable(text)}`" for text in idle],
            *[f"no record had anything at {printable(path)}" for path in absent],
        ]


def paths_in(select: Selection) -> list[Path]:
    paths: list[Path] = []
    for given in _listed(select):
        if not isinstance(given, (str, Path)):
            raise UsageError(f"select takes paths, not {type(given).__name__}")
        paths += [given] if isinstance(given, Path) else parse_list(given)
    return [in_each_record(path) for path in paths]


def _listed(given: object) -> list[object]:
    if given is None:
        return []
    if isinstance(given, Iterable) and not isinstance(given, (str, bytes)):
        return list(given)
    return [given]


def _selector(root: Root, path: Path) -> Selector:
    try:
        return Selector(root, path, one_is_enough=True)
    except UsageError as error:
        raise UsageError(f"select `{path}`: {error.message}") from None


def _condition(root: Root, text: object) -> Condition:
    if not isinstance(text, str):
        raise UsageError(f"where takes conditions such as 'size>3', not {type(text).__name__}")
    try:
        return Condition(root, text)
    except UsageError as error:
        raise UsageError(f"where `{printable(text)}`: {error.message}") from None


def column_name(path: Path) -> str:
    """A name alone needs no quotes, whatever is in it."""
    first = path.steps[0] if len(path.steps) == 1 else None
    return first.name if isinstance(first, Name) else str(path)
