"""A log with both kinds of app: those with few possible answers are audited apart from the rest.

Among few answers errors are common and agree by chance, so hosts need profiles of another kind.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import dataframely as dy
import msgspec
import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags
from votesift.detect.findings.threshold import numbered
from votesift.tables.findings import (
    Answers,
    BlindSpots,
    Findings,
    GroupWorkunits,
    HostFindings,
    OutvotedVotes,
    WorkunitFindings,
)
from votesift.tables.votes import CheckedGroups, VoteLog, Votes, Workunits

Checks = dy.DataFrame[CheckedGroups] | None


def audit_apart(
    log: VoteLog, checks: Checks, few: Flags, audit: Callable[[VoteLog, Checks], Findings]
) -> Findings:
    """`few` is by workunit."""
    taken: Counter[str] = Counter()
    parts = [numbered(_audit_part(log, checks, chosen, audit), taken) for chosen in (~few, few)]
    first, second = (part.assessment for part in parts)
    counts = pl.col("votes", "compared", "lost", "outvoted")
    hosts = (
        pl.concat(part.hosts for part in parts)
        .with_columns(counts.sum().over("host_ix"), pl.col("p_colluding").max().over("host_ix"))
        .sort("host_ix", "verdict", maintain_order=True)  # the gravest verdict stands
        .unique("host_ix", keep="first", maintain_order=True)
    )
    _, *blind = np.add(
        *(msgspec.structs.astuple(it.blind_spots) for it in (first, second))
    ).tolist()
    assessment = msgspec.structs.replace(
        first,
        groups=first.groups + second.groups,
        times_read=first.times_read or second.times_read,
        blind_spots=BlindSpots(len(hosts.filter(verdict="unknown")), *blind),
        sides_unchecked=first.sides_unchecked or second.sides_unchecked,
        notes=first.notes + second.notes,
        concerns=tuple(dict.fromkeys(first.concerns + second.concerns)),
    )
    doubts = pl.concat(part.workunits for part in parts)
    return Findings(
        HostFindings.cast(hosts),
        WorkunitFindings.cast(doubts.sort("p_wrong", "workunit", descending=[True, False])),
        GroupWorkunits.cast(pl.concat(part.group_workunits for part in parts)),
        assessment,
        parts[1].answers,
        OutvotedVotes.cast(pl.concat(part.outvoted for part in parts)),
    )


def _audit_part(
    log: VoteLog, checks: Checks, chosen: Flags, audit: Callable[[VoteLog, Checks], Findings]
) -> Findings:
    """The findings of the chosen workunits, under the whole log's numbers."""

    def inward[Frame: (pl.DataFrame, pl.LazyFrame)](frame: Frame) -> Frame:
        kept = frame.filter(pl.lit(pl.Series(chosen)).gather("workunit_ix"))
        place = pl.Series(np.cumsum(chosen) - chosen, dtype=pl.UInt32)
        return kept.with_columns(workunit_ix=pl.lit(place).gather("workunit_ix"))

    def outward(frame: pl.DataFrame) -> pl.DataFrame:
        place = pl.Series(np.flatnonzero(chosen), dtype=pl.UInt32)
        return frame.with_columns(workunit_ix=place.gather(frame["workunit_ix"]))

    part = replace(
        log,
        votes=Votes.cast(inward(log.votes.lazy()).collect().lazy()),
        workunits=Workunits.cast(inward(log.workunits.lazy())),
    )
    found = audit(part, None if checks is None else CheckedGroups.cast(inward(checks.clone())))
    return replace(
        found,
        workunits=WorkunitFindings.cast(outward(found.workunits)),
        group_workunits=GroupWorkunits.cast(outward(found.group_workunits)),
        outvoted=OutvotedVotes.cast(outward(found.outvoted)),
        answers=None if found.answers is None else Answers.cast(outward(found.answers)),
    )
