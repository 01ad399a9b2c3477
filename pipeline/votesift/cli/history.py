"""`votesift status`, `acknowledge` and `forget`: looking after a store."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Annotated

import typer

from votesift.cli import run_options as shared
from votesift.cli.json_output import say_json
from votesift.cli.terminal import say
from votesift.errors import SettingsError
lazy from votesift import workflow
lazy from votesift.report.phrases import counted
lazy from votesift.report.wording import repairs
lazy from votesift.workflow import Status

commands = typer.Typer()

_LATEST = 10


@commands.command(epilog="Example: votesift status --store store")
def status(
    store: shared.Store,
    everything: Annotated[
        bool, typer.Option("--all", help=f"List all sources and runs, not the latest {_LATEST}.")
    ] = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Check every file against its checksum.")
    ] = False,
    as_json: shared.Json = False,
) -> None:
    """Show a store, its sources, its runs and the groups that were acknowledged."""
    found = workflow.status(store, verify=verify)
    if as_json:
        say_json(found)
        return
    for line in _describe(found, everything):
        say(line.replace("\n", " "))
    if verify:
        say("\nEvery file matches its checksum.")


@commands.command(epilog='Example: votesift acknowledge R1 --store store --note "Hosts blocked"')
def acknowledge(
    ring: Annotated[str, typer.Argument(help="The id of a group or a concern, as R1 or C1.")],
    store: shared.Store,
    note: Annotated[str | None, typer.Option(help="What was done about it.")] = None,
    withdraw: Annotated[
        bool, typer.Option("--withdraw", help="Let it raise alarms again.")
    ] = False,
) -> None:
    """Keep a ring in the report, but raise no alarm until it grows or cheats again."""
    if withdraw == (note is not None):
        raise SettingsError("Give either a --note that says what was done, or --withdraw.")
    if note is None:
        workflow.withdraw_acknowledgement(store, ring)
        say(f"{ring} raises alarms again.")
    else:
        held = workflow.acknowledge(store, ring, note)
        until = f" until a host joins its {len(held.hosts):,}" if held.hosts else ""
        say(f"{held.ring} raises no alarm{until}{', or it cheats again' * (held.ring[0] == 'R')}.")


@commands.command(epilog="Example: votesift forget exports/test-project.csv --store store")
def forget(
    sources: Annotated[list[str], typer.Argument(help="Names as 'votesift status' shows them.")],
    store: shared.Store,
) -> None:
    """Remove from a store, for good, the rows that only these sources brought."""
    forgotten = workflow.forget(store, sources)
    say(f"Removed {counted(sum(it.reading.rows for it in forgotten), 'row')}.")
    for source in forgotten.kept:
        say(f"Kept {counted(source.reading.rows, 'row')} that {source.name} brought too.")
    if forgotten.kept:
        say("To remove those, forget that source as well.")


def _describe(found: Status, everything: bool) -> Iterator[str]:
    yield (
        f"{counted(found.rows, 'row')} in {counted(found.files, 'file')}, "
        f"{found.bytes / 1e6:,.1f} MB, store format {found.format}."
    )
    if found.last_arrival:
        yield f"New votes last arrived at {_time(found.last_arrival)} UTC."
    if found.repairs:
        yield repairs(found.repairs)

    sources = [
        f"{_time(it.read_at)}  {it.reading.rows:>11,} rows  {' = '.join(it.names)} "
        f"({it.reading.format})"
        for it in sorted(found.sources, key=lambda source: source.read_at)
    ]
    yield from _section("Sources", sources, everything)

    runs = []
    for run in found.runs:
        line = f"{_time(run.started)}  {run.rows_read:>11,} rows  {run.command} ({run.version})"
        if run.votes is not None:
            line += f": {counted(run.votes, 'vote')}, {', '.join(run.groups or ['no group'])}"
        runs.append(line)
    yield from _section("Runs", runs, everything)

    held = [f"{_time(it.time)}  {it.ring}: {it.note}" for it in found.acknowledged]
    yield from _section("Acknowledged", held, everything=True)
    cleared = [f"{_time(it.time)}  host {it.host}: {it.note}" for it in found.cleared]
    yield from _section("Cleared", cleared, everything=True)


def _section(title: str, lines: Sequence[str], everything: bool) -> Iterator[str]:
    if not lines:
        return
    shown = lines if everything else lines[-_LATEST:]
    yield ""
    yield f"{title}:" if shown == lines else f"{title} (the latest {_LATEST} of {len(lines):,}):"
    yield from (f"  {line}" for line in shown)


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}"
