"""`votesift ingest`, `aggregate`, `detect` and `report`: the stages of a run, one at a time."""

from typing import Annotated

import typer

from votesift.cli import read_options as reading
from votesift.cli import run_options as shared
from votesift.cli.json_output import say_json
from votesift.cli.terminal import say
from votesift.cli.working import working
lazy from votesift import workflow
lazy from votesift.aggregate import Selection
lazy from votesift.aggregate.result_column import result_flaw
lazy from votesift.report import plain_answer, wording
lazy from votesift.report.answer import describe_group
lazy from votesift.report.layout import bullets, document, paragraph
lazy from votesift.report.phrases import counted
lazy from votesift.report.summary import summarise
lazy from votesift.tables.findings import DetectSettings
lazy from votesift.tables.votes import IngestCounts

commands = typer.Typer()


@commands.command(epilog="Example: votesift ingest ~/projects/myproject/archives --store store")
def ingest(
    inputs: Annotated[list[str], typer.Argument(help=shared.INPUTS_HELP)],
    store: shared.Store,
    columns: reading.Columns = None,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
    date_format: reading.DateFormat = None,
    same_project: reading.SameProject = False,
    scheduler: shared.Scheduler = None,
    as_json: shared.Json = False,
) -> None:
    """Read what is new in some logs into a store."""
    options = reading.read_options(columns, encoding, separator, date_format, same_project)
    with working() as progress:
        intake = workflow.ingest(inputs, store, options, scheduler=scheduler, progress=progress)
    if as_json:
        say_json(intake)
        return
    sentences = [
        intake.read
        and f"Read {counted(intake.rows_read, 'row')} from {counted(intake.read, 'source')}.",
        intake.unchanged and f"Skipped {counted(intake.unchanged, 'source')} with nothing new.",
        f"The store has {counted(intake.rows_stored, 'row')}.",
    ]
    say(" ".join(sentence for sentence in sentences if sentence))
    for line in bullets("Notes", intake.notes + intake.source_notes):
        say(line)


@commands.command(epilog="Example: votesift aggregate --store store --window 30d")
def aggregate(
    store: shared.Store,
    since: shared.Since = None,
    until: shared.Until = None,
    window: shared.Window = None,
    app: shared.App = None,
    pairs: Annotated[bool, typer.Option(help="Also count every pair of hosts that met.")] = True,
    scheduler: shared.Scheduler = None,
    as_json: shared.Json = False,
) -> None:
    """Derive a store's votes, and count each pair's coincidences.

    Later commands keep to the votes selected here.
    """
    selection = Selection(since, until, window, app)
    with working() as progress:
        counts = workflow.aggregate(store, selection, scheduler=scheduler, progress=progress).counts
        table = str(workflow.pairs(store, progress=progress)) if pairs else None
    if as_json:
        say_json({"ingest": counts, "pairs": table})
        return
    say("\n".join(_describe_votes(counts)))
    if table:
        say(f"Pairs: {table}")


@commands.command(epilog="Example: votesift detect --store store --threshold 0.99")
def detect(
    store: shared.Store,
    method: shared.Method = "model",
    threshold: shared.Threshold = 0.9,
    as_json: shared.Json = False,
) -> None:
    """Find rings among a store's votes, and write no files.

    Later commands keep to the method and threshold given here.
    """
    with working() as progress:
        found = workflow.detect(store, DetectSettings(method, threshold), progress=progress)
    summary = summarise(found.log, found.findings, found.run, result_flaw(found.log))
    if as_json:
        say_json(summary)
        return
    sections = [
        _describe_votes(summary.ingest),  # an earlier command's selection may leave most votes out
        paragraph(wording.headline(summary)),
        *map(describe_group, summary.groups),
        bullets("Concerns", map(wording.concern, summary.concerns)),
        bullets("Notes", wording.notes(summary)),
        bullets("What this log could not have shown", wording.blind_spots(summary)),
        ["Next: 'votesift report' writes the report and the tables."],
    ]
    say(document(*sections))


@commands.command(epilog="Example: votesift report --store store --out audit")
def report(
    context: typer.Context,
    store: shared.Store,
    out: shared.Out,
    project_url: shared.ProjectUrl = None,
    pseudonymise: shared.Pseudonymise = False,
    pseudonymise_key: shared.PseudonymiseKey = None,
    graph: shared.Graph = False,
    pairs: shared.Pairs = False,
    block_all: shared.BlockAll = False,
    as_json: shared.Json = False,
) -> None:
    """Write the report and the tables for a store's findings."""
    options = shared.report_options(
        context, project_url, pseudonymise, pseudonymise_key, graph, pairs, block_all
    )
    with working() as progress:
        workflow.report(
            store,
            out,
            options,
            progress=progress,
            tell=say_json if as_json else lambda summary: say(plain_answer(summary, out)),
        )


def _describe_votes(counts: IngestCounts) -> list[str]:
    return [
        f"{counted(counts.rows, 'row')} gave {counted(counts.votes, 'vote')} by "
        f"{counted(counts.hosts, 'host')} on {counted(counts.workunits, 'workunit')}.",
        *(f"Set aside: {count:,} {reason}" for reason, count in counts.set_aside.items()),
    ]
