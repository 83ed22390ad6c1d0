"""Each p-value is SciPy's."""

import numpy as np
import pytest
from scipy import stats

from descodec.statistics.distances import all_categories, each_category, total_variation
from descodec.statistics.significance import chi_squared_tail, fisher_tail, kolmogorov_tail


@pytest.mark.parametrize("freedom", [1, 2, 3.5, 10, 99, 2047, 20_000])
@pytest.mark.parametrize("p_value", [0.999, 0.6, 0.4, 0.05, 1e-3, 1e-7, 1e-30])
def test_the_tail_of_chi_squared(freedom, p_value):
    value = stats.chi2.isf(p_value, freedom)
    assert chi_squared_tail(value, freedom) == pytest.approx(p_value, rel=1e-6)


@pytest.mark.parametrize(
    "table",
    [
        (3, 5000, 0, 5000),
        (40, 100, 20, 120),
        (9, 20, 50, 100_000),
        (501_000, 10**6, 500_000, 10**6),
    ],
)
def test_fishers_exact_test(table):
    hits_a, size_a, hits_b, size_b = table
    cells = [[hits_a, size_a - hits_a], [hits_b, size_b - hits_b]]
    expected = stats.fisher_exact(cells, alternative="greater").pvalue
    assert fisher_tail(*table) == pytest.approx(expected, rel=1e-6)
    assert each_category(np.array(cells, float)) == pytest.approx(2 * expected, rel=1e-6)


@pytest.mark.parametrize("gap", [0.04, 0.06, 0.1])
def test_the_tail_of_kolmogorov(gap):
    expected = stats.kstwobign.sf(gap * (4000 * 6000 / 10_000) ** 0.5)
    assert kolmogorov_tail(gap, 4000, 6000) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("categories", [3, 30, 1000])
def test_pearsons_test(categories):
    rng = np.random.default_rng(0)
    counts = np.array([rng.multinomial(n, [1 / categories] * categories) for n in (30_000, 40_000)])
    expected = stats.chi2_contingency(counts).pvalue
    assert all_categories(counts.astype(float)) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("sizes", [(13_000, 13_000), (13_000, 200_000)])
def test_like_samples_of_many_categories_raise_no_more_alarms_than_promised(sizes):
    rng, shares = np.random.default_rng(0), np.full(2000, 1 / 2000)
    p_values = [
        total_variation([rng.multinomial(size, shares) for size in sizes], *sizes).p_value
        for _ in range(2000)
    ]
    assert np.mean(np.array(p_values) < 0.01) <= 0.01
