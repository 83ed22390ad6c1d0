"""Loads a TensorFlow descriptor set, and builds a message with no generated class.

python load_descriptors.py [DESCRIPTOR_SET]
"""

import sys

import descodec

# With no argument this is the bundled set. A _pb2.py file or a TensorFlow wheel works as well.
schema = descodec.load(*sys.argv[1:] or ["tensorflow"])
print(f"{len(schema)} message types")

codec = schema["tensorflow.NodeDef"]
node = codec.build(name="conv", op="Conv2D", attr={"T": {"type": "DT_FLOAT"}})
print(codec.to_text(node))
