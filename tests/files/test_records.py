import gzip
import io
import random
import tracemalloc
import zlib

import pytest
from google.protobuf import proto
from google.protobuf.wrappers_pb2 import BytesValue
from hypothesis import given, settings
from hypothesis import strategies as st

import descodec
from descodec.files.checksums import crc32c, masked_crc32c
from descodec.files.formats import FORMATS, write_records
from descodec.files.records import RecordStream


def framed(payloads, format="tfrecord"):
    stream = io.BytesIO()
    write_records(stream, payloads, format, "-")
    return stream.getvalue()


def read(tmp_path, content, **options):
    """Returns the records that come before the end or a failure, and that failure."""
    (tmp_path / "file").write_bytes(content)
    records = []
    try:
        for record in descodec.read_records(tmp_path / "file", **options):
            records.append(record)
    except descodec.Error as error:
        return records, error
    return records, None


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 0x10]) + content[at + 1 :]


def test_crc32c_matches_rfc_3720():
    assert crc32c(bytes(32)) == 0x8A9136AA
    assert crc32c(bytes(range(16, 32)), crc32c(bytes(range(16)))) == 0x46DD794E


def test_tfrecords_are_written_as_tensorflow_wrote_them(examples):
    records, content = examples
    assert framed(records) == content


def test_delimited_streams_agree_with_protobuf(tmp_path):
    messages = [BytesValue(value=bytes(size)) for size in (0, 1, 125, 126, 20_000)]
    theirs = io.BytesIO()
    for message in messages:
        proto.serialize_length_prefixed(message, theirs)
    payloads = [message.SerializeToString() for message in messages]
    assert framed(payloads, "delimited") == theirs.getvalue()
    assert read(tmp_path, theirs.getvalue()) == (payloads, None)


@settings(max_examples=50)
@given(st.lists(st.binary(max_size=300)), st.sampled_from(["tfrecord", "delimited"]))
def test_records_round_trip(payloads, format):
    stream = io.BufferedReader(io.BytesIO(framed(payloads, format)))
    assert list(FORMATS[format].framing(RecordStream(stream))) == payloads


@pytest.mark.parametrize(
    "compress",
    [
        gzip.compress,
        zlib.compress,
        lambda data: zlib.compress(data, 0),
        lambda data: zlib.compress(data, wbits=9),
        lambda data: gzip.compress(data[:50]) + gzip.compress(data[50:]) + bytes(512),
    ],
)
def test_compression_is_found_whatever_the_name(tmp_path, examples, compress):
    records, content = examples
    assert read(tmp_path, compress(content)) == (records, None)


@pytest.mark.parametrize("size", [0x088B1F, 0x9C78])
def test_a_length_that_looks_like_a_magic_number(tmp_path, size):
    assert read(tmp_path, framed([bytes(size)])) == ([bytes(size)], None)


@pytest.mark.parametrize(("at", "part"), [(0, "length"), (9, "length"), (20, "data"), (-1, "data")])
def test_damage_names_the_record_the_offset_and_the_checksum(tmp_path, examples, at, part):
    records, content = examples
    start = len(records[0]) + 16
    good, error = read(tmp_path, flipped(content, start + at % (len(records[1]) + 16)))
    assert good == records[:1]
    assert (error.file, error.record, error.offset) == (str(tmp_path / "file"), 1, start)
    assert error.message == f"the checksum of its {part} does not match"


def test_any_flipped_byte_costs_just_its_record(tmp_path):
    payloads = [b"first", b"", bytes(30), b"last"]
    content = framed(payloads)
    owners = [number for number, each in enumerate(payloads) for _ in range(len(each) + 16)]
    for at, owner in enumerate(owners):
        errors = []
        good, _ = read(tmp_path, flipped(content, at), on_damage=errors.append)
        assert good == payloads[:owner] + payloads[owner + 1 :]
        assert [(each.record, each.offset) for each in errors] == [(owner, owners.index(owner))]


@pytest.mark.parametrize("size", [1, 11, 4090, 4096, 4107, 200_000])
@pytest.mark.parametrize("junk", [bytes, random.Random(0).randbytes])
def test_skipping_finds_the_record_after_junk(tmp_path, junk, size):
    before = framed([b"a"]) + junk(size) + framed([b"b"])
    errors = []
    good, _ = read(tmp_path, before + framed([b"c"])[:-1], on_damage=errors.append)
    assert good == [b"a", b"b"]
    assert [error.offset for error in errors] == [17, len(before)]


@pytest.mark.parametrize("format", ["tfrecord", "delimited"])
def test_a_cut_inside_a_record_is_reported(tmp_path, format):
    first, second = framed([b"one"], format), framed([bytes(130)], format)
    for size in range(1, len(second)):
        good, error = read(tmp_path, first + second[:size], format=format)
        assert (good, error.record, error.offset) == ([b"one"], 1, len(first))
        assert "cut off" in error.message


@pytest.mark.parametrize("compress", [gzip.compress, zlib.compress])
def test_damaged_compression_gives_the_records_before_it(tmp_path, examples, compress):
    records, content = examples
    packed = compress(content)
    for damaged, cause in [(packed[:-1], "cut off"), (flipped(packed, len(packed) - 2), "damaged")]:
        good, error = read(tmp_path, damaged)
        assert good == records
        assert cause in error.message
    for at in range(0, len(packed), 3):
        good, error = read(tmp_path, flipped(packed, at))
        assert good == (records[: len(good)] if error else records)


def peak_memory(function):
    tracemalloc.start()
    try:
        return function(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("size", "failure"), [(2**31 - 1, "cut off after 3 of"), (2**60, "limit of 2,147,483,647")]
)
def test_a_huge_declared_length_allocates_nothing(tmp_path, size, failure):
    length = size.to_bytes(8, "little")
    content = length + masked_crc32c(length).to_bytes(4, "little") + b"abc"
    (_, error), peak = peak_memory(lambda: read(tmp_path, content))
    assert failure in error.message
    assert peak < 4e6


def test_memory_is_constant(tmp_path):
    (tmp_path / "big").write_bytes(gzip.compress(framed([bytes(10_000)] * 3_000), 1))
    count, peak = peak_memory(lambda: sum(1 for _ in descodec.read_records(tmp_path / "big")))
    assert count == 3_000
    assert peak < 2e6


def test_a_fault_in_a_payload_has_its_offset_in_the_file(data, examples):
    from descodec.inputs.reading import open_input

    records, content = examples
    (data / "bad").write_bytes(content + framed([b"\x0a\x00\x07"]))
    with open_input("bad") as source, pytest.raises(descodec.DecodeError) as caught:
        list(source.map(source.codec.decode))
    assert (caught.value.record, caught.value.offset) == (len(records), len(content) + 12 + 2)
