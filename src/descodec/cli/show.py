"""`descodec show`."""

import sys
from collections.abc import Iterable, Sequence

import click

from descodec.cli.options import input_options, load_schema
from descodec.cli.process import terminal_width
from descodec.display.layout import Layout
from descodec.files.locations import blame
from descodec.inputs.reading import open_input
from descodec.operations import show
from descodec.path import Path
from descodec.reports.outline import Presentation


@click.command()
@click.argument("file", type=click.Path(allow_dash=True))
@click.argument("path", default="")
@input_options
@click.option("--all", "everything", is_flag=True, help="Leave nothing out and cut nothing short.")
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each value.")
@click.option("--raw", is_flag=True, help="Print the one string or bytes value at PATH as it is.")
@click.option("--stats", is_flag=True, help="Read everything: a line for each tensor or column.")
@click.option("--reveal", is_flag=True, help="Print the fields that are marked debug_redact.")
def command(
    file: str,
    path: str,
    sources: Sequence[str],
    type: str | None,
    format: str | None,
    everything: bool,
    as_json: bool,
    raw: bool,
    stats: bool,
    reveal: bool,
) -> None:
    """Summarise a file or folder, or show the part of it at PATH.

    \b
    Examples:
      descodec show saved_model/
      descodec show graph.pb 'node[name="conv1"]'
      descodec show graph.pb 'node[*].op'
      descodec show model.ckpt 'tensors["dense/kernel"]'
      descodec show train.tfrecord '[41].features'
      descodec show train.tfrecord '[41].image/encoded' --raw > 41.png

    Tensors appear as values, and bytes that hold a message are opened.
    Bytes that fit no type appear as a tree of numbered fields.
    """
    wanted = Path.parse(path)
    if raw and (as_json or not wanted):
        raise click.UsageError("--raw needs a PATH, and does not go with --json")
    if stats and wanted:
        raise click.UsageError("--stats is for the whole file, and takes no PATH")
    on_terminal = sys.stdout.isatty()
    layout = Layout(max(60, terminal_width()), everything)
    with open_input(file, load_schema(sources), type, format) as source, blame(source.name):
        plan = show.type_to_show(source, bool(sources))
        if stats:
            _print(show.statistics(source, None if as_json else layout, reveal))
        elif raw:
            click.echo(show.raw_value(source, plan, wanted, on_terminal), nl=False)
        elif as_json:
            _print(show.json_lines(source, plan, wanted, everything))
        else:
            _print(show.lines(source, plan, wanted, Presentation(layout, on_terminal, reveal)))


def _print(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)
