"""The ways in which one column of two datasets is tested for a move."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from descodec.statistics.columns import Column, SampleSize, percent, spell_number
from descodec.statistics.distances import (
    Distance,
    between_numbers,
    between_orders,
    between_shares,
    total_variation,
)
from descodec.statistics.positions import furthest_escape, furthest_move, zero_shares
from descodec.statistics.significance import fisher_tail
from descodec.statistics.sketches import NumberSketch, shown

_STARK_RATIO = 2  # A class whose share halves or doubles has moved, however small it is.
CERTAIN = Distance("", 1, 0)  # That of a finding which no chance could explain.


class Test(NamedTuple):
    """One comparison of a column. It is a finding if its distance is both large and unlikely."""

    statistic: str
    distance: Distance
    old: Any
    new: Any
    summary: str
    is_stark: bool = False  # What one side has, such as NaN, the other has never or far less often.


def tests_of(a: Column, b: Column) -> Iterator[Test]:
    if a.kinds and b.kinds and len(a.kinds.keys() | b.kinds.keys()) > 1:
        yield _kinds(a, b)
    yield from _share("missing", a.missing, b.missing, a.slots, b.slots)
    yield from _share("empty", a.empty, b.empty, a.present, b.present)
    yield from _share("empty strings", a.empty_elements, b.empty_elements, a.values, b.values)
    yield from _share("NaN", a.nans, b.nans, a.values, b.values)
    yield from _spread("lengths", a.lengths, b.lengths, a.present, b.present, spell_number)
    if a.origin is not None and a.offsets.count == a.numbers.count and b.offsets.count:
        yield from _large_integers(a, b, a.origin)
    else:
        yield from _spread("values", a.numbers, b.numbers, a.values, b.values, a.spell)
    if a.strings.count and b.strings.count:
        yield _strings(a, b)
        if a.kind not in ("bool", "enum") and not a.is_opaque:
            yield _order(a, b)
    yield from _positions(a, b)
    yield from _zeros_by_position(a, b)
    yield from _vanished(a, b)
    yield from _new_labels(a, b)
    yield from _rare_class(a, b)
    yield from _sparse(a, b)
    yield from _outside(a, b)
    yield from _cut_off(a, b)
    yield from _spread("sizes", a.sizes, b.sizes, a.values, b.values, spell_number)


def _positions(a: Column, b: Column) -> Iterator[Test]:
    if move := furthest_move(a.positions, b.positions, a.present.effective, b.present.effective):
        means = f"mean {a.spell(move.old_mean)} -> {a.spell(move.new_mean)}"
        summary = f"values moved at [{move.position}]: {means} (distance {move.gap:.2g})"
        distance = Distance("Kolmogorov-Smirnov", move.gap, move.p_value)
        yield Test("positions", distance, move.old_mean, move.new_mean, summary)
    has_a_list_each = all(each.present.effective >= each.present.count for each in (a, b))
    if has_a_list_each and (escape := furthest_escape(a.positions, b.positions)):
        place = "in their sum" if escape.position is None else f"at [{escape.position}]"
        summary = f"{100 * escape.share:.2g}% of the lists go outside A's range {place}"
        distance = Distance("total variation", float(escape.share), escape.p_value)
        yield Test("escaped", distance, 0, distance.size, summary, is_stark=True)


def _zeros_by_position(a: Column, b: Column) -> Iterator[Test]:
    """A sparse feature that dies, or a few embeddings that are all zero, escape a sample."""
    sizes = _part(a.present, a.positions.count), _part(b.present, b.positions.count)
    shares = zero_shares(a.positions, b.positions)
    if found := _starkest(shares, *sizes):
        position, distance = found
        before, after = shares[position]
        summary = f"zero at [{position}] in {percent(before, 1)} -> {percent(after, 1)}"
        yield Test("zeros", distance, before, after, summary, is_stark=True)


def _vanished(a: Column, b: Column) -> Iterator[Test]:
    """A class that B lacks altogether counts, however small its share of A was."""
    for unseen in b.unseen.values():
        if gone := unseen.commonest():
            (key, records), known = gone, unseen.baseline
            p_value = fisher_tail(records, known.records, 0, unseen.records) * len(known.values)
            value, share = a.spell(key), records / known.records
            summary = (
                f"{value} was in {percent(records, known.records)} of the records, and is gone"
            )
            distance = Distance("total variation", share, min(p_value, 1))
            yield Test("vanished", distance, {value: share}, {value: 0}, summary, is_stark=True)


def _new_labels(a: Column, b: Column) -> Iterator[Test]:
    """Labels that A lacks count if they are far commoner than A's own rarest would predict."""
    for unseen in b.unseen.values():
        if unseen.first_new is None or b.breaches.keys() & {"set", "range"}:
            continue
        known, records = unseen.baseline, unseen.new_records
        before, after = known.rare_records / known.records, records / unseen.records
        if after >= _STARK_RATIO * before:
            p_value = fisher_tail(records, unseen.records, known.rare_records, known.records)
            share, value = percent(records, unseen.records), a.spell(unseen.first_new)
            summary = f"{share} of the records have a value that A never has, such as {value}"
            distance = Distance("total variation", after - before, min(p_value, 1))
            yield Test("new", distance, 0, after, summary, is_stark=True)


