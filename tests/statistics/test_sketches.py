"""Counting in bounded memory, against NumPy on all of the values."""

import numpy as np
import pyarrow as pa
import pytest

from descodec.statistics import sketches

SHARES = [0.05, 0.25, 0.5, 0.75, 0.95]


def numbers_of(values, batches):
    sketch = sketches.NumberSketch()
    for part in np.array_split(values, batches):
        sketch.add(part)
    return sketch


@pytest.mark.parametrize("order", [np.asarray, np.sort])
def test_quantiles_are_within_the_stated_error(order):
    values = order(np.random.default_rng(0).lognormal(0, 3, 1_000_000))
    sketch = numbers_of(values, 300)
    ranks = [(values <= each).mean() for each in sketch.quantiles(SHARES)]
    assert np.abs(np.subtract(ranks, SHARES)).max() <= sketch.error < 0.002
    assert (sketch.low, sketch.high) == (values.min(), values.max())
    assert sketch.mean == pytest.approx(values.mean())
    assert len(sketch.weighted()[0]) < 10 * sketches.LEVEL_SIZE


def test_few_different_numbers_are_counted_exactly():
    values = np.random.default_rng(0).poisson(5, 100_000)
    sketch = numbers_of(values, 7)
    assert sketch.quantiles(SHARES) == np.quantile(values, SHARES, method="inverted_cdf").tolist()
    assert sketch.commonest(1) == [(np.bincount(values).argmax(), np.bincount(values).max())]


def test_extreme_numbers_stay_exact():
    assert numbers_of(np.array([2**64 - 1, 2**64 - 2], np.uint64), 2).low == 2**64 - 2
    assert numbers_of(np.array([1e308, 1e308, np.inf]), 1).mean == 1e308


def test_a_common_string_is_found_among_many_others():
    counted = sketches.Categories()
    for batch in range(20):
        rare = [b"%d %d" % (batch, n) for n in range(1_000)]
        counted.add(pa.array([*rare, *[b"common"] * 10]))
    assert counted.commonest(1) == [(b"common", 200)]
    assert len(counted.counts) <= sketches.MAX_STRINGS
    assert counted.buckets().sum() == counted.count == 20_200


def test_long_strings_that_start_alike_stay_apart():
    counted = sketches.Categories()
    counted.add(pa.array([b"x" * 10_000 + end for end in [b"a", b"b", b"b"]]))
    assert [count for _, count in counted.commonest(5)] == [2, 1]
    assert max(map(len, counted.counts)) < 200
