"""What many tests share: locations, inline schemas and a command-line runner."""

import json
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from click.testing import CliRunner

from descodec.cli import main

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"


@cache
def expected():
    """The corpus's recorded answers, for parametrizing. Empty when the corpus is missing."""
    file = SHARED / "corpus" / "expected.json"
    if not file.exists():
        return {"files": {}, "checkpoints": {}, "pairs": []}
    return json.loads(file.read_text())


@cache
def compile_proto(source):
    """Returns the descriptor set, imports included, that protoc makes of `.proto` text."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test.proto").write_text(source, encoding="utf-8")
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", "--include_imports"]
        subprocess.run([*protoc, "-oset.binpb", "test.proto"], cwd=folder, check=True)
        return Path(folder, "set.binpb").read_bytes()


def run(*arguments, input=None):
    """Runs the command line in this process. An exception that escapes it fails the test."""
    return CliRunner().invoke(main, list(map(str, arguments)), input=input, catch_exceptions=False)


def refused(result, cause):
    return result.exit_code == 2 and cause in result.stderr


def summary(diff):
    return [(change.op, str(change.path)) for change in diff]


def edits(diff):
    return [change for change in diff if not change.derived]


def said(diff):
    return [(change.details or {}).get("summary", str(change.path)) for change in edits(diff)]


def named(user, names):
    return user.build(friends=[{"name": name} for name in names.split()])
