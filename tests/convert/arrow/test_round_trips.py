"""Generated schemas and messages, to Arrow, through its files, and back."""

import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import given, settings
from schemas import cases

import descodec
from descodec.convert.arrow.csv import write_csv
from descodec.convert.arrow.widening import table_of


def through_parquet(table):
    file = io.BytesIO()
    pq.write_table(table, file)
    return pq.read_table(file)


def assert_same(codec, records, messages):
    for record, message in zip(records, messages, strict=True):
        assert not codec.diff(record, message)


@settings(max_examples=100)
@given(cases(count=3, unknown=True))
def test_nothing_is_lost_through_parquet(case):
    codec, *messages = case
    table = codec.to_arrow(messages)
    table.validate(full=True)
    assert_same(codec, codec.from_arrow(through_parquet(table)), messages)

    # Each message alone has the plainest types that hold it, and these must widen to the same.
    batches = [codec.to_arrow([message]).to_batches()[0] for message in messages]
    widened = table_of(batches)
    widened.validate(full=True)
    assert widened.schema == table.schema
    assert_same(codec, codec.from_arrow(widened), messages)


@settings(max_examples=60)
@given(cases(count=2, unknown=True))
def test_messages_end_to_end_are_merged_as_protobuf_merges_them(case):
    codec, a, b = case
    both = a.SerializePartialToString() + b.SerializePartialToString()
    assert_same(codec, codec.from_arrow(codec.to_arrow([a, both])), [a, codec.decode(both)])


@settings(max_examples=40)
@given(cases(count=2, unknown=True))
def test_a_selected_column_is_that_of_the_whole_table(case):
    codec, *messages = case
    whole = codec.to_arrow(messages)
    for field in codec.descriptor.fields:
        selected = codec.to_arrow(messages, select=field.name)
        assert selected.column_names == [field.name]
        expected = whole.select([field.name])
        assert_same(codec, codec.from_arrow(selected), codec.from_arrow(expected))


def test_a_real_model_comes_back(data):
    graph = descodec.read("graph.pb")
    codec = descodec.codec_for(graph)
    table = codec.to_arrow([graph])
    assert isinstance(table, pa.Table)
    assert_same(codec, codec.from_arrow(through_parquet(table)), [graph])


@settings(max_examples=40)
@given(cases(count=2, unknown=True))
def test_csv_has_a_row_for_each_message_and_json_for_each_struct_and_map(case):
    codec, *messages = case
    table, file = codec.to_arrow(messages), io.BytesIO()
    write_csv(file, table.schema, table.to_batches(), terminal=False)
    _, *rows = csv.reader(io.StringIO(file.getvalue().decode(), newline=""))
    for row, values in zip(rows, table.to_pylist(), strict=True):
        for cell, field in zip(row, table.schema, strict=True):
            value = values[field.name]
            if value is None:
                assert cell == ""
            elif pa.types.is_struct(field.type):
                assert list(json.loads(cell)) == [key for key in value if value[key] is not None]
            elif pa.types.is_nested(field.type) and len(value) != 1:
                assert len(json.loads(cell)) == len(value)
