"""A file is read as what it is, all of it, or is refused."""

import base64
import gzip
import json
import struct
from pathlib import Path

import cramjam
import pytest
from support import compile_proto, refused, run

import descodec
import descodec.tf


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txtpb", "name: foo\nmode: 0644\n", "line 1, column 7"),
        ("a.pbtxt", '{"name": "foo"}', "line 1, column 1"),
        ("a.yaml", "tags: 'C:\\new'\n", "tags: expected a list"),
        ("a.yaml", "labels: {version: 1.10}\n", 'labels["version"]: expected a string'),
        ("a.yaml", 'labels:\n\tversion: "1"\n', "a tab cannot indent"),
        ("a.yaml", 'friends { name: "a" }\n', "not valid YAML"),
        ("a.json", "mode: 5\n", "not valid JSON"),
        ("a.json", "CgFh\n", "not valid JSON"),
    ],
)
def test_a_name_binds_the_syntax(command, name, content, cause):
    Path(name).write_text(content)
    result = command(f"validate {name}")
    assert result.exit_code == 1
    assert cause in result.stdout
    assert command(f"convert {name}").exit_code == 2


def test_a_name_that_says_little_is_still_detected(command):
    for name in ("a.txt", "a.pb", "a.bin"):
        Path(name).write_text("name: foo\nmode: 644\n")
        assert command(f"convert {name}").stdout == '{"name":"foo","mode":644}\n'


def test_validate_says_when_there_were_no_records(command):
    Path("a.json").write_text("[]")
    assert command("validate a.json").stdout == "a.json: ok (User; 0 records)\n"
    assert json.loads(command("validate a.json --json").stdout)["files"][0]["caveats"] == [
        "0 records"
    ]


def test_messages_end_to_end_are_not_taken_for_the_last(command, schema):
    created = schema["Created"]
    Path("dump.bin").write_bytes(b"".join(created.encode({"id": n, "who": "a"}) for n in (1, 2, 3)))
    for line in ("convert dump.bin", "show dump.bin", "diff dump.bin dump.bin"):
        assert refused(command(line, type="Created"), "id is set again")
    with pytest.raises(descodec.UsageError, match="id is set again"):
        descodec.read("dump.bin", created)
    merged = command("convert dump.bin --from binary", type="Created")
    assert merged.stdout == '{"id":"3","who":"a"}\n'
    for flags in ("", "--from binary"):
        result = command(f"validate dump.bin {flags}", type="Created")
        assert result.exit_code == 1
        assert "id: this field is set again, so only its last value counts" in result.stdout


def test_a_number_too_wide_for_its_field_is_a_problem(user):
    data = b"\x18\x80\xe4\x97\xd0\x12"
    assert [each.message for each in user.validate(data)] == [
        "5000000000 is out of range for int32"
    ]
    assert user.to_dict(data) == {"mode": user.message_class.FromString(data).mode}


@pytest.mark.parametrize("digits", ["1234567890123456789", "1234567890123456790", "1" * 30])
def test_an_integer_that_no_double_holds_must_be_quoted_in_a_struct(command, user, digits):
    with pytest.raises(descodec.ValidationError, match=r'meta\["id"\]: .*put it in quotes'):
        user.from_json(f'{{"meta": {{"id": {digits}}}}}')
    with pytest.raises(descodec.ValidationError, match="put it in quotes"):
        user.build(meta={"id": int(digits)})
    Path("a.yaml").write_text(f"meta: {{id: {digits}}}")
    assert refused(command("convert a.yaml"), "put it in quotes")


@pytest.mark.parametrize("digits", ["1234567890123456768", "1234567890123456800", "1.5e300"])
def test_a_double_is_read_by_its_exact_value_or_its_shortest_digits(user, digits):
    assert user.from_json(f'{{"meta": {{"id": {digits}}}}}').meta["id"] == float(digits)


@pytest.mark.parametrize(
    "content",
    [
        "name: .inf",
        "meta: {a: [.nan]}",
        "value: -.inf",
        "friends: [{labels: {a: .NaN}}]",
        "detail: {'@type': /Created, who: .inf}",
    ],
)
@pytest.mark.parametrize("more", ["", "\n---\nname: b"])
def test_infinity_in_yaml_is_no_text(command, content, more):
    Path("a.yaml").write_text(content + more)
    assert refused(command("convert a.yaml"), "is only for a float or a double")