def _rare_class(a: Column, b: Column) -> Iterator[Test]:
    """Positives that fall from 0.8% to 0.02% move a distribution little, and ruin a model."""
    old, new = a.classes, b.classes
    if not (old and new):
        return
    size_a, size_b = _part(a.values, old.total()), _part(b.values, new.total())
    total_a, total_b = old.total(), new.total()
    # A class that B lacks has its own test.
    shares = {key: (old[key] / total_a, count / total_b) for key, count in new.items()}
    if "set" not in b.breaches and (found := _starkest(shares, size_a, size_b)):
        key, distance = found
        value, (before, after) = a.spell(shown(key) if isinstance(key, bytes) else key), shares[key]
        summary = f"the share of {value} moved: {100 * before:.3g}% -> {100 * after:.3g}%"
        yield Test("class", distance, {value: before}, {value: after}, summary, is_stark=True)


def _starkest(
    shares: Mapping[Any, tuple[float, float]], size_a: float, size_b: float
) -> tuple[Any, Distance] | None:
    """Of some shares that have halved or doubled, the one that chance explains least."""
    p_values = {
        key: between_shares(before, size_a, after, size_b)
        for key, (before, after) in shares.items()
        if _is_stark(before, after)
    }
    if not p_values:
        return None
    # Two classes are each other's rest, and the rarer one is the one to name.
    key = min(p_values, key=lambda key: (float(f"{p_values[key]:.3g}"), shares[key]))
    before, after = shares[key]
    return key, Distance(
        "total variation", abs(after - before), min(p_values[key] * len(shares), 1)
    )


def _sparse(a: Column, b: Column) -> Iterator[Test]:
    """An amount that is zero in 99% of the records says all that it has to say in the rest.

    In any other amount, zeros may be what a broken join left in place of values.
    """
    is_sparse = 2 * (a.zeros + b.zeros) > a.numbers.count + b.numbers.count
    if is_sparse and a.nonzero and b.nonzero:
        yield from _share("non-zero", a.nonzero.count, b.nonzero.count, a.values, b.values)
        yield from _spread("non-zero values", a.nonzero, b.nonzero, a.values, b.values, a.spell)
    elif a.numbers.count and b.numbers.count and a.lengths.high <= 1 and not a.classes:
        yield from _share("zero", a.zeros, b.zeros, a.values, b.values)


def _cut_off(a: Column, b: Column) -> Iterator[Test]:
    """The mirror of `_outside`: a tail that B lacks, as when amounts are clipped."""
    old, new = a.numbers, b.numbers
    if not (old.count and new.count):
        return
    share = max(max(old.shares_beyond(new.low, new.high)) - old.error, 0)
    size_a, size_b = round(_part(a.values, old.count)), round(_part(b.values, new.count))
    if hits := int(share * size_a):
        p_value = 2 * fisher_tail(hits, size_a, 0, size_b)
        ends = f"{a.spell(new.low)} to {a.spell(new.high)}"
        summary = f"{percent(share, 1)} of A's values lie outside B's {ends}"
        distance = Distance("total variation", share, min(p_value, 1))
        yield Test("cut off", distance, share, 0, summary, is_stark=True)


def _outside(a: Column, b: Column) -> Iterator[Test]:
    """Of two like samples, either is as likely to have the record with the most extreme number."""
    is_told = b.breaches.keys() & {"set", "range", "finite", "infinite"}
    if a.with_numbers and b.with_outliers and not is_told:
        at_one_end = (b.with_outliers + 1) // 2  # One of the two ends has at least half.
        p_value = 2 * fisher_tail(at_one_end, b.with_numbers, 0, a.with_numbers)
        share = b.with_outliers / b.with_numbers
        ends = f"{a.spell(a.numbers.low)} to {a.spell(a.numbers.high)}"
        summary = f"{percent(b.with_outliers, b.with_numbers)} of the records go outside A's {ends}"
        distance = Distance("total variation", share, min(p_value, 1))
        yield Test("outside", distance, 0, share, summary, is_stark=True)


