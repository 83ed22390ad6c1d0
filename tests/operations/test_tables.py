"""Parquet, Arrow and CSV through `convert`, the readers of tables, and shards on an executor."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from kitchen import proto3
from support import run

import descodec
from descodec import batch
from descodec.convert.arrow import widening
from descodec.operations.tables import write_table

SHOP = ["-s", "shop.binpb", "-t", "Order"]
ORDERS = [
    {"orderId": "18446744073709551615", "state": "OPEN", "labels": {"gift": 'a "b"'}},
    {"items": [{"sku": "tea", "weightKg": 0.1}], "placedAt": "2026-01-02T03:04:05.120Z"},
]


@pytest.fixture
def orders(data):
    Path("orders.jsonl").write_text("".join(f"{json.dumps(order)}\n" for order in ORDERS))
    return "orders.jsonl"


def csv_rows(table):
    file = io.BytesIO()
    write_table(table.to_batches(), file, "-", "csv")
    return list(csv.reader(io.StringIO(file.getvalue().decode(), newline="")))


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.parquet.gz"])
def test_a_table_converts_back_with_no_flags(data, name):
    assert run("convert", "examples.tfrecord.gz", name).exit_code == 0
    assert run("convert", name, "back.tfrecord").exit_code == 0
    assert run("diff", "examples.tfrecord.gz", "back.tfrecord").stdout == "No differences\n"


@pytest.mark.parametrize("format", ["parquet", "arrow"])
def test_a_table_goes_through_pipes(orders, format):
    table = run("convert", *SHOP, orders, "--to", format).stdout_bytes
    lines = run("convert", "-s", "shop.binpb", "-", input=table).stdout.splitlines()
    assert list(map(json.loads, lines)) == ORDERS


def test_a_table_from_elsewhere_needs_a_type(data):
    table = pa.table({"order_id": [1, -1, 3]})
    with pa.ipc.new_stream("theirs.arrows", table.schema) as writer:
        writer.write_table(table)
    assert "give it with -t" in run("convert", "-s", "shop.binpb", "theirs.arrows").stderr
    result = run("convert", *SHOP, "theirs.arrows", "--skip-damaged")
    assert (result.exit_code, result.stdout) == (1, '{"orderId":"1"}\n{"orderId":"3"}\n')
    assert "theirs.arrows: record 1: order_id: -1 is out of range" in result.stderr


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow"])
def test_a_table_that_is_cut_off_is_refused(data, name):
    run("convert", "examples.tfrecord.gz", name)
    Path(name).write_bytes(Path(name).read_bytes()[:-100])
    result = run("convert", name)
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"{name}: it cannot be read as" in result.stderr


def test_a_program_writes_a_table(data):
    codec = descodec.load("shop.binpb")["Order"]
    descodec.write_records("a.parquet", (codec.build(order_id=n) for n in range(3)))
    assert descodec.read_table("a.parquet", codec)["order_id"].to_pylist() == [0, 1, 2]
    with pytest.raises(descodec.UsageError, match="a table needs a type"):
        descodec.write_records("b.parquet", [b""])


def test_csv_is_only_written(orders):
    run("convert", *SHOP, orders, "a.csv")
    assert run("convert", *SHOP, "a.csv").exit_code == 2


def test_csv_has_json_for_what_is_nested(orders):
    result = run("convert", *SHOP, orders, "--to", "csv")
    assert list(csv.reader(result.stdout.splitlines())) == [
        ["order_id", "state", "items", "labels", "placed_at"],
        ["18446744073709551615", "OPEN", "[]", r'{"gift":"a \"b\""}', ""],
        [
            *["0", "STATE_UNSPECIFIED", '[{"sku":"tea","quantity":0,"weight_kg":0.1}]', "{}"],
            "2026-01-02T03:04:05.12Z",
        ],
    ]
    assert result.stderr == ""


def test_in_csv_a_list_of_one_value_is_that_value():
    numbers = [[-1.5], [], None, [float("nan"), float("-inf")]]
    texts = [[b"de"], [b"\xff"], [b"base64:"], [b"a\n", b"\0"]]
    assert csv_rows(pa.table({"n": numbers, "t": texts}))[1:] == [
        ["-1.5", "de"],
        ["[]", "base64:/w=="],
        ["", "base64:YmFzZTY0Og=="],
        ['["NaN","-Infinity"]', '["a\\n","base64:AA=="]'],
    ]


def test_csv_spells_times_and_keeps_rows_that_are_all_null():
    records = [proto3().encode({"span": span}) for span in ["-0.5s", "100s", None]]
    assert csv_rows(proto3().to_arrow(records, "span")) == [["span"], ["-0.5"], ["100"], [""]]


def test_csv_disarms_formulas_in_cells_and_headers(data):
    texts = ["=1+1", "+a", "-a", "@a", "\ta", "\ra", " =a", "a=b", ""]
    table = pa.table({"=name": [[text] for text in texts], "number": [-1] * len(texts)})
    pq.write_table(table, "in.parquet")
    result = run("convert", "-t", "tensorflow.Example", "in.parquet", "out.csv")
    with open("out.csv", newline="") as file:
        rows = list(csv.reader(file))
    assert rows == [
        ["'=name", "number"],
        *(["'" + t, "-1"] for t in texts[:7]),
        ["a=b", "-1"],
        ["", "-1"],
    ]
    assert "out.csv: put an apostrophe before 8 cells" in result.stderr


def test_select_where_and_limit_apply_to_a_table(shared):
    week = shared / "cases/datasets/week1"
    result = run("convert", week, "--to", "csv", "--select", "price,age", "--limit", 2)
    assert result.stdout == '"price","age"\n47.5,70\n48,54\n'
    with pytest.raises(descodec.UsageError, match="select `prise`: no record has this"):
        descodec.read_table(week, select="age,prise")
    assert len(descodec.read_table(week, select="age", where="label=1")) == 832


def test_damage_names_its_shard_and_leaves_no_file(data):
    Path("set").mkdir()
    good = b"\x08\x01"
    descodec.write_records("set/a.tfrecord", [good] * 3)
    descodec.write_records("set/b.tfrecord", [good] * 200 + [b"\x1a\x02\x0a\x05", good])
    for flags in [[], ["--limit", 999]]:
        result = run("convert", *SHOP, "set", "out.parquet", *flags)
        assert (result.exit_code, Path("out.parquet").exists()) == (2, False)
        assert "b.tfrecord: record 200: " in result.stderr
    assert run("convert", *SHOP, "set", "out.parquet", "--skip-damaged").exit_code == 1
    assert pq.read_metadata("out.parquet").num_rows == 204


@pytest.mark.parametrize("in_memory", [0, 1 << 30])
def test_duckdb_and_polars_read_batches_directly(shared, monkeypatch, in_memory):
    monkeypatch.setattr(widening, "_IN_MEMORY", in_memory)
    reader = descodec.read_batches(shared / "cases/datasets/week1")
    assert duckdb.from_arrow(reader).sum("age[1]").fetchall() == [(192_547,)]
    frame = polars.DataFrame(descodec.read_batches(shared / "cases/datasets/week3_faulty"))
    ages = frame["age"].struct.unnest().select(polars.all().list.first().sum())
    assert sum(ages.row(0)) == 194_068
    assert frame["country"].null_count() == 108


def assert_one_schema(shared, folder, executor):
    week = shared / "cases/datasets/week3_faulty"
    outcomes = batch.convert(week, folder, "parquet", executor=executor)
    assert [outcome.status for outcome in outcomes] == [0] * 4
    first, *others = (pq.read_schema(outcome.target) for outcome in outcomes)
    assert others == [first] * 3
    assert first.field("age").type.names == ["float_list", "int64_list"]
    assert not descodec.diff_files(week, folder)


def test_shards_become_files_of_one_schema(shared, tmp_path):
    with ThreadPoolExecutor(2) as executor:
        assert_one_schema(shared, tmp_path, executor)


def test_shards_become_files_of_one_schema_on_dask(shared, tmp_path):
    from distributed import Client

    with Client(n_workers=1, dashboard_address=None, host="127.0.0.1") as client:
        assert_one_schema(shared, tmp_path, client.get_executor())


def test_an_empty_shard_takes_the_schema_of_the_others(data):
    Path("empty.tfrecord").touch()
    inputs = ["empty.tfrecord", "examples.tfrecord.gz"]
    outcomes = batch.convert(inputs, "out", "parquet", select="label,id")
    empty, full = (pq.read_schema(outcome.target) for outcome in outcomes)
    assert empty.equals(full, check_metadata=True)
    assert empty.names == ["label", "id"]
    assert len(descodec.read_table("out")) == 2_000


def test_files_of_different_types_keep_their_own_schemas(data):
    graph, examples = batch.convert(["graph.pb", "examples.tfrecord.gz"], "out", "parquet")
    assert "node" in pq.read_schema(graph.target).names
    assert "node" not in pq.read_schema(examples.target).names
