"""`votesift evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer
lazy import msgspec

from votesift.cli.columns import say_columns
from votesift.cli.terminal import say
lazy from votesift.ingest import ReadOptions
lazy from votesift.simulate.scores import Calibration, Grouping, Retrieval, Scores, score
lazy from votesift.simulate.truth import read_run, read_truth
lazy from votesift.tables.findings import VERDICTS

commands = typer.Typer()

_MOST_NAMED = 10


@commands.command(epilog="Example: votesift evaluate audit --truth sample_logs/ring")
def evaluate(
    run: Annotated[Path, typer.Argument(help="The folder that `votesift run --out` wrote.")],
    truth: Annotated[
        Path,
        typer.Option(help="The folder that `simulate` wrote, or a table of host, role and ring."),
    ],
    wrong_workunits: Annotated[
        Path | None, typer.Option(help="A table of the workunits whose accepted result is wrong.")
    ] = None,
    encoding: Annotated[str, typer.Option(help="Of those tables.")] = "utf-8",
    as_json: Annotated[bool, typer.Option("--json", help="Print every score as JSON.")] = False,
) -> None:
    """Score a run against the truth."""

    scores = score(
        read_run(run), read_truth(truth, wrong_workunits, ReadOptions(encoding=encoding))
    )
    if as_json:
        say(json.dumps(msgspec.to_builtins(scores), indent=2))
        return
    _tell_answer(scores)
    _tell_retrieval(scores)
    _tell_verdicts(scores)
    if scores.grouping:
        _tell_rings(scores.grouping)
    _tell_calibration("p_colluding", "hosts", scores.calibration)
    if scores.workunits:
        _tell_calibration("p_wrong", "workunits", scores.workunits.calibration)


def _tell_answer(scores: Scores) -> None:
    hosts, innocents = scores.hosts, scores.innocents_accused
    colluders = hosts.true_positives + hosts.false_negatives
    say(f"Colluders found: {hosts.true_positives:,} of {colluders:,}")
    names = ", ".join(innocents[:_MOST_NAMED]) + (", ..." if len(innocents) > _MOST_NAMED else "")
    say(f"Innocent hosts accused: {len(innocents):,}" + (f" ({names})" if innocents else ""))
    if scores.hosts_not_in_truth:
        say(
            f"Not scored, as the truth does not list them: {scores.hosts_not_in_truth:,} hosts, "
            f"{scores.accused_not_in_truth:,} of them accused"
        )
    if scores.hosts_not_in_run:
        say(
            f"Not scored, as the run did not see them: {scores.hosts_not_in_run:,} hosts, "
            f"{scores.colluders_not_in_run:,} of them colluders"
        )


def _tell_retrieval(scores: Scores) -> None:
    rows: dict[str, Retrieval] = {"hosts accused": scores.hosts}
    if scores.grouping:
        rows["pairs put in one ring"] = scores.grouping.pairs
    if scores.workunits:
        rows["workunits listed"] = scores.workunits.listed
        rows["workunits with p_wrong >= 0.5"] = scores.workunits.likely
    say()
    say_columns(
        ["", "rightly", "wrongly", "missed", "precision", "recall", "F1"],
        *(
            [
                name,
                *(f"{n:,}" for n in (row.true_positives, row.false_positives, row.false_negatives)),
                *("-" if x is None else f"{x:.3f}" for x in (row.precision, row.recall, row.f1)),
            ]
            for name, row in rows.items()
        ),
    )


def _tell_verdicts(scores: Scores) -> None:

    say("\nVerdicts by true role")
    say_columns(
        ["", *VERDICTS],
        *(
            [role, *(f"{counts.get(verdict, 0):,}" for verdict in VERDICTS)]
            for role, counts in scores.verdicts_by_role.items()
        ),
    )


def _tell_rings(grouping: Grouping) -> None:
    say("\nTrue rings")
    for ring in grouping.rings:
        parts = "".join(f", {count:,} in {name}" for name, count in ring.reported_as.items())
        say(f"  {ring.ring}: {ring.accused:,} of {ring.size:,} accused{parts}")


def _tell_calibration(name: str, cases: str, calibration: Calibration) -> None:
    if calibration.brier is None:
        return
    say(f"\nCalibration of {name} (Brier score {calibration.brier:.4f})")
    say_columns(
        ["", cases, "expected", "true"],
        *(
            [f"{b.low:g} to {b.high:g}", f"{b.cases:,}", f"{b.expected:,.1f}", f"{b.observed:,}"]
            for b in calibration.bins
        ),
    )
