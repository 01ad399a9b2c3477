"""Candidate rings from plain lists of hosts, for where the graph is too thin to show a cluster."""

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags, Ints
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.inference.em import Fit, chance_of_being_faulty
from votesift.detect.model.parameters import tripped_anyway, typical_error
from votesift.detect.search.pairs import among

_STRIKING = 6.0  # a meeting's likelihood ratio for copying


def agreeing_failures(graph: FactorGraph, fit: Fit, ratios: pl.DataFrame, pool: Flags) -> Ints:
    """Faulty hosts that agreed when wrong, if they did so too often. They need not cluster."""
    agreed = among(ratios, pool).filter(pl.col("ratio") > _STRIKING)
    # Two faulty hosts that are both right look the same when a sound one errs beside them.
    votes, meetings = graph.unanimous_counts.activity()
    null, voters = fit.model.null, graph.data.compared.sum() / len(graph.data.size)
    error = typical_error(null) + tripped_anyway(null)[graph.data.cell[::10]].mean()
    expected = meetings * votes[pool].sum() ** 2 / 2 * error * max(voters - 2, 0)
    if len(agreed) < 2 * expected + np.sqrt(expected) + 3:
        return np.zeros(0, np.int64)
    return np.union1d(agreed["a"], agreed["b"])


def often_wrong(graph: FactorGraph, fit: Fit) -> Flags:
    """Faulty hosts, and those that the fit excuses with bad days, as it does a short-lived ring."""
    data = graph.data
    usual = typical_error(fit.model.null) * data.compared
    unlucky = (data.lost > 2 + usual + 4 * np.sqrt(usual)) & (data.lost > 0.1 * data.compared)
    wrong: Flags = (chance_of_being_faulty(fit) > 0.5) | (unlucky & (not data.answers.few))
    return wrong
