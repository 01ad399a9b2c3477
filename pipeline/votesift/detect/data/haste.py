"""Votes that came too soon, and what their partners show about them."""

from dataclasses import dataclass

import numpy as np

from votesift.aggregate.pace import overclaimed
from votesift.detect import thresholds
from votesift.detect.data.arrays import Flags, Floats
from votesift.detect.data.votes import VoteData
from votesift.tables.votes import VoteLog

_LEAST_ORDINARY = 3  # votes at an ordinary pace, from which a host has a pace of its own


@dataclass(frozen=True)
class Haste:
    """By vote, but for `all_quick`."""

    timed: Flags
    quick: Flags  # against its host's own pace or claim, or beyond any machine's
    witnessed: Flags  # a partner took its time, so the workunit did not end early
    agreement: Floats  # the share of such partners that gave the same result
    chance: Floats  # that a result given blindly would be this one, and right
    all_quick: Flags  # by workunit


def find_haste(log: VoteLog, data: VoteData, pace: Floats, class_prior: Floats) -> Haste | None:
    fast, timed = pace < -np.log(thresholds.FAST), ~np.isnan(pace)
    if not fast.any():
        return None
    ordinary = timed & ~fast
    count = np.bincount(data.host, ordinary, data.hosts)
    own = np.bincount(data.host, np.where(ordinary, pace, 0), data.hosts) / count.clip(1)
    sample = np.flatnonzero(ordinary[:200_000])
    spread = np.std(pace[sample] - own[data.host[sample]]) if len(sample) else 0.0
    gap = max(np.log(thresholds.FAST), thresholds.QUICK_SPREADS * spread)
    beyond = -np.log(thresholds.FAST if data.answers.few else thresholds.BEYOND_ANY_MACHINE)
    limit = np.where(count >= _LEAST_ORDINARY, np.maximum(own - gap, beyond), beyond)
    quick = fast & ((pace < limit.astype(np.float32)[data.host]) | overclaimed(log))
    if not quick.any():
        return None

    slow, labels = timed & ~quick, data.answers
    partners = data.by_vote(data.count_by_workunit(slow)) - slow
    result = data.by_vote(data.start[:-1]) + data.group
    agreeing = np.bincount(result[slow], minlength=len(slow))[result] - slow
    chance = np.zeros(len(slow), np.float32)
    if labels.count:
        blind = class_prior.astype(np.float32) * (np.arange(labels.count + 1) < labels.count)
        chance = blind[data.by_vote(data.strata.of), labels.label]
    return Haste(
        timed=timed,
        quick=quick,
        witnessed=timed & (partners > 0),
        agreement=np.divide(agreeing, partners.clip(1), dtype=np.float32),
        chance=chance,
        all_quick=data.count_by_workunit(quick) == data.size,
    )
