import pytest

import descodec


@pytest.fixture
def diff(shared):
    def diff(name, **options):
        (a,), (b,) = ((shared / "gates").glob(f"{name}_{side}*") for side in "ab")
        return descodec.diff_files(a, b, **options)

    return diff
