"""A patch changes what it was made to change, or it is refused."""

import json

import pytest
from support import compile_proto, named

import descodec
import descodec.tf


@pytest.mark.parametrize(
    ("field", "old", "new", "other"),
    [
        ("ttl", "1s", "1.5s", "60s"),
        ("ttl", "1s", "1.5s", "-3s"),
        ("born", "2020-01-01T00:00:00Z", "2020-01-01T00:00:00.5Z", "2024-06-01T00:00:00Z"),
    ],
)
def test_a_patch_of_a_time_fits_only_that_time(user, field, old, new, other):
    a, b, c = (user.encode({field: each}) for each in (old, new, other))
    patch = user.diff(a, b).to_patch()
    assert user.encode(user.patch(a, patch)) == b
    with pytest.raises(descodec.ConflictError, match=field):
        user.patch(c, patch)


def test_a_patch_from_an_older_schema_does_not_replace_a_field_that_it_did_not_know(user):
    older = descodec.load(compile_proto('syntax = "proto3"; message User { string name = 1; }'))
    patch = older["User"].diff(b"", user.encode({"mode": 5})).to_patch()
    assert user.patch(b"", patch).mode == 5
    with pytest.raises(descodec.ConflictError, match="would replace mode"):
        user.patch(user.encode({"mode": 99}), patch)


def test_a_patch_does_not_take_a_stranger_for_an_element_that_a_list_identifies(user):
    def config(host, *filters):
        chain = {"tags": [host], "friends": [{"name": each} for each in filters]}
        return user.build(friends=[chain])

    diff = user.diff(config("staging", "rbac", "proxy"), config("staging", "proxy"))
    assert user.patch(config("staging", "rbac", "proxy"), diff)
    with pytest.raises(descodec.ConflictError):
        user.patch(config("www", "rbac", "proxy"), diff)


def test_a_patch_does_not_follow_a_string_to_another_argument(user):
    def arguments(line):
        return user.build(tags=line.split())

    diff = user.diff(arguments("--min 1 --max 10"), arguments("--min 2 --max 10"))
    assert user.patch(arguments("-v --min 1"), diff) == arguments("-v --min 2")
    for drifted in ("--min 0 --max 1", "--max 1 --min 0", "--min 0 --step 1 --max 10"):
        with pytest.raises(descodec.ConflictError):
            user.patch(arguments(drifted), diff)


def test_a_patch_does_not_follow_a_nameless_message_to_another_place(user):
    def rates(*modes):
        return user.build(friends=[{"mode": mode} for mode in modes])

    diff = user.diff(rates(1, 2), rates(1, 20))
    assert user.patch(rates(7, 1, 2), diff) == rates(7, 1, 20)
    with pytest.raises(descodec.ConflictError):
        user.patch(rates(2, 4), diff)


@pytest.mark.parametrize(
    ("drifted", "patched"),
    [
        ("cors jwt router", "cors jwt rbac router"),
        ("jwt router", "jwt rbac router"),
        ("router", "rbac router"),
        ("a b cors jwt router", "a b cors jwt rbac router"),
        ("a b cors router", "a b cors rbac router"),
        ("jwt a b", "jwt rbac a b"),
        ("router jwt cors", "router jwt rbac cors"),
        ("", "rbac"),
    ],
)
def test_an_element_that_is_added_by_key_goes_between_its_neighbours(user, drifted, patched):
    a, b = named(user, "cors jwt router"), named(user, "cors jwt rbac router")
    diff = user.diff(a, b, keys={"friends": "name"})
    for patch in (diff, diff.to_patch(), list(diff)):
        assert user.patch(named(user, drifted), patch) == named(user, patched)


def test_an_element_whose_neighbours_are_both_gone_has_no_place(user):
    diff = user.diff(named(user, "a b last"), named(user, "a x b last"), keys={"friends": "name"})
    with pytest.raises(descodec.ConflictError, match="either side"):
        user.patch(named(user, "last"), diff.to_patch())


def test_an_element_that_is_moved_by_key_goes_between_its_neighbours(user):
    diff = user.diff(named(user, "x a b c"), named(user, "a b x c"), keys={"friends": "name"})
    assert user.patch(named(user, "x b c"), diff.to_patch()) == named(user, "b x c")


