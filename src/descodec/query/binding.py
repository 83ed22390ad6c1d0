"""Binding a path to a type: checking it, and spelling it in the one way that its users match.

A bound path has the names that the schema declares, every `[*]` and `(type)` that may be left out,
and the values in its keys as a diff prints them. So `items.unitPrice` is `items[*].unit_price`.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from descodec.display.text import Literal, printable, spell
from descodec.display.words import suggestion
from descodec.errors import UsageError
from descodec.path import (
    AnyDepth,
    AnyElement,
    Key,
    Keyed,
    Name,
    Path,
    Qualified,
    Step,
    UnknownField,
)
from descodec.query.fields import (
    Embedded,
    element_of,
    embedded_types,
    field_at,
    is_map_key,
    no_field,
    types_with,
    wrapped_fields,
)
from descodec.query.values import BYTES, FieldValue, raw_of_literal
from descodec.reflect import kinds
from descodec.reflect.features import as_namesake, feature_paths
from descodec.reflect.plan import Field, Plan

T = TypeVar("T")
R = TypeVar("R")

_NONE: Mapping[str, Any] = {}


class Catalog(NamedTuple):
    """Things beside a message that go by name, such as tensors or files."""

    names: Mapping[str, Collection[str]]  # The name in a bound path, and others that it answers to.
    attributes: Sequence[str] = ()  # What may follow any of them, as in `.shape`.
    messages: Mapping[str, Plan] = _NONE  # The type of each one that holds a message.
    parts: "Parts" = _NONE  # What each has in turn. A path that starts there is for all of them.
    numbered: bool = False  # Whether whole numbers may follow any of them, as in `[40][0]`.

    def __hash__(self) -> int:
        """Places go in sets, and the mappings here have no hash."""
        return len(self.names)


Parts = Mapping[str, Plan | Field | Catalog]  # A field stands for a list of its values.


class Root(NamedTuple):
    """What paths start from: a message or a stream of them, and the parts beside its fields."""

    plan: Plan | None  # None if the type is not known, or there are only `parts`.
    stream: bool = False
    embedded: Embedded = _NONE
    parts: Parts = _NONE
    # Whether paths filter a message or leave parts out. None would then name all of an Example, so
    # `features` is the feature of that name.
    narrows: bool = False


class PlaceType(NamedTuple):
    """A kind of place: one value of a field, or the `whole` of a list, a map or a catalog.

    With neither a field nor a catalog, it has no known type.
    """

    field: Field | None
    whole: bool = False
    catalog: Catalog | None = None

    @staticmethod
    def of(part: Plan | Field | Catalog) -> "PlaceType":
        """That of a message which no field holds, of all of a field, or of a catalog."""
        if isinstance(part, Plan):
            return PlaceType(part.holder())
        return (
            PlaceType(part, part.repeated)
            if isinstance(part, Field)
            else PlaceType(None, True, part)
        )

    @property
    def one(self) -> "PlaceType":
        return PlaceType(self.field and element_of(self.field), False, self.catalog)

    @property
    def plan(self) -> Plan | None:
        """The type of the message that is here."""
        field = self.field
        return field.message if field is not None and field.is_message and not self.whole else None


Hop = tuple[Plan, Field, object]  # A type, its field, and any index or key that follows that.


class Bound(NamedTuple):
    """A bound path, and the place that each of its steps leads to."""

    path: Path
    places: tuple[PlaceType, ...]
    end: PlaceType

    def then(self, step: Step, place: PlaceType) -> "Bound":
        return Bound(self.path / step, (*self.places, place), place)

    def hops(self, plan: Plan | None) -> list[Hop]:
        """The way from the root's type. Empty if it has more than fields, keys and `[*]`."""
        hops: list[Hop] = []
        for step, place in zip(self.path.steps, self.places, strict=True):
            if plan is not None and place.field is not None and step == place.field.step:
                hops.append((plan, place.field, None))
            elif hops and isinstance(step, Key):
                hops[-1] = hops[-1][0], hops[-1][1], step.value
            elif not (hops and isinstance(step, AnyElement)):
                return []
            plan = place.plan
        return hops


def bind(root: Root, path: str | Path) -> list[Bound]:
    """Every reading of a path. Raises UsageError if it can match nothing.

    There are several where `**`, a `*` in a name or a type that was left out can mean several.
    """
    return _Binder(root).bind(Path.parse(path))


def paths_of(bounds: Iterable[Bound]) -> list[Path]:
    """The different paths among some readings."""
    return list(dict.fromkeys(bound.path for bound in bounds))


def bind_key(plan: Plan, path: Path) -> tuple[Bound, Field]:
    """Binds a path that must lead to one scalar, by fields, indices and map keys alone."""
    bound, *others = bind(Root(plan), path)
    steps = bound.path.steps
    for step, following, place in zip(steps, (*steps[1:], None), bound.places, strict=False):
        if place.field is None or not (isinstance(step, Key) or step == place.field.step):
            raise UsageError(f"the key {path} cannot go through {step.alone}")
        if place.whole and not isinstance(following, Key):
            raise UsageError(f"the key {path} must pick one element of {place.field.name}")
    if others:
        meanings = " or ".join(str(each.path) for each in [bound, *others[:2]])
        raise UsageError(f"the key {path} can mean {meanings}")
    if bound.end.field is None or bound.end.plan is not None:
        raise UsageError(f"the key {path} must end at a field that is not a message")
    return bound, bound.end.field


