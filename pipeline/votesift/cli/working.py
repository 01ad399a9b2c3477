"""What a long command shows while it works, and how it stops."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

lazy from rich import progress as widgets
lazy from rich.console import Console

from votesift.cli.terminal import say
lazy from votesift.workflow import Progress
lazy from votesift.workflow.progress import COMPILING, FINISHED, silent

_SECONDS_TO_UNWIND = 3


@contextmanager
def working(*, quiet: bool = False) -> Iterator[Progress]:
    """Show progress, only on a terminal. SIGTERM unwinds, so that temporary files are removed."""
    before = signal.signal(signal.SIGTERM, _stop)
    try:
        if quiet or not sys.stderr.isatty():
            yield _only_the_wait if not quiet else silent
        else:
            with _progress_bar() as progress:
                yield progress
    finally:
        signal.signal(signal.SIGTERM, before)


def _stop(number: int, _: object) -> None:
    """A thread that waits for input would hold up the unwinding, and the store with it."""
    deadline = threading.Timer(_SECONDS_TO_UNWIND, os._exit, [128 + number])
    deadline.daemon = True
    deadline.start()
    sys.exit(128 + number)


def _only_the_wait(step: str, done: int = 0, total: int = 0) -> None:
    if step == COMPILING:
        say(f"{step}.", error=True)


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    columns = (
        widgets.TextColumn("{task.description}"),
        widgets.BarColumn(),
        widgets.TaskProgressColumn(),
        widgets.TimeElapsedColumn(),
    )
    with widgets.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        tasks: dict[str, widgets.TaskID] = {}

        def show(step: str, done: int = 0, total: int = 0) -> None:
            if step == FINISHED:
                bar.stop()
                return
            if step not in tasks:
                for finished in tasks.values():
                    bar.update(finished, total=1, completed=1)
                tasks[step] = bar.add_task(step, total=None)
            bar.update(tasks[step], completed=done, total=total or None)

        yield show
