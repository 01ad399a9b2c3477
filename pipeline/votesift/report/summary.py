"""summary.json: all that a run concluded, short of its tables."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
import polars as pl

from votesift.aggregate.result_column import ResultFlaw
from votesift.report.rows import PROBABLY as PROBABLY
from votesift.report.traits import CommonTrait, common_traits
from votesift.tables.checks import SpotChecks
from votesift.tables.findings import VERDICTS, BlindSpots, Findings, Group, Method
from votesift.tables.runs import Change, FlatSettings, RunInfo, SourceInfo
from votesift.tables.votes import IngestCounts, VoteLog

_BLOCKED = -1  # as max_results_day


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
    result_flaw: ResultFlaw | None  # why comparing the results shows nothing
    sides_unchecked: bool
    ingest: IngestCounts
    verdicts: dict[str, int]  # hosts by verdict
    expected_false_accusations: float
    already_blocked: int  # colluding hosts that the host table shows as banned
    results_in_doubt: Doubts
    blind_spots: BlindSpots
    spot_checks: SpotChecks | None  # None until one is planned or recorded
    concerns: tuple[str, ...]  # each needs the operator, so there is no all-clear
    notes: tuple[str, ...]
    rings: tuple[GroupSummary, ...]
    shared_faults: tuple[GroupSummary, ...]
    suspect_groups: tuple[GroupSummary, ...]
    changes: tuple[Change, ...] | None  # None where there is no earlier run
    outvoted_hosts: dict[str, int]  # unaccused host -> its right results that a group beat
    settings: FlatSettings
    inputs: tuple[str, ...]
    sources: tuple[SourceInfo, ...]
    files: tuple[str, ...]  # written beside summary.json

    @property
    def groups(self) -> tuple[GroupSummary, ...]:
        """Groups of every kind, the gravest first."""
        return self.rings + self.shared_faults + self.suspect_groups


def summarise(
    log: VoteLog,
    findings: Findings,
    run: RunInfo,
    flaw: ResultFlaw | None,
    *,
    files: Sequence[str] = (),
    pseudonymised: bool = False,
) -> Summary:
    """Gather the conclusions of a run."""
    assessment = findings.assessment
    groups = summarise_groups(log, findings, run)
    by_verdict = dict(findings.hosts["verdict"].value_counts().iter_rows())
    p_wrong = findings.workunits["p_wrong"]
    blocked = (findings.hosts["verdict"] == "colluding") & (
        log.hosts["max_results_day"] == _BLOCKED
    )
    return Summary(
        version=run.version,
        started=run.started,
        pseudonymised=pseudonymised,
        method=assessment.method,
        threshold=assessment.threshold,
        answers_recur=assessment.answers_recur,
        result_flaw=flaw,
        sides_unchecked=assessment.sides_unchecked,
        ingest=log.counts,
        verdicts={verdict: by_verdict.get(verdict, 0) for verdict in VERDICTS},
        expected_false_accusations=assessment.expected_false_accusations,
        already_blocked=int(blocked.sum()),
        results_in_doubt=Doubts(
            len(p_wrong), int((p_wrong >= PROBABLY).sum()), round(float(p_wrong.sum()), 2)
        ),
        blind_spots=assessment.blind_spots,
        spot_checks=run.spot_checks,
        concerns=assessment.concerns,
        notes=assessment.notes + run.notes,
        rings=tuple(group for group in groups if group.kind == "ring"),
        shared_faults=tuple(group for group in groups if group.kind == "shared_fault"),
        suspect_groups=tuple(group for group in groups if group.kind == "suspect"),
        changes=run.changes,
        outvoted_hosts=dict(outvoted_hosts(findings).select("host", "outvoted").iter_rows()),
        settings=run.settings,
        inputs=run.inputs,
        sources=run.sources,
        files=tuple(files),
    )


def outvoted_hosts(findings: Findings) -> pl.DataFrame:
    """The unaccused hosts that lost credit to a group, the hardest hit first."""
    return findings.hosts.filter(
        pl.col("outvoted") > 0, ~pl.col("verdict").is_in(["colluding", "suspect"])
    ).sort("outvoted", descending=True, maintain_order=True)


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
