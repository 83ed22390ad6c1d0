import gzip
import io
import tracemalloc
import zipfile

import pytest
from support import run

import descodec
from descodec.files import records
from descodec.inputs import which_format


class Endless(io.RawIOBase):
    """A gzip file that holds `start`, and then one byte again and again."""

    def __init__(self, start, byte):
        self.pending = gzip.compress(start)
        self.member = gzip.compress(byte * (1 << 20))

    def read(self, size):
        part, self.pending = self.pending, self.member
        return part


def refusal_and_peak(file):
    tracemalloc.start()
    try:
        with pytest.raises(descodec.DecodeError) as caught:
            descodec.read(file, "GraphDef")
        return str(caught.value), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("start", [b"", b"\x0a\x02\x0a\x00"])
def test_endless_zeros_are_refused_at_the_first_damage(start):
    assert refusal_and_peak(Endless(start, b"\0"))[1] < 5e6


@pytest.mark.skipif(not records.__file__.endswith(".py"), reason="the limit is compiled in")
def test_an_endless_line_takes_no_more_than_the_limit(monkeypatch):
    limit = 1 << 25
    monkeypatch.setattr(records, "MAX_SIZE", limit)
    tracemalloc.start()
    try:
        with pytest.raises(descodec.LimitError):
            list(descodec.read_records(Endless(b'{}\n{}\n{}\n{"a": "', b"x"), "GraphDef"))
        assert tracemalloc.get_traced_memory()[1] < 1.3 * limit
    finally:
        tracemalloc.stop()


def test_a_line_that_outlasts_the_sample_is_still_json(tmp_path, monkeypatch):
    """All that follows its start is also a delimited stream."""
    monkeypatch.setattr(which_format, "_MOST_BYTES", 1 << 17)
    (tmp_path / "a.jsonl").write_text(f'{{"name": "{"x" * 300_000}"}}')
    assert len(list(descodec.read_records(tmp_path / "a.jsonl", "NodeDef"))) == 1


def test_a_file_in_no_format_is_one_problem():
    result = run("validate", "-", input=bytes(99))
    assert (result.exit_code, len(result.stdout.splitlines())) == (1, 1)


def test_files_in_a_zip_archive(data):
    with zipfile.ZipFile("z.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write("graph.pb")
        archive.write("graph.pb", "copy.pb")
        archive.write("graph.pbtxt")
    assert descodec.read("zip://graph.pb::z.zip") == descodec.read("graph.pb")
    assert run("validate", "zip://*.pb::z.zip").stdout.splitlines() == [
        "zip://copy.pb::z.zip: ok (tensorflow.GraphDef; shapes checked only in part)",
        "zip://graph.pb::z.zip: ok (tensorflow.GraphDef; shapes checked only in part)",
    ]


def test_a_git_lfs_pointer_gives_the_real_size():
    pointer = b"version https://git-lfs.github.com/spec/v1\r\noid sha256:00\r\nsize 12345\r\n"
    with pytest.raises(descodec.DecodeError, match="a file of 12,345 bytes"):
        descodec.read(io.BytesIO(pointer))
