"""The tails of the distributions that the tests of chance need. Each agrees with SciPy's."""

import math

_NEGLIGIBLE = 1e-15  # A term this much smaller than a sum no longer changes it.


def chi_squared_tail(value: float, freedom: float) -> float:
    """The chance of at least this value: the upper incomplete gamma function, regularized."""
    a, x = freedom / 2, value / 2
    if x <= 0:
        return 1.0
    scale = math.exp(a * math.log(x) - x - math.lgamma(a))
    if x < a + 1:  # Here the series for the other tail converges quickly.
        term = total = 1 / a
        while term > total * _NEGLIGIBLE:
            a += 1
            term *= x / a
            total += term
        return max(1 - scale * total, 0.0)
    # Legendre's continued fraction, from its far end.
    fraction = 0.0
    for n in range(40 + 4 * math.isqrt(math.ceil(a)), 0, -1):
        fraction = n * (a - n) / (x + 2 * n + 1 - a + fraction)
    return scale / (x + 1 - a + fraction)


def fisher_tail(hits_a: int, size_a: int, hits_b: int, size_b: int) -> float:
    """Fisher's exact test: the chance that A has at least so many of all the hits."""
    hits = hits_a + hits_b
    log_first = _log_choose(size_a, hits_a) + _log_choose(size_b, hits_b)
    total = term = 1.0
    for k in range(hits_a, min(hits, size_a)):
        term *= (size_a - k) * (hits - k) / ((k + 1) * (size_b - hits + k + 1))
        total += term
        if term < total * _NEGLIGIBLE:
            break
    return min(total * math.exp(log_first - _log_choose(size_a + size_b, hits)), 1.0)


def kolmogorov_tail(gap: float, size_a: float, size_b: float) -> float:
    """The first term of Kolmogorov's series, which bounds it, and is all of it far out."""
    return min(2 * math.exp(-2 * gap**2 * size_a * size_b / (size_a + size_b)), 1.0)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
