"""Anchors: how a change that goes by index finds its element in a list that has drifted.

An element that has no twin in its list is known by its digest. One that has is known by its place
in the run between two that have none, which must still be whole. An element that the patch only
passes through, on its way to a list further down, is also known by its outline, if that is enough
to tell it from another. docs/patches.md specifies the digests.
"""

import struct
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from descodec.convert.shallow import canonical, join, split
from descodec.diffing.changes import Base, Change
from descodec.diffing.patching.patch_file import Anchor, AnchoredList, Patch
from descodec.diffing.patching.placing import retargeted
from descodec.diffing.patching.sites import Site, find_by_key, spelled_out, tree_of
from descodec.errors import ConflictError, DecodeError
from descodec.path import Key, Qualified
from descodec.query.fields import element_of, field_at
from descodec.reflect import kinds
from descodec.reflect.plan import Field, Plan


def anchored(type_name: str | None, changes: list[Change]) -> Patch:
    """A patch of some changes, with anchors taken from the messages that they were found in."""
    changes = retargeted(changes)
    by_base: dict[Base, list[Change]] = {}
    for change in changes:
        if change.base is not None and any(type(step) is Key for step in change.path.steps):
            by_base.setdefault(change.base, []).append(change)
    recorded: list[AnchoredList] = []
    for (plan, data, at), found in by_base.items():
        root = tree_of([spelled_out(plan, change, len(at.steps)) for change in found])
        for each in _lists_in_bytes(plan, data, root.sites_of([at])[0]):
            each.record(recorded)
    return Patch(type_name, changes, recorded[::-1])


def follow_drift(plan: Plan, data: bytes, root: Site, lists: list[AnchoredList]) -> None:
    """Tells the sites where their elements are now. Raises ConflictError if one is lost."""
    recorded = dict(zip(root.sites_of(each.path for each in lists), lists, strict=True))
    for each in _lists_in_bytes(plan, data, root) if lists else ():
        each.follow(recorded)


