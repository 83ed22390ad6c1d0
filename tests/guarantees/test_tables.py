"""Tables that other tools wrote are read whole, and those that descodec writes suit them."""

import io
import json
import os
import subprocess
import sys
import threading
from datetime import timedelta
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import ROOT, compile_proto, run

import descodec
import descodec.batch
import descodec.tf
from descodec.convert.arrow import tabulator


@pytest.fixture
def convert(shared):
    def convert(name, *flags):
        tables = shared / "tables"
        return run("convert", tables / name, "-s", tables / "a.proto", "-t", "M", *flags)

    return convert


def rows(result):
    assert result.exit_code == 0, result.stderr
    return list(map(json.loads, result.stdout.splitlines()))


def test_the_last_day_that_spark_writes_is_read(convert):
    assert rows(convert("from_spark"))[0]["ts"].startswith("9999-12-31T")


def test_an_int96_keeps_its_nanoseconds_at_any_depth(command):
    times = pa.array([1_600_000_000_123_456_789, None], pa.timestamp("ns"))
    friends = pa.ListArray.from_arrays([0, 2, 2], pa.StructArray.from_arrays([times], ["born"]))
    table = pa.table({"born": times, "friends": friends})
    pq.write_table(table, "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    born = {"born": "2020-09-13T12:26:40.123456789Z"}
    assert rows(command("convert a.parquet")) == [born | {"friends": [born, {}]}, {}]


def test_an_index_that_pandas_keeps_in_its_metadata_is_read(convert, user):
    assert [row["id"] for row in rows(convert("named_index.parquet"))] == ["5", "6", "7"]
    frame = pd.DataFrame({"name": ["a", "b"]}, index=pd.RangeIndex(4, 0, -2, name="mode"))
    assert [user.decode(each).mode for each in user.from_arrow(frame)] == [4, 2]
    (filtered,) = user.from_arrow(pa.Table.from_pandas(frame).slice(1))
    assert user.decode(filtered).mode != 4


def test_a_column_in_the_names_of_folders_is_read(convert, command):
    assert [row.get("e") for row in rows(convert("hive/*/*.parquet"))] == ["ON", None]
    table = pa.table({"age": [1.0], "mode": [-7], "name": ["a/b c"], "day": ["x"]})
    pq.write_to_dataset(table, "set", partition_cols=["mode", "day", "name"])
    result = command("convert set/**/*.parquet")
    assert rows(result) == [{"name": "a/b c", "mode": -7, "age": 1}]
    assert "its folder's day is left out" in result.stderr


@pytest.mark.parametrize(
    ("times", "unit"),
    [
        (["2020-01-01T00:00:00.000001Z", "1969-12-31T23:59:59.5Z"], "us"),
        (["2020-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z"], "us"),
        (["2020-01-01T00:00:00Z", "2020-01-01T00:00:00.000000001Z"], "ns"),
        (["9999-12-31T00:00:00Z", "2020-01-01T00:00:00.000000001Z"], None),
    ],
)
@pytest.mark.parametrize("rows_in_a_batch", [1, 100])
def test_parquet_has_microseconds_unless_a_time_needs_more(
    command, user, monkeypatch, times, unit, rows_in_a_batch
):
    monkeypatch.setattr(tabulator, "_MAX_ROWS", rows_in_a_batch)
    records = [user.encode({"born": each}) for each in times]
    descodec.write_records("a.parquet", records, user)
    assert getattr(pq.read_schema("a.parquet").field("born").type, "unit", None) == unit
    assert list(descodec.read_records("a.parquet", user)) == records


def test_an_interval_is_a_duration_and_an_integer_needs_a_unit(convert, command, user):
    query = "select interval '1 day 1.5 seconds' as ttl"
    assert user.from_arrow(duckdb.sql(query)) == [user.encode({"ttl": timedelta(1, 1.5)})]
    duckdb.sql(f"copy ({query}) to 'a.parquet'")
    assert rows(command("convert a.parquet")) == [{"ttl": "86401.500s"}]
    with pytest.raises(descodec.ValidationError, match="months"):
        user.from_arrow(duckdb.sql("select interval 1 month as ttl"))
    assert "to_microseconds(d // 1000)" in convert("duck.parquet").stderr
    mended = duckdb.sql("select to_microseconds(ttl // 1000) as ttl from (select -1500000000 ttl)")
    assert user.from_arrow(mended) == [user.encode({"ttl": "-1.5s"})]


def test_a_struct_is_json_text_where_that_loses_nothing(user):
    plain = user.build(meta={"a": [1, None, {"b": "x"}]}, value=None)
    irregular = user.from_text('meta { fields { key: "a" value { number_value: nan } } } value {}')
    table = user.to_arrow([plain, irregular, b""])
    texts = table["meta"].to_pylist()
    assert json.loads(texts[0]) == {"a": [1, None, {"b": "x"}]}
    assert texts[1].startswith("base64:")
    assert table["value"].to_pylist() == ["null", "base64:", None]
    assert user.from_arrow(table) == [user.encode(plain), user.encode(irregular), b""]


@pytest.mark.parametrize("rows_in_a_batch", [1, 100])
def test_a_member_of_a_struct_is_plain_if_it_has_one_kind(user, monkeypatch, rows_in_a_batch):
    monkeypatch.setattr(tabulator, "_MAX_ROWS", rows_in_a_batch)
    records = [user.build(meta={"n": -1.5, "s": "x", "both": 1}), user.build(meta={"both": "1"})]
    table = user.to_arrow(records, select='meta["n"],meta["s"],meta["both"]')
    assert list(table.to_pydict().values()) == [[-1.5, None], ["x", None], ["1.0", '"1"']]


def test_one_value_of_a_feature_is_a_plain_column(data):
    shown = run("show", "examples.tfrecord.gz", "[*].label[0]", "--json").stdout.split()
    table = descodec.read_table("examples.tfrecord.gz", select="label[0],tokens[-1]")
    assert table.schema.types == [pa.int64(), pa.large_binary()]
    assert table["label[0]"].drop_null().to_pylist() == [int(json.loads(each)) for each in shown]
    result = run("convert", "examples.tfrecord.gz", "--select=label[0]", "--to=csv", "--limit=1")
    assert result.stdout == f'"label[0]"\n{table["label[0]"][0]}\n'


def test_a_hyperparameter_is_a_column_of_a_run(shared):
    runs = shared / "cases/runs"
    select = 'run,tag,value,hparams["rate"]'
    table = descodec.read_table(runs, select=select)
    assert len(table) == len(descodec.read_table(runs))
    for row in table.group_by(["run", 'hparams["rate"]']).aggregate([]).to_pylist():
        shown = run("show", runs, f'runs["{row["run"]}"].hparams["rate"]', "--json").stdout
        assert row['hparams["rate"]'] == json.loads(shown or "null")
    with pytest.raises(descodec.UsageError, match="may be misspelt"):
        descodec.read_table(runs, select='hparams["rtae"]')


def test_names_that_are_no_text_are_errors(convert, command):
    result = convert("bad_name.arrow")
    assert (result.exit_code, "cannot be read as arrow" in result.stderr) == (2, True)
    result = command("convert - --to csv --select", 'meta["\\ud800"]', input="{}")
    assert (result.exit_code, "select" in result.stderr) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="measures memory as Linux does")
