"""What a person wrote counts, and a well-known value is one value."""

import json
import os
import threading
from datetime import timedelta
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import compile_proto, named, summary

import descodec
import descodec.tf
from descodec.convert.compilation import COMPILED
from descodec.testing import assert_equal

GOT = {"name": "a", "is_admin": True, "mode": 3, "tags": ["x"], "labels": {"k": "v"}}


@pytest.mark.parametrize(
    "stated", [{"is_admin": False}, {"tags": []}, {"mode": 0}, {"name": ""}, {"labels": {}}]
)
def test_a_zero_in_an_expectation_is_a_statement(user, stated):
    for expected, got, fitting in [
        (stated, GOT, GOT | stated),
        ({"friends": [stated]}, {"friends": [GOT]}, {"friends": [GOT | stated]}),
    ]:
        with pytest.raises(AssertionError, match=next(iter(stated))):
            assert_equal(expected, user.build(**got), partial=True)
        assert_equal(expected, user.build(**fitting), partial=True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '{"isAdmin": false, "tags": []}'),
        ("a.yaml", "is_admin: false\ntags: []"),
        ("a.txtpb", "is_admin: false tags: []"),
    ],
)
@pytest.mark.parametrize("flags", ["", "--schema-b s.binpb", "--patch p.json"])
def test_a_zero_in_an_expected_file_is_a_statement(command, user, name, content, flags):
    Path(name).write_text(content)
    descodec.write("got.pb", user.build(**GOT))
    descodec.write("fitting.pb", user.build(name="a"))
    result = command(f"diff {name} got.pb --partial --json {flags}")
    assert [each["path"] for each in json.loads(result.stdout)["changes"]] == [
        "is_admin",
        "tags[0]",
    ]
    assert command(f"diff {name} fitting.pb --partial {flags}").exit_code == 0
    with pytest.raises(AssertionError, match="is_admin"):
        assert_equal(name, user.build(**GOT), partial=True)


@pytest.mark.parametrize("flags", ["", "--unordered [*]", "--key [*]=name"])
def test_a_zero_in_an_expected_stream_is_a_statement(command, flags):
    Path("a.jsonl").write_text('{"name":"a","mode":0}\n{"name":"b","mode":0}\n')
    Path("b.jsonl").write_text('{"name":"a","age":1}\n{"name":"b","mode":1}\n')
    Path("c.jsonl").write_text('{"name":"a","age":1}\n{"name":"b","age":1}\n')
    result = command(f"diff a.jsonl b.jsonl --partial {flags}")
    assert result.exit_code == 1
    assert "19999" not in result.stdout
    assert command(f"diff a.jsonl c.jsonl --partial {flags}").exit_code == 0


@pytest.mark.parametrize(
    ("field", "a", "b"),
    [
        ("ttl", "0.5s", "3600.5s"),
        ("born", "2020-01-01T00:00:00Z", "2020-01-01T00:00:00.5Z"),
        ("limit", 0.0, 5.0),
        ("mask", "", "a"),
    ],
)
def test_a_partial_diff_takes_a_well_known_value_whole(user, field, a, b):
    changes = user.diff(user.encode({field: a}), user.encode({field: b}), partial=True)
    assert summary(changes) == [("change", field)]


@pytest.mark.parametrize("zero", ["", 0, False, [], {}])
def test_null_in_a_struct_is_not_equivalent_to_a_zero(user, zero):
    a, b = (user.encode({"meta": {"k": each}}) for each in (None, zero))
    assert summary(user.diff(a, b, equivalent=True)) == [("change", 'meta["k"]')]


def test_structs_and_times_are_reported_as_people_write_them(user):
    a = user.encode({"meta": {"a": {"x": [0, 1]}}, "born": "2020-01-01T00:00:00Z"})
    b = user.encode({"meta": {"a": {"x": [0, 2]}}, "born": "2021-01-01T00:00:00Z"})
    changes = user.diff(a, b)
    assert changes.report().splitlines()[:2] == [
        '~ meta["a"]["x"][1]: 1.0 -> 2.0',
        '~ born: "2020-01-01T00:00:00Z" -> "2021-01-01T00:00:00Z"',
    ]
    assert user.patch(a, changes) == user.patch(a, changes.to_patch()) == user.decode(b)
    for path in ('meta["a"]["x"]', 'meta.fields["a"].struct_value.fields["x"].list_value'):
        assert not user.diff(a, b, ignore=[path, "born"])


