import pytest


@pytest.fixture
def write(tmp_path):
    """Writes files, given by relative path, under a scratch folder, and returns that."""

    def write(files):
        for name, contents in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return tmp_path

    return write
