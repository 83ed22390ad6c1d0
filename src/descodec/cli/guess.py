"""descodec guess"""

import sys
from collections.abc import Sequence
from itertools import islice

import click

from descodec.cli.options import format_option, schema_option, schema_to_list
from descodec.display.text import printable
from descodec.errors import UsageError
from descodec.files.records import last_whole_field
from descodec.inputs import guessing
from descodec.inputs.reading import open_input

_RECORDS = 100


@click.command("guess", short_help="List a file's likely message types.")
@click.argument("path", metavar="FILE", type=click.Path())
@schema_option
@format_option
@click.option(
    "-n",
    "--top",
    type=click.IntRange(min=1),
    default=5,
    metavar="N",
    help="List at most this many types. The default is 5.",
)
def command(path: str, sources: Sequence[str], format: str | None, top: int) -> None:
    """Rank the schema's types by how well a binary message or a record file fits, best first.

    "fit" is the share of the fields that a type explains. "score" is the evidence for it, to
    compare with the others'. The exit status is 1 if no type stands out.

    \b
    Examples:
      descodec guess mystery.pb
      descodec guess -s api.binpb payload.bin
    """
    schema = schema_to_list(sources)
    with open_input(path, schema if sources else None, None, format) as source:
        if not source.is_binary and not source.is_empty:
            what = f"guess reads binary messages and record files, not {source.format}"
            raise UsageError(f"{what}; try `descodec show`", file=source.name)
        records = list(islice(source.records(), _RECORDS)) if source.is_stream else [source.data()]
    guesses = guessing.rank(schema, records)
    listed = {printable(guess.name): guess for guess in guesses[:top]}
    width = max(map(len, listed), default=0)
    for name, guess in listed.items():
        click.echo(f"{name:{width}}  fit {guess.fit:4.0%}  score {round(guess.score)}")
    if not guessing.winner(guesses):
        click.echo(f"Can't tell: {_doubt(guesses, records)}.", err=True)
        sys.exit(1)


def _doubt(guesses: Sequence[guessing.Guess], records: Sequence[bytes]) -> str:
    if not any(records):
        return "an empty message fits every type"
    if not guesses:
        for record in records:
            if damage := last_whole_field(record)[1]:
                return f"this is not protobuf, or it is damaged ({damage})"
        return "no type of this schema fits; `descodec show` prints the raw fields"
    if guesses[0].fit < guessing.GOOD_FIT:
        return "no type of this schema fits well"
    return "several types fit about as well"
