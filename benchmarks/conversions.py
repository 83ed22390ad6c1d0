"""Times each conversion beside its peers, after checking that their results agree.

python benchmarks/conversions.py [--only OPERATION] [INPUT ...]
"""

import argparse
import platform
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import orjson
import protobuf
from google.protobuf import descriptor_pb2, json_format, text_format
from inputs import INPUTS
from protobuf.wkt import FileDescriptorSet
from timing import human, race

import descodec
from descodec.convert.compilation import COMPILED

try:
    import protoruf
except ImportError:  # It needs Python 3.12.
    protoruf = None


class Bench:
    """One input, in every form, and each library's way to convert it."""

    def __init__(self, source):
        self.name, self.data = source.type_name, source.data
        schema = descodec.load(source.descriptors)
        self.codec = schema[self.name]
        self.message = self.codec.decode(self.data)
        self.plain = self.codec.decode(self.data)  # Peers lose unknown fields.
        self.plain.DiscardUnknownFields()
        self.json = self.codec.to_json(self.plain)
        self.dict = orjson.loads(self.json)
        self.descriptors = _with_json_names(source.descriptors, schema.pool)
        self.ruf = protoruf and protoruf.DescriptorCache(self.descriptors)
        registry = FileDescriptorSet.from_binary(self.descriptors).to_registry()
        self.py = registry.message(self.name).type

    def bytes_to_dict(self):
        codec, data, name = self.codec, self.data, self.name
        return self.from_dict, {
            "descodec": lambda: codec.to_dict(data, "json"),
            "google.protobuf": lambda: json_format.MessageToDict(self.parse(data)),
            "protobuf-py": lambda: protobuf.message_to_json_value(self.py.from_binary(data)),
            "protobuf-py + orjson": lambda: orjson.loads(self.py.from_binary(data).to_json()),
            "protoruf + orjson": lambda: orjson.loads(self.ruf.protobuf_to_json(data, name)),
        }

    def dict_to_bytes(self):
        codec, tree, name = self.codec, self.dict, self.name
        return self.parse, {
            "descodec": lambda: codec.encode(tree, "json"),
            "google.protobuf": lambda: json_format.ParseDict(tree, self.new()).SerializeToString(),
            "protobuf-py": lambda: protobuf.message_from_json_value(self.py, tree).to_binary(),
            "protobuf-py + orjson": lambda: self.py.from_json(orjson.dumps(tree)).to_binary(),
            "protoruf + orjson": lambda: self.ruf.json_to_protobuf(
                orjson.dumps(tree).decode(), name
            ),
        }

    def bytes_to_json(self):
        codec, data, name = self.codec, self.data, self.name
        return lambda text: self.from_dict(orjson.loads(text)), {
            "descodec": lambda: codec.to_json(data),
            "google.protobuf": lambda: json_format.MessageToJson(self.parse(data), indent=None),
            "protobuf-py": lambda: self.py.from_binary(data).to_json(),
            "protoruf": lambda: self.ruf.protobuf_to_json(data, name),
        }

    def json_to_message(self):
        codec, text, name = self.codec, self.json, self.name
        return lambda made: self.parse(made.to_binary()) if isinstance(made, self.py) else made, {
            "descodec": lambda: codec.from_json(text),
            "google.protobuf": lambda: json_format.Parse(text, self.new()),
            "protobuf-py": lambda: self.py.from_json(text),
            "protoruf": lambda: self.parse(self.ruf.json_to_protobuf(text, name)),
        }

    def message_to_dict(self):
        codec, message = self.codec, self.message
        return self.from_dict, {
            "descodec": lambda: codec.to_dict(message, "json"),
            "google.protobuf": lambda: json_format.MessageToDict(message),
        }

    def bytes_to_text(self):
        codec, data = self.codec, self.plain.SerializeToString()
        return lambda text: text_format.Parse(text, self.new()), {
            "descodec": lambda: codec.to_text(data),
            "google.protobuf": lambda: text_format.MessageToString(self.parse(data)),
        }

    def text_to_message(self):
        codec, text = self.codec, self.codec.to_text(self.plain)
        return lambda made: made, {
            "descodec": lambda: codec.from_text(text),
            "google.protobuf": lambda: text_format.Parse(text, self.new()),
        }

    def protoc(self, operation):
        """The best CPU time of a whole run of protoc, for the operations that it has."""
        if not shutil.which("protoc"):
            return {}
        if operation == "bytes_to_text":
            flag, data = "--decode", self.data
        elif operation == "text_to_message":
            flag, data = "--encode", self.codec.to_text_bytes(self.plain)
        else:
            return {}
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "set").write_bytes(self.descriptors)
            file = self.codec.descriptor.file.name
            command = ["protoc", f"--descriptor_set_in={folder}/set", f"{flag}={self.name}", file]
            return {"protoc": min(_child_seconds(command, data) for _ in range(3))}

    def new(self):
        return self.codec.message_class()

    def parse(self, data):
        return self.codec.message_class.FromString(data)

    def from_dict(self, tree):
        return json_format.ParseDict(tree, self.new(), ignore_unknown_fields=True)


OPERATIONS = [
    "bytes_to_dict",
    "dict_to_bytes",
    "bytes_to_json",
    "json_to_message",
    "message_to_dict",
    "bytes_to_text",
    "text_to_message",
]


def _with_json_names(descriptors, pool):
    """protobuf-py refuses ordinary JSON unless every field has its `json_name`."""
    files = descriptor_pb2.FileDescriptorSet.FromString(descriptors)
    pending = [(file.package, message) for file in files.file for message in file.message_type]
    while pending:
        scope, message = pending.pop()
        name = f"{scope}.{message.name}".lstrip(".")
        for field in message.field:
            field.json_name = pool.FindFieldByName(f"{name}.{field.name}").json_name
        pending += [(name, nested) for nested in message.nested_type]
    return files.SerializeToString()


def _child_seconds(command, data):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, input=data, stdout=subprocess.DEVNULL, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", default=[name for name in INPUTS if name != "huge"])
    parser.add_argument("--only", action="append", choices=OPERATIONS)
    arguments = parser.parse_args()
    print(f"Python {platform.python_version()}, {'compiled' if COMPILED else 'interpreted'}\n")
    print("| Input | Operation | descodec | Fastest peer | Ratio | Over google.protobuf |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name in arguments.inputs:
        bench = Bench(INPUTS[name]())
        for operation in arguments.only or OPERATIONS:
            read_back, contenders = getattr(bench, operation)()
            contenders = {k: call for k, call in contenders.items() if protoruf or "ruf" not in k}
            wrong = [key for key, call in contenders.items() if read_back(call()) != bench.plain]
            assert not {"descodec", "google.protobuf"} & set(wrong), f"{wrong} on {operation}"
            times = race(contenders) | bench.protoc(operation)
            ours = times.pop("descodec")
            peer = min(times, key=times.get)
            peer_name = f"{peer}, inexact" if peer in wrong else peer
            cells = [
                name,
                operation.replace("_", " "),
                human(ours),
                f"{human(times[peer])} ({peer_name})",
            ]
            cells += [f"{times[other] / ours:.2f}x" for other in (peer, "google.protobuf")]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
