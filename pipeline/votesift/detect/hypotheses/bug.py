"""A ring against a bug whose trait the log does not show.

Such a bug makes its hosts agree on wrong results too. But it cannot know who else holds the
workunit, and it strikes all of its hosts on the same workunits. Where a group does neither, the
votes fit both alike, and the prior odds in thresholds.py decide.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from votesift.detect import thresholds
from votesift.detect.data import encounters as met
from votesift.detect.data.arrays import Floats
from votesift.detect.data.counts import surprise
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.layout import planned_by_size
from votesift.detect.data.strata import TIME_BINS
from votesift.detect.data.traits import Trait
from votesift.detect.hypotheses.ring import ACTIVE
from votesift.detect.hypotheses.trait import divergence
from votesift.detect.inference.em import Fit

_SLACK = 2.0  # by which a count may exceed what a bug predicts, as members were picked for it
_STRAYS = 0.05  # of a bug's strikes may seem to miss a member, who was taken for one by mistake
_NEARLY_ALL = 0.8
_BEYOND_CHANCE = 8.0  # log odds; some thirty facets are tried
_KNOWN = 3.0  # log odds of waiting for a majority, from which that is stated as a fact


@dataclass(frozen=True)
class BugOrPlot:
    p_bug: float
    waits: bool  # for a majority
    traits_read: bool
    common_trait: Trait | None


def weigh_bug(
    graph: FactorGraph,
    fit: Fit,
    ring: int,
    seen: pl.DataFrame,
    hosts: pl.DataFrame,
    in_common: list[tuple[float, Trait]],
) -> BugOrPlot:
    """`seen` holds the ring's encounters, and `hosts` is the log's table of them."""
    data, members = graph.data, fit.members(ring)
    active = (fit.model.rings.activity[ring] > ACTIVE).reshape(-1, TIME_BINS)
    seen = seen.filter(~graph.repeats[seen["workunit"].to_numpy()])
    cell = data.cell[seen["workunit"].to_numpy()]
    at_the_time = seen.filter(active.any(0)[cell % TIME_BINS], met.WITNESSED)
    seen = seen.filter(active.ravel()[cell])

    waiting = _waits_for_majority(graph, seen)
    described = hosts[members].select(pl.col("os").is_not_null() & pl.col("cpu").is_not_null())
    traits_read = bool(described.to_series().sum() >= _NEARLY_ALL * len(members))
    trait = in_common[0][1] if in_common and in_common[0][0] > _BEYOND_CHANCE else None
    odds = thresholds.BUG_ODDS * np.exp(-waiting - _strikes_singly(graph, seen))
    if trait:
        odds *= thresholds.IF_TRAIT_IN_COMMON
    elif traits_read:
        odds *= thresholds.IF_TRAITS_EXPLAIN_NOTHING
    if (at_the_time["apart"] > 0).sum() > _NEARLY_ALL * len(at_the_time):
        odds *= thresholds.IF_ALWAYS_WRONG
    odds *= _by_owners(hosts["user"], fit.membership[:, ring], fit.model.rings.prior[ring])
    odds *= not data.answers.few  # people have no bugs; bias.py weighs their habits
    return BugOrPlot(float(odds / (1 + odds)), waiting > _KNOWN, traits_read, trait)


def _dissent_alone(seen: pl.DataFrame) -> float:
    """How often a member stands apart among outsiders, erring high where that was seldom seen."""
    alone = seen.filter(met.ALONE)
    apart = int(alone["apart"].sum())
    return float((apart + np.sqrt(apart) + 1) / (len(alone) + 1))


def _waits_for_majority(graph: FactorGraph, seen: pl.DataFrame) -> float:
    """The evidence that members go wrong more often with a majority than alone."""
    data, workunit = graph.data, seen["workunit"].to_numpy()
    planned = planned_by_size(data)[data.strata.of[workunit], data.size[workunit]] > 0.5
    seen = seen.with_columns(planned=planned, checked=data.checked[data.start[workunit]])
    strong = seen.filter(met.MAJORITY, "planned").select(wrong=met.AGREED_APART)
    checked = seen.filter(~met.WITNESSED, pl.col("checked") != 0).select(
        wrong=pl.col("checked") < 0
    )
    most = _SLACK * _dissent_alone(seen)
    return sum(
        len(it) * divergence(int(it["wrong"].sum()) / max(len(it), 1), most)
        for it in (strong, checked)
    )


def _strikes_singly(graph: FactorGraph, seen: pl.DataFrame) -> float:
    """The evidence that members who meet go wrong one at a time, beyond ordinary errors."""
    alone, several = seen.filter(met.ALONE), seen.filter(pl.col("held") > 1)
    disputed = ~graph.data.unanimous[alone["workunit"].to_numpy()]
    outsiders_erred = len(alone.filter(disputed, apart=0)) + 1
    error = outsiders_erred / (int(alone["voters"].sum()) - len(alone) + 1)
    votes, split = int(several["held"].sum()), len(several.filter(met.WITNESSED, apart=1))
    most = _SLACK * error + _STRAYS * _dissent_alone(seen)
    return float(votes * divergence(split / max(votes, 1), most))


def _by_owners(users: pl.Series, membership: Floats, prior: float) -> float:
    """The likelihood ratio for a bug, from whether members' fellow hosts are members too."""
    user = users.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    inside, outside = (
        np.bincount(user, it)[1:] for it in (membership > 0.5, membership < prior / 10)
    )
    outside = outside[inside > 0]
    # The largest account may be a pool, inside which a ring can hide.
    split = max(int(np.count_nonzero(outside)) - 1, 0)
    fellows = np.sum((inside[inside > 0] - 1) * (outside == 0))
    seeming = np.array(thresholds.SEEMS_TO_SPLIT * (inside.sum() + 5))
    for_a_bug = surprise(np.array(split), seeming) * (split > seeming)
    for_a_ring = min(-fellows * np.log(prior), np.log(thresholds.MOST_FROM_WHOLE_ACCOUNTS))
    return float(np.exp(for_a_bug.clip(max=30) - for_a_ring))
