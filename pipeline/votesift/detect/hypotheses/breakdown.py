"""A member against a host that broke down just when the ring was at work.

Such a host loses the same votes, so only its meetings with members tell it from one:

    P(member) = b / (1 + b * BREAKS_ALONGSIDE * P(faulty) / (prior * R))

b is the fit's belief, and R the likelihood of its votes as a member over that as a lone host who
is wrong as often. The fit's own share of such hosts is too low, as the ring takes in all of them
that never met a member.
"""

import numpy as np

from votesift.detect.data.arrays import Floats
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.inference.em import Fit
from votesift.detect.model.latent_states import RING_COLUMNS
from votesift.detect.model.parameters import COMPUTES
from votesift.detect.thresholds import BREAKS_ALONGSIDE

_OFTEN_WRONG = 0.15


def unless_broken_down(graph: FactorGraph, fit: Fit) -> Floats:
    """Host x ring: the chance of being a member."""
    null, rings, factors = fit.model.null, fit.model.rings, graph.layout.factors
    faulty = null.profile_prior @ (1 - null.profiles[:, COMPUTES] > _OFTEN_WRONG)
    belief, cell = fit.membership.clip(max=1), factors.cell[graph.layout.factor]
    for ring in np.flatnonzero(rings.wrong_alone() > _OFTEN_WRONG).tolist():
        votes = np.flatnonzero(belief[factors.host, ring] > 0.01)
        message = fit.posteriors.message[votes]
        alone = np.sum(message[:, :RING_COLUMNS] * rings.lone_profiles()[ring, cell[votes]], axis=1)
        seat = (fit.model.seats[factors.host[votes]] == ring).argmax(1)
        gain = np.log(message[np.arange(len(votes)), RING_COLUMNS + seat] / alone)
        ratio = np.exp(np.bincount(factors.host[votes], gain, len(belief)).clip(-30, 30))
        rival = BREAKS_ALONGSIDE * faulty / (rings.prior[ring] * ratio)
        belief[:, ring] /= 1 + belief[:, ring] * rival
    return belief
