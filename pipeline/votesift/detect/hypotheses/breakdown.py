"""A member against a host that broke down just when the ring was at work.

Such a host loses the same votes, so only its meetings with members tell it from one:

    P(member) = b / (1 + b * P(broken) / (prior * reach * R))

b is the fit's belief, and R the likelihood of its votes as a member over that as a lone host who
is wrong as often. Where a ring never rests, the fit's own faulty hosts are that rival already. But
it takes in the few like it that a small log has, so some more are imagined. `reach` is the share of
the members shown by their meetings that run one of the host's apps.
"""

import numpy as np

from votesift.detect.data.arrays import Floats
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.strata import TIME_BINS
from votesift.detect.hypotheses.ring import ACTIVE
from votesift.detect.inference.em import Fit
from votesift.detect.model.latent_states import RING_COLUMNS
from votesift.detect.model.parameters import COMPUTES
from votesift.detect.thresholds import BREAKS_ALONGSIDE, IMAGINED_BROKEN

_OFTEN_WRONG, _SHOWN = 0.15, 10.0


def unless_broken_down(graph: FactorGraph, fit: Fit) -> Floats:
    """Host x ring: the chance of being a member."""
    null, rings, factors = fit.model.null, fit.model.rings, graph.layout.factors
    faulty = null.profile_prior @ (1 - null.profiles[:, COMPUTES] > _OFTEN_WRONG)
    belief, cell = fit.membership.clip(max=1), factors.cell[graph.layout.factor]
    rests = (rings.activity < ACTIVE).any(1)
    broken = np.maximum(BREAKS_ALONGSIDE * faulty * rests, IMAGINED_BROKEN / len(belief))
    runs = np.zeros((len(belief), len(graph.data.strata.apps)), np.bool_)
    runs[factors.host, graph.data.strata.app[cell // TIME_BINS]] = True
    runs[~runs.any(1)] = True  # a host that met no dispute has not broken down
    for ring in range(fit.rings * (not graph.data.answers.few)):
        votes = np.flatnonzero(belief[factors.host, ring] > 0.01)
        message = fit.posteriors.message[votes]
        alone = np.sum(message[:, :RING_COLUMNS] * rings.lone_profiles()[ring, cell[votes]], axis=1)
        seat = (fit.model.seats[factors.host[votes]] == ring).argmax(1)
        gain = np.log(message[np.arange(len(votes)), RING_COLUMNS + seat] / alone)
        ratio = np.exp(np.bincount(factors.host[votes], gain, len(belief)).clip(-30, 30))
        shown = belief[:, ring] * (ratio > _SHOWN)
        reach = (runs * (shown @ runs + 0.1)).max(1) / (shown.sum() + 0.1)
        rival = broken[ring] / (rings.prior[ring] * reach * ratio)
        belief[:, ring] /= 1 + belief[:, ring] * rival
    return belief
