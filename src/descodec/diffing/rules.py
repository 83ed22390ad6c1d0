"""What a comparison is told: a user's options, and the rules that come with a schema."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, Final, SupportsFloat, final

from descodec.convert.options import flag
from descodec.diffing.changes import Change
from descodec.errors import UsageError
from descodec.path import AnyElement, Key, Keyed, Path
from descodec.query.binding import Root
from descodec.query.keys import KeyReader
from descodec.query.scope import IGNORE, KEY, ONLY, UNORDERED, Rule, Scope, bind_rules
from descodec.reflect.hints import Checked
from descodec.reflect.plan import Plan

Paths = str | Path | Iterable[str | Path]
Comparer = Callable[[Any, Any, "DiffOptions"], Sequence[Change] | None]


@final
class Rules:
    """How to compare the messages of one schema. Fields and types go by their full names.

    `keys` gives lists their key, unless the user gives another: `{"pkg.Graph.node": "name"}`.

    `comparers` compare a type in its own way. Each is called with two messages whose bytes differ,
    and the options. It returns their changes, or None to have them compared as usual. The paths of
    both start at those messages. A change to the whole message that has no `old` and `new` gets the
    two messages.

    `embedded` gives the type of the message that a bytes field holds, or a mapping to that type
    from the key of the nearest enclosing map entry, with None for any other key. Bytes that do not
    parse stay bytes.

    Rules are values. `a | b` has those of both, and B's where both speak of one field or type.
    """

    def __init__(
        self,
        *,
        keys: Mapping[str, Paths] | None = None,
        comparers: Mapping[str, Comparer] | None = None,
        embedded: Mapping[str, str | Mapping[Any, str]] | None = None,
    ) -> None:
        self.keys = {field: _key(key) for field, key in _key_items(keys)}
        self.comparers = _as_dict("comparers", comparers, "each type to a function")
        self.embedded: dict[str, dict[Any, str]] = {}
        for field, types in _as_dict("embedded", embedded, "each field to a type").items():
            by_key = {None: types} if isinstance(types, str) else types
            self.embedded[field] = _as_dict(field, by_key, "keys to types")

    def __or__(self, other: "Rules") -> "Rules":
        return Rules(
            keys=self.keys | other.keys,
            comparers=self.comparers | other.comparers,
            embedded=self.embedded | other.embedded,
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rules) and self._tables() == other._tables()

    def __hash__(self) -> int:
        return hash(frozenset([*self.keys, *self.comparers, *self.embedded]))

    def _tables(self) -> object:
        return self.keys, self.comparers, self.embedded

    def check(self, plan: Plan) -> None:
        """Raises UsageError for a key that does not fit its list, if the schema has that list."""
        for name, key in self.keys.items():
            type_name, _, field_name = name.rpartition(".")
            owner = plan.plans.find(type_name)
            field = owner.by_name.get(field_name) if owner else None
            if field is None:
                continue
            try:
                if not (field.repeated and field.is_message) or field.is_map:
                    raise UsageError("only a list of messages can have a key")
                KeyReader(field.message, key)
            except UsageError as error:
                raise UsageError(f"the rules' key for {name}: {error.message}") from None


@final
class DiffOptions:
    """The options of `Codec.diff`, parsed. Their paths take effect through `bind`."""

    def __init__(
        self,
        ignore: Paths | None = None,
        only: Paths | None = None,
        keys: Mapping[Any, Paths] | None = None,
        unordered: Paths | None = None,
        partial: Checked[bool] = False,
        equivalent: Checked[bool] = False,
        rtol: SupportsFloat | None = None,
        atol: SupportsFloat | None = None,
        time_tolerance: Checked[timedelta] | None = None,
        rules: Checked[Rules] | None = None,
    ) -> None:
        if not (rules is None or isinstance(rules, Rules)):
            raise UsageError(f"rules must be a descodec.Rules or None, not {type(rules).__name__}")
        self.given = [Rule(IGNORE, path) for path in _paths(ignore)]
        self.only = _paths(only)
        self.given += [Rule(ONLY, path) for path in self.only]
        self.given += [Rule(UNORDERED, _whole_list(path)) for path in _paths(unordered)]
        for lists, key in _key_items(keys):
            self.given += [Rule(KEY, _whole_list(path), _key(key)) for path in _paths(lists)]
        self.partial = flag("partial", partial)
        self.equivalent = flag("equivalent", equivalent)
        self.rtol = _tolerance("rtol", rtol)
        self.atol = _tolerance("atol", atol)
        self.time_tolerance = _time_tolerance(time_tolerance)
        self.rules = rules or _NO_RULES
        self.bound_scope = None if self.given else _NO_PATHS
        self.has_tolerance = self.rtol > 0 or self.atol > 0
        used = {rule.option for rule in self.given}
        # Whether some difference in value does not count.
        is_loose = self.partial or self.has_tolerance or bool(self.time_tolerance)
        is_lenient = is_loose or self.equivalent
        self.overlooks = is_lenient or IGNORE in used or ONLY in used
        # Whether a list may be in another order, or a type take another shape, with no change.
        has_rules = bool(self.rules.keys or self.rules.comparers)
        self.frees_order = has_rules or KEY in used or UNORDERED in used
        # Whether values whose forms differ may yet be equal.
        self.inexact = is_loose or any(map(_singles_out, self.given))

    @property
    def scope(self) -> Scope:
        assert self.bound_scope is not None, "options with paths must be bound before use"
        return self.bound_scope

    def bind(self, root: Root) -> Scope:
        """Binds the paths to what is compared. Raises UsageError if one can match nothing."""
        if root.plan is not None:
            self.rules.check(root.plan)
        if self.given:
            self.bound_scope = bind_rules(root._replace(embedded=self.rules.embedded), self.given)
        return self.scope

    def bind_to_type(self, plan: Plan) -> None:
        """Like `bind`, for a message alone. It is quick when the same options come again."""
        if self.given or self.rules is not _NO_RULES:
            given = tuple([(rule.option, str(rule.pattern), rule.key) for rule in self.given])
            self.bound_scope = plan.remember((given, self.rules), lambda: self.bind(Root(plan)))

    def without_paths(self) -> "DiffOptions":
        """The options for a part that is compared on its own, where no path would fit."""
        return DiffOptions(
            partial=self.partial,
            equivalent=self.equivalent,
            rtol=self.rtol,
            atol=self.atol,
            time_tolerance=self.time_tolerance,
            rules=self.rules,
        )

    def within(self, path: Path) -> "DiffOptions":
        """The bound options for the part at `path`, to compare it as if it were the whole."""
        return self.in_scope(self.scope.at(path))

    def in_scope(self, scope: Scope) -> "DiffOptions":
        if scope is self.bound_scope:
            return self
        inner = self.without_paths()
        inner.given, inner.bound_scope = self.given, scope
        inner.overlooks, inner.inexact = self.overlooks, self.inexact
        inner.frees_order = self.frees_order
        return inner

    def ignores(self, path: str | Path) -> bool:
        """Whether `ignore` covers a path."""
        return self.scope.at(Path.parse(path)).ignored

    def close(self, a: Any, b: Any) -> Any:
        """Whether `abs(a - b) <= atol + rtol * max(abs(a), abs(b))`, and the gap is finite.

        Takes two floats, or two NumPy arrays, for which it gives an array.
        """
        gap = abs(a - b)
        near_a = gap <= self.atol + self.rtol * abs(a)
        near_b = gap <= self.atol + self.rtol * abs(b)
        return (gap < math.inf) & (near_a | near_b)


def _singles_out(rule: Rule) -> bool:
    steps = rule.pattern.steps
    return rule.option == ONLY or any(isinstance(step, (Key, Keyed)) for step in steps)


def _paths(paths: Any) -> list[Path]:
    if paths is None:
        return []
    several = isinstance(paths, Iterable) and not isinstance(paths, (str, bytes))
    return [Path.parse(path) for path in (paths if several else [paths])]


def _whole_list(path: Path) -> Path:
    """Reads `items[*]` as `items`."""
    return Path(path.steps[:-1]) if path and isinstance(path.steps[-1], AnyElement) else path


def _key_items(keys: object) -> list[tuple[Any, Any]]:
    return list(_as_dict("keys", keys, "each list to its key").items())


def _as_dict(option: str, value: object, pairs: str) -> dict[Any, Any]:
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise UsageError(f"{option} must map {pairs}, but is a {type(value).__name__}")
    return dict(value)


def _key(fields: Paths) -> tuple[Path, ...]:
    key = tuple(_paths(fields))
    if not key or not all(key):
        raise UsageError("a key needs the name of at least one field")
    return key


def _tolerance(name: str, value: Any) -> float:
    if value is None:
        return 0.0
    if not (hasattr(value, "__float__") and 0 <= value < math.inf):
        raise UsageError(f"{name} must be zero or more, and finite, but is {value!r}")
    return float(value)


def _time_tolerance(value: object) -> timedelta:
    if value is None:
        return _NO_TIME
    if not isinstance(value, timedelta) or value < _NO_TIME:
        raise UsageError(f"time_tolerance must be a timedelta of zero or more, but is {value!r}")
    return value


_NO_TIME: Final = timedelta(0)
_NO_PATHS: Final = Scope([], False, False)
_NO_RULES: Final = Rules()
DEFAULTS: Final = DiffOptions()
