"""Running a batch for the command line: worker processes, and a progress bar."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing import active_children
from typing import Any, TypeVar

import click

from descodec.batch import OnDone
from descodec.cli import unwind_when_terminated

T = TypeVar("T")


@contextmanager
def workers(jobs: int, count: int) -> Iterator[tuple[Executor | None, OnDone]]:
    """Gives the `executor` and the `on_done` for a batch of `count` files."""
    with ExitStack() as stack:
        size = min(jobs or os.cpu_count() or 1, count)
        pool = stack.enter_context(_Pool(size, initializer=_start_worker)) if size > 1 else None
        hidden = count < 2 or not sys.stderr.isatty()
        bar = click.progressbar(length=count, show_pos=True, hidden=hidden, file=sys.stderr)
        stack.enter_context(bar)
        try:
            yield pool, lambda _: bar.update(1)
        except BaseException:
            for worker in active_children() if pool else []:
                worker.terminate()
            raise


class _Pool(ProcessPoolExecutor):
    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return super().submit(_until_terminated, fn, *args, **kwargs)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C, and ends its workers.
    unwind_when_terminated()


def _until_terminated(function: Callable[..., T], *args: Any, **kwargs: Any) -> T:
    try:
        return function(*args, **kwargs)
    except SystemExit:
        os._exit(1)  # The task has tidied up. Left to itself, the worker would take the next one.