def test_times_may_be_a_tolerance_apart(command, user):
    a = user.encode({"born": "2020-01-01T00:00:59.5Z", "ttl": "-0.5s"})
    b = user.encode({"born": "2020-01-01T00:01:00.5Z", "ttl": "0.500000001s"})
    assert summary(user.diff(a, b, time_tolerance=timedelta(seconds=1))) == [("change", "ttl")]
    Path("a.pb").write_bytes(a)
    Path("b.pb").write_bytes(b)
    assert command("diff a.pb b.pb --time-tolerance 1.5s").exit_code == 0
    assert command("diff a.pb b.pb --time-tolerance 0.5s").exit_code == 1


def test_only_refuses_a_key_that_neither_side_has(user):
    a, b = (user.encode({"labels": {"version": each}}) for each in "12")
    assert user.diff(a, b, only='labels["version"]')
    assert not user.diff(a, a, only='labels["version"]')
    with pytest.raises(descodec.UsageError, match="may be misspelt"):
        user.diff(a, b, only='labels["verison"]')
    with pytest.raises(descodec.UsageError, match="neither side has this"):
        user.diff(a, b, only="tags[0]")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize(("key", "status"), [("version", 0), ("verison", 2)])
def test_only_is_checked_in_two_pipes(command, key, status):
    for name in ("a.jsonl", "b.jsonl"):
        os.mkfifo(name)
        content = '{}\n{"labels":{"version":"1"}}\n'
        threading.Thread(target=Path(name).write_text, args=[content], daemon=True).start()
    assert command(f'diff a.jsonl b.jsonl --only [*].labels["{key}"]').exit_code == status


def test_ignoring_one_element_does_not_hide_the_one_whose_place_it_took(user):
    tea, gift = (user.encode({"friends": [{"name": name, "mode": 1}]}) for name in ("tea", "gift"))
    rule = 'friends[name="gift"]'
    assert summary(user.diff(tea, gift, ignore=rule)) == [("remove", "friends[0]")]
    assert summary(user.diff(gift, tea, ignore=rule)) == [("add", "friends[0]")]
    assert not user.diff(tea, gift, ignore="friends[-1]")


def test_an_empty_object_in_a_struct_is_a_statement(user):
    with pytest.raises(AssertionError, match="errors"):
        assert_equal({"meta": {"errors": {}}}, user.build(meta={"errors": {"x": 1}}), partial=True)


def test_only_refuses_a_name_that_is_another_types_inside_an_any(command):
    for name, who in [("a.json", "a"), ("b.json", "b")]:
        Path(name).write_text(json.dumps({"detail": {"@type": "/Created", "who": who}}))
    assert "may be misspelt" in command("diff a.json b.json --only detail.reason").stderr
    assert "no record has this" in command("convert a.json --select **.reason").stderr
    verdict = command("diff a.json b.json --only **.tags").stdout
    assert verdict == "No differences (neither side has anything at **.tags)\n"


@pytest.mark.parametrize("only", ["one", "many"])
def test_only_covers_the_values_that_a_closed_enum_lacks(only):
    source = """syntax = "proto2"; enum C { Z = 0; }
        message M { optional C one = 1; repeated C many = 2; }"""
    codec = descodec.load(compile_proto(source))["M"]
    tag, other = (b"\x08", b"\x10") if only == "one" else (b"\x10", b"\x08")
    assert codec.diff(tag + b"\x07", tag + b"\x08", only=only)
    assert not codec.diff(other + b"\x07", other + b"\x08", only=only)


