"""How the elements of lists are paired."""

import random
from itertools import count, permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from descodec.diffing import streams
from descodec.diffing.pairing.subsequence import Sides, common
from descodec.diffing.rules import DiffOptions
from descodec.query.binding import Root

small_numbers = st.lists(st.integers(0, 4), max_size=12)


def items(names, **fields):
    return [{"name": name, "tags": [name * 3], **fields} for name in names]


def common_length(a, b):
    row = [0] * (len(b) + 1)
    for x in a:
        above, row = row, [0]
        for j, y in enumerate(b):
            row.append(above[j] + 1 if x == y else max(above[j + 1], row[j]))
    return row[-1]


@given(small_numbers, small_numbers)
def test_lists_of_numbers_need_no_more_changes_than_a_line_diff(edits, a, b):
    assert len(edits({"numbers": a}, {"numbers": b})) <= len(a) + len(b) - 2 * common_length(a, b)


@given(small_numbers, small_numbers, st.sampled_from([None, "count", "size"]))
def test_lists_of_messages_differ_only_if_they_do(edits, a, b, key):
    sides = [{"items": [{"count": n % 3, "name": "xy"[n % 2]} for n in side]} for side in (a, b)]
    assert bool(edits(*sides)) == (a != b)
    options = {"keys": {"items": key}} if key else {"unordered": "items"}
    assert bool(edits(*sides, **options)) == (sorted(a) != sorted(b))


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ([1, 2, 3], [0, 1, 2, 3], ["add [0]"]),
        ([1, 2, 3], [1, 3], ["remove [1]"]),
        ([1, 2, 2], [2, 2, 2], ["change [0]"]),
        ([1, 2, 3, 4], [2, 3, 4, 1], ["move [0]"]),
        ([1, 0, 0, 0, 1], [0, 0, 0, 0, 0], ["change [0]", "change [4]"]),
        ([1, 100, 3], [1, 7, 101, 3], ["add [1]", "change [1]"]),
    ],
)
def test_numbers(edits, a, b, expected):
    assert edits({"numbers": a}, {"numbers": b}) == [e.replace(" ", " numbers") for e in expected]


def test_a_move_gives_both_indices(diff):
    (move,) = diff({"items": items("abcd")}, {"items": items("dabc")})
    assert (move.op, str(move.path), move.old, move.new) == ("move", "items[3]", 3, 0)


@pytest.mark.parametrize("names", ["abXcd", "abcXd"])
def test_an_edit_beside_an_insertion_shows_as_that_edit(edits, names):
    b = items(names)
    b[names.index("c")]["count"] = 5
    found = edits({"items": items("abcd")}, {"items": b})
    assert sorted(found) == [f"add items[{names.index('X')}]", "change items[2].count"]


def test_an_element_that_is_moved_and_edited(edits):
    b = items("bcdea")
    b[-1]["count"] = 5
    assert edits({"items": items("abcde")}, {"items": b}) == [
        "move items[0]",
        "change items[0].count",
    ]


def test_a_faint_likeness_makes_no_move(edits):
    a, b = ({"items": [{"count": count} for count in counts]} for counts in ([4, 4], [-1, 3]))
    assert edits(a, b) == ["change items[0].count", "change items[1].count"]


def test_every_element_edited_and_a_block_inserted(edits):
    names = [f"n{index}" for index in range(300)]
    b = items(names[:100], count=2) + items("ABCDEFGHIJKL") + items(names[100:], count=2)
    found = edits({"items": items(names, count=1)}, {"items": b})
    assert [edit for edit in found if not edit.endswith(".count")] == [
        f"add items[{index}]" for index in range(100, 112)
    ]


def test_an_insertion_among_floats_that_all_drift(edits):
    a = [float(index) for index in range(500)]
    b = [value + 0.001 for value in [*a[:200], -5.0, *a[200:400], *a[401:]]]
    assert edits({"floats": a}, {"floats": b}, atol=0.01) == [
        "add floats[200]",
        "remove floats[400]",
    ]


def test_a_few_edits_to_a_long_packed_list(edits):
    a = [float(index) for index in range(3000)]
    b = [-1.0 if index in (0, 256, 2999) else value for index, value in enumerate(a)]
    sides = {"a": 1, "floats": a}, {"a": 2, "floats": b}
    expected = {"change a", "change floats[0]", "change floats[256]", "change floats[2999]"}
    assert set(edits(*sides)) == expected
    assert edits(*sides, ignore=["a", "floats[0]", "floats[256]"]) == ["change floats[2999]"]
    b = [a[-1], *a[1:-1], a[0]]
    assert not edits({"floats": a}, {"floats": b}, unordered="floats")


