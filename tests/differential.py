"""What must hold for any input at all. The seeded tests and the fuzzer both check it."""

from google.protobuf.message import DecodeError

import descodec


def fingerprint(codec, message):
    """Equal for equal messages, whatever their map order or the payloads of their NaNs."""
    return codec.to_text(message.SerializePartialToString(deterministic=True))


def check_binary(codec, data):
    """The walk accepts what upb accepts, reads the same values, and loses none of them."""
    try:
        message = codec.message_class.FromString(data)
    except DecodeError:
        for convert in (codec.to_dict, codec.to_json, codec.to_text, codec.decode):
            try:
                convert(data)
            except descodec.DecodeError as error:
                assert 0 <= error.offset <= len(data), error
            else:
                raise AssertionError(f"{convert.__name__} accepts what upb rejects")
        assert codec.validate(data)
        return False
    codec.validate(data)
    expected = fingerprint(codec, message)
    assert codec.to_text(data) == expected
    assert codec.to_text(codec.from_text(expected, partial=True)) == expected
    for back in (
        codec.from_dict(codec.to_dict(data), partial=True),
        codec.from_json(codec.to_json(data), partial=True),
        codec.decode(codec.encode(data, canonical=True, partial=True)),
    ):
        assert fingerprint(codec, back) == expected
    return True


def check_text(codec, parse, text):
    """Text is refused with an Error, or gives a message that survives conversion."""
    try:
        message = parse(text)
    except descodec.Error as error:
        assert all(line.isprintable() for line in str(error).split("\n"))
        return False
    return check_binary(codec, message.SerializePartialToString())
