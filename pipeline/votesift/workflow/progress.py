"""How long work tells a caller where it is."""

from typing import Protocol

COMPILING = "Compiling for this machine, which only the first run waits for"
FINISHED = "Finished"  # the answer is printed next


class Progress(Protocol):
    """Called as each step starts, and in bytes while logs are read, possibly from other threads."""

    def __call__(self, step: str, done: int = 0, total: int = 0) -> None: ...


def silent(step: str, done: int = 0, total: int = 0) -> None:
    """Tell nobody."""
