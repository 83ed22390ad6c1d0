"""descodec patch"""

from collections.abc import Sequence

import click

from descodec.cli.options import fit_to_terminal, input_options, load_schema
from descodec.diffing.patching import patch_file
from descodec.files.formats import FORMATS, WRITABLE
from descodec.files.locations import STANDARD, blame, display_name
from descodec.files.opening import open_file
from descodec.files.writing import protect
from descodec.inputs.reading import open_input
from descodec.operations.patching import apply_to_file, output_for

_FORMATS = [name for name in WRITABLE if FORMATS[name].frame]


@click.command("patch", short_help="Apply a patch that `descodec diff --patch` wrote.")
@click.argument("file", type=click.Path())
@click.argument("patch", type=click.Path())
@click.option(
    "-o",
    "--output",
    metavar="OUT",
    type=click.Path(),
    required=True,
    help="Where to write. It may be FILE itself.",
)
@input_options
@click.option(
    "--to",
    type=click.Choice(_FORMATS),
    metavar="FORMAT",
    help="The output's format. The default is what OUT's name says, or else FILE's.",
)
@click.option("--reveal", is_flag=True, help="In a conflict, print fields marked debug_redact.")
def command(
    file: str,
    patch: str,
    output: str,
    sources: Sequence[str],
    type: str | None,
    format: str | None,
    to: str | None,
    reveal: bool,
) -> None:
    """Apply PATCH to the message in FILE.

    If an old value is not as the patch expects, the error names its path, and nothing is written.

    \b
    Example:
      descodec diff old.pb new.pb --patch change.json
      descodec patch old.pb change.json -o rebuilt.pb
    """
    if file == patch == STANDARD:
        raise click.UsageError("only one of FILE and PATCH can be standard input")
    protect(patch)
    with open_file(patch) as opened, blame(display_name(patch)):
        changes = patch_file.load(opened.read())
    with open_input(file, load_schema(sources), type or changes.type_name, format) as source:
        out = output_for(source, output, to)
        fit_to_terminal(out)
        apply_to_file(out, changes, reveal)
