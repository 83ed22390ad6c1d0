import hashlib
import json
import re

import pytest
from support import ROOT, compile_proto, expected, run

import descodec
import descodec.tf
from descodec.families import family_of
from descodec.query.parts import Part
from descodec.query.selecting import Selector

DATA = ROOT / "examples/data"
FILES = {name: answer for name, answer in expected()["files"].items() if answer["kind"] != "asset"}
SCHEMA = """
syntax = "proto2";
package p;
import "google/protobuf/any.proto";
import "google/protobuf/timestamp.proto";
enum Colour { RED = 0; BLUE = 1; }
message Item { optional string id = 1; optional float price = 2; optional Colour colour = 3; }
message Box {
  repeated Item items = 1;
  map<int32, string> labels = 2;
  optional google.protobuf.Any detail = 3;
  optional google.protobuf.Timestamp made = 4;
  optional string note = 5;
  extensions 100;
}
extend Box { optional Item extra = 100; }
"""


def show(*arguments):
    result = run("show", *arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def rows(*arguments):
    return [" ".join(line.split()) for line in show(*arguments).splitlines()]


@pytest.mark.parametrize("name", FILES)
def test_every_corpus_file_shows_on_one_screen_and_validates(shared, name):
    type_name = FILES[name].get("message_type") or ""
    flags = ["-t", type_name] if "/messages/" in name else []
    if type_name.startswith("onnx."):
        flags = ["-s", shared / "schemas/onnx-1.24.binpb", "-t", type_name]
    lines = show(shared / "corpus" / name, *flags).splitlines()
    assert 2 < len(lines) <= 40
    assert max(map(len, lines)) <= 80
    # TensorBoard's sample graphs are only for drawing, and TensorFlow refuses to import them.
    is_sound = not re.search(r"tensorboard/(sin-)?graph.pbtxt", name)
    assert run("validate", shared / "corpus" / name, *flags).exit_code == (0 if is_sound else 1)


def selector(plan, path):
    return Selector(family_of(plan.name).root(plan), path)


def digest(parts):
    codec = descodec.tf.schema()[parts[0].plan.name]
    return [json.dumps(codec.to_dict(part.value, "json"), sort_keys=True) for part in parts]


@pytest.mark.parametrize("name", [name for name in FILES if FILES[name].get("collections")])
def test_collections_open_as_tensorflow_reads_them(shared, name):
    codec = descodec.tf.schema()[FILES[name]["message_type"]]
    data = codec.encode(descodec.read(shared / "corpus" / name))
    start = "meta_graphs[0]." if codec.name.endswith("SavedModel") else ""
    for key, answer in FILES[name]["collections"].items():
        path = f'{start}collection_def["{key}"].bytes_list.value[*].({answer["message_type"]})'
        lines = digest(selector(codec.plan, path).parts(data))
        assert len(lines) == answer["count"]
        text = "".join(f"{line}\n" for line in lines)
        assert hashlib.sha256(text.encode()).hexdigest() == answer["sha256"]


@pytest.mark.parametrize("name", [name for name in FILES if FILES[name].get("graph_defs")])
def test_graphs_in_event_files_open_as_tensorflow_reads_them(shared, name):
    records = descodec.read_records(shared / "corpus" / name)
    wanted = selector(
        descodec.tf.schema()["tensorflow.Event"].plan, "graph_def.(tensorflow.GraphDef)"
    )
    graphs = digest([part for record in records for part in wanted.parts(record)])
    found = [hashlib.sha256(graph.encode()).hexdigest() for graph in graphs]
    assert found == [answer["sha256"] for answer in FILES[name]["graph_defs"]]


def test_graph_summaries_count_what_tensorflow_counts(shared):
    for name, answer in FILES.items():
        if answer.get("message_type") == "tensorflow.GraphDef":
            total = answer["node_count"] + answer["function_node_count"]
            assert f"Ops: {total:,} node" in show(shared / "corpus" / name)


def test_summaries_lead_with_what_each_kind_of_file_is_for(shared):
    model = rows(DATA / "model_v1")
    assert "in features float32 [?, 4] serving_default_features:0" in model
    assert "head/kernel float32 [8, 3] 96 B" in model
    graph = rows(shared / "corpus/tf/graphs/mobilenet_v2_a.pb")
    assert graph[2:7] == [
        "Inputs: 1",
        "image Placeholder float32 [?, 96, 96, 3]",
        "",
        "Outputs: 1",
        "Identity Identity float32",
    ]
    records = rows(DATA / "examples.tfrecord.gz")
    assert records[0] == "2,000 records of tensorflow.Example"
    assert "embedding float 8 values in 1,999 records" in records
    assert "train/accuracy scalars 50 0 to 49 0.21" in rows(shared / "corpus/tf/events/tf2_style")


def test_a_buffer_that_is_passed_on_is_allocated_once(tmp_path):
    def node(name, size, id):
        buffer = {"requested_bytes": size, "allocator_name": "gpu", "allocation_id": id}
        return {
            "node_name": name,
            "output": [{"tensor_description": {"allocation_description": buffer}}],
        }

    nodes = [node("small", 8, 1), node("large", 2048, 2), node("identity", 2048, 2)]
    stats = {"step_stats": {"dev_stats": [{"device": "/gpu:0", "node_stats": nodes}]}}
    (tmp_path / "run.pb").write_bytes(descodec.tf.schema()["RunMetadata"].encode(stats))
    listed = ["Largest allocations", "2.0 KiB gpu large", "8 B gpu small", ""]
    assert rows(tmp_path / "run.pb")[3:7] == listed


def test_all_lists_every_tensor_by_its_whole_name(shared):
    folder = shared / "corpus/tf/checkpoints/many_entries"
    listed = [line.split()[0] for line in show(folder, "--all").splitlines()[3:]]
    assert sorted(listed) == list(descodec.tf.read_checkpoint(folder))


def test_a_damaged_stream_is_summarized_up_to_the_damage(shared, tmp_path):
    data = (shared / "corpus/tf/records/examples.tfrecord").read_bytes()
    (tmp_path / "cut.tfrecord").write_bytes(data[:-9])
    result = run("show", tmp_path / "cut.tfrecord")
    assert result.stdout.startswith("The first 1,999 records")
    assert (result.exit_code, "record 1999" in result.stderr) == (2, True)


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    folder = tmp_path_factory.mktemp("box")
    (folder / "p.binpb").write_bytes(compile_proto(SCHEMA))
    value = {
        "items": [{"id": "a", "price": 0.95}, {"id": "b\x1b[2J", "colour": "BLUE"}],
        "labels": {-1: "minus"},
        "detail": {"@type": "type.googleapis.com/p.Item", "id": "inner"},
        "made": "2020-01-02T03:04:05Z",
        "[p.extra]": {"id": "x"},
        "@unknown": b"\x8a\x01\x02\x08\x07",
    }
    (folder / "box.pb").write_bytes(descodec.load(folder / "p.binpb")["Box"].encode(value))
    return ["-s", folder / "p.binpb", "-t", "Box", folder / "box.pb"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("items[0]", 'id: "a"\nprice: 0.95'),
        ("items[-1].id", r'"b\u001b[2J"'),
        ('items[colour="BLUE"].colour', "BLUE"),
        ('items[price=0.95,id="a"].id', '"a"'),
        ("items[*].price", "items[0].price: 0.95"),
        ("labels[-1]", '"minus"'),
        ("detail.(p.Item).id", '"inner"'),
        ("detail.id", '"inner"'),
        ("made", "2020-01-02T03:04:05Z"),
        ("(p.extra).id", '"x"'),
        ("#17.#1", "7"),
        ("**.colour", "items[1].colour: BLUE"),
    ],
)
def test_paths_select_in_any_schema(box, path, text):
    assert show(*box, path) == f"{text}\n"


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("itmes", "did you mean items?"),
        ("items[*].prize", "did you mean price?"),
        ("items[2]", "no element [2] among 2"),
        ("note", "note is not set"),
        ("labels[4]", "no key [4]"),
        ("**.note", "nothing matches"),
        ("**.nothing", "nothing at any depth"),
        ("items[", "bad path"),
    ],
)
def test_a_path_that_selects_nothing_says_why(box, path, cause):
    result = run("show", *box, path)
    assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr


def test_the_path_of_every_part_selects_that_part():
    def walk(part):
        for child in part.children():
            yield child
            yield from walk(child)

    data, plan = (DATA / "graph.pb").read_bytes(), descodec.tf.schema()["GraphDef"].plan
    for part in walk(Part(data, plan, {})):
        assert [each.path for each in selector(plan, str(part.path)).parts(data)] == [part.path]


def test_several_matches_are_labelled():
    listed = ['node[0].name: "x"', 'node[9].name: "unknown_rank"']
    assert rows(DATA / "graph.pb", 'node[op="Placeholder"].name') == listed


def test_tensors_appear_as_values():
    path = 'node[11].attr["value"].tensor'
    assert rows(DATA / "graph.pb", path)[:2] == ["float32 [3, 4] =", "[[7., 7., 7., 7.],"]
    assert " 42. " in show(DATA / "model_v2", 'tensors["hidden1/bias"]')
    graph = 'tensors["_CHECKPOINTABLE_OBJECT_GRAPH"].nodes[0].children[0].local_name'
    assert show(DATA / "model_v1/variables", graph) == '"hidden1"\n'


def test_a_huge_constant_is_shown_without_being_filled(tmp_path):
    tensor = {"dtype": 1, "tensor_shape": {"dim": [{"size": 4}] * 25}, "float_val": [2]}
    (tmp_path / "t.pb").write_bytes(descodec.tf.schema()["TensorProto"].encode(tensor))
    assert "".join(rows(tmp_path / "t.pb", "-t", "TensorProto", "--all")).endswith("each =2.")