def test_the_words_of_yaml_go_by_their_field(command):
    content = "kind: NULL\nage: .inf\nlimit: .nan\nname: NULL\nisAdmin: TRUE\nfriends: [kind: TRUE]"
    Path("a.yaml").write_text(content)
    assert json.loads(command("convert a.yaml").stdout) == {
        "isAdmin": True,
        "kind": "NULL",
        "age": "Infinity",
        "friends": [{"kind": "TRUE"}],
        "limit": "NaN",
    }


@pytest.mark.parametrize(
    "smuggled",
    [
        {"name": "eve", "@unknown": "EAE="},
        {"friends": [{"@unknown": "EAE="}]},
        {"detail": {"@type": "/User", "@value": "EAE="}},
        {"detail": {"@type": "/User", "@unknown": "EAE="}},
        {"ttl": {"@value": "CAE="}},
    ],
)
def test_kept_bytes_cannot_set_what_json_could_spell(user, smuggled):
    text = json.dumps(smuggled)
    with pytest.raises(descodec.ValidationError, match="kept bytes"):
        user.from_json(text)
    assert user.validate(text)
    assert user.validate(smuggled, "json")
    assert user.from_json(text, unknown="adopt").ByteSize()


def test_numbered_text_cannot_set_a_known_field(user):
    with pytest.raises(descodec.ValidationError, match="kept bytes set is_admin"):
        user.from_text("2: 1")


def test_json_that_was_kept_under_an_older_schema_is_adopted_on_request(command):
    Path("old.json").write_text('{"name": "eve", "@unknown": "EAE="}')
    assert refused(command("convert old.json"), '"adopt"')
    assert command("convert old.json --unknown adopt").stdout == '{"name":"eve","isAdmin":true}\n'


def test_validate_can_refuse_unknown_fields(user):
    data = b"\xf8\x07\x01"
    for value in (data, user.decode(data), user.to_json(data), user.to_dict(data)):
        assert user.validate(value) == []
        assert len(user.validate(value, unknown="error")) == 1
    assert user.validate('{"nmae": 1}', unknown="drop") == []


def test_the_ids_of_otlp_are_read_in_hex_and_in_base64(shared):
    (descriptors,) = (shared / "services").glob("ot*.binpb")
    span = descodec.load(descriptors)["opentelemetry.proto.trace.v1.Span"]
    trace, parent = bytes(range(16)), bytes(range(8))
    expected = span.build(trace_id=trace, span_id=parent)
    ids = {"traceId": trace.hex(), "spanId": parent.hex().upper()}
    assert span.from_json(json.dumps(ids)) == span.from_dict(ids, "json") == expected
    assert json.loads(span.to_json(expected))["traceId"] == base64.b64encode(trace).decode()
    assert span.from_json(span.to_json(expected)) == expected
    for text in (f"0x{trace.hex()}", trace.hex()[1:], "00010203-0405-0607-0809-0a0b0c0d0e0f"):
        with pytest.raises(descodec.ValidationError, match="must be just 32 digits"):
            span.from_json(json.dumps({"traceId": text}))


def after_lengths(*records):
    """As kcat's `%R%s` writes them. None is a tombstone."""
    return b"".join(
        struct.pack(">i", -1) if each is None else struct.pack(">i", len(each)) + each
        for each in records
    )


CREATED, REFUNDED = b"\0\0\0\0\7\0\x08\x01\x12\x01a", b"\0\0\0\0\7\2\2\x08\x02\x12\x01b"


def test_a_kafka_record_of_another_type_is_refused(command):
    Path("topic").write_bytes(after_lengths(CREATED, REFUNDED, CREATED))
    result = command("convert topic", type="Created")
    assert refused(result, "record 1")
    assert "it is a Refunded, not a Created" in result.stderr
    result = command("convert topic --skip-damaged", type="Refunded")
    assert (result.exit_code, result.stdout) == (1, '{"id":"2","reason":"b"}\n')
    Path("one").write_bytes(REFUNDED)
    assert refused(command("convert one", type="Created"), "it is a Refunded")
    assert refused(command("show one", type="Created"), "it is a Refunded")


