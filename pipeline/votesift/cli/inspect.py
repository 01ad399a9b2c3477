"""`votesift inspect`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from votesift.cli import read_options as reading
from votesift.cli.columns import say_columns
from votesift.cli.terminal import say
from votesift.cli.working import working
lazy from votesift.aggregate import REASONS
lazy from votesift.cli.inspection import Inspection, inspect_logs

commands = typer.Typer()

_FILES_NAMED = 3


@commands.command(epilog="Example: votesift inspect votes.csv --set-aside set_aside.csv")
def inspect(
    inputs: Annotated[
        list[str],
        typer.Argument(help="Files, folders, project folders or database URLs; - for stdin."),
    ],
    set_aside: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the rows that are not votes, with their reasons."),
    ] = None,
    columns: reading.Columns = None,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
    date_format: reading.DateFormat = None,
    same_project: reading.SameProject = False,
) -> None:
    """Show how logs are read, and what would be set aside. Nothing is stored.

    Exits 1 where `votesift run` would refuse the logs.
    """

    options = reading.read_options(columns, encoding, separator, date_format, same_project)
    with working() as progress:
        found = inspect_logs(inputs, options, set_aside, progress)
    _say_formats(found)
    _say_counts(found)
    for note in found.notes:
        say(f"Note: {note}")
    if set_aside:
        say(f"The rows that are not votes are in {set_aside}.")
    if found.refusal:
        raise found.refusal


def _say_formats(found: Inspection) -> None:
    """Sources that are read alike are described together."""
    alike: dict[tuple[str, tuple[tuple[str, str], ...]], list[str]] = {}
    for name, read in found.readings.items():
        alike.setdefault((read.format, tuple(read.columns.items())), []).append(name)
    for (format_name, columns), names in alike.items():
        rows = sum(found.readings[name].rows for name in names)
        say(f"{format_name}, {rows:,} rows" if rows else format_name)
        for name in names[:_FILES_NAMED]:
            say(f"  {name}")
        if len(names) > _FILES_NAMED:
            say(f"  and {len(names) - _FILES_NAMED:,} more")
        for role, column in columns:
            say(f"    {role:<20}from {column}")
        say()


def _say_counts(found: Inspection) -> None:

    if counts := found.counts:
        say_columns(
            ("Rows", f"{counts.rows:,}"),
            ("Votes", f"{counts.votes:,}"),
            ("Workunits", f"{counts.workunits:,}"),
            ("Hosts", f"{counts.hosts:,}"),
            ("Set aside", f"{counts.rows - counts.votes:,}"),
        )
        for reason, count in Counter(counts.set_aside).most_common():
            meaning = f": {REASONS[reason]}" if reason in REASONS else ""
            say(f"    {count:>11,}  {reason}{meaning}")
    if found.period:
        first, last = found.period
        say(f"Times run from {first:%F %T} to {last:%F %T} UTC.")
