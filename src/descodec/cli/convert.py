"""descodec convert"""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

import click

from descodec import batch
from descodec.cli.options import fit_to_terminal, input_options, load_schema
from descodec.cli.workers import jobs_option, run_batch
from descodec.convert.drops import watch_drops
from descodec.display.words import counted, listing
from descodec.errors import Error, UsageError
from descodec.files.formats import FORMATS, WRITABLE, split_name
from descodec.files.locations import STANDARD
from descodec.files.opening import open_file
from descodec.inputs.locating import each_file
from descodec.inputs.reading import Input, open_input
from descodec.inputs.which_format import plausible_readings
from descodec.operations.convert import convert_file
from descodec.operations.output import Output
from descodec.operations.rendering import ConvertOptions


@click.command("convert", short_help="Convert between binary, JSON, text, records and tables.")
@click.argument("paths", metavar="IN... [OUT]", nargs=-1, required=True, type=click.Path())
@input_options
@click.option(
    "--to",
    type=click.Choice(WRITABLE),
    metavar="FORMAT",
    help=f"The output's format, if OUT's name does not say: {', '.join(WRITABLE)}.",
)
@click.option("-o", "--output", metavar="OUT", type=click.Path(), help="Another way to give OUT.")
@click.option(
    "-d",
    "--out-dir",
    metavar="FOLDER",
    type=click.Path(file_okay=False),
    help="Take every argument as an input or a glob, and write into this folder.",
)
@click.option("--select", metavar="PATH,...", multiple=True, help="Keep only these parts. Repeats.")
@click.option(
    "--where",
    metavar="'PATH OP VALUE'",
    multiple=True,
    help="Keep only the records for which this holds. OP is one of = != < <= > >=, and a path "
    "alone must be set. A ! in front negates. Repeats.",
)
@click.option("--limit", type=click.IntRange(min=0), metavar="N", help="Stop after N records.")
@click.option("--gzip", "compress", is_flag=True, help="Compress the files in --out-dir.")
@jobs_option
@click.option("--skip-damaged", is_flag=True, help="Leave out damaged records, and exit with 1.")
@click.option(
    "--indent",
    type=click.IntRange(0, 100),
    metavar="N",
    help="Indent JSON. The default is 2 on a terminal, and one line elsewhere.",
)
@click.option("--defaults", is_flag=True, help="In JSON, print fields at their default value too.")
@click.option(
    "--enums", type=click.Choice(["name", "number"]), default="name", help="Enum values in JSON."
)
@click.option(
    "--names", type=click.Choice(["json", "proto"]), default="json", help="Field names in JSON."
)
@click.option(
    "--unknown",
    type=click.Choice(["keep", "drop", "error", "adopt"]),
    default="keep",
    help="What to do with fields that the schema lacks. adopt keeps them too, and lets bytes that "
    "were kept under an older schema set the fields that this one knows.",
)
@click.option("--partial", is_flag=True, help="Accept JSON or text that lacks required fields.")
@click.option("--canonical", is_flag=True, help="In binary, sort map keys.")
def command(
    paths: Sequence[str],
    sources: Sequence[str],
    type: str | None,
    format: str | None,
    to: str | None,
    output: str | None,
    out_dir: str | None,
    compress: bool,
    jobs: int,
    skip_damaged: bool,
    **options: Any,
) -> None:
    """Convert a message, a stream of records or a model's tensors.

    The output is JSON (JSON Lines for a stream) on standard output, unless OUT or --to says
    otherwise. A name that ends in .gz is compressed. - is standard input or output.

    \b
    Examples:
      descodec convert graph.pb graph.pbtxt
      descodec convert -s api.binpb -t Order order.json order.pb
      descodec convert train.tfrecord --select age,price --where label=1 --limit 5
      descodec convert model.ckpt weights.npz
      descodec convert 'train-*.tfrecord' --out-dir json --jobs 8
    """
    schema = load_schema(sources)
    if out_dir is not None:
        if output is not None:
            raise click.UsageError("give --output or --out-dir, not both")
        options.update(schema=schema, type=type, format=format, folder=out_dir, to=to)
        options.update(compress=compress, skip_damaged=skip_damaged)
        _finish(run_batch(batch.convert, each_file(paths), jobs, **options))
    if compress:
        raise click.UsageError("--gzip goes with --out-dir; for one file, end OUT with .gz")
    location, target = _input_and_output(paths, output)
    likely = to or split_name(target)[1] or "jsonl"
    live = type is not None and FORMATS[likely].holds_many
    follow_state = likely == "npz"
    with open_input(location, schema, type, format, follow_state=follow_state, live=live) as source:
        out = Output(source, target, to, ConvertOptions(**options))
        if len(paths) == 2 and output is None:
            _refuse_second_input(source, paths[0], target, out.format)
        fit_to_terminal(out)
        outcome = batch.Outcome(source.location)
        on_damage = outcome.skip if skip_damaged else None
        try:
            with watch_drops() as outcome.dropped:
                convert_file(out, on_damage)
        except Error as error:
            outcome.error = error
    _finish([outcome])


def _input_and_output(paths: Sequence[str], output: str | None) -> tuple[str | list[str], str]:
    if output is None and len(paths) == 2:
        return paths[0], paths[1]
    if output is None and len(paths) > 2:
        remedy = "add -o OUT to join them, or --out-dir FOLDER for a file each"
        raise click.UsageError(f"{len(paths)} inputs need somewhere to go: {remedy}")
    return paths[0] if len(paths) == 1 else list(paths), output or STANDARD


def _refuse_second_input(source: Input, first: str, second: str, to: str) -> None:
    """The shell turns `convert */*.pb` into IN and OUT when it matches two files."""
    if first == second or STANDARD in (first, second) or not os.path.isfile(second):
        return
    held = None
    with suppress(Error), open_file(second) as file:
        if not file.head:
            return
        held = plausible_readings(file)[0].name
    named_alike = split_name(first)[1] == split_name(second)[1]
    # Spark leaves an empty _SUCCESS beside its parts, and that sorts first.
    is_no_data = os.path.basename(first).startswith("_") or (
        source.found.has_messages and source.is_empty
    )
    is_earlier_output = held == to == "text" and source.is_binary
    if held == source.format or is_no_data or (named_alike and not is_earlier_output):
        message = "it looks like a second input; use --out-dir for many, or -o to replace it"
        raise UsageError(message, file=second)


def _finish(outcomes: Sequence[batch.Outcome]) -> NoReturn:
    for outcome in outcomes:
        for problem in [*outcome.remarks, *outcome.problems]:
            click.echo(problem, err=True)
        if outcome.dropped and not outcome.error:
            click.echo(listing(f"{outcome.name}: dropped", outcome.dropped), err=True)
        if outcome.error:
            click.echo(f"Error: {outcome.error}", err=True)
        elif outcome.skipped:
            records = counted(outcome.skipped, "damaged record")
            rest = ", and could read no further in that file" if outcome.stopped_early else ""
            click.echo(f"{outcome.name}: skipped {records}{rest}", err=True)
    errors = [outcome.error for outcome in outcomes if outcome.error]
    if any(error.ends_stream for error in errors):
        click.echo("--skip-damaged converts the records before it.", err=True)
    elif any(error.record is not None for error in errors):
        click.echo("--skip-damaged leaves out such records and converts the rest.", err=True)
    sys.exit(max(outcome.status for outcome in outcomes))