@pytest.mark.parametrize("indexes", [b"\4\2\0", b"\4\2\2"])
def test_a_nested_type_is_found_whether_or_not_map_entries_are_counted(command, indexes):
    Path("one").write_bytes(b"\0\0\0\0\7" + indexes + b"\x08\x05")
    assert command("convert one --from confluent", type="Line").stdout == '{"cents":"5"}\n'


def test_a_kafka_record_of_a_type_that_the_schema_lacks_is_refused(command):
    Path("one").write_bytes(b"\0\0\0\0\7\2\x12\x08\x05")
    assert refused(command("convert one --from confluent", type="Created"), "the type at [9]")


@pytest.mark.parametrize("flags", ["", "--from length32"])
def test_tombstones_are_passed_over_and_counted(command, flags):
    topic = after_lengths(None, CREATED, None, CREATED)
    result = command(f"convert - {flags}", type="Created", input=topic)
    assert (result.exit_code, result.stdout) == (0, '{"id":"1","who":"a"}\n' * 2)
    assert "passed over 2 tombstones" in result.stderr


def test_skipping_says_when_the_rest_was_not_read(command):
    topic = after_lengths(*[CREATED] * 3) + b"\xff\xff\xff\xfe" + after_lengths(CREATED)
    result = command("convert - --from length32 --skip-damaged", type="Created", input=topic)
    assert result.exit_code == 1
    assert "skipped 1 damaged record, and could read no further" in result.stderr


PAYLOAD = b"\x0a\x20" + b"a" * 32
RAW_SNAPPY, ZSTD = (
    bytes(cramjam.snappy.compress_raw(PAYLOAD)),
    bytes(cramjam.zstd.compress(PAYLOAD)),
)
FOREIGN = {
    "LZ4": bytes(cramjam.lz4.compress(PAYLOAD)),
    "framed Snappy": bytes(cramjam.snappy.compress(PAYLOAD)),
    "Hadoop's framing of Snappy": struct.pack(">II", len(PAYLOAD), len(RAW_SNAPPY)) + RAW_SNAPPY,
    "Java's framing of Snappy": b"\x82SNAPPY\0" + struct.pack(">III", 1, 1, 7) + RAW_SNAPPY,
    "Zstandard": struct.pack(">BI", 1, len(ZSTD)) + ZSTD,
    "ArrayRecord": bytes.fromhex("83af70d10d884a3f") + bytes(8) + b"\x40" + bytes(47),
}


@pytest.mark.parametrize("kind", FOREIGN)
@pytest.mark.parametrize("spell", [bytes, base64.b64encode])
def test_what_is_not_read_is_refused_by_name(command, kind, spell):
    assert refused(command("convert -", input=spell(FOREIGN[kind])), kind)


def test_a_field_of_gigabytes_is_refused_before_it_is_read(tmp_path):
    zeros = gzip.compress(bytes(1 << 24))
    start = gzip.compress(b"\x0a\x80\x80\x80\x80\x0c")
    (tmp_path / "a.gz").write_bytes(start + zeros + b"damage that is never reached")
    result = run("convert", tmp_path / "a.gz", "-t", "GraphDef")
    assert refused(result, "a length of 3,221,225,472 bytes is over protobuf's limit")


@pytest.mark.parametrize("word", ["nan", "NaN", "NAN"])
def test_a_condition_finds_nan_however_it_is_spelled(data, word):
    example = descodec.tf.schema()["Example"]
    ages = [{"feature": {"age": {"float_list": {"value": [age]}}}} for age in (1, float("nan"), 2)]
    descodec.write_records("a.tfrecord", [example.build(features=each) for each in ages])
    assert len(run("convert", "a.tfrecord", f"--where=age={word}").stdout.splitlines()) == 1


@pytest.mark.parametrize("condition", ["mode=nan", "mode=1.5", "mode=5000000000", "age=old"])
def test_a_value_that_a_field_cannot_hold_is_an_error(command, condition):
    assert refused(command("convert - --where", condition, input='{"mode":1}'), condition)


