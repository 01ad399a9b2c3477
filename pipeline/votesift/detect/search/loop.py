"""Propose, weigh and confirm, until the log shows no further ring or fault."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Ints
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.traits import Facet
from votesift.detect.hypotheses.compare import (
    MANY_RINGS,
    Confirmed,
    confirm,
    evidence_of_agreement,
)
from votesift.detect.hypotheses.sides import swap_sides
from votesift.detect.inference.em import Fit, fit_model, least_gain
from votesift.detect.inference.starts import change_rings, each_for_itself, without_rings
from votesift.detect.inference.tenures import with_new_tenures
from votesift.detect.model.parameters import MAJORITY, SEATS
from votesift.detect.search.faults import add_faults, challenge_rings, drop_faults
from votesift.detect.search.pairs import pair_ratios
from votesift.detect.search.proposers import Proposer
from votesift.detect.search.regroup import covers, regroup
from votesift.detect.thresholds import RING_COST, WORTH_A_MENTION

_MOST_ROUNDS, _ROUNDS_WITH_MANY = 8, 3  # each of many rings makes every sweep slower
_MOST_PASSES = 4
_LEG, _MOST_LEGS = 5, 10  # in sweeps
_SHORT_LEG, _LARGE = 3, 200_000  # a fit of so many votes settles sooner
_TENURE_LEGS = (0, 1, 3)
_HOPE = 3  # legs, within which a fit must catch up at its latest pace
_WHOLEHEARTED = 0.9
_LEAST_PART = 0.04
_PARAMETER_COST = 2.0  # in log likelihood


def search(graph: FactorGraph, facets: Sequence[Facet]) -> Confirmed:
    """Faults come first, as they are the cheaper to test. Either kind can hide the other."""
    first_look = fit_model(graph, without_rings(graph), sweeps=1)
    ringless = add_faults(graph, facets, fit_model(graph, first_look))
    for passes_left in reversed(range(_MOST_PASSES)):
        # Among few answers, a settled fit takes workers who copy for the experts and their sheet
        # for the truth. So the search begins from a first look, which still trusts the majority.
        few = graph.data.answers.few and not ringless.model.traits
        found = _search_rings(graph, first_look if few else ringless, ringless)
        if not found.fit.rings or not facets:
            break
        outcome = challenge_rings(graph, facets, found)
        if isinstance(outcome, Confirmed):
            found, outcome = outcome, add_faults(graph, facets, found.fit)
        if len(outcome.model.traits) == len(found.fit.model.traits):
            break
        ringless = fit_model(graph, change_rings(graph, outcome, [], []))
        if not passes_left:
            found = confirm(graph, outcome, ringless)
    return Confirmed(drop_faults(graph, found.fit), found.log_odds)


def _search_rings(graph: FactorGraph, base: Fit, ringless: Fit) -> Confirmed:
    ratios = pair_ratios(graph, base)
    best = _add_rings(graph, base, Confirmed(ringless, np.zeros(0)), ringless, ratios)
    if (swapped := swap_sides(graph, best.fit)) is None:
        return best
    # The side that is now honest has not been searched, and may hold a smaller ring.
    best = confirm(graph, swapped, ringless)
    return _add_rings(graph, best.fit, best, ringless, ratios) if best.fit.rings else best


def _add_rings(
    graph: FactorGraph, base: Fit, best: Confirmed, ringless: Fit, ratios: pl.DataFrame
) -> Confirmed:
    proposer, improvement = Proposer(graph, ratios), least_gain(graph, RING_COST)

    for rounds in range(_MOST_ROUNDS):
        if rounds >= _ROUNDS_WITH_MANY and best.fit.rings > MANY_RINGS:
            break
        for seeds in proposer.propose(base):
            fit = _fit_with(
                graph, base, list(range(base.rings)), seeds, to_beat=best.fit.log_likelihood
            )
            gained = (
                fit.rings > best.fit.rings
                or fit.log_likelihood > best.fit.log_likelihood + improvement
            )
            if not fit.rings or not gained:
                continue
            fit = _simplified(graph, _regrouped(graph, fit, ratios, proposer.copy_rate))
            found = confirm(graph, fit, ringless)
            margin = WORTH_A_MENTION if found.fit.rings > best.fit.rings else improvement
            if graph.data.answers.few and found.fit.rings > best.fit.rings:
                # Each was set against a fit without it, and may be one of two camps.
                margin = -np.inf
            if found.fit.rings and _merit(found.fit) > _merit(best.fit) + margin:
                best, base = found, found.fit
                break
        else:
            break
    return best


def _merit(fit: Fit) -> float:
    return fit.log_likelihood - RING_COST * fit.rings


def _fit_with(
    graph: FactorGraph, fit: Fit, keep: list[int], seeds: list[Ints], to_beat: float
) -> Fit:
    """Fit in short legs, dropping the rings that die out and giving up if it cannot catch up."""
    start, before, unchanged = change_rings(graph, fit, keep, seeds), -np.inf, fit
    for leg in range(_MOST_LEGS):
        fit = fit_model(graph, start, sweeps=_LEG if len(start.cavity) < _LARGE else _SHORT_LEG)
        if leg in _TENURE_LEGS and (start_again := with_new_tenures(graph, fit)):
            fit = max(fit, fit_model(graph, start_again, sweeps=_LEG), key=_merit)
        alive, pace = _alive(graph, fit), fit.log_likelihood - before
        growing = min(pace, fit.log_likelihood - to_beat) > least_gain(graph, RING_COST)
        if growing and len(seeds) == 1:
            # The members that a seed lacks count against it, until the fit has taken them in.
            alive = sorted({*alive, fit.rings - 1})
        if len(alive) > MANY_RINGS and (leg or len(alive) == fit.rings):
            break
        no_better = leg == 0 or fit.log_likelihood < to_beat + least_gain(graph, RING_COST)
        if alive == keep and len(keep) == unchanged.rings and no_better:
            return unchanged
        if len(alive) < fit.rings:
            start = change_rings(graph, fit, alive, [])
        elif fit.settled or pace < 0.5 or fit.log_likelihood + max(_HOPE - leg, 0) * pace < to_beat:
            break
        else:
            start = fit if fit.rings <= SEATS else change_rings(graph, fit, alive, [])
        before = fit.log_likelihood
    return fit


def _alive(graph: FactorGraph, fit: Fit) -> list[int]:
    """The rings that may yet be confirmed."""
    agreeing = evidence_of_agreement(graph, fit) > RING_COST / 2
    return np.flatnonzero(agreeing & (fit.membership.sum(0) > 1)).tolist()


def _simplified(graph: FactorGraph, fit: Fit) -> Fit:
    """EM stalls between a ring that seldom attacks and members that seldom join. Try the latter."""
    if graph.data.answers.few or (start := each_for_itself(fit)) is None:
        return fit
    simpler = fit_model(graph, start)
    return simpler if simpler.log_likelihood > fit.log_likelihood - _PARAMETER_COST else fit


def _regrouped(graph: FactorGraph, fit: Fit, ratios: pl.DataFrame, rate: float) -> Fit:
    """Try the split or merger that the members' meetings suggest, and keep the better fit.

    Two rings taken for one, or one taken for two, seem to miss some of their chances to agree.
    """
    rings, ring_of = fit.model.rings, fit.membership.argmax(1)
    wavering = rings.attack[:, MAJORITY] * rings.join < _WHOLEHEARTED
    if not wavering.any() and fit.rings == 1:
        return fit
    members = np.flatnonzero(fit.membership.sum(1) > 0.5)
    if len(members) < 4:
        return fit
    groups = regroup(graph, ratios, members, rate)
    if not covers(groups, members):
        return fit
    origins = [np.bincount(ring_of[group], minlength=fit.rings) for group in groups]
    # A group is news if it joins several rings, or splits a fair part off one that wavers.
    sizes = np.bincount(ring_of[members], minlength=fit.rings)
    touched = np.zeros(fit.rings, np.bool_)
    for origin in origins:
        part = origin / sizes.clip(1)
        if (part > 0.5).sum() > 1:
            touched |= part > 0.5
        touched |= wavering & (part > _LEAST_PART) & (part < 1 - _LEAST_PART)
    if not touched.any():
        return fit
    seeds = [
        group for group, origin in zip(groups, origins, strict=True) if touched[origin.argmax()]
    ]
    keep = np.flatnonzero(~touched).tolist()
    return max(fit, _fit_with(graph, fit, keep, seeds, to_beat=fit.log_likelihood), key=_merit)
