"""`votesift audit`: plan spot checks, and record what they showed."""

from pathlib import Path
from typing import Annotated

import typer

from votesift.cli import read_options as reading
from votesift.cli import run_options as shared
from votesift.cli.json_output import say_json
from votesift.cli.terminal import say
from votesift.cli.working import working
lazy from votesift import workflow
lazy from votesift.report.phrases import counted, share, some_of
lazy from votesift.report.wording import error_rate

commands = typer.Typer()
audit = typer.Typer(
    help="Plan spot checks, and record what recomputing showed.",
    epilog="Example: votesift audit plan --store store --budget 100 --out plan.csv",
    no_args_is_help=True,
)
commands.add_typer(audit, name="audit")


def _rule_option(meaning: str, first: float) -> object:
    return typer.Option(min=0, max=1, metavar="P", help=f"{meaning} Kept; at first {first}.")


@audit.command(epilog="Example: votesift audit plan --store store --budget 100 --out plan.csv")
def plan(
    store: shared.Store,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV file for the plan.")],
    budget: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="How many. By default, as the master's rule says."),
    ] = None,
    learning_rate: Annotated[
        float | None, _rule_option("How fast the audit probability moves.", 0.1)
    ] = None,
    tolerance: Annotated[
        float | None, _rule_option("The share of wrong answers above which it rises.", 0.05)
    ] = None,
    floor: Annotated[float | None, _rule_option("The least audit probability.", 0.01)] = None,
) -> None:
    """Choose the workunits whose recomputation will tell the most."""
    with working() as progress:
        made = workflow.plan_checks(
            store,
            out,
            budget,
            learning_rate=learning_rate,
            tolerance=tolerance,
            floor=floor,
            progress=progress,
        )
    if budget is None:
        say(
            f"The master's rule audits {share(made.audit_probability, 1)} of the "
            f"{counted(made.new_workunits, 'workunit')} new since the last plan."
        )
    say(f"Planned {counted(len(made.table), 'check')} in {out}.")
    kinds = made.table["reason"].str.extract("^(.*?)(?: of |:)").value_counts(sort=True)
    for kind, count in kinds.iter_rows():
        say(f"  {count:>7,} {kind}")
    if len(made.table) < made.budget:
        say("Every other accepted result has been planned or checked before.")
    if len(made.table):
        say(
            "Next: have them done again by a machine or a person that you trust, fill in `result` "
            "or `verdict`, and give the file to 'votesift audit record'. Keep the plan secret."
        )


@audit.command(epilog="Example: votesift audit record checks.csv --store store")
def record(
    file: Annotated[
        str,
        typer.Argument(
            help="A table of `workunit`, with the correct `result` or with a `verdict` "
            "(right or wrong) on the accepted one."
        ),
    ],
    store: shared.Store,
    columns: reading.Columns = None,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
) -> None:
    """Keep the outcome of spot checks, or gold answers, as evidence for every later run."""
    options = reading.read_options(columns, encoding, separator)
    with working() as progress:
        recorded = workflow.record_checks(file, store, options, progress=progress)
    say(
        f"Recorded {counted(recorded.new, 'check')}, with "
        f"{counted(recorded.wrong, 'wrong accepted result')}. "
        f"The store has {counted(len(recorded.checks), 'check')}."
    )
    if recorded.known:
        say(f"{counted(recorded.known, 'row')} repeated a check.")
    if recorded.blank:
        say(f"{counted(recorded.blank, 'row')} had no result or verdict yet.")
    say("Next: 'votesift run --store' weighs them, and 'votesift audit plan' follows them up.")


@audit.command(epilog="Example: votesift audit withdraw 4711 --store store")
def withdraw(
    workunits: Annotated[list[str], typer.Argument(help="The ids of the workunits.")],
    store: shared.Store,
) -> None:
    """Take back mistaken checks."""
    workflow.withdraw_checks(store, workunits)
    say(f"Withdrew {counted(len(set(workunits)), 'check')}.")


@audit.command(epilog="Example: votesift audit trust 12 13 --store store")
def trust(
    hosts: Annotated[list[str], typer.Argument(help="The ids of the hosts.")],
    store: shared.Store,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Stop trusting them.")] = False,
) -> None:
    """Declare that some hosts, such as the project's own, are in no ring."""
    trusted = workflow.trust_hosts(store, hosts, withdraw=withdraw)
    say(f"Trusted hosts: {some_of(trusted) or 'none'}.")
    if not withdraw:
        say("Hosts that keep disagreeing with them can now be accused, however many they are.")


@audit.command(epilog="Example: votesift audit status --store store")
def status(store: shared.Store, as_json: shared.Json = False) -> None:
    """Show the checks so far, the rate of wrong results, and the course of the master's rule."""
    checks, trusted = workflow.spot_check_status(store)
    if as_json:
        say_json({"spot_checks": checks, "trusted": trusted})
        return
    if checks is None:
        say("No spot check has been planned or recorded. Start with 'votesift audit plan'.")
        return
    say(
        f"{counted(checks.checked, 'check')} found {counted(checks.wrong, 'wrong accepted result')}"
        f"; {checks.pending:,} more are planned. Trusted hosts: {some_of(trusted) or 'none'}."
    )
    if rate := checks.error_rate:
        say(error_rate(rate))
    for made in checks.course:
        found = "no random check recorded"
        if made.cheater_share is not None:
            found = f"{share(made.cheater_share, 1)} of the votes in random checks wrong"
        say(
            f"  Plan {made.plan}, {made.made:%Y-%m-%d}: {counted(made.planned, 'check')}, "
            f"audit probability {share(made.audit_probability, 1)}, {found}"
        )
    say(f"The next audit probability is {share(checks.audit_probability, 1)}.")