@pytest.mark.parametrize(("type", "value"), [("StringValue", "a"), ("Duration", "5s")])
def test_where_matches_a_well_known_value_in_an_any(command, type, value):
    url, other = f"type.googleapis.com/google.protobuf.{type}", {"name": "other"}
    record = {"detail": {"@type": url, "value": value}}
    Path("a.jsonl").write_text(f"{json.dumps(record)}\n{json.dumps(other)}\n")
    condition = f"detail.(google.protobuf.{type})={value}"
    assert json.loads(command("convert a.jsonl --where", condition).stdout) == record
    assert json.loads(command("convert a.jsonl --where", f"!{condition}").stdout) == other


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("=0", [0]),
        ("<1", [0]),
        (">1", [700]),
        ("=5", []),
        ("=null", [None]),
        ("!=null", [0, 700, "900", "null", {"code": 5}, [], True]),
        ("!=0", [700, None, "900", "null", {"code": 5}, [], True]),
        ('>="900"', ["900", "null"]),
    ],
)
def test_values_of_two_kinds_in_a_struct_are_unequal(command, condition, kept):
    values = [0, 700, None, "900", "null", {"code": 5}, [], True]
    Path("a.jsonl").write_text("".join(json.dumps({"meta": {"r": v}}) + "\n" for v in values))
    lines = command("convert a.jsonl --where", f'meta["r"]{condition}').stdout.splitlines()
    assert [json.loads(line)["meta"]["r"] for line in lines] == kept


def test_an_empty_path_does_not_ignore_everything(user):
    with pytest.raises(descodec.UsageError, match="empty"):
        user.diff(user.build(mode=1), user.build(mode=2), ignore=[""])


@pytest.mark.parametrize(
    ("only", "a", "b", "differs"),
    [
        ('friends[name="all"]', "api all", "all api", True),
        ('friends[name="api"]', "api all", "all api", True),
        ('friends[name="all"]', "a b all", "b a c all", False),
        ("friends[-1]", "a b", "b a", True),
        ("friends[0]", "a b", "b a", True),
        ("friends[1].name", "a b c", "x a b c", True),
        ("friends[-1].name", "a b c", "x a b c", False),
        ("friends[1].name", "a b c", "c b a", False),
        ("friends[2]", "a b", "x a b", True),
        ("friends[2]", "x a b", "a b", True),
    ],
)
def test_only_sees_another_element_take_the_place_that_it_names(user, only, a, b, differs):
    assert bool(user.diff(named(user, a), named(user, b), only=only)) == differs


def test_a_condition_finds_a_zero_at_any_depth(command):
    Path("a.jsonl").write_text('{"mode": 1, "friends": [{"name": "a"}]}\n{"mode": 2}\n')
    lines = command("convert a.jsonl --where **.mode=0").stdout.splitlines()
    assert [json.loads(line)["mode"] for line in lines] == [1]


@pytest.mark.parametrize("index", [1, 4500])
def test_only_compares_the_records_at_an_index(command, index):
    lines = [json.dumps({"name": f"n{n}"}) + "\n" for n in range(5000)]
    Path("a.jsonl").write_text("".join(lines))
    Path("b.jsonl").write_text("".join(['{"name": "new"}\n', *lines]))
    printed = command(f"diff a.jsonl b.jsonl --only [{index}].name").stdout
    assert printed.splitlines()[:-1] == [f'~ [{index}].name: "n{index}" -> "n{index - 1}"']


def test_an_expectation_that_states_nothing_is_named_in_the_verdict(command):
    Path("a.txtpb").write_text("# To do.\n")
    Path("b.json").write_text(json.dumps(GOT))
    assert command("diff a.txtpb b.json --partial").stdout == "No differences (A states nothing)\n"


def test_a_reserved_field_that_was_skipped_is_named_in_the_verdict(tmp_path):
    codec = descodec.load(compile_proto('syntax = "proto3"; message M { reserved "old"; }'))["M"]
    (tmp_path / "a.txtpb").write_text("old: 1")
    (tmp_path / "b.txtpb").write_text("old: 2")
    diff = descodec.diff_files(tmp_path / "a.txtpb", tmp_path / "b.txtpb", type=codec)
    assert diff.caveats == ['not read: the reserved field "old" of M']


def test_a_value_that_a_closed_enum_lacks_is_not_passed_over():
    source = (
        'syntax = "proto2"; message M { enum K { A = 0; } repeated K ks = 1; optional K k = 2; }'
    )
    codec, data = descodec.load(compile_proto(source))["M"], b"\x08\x07"
    for expected, got in [({"ks": []}, data), ({"ks": ["A"]}, b"\x08\x00" + data)]:
        with pytest.raises(AssertionError):
            assert_equal(expected, codec.decode(got), partial=True)
    assert_equal({}, codec.decode(data), partial=True)
    with pytest.raises(descodec.UsageError, match="ks has a value"):
        codec.to_arrow([data], select="ks")
    assert codec.to_arrow([data], select="k").num_rows == 1


