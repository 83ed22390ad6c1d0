import pytest
from support import run

import descodec
from descodec.tensors.compatibility import breaking_changes
from descodec.tensors.tensor import Port, Signature


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("ok_output_added", "Nothing in them would break"),
        ("ok_retrained", "Nothing in them would break"),
        ("breaks_batch_fixed", "no longer takes all that it did"),
        ("breaks_dtype", "the dtype has changed"),
        ("breaks_input_added", "a new input is required"),
        ("breaks_output_removed", "the output is gone"),
    ],
)
def test_the_gate_says_what_breaks(shared, name, said):
    models = shared / "cases/signatures/base", shared / "cases/signatures" / name
    result = run("diff", "--signatures", *models)
    assert result.exit_code == (1 if name.startswith("breaks") else 0)
    assert said in result.stdout
    assert bool(descodec.diff_files(*models, signatures=True)) == bool(result.exit_code)


@pytest.mark.parametrize(
    ("old", "new", "as_input", "as_output"),
    [
        ((-1, 4), ("batch", 4), False, False),
        ((1, 4), (-1, 4), False, True),
        ((-1, 4), (1, 4), True, True),
        ((-1, 4), (-1, 4, 1), True, True),
        ((-1, 4), None, False, True),
        (None, (-1,), True, True),
    ],
)
def test_an_input_may_widen_but_an_output_may_not_change(old, new, as_input, as_output):
    a, b = ({"x": Port("float32", shape)} for shape in (old, new))
    assert any(breaking_changes([Signature("s", a, {})], [Signature("s", b, {})])) == as_input
    assert any(breaking_changes([Signature("s", {}, a)], [Signature("s", {}, b)])) == as_output


def test_inputs_that_come_and_go():
    none, optional, required = (
        [Signature("s", inputs, {})]
        for inputs in ({}, {"x": Port("bool", (), optional=True)}, {"x": Port("bool", ())})
    )
    assert not any(breaking_changes(none, optional))
    assert not any(breaking_changes(required, optional))
    for a, b in [(none, required), (optional, required), (required, none), (none, [])]:
        assert any(breaking_changes(a, b))


def test_what_has_no_signatures_is_not_passed(data):
    result = run("diff", "--signatures", "graph.pb", "graph.pbtxt")
    assert result.exit_code == 2
    assert "no signatures" in result.stderr
