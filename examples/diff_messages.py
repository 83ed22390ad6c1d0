"""Edits a serialized graph, lists what changed, and applies the same changes as a patch.

python diff_messages.py [GRAPH]
"""

import sys
from pathlib import Path

import descodec.tf

(file,) = sys.argv[1:] or [Path(__file__).parent / "data/graph.pb"]
codec = descodec.tf.schema()["GraphDef"]
old = Path(file).read_bytes()

graph = codec.decode(old)
graph.node[0].device = "/gpu:0"
graph.node.add(name="check", op="CheckNumerics", input=[graph.node[0].name])
new = codec.encode(graph)

changes = codec.diff(old, new, keys={"node": "name"})
print(changes)
print("The patch rebuilds it:", not codec.diff(codec.patch(old, changes.to_patch()), new))
