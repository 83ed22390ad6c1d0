"""A dataset that would stop or ruin training is a difference, and a restarted run is purged."""

import json

import numpy as np
import pytest
from support import compile_proto, run

import descodec
import descodec.tf

EXAMPLE = descodec.tf.schema()["Example"]
FAULTY = (1200, 3400, 4999)


def example(**features):
    kinds = {int: "int64_list", float: "float_list", bytes: "bytes_list"}
    held = {
        name: {kinds[type(values[0])]: {"value": values}}
        for name, values in features.items()
        if values is not None
    }
    return EXAMPLE.encode({"features": {"feature": held}})


def people(seed, **faults):
    rng = np.random.default_rng(seed)
    for number in range(5000):
        features = {
            "emb": rng.normal(size=8).tolist(),
            "label": [int(rng.integers(10))],
            "age": [float(rng.integers(18, 91))],
        }
        yield example(**features | (faults if number in FAULTY else {}))


@pytest.fixture
def compare(tmp_path):
    def compare(a, b, codec=EXAMPLE, **options):
        for side, records in [("a", list(a)), ("b", list(b))]:
            for shard, start in enumerate(range(0, len(records), 1000)):
                (tmp_path / side).mkdir(exist_ok=True)
                path = tmp_path / side / f"part-{shard:02}.tfrecord"
                descodec.write_records(path, records[start : start + 1000])
        return descodec.diff_files(
            tmp_path / "a", tmp_path / "b", type=codec, stats=True, **options
        )

    return compare


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"emb": [0.5] * 7}, "always 8 values in A, but fails 3 times in B: first 7 values"),
        ({"label": None}, "always there in A, but fails 3 times in B: first missing"),
        ({"label": [10]}, "always one of 10 values in A, but fails 3 times in B: first 10"),
        ({"age": [float("nan")]}, "always finite in A, but fails 3 times in B: first nan"),
        ({"age": [float("inf")]}, "always finite in A, but fails 3 times in B: first inf"),
        ({"age": [1e30]}, "always at most 90 in A, but fails 3 times in B: first 1e+30"),
    ],
)
def test_what_always_held_is_reported_however_seldom_it_fails(compare, fault, words):
    (change,) = compare(people(0), people(1, **fault))
    assert [str(change.path)] == list(fault)
    assert change.details["summary"] == f"{words} in record 200 of part-01.tfrecord"


def test_like_datasets_are_equal_and_a_threshold_lets_a_few_faults_pass(compare):
    assert not compare(people(0), people(1))
    assert not compare(people(0), people(1, label=None), threshold=0.01)


def test_a_feature_that_a_whole_shard_lacks_is_counted(compare):
    lacking = [example(id=[1], label=[1])] * 4000 + [example(id=[1])] * 2
    (change,) = compare(lacking[:4000], lacking)
    assert "fails 2 times in B: first missing in record 0 of part-04" in change.details["summary"]


@pytest.mark.parametrize("seed", range(5))
def test_a_long_tail_breaks_no_invariant(compare, seed):
    def sample(rng):
        for _ in range(3000):
            word = b"w%d" % rng.zipf(1.7)
            tails = {"wealth": [float(rng.pareto(1))], "swing": [float(rng.standard_cauchy())]}
            yield example(word=[word], count=[int(rng.poisson(0.3))], **tails)

    rng = np.random.default_rng(seed)
    assert not compare(sample(rng), sample(rng))


def test_values_that_are_all_different_are_compared_by_their_order(compare):
    def ids(prefix, start, seed):
        rng = np.random.default_rng(seed)
        for _ in range(5000):
            name = b"customer-%b%b" % (prefix, rng.bytes(6).hex().encode())
            yield example(name=[name], key=[2**62 + start + int(rng.integers(200))])

    assert not compare(ids(b"A", 0, 0), ids(b"A", 0, 1))
    found = compare(ids(b"A", 0, 0), ids(b"B", 200, 1))
    assert [str(change.path) for change in found] == ["key", "name"]


def test_lists_of_one_length_are_compared_position_by_position(compare):
    def labels(classes):
        return [example(label=np.eye(5, dtype=int)[each].tolist()) for each in classes]

    rng = np.random.default_rng(0)
    balanced = labels(rng.integers(5, size=3000))
    assert not compare(balanced, labels(rng.integers(5, size=3000)))
    (change,) = compare(balanced, labels([0] * 3000))
    assert change.details["summary"].startswith("values moved at [0]: mean 0.")


def test_a_rare_class_that_is_gone_is_a_finding(compare):
    clicks = [example(click=[int(number % 200 == 0)]) for number in range(10_000)]
    (change,) = compare(clicks, [example(click=[0])] * 10_000)
    assert change.details["summary"] == "1 was in 0.5% of the records, and is gone"