class _List:
    """A list that a patch goes into, and what the patch does to it by index."""

    def __init__(self, field: Field, items: list[Any], site: Site) -> None:
        self.field = field
        self.items = items
        self.site = site
        indexed = {each.index: each for each in site.below.values() if each.index is not None}
        self.indexed = list(indexed.values())
        self.touched = {index: each for index, each in indexed.items() if each.needs_element()}
        changes = [(index, change) for index, each in indexed.items() for change in each.here]
        moves = [(index, change.new) for index, change in changes if change.op == "move"]
        added = [index for index, change in changes if change.op == "add"]
        self.moved = {index for index, _ in moves}
        self.leaving = sorted(index for index, change in changes if change.op in ("move", "remove"))
        self.targets = sorted(added + [target for _, target in moves])

    def lists_in(self, site: Site) -> list["_List | None"]:
        if site.now is None or site.now >= len(self.items):
            return [None]
        return list(_lists_in(self.field, self.items[site.now], site))

    def lists_by_key(self) -> list["_List"]:
        sites = [site for site in self.site.below.values() if site.below and site.index is None]
        find_by_key(self.field, self.items, sites)
        return [each for site in sites for each in self.lists_in(site) if each]

    def needs_neighbour(self, index: int, at: int) -> bool:
        """Whether the element that was at `index`, and is now `at`, cannot be known by itself.

        A scalar is too common, as is a message with no text. What moves must start where it did.
        """
        return index in self.moved or not _has_name(self.field, self.items[at])

    def neighbours(self, size: int) -> dict[int, tuple[int, int]]:
        """For each target, the two elements that stay and that it falls between, or the ends."""
        staying_before = [index - rank for rank, index in enumerate(self.leaving)]
        found = {}
        for rank, target in enumerate(self.targets):
            slot = min(target - rank, size - len(self.leaving))
            before, after = (n + bisect_right(staying_before, n) for n in (slot - 1, slot))
            found[target] = before, after
        return found

    def record(self, recorded: list[AnchoredList]) -> None:
        """Adds the anchors of the lists inside this one, and then its own."""
        for each in self.lists_by_key():
            each.record(recorded)
        if not (self.touched or self.targets):
            return
        wanted = {index for pair in self.neighbours(len(self.items)).values() for index in pair}
        passed = set()
        for index, site in self.touched.items():
            wanted.add(index)
            if index < len(self.items) and self.needs_neighbour(index, index):
                wanted.update([index - 1, index + 1])
            inside = self.lists_in(site)
            for each in filter(None, inside):
                each.record(recorded)
            if self.only_passes_through(index, inside):
                passed.add(index)
        outlines = {i: text for text, i in self.outlines().items() if i in passed} if passed else {}
        digests = self.digests()
        anchors = _anchors(digests, wanted, outlines)
        recorded.append(AnchoredList(self.site.path, len(self.items), _of_run(digests), anchors))

    def only_passes_through(self, index: int, inside: list["_List | None"]) -> bool:
        """Whether an element's edits are all in lists, and it or their elements have names.

        An element with no name of its own may be known by another of its lists, as an Envoy filter
        chain is by its server names. Its outline lacks that list, and would match a stranger.
        """
        element, lists = self.items[index], [each for each in inside if each and each.items]
        if len(lists) < len(inside):
            return False
        if _count_lists(self.field, element) > len(lists):
            return _has_name(self.field, element, is_own=True)
        return _has_name(self.field, element) or all(
            _has_name(each.field, each.items[0]) for each in lists
        )

    def follow(self, recorded: dict[Site, AnchoredList]) -> None:
        for each in self.lists_by_key():
            each.follow(recorded)
        old = recorded.get(self.site)
        if old is None or _of_run(digests := self.digests()) == old.digest:
            return  # Then nothing in this list has drifted, at any depth.
        now = self.indices_now(digests, old)
        for index, site in self.touched.items():
            at = site.now = now.get(index, -1)
            strayed = at != index and now.get(index - 1) != at - 1 and now.get(index + 1) != at + 1
            is_lost = not 0 <= at < len(self.items) or (strayed and self.needs_neighbour(index, at))
            if is_lost or self.has_left_its_flag(index, now):
                raise site.conflict("the element that this was made for has changed, or is gone")
            for each in filter(None, self.lists_in(site)):
                each.follow(recorded)
        if self.targets and len(self.indexed) < len(self.site.below):
            raise self.site.conflict("the list is not the one that the patch puts in order")
        targets = self.targets_now(now, old.size)
        for site in self.indexed:
            site.targets = targets

    def has_left_its_flag(self, index: int, now: dict[int, int]) -> bool:
        """In `--port 80`, a string means what the one before it says. If that is here, so is it."""
        if self.field.kind != kinds.STRING or index == 0:
            return False
        before = now[index] - 1
        if index - 1 not in now:  # It is gone, and another flag may have taken its place.
            return before >= 0 and self.items[before][:1] == "-"
        return now[index - 1] != before

    def indices_now(self, digests: list[str], old: AnchoredList) -> dict[int, int]:
        """The new index of each anchored element that can be found, and of the two ends."""
        now = {-1: -1, old.size: len(self.items)}
        single = _sole_indices(digests, -1)
        lost = []
        for anchor in old.anchors:
            at = single.get(anchor.digest)
            if at is None:
                lost += [anchor] if anchor.outline else []
            elif anchor.run is None:
                now[anchor.first] = at
            elif anchor.run == _of_run(run := digests[at + 1 : at + 1 + anchor.length]):
                now.update({anchor.first + n: at + n for n in range(len(run))})
        known = self.outlines() if lost and self.field.is_message else {}
        return now | {each.first: known[each.outline] for each in lost if each.outline in known}

    def targets_now(self, now: dict[int, int], old_size: int) -> dict[int, int]:
        """Each goes between its two neighbours. One will do if the list has kept its length."""
        leaving = sorted(now[index] for index in self.leaving)
        slots = []  # How many of the elements that stay come before each target.
        for target, (before, after) in self.neighbours(old_size).items():
            places = [now[before] + 1] if before in now else []
            places += [now[after]] if after in now else []
            found = {place - bisect_left(leaving, place) for place in places}
            if len(found) != 1 or (len(places) == 1 and len(self.items) != old_size):
                message = "the elements on either side of this place have changed"
                raise ConflictError(message, path=self.site.path / Key(target))
            slots.append((found.pop(), target))
        return {target: slot + rank for rank, (slot, target) in enumerate(sorted(slots))}

    def digests(self) -> list[str]:
        """The list's start has the index -1, so `digests[index + 1]` is an element's."""
        return ["start", *map(_digest, self.items), "end"]

    def outlines(self) -> dict[str, int]:
        return _sole_indices([_digest(_outline(self.field, item)) for item in self.items], 0)


