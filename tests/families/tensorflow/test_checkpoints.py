import hashlib
import json
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, expected, run

import descodec
import descodec.tf
from descodec.families.tensorflow.checkpoints.bundle import Extent
from descodec.families.tensorflow.recognition import TABLE_MAGIC
from descodec.files.checksums import masked_crc32c
from descodec.tf import read_checkpoint, validate, write_npz

DATA = Path(__file__).with_name("data")
MODEL = ROOT / "examples/data/model_v1"
SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"


def digest(array):
    if array.dtype == object:
        data = b"".join(len(item).to_bytes(8, "little") + item for item in array.flat)
    else:
        data = array.tobytes()
    return hashlib.sha256(data).hexdigest()


def contents(path):
    return {name: (a.dtype, a.shape, digest(a)) for name, a in read_checkpoint(path).items()}


@pytest.mark.parametrize("prefix", expected()["checkpoints"])
def test_corpus_checkpoints_hold_what_tensorflow_reads(shared, prefix):
    answer = expected()["checkpoints"][prefix]
    checkpoint = read_checkpoint(shared / "corpus" / prefix)
    assert len(checkpoint) == answer["tensor_count"]
    listing = "".join(f"{name} {digest(array)}\n" for name, array in checkpoint.items())
    assert hashlib.sha256(listing.encode()).hexdigest() == answer["all_tensors_sha256"]
    names = {"FLOAT": "float32", "DOUBLE": "float64", "HALF": "float16", "STRING": "object"}
    for name, tensor in answer["tensors"].items():
        dtype = tensor["dtype"].removeprefix("DT_")
        assert checkpoint[name].dtype.name == names.get(dtype, dtype.lower())
        assert list(checkpoint[name].shape) == tensor["shape"]
    if graph := answer.get("object_graph"):
        data = checkpoint["_CHECKPOINTABLE_OBJECT_GRAPH"].item()
        tree = descodec.tf.schema()[graph["message_type"]].to_dict(data, "json")
        text = json.dumps(tree, sort_keys=True)
        assert hashlib.sha256(text.encode()).hexdigest() == graph["sha256"]


def test_every_name_for_a_checkpoint_opens_it(shared):
    folder = shared / "corpus/tf/checkpoints/tf1_multi_shard"
    names = ["", "checkpoint", "model.ckpt.index", "model.ckpt.data-00001-of-00002"]
    for name in names:
        assert contents(folder / name) == contents(folder / "model.ckpt")
    assert contents(MODEL) == contents(MODEL / "variables/variables.data-00000-of-00001")


def test_rare_dtypes():
    checkpoint = read_checkpoint(DATA / "rare")
    names = set(checkpoint) - {"grid", "words", "variant"}
    assert len(names) == 15
    for name in names:
        assert checkpoint[name].dtype.name == name.removeprefix("q")
        assert checkpoint[name].astype(float).tolist() == [0, 1, 3 if "uint" in name else -2]
    variant = descodec.tf.schema()["VariantTensorDataProto"].decode(checkpoint["variant"].item())
    assert [descodec.tf.to_numpy(tensor) for tensor in variant.tensors] == [1, 2]


@pytest.mark.parametrize("limit", [1, 3, 64, 399, 400, 900, 1200])
def test_slices_come_in_row_major_chunks_of_any_size(limit):
    tensors = read_checkpoint(DATA / "rare").tensors
    chunks = list(tensors["grid"].chunks(limit))
    assert max(map(len, chunks)) <= limit
    assert np.concatenate(chunks).tolist() == list(range(1200))
    assert np.concatenate(list(tensors["words"].chunks(limit))).tolist() == [
        b"a\0",
        b"",
        b"x" * 200,
    ]


@pytest.mark.parametrize("name", ["", "model", "model-00001-of-00002", "model-?????-of-00002"])
def test_legacy_shards(name):
    checkpoint = read_checkpoint(DATA / "legacy" / name)
    assert {name: array.tolist() for name, array in checkpoint.items()} == {
        "complex": [1 + 2j],
        "empty": [],
        "flag": True,
        "half": [1.5, -2],
        "split": [[0, 1, 2], [3, 4, 5]],
        "words": [b"a", b""],
    }


def test_a_checkpoint_is_a_lazy_mapping(tmp_path):
    shutil.copy(MODEL / "variables/variables.index", tmp_path)
    checkpoint = read_checkpoint(tmp_path)
    assert f"head/bias{SUFFIX}" in checkpoint
    assert checkpoint.tensors[f"head/kernel{SUFFIX}"].shape == (8, 3)
    assert checkpoint.get("absent") is None
    with pytest.raises(descodec.Error, match="did you mean head/bias"):
        checkpoint[f"head/bais{SUFFIX}"]
    with pytest.raises(descodec.DecodeError, match=r"00001: .*head/bias.* shard .* is missing"):
        checkpoint[f"head/bias{SUFFIX}"]