@pytest.mark.parametrize("names", [["a"], ["b"], ["a", "b"]])
def test_only_follows_a_key_and_not_the_element_that_had_it(user, names):
    a = user.build(friends=[{"name": "a", "mode": 1}, {"name": "b", "mode": 2}])
    b = user.build(friends=[{"name": "b", "mode": 1}, {"name": "a", "mode": 2}])
    renamed = user.build(friends=[{"name": "c", "mode": 1}, {"name": "d", "mode": 2}])
    only = [f'friends[name="{name}"].mode' for name in names]
    assert user.diff(a, b, only=only)
    assert user.diff(a, renamed, only=only)
    assert user.diff(renamed, a, only=only)
    b.CopyFrom(a)
    b.friends[0].age = b.friends[1].age = 5
    assert not user.diff(a, b, only=only)


def test_an_index_in_a_list_whose_order_is_free_is_explained(user):
    a, b = user.build(friends=[{"name": "a"}]), user.build(friends=[{"name": "a"}, {"name": "b"}])
    found = user.diff(a, b, only="friends[-1].name", keys={"friends": "name"})
    assert "an index names A's element" in str(found)


@pytest.mark.parametrize(
    ("new", "is_equal"),
    [
        (np.float32([[1, 2]]), True),
        (np.float32([[1, 3]]), False),
        (np.float32([1, 2, 3]), False),
        (np.array([b"1", b"2"], object), False),
    ],
)
def test_to_ignore_a_shape_or_a_dtype_hides_no_value(tmp_path, new, is_equal):
    tensors = descodec.tf.schema()["TensorProto"]
    protos, models = [], []
    for name, array in [("a", np.float32([1, 2])), ("b", new)]:
        is_text = array.dtype == object
        values = {"string_val" if is_text else "float_val": array.ravel().tolist()}
        shape = {"dim": [{"size": size} for size in array.shape]}
        protos.append(tensors.build(dtype=7 if is_text else 1, tensor_shape=shape, **values))
        graph = onnx.helper.make_graph([], "g", [], [], [onnx.numpy_helper.from_array(array, "w")])
        models.append(tmp_path / f"{name}.onnx")
        onnx.save(onnx.helper.make_model(graph), models[-1])
    assert (not descodec.tf.diff(*protos, ignore=["**.tensor_shape", "dtype"])) == is_equal
    ignored = ['tensors["w"].shape', 'tensors["w"].dtype']
    assert (not descodec.diff_files(*models, ignore=ignored)) == is_equal


def test_values_that_a_shape_has_no_room_for_count():
    tensors = descodec.tf.schema()["TensorProto"]
    a, b = (tensors.build(dtype=1, float_val=[0.5, last]) for last in (1, 2))
    assert descodec.tf.diff(a, b)


@pytest.mark.parametrize(
    ("old", "new", "is_equal"),
    [
        ({"value": 1}, {"value": 2}, True),
        ({"limit": 1}, {"limit": 2}, False),
        ({"meta": {"a": 1}}, {"meta": {"a": 2}}, False),
        ({"detail": {"@type": "/User"}}, {"detail": {"@type": "/User", "mode": 1}}, False),
        ({"detail": {"@type": "/User"}}, {"detail": {"@type": "/User", "value": 1}}, True),
    ],
)
def test_a_search_ignores_only_the_fields_that_people_see(user, old, new, is_equal):
    found = user.diff(user.from_dict(old), user.from_dict(new), ignore=["**.value", "**.fields"])
    assert (not found) == is_equal


def test_a_stated_member_of_a_oneof_is_not_met_by_another():
    source = 'syntax = "proto3"; message M { oneof o { M route = 1; int32 status = 2; } }'
    codec = descodec.load(compile_proto(source))["M"]
    assert_equal({"route": {}}, codec.build(), partial=True, equivalent=True)
    with pytest.raises(AssertionError):
        assert_equal({"route": {}}, codec.build(status=403), partial=True, equivalent=True)


def test_the_verdict_says_that_schema_ids_were_not_compared(command):
    Path("a.hex").write_text("000000002a000807")
    Path("b.hex").write_text("000000002b000807")
    assert "not compared: the schema ids" in command("diff a.hex b.hex", type="Created").stdout


