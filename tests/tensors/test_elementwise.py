import numpy as np
import pytest
from google.protobuf.struct_pb2 import Value
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from descodec import Path, diff
from descodec.diffing.rules import DiffOptions
from descodec.tensors.elementwise import BINS, Tally


def differs(x, y, rtol, atol):
    """What a diff of two plain floats says, so that tensors cannot have a formula of their own."""
    if isinstance(x, float):
        return bool(diff(Value(number_value=x), Value(number_value=y), rtol=rtol, atol=atol))
    return x != y


def summary(a, b, **options):
    tally = Tally(a.shape, DiffOptions(**options))
    for start in range(0, a.size, 1000):
        tally.add(a.ravel()[start : start + 1000], b.ravel()[start : start + 1000])
    return next((change.tensor for change in tally.changes(Path())), None)


@given(st.data(), st.sampled_from(["f2", "f4", "f8", "i1", "i8", "u8", "?"]))
def test_tallies_agree_with_a_plain_loop(data, dtype):
    a, b = (data.draw(arrays.arrays(dtype, 6)) for _ in "ab")
    rtol, atol = data.draw(st.sampled_from([(0, 0), (0.5, 0), (0, 1)]))
    tally = Tally((2, 3), DiffOptions(rtol=rtol, atol=atol))
    for part in (slice(0, 4), slice(4, 6)):
        tally.add(a[part], b[part])
    pairs = enumerate(zip(a.tolist(), b.tolist(), strict=True))
    changed = {at: abs(x - y) for at, (x, y) in pairs if differs(x, y, rtol, atol)}
    assert tally.changed == len(changed)
    first = [each["index"] for change in tally.changes(Path()) for each in change.tensor["first"]]
    assert first == [list(divmod(at, 3)) for at in changed][:3]
    assert tally.max_abs == max((gap for gap in changed.values() if gap == gap), default=None)


@pytest.mark.parametrize("sides", [(100, 90.5), (90.5, 100)])
def test_a_relative_tolerance_is_the_same_both_ways_round(sides):
    a, b = (np.array([value], "f4") for value in sides)
    assert summary(a, b, rtol=0.1) is None
    assert summary(a, b, rtol=0.09)["changed"] == 1


def test_a_new_nan_is_counted_beside_the_other_changes():
    found = summary(np.array([1, 2, np.nan, 4]), np.array([np.nan, 2.5, np.nan, 4]))
    assert (found["changed"], found["nan"], found["max_abs"]) == (2, 1, 0.5)


@pytest.mark.parametrize("size", [50, 200_000])
def test_the_histogram_is_close_to_numpys(size):
    random = np.random.default_rng(1)
    a = random.normal(size=size)
    b = a + random.normal(0.5, 1, size)
    found = summary(a, b)
    exact, _ = np.histogram(b - a, BINS, (-found["max_abs"], found["max_abs"]))
    assert np.abs(exact - found["histogram"]).max() <= (0.03 * size if size > 2048 else 0)
