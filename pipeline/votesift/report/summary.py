"""summary.json: all that a run concluded, short of its tables."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

import msgspec
import polars as pl

from votesift.aggregate.result_column import ResultFlaw
from votesift.report.prevention import Exposure, exposures
from votesift.report.rows import PROBABLY_WRONG
from votesift.report.traits import CommonTrait, common_traits
from votesift.report.vocabulary import Audience, audience_of
from votesift.tables.checks import SpotChecks
from votesift.tables.findings import BAN_STATES, VERDICTS, BlindSpots, Findings, Group, Method
from votesift.tables.runs import (
    Change,
    Concern,
    FlatSettings,
    Repairs,
    RunInfo,
    SourceInfo,
    Standing,
)
from votesift.tables.votes import BANNED, IngestCounts, VoteLog

UNACCUSED = ~pl.col("verdict").is_in(["colluding", "suspect"])
SURE_ANSWER = 0.8  # a task whose best answer is less likely is worth another


class GroupSummary(Group, frozen=True, kw_only=True):
    """A group with its hosts."""

    members: tuple[str, ...]  # of a ring, only the colluding hosts
    possible_members: tuple[str, ...]  # a ring's suspect hosts
    common_traits: tuple[CommonTrait, ...]
    acknowledged: str | None  # the operator's note, while it still holds


class Doubts(msgspec.Struct, frozen=True):
    """The accepted results in workunits.csv."""

    listed: int
    probably_wrong: int  # those with p_wrong of at least a half
    expected_wrong: float  # the sum of p_wrong


class Summary(msgspec.Struct, frozen=True):
    """The outcome of a run."""

    version: str
    started: datetime
    pseudonymised: bool
    method: Method
    threshold: float
    answers_recur: bool
    audience: Audience
    times_read: bool
    result_flaw: ResultFlaw | None  # why comparing the results shows nothing
    sides_unchecked: bool
    ingest: IngestCounts
    verdicts: dict[str, int]  # hosts by verdict
    expected_false_accusations: float
    already_blocked: int  # colluding hosts that the host table shows as banned
    bans: dict[str, int]  # accused hosts by the `ban` of hosts.csv
    to_block: int  # hosts of block.sql that are neither banned nor in a ring that is acknowledged
    released: int  # hosts that were accused, and have been cleared
    results_in_doubt: Doubts
    unsure_answers: int | None  # tasks of answers.csv with a p_right under 0.8
    repairs: Repairs | None
    prevention: tuple[Exposure, ...]
    to_review: tuple[str, ...]  # in crowd work: the faulty workers, the busiest first
    blind_spots: BlindSpots
    spot_checks: SpotChecks | None  # None until one is planned or recorded
    concerns: tuple[Concern, ...]  # while one is open, there is no all-clear
    first_told: tuple[str, ...]  # news of this run, beside its changes
    notes: tuple[str, ...]
    rings: tuple[GroupSummary, ...]
    shared_faults: tuple[GroupSummary, ...]
    suspect_groups: tuple[GroupSummary, ...]
    changes: tuple[Change, ...] | None  # None where there is no earlier run
    standings: tuple[Standing, ...]  # also of the groups outside this selection
    outvoted_hosts: dict[str, int]  # unaccused host -> its right results that a group beat
    settings: FlatSettings
    inputs: tuple[str, ...]
    store: str | None
    sources: tuple[SourceInfo, ...]
    files: tuple[str, ...]  # written beside summary.json

    @property
    def groups(self) -> tuple[GroupSummary, ...]:
        """Groups of every kind, the gravest first."""
        return self.rings + self.shared_faults + self.suspect_groups

    def standing(self, ring: str) -> Standing | None:
        """Without a store, nothing can be acknowledged."""
        return next((it for it in self.standings if it.ring == ring and self.store), None)

    @property
    def names(self) -> list[str]:
        """The text from the log that a sentence may hold without quotation marks."""
        hosts = (it for group in self.groups for it in (*group.members, *group.apps))
        return [*hosts, *self.to_review, *(source.name for source in self.sources)]


def summarise(
    log: VoteLog,
    findings: Findings,
    run: RunInfo,
    flaw: ResultFlaw | None,
    *,
    files: Sequence[str] = (),
    pseudonymised: bool = False,
    audience: Audience | None = None,
    bans: pl.DataFrame | None = None,
) -> Summary:
    """Gather the conclusions of a run. `bans` is the table of `decide_bans`."""
    assessment = findings.assessment
    groups = summarise_groups(log, findings, run)
    by_verdict = dict(findings.hosts["verdict"].value_counts().iter_rows())
    p_wrong = findings.workunits["p_wrong"]
    banned = log.hosts["max_results_day"] == BANNED
    blocked = (findings.hosts["verdict"] == "colluding") & banned
    audience = audience or audience_of(run, assessment)
    states = {} if bans is None else dict(bans.rows())
    dealt_with = {
        host
        for it in run.standings
        if it.state == "acknowledged" or it.outside
        for host in it.hosts
    }
    dealt_with |= {*log.hosts["host"].filter(banned)}
    named = {it.text for it in run.concerns}
    unnamed = enumerate((it for it in assessment.concerns if it not in named), len(named) + 1)
    faulty = findings.hosts.filter(verdict="faulty").sort(
        "votes", descending=True, maintain_order=True
    )
    weighed = audience == "boinc" and assessment.method == "model" and not flaw
    return Summary(
        version=run.version,
        started=run.started,
        pseudonymised=pseudonymised,
        method=assessment.method,
        threshold=assessment.threshold,
        answers_recur=assessment.answers_recur,
        audience=audience,
        times_read=assessment.times_read,
        result_flaw=flaw,
        sides_unchecked=assessment.sides_unchecked,
        ingest=log.counts,
        verdicts={verdict: by_verdict.get(verdict, 0) for verdict in VERDICTS},
        expected_false_accusations=assessment.expected_false_accusations,
        already_blocked=int(blocked.sum()),
        results_in_doubt=Doubts(
            len(p_wrong),
            len(findings.workunits.filter(PROBABLY_WRONG)),
            round(float(p_wrong.sum()), 2),
        ),
        bans=dict.fromkeys(BAN_STATES, 0) | Counter(states.values()),
        to_block=sum(ban == "proposed" and host not in dealt_with for host, ban in states.items()),
        released=len(run.bans.released),
        unsure_answers=None
        if findings.answers is None
        else int((findings.answers["p_right"].round(6) < SURE_ANSWER).sum()),
        repairs=run.repairs,
        prevention=exposures(log, findings, run.project or {}) if weighed else (),
        to_review=tuple(faulty["host"]) if audience == "crowd" else (),
        blind_spots=assessment.blind_spots,
        spot_checks=run.spot_checks,
        concerns=(*run.concerns, *(Concern(f"C{number}", text) for number, text in unnamed)),
        first_told=run.news,
        notes=assessment.notes + run.notes,
        rings=tuple(group for group in groups if group.kind == "ring"),
        shared_faults=tuple(group for group in groups if group.kind == "shared_fault"),
        suspect_groups=tuple(group for group in groups if group.kind == "suspect"),
        changes=run.changes,
        standings=run.standings,
        outvoted_hosts=dict(outvoted_hosts(findings).select("host", "outvoted").iter_rows()),
        settings=run.settings,
        inputs=run.inputs,
        store=run.store,
        sources=run.sources,
        files=tuple(files),
    )


def outvoted_hosts(findings: Findings) -> pl.DataFrame:
    """The unaccused hosts that lost credit to a group, the hardest hit first."""
    return findings.hosts.filter(pl.col("outvoted") > 0, UNACCUSED).sort(
        "outvoted", descending=True, maintain_order=True
    )


def summarise_groups(log: VoteLog, findings: Findings, run: RunInfo) -> list[GroupSummary]:
    """Every group, in the order of the findings."""
    grouped = findings.hosts.drop_nulls("ring")
    hosts_of = grouped.partition_by("ring", as_dict=True)
    traits_of = common_traits(log, grouped)
    notes = {change.ring: change.acknowledged for change in run.changes or ()}
    summaries = []
    for group in findings.assessment.groups:
        hosts = hosts_of.get((group.id,), grouped.clear())
        confirmed = (hosts["verdict"] == "colluding") | (group.kind != "ring")
        summaries.append(
            GroupSummary(
                **msgspec.structs.asdict(group),
                members=tuple(hosts["host"].filter(confirmed)),
                possible_members=tuple(hosts["host"].filter(~confirmed)),
                common_traits=traits_of.get(group.id, ()),
                acknowledged=notes.get(group.id),
            )
        )
    return summaries
