"""The factor of run times: hosts that skip the work, alone or when they meet each other.

A vote is quick or not. For a host that computes, that has the chance e: a workunit may end early
for everybody, a task may have been resent, and a fast machine proves itself by results that
slower partners confirm. A host that skips is quick at a rate t of at least 2 e, from some day on.

    log likelihood ratio = sum of w * (log(t / e) if quick, else log((1 - t) / (1 - e)))

One day's votes share their causes, so their weights w add up to one.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags, Floats, Ints, rows_of
from votesift.detect.data.haste import Haste
from votesift.detect.data.strata import TIME_BINS
from votesift.detect.data.votes import VoteData
from votesift.detect.thresholds import RING_COST, SKIPPER_COST, SURE

_RATES = (0.1, 0.3, 0.6, 0.95)
_LEAST_RATE = 0.005  # of quick votes by hosts that compute, however few the log shows
_LEAST_QUICK = 3
_MOST_PER_HOST = 0.1  # of its votes, so that a few skippers do not pass for resent tasks
_PERSON_WEIGHT = 0.25  # of each answer: a worker's whole record may be one day's
_ROUNDS = 4


class HastyRing(NamedTuple):
    membership: Floats  # by host
    log_odds: float
    meetings: Ints  # the workunits that members had to themselves
    rate: float  # at which they were all quick there


def early_rate(data: VoteData, haste: Haste) -> Floats:
    """By workunit: the chance that it ends early, at least that of its stratum's whole time."""
    early, all_ones = (
        np.bincount(data.cell, weight, data.strata.cells).reshape(-1, TIME_BINS)
        for weight in (haste.all_quick, None)
    )
    overall = early.sum(1, keepdims=True) / all_ones.sum(1, keepdims=True).clip(1)
    rate: Floats = np.maximum(early / (all_ones + 10), overall).clip(_LEAST_RATE, 0.99)
    return rate.ravel()[data.cell]


def unproven(haste: Haste) -> Flags:
    """The quick votes, but for those that could not have been guessed and were confirmed."""
    confirmed: Flags = (haste.agreement > 0) & (haste.chance == 0)
    return haste.quick & ~confirmed


def weigh_skippers(data: VoteData, haste: Haste, early: Floats) -> Floats:
    """By host: the chance that it skips work on its own."""
    alone = data.by_vote(data.size == 1) & haste.timed
    tried, hasty = alone | haste.witnessed, unproven(haste)
    candidates = np.bincount(data.host[tried & hasty], minlength=data.hosts) >= _LEAST_QUICK
    rows = np.flatnonzero(tried & candidates[data.host])
    if not len(rows):
        return np.zeros(data.hosts)
    seen, quick = (
        np.bincount(data.host, it, data.hosts)
        for it in (haste.witnessed, haste.witnessed & haste.quick)
    )
    resent = np.minimum(quick, _MOST_PER_HOST * seen).sum() / (seen.sum() + 1) + _LEAST_RATE
    innocent = resent + alone[rows] * early[data.workunit_of(rows)]
    innocent = np.maximum(innocent, _proven_rate(data, haste)[data.host[rows]]).clip(max=0.99)

    gains = {str(rate): _gain(hasty[rows], innocent, rate) for rate in _RATES}
    votes = pl.DataFrame({"host": data.host[rows], "day": data.period[rows] * data.timed, **gains})
    gain = pl.col(*gains)
    if data.timed and not data.answers.few:
        days = votes.group_by("host", "day").agg(gain.mean()).sort("host", "day")
        best = days.group_by("host").agg(gain.cum_sum(reverse=True).max() - pl.len().log())
    else:
        best = votes.group_by("host").agg(gain.sum() * _PERSON_WEIGHT)
    log_odds = np.full(data.hosts, -np.inf)
    log_odds[best["host"]] = best.drop("host").max_horizontal().to_numpy() - SKIPPER_COST
    return _expit(log_odds)


def _proven_rate(data: VoteData, haste: Haste) -> Floats:
    """By host: how often it is quick and yet agrees with slower partners beyond chance."""
    telling = (1 - haste.chance) * haste.witnessed
    beyond, possible = telling * (haste.agreement - haste.chance), telling * (1 - haste.chance)
    usual = max(beyond[~haste.quick].sum() / (possible[~haste.quick].sum() + 1), 0.05)
    proven, chances = (
        np.bincount(data.host, it, data.hosts) for it in (beyond * haste.quick, usual * possible)
    )
    return (proven - 0.5) / (chances + 0.5)


def weigh_ring(data: VoteData, haste: Haste, early: Floats, seed: Ints) -> HastyRing | None:
    """Members are the hosts that are quick, and agree, wherever all other voters are members."""
    member = np.isin(np.arange(data.hosts), seed)
    hit, rate = haste.all_quick & data.unanimous, 0.8
    compared = (data.size > 1) & (data.count_by_workunit(haste.timed) == data.size)
    for _ in range(_ROUNDS):
        outsiders = data.size - data.count_by_workunit(member[data.host])
        workunits = np.flatnonzero(compared & (outsiders <= 1))
        run = data.replica_set[workunits] + data.period[data.start[workunits]]
        _, place, length = np.unique(run, return_inverse=True, return_counts=True)
        weight, inside = 1 / length[place], outsiders[workunits] == 0
        gain = weight * _gain(hit[workunits], early[workunits], rate)
        rows, place = rows_of(data.start, workunits)
        tested = inside[place] | ~member[data.host[rows]]
        share = np.clip(member.mean(), 1e-6, 0.5)
        prior = np.log(share / (1 - share))
        belief = _expit(prior + np.bincount(data.host[rows], gain[place] * tested, data.hosts))
        rate = float(np.clip(weight @ (hit[workunits] & inside) / (weight @ inside + 1), 0.1, 0.95))
        log_odds = gain @ inside + member.sum() * prior + data.hosts * np.log1p(-share) - RING_COST
        if (member := belief > 0.5).sum() < 2:
            return None
    return HastyRing(belief, float(log_odds), workunits[inside], rate) if log_odds > 0 else None


def weigh_slow_fakes(data: VoteData, haste: Haste, votes: pl.DataFrame) -> pl.DataFrame:
    """The table of `weigh_votes`, given that a ring which fakes in haste seldom fakes slowly.

    The odds of an unwitnessed slow fake shrink by the share of its sure ones that were slow.
    """
    rows, faked = votes["row"].to_numpy(), pl.col("p_faked")
    slow, unseen = pl.col("slow"), pl.col("unseen")
    votes = votes.with_columns(
        timed=haste.timed[rows],
        slow=haste.timed[rows] & ~haste.quick[rows],
        unseen=data.unanimous[votes["workunit"].to_numpy()] & (data.checked[rows] == 0),
    )
    sure = (faked > SURE) & ~unseen & pl.col("timed")
    ratio = pl.when(slow & unseen).then((((sure & slow).sum() + 1) / (sure.sum() + 1)).over("ring"))
    spared = 1 - faked * (1 - pl.when(ratio < 0.5).then(ratio).otherwise(1))
    return votes.with_columns(
        p_faked=(faked + spared - 1) / spared, p_correct=(pl.col("p_correct") / spared).clip(0, 1)
    ).drop("timed", "slow", "unseen")


def _gain(quick: Flags, innocent: Floats, rate: float) -> Floats:
    ratio = np.where(quick, rate / innocent, (1 - rate) / (1 - innocent))
    return np.log(ratio) * (rate >= 2 * innocent)


def _expit(log_odds: Floats) -> Floats:
    chance: Floats = np.exp(-np.logaddexp(0, -log_odds))
    return chance
