"""What `--select` and `--where` ask of each record."""

from collections.abc import Iterable
from typing import Any, final

from descodec.display.text import printable
from descodec.errors import UsageError
from descodec.path import AnyDepth, Name, Path, Step, parse_list
from descodec.query.binding import Root
from descodec.query.conditions import Condition, in_each_record, split_condition
from descodec.query.names import Names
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
        self._root = root = root._replace(narrows=True)
        paths = paths_in(select)
        self._conditions = [_condition(root, text) for text in listed(where)]
        self.selectors = [_selector(root, path) for path in dict.fromkeys(paths)]
        self._scope = bind_rules(root, [Rule(ONLY, path) for path in paths])
        tested = [condition.selector.path for condition in self._conditions]
        self._names = [Names(root, "select", paths), Names(root, "where", tested)]
        self._has_looked = False
        # A projection does not say what it could not look inside, so these search beside it.
        self._scouts = [Selector(root, path) for path in paths if AnyDepth() in path.steps]

    @property
    def is_confirmed(self) -> bool:
        """Whether the records so far have had every key, and a value of each condition's type."""
        return not (any(names.unseen for names in self._names) or self._misfits())

    def holds(self, data: bytes) -> bool:
        """Whether a record meets every condition."""
        return all(condition.holds(data) for condition in self._conditions)

    def project(self, data: bytes) -> bytes:
        """A record with only the selected parts, or all of it if none were selected."""
        for scout in self._scouts:
            scout.parts(data)
        return projected(Part(data, self._root.plan, self._root.embedded), self._scope) or b""

    def look_in(self, data: bytes) -> None:
        """Seeks the paths' keys in a record, whether or not it meets the conditions."""
        self._has_looked = True
        for names in self._names:
            names.look_in(data)
        for condition in self._conditions:
            if not condition.applied:
                condition.holds(data)

    def require_matches(self) -> None:
        """Refuses a key that no record had, and a value that none could be compared with."""
        if not self._has_looked:
            return
        for names in self._names:
            names.require("no record has")
        for condition in self._misfits():
            raise UsageError(f"where `{printable(condition.text)}`: {condition.misfit}")

    def blind_spots(self) -> list[str]:
        """Names each type of Any that a path led into, and that could not be read."""
        selectors = [*self._scouts, *[each.selector for each in self._conditions]]
        return [text for selector in selectors for text in selector.blind_spots()]

    def _misfits(self) -> list[Condition]:
        return [each for each in self._conditions if each.misfit and not each.applied]


def paths_in(select: Selection) -> list[Path]:
    paths: list[Path] = []
    for given in listed(select):
        if not isinstance(given, (str, Path)):
            raise UsageError(f"select takes paths, not {type(given).__name__}")
        paths += [given] if isinstance(given, Path) else parse_list(given)
    return [in_each_record(path) for path in paths]


def first_steps(select: Selection, where: Conditions) -> set[Step]:
    """Where the paths of a query start. It takes no type to tell."""
    tested = [split_condition(text)[0] for text in listed(where) if isinstance(text, str)]
    return {path.steps[0] for path in [*paths_in(select), *tested] if path}


def listed(given: object) -> list[Any]:
    """None, one or several as a list, which can be read more than once."""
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