def test_keys_may_be_nested_or_several(edits):
    a = [{"id": {"major": 1}, "state": "OPEN", "size": 0.1, "attrs": {"k": 3}, "tags": ["t"]}, {}]
    b = [{}, a[0] | {"count": 1}]
    for key, step in [
        ("id.major", "id.major=1"),
        (["state", "size"], 'state="OPEN",size=0.1'),
        (['attrs["k"]', "tags[0]", "blob"], 'attrs["k"]=3,tags[0]="t",blob=b""'),
    ]:
        options = {"keys": {"items": key}}
        assert edits({"items": a}, {"items": b}, **options) == [f"change items[{step}].count"]
        assert not edits({"items": a}, {"items": b}, ignore=f"items[{step}].count", **options)


def test_elements_that_share_a_key_are_named_by_index(edits):
    a = {"items": [*items("a", count=1), *items("b"), *items("a", count=2)]}
    b = {"items": [*items("a", count=2), *items("a", count=3), *items("c")]}
    assert sorted(edits(a, b, keys={"items": "name"})) == [
        'add items[name="c"]',
        "change items[0].count",
        'remove items[name="b"]',
    ]


def test_an_index_rule_does_not_hide_an_element_that_is_added_by_key(edits):
    found = edits(
        {"items": items("aa")}, {"items": items("ab")}, keys={"items": "name"}, ignore="items[1]"
    )
    assert found == ['add items[name="b"]']


def test_unordered_counts_repeats_and_covers_the_lists_below(edits):
    found = edits({"words": ["a", "a", "b"]}, {"words": ["b", "a"]}, unordered="words")
    assert found == ["remove words[1]"]
    a, b = ({"items": [{"tags": list(tags)}]} for tags in ("xy", "yx"))
    assert not edits(a, b, unordered="items")
    assert edits(a, b, keys={"items": "name"})


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 4), max_size=4))
def test_unordered_with_a_tolerance_finds_a_pairing_if_there_is_one(edits, rows):
    a, b = [row[:2] for row in rows], [row[2:] for row in rows]
    possible = any(
        all(abs(p[0] - q[0]) <= 1 and abs(p[1] - q[1]) <= 1 for p, q in zip(a, order, strict=True))
        for order in permutations(b)
    )
    sides = [{"children": [{"size": x, "ratio": y} for x, y in side]} for side in (a, b)]
    assert bool(edits(*sides, unordered="children", atol=1)) != possible


def test_unordered_and_partial_find_a_pairing(edits):
    a, b = [{"name": "x"}, {"count": 2}], [{"name": "x", "count": 2}, {"name": "x", "size": 1}]
    assert not edits({"items": a}, {"items": b}, unordered="items", partial=True)


@given(small_numbers, small_numbers)
def test_the_subsequence_is_a_longest_one(a, b):
    indices = list(range(len(a))), list(range(len(b)))
    pairs = sorted(common(Sides(a, b), *indices, 1000, False).items())
    assert len(pairs) == common_length(a, b)
    assert all(a[i] == b[j] for i, j in pairs)
    assert [j for _, j in pairs] == sorted({j for _, j in pairs})


@pytest.mark.parametrize("alphabet", [2, 10**9])
def test_unrelated_lists_keep_to_the_budget(alphabet):
    rng, calls = random.Random(0), count()

    class Counting(int):
        def __eq__(self, other):
            next(calls)
            return super().__eq__(other)

    sides = Sides(*([Counting(rng.randrange(alphabet)) for _ in range(3000)] for _ in range(2)))
    common(sides, list(range(3000)), list(range(3000)), 6000, True)
    assert 3000 < next(calls) < 20 * 3000


def test_streams_stay_aligned_from_window_to_window(doc, monkeypatch):
    monkeypatch.setattr(streams, "WINDOW_RECORDS", 16)
    a = [doc.encode({"a": index, "long_text": f"record {index}"}) for index in range(1, 200)]
    for at in [0, 15, 16, 17, 100, 197]:
        b = [*a[:at], b"\x10\x01", a[at] + b"\x38\x01", *a[at + 1 : -1]]
        found = streams.diff_streams(doc.plan, a, b, DiffOptions())
        assert [f"{change.op} {change.path}" for change in found] == [
            f"add [{at}]",
            f"change [{at}].state",
            "remove [198]",
        ]
    assert len(streams.diff_streams(doc.plan, a[:3], a, DiffOptions())) == 196
    keyed = DiffOptions(keys={"[*]": "a"})
    keyed.bind(Root(doc.plan, stream=True))
    assert not streams.diff_streams(doc.plan, a, a[::-1], keyed)
