"""The walk that finds the changes between two messages.

It takes messages apart one level at a time, and never enters two parts whose bytes are equal.
"""

from typing import Any, Final, final

from descodec import wire
from descodec.convert import statements
from descodec.convert.shallow import canonical, sorted_keys, split
from descodec.diffing.changes import Change, NumberRun
from descodec.diffing.equality import Equality, canonical_if_sound, opened, packed_type
from descodec.diffing.findings import Findings, Place
from descodec.diffing.numbers import Numbers, holds_numbers, listed, packed
from descodec.diffing.pairing.align import paired, paired_whole
from descodec.diffing.pairing.elements import Elements
from descodec.diffing.pairing.number_lists import MANY, stretches
from descodec.diffing.redaction import holds_secret
from descodec.diffing.rules import Comparer, DiffOptions
from descodec.diffing.scan import only_reordered
from descodec.diffing.views import LARGE, View, bulky_field, divide
from descodec.diffing.whole_values import are_close_times, is_one_value
from descodec.errors import DecodeError
from descodec.path import Name, Path, UnknownField
from descodec.query.fields import element_of
from descodec.query.projection import touches
from descodec.query.values import FieldValue, default, unknown_by_number, unknown_form
from descodec.reflect import kinds, runtime
from descodec.reflect.plan import Field, Plan

Level = dict[str, Any]  # As `split` gives it.

_GAVE_UP: Final = "An unordered list was too long to match fully; some changes may be spurious."
_NO_KEY: Final = "No element of a list has the key that was given for it, which may be misspelt."
_INDEX_IN_A: Final = "In a list whose order is free, an index names A's element, and no place in B."


