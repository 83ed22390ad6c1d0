"""Scopes: which of the user's rules are in force at a place in a message, and which may yet be.

A scope is the state of an automaton that reads a path one step at a time.
"""

from collections.abc import Sequence
from typing import Final, final

from descodec.errors import UsageError
from descodec.path import AnyDepth, AnyElement, Key, Keyed, Path, Qualified, Step, UnknownField
from descodec.query.binding import Bound, PlaceType, Root, bind, bind_key, paths_of, try_each
from descodec.query.lookup import lookup_of
from descodec.reflect import kinds
from descodec.reflect.lookup import Lookup
from descodec.reflect.plan import Field, Plan

IGNORE: Final = "ignore"
ONLY: Final = "only"
UNORDERED: Final = "unordered"
KEY: Final = "keys"


@final
class Rule:
    """What one option says about the places that match `pattern`. A scope takes it once bound."""

    def __init__(self, option: str, pattern: Path, key: tuple[Path, ...] = ()) -> None:
        self.option = option
        self.pattern = pattern
        self.key = key


Progress = tuple[Rule, int]  # A rule, and how many steps of its pattern have matched.


@final
class Scope:
    """Under `only`, a place is `wanted` whole, or `ignored`, or neither: it may hold what is."""

    def __init__(
        self, progress: list[Progress], unordered: bool, ignored: bool, wanted: bool = True
    ) -> None:
        self.ignored = ignored
        self.unordered = unordered
        self.wanted = wanted
        self.on_the_way = False  # Whether `only` spells out a way through here, without `**`.
        self.keys: list[tuple[Path, ...]] = []
        self.selective = False  # Whether a rule tells this list's elements apart...
        self.selectors: set[tuple[Path, ...]] = set()  # ...and by which fields, if not by index.
        self.wanted_indices: list[int] = []  # The places in this list that `only` names...
        self.wanted_keys: set[Step] = set()  # ...and the elements that it names by their fields.
        self._after: dict[Step, list[Progress]] = {}  # The progress that each step would make...
        self._after_any: list[Progress] = []  # ...and that `**` makes with any.
        self._fields: dict[Field, Scope] = {}
        self._entries: dict[object, Scope] = {}
        self._element: Scope | None = None
        self._unnamed: Scope | None = None
        self._lookup: Lookup | None = None
        self._whole: Scope | None = None
        self._progress = progress
        progress = [each for each in progress if not (wanted and each[0].option == ONLY)]
        for rule, matched in dict.fromkeys(progress):
            self._expect(rule, matched, False)
        if not self.wanted and not any(rule.option == ONLY for rule, _ in progress):
            self.ignored = True
        self.counts = self.wanted and not self.ignored
        self._keys_named = {step.value for step in self._after if isinstance(step, Key)}
        # Whether every scope below is the same as this one.
        self.settled = not (self._after_any or self._after or self.keys)

    def _expect(self, rule: Rule, matched: int, searching: bool) -> None:
        """Notes the step that a rule needs next, or puts it in force if it needs no more."""
        if matched == len(rule.pattern.steps):
            self.ignored |= rule.option == IGNORE
            self.wanted |= rule.option == ONLY
            self.unordered |= rule.option == UNORDERED
            if rule.option == KEY:
                self.keys.append(rule.key)
            return
        step = rule.pattern.steps[matched]
        if isinstance(step, AnyDepth):
            self._after_any.append((rule, matched))
            self._expect(rule, matched + 1, True)
            return
        self.on_the_way |= rule.option == ONLY and not searching
        self.selective |= isinstance(step, (Key, Keyed))
        self._after.setdefault(step, []).append((rule, matched + 1))
        if isinstance(step, Keyed):
            self.selectors.add(tuple([path for path, _ in step.fields]))
            if rule.option == ONLY:
                self.wanted_keys.add(step)
        elif isinstance(step, Key) and rule.option == ONLY and type(step.value) is int:
            self.wanted_indices.append(step.value)

    def whole(self) -> "Scope":
        """This place with the same keys and freedom of order, but with nothing left out."""
        if self._whole is None:
            kept = [each for each in self._progress if each[0].option in (KEY, UNORDERED)]
            self._whole = Scope(kept, self.unordered, False)
        return self._whole

    def field(self, field: Field) -> "Scope":
        if self.settled:
            return self
        scope = self._fields.get(field)
        if scope is None:
            scope = self._fields[field] = self._enter(field)
        return scope

    def _enter(self, field: Field) -> "Scope":
        if not self.wanted and self._seeks_contents() and _is_of_any(field):
            return self._next([field.step], True)  # An Any that cannot be opened counts whole.
        scope = self._next([field.step], self.wanted, is_hidden=_only_holds_a_value(field))
        has_parts = field.is_message or field.repeated or field.kind == kinds.BYTES
        return scope if scope.wanted or has_parts else Scope([], False, True)

    def unknown(self, plan: Plan, number: int) -> "Scope":
        """The scope of unknown bytes. Under a field's number, they are wanted if any of it is."""
        field = None if self.wanted else plan.numbered(number)
        if field is not None and not self.field(field).ignored:
            return self._next([UnknownField(number)], True)
        return self.step(UnknownField(number))

    @property
    def searches(self) -> bool:
        """Whether `only` names something at any depth below here."""
        return any(rule.option == ONLY for rule, _ in self._after_any)

    def _seeks_contents(self) -> bool:
        sought = [self._after[step] for step in self._after if isinstance(step, Qualified)]
        return any(rule.option == ONLY for each in [self._after_any, *sought] for rule, _ in each)

    def opens(self, any_plan: Plan) -> bool:
        """Whether an Any goes by its contents: not if a rule speaks of its `value` as bytes."""
        value = any_plan.fields[1]
        if self.field(value).ignored:
            return False
        return self.wanted or not self._next([value.step], False).wanted

    def any_element(self) -> "Scope":
        """The scope in which a list's elements are paired, before any is singled out."""
        if self.settled:
            return self
        if self._element is None:
            self._element = self._next([], self.wanted or self.selective, is_element=True)
        return self._element

    def element(self, names: list[Step]) -> "Scope":
        """The scope of the element that goes by each of these steps."""
        if any(name in self._after for name in names):
            return self._next(names, self.wanted, is_element=True)
        return self._unnamed_element()

    def _unnamed_element(self) -> "Scope":
        if self.wanted or not self.selective:
            return self.any_element()
        if self._unnamed is None:
            self._unnamed = self._next([], False, is_element=True)
        return self._unnamed

    def item(self, index: int, length: int, names: list[Step]) -> "Scope":
        """The scope of a list's element, which goes by its index from either end and by `names`."""
        if not self.selective:
            return self.any_element()
        return self.element([Key(index), Key(index - length), *names])

    def entry(self, key: bool | int | str | bytes | None) -> "Scope":
        """The scope of a map's value. None stands for a key that no rule names."""
        if key not in self._keys_named:
            return self._unnamed_element()
        scope = self._entries.get(key)
        if scope is None:
            scope = self._entries[key] = self.element([Key(key)])
        return scope

    def sole_keys(self) -> Lookup | None:
        """The keys that rules name, if those are ASCII and the rest of the map is ignored."""
        if self._lookup is None and self._unnamed_element().ignored:
            self._lookup = lookup_of(tuple(self._keys_named))
        return self._lookup

    def step(self, step: Step) -> "Scope":
        if isinstance(step, (Key, Keyed)):
            return self.element([step])
        return self if self.settled else self._next([step], self.wanted)

    def at(self, path: Path) -> "Scope":
        scope = self
        for step in path.steps:
            scope = scope.step(step)
        return scope

    def _next(
        self, names: list[Step], wanted: bool, is_element: bool = False, is_hidden: bool = False
    ) -> "Scope":
        """A field that `is_hidden` from people is not ignored just because `**` finds its name."""
        progress = (self._after.get(AnyElement(), []) if is_element else []) + self._after_any
        for name in names:
            progress += self._after.get(name, [])
        if is_hidden:
            progress = [each for each in progress if not _ends_a_search_to_ignore(*each)]
        return Scope(progress, self.unordered, self.ignored, wanted)


