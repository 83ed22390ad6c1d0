"""Times diffs from bytes beside C++ MessageDifferencer, and shows how they scale.

Usage: python benchmarks/diffs.py [INPUT...] [scaling]    (needs g++ and libprotobuf-dev)

Each input is compared with a copy that has two values edited: once as written, and once with every
map in another order. The C++ time includes its report, so ours is given with and without.
"""

import random
import subprocess
import sys
import tempfile
from functools import partial
from itertools import pairwise
from pathlib import Path

from inputs import INPUTS, SHARED
from timing import human, race

import descodec
from descodec.convert import shallow

# The lists that both sides match by name.
KEYS = {
    "tensorflow.GraphDef": {"node": "tensorflow.GraphDef.node"},
    "tensorflow.SavedModel": {"**.node": "tensorflow.GraphDef.node"}
    | {"**.node_def": "tensorflow.FunctionDef.node_def"},
    "tensorflow.RunMetadata": {"**.node": "tensorflow.GraphDef.node"},
    "onnx.ModelProto": {"graph.initializer": "onnx.GraphProto.initializer"},
}


def rewritten(plan, data, chance=None, target=None):
    """The message again: with `chance`, its maps shuffled; with `target`, one value edited.

    `target` runs from 0 to 1, and says how far along each level the edit lies.
    """
    level = shallow.split(plan, data)
    names = [name for name in level if name not in ("name", "@unknown")]
    largest = max(names, key=lambda name: len(shallow.join(plan, {name: level[name]})), default=0)
    for name in names:
        field, value = plan.by_name[name], level[name]
        held = field.message.fields[1] if field.is_map else field
        places = list(value) if field.is_map else range(len(value)) if field.repeated else [0]
        parts = value if field.repeated else [value]
        if target is not None and name == largest:
            place = places[int(target * len(places))]
            parts[place] = _edited(held, parts[place], target)
        for place in places if chance and held.is_message else []:
            parts[place] = rewritten(held.message, parts[place], chance)
        if chance and field.is_map:
            turn = chance.randrange(1, max(2, len(places)))
            parts = {key: parts[key] for key in places[turn:] + places[:turn]}
        level[name] = parts if field.repeated else parts[0]
    return shallow.join(plan, level)


def _edited(field, value, target):
    if field.is_message:
        return rewritten(field.message, value, target=target)
    if isinstance(value, str | bytes):
        return value + ("!" if isinstance(value, str) else b"!")
    return not value if isinstance(value, bool) else value + 1


def pairs(name):
    source = INPUTS[name]()
    codec = descodec.load(source.descriptors)[source.type_name]
    if name == "densenet121":
        a, b = source.data, (SHARED / "bench/densenet121_edited.pb").read_bytes()
    else:
        a = shallow.join(codec.plan, shallow.split(codec.plan, source.data))
        b = rewritten(codec.plan, rewritten(codec.plan, a, target=0.3), target=0.7)
    yield name, source, codec, a, b
    shuffled = rewritten(codec.plan, b, random.Random(0))
    if len(shuffled) == len(b) and shuffled != b:
        yield f"{name}, maps reordered", source, codec, a, shuffled


def compile_cpp(source, folder):
    program = folder / f"{source.parent.name}-differencer"
    subprocess.run(["g++", "-O2", source, "-o", program, "-lprotobuf"], check=True)
    return program


def time_cpp(programs, folder, label, source, codec, a, b):
    files = [folder / name for name in ("schema", "a", "b")]
    for file, data in zip(files, (source.descriptors, a, b), strict=True):
        file.write_bytes(data)
    keyed = []
    for field in KEYS.get(codec.name, {}).values():
        element = codec.descriptor.file.pool.FindFieldByName(field).message_type
        keyed += [field, f"{element.full_name}.name"]
    general, for_graphs = programs
    commands = [[general, files[0], codec.name, *files[1:], *keyed]]
    commands += [[for_graphs, *files]] * label.startswith("densenet121")
    outputs = [subprocess.check_output(command, text=True).split() for command in commands]
    return min(float(output[0]) for output in outputs), int(outputs[0][1])


def compare(names, folder):
    sources = [Path(__file__).with_name("differencer.cc"), SHARED / "bench/differencer.cc"]
    programs = [compile_cpp(source, folder) for source in sources]
    print("| Input | Changes (C++) | C++ | descodec | Ratio | With the report | Ratio |")
    print("| --- |" + " ---: |" * 6)
    for label, source, codec, a, b in (pair for name in names for pair in pairs(name)):
        keys = dict.fromkeys(KEYS.get(codec.name, ()), "name") or None

        def diff(codec=codec, a=a, b=b, keys=keys):
            return codec.diff(a, b, keys=keys)

        assert diff(), label
        assert not codec.diff(codec.patch(a, diff()), b), label
        theirs, lines = time_cpp(programs, folder, label, source, codec, a, b)
        times = race({"diff": diff, "report": lambda: str(diff())})
        cells = [f"{human(ours)} | {theirs / ours:.1f}x" for ours in times.values()]
        print(f"| {label} | {len(diff())} ({lines}) | {human(theirs)} | {' | '.join(cells)} |")


def scaling():
    """DenseNet's nodes, and ten and a hundred times as many under other names."""
    _, _, codec, a, b = next(pairs("densenet121"))
    print("\n| Against | Key | 3,521 nodes | Ten times | A hundred times | Growth |")
    print("| --- | --- |" + " ---: |" * 4)
    others = {
        "The edited copy": lambda copies: _repeated(codec, b, copies),
        "Its nodes shuffled": lambda copies: _repeated(codec, a, copies, random.Random(0)),
        "Every node renamed": lambda copies: _repeated(codec, a, map(str.upper, copies)),
    }
    for label, other in others.items():
        prefixes = ([f"c{copy:02}" for copy in range(size)] for size in (1, 10, 100))
        graphs = [(_repeated(codec, a, copies), other(copies)) for copies in prefixes]
        for key in ("name", None):
            calls = [partial(codec.diff, *pair, keys=key and {"node": key}) for pair in graphs]
            times = list(race(dict(enumerate(calls))).values())
            growth = ", ".join(f"{more / less:.1f}x" for less, more in pairwise(times))
            print(f"| {label} | {key} | {' | '.join(map(human, times))} | {growth} |")


def _repeated(codec, graph, prefixes, chance=None):
    plan = codec.plan.by_name["node"].message
    levels = [shallow.split(plan, node) for node in shallow.split(codec.plan, graph)["node"]]
    renamed = (level | {"name": prefix + level["name"]} for prefix in prefixes for level in levels)
    nodes = [shallow.join(plan, level) for level in renamed]
    if chance:
        chance.shuffle(nodes)
    return shallow.join(codec.plan, {"node": nodes})


if __name__ == "__main__":
    wanted = sys.argv[1:] or [*INPUTS, "scaling"]
    with tempfile.TemporaryDirectory() as scratch:
        compare([name for name in wanted if name != "scaling"], Path(scratch))
    if "scaling" in wanted:
        scaling()
