"""The few rings in which each host is followed, where there are many."""

import numpy as np

from votesift.detect.data.arrays import Floats, Ints
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.layout import CLASSES
from votesift.detect.model.headcount import NEGLIGIBLE
from votesift.detect.model.parameters import SEATS, VACANT


def choose_seats(graph: FactorGraph, membership: Floats) -> Ints:
    """Host x seat: the rings that it may be in, then those whose members it sided with."""
    hosts, rings = membership.shape
    if rings <= SEATS:
        return np.tile(np.arange(rings, dtype=np.int16), (hosts, 1))
    layout, host = graph.layout, graph.layout.factors.host
    side = layout.factor * 8 + layout.factors.result_class
    firm = (membership.max(1) > 0.5)[host] & (layout.factors.result_class < CLASSES)
    ring_of_side = np.full(8 * len(layout.workunit), VACANT)
    ring_of_side[side[firm]] = membership.argmax(1)[host[firm]]
    allied = np.flatnonzero(ring_of_side[side] != VACANT)
    pair = host[allied].astype(np.int64) * rings + ring_of_side[side[allied]]
    sided = np.bincount(pair, minlength=hosts * rings).reshape(hosts, rings)
    claim = membership * (membership > NEGLIGIBLE) + 0.5 * sided / (sided + 1)
    seats = np.argsort(-claim, axis=1, kind="stable")[:, :SEATS]
    return np.where(np.take_along_axis(claim, seats, 1) > 0, seats, VACANT).astype(np.int16)
