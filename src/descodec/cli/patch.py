"""descodec patch"""

from collections.abc import Sequence

import click

from descodec.cli.options import check_terminal, input_options, load_schema
from descodec.diffing.patching import patch_file
from descodec.errors import UsageError
from descodec.files.formats import FORMATS, WRITABLE, split_name, write_records
from descodec.files.locations import STANDARD, blame, display_name
from descodec.files.opening import open_file
from descodec.files.writing import atomic_write, protect
from descodec.inputs.reading import open_input
from descodec.operations.convert import ConvertOptions, renderer
from descodec.operations.diff import require_message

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
        require_message(source)
        codec = source.codec
        with blame(source.name):
            message = codec.patch(source.data(partial=True), changes, reveal=reveal)
    to = to or split_name(output)[1] or source.format
    if to not in _FORMATS:
        raise UsageError(f"a patched message cannot be written as {to}", file=output)
    options = ConvertOptions(indent=2, terminal=check_terminal(output, to))
    payload = renderer(codec, to, options)(codec.encode(message, partial=True))
    with atomic_write(output, in_place_of=source.location) as stream:
        write_records(stream, [payload], to)