@pytest.mark.parametrize("names", ["b", "a", "cab", "acb"])
@pytest.mark.parametrize(
    "options",
    [
        {"only": "friends.mode"},
        {"ignore": "friends.name"},
        {"only": "**.mode", "unordered": "friends"},
    ],
)
def test_a_narrow_patch_adds_and_removes_the_right_element(user, names, options):
    a, b = (user.build(friends=[{"name": n, "mode": 1} for n in each]) for each in ("ab", names))
    patched = user.patch(a, user.diff(a, b, **options))
    assert sorted(each.name for each in patched.friends) == sorted(names)


def test_a_patch_does_not_take_a_stranger_for_an_element_with_no_name_of_its_own():
    source = """syntax = "proto3";
        message Socket { string name = 1; }
        message Chain { repeated string hosts = 1; Socket socket = 2; repeated Socket filters = 3; }
        message Listener { repeated Chain chains = 1; }"""
    codec = descodec.load(compile_proto(source))["Listener"]

    def listener(host, *filters):
        chain = {"hosts": [host], "socket": {"name": "tls"}}
        return codec.build(chains=[chain | {"filters": [{"name": each} for each in filters]}])

    changes = codec.diff(listener("a", "rbac", "tcp"), listener("a", "tcp"))
    with pytest.raises(descodec.ConflictError):
        codec.patch(listener("admin", "rbac", "tcp"), changes)


def test_a_patch_does_not_change_the_value_of_another_flag(user):
    changes = user.diff(user.build(tags=["--port", "80"]), user.build(tags=["--port", "81"]))
    with pytest.raises(descodec.ConflictError):
        user.patch(user.build(tags=["--timeout", "80"]), changes)


def test_a_patch_with_unknown_fields_fits_its_own_message(user):
    b = user.encode({"labels": dict.fromkeys("zyxw", "v")}) + b"\xf8\x06\x01"
    assert user.patch(b"", user.diff(b"", b).to_patch()) == user.decode(b)


@pytest.mark.parametrize(
    ("a", "b", "patched"),
    [("r", "xjr", "jr"), ("xab", "acb", "xacb"), ("abc", "xcab", "cab"), ("axb", "abc", "axbc")],
)
def test_an_ignored_element_does_not_shift_the_others_in_a_patch(user, a, b, patched):
    def message(names):
        return user.build(friends=[{"name": name, "tags": [name] * 3} for name in names])

    diff = user.diff(message(a), message(b), ignore='friends[name="x"]')
    for changes in (diff.to_patch(), list(diff)):
        assert user.patch(message(a), changes) == message(patched)


def test_some_of_the_additions_to_a_list_keep_their_neighbours(user):
    a = user.build(tags=["a", "b"])
    changes = list(user.diff(a, user.build(tags=["x", "a", "y", "b"])))
    assert user.patch(a, changes[1:]).tags == ["a", "y", "b"]


def test_a_patch_of_an_anys_bytes_takes_the_same_message_in_another_order(user):
    def holding(data):
        message = user.build()
        message.detail.type_url, message.detail.value = "type.googleapis.com/Created", data
        return message

    b = holding(b"\x12\x01b\x08\x01")
    patch = user.diff(holding(b"\x12\x01a\x08\x01"), b).to_patch()
    assert '"detail.value"' in patch
    assert user.patch(holding(b"\x08\x01\x12\x01a"), patch) == b
    with pytest.raises(descodec.ConflictError):
        user.patch(holding(b"\x08\x02\x12\x01a"), patch)


@pytest.mark.parametrize("options", [{}, {"keys": {"**.friends": "name"}}])
def test_a_patch_of_an_anys_type_does_not_retype_other_bytes(user, options):
    def holding(name, **fields):
        detail = {"@type": f"type.googleapis.com/{name}", **fields}
        return user.from_json(json.dumps({"detail": detail}))

    patch = user.diff(holding("Created"), holding("Refunded"), **options).to_patch()
    assert user.patch(holding("Created"), patch) == holding("Refunded")
    with pytest.raises(descodec.ConflictError):
        user.patch(holding("Created", who="a"), patch)


def test_a_patch_that_fills_an_any_expects_its_type(user):
    def holding(name, data=b""):
        message = user.build()
        message.detail.type_url, message.detail.value = f"type.googleapis.com/{name}", data
        return message

    b = holding("Created", b"\x12\x01b\x08\x01")  # Its fields are out of order.
    patch = user.diff(holding("Created"), b).to_patch()
    assert user.patch(holding("Created"), patch) == b
    with pytest.raises(descodec.ConflictError):
        user.patch(holding("Refunded"), patch)