def test_a_long_value_in_many_rows_is_not_expanded_at_once(shared, tmp_path):
    (tmp_path / "s.binpb").write_bytes(compile_proto('syntax="proto3"; message T { string s=1; }'))
    file, out = shared / "tables/expands.parquet", tmp_path / "out.jsonl"
    arguments = ["convert", str(file), str(out), "-s", str(tmp_path / "s.binpb"), "--limit=1"]
    script = (
        "from descodec.cli import main\n"
        f"try: main({arguments})\n"
        "finally: print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    peak = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert int(peak) < 400_000  # KiB
    assert len(out.read_text().splitlines()) == 1


def test_a_table_that_descodec_wrote_keeps_what_pyarrow_moves_into_folders(command, user):
    descodec.write_records("a.parquet", [user.build(mode=1, is_admin=True, kind="TRUE")])
    pq.write_to_dataset(pq.read_table("a.parquet"), "set", partition_cols=["kind", "is_admin"])
    assert rows(command("convert set/*/*/*")) == rows(command("convert a.parquet"))


def test_the_json_that_spark_partitions_has_its_folders_fields(command, write):
    write({"set/born=2020-01-01 00%3A00%3A01/part-00000-a.json": '{"mode":1}\n{"mode":2}\n'})
    born = {"born": "2020-01-01T00:00:01Z"}
    assert rows(command("convert set/*/*")) == [{"mode": 1} | born, {"mode": 2} | born]


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["02134", "94110"], "bytesList"),
        (["1", "0.5"], "floatList"),
        (["1e-05", "0.5"], "floatList"),
        (["1", "-2"], "int64List"),
    ],
)
def test_a_feature_in_the_names_of_folders_has_one_kind(data, values, kind):
    pq.write_to_dataset(pa.table({"id": [1, 2], "zip": values}), "set", partition_cols=["zip"])
    records = rows(run("convert", "set/*/*", "-t", "Example"))
    assert [list(each["features"]["feature"]["zip"]) for each in records] == [[kind]] * 2