def test_a_rare_class_that_shrinks_is_a_finding(compare):
    def clicks(period):
        return [example(click=[int(number % period == 0)]) for number in range(20_000)]

    (change,) = compare(clicks(125), clicks(5000))
    assert change.details["summary"] == "the share of 1 moved: 0.8% -> 0.02%"
    assert not compare(clicks(125), clicks(150))


@pytest.mark.parametrize(
    ("draw", "fault", "words"),
    [
        (lambda rng: [int(rng.integers(400))], [400], "always at most 399 in A"),
        (lambda rng: [int(rng.integers(50_000))], [-1], "never negative in A, but fails 1 time"),
        (lambda rng: [rng.bytes(rng.integers(50, 90))], [b""], "first an empty string"),
    ],
)
def test_one_record_past_a_cliff_is_a_finding(compare, draw, fault, words):
    rng = np.random.default_rng(0)
    a, b = ([example(y=draw(rng)) for _ in range(5000)] for _ in "ab")
    assert not compare(a, b)
    (change,) = compare(a, [*b[1:], example(y=fault)])
    assert words in change.details["summary"]


def test_a_new_label_is_a_finding_though_the_classes_are_uneven(compare):
    labels = [example(y=[label]) for label in [0] * 9000 + [1] * 800 + [2] * 200]
    (change,) = compare(labels, [*labels[1:], example(y=[3])])
    assert "always one of 3 values" in change.details["summary"]


def test_a_list_past_the_length_at_which_a_was_cut_off_is_a_finding(compare):
    lists = [example(y=[1] * min(1 + number % 50, 30)) for number in range(1000)]
    (change,) = compare(lists, [*lists[1:], example(y=[1] * 31)])
    assert "at most 30 values in A" in change.details["summary"]


@pytest.mark.parametrize(
    "new", [{"x": [float("nan")]}, {"x": [1e6]}, {"id": [10**6]}, {"word": [b"new"]}]
)
def test_the_verdict_names_what_is_new_and_too_rare_to_judge(compare, new):
    rng = np.random.default_rng(0)
    rows = [{"x": [rng.random()], "id": [number], "word": [b"w"]} for number in range(100)]
    a = [example(**row) for row in rows]
    assert not compare(a, a).caveats
    (caveat,) = compare(a, [*a[1:], example(**rows[0] | new)]).caveats
    assert caveat.endswith(f"too seldom to tell from chance, in: {next(iter(new))}")


@pytest.mark.parametrize(
    ("draw", "fault", "words"),
    [
        (
            lambda rng: {"x": [rng.normal(0, 1e4), rng.random()]},
            {"x": [0.0, 9.0]},
            "of the lists go outside A's range at [1]",
        ),
        (
            lambda rng: {"x": np.eye(10)[rng.integers(10)].tolist()},
            {"x": [0.0] * 10},
            "go outside A's range in their sum",
        ),
        (
            lambda rng: dict.fromkeys("xy", [1] * rng.integers(1, 9)),
            {"x": [1] * 4, "y": [1] * 5},
            "always as long as x in A",
        ),
        (lambda rng: {"x": [b"%.2f" % rng.normal(0, 99)]}, {"x": [b"null"]}, '"null"'),
        (lambda rng: {"x": [b"%d" % rng.integers(10**6)]}, {"x": [b"77.0"]}, 'first "77.0"'),
    ],
)
def test_a_fault_that_pooled_values_hide_is_a_finding(compare, draw, fault, words):
    rng = np.random.default_rng(0)
    a, b = ([example(**draw(rng)) for _ in range(2000)] for _ in "ab")
    assert not compare(a, b)
    b[::50] = [example(**fault)] * 40
    assert words in str(compare(a, b))


def test_the_verdict_names_an_id_that_is_out_of_range_for_its_position(compare):
    a = [example(ids=[number % 1000, number % 5, number % 100]) for number in range(2000)]
    assert "first 8 in" in str(compare(a, [*a[1:], example(ids=[0, 8, 0])]))
    (caveat,) = compare(a, [*a[1:], example(ids=[0, 0, 108])]).caveats
    assert caveat.endswith("in: ids")


def test_the_verdict_names_raw_arrays(compare):
    rng = np.random.default_rng(0)
    records = [
        example(raw=[b"\xff" * 100 + rng.random(8).tobytes()], word=["é".encode()])
        for _ in range(250)
    ]
    assert compare(records, records).caveats == ["compared only as bytes: raw"]


