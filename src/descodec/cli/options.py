"""Options that several commands share."""

from collections.abc import Sequence

import click

from descodec.schema import Schema, load

schema_option = click.option(
    "-s",
    "--schema",
    "sources",
    metavar="SOURCE",
    multiple=True,
    type=click.Path(),
    help="Where the message types come from. Repeats. Replaces the bundled TensorFlow schema, "
    "which `-s tensorflow` adds back.",
)

type_option = click.option(
    "-t",
    "--type",
    "type_name",
    metavar="NAME",
    help="The message type, when the file does not make it plain.",
)


def load_schema(sources: Sequence[str]) -> Schema:
    """Loads what `schema_option` collected."""
    return load(*(sources or ["tensorflow"]))
