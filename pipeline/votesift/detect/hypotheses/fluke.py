"""A member against an honest host whose most telling vote was a fluke.

No model knows every way for one workunit to go wrong, so that vote counts at most 1 / FLUKE:

    odds(member) = the fit's odds / max(1, FLUKE * P(vote | member) / P(vote | honest))
"""

import numpy as np

from votesift.detect.data.arrays import Floats
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.inference.em import Fit
from votesift.detect.model.latent_states import RING_COLUMNS
from votesift.detect.thresholds import FLUKE


def unless_a_fluke(graph: FactorGraph, fit: Fit) -> Floats:
    """Host x ring: the chance of being a member."""
    host, belief = graph.layout.factors.host, fit.membership.clip(max=1).astype(np.float64)
    votes = np.flatnonzero(
        (belief.sum(1) > 0.1)[host] & (graph.data.checked[graph.layout.row] == 0)
    )
    message = fit.posteriors.message[votes]
    honest = np.sum(message[:, :RING_COLUMNS] * fit.cavity[votes, :RING_COLUMNS], axis=1)
    excess = np.ones(fit.model.seats.shape)
    np.maximum.at(excess, host[votes], FLUKE * message[:, RING_COLUMNS:] / honest[:, None])
    shown: Floats = belief / (belief + (1 - belief) * fit.model.by_ring(excess).clip(1))
    return shown