def try_each(attempt: Callable[[T], R], candidates: Iterable[T]) -> list[R]:
    """The results of the attempts that raise no UsageError. If they all do, the first rises."""
    results, failures = [], []
    for candidate in candidates:
        try:
            results.append(attempt(candidate))
        except UsageError as error:
            failures.append(error)
    if failures and not results:
        raise failures[0]
    return results


class _Binder:
    def __init__(self, root: Root) -> None:
        self.root = root
        self.parts = dict(root.parts)
        self.owners: dict[str, str] = {}  # The catalog that each inner part is in.
        for name, part in root.parts.items():
            if isinstance(part, Catalog):
                self.parts |= part.parts
                self.owners |= dict.fromkeys(part.parts, name)
        self.start = Bound(Path(), (), PlaceType(root.plan and root.plan.holder(), root.stream))

    def bind(self, path: Path) -> list[Bound]:
        bounds = [self.start]
        if self.root.narrows and self.root.plan is not None:
            path = as_namesake(self.root.plan, path)
        for previous, step in zip((None, *path.steps), path.steps, strict=False):
            searching = isinstance(previous, AnyDepth)
            if not isinstance(step, AnyDepth):
                bounds = self.search(bounds, step) if searching else self.follow_all(bounds, step)
            elif not searching:
                bounds = [b.then(step, place) for b in bounds for place in self.reachable(b)]
            bounds = list({(bound.path, bound.end): bound for bound in bounds}.values())
        return bounds

    def follow_all(self, bounds: list[Bound], step: Step) -> list[Bound]:
        return list(chain(*try_each(lambda bound: self.follow(bound, step), bounds)))

    def follow(self, bound: Bound, step: Step) -> list[Bound]:
        """Takes a step, after any that may be left out before it."""
        place = bound.end
        if isinstance(step, Key | Keyed | AnyElement):
            if place.plan is not None and (collections := _collections_in(bound)):
                return self.follow_all(collections, step)
            return [bound.then(each, place.one) for each in self.elements(bound, step)]
        if place.whole:
            return self.follow(bound.then(AnyElement(), place.one), step)
        if bound is self.start and isinstance(step, Name) and step.name in self.root.parts:
            return [bound.then(step, PlaceType.of(self.parts[step.name]))]
        if bound is self.start and isinstance(step, Name) and step.name in self.owners:
            return self.follow_all(self.follow(bound, Name(self.owners[step.name])), step)
        if found := self.member(bound, step):
            return found
        if inner := [plan for plan in self.inner_types(place, step) if field_at(plan, step)]:
            return self.follow_all(
                [bound.then(Qualified(p.name), PlaceType.of(p)) for p in inner], step
            )
        top = place.plan if place == self.start.end.one else None
        if top and isinstance(step, Name) and (paths := feature_paths(top, step.name)):
            return [each for path in paths for each in self.bind(bound.path / path)]
        raise UsageError(self.why_not(place, step))

    def search(self, bounds: list[Bound], step: Step) -> list[Bound]:
        """Takes the step after `**`, from every place that has it."""
        for bound in {b.path: b for b in bounds if _is_any(b.end)}.values():
            inner = self.inner_types(bound.end, step)  # Any type at all can be inside an Any.
            bounds = [*bounds, *(bound._replace(end=PlaceType.of(plan)) for plan in inner)]
        found: list[Bound] = []
        for bound in bounds:
            if isinstance(step, Key | Keyed | AnyElement):
                with suppress(UsageError):
                    found += [
                        bound.then(each, bound.end.one) for each in self.elements(bound, step)
                    ]
            elif not bound.end.whole:
                found += self.member(bound, step)
        if not found:
            names = [field.name for b in bounds if b.end.plan for field in b.end.plan.fields]
            raise UsageError(
                f"nothing at any depth matches {step.alone}{suggestion(step.alone, names)}"
            )
        return found

    def member(self, bound: Bound, step: Step) -> list[Bound]:
        """Takes a step to a field, an attribute or the message inside, if there is one."""
        place, plan, catalog = bound.end, bound.end.plan, bound.end.catalog
        if plan is not None and (field := field_at(plan, step)) is not None:
            return [bound.then(field.step, PlaceType.of(field))]
        if isinstance(step, Qualified):
            inner = [each for each in self.inner_types(place, step) if each.name == step.name]
            return [bound.then(step, PlaceType.of(each)) for each in inner[:1]]
        is_untyped = place == PlaceType(None) and not self.root.parts
        if isinstance(step, UnknownField) and (plan is not None or is_untyped):
            return [bound.then(step, PlaceType(None))]
        if (
            isinstance(step, Name)
            and catalog
            and step.name in (*catalog.attributes, *catalog.parts)
        ):
            return [bound.then(step, PlaceType.of(catalog.parts.get(step.name, BYTES)))]
        return []

    def inner_types(self, place: PlaceType, step: Step | None = None) -> list[Plan]:
        """The types that a place can hold serialized. For an Any, those that `step` speaks of."""
        if place.field is None:
            return list(dict.fromkeys(place.catalog.messages.values())) if place.catalog else []
        if not _is_any(place):
            return embedded_types(self.root.embedded, place.field)
        plans = place.field.plans
        if isinstance(step, Qualified) and (plan := plans.find(step.name)) is not None:
            return [plan]
        return types_with(plans, step.name) if isinstance(step, Name) else []

    def elements(self, bound: Bound, step: Key | Keyed | AnyElement) -> list[Step]:
        """The bound forms of a step into a list, a map or a catalog."""
        field, whole, catalog = bound.end
        # A field of no known type may recur.
        if not (whole or (catalog.numbered if catalog else field is None)):
            raise UsageError(f"only a list or a map can be followed by {step}")
        if isinstance(step, AnyElement):
            return [step]
        if isinstance(step, Keyed):
            if field is None or field.is_map or not field.is_message:
                raise UsageError(f"only a list of messages can be followed by {step}")
            return [Keyed(tuple(_key_field(field.message, *each) for each in step.fields))]
        if catalog and whole:
            return [Key(name) for name in _named(catalog, step.value, bound.path.steps[-1].alone)]
        if field is not None and field.is_map:
            if not is_map_key(field, step.value):
                raise UsageError(f"{step} is not a valid {field.message.fields[0].type_name} key")
        elif type(step.value) is not int:
            raise UsageError(f"{step} is not a valid list index")
        elif step.value < 0 and whole and bound.end == self.start.end:
            raise UsageError("the records of a stream cannot be counted from its end")
        return [step]

    def reachable(self, bound: Bound) -> list[PlaceType]:
        """A place and all below it, short of the contents of an Any."""
        found = [bound.end, *map(PlaceType.of, self.parts.values() if bound is self.start else ())]
        entered: set[Plan] = set()
        for place in found:
            plan = place.plan
            if place.whole:
                found.append(place.one)
            elif plan is None:
                found += map(PlaceType.of, self.inner_types(place))
            elif plan not in entered:
                entered.add(plan)
                found += map(PlaceType.of, plan.all_fields())
        return found

    def why_not(self, place: PlaceType, step: Step) -> str:
        name = step.alone
        if _is_any(place):
            if isinstance(step, Qualified):
                return f"the schema has no type {step.name}"
            return f"no type that is known to fit in this Any has a field {name}; name it: .(type)"
        if place == self.start.end and self.root.parts:
            names = [*self.parts, *(f.name for f in (place.plan.fields if place.plan else []))]
            hint = suggestion(name, names) or f"; a path starts with one of {', '.join(names)}"
            return f"there is no {name}{hint}"
        if plan := place.plan or next(iter(self.inner_types(place)), None):
            return no_field(plan, step)
        if place.catalog or place.field is BYTES:
            return f"there is no part {step} here"
        if place.field is not None:
            return f"{place.field.name} is of type {place.field.type_name}, and has no part {step}"
        return f"{name} is not a field's number, such as #1, and the type here is not known"


