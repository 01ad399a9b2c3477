"""What an operator might do next."""

from collections.abc import Iterator
from dataclasses import dataclass

from votesift.report.phrases import counted, short, some_of
from votesift.report.scope import is_partial
from votesift.report.summary import Summary
from votesift.report.wording import rests_on_pairs, tone, too_thin

_PLAN = "votesift audit plan --store STORE --budget N --out plan.csv"
_RECORD = "votesift audit record FILE --store STORE"
_RING = "R"  # how its id starts
_FIND_COLUMN = (
    "Run again with --column result=NAME, naming the column that holds each answer or its "
    "checksum. This shows how the columns were taken:"
)


@dataclass(frozen=True)
class Step:
    text: str
    command: str | None = None


def next_steps(summary: Summary) -> list[Step]:
    """The most urgent first."""
    if summary.result_flaw and not summary.rings:
        return [Step(_FIND_COLUMN, "votesift inspect FILE")]
    return [
        *_settling_sides(summary),
        *map(Step, _for_the_cleared(summary)),
        *map(Step, _for_hosts(summary)),
        *map(Step, _for_results(summary)),
        *_spot_checks(summary),
    ]


def _settling_sides(summary: Summary) -> Iterator[Step]:
    if summary.sides_unchecked:
        yield Step(
            "Before acting on any host or result, find out which side is right. Recompute the N "
            "results that this picks from a store:",
            _PLAN,
        )


def _for_the_cleared(summary: Summary) -> Iterator[str]:
    changes = [change for change in summary.changes or () if change.ring.startswith(_RING)]
    accused = {host for ring in summary.rings for host in ring.members}
    if not (cleared := {host for change in changes for host in change.left} - accused):
        return
    news = f"The last run accused {counted(len(cleared), 'host')} that this one does not."
    how = " with release.sql" if "release.sql" in summary.files else ""
    if is_partial(summary.settings):  # a blocked ring casts no votes, so it leaves any window
        yield f"{news} If a run on the whole log agrees, unblock any that were blocked{how}."
    else:
        yield f"{news} Unblock any that were blocked{how}."


def _blocking(summary: Summary) -> str:
    blocked = summary.already_blocked
    if blocked and blocked == summary.verdicts["colluding"]:
        return "The colluding hosts are blocked already. Keep auditing, as new ones may join."
    rest = f" ({blocked:,} of {summary.verdicts['colluding']:,} blocked already)" if blocked else ""
    if "block.sql" in summary.files:
        where = ", if they are a BOINC project's" if summary.answers_recur else ""
        return (
            f"Check the evidence, then run block.sql to stop the colluding hosts{rest}{where}. "
            "unblock.sql undoes it."
        )
    return f"Check the evidence, then stop giving work to the colluding hosts{rest}."


def _for_hosts(summary: Summary) -> Iterator[str]:
    if summary.expected_false_accusations >= 0.5:
        yield (
            "Some of the accused may be innocent. To block only the surest, first run again with "
            "a higher --threshold."
        )
    if summary.concerns:
        yield "Look into each concern above."
    if withheld := [ring.id for ring in summary.rings if ring.ban_withheld]:
        yield f"Do not block the hosts of {some_of(withheld)} yet. Each ring's entry says why."
    if len(withheld) < len(summary.rings):
        yield _blocking(summary)
    if faults := summary.shared_faults:
        which = f"fault ({short(faults[0].cause, 90)})" if len(faults) == 1 else "faults"
        yield f"Look into the cause of the shared {which}, rather than blocking hosts."
    if summary.method == "coincidence":
        yield "Run again without --method coincidence before acting on any host."
    elif summary.verdicts["suspect"]:
        yield "Do not block the suspect hosts: the evidence is not enough."
    elif too_thin(summary):
        yield "Audit a longer period, or replicate more workunits, to get more evidence."


def _for_results(summary: Summary) -> Iterator[str]:
    doubts = summary.results_in_doubt
    unchecked = rests_on_pairs(summary) and not (
        summary.spot_checks and summary.spot_checks.checked
    )
    if "resubmit.csv" in summary.files and summary.answers_recur:
        yield "Get new answers for the workunits in resubmit.csv, from other hosts."
    elif "resubmit.csv" in summary.files:
        yield "Submit the workunits in resubmit.csv again, as new workunits under new names."
    elif tone(summary) == "calm" and not doubts.probably_wrong and not unchecked:
        later = " When convenient, recompute the results in workunits.csv." if doubts.listed else ""
        yield f"Nothing is urgent.{later}"
    elif doubts.listed:
        yield "Recompute the results in workunits.csv, from the top."


def _spot_checks(summary: Summary) -> Iterator[Step]:
    checks, blind = summary.spot_checks, summary.blind_spots
    if checks and checks.pending:
        waiting = counted(checks.pending, "planned workunit")
        yield Step(f"Recompute the {waiting} still unchecked, and record the outcome:", _RECORD)
    if summary.sides_unchecked:  # a plan is the first step already
        return
    if summary.method == "model" and (summary.suspect_groups or summary.verdicts["suspect"]):
        purpose = "settle the suspicion"
    elif checks and checks.wrong and not summary.groups:
        purpose = "trace the wrong results"
    elif blind.results_without_witness or blind.results_without_dissent:
        purpose = "cover the blind spots"
    else:
        return
    yield Step(
        f"To {purpose}, recompute the N results that this picks from a store:",
        _PLAN,
    )
