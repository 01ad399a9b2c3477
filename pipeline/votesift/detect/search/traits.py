"""Candidate faults: the traits along which disputes split."""

from collections.abc import Sequence
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Floats, Ints, compiled, rows_of, starts_of
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.strata import TIME_BINS
from votesift.detect.data.traits import Facet, Trait
from votesift.detect.hypotheses.sides import is_new
from votesift.detect.inference.em import Fit, explained_factors

_SPANS = 8  # of the log's time; each run of them is tested
_LEAST_Z = 3.5
_MOST_DISPUTES, _MOST_VOTERS = 100_000, 16
_CANDIDATES = 3


class _Disputes(NamedTuple):
    start: Ints
    group: Ints  # these two by vote
    group_size: Ints
    window: Ints  # app * _SPANS + span
    weight: Floats


def splitting_traits(graph: FactorGraph, facets: Sequence[Facet], fit: Fit) -> list[Trait]:
    """The traits whose carriers most often make up exactly one side of an unexplained dispute.

    This is a permutation test within each workunit, so it needs no model of who meets whom.
    """
    data, layout, factors = graph.data, graph.layout, graph.layout.factors
    voters = np.diff(factors.start)
    usable = ~data.unanimous[layout.workunit] & (voters > 2) & (voters <= _MOST_VOTERS)
    chosen = np.flatnonzero(usable & ~explained_factors(graph, fit))
    if not facets or not len(chosen):
        return []
    chosen = chosen[:: len(chosen) // _MOST_DISPUTES + 1]
    votes, place = rows_of(factors.start, chosen)
    start, rows = starts_of(voters[chosen]), layout.row[votes]
    # All disputes of one loser count as one, or a single broken host would condemn its traits.
    losses = np.where(data.accepted[rows], 0, data.lost[factors.host[votes]])
    span = factors.cell[chosen].astype(np.int64) % TIME_BINS * _SPANS // TIME_BINS
    disputes = _Disputes(
        start,
        data.group[rows],
        factors.group_size[votes],
        data.strata.app[factors.stratum[chosen]] * _SPANS + span,
        1 / np.maximum.reduceat(losses, start[:-1]).clip(1),
    )

    scored = []
    for facet in facets:
        given = facet.values(
            factors.host[votes], factors.build[votes], factors.stratum[chosen][place]
        )
        values, dense = np.unique(np.append(given, 0), return_inverse=True)
        sums = np.zeros((2, len(values), len(data.strata.apps) * _SPANS))
        _permute(disputes, dense, sums)
        scores = _best_z(sums.reshape(2, len(values), -1, _SPANS)).round(6)
        scored += [(scores[it], facet, values[it]) for it in np.flatnonzero(scores > _LEAST_Z)]
    scored.sort(key=lambda candidate: -candidate[0])

    def blame(trait: Trait) -> tuple[bool, int]:
        carried = trait.by_vote(data)
        return not is_new(data, trait, carried), int(carried.sum())

    # Equal scores come from one split, seen from either side or under two names.
    splits = islice(groupby(scored, key=lambda candidate: candidate[0]), _CANDIDATES)
    return [min((facet.trait(int(it)) for _, facet, it in same), key=blame) for _, same in splits]


@compiled
def _permute(disputes: _Disputes, value: Ints, sums: Floats) -> None:
    """Add up, by value and window, the excess over chance and its variance."""
    for dispute in range(len(disputes.weight)):
        begin, end = disputes.start[dispute], disputes.start[dispute + 1]
        for vote in range(begin, end):
            carriers, first, together = 0, True, True
            for other in range(begin, end):
                if value[other] == value[vote]:
                    carriers += 1
                    first &= other >= vote
                    together &= disputes.group[other] == disputes.group[vote]
            if not first or not value[vote] or carriers == end - begin:
                continue
            # P(the carriers are exactly one side) = sides of their size / C(voters, carriers)
            chance = 0.0
            for other in range(begin, end):
                chance += (disputes.group_size[other] == carriers) / carriers
            for drawn in range(carriers):
                chance *= (drawn + 1) / (end - begin - drawn)
            one_side = together and disputes.group_size[vote] == carriers
            window, weight = disputes.window[dispute], disputes.weight[dispute]
            sums[0, value[vote], window] += weight * (one_side - chance)
            sums[1, value[vote], window] += weight * chance * (1 - chance)


def _best_z(sums: Floats) -> Floats:
    """By value: the highest z of any run of spans, in one app or in all."""
    running = np.concatenate([sums, sums.sum(2, keepdims=True)], axis=2).cumsum(3)
    best = np.zeros(sums.shape[1])
    for begin in range(_SPANS):
        excess, variance = running[..., begin:] - (running[..., begin - 1, None] if begin else 0)
        best = np.maximum(best, (excess / np.sqrt(variance + 0.25)).max((1, 2)))
    return best