def _lists_in_bytes(plan: Plan | None, data: bytes, site: Site) -> list[_List]:
    try:
        found = _lists_in(plan.holder(), canonical(plan, data), site) if plan else ()
    except DecodeError:
        return []
    return [each for each in found if each]


def _lists_in(field: Field, value: Any, site: Site) -> Iterator[_List | None]:
    """The outermost lists that a patch goes into within one value, and None for any other edit.

    What does not fit is left for `apply`.
    """
    if site.here or value is None:
        yield None
    if value is None or not site.below:
        return
    level = split(field.message, value) if field.is_message else {}
    for step, inner in site.below.items():
        member = field_at(field.message, step) if field.is_message else None
        if member is None:
            yield None
            is_any = field.is_message and field.message.shape == kinds.ANY
            if isinstance(step, Qualified) and (is_any or field.kind == kinds.BYTES):
                data = level.get("value", b"") if is_any else value
                yield from _lists_in_bytes(field.plans.find(step.name), data, inner)
        elif member.is_map:
            entries = level.get(member.name, {})
            for key, entry in inner.below.items():
                held = entries.get(key.value) if isinstance(key, Key) else None
                yield from _lists_in(element_of(member), held, entry)
        elif member.repeated:
            yield _List(member, level.get(member.name, []), inner)
        else:
            yield from _lists_in(member, level.get(member.name), inner)


def _anchors(digests: list[str], wanted: set[int], outlines: dict[int, str]) -> list[Anchor]:
    single = sorted(_sole_indices(digests, -1).values())
    runs = {
        (single[bisect_right(single, index) - 1], single[bisect_left(single, index)])
        for index in wanted
        if 0 <= index < len(digests) - 2
    }
    anchors = []
    for first, last in sorted(runs):
        run = digests[first + 1 : last + 2]
        if first == last:
            anchors.append(Anchor(first, run[0], outline=outlines.get(first)))
        else:
            anchors.append(Anchor(first, run[0], len(run), _of_run(run)))
    return anchors


def _sole_indices(digests: list[str], first: int) -> dict[str, int]:
    """The index of each digest that is there once."""
    counts = Counter(digests)
    return {digest: index for index, digest in enumerate(digests, first) if counts[digest] == 1}


def _digest(value: Any) -> str:
    """A message must be canonical."""
    if isinstance(value, str | bytes):
        return sha256(value.encode() if isinstance(value, str) else value).hexdigest()[:16]
    return struct.pack(">d", value).hex() if isinstance(value, float) else str(int(value))


def _of_run(digests: list[str]) -> str:
    return _digest(",".join(digests))


def _outline(field: Field, value: Any) -> Any:
    """A value without its lists, whose elements are known by themselves."""
    if not field.is_message:
        return value
    level = split(field.message, value)
    for name in level.keys() & field.message.by_name.keys():
        inner = field.message.by_name[name]
        if inner.is_map:
            level[name] = {key: _outline(element_of(inner), x) for key, x in level[name].items()}
        elif inner.repeated:
            del level[name]
        else:
            level[name] = _outline(inner, level[name])
    return join(field.message, level)


def _count_lists(field: Field, value: Any) -> int:
    """How many lists a value's outline leaves out."""
    count = 0
    for name, part in split(field.message, value).items() if field.is_message else ():
        inner = field.message.by_name.get(name)
        if inner is not None and inner.is_map:
            count += sum(_count_lists(element_of(inner), entry) for entry in part.values())
        elif inner is not None:
            count += 1 if inner.repeated else _count_lists(inner, part)
    return count


def _has_name(field: Field, value: Any, is_own: bool = False) -> bool:
    """Whether a value is a message with some text outside its lists and maps.

    A name that `is_own` is in one of its own fields, and not in a message inside it.
    """
    level = split(field.message, value) if field.is_message else {}
    parts = [(field.message.by_name.get(name), part) for name, part in level.items()]
    return any(
        bool(part) if inner.kind == kinds.STRING else not is_own and _has_name(inner, part)
        for inner, part in parts
        if inner is not None and not inner.repeated
    )