def test_the_folder_null_is_a_null_if_an_older_duckdb_wrote_it(command):
    pq.write_to_dataset(pa.table({"mode": [1], "name": ["NULL"]}), "set", partition_cols=["name"])
    assert rows(command("convert set/*/*")) == [{"name": "NULL", "mode": 1}]
    assert "name=NULL is not taken for a null" in command("validate set/*/*").stdout
    (part,) = Path("set").glob("*/*")
    part.write_bytes((ROOT / "tests/guarantees/duckdb-1.4.parquet").read_bytes())
    assert rows(command("convert set/*/*")) == [{"mode": 1}]


def test_a_pipe_is_not_read_again_to_widen_its_table(command, user):
    os.mkfifo("a.jsonl")
    threading.Thread(target=Path("a.jsonl").write_text, args=['{"mode":1}\n{"mode":2}\n']).start()
    descodec.write_records("b.delimited", [user.decode(b"\xf8\x07\x01")])
    result = command("convert a.jsonl b.delimited --out-dir out --to parquet")
    assert result.exit_code == 2
    assert "a pipe cannot be read again" in result.stderr
    assert pq.read_table("out/a.parquet")["mode"].to_pylist() == [1, 2]


def test_a_column_of_duckdbs_json_type_is_read_as_a_struct(command):
    duckdb.sql("""copy (select '{"a": 1}'::json as meta) to 'a.parquet'""")
    assert rows(command("convert a.parquet")) == [{"meta": {"a": 1}}]


def test_a_glob_passes_over_the_summary_of_a_parquet_dataset(command):
    table, footers = pa.table({"mode": [1]}), []
    pq.write_to_dataset(table, "set", metadata_collector=footers)
    pq.write_metadata(table.schema, "set/_metadata", metadata_collector=footers)
    assert rows(command("convert set/*")) == [{"mode": 1}]


def test_a_page_of_an_unknown_kind_is_not_passed_over(command):
    pq.write_table(pa.table({"mode": range(9)}), "a.parquet", use_dictionary=False)
    data = bytearray(Path("a.parquet").read_bytes())
    data[5] ^= 0x10  # The kind of the first page.
    Path("a.parquet").write_bytes(data)
    assert "gave 0 of its 9 rows" in command("convert a.parquet").stderr


def test_a_period_is_not_read_as_its_count(user):
    with pytest.raises(descodec.UsageError, match="holds pandas's periods"):
        user.from_arrow(pd.DataFrame({"mode": pd.period_range("2020", periods=2, freq="Y")}))


def test_a_uuid_is_read_as_its_text(command):
    text = "550e8400-e29b-41d4-a716-446655440000"
    duckdb.sql(f"copy (select uuid '{text}' as name) to 'a.parquet'")
    assert rows(command("convert a.parquet")) == [{"name": text}]


def test_the_unknown_column_cannot_set_a_known_field(user):
    table = pa.table({"mode": [1], "@unknown": [b"\x10\x01"]})
    with pytest.raises(descodec.ValidationError, match="kept bytes set is_admin"):
        user.from_arrow(table)
    assert user.from_arrow(table, unknown="adopt") == [user.encode({"is_admin": True, "mode": 1})]


def test_a_pandas_frame_may_have_maps_and_may_not_have_rounded_integers(schema, user):
    records = [user.encode({"labels": {"a": "b"}}), b""]
    assert user.from_arrow(user.to_arrow(records).to_pandas()) == records
    assert user.from_arrow(user.to_arrow([b""]).to_pandas()) == [b""]
    with pytest.raises(descodec.ValidationError, match="may have been rounded"):
        schema["Created"].from_arrow(pd.DataFrame({"id": [1234567890123456789, None]}))


