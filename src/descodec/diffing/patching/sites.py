"""A patch's changes as a tree, which has a site for each place on the way to one."""

from collections.abc import Iterable
from typing import Any

from descodec.diffing.changes import Change
from descodec.errors import ConflictError, UsageError
from descodec.path import Key, Keyed, Path, Qualified, Step
from descodec.query.fields import element_of, field_at
from descodec.query.keys import KeyReader
from descodec.reflect import kinds
from descodec.reflect.plan import Field, Plan


class Site:
    """A place in a message, with the changes to all that is `here`, and the sites `below` it.

    An element's site has the `index` that the patch gives, if any, and that at which it is `now`.
    If its list has drifted, `targets` says where the elements that it places must now go.
    """

    __slots__ = ("below", "here", "index", "now", "parent", "step", "targets")

    def __init__(self, parent: "Site | None" = None, step: Any = None) -> None:
        self.parent = parent
        self.step: Step = step
        self.here: list[Change] = []
        self.below: dict[Step, Site] = {}
        is_index = isinstance(step, Key) and type(step.value) is int and step.value >= 0
        self.index: int | None = step.value if is_index else None
        self.now = self.index
        self.targets: dict[int, int] | None = None

    @property
    def path(self) -> Path:
        steps, site = [], self
        while site.parent is not None:
            steps.append(site.step)
            site = site.parent
        return Path(tuple(reversed(steps)))

    def target(self, index: int) -> int:
        return index if self.targets is None else self.targets[index]

    def needs_element(self) -> bool:
        return bool(self.below) or any(change.op != "add" for change in self.here)

    def conflict(self, message: str) -> ConflictError:
        return ConflictError(message, path=self.path)

    def sites_of(self, paths: Iterable[Path]) -> list["Site"]:
        """The site at each path, made if need be. Each is reached from the one before."""
        found: list[Site] = []
        way, last = [self], Path().steps
        for path in paths:
            steps = path.steps
            shared = min(len(steps), len(last))
            while steps[:shared] != last[:shared]:
                shared -= 1
            del way[shared + 1 :]
            for step in steps[shared:]:
                way.append(way[-1].below.setdefault(step, Site(way[-1], step)))
            found.append(way[-1])
            last = steps
        return found


def spelled_out(root: Plan, change: Change, start: int = 0) -> Change:
    """A change whose path, from step `start` on, has the fields that a Struct's keys imply."""
    steps = list(change.path.steps[:start])
    plan: Plan | None = root
    in_collection = False  # Whether the next step picks one of a field's values.
    for step in change.path.steps[start:]:
        if isinstance(step, Key | Keyed):
            while plan is not None and plan.shape >= kinds.STRUCT and not in_collection:
                implied = _implied_field(plan, step)
                steps.append(implied.step)
                plan, in_collection = element_of(implied).message, implied.repeated
            in_collection = False
        elif plan is not None and (field := field_at(plan, step)):
            held = element_of(field)
            plan, in_collection = held.message if held.is_message else None, field.repeated
        else:
            plan = root.plans.find(step.name) if isinstance(step, Qualified) else None
        steps.append(step)
    is_same = len(steps) == len(change.path.steps)
    return change if is_same else change.replace(path=Path(tuple(steps)))


def _implied_field(plan: Plan, step: Key | Keyed) -> Field:
    if plan.shape != kinds.VALUE:
        return plan.fields[0]
    is_name = isinstance(step, Key) and isinstance(step.value, str)
    return plan.fields[kinds.STRUCT_VALUE if is_name else kinds.LIST_OF_VALUES]


def tree_of(changes: list[Change]) -> Site:
    root = Site()
    for change, site in zip(changes, root.sites_of(each.path for each in changes), strict=True):
        site.here.append(change)
    return root


def find_by_key(field: Field, items: list[Any], sites: Iterable[Site]) -> None:
    """Sets where the element is `now`, for each of a list's sites that has no index."""
    tables: dict[tuple[Path, ...], tuple[KeyReader, dict[object, list[int]]]] = {}
    for site in (site for site in sites if site.index is None):
        if not (isinstance(site.step, Keyed) and field.is_message):
            raise site.conflict("this is not an index or a key of the list")
        key = tuple(path for path, _ in site.step.fields)
        try:
            if key not in tables:
                reader, indices = tables[key] = KeyReader(field.message, key), {}
                for index, item in enumerate(items):
                    indices.setdefault(reader.identity(item), []).append(index)
            reader, indices = tables[key]
            found = indices.get(reader.identity_of(site.step), [])
        except UsageError as error:
            raise site.conflict(error.message) from None
        if len(found) > 1:
            raise site.conflict(f"{len(found)} elements have this key")
        site.now = found[0] if found else None