def test_a_condition_takes_bytes_as_they_are_printed(shared):
    services = shared / "services"
    span = descodec.load(services / "otel.binpb")["Span"]
    id = descodec.read(services / "span.pb", span).trace_id
    arguments = [services / "span.pb", "-s", services / "otel.binpb", "-t", "Span", "--to=jsonl"]
    for spelled in (id.hex(), f'"{base64.b64encode(id).decode()}"'):
        assert run("convert", *arguments, f"--where=trace_id={spelled}").stdout
        assert not run("convert", *arguments, f"--where=trace_id!={spelled}").stdout
    assert not run("convert", *arguments, f"--where=trace_id={id[::-1].hex()}").stdout
    spans = descodec.load(services / "otel.binpb")["ScopeSpans"]
    held = spans.build(spans=[{"trace_id": id, "name": "a"}])
    assert spans.select(held, f'spans[trace_id="{id.hex()}"].name')


@pytest.mark.parametrize("path", ["tags[1]", "#77", "detail.(Refunded)"])
def test_a_selection_that_would_keep_nothing_is_refused(command, path):
    record = '{"tags": ["a"], "detail": {"@type": "/Created"}}'
    assert refused(command("convert - --select", path, input=record), "no record has this")


def test_a_call_that_failed_is_named_in_the_verdict(command):
    result = command("validate -", input=b"\0\0\0\0\2\x18\1\x80\0\0\0\x0egrpc-status:13")
    assert result.stdout.endswith("ok (User; the call failed, with grpc-status 13)\n")


@pytest.mark.parametrize("condition", ["mask=a.bC", "mask=a.b_c", 'meta["n"]=null'])
def test_a_condition_takes_a_well_known_value_as_it_is_printed(command, condition):
    records = '{"meta":{"n":null},"mask":"a.bC"}\n{"meta":{"n":1},"mask":"a"}\n'
    assert (
        command("convert - --where", condition, input=records).stdout == records.split()[0] + "\n"
    )


def test_payloads_that_were_each_wrapped_are_not_merged(command, user):
    long, short = user.encode({"name": "x" * 60}).hex(), user.encode({"mode": 2}).hex()
    Path("a.hex").write_text(f"{long[:60]}\n{long[60:120]}\n{long[120:]}\n{short}\n")
    assert command("convert a.hex").exit_code == 2


def test_wrapped_payloads_that_break_between_fields_are_not_split(command, user):
    payloads = [user.encode({"name": "n" * 55, "mode": 3}), user.encode({"name": "b"})]
    Path("a.b64").write_bytes(b"".join(map(base64.encodebytes, payloads)))
    refused = command("convert a.b64")
    assert (refused.exit_code, "wrapped" in refused.stderr) == (2, True)
    assert len(command("convert a.b64 --from base64-lines").stdout.splitlines()) == 3


