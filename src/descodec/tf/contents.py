"""The messages in a file of one of TensorFlow's usual types, with nothing given but its path."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice

from descodec.codec import Codec
from descodec.diffing.scan import checked
from descodec.errors import DecodeError, Error, UnclearTypeError
from descodec.files.formats import detect_format
from descodec.files.locations import blame
from descodec.files.opening import open_file
from descodec.files.records import READERS
from descodec.tf import recognition
from descodec.tf.bundled import schema


@contextmanager
def open_contents(path: str) -> Iterator[tuple[Codec, bytes | Iterator[bytes]]]:
    """Gives the type, and the sound wire bytes of the file's one message or of its records."""
    with open_file(path) as file:
        with blame(path):
            format = detect_format(path, file)
            records = iter(READERS[format](file.stream, None, path)) if format in READERS else None
            first = [file.read()] if records is None else list(islice(records, 20))
            codec = _codec(path, format, first)

        def read(payload: bytes) -> bytes:
            with blame(path):
                return _wire_bytes(codec, format, payload)

        yield codec, read(first[0]) if records is None else map(read, chain(first, records))


def read_model(model_file: str) -> bytes:
    """Returns the wire bytes of a `saved_model.pb` or `saved_model.pbtxt`."""
    with open_contents(model_file) as (codec, data):
        if codec.name != "tensorflow.SavedModel" or not isinstance(data, bytes):
            raise DecodeError(f"this is a {codec.name}, not a SavedModel", file=model_file)
        return data


def _codec(path: str, format: str, payloads: list[bytes]) -> Codec:
    name = None
    if format in ("binary", "delimited", "tfrecord"):
        name = recognition.type_of_records(payloads)
    elif payloads and not recognition.type_by_name(path):
        for usual in recognition.USUAL_TYPES:
            with suppress(Error):
                _wire_bytes(schema()[usual], format, payloads[0])
                return schema()[usual]
    if name := name or recognition.type_by_name(path):
        return schema()[name]
    raise UnclearTypeError(
        "its message type is unclear; read it with its type, and pass the message"
    )


def _wire_bytes(codec: Codec, format: str, payload: bytes) -> bytes:
    if format == "text":
        return codec.encode_text(payload)
    return codec.encode_json(payload) if "json" in format else checked(codec.plan, payload)
