"""Examples and SequenceExamples as tables."""

import re

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import descodec
from descodec.convert.arrow.widening import table_of
from descodec.schema import bundled
from descodec.testing import messages

EXAMPLE = bundled("tensorflow")["tensorflow.Example"]
SEQUENCE = bundled("tensorflow")["tensorflow.SequenceExample"]
STEPS = SEQUENCE.encode_text("""
    context {
      feature { key: "z" value { int64_list {} } }
      feature { key: "n" value {} }
      feature { key: "b" value { bytes_list { value: "a" } } }
    }
    feature_lists {
      feature_list { key: "s" value { feature { float_list { value: 1 } } feature {} } }
      feature_list { key: "e" value {} }
      feature_list { key: "u" value { feature {} } }
    }
""")


def example(**features):
    kinds = {int: "int64_list", float: "float_list", bytes: "bytes_list"}
    feature = {name: {kinds[type(v[0])]: {"value": v}} for name, v in features.items()}
    return EXAMPLE.encode({"features": {"feature": feature}})


def test_examples_agree_with_tfx_bsl(data):
    coders = pytest.importorskip("tfx_bsl.cc.tfx_bsl_extension").coders
    records = list(descodec.read_records("examples.tfrecord.gz"))
    theirs = coders.ExamplesToRecordBatchDecoder().DecodeBatch(records)
    ours = EXAMPLE.to_arrow(records).drop_columns("@unknown")
    assert ours.schema == theirs.schema
    assert repr(ours.to_pylist()) == repr(theirs.to_pylist())  # So that NaN equals NaN.


def test_sequence_examples_are_as_tfx_bsl_gives_them():
    table = SEQUENCE.to_arrow([STEPS, b""]).drop_columns("@unknown")
    lists = {
        "e": pa.large_list(pa.null()),
        "s": pa.large_list(pa.large_list(pa.float32())),
        "u": pa.large_list(pa.null()),
    }
    assert table.schema == pa.schema(
        {
            "b": pa.large_list(pa.large_binary()),
            "n": pa.null(),
            "z": pa.large_list(pa.int64()),
            "##SEQUENCE##": pa.struct(lists),
        }
    )
    assert table.to_pylist() == [
        {"b": [b"a"], "n": None, "z": [], "##SEQUENCE##": {"e": [], "s": [[1], None], "u": [None]}},
        {"b": None, "n": None, "z": None, "##SEQUENCE##": {"e": None, "s": None, "u": None}},
    ]


def test_records_that_tensorflow_wrote_come_back(data):
    records = list(descodec.read_records("examples.tfrecord.gz"))
    for back, record in zip(EXAMPLE.from_arrow(EXAMPLE.to_arrow(records)), records, strict=True):
        assert not EXAMPLE.diff(back, record)


@pytest.mark.parametrize("codec", [EXAMPLE, SEQUENCE], ids=["Example", "SequenceExample"])
@settings(max_examples=80)
@given(st.data())
def test_nothing_is_lost_however_the_records_are_batched(codec, data):
    drawn = data.draw(st.lists(messages(codec, unknown=data.draw(st.booleans())), max_size=4))
    assume(not any(re.search(r"key: .*\\000", str(message)) for message in drawn))
    records = [message.SerializeToString() for message in drawn]
    records.append(b"".join(records[:2]))
    apart = table_of([codec.to_arrow([record]).to_batches()[0] for record in records])
    for table in [codec.to_arrow(records), apart]:
        table.validate(full=True)
        for back, record in zip(codec.from_arrow(table), records, strict=True):
            assert not codec.diff(back, record)


def test_a_late_feature_or_kind_is_neither_dropped_nor_miscast():
    big = 2**60 + 1
    records = [example(age=[big])] * 40_000 + [example(age=[0.5], a_new=[b"x"])]
    table = EXAMPLE.to_arrow(records)
    assert table.column(0).num_chunks > 1
    assert table.take([0, 40_000]).to_pylist() == [
        {"a_new": None, "age": {"float_list": None, "int64_list": [big]}},
        {"a_new": [b"x"], "age": {"float_list": [0.5], "int64_list": None}},
    ]


def test_features_are_selected_by_name():
    records = [example(**{"a": [1], "image/png": [b"x"], "c": [2]})]
    table = EXAMPLE.to_arrow(records, select="image/png,a,absent")
    assert table.to_pydict() == {"image/png": [[b"x"]], "a": [[1]], "absent": [None]}
    assert SEQUENCE.to_arrow([STEPS], select="s,z").to_pylist() == [{"s": [[1], None], "z": []}]
    assert EXAMPLE.to_arrow(records, select="c.int64_list.value[0]").column(0).to_pylist() == [2]


