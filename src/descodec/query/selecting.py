"""Finding the parts at a path. Fields that are not on the way are only stepped over."""

from typing import Any, Final, final

from descodec.display.remarks import remark
from descodec.display.text import printable, spell
from descodec.display.words import suggestion
from descodec.errors import UsageError
from descodec.path import AnyDepth, AnyElement, Key, Keyed, Path, Qualified, Step, UnknownField
from descodec.query.binding import Root, bind, paths_of
from descodec.query.fields import field_at
from descodec.query.keys import KeyReader
from descodec.query.lookup import field_value, has_element
from descodec.query.parts import Part
from descodec.reflect.plan import Plan
from descodec.wire.limits import MAX_PROBLEMS

_SOLE_ELEMENT: Final = (AnyElement(), Key(0), Key(-1))


def select(plan: Plan, data: bytes, path: Path) -> list[Any]:
    """The Python-style values at a path."""
    selector = plan.remember(path, lambda: Selector(Root(plan), path))
    values = [part.styled(False) for part in selector.parts(data)]
    for text in selector.blind_spots():
        remark(text)
    return values


@final
class Selector:
    """A path, bound once to find its parts in any number of messages."""

    def __init__(
        self,
        root: Root,
        path: str | Path,
        explains: bool = False,
        one_is_enough: bool = False,
        finds_zeros: bool = False,
    ) -> None:
        """If it `explains`, it remembers where each search stopped, for `nothing_found`.

        `**` finds only what is set, unless it `finds_zeros` of fields that have no presence.
        """
        self.root = root
        self.path = Path.parse(path)
        self.bounds = bind(root, self.path)
        self.searches = [
            Search(each, explains, one_is_enough, finds_zeros) for each in paths_of(self.bounds)
        ]

    def parts(self, data: bytes, index: int | None = None) -> list[Part]:
        """The parts that the path names in one message, or in the stream's record at `index`."""
        return self.find(Part(data, self.root.plan, self.root.embedded, mark=index))

    def find(self, start: Part) -> list[Part]:
        """`start` is the root message or, with a mark, a record or a part beside its fields."""
        found: list[Part] = []
        for search in self.searches:
            if start.mark is None:
                search.follow(start, 0, found)
            else:
                search.offer(start, 0, found)
        return found

    def blind_spots(self) -> list[str]:
        """Names each type of Any that has stopped a search since this was last asked."""
        urls = sorted({url for search in self.searches for url in search.unopened})
        for search in self.searches:
            search.unopened.clear()
        path, cause = printable(str(self.path)), "the schema lacks the type, or the data is damaged"
        return [f"`{path}` could not look inside an Any of {spell(url)}: {cause}" for url in urls]

    def nothing_found(self, reveal: bool) -> UsageError:
        """Says where the search that came furthest stopped."""
        search = max(self.searches, key=lambda each: each.reached)
        part = search.last
        if part is None or AnyDepth() in search.steps or (part.redacted and not reveal):
            return UsageError(f"nothing matches {self.path}")
        return UsageError(_why_missing(part, search.steps[search.reached]), path=part.path)


