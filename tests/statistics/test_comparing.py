"""What counts as a move, and what is only chance."""

import numpy as np
import pyarrow as pa
import pytest

from descodec.statistics.comparing import compare
from descodec.statistics.gathering import Statistics


def statistics(columns, baseline=None):
    result = Statistics(baseline=baseline)
    result.add(pa.record_batch(columns))
    return result


def diff(a, b, threshold=None):
    a = statistics(a)
    b = statistics(b, baseline=a)
    return compare(a, b, a.columns.keys() | b.columns.keys(), threshold)


def findings(*arguments):
    return [(str(change.path), change.details["statistic"]) for change in diff(*arguments)]


def words(numbers):
    return pa.array(numbers).cast("string").cast("binary")


def lists(lengths, values):
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(lengths)), values)


def sample(rng, size):
    lengths = rng.geometric(0.2, size) - 1
    return {
        "normal": rng.normal(size=size),
        "label": rng.binomial(1, 0.02, size),
        "rarely_missing": pa.array(rng.poisson(3, size), mask=rng.random(size) < 0.003),
        "rarely_nan": np.where(rng.random(size) < 0.002, np.nan, rng.lognormal(size=size)),
        "mostly_zero": np.where(rng.random(size) < 0.03, rng.lognormal(size=size), 0),
        "zipf": words(rng.zipf(1.5, size)),
        "uniform": words(rng.integers(0, 300, size)),
        "unique": words(rng.integers(0, 2**60, size)),
        # All of a record's values are the same, so they are worth only one.
        "alike": lists(lengths, np.repeat(rng.normal(size=size), lengths)),
        "alike_words": lists(lengths, words(np.repeat(rng.integers(0, 5, size), lengths))),
    }


def by_chance(a, b):
    """The findings of the tests of chance. A breach of what always held has no p-value."""
    return [str(change.path) for change in diff(a, b) if "p_value" in change.details]


def test_two_samples_of_one_distribution_are_equal():
    sizes = [(30, 30), (50, 3_000), (500, 500), (2_500, 400)]
    alarms = []
    for seed in range(200):
        rng = np.random.default_rng(seed)
        if found := by_chance(*(sample(rng, size) for size in sizes[seed % 4])):
            alarms.append((seed, found))
    assert len(alarms) <= 2


SIZE = 4_000
MOVES = {
    "mean": (lambda r: r.normal(size=SIZE), lambda r: r.normal(0.25, size=SIZE), "values"),
    "spread": (lambda r: r.normal(size=SIZE), lambda r: r.normal(0, 1.5, SIZE), "values"),
    "rare label": (
        lambda r: r.binomial(1, 0.01, SIZE),
        lambda r: r.binomial(1, 0.04, SIZE),
        "values",
    ),
    "NaN": (
        lambda r: r.random(SIZE),
        lambda r: np.where(r.random(SIZE) < 0.02, np.nan, r.random(SIZE)),
        "nan",
    ),
    "new word": (
        lambda r: words(r.integers(0, 30, SIZE)),
        lambda r: words(r.integers(0, 31, SIZE)),
        "values",
    ),
    "other vocabulary": (
        lambda r: words(r.integers(1_000, 2_000, SIZE)),
        lambda r: words(r.integers(2_000, 3_000, SIZE)),
        "values",
    ),
    "other large vocabulary": (
        lambda r: words(r.integers(1_000, 4_000, 5 * SIZE)),
        lambda r: words(r.integers(4_000, 7_000, 5 * SIZE)),
        "values",
    ),
    "few records": (lambda r: words(r.integers(0, 9, SIZE)), lambda r: words([9] * 10), "values"),
    "longer ids": (
        lambda r: words(r.integers(0, 2**40, SIZE)),
        lambda r: words(r.integers(0, 2**60, SIZE)),
        "sizes",
    ),
    "longer lists": (lambda r: [[1]] * SIZE, lambda r: [[1, 1]] * SIZE, "lengths"),
    "empty lists": (lambda r: [[1]] * SIZE, lambda r: [[1], []] * SIZE, "empty"),
    "one float": (lambda r: [1] * SIZE, lambda r: [1.0], "kind"),
}


@pytest.mark.parametrize("name", MOVES)
def test_a_move_is_one_finding(name):
    old, new, statistic = MOVES[name]
    rng = np.random.default_rng(0)
    assert findings({"x": old(rng)}, {"x": new(rng)}) == [("x", statistic)]


def test_a_move_that_is_certain_but_small_is_left_to_the_threshold():
    rng = np.random.default_rng(0)
    a, b = ({"x": rng.normal(mean, size=1_000_000)} for mean in (0, 0.02))
    assert findings(a, b) == []
    assert findings(a, b, 0) == [("x", "values")]


