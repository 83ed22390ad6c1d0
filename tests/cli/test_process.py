"""What only a real process shows: start-up, signals, pipes and terminals."""

import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress
from subprocess import PIPE
from unittest.mock import Mock

import pytest
from click.testing import CliRunner
from support import run

import descodec.codec
from descodec import cli
from descodec.cli import COMMANDS, main

DESCODEC = [sys.executable, "-m", "descodec"]


def test_version_says_how_it_was_built():
    build = "interpreted" if descodec.codec.__file__.endswith(".py") else "compiled"
    assert run("--version").stdout == f"descodec {descodec.__version__} ({build})\n"


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_an_example_and_fits(command):
    lines = run(*command.split(), "--help").stdout.splitlines()
    assert any(line.strip().startswith(f"descodec {command}") for line in lines)
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize(
    ("words", "completion"),
    [
        ("conv", "convert"),
        ("convert --sk", "--skip-damaged"),
        ("convert --to tf", "tfrecord"),
        ("convert -t SavedMo", "SavedModel"),
        ("validate -s shop.binpb -t shop.O", "shop.Order"),
    ],
)
def test_shell_completion(data, words, completion):
    environment = {
        "_DESCODEC_COMPLETE": "bash_complete",
        "COMP_WORDS": f"descodec {words}",
        "COMP_CWORD": str(len(words.split())),
    }
    result = CliRunner().invoke(main, env=environment, prog_name="descodec")
    assert result.stdout.splitlines()[0] == f"plain,{completion}"


HEAVY = {
    *["numpy", "pyarrow", "yaml", "jinja2", "fsspec", "cramjam", "hypothesis"],
    *["multiprocessing", "concurrent.futures", "subprocess", "hashlib", "zipfile", "pathlib"],
    *["descodec.diffing.reporting.report", "descodec.diffing.streams", "descodec.diffing.patching"],
    *["descodec.families.onnx.model", "descodec.families.tensorflow.comparing"],
    *["descodec.sources.search", "descodec.statistics", "descodec.diffing"],
}


@pytest.mark.parametrize(
    ("command", "needed"),
    [
        ("convert graph.pb", set()),
        ("convert node_def.pb -t NodeDef", set()),
        ("show model_v1", set()),
        ("validate graph.pb", set()),
        (
            "diff node_def.pb node_def.pb -t NodeDef",
            {"descodec.diffing", "descodec.diffing.reporting.report"},
        ),
    ],
)
def test_a_small_job_imports_nothing_heavy(data, command, needed):
    code = """
import atexit, sys
at_start = set(sys.modules)
atexit.register(lambda: print(*set(sys.modules) - at_start, file=sys.stderr))
from descodec.cli import run
run()
"""
    program = [sys.executable, "-c", code, *command.split()]
    imported = set(
        subprocess.run(program, capture_output=True, text=True, check=True).stderr.split()
    )
    assert "click" in imported
    assert imported & HEAVY == needed