def test_records_as_long_as_a_wrapped_line_are_read_back(command):
    records = [{"mode": 1}, {"name": "n" * 55}, {"mode": 3}]
    Path("a.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    assert command("convert a.jsonl a.b64").exit_code == 0
    assert list(map(json.loads, command("convert a.b64").stdout.splitlines())) == records


def test_yaml_bytes_do_not_become_their_base64(command):
    Path("a.yaml").write_text("name: !!binary aGk=")
    assert "only for bytes" in command("convert a.yaml").stderr


@pytest.mark.parametrize("line", ["mode: 0644", "age: -017", "meta: {a: [010]}", "limit: 0644"])
def test_a_number_that_may_be_octal_is_refused_in_yaml(command, line):
    Path("a.yaml").write_text(f"{line}\n")
    assert refused(command("convert a.yaml"), "whether a number with a leading zero is octal")


def test_a_number_that_is_the_same_in_octal_is_read(command):
    Path("a.yaml").write_text("mode: 007\nage: 0o17\nlabels: {010: '0644'}\n")
    read = json.loads(command("convert a.yaml").stdout)
    assert read == {"mode": 7, "age": 15, "labels": {"010": "0644"}}


def test_the_verdict_names_what_the_schema_lacks(command):
    Path("a.txtpb").write_text('detail { type_url: "x/Gone" value: "\\377" }')
    Path("b.txtpb").write_text('name: "a" 99: 1')
    Path("c.txtpb").write_text("detail { [x/Created] { id: 1 } }")
    assert command("validate a.txtpb b.txtpb c.txtpb").stdout.splitlines() == [
        "a.txtpb: ok (User; not checked: an Any of a type that the schema lacks)",
        "b.txtpb: ok (User; not checked: fields that the schema lacks)",
        "c.txtpb: ok (User)",
    ]


@pytest.mark.parametrize("condition", ["detail.id=1", "**.id=1"])
def test_an_any_that_a_condition_cannot_open_is_named(command, condition):
    known, unknown = {"@type": "x/Created", "id": 1}, {"@type": "x/Gone", "@value": "CAE="}
    Path("a.jsonl").write_text("\n".join(json.dumps({"detail": each}) for each in (known, unknown)))
    result = command(f"convert a.jsonl --where {condition}")
    assert len(result.stdout.splitlines()) == 1
    assert 'inside an Any of "x/Gone"' in result.stderr


def test_a_name_does_not_settle_for_a_message_that_fits_badly(command, schema):
    record = schema["Created"].encode({"id": 2**14, "who": "w" * 20}) + b"\xf8\x06\x01"
    assert len(record) == 3 << 3 | 5  # As a tag, this length steps over the id.
    Path("a.pb").write_bytes(bytes([len(record)]) + record)
    assert refused(command("convert a.pb", type="Created"), "--from delimited")


def test_a_body_that_is_cut_in_a_header_gains_no_empty_records(command):
    Path("a.bin").write_bytes(b"\0\0\0\0\2\x18\7\0\0\0\0\2\x18\x08\0\0\0")
    assert command("convert a.bin").exit_code == 2


def test_ragged_lines_are_records_though_they_would_join_up(command):
    Path("a.hex").write_text("0807\n2203616263\n2206616263646566\n220161\n")
    assert len(command("convert a.hex", type="Created").stdout.splitlines()) == 4


def test_a_stream_may_be_joined_with_itself(command):
    Path("a.jsonl").write_text('{"mode": 1}\n')
    assert command("convert a.jsonl a.jsonl -o -").stdout == '{"mode":1}\n' * 2


@pytest.mark.parametrize(
    ("name", "content", "caveat"),
    [
        ("a.tfrecord", b'{"name": "a"}\n{"name": "b"}\n', "a.tfrecord holds jsonl, not tfrecord"),
        ("a.binpb", b'{"name": "a"}', "a.binpb holds json, not binary"),
        ("a.pb", b"tags: 'a' tags: 'b'", "a.pb holds text, not binary"),
        ("a.json", b"\x10\x01", "a.json holds binary, not json"),
        ("a.json.gz", b'{"name": "a"}', "a.json.gz is not compressed"),
        ("a.json", b'{"name": "a"}\n{"name": "b"}\n', "2 records"),
        ("a.jsonl", b'{"name": "a"}\n', None),
        ("a.hex", b"1001\n1001\n", None),
        ("a.bin", b'{"name": "a"}', None),
    ],
)
def test_a_verdict_says_if_a_file_is_not_what_its_name_says(command, name, content, caveat):
    Path(name).write_bytes(content)
    verdict = f"ok (User; {caveat})" if caveat else "ok (User)"
    assert command(f"validate {name}").stdout == f"{name}: {verdict}\n"


@pytest.mark.parametrize(("name", "to"), [("a.json", "binary"), ("a.tfrecord", "jsonl")])
def test_no_format_is_written_under_the_name_of_another(command, name, to):
    assert refused(command(f"convert - -o {name} --to {to}", input="{}"), "another name")


def test_lengths_of_two_bytes_are_not_read_as_empty_records(command):
    records = b"\0\2\x18\1\0\2\x18\2"
    assert refused(command("convert -", input=records), "a length of two bytes")
    assert command("convert - --from delimited", input=records).stdout.count("\n") == 4


def test_lengths_of_eight_bytes_are_not_read_as_empty_records(command):
    records = b"".join((2).to_bytes(8, "big") + bytes([0x18, n]) for n in range(1, 30))
    assert refused(command("convert -", input=records), "a length of eight bytes")


def test_validate_names_a_reserved_field_that_it_passed_over(tmp_path):
    (tmp_path / "s.proto").write_text('syntax = "proto3"; message M { reserved "old"; }')
    (tmp_path / "a.txtpb").write_text("old: 1")
    result = run("validate", tmp_path / "a.txtpb", "-s", tmp_path / "s.proto", "-t", "M")
    assert 'not read: the reserved field "old"' in result.stdout


def test_a_file_that_protoc_refuses_keeps_its_names(tmp_path, caplog):
    old = 'syntax = "proto3"; package v1; message Order { message Item {} }'
    new = """syntax = "proto3"; package v2; import "gone.proto"; // message Note {
        message Order { oneof kind { int32 a = 1; } message Item {} }"""
    (tmp_path / "old.proto").write_text(old + " message Note {}")
    (tmp_path / "new.proto").write_text(new)
    schema = descodec.load(tmp_path)
    for name, cause in [("Order", "ambiguous"), ("Order.Item", "ambiguous"), ("v2.Order", "gone")]:
        with pytest.raises(descodec.UnknownTypeError, match=cause):
            schema[name]
    assert (schema["v1.Order"].name, schema["Note"].name) == ("v1.Order", "v1.Note")
    assert not caplog.text

    (tmp_path / "stale.binpb").write_bytes(compile_proto(old.replace("v1", "v2")))
    assert descodec.load(tmp_path)["v2.Order"].name == "v2.Order"
    assert "new.proto could not be read" in caplog.text


def test_the_first_name_of_an_enums_number_counts(tmp_path):
    enum = 'syntax = "proto3"; enum S { option allow_alias = true; UNSET = 0; %s }'
    orders = {"a": "X = 1; Y = 1; Z = 2;", "b": "Z = 2; X = 1; Y = 1;", "c": "Y = 1; X = 1; Z = 2;"}
    for name, values in orders.items():
        (tmp_path / f"{name}.binpb").write_bytes(compile_proto(enum % values))
    assert not descodec.diff_files(tmp_path / "a.binpb", tmp_path / "b.binpb")
    (change,) = descodec.diff_files(tmp_path / "a.binpb", tmp_path / "c.binpb")
    assert (change.old, change.new) == ("X", "Y")


def test_a_short_trace_id_is_not_read_as_base64(shared):
    (descriptors,) = shared.glob("services/ot*.binpb")
    span = descodec.load(descriptors)["trace.v1.Span"]
    assert span.from_json('{"spanId": "00f067aa0ba902b7"}').span_id.hex() == "00f067aa0ba902b7"
    with pytest.raises(descodec.ValidationError, match="must have 32"):
        span.from_json('{"traceId": "00f067aa0ba902b7"}')


def test_a_line_that_has_only_newer_fields_is_not_joined_to_the_one_before(command):
    assert refused(command("convert -", input="18c704f80701\nf80702\n"), "--from hex-lines")


def test_logs_are_not_taken_for_spans(shared, tmp_path):
    (source,) = shared.glob("services/ot*.binpb")
    otel = descodec.load(source)
    record = {"time_unix_nano": 1, "severity_number": 9, "body": {"string_value": "started"}}
    logs = otel["LogsData"].encode({"resource_logs": [{"scope_logs": [{"log_records": [record]}]}]})
    traces = otel["TracesData"].encode({"resource_spans": [{"schema_url": "a"}]})
    (tmp_path / "logs.pb").write_bytes(logs)
    descodec.write_records(tmp_path / "mixed.delimited", [traces, logs])
    flags = ["-s", source, "-t", "TracesData", "--select", "resource_spans.scope_spans.spans.name"]
    assert run("convert", tmp_path / "logs.pb", *flags).exit_code == 2
    for format in ("jsonl", "csv"):
        result = run("convert", tmp_path / "mixed.delimited", *flags, "--to", format)
        assert "so this may be no opentelemetry.proto.trace.v1.Span" in result.stderr


def test_a_stream_that_starts_with_the_length_35_is_no_comment(command, user):
    Path("a.pb").write_bytes(b"".join(b'#"!%033d' % number for number in range(30)))
    assert command("convert a.pb").stdout.count("tags") == 30