def test_examples_keep_the_feature_that_pyarrow_moves_into_folders(data, monkeypatch):
    Path("split=a").mkdir()
    run("convert", "examples.tfrecord.gz", "split=a/a.parquet", "--select=id,label", "--limit=1")
    expected = rows(run("convert", "split=a/a.parquet"))
    assert list(expected[0]["features"]["feature"]) == ["id", "label"]
    table = pq.ParquetFile("split=a/a.parquet").read()
    table = table.set_column(1, "label", table["label"].combine_chunks().flatten())
    pq.write_to_dataset(table, "set", partition_cols=["label"])
    assert rows(run("convert", "set/*/*")) == expected
    monkeypatch.chdir(next(Path("set").iterdir()))
    assert rows(run("convert", ".")) == expected


def test_folders_that_are_not_read_are_named(command, user, write):
    write({"mode=1/part-0.delimited": b"\2\x10\1"})
    write({"set/mode=1/orders.jsonl": "{}\n"})
    Path("set/mode=2/batch").mkdir(parents=True)
    pq.write_table(pa.table({"age": [1.0]}), "set/mode=2/batch/a.parquet")
    for name in ("mode=1", "set/mode=1", "set/mode=2/batch"):
        assert "not read from a folder's name: mode" in command(f"validate {name}").stdout


def test_a_column_that_pyarrow_adds_and_moves_into_folders_is_read(command, user):
    Path("a.json").write_text('{"name": "a"}')
    command("convert a.json a.parquet --select name")
    table = pq.read_table("a.parquet").append_column("mode", pa.array([3]))
    pq.write_to_dataset(table, "set", partition_cols=["mode"])
    assert rows(command("convert set/*/*")) == [{"name": "a", "mode": 3}]


def test_a_column_is_dropped_whatever_it_holds(command):
    pq.write_table(pa.table({"mode": [1], "at": pa.array([1], pa.timestamp("ns"))}), "a.parquet")
    assert rows(command("convert a.parquet --unknown drop")) == [{"mode": 1}]


def test_a_table_of_selected_paths_is_not_taken_for_messages(data):
    run("convert", "examples.tfrecord.gz", "a.parquet", "--select=label[0]")
    assert "its rows are no messages" in run("convert", "a.parquet", "-t", "Example").stderr


@pytest.mark.parametrize("format", ["parquet", "arrow", "stream"])
def test_tables_end_to_end_are_not_taken_for_one_of_them(command, format):
    def written(mode):
        sink, table = io.BytesIO(), pa.table({"mode": [mode]})
        opener = {
            "parquet": pq.ParquetWriter,
            "arrow": pa.ipc.new_file,
            "stream": pa.ipc.new_stream,
        }
        with opener[format](sink, table.schema) as writer:
            writer.write_table(table)
        return sink.getvalue()

    assert command("validate -", input=written(1)).exit_code == 0
    assert command("validate -", input=written(1) + written(2)).exit_code == 1


def test_what_spark_has_not_yet_moved_into_place_is_not_read(command, write):
    write({f"set/{folder}part-0.json": '{"mode":1}\n' for folder in ("", "_temporary/0/")})
    assert rows(command("convert set/**/*.json")) == [{"mode": 1}]


def test_a_column_of_dicts_is_a_map(user):
    frame = pd.DataFrame({"labels": [{"a": "x"}, {"b": "y"}]})
    assert user.from_arrow(frame) == [user.encode({"labels": each}) for each in frame["labels"]]


@pytest.mark.parametrize("log", ["_delta_log", "_spark_metadata", ".hoodie"])
def test_a_table_whose_log_tells_its_current_files_is_refused(command, log):
    Path("table", log).mkdir(parents=True)
    Path("table/part-00000.jsonl").write_text('{"name": "deleted"}\n')
    result = command("convert table")
    assert (result.exit_code, result.stdout) == (2, "")
    assert log in result.stderr


def test_a_file_named_arrows_is_an_arrow_stream(command):
    command("convert - --from jsonl -o a.arrows", input='{"name": "a"}\n{"name": "b"}\n')
    assert pa.ipc.open_stream("a.arrows").read_all()["name"].to_pylist() == ["a", "b"]


def test_a_shard_and_its_compressed_copy_are_not_both_read(command):
    Path("parts").mkdir()
    for name in ("part-00000.jsonl", "part-00000.jsonl.gz"):
        command(f"convert - --from jsonl -o parts/{name}", input='{"name": "a"}\n')
    assert "in another form too" in command("convert parts").stderr


def test_a_range_index_that_no_longer_fits_its_rows_is_named(command):
    frame = pytest.importorskip("pandas").DataFrame({"mode": [5, 6, 7], "name": list("abc")})
    pq.write_table(pa.Table.from_pandas(frame.set_index("mode")).slice(1), "a.parquet")
    assert "not read: the index mode" in command("validate a.parquet").stdout


