"""Who would be taken for a ring's member if only some of the workunits were known."""

import numpy as np

from votesift.detect.data.arrays import Flags
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.inference.em import Fit
from votesift.detect.model.host import weigh_hosts


def members_from(graph: FactorGraph, fit: Fit, known: Flags) -> Flags:
    """Host x ring. `known` is by workunit, and holds for about half of them."""
    layout, model = graph.layout, fit.model
    message = np.where(known[layout.workunit][layout.factor, None], fit.posteriors.message, 1)
    hosts = weigh_hosts(graph.host_days, model, message, fit.ring_odds / 2)
    members: Flags = hosts.likelihood[:, len(model.null.profiles) :] * model.rings.prior > 0.5
    return members
