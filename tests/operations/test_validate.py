import json

from support import run


def test_every_problem_is_listed_with_its_path(data):
    (data / "order.json").write_text('{"orderId": -1, "state": "LOST", "itemz": []}')
    arguments = ["validate", "-s", "shop.binpb", "-t", "Order", "order.json"]
    result = run(*arguments)
    assert (result.exit_code, len(result.stdout.splitlines())) == (1, 3)
    assert "did you mean items?" in result.stdout
    report = json.loads(run(*arguments, "--json").stdout)
    assert report["valid"] is False
    paths = [problem["path"] for problem in report["files"][0]["problems"]]
    assert paths[:2] == ["order_id", "state"]


def test_the_worst_file_sets_the_status(shards, examples):
    assert run("validate", "graph.pb", "graph.pbtxt", "model_v1").exit_code == 0
    result = run("validate", "shards/*")
    assert result.exit_code == 1
    assert result.stdout.splitlines()[2:] == [
        f"shards/part.tfrecord-2-of-4: record 1: offset {len(examples[0][0]) + 16}: "
        "the checksum of its data does not match",
        "shards/part.tfrecord-3-of-4: ok (tensorflow.Example)",
    ]
    result = run("validate", "gone.pb", "graph.pb")
    assert result.exit_code == 2
    assert result.stdout == "graph.pb: ok (tensorflow.GraphDef; shapes checked only in part)\n"


def test_a_wrong_type_is_invalid_and_gets_a_suggestion(data):
    result = run("validate", "graph.pb", "-t", "SavedModel")
    assert result.exit_code == 1
    assert "use -t tensorflow.GraphDef" in result.stdout
    assert "saved_model_schema_version" in result.stdout


def test_a_damaged_tensor_is_named(data):
    with open("model_v1/variables/variables.data-00000-of-00001", "r+b") as file:
        file.write(b"oops")
    result = run("validate", "model_v1")
    assert result.exit_code == 1
    assert result.stdout.startswith('model_v1: offset 0: tensors["hidden1/kernel')


def test_the_list_is_capped_and_the_rest_counted(data):
    result = run("validate", "-", "-t", "Example", input=b'{"features": 1}\n' * 130)
    lines = result.stdout.splitlines()
    assert (len(lines), lines[-1]) == (101, "standard input: and 30 more")


def test_a_state_file_stands_for_its_checkpoint(data):
    (data / "checkpoint").write_text('model_checkpoint_path: "model_v1/variables/variables"')
    assert run("validate", "checkpoint").stdout == "checkpoint: ok (checkpoint)\n"
    assert "modelCheckpointPath" in run("convert", "checkpoint").stdout
    (data / "model_v1/variables/variables.index").unlink()
    assert "is missing" in run("validate", "checkpoint").stdout


def test_names_from_outside_stay_text(data):
    (data / "graph.pb").rename("a\x1b[2J.pb")
    result = run("validate", "a*.pb", "b\x1b.pb")
    assert result.stdout.startswith("a\\u001b[2J.pb: ok")
    assert result.stderr.startswith("Error: b\\u001b.pb: ")


def test_a_model_is_not_valid_as_another_type(data):
    result = run("validate", "model_v1", "-t", "GraphDef")
    assert result.exit_code == 1 and "not a tensorflow.GraphDef" in result.stdout
    assert run("validate", "model_v1/variables/variables", "-t", "GraphDef").exit_code == 2
    assert run("validate", "model_v1", "-t", "SavedModel").exit_code == 0


def test_a_search_that_stopped_says_so(data):
    (data / "a.json").write_text(json.dumps({"items": [{"quantity": "x"}] * 150}))
    result = run("validate", "a.json", "-s", "shop.binpb", "-t", "Order")
    assert result.stderr == "a.json: the search of a message stops at 100 problems\n"
