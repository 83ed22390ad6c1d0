"""The program that the official conformance runner talks to. It uses the public API alone."""

import struct
import sys

import descodec


def respond(schema, request):
    """Returns the fields of the response to a request, which is a Python-style dict."""
    if "jspb_payload" in request or request.get("requested_output_format") == "JSPB":
        return {"skipped": "JSPB is internal to Google"}
    codec = schema[request["message_type"]]
    if codec.name == "conformance.FailureSet":
        return {"protobuf_payload": b""}
    try:
        message = parse(codec, request)
    except descodec.Error as error:
        return {"parse_error": str(error)}
    try:
        return write(codec, message, request)
    except descodec.Error as error:
        return {"serialize_error": str(error)}


def parse(codec, request):
    if "protobuf_payload" in request:
        return codec.decode(request["protobuf_payload"])
    if "text_payload" in request:
        return codec.from_text(request["text_payload"])
    lenient = request["test_category"] == "JSON_IGNORE_UNKNOWN_PARSING_TEST"
    return codec.from_json(request["json_payload"], unknown="drop" if lenient else "keep")


def write(codec, message, request):
    if request["requested_output_format"] == "PROTOBUF":
        return {"protobuf_payload": codec.encode(message)}
    if request["requested_output_format"] == "JSON":
        return {"json_payload": codec.to_json(message, unknown="drop")}
    unknown = "keep" if request.get("print_unknown_fields") else "drop"
    return {"text_payload": codec.to_text(message, unknown=unknown)}


def main(descriptor_set):
    schema = descodec.load(descriptor_set)
    requests, responses = schema["ConformanceRequest"], schema["ConformanceResponse"]
    while header := sys.stdin.buffer.read(4):
        request = requests.to_dict(sys.stdin.buffer.read(*struct.unpack("<I", header)))
        response = responses.encode(respond(schema, request))
        sys.stdout.buffer.write(struct.pack("<I", len(response)) + response)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(sys.argv[1])