def test_bytes_of_no_type_show_as_numbered_fields(tmp_path):
    data = b"\xf8\x06\x01\xaa\x06\x02hi\xb2\x06\x05\x0d\0\0\xc0\x3f\xf8\x06\x02"
    (tmp_path / "blob").write_bytes(data)
    assert rows(tmp_path / "blob")[2:] == [
        "#111: [1, 2]",
        '#101: "hi"',
        "#102.#1: 0x3fc00000 (1069547520 or 1.5)",
    ]


def test_deeply_nested_bytes_of_no_type_end_quickly(tmp_path):
    data = b""
    for _ in range(2000):
        data = b"\xba\x06" + bytes([len(data) & 127 | 128, len(data) >> 7]) + data
    (tmp_path / "blob").write_bytes(data)
    assert show(tmp_path / "blob", "--all").count("#103") == 101


def test_names_from_a_file_cannot_restyle_the_terminal(tmp_path):
    graph = {"node": [{"name": "a\x1b[31m\n", "op": "Placeholder"}]}
    (tmp_path / "g.pb").write_bytes(descodec.tf.schema()["GraphDef"].encode(graph))
    assert r"a\u001b[31m\n Placeholder" in rows(tmp_path / "g.pb")


def test_an_empty_stream_has_no_records_but_an_empty_model_is_trouble(tmp_path):
    (tmp_path / "a.tfrecord").touch()
    (tmp_path / "saved_model.pb").touch()
    assert run("show", tmp_path / "a.tfrecord").stdout == "0 records of no known type\n"
    result = run("show", tmp_path)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "it is empty" in result.stderr


def test_all_prints_a_selected_string_exactly(tmp_path):
    name = "a  b " * 100
    (tmp_path / "a.json").write_text(json.dumps({"name": name}))
    assert json.loads(show("-t", "NodeDef", tmp_path / "a.json", "name", "--all")) == name