@final
class Walk(Equality):
    """Adds to its `findings`. Throughout, None stands for a value that is not set."""

    def __init__(self, options: DiffOptions, findings: Findings, for_patch: bool = False) -> None:
        super().__init__(options, for_patch)
        self.findings: Final = findings
        self.verbatim: Final = for_patch and not options.overlooks  # Must give B's very bytes.
        # These two are off inside a value that counts whole.
        self.partial = options.partial
        self.equivalent = options.equivalent

    def equal(self, field: Field, a: Any, b: Any, at: Place) -> bool:
        findings = self.findings
        outer = findings.probing, findings.differs
        findings.probing, findings.differs = True, False
        self.value(field, a, b, at)
        same = not findings.differs
        findings.probing, findings.differs = outer
        return same

    def value(self, field: Field, a: Any, b: Any, at: Place) -> None:
        """Compares one value of a field with another."""
        if a is None or b is None:
            self.replaced(field, a, b, at)
        elif field.is_message:
            self.message(field.message, a, b, at)
        elif not (self.same_scalar(a, b) or self.contents(self.embedded_type(field, at), a, b, at)):
            self.replaced(field, a, b, at)

    def replaced(self, field: Field, a: Any, b: Any, at: Place) -> Change | None:
        if not self.counts(field, a, b, at):
            return None
        if self.partial and a is not None and field.is_message and not self.findings.probing:
            a = statements.without_marks(field.message, a)
        old = None if a is None else FieldValue(field, a)
        return self.findings.add(_op(a, b), old, None if b is None else FieldValue(field, b), at)

    def counts(self, field: Field, a: Any, b: Any, at: Place) -> bool:
        """Under `only`, a change to all of a value counts if the value holds what it names."""
        return (
            at.scope.counts
            or touches(field, a, at.scope, self.rules.embedded, at.map_key)
            or touches(field, b, at.scope, self.rules.embedded, at.map_key)
        )

    def message(self, plan: Plan, a: bytes, b: bytes, at: Place) -> None:
        if a == b or at.scope.ignored or self.findings.differs:
            return
        is_large = len(a) > LARGE or len(b) > LARGE
        if is_large and self.in_parts(plan, View(a, 0, len(a)), View(b, 0, len(b)), at):
            return
        if only_reordered(plan, a, b) or self.delegate(plan, a, b, at):
            return
        old, new = split(plan, a), split(plan, b)
        if plan.shape == kinds.ANY and self.is_retyped(plan, old, new, at):
            self.replaced(plan.holder(), a, b, at)
        elif plan.shape > kinds.ANY and is_one_value(plan, old, new):
            if not self.same_whole(plan, old, new, at):
                holder = plan.holder()
                self.findings.add("change", FieldValue(holder, a), FieldValue(holder, b), at)
        else:
            self.levels(plan, old, new, at)

    def same_whole(self, plan: Plan, old: Level, new: Level, at: Place) -> bool:
        """Compares two well-known values. Only a tolerance or a path makes them equal in part."""
        if are_close_times(plan, old, new, self.options.time_tolerance):
            return True
        findings = self.findings
        outer = findings.probing, findings.differs, self.partial, self.equivalent
        findings.probing, findings.differs = True, False
        self.partial = self.equivalent = False
        self.levels(plan, old, new, at)
        same = not findings.differs
        findings.probing, findings.differs, self.partial, self.equivalent = outer
        return same

    def levels(self, plan: Plan, old: Level, new: Level, at: Place) -> None:
        """Compares the top levels of two messages, field by field."""
        unknown_a, unknown_b = old.pop(kinds.UNKNOWN_KEY, b""), new.pop(kinds.UNKNOWN_KEY, b"")
        stated = 0  # The fields that A speaks of, although they are not set.
        if self.partial:
            stated, unknown_a = statements.take_marks(plan, unknown_a)
            if plan.shape in (kinds.LIST_VALUE, kinds.STRUCT):  # Empty, it is `[]` or `{}`.
                stated = plan.fields[0].bit
        for field in _fields(plan, old, new):
            x: Any = old.get(field.name)
            y: Any = new.get(field.name)
            if field.tag & 7 == wire.LEN and not field.is_map and x == y:
                continue  # Not for numbers: 0.0 == -0.0.
            if plan.shape == kinds.ANY and field.number == 2:
                self.payload(plan, old, new, at)
            elif self.for_patch and y is None and self.is_displaced(plan, field, new, at):
                self.findings.add("remove", FieldValue(field, x), None, at.field(field))
            elif self.partial and y is None and self.is_displaced(plan, field, new, at):
                self.replaced(field, x, None, at.field(field))  # No default stands in for it.
            elif x is None and self.partial and stated & field.bit:
                self.partial = False
                self.field(field, None, y, at.field(field))
                self.partial = True
            else:
                self.field(field, x, y, at.field(field))
            if self.findings.differs:
                return
        if unknown_a != unknown_b:
            for name in old:
                stated |= plan.by_name[name].bit
            self.unknown(plan, unknown_a, unknown_b, stated, at)

    def is_displaced(self, plan: Plan, field: Field, b: Level, at: Place) -> bool:
        """Whether B sets another member of this field's oneof, so that this one must be clear."""
        rivals = [rival for rival in plan.members(field.excludes) if rival.name in b]
        return any(self.counts(rival, None, b[rival.name], at.field(rival)) for rival in rivals)

    def field(self, field: Field, a: Any, b: Any, at: Place) -> None:
        if at.scope.ignored or (a is None and self.partial):
            return
        if field.is_map:
            self.entries(element_of(field), a or {}, b or {}, at)
        elif field.repeated:
            self.items(field, a or [], b or [], at)
        else:
            x, y = default(field) if a is None else a, default(field) if b is None else b
            if field.implicit or (a is not None and b is not None):
                self.value(field, x, y, at)
            elif not (self.equivalent and self.equal(field, x, y, at)):
                self.replaced(field, a, b, at)

    def unknown(self, plan: Plan, a: bytes, b: bytes, stated: int, at: Place) -> None:
        """Under the number of a field that A has `stated`, B's bytes count in a partial diff."""
        old, new = unknown_by_number(a), unknown_by_number(b)
        numbers = list(old | new)
        if self.verbatim and b != b"".join([new.get(number, b"") for number in numbers]):
            self.findings.add("change", a, b, at.step(Name(kinds.UNKNOWN_KEY)))
            return
        for number in numbers if self.for_patch else sorted(numbers):
            x, y = old.get(number), new.get(number)
            place = Place(at.scope.unknown(plan, number), at, UnknownField(number))
            field = plan.numbered(number)
            is_extra = self.partial and x is None and not (field and stated & field.bit)
            if x == y or not place.scope.counts or is_extra:
                continue
            if self.verbatim or unknown_form(x or b"") != unknown_form(y or b""):
                self.findings.add(_op(x, y), x, y, place)

    # Maps and lists.

    def entries(self, field: Field, a: dict[Any, Any], b: dict[Any, Any], at: Place) -> None:
        differing = {key: x for key, x in a.items() if not self.same_scalar(x, b.get(key))}
        if not self.partial:
            differing.update([(key, None) for key in b if key not in a])
        for key in sorted_keys(differing):
            self.value(field, differing[key], b.get(key), at.entry(key))

    def items(self, field: Field, a: list[Any], b: list[Any], at: Place) -> None:
        scope = at.scope
        if scope.any_element().ignored:
            return
        by_index = not scope.selective and self.key_of(field, scope) is None
        are_single = len(a) == len(b) == 1 and (field.is_message or not scope.unordered)
        keeps_step = self.findings.probing and scope.any_element().wanted and not scope.unordered
        if by_index and (are_single or keeps_step):
            if len(a) != len(b):
                self.findings.differs = True
            for index in range(len(a)):
                if self.findings.differs:
                    return
                self.value(field, a[index], b[index], at.element(index))
        elif scope.wanted_indices and self.keeps_order(field, scope):
            lists = paired(self, field, a, b, at)
            lists.pair_by_index(scope.wanted_indices)
            self.elements(lists)
        elif min(len(a), len(b)) >= MANY and holds_numbers(field) and not scope.unordered:
            self.numbers(field, listed(field, a), listed(field, b), at)
        else:
            is_reported = not (self.findings.probing or self.partial)
            self.elements(paired_whole(self, field, a, b, at, is_reported))

    def elements(self, lists: Elements) -> None:
        """Reports on the elements of two lists, in A's order, with additions where they fall."""
        if lists.gave_up:
            self.findings.notes.append(_GAVE_UP)
        if lists.lack_their_key():
            self.findings.notes.append(_NO_KEY)
        if lists.at.scope.wanted_indices and not lists.ordered:
            self.findings.notes.append(_INDEX_IN_A)
        moved = lists.moved() if lists.ordered or self.for_patch else set()
        if moved and lists.ordered and not lists.at.scope.wanted:
            lists.passers = lists.passing(moved, self.wanted_and_staying(lists, moved))
        lists.moves = moved
        b_may_have_more = self.partial and not lists.ordered
        added = [] if b_may_have_more else [j for j, i in enumerate(lists.to_a) if i < 0][::-1]
        for i, j in enumerate(lists.to_b):
            is_moved = bool(moved) and i in moved
            while added and added[-1] < j and not is_moved:
                self.addition(lists, added.pop())
            if j < 0 or is_moved or not lists.is_known_equal(i, j):
                self.element(lists, i, j, is_moved)
        while added:
            self.addition(lists, added.pop())

    def wanted_and_staying(self, lists: Elements, moved: set[int]) -> list[int]:
        """A's elements that hold what `only` names, and keep their places."""
        found = []
        for i, j in enumerate(lists.to_b):
            if j >= 0 and i not in moved and i not in lists.pinned:
                a, b = lists.a[i], lists.b[j]
                if self.counts(lists.field, a, b, lists.place(lists.first_a + i, a, b)):
                    found.append(i)
        return found

    def addition(self, lists: Elements, j: int) -> None:
        at = lists.place(lists.first_b + j, None, lists.b[j])
        change = self.replaced(lists.field, None, lists.b[j], at)
        if change is not None and at.key is not None:
            change.index, change.neighbours = lists.first_b + j, lists.neighbours(j)
        elif change is not None:
            change.size = None if change.base is None else lists.size_a
            change.follows = lists.predecessor(j)

    def element(self, lists: Elements, i: int, j: int, is_moved: bool) -> None:
        """Reports on one of A's elements, whose partner is `j`, or -1."""
        findings, a, b = self.findings, lists.a[i], lists.b[j] if j >= 0 else None
        at = lists.place(lists.first_a + i, a, b)
        # Which of two elements has moved is a matter of view, so to pass a wanted one counts.
        if is_moved and (i in lists.passers or self.counts(lists.field, a, b, at)):
            change = findings.add("move", lists.first_a + i, lists.first_b + j, at)
            if change is not None and at.key is None:
                change.element, change.follows = FieldValue(lists.field, a), lists.predecessor(j)
            elif change is not None:
                change.neighbours = lists.neighbours(j)
        is_selective = b is not None and lists.at.scope.selective and not at.scope.counts
        if is_selective and (at.scope.ignored or lists.are_named_apart(a, b)):
            # `items[sku="gift"]` may name just one of a pair. Then one has gone, or one has come.
            in_a, in_b = (lists.place(lists.first_a + i, each, each) for each in (a, b))
            if not in_a.scope.ignored:
                self.replaced(lists.field, a, None, in_a)
            if not in_b.scope.ignored and (lists.ordered or not self.partial):
                self.addition(lists, j)
            return
        if findings.probing and b is not None and at.scope is lists.each.scope:
            findings.differs = findings.differs or not lists.equal(i, j)  # Pairing has the answer.
        else:
            self.value(lists.field, a, b, at)

    def numbers(self, field: Field, a: Numbers, b: Numbers, at: Place) -> None:
        """Compares two long lists of numbers."""
        findings = self.findings
        all_count = at.scope.any_element().counts and not at.scope.selective
        for old, new, changed in stretches(self, a, b):
            if changed is None:
                lists = paired(self, field, old.values.tolist(), new.values.tolist(), at)
                lists.first_a, lists.first_b = old.start, new.start
                lists.size_a, lists.size_b = a.count, b.count
                self.elements(lists)
            elif len(changed) < MANY or not all_count:
                for n in changed:
                    place = Place(at.scope.item(old.start + n, a.count, []), at, old.start + n)
                    self.value(field, old.values[n], new.values[n], place)
            elif findings.admits("change", len(changed)):
                whole = findings.placed(Change("change", Path()), at)
                findings.entries.append(NumberRun(whole, field, old, new, changed))
            if findings.differs:
                return

    def in_parts(self, plan: Plan, a: View, b: View, at: Place) -> bool:
        """Compares two messages around the field that makes them large. False if it cannot."""
        if self.for_patch or self.partial or plan.shape != kinds.PLAIN:
            return False
        if self.comparer(plan, at) is not None:
            return False
        field = bulky_field(plan, a if a.size > b.size else b)
        if field is None:
            return False
        inner = at.field(field)
        if field.repeated and (inner.scope.selective or not self.keeps_order(field, inner.scope)):
            return False
        old, new = divide(plan, field, a), divide(plan, field, b)
        if old is None or new is None or (old.key, old.siblings) != (new.key, new.siblings):
            return False
        self.message(plan, old.head, new.head, at)
        if field.is_message:
            held = element_of(field).message
            if field.repeated:
                inner = inner.entry(old.key) if field.is_map else inner.element(old.key)
            if not self.in_parts(held, old.bulk, new.bulk, inner):
                self.message(held, old.bulk.copy(), new.bulk.copy(), inner)
        elif not inner.scope.ignored:
            x, y = packed(field, old.bulk.copy()), packed(field, new.bulk.copy())
            self.numbers(field, x, y, inner)
        self.message(plan, old.tail, new.tail, at)
        return True

    # Messages inside bytes.

    def is_retyped(self, plan: Plan, a: Level, b: Level, at: Place) -> bool:
        """Whether an Any now holds something else altogether, which reads best as one change.

        A patch of the URL alone would give the new type whatever bytes its target has by then. One
        that only fills an empty Any with bytes would give them to whatever type that has.
        """
        if self.for_patch and self.is_filled_with_bytes(plan, a, b, at):
            return at.field(plan.fields[0]).scope.counts
        if self.for_patch and a.get("value") == b.get("value"):
            has_other_url = a.get("type_url") != b.get("type_url")
            return has_other_url and at.field(plan.fields[0]).scope.counts
        other_type = packed_type(plan, a, at.scope) is not packed_type(plan, b, at.scope)
        whole = at.scope.settled and not self.partial
        return other_type and whole and a.get("value") != b.get("value")

    def is_filled_with_bytes(self, plan: Plan, a: Level, b: Level, at: Place) -> bool:
        """Whether an empty Any gains a value that counts, and that cannot be given by field."""
        if a.get("value") or not b.get("value") or not at.scope.counts:
            return False
        inner = packed_type(plan, b, at.scope)
        goes_as_bytes = inner is None or (self.verbatim and not _is_canonical(inner, b["value"]))
        return goes_as_bytes and at.field(plan.fields[1]).scope.counts

    def payload(self, plan: Plan, a: Level, b: Level, at: Place) -> None:
        """Compares the values of two Anys: by their contents if it can, and otherwise as bytes."""
        x, y = a.get("value", b""), b.get("value", b"")
        inner = packed_type(plan, a, at.scope)
        if inner is packed_type(plan, b, at.scope) and self.contents(inner, x, y, at):
            return
        before = len(self.findings.entries)
        self.field(plan.fields[1], a.get("value"), b.get("value"), at.field(plan.fields[1]))
        for change in self.findings.entries[before:]:
            types = [plan.plans.find(level.get("type_url", "")) for level in (a, b)]
            if isinstance(change, Change) and any(map(holds_secret, types, [x, y])):
                change.redacted = True

    def contents(self, plan: Plan | None, a: Any, b: Any, at: Place) -> bool:
        """Compares bytes by the messages that they hold. False if they must be taken as bytes."""
        if plan is None:
            return False
        inside = at.contents(plan)
        old, new = opened(plan, a, inside), opened(plan, b, inside)
        if old is None or new is None:
            return not self.verbatim and canonical_if_sound(plan, a) == canonical_if_sound(plan, b)
        if self.verbatim and (self.findings.probing or not _is_canonical(plan, b)):
            return False  # Changes to the contents would not rebuild these very bytes.
        before = len(self.findings.entries)
        self.message(plan, old, new, inside)
        return not self.verbatim or len(self.findings.entries) > before

    # Types that the rules compare in their own way.

    def comparer(self, plan: Plan, at: Place) -> Comparer | None:
        """A patch goes field by field, and so does a message of which only a part is wanted."""
        whole = at.scope.wanted and not self.for_patch
        return self.rules.comparers.get(plan.name) if whole else None

    def delegate(self, plan: Plan, a: bytes, b: bytes, at: Place) -> bool:
        """Lets a rule compare two messages. False if there is none, or it declines."""
        comparer = self.comparer(plan, at)
        if comparer is None:
            return False
        options = self.options.in_scope(at.scope)
        changes = comparer(runtime.parse(plan, a), runtime.parse(plan, b), options)
        for change in changes or []:
            if not at.scope.at(change.path).ignored and self.findings.admits(change.op):
                own = change.replace()
                if not own.path and own.held_old is None and own.held_new is None:
                    own.held_old = FieldValue(plan.holder(), a)
                    own.held_new = FieldValue(plan.holder(), b)
                self.findings.entries.append(self.findings.placed(own, at))
        return changes is not None


def _op(a: object, b: object) -> str:
    return "add" if a is None else "remove" if b is None else "change"


def _fields(plan: Plan, a: Level, b: Level) -> list[Field]:
    """The fields that are set in either of two levels, in number order."""
    fields = [plan.by_name[name] for name in a]
    extra = [plan.by_name[name] for name in b if name not in a]
    if extra or plan.extendable:
        return sorted(fields + extra, key=lambda field: field.number)
    return fields


def _is_canonical(plan: Plan, data: bytes) -> bool:
    try:
        return canonical(plan, data) == data
    except DecodeError:
        return False
