"""Groups that the times show and the votes do not: hosts that skip the work."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from votesift.aggregate.pace import times_of
from votesift.detect.data.arrays import Flags, Floats, Ints, rows_of
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.haste import Haste
from votesift.detect.data.leiden import dense_clusters
from votesift.detect.data.votes import VoteData
from votesift.detect.findings.groups import GroupFinding, placed
from votesift.detect.model.run_time import (
    HastyRing,
    early_rate,
    unproven,
    weigh_ring,
    weigh_skippers,
)
from votesift.detect.thresholds import SURE, UNDECIDED
from votesift.tables.findings import Group, Observation

_SEED_RATE = 0.5  # of a pair's meetings, in which it is supposed to skip when edges are weighed
_MOST_SEEDS = 20
_OFTEN = 0.3  # a host that is quick this often beside slow partners waits for nobody
_NO_BAN = (
    "Only the times speak against it, and workunits that really are that short would look the "
    "same. A few spot checks of its results would settle that."
)


def hasty_groups(
    graph: FactorGraph, haste: Haste, pace: Floats, *, sized: bool
) -> Iterator[GroupFinding]:
    """`sized` says whether the log has estimates, which tell a short task from a skipped one."""
    data, early = graph.data, early_rate(graph.data, haste)
    free = ~data.trusted
    for seed in _seeds(graph, haste, early):
        ring = weigh_ring(data, haste, early, seed) if free[seed].mean() > 0.5 else None
        if ring and (finding := _ring(data, haste, pace, early, ring, sized)):
            free &= ring.membership < 0.5
            yield finding
    skips = weigh_skippers(data, haste, early) * free
    if (member := skips > SURE).any():
        own = member[data.host] & haste.timed
        hasty = own & unproven(haste) & ~(data.by_vote(data.size > 1) & ~haste.witnessed)
        rows = np.flatnonzero(hasty)
        usual = haste.quick[~own & haste.timed].sum() / ((~own & haste.timed).sum() + 1)
        seen = Observation(
            "results that came too soon", len(rows), int(own.sum()), float(usual * own.sum())
        )
        cause = "returns results too soon to have worked on them, each host on its own"
        group = Group("", "suspect", cause, 0, 0, observations=(seen,), times=times_of(pace, own))
        # A guess that a slower partner confirmed is right, however it came about.
        wrong = (
            SURE
            * (1 - haste.chance[rows])
            * (1 - haste.agreement[rows])
            * (data.checked[rows] <= 0)
        )
        votes = pl.DataFrame({"row": rows, "p_faked": wrong.astype(np.float64)})
        dated = placed(group, data, votes.with_columns(p_faked=1.0))
        yield GroupFinding(dated, skips * member, 1.0, votes, intent=0.0)


def _seeds(graph: FactorGraph, haste: Haste, early: Floats) -> list[Ints]:
    data = graph.data
    workunits = np.flatnonzero(haste.all_quick & data.unanimous & (data.size > 1))
    if data.answers.few or not len(workunits):
        return []
    first = data.start[workunits]
    gain = np.log(_SEED_RATE / early[workunits] / (1 - _SEED_RATE))
    meetings = pl.DataFrame({"a": data.host[first], "b": data.host[first + 1], "weight": gain})
    edges = meetings.group_by("a", "b").agg(pl.col("weight").sort().sum()).sort("a", "b")
    seen, quick = (
        np.bincount(data.host, it, data.hosts)
        for it in (haste.witnessed, haste.witnessed & haste.quick)
    )
    votes, rate = graph.unanimous_counts.activity()
    found = dense_clusters(edges, quick <= _OFTEN * seen, votes, -np.log1p(-_SEED_RATE) * rate)
    return [hosts for _, hosts in found[:_MOST_SEEDS]]


def _ring(
    data: VoteData, haste: Haste, pace: Floats, early: Floats, ring: HastyRing, sized: bool
) -> GroupFinding | None:
    skipped = ring.meetings[(haste.all_quick & data.unanimous)[ring.meetings]]
    checks = data.checked[data.start[skipped]]
    if checks.sum() > 0:  # more were found right than wrong
        return None
    member: Flags = ring.membership > 0.5
    lone = np.flatnonzero((data.size == 1) & haste.all_quick & member[data.host[data.start[:-1]]])
    workunits = np.concatenate([skipped, lone])
    rows, place = rows_of(data.start, workunits)
    wrong = (1 - early[workunits][place] / ring.rate).clip(0) * (1 - haste.chance[rows])
    votes = pl.DataFrame({"row": rows, "p_faked": wrong * (data.checked[rows] <= 0)})
    what = "workunits that members had to themselves and returned too soon"
    seen = Observation(what, len(skipped), len(ring.meetings), float(early[ring.meetings].sum()))
    sure = sized or checks.any()
    group = Group(
        id="",
        kind="ring" if sure else "suspect",
        cause="returns matching results too soon to have computed them, when no outsider looks",
        size=0,
        wrong_results=0,
        evidence=round(ring.log_odds / np.log(10).item(), 1) if sure else None,
        observations=(seen,),
        ban_withheld=_NO_BAN if sure and not checks.any() else None,
        times=times_of(pace, member[data.host]),
    )
    confidence = (1 if sure else UNDECIDED) / (1 + float(np.exp(-ring.log_odds)))
    return GroupFinding(placed(group, data, votes), ring.membership, confidence, votes)
