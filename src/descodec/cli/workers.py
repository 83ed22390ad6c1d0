"""Running a batch for the command line: worker processes, and a progress bar."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import click

from descodec.batch import Outcome
from descodec.files.locations import STANDARD
from descodec.inputs.which_type import find_type

jobs_option = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=0),
    default=1,
    metavar="N",
    help="Work on this many files at once. 0 means one for each core.",
)


def run_batch(
    batch: Callable[..., list[Outcome]], inputs: Sequence[str], jobs: int, **options: Any
) -> list[Outcome]:
    if options["type"]:  # A wrong name is one error, and not one for each input.
        options["type"] = find_type(options["schema"], options["type"]).name
    size = 1 if STANDARD in inputs else min(jobs or os.cpu_count() or 1, len(inputs))
    with ExitStack() as stack:
        if size > 1:
            from descodec.cli.pool import Pool  # multiprocessing is slow to import.

            options["executor"] = stack.enter_context(Pool(size))
        if len(inputs) > 1 and sys.stderr.isatty():
            bar = click.progressbar(length=len(inputs), show_pos=True, file=sys.stderr)
            stack.enter_context(bar)
            options["on_done"] = lambda _: bar.update(1)
        return batch(inputs, **options)