def test_columns_that_came_or_went_are_changes_and_all_have_histograms():
    changes = diff({"same": [1, 1, 2, 3], "old": [b"a"] * 4}, {"same": [1, 3], "new": [0.5, None]})
    assert [(change.op, str(change.path)) for change in changes] == [
        ("remove", "old"),
        ("add", "new"),
    ]
    assert changes.figures == [
        ("old", ['"a"'], [1], [], ["bytes, in 100% of A"]),
        ("same", ["1", "2", "3"], [0.5, 0.25, 0.25], [0.5, 0, 0.5], []),
        ("new", ["0.5"], [], [1], ["double, in 50.0% of B"]),
    ]


def test_each_histogram_holds_all_of_its_values():
    rng = np.random.default_rng(0)
    extremes = {"wide": np.append(rng.normal(size=497), [np.inf, -1e308, 1e308])}
    for figure in diff(sample(rng, 500) | extremes, sample(rng, 500) | extremes).figures:
        assert len(figure.bins) == len(figure.old) == len(figure.new) <= 21
        assert sum(figure.old) == pytest.approx(1) == sum(figure.new)


@pytest.mark.parametrize(
    ("scale", "found"), [(1, []), (0, ["non-zero"]), (0.5, ["non-zero values"])]
)
def test_an_amount_that_is_mostly_zero_is_judged_by_the_rest(scale, found):
    rng = np.random.default_rng(1)
    a, b = np.where(rng.random((2, 200_000)) < 0.008, rng.lognormal(size=(2, 200_000)), 0)
    assert findings({"x": a}, {"x": b * scale}) == [("x", each) for each in found]


def test_a_tail_that_was_clipped_is_a_finding():
    a, b = np.random.default_rng(1).lognormal(3, size=(2, 100_000))
    assert findings({"x": a}, {"x": np.minimum(b, 250)}) == [("x", "cut off")]


@pytest.mark.parametrize("usual", [b"", b"none", None])
def test_a_string_that_is_seldom_filled_in_is_missed(usual):
    def column(filled):
        return {"x": pa.array([b"x%d" % n if n < filled else usual for n in range(50_000)])}

    assert findings(column(400), column(40))
    assert not findings(column(400), column(390))


def test_zeros_are_counted_at_each_position():
    rng = np.random.default_rng(2)
    a, b = rng.normal(size=(2, 20_000, 64))
    sparse_a, sparse_b = (np.where(side > 1.7, side, 0) for side in (a, b))
    blanked, dead = np.where(rng.random((20_000, 1)) < 0.005, 0, b), sparse_b * (np.arange(64) != 7)
    for old, like, faulty in [(a, b, blanked), (sparse_a, sparse_b, dead)]:
        old, like, faulty = ({"x": lists([64] * 20_000, x.ravel())} for x in (old, like, faulty))
        assert not findings(old, like)
        assert findings(old, faulty) == [("x", "zeros")]


def test_a_position_is_judged_as_a_column_of_its_own():
    def vectors(seed, edit=lambda table: None):
        rng = np.random.default_rng(seed)
        table = rng.normal(size=(20_000, 12)) * 10
        table[:, 3], table[:, 4], table[:, 5] = rng.integers(2, size=20_000), 0, 9
        edit(table)
        return {"x": lists([12] * 20_000, table.ravel())}

    a = vectors(0)
    assert not diff(a, vectors(1))
    assert findings(a, vectors(1, lambda table: table.put(3, 2))) == [("x", "position")]
    assert findings(a, vectors(1, lambda table: np.add.at(table.T, 2, 1.5))) == [("x", "positions")]
    assert diff(a, vectors(1, lambda table: table.put(4, 1))).caveats
    assert findings(a, vectors(1, lambda table: table.put(5, 7))) == [("x", "position")]


@pytest.mark.parametrize("kind", [np.array, words])
def test_a_new_value_beside_a_rare_one_is_found_or_named(kind):
    a, b = np.random.default_rng(0).choice([200, 404, 500], (2, 100_000), p=[0.95, 0.0497, 0.0003])
    often, once = (np.where(np.arange(len(b)) < count, 403, b) for count in (800, 1))
    assert findings({"x": kind(a)}, {"x": kind(often)}) == [("x", "class")]
    assert diff({"x": kind(a)}, {"x": kind(once)}).caveats
    assert not diff({"x": kind(a)}, {"x": kind(b)}).caveats


def test_a_number_far_from_a_range_with_no_tail_is_found():
    a, b = np.random.default_rng(0).uniform(0, 100, (2, 5_000))
    assert findings({"x": a}, {"x": np.append(b, 999)}) == [("x", "range")]