def _kinds(a: Column, b: Column) -> Test:
    distance = CERTAIN
    if a.kinds.keys() == b.kinds.keys() and a.values.count and b.values.count:
        distance = total_variation(
            _aligned(a.kinds, b.kinds), a.values.effective, b.values.effective
        )
    summary = f"kind {_mixture(a)} -> {_mixture(b)}"
    for kind, place in b.first_places.items():
        if kind not in a.kinds and len(b.kinds) > 1:
            summary += f"; first {kind} in {place}"
    return Test("kind", distance, a.kind, b.kind, summary)


def _mixture(column: Column) -> str:
    if len(column.kinds) == 1:
        return column.kind
    total = column.kinds.total()
    return " or ".join(f"{kind} ({percent(n, total)})" for kind, n in column.kinds.most_common())


def _share(what: str, old: int, new: int, a: SampleSize, b: SampleSize) -> Iterator[Test]:
    """Compares how many of some things are `what`."""
    if a.count and b.count and (old or new):
        distance = total_variation(
            [[old, a.count - old], [new, b.count - new]], a.effective, b.effective
        )
        summary = f"{what} in {percent(old, a.count)} -> {percent(new, b.count)}"
        shares = old / a.count, new / b.count
        yield Test(what.lower(), distance, *shares, summary, _is_stark(*shares))


def _is_stark(old: float, new: float) -> bool:
    """Whether a share, or the rest beside it, has halved or doubled."""
    sides = [(old, new), (1 - old, 1 - new)]
    return any(0 < max(shares) >= _STARK_RATIO * min(shares) for shares in sides)


def _spread(
    what: str,
    old: NumberSketch,
    new: NumberSketch,
    a: SampleSize,
    b: SampleSize,
    spell: Callable[[float], str],
) -> Iterator[Test]:
    if not (old.count and new.count):
        return
    distance = between_numbers(old, new, _part(a, old.count), _part(b, new.count))
    before, after = _landmarks(old), _landmarks(new)
    summary = f"{what} moved{_movement(before, after, spell)} (distance {distance.size:.2g})"
    yield Test(what, distance, before, after, summary)


def _large_integers(a: Column, b: Column, origin: int) -> Iterator[Test]:
    def spell(offset: float) -> str:
        return str(origin + round(offset))

    for test in _spread("values", a.offsets, b.offsets, a.values, b.values, spell):
        old, new = (
            {k: origin + round(v) for k, v in side.items()} for side in (test.old, test.new)
        )
        yield test._replace(old=old, new=new)


def _movement(old: dict[str, float], new: dict[str, float], spell: Callable[[float], str]) -> str:
    """The first landmark that is seen to have moved, in the fewest digits that show it."""
    for spelled in (spell, "{:.12g}".format):
        for name in old:
            if spelled(old[name]) != spelled(new[name]):
                return f": {name} {spelled(old[name])} -> {spelled(new[name])}"
    return ""


def _landmarks(numbers: NumberSketch) -> dict[str, float]:
    median, low, high = numbers.quantiles([0.5, 0.05, 0.95])
    return {"median": median, "mean": numbers.mean, "5%": low, "95%": high}


def _strings(a: Column, b: Column) -> Test:
    old, new = a.strings, b.strings
    is_exact = old.is_exact and new.is_exact
    counts = _aligned(old.counts, new.counts) if is_exact else (old.buckets(), new.buckets())
    distance = total_variation(counts, _part(a.values, old.count), _part(b.values, new.count))
    key = max(
        sorted(old.counts.keys() | new.counts.keys()),
        key=lambda key: abs(old.counts[key] / old.count - new.counts[key] / new.count),
    )
    value, before, after = a.spell(shown(key)), old.counts[key], new.counts[key]
    moved = f"{value} {percent(before, old.count)} -> {percent(after, new.count)}"
    summary = f"values moved: {moved} (distance {distance.size:.2g})"
    shares = {value: before / old.count}, {value: after / new.count}
    return Test("values", distance, *shares, summary)


def _order(a: Column, b: Column) -> Test:
    old, new = a.strings, b.strings
    sizes = _part(a.values, old.count), _part(b.values, new.count)
    distance = between_orders(old.sample, new.sample, *sizes)
    before, after = (a.spell(sorted(side.sample)[len(side.sample) // 2]) for side in (old, new))
    summary = f"values moved: median {before} -> {after} (distance {distance.size:.2g})"
    return Test("order", distance, before, after, summary)


def _aligned(a: Mapping[Any, int], b: Mapping[Any, int]) -> list[list[int]]:
    return [[side.get(key, 0) for key in {**a, **b}] for side in (a, b)]


def _part(size: SampleSize, count: int) -> float:
    """The effective size of `count` of some things."""
    return size.effective * count / size.count if count else 0.0
