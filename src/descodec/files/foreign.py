"""Files that people take for protobuf or for a schema, and that are neither."""

import re

from descodec import wire
from descodec.errors import DecodeError

_LFS_POINTER = rb"version https://git-lfs\.github\.com/spec/(?:.*?\nsize (\d{1,20}))?"

_USE_GZIP = "only gzip and deflate are read"

# A pattern at the start of a file, what that file is, and what to do about it.
_SIGNATURES = [
    (rb"\x89HDF\r\n\x1a\n", "an HDF5 file, such as a Keras .h5 model", "h5py reads it"),
    (
        rb"PK\x03\x04.*keras_version",
        "a Keras archive",
        "Keras's model.export() makes a SavedModel of it",
    ),
    (rb"PK\x03\x04", "a zip archive", "unpack it first"),
    (rb".{99}\0.{157}ustar[\0 ]", "a tar archive", "unpack it first"),
    (rb"\xfd7zXZ\0", "compressed with xz", "decompress it first"),
    (rb"\x28\xb5\x2f\xfd", "compressed with Zstandard", "decompress it first"),
    (rb"\x01....\x28\xb5\x2f\xfd", "a gRPC frame that is compressed with Zstandard", _USE_GZIP),
    (rb"\x01....\xff\x06\0\0sNaPpY", "a gRPC frame that is compressed with Snappy", _USE_GZIP),
    (rb"\x04\x22\x4d\x18|\x02\x21\x4c\x18", "compressed with LZ4", "decompress it first"),
    (rb"\xff\x06\0\0sNaPpY", "compressed with framed Snappy", "decompress it first"),
    (rb"\x82SNAPPY\0", "compressed with Java's framing of Snappy", "decompress it first"),
    (
        rb"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f",
        "an ArrayRecord or a Riegeli file",
        "write its records as TFRecord first",
    ),
    (rb"BZh.1AY&SY", "compressed with bzip2", "decompress it first"),
    (rb"..\0\0TFL3", "a TFLite model", "that is a FlatBuffer, not protobuf"),
    (rb"(?i)(\xef\xbb\xbf)?\s*+<(!doctype html|html)", "a web page", "download the raw file"),
]


def explain_foreign(head: bytes) -> str | None:
    """Says what a file that starts with `head` is, and what to do, if it is of a foreign kind."""
    if pointer := re.match(_LFS_POINTER, head, re.DOTALL):
        file = f"a file of {int(pointer[1]):,} bytes" if pointer[1] else "a file"
        return f"this is a Git LFS pointer to {file}; fetch that with `git lfs pull`"
    for signature, kind, remedy in _SIGNATURES:
        if re.match(signature, head, re.DOTALL):
            return f"this is {kind}; {remedy}"
    if _is_hadoop_snappy(head):
        return "this is compressed with Hadoop's framing of Snappy; decompress it first"
    return None


def _is_hadoop_snappy(head: bytes) -> bool:
    """A block's size and its compressed size, and then raw Snappy, which repeats the first."""
    size, compressed = (int.from_bytes(head[at : at + 4], "big") for at in (0, 4))
    writer = wire.Writer()
    writer.varint(size)
    is_possible = 0 < size < 1 << 27 and 0 < compressed <= 32 + size + size // 6
    return is_possible and head.startswith(writer.finish(), 8)


def refuse_foreign(head: bytes) -> None:
    if explanation := explain_foreign(head):
        raise DecodeError(explanation)
