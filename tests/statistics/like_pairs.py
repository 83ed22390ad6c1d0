"""Counts the false alarms of `diff --stats` between two samples of one distribution, by hand.

    python tests/statistics/like_pairs.py PAIRS

The manual promises that about one pair in a thousand, at most, has a finding that a test of chance
made. A breach of what always held in A has no such promise, and is counted apart.
"""

import sys
from collections import Counter

import numpy as np
from test_comparing import diff, lists, sample, words

SIZES = [(30, 30), (50, 3_000), (500, 500), (2_500, 400), (4_000, 4_000), (20_000, 8_000)]


def columns(rng, size):
    """Those of the quick test, and some with thousands of categories or with empty strings."""
    lengths = rng.integers(1, 6, size)
    tokens = words(rng.zipf(1.1, lengths.sum()) % 20_000).to_pylist()
    blanked = [b"" if rng.random() < 0.005 else each for each in tokens]
    return sample(rng, size) | {
        "thousands": words(rng.integers(0, 5_000, size)),
        "tokens": lists(lengths, blanked),
        "embedding": lists(np.full(size, 8), rng.normal(size=8 * size)),
    }


def main(pairs):
    counts = Counter(pairs=pairs)
    for seed in range(pairs):
        rng = np.random.default_rng(seed)
        found = list(diff(*(columns(rng, size) for size in SIZES[seed % len(SIZES)])))
        counts["by chance"] += any("p_value" in change.details for change in found)
        counts["breaches"] += any("p_value" not in change.details for change in found)
        for change in found:
            print(seed, change.path, change.details["summary"], flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main(int(sys.argv[1]))