def test_a_closed_pipe_ends_quietly(data):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        result = subprocess.run([*DESCODEC, "convert", "graph.pb"], stdout=pipe, stderr=PIPE)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("jobs", "send", "number"),
    [(1, os.kill, signal.SIGTERM), (2, os.killpg, signal.SIGINT), (2, os.kill, signal.SIGTERM)],
)
def test_an_interrupted_run_ends_quietly_and_leaves_no_partial_file(
    data, examples, jobs, send, number
):
    os.mkdir("out")
    for name in "abc":
        (data / f"{name}.in").write_bytes(examples[1] * (1 if name == "c" else 30_000))
    process = subprocess.Popen(
        [*DESCODEC, "convert", "?.in", "-d", "out", "--to", "jsonl", "--gzip", f"-j{jobs}"],
        stderr=PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while len(os.listdir("out")) < jobs and process.poll() is None:
        time.sleep(0.005)
    send(process.pid, number)
    assert process.communicate(timeout=30)[1] == b""
    assert (process.returncode, os.listdir("out")) == (128 + number, [])


def on_a_terminal(*arguments):
    screen, terminal = pty.openpty()
    process = subprocess.Popen([*DESCODEC, *arguments], stdout=terminal, stderr=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while part := os.read(screen, 4096):
            shown += part
    os.close(screen)
    return process.wait(), shown.decode()


def test_a_terminal_gets_indented_json_and_no_binary(data):
    assert on_a_terminal("convert", "graph.pb")[1].startswith('{\r\n  "node": [')
    status, shown = on_a_terminal("convert", "graph.pb", "--to", "binary")
    assert status == 2
    assert shown.startswith("Error: binary output is not for a terminal")


def test_json_on_a_terminal_has_no_control_characters(data):
    (data / "node.json").write_text('{"name": "é\\u009b\\u007f\\u202e"}', encoding="utf-8")
    shown = on_a_terminal("convert", "node.json", "-t", "NodeDef")[1]
    assert '"name": "é\\u009b\\u007f\\u202e"' in shown


def test_a_terminal_gets_a_progress_bar(shards):
    assert "4/4" in on_a_terminal("validate", "shards/*")[1]


def test_closed_standard_streams_are_no_failure(data):
    command = ["sh", "-c", '"$@" <&- >&-', "sh", *DESCODEC, "convert", "graph.pb", "out.json"]
    assert subprocess.run(command, stderr=PIPE).stderr == b""
    assert descodec.read("out.json").node[0].name == "x"


def in_a_shell(redirection, *arguments):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", *DESCODEC, *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    return result.returncode, result.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no full device")
@pytest.mark.parametrize(
    ("redirection", "command"),
    [
        (">&-", "convert graph.pb"),
        (">/dev/full", "convert examples.tfrecord.gz"),
        (">/dev/full", "show graph.pb"),
        (">&-", "diff graph.pb graph.pbtxt"),
        (">/dev/full", "--help"),
    ],
)
def test_output_that_cannot_be_written_is_trouble(data, redirection, command):
    status, complaint = in_a_shell(redirection, *command.split())
    assert (status, len(complaint.splitlines())) == (2, 1)
    assert complaint.startswith("Error: standard output: ")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no full device")
def test_a_full_standard_error_is_trouble(data):
    assert in_a_shell("2>/dev/full", "convert", "gone.pb")[0] == 2
    assert in_a_shell("2>/dev/full", "extract", "shop.binpb", "-o", "out.binpb")[0] == 2


def test_a_closed_standard_input_is_no_empty_message(data):
    status, complaint = in_a_shell("<&-", "validate", "-", "-t", "GraphDef")
    assert (status, complaint) == (2, "Error: standard input: Bad file descriptor\n")


def waiting_workers(data):
    """Starts a batch whose first two inputs are pipes. Returns once a worker has opened each."""
    for name in ("a.pb", "b.pb"):
        os.mkfifo(name)
    command = [*DESCODEC, "validate", "a.pb", "b.pb", "graph.pb", "graph.pbtxt", "-j2"]
    process = subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True)
    return process, [os.open(name, os.O_WRONLY) for name in ("a.pb", "b.pb")]


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the workers in /proc")
@pytest.mark.skipif(sys.version_info >= (3, 14), reason="workers are not the process's children")
def test_a_killed_worker_fails_only_its_file(data):
    process, pipes = waiting_workers(data)
    with open(f"/proc/{process.pid}/task/{process.pid}/children") as children:
        os.kill(int(children.read().split()[0]), signal.SIGKILL)
    for pipe in pipes:
        with suppress(BrokenPipeError):
            os.write(pipe, (data / "graph.pb").read_bytes())
        os.close(pipe)
    output, complaint = process.communicate(timeout=60)
    assert (process.returncode, output.count(": ok")) == (2, 3)
    assert complaint.endswith(".pb: its worker failed: the process was killed by signal 9\n")


def test_workers_end_with_a_parent_that_is_killed(data):
    process, pipes = waiting_workers(data)
    process.kill()
    assert process.communicate(timeout=60) == ("", "")  # Workers hold these pipes while they live.
    for pipe in pipes:
        os.close(pipe)


def test_windows_does_not_expand_a_pattern_for_types(monkeypatch):
    calls = []
    monkeypatch.setattr(cli, "main", lambda **options: calls.append(options))
    for name in ("prepare_standard_streams", "unwind_when_terminated"):
        monkeypatch.setattr(cli, name, Mock())
    cli.run()
    assert calls[0]["windows_expand_args"] is False
