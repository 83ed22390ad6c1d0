"""What an earlier release stored opens whole.

Each folder of `released/` was written by the release of that name, from `a.pb` and `b.pb`, which
have every kind of value that JSON has no place for.
"""

from pathlib import Path

import pytest

import descodec

RELEASED = Path(__file__).parent / "released"
A, B = ((RELEASED / name).read_bytes() for name in ("a.pb", "b.pb"))


def stored(pattern):
    paths = sorted(RELEASED.glob(f"*/{pattern}"))
    return pytest.mark.parametrize(
        "path", paths, ids=lambda path: f"{path.parent.name}/{path.name}"
    )


@stored("a.*")
def test_a_message_in_json_yaml_or_text(user, path):
    assert not user.diff(descodec.read(path, user), A)


@stored("patch.json")
def test_a_patch(user, path):
    assert not user.diff(user.patch(A, path.read_text()), B)


@stored("both.*")
def test_a_table(user, path):
    first, second = descodec.read_records(path, user)
    assert not user.diff(first, A)
    assert not user.diff(second, B)
