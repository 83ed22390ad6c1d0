"""Compiles the hot modules with mypyc. Everything else is declared in pyproject.toml.

Compiled code goes into wheels only, and from an empty build folder, so none can be stale: an
editable install runs the source. Without a C compiler the wheel holds just the source too.
"""

import os
import sys
import tempfile
from pathlib import Path

from setuptools import setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

COMPILED = [
    "codec",
    "convert/collector",
    "convert/compilation",
    "convert/dates",
    "convert/decoder",
    "convert/encoder",
    "convert/inspector",
    "convert/json_printer",
    "convert/json_text",
    "convert/kinds",
    "convert/limits",
    "convert/literals",
    "convert/message_writer",
    "convert/numbers",
    "convert/options",
    "convert/plan",
    "convert/runtime",
    "convert/scalar_reader",
    "convert/scalar_writer",
    "convert/shallow",
    "convert/source_text",
    "convert/text_output",
    "convert/text_parser",
    "convert/text_printer",
    "convert/text_scanner",
    "convert/text_unknown",
    "convert/walker",
    "convert/well_known",
    "convert/wire",
    "diffing/align",
    "diffing/compare",
    "diffing/elements",
    "diffing/keys",
    "diffing/likeness",
    "diffing/lists",
    "diffing/meaning",
    "diffing/packed",
    "diffing/resemblance",
    "diffing/rules",
    "diffing/scan",
    "diffing/scope",
    "diffing/subsequence",
    "diffing/unordered",
    "diffing/values",
    "diffing/walk",
    "files/checksums",
    "files/records",
]


def extensions(scratch):
    if "bdist_wheel" not in sys.argv or os.environ.get("DESCODEC_COMPILE") == "0":
        return []
    from mypyc.build import mypycify

    flags = ["--follow-imports=silent", "--ignore-missing-imports", f"--cache-dir={scratch}/mypy"]
    return mypycify(
        flags + [f"src/descodec/{name}.py" for name in COMPILED],
        group_name="descodec.native",
        debug_level="0",
        target_dir=f"{scratch}/c",
    )


class AllOrNothing(build_ext):
    """The modules share one library, so if any fails to compile, all run interpreted."""

    def run(self):
        try:
            super().run()
        except (CCompilerError, ExecError, PlatformError) as error:
            self.warn(f"descodec will run interpreted, because compiling failed: {error}")
            for output in self.get_outputs():
                Path(output).unlink(missing_ok=True)


with tempfile.TemporaryDirectory() as scratch:
    setup(
        ext_modules=extensions(scratch),
        cmdclass={"build_ext": AllOrNothing},
        options={"build": {"build_base": scratch}},
    )
