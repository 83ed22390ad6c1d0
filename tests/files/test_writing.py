import gzip
import os
import stat
import zlib

import pytest

from descodec.files.writing import atomic_write


@pytest.mark.parametrize("failure", [ValueError, KeyboardInterrupt])
@pytest.mark.parametrize("name", ["old", "new", "new.gz"])
def test_a_failure_changes_nothing(tmp_path, name, failure):
    (tmp_path / "old").write_bytes(b"before")
    with pytest.raises(failure), atomic_write(tmp_path / name) as stream:
        stream.write(bytes(1 << 20))
        raise failure
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"old": b"before"}


def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    with atomic_write(tmp_path / "link") as stream:
        stream.write(b"after")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_bytes() == b"after"
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o600


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with atomic_write(tmp_path / "pipe") as stream:
            stream.write(b"through")
        assert reader.read() == b"through"


@pytest.mark.parametrize(
    ("name", "expand"), [("a.gz", gzip.decompress), ("a.zlib", zlib.decompress)]
)
def test_the_name_chooses_compression(tmp_path, name, expand):
    with atomic_write(tmp_path / name) as stream:
        stream.write(b"data")
    assert expand((tmp_path / name).read_bytes()) == b"data"


def test_a_missing_folder_is_blamed_on_the_name_that_was_given(tmp_path):
    with pytest.raises(OSError) as caught, atomic_write(tmp_path / "no/out"):
        pass
    assert caught.value.filename == str(tmp_path / "no/out")


def test_a_descriptor_that_the_shell_opened_is_appended_to(tmp_path):
    (tmp_path / "log").write_bytes(b"old ")
    with open(tmp_path / "log", "ab") as log, atomic_write(f"/dev/fd/{log.fileno()}") as stream:
        stream.write(b"new")
    assert (tmp_path / "log").read_bytes() == b"old new"