def test_a_copied_folder_is_read_and_not_the_one_that_its_state_file_names(tmp_path):
    shutil.copytree(MODEL.with_name("model_v2") / "variables", tmp_path, dirs_exist_ok=True)
    state = f'model_checkpoint_path: "{MODEL}/variables/variables"\r\n'
    (tmp_path / "checkpoint").write_text(state, encoding="utf-8-sig")
    assert f"inserted/bias{SUFFIX}" in read_checkpoint(tmp_path)


@pytest.mark.parametrize(
    "folder",
    [
        "tf/checkpoints/legacy_single_file",
        "tf/checkpoints/tf1_partitioned",
        "public/tensorflow-serving/half_plus_two_tf2/variables",
    ],
)
def test_a_flipped_byte_is_caught_or_changes_nothing(shared, tmp_path, folder):
    for file in (shared / "corpus" / folder).iterdir():
        if file.name != "checkpoint" and file.suffix != ".meta":
            shutil.copyfile(file, tmp_path / file.name)
    sound = contents(tmp_path)
    for file in list(tmp_path.iterdir()):
        data = file.read_bytes()
        harmless = 0
        for at, byte in enumerate(data):
            file.write_bytes(data[:at] + bytes([byte ^ (1 << at % 8)]) + data[at + 1 :])
            try:
                assert contents(tmp_path) == sound
                harmless += 1
            except descodec.Error:
                pass
        file.write_bytes(data)
        assert harmless <= (0 if ".data-" in file.name else 53)  # Padding, and an unused block.


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def block(entries):
    body = b"".join(b"\0" + varint(len(k)) + varint(len(v)) + k + v for k, v in entries)
    return body + bytes(4) + (1).to_bytes(4, "little")


def write_table(path, stored):
    """Writes a table of one block, which ends in the byte that says how it is compressed."""

    def sealed(data):
        return data + masked_crc32c(data).to_bytes(4, "little")

    index = block([(b"\xff", varint(0) + varint(len(stored) - 1))])
    footer = (bytes(2) + varint(len(stored) + 4) + varint(len(index))).ljust(40, b"\0")
    path.write_bytes(sealed(stored) + sealed(index + b"\0") + footer + TABLE_MAGIC)


def write_bundle(folder, entries, header=None):
    schema = descodec.tf.schema()
    rows = [(b"", schema["BundleHeaderProto"].encode(header or {"num_shards": 1}))]
    rows += [(key, schema["BundleEntryProto"].encode(entry)) for key, entry in entries.items()]
    write_table(folder / "x.index", block(rows) + b"\0")
    (folder / "x.data-00000-of-00001").write_bytes(bytes(8))


def shape(*sizes):
    return {"dim": [{"size": size} for size in sizes]}


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"dtype": 1, "shape": shape(2**40), "size": 8}, "its shape needs 4,398,046,511,104"),
        ({"dtype": 1, "shape": shape(2**40), "size": 2**42}, "past the file's end"),
        ({"dtype": 1, "shape": shape(2), "size": 8, "offset": -1}, "past the file's end"),
        ({"dtype": 7, "shape": shape(2**40), "size": 8}, "cut off"),
        ({"dtype": 21, "shape": shape(2**40), "size": 8}, "past the end"),
        ({"dtype": 1, "shape": shape(0, 2**40, 2**40)}, "past the limit"),
        ({"dtype": 1, "shape": shape(*[1] * 99), "size": 4}, "99 dimensions"),
        ({"dtype": 1, "shape": shape(-1)}, "not fully known"),
        ({"dtype": 77}, "number 77, is unknown"),
        ({"dtype": 1, "shape": shape(2), "slices": [{"extent": [{}]}]}, "slice of it is missing"),
        ({"dtype": 1, "shape": shape(2), "slices": [{"extent": [{"length": 3}]}]}, "outside"),
    ],
)
def test_false_claims_are_refused_and_allocate_nothing(tmp_path, entry, cause):
    write_bundle(tmp_path, {b"t": entry})
    tracemalloc.start()
    try:
        with pytest.raises(descodec.DecodeError, match=cause) as caught:
            read_checkpoint(tmp_path)["t"]
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
    assert str(caught.value.path) == 'tensors["t"]'


