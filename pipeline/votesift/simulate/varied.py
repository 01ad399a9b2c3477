"""Projects of many shapes in which nobody colludes, to count false accusations on."""

import math
from typing import Literal

import numpy as np

from votesift.simulate.scenario import (
    BadBatches,
    BadDays,
    FaultyHosts,
    HardWorkunits,
    Quirk,
    Scenario,
)

_MOST_VOTES = 140_000
_REPLICAS_AND_QUORUM = ((2, 2), (2, 2), (3, 2), (3, 0), (3, 0), (4, 3), (5, 0))


def varied_clean_scenario(seed: int) -> Scenario:
    """30 to 3,000 hosts and up to about 150,000 votes, with a random mix of innocent faults."""
    rng = np.random.default_rng(seed)

    def between(low: float, high: float) -> float:
        return math.exp(rng.uniform(math.log(low), math.log(high)))

    def sometimes[Effect](chance: float, effect: Effect) -> Effect | None:
        return effect if rng.random() < chance else None

    def quirk(trait: Literal["platform", "app_version"]) -> Quirk | None:
        start = sometimes(0.5, rng.uniform(0, 0.7)) or 0.0
        return sometimes(0.15, Quirk(trait, between(0.04, 0.25), between(0.03, 0.8), start=start))

    hosts = round(between(30, 3_000))
    replicas, quorum = _REPLICAS_AND_QUORUM[rng.integers(len(_REPLICAS_AND_QUORUM))]
    votes = min(hosts * between(15, 600), _MOST_VOTES)
    return Scenario(
        hosts=hosts,
        workunits=round(votes / replicas),
        days=round(between(7, 120)),
        replicas=replicas,
        quorum=quorum,
        pf=between(0.0005, 0.0335),
        unevenness=sometimes(0.8, rng.uniform(0.3, 1.5)) or 0.0,
        clump=sometimes(0.4, between(2, 20)) or 1.0,
        platforms=int(rng.integers(1, 5)),
        app_versions=int(rng.integers(1, 4)),
        homogeneous=rng.random() < 0.2,
        hosts_per_user=sometimes(0.6, between(1.2, 3)) or 1.0,
        one_result_per_user=rng.random() < 0.5,
        faulty=sometimes(0.75, FaultyHosts(between(0.01, 0.12), 0.03, between(0.1, 0.9))),
        bad_days=sometimes(0.35, BadDays(between(0.002, 0.03), rng.uniform(0.3, 1))),
        hard_workunits=sometimes(0.35, HardWorkunits(between(0.005, 0.08), rng.uniform(0.2, 0.8))),
        bad_batches=sometimes(
            0.25, BadBatches(between(0.01, 0.06), round(between(20, 300)), rng.uniform(0.3, 0.9))
        ),
        coinciding_errors=sometimes(0.35, between(0.05, 0.7)) or 0.0,
        constant_hosts=sometimes(0.25, between(0.005, 0.06)) or 0.0,
        quirks=tuple(filter(None, (quirk("platform"), quirk("app_version")))),
    )
