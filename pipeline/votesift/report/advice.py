"""What an operator, or a requester of crowd work, might do next."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from votesift.report.phrases import counted, short, some_of
from votesift.report.summary import SURE_ANSWER, Summary
from votesift.report.wording.verdict import rests_on_pairs, tone, too_thin

_SETTLING_CHECKS, _EXPLORING_CHECKS = 40, 100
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
        source = (
            summary.sources[0].name if summary.sources and not summary.pseudonymised else "FILE"
        )
        return [Step(_FIND_COLUMN, f"votesift inspect {_typed(source)}")]
    sides = "Before acting on any host or result, find out which side is right"
    return [
        *[_plan(summary, sides, _SETTLING_CHECKS)] * summary.sides_unchecked,
        *map(Step, _for_the_cleared(summary)),
        *map(Step, _for_hosts(summary)),
        *_for_results(summary),
        *_spot_checks(summary),
        *_acknowledging(summary),
    ]


def store_option(summary: Summary) -> str:
    return f"--store {_typed(summary.store or 'store')}"


def _typed(path: str) -> str:
    return shlex.quote(short(path, 4096))


def _with_store(summary: Summary, text: str, command: str) -> Step:
    first = "" if summary.store or summary.pseudonymised else ", after a run with --store store"
    return Step(f"{text}{first}:", f"votesift {command} {store_option(summary)}")


def _plan(summary: Summary, purpose: str, budget: int) -> Step:
    text = f"{purpose}: recompute the {budget} workunits that this picks"
    return _with_store(summary, text, f"audit plan --budget {budget} --out plan.csv")


def _for_the_cleared(summary: Summary) -> Iterator[str]:
    rings = [change for change in summary.changes or () if change.ring.startswith("R")]
    doubted = {host for it in (*summary.rings, *summary.suspect_groups) for host in it.members}
    cleared = {host for change in rings for host in change.left} - doubted
    if cleared and not any(it.two_camps for it in summary.groups):
        how = " with release.sql" if "release.sql" in summary.files else ""
        yield (
            f"The last run accused {counted(len(cleared), 'host')} that this one does not. "
            f"Unblock any that were blocked{how}."
        )


def _blocking(summary: Summary) -> Iterator[str]:
    rings, accused = (
        [it for it in summary.rings if it.acknowledged is None],
        summary.verdicts["colluding"],
    )
    if withheld := [it.id for it in rings if it.ban_withheld and summary.bans["withheld"]]:
        yield f"Do not block the hosts of {some_of(withheld)} yet. Each ring's entry says why."
    if rings and summary.already_blocked >= accused:
        yield "The colluding hosts are blocked already. Keep auditing, as new ones may join."
    elif summary.to_block:
        hosts = counted(summary.to_block, "colluding host")
        if summary.audience == "crowd":
            yield f"Check the evidence, then exclude {hosts}. In hosts.csv their ban is proposed."
        elif "block.sql" in summary.files:
            yield f"Check the evidence, then run block.sql to stop {hosts}. unblock.sql undoes it."
        else:
            yield f"Check the evidence, then stop giving work to {hosts}."
    if rings and (doubtful := summary.bans["too_doubtful"]):
        yield (
            f"Wait for more evidence on {counted(doubtful, 'accused host')}, marked "
            f"too_doubtful in "
            "hosts.csv: a ban would too likely hit an innocent one."
        )


def _for_hosts(summary: Summary) -> Iterator[str]:
    if any(it.acknowledged is None for it in summary.concerns):
        yield "Look into each concern above."
    yield from _blocking(summary)
    faults = [it for it in summary.shared_faults if it.acknowledged is None]
    if summary.audience == "crowd":
        if review := [*(host for it in faults for host in it.members), *summary.to_review]:
            yield f"Review the work of {some_of(review)}. hosts.csv gives the reason for each."
    elif faults:
        which = f"fault ({short(faults[0].cause, 90)})" if len(faults) == 1 else "faults"
        yield f"Look into the cause of the shared {which}, rather than blocking hosts."
    if summary.method == "coincidence":
        yield "Run again without --method coincidence before acting on any host."
    elif summary.verdicts["suspect"]:
        verb = "exclude" if summary.audience == "crowd" else "block"
        yield f"Do not {verb} the suspect hosts: the evidence is not enough."
    elif too_thin(summary):
        yield "Audit a longer period, or get more votes for each workunit."


def _for_results(summary: Summary) -> Iterator[Step]:
    doubts, repairs, checks = summary.results_in_doubt, summary.repairs, summary.spot_checks
    unchecked = rests_on_pairs(summary) and not (checks and checks.checked)
    from_boinc = any(source.reading.is_boinc for source in summary.sources)
    if (unsure := summary.unsure_answers) is not None:
        again = (
            f" Get more votes for the {counted(unsure, 'workunit')} with a p_right under "
            f"{SURE_ANSWER}."
        )
        yield Step(f"Take the best answers from answers.csv.{again * bool(unsure)}")
        if summary.audience == "crowd":
            return
    if "resubmit.csv" not in summary.files:
        if tone(summary) == "calm" and not doubts.probably_wrong and not unchecked:
            later = " When convenient, recompute the workunits in workunits.csv." * bool(
                doubts.listed
            )
            yield Step(f"Nothing is urgent.{later}")
        elif doubts.listed and not repairs:
            yield Step("Recompute the workunits in workunits.csv, from the top.")
    elif summary.audience == "crowd":
        yield Step("Have other hosts do the workunits in resubmit.csv.")
    elif not from_boinc:
        yield Step("Submit the workunits in resubmit.csv again, as new workunits under new names.")
    elif repairs and repairs.repaired + repairs.waiting == repairs.due:
        yield Step(
            "Run the create_work.sh from 'votesift repair', if you have not. Later runs close "
            "the repairs."
        )
    else:
        text = "Write new workunits for those in resubmit.csv, and settle the credit"
        yield _with_store(summary, text, "repair --out repair")


def _spot_checks(summary: Summary) -> Iterator[Step]:
    checks, blind = summary.spot_checks, summary.blind_spots
    if checks and checks.pending:
        text = (
            f"Recompute the {counted(checks.pending, 'planned workunit')} still unchecked, and "
            f"record the outcome"
        )
        yield _with_store(summary, text, "audit record plan.csv")
    elif summary.sides_unchecked:  # a plan is the first step already
        return
    elif summary.method == "model" and (summary.suspect_groups or summary.verdicts["suspect"]):
        yield _plan(summary, "Settle the suspicion", _SETTLING_CHECKS)
    elif any(it.times and it.ban_withheld for it in summary.rings):
        yield _plan(summary, "Test what the times suggest", _SETTLING_CHECKS)
    elif checks and checks.wrong and not summary.groups:
        yield _plan(summary, "Trace the wrong results", _SETTLING_CHECKS)
    elif blind.results_without_witness or blind.results_without_dissent:
        yield _plan(
            summary, "Cover the blind spots", min(_EXPLORING_CHECKS, summary.ingest.workunits)
        )


def _acknowledging(summary: Summary) -> Iterator[Step]:
    waiting = [
        it.ring for it in summary.standings if it.kind != "suspect" and it.state != "acknowledged"
    ]
    waiting += [it.id for it in summary.concerns if it.acknowledged is None]
    if waiting and summary.store:
        text = (
            f"Once you have dealt with {some_of(waiting)}, say so{' for each' * (len(waiting) > 1)}"
        )
        yield _with_store(summary, text, f"acknowledge {waiting[0]} --note 'What was done'")
