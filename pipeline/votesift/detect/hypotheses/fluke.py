"""A member against an honest host whose most telling meeting was a fluke.

No model knows every way for one workunit to go wrong, or several with the same voters.
With the chance FLUKE, an honest host's votes there look like a member's:

    odds(member) = the fit's odds / (1 + FLUKE * P(votes | member) / P(votes | honest))
"""

import numpy as np

from votesift.detect.data.arrays import Floats, scramble
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.inference.em import Fit
from votesift.detect.model.latent_states import RING_COLUMNS
from votesift.detect.thresholds import FLUKE

_CERTAIN = 15.0  # log odds that a belief in single precision can still show


def unless_a_fluke(graph: FactorGraph, fit: Fit) -> Floats:
    """Host x ring: the chance of being a member."""
    host, belief = graph.layout.factors.host, fit.membership.clip(max=1).astype(np.float64)
    votes = np.flatnonzero(
        (belief.sum(1) > 0.1)[host] & (graph.data.checked[graph.layout.row] == 0)
    )
    message = fit.posteriors.message[votes]
    honest = np.sum(message[:, :RING_COLUMNS] * fit.cavity[votes, :RING_COLUMNS], axis=1)
    workunit = graph.layout.workunit[graph.layout.factor[votes]]
    meeting = graph.data.replica_set[workunit] ^ scramble(host[votes])
    _, first, place = np.unique(meeting, return_index=True, return_inverse=True)
    gain = np.zeros((len(first), fit.model.seats.shape[1]))
    np.add.at(gain, place, np.log(message[:, RING_COLUMNS:] / honest[:, None]))
    excess = np.zeros(fit.model.seats.shape)
    np.maximum.at(excess, host[votes][first], FLUKE * np.exp(gain.clip(max=_CERTAIN)))
    shown: Floats = belief / (belief + (1 - belief) * (1 + fit.model.by_ring(excess)))
    return shown
