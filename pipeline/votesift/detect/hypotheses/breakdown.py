"""A member against a host that broke down just when the ring was at work.

Such a host loses the same votes, so only its meetings with members tell it from one:

    P(member) = b / (1 + b * BREAKS_ALONGSIDE * P(faulty) / (prior * R))

b is the fit's belief, and R the likelihood of its votes as a member over that as a lone host who
is wrong as often. Where a ring never rests, the fit's own faulty hosts are that rival already.
But hosts that are nearly always wrong are so rare that such a ring takes in the few that a small
log has, so a few more are imagined.
"""

import numpy as np

from votesift.detect.data.arrays import Floats
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.hypotheses.ring import ACTIVE
from votesift.detect.inference.em import Fit
from votesift.detect.model.latent_states import RING_COLUMNS
from votesift.detect.model.parameters import COMPUTES
from votesift.detect.thresholds import BREAKS_ALONGSIDE, IMAGINED_BROKEN, NEARLY_ALWAYS

_OFTEN_WRONG = 0.15


def unless_broken_down(graph: FactorGraph, fit: Fit) -> Floats:
    """Host x ring: the chance of being a member."""
    null, rings, factors = fit.model.null, fit.model.rings, graph.layout.factors
    faulty = null.profile_prior @ (1 - null.profiles[:, COMPUTES] > _OFTEN_WRONG)
    belief, cell = fit.membership.clip(max=1), factors.cell[graph.layout.factor]
    rests = (rings.activity < ACTIVE).any(1)
    least = np.where(rests, _OFTEN_WRONG, NEARLY_ALWAYS)
    broken = np.minimum(
        BREAKS_ALONGSIDE * faulty, np.where(rests, 1, IMAGINED_BROKEN / len(belief))
    )
    for ring in np.flatnonzero(rings.wrong_alone() > least).tolist():
        votes = np.flatnonzero(belief[factors.host, ring] > 0.01)
        message = fit.posteriors.message[votes]
        alone = np.sum(message[:, :RING_COLUMNS] * rings.lone_profiles()[ring, cell[votes]], axis=1)
        seat = (fit.model.seats[factors.host[votes]] == ring).argmax(1)
        gain = np.log(message[np.arange(len(votes)), RING_COLUMNS + seat] / alone)
        ratio = np.exp(np.bincount(factors.host[votes], gain, len(belief)).clip(-30, 30))
        rival = broken[ring] / (rings.prior[ring] * ratio)
        belief[:, ring] /= 1 + belief[:, ring] * rival
    return belief