def test_a_search_is_not_taken_for_a_feature():
    table = SEQUENCE.to_arrow([STEPS], select='**.feature_list["s"]')
    assert "1.0" in str(table.to_pylist())


def edited_example(old, new):
    """The type, from its descriptors with some of their bytes replaced."""
    files = [EXAMPLE.descriptor.file, *EXAMPLE.descriptor.file.dependencies]
    edited = [file.serialized_pb.replace(old, new) for file in files]
    return descodec.load(*map(FileDescriptorProto.FromString, edited))["Example"]


def test_an_example_is_known_by_its_structure():
    record = example(age=[7])
    copy = edited_example(b"tensorflow", b"tensorcopy")
    assert copy.to_arrow([record], select="age").to_pylist() == [{"age": [7]}]
    assert copy.select(record, "age[0]") == [7]
    namesake = edited_example(b"int64_list", b"whole_list")
    assert namesake.to_arrow([record]).schema.names == ["features"]


def test_plain_columns_become_features():
    table = pa.table({"age": [7, None], "name": ["x", "y"], "scores": [[0.5], None]})
    expected = [example(age=[7], name=[b"x"], scores=[0.5]), example(name=[b"y"])]
    assert EXAMPLE.from_arrow(table) == expected


@pytest.mark.parametrize(
    ("column", "values"),
    [
        (pa.array([True]), [1]),
        (
            pa.array([[-(2**63), -1, 0, 127, 128, 2**63 - 1]]),
            [-(2**63), -1, 0, 127, 128, 2**63 - 1],
        ),
        (pa.array([5], pa.uint8()).dictionary_encode(), [5]),
        (pa.array(["a", "b"]).dictionary_encode()[1:], [b"b"]),
        (pa.array(["x" * 20_000], pa.string_view()), [b"x" * 20_000]),
        (pa.array([None, [0.5, 0.1]], pa.list_(pa.float64(), 2))[1:], [0.5, 0.1]),
    ],
)
def test_other_types_of_column_become_features(column, values):
    assert EXAMPLE.from_arrow(pa.table({"a": column})) == [example(a=values)]


@pytest.mark.parametrize(
    ("good", "bad", "type", "cause"),
    [
        ([1], [1, None], None, "cannot hold a null"),
        (1, 2**63, pa.uint64(), "out of range for int64"),
        (1.0, 1e300, None, "out of range for float"),
        ({"int64_list": [1]}, {"int64_list": [1], "float_list": [1.0]}, None, "has several"),
    ],
)
def test_a_value_that_no_feature_holds_names_its_row(good, bad, type, cause):
    table = pa.table({"a": pa.array([good] * 1_500 + [bad, good], type)})
    with pytest.raises(descodec.ValidationError, match=f"record 1500: a: .*{cause}"):
        EXAMPLE.from_arrow(table)


def test_a_column_that_no_feature_holds_is_named():
    with pytest.raises(descodec.UsageError, match='"day" holds date32'):
        EXAMPLE.from_arrow(pa.table({"day": pa.array([1], pa.date32())}))


def test_the_row_labels_of_pandas_are_no_feature():
    frame = pytest.importorskip("pandas").DataFrame({"a": [1, 2, 3, 4]}).iloc[[0, 1, 3]]
    assert EXAMPLE.from_arrow(frame) == [example(a=[number]) for number in (1, 2, 4)]


def test_an_edited_column_wins_over_what_was_kept():
    table = EXAMPLE.to_arrow([example(a=[1], b=[2]) + b"\x78\x01"])
    edited = table.set_column(0, "a", pc.add(pc.list_element(table["a"], 0), 1)).drop_columns("b")
    assert EXAMPLE.from_arrow(edited) == [example(a=[2]) + b"\x78\x01"]


def test_values_that_are_not_packed_are_read():
    record = b"\n\x0d\n\x0b\n\x01a\x12\x06\x1a\x04\x08\x01\x08\x02"
    assert EXAMPLE.to_arrow([record]).to_pylist() == [{"a": [1, 2]}]


@pytest.mark.parametrize("name", ["@unknown", "##SEQUENCE##", "a\0b"])
def test_a_feature_whose_name_no_column_can_have_is_refused(name):
    with pytest.raises(descodec.UsageError, match="cannot name a column"):
        EXAMPLE.to_arrow([example(**{name: [1]})])


def test_endless_features_are_refused_unless_some_are_selected():
    record = example(**{f"f{number}": [1] for number in range(20_001)})
    with pytest.raises(descodec.LimitError, match="more than 20,000 columns"):
        EXAMPLE.to_arrow([record])
    assert EXAMPLE.to_arrow([record], select="f7").to_pylist() == [{"f7": [1]}]