def test_the_verdict_names_what_statistics_do_not_reach(compare):
    source = """syntax = "proto3"; import "google/protobuf/any.proto";
        message M {
          int32 n = 1; M child = 2; google.protobuf.Any any = 3; map<string, int32> m = 4;
        }"""
    codec = descodec.load(compile_proto(source))["M"]
    inner = {"child": {"n": 1}, "any": {"@type": "/M", "n": 1}}
    a, b = ([codec.encode(inner | {"m": {"x": x, "y": 3 - x}})] * 300 for x in (1, 2))
    assert str(compare(a, b, codec)).splitlines()[-1] == (
        "No differences (compared only as bytes: child, any.value; not compared key by key: m)"
    )


def test_a_restart_takes_back_the_steps_after_it(shared):
    folder = shared / "gates/runs/restarted"
    steps = json.loads(run("show", folder, 'tags["loss"]', "--json").stdout)
    assert list(steps) == list("01234567")
    assert [steps[each] for each in "567"] == [0.5] * 3
    assert descodec.read_table(folder)["step"].to_pylist() == list(range(8))
    for command in (["show"], ["convert", "--to=csv"]):
        assert "Left out 5 values that a restart took back" in run(*command, folder).output
    assert "10 values that a restart took back" in run("diff", folder, folder).stdout
    assert run("convert", folder).stdout.count("simpleValue") == 13


def test_an_image_of_another_size_and_an_infinity_among_nans_are_found(compare):
    def records(seed, is_faulty):
        rng = np.random.default_rng(seed)
        for number in range(5000):
            ratio = float("nan") if number % 50 == 1 else float(rng.random())
            if is_faulty and number in FAULTY:
                yield example(image=[rng.bytes(48)], ratio=[float("inf")])
            else:
                yield example(image=[rng.bytes(16)], ratio=[ratio])

    assert not compare(records(1, False), records(2, False))
    report = " ".join(str(compare(records(1, False), records(2, True))).split())
    assert "always 16 bytes in A, but fails 3 times in B: first 48 bytes" in report
    assert "always finite or NaN in A, but fails 3 times in B: first inf" in report


def test_a_token_that_every_record_had_is_missed_among_thousands(compare):
    def sequences(seed, end):
        rng = np.random.default_rng(seed)
        for _ in range(1000):
            yield example(tokens=[*rng.integers(1000, 30_000, 300).tolist(), end or 1000])

    assert not compare(sequences(1, 102), sequences(2, 102))
    report = str(compare(sequences(1, 102), sequences(2, None)))
    assert "102 was in 100% of the records, and is gone" in report


@pytest.mark.parametrize(("label", "rule"), [(-1, "at least 0"), (100, "at most 99")])
def test_labels_that_fill_a_range_must_stay_in_it(compare, label, rule):
    a = [example(label=[number % 100]) for number in range(5000)]
    assert f"always {rule} in A, but fails 1 time" in str(compare(a, [*a, example(label=[label])]))


def test_a_new_token_in_every_record_is_found(compare):
    def sequences(seed, end):
        rng = np.random.default_rng(seed)
        for _ in range(1000):
            yield example(tokens=rng.integers(32_000, size=rng.integers(200, 300)).tolist() + end)

    report = str(compare(sequences(1, []), sequences(2, [50_256])))
    assert "100% of the records go outside A's 0 to 31999" in report


def test_a_share_of_empty_strings_that_grows_is_a_finding(compare):
    rng = np.random.default_rng(0)

    def texts(share):
        return [
            example(text=[b"" if rng.random() < share else rng.bytes(rng.integers(1, 99))])
            for _ in range(20_000)
        ]

    assert not compare(texts(0.002), texts(0.002))
    assert "0.2% -> 1.1%" in str(compare(texts(0.002), texts(0.01)))


def scores_and_income(rng):
    return [rng.normal(), rng.lognormal(11, 0.5) if rng.random() < 0.7 else float("nan")]


def points(rng):
    return (rng.random((rng.integers(1, 6), 2)) * [1920, 100]).ravel().tolist()


@pytest.mark.parametrize(
    ("draw", "fault", "words"),
    [
        (scores_and_income, [9999.0, 5e4], "at [0] in A, but fails 1 time in B: first 9999"),
        (scores_and_income, [np.nan, 5e4], "at [0] in A, but fails 1 time in B: first nan"),
        (points, [1.0, 2.0, 3.0], "always a multiple of 2 values in A"),
        (points, [50.0, 1900.0], "at [1] in A, but fails 1 time in B: first 1900"),
    ],
)
def test_one_list_that_breaks_the_layout_of_the_others_is_a_finding(compare, draw, fault, words):
    rng = np.random.default_rng(0)
    a, b = ([example(x=draw(rng)) for _ in range(2000)] for _ in "ab")
    assert not compare(a, b)
    assert words in str(compare(a, [*b[1:], example(x=fault)]))


