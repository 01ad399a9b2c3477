"""The hardware or software that a ring's members have in common."""

from collections.abc import Sequence

import numpy as np

from votesift.detect.data.arrays import Floats, Ints
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.traits import Facet, Trait
from votesift.detect.inference.em import Fit

_NEARLY_ALL = 0.85
_LEAST_WITNESSES = 10


def common_traits(
    graph: FactorGraph, facets: Sequence[Facet], fit: Fit, ring: int
) -> list[tuple[float, Trait]]:
    """The traits behind nearly all of its fakes, with the log odds against chance, best first.

    Chance is judged by the outsiders in the same workunits, who ran the same apps at the same time.
    """
    factors, factor = graph.layout.factors, graph.layout.factor
    member = (fit.membership[:, ring] > 0.5)[factors.host]
    fakes = np.flatnonzero(
        (fit.posteriors.faked_by == ring) & (fit.posteriors.faked > 0.5) & member
    )
    if not facets or not len(fakes):
        return []
    others = np.flatnonzero(np.isin(factor, factor[fakes]) & ~member)
    if len(np.unique(factors.host[others])) < _LEAST_WITNESSES:
        others = np.flatnonzero(~member)

    def by_host(votes: Ints) -> tuple[tuple[Ints, ...], Floats]:
        """Each host counts once."""
        host = factors.host[votes]
        where = (host, factors.build[votes], factors.stratum[factor[votes]])
        return where, 1 / np.bincount(host)[host]

    (inside, weight), (outside, other_weight) = by_host(fakes), by_host(others)
    found = []
    for facet in facets:
        values, dense = np.unique(facet.values(*inside), return_inverse=True)
        held = np.bincount(dense, weight) * (values > 0) / weight.sum()
        value, share = int(values[held.argmax()]), min(float(held.max()), 0.999)
        if share < _NEARLY_ALL - 0.5 / np.sqrt(weight.sum()):  # a small group has strays
            continue
        theirs = facet.values(*outside)
        usual = (other_weight @ (theirs == value) + 0.5) / (other_weight.sum() + 1)
        surprise = weight.sum() * divergence(share, usual) - np.log(len(np.unique(theirs)) + 1)
        if surprise > 0:
            found.append((float(surprise), facet.trait(value)))
    return sorted(found, key=lambda pair: -pair[0])


def divergence(rate: float, most: float) -> float:
    """Kullback-Leibler: the evidence, per trial, that a rate is above `most`."""
    rate = min(rate, 0.999)
    if rate <= most:
        return 0.0
    return float(rate * np.log(rate / most) + (1 - rate) * np.log((1 - rate) / (1 - most)))
