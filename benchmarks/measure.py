"""Timing whole processes, and tabulating the figures.

Linux counts a parent's memory towards its child's peak, so the measuring process imports nothing
large and leaves the making of logs to others.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

CORES = len(os.sched_getaffinity(0))
VOTESIFT = Path(sys.executable).with_name("votesift")

Command = Sequence[str | Path | int]

_MOST_RUNS = 5
_ENOUGH_SECONDS = 10


class CommandError(Exception):
    """A command failed, so its time would mean nothing."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    gigabytes: float  # the peak of resident memory


def once(
    command: Command, *, one_core: bool = False, env: Mapping[str, str] = {}, exits: int = 0
) -> Cost:
    words = list(map(str, command))
    cores = {min(os.sched_getaffinity(0))} if one_core else os.sched_getaffinity(0)
    with tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(
            words,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env={**os.environ, **env},
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != exits:
            errors.seek(0)
            raise CommandError(f"{shlex.join(words)} exited {process.returncode}:\n{errors.read()}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9)


def typical(
    command: Command, *, before: Callable[[], object] = lambda: None, one_core: bool = False
) -> Cost:
    """The median times and the highest peak of a few runs; a slow command runs once."""
    costs: list[Cost] = []
    while len(costs) < _MOST_RUNS and sum(it.seconds for it in costs) < _ENOUGH_SECONDS:
        before()
        costs.append(once(command, one_core=one_core))
    return Cost(
        median(it.seconds for it in costs),
        median(it.cpu_seconds for it in costs),
        max(it.gigabytes for it in costs),
    )


class Table:
    """What was run, and how the figures compare with their targets."""

    def __init__(self) -> None:
        self._costs = ["| Command | Time | CPU time | Peak memory |", "|---|--:|--:|--:|"]
        self._targets = ["| Comparison | Measured | Target | Holds |", "|---|--:|---|---|"]
        self._notes: list[str] = []

    def add(self, label: str, cost: Cost) -> Cost:
        self._costs.append(
            f"| {label} | {cost.seconds:.2f} s | {cost.cpu_seconds:.2f} s "
            f"| {cost.gigabytes:.2f} GB |"
        )
        return cost

    def at_most(self, label: str, value: float, limit: float) -> None:
        self._target(label, value, f"at most {limit:g}", value <= limit)

    def at_least(self, label: str, value: float, limit: float) -> None:
        self._target(label, value, f"at least {limit:g}", value >= limit)

    def note(self, sentence: str) -> None:
        self._notes.append(sentence)

    def _target(self, label: str, value: float, target: str, holds: bool) -> None:
        self._targets.append(f"| {label} | {value:.2f} | {target} | {'yes' if holds else 'NO'} |")

    def __str__(self) -> str:
        tables = ["\n".join(rows) for rows in (self._costs, self._targets) if len(rows) > 2]
        return "\n\n".join(tables + self._notes)
