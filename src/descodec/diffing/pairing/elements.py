"""The elements of one list field in A and in B, and which of them are paired."""

from bisect import bisect, bisect_left
from typing import Any, Final, final

from descodec.diffing.changes import Neighbours
from descodec.diffing.equality import Equality
from descodec.diffing.findings import Place
from descodec.diffing.pairing.subsequence import Sides, increasing
from descodec.diffing.scan import only_reordered
from descodec.query.keys import key_steps
from descodec.reflect.plan import Field

Gap = tuple[list[int], list[int]]  # Indices in A and in B.


@final
class Elements(Sides):
    """`to_b[i]` is the partner of A's element i and `to_a[j]` that of B's element j, or -1.

    Pairing takes no notice of rules about single elements, so they hide just what they name.
    """

    def __init__(
        self, equality: Equality, field: Field, a: list[Any], b: list[Any], at: Place
    ) -> None:
        super().__init__(a, b)
        self.equality: Final = equality
        self.field: Final = field
        self.at: Final = at
        self.each: Final = at.element()
        self.scalars: Final = not field.is_message and equality.embedded_type(field, at) is None
        self.inexact: Final = equality.is_inexact(field, at)
        self.key: Final = equality.key_of(field, at.scope)
        self.ordered: Final = self.key is None and not at.scope.unordered
        self.to_b = [-1] * len(a)
        self.to_a = [-1] * len(b)
        self.shared_keys: set[object] = set()  # Those that several elements of one side have.
        self.pinned: set[int] = set()  # A's elements that were paired by index, and so never move.
        self.moves: set[int] = set()  # A's elements that count as moved...
        self.passers: set[int] = set()  # ...and those of them that pass one which `only` names.
        self.gave_up = False  # Whether equal elements may have been left unpaired.
        # Where `a` and `b` are slices: the index of each one's start, and each whole list's length.
        self.first_a = self.first_b = 0
        self.size_a, self.size_b = len(a), len(b)
        self._forms: dict[bytes, object] = {}
        self._twins: list[object] = [] if self.scalars else [None] * len(a)  # B's copies of A's.
        self._verdicts: dict[int, bool] = {}
        self._staying: list[int] | None = None

    def equal(self, i: int, j: int) -> bool:
        known = self.is_known_equal(i, j)
        if known or self.scalars:
            return known
        pair = i * len(self.b) + j
        if pair not in self._verdicts:
            self._verdicts[pair] = self.equality.equal(self.field, self.a[i], self.b[j], self.each)
        return self._verdicts[pair]

    def is_known_equal(self, i: int, j: int) -> bool:
        """Like `equal`, but False where the answer would take a walk."""
        if self.scalars:
            return self.equality.same_scalar(self.a[i], self.b[j])
        if self._twins[i] is self.b[j]:
            return True
        a: bytes = self.a[i]
        b: bytes = self.b[j]
        if a == b or (self.field.is_message and only_reordered(self.field.message, a, b)):
            self._twins[i] = b
            return True
        return bool(self._verdicts) and self._verdicts.get(i * len(self.b) + j, False)

    def form_a(self, i: int) -> object:
        return self._form(self.a[i])

    def form_b(self, j: int) -> object:
        return self._form(self.b[j])

    def _form(self, value: Any) -> object:
        if self.scalars:
            return self.equality.form(self.field, value, self.each)
        form = self._forms.get(value)
        if form is None:
            form = self._forms[value] = self.equality.form(self.field, value, self.each)
        return form

    def place(self, index: int, a: Any, b: Any) -> Place:
        """An element goes by its key if it has one to itself, and otherwise by its index.

        A rule may also name it by the fields that it has on either side.
        """
        key, value, scope = self.key, b if a is None else a, self.at.scope
        if key is not None and self.shared_keys and key.identity(value) in self.shared_keys:
            key = None
        if not scope.selective:
            scope = self.each.scope
        else:
            names = [step for x in (a, b) for step in key_steps(self.field, scope.selectors, x)]
            if a is None and key is not None:  # An index in a rule is A's, unless a path shows it.
                scope = scope.element(names)
            else:
                scope = scope.item(index, self.size_b if a is None else self.size_a, names)
        place = Place(scope, self.at, index if key is None else value)
        place.key = key
        return place

    def are_named_apart(self, a: Any, b: Any) -> bool:
        """Whether `only` names one of two elements by fields that the other does not have."""
        scope = self.at.scope
        old = scope.wanted_keys.intersection(key_steps(self.field, scope.selectors, a))
        new = scope.wanted_keys.intersection(key_steps(self.field, scope.selectors, b))
        return old != new

    def lack_their_key(self) -> bool:
        """Whether the user's key tells no elements apart, because none has anything there."""
        key = self.key
        if key is None or not (self.shared_keys and self.at.scope.keys):
            return False
        return not any(key.is_held_by(element) for element in self.a + self.b)

    # The pairs.

    def pair(self, i: int, j: int) -> None:
        self.to_b[i] = j
        self.to_a[j] = i

    def _unpair(self, i: int, j: int) -> None:
        self.to_b[i] = -1
        self.to_a[j] = -1

    def pair_in_order(self, left: list[int], right: list[int]) -> None:
        for n in range(min(len(left), len(right))):
            self.pair(left[n], right[n])

    def pair_by_index(self, indices: list[int]) -> None:
        """Pairs whatever is at each index of the two lists. A negative one counts from the end."""
        places = [(_at(index, len(self.a)), _at(index, len(self.b))) for index in indices]
        for i, j in places:
            if i >= 0 and self.to_b[i] >= 0:
                self._unpair(i, self.to_b[i])
            if j >= 0 and self.to_a[j] >= 0:
                self._unpair(self.to_a[j], j)
        for i, j in places:
            if i >= 0 and j >= 0 and self.to_b[i] < 0 and self.to_a[j] < 0:
                self.pair(i, j)
                self.pinned.add(i)

    def free(self, left: list[int], right: list[int]) -> Gap:
        """Those of some indices that have no partner."""
        return [i for i in left if self.to_b[i] < 0], [j for j in right if self.to_a[j] < 0]

    def moved(self) -> set[int]:
        """The fewest elements of A whose moving puts all the pairs in order."""
        to_b = self.to_b
        if self.pinned:
            to_b = [-1 if i in self.pinned else j for i, j in enumerate(to_b)]
        last = -1
        for j in to_b:
            if 0 <= j < last:
                paired = {i for i, partner in enumerate(to_b) if partner >= 0}
                return paired.difference(increasing(to_b))
            last = max(last, j)
        return set()

    def passing(self, moved: set[int], staying: list[int]) -> set[int]:
        """Those of the `moved` that pass one of some elements that stay, which are in order."""
        partners = [self.to_b[i] for i in staying]
        return {i for i in moved if bisect(staying, i) != bisect(partners, self.to_b[i])}

    def neighbours(self, j: int) -> Neighbours:
        """The nearest elements on each side of B's element j that stay, and have their own key."""
        key = self.key
        assert key is not None
        staying = self._staying_in_b()
        rank = bisect(staying, j)
        return Neighbours(
            after=key.step(self.b[staying[rank - 1]]) if rank > 0 else None,
            before=key.step(self.b[staying[rank]]) if rank < len(staying) else None,
        )

    def predecessor(self, j: int) -> int | None:
        """A's index of the last element that stays before B's element j, or -1 if none does.

        None where places do not go by neighbours: a rule names an index, or the list has a key.
        """
        if self.key is not None or self.at.scope.wanted_indices:
            return None
        staying = self._staying_in_b()
        rank = bisect_left(staying, j)
        return self.first_a + (self.to_a[staying[rank - 1]] if rank > 0 else -1)

    def _staying_in_b(self) -> list[int]:
        """B's elements that are in A too, have not moved, and do not share their key."""
        if self._staying is None:
            key, shared = self.key, self.shared_keys
            self._staying = [j for j, i in enumerate(self.to_a) if i >= 0 and i not in self.moves]
            if key is not None and shared:
                self._staying = [j for j in self._staying if key.identity(self.b[j]) not in shared]
        return self._staying

    def gaps(self) -> list[Gap]:
        """The free elements between one unmoved pair and the next, where both lists have some."""
        found: list[Gap] = []
        x = y = 0
        for i in [*increasing(self.to_b), len(self.to_b)]:
            j = self.to_b[i] if i < len(self.to_b) else len(self.to_a)
            if i > x and j > y:
                left, right = self.free(list(range(x, i)), list(range(y, j)))
                if left and right:
                    found.append((left, right))
            x, y = i + 1, j + 1
        return found


def _at(index: int, length: int) -> int:
    """An index as counted from the start, or -1 if the list is too short for it."""
    return index % length if -length <= index < length else -1
