"""Candidate faults: the traits along which disputes split."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Floats, Ints, compiled, inner, rows_of, starts_of
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.strata import TIME_BINS
from votesift.detect.data.traits import Facet, Trait
from votesift.detect.data.votes import VoteData
from votesift.detect.hypotheses.sides import is_new
from votesift.detect.inference.em import Fit, explained_factors

_SPANS = 8  # of the log's time; each run of them is tested
_LEAST_Z = 3.5
_MOST_DISPUTES, _MOST_VOTERS = 100_000, 16
_SHORTLIST, _CANDIDATES = 12, 3


class _Disputes(NamedTuple):
    start: Ints
    group: Ints  # these two by vote
    group_size: Ints
    window: Ints  # app * _SPANS + span
    runs: Ints  # where each loser's disputes begin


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
    losers = np.where(data.accepted[layout.row], 0, factors.host)
    loser = np.maximum.reduceat(losers, factors.start[:-1])[chosen]
    chosen = chosen[np.argsort(loser, kind="stable")]
    votes, place = rows_of(factors.start, chosen)
    start, rows = starts_of(voters[chosen]), layout.row[votes]
    span = factors.cell[chosen].astype(np.int64) % TIME_BINS * _SPANS // TIME_BINS
    disputes = _Disputes(
        start,
        data.group[rows],
        factors.group_size[votes],
        data.strata.app[factors.stratum[chosen]] * _SPANS + span,
        starts_of(np.unique_counts(loser).counts),
    )

    where = factors.host[votes], factors.build[votes], factors.stratum[chosen][place]
    scored = []
    for facet in facets:
        given = facet.values(*where)
        values, dense = np.unique(np.append(given, 0), return_inverse=True)
        sums = np.zeros((2, len(values), len(data.strata.apps) * _SPANS))
        _permute(disputes, dense, np.zeros(len(values)), sums)
        scores = _best_z(sums.reshape(2, len(values), -1, _SPANS))
        scored += [(scores[it], facet, values[it]) for it in np.flatnonzero(scores > _LEAST_Z)]
    scored.sort(key=lambda candidate: -candidate[0])

    # One split may be seen from either side, or under several names.
    splits: dict[bytes, list[Trait]] = {}
    for _, facet, value in scored[:_SHORTLIST]:
        trait = facet.trait(int(value))
        carried = trait.carried(*where)
        splits.setdefault((carried ^ carried[start[place]]).tobytes(), []).append(trait)
    return [_to_blame(data, same) for same in list(splits.values())[:_CANDIDATES]]


def _to_blame(data: VoteData, traits: list[Trait]) -> Trait:
    """Of the traits that make one split: a new release, or else the one with the fewest votes."""
    for trait in (*traits, *(it.opposite() for it in traits if it.of_software)):
        if is_new(data, trait, trait.by_vote(data)):
            return trait
    return min(traits, key=lambda trait: trait.by_vote(data).sum())


@compiled
def _permute(disputes: _Disputes, value: Ints, splits: Floats, sums: Floats) -> None:
    """Add up, by value and window, the excess over chance and its variance.

    For each value, one loser's disputes count as one, or a broken host would condemn its traits.
    """
    for run in range(len(disputes.runs) - 1):
        first, last = disputes.runs[run], disputes.runs[run + 1]
        for counting in (True, False):
            for dispute in range(first, last):
                for vote in range(disputes.start[dispute], disputes.start[dispute + 1]):
                    one_side, chance = _split_by(disputes, value, dispute, vote)
                    own, window = value[vote], disputes.window[dispute]
                    if counting:
                        splits[own] += chance > 0
                    elif chance > 0:
                        sums[0, own, window] += (one_side - chance) / splits[own]
                        sums[1, own, window] += chance * (1 - chance) / splits[own]
        for vote in range(disputes.start[first], disputes.start[last]):
            splits[value[vote]] = 0


@inner
def _split_by(disputes: _Disputes, value: Ints, dispute: int, vote: int) -> tuple[bool, float]:
    """Whether the voters with this vote's value are exactly one side, and the chance of that.

    That is (sides of their size) / C(voters, carriers), and 0 for any carrier but the first.
    """
    begin, end = disputes.start[dispute], disputes.start[dispute + 1]
    carriers, first, together = 0, True, True
    for other in range(begin, end):
        if value[other] == value[vote]:
            carriers += 1
            first &= other >= vote
            together &= disputes.group[other] == disputes.group[vote]
    chance = 0.0
    if first and value[vote] and carriers < end - begin:
        for other in range(begin, end):
            chance += (disputes.group_size[other] == carriers) / carriers
        for drawn in range(carriers):
            chance *= (drawn + 1) / (end - begin - drawn)
    return together and disputes.group_size[vote] == carriers, chance


def _best_z(sums: Floats) -> Floats:
    """By value: the highest z of any run of spans, in one app or in all."""
    running = np.concatenate([sums, sums.sum(2, keepdims=True)], axis=2).cumsum(3)
    best = np.zeros(sums.shape[1])
    for begin in range(_SPANS):
        excess, variance = running[..., begin:] - (running[..., begin - 1, None] if begin else 0)
        best = np.maximum(best, (excess / np.sqrt(variance + 0.25)).max((1, 2)))
    return best
