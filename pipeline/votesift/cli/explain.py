"""`votesift explain`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from votesift.cli.terminal import say
from votesift.cli.working import working
from votesift.errors import SettingsError
lazy from votesift import files, workflow
lazy from votesift.report.ballots import write_votes
lazy from votesift.report.explain import explain as explanation_of

commands = typer.Typer()


@commands.command(epilog="Example: votesift explain 4711 --store store --csv votes.csv")
def explain(
    ids: Annotated[
        list[str],
        typer.Argument(metavar="ID [ID]", help="A host, a group or a workunit; or two hosts."),
    ],
    store: Annotated[
        Path, typer.Option(metavar="DIR", help="The store of a `votesift run --store`.")
    ],
    kind: Annotated[
        Literal["host", "ring", "workunit"] | None,
        typer.Option("--as", help="What the id names. By default, the first of these that fits."),
    ] = None,
    csv: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write every vote of the workunits concerned."),
    ] = None,
    for_volunteer: Annotated[
        bool,
        typer.Option(
            "--for-volunteer", help="Put a host's evidence in plain words, naming no other."
        ),
    ] = False,
) -> None:
    """Show the evidence on a host, a pair of hosts, a group or a workunit."""
    if for_volunteer and (len(ids) > 1 or csv or kind not in (None, "host")):
        raise SettingsError(
            "--for-volunteer takes one host, and no --csv, which names other hosts."
        )
    with working() as progress:
        analysis = workflow.analyse(store, progress=progress)
    explanation = explanation_of(
        analysis.log, analysis.findings, analysis.run, ids, kind, for_volunteer=for_volunteer
    )
    say(explanation.text)
    if csv is not None:
        with files.output_file(csv) as draft:
            write_votes(analysis.log, analysis.findings, explanation.workunit_ix, draft)
        say(f"\nEvidence: {csv}")
