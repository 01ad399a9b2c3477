"""`votesift clear` and `repair`: after a finding."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from votesift.cli import run_options as shared
from votesift.cli.terminal import say
from votesift.cli.working import working
from votesift.errors import SettingsError
lazy from votesift import workflow
lazy from votesift.report import wording
lazy from votesift.report.layout import document, paragraphs
lazy from votesift.report.phrases import counted

commands = typer.Typer()


@commands.command(epilog='Example: votesift clear 4711 --store store --note "Bad RAM, replaced"')
def clear(
    host: Annotated[str, typer.Argument(help="The id of an accused host.")],
    store: shared.Store,
    note: Annotated[str | None, typer.Option(help="Why the appeal was upheld.")] = None,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Let it be banned again.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For the SQL that releases it; release-HOST.sql."),
    ] = None,
) -> None:
    """Record an upheld appeal: the host stays out of block.sql, and its release is written."""
    if withdraw == (note is not None):
        raise SettingsError("Give either a --note that says why it is cleared, or --withdraw.")
    if note is None:
        workflow.withdraw_clearance(store, host)
        say(f"Host {host} is no longer cleared. The next run may propose its ban.")
        return
    script = workflow.clear_host(store, host, note, out)
    say(f"Host {host} is cleared, and stays out of every later block.sql.")
    if script:
        say(f"If it is banned, release it with: mariadb PROJECT_DATABASE < {script}")
        say("If its credit was taken back, 'votesift repair' now writes return_credit.sql.")


@commands.command(epilog="Example: votesift repair --store store --out repair --target-user 1")
def repair(
    store: shared.Store,
    out: Annotated[
        Path,
        typer.Option(metavar="DIR", parser=shared.parse_folder, help="The folder for the scripts."),
    ],
    target_user: Annotated[
        int | None,
        typer.Option(metavar="ID", min=1, help="Aim the copies at this account, your own."),
    ] = None,
    app_name: Annotated[
        list[str] | None,
        typer.Option(metavar="ID=NAME", help="Name an app, if the store has no app table."),
    ] = None,
) -> None:
    """Write create_work calls for wrong results and planned checks, and SQL to settle credit."""
    if not all("=" in it for it in app_name or ()):
        raise SettingsError("--app-name takes ID=NAME, as in 1=example_app.")
    names = dict(it.split("=", 1) for it in app_name or ())
    with working() as progress:
        made = workflow.repair(
            store, out, target_user=target_user, app_names=names, progress=progress
        )
    jobs, credit = made.repairs + made.checks, made.credit
    lines = [
        f"Wrote {counted(made.repairs, 'repair')} and "
        f"{counted(made.checks, 'spot check')}. To submit "
        f"them, run this in the project's folder:\n  sh "
        f"{shlex.quote(str(out.resolve() / 'create_work.sh'))}"
        if jobs
        else "No copy was written."
        if made.refused
        else "No workunit waits to be submitted.",
        f"{counted(made.deleted_inputs, 'input file')} may have been deleted. Stage those again "
        f"first; {out / 'copies.csv'} lists them."
        if made.deleted_inputs
        else None,
        "The project needs <enable_assignment/> in config.xml." if jobs and target_user else None,
        *(
            f"{counted(count, 'workunit')} got no copy, as {why}"
            for why, count in made.refused.items()
        ),
        f"{out / 'refused.csv'} lists them." if made.refused else None,
        credit
        and f"Outvoted hosts are owed {credit.owed:,.2f} credit, and the accused earned "
        f"{credit.unearned:,.2f} on wrong results. {out / 'credit.csv'} has the sums, and the SQL "
        "beside it settles them.",
        made.progress and wording.repairs(made.progress),
    ]
    say(
        document(
            *([line] if "create_work.sh" in line else paragraphs([line]) for line in lines if line)
        )
    )
    if made.refused and not jobs:
        raise typer.Exit(1)