@final
class Search:
    """Follows the steps of one bound path. Each method adds to `found` what `steps[at:]` names."""

    def __init__(self, path: Path, explains: bool, one_is_enough: bool, finds_zeros: bool) -> None:
        self.finds_zeros: Final = finds_zeros
        self.explains: Final = explains
        self.one_is_enough: Final = one_is_enough
        self.steps: Final = list(path.steps)
        if self.steps[-1:] == [AnyDepth()]:
            self.steps.pop()  # A path covers all that is below it anyway.
        self.reached = -1  # The furthest step that was tried...
        self.last: Part | None = None  # ...and where.
        self.unopened: Final[set[str]] = set()  # The type URL of each Any that stopped it.
        self._keys: dict[tuple[Plan, int], tuple[KeyReader, object] | None] = {}

    def follow(self, part: Part, at: int, found: list[Part]) -> None:
        """Goes on to each child of a part that `steps[at]` leads to."""
        if at == len(self.steps):
            found.append(part)
            return
        if self.explains and at > self.reached:
            self.reached, self.last = at, part
        step, plan = self.steps[at], part.plan
        if plan is not None and part.is_message and (field := field_at(plan, step)) is not None:
            value = field_value(plan, field, part.value, self._only_key(at + 1))
            if value is not None:
                self.follow(part.member(field, value), at + 1, found)
        elif isinstance(step, Key) and part.is_collection:
            if has_element(part.value, step.value):
                self.follow(part.element(step.value), at + 1, found)
        elif isinstance(step, UnknownField) and isinstance(part.value, list):
            for child in part.children():  # An unknown field that recurs...
                self.follow(child, at, found)
        elif part.is_untyped and step in _SOLE_ELEMENT:
            self.follow(part, at + 1, found)  # ...and one that could have.
        else:
            if isinstance(step, AnyDepth) and self.finds_zeros and plan and part.is_message:
                named = field_at(plan, self.steps[at + 1])
                if named is not None and named.implicit:
                    self.follow(part, at + 1, found)
            if isinstance(step, (AnyDepth, Qualified)) and part.is_any:
                self._enter_any(part, at, found)
            wants_fields = isinstance(step, UnknownField) and not part.is_collection
            for child in part.fields() if wants_fields else part.children():
                self.offer(child, at, found)
                if found and self.one_is_enough:
                    return

    def _enter_any(self, part: Part, at: int, found: list[Part]) -> None:
        if part.inside() is None:
            if part.value and len(self.unopened) < MAX_PROBLEMS:
                self.unopened.add(part.type_url)
        elif isinstance(self.steps[at], AnyDepth):
            for own in part.fields():  # Its only child is the message inside it.
                self.offer(own, at + 1, found)

    def offer(self, child: Part, at: int, found: list[Part]) -> None:
        """Goes on from a part if `steps[at]` leads to it. After `**`, only what is set counts."""
        if at == len(self.steps):
            found.append(child)
        elif isinstance(self.steps[at], AnyDepth):
            self.offer(child, at + 1, found)
            self.follow(child, at, found)
        elif self._leads_to(child, at):
            self.follow(child, at + 1, found)

    def _only_key(self, at: int) -> object:
        """The one key that is needed of a map at this step. An explanation may need them all."""
        if at == len(self.steps) or (self.explains and at > self.reached):
            return None
        step = self.steps[at]
        return step.value if isinstance(step, Key) else None

    def _leads_to(self, child: Part, at: int) -> bool:
        step, mark = self.steps[at], child.mark
        if not isinstance(mark, (int, str, bytes)):
            return child.step == step
        siblings = None if child.parent is None else child.parent.value
        if isinstance(step, Key):
            from_end = isinstance(siblings, list) and step.value == int(mark) - len(siblings)
            return from_end or (step.value == mark and type(step.value) is type(mark))
        if isinstance(step, Keyed) and child.plan is not None and not isinstance(siblings, dict):
            key = self._key(child.plan, step, at)
            if key is None:
                return False
            reader, identity = key
            return reader.identity(child.value) == identity and reader.is_held_by(child.value)
        return isinstance(step, AnyElement)

    def _key(self, plan: Plan, step: Keyed, at: int) -> tuple[KeyReader, object] | None:
        """How to read a step's fields, and their identity. None if they do not fit the type."""
        if (plan, at) not in self._keys:
            try:
                reader = KeyReader(plan, tuple([path for path, _ in step.fields]))
                self._keys[plan, at] = reader, reader.identity_of(step)
            except UsageError:
                self._keys[plan, at] = None
        return self._keys[plan, at]


def _why_missing(part: Part, step: Step) -> str:
    if isinstance(step, Key) and isinstance(part.value, dict):
        return f"there is no key {step}{suggestion(spell(step.value), map(spell, part.value))}"
    if isinstance(step, Key) and isinstance(part.value, list):
        return f"there is no element {step} among {len(part.value):,}"
    if isinstance(step, AnyElement):
        return "it is empty"
    if part.plan is not None and field_at(part.plan, step) is not None:
        return f"{step.alone} is not set"
    return f"there is no {step.alone}"