def test_steps_that_go_back_with_no_restart_are_counted(tmp_path):
    event = descodec.tf.schema()["tensorflow.Event"]
    loss = {"value": [{"tag": "loss", "simple_value": 1}]}
    path = tmp_path / "events.out.tfevents.1"
    descodec.write_records(path, [event.build(step=n, summary=loss) for n in [*range(10), 0, 1, 2]])
    assert "Kept 10 values that TensorBoard hides" in run("show", path).stdout
    assert "with 20 values that TensorBoard hides" in run("diff", path, path).stdout


@pytest.mark.parametrize(
    ("mean", "spread", "count", "fault"), [(170, 10, 5000, 1.7), (0, 1, 1500, 50.0)]
)
def test_one_far_value_is_never_a_bare_pass(compare, mean, spread, count, fault):
    rng = np.random.default_rng(0)
    a, b = ([example(x=[x]) for x in rng.normal(mean, spread, count).tolist()] for _ in "ab")
    assert str(compare(a, b)).endswith("No differences")
    found = compare(a, [*b[1:], example(x=[fault])])
    assert found or "what A never has" in found.caveats[0]


def test_zeros_in_place_of_some_values_are_a_finding(compare):
    rng = np.random.default_rng(0)
    a, b = ([example(x=[x]) for x in rng.normal(size=5000).tolist()] for _ in "ab")
    assert "zero in 0" in str(compare(a, b[150:] + [example(x=[0.0])] * 150))


@pytest.mark.parametrize("fault", [{"crowd": [0] * 9}, {"label": None}])
def test_an_optional_list_is_as_long_as_the_one_that_it_follows(compare, fault):
    rng = np.random.default_rng(0)

    def boxes(**faults):
        count = rng.integers(0 if not faults else 2, 6)
        lists = {"box": [0.5] * count, "label": [1] * count}
        lists["crowd"] = [0] * count if rng.random() < 0.7 else None
        return example(id=[1], **{name: x or None for name, x in (lists | faults).items()})

    a, b = ([boxes() for _ in range(2000)] for _ in "ab")
    assert not compare(a, b)
    assert "always as long as box in A, but fails 1 time" in str(compare(a, [*b, boxes(**fault)]))


def test_text_that_is_no_longer_utf8_is_a_finding(compare):
    a = [example(text=[f"café {n}".encode()]) for n in range(1000)]
    b = [*a[:-1], example(text=["café 999".encode("latin-1")])]
    assert "always UTF-8 in A, but fails 1 time in B" in str(compare(a, b))


def test_the_verdict_names_masks_and_rows_of_strings(compare):
    rng = np.random.default_rng(0)
    a = [
        example(mask=[rng.integers(20, size=64, dtype="u1").tobytes()], row=[b"fr", b"ios"])
        for _ in range(400)
    ]
    assert compare(a, a).caveats == [
        "compared only as bytes: mask",
        "not compared position by position: row",
    ]


def test_the_steps_of_a_sequence_are_compared_by_position(compare):
    codec = descodec.tf.schema()["SequenceExample"]

    def sequence(tokens):
        steps = [{"int64_list": {"value": [token]}} for token in tokens]
        return codec.encode({"feature_lists": {"feature_list": {"x": {"feature": steps}}}})

    a = [sequence([0, 0, number % 9 + 1]) for number in range(400)]
    b = [sequence([number % 9 + 1, 0, 0]) for number in range(400)]
    assert str(compare(a, a, codec)).endswith("No differences")
    assert "values moved at [0]" in str(compare(a, b, codec))


@pytest.mark.parametrize("spell", [lambda number: b"n%05d" % number, int])
def test_new_labels_among_thousands_are_a_finding(compare, spell):
    def labels(numbers):
        return [example(label=[spell(number)]) for number in numbers]

    rng = np.random.default_rng(0)
    a, b = (labels(2 * rng.integers(3000, size=size)) for size in (45_000, 5000))
    assert not compare(a, b)
    found = compare(a, b + labels(2 * rng.integers(3000, size=150) + 1))
    assert "of the records have a value that A never has" in str(found)


def test_another_workers_start_takes_nothing_back(tmp_path):
    event = descodec.tf.schema()["tensorflow.Event"]
    start = event.build(wall_time=1, session_log={"status": "START"})
    loss = event.build(wall_time=2, summary={"value": [{"tag": "loss", "simple_value": 1}]})
    descodec.write_records(tmp_path / "events.out.tfevents.1.a", [start, loss])
    descodec.write_records(tmp_path / "events.out.tfevents.1.b", [start])
    assert descodec.read_table(tmp_path).num_rows == 1
    assert "loss" in run("show", tmp_path).stdout
    assert not descodec.diff_files(tmp_path, tmp_path).caveats
