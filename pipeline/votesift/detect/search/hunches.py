"""Candidate rings from plain lists of hosts, for where the graph is too thin to show a cluster."""

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags, Ints
from votesift.detect.data.factor_graph import Evidence
from votesift.detect.inference.em import Fit, chance_of_being_faulty
from votesift.detect.model.parameters import typical_slip
from votesift.detect.search.pairs import among

_STRIKING = 6.0  # a meeting's likelihood ratio for copying


def agreeing_failures(evidence: Evidence, fit: Fit, ratios: pl.DataFrame, pool: Flags) -> Ints:
    """Faulty hosts that agreed when wrong, if they did so too often. They need not cluster."""
    agreed = among(ratios, pool).filter(pl.col("ratio") > _STRIKING)
    # Two faulty hosts that are both right look the same when a sound one slips beside them.
    votes, meetings = evidence.calm_counts.activity()
    world, voters = fit.model.world, evidence.ballots.compared.sum() / len(evidence.ballots.size)
    slip = typical_slip(world) + world.hard.mean() * world.hard_slip
    expected = meetings * votes[pool].sum() ** 2 / 2 * slip * max(voters - 2, 0)
    if len(agreed) < 2 * expected + np.sqrt(expected) + 3:
        return np.zeros(0, np.int64)
    return np.union1d(agreed["a"], agreed["b"])


def often_wrong(evidence: Evidence, fit: Fit) -> Flags:
    """Faulty hosts, and those that the fit excuses with bad days, as it does a short-lived ring."""
    ballots = evidence.ballots
    usual = typical_slip(fit.model.world) * ballots.compared
    unlucky = (ballots.lost > 2 + usual + 4 * np.sqrt(usual)) & (
        ballots.lost > 0.1 * ballots.compared
    )
    wrong: Flags = (chance_of_being_faulty(fit) > 0.5) | (unlucky & (not ballots.answers.few))
    return wrong