@pytest.mark.parametrize(
    ("condition", "kept"), [("v!=err", [0, 2]), ("v!=500.5", [0, 1, 2]), ("v>400", [0])]
)
def test_values_of_two_kinds_in_a_oneof_are_unequal(tmp_path, condition, kept):
    source = """syntax = "proto3";
        message V { oneof kind { string text = 1; int64 whole = 2; } }
        message M { int32 id = 1; V v = 2; }"""
    codec = descodec.load(compile_proto(source))["M"]
    values = [{"whole": 500}, {"text": "err"}, {"text": "90"}]
    records = [codec.build(id=id, v=value) for id, value in enumerate(values)]
    descodec.write_records(tmp_path / "a.delimited", records)
    assert (
        descodec.read_table(tmp_path / "a.delimited", codec, "id", condition)[0].to_pylist() == kept
    )


def test_only_sees_two_elements_exchange_a_value(user):
    def friends(**modes):
        return user.build(friends=[{"name": name, "mode": mode} for name, mode in modes.items()])

    a = friends(tea=1, cup=2)
    changes = user.diff(a, friends(cup=1, tea=2), only="friends.mode")
    assert {each.name: each.mode for each in user.patch(a, changes).friends} == {"tea": 2, "cup": 1}
    assert not user.diff(a, friends(pot=1, jam=2), only="friends.mode")


def test_a_default_does_not_name_an_element_that_lacks_its_message(shared):
    folder = shared / "configs/caffe"
    codec = descodec.load(folder / "caffe.binpb")["NetParameter"]
    a = codec.from_text((folder / "train_val.prototxt").read_text())
    b = codec.from_text(codec.to_text(a).replace("num_output: 96", "num_output: 97"))
    pools = 'layer[pooling_param.pool="MAX"]'
    assert codec.select(a, f"{pools}.name") == ["pool1", "pool2", "pool5"]
    assert codec.diff(a, b, ignore=pools)
    assert not codec.diff(a, b, ignore="layer[convolution_param.group=1]")


def _friends(*rows):
    return [
        {"name": name, "tags": [tag], "age": age, "mode": mode} for name, tag, age, mode in rows
    ]


EXCHANGED = (
    _friends(("data", "train", 64, 1), ("data", "test", 100, 2)),
    _friends(("data", "train", 64, 2), ("data", "test", 100, 1)),
)


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("order", [{"keys": {"**.friends": "name"}}, {"unordered": "**"}])
def test_only_sees_an_exchange_where_order_is_free(user, partial, order):
    for nest in (lambda rows: rows, lambda rows: [{"friends": rows}, {"mode": 7}]):
        a, b = (user.build(friends=nest(rows)) for rows in EXCHANGED)
        assert len(user.diff(a, b, only="**.mode", partial=partial, **order)) == 2
        reordered = user.build(friends=nest(EXCHANGED[0][::-1]))
        assert not user.diff(a, reordered, only="**.mode", partial=partial, **order)


@pytest.mark.parametrize("order", ["--key [*]=name", "--unordered [*]"])
def test_only_sees_two_records_exchange_a_value(command, order):
    for name, rows in zip("abc", [*EXCHANGED, EXCHANGED[0][::-1]], strict=True):
        Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert command(f"diff a.jsonl b.jsonl --only mode {order}").exit_code == 1
    assert command(f"diff a.jsonl c.jsonl --only mode {order}").exit_code == 0


def test_a_key_that_no_record_has_is_an_error(command):
    Path("a.jsonl").write_text('{"labels": {"id": "1"}}\n{"labels": {"id": "2"}}\n')
    assert command('diff a.jsonl a.jsonl --key [*]=labels["id"]').exit_code == 0
    result = command('diff a.jsonl a.jsonl --key [*]=labels["di"]')
    assert result.exit_code == 2
    assert "no record has this" in result.stderr


OPAQUE = {"@type": "type.googleapis.com/other.Thing", "@value": "CAE="}


@pytest.mark.parametrize("line", ["convert a.json --select **.mode", "show a.json **.mode"])
def test_a_search_names_an_any_that_it_could_not_open(command, line):
    Path("a.json").write_text(json.dumps({"mode": 1, "friends": [{"detail": OPAQUE}]}))
    assert command(line).stderr.count("could not look inside an Any of") == 1


