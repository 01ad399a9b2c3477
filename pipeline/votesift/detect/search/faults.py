"""Faults enter and leave the model, and challenge each ring, by the one likelihood."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from votesift.detect.data.counts import surprise
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.traits import Facet, Trait
from votesift.detect.hypotheses.compare import Confirmed
from votesift.detect.hypotheses.sides import testimony
from votesift.detect.hypotheses.trait import common_traits
from votesift.detect.inference.em import Fit, Start, fit_model, least_gain
from votesift.detect.inference.starts import change_faults, change_rings
from votesift.detect.search.traits import splitting_traits
from votesift.detect.thresholds import FAULT_COST, RING_COST

_MOST_FAULTS = 8
_RIVALS = 2  # for each ring
_FIRST_LOOK = 6  # sweeps


def add_faults(graph: FactorGraph, facets: Sequence[Facet], fit: Fit) -> Fit:
    """Add the fault that explains most, for as long as one pays its cost."""
    while len(fit.model.traits) < _MOST_FAULTS and (traits := splitting_traits(graph, facets, fit)):
        fit = fit_model(graph, fit)  # so that a rival does not win by its further sweeps alone
        rival = _best_of(graph, fit, traits)
        if rival is None or rival.log_likelihood < fit.log_likelihood + least_gain(
            graph, FAULT_COST
        ):
            break
        fit = _without_spared_hosts(graph, rival)
    return fit


def _without_spared_hosts(graph: FactorGraph, fit: Fit) -> Fit:
    """The last fault, less the carriers that it plainly does not strike.

    Kept, their right results would have to be explained by rings among their partners.
    """
    data, layout, last = graph.data, graph.layout, len(fit.model.traits) - 1
    trait, share = fit.model.traits[last], fit.model.faults.share[last]
    carried = trait.by_vote(data)
    tested = carried & data.by_vote((data.count_by_workunit(carried) < data.size) & ~graph.repeats)
    rows = np.flatnonzero(tested)
    due = np.bincount(data.host[rows], share[data.cell[data.workunit_of(rows)]], data.hosts)
    hit = fit.posteriors.faulted * (fit.posteriors.faulted_by == last) * tested[layout.row]
    struck = np.bincount(layout.factors.host, hit, data.hosts)
    spared = (struck < due / 3) & (surprise(struck, due) > FAULT_COST)
    if trait.negated or not spared.any():
        return fit
    narrower = replace(trait, hosts=trait.hosts & ~spared)
    rival = fit_model(graph, change_faults(graph, fit, list(range(last)), narrower))
    return rival if rival.log_likelihood > fit.log_likelihood + FAULT_COST * spared.sum() else fit


def drop_faults(graph: FactorGraph, fit: Fit) -> Fit:
    """Drop those that later rings and faults have made needless."""
    for fault in reversed(range(len(fit.model.traits))):
        others = [it for it in range(len(fit.model.traits)) if it != fault]
        if others or fit.rings:
            rival = fit_model(graph, change_faults(graph, fit, others, None))
            fit = (
                rival
                if rival.log_likelihood > fit.log_likelihood - least_gain(graph, FAULT_COST)
                else fit
            )
    return fit


def challenge_rings(
    graph: FactorGraph, facets: Sequence[Facet], found: Confirmed
) -> Confirmed | Fit:
    """The fit in which a fault has replaced a ring; else the rings, at their odds against one."""
    fit, log_odds = found.fit, found.log_odds.copy()
    for ring in range(fit.rings * (len(fit.model.traits) < _MOST_FAULTS)):
        if traits := [it for _, it in common_traits(graph, facets, fit, ring)[:_RIVALS]]:
            without = change_rings(graph, fit, [it for it in range(fit.rings) if it != ring], [])
            if rival := _best_of(graph, without, traits):
                lead = fit.log_likelihood - RING_COST - (rival.log_likelihood - FAULT_COST)
                if lead < 0:
                    return rival
                log_odds[ring] = np.minimum(log_odds[ring], lead)
    return Confirmed(fit, log_odds)


def _best_of(graph: FactorGraph, start: Start, traits: list[Trait]) -> Fit | None:
    """Each trait's opposite is tried too, where checks have found its carriers right."""
    kept, known = (
        list(range(len(start.model.traits))),
        {it.description for it in start.model.traits},
    )
    where = graph.layout.factors.host, graph.layout.factors.build
    stratum = graph.layout.factors.stratum[graph.layout.factor]
    traits += [
        it.opposite() for it in traits if testimony(graph, it.carried(*where, stratum) + 0.0) < 0
    ]
    fits = [
        fit_model(graph, change_faults(graph, start, kept, trait), sweeps=_FIRST_LOOK)
        for trait in traits
        if trait.description not in known
    ]
    return fit_model(graph, max(fits, key=lambda fit: fit.log_likelihood)) if fits else None
