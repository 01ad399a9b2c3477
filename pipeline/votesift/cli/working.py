"""What a long command shows while it works, and how it stops."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

lazy from rich import progress as widgets
lazy from rich.console import Console

lazy from votesift.workflow import Progress
lazy from votesift.workflow.progress import silent


@contextmanager
def working(*, quiet: bool = False) -> Iterator[Progress]:
    """Show progress, only on a terminal. SIGTERM unwinds, so that temporary files are removed."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        if quiet or not sys.stderr.isatty():
            yield silent
        else:
            with _progress_bar() as progress:
                yield progress
    finally:
        signal.signal(signal.SIGTERM, before)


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
            if step not in tasks:
                for finished in tasks.values():
                    bar.update(finished, total=1, completed=1)
                tasks[step] = bar.add_task(step, total=None)
            bar.update(tasks[step], completed=done, total=total or None)

        yield show