@pytest.mark.parametrize(("copies", "cause"), [(1, "hold 1 of its 2"), (2, "overlap")])
def test_slices_must_tile_their_tensor(tmp_path, copies, cause):
    part = {"dtype": 1, "shape": shape(1), "size": 4, "crc32c": masked_crc32c(bytes(4))}
    whole = {"dtype": 1, "shape": shape(2), "slices": [{"extent": [{"length": 1}]}] * copies}
    write_bundle(tmp_path, {b"\0t\0\1\1\1\x80\x81": part, b"t": whole})
    with pytest.raises(descodec.DecodeError, match=cause):
        read_checkpoint(tmp_path)["t"]


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        (varint(2**31) + b"\0a\1", "Snappy data is damaged"),
        (b"\5\xff\1", "damaged"),
        (block([]) + b"\7", "unknown method"),
        (b"\xff\xff\xff\xff\0", "restart points"),
        (b"\5\0\0" + block([]) + b"\0", "shares more"),
        (block([]) + b"\0", "no header"),
    ],
)
def test_bad_blocks_with_good_checksums(tmp_path, stored, cause):
    write_table(tmp_path / "x.index", stored)
    with pytest.raises(descodec.DecodeError, match=rf"x\.index: .*{cause}"):
        read_checkpoint(tmp_path)


def test_other_byte_orders_and_versions_are_refused(tmp_path):
    for header in [{"endianness": "BIG"}, {"version": {"min_consumer": 2}}]:
        write_bundle(tmp_path, {}, header)
        with pytest.raises(descodec.DecodeError, match=r"big-endian|version 2"):
            read_checkpoint(tmp_path)


def test_validation_names_each_damaged_tensor(model):
    assert validate(model) == []
    shard = model / "variables/variables.data-00000-of-00001"
    data = bytearray(shard.read_bytes())
    checkpoint = read_checkpoint(model)
    for name in ["head/bias", "hidden1/kernel"]:
        data[data.index(checkpoint[name + SUFFIX].tobytes())] ^= 1
    shard.write_bytes(data)
    problems = validate(model)
    assert [str(problem.path) for problem in problems] == [
        'tensors["head/bias"]',
        'tensors["hidden1/kernel"]',
    ]
    assert all("checksum" in p.message and shard.name in p.message for p in problems)
    assert validate(model / "variables") == problems


def test_validation_covers_every_part_of_a_saved_model(shared, tmp_path):
    source = shared / "corpus/public/tensorflow-serving/half_plus_two_tf2"
    codec = descodec.tf.schema()["SavedModel"]
    model = codec.decode((source / "saved_model.pb").read_bytes())
    constant = next(node for node in model.meta_graphs[0].graph_def.node if node.op == "Const")
    constant.attr["value"].tensor.dtype = 1
    constant.attr["value"].tensor.tensor_content = b"odd"
    (tmp_path / "saved_model.pb").write_bytes(codec.encode(model))
    (tmp_path / "fingerprint.pb").write_bytes((source / "fingerprint.pb").read_bytes()[:5])
    tensor, asset, variables, fingerprint = map(str, validate(tmp_path))
    assert 'attr["value"].tensor: it has 3 bytes' in tensor
    assert "assets/foo.txt is missing" in asset
    assert "fingerprint.pb" in fingerprint
    assert "variables.index is missing" in variables


def test_npz_holds_every_value_exactly(shared, tmp_path):
    for source in [shared / "corpus/tf/checkpoints/dtypes_a", DATA / "rare", DATA / "legacy"]:
        write_npz(source, tmp_path / "out.npz")
        checkpoint = read_checkpoint(source)
        with np.load(tmp_path / "out.npz") as saved:
            assert list(saved) == list(checkpoint)
            for name, array in checkpoint.items():
                back = saved[name]
                assert back.shape == array.shape
                if back.dtype.names:
                    items = [bytes(row["data"])[: row["length"]] for row in back.flat]
                    assert items == list(array.flat)
                else:
                    assert digest(back.astype(array.dtype)) == digest(array)


def test_a_damaged_checkpoint_leaves_no_npz(tmp_path):
    folder = shutil.copytree(DATA / "rare", tmp_path / "rare")
    shard = folder / "ckpt.data-00000-of-00001"
    shard.write_bytes(shard.read_bytes()[:-1])
    with pytest.raises(descodec.DecodeError, match="words"):
        write_npz(folder, tmp_path / "out.npz")
    assert list(tmp_path.iterdir()) == [folder]


def test_validate_finite_reads_each_tensor_once(model, monkeypatch):
    offsets, start = [], Extent.start
    monkeypatch.setattr(Extent, "start", lambda self: offsets.append(self.offset) or start(self))
    assert run("validate", "--finite", model).exit_code == 0
    assert len(offsets) == len(set(offsets)) == len(descodec.read_tensors(model))
