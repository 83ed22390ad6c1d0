from google.protobuf import json_format, unknown_fields
from hypothesis import find, given
from schemas import cases

import descodec
from descodec.testing import messages


@given(cases())
def test_messages_are_complete_and_have_a_plain_json_form(case):
    codec, message = case
    assert message.IsInitialized()
    json_format.MessageToJson(message, descriptor_pool=codec.descriptor.file.pool)


def test_unknown_fields_come_on_request():
    codec = descodec.load("tensorflow")["tensorflow.NodeDef"]
    found = find(messages(codec, unknown=True), lambda m: len(unknown_fields.UnknownFieldSet(m)))
    assert not found.ListFields()
