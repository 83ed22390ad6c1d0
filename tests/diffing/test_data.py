"""Changes, diffs and rules as values."""

import math
import pickle

import numpy as np
import pytest

import descodec
import descodec.tf
from descodec import Change, Rules, UsageError
from descodec.diffing.rules import DiffOptions

A = {"a": 1, "items": [{"name": "p"}, {"name": "q"}]}
B = {"a": 2, "items": [{"name": "q"}, {"name": "p", "count": 1}]}


def test_a_change_is_copied_with_other_attributes():
    change = Change("change", "a", 1, 2, details={"key": "k"})
    copy = change.replace(path="b", derived=True)
    assert change.to_dict() == {"op": "change", "path": "a", "old": 1, "new": 2, "key": "k"}
    assert copy.to_dict() == change.to_dict() | {"path": "b", "derived": True}
    assert pickle.loads(pickle.dumps(copy)) == copy != copy.replace(derived=False)


def test_equal_diffs_patch_alike(diff):
    keyed = {"keys": {"items": "name"}}
    reordered = diff(A, A | {"items": A["items"][::-1]}, **keyed)
    assert reordered == [] == diff(A, A, **keyed)
    assert reordered != diff(A, A, **keyed)
    assert diff(A, B, **keyed) == pickle.loads(pickle.dumps(diff(A, B, **keyed)))


def test_a_slice_of_a_reordered_diff_gives_b_or_is_refused(doc, diff):
    changes = diff(A, B, keys={"items": "name"})
    assert doc.patch(doc.encode(A), changes[:]) == doc.build(**B)
    with pytest.raises(UsageError, match=r"list\(diff\)"):
        doc.patch(doc.encode(A), changes[:1])
    assert doc.patch(doc.encode(A), list(changes[:1])) == doc.build(**A | {"a": 2})


def test_a_diff_of_models_is_no_patch():
    graph = descodec.load("tensorflow")["GraphDef"]
    a, b = (graph.build(node=[{"name": name} for name in names]) for names in ("pq", "qp"))
    with pytest.raises(UsageError, match="can be a patch"):
        graph.patch(a, descodec.tf.diff(a, b))


def test_wide_elements_of_a_tensor_are_strings_in_all_json():
    tensor = descodec.load("tensorflow")["TensorProto"]
    changes = descodec.tf.diff(*(tensor.build(dtype="DT_INT64", int64_val=[n]) for n in (1, 2)))
    assert changes.to_dict()["changes"] == [changes[0].to_dict()]
    assert changes[0].to_dict()["tensor"]["first"] == [{"index": [], "old": "1", "new": "2"}]


def test_rules_are_values():
    keyed, other = Rules(keys={"t.Doc.items": "name"}), Rules(embedded={"t.Doc.blob": "t.Id"})
    assert len({keyed, Rules(keys={"t.Doc.items": ["name"]}), other}) == 2
    assert keyed | other == Rules(keys={"t.Doc.items": "name"}, embedded={"t.Doc.blob": "t.Id"})
    assert keyed | Rules(keys={"t.Doc.items": "count"}) == Rules(keys={"t.Doc.items": "count"})


def test_a_misspelt_key_in_rules_is_an_error(doc):
    with pytest.raises(UsageError, match=r"key for t\.Doc\.items: .*did you mean name"):
        doc.diff(b"", b"", rules=Rules(keys={"t.Doc.items": "nane"}))
    assert not doc.diff(b"", b"", rules=Rules(keys={"t.Doc.gone": "nane"}))


def test_one_tolerance_serves_floats_and_arrays():
    a, b = [100.0, 90.5, 100.0, math.inf, math.nan], [90.5, 100.0, 89.0, 1.0, 1.0]
    close, wanted = DiffOptions(rtol=0.1).close, [True, True, False, False, False]
    assert list(map(close, a, b)) == close(np.array(a), np.array(b)).tolist() == wanted