def _is_any(place: PlaceType) -> bool:
    return place.plan is not None and place.plan.shape == kinds.ANY


def _collections_in(start: Bound) -> list[Bound]:
    """The lists and maps that a message stands for, as a feature does for its values."""
    found = [start]
    entered = set()
    for bound in found:
        if (plan := bound.end.plan) is not None and plan not in entered:
            entered.add(plan)
            found += [bound.then(f.step, PlaceType.of(f)) for f in wrapped_fields(plan)]
    return [bound for bound in found if bound.end.whole]


def _key_field(plan: Plan, path: Path, value: Literal) -> tuple[Path, Literal]:
    bound, field = bind_key(plan, path)
    return bound.path, FieldValue(field, raw_of_literal(field, value, path)).literal()


def _named(catalog: Catalog, wanted: Literal, kind: str) -> list[str]:
    """The names that `wanted` stands for: itself, else those it is an alias or a pattern of."""
    if wanted in catalog.names:
        return [str(wanted)]
    if not isinstance(wanted, str):
        raise UsageError(f'{kind} go by a "name" in double quotes, not by {spell(wanted)}')
    # Each piece but the last takes its first occurrence for good, so that time stays linear.
    first, *pieces = map(re.escape, wanted.split("*"))
    middle = "".join(f"(?>.*?{piece})" for piece in pieces[:-1])
    matches = re.compile(first + middle + (f".*{pieces[-1]}" if pieces else ""), re.S).fullmatch
    names = [name for name, others in catalog.names.items() if any(map(matches, [name, *others]))]
    if not names:
        hint = printable(suggestion(wanted, catalog.names))
        raise UsageError(f"none of the {kind} is called {spell(wanted)}{hint}")
    return names
