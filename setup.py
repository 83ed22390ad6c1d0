"""Compiles the hot modules with mypyc. Everything else is declared in pyproject.toml.

Compiled code goes into wheels only, and from an empty build folder, so none can be stale: an
editable install runs the source. Without a C compiler the wheel holds just the source too.
"""

import ast
import os
import re
import sys
import tempfile
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

COMPILED = [
    "codec",
    "convert/arrow/buffers",
    "convert/arrow/examples/filler",
    "convert/arrow/filler",
    "convert/collector",
    "convert/compilation",
    "convert/dates",
    "convert/dicts/decoder",
    "convert/dicts/encoder",
    "convert/json/number_scanner",
    "convert/json/parser",
    "convert/json/printer",
    "convert/json/scanner",
    "convert/json/syntax",
    "convert/kept_bytes",
    "convert/literals",
    "convert/message_writer",
    "convert/numbers",
    "convert/options",
    "convert/printer",
    "convert/scalar_reader",
    "convert/scalar_writer",
    "convert/shallow",
    "convert/statements",
    "convert/text/numbered",
    "convert/text/output",
    "convert/text/parser",
    "convert/text/printer",
    "convert/text/scanner",
    "convert/walker",
    "convert/well_known",
    "diffing/compare",
    "diffing/equality",
    "diffing/findings",
    "diffing/numbers",
    "diffing/pairing/align",
    "diffing/pairing/elements",
    "diffing/pairing/likeness",
    "diffing/pairing/number_lists",
    "diffing/pairing/subsequence",
    "diffing/pairing/unordered",
    "diffing/redaction",
    "diffing/reporting/brief",
    "diffing/reporting/change_text",
    "diffing/reporting/report",
    "diffing/rules",
    "diffing/scan",
    "diffing/views",
    "diffing/walk",
    "diffing/whole_values",
    "families/pairing",
    "files/checksums",
    "files/framings/prefixed",
    "files/framings/tfrecord",
    "files/records",
    "files/text",
    "inputs/evidence",
    "path",
    "query/conditions",
    "query/fields",
    "query/keys",
    "query/lookup",
    "query/names",
    "query/parts",
    "query/projection",
    "query/records",
    "query/scope",
    "query/selecting",
    "query/values",
    "reflect/inspector",
    "reflect/kinds",
    "reflect/lookup",
    "reflect/plan",
    "reflect/runtime",
    "reflect/validity",
    "wire/cursors",
    "wire/limits",
    "wire/reader",
    "wire/words",
    "wire/writer",
]

# In mypyc's C, the docstring of a class or of a method, as far as the end of its signature.
SIGNATURE = re.compile(
    r'(?:\.tp_doc = PyDoc_STR\("(?P<cls>\w+)'
    r'|___(?P<owner>[A-Z][A-Za-z]*)___(?P<method>\w+),\s+METH_[^"]*")'
    r".*\\n--\\n\\n"
)


def extensions(scratch):
    if "bdist_wheel" not in sys.argv or os.environ.get("DESCODEC_COMPILE") == "0":
        return []
    from mypyc.build import mypycify

    flags = ["--follow-imports=silent", "--ignore-missing-imports", f"--cache-dir={scratch}/mypy"]
    modules = mypycify(
        flags + [f"src/descodec/{name}.py" for name in COMPILED],
        group_name="descodec.native",
        debug_level="0",
        target_dir=f"{scratch}/c",
    )
    restore_docstrings(Path(scratch, "c"))
    return modules


def restore_docstrings(folder):
    """mypyc leaves only a signature in each docstring. This adds the text, for help()."""
    docstrings = dict(public_docstrings())

    def with_docstring(match):
        text = docstrings.get((match["owner"] or match["cls"], match["method"]), "")
        return match[0] + "".join(f"\\{byte:03o}" for byte in text.encode())

    for file in folder.rglob("*.c"):
        code = file.read_text(encoding="utf-8")
        file.write_text(SIGNATURE.sub(with_docstring, code), encoding="utf-8")


def public_docstrings():
    """Yields the docstrings of the exported classes, by (class, None) or (class, method)."""
    exports = Path("src/descodec/__init__.py").read_text(encoding="utf-8")
    for name in COMPILED:
        for cls in ast.parse(Path(f"src/descodec/{name}.py").read_bytes()).body:
            if isinstance(cls, ast.ClassDef) and f'"{cls.name}",' in exports:
                yield (cls.name, None), ast.get_docstring(cls) or ""
                for method in cls.body:
                    if isinstance(method, ast.FunctionDef):
                        yield (cls.name, method.name), ast.get_docstring(method) or ""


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
        packages=sorted({*find_packages("src"), "descodec.descriptors"}),
        ext_modules=extensions(scratch),
        cmdclass={"build_ext": AllOrNothing},
        options={"build": {"build_base": scratch}},
    )
