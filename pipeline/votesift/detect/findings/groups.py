"""Groups of hosts that go wrong together."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import msgspec
import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags, Floats
from votesift.detect.data.votes import VoteData
from votesift.detect.inference.em import Fit
from votesift.detect.thresholds import WAITS
from votesift.tables.findings import Group

_MINOR = 0.03  # of a group's wrong results; fewer in an app may be strays


@dataclass(frozen=True)
class GroupFinding:
    group: Group  # without its id and counts, which need the verdicts
    membership: Floats  # by host, if the group is real
    confidence: float  # that it is, and that it is the side which is wrong
    votes: pl.DataFrame = field(repr=False)  # `row`, and `p_faked` if the group is real
    intent: float = 1.0  # the chance that it is then a plot and no bug


@dataclass(frozen=True)
class Explained:
    findings: list[GroupFinding]
    votes: pl.DataFrame  # as from `weigh_votes`
    fit: Fit
    times_read: bool


def placed(group: Group, data: VoteData, votes: pl.DataFrame) -> Group:
    """With the dates and the apps of the votes in which it probably went wrong."""
    rows = votes.filter(pl.col("p_faked") > 0.5)["row"].to_numpy()
    strata, times = data.strata, data.second[rows][data.second[rows] > 0]
    counts = np.bincount(strata.app[strata.of[data.workunit_of(rows)]], minlength=len(strata.apps))
    apps = [
        app for app, count in zip(strata.apps, counts, strict=True) if count > _MINOR * len(rows)
    ]
    first, last = (
        datetime.fromtimestamp(int(pick(times)), UTC) if len(times) else None
        for pick in (np.min, np.max)
    )
    named = tuple(sorted(filter(None, apps))) if len(strata.apps) > 1 else ()
    return msgspec.structs.replace(group, active_from=first, active_until=last, apps=named)


def fold_in(data: VoteData, findings: list[GroupFinding], new: GroupFinding) -> None:
    """Add what the times or the outputs show, to the groups of its hosts where they have one."""
    for place, old in enumerate(findings):
        inside, own = old.membership > 0.5, new.membership > 0.5
        if (old.group.kind == "shared_fault" and new.intent) or not (inside & own).any():
            continue
        same_ring = new.intent > 0 and 2 * (inside & own).sum() > min(inside.sum(), own.sum())
        moved = inside[data.host[new.votes["row"].to_numpy()]] | same_ring
        votes = pl.concat([old.votes, new.votes.filter(moved)]).group_by("row").max().sort("row")
        if same_ring:
            first, second = (old, new) if old.group.kind == "ring" else (new, old)
            observations = first.group.observations + second.group.observations
            group = msgspec.structs.replace(
                first.group, observations=observations, times=new.group.times
            )
            findings[place] = GroupFinding(
                placed(group, data, votes),
                np.maximum(_unless_slow(old.membership, new.membership), new.membership),
                max(old.confidence, new.confidence),
                votes,
            )
            return
        findings[place] = replace(old, votes=votes)
        new = replace(new, votes=new.votes.filter(~moved))
    findings.append(new)


def _unless_slow(by_votes: Floats, by_times: Floats) -> Floats:
    """A hasty ring's members are hasty, but for the few that wait before they report."""
    prior = by_times.mean()
    ratio = (by_times / prior * (1 - prior) / (1 - by_times + 1e-12)).clip(WAITS, 1)
    chance: Floats = by_votes * ratio / (by_votes * ratio + 1 - by_votes)
    return chance


def with_other_camp(
    data: VoteData, votes: pl.DataFrame, other: Flags, rate: Floats
) -> pl.DataFrame:
    """Add the accepted results that are wrong if the sides are the other way round.

    `other` marks the other camp's votes, and `rate` is how often it would go wrong, by cell.
    """
    chance = np.where(data.unanimous, rate[data.cell], 0)
    chance[data.workunit_of(votes.filter(pl.col("p_faked") > 0.5)["row"].to_numpy())] = 1
    chance *= data.count_by_workunit(data.accepted & ~other) == 0
    rows = np.flatnonzero(data.accepted & (data.checked == 0) & data.by_vote(chance > 0.1))
    mirrored = pl.DataFrame({"row": rows, "p_faked": chance[data.workunit_of(rows)]})
    return pl.concat([votes, mirrored])
