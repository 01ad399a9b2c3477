"""`votesift run`."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer
lazy from msgspec.structs import asdict

from votesift.cli import read_options as reading
from votesift.cli import run_options as shared
from votesift.cli.config import Config
from votesift.cli.json_output import say_json
from votesift.cli.terminal import say
from votesift.cli.working import working
lazy from votesift import workflow
lazy from votesift.aggregate import Selection
lazy from votesift.report import plain_answer
lazy from votesift.tables.findings import DetectSettings
lazy from votesift.workflow import Outcome

commands = typer.Typer()

_FAILED, _FINDINGS = 1, 3


@commands.command(epilog="Example: votesift run ~/projects/myproject/archives --out audit")
def run(
    context: typer.Context,
    out: shared.Out,
    inputs: Annotated[list[str] | None, typer.Argument(help=shared.INPUTS_HELP)] = None,
    store: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            parser=shared.parse_folder,
            help="Keep the votes here, and read only what is new.",
        ),
    ] = None,
    since: shared.Since = None,
    until: shared.Until = None,
    window: shared.Window = None,
    app: shared.App = None,
    method: shared.Method = "model",
    threshold: shared.Threshold = 0.9,
    columns: reading.Columns = None,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
    date_format: reading.DateFormat = None,
    same_project: reading.SameProject = False,
    project_url: shared.ProjectUrl = None,
    pseudonymise: shared.Pseudonymise = False,
    pseudonymise_key: shared.PseudonymiseKey = None,
    graph: shared.Graph = False,
    pairs: shared.Pairs = False,
    block_all: shared.BlockAll = False,
    as_json: shared.Json = False,
    quiet: Annotated[bool, shared.switch("quiet", "Print nothing unless there is news.")] = False,
    fail_on_findings: Annotated[
        bool,
        shared.switch("fail-on-findings", "Exit 3 for an unacknowledged ring, fault or concern."),
    ] = False,
    alarm_after: Annotated[
        timedelta | None,
        typer.Option(
            parser=shared.parse_duration,
            metavar="LENGTH",
            help="Exit 1 if no new votes have arrived for this long, such as 2d.",
        ),
    ] = None,
    metrics: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a Prometheus textfile.")
    ] = None,
    scheduler: shared.Scheduler = None,
    config: Config = None,
) -> None:
    """Audit vote logs: find colluding hosts, and the accepted results to recompute.

    With --store and no input, audit the store as it is.
    """

    def tell(outcome: Outcome) -> None:
        if as_json:
            say_json(_document(outcome))
        elif outcome.has_news or not quiet:
            say(plain_answer(outcome.summary, out))

    with working(quiet=quiet) as progress:
        outcome = workflow.run(
            inputs or [],
            out,
            store=store,
            read_options=reading.read_options(
                columns, encoding, separator, date_format, same_project
            ),
            selection=Selection(since, until, window, app),
            detection=DetectSettings(method, threshold),
            report_options=shared.report_options(
                context, project_url, pseudonymise, pseudonymise_key, graph, pairs, block_all
            ),
            alarm_after=alarm_after,
            scheduler=scheduler,
            progress=progress,
            tell=tell,
        )
    if metrics:
        workflow.write_metrics(outcome, metrics)
    if outcome.silence:
        say(f"Alarm: {outcome.silence}", error=True)
    if fail_on_findings and outcome.unacknowledged:
        say(f"Not acknowledged: {', '.join(outcome.unacknowledged)}.", error=True)
        raise typer.Exit(_FINDINGS)
    if outcome.silence:
        raise typer.Exit(_FAILED)


def _document(outcome: Outcome) -> dict[str, object]:
    """All of summary.json, and what only a scheduler needs."""
    return asdict(outcome.summary) | {
        "news": outcome.has_news,
        "unacknowledged": outcome.unacknowledged,
        "rows_read": outcome.intake.rows_read,
        "last_new_votes": outcome.last_arrival,
        "alarm": outcome.silence,
    }
