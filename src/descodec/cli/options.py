"""Options that several commands share."""

import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

import click

from descodec.errors import Error, UsageError
from descodec.families import default_schema
from descodec.files.formats import FORMATS, READABLE
from descodec.files.locations import STANDARD
from descodec.files.writing import protect
from descodec.schema import Schema, load

if TYPE_CHECKING:
    from descodec.operations.output import Output

_Command = TypeVar("_Command", bound=Callable[..., object])

include_option = click.option(
    "-I",
    "--include",
    metavar="FOLDER",
    multiple=True,
    type=click.Path(exists=True, file_okay=False),
    expose_value=False,
    callback=lambda ctx, _, folders: ctx.meta.update({"descodec.include": folders}),
    help="Where the imports of .proto files are. Repeats.",
)

_source_option = click.option(
    "-s",
    "--schema",
    "sources",
    metavar="SOURCE",
    multiple=True,
    type=click.Path(),
    help="Where the message types come from. Repeats. Replaces the bundled TensorFlow schema, "
    "which `-s tensorflow` adds back.",
)

_type_option = click.option(
    "-t",
    "--type",
    metavar="NAME",
    shell_complete=lambda ctx, _, start: _type_names(ctx.params.get("sources") or (), start),
    help="The message type, when the file does not make it plain.",
)

format_option = click.option(
    "--from",
    "format",
    shell_complete=lambda _, __, start: [name for name in READABLE if name.startswith(start)],
    metavar="FORMAT",
    help=f"The input's format, when the file does not make it plain: {', '.join(READABLE)}. "
    "They nest, as in base64+grpc.",
)


def schema_option(command: _Command) -> _Command:
    """Adds -s and -I."""
    return _source_option(include_option(command))


def input_options(command: _Command) -> _Command:
    """Adds -s, -I, -t and --from."""
    return schema_option(_type_option(format_option(command)))


def load_schema(sources: Sequence[str]) -> Schema | None:
    """Loads what `schema_option` collected. None stands for the schemas that are bundled."""
    context = click.get_current_context(silent=True)
    noted = context.meta if context else {}
    include = noted.get("descodec.include", ())
    if sources:
        schema = load(*sources, include=include)
        protect(*sources, *schema.origins)
        return schema
    if include:
        raise UsageError("-I only says where imports are; name the .proto files or folder with -s")
    noted["descodec.bundled"] = True
    return None


def schema_to_list(sources: Sequence[str]) -> Schema:
    """As `load_schema`, for a command that has no file to tell which bundled schema is meant."""
    schema = load_schema(sources)
    return default_schema() if schema is None else schema


def check_terminal(output: str, format: str) -> bool:
    """Tells whether the output is a terminal, and refuses to write a binary format to one."""
    if output != STANDARD or not sys.stdout.isatty():
        return False
    if not FORMATS[format].is_text:
        raise UsageError(f"{format} output is not for a terminal; name a file, or redirect it")
    return True


def fit_to_terminal(output: "Output") -> None:
    """Indents and escapes an output that goes to a terminal."""
    if check_terminal(output.location, output.format):
        indent = 2 if output.options.indent is None else output.options.indent
        output.options = output.options._replace(terminal=True, indent=indent)


def _type_names(sources: Sequence[str], start: str) -> list[str]:
    try:
        names = list(schema_to_list(sources))
    except (Error, OSError):
        return []
    short_names = [name.rpartition(".")[2] for name in names] if start else []
    return sorted({name for name in names + short_names if name.startswith(start)})