def test_a_folder_that_a_table_was_written_into_is_named_as_unread(command):
    Path("mode=3").mkdir()
    command("convert - --from jsonl -o mode=3/a.parquet", input='{"name": "a"}\n')
    assert "not read from a folder's name: mode" in command("validate mode=3/a.parquet").stdout


def test_categories_that_an_example_rounds_are_named(tmp_path):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"ts": [{"float_list": [1700000001.0]}]}), path)
    assert "were rounded" in run("diff", path, path, "-t", "Example").stdout
    table = pa.table({"ts": pa.array([1700000001.0]).dictionary_encode()})
    with pa.ipc.new_file(path := tmp_path / "a.arrow", table.schema) as writer:
        writer.write_table(table)
    assert "were rounded" in run("diff", path, path, "-t", "Example").stdout


def test_doubles_that_an_example_rounds_are_named(tmp_path, caplog):
    a, b, exact = (tmp_path / f"{name}.parquet" for name in ("a", "b", "exact"))
    for path, value in [(a, 1700000001.0), (b, 1700000050.0), (exact, 0.5)]:
        pq.write_table(pa.table({"ts": [value, float("nan")]}), path)
    assert 'column "ts" were rounded' in run("diff", a, b, "-t", "Example").stdout
    descodec.read_table(a, descodec.tf.schema()["Example"])
    assert caplog.text.count("were rounded") == 1
    assert run("diff", exact, exact, "-t", "Example").stdout == "No differences\n"
    assert run("convert", a, a, "-t", "Example", "--to", "parquet").exit_code == 2


def test_a_feature_may_be_called_features(tmp_path):
    example = descodec.tf.schema()["tensorflow.Example"]
    a, b = tmp_path / "a.tfrecord", tmp_path / "b.tfrecord"
    for path, labels in [(a, [9, 1]), (b, [0, 0])]:
        rows = pa.table({"features": [[1, 2], [7, 3]], "label": labels})
        descodec.write_records(path, example.from_arrow(rows), codec=example)
    found = descodec.read_table(a, select="features", where="features>5")
    assert found.to_pydict() == {"features": [[7, 3]]}
    assert descodec.read_table(a, select="features[0]").column(0).to_pylist() == [1, 7]
    assert len(descodec.diff_files(a, b, ignore="features")) == 2


def test_paths_and_conditions_may_come_from_a_generator(tmp_path):
    source, given = (
        ROOT / "examples/data/examples.tfrecord.gz",
        {"select": "id", "where": "label=1"},
    )

    def generators():
        return {name: iter([each]) for name, each in given.items()}

    expected = descodec.read_table(source, **given)
    assert descodec.read_table(source, **generators()) == expected
    assert descodec.read_batches(source, **generators()).read_all() == expected
    (outcome,) = descodec.batch.convert(source, tmp_path, "parquet", **generators())
    assert pq.read_table(outcome.target).to_pydict() == expected.to_pydict()


def test_labels_that_an_unnamed_index_holds_are_named(command):
    pd.DataFrame({"mode": [1]}, index=["A-17"]).to_parquet("a.parquet")
    assert "labels of pandas's index" in command("diff a.parquet a.parquet").stdout


def test_a_version_in_a_folders_name_is_no_float(tmp_path):
    for version in ("1.1", "1.10"):
        (tmp_path / f"version={version}").mkdir()
        pq.write_table(pa.table({"id": [1]}), tmp_path / f"version={version}/part-0.parquet")
    found = descodec.read_table(f"{tmp_path}/*/*.parquet", "tensorflow.Example", "version")
    assert found.column(0).to_pylist() == [[b"1.1"], [b"1.10"]]


def test_one_member_of_a_struct_does_not_change_the_column_of_another(user):
    message = user.build(meta={"s": "x", "o": {"k": 1}})
    table = user.to_arrow([message], select='meta["s"],meta["o"]["k"]')
    assert table.to_pylist() == [{'meta["s"]': "x", 'meta["o"]["k"]': 1}]


def test_times_in_the_cells_of_a_frame_keep_their_nanoseconds(user):
    times = [pd.Timestamp(f"2024-05-01T10:00:00.123456789{zone}") for zone in ("Z", "+02:00")]
    rows = [{"born": time, "friends": [{"born": time, "ttl": pd.Timedelta(1)}]} for time in times]
    records = user.from_arrow(pd.DataFrame(rows))
    assert [user.decode(each) for each in records] == [user.build(**row) for row in rows]