def _ends_a_search_to_ignore(rule: Rule, matched: int) -> bool:
    steps = rule.pattern.steps
    return rule.option == IGNORE and matched == len(steps) and steps[-2:-1] == (AnyDepth(),)


def _only_holds_a_value(field: Field) -> bool:
    """Whether it is one that JSON never spells, such as the `value` of an Any or of a wrapper."""
    message = field.descriptor.containing_type
    shape = kinds.PLAIN if message is None else field.plans.of(message).shape
    return shape > kinds.ANY or (shape == kinds.ANY and field.name == "value")


def _is_of_any(field: Field) -> bool:
    message = field.descriptor.containing_type
    return message is not None and field.plans.of(message).shape == kinds.ANY


def bind_rules(root: Root, rules: Sequence[Rule]) -> Scope:
    """The scope of the root. Raises UsageError for a rule that can match nothing."""
    progress = []
    for rule in rules:
        try:
            bounds = bind(
                root._replace(narrows=root.narrows or rule.option == IGNORE), rule.pattern
            )
            _check(rule, bounds)
        except UsageError as error:
            named = rule.pattern or ("[*]" if root.stream else "")
            raise UsageError(f"{rule.option} `{named}`: {error.message}") from None
        progress += [(Rule(rule.option, path, rule.key), 0) for path in paths_of(bounds)]
    return Scope(progress, False, False, not any(rule.option == ONLY for rule in rules))


def _check(rule: Rule, bounds: list[Bound]) -> None:
    ends = [bound.end for bound in bounds]
    if rule.option == IGNORE and not rule.pattern:
        raise UsageError("an empty path would ignore everything")
    if any(isinstance(step, UnknownField) for step in rule.pattern.steps[:-1]):
        raise UsageError("an unknown field counts as a whole, and has no parts")
    if rule.option == UNORDERED:
        if not any(end.whole or end.plan or end.field is None for end in ends):
            raise UsageError("this is not a list, and holds none")
    elif rule.option == KEY:
        _check_key(ends, rule.key)


def _check_key(ends: list[PlaceType], key: tuple[Path, ...]) -> None:
    """The key must fit one of the lists that the rule names."""
    lists = [end.one for end in ends if end.whole and end.field and not end.field.is_map]
    plans = filter(None, [place.plan for place in lists])
    if not try_each(lambda plan: [bind_key(plan, path) for path in key], plans):
        raise UsageError("only a list of messages can have a key")
