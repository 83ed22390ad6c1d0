"""descodec diff"""

import os
import re
import sys
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import click

from descodec.cli.options import input_options, load_schema
from descodec.diffing.diff import LIMIT
from descodec.files.locations import STANDARD
from descodec.operations.diff import diff_files
from descodec.path import Path, parse_list, parse_start

_MORE = " (--all lists them)"


def _parse_keys(_: object, __: object, texts: Sequence[str]) -> dict[Path, list[Path]]:
    keys: dict[Path, list[Path]] = {}
    for path, rest in map(parse_start, texts):
        if not rest.startswith("="):
            raise click.BadParameter("expected LIST=FIELD, such as node=name")
        keys.setdefault(path, []).extend(parse_list(rest[1:]))
    return keys


def _parse_time(_: object, __: object, text: str | None) -> timedelta | None:
    if text is None:
        return None
    if not re.fullmatch(r"[0-9]{1,12}(\.[0-9]{1,6})?s", text):
        raise click.BadParameter("expected seconds, such as 1s or 0.005s, down to a microsecond")
    return timedelta(seconds=float(text[:-1]))


@click.command("diff", short_help="Compare two messages, streams, checkpoints or models.")
@click.argument("a", type=click.Path())
@click.argument("b", type=click.Path())
@input_options
@click.option(
    "--schema-b",
    "sources_b",
    metavar="SOURCE",
    multiple=True,
    help="B's own schema, as for -s. Fields are matched by name. Implies --exact.",
)
@click.option("--ignore", metavar="PATH", multiple=True, help="Skip this part. Repeats.")
@click.option("--only", metavar="PATH", multiple=True, help="Skip all but this part. Repeats.")
@click.option(
    "--key",
    "--keys",
    "keys",
    metavar="LIST=FIELD",
    multiple=True,
    callback=_parse_keys,
    help="Match a list's elements by a field, or by FIELD,FIELD. Repeats.",
)
@click.option(
    "--unordered", metavar="PATH", multiple=True, help="Disregard order in this part. Repeats."
)
@click.option("--partial", is_flag=True, help="Skip what only B sets.")
@click.option("--equivalent", is_flag=True, help="Let an unset field equal its default.")
@click.option("--rtol", type=float, metavar="X", help="Relative tolerance for floats.")
@click.option("--atol", type=float, metavar="X", help="Absolute tolerance for floats.")
@click.option(
    "--time-tolerance",
    metavar="SECONDS",
    callback=_parse_time,
    help="How far apart Timestamps or Durations may be, such as 1s or 0.005s.",
)
@click.option(
    "--exact", is_flag=True, help="Do not apply the rules for TensorFlow, ONNX and so on."
)
@click.option(
    "--signatures", is_flag=True, help="List only what would break a program that calls A on B."
)
@click.option("--stats", is_flag=True, help="Compare two datasets by their columns' statistics.")
@click.option(
    "--threshold",
    type=float,
    metavar="X",
    help="With --stats, how far from 0 to 1 a column must move to count. The default is 0.01.",
)
@click.option("--all", "everything", is_flag=True, help="List every change, not the first 50.")
@click.option("--json", "as_json", is_flag=True, help="Print every change as JSON.")
@click.option("--reveal", is_flag=True, help="Print the fields that are marked debug_redact.")
@click.option(
    "--patch",
    metavar="FILE",
    type=click.Path(dir_okay=False),
    help="Also write a patch that turns A into B. Implies --exact.",
)
@click.option(
    "--html",
    metavar="FILE",
    type=click.Path(dir_okay=False),
    help="Also write the report as one self-contained web page.",
)
def command(
    a: str,
    b: str,
    sources: Sequence[str],
    sources_b: Sequence[str],
    everything: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Compare A with B, which may be in different formats.

    The exit status is 0 if they are equal and 1 if they differ. A path in the report works in
    --ignore and --only as it is printed, and may use [*] for any element and ** for any depth.

    \b
    Examples:
      descodec diff old_model/ new_model/ --atol 1e-6
      descodec diff a.pb b.pbtxt --ignore '**.device'
      descodec diff -s api.binpb -t Order a.pb b.json --key items=sku
    """
    if a == b == STANDARD:
        raise click.UsageError("only one of A and B can be standard input")
    if not all(path.strip() for path in options["ignore"]):  # An unset shell variable, most likely.
        raise click.UsageError("--ignore has an empty path, which would ignore everything")
    schema = load_schema(sources)
    options["schema_b"] = load_schema(sources_b) if sources_b else None
    changes = diff_files(a, b, schema=schema, **options)
    is_output_free = STANDARD not in (options["patch"], options["html"])
    if is_output_free and as_json:
        sys.stdout.writelines(changes.json_pieces())
    elif is_output_free:
        color = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        limit = None if everything else LIMIT
        report = changes.report(limit=limit, color=color, reveal=options["reveal"], hint=_MORE)
        click.echo(report.encode())
    sys.exit(1 if changes else 0)
