"""Converts a serialized message to a dict and to JSON, and back.

python convert_message.py [FILE TYPE]
"""

import sys
from pathlib import Path
from pprint import pprint

import descodec.tf

file, type_name = sys.argv[1:] or [Path(__file__).parent / "data/node_def.pb", "NodeDef"]
codec = descodec.tf.schema()[type_name]
data = Path(file).read_bytes()

pprint(codec.to_dict(data), depth=2, sort_dicts=False)
text = codec.to_json(data, indent=2)
print(text)
print("Lost on the way back:", codec.diff(data, codec.from_json(text)) or "nothing")
