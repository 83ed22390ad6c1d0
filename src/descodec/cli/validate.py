"""descodec validate"""

import json
import sys
from collections.abc import Sequence
from typing import Any

import click

from descodec import batch
from descodec.cli.options import input_options, load_schema
from descodec.cli.workers import jobs_option, run_batch
from descodec.display.words import and_more
from descodec.errors import Error
from descodec.files.locations import display_name
from descodec.inputs.locating import each_input


@click.command("validate", short_help="List everything that is wrong with files.")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path())
@input_options
@jobs_option
@click.option("--finite", is_flag=True, help="Take NaN and infinity in a tensor as problems.")
@click.option("--structure-only", is_flag=True, help="Skip a model's types and shapes.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def command(paths: Sequence[str], sources: Sequence[str], as_json: bool, **options: Any) -> None:
    """Check messages, record files, checkpoints and models, and list every problem.

    The exit status is 0 if all are valid, 1 if any is not, and 2 if any could not be checked.

    \b
    Examples:
      descodec validate saved_model/
      descodec validate -s api.binpb -t Order order.json
      descodec validate 'train-*.tfrecord' --jobs 8
    """
    schema = load_schema(sources)
    outcomes = run_batch(batch.validate, each_input(paths), schema=schema, **options)
    for outcome in outcomes:
        for text in outcome.remarks:
            click.echo(text, err=True)
        if outcome.error:
            click.echo(f"Error: {outcome.error}", err=True)
        elif not as_json:
            _print(outcome)
    status = max(outcome.status for outcome in outcomes)
    if as_json:
        files = list(map(_file_entry, outcomes))
        click.echo(json.dumps({"valid": not status, "files": files}, indent=2))
    sys.exit(status)


def _print(outcome: batch.Outcome) -> None:
    if outcome.ok:
        caveats = "".join(f"; {caveat}" for caveat in outcome.caveats)
        click.echo(f"{outcome.name}: ok ({outcome.checked_as}{caveats})")
    for problem in outcome.problems:
        click.echo(problem)
    if unlisted := outcome.problem_count - len(outcome.problems):
        click.echo(f"{outcome.name}: {and_more(unlisted)}")


def _file_entry(outcome: batch.Outcome) -> dict[str, Any]:
    return {
        "file": display_name(outcome.source),
        "type": outcome.checked_as,
        "valid": outcome.ok,
        "caveats": outcome.caveats,
        "error": outcome.error and str(outcome.error),
        "problem_count": outcome.problem_count,
        "problems": list(map(_problem_entry, outcome.problems)),
    }


def _problem_entry(problem: Error) -> dict[str, Any]:
    places = {name: getattr(problem, name) for name in ("record", "offset", "line", "column")}
    known = {name: value for name, value in places.items() if value is not None}
    return {"path": str(problem.path or ""), "message": problem.message, **known}