def test_select_logs_an_any_that_it_could_not_open(user, caplog):
    assert user.select(user.from_json(json.dumps({"mode": 1, "detail": OPAQUE})), "**.mode") == [1]
    assert "other.Thing" in caplog.text


def test_an_element_that_may_hide_what_only_seeks_counts(user):
    a = user.from_json(json.dumps({"mode": 1}))
    assert user.diff(
        a, user.from_json(json.dumps({"mode": 1, "friends": [{"detail": OPAQUE}]})), only="**.mode"
    )
    assert not user.diff(
        a, user.from_json(json.dumps({"mode": 1, "friends": [{"name": "x"}]})), only="**.mode"
    )


def test_bytes_are_not_ordered_against_a_number(tmp_path):
    codec = descodec.load(compile_proto('syntax = "proto3"; message M { bytes s = 1; }'))["M"]
    descodec.write_records(tmp_path / "a.delimited", [codec.build(s=b"10"), codec.build(s=b"9")])
    with pytest.raises(descodec.UsageError, match="is bytes"):
        descodec.read_table(tmp_path / "a.delimited", codec, where="s>5")
    assert descodec.read_table(tmp_path / "a.delimited", codec, where='s>"5"').num_rows == 1


def test_a_selected_field_of_another_wire_type_is_kept(command):
    Path("a.pb").write_bytes(b"\x08\x05\x18\x01")  # The name is a number.
    assert json.loads(command("convert a.pb --select name").stdout) == {"@unknown": "CAU="}


def test_a_search_to_ignore_does_not_reach_into_a_time(user):
    a, b = (user.from_json(json.dumps({"ttl": ttl})) for ttl in ("1s", "2s"))
    assert user.diff(a, b, ignore="**.seconds")
    assert not user.diff(a, b, ignore="ttl.seconds")


def test_conditions_on_zeros_and_truths(command):
    Path("a.jsonl").write_text('{"meta":{"b":true},"mask":"aB,c"}\n{"meta":{"b":false}}\n')
    assert command("convert a.jsonl --where **.kind=NONE").exit_code == 0
    assert "true" not in command('convert a.jsonl --where meta["b"]!=True').stdout
    assert "one path at a time" in command('convert a.jsonl --where mask="aB,c"').stderr


def test_a_number_that_is_too_wide_is_not_cut_in_silence(command, user):
    wide = b"\x0a\x01a\x18\x85\x80\x80\x80\x10"  # The mode is 2**32 + 5.
    Path("a.pb").write_bytes(wide)
    descodec.write("b.pb", user.build(name="a", mode=5))
    for line in ("convert a.pb", "convert a.pb a.txtpb", "convert a.pb a.parquet"):
        assert "the high bits of User.mode" in command(line).stderr
    if COMPILED:  # Interpreted, a diff takes what protobuf's parser gives.
        assert "the high bits of User.mode" in command("diff a.pb b.pb").stdout
    Path("p.json").write_text(user.diff(user.build(name="a"), user.build(name="b")).to_patch())
    assert "would lose the high bits" in command("patch a.pb p.json -o a.pb").stderr
    assert Path("a.pb").read_bytes() == wide


def test_a_cut_that_nobody_watches_is_logged(caplog):
    codec = descodec.load(compile_proto('syntax = "proto3"; message Cut { int32 n = 1; }'))["Cut"]
    assert codec.to_dict(b"\x08\x85\x80\x80\x80\x10") == {"n": 5}
    assert "the high bits of Cut.n" in caplog.text


def test_a_condition_names_a_value_of_another_wire_type(command):
    descodec.write_records("a.delimited", [b"\x0a\x01a\x18\x01", b"\x0a\x01b\x1d\0\0\0\1"])
    assert "a value of mode whose wire type" in command("convert a.delimited --where mode>0").stderr


@pytest.mark.parametrize("user_is", [None, 7, "a", [1]])
def test_a_selection_through_a_value_that_has_no_members_leaves_it_out(command, user_is):
    first, second = {"meta": {"user": {"id": 7}}}, {"meta": {"user": user_is, "k": "b"}}
    Path("a.jsonl").write_text(f"{json.dumps(first)}\n{json.dumps(second)}\n")
    result = command('convert a.jsonl --select meta["user"]["id"],meta["k"]')
    assert list(map(json.loads, result.stdout.splitlines())) == [first, {"meta": {"k": "b"}}]
